//! Starts one command inside the namespaces, without privileges and under the filter.

use std::ffi::{CString, OsStr, OsString};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::path::PathBuf;
use std::ptr;

use super::filter::FIRST_EXECUTION;
use super::watch::Watcher;
use super::{c_string, check, namespace};
use crate::sys::Permission;
use crate::sys::confine::{Access, Job};

const STACK_SIZE: usize = 64 << 10;
/// Those by which root uses other users' files: CHOWN, DAC_OVERRIDE and FOWNER.
const KEPT_CAPABILITIES: [i32; 3] = [0, 1, 3];
/// Asks the kernel to switch straight between a held call and its answer (Linux 6.6).
const SYNCHRONOUS_WAKE_UP: u64 = 1;

/// Gives the process and its filter's listener. The outer error is a failure to confine; the inner
/// one is the command's own failure to start.
pub fn spawn(
    command: &[OsString],
    job: &Job,
    descriptors: [OwnedFd; 3],
    filter: &[libc::sock_filter],
    watcher: &mut Watcher,
) -> io::Result<io::Result<(i32, OwnedFd)>> {
    watcher.note(job.directory.clone(), Access::Name);
    let name = command.first().ok_or(io::ErrorKind::InvalidInput)?;
    let program =
        match std::env::set_current_dir(&job.directory).and_then(|()| find_program(name, job, watcher)) {
            Ok(program) => program,
            Err(error) => return Ok(Err(error)),
        };
    let program_name = c_string(&program);
    watcher.note_execution(program);
    let words: Vec<_> = command.iter().map(c_string).collect();
    let variables: Vec<_> = job
        .environment
        .iter()
        .map(|(name, value)| c_string([name, OsStr::new("="), value].join(OsStr::new(""))))
        .collect();
    let (arguments, environment) = (pointers(&words), pointers(&variables));
    let script_arguments = [&[c"/bin/sh".as_ptr(), program_name.as_ptr()], &arguments[1..]].concat();

    let (mut listener, mut refusal) = (Err(io::ErrorKind::Other.into()), None);
    let process =
        namespace::clone(libc::CLONE_FILES | libc::CLONE_VFORK | libc::SIGCHLD, STACK_SIZE, &mut || {
            listener = restrict(filter, &descriptors);
            if listener.is_err() {
                return;
            }
            let execute = |program: *const libc::c_char, arguments: &[*const libc::c_char]| {
                // SAFETY: the strings are live and terminated, and so are the arrays.
                unsafe {
                    libc::syscall(
                        libc::SYS_execve,
                        program,
                        arguments.as_ptr(),
                        environment.as_ptr(),
                        FIRST_EXECUTION,
                    )
                };
                io::Error::last_os_error()
            };
            let error = execute(program_name.as_ptr(), &arguments);
            // As `execvp` does for a script without `#!`.
            let is_script = error.raw_os_error() == Some(libc::ENOEXEC);
            refusal = Some(if is_script { execute(script_arguments[0], &script_arguments) } else { error });
        })?;
    // SAFETY: the child opened it in the table that both shared at the time. The request has no pointer.
    let listener = unsafe {
        let listener = OwnedFd::from_raw_fd(listener?);
        libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNCHRONOUS_WAKE_UP);
        listener
    };
    Ok(refusal.map_or(Ok((process, listener)), Err))
}

fn pointers(strings: &[CString]) -> Vec<*const libc::c_char> {
    strings.iter().map(|it| it.as_ptr()).chain([ptr::null()]).collect()
}

fn find_program(name: &OsStr, job: &Job, watcher: &mut Watcher) -> io::Result<PathBuf> {
    if name.as_encoded_bytes().contains(&b'/') {
        return Ok(job.directory.join(name));
    }
    let search = job.environment.get(OsStr::new("PATH")).map_or(OsStr::new("/bin:/usr/bin"), |path| path);
    let mut error = libc::ENOENT;
    for candidate in std::env::split_paths(search).map(|directory| job.directory.join(directory).join(name)) {
        watcher.note(candidate.clone(), Access::Status);
        if candidate.is_file() && Permission::Execute.is_granted(&candidate) {
            return Ok(candidate);
        } else if candidate.exists() && !name.is_empty() {
            error = libc::EACCES;
        }
    }
    Err(io::Error::from_raw_os_error(error))
}

/// Runs in the child, and gives the listener.
fn restrict(filter: &[libc::sock_filter], descriptors: &[OwnedFd; 3]) -> io::Result<i32> {
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut() };
    // SAFETY: each pointer is to a live value of the type that its call expects.
    unsafe {
        for capability in (0..64).filter(|it| !KEPT_CAPABILITIES.contains(it)) {
            libc::prctl(libc::PR_CAPBSET_DROP, capability, 0, 0, 0);
        }
        // Version 3 sets: effective, permitted and inheritable, in two halves.
        let kept: u32 = KEPT_CAPABILITIES.iter().map(|it| 1 << it).sum();
        check("capset", libc::syscall(libc::SYS_capset, &[0x2008_0522u32, 0], &[kept, kept, 0, 0, 0, 0]))?;
        check("prctl", libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))?;
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        let listener = check(
            "seccomp",
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program),
        )?;
        // Unshares the table; `unshare` itself is now held by the filter.
        check(
            "close_range",
            libc::syscall(libc::SYS_close_range, u32::MAX, u32::MAX, libc::CLOSE_RANGE_UNSHARE),
        )?;
        for (number, descriptor) in descriptors.iter().enumerate() {
            check("dup2", libc::dup2(descriptor.as_raw_fd(), number as i32))?;
        }
        for signal in 1..libc::SIGRTMIN() {
            libc::signal(signal, libc::SIG_DFL);
        }
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, ptr::null_mut());
        Ok(listener)
    }
}

//! Runs a closure as process 1 of new namespaces, sharing this process's memory.
//!
//! Not forking keeps the cost independent of the heap's size, and lets the closure return a value.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{fs, io, ptr};

use super::{check, during};

const STACK_SIZE: usize = 512 << 10;

/// When it returns, all in the namespaces has ended. The closure has its own table of descriptors,
/// so none may pass in or out.
pub fn enter<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    // SAFETY: these two calls cannot fail.
    let (user, group) = unsafe { (libc::geteuid(), libc::getegid()) };
    let (mut work, mut result) = (Some(work), None);
    let mut attempt = |extra_flags: i32| {
        let mut init = || {
            let Some(work) = work.take() else { return };
            let ids = (extra_flags != 0).then_some((user, group));
            result = catch_unwind(AssertUnwindSafe(|| detach(ids).and_then(|()| work()))).ok();
        };
        let flags = libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWNET | libc::CLONE_NEWIPC;
        with_signals_blocked(|| clone(flags | extra_flags, STACK_SIZE, &mut init)).map(drop)
    };
    // In a user namespace, root would lose its access to other users' files.
    if user != 0 || attempt(0).is_err() {
        attempt(libc::CLONE_NEWUSER).map_err(|error| during("creating a user namespace", error))?;
    }
    result.unwrap_or_else(|| Err(io::Error::other("the confining process ended early")))
}

/// Starts a process that shares this one's memory. Returns once it has ended, or with `CLONE_VFORK`
/// once it has executed a program; that wait, though, would keep this process from being suspended.
pub fn clone(flags: i32, stack_size: usize, mut body: &mut dyn FnMut()) -> io::Result<i32> {
    extern "C" fn start(body: *mut c_void) -> i32 {
        // SAFETY: this is the reference passed below, and its owner is suspended.
        unsafe { (*body.cast::<&mut dyn FnMut()>())() };
        0
    }
    let mut stack = Vec::<u128>::with_capacity(stack_size / 16);
    // SAFETY: this thread does nothing but wait, by a bare system call, so the child has the stack,
    // the closure and the thread's local storage (the allocator's too) to itself.
    unsafe {
        let top = stack.as_mut_ptr().add(stack.capacity()).cast();
        let process = libc::clone(start, top, flags | libc::CLONE_VM, (&raw mut body).cast());
        if process < 0 {
            return Err(io::Error::last_os_error());
        } else if flags & libc::CLONE_VFORK == 0 {
            libc::syscall(libc::SYS_wait4, process, 0usize, libc::__WALL, 0usize);
        }
        Ok(process)
    }
}

/// This process's handlers must not run in the child.
fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: both sets are filled in before they are read.
    unsafe {
        let (mut all, mut before) = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let result = work();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        result
    }
}

/// Lets go of the parent's descriptors and terminal, and takes on its identity.
fn detach(ids: Option<(u32, u32)>) -> io::Result<()> {
    // SAFETY: only this process's copies of the descriptors are closed, and nothing here uses them.
    unsafe {
        check("close_range", libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0))?;
        check("prctl", libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL))?;
        check("setsid", libc::setsid())?;
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
    }
    let Some((user, group)) = ids else { return Ok(()) };
    fs::write("/proc/self/setgroups", "deny")
        .and_then(|()| fs::write("/proc/self/uid_map", format!("{user} {user} 1")))
        .and_then(|()| fs::write("/proc/self/gid_map", format!("{group} {group} 1")))
        .map_err(|error| during("entering a user namespace", error))
}

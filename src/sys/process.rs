//! Running a process whose output is streamed, and whose whole tree ends when cmtune does.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};

use anyhow::{Context, Result};

use super::DirLock;
use crate::model::{Cancel, Cancelled, Environment};

/// Output without a line break is passed on in pieces of this size.
const LONGEST_LINE: usize = 1 << 20;

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Frees something large on another thread. That takes longer than a frame, and no exit should wait for it.
pub fn discard(value: impl Send + 'static) {
    std::thread::spawn(move || drop(value));
}

/// Applies changes to the environment of a command.
pub fn set_environment(command: &mut Command, environment: &Environment) {
    for (name, value) in environment {
        match value {
            Some(value) => command.env(name, std::ffi::OsStr::from_bytes(value)),
            None => command.env_remove(name),
        };
    }
}

/// Runs a command without input, passing on each line of its standard output and error in the order
/// written. Cancelling ends its whole process tree and gives the error `Cancelled`. The tree also
/// ends if this process is killed, and `lock` then stays held until it has.
pub fn run(
    mut command: Command,
    lock: Option<&DirLock>,
    cancel: &Cancel,
    on_line: &mut dyn FnMut(&[u8]),
) -> Result<ExitStatus> {
    cancel.check()?;
    let program = command.get_program().display().to_string();
    let mut watchdog = Watchdog::start(lock).context("cannot run /bin/sh")?;
    let (output, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    watchdog.watch(&mut command)?;
    let mut child = command.spawn().with_context(|| format!("cannot run {program}"))?;
    // The command holds the write end of the pipe.
    drop(command);

    let finished = stream(&mut child, output, cancel, on_line);
    if matches!(finished, Ok(Some(_))) {
        watchdog.dismiss();
    }
    drop(watchdog);
    child.wait()?;
    finished.with_context(|| format!("cannot read the output of {program}"))?.ok_or(Cancelled.into())
}

/// Returns `None` if cancelled.
fn stream(
    child: &mut Child,
    mut output: PipeReader,
    cancel: &Cancel,
    on_line: &mut dyn FnMut(&[u8]),
) -> io::Result<Option<ExitStatus>> {
    let mut emit = |line: &[u8]| on_line(line.strip_suffix(b"\r").unwrap_or(line));
    let (mut pending, mut buffer) = (Vec::new(), vec![0; 64 * 1024]);
    let (mut status, mut open) = (None, true);
    while !cancel.is_cancelled() {
        // A daemon that the command started may keep the pipe open, so the exit is what counts.
        if status.is_none() {
            status = child.try_wait()?;
        }
        if open && is_readable(&output, if status.is_some() { 0 } else { 25 }) {
            let length = match output.read(&mut buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                other => other?,
            };
            open = length > 0;
            for piece in buffer[..length].split_inclusive(|&byte| byte == b'\n') {
                pending.extend_from_slice(piece);
                if pending.pop_if(|last| *last == b'\n').is_some() || pending.len() >= LONGEST_LINE {
                    emit(&pending);
                    pending.clear();
                }
            }
        } else if status.is_some() {
            if !pending.is_empty() {
                emit(&pending);
            }
            return Ok(status);
        } else if !open {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
    }
    Ok(None)
}

fn is_readable(pipe: &PipeReader, milliseconds: i32) -> bool {
    let mut request = libc::pollfd { fd: pipe.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    // SAFETY: `request` is one valid record.
    unsafe { libc::poll(&mut request, 1, milliseconds) > 0 }
}

/// A shell that ends a command's processes when its input closes, as it does even after `kill -9`.
struct Watchdog {
    shell: Child,
    lifeline: Option<PipeWriter>,
}

impl Watchdog {
    fn start(lock: Option<&DirLock>) -> io::Result<Self> {
        let (input, lifeline) = io::pipe()?;
        let held = lock.map_or(Ok(Stdio::null()), |lock| lock.0.try_clone().map(Stdio::from))?;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", include_str!("watchdog.sh")]).current_dir("/").process_group(0);
        let shell = shell.stdin(input).stdout(held).stderr(Stdio::null()).spawn()?;
        Ok(Self { shell, lifeline: Some(lifeline) })
    }

    /// Makes the command lead a session and name itself before it starts, so it never runs unwatched.
    fn watch(&self, command: &mut Command) -> io::Result<()> {
        let Some(lifeline) = &self.lifeline else { return Ok(()) };
        let mut lifeline = lifeline.try_clone()?;
        let announce = move || {
            // SAFETY: the call has no preconditions.
            let session = unsafe { libc::setsid() };
            let mut line = io::Cursor::new([0; 16]);
            writeln!(line, "{session}")?;
            lifeline.write_all(&line.get_ref()[..line.position() as usize])
        };
        // SAFETY: the closure neither allocates nor takes a lock.
        unsafe { command.pre_exec(announce) };
        Ok(())
    }

    fn dismiss(&mut self) {
        if let Some(lifeline) = &mut self.lifeline {
            let _ = lifeline.write_all(b"done\n");
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.lifeline = None;
        let _ = self.shell.wait();
    }
}

pub(super) fn has_ended(process: libc::pid_t) -> bool {
    // SAFETY: signal 0 is never delivered.
    let result = unsafe { libc::kill(process, 0) };
    result != 0 && io::Error::last_os_error().raw_os_error() == Some(libc::ESRCH)
}

/// Whether a shell started this process as a job, and so can continue it once it has stopped.
pub fn has_job_control() -> bool {
    // SAFETY: neither call has preconditions.
    unsafe { libc::getpgrp() != libc::getsid(0) }
}

/// Stops this process and its group, as Ctrl-Z does in a terminal that is not in raw mode.
pub fn suspend_own_group() {
    // SAFETY: the call has no preconditions.
    unsafe { libc::kill(0, libc::SIGTSTP) };
}

/// What `uname -s` prints.
pub fn system_name() -> String {
    // SAFETY: zeros are a valid record, and its strings stay terminated whether or not the call fills it.
    unsafe {
        let mut names: libc::utsname = std::mem::zeroed();
        libc::uname(&mut names);
        std::ffi::CStr::from_ptr(names.sysname.as_ptr()).to_string_lossy().into_owned()
    }
}

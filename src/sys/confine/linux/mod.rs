//! Confinement by namespaces and a system call filter.
//!
//! The calling thread becomes process 1 of new namespaces (`namespace`), makes every mount read-only
//! and covers the places to be written with layers in memory (`mounts`), starts the commands
//! (`spawn`) under a filter (`filter`), and answers the calls that the filter holds up (`watch`).
//! Safety rests on the namespaces and the filter; the watching only finds out what happened.

mod filter;
mod mounts;
mod namespace;
mod spawn;
mod watch;

use std::ffi::CString;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use super::job::Streams;
use super::{Access, Confinement, Job, Report};
use crate::model::Cancel;
use mounts::Mounts;
use watch::Watcher;

pub fn run(confinement: &Confinement, job: &Job, cancel: &Cancel) -> io::Result<Report> {
    namespace::enter(|| {
        let mut watcher = Watcher::new(Mounts::prepare(confinement, job)?, confinement);
        let child_ended = signal_descriptor(libc::SIGCHLD)?;
        let (mut streams, descriptors) = Streams::connect(job, cancel)?;
        job.input.iter().for_each(|input| watcher.note(input.clone(), Access::Content));
        let filter = filter::program(confinement.watch_reads);
        let (mut running, mut listeners) = (Vec::new(), Vec::new());
        for (index, (command, descriptors)) in job.commands.iter().zip(descriptors).enumerate() {
            match spawn::spawn(command, job, descriptors, &filter, &mut watcher)? {
                Ok((process, listener)) => {
                    running.push((process, index));
                    listeners.push(listener);
                }
                Err(error) => streams.output.exits[index] = error.into(),
            }
        }
        while !(running.is_empty() && streams.are_closed() || streams.must_stop()) {
            let polled: Vec<RawFd> = listeners.iter().chain([&child_ended]).map(AsRawFd::as_raw_fd).collect();
            let mut events = streams.wait(&polled).into_iter();
            listeners.retain(|listener| match events.next().unwrap_or(0) {
                event if event & libc::POLLIN != 0 => {
                    watcher.answer(listener);
                    true
                }
                event => event == 0,
            });
            if let Some(grace) = confinement.grace.filter(|_| watcher.has_denied()) {
                streams.stop_within(grace);
            }
            if events.next() != Some(0) {
                let mut signal = [0u8; size_of::<libc::signalfd_siginfo>()];
                // SAFETY: the buffer has that length.
                unsafe { libc::read(child_ended.as_raw_fd(), signal.as_mut_ptr().cast(), signal.len()) };
                while let Some((process, status)) = reap(libc::WNOHANG) {
                    if let Some(position) = running.iter().position(|(it, _)| *it == process) {
                        streams.output.exits[running.swap_remove(position).1] = status.into();
                    }
                }
            }
        }
        Ok(watcher.into_report(streams.output))
    })
}

fn reap(options: i32) -> Option<(i32, ExitStatus)> {
    let mut status = 0;
    // SAFETY: the pointer is to a live integer.
    let process = unsafe { libc::waitpid(-1, &mut status, options) };
    (process > 0).then(|| (process, ExitStatus::from_raw(status)))
}

fn signal_descriptor(signal: i32) -> io::Result<OwnedFd> {
    // SAFETY: the set is initialised before it is used, and the descriptor is new.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, signal);
        let descriptor = check("signalfd", libc::signalfd(-1, &set, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK))?;
        Ok(OwnedFd::from_raw_fd(descriptor))
    }
}

/// Turns a system call's result into an error that names the step.
fn check(step: &str, result: impl Into<i64>) -> io::Result<i32> {
    match result.into() {
        ..0 => Err(during(step, io::Error::last_os_error())),
        result => Ok(result as i32),
    }
}

fn during(step: &str, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{step}: {error}"))
}

/// Cut at a null byte, as the system would take it.
fn c_string(text: impl AsRef<std::ffi::OsStr>) -> CString {
    CString::new(text.as_ref().as_bytes().split(|byte| *byte == 0).next().unwrap_or_default())
        .unwrap_or_default()
}

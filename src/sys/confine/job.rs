//! A pipeline of commands, and the collecting of its output.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::model::Cancel;

/// A job that prints more is stopped.
const MAX_OUTPUT: usize = 64 << 20;
/// How long a cancellation can go unnoticed.
const POLL_MILLISECONDS: i32 = 20;

#[derive(Clone, Debug, Default)]
pub struct Job {
    /// Each one's output is the next one's input. A bare program name is looked up in the job's `PATH`.
    pub commands: Vec<Vec<OsString>>,
    pub directory: PathBuf,
    /// The whole environment.
    pub environment: BTreeMap<OsString, OsString>,
    /// The file that the first command reads; otherwise it reads nothing.
    pub input: Option<PathBuf>,
    /// Whether errors go to `Output::stdout` too, in the order printed.
    pub merge_output: bool,
    pub timeout: Option<Duration>,
}

impl Job {
    /// One command, in this process's directory and environment.
    pub fn new<T: Into<OsString>>(command: impl IntoIterator<Item = T>) -> Self {
        Self {
            commands: vec![command.into_iter().map(Into::into).collect()],
            directory: std::env::current_dir().unwrap_or_else(|_| "/".into()),
            environment: std::env::vars_os().collect(),
            ..Self::default()
        }
    }
}

#[derive(Debug, Default)]
pub struct Output {
    /// One for each command.
    pub exits: Vec<Exit>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    /// With the system's error number.
    NotStarted(i32),
    /// By the timeout, the limit on output or a cancellation.
    Stopped,
}

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        status.code().map(Self::Code).or(status.signal().map(Self::Signal)).unwrap_or(Self::Stopped)
    }
}

impl From<io::Error> for Exit {
    fn from(error: io::Error) -> Self {
        Self::NotStarted(error.raw_os_error().unwrap_or(libc::EINVAL))
    }
}

/// The reading ends of a running job's output.
pub(super) struct Streams<'a> {
    pipes: [Option<PipeReader>; 2],
    pub output: Output,
    deadline: Option<Instant>,
    cancel: &'a Cancel,
}

impl<'a> Streams<'a> {
    /// Also gives each command's three standard descriptors.
    pub fn connect(job: &Job, cancel: &'a Cancel) -> io::Result<(Self, Vec<[OwnedFd; 3]>)> {
        let ((stdout, to_stdout), (stderr, to_stderr)) = (io::pipe()?, io::pipe()?);
        let to_stderr = if job.merge_output { to_stdout.try_clone()? } else { to_stderr };
        // Opening a pipe would wait for ever.
        if job.input.as_ref().is_some_and(|input| !input.is_file()) {
            return Err(io::Error::other("its input is not a regular file"));
        }
        let mut input: OwnedFd = File::open(job.input.as_deref().unwrap_or("/dev/null".as_ref()))?.into();
        let mut descriptors = Vec::new();
        for _ in 1..job.commands.len() {
            let (next, output) = io::pipe()?;
            descriptors.push([
                std::mem::replace(&mut input, next.into()),
                output.into(),
                to_stderr.try_clone()?.into(),
            ]);
        }
        descriptors.push([input, to_stdout.into(), to_stderr.into()]);
        let output = Output { exits: vec![Exit::Stopped; job.commands.len()], ..Output::default() };
        let deadline = job.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        Ok((Self { pipes: [Some(stdout), Some(stderr)], output, deadline, cancel }, descriptors))
    }

    pub fn are_closed(&self) -> bool {
        self.pipes.iter().all(Option::is_none)
    }

    pub fn stop_within(&mut self, time: Duration) {
        self.deadline = self.deadline.into_iter().chain(Instant::now().checked_add(time)).min();
    }

    pub fn must_stop(&self) -> bool {
        self.cancel.is_cancelled()
            || self.deadline.is_some_and(|deadline| Instant::now() > deadline)
            || self.output.stdout.len() + self.output.stderr.len() > MAX_OUTPUT
    }

    /// Waits briefly for output, or for one of `others`, whose poll events it returns.
    pub fn wait(&mut self, others: &[RawFd]) -> Vec<i16> {
        let own = self.pipes.iter().map(|pipe| pipe.as_ref().map_or(-1, AsRawFd::as_raw_fd));
        let mut polled: Vec<_> = own
            .chain(others.iter().copied())
            .map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 })
            .collect();
        // SAFETY: the pointer and the length are those of one vector.
        unsafe { libc::poll(polled.as_mut_ptr(), polled.len() as _, POLL_MILLISECONDS) };
        let texts = [&mut self.output.stdout, &mut self.output.stderr];
        for ((pipe, text), event) in self.pipes.iter_mut().zip(texts).zip(&polled) {
            let Some(reader) = pipe.as_mut().filter(|_| event.revents != 0) else { continue };
            let mut buffer = [0; 16384];
            match reader.read(&mut buffer) {
                Ok(0) | Err(_) => *pipe = None,
                Ok(length) => text.extend_from_slice(&buffer[..length]),
            }
        }
        polled[2..].iter().map(|event| event.revents).collect()
    }
}

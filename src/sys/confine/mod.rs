//! Runs a process so that it can change nothing and reach no network.
//!
//! A confined job sees the real files at their real paths. What it writes lands in memory and is
//! handed back. Confining needs Linux 5.12 on x86-64 or AArch64, and user namespaces.

mod change;
mod job;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod linux;
mod plain;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use change::Change;
pub use job::{Exit, Job, Output};

use crate::model::Cancel;

cfg_select! {
    all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")) => {
        use linux::run;
    }
    _ => {
        fn run(_: &Confinement, _: &Job, _: &Cancel) -> io::Result<Report> {
            Err(io::Error::new(io::ErrorKind::Unsupported, "confinement needs Linux on x86-64 or AArch64"))
        }
    }
}

/// All paths are absolute and free of links.
#[derive(Clone, Debug, Default)]
pub struct Confinement {
    /// Existing directories in which writes really happen.
    pub scratch: Vec<PathBuf>,
    /// Directories that the job is expected to work in. They need not exist.
    pub trees: Vec<PathBuf>,
    /// Made, in order, to the job's view before it starts.
    pub overlay: Vec<(PathBuf, Change)>,
    /// Whether to fill `Report::accesses`, at the cost of some microseconds for each.
    pub watch_reads: bool,
    /// How long the job may go on after a denial, for those that retry and wait.
    pub grace: Option<Duration>,
}

/// How much a job learned of a path, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Access {
    /// Whether something is there, and of which kind.
    Name,
    Status,
    /// A file's bytes or a directory's names.
    Content,
}

#[derive(Debug, Default)]
pub struct Report {
    pub output: Output,
    /// The first thing that the job was refused, to follow the words "it tried to". With one, the
    /// output may differ from that of a free run, whatever the exit status.
    pub denial: Option<String>,
    /// What the job left behind outside the scratch directories, parents first.
    pub changes: Vec<(PathBuf, Change)>,
    /// By absolute path, as the job spelled it.
    pub accesses: BTreeMap<PathBuf, Access>,
}

impl Confinement {
    /// Runs the job to its end, and ends whatever it left running. An error means that the job could
    /// not be confined, and did not start; a cancelled job has `Exit::Stopped`.
    pub fn run(&self, job: &Job, cancel: &Cancel) -> io::Result<Report> {
        run(self, job, cancel)
    }
}

/// Why this system cannot confine a process, if it cannot.
pub fn obstacle() -> Option<&'static str> {
    static OBSTACLE: OnceLock<Option<String>> = OnceLock::new();
    let attempt = || {
        let job = Job { directory: "/".into(), ..Job::new(["/bin/sh", "-c", ":"]) };
        Confinement::default().run(&job, &Cancel::default()).err().map(|error| error.to_string())
    };
    OBSTACLE.get_or_init(attempt).as_deref()
}

/// Changes at each start of the system, where it says so.
pub fn boot_id() -> Vec<u8> {
    std::fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_default()
}

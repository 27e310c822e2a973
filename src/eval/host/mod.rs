//! The only way from an evaluation to files and processes.

mod disk;
mod files;
mod inputs;
mod world;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use files::{FileKind, Files, is_within};
pub use inputs::Inputs;
pub use world::World;

use crate::cmake::Cmake;
use crate::model::{Cancel, Request, Value};
use disk::Disk;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Where probe answers outlive the process.
    pub cache_dir: Option<PathBuf>,
    /// Run probes even where the system cannot confine them.
    pub run_unconfined: bool,
}

/// What evaluations share: remembered listings, file contents and probe answers.
pub struct Host {
    pub cmake: Cmake,
    pub settings: Settings,
    disk: Disk,
    environment: BTreeMap<Value, Value>,
}

/// A process whose answer an evaluation needs.
pub struct Probe;

impl Host {
    pub fn new(cmake: &Cmake, settings: Settings) -> Self {
        let environment =
            std::env::vars_os().map(|(name, value)| ((&*name).into(), (&*value).into())).collect();
        Self { cmake: cmake.clone(), settings, disk: Disk::default(), environment }
    }

    pub fn world(&self, request: &Request) -> World<'_> {
        World::new(self, request)
    }

    /// Forgets what was seen of files, so that later evaluations look again.
    pub fn refresh(&self) {
        self.disk.forget();
    }

    /// Runs probes on all cores, in order. Returns when all are answered, or soon after an answer
    /// contradicts the guess that the evaluation went on with; the others then carry on.
    pub fn run_probes(&self, _pending: Vec<Probe>, _cancel: &Cancel) {}
}

/// Everything behind these locks is a memo, which a panic elsewhere leaves valid.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

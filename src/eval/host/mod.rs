//! The only way from an evaluation to files and processes.

mod disk;
mod entries;
mod environment;
mod files;
mod inputs;
mod probe;
mod world;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

pub use entries::Entries;
pub use files::{Basis, Doubts, FileKind, Files};
pub use inputs::Inputs;
pub use probe::{Doubt, Kind, Probe, Probed, Question, Reply, VERDICT, workspace};
pub use world::{Patience, Trail, TrailMark, World};

use crate::cmake::Cmake;
use crate::model::{Cancel, Request, Value};
use crate::sys::confine;
use disk::Disk;
use probe::{Memory, Queue};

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
    shared: Arc<Shared>,
}

/// The part of the host that running probes keep alive.
struct Shared {
    settings: Settings,
    disk: Arc<Disk>,
    environment: BTreeMap<Value, Value>,
    memory: Memory,
    queue: Queue,
    /// The number of refreshes.
    generation: AtomicU32,
    boot: OnceLock<u64>,
}

impl Host {
    pub fn new(cmake: &Cmake, settings: Settings) -> Self {
        let shared = Shared {
            memory: Memory::new(settings.cache_dir.as_deref()),
            settings,
            disk: Arc::default(),
            environment: process_environment(),
            queue: Queue::default(),
            generation: AtomicU32::new(0),
            boot: OnceLock::new(),
        };
        Self { cmake: cmake.clone(), shared: Arc::new(shared) }
    }

    /// `files` are those that an earlier world of this host has left, [`Files::cleared`].
    pub fn world(&self, request: &Request, files: Option<Files>) -> World {
        let files = files.unwrap_or_else(|| Files::new(&self.shared.disk));
        World::new(&self.shared, request, files)
    }

    /// Makes later evaluations look at the files again, and run the project's processes again.
    pub fn refresh(&self) {
        self.shared.disk.forget();
        self.shared.generation.fetch_add(1, Ordering::Relaxed);
    }

    /// Runs probes on all cores, in order. Returns when all are answered, or after the `least` time
    /// if an answer contradicts the guess that the evaluation went on with; the others then carry on.
    pub fn run_probes(&self, pending: Vec<Probe>, least: Duration, cancel: &Cancel) {
        Queue::run(&self.shared, pending, least, cancel);
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.shared.queue.closing.cancel();
    }
}

impl Shared {
    fn boot(&self) -> u64 {
        *self.boot.get_or_init(|| disk::digest(&confine::boot_id()))
    }
}

fn process_environment() -> BTreeMap<Value, Value> {
    std::env::vars_os().map(|(name, value)| ((&*name).into(), (&*value).into())).collect()
}

/// Everything behind these locks is a memo, which a panic elsewhere leaves valid.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! Runs pending probes on all cores, each question once at a time.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::{Keys, Probe, Record};
use crate::eval::host::{Shared, lock};
use crate::model::Cancel;

/// How long a cancellation can go unnoticed.
const PATIENCE: Duration = Duration::from_millis(20);

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    progress: Condvar,
    /// Ends the running probes, when the host is dropped.
    pub closing: Cancel,
}

#[derive(Default)]
struct State {
    /// A probe that only this holds is left over from a call that has returned.
    waiting: VecDeque<Arc<Probe>>,
    questions: FxHashMap<Keys, Progress>,
    workers: usize,
}

#[derive(Default)]
struct Progress {
    runs: u32,
    running: bool,
    latest: Option<Arc<Record>>,
}

impl Queue {
    pub fn runs(&self, keys: Keys) -> u32 {
        lock(&self.state).questions.get(&keys).map_or(0, |progress| progress.runs)
    }

    pub fn run(host: &Arc<Shared>, probes: Vec<Probe>, least: Duration, cancel: &Cancel) {
        let mut probes: Vec<_> = probes.into_iter().map(Arc::new).collect();
        let mut state = lock(&host.queue.state);
        state.waiting.retain(|probe| Arc::strong_count(probe) > 1);
        probes.iter().rev().for_each(|probe| state.waiting.push_front(Arc::clone(probe)));
        let cores = crate::sys::cores();
        for _ in state.workers..cores.min(state.workers + probes.len()) {
            let host = Arc::clone(host);
            state.workers += 1;
            thread::spawn(move || host.queue.work(&host));
        }
        let (start, mut surprised) = (Instant::now(), false);
        loop {
            probes.retain(|probe| {
                let done = state.questions.get(&probe.keys).filter(|progress| progress.runs > probe.runs);
                surprised |= done
                    .and_then(|it| it.latest.as_ref())
                    .is_some_and(|record| !probe.expected(&record.reply));
                done.is_none()
            });
            if surprised && start.elapsed() > least || probes.is_empty() || cancel.is_cancelled() {
                break;
            }
            state = host.queue.wait(state);
        }
        if cancel.is_cancelled() {
            drop(probes);
            state.waiting.retain(|probe| Arc::strong_count(probe) > 1);
        }
    }

    /// Runs one probe ahead of the others, without waiting for a core, and waits about `limit` for it.
    pub fn run_now(host: &Arc<Shared>, probe: Probe, limit: Duration, cancel: &Cancel) {
        let (keys, runs, start) = (probe.keys, probe.runs, Instant::now());
        let mut state = lock(&host.queue.state);
        if state.claim(&probe) {
            // On a thread, so that it carries on if this evaluation gives way to another that needs it too.
            let host = Arc::clone(host);
            thread::spawn(move || drop(host.queue.finish(&probe, &host)));
        }
        while state.questions.get(&keys).is_some_and(|progress| progress.runs == runs)
            && start.elapsed() < limit
            && !cancel.is_cancelled()
        {
            state = host.queue.wait(state);
        }
    }

    fn work(&self, host: &Shared) {
        let mut state = lock(&self.state);
        while let Some(probe) = state.waiting.pop_front().filter(|_| !self.closing.is_cancelled()) {
            if state.claim(&probe) {
                drop(state);
                state = self.finish(&probe, host);
            }
        }
        state.workers -= 1;
    }

    fn finish(&self, probe: &Probe, host: &Shared) -> MutexGuard<'_, State> {
        let latest = probe.run(host, &self.closing);
        let mut state = lock(&self.state);
        state.questions.insert(probe.keys, Progress { runs: probe.runs + 1, running: false, latest });
        self.progress.notify_all();
        state
    }

    fn wait<'a>(&self, state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        self.progress.wait_timeout(state, PATIENCE).unwrap_or_else(PoisonError::into_inner).0
    }
}

impl State {
    /// False if the question is being run, or has been since this probe asked it.
    fn claim(&mut self, probe: &Probe) -> bool {
        let progress = self.questions.entry(probe.keys).or_default();
        let is_needed = !progress.running && progress.runs == probe.runs;
        progress.running |= is_needed;
        is_needed
    }
}

//! Background work by priority. Within a lane, the newest job replaces the one before.

use std::sync::{Arc, Condvar, Mutex, PoisonError};

use crate::model::Cancel;
use crate::session::engine::lock;

/// Highest priority first. A job starts only while the lanes above it are idle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lane {
    Staged,
    Fixes,
    /// Recording what is staged, so that the next edits can reuse it.
    Base,
    WhatIf,
}

const LANES: usize = 4;

type Job = Box<dyn FnOnce(&Cancel) + Send>;

#[derive(Default)]
struct Slot {
    waiting: Option<Job>,
    running: Option<Cancel>,
    /// It is working out what the staged lane needs, which therefore waits for it.
    promoted: bool,
}

#[derive(Default)]
struct State {
    slots: [Slot; LANES],
    closed: bool,
}

impl State {
    fn may_start(&self, lane: usize) -> bool {
        let is_idle = |slot: &Slot| slot.waiting.is_none() && slot.running.is_none();
        self.slots[lane].waiting.is_some()
            && self.slots[..lane].iter().all(is_idle)
            && !self.slots.iter().any(|slot| slot.promoted)
    }
}

pub(super) struct Lanes(Arc<(Mutex<State>, Condvar)>);

impl Lanes {
    pub fn new() -> Self {
        let shared = Arc::new((Mutex::<State>::default(), Condvar::new()));
        for lane in 0..LANES {
            let shared = Arc::clone(&shared);
            std::thread::spawn(move || serve(&shared, lane));
        }
        Self(shared)
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut lock(&self.0.0));
        self.0.1.notify_all();
    }

    pub fn submit(&self, lane: Lane, job: impl FnOnce(&Cancel) + Send + 'static) {
        self.update(|state| {
            let slot = &mut state.slots[lane as usize];
            slot.running.iter().filter(|_| !slot.promoted).for_each(Cancel::cancel);
            slot.waiting = Some(Box::new(job));
        });
    }

    pub fn clear(&self, lane: Lane) {
        self.update(|state| state.slots[lane as usize].clear());
    }

    /// Lets the lane's running job finish before anything else starts.
    pub fn promote(&self, lane: Lane) {
        self.update(|state| {
            let slot = &mut state.slots[lane as usize];
            slot.promoted = slot.waiting.take().is_none() && slot.running.is_some();
        });
    }

    /// Ends a promotion, for a job that turns out to be slow.
    pub fn demoter(&self, lane: Lane) -> impl Fn() + Send + use<> {
        let shared = Arc::clone(&self.0);
        move || {
            lock(&shared.0).slots[lane as usize].promoted = false;
            shared.1.notify_all();
        }
    }
}

impl Slot {
    fn clear(&mut self) {
        self.running.iter().for_each(Cancel::cancel);
        (self.waiting, self.promoted) = (None, false);
    }
}

impl Drop for Lanes {
    fn drop(&mut self) {
        self.update(|state| {
            state.slots.iter_mut().for_each(Slot::clear);
            state.closed = true;
        });
    }
}

fn serve((state, changed): &(Mutex<State>, Condvar), lane: usize) {
    loop {
        let is_blocked = |state: &mut State| !state.closed && !state.may_start(lane);
        let mut guard = changed.wait_while(lock(state), is_blocked).unwrap_or_else(PoisonError::into_inner);
        let slot = &mut guard.slots[lane];
        let Some(job) = slot.waiting.take() else { return };
        let cancel = slot.running.insert(Cancel::default()).clone();
        drop(guard);
        job(&cancel);
        let slot = &mut lock(state).slots[lane];
        (slot.running, slot.promoted) = (None, false);
        changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn the_newest_job_wins_and_lower_lanes_wait() {
        let lanes = Lanes::new();
        let (log, logged) = mpsc::channel();
        let (release, released) = mpsc::channel::<()>();
        let job = |name: &'static str| {
            let log = log.clone();
            move |_: &Cancel| log.send(name).unwrap()
        };
        let first = log.clone();
        lanes.submit(Lane::Staged, move |cancel| {
            first.send("started").unwrap();
            released.recv().unwrap();
            first.send(if cancel.is_cancelled() { "cancelled" } else { "finished" }).unwrap();
        });
        assert_eq!(logged.recv(), Ok("started"));
        lanes.submit(Lane::WhatIf, job("what-if"));
        lanes.submit(Lane::Fixes, job("fixes"));
        lanes.submit(Lane::Staged, job("replaced"));
        lanes.submit(Lane::Staged, job("newest"));
        release.send(()).unwrap();
        assert_eq!(logged.iter().take(4).collect::<Vec<_>>(), ["cancelled", "newest", "fixes", "what-if"]);
    }
}

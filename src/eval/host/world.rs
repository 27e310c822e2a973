//! All that one evaluation sees and changes outside itself.

use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant, SystemTime};

use super::environment::{self, Variables, change};
use super::probe::{Keys, Place, Queue, Record, Validity};
use super::{Doubt, Files, Inputs, Probe, Probed, Question, Shared, files};
use crate::eval::clock::{Clock, Stamp};
use crate::model::{Cancel, Request, Value};
use crate::sys::confine::{self, Change};

const MAX_PENDING: usize = 1000;

/// The files (through `Deref`), the environment and the probes of one evaluation.
pub struct World {
    host: Arc<Shared>,
    files: Files,
    place: Place,
    variables: Variables,
    volatile: bool,
    pending: Vec<Probe>,
    waiting: Option<(Cancel, Patience)>,
    /// The files whose processes were not answered in time. Their next ones are likely as slow.
    slow_askers: Vec<u32>,
    /// How many pending probes are enough to go on with.
    enough: usize,
}

/// Roughly, in bytes, of one use of an environment variable in a trail.
const ACCESS_SIZE: usize = 200;

/// What a recorded evaluation saw and changed of files and the environment.
#[derive(Default)]
pub struct Trail(files::Trail, Vec<environment::Access>);

/// A position in a [`Trail`].
#[derive(Clone, Copy)]
pub struct TrailMark(files::TrailMark, usize);

impl Trail {
    /// Roughly, in bytes.
    pub fn size(&self) -> usize {
        self.0.size() + ACCESS_SIZE * self.1.len()
    }
}

/// How long an evaluation waits for processes at whose answer there is not even a guess.
#[derive(Clone, Copy)]
pub struct Patience {
    pub for_each: Duration,
    pub in_all: Duration,
}

impl Patience {
    pub const ENDLESS: Self = Self { for_each: Duration::MAX, in_all: Duration::MAX };
}

enum Recalled {
    Answer(Arc<Record>, Option<Doubt>),
    Guess(Option<Arc<Record>>),
}

impl World {
    pub(super) fn new(host: &Arc<Shared>, request: &Request, mut files: Files) -> Self {
        let place = Place {
            source_dir: request.source_dir.as_path().into(),
            build_dir: request.build_dir.as_path().into(),
        };
        files.make_directory(&[&place.build_dir, &b"/CMakeFiles"[..]].concat());
        Self {
            host: Arc::clone(host),
            files,
            place,
            variables: Variables::new(&request.environment),
            volatile: false,
            pending: Vec::new(),
            waiting: None,
            slow_askers: Vec::new(),
            enough: usize::MAX,
        }
    }

    pub fn env(&mut self, name: &[u8]) -> Option<Value> {
        self.variables.get(name, &self.host.environment)
    }

    pub fn set_env(&mut self, name: &[u8], value: Option<&[u8]>) {
        self.variables.set(name.into(), value.map(Value::from));
    }

    pub fn set_clock(&mut self, clock: Clock) {
        self.variables.is_watched = clock.is_watching();
        self.files.set_clock(clock);
    }

    /// The end of the trail so far, and whether nothing is missing from it since the clock was set.
    pub fn mark_trail(&mut self) -> (TrailMark, bool) {
        (TrailMark(self.files.mark_trail(), self.variables.mark_trail()), self.files.clock().is_watching())
    }

    pub fn take_trail(&mut self) -> Trail {
        Trail(self.files.take_trail(), self.variables.take_trail())
    }

    /// Roughly, in bytes.
    pub fn trail_size(&self) -> usize {
        self.files.trail_size() + ACCESS_SIZE * self.variables.mark_trail()
    }

    /// Makes the changes of a stretch that began at `start` again, if its code would see the same now.
    pub fn repeat(&mut self, trail: &Trail, stretch: Range<TrailMark>, start: Stamp) -> bool {
        let (files, accesses) = (stretch.start.0..stretch.end.0, &trail.1[stretch.start.1..stretch.end.1]);
        if !self.files.still_sees(&trail.0, files.clone(), start) {
            return false;
        }
        if !accesses.is_empty() {
            let Some(after) = self.variables.after(accesses, &self.host.environment) else { return false };
            self.variables = after;
        }
        self.files.repeat(&trail.0, files);
        true
    }

    /// From now on, a process for which there is not even a guess is run at once and waited for.
    /// Otherwise each would take a whole evaluation to find.
    pub fn wait_for_probes(&mut self, patience: Patience, cancel: &Cancel) {
        self.waiting = Some((cancel.clone(), patience));
    }

    /// Says that the evaluation is run only to find this many probes.
    pub fn look_only_for(&mut self, probes: usize) {
        self.enough = probes;
    }

    pub fn has_enough_probes(&self) -> bool {
        self.pending.len() >= self.enough
    }

    /// The answer to a question if it is known, and otherwise a guess, with the question left pending.
    /// `asker` stands for the file that asks.
    pub fn probe(&mut self, question: &Question, asker: u32) -> Probed {
        let mut environment = self.variables.whole(&self.host.environment);
        question
            .environment
            .iter()
            .for_each(|(name, value)| change(Arc::make_mut(&mut environment), name, value));
        let keys = Keys::new(question, &environment, &self.place.build_dir);
        // Read first: a run that ends in between must not be taken for an older one.
        let runs = self.host.queue.runs(keys);
        let guess = match self.recall(question, keys) {
            Recalled::Answer(record, doubt) => return self.accept(&record, doubt),
            Recalled::Guess(guess) => guess,
        };
        self.lose_trail();
        if let Some(obstacle) = confine::obstacle().filter(|_| !self.host.settings.run_unconfined) {
            let reason =
                format!("was not run, as it cannot be confined here ({obstacle}); --run-probes allows it");
            self.volatile = true;
            return self.guess(guess, Doubt::Refused(reason));
        }
        // What follows a blind guess may never be asked again, so it must be harmless and quick.
        let is_worth_trying = self.waiting.is_some()
            && !self.slow_askers.contains(&asker)
            && Probe::would_be_blind(question, guess.is_some())
            && confine::obstacle().is_none();
        if self.pending.len() == MAX_PENDING
            || self.pending.last().is_some_and(Probe::is_blind) && !is_worth_trying
        {
            return self.guess(guess, Doubt::Pending);
        }
        let probe = Probe {
            question: question.clone(),
            keys,
            place: self.place.clone(),
            environment,
            overlay: self.files.overlay(),
            runs,
            guess: guess.as_ref().map(|record| Arc::clone(&record.reply)),
        };
        match self.waiting.take_if(|_| probe.is_blind()) {
            Some((cancel, patience)) => {
                let started = Instant::now();
                Queue::run_now(&self.host, probe, patience.for_each, &cancel);
                // It may still be running, or another evaluation's run of it may have seen other files.
                let probed = self.probe(question, asker);
                self.slow_askers.extend((probed.doubt == Some(Doubt::Pending)).then_some(asker));
                let left = patience.in_all.checked_sub(started.elapsed());
                self.waiting = left.map(|in_all| (cancel, Patience { in_all, ..patience }));
                return Probed { was_run: true, ..probed };
            }
            None => self.pending.push(probe),
        }
        self.guess(guess, Doubt::Pending)
    }

    fn guess(&mut self, record: Option<Arc<Record>>, doubt: Doubt) -> Probed {
        match record {
            Some(record) => self.accept(&record, Some(doubt)),
            None => Probed { reply: None, doubt: Some(doubt), ..Probed::default() },
        }
    }

    /// What was read, the probes that have no answer yet, and the files for the next world.
    pub fn finish(self) -> (Inputs, Vec<Probe>, Files) {
        let environment = self.variables.was_handed_over.then_some(&self.host.environment);
        let is_complete = !self.volatile && self.pending.is_empty();
        (Inputs::new(&self.files, self.variables.read, environment, is_complete), self.pending, self.files)
    }

    fn recall(&mut self, question: &Question, keys: Keys) -> Recalled {
        let (generation, mut guess) = (self.host.generation.load(Ordering::Relaxed), None);
        for record in self.host.memory.recall(keys, &self.place.build_dir) {
            if record.key == keys.exact && record.is_trusted(question.kind, generation, self.host.boot()) {
                let refusal = record.refusal.clone().map(Doubt::Refused);
                match Validity::of(&record.facts, &mut self.files, &self.place.build_dir) {
                    Validity::Holds => return Recalled::Answer(record, refusal),
                    Validity::Unknown(token) => {
                        return Recalled::Answer(record, refusal.or(Some(Doubt::Inherited(token))));
                    }
                    Validity::Differs => {}
                }
            }
            guess.get_or_insert(record);
        }
        Recalled::Guess(guess)
    }

    fn accept(&mut self, record: &Record, doubt: Option<Doubt>) -> Probed {
        if record.volatile || record.refusal.is_some() {
            self.volatile = true;
            self.lose_trail();
        }
        // What a thwarted run leaves behind is a worse guess than what was there.
        for (path, change) in record.changes.iter().filter(|_| record.refusal.is_none()) {
            let mut change = change.clone().map(|bytes| Arc::new(bytes.to_vec()));
            if let Change::File { modified, .. } = &mut change
                && *modified + Duration::from_secs(1) > record.time
            {
                *modified = SystemTime::now();
            }
            self.files.apply(path, change);
        }
        let changed = record.changes.iter().map(|(path, _)| path.clone()).collect();
        Probed {
            reply: Some(Arc::clone(&record.reply)).filter(|reply| !reply.exits.is_empty()),
            doubt,
            changed,
            was_run: false,
        }
    }
}

impl Deref for World {
    type Target = Files;

    fn deref(&self) -> &Files {
        &self.files
    }
}

impl DerefMut for World {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.files
    }
}

//! All that one evaluation sees and changes outside itself.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant, SystemTime};

use super::probe::{Keys, Place, Queue, Record, Validity};
use super::{Doubt, Files, Inputs, Probe, Probed, Question, Shared};
use crate::model::{Cancel, Request, Value};
use crate::sys::confine::{self, Change};

const MAX_PENDING: usize = 1000;

/// The files (through `Deref`), the environment and the probes of one evaluation.
pub struct World {
    host: Arc<Shared>,
    files: Files,
    place: Place,
    /// By the request and by the project.
    changed_variables: BTreeMap<Value, Option<Value>>,
    read_variables: BTreeMap<Value, Option<Value>>,
    /// The whole environment, once a probe has needed it and until it changes.
    environment: Option<Arc<BTreeMap<Value, Value>>>,
    probed: bool,
    volatile: bool,
    pending: Vec<Probe>,
    waiting: Option<(Cancel, Patience)>,
    /// The files whose processes were not answered in time. Their next ones are likely as slow.
    slow_askers: Vec<u32>,
    /// How many pending probes are enough to go on with.
    enough: usize,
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
            changed_variables: request
                .environment
                .iter()
                .map(|(name, value)| (name[..].into(), value.clone()))
                .collect(),
            read_variables: BTreeMap::new(),
            environment: None,
            probed: false,
            volatile: false,
            pending: Vec::new(),
            waiting: None,
            slow_askers: Vec::new(),
            enough: usize::MAX,
        }
    }

    pub fn env(&mut self, name: &[u8]) -> Option<Arc<[u8]>> {
        let name = Value::from(name);
        let value = self.changed_variables.get(&name).unwrap_or_else(|| {
            self.read_variables
                .entry(name)
                .or_insert_with_key(|name| self.host.environment.get(name).cloned())
        });
        value.as_deref().map(Arc::from)
    }

    pub fn set_env(&mut self, name: &[u8], value: Option<&[u8]>) {
        self.changed_variables.insert(name.into(), value.map(Value::from));
        self.environment = None;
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
        let mut environment = self.whole_environment();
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
        let environment = self.probed.then_some(&self.host.environment);
        let is_complete = !self.volatile && self.pending.is_empty();
        (Inputs::new(&self.files, self.read_variables, environment, is_complete), self.pending, self.files)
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
        self.volatile |= record.volatile || record.refusal.is_some();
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

    fn whole_environment(&mut self) -> Arc<BTreeMap<Value, Value>> {
        self.probed = true;
        let merge = || {
            let mut environment = self.host.environment.clone();
            self.changed_variables.iter().for_each(|(name, value)| change(&mut environment, name, value));
            Arc::new(environment)
        };
        Arc::clone(self.environment.get_or_insert_with(merge))
    }
}

fn change(environment: &mut BTreeMap<Value, Value>, name: &Value, value: &Option<Value>) {
    match value {
        Some(value) => environment.insert(name.clone(), value.clone()),
        None => environment.remove(name),
    };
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

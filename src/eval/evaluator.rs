//! The entry to predictions: runs evaluations, and the probes between them.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::bail;
use bumpalo::Bump;

use super::arena::Arena;
use super::generate;
use super::host::{Files, Host, Inputs, Probe, Settings};
use super::machine::{Code, Machine, Memory, Mode, Setup};
use crate::cmake::Cmake;
use crate::model::{Answer, Cache, Cancel, Cancelled, Request, Verdict};

/// Enough for the deepest nesting that the machine allows. Only the pages in use cost anything.
const STACK_SIZE: usize = 256 << 20;
/// A project can ask something new on every run, so the rounds of probes must end.
const ROUND_LIMIT: usize = 2000;
/// A workspace that runaway code has blown up past this is not kept.
const KEPT_BYTES: usize = 256 << 20;

/// Shared between threads; each running evaluation has a workspace to itself.
pub struct Evaluator {
    host: Host,
    workspaces: Mutex<Vec<Workspace>>,
}

#[derive(Default)]
struct Workspace {
    memory: Memory,
    bump: Bump,
    files: Option<Files>,
}

pub struct Prediction {
    pub answer: Answer,
    pub inputs: Inputs,
}

/// What to run.
#[derive(Clone, Copy)]
enum Job<'j> {
    Project,
    File(Mode, &'j Path),
}

impl Evaluator {
    pub fn new(cmake: &Cmake, settings: Settings) -> Self {
        Self { host: Host::new(cmake, settings), workspaces: Mutex::default() }
    }

    /// Evaluates until no probe is left to answer. `partial` gets the predictions on the way.
    pub fn predict(
        &self,
        request: &Request,
        cancel: &Cancel,
        partial: &mut dyn FnMut(&Prediction),
    ) -> Result<Prediction, Cancelled> {
        self.settle(Job::Project, request, cancel, partial)
    }

    /// Evaluates once, with the probe answers that are at hand.
    pub fn glance(&self, request: &Request, cancel: &Cancel) -> Result<Prediction, Cancelled> {
        Ok(self.evaluate(Job::Project, request, cancel, false)?.0)
    }

    /// Forgets what was seen of files, and has probes checked again.
    pub fn refresh(&self) {
        self.host.refresh();
    }

    /// The cache after `cmake -C script`.
    pub fn preload(&self, request: &Request, script: &Path) -> anyhow::Result<Cache> {
        let job = Job::File(Mode::Preload, script);
        let outcome = self.settle(job, request, &Cancel::default(), &mut |_| {})?.answer.outcome;
        let error = outcome.errors().next().map(|error| (&error.text, error.backtrace.innermost()));
        match error.or(outcome.unknowns.first().map(|unknown| (&unknown.reason, unknown.at.as_ref()))) {
            Some((text, Some(at))) => bail!("{at}: {text}"),
            Some((text, None)) => bail!("{}: {text}", script.display()),
            None => {}
        }
        let is_wanted = |name: &String| {
            request.cache.contains_key(name) || !Machine::OWN_ENTRIES.contains(&name.as_str())
        };
        Ok(outcome
            .cache
            .iter()
            .filter(|(name, _)| is_wanted(name))
            .map(|(name, entry)| (name.clone(), entry.clone()))
            .collect())
    }

    /// What `cmake -P script` would do.
    pub fn script(&self, request: &Request, script: &Path, cancel: &Cancel) -> Result<Answer, Cancelled> {
        Ok(self.settle(Job::File(Mode::Script, script), request, cancel, &mut |_| {})?.answer)
    }

    fn settle(
        &self,
        job: Job<'_>,
        request: &Request,
        cancel: &Cancel,
        partial: &mut dyn FnMut(&Prediction),
    ) -> Result<Prediction, Cancelled> {
        let mut round = 0;
        loop {
            let (prediction, pending) = self.evaluate(job, request, cancel, round > 0)?;
            round += 1;
            // Nothing that a probe says later can undo an error that came before it.
            if pending.is_empty()
                || round == ROUND_LIMIT
                || prediction.answer.outcome.result == Verdict::Fails && prediction.answer.outcome.is_exact()
            {
                return Ok(prediction);
            }
            partial(&prediction);
            self.host.run_probes(pending, cancel);
        }
    }

    fn evaluate(
        &self,
        job: Job<'_>,
        request: &Request,
        cancel: &Cancel,
        waits: bool,
    ) -> Result<(Prediction, Vec<Probe>), Cancelled> {
        cancel.check()?;
        let Workspace { mut memory, mut bump, files } = self.workspaces().pop().unwrap_or_default();
        let run = || {
            Arena::with(&mut bump, |arena| {
                let mode = if let Job::File(mode, _) = job { mode } else { Mode::Project };
                let (code, mut world, cmake) = (&Code::default(), self.host.world(request, files), &self.host.cmake);
                if waits {
                    world.wait_for_probes(cancel);
                }
                let mut m = Machine::new(Setup {
                    mode,
                    cmake,
                    request,
                    cancel,
                    arena,
                    code,
                    memory: &mut memory,
                    world,
                });
                let graph = match job {
                    Job::Project => {
                        (m.configure() && m.report.failed.is_none()).then(|| generate::run(&mut m)).flatten()
                    }
                    Job::File(_, file) => {
                        m.run_script(file.as_os_str().as_encoded_bytes());
                        None
                    }
                };
                let answer = m.answer(graph);
                let (inputs, pending, files) = m.world.finish();
                ((Prediction { answer, inputs }, pending), files)
            })
        };
        // On this thread rather than a new one, whose memory would all be fresh pages.
        let (result, files) = stacker::grow(STACK_SIZE, run);
        if !memory.is_bloated() && bump.allocated_bytes() < KEPT_BYTES {
            self.workspaces().push(Workspace { memory, bump, files: Some(files) });
        }
        cancel.check().map(|()| result)
    }

    fn workspaces(&self) -> MutexGuard<'_, Vec<Workspace>> {
        self.workspaces.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

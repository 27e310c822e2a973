//! The entry to predictions: runs evaluations, and the probes between them.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::bail;
use bumpalo::Bump;

use super::arena::Arena;
use super::base::{Base, Recorded, Storage};
use super::generate;
use super::host::{Host, Inputs, Patience, Probe, Settings};
use super::machine::{Code, Machine, Mode, Setup};
use super::workspace::{Workspace, Workspaces};
use crate::cmake::Cmake;
use crate::model::{Answer, Cache, Cancel, Cancelled, Request, Verdict};
use crate::sys;

/// Enough for the deepest nesting that the machine allows. Only the pages in use cost anything.
const STACK_SIZE: usize = 256 << 20;
/// A project can ask something new on every run, so the rounds of probes must end.
const ROUND_LIMIT: usize = 2000;
/// While probes run, a whole evaluation starts once in this many times its own length.
const WHOLE_EVERY: u32 = 8;
const BRIEFLY: Patience =
    Patience { for_each: Duration::from_millis(40), in_all: Duration::from_millis(400) };
const SCOUTED_PER_CORE: usize = 6;
const LONGEST_PAUSE: Duration = Duration::from_millis(300);

/// Shared between threads; each running evaluation has a workspace to itself.
pub struct Evaluator {
    host: Host,
    workspaces: Workspaces,
}

pub struct Prediction {
    pub answer: Answer,
    pub inputs: Inputs,
    /// How many directories were taken from a recorded evaluation rather than run.
    pub reused_directories: usize,
}

/// What to run.
#[derive(Clone, Copy)]
enum Job<'j> {
    Project,
    File(Mode, &'j Path),
}

/// How far an evaluation goes for the sake of probes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    /// It waits for none.
    Glance,
    /// It waits briefly for those at whose answer there is no guess, so that a slow one holds up no others.
    Survey,
    /// It waits for all of those.
    Whole,
    /// The same, but it stops once it has found enough to keep the cores busy.
    Scout,
}

impl Evaluator {
    pub fn new(cmake: &Cmake, settings: Settings) -> Self {
        Self { host: Host::new(cmake, settings), workspaces: Workspaces::default() }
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
        self.evaluate(Job::Project, request, cancel, Pass::Glance)?.0.ok_or(Cancelled)
    }

    /// Records an evaluation, whose directories later ones reuse where nothing that they read differs.
    /// Does nothing if the last recording will do, or if another evaluation is running.
    pub fn prepare(&self, request: &Request, cancel: &Cancel) {
        if self.workspaces.are_busy() {
            return;
        }
        let mut workspace = self.workspaces.lease(cancel);
        workspace.files = workspace.take_files();
        if cancel.is_cancelled() || workspace.base.as_ref().is_some_and(|base| base.serves(request)) {
            return;
        }
        let (world, mut steps) = (self.host.world(request, workspace.files.take()), None);
        let (cmake, request) = (self.host.cmake.clone(), request.clone());
        let storage = Storage { bump: workspace.take_bump(), code: Code::default(), cmake, request };
        let recorded = Recorded::new(storage, |Storage { bump, code, cmake, request }| {
            with_arena(bump, |arena| {
                let (cancel, memory) = (cancel.clone(), std::mem::take(&mut workspace.memory));
                let mode = Mode::Project;
                let mut m = Machine::new(Setup { mode, cmake, request, cancel, arena, code, memory, world });
                m.start_recording();
                m.configure();
                steps = (!m.is_abandoned()).then(|| m.steps_run());
                let (recording, (memory, world)) = (m.take_recording(), m.into_parts());
                (workspace.memory, workspace.files) = (memory, Some(world.finish().2));
                recording
            })
        });
        workspace.base = Some(Base::new(recorded, steps));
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
        let (mut round, mut whole_is_due) = (0, Instant::now());
        loop {
            let started = Instant::now();
            let pass = match round {
                0 => Pass::Glance,
                1 if started >= whole_is_due => Pass::Survey,
                _ if started >= whole_is_due || round == ROUND_LIMIT => Pass::Whole,
                _ => Pass::Scout,
            };
            let (prediction, pending) = self.evaluate(job, request, cancel, pass)?;
            let took = started.elapsed();
            if let Some(prediction) = prediction {
                // Nothing that a probe says later can undo an error that came before it.
                let outcome = &prediction.answer.outcome;
                let is_doomed = outcome.result == Verdict::Fails && outcome.is_exact();
                if pending.is_empty() || round == ROUND_LIMIT || is_doomed {
                    return Ok(prediction);
                }
                partial(&prediction);
                // What follows a blind guess is worth showing as soon as it is known.
                if !pending.iter().any(Probe::is_blind) {
                    whole_is_due = started + took * WHOLE_EVERY;
                }
            }
            // Surprises gather meanwhile, since an evaluation for each would take a core from the probes.
            let least = if pass == Pass::Scout { took.min(LONGEST_PAUSE) } else { Duration::ZERO };
            self.host.run_probes(pending, least, cancel);
            round += 1;
        }
    }

    /// There is no prediction if a scout has stopped early.
    fn evaluate(
        &self,
        job: Job<'_>,
        request: &Request,
        cancel: &Cancel,
        pass: Pass,
    ) -> Result<(Option<Prediction>, Vec<Probe>), Cancelled> {
        cancel.check()?;
        let mut lease = self.workspaces.lease(cancel);
        let mut world = self.host.world(request, lease.take_files());
        let Workspace { memory: kept, bump, files, base } = &mut *lease;
        match pass {
            Pass::Glance => {}
            Pass::Survey => world.wait_for_probes(BRIEFLY, cancel),
            Pass::Whole => world.wait_for_probes(Patience::ENDLESS, cancel),
            Pass::Scout => {
                world.wait_for_probes(Patience::ENDLESS, cancel);
                world.look_only_for(SCOUTED_PER_CORE * sys::cores());
            }
        }
        let (code, cmake, mut steps) = (&Code::default(), &self.host.cmake, None);
        let result = with_arena(bump, |arena| {
            let mode = if let Job::File(mode, _) = job { mode } else { Mode::Project };
            let (cancel, memory) = (cancel.clone(), std::mem::take(kept));
            let mut m = Machine::new(Setup { mode, cmake, request, cancel, arena, code, memory, world });
            let graph = match job {
                Job::Project => {
                    m.recording = base.as_ref().and_then(|base| base.recording_for(request));
                    let is_complete = m.configure();
                    steps = (!m.is_abandoned()).then(|| m.steps_run());
                    (is_complete && m.report.failed.is_none()).then(|| generate::run(&mut m)).flatten()
                }
                Job::File(_, file) => {
                    m.run_script(file.as_os_str().as_encoded_bytes());
                    None
                }
            };
            let (answer, reused_directories) =
                ((!m.is_abandoned()).then(|| m.answer(graph)), m.reused_directories);
            let (memory, world) = m.into_parts();
            let (inputs, pending, seen) = world.finish();
            (*kept, *files) = (memory, Some(seen));
            (answer.map(|answer| Prediction { answer, inputs, reused_directories }), pending)
        });
        bump.reset();
        if let Some((base, steps)) = base.as_mut().zip(steps) {
            base.note_use(request, steps);
        }
        cancel.check().map(|()| result)
    }
}

/// On this thread rather than a new one, whose memory would all be fresh pages.
fn with_arena<'a, T>(bump: &'a Bump, work: impl FnOnce(Arena<'a>) -> T) -> T {
    stacker::grow(STACK_SIZE, || Arena::with(bump, work))
}

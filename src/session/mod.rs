//! Staged edits, undo, preview and apply: the one interface of both front ends.
//!
//! A [`Session`] stages edits at once and answers on the calling thread. [`Live`] wraps one for a
//! front end that must never wait.

mod apply;
mod confirm;
mod directory;
mod engine;
mod expect;
mod export;
mod live;
mod memo;
mod plan;
mod report;
mod setup;
mod staging;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::cmake::{self, Cmake, Isolation};
use crate::model::{Answer, Cache, Cancel, Cancelled, Choices, Edit, Origin, Request};
use crate::preset::resolve;
use apply::Task;
use directory::Directory;
use engine::{Engine, Oracle};
use report::Inquiry;
use staging::History;

pub use apply::{Applied, ApplyOptions, Ending, Progress, Scrutiny, Stage};
pub use confirm::describe_misprediction;
pub use export::Setting;
pub use live::{Event, Finished, Job, Live};
pub use plan::{CacheChange, Plan};
pub use report::Report;
pub use setup::Setup;
pub use staging::{Staging, Step};

pub struct Session {
    directory: Arc<Directory>,
    engine: Arc<Engine>,
    history: History,
    /// For the current staging; provisional until something has needed it exact.
    plan: Arc<Plan>,
    /// Answers come from real CMake, run with at least this isolation.
    confirm: Option<Isolation>,
    notices: Vec<String>,
}

impl Session {
    /// Reads the cache, the recorded choices and the presets. It runs nothing and writes nothing.
    pub fn open(setup: Setup) -> Result<Self> {
        let setup::Named { source_dir, build_dir } = setup.named()?;
        let resolve = |source_dir: &Path| {
            setup.presets.as_ref().map(|names| resolve(names, Some(source_dir))).transpose()
        };
        let (directory, presets) = match (build_dir, source_dir) {
            (Some(build_dir), source_dir) => {
                let directory = Directory::load(source_dir.as_deref(), &build_dir, setup.fresh)?;
                let presets = resolve(&directory.source_dir)?;
                (directory, presets)
            }
            (None, source_dir) => {
                let source_dir = source_dir.unwrap_or_else(crate::sys::working_dir);
                let presets = resolve(&source_dir)?;
                let build_dir = presets.as_ref().and_then(|preset| preset.build_dir.clone());
                let build_dir = build_dir.unwrap_or_else(|| setup::default_build_dir(&source_dir));
                (Directory::load(Some(&source_dir), &build_dir, setup.fresh)?, presets)
            }
        };
        let Setup { cmake, steps, warning_flags, fresh, refresh, run_probes, confirm, unconfined, .. } =
            setup;
        let confirm = confirm.then_some(if unconfined { Isolation::Unconfined } else { Isolation::Confined });
        let mut history = History::default();
        history.push(Staging { presets: presets.map(Arc::new), steps, warning_flags, fresh, refresh });
        let plan = Arc::new(Plan::new(&directory, history.current(), None)?);
        let notices = [&directory.notices[..], &plan.notices].concat();
        let directory = Arc::new(directory);
        let engine = Arc::new(Engine::new(cmake, Arc::clone(&directory), run_probes));
        Ok(Self { directory, engine, history, plan, confirm, notices })
    }

    pub fn source_dir(&self) -> &Path {
        &self.directory.source_dir
    }

    pub fn build_dir(&self) -> &Path {
        &self.directory.build_dir
    }

    /// Whether CMake has run in the build directory.
    pub fn is_configured(&self) -> bool {
        self.directory.is_configured()
    }

    /// The cache in the build directory, without the staged edits.
    pub fn cache(&self) -> &Cache {
        self.directory.cache()
    }

    /// The recorded choices, without the staged edits. Those with them are in the plan.
    pub fn choices(&self) -> &Choices {
        &self.directory.choices
    }

    /// Who an entry's value comes from, with the staged edits.
    pub fn origin(&self, name: &str) -> Origin {
        self.plan.choices.origin(name)
    }

    /// The request, edits and asks for what is staged, as far as they are known without evaluating.
    pub fn plan(&self) -> &Arc<Plan> {
        &self.plan
    }

    pub fn staging(&self) -> &Staging {
        self.history.current()
    }

    /// The names of the presets: the staged ones, or else those that the build directory has.
    pub fn presets(&self) -> &[String] {
        &self.plan.choices.presets.names
    }

    /// Whether quitting now would lose something.
    pub fn has_unsaved_edits(&self) -> bool {
        let (plan, staging) = (&self.plan, self.staging());
        let changes_presets = plan.choices.presets != self.directory.choices.presets;
        let is_touched = |name: &str| plan.edit(name).is_some() || staging.presets.is_some();
        changes_presets
            || plan.provisional && !staging.steps.is_empty()
            || plan.changes.iter().any(|change| is_touched(&change.name))
    }

    /// What the user should be told once, oldest first.
    pub fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notices)
    }

    /// Stages edits as one step of undo. An edit that only takes a staged one back leaves neither.
    /// A value that the cache cannot hold is refused, and nothing is staged.
    pub fn stage(&mut self, edits: Vec<Edit>) -> Result<()> {
        self.restage(self.staging_with(edits))
    }

    fn staging_with(&self, edits: Vec<Edit>) -> Staging {
        let mut staging = self.staging().clone();
        let is_plain = staging.presets.is_none() && self.plan.fresh.is_none();
        let takes_back = |edit: &Edit| {
            let applied = self.cache().get(&edit.name).map(|entry| &entry.value);
            let asked = self.choices().choice(&edit.name).map(|choice| &choice.value);
            (is_plain || plan::is_toolchain_choice(&edit.name) && self.staging().presets.is_none())
                && self.plan.edit(&edit.name).is_some()
                && edit.value() == applied
                && asked.is_none_or(|asked| Some(asked) == applied)
        };
        let step = |edit: Edit| if takes_back(&edit) { Step::Unstage(edit.name) } else { Step::Edit(edit) };
        staging.steps.extend(edits.into_iter().map(step));
        staging
    }

    pub fn unstage(&mut self, name: &str) -> Result<()> {
        if self.plan.edit(name).is_none() {
            return Ok(());
        }
        let mut staging = self.staging().clone();
        staging.steps.push(Step::Unstage(name.to_owned()));
        self.restage(staging)
    }

    /// Stages a switch to this stack of presets, which may be empty. Staged edits stay on top.
    pub fn set_presets(&mut self, names: &[String]) -> Result<()> {
        self.restage(Self::with_presets(self.staging(), names, self.source_dir())?)
    }

    fn with_presets(staging: &Staging, names: &[String], source_dir: &Path) -> Result<Staging> {
        Ok(Staging { presets: Some(Arc::new(resolve(names, Some(source_dir))?)), ..staging.clone() })
    }

    /// Replaces everything that is staged, as one step of undo.
    pub fn restage(&mut self, staging: Staging) -> Result<()> {
        let plan = Plan::new(&self.directory, &staging, None)?;
        self.history.push(staging);
        self.adopt(Arc::new(plan));
        Ok(())
    }

    /// Returns whether there was anything to undo.
    pub fn undo(&mut self) -> Result<bool> {
        let moved = self.history.undo();
        self.replan().map(|()| moved)
    }

    pub fn redo(&mut self) -> Result<bool> {
        let moved = self.history.redo();
        self.replan().map(|()| moved)
    }

    /// Goes on with the directory as it is now. Staged edits stay on top.
    fn move_to(&mut self, directory: Arc<Directory>) -> Result<()> {
        self.notices.extend(directory.notices_since(&self.directory));
        self.directory = directory;
        self.replan()
    }

    fn task(&self, cancel: &Cancel) -> Task {
        Task {
            engine: Arc::clone(&self.engine),
            directory: Arc::clone(&self.directory),
            staging: self.staging().clone(),
            cancel: cancel.clone(),
            confirm: self.confirm,
            is_applied: false,
        }
    }

    fn finish(&mut self, task: &Task) -> Result<()> {
        if task.is_applied {
            self.history.rebase(&task.staging);
        }
        self.directory = Arc::clone(&task.directory);
        self.replan()
    }

    fn replan(&mut self) -> Result<()> {
        self.adopt(Arc::new(Plan::new(&self.directory, self.staging(), None)?));
        Ok(())
    }

    fn adopt(&mut self, plan: Arc<Plan>) {
        let new = plan.notices.iter().filter(|notice| !self.plan.notices.contains(notice));
        self.notices.extend(new.cloned());
        self.plan = plan;
    }
}

/// These evaluate, or start CMake to learn its version, on the calling thread.
impl Session {
    pub fn cmake(&self) -> Result<Cmake> {
        Ok(self.engine.tools()?.cmake.clone())
    }

    fn oracle(&self) -> Result<Oracle> {
        self.engine.oracle(&Cancel::default())
    }

    /// The plan with list items, scripts and stale entries worked out.
    pub fn exact_plan(&self) -> Result<Arc<Plan>> {
        if !self.plan.provisional {
            return Ok(Arc::clone(&self.plan));
        }
        Ok(Arc::new(Plan::new(&self.directory, self.staging(), Some(&self.oracle()?))?))
    }

    /// The answer for what is staged alone, which costs half of a [`report`](Self::report).
    pub fn answer(&self) -> Result<Answer> {
        self.answer_for(&self.oracle()?, &self.exact_plan()?.request)
    }

    /// The answers with and without what is staged, and the findings, which have no fixes yet.
    pub fn report(&self) -> Result<Report> {
        let oracle = self.oracle()?;
        Inquiry::new(&oracle, &self.directory, self.staging())?
            .both(|request| self.answer_for(&oracle, request))
    }

    pub fn find_fixes(&self, report: &mut Report) -> Result<()> {
        Ok(report.find_fixes(&self.oracle()?)?)
    }

    /// Predicts the staged request with further edits on top: an `options::Evaluate`.
    pub fn evaluator(&self) -> Result<impl FnMut(&[Edit]) -> Result<Answer, Cancelled> + use<>> {
        let (oracle, plan) = (self.oracle()?, self.exact_plan()?);
        Ok(move |edits: &[Edit]| oracle.answer(&plan.request.with_edits(edits)))
    }

    /// The prediction for what is staged, even with `confirm`.
    pub fn predict(&self) -> Result<Answer> {
        Ok(self.oracle()?.answer(&self.exact_plan()?.request)?)
    }

    /// Writes the cache and the choices, and returns what that changed. Nothing stays staged.
    pub fn write(&mut self, cancel: &Cancel, observer: &mut dyn FnMut(Progress)) -> Result<Arc<Plan>> {
        let mut task = self.task(cancel);
        let plan = task.write(observer)?;
        task.is_applied = true;
        self.finish(&task).map(|()| plan)
    }

    /// Checks, writes, configures and perhaps builds. Unless that is kept, the edits stay staged.
    /// Cancelling rolls back and gives the error `Cancelled`.
    pub fn apply(
        &mut self,
        options: &ApplyOptions,
        cancel: &Cancel,
        observer: &mut dyn FnMut(Progress),
    ) -> Result<Applied> {
        let mut task = self.task(cancel);
        let applied = task.apply(options, observer);
        self.finish(&task).and(applied)
    }

    fn answer_for(&self, oracle: &Oracle, request: &Request) -> Result<Answer> {
        let last_run = || {
            let is_unedited = !self.directory.unsettled && *request == self.directory.request();
            is_unedited.then(|| cmake::current_outcome(self.build_dir()).ok()?).flatten()
        };
        if let Some(isolation) = self.confirm {
            // As a baseline, cmtune's own last configure is as good as a second scratch run.
            let is_baseline = !self.plan.changes.is_empty();
            return match is_baseline.then(last_run).flatten().filter(|real| real.messages.is_some()) {
                Some(real) => Ok(confirm::confirmed(&real, &oracle.answer(request)?)),
                None => confirm::answer(oracle, request, isolation),
            };
        }
        let predicted = oracle.answer(request)?;
        // Where the prediction falls short, the last configure may still be good.
        let is_wanted = !predicted.outcome.is_exact() && self.plan.changes.is_empty();
        Ok(is_wanted
            .then(last_run)
            .flatten()
            .map_or(predicted.clone(), |real| confirm::confirmed(&real, &predicted)))
    }
}

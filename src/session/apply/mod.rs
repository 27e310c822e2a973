//! Changing a build directory: check, write, configure, judge the result, and build.

mod configure;
mod origins;
mod stamp;
mod write;

use std::sync::Arc;

use anyhow::{Context, Result};

use super::directory::{Directory, Transaction};
use super::engine::{Engine, is_pending};
use super::report::Inquiry;
use super::{Plan, Report, Staging, confirm};
use crate::cmake::{Isolation, Line};
use crate::model::{BuildSettings, Cancel, Code, Diff, Finding, Request, Severity};
use crate::sys::DirLock;
use stamp::Stamp;

#[derive(Clone, Debug, Default)]
pub struct ApplyOptions {
    pub scrutiny: Scrutiny,
    /// Warnings count as errors.
    pub strict: bool,
    pub dry_run: bool,
    /// What to build afterwards. The presets fill in what it leaves open.
    pub build: Option<BuildSettings>,
}

/// What, apart from a failure of CMake, keeps edits from being applied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scrutiny {
    /// Any error that is certain, before or after the configure.
    #[default]
    Full,
    /// Only a requested value or an expectation that CMake's own result does not meet.
    ResultOnly,
    /// Nothing: whatever CMake accepts is kept.
    None,
}

impl ApplyOptions {
    fn is_serious(&self, finding: &Finding) -> bool {
        finding.severity <= if self.strict { Severity::Warning } else { Severity::Error }
    }

    /// A predicted failure is left for CMake to confirm.
    fn stops_for(&self, finding: &Finding) -> bool {
        self.scrutiny == Scrutiny::Full && self.is_serious(finding) && finding.certain && !finding.fails
    }

    fn rejects_for(&self, finding: &Finding) -> bool {
        let is_about_result = matches!(finding.code, Code::Overridden | Code::FailedExpectation);
        self.stops_for(finding)
            || self.scrutiny == Scrutiny::ResultOnly && is_about_result && self.is_serious(finding)
    }
}

#[derive(Clone, Debug)]
pub enum Progress {
    Stage(Stage),
    /// Of CMake or the build tool.
    Line(Line),
    Notice(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// For another cmtune that is using the directory.
    Waiting,
    Checking,
    Configuring,
    RollingBack,
    Building,
}

#[derive(Clone)]
pub struct Applied {
    pub ending: Ending,
    pub plan: Arc<Plan>,
    /// CMake's result if it ran, else the prediction. `None` if nothing needed evaluating.
    pub report: Option<Arc<Report>>,
    /// From an exact prediction to CMake's result, if they differ.
    pub misprediction: Option<Diff>,
    /// Whether the build succeeded, if it ran to its end.
    pub built: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// Nothing had changed, so CMake did not run.
    UpToDate,
    Configured,
    /// A dry run found nothing in the way.
    WouldConfigure,
    /// By a finding, before anything was changed.
    Stopped,
    /// CMake failed, and the change was rolled back.
    Failed,
    /// CMake succeeded, but not with what was asked for, and the change was rolled back.
    Rejected,
}

impl Ending {
    /// Whether the build directory now has the edits.
    pub fn is_applied(self) -> bool {
        matches!(self, Self::UpToDate | Self::Configured)
    }
}

impl Applied {
    fn new(ending: Ending, report: Report) -> Self {
        let plan = Arc::clone(&report.plan);
        Self { ending, plan, report: Some(Arc::new(report)), misprediction: None, built: None }
    }
}

/// A change to the build directory, which can run on any thread.
pub(super) struct Task {
    pub engine: Arc<Engine>,
    /// Kept up to date as the task goes.
    pub directory: Arc<Directory>,
    pub staging: Staging,
    pub cancel: Cancel,
    /// A dry run asks real CMake, with at least this isolation.
    pub confirm: Option<Isolation>,
    /// The staging is in the build directory, whatever came of the build.
    pub is_applied: bool,
}

impl Task {
    /// Cancelling rolls back and gives the error `Cancelled`.
    pub fn apply(&mut self, options: &ApplyOptions, observer: &mut dyn FnMut(Progress)) -> Result<Applied> {
        let mut lock = if options.dry_run { None } else { self.take_over(false, observer)? };
        let mut applied = loop {
            if let Some(applied) = self.attempt(options, &mut lock, observer)? {
                break applied;
            }
        };
        self.is_applied = applied.ending.is_applied() && !options.dry_run;
        if let (Some(settings), true) = (&options.build, self.is_applied) {
            applied.built = Some(self.run_build(settings, lock.as_ref(), observer)?);
        }
        Ok(applied)
    }

    /// `None` if the directory or the staging has changed, so that it must be tried again.
    fn attempt(
        &mut self,
        options: &ApplyOptions,
        lock: &mut Option<DirLock>,
        observer: &mut dyn FnMut(Progress),
    ) -> Result<Option<Applied>> {
        let (directory, staging) = (Arc::clone(&self.directory), self.staging.clone());
        let plan = Plan::new(&directory, &staging, None)?;
        let may_skip = options.scrutiny != Scrutiny::None;
        let stamp = if may_skip {
            Stamp::if_current(&directory, &plan.request, &self.engine.locate()?)
        } else {
            None
        };
        if stamp.as_ref().is_some_and(|stamp| stamp.vouches_for(&directory, &staging, &plan, options.strict))
        {
            let plan = Arc::new(Plan::new(&directory, &Staging::default(), None)?);
            return Ok(Some(Applied {
                ending: Ending::UpToDate,
                plan,
                report: None,
                misprediction: None,
                built: None,
            }));
        }

        observer(Progress::Stage(Stage::Checking));
        let oracle = self.engine.oracle(&self.cancel)?;
        let inquiry = Inquiry::new(&oracle, &directory, &staging)?;
        for notice in inquiry.plan.notices.iter().filter(|notice| !plan.notices.contains(notice)) {
            observer(Progress::Notice(notice.clone()));
        }
        let stamp = stamp.filter(|_| inquiry.plan.changes.is_empty());
        // CMake is about to run the probes itself, so they are waited for only where they decide.
        let mut report = inquiry.both(|request| oracle.glance(request))?;
        let is_doubtful = options.scrutiny == Scrutiny::Full
            && report.findings.iter().any(|finding| options.is_serious(finding) && !finding.fails);
        let is_open = is_pending(&report.staged) || is_pending(&report.baseline);
        if is_open && (is_doubtful || options.dry_run || stamp.is_some()) {
            // The defaults of a new directory may need many probes that the edits do not.
            let is_needed =
                |request: &Request| directory.is_configured() || *request == *inquiry.plan.request;
            report = inquiry.both(|request| {
                if is_needed(request) { oracle.answer(request) } else { oracle.glance(request) }
            })?;
        }
        if let (Some(isolation), true) = (self.confirm, options.dry_run) {
            report = inquiry.both(|request| confirm::answer(&oracle, request, isolation))?;
        }
        if report.findings.iter().any(|finding| options.stops_for(finding)) {
            report.find_fixes(&oracle)?;
            return Ok(Some(Applied::new(Ending::Stopped, report)));
        }
        if let Some(stamp) =
            stamp.filter(|_| !report.findings.iter().any(|finding| options.rejects_for(finding)))
        {
            if !options.dry_run {
                Transaction::write(&directory, &inquiry.plan, &directory.file_with(directory.cache())?)?;
                self.directory = directory.reload()?;
                stamp.save(&self.directory, &staging, &report.findings);
            }
            return Ok(Some(Applied::new(Ending::UpToDate, report)));
        }
        if options.dry_run {
            report.find_fixes(&oracle)?;
            return Ok(Some(Applied::new(Ending::WouldConfigure, report)));
        }
        if lock.is_none() {
            *lock = self.take_over(true, observer)?;
            if !self.directory.is_same(&directory) {
                self.engine.invalidate();
                return Ok(None);
            }
        }
        self.configure(&inquiry, &report, options, lock.as_ref(), observer)
    }

    /// Locks the directory, recovers it from any crash and reads it again. Unless told to `create` it,
    /// a directory that does not exist is left so, and gives no lock.
    fn take_over(&mut self, create: bool, observer: &mut dyn FnMut(Progress)) -> Result<Option<DirLock>> {
        let build_dir = &self.directory.build_dir;
        if !build_dir.exists() {
            if !create {
                return Ok(None);
            }
            std::fs::create_dir_all(build_dir)
                .with_context(|| format!("cannot make {}", build_dir.display()))?;
        }
        let lock = DirLock::acquire(build_dir, &self.cancel, || observer(Progress::Stage(Stage::Waiting)))?;
        if Transaction::recover(build_dir, &lock)? {
            observer(Progress::Notice("rolled back a configure that was interrupted".into()));
        }
        if !self.directory.is_current() {
            let now = self.directory.reload()?;
            now.notices_since(&self.directory)
                .into_iter()
                .for_each(|notice| observer(Progress::Notice(notice)));
            self.directory = now;
            self.engine.invalidate();
        }
        Ok(Some(lock))
    }

    /// Builds the directory as it is.
    pub fn build(&mut self, settings: &BuildSettings, observer: &mut dyn FnMut(Progress)) -> Result<bool> {
        let lock = self.take_over(false, observer)?;
        self.run_build(settings, lock.as_ref(), observer)
    }

    fn run_build(
        &mut self,
        asked: &BuildSettings,
        lock: Option<&DirLock>,
        observer: &mut dyn FnMut(Progress),
    ) -> Result<bool> {
        let presets = &self.directory.choices.presets;
        let mut settings = presets.build.clone();
        settings.lay(asked.clone());
        observer(Progress::Stage(Stage::Building));
        let on_line = &mut |line| observer(Progress::Line(line));
        let cmake = self.engine.locate()?;
        cmake.build(&self.directory.build_dir, &settings, &presets.environment, lock, &self.cancel, on_line)
    }
}

//! The answer for what is staged, beside the answer without it, and what follows from the two.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::directory::Directory;
use super::engine::Oracle;
use super::plan::baseline_request;
use super::{Plan, Staging, expect};
use crate::analysis::options::{self, Context, Dependency, Project, Row};
use crate::model::{Answer, Cancelled, Diff, Finding, Request, Severity};

#[derive(Clone)]
pub struct Report {
    pub plan: Arc<Plan>,
    /// For the build directory as it is; for a new one, the project's defaults.
    pub baseline: Answer,
    pub staged: Answer,
    /// Errors first, failed expectations among them.
    pub findings: Vec<Finding>,
    /// Whether the findings have been given their fixes.
    pub has_fixes: bool,
    /// Otherwise probes are still running.
    pub(super) is_final: bool,
    /// How long the answer took.
    pub elapsed: Duration,
    project: Arc<Project>,
    derived: Arc<Derived>,
}

#[derive(Default)]
struct Derived {
    rows: OnceLock<Vec<Row>>,
    dependencies: OnceLock<Vec<Dependency>>,
    diff: OnceLock<Diff>,
}

impl Report {
    pub fn context(&self) -> Context<'_> {
        Context {
            project: &self.project,
            request: &self.plan.request,
            answer: Some(&self.staged),
            baseline: Some(&self.baseline),
            asks: &self.plan.asks,
        }
    }

    pub fn rows(&self) -> &[Row] {
        self.derived.rows.get_or_init(|| options::rows(self.context()))
    }

    pub fn dependencies(&self) -> &[Dependency] {
        self.derived.dependencies.get_or_init(|| options::dependencies(self.context()))
    }

    /// From the baseline to the staged answer.
    pub fn diff(&self) -> &Diff {
        self.derived.diff.get_or_init(|| Diff::between(&self.baseline.outcome, &self.staged.outcome))
    }

    /// Whether probes are still running, so that a fuller report follows.
    pub fn is_pending(&self) -> bool {
        !self.is_final
    }

    pub(super) fn find_fixes(&mut self, oracle: &Oracle) -> Result<(), Cancelled> {
        let mut findings = self.findings.clone();
        let mut evaluate = oracle.evaluator(&self.plan.request);
        options::find_fixes(self.context(), &mut findings, options::DEFAULT_BUDGET, &mut evaluate)?;
        drop(evaluate);
        (self.findings, self.has_fixes) = (findings, true);
        Ok(())
    }
}

/// One staging of one directory, planned and ready to be answered.
pub(super) struct Inquiry<'a> {
    pub oracle: &'a Oracle,
    pub staging: &'a Staging,
    pub plan: Arc<Plan>,
    pub baseline: Request,
    started: Instant,
}

impl<'a> Inquiry<'a> {
    pub fn new(oracle: &'a Oracle, directory: &Directory, staging: &'a Staging) -> Result<Self> {
        let started = Instant::now();
        let plan = Arc::new(Plan::new(directory, staging, Some(oracle))?);
        Ok(Self { baseline: baseline_request(directory, &plan.request), oracle, staging, plan, started })
    }

    pub fn has_changes(&self) -> bool {
        self.baseline != *self.plan.request
    }

    /// Answers for the baseline and for the plan, side by side.
    pub fn both<E: Send>(&self, answer: impl Fn(&Request) -> Result<Answer, E> + Sync) -> Result<Report, E> {
        if !self.has_changes() {
            return answer(&self.baseline).map(|answer| self.report(answer.clone(), answer));
        }
        let (baseline, staged) = side_by_side(|| answer(&self.baseline), || answer(&self.plan.request));
        Ok(self.report(baseline?, staged?))
    }

    /// An error that was overruled once is a warning, until its value is asked for again.
    fn soften(&self, finding: &mut Finding) {
        let is_staged = |name: &String| self.plan.asks.iter().any(|ask| ask.staged && ask.name == *name);
        if finding.severity == Severity::Error
            && !finding.fails
            && self.plan.choices.overruled.contains(&finding.message)
            && !finding.option.iter().any(is_staged)
        {
            finding.severity = Severity::Warning;
            finding.notes.push(("this was applied all the same before".into(), None));
        }
    }

    pub fn report(&self, baseline: Answer, staged: Answer) -> Report {
        let mut report = Report {
            plan: Arc::clone(&self.plan),
            baseline,
            staged,
            findings: Vec::new(),
            has_fixes: false,
            is_final: true,
            elapsed: Duration::ZERO,
            project: Arc::clone(&self.oracle.tools.project),
            derived: Arc::default(),
        };
        report.findings = options::findings(report.context());
        report.findings.iter_mut().for_each(|finding| self.soften(finding));
        if let Some(preset) = &self.staging.presets {
            report.findings.extend(expect::judge(&preset.expect, &report.staged.outcome));
        }
        report.findings.sort_by_key(|finding| finding.severity);
        report.elapsed = self.started.elapsed();
        report
    }
}

/// Runs `first` on another thread and `second` on this one.
pub(super) fn side_by_side<A: Send, B>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B,
) -> (A, B) {
    std::thread::scope(|scope| {
        let first = scope.spawn(first);
        let second = second();
        (first.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second)
    })
}

//! Keeping the report up to date with what is staged.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Lane, Live, Message};
use crate::cmake;
use crate::model::{Answer, Cancel, Cancelled, Code, Outcome, Request, Severity};
use crate::session::confirm::{confirmed, misprediction};
use crate::session::directory::Directory;
use crate::session::engine::Engine;
use crate::session::report::{Inquiry, side_by_side};
use crate::session::{Report, Staging};

/// Probes can finish by the hundred, and each report costs an analysis.
const BETWEEN_PARTIAL_REPORTS: Duration = Duration::from_millis(250);

/// What real CMake gave for a request.
#[derive(Clone)]
pub(super) struct Witness {
    pub request: Arc<Request>,
    pub outcome: Arc<Outcome>,
    /// It was found in the build directory, and things that CMake does not track may have changed since.
    pub is_old: bool,
}

impl Witness {
    fn confirm(&self, request: &Request, predicted: &Answer) -> Option<Answer> {
        let is_overtaken = || self.is_old && misprediction(&predicted.outcome, &self.outcome).is_some();
        (self.request.cache == request.cache
            && self.request.environment == request.environment
            && !is_overtaken())
        .then(|| confirmed(&self.outcome, predicted))
    }
}

impl Live {
    /// Outdates all earlier work, and starts on the report for what is staged now.
    pub(super) fn evaluate(&mut self) {
        self.serial += 1;
        self.failure = None;
        self.replies.clear();
        match self.open_question.take() {
            Some((_, Some(staging))) if staging == *self.staging() => self.lanes.promote(Lane::WhatIf),
            _ => self.lanes.clear(Lane::WhatIf),
        }
        self.restate();
    }

    /// Makes the report again, for a staging that has not changed.
    pub(super) fn restate(&mut self) {
        self.lanes.clear(Lane::Fixes);
        self.lanes.clear(Lane::Base);
        self.watch();
        if self.is_changing_directory() {
            return self.lanes.clear(Lane::Staged);
        }
        let (serial, outbox) = (self.serial, self.outbox.clone());

        let work = Work {
            engine: Arc::clone(&self.session.engine),
            directory: Arc::clone(&self.session.directory),
            staging: self.staging().clone(),
            witnesses: self.last_trial.iter().chain(&self.last_run).cloned().collect(),
        };
        self.lanes.submit(Lane::Staged, move |cancel| {
            let publish = |report: Result<Report>| {
                if !cancel.is_cancelled() {
                    outbox.send(Message::Report(serial, report.map(Report::prepared)));
                }
            };
            publish(work.report(cancel, &|report| publish(Ok(report))));
        });
    }

    pub(super) fn take_report(&mut self, report: Result<Arc<Report>>) {
        self.watch();
        let report = match report {
            Ok(report) => report,
            Err(error) => return self.failure = Some(format!("{error:#}")),
        };
        self.session.adopt(Arc::clone(&report.plan));
        if !report.has_fixes && !report.is_pending() {
            self.search_fixes(Arc::clone(&report));
        }
        if !report.is_pending() {
            self.prepare_base(Arc::clone(&report.plan.request));
        }
        if let Some(old) = self.report.replace((self.serial, report)) {
            crate::sys::discard(old);
        }
    }

    pub(super) fn watch(&self) {
        let subject = (Arc::clone(&self.session.directory), Arc::clone(&self.session.engine));
        if let Some(watcher) = &self.watcher {
            watcher.follow(self.running.is_none().then_some(subject));
        }
    }

    fn search_fixes(&self, report: Arc<Report>) {
        let (serial, outbox, engine) = (self.serial, self.outbox.clone(), Arc::clone(&self.session.engine));
        self.lanes.submit(Lane::Fixes, move |cancel| {
            let mut report = Report::clone(&report);
            if engine.oracle(cancel).is_ok_and(|oracle| report.find_fixes(&oracle).is_ok())
                && !cancel.is_cancelled()
            {
                outbox.send(Message::Report(serial, Ok(Arc::new(report))));
            }
        });
    }

    fn prepare_base(&self, request: Arc<Request>) {
        let engine = Arc::clone(&self.session.engine);
        self.lanes.submit(Lane::Base, move |cancel| {
            if let Ok(oracle) = engine.oracle(cancel) {
                oracle.prepare(&request);
            }
        });
    }

    /// Reads a File API reply that is in the build directory, behind everything else.
    pub(super) fn load_last_run(&self) {
        let (directory, outbox) = (Arc::clone(&self.session.directory), self.outbox.clone());
        if directory.unsettled || directory.salvaged.is_some() || !directory.is_configured() {
            return;
        }
        std::thread::spawn(move || {
            let outcome = cmake::current_outcome(&directory.build_dir);
            // A large reply takes much memory to read, which the allocator would keep for a while.
            mimalloc::collect(true);
            if let Ok(Some(outcome)) = outcome {
                let witness = Witness {
                    request: Arc::new(directory.request()),
                    outcome: Arc::new(outcome),
                    is_old: true,
                };
                outbox.send(Message::LastRun(directory, witness));
            }
        });
    }
}

struct Work {
    engine: Arc<Engine>,
    directory: Arc<Directory>,
    staging: Staging,
    witnesses: Vec<Witness>,
}

impl Work {
    fn report(&self, cancel: &Cancel, partial: &dyn Fn(Report)) -> Result<Report> {
        let oracle = self.engine.oracle(cancel)?;
        let inquiry = Inquiry::new(&oracle, &self.directory, &self.staging)?;
        let (request, unedited) = (&inquiry.plan.request, &inquiry.baseline);
        let confirm =
            |request, predicted: &Answer| self.witnesses.iter().find_map(|it| it.confirm(request, predicted));
        // Predictions are compared with predictions, which know the same things about a target.
        let report = |baseline: Option<&Answer>, staged: &Answer| match (baseline, confirm(request, staged)) {
            (Some(baseline), Some(staged)) => {
                inquiry.report(confirm(unedited, baseline).unwrap_or_else(|| baseline.clone()), staged)
            }
            (Some(baseline), None) => inquiry.report(baseline.clone(), staged.clone()),
            (None, real) => {
                let answer = real.unwrap_or_else(|| staged.clone());
                inquiry.report(answer.clone(), answer)
            }
        };

        let (mut baseline, mut shown_at) = (oracle.recall(unedited), None::<Instant>);
        let waits_for_baseline = baseline.is_none() && inquiry.has_changes();
        let mut on_partial = |so_far: &Answer| {
            if shown_at.is_some_and(|at| at.elapsed() < BETWEEN_PARTIAL_REPORTS) {
                return;
            }
            if inquiry.has_changes() {
                baseline =
                    oracle.recall(unedited).or(baseline.take()).or_else(|| oracle.glance(unedited).ok());
            }
            partial(report(baseline.as_ref().filter(|_| inquiry.has_changes()), so_far).pending());
            shown_at = Some(Instant::now());
        };
        let mut predict = || oracle.predict(request, &mut on_partial);
        let staged =
            if waits_for_baseline { side_by_side(|| oracle.answer(unedited), predict).1 } else { predict() }?;
        let baseline: Result<_, Cancelled> =
            inquiry.has_changes().then(|| oracle.answer(unedited)).transpose();
        Ok(report(baseline?.as_ref(), &staged.answer))
    }
}

impl Report {
    /// With everything worked out that a screen shows.
    pub(super) fn prepared(mut self) -> Arc<Self> {
        let started = Instant::now();
        side_by_side(|| self.rows(), || (self.diff(), self.dependencies()));
        self.has_fixes |= !self.findings.iter().any(|finding| {
            finding.severity == Severity::Error
                || matches!(finding.code, Code::Overridden | Code::Stale | Code::InvalidChoice)
        });
        self.elapsed += started.elapsed();
        Arc::new(self)
    }

    fn pending(mut self) -> Self {
        self.is_final = false;
        self
    }
}

//! The real configure of an apply, kept or rolled back by its result.

use std::fmt;
use std::sync::{Arc, mpsc};
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::stamp::Stamp;
use super::{Applied, ApplyOptions, Ending, Progress, Stage, Task, origins};
use crate::cmake::{CacheFile, Cmake, Line};
use crate::eval::Prediction;
use crate::model::{Cache, Cancel, Cancelled, Finding, Outcome, Request, Severity, Verdict};
use crate::session::Report;
use crate::session::confirm::{confirmed, misprediction};
use crate::session::directory::{Transaction, cache_saved_at};

use crate::session::report::{Inquiry, side_by_side};
use crate::sys::DirLock;

/// The prediction of the configure after this one. It needs few probes, since CMake has cached its
/// checks; it explains CMake's result, and tells what the next apply may be skipped on.
type Sequel = (Request, Arc<Prediction>);

/// The project, or a hand that edited the cache, has changed a compiler.
#[derive(Debug)]
struct Wiped;

impl fmt::Display for Wiped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a compiler changed, so CMake wiped the cache, which was rolled back")
    }
}

impl std::error::Error for Wiped {}

impl Task {
    /// `None` if it must be planned again, as a fresh configure.
    pub(super) fn configure(
        &mut self,
        inquiry: &Inquiry,
        predicted: &Report,
        options: &ApplyOptions,
        lock: Option<&DirLock>,
        observer: &mut dyn FnMut(Progress),
    ) -> Result<Option<Applied>> {
        let (plan, cmake) = (&inquiry.plan, &inquiry.oracle.tools.cmake);
        let file = self.directory.file_with(&plan.request.cache)?;
        self.cancel.check()?;
        let started = SystemTime::now();
        let transaction =
            Transaction::begin(&self.directory, plan, &file, &cmake.platform_dir(&plan.request.build_dir))?;
        observer(Progress::Stage(Stage::Configuring));
        let judged = self.run_cmake(cmake, &plan.request, lock, observer).and_then(|(real, sequel)| {
            let reasons = match &sequel {
                Some((_, sequel)) if !predicted.staged.outcome.is_exact() => &sequel.answer,
                _ => &predicted.staged,
            };
            let report = inquiry.report(predicted.baseline.clone(), confirmed(&real, reasons));
            let ending = match real.result {
                Verdict::Ok if report.findings.iter().any(|finding| options.rejects_for(finding)) => {
                    Ending::Rejected
                }
                Verdict::Ok => Ending::Configured,
                _ => Ending::Failed,
            };
            if ending == Ending::Configured {
                let mut choices = origins::after_configure(&plan.choices, &plan.request, &real.cache);
                let is_overruled = |finding: &&Finding| {
                    finding.severity == Severity::Error || choices.overruled.contains(&finding.message)
                };
                choices.overruled = report
                    .findings
                    .iter()
                    .filter(is_overruled)
                    .map(|finding| finding.message.clone())
                    .collect();
                transaction.commit(&choices)?;
            }
            Ok((ending, report, misprediction(&predicted.staged.outcome, &real), sequel))
        });
        if !judged.as_ref().is_ok_and(|(ending, ..)| *ending == Ending::Configured) {
            observer(Progress::Stage(Stage::RollingBack));
            self.roll_back(transaction, lock, observer)?;
        }
        self.engine.invalidate();
        self.directory = self.directory.reload()?;
        if !self.staging.fresh && judged.as_ref().is_err_and(|error| error.is::<Wiped>()) {
            observer(Progress::Notice(format!("{Wiped}; starting over with your settings")));
            self.staging.fresh = true;
            return Ok(None);
        }
        let (ending, report, misprediction, sequel) = judged?;
        if let (Ending::Configured, Some((request, sequel))) = (ending, sequel)
            && sequel.answer.outcome.is_exact()
            && sequel.inputs.is_complete()
            && !sequel.inputs.changed_since(started, &request.build_dir)
        {
            let stamp = Stamp::new(&self.directory, &request, cmake, sequel.inputs.clone());
            stamp.save(&self.directory, &self.staging, &report.findings);
        }
        Ok(Some(Applied { misprediction, ..Applied::new(ending, report) }))
    }

    /// The sequel is evaluated while CMake generates, which on large projects takes far longer.
    fn run_cmake(
        &self,
        cmake: &Cmake,
        request: &Request,
        lock: Option<&DirLock>,
        observer: &mut dyn FnMut(Progress),
    ) -> Result<(Outcome, Option<Sequel>)> {
        let (configured, has_configured) = mpsc::channel();
        let (abandon, saved_before) = (Cancel::default(), cache_saved_at(&request.build_dir));
        let early = || {
            let has_configured = has_configured;
            has_configured.recv().ok()?;
            // Some versions say so just before they save the cache.
            while cache_saved_at(&request.build_dir) == saved_before {
                if has_configured.recv_timeout(Duration::from_millis(2))
                    == Err(mpsc::RecvTimeoutError::Disconnected)
                {
                    return None;
                }
            }
            self.sequel(request, CacheFile::load(&request.build_dir).ok()??.into_entries(), &abandon).ok()
        };
        let run = || {
            let configured = configured;
            let mut is_wiped = false;
            let real = cmake.configure(request, lock, &self.cancel, &mut |line: Line| {
                is_wiped |= line.text.contains("require your cache to be deleted");
                if line.text.starts_with("-- Configuring done") {
                    let _ = configured.send(());
                }
                observer(Progress::Line(line));
            });
            let real = real.and_then(|real| if is_wiped { Err(Wiped.into()) } else { Ok(real) });
            if !real.as_ref().is_ok_and(|real| real.result == Verdict::Ok) {
                abandon.cancel();
            }
            real
        };
        let (early, real) = relay(&self.cancel, &abandon, || side_by_side(early, run));
        let real = real?;
        let sequel = match early {
            _ if real.result != Verdict::Ok => None,
            Some(sequel) if sequel.0.cache == real.cache => Some(sequel),
            _ => Some(self.sequel(request, real.cache.clone(), &self.cancel)?),
        };
        Ok((real, sequel))
    }

    fn sequel(&self, request: &Request, cache: Cache, cancel: &Cancel) -> Result<Sequel> {
        let request = Request { cache, ..request.clone() };
        let prediction = self.engine.sibling().oracle(cancel)?.predict(&request, &mut |_| {})?;
        Ok((request, prediction))
    }

    fn roll_back(
        &self,
        transaction: Transaction,
        lock: Option<&DirLock>,
        observer: &mut dyn FnMut(Progress),
    ) -> Result<()> {
        let could_build = transaction.could_build();
        transaction.roll_back()?;
        if !could_build || self.directory.has_build_file() || self.directory.salvaged.is_some() {
            return Ok(());
        }
        // The build file could not be made to run CMake again, so it was removed.
        let old = self.directory.request();
        let cmake = Cmake::locate(None, &old.cache)?;
        match cmake.configure(&old, lock, &self.cancel, &mut |_| {}) {
            Ok(outcome) if outcome.result == Verdict::Ok => {}
            Err(error) if !error.is::<Cancelled>() => return Err(error),
            _ => observer(Progress::Notice(
                "this project does not regenerate by itself; configure before building".into(),
            )),
        }
        Ok(())
    }
}

/// Passes a cancellation on for as long as `work` runs. A signal handler can set only one flag.
fn relay<T>(from: &Cancel, to: &Cancel, work: impl FnOnce() -> T) -> T {
    let (working, is_working) = mpsc::channel::<()>();
    let pass_on = move || {
        while is_working.recv_timeout(Duration::from_millis(50)) == Err(mpsc::RecvTimeoutError::Timeout) {
            if from.is_cancelled() {
                to.cancel();
            }
        }
    };
    let work = move || {
        let _working = working;
        work()
    };
    side_by_side(pass_on, work).1
}

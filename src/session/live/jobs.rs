//! Runs of real CMake in the background, one at a time.

use std::sync::Arc;
use std::thread::JoinHandle;

use anyhow::Result;

use super::{Lane, Live, Message, Witness};
use crate::cmake::{Isolation, NeedsPermit};
use crate::model::{BuildSettings, Cancel, Cancelled, Diff, Source, Verdict};
use crate::session::apply::Task;
use crate::session::confirm::{ask_cmake, describe_misprediction, misprediction};
use crate::session::{Applied, ApplyOptions, Ending, Plan, Progress, Scrutiny, Stage};

#[derive(Clone, Debug)]
pub enum Job {
    /// Configures with what is staged, and then builds if the options say so. After a failure the
    /// edits stay staged, and the report has CMake's errors.
    Apply(ApplyOptions),
    /// Builds the directory as it is, without what is staged.
    Build(BuildSettings),
    /// Asks CMake about what is staged, in a scratch directory.
    Confirm(Isolation),
}

pub enum Finished {
    Applied(Box<Applied>),
    /// Whether it succeeded.
    Built(bool),
    /// The next report is CMake's.
    Confirmed(Verdict),
    /// Why a confined run gave no answer. The user may allow an unconfined one.
    NeedsPermit(String),
    /// A configure that was under way has been rolled back.
    Cancelled,
    Error(String),
}

pub(super) struct Running {
    job: Job,
    cancel: Cancel,
    thread: Option<JoinHandle<()>>,
    /// The apply that this build is the second half of.
    after: Option<Box<Applied>>,
}

/// A rollback must finish before the process ends.
impl Drop for Running {
    fn drop(&mut self) {
        self.cancel.cancel();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

pub(super) struct Done {
    task: Task,
    finished: Finished,
    witness: Option<Witness>,
    misprediction: Option<Diff>,
}

impl Live {
    /// Returns false, and does nothing, while another job runs.
    pub fn start(&mut self, job: Job) -> bool {
        if self.running.is_some() {
            return false;
        }
        let cancel = Cancel::default();
        let (task, outbox, work) = (self.session.task(&cancel), self.outbox.clone(), job.clone());
        let thread = std::thread::spawn(move || {
            let done = run(task, &work, &mut |progress| outbox.send(Message::Progress(progress)));
            outbox.send(Message::Done(Box::new(done)));
        });
        self.running = Some(Running { job, cancel, thread: Some(thread), after: None });
        self.open_question = None;
        self.lanes.clear(Lane::WhatIf);
        self.restate();
        true
    }

    pub fn job(&self) -> Option<&Job> {
        self.running.as_ref().map(|running| &running.job)
    }

    /// Ends the job's whole process tree. It finishes, with an event, soon after.
    pub fn cancel_job(&self) {
        self.running.iter().for_each(|running| running.cancel.cancel());
    }

    /// Predictions wait meanwhile: they would read a directory that is half changed.
    pub(super) fn is_changing_directory(&self) -> bool {
        matches!(self.job(), Some(Job::Apply(_)))
    }

    /// The build after an apply is a job of its own, so that edits are answered again while it runs.
    pub(super) fn take_done(&mut self, done: Done) -> Option<Finished> {
        let mut ended = self.running.take()?;
        let finished = self.take_result(done, &ended.job);
        match (finished, &ended.job, ended.after.take()) {
            (
                Finished::Applied(applied),
                Job::Apply(ApplyOptions { build: Some(settings), dry_run: false, .. }),
                _,
            ) if applied.ending.is_applied() && !ended.cancel.is_cancelled() => {
                self.start(Job::Build(settings.clone()));
                self.running.as_mut()?.after = Some(applied);
                None
            }
            (Finished::Built(built), _, Some(applied)) => {
                Some(Finished::Applied(Box::new(Applied { built: Some(built), ..*applied })))
            }
            (finished, ..) => Some(finished),
        }
    }

    fn take_result(&mut self, done: Done, job: &Job) -> Finished {
        let Done { task, finished, witness, misprediction } = done;
        self.session.notices.extend(misprediction.as_ref().map(describe_misprediction));
        if matches!(job, Job::Confirm(_)) {
            self.last_trial = witness.or(self.last_trial.take());
            self.restate();
            return finished;
        }
        if let Err(error) = self.session.finish(&task) {
            self.session.notices.push(format!("{error:#}"));
        }
        if task.is_applied && witness.is_some() {
            (self.last_run, self.last_trial) = (witness, None);
            self.evaluate();
        } else {
            self.start_over();
            self.last_trial = witness;
            self.restate();
        }
        finished
    }
}

fn run(mut task: Task, job: &Job, observer: &mut dyn FnMut(Progress)) -> Done {
    let result = match job {
        Job::Apply(options) => apply(&mut task, options, observer),
        Job::Build(settings) => {
            task.build(settings, observer).map(|built| (Finished::Built(built), None, None))
        }
        Job::Confirm(isolation) => confirm(&task, *isolation, observer),
    };
    // A build can run CMake too.
    if !task.directory.is_current()
        && let Ok(directory) = task.directory.reload()
    {
        task.directory = directory;
    }
    let (finished, witness, misprediction) = result.unwrap_or_else(|error| {
        let finished = match error.downcast_ref() {
            Some(NeedsPermit(reason)) => Finished::NeedsPermit(reason.clone()),
            None if error.is::<Cancelled>() => Finished::Cancelled,
            None => Finished::Error(format!("{error:#}")),
        };
        (finished, None, None)
    });
    Done { task, finished, witness, misprediction }
}

type Ran = (Finished, Option<Witness>, Option<Diff>);

fn apply(task: &mut Task, options: &ApplyOptions, observer: &mut dyn FnMut(Progress)) -> Result<Ran> {
    // A prediction that can stop the apply must not rest on old probes.
    if options.scrutiny == Scrutiny::Full {
        task.engine.invalidate();
    }
    let applied = task.apply(&ApplyOptions { build: None, ..options.clone() }, observer)?;
    let outcome = applied.report.as_ref().map(|report| Arc::clone(&report.staged.outcome));
    let witness = outcome.filter(|outcome| outcome.source == Source::Cmake).map(|outcome| {
        let request = match applied.ending {
            Ending::Configured => Arc::new(task.directory.request()),
            _ => Arc::clone(&applied.plan.request),
        };
        Witness { request, outcome, is_old: false }
    });
    let misprediction = applied.misprediction.clone();
    Ok((Finished::Applied(Box::new(applied)), witness, misprediction))
}

fn confirm(task: &Task, isolation: Isolation, observer: &mut dyn FnMut(Progress)) -> Result<Ran> {
    let oracle = task.engine.oracle(&task.cancel)?;
    let request = Plan::new(&task.directory, &task.staging, Some(&oracle))?.request;
    observer(Progress::Stage(Stage::Configuring));
    let (real, predicted) =
        ask_cmake(&oracle, &request, isolation, &mut |line| observer(Progress::Line(line)))?;
    let (finished, misprediction) =
        (Finished::Confirmed(real.result), misprediction(&predicted.outcome, &real));
    Ok((finished, Some(Witness { request, outcome: Arc::new(real), is_old: false }), misprediction))
}

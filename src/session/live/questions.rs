//! What-ifs: answers about edits and presets that are not staged.
//!
//! Each call returns the answer if it is there, and otherwise starts on it. Calling again is cheap.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::{Lane, Live, Message};
use crate::analysis::options::{self, Dependency, ModeTrial, WhatIf};
use crate::model::{Cancelled, Edit, Value};
use crate::session::engine::Oracle;
use crate::session::report::Inquiry;
use crate::session::{Plan, Report, Session, Staging};

/// Enough for a screenful of rows.
const KEPT_REPLIES: usize = 64;
/// These hold whole answers.
const KEPT_PREVIEWS: usize = 4;

#[derive(Clone, PartialEq)]
pub(super) enum Question {
    Edits(Vec<Edit>),
    Presets(Vec<String>),
    Modes(String),
    All(String),
}

#[derive(Clone)]
pub(super) enum Reply {
    Edits(Arc<WhatIf>),
    Presets(Arc<Report>),
    Modes(Arc<[ModeTrial]>),
    All(Arc<[Value]>),
    Failed(String),
}

impl Live {
    /// What further edits would do. Staging them afterwards needs no evaluation.
    pub fn what_if(&mut self, edits: &[Edit]) -> Option<Arc<WhatIf>> {
        let question = Question::Edits(edits.to_vec());
        if self.speculates && self.is_new(&question) {
            let report = Arc::clone(self.settled_report()?);
            let (staging, edits) = (self.staging_with(edits.to_vec()), edits.to_vec());
            let (directory, demote) = (Arc::clone(&self.session.directory), self.lanes.demoter(Lane::WhatIf));
            self.ask(question.clone(), Some(staging.clone()), move |oracle| {
                let plan = Plan::new(&directory, &staging, Some(oracle))?;
                // Nobody should wait for probes without a partial answer to look at.
                let answer = oracle.predict(&plan.request, &mut |_| demote())?.answer.clone();
                demote();
                Ok(Reply::Edits(Arc::new(options::what_if(report.context(), &edits, &mut |_| {
                    Ok(answer.clone())
                })?)))
            });
        }
        match self.reply(&question)? {
            Reply::Edits(what_if) => Some(Arc::clone(what_if)),
            _ => None,
        }
    }

    /// The report that switching to these presets would give, or why they cannot be used.
    pub fn preview_presets(&mut self, names: &[String]) -> Option<Result<Arc<Report>, String>> {
        let question = Question::Presets(names.to_vec());
        if self.is_new(&question) {
            let (directory, staging, names) =
                (Arc::clone(&self.session.directory), self.staging().clone(), names.to_vec());
            self.ask(question.clone(), None, move |oracle| {
                let staging = Session::with_presets(&staging, &names, &directory.source_dir)?;
                let report =
                    Inquiry::new(oracle, &directory, &staging)?.both(|request| oracle.answer(request))?;
                Ok(Reply::Presets(report.prepared()))
            });
        }
        match self.reply(&question)? {
            Reply::Presets(report) => Some(Ok(Arc::clone(report))),
            Reply::Failed(reason) => Some(Err(reason.clone())),
            _ => None,
        }
    }

    /// Whether each mode of a dependency in the current report would work.
    pub fn try_modes(&mut self, dependency: &Dependency) -> Option<Arc<[ModeTrial]>> {
        let question = Question::Modes(dependency.name.clone());
        if self.is_new(&question) {
            let (report, dependency) = (Arc::clone(self.settled_report()?), dependency.clone());
            self.ask(question.clone(), None, move |oracle| {
                let mut evaluate = oracle.evaluator(&report.plan.request);
                Ok(Reply::Modes(options::try_modes(report.context(), &dependency, &mut evaluate)?.into()))
            });
        }
        match self.reply(&question)? {
            Reply::Modes(trials) => Some(Arc::clone(trials)),
            _ => None,
        }
    }

    /// What the wildcard of a list stands for, or would if it were chosen.
    pub fn expand_all(&mut self, list: &str) -> Option<Arc<[Value]>> {
        let question = Question::All(list.to_owned());
        if self.is_new(&question) {
            let (report, list) = (Arc::clone(self.settled_report()?), list.to_owned());
            self.ask(question.clone(), None, move |oracle| {
                let items = options::expand_all(
                    report.context(),
                    &list,
                    &mut oracle.evaluator(&report.plan.request),
                )?;
                Ok(Reply::All(items.context("the list has no wildcard that can be expanded")?.into()))
            });
        }
        match self.reply(&question)? {
            Reply::All(items) => Some(Arc::clone(items)),
            _ => None,
        }
    }

    fn settled_report(&self) -> Option<&Arc<Report>> {
        self.report().filter(|report| self.is_current() && !report.is_pending())
    }

    fn reply(&self, question: &Question) -> Option<&Reply> {
        self.replies.iter().find(|(asked, _)| asked == question).map(|(_, reply)| reply)
    }

    fn is_new(&self, question: &Question) -> bool {
        let is_open = self.open_question.as_ref().is_some_and(|(open, _)| open == question);
        !is_open && self.reply(question).is_none() && self.running.is_none()
    }

    fn ask(
        &mut self,
        question: Question,
        staging: Option<Staging>,
        work: impl FnOnce(&Oracle) -> Result<Reply> + Send + 'static,
    ) {
        self.open_question = Some((question.clone(), staging));
        let (serial, outbox, engine) = (self.serial, self.outbox.clone(), Arc::clone(&self.session.engine));
        self.lanes.submit(Lane::WhatIf, move |cancel| {
            let reply = match engine.oracle(cancel).and_then(|oracle| work(&oracle)) {
                Err(error) if error.is::<Cancelled>() => return,
                reply => reply.unwrap_or_else(|error| Reply::Failed(format!("{error:#}"))),
            };
            outbox.send(Message::Reply(serial, question, reply));
        });
    }

    pub(super) fn take_reply(&mut self, question: Question, reply: Reply) {
        self.watch();
        self.open_question.take_if(|(open, _)| *open == question);
        self.replies.push((question, reply));
        let is_preview = |(_, reply): &(Question, Reply)| matches!(reply, Reply::Presets(_));
        if self.replies.iter().filter(|reply| is_preview(reply)).count() > KEPT_PREVIEWS {
            self.replies.remove(self.replies.iter().position(is_preview).unwrap_or(0));
        } else if self.replies.len() > KEPT_REPLIES {
            self.replies.remove(0);
        }
    }
}

//! The one question about an unstaged change that the screen has open, and its answer.

use std::sync::Arc;

use super::Scene;
use crate::analysis::options::ModeTrial;
use crate::model::text::count;
use crate::model::{Edit, Severity, Value};
use crate::session::Report;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Supposition {
    Edits(Vec<Edit>),
    Presets(Vec<String>),
    /// Each mode of the dependency with this name.
    Modes(String),
    /// What the wildcard of this list stands for.
    All(String),
}

enum Reply {
    Effect(Vec<String>),
    Trials(Arc<[ModeTrial]>),
    Items(Arc<[Value]>),
}

pub(super) struct Supposing {
    speculates: bool,
    open: Option<(Supposition, Option<Reply>)>,
}

impl Supposing {
    pub fn new(speculates: bool) -> Self {
        Self { speculates, open: None }
    }
}

impl Scene {
    /// Asks the question, or collects its answer if it was asked before.
    pub fn suppose(&mut self, supposition: Option<Supposition>) {
        let is_idle = self.live.job().is_none() && self.live.failure().is_none();
        let is_wanted = |supposition: &Supposition| match supposition {
            Supposition::Edits(edits) => self.supposing.speculates && !edits.is_empty(),
            _ => true,
        };
        self.supposing.open = supposition.filter(|it| is_idle && is_wanted(it)).map(|supposition| {
            let reply = self.ask(&supposition);
            (supposition, reply)
        });
    }

    fn ask(&mut self, supposition: &Supposition) -> Option<Reply> {
        Some(match supposition {
            Supposition::Edits(edits) => Reply::Effect(self.live.what_if(edits)?.lines()),
            Supposition::Presets(names) => Reply::Effect(match self.live.preview_presets(names)? {
                Ok(report) => effect_of(&report),
                Err(reason) => {
                    vec![format!("error: {}", reason.split_whitespace().collect::<Vec<_>>().join(" "))]
                }
            }),
            Supposition::All(list) => Reply::Items(self.live.expand_all(list)?),
            Supposition::Modes(name) => {
                let dependency = self.dependencies().iter().find(|it| it.name == *name)?.clone();
                Reply::Trials(self.live.try_modes(&dependency)?)
            }
        })
    }

    pub fn is_supposing(&self, supposition: &Supposition) -> bool {
        self.supposing.open.as_ref().is_some_and(|(open, _)| open == supposition)
    }

    fn reply(&self, supposition: &Supposition) -> Option<&Reply> {
        self.supposing.open.as_ref().filter(|(open, _)| open == supposition)?.1.as_ref()
    }

    pub(super) fn effect(&self, supposition: &Supposition) -> Option<&[String]> {
        match self.reply(supposition)? {
            Reply::Effect(lines) => Some(lines),
            _ => None,
        }
    }

    pub fn expansion(&self, list: &str) -> Option<Arc<[Value]>> {
        match self.reply(&Supposition::All(list.to_owned()))? {
            Reply::Items(items) => Some(Arc::clone(items)),
            _ => None,
        }
    }

    pub fn trials(&self, dependency: &str) -> Option<&[ModeTrial]> {
        match self.reply(&Supposition::Modes(dependency.to_owned()))? {
            Reply::Trials(trials) => Some(trials),
            _ => None,
        }
    }
}

/// In the form of a what-if's lines.
fn effect_of(report: &Report) -> Vec<String> {
    let problems = report.findings.iter().filter(|finding| finding.severity != Severity::Note).take(3);
    let mut lines: Vec<_> = problems
        .map(|finding| {
            let word = if finding.severity == Severity::Error { "error" } else { "warning" };
            format!("{word}: {}", finding.message.split_whitespace().collect::<Vec<_>>().join(" "))
        })
        .collect();
    let diff = report.diff();
    lines.extend(Some(diff.summary()).filter(|summary| !summary.is_empty()));
    lines
        .extend(report.staged.outcome.unknowns.first().map(|unknown| format!("partial: {}", unknown.reason)));
    let mut changed: Vec<_> = diff
        .entries
        .iter()
        .filter_map(|entry| Some((&entry.name, &entry.after.as_ref()?.effective)))
        .collect();
    changed.sort_by_key(|(name, _)| report.plan.asks.iter().all(|ask| ask.name != **name));
    let listed: Vec<_> = changed.iter().take(30).map(|(name, value)| format!("{name}={value}")).collect();
    lines.push(match changed.len() {
        0 => "changes no entry".to_owned(),
        number => format!("changes {}: {}", count(number, "entry"), listed.join(", ")),
    });
    lines
}

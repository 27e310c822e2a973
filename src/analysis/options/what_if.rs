//! What an edit would do, before it is made.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::domain::{Domain, Kind};
use super::words::{listed, same_value, spelled};
use super::{Context, Evaluate, causes, findings};
use crate::model::text::count;
use crate::model::{Cancelled, Diff, Edit, Finding, Part, Severity, TargetKind, Unknown, Value, Verdict};

#[derive(Clone, Debug)]
pub struct WhatIf {
    pub edits: Vec<Edit>,
    pub result: Verdict,
    pub unknowns: Vec<Unknown>,
    /// The other options whose value in effect changes, with the new value.
    pub forced: Vec<(String, Value)>,
    /// The options that it brings into being.
    pub new_options: Vec<String>,
    /// The errors and warnings that it brings.
    pub findings: Vec<Finding>,
    /// The errors that it gets rid of.
    pub resolved: Vec<Finding>,
    /// `None` if the targets are not known on both sides.
    pub targets_gained: Option<Vec<String>>,
    pub targets_lost: Option<Vec<String>>,
    /// The targets that stay and whose sources, objects, links or link options change.
    pub targets_changed: Vec<String>,
    /// How many more sources the default build compiles.
    pub sources: Option<isize>,
    pub downloads: Vec<String>,
}

/// The obvious other value of an option: a boolean's opposite or a choice's next.
pub fn alternative(cx: Context, name: &str) -> Option<Edit> {
    let domain = Domain::of(cx, name);
    let current = cx.value(name).or(cx.effective(name)).cloned().unwrap_or_default();
    let value = match domain.kind {
        Kind::Bool => Value::from_bool(!current.is_true()),
        Kind::Choice => {
            let next =
                domain.choices.iter().position(|it| same_value(it, &current)).map_or(0, |index| index + 1);
            domain.choices.get(next).or(domain.choices.first())?.clone()
        }
        _ => return None,
    };
    Some(Edit::set(name, value))
}

pub fn what_if(cx: Context, edits: &[Edit], evaluate: &mut Evaluate) -> Result<WhatIf, Cancelled> {
    let answer = evaluate(edits)?;
    Ok(cx.after(edits, &answer, |then| {
        let (before, after) = (findings(cx), findings(then));
        let only_in = |these: &[Finding], those: &[Finding], least: Severity| {
            let is_new =
                |it: &&Finding| !those.iter().any(|old| old.is_same(it) && old.severity == it.severity);
            these.iter().filter(|it| it.severity <= least).filter(is_new).cloned().collect()
        };
        let dependent =
            then.provenance().into_iter().flat_map(|it| &it.variables).filter(|it| it.1.dependent.is_some());
        let names: BTreeSet<_> = then.cache().keys().chain(dependent.map(|(name, _)| name)).collect();
        let others = names.into_iter().filter(|name| {
            causes::is_setting(then, name)
                && !name.starts_with("CMAKE_")
                && edits.iter().all(|it| it.name != **name)
        });
        let (old, new): (Vec<_>, Vec<_>) = others.partition(|name| cx.effective(name).is_some());
        let changed = |name: &String| {
            let value = then.effective(name).filter(|_| !then.fails() && !cx.fails())?;
            (!same_value(cx.effective(name)?, value)).then(|| (name.clone(), value.clone()))
        };
        let diff = cx.outcome().map(|before| Diff::between(before, &answer.outcome));
        let diff = diff.filter(|diff| !diff.uncompared.contains(&Part::Targets));
        let names =
            |targets: &[(Arc<str>, TargetKind)]| targets.iter().map(|(name, _)| name.to_string()).collect();
        WhatIf {
            edits: edits.to_vec(),
            result: answer.outcome.result,
            unknowns: answer.outcome.unknowns.clone(),
            forced: old.into_iter().filter_map(changed).collect(),
            new_options: new.into_iter().filter(|_| !cx.fails()).cloned().collect(),
            findings: only_in(&after, &before, Severity::Warning),
            resolved: if then.fails() { Vec::new() } else { only_in(&before, &after, Severity::Error) },
            targets_gained: diff.as_ref().map(|diff| names(&diff.targets.added)),
            targets_lost: diff.as_ref().map(|diff| names(&diff.targets.removed)),
            targets_changed: diff
                .iter()
                .flat_map(|diff| &diff.changed)
                .map(|it| it.name.to_string())
                .collect(),
            sources: diff.and_then(|diff| diff.compiled).map(|it| it.after as isize - it.before as isize),
            downloads: downloads(then).difference(&downloads(cx)).map(|url| url.to_string()).collect(),
        }
    }))
}

fn downloads(cx: Context<'_>) -> BTreeSet<&str> {
    cx.provenance().into_iter().flat_map(|it| &it.downloads).map(|download| &*download.url).collect()
}

/// A message's first paragraph, on one line.
pub fn headline(message: &str) -> String {
    message.split("\n\n").next().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}

impl WhatIf {
    /// A line for each kind of effect, the worst first.
    pub fn lines(&self) -> Vec<String> {
        let finding = |it: &Finding| {
            let word = if it.severity == Severity::Error { "error" } else { "warning" };
            format!("{word}: {}", headline(&it.message))
        };
        let mut lines: Vec<_> = self.findings.iter().take(4).map(finding).collect();
        if self.findings.len() > 4 {
            lines.push(format!("and {}", count(self.findings.len() - 4, "more finding")));
        }
        lines.extend(self.resolved.iter().take(2).map(|it| format!("resolves: {}", headline(&it.message))));
        if !self.forced.is_empty() {
            let forced = self.forced.iter().map(|(name, value)| format!("{name} to {}", spelled(value)));
            lines.push(format!("changes {}", listed(forced, 4)));
        }
        let (gained, lost) = (self.targets_gained.as_deref(), self.targets_lost.as_deref());
        for (sign, noun, names) in
            [("+", "target", gained), ("-", "target", lost), ("+", "option", Some(&self.new_options))]
        {
            if let Some(names @ [_, ..]) = names {
                lines.push(format!("{sign}{}: {}", count(names.len(), noun), listed(names, 3)));
            }
        }
        if !self.targets_changed.is_empty() {
            let targets = count(self.targets_changed.len(), "target");
            lines.push(format!(
                "changes the sources or links of {targets}: {}",
                listed(&self.targets_changed, 3)
            ));
        }
        if let Some(more) = self.sources.filter(|more| *more != 0) {
            let sign = if more < 0 { '-' } else { '+' };
            lines.push(format!("{sign}{} in the default build", count(more.unsigned_abs(), "source")));
        }
        lines.extend(self.downloads.iter().map(|url| format!("downloads {url}")));
        match self.unknowns.first() {
            Some(unknown) => lines.push(format!("partial: {}", unknown.reason)),
            None if lines.is_empty() => {
                lines.push("changes no other option, and no target's sources or links".into())
            }
            None => {}
        }
        lines
    }
}

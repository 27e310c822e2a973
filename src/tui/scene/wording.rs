//! Pieces of text that depend on the scene: places, marks, hints, findings and effects.

use std::path::Path;

use super::{Scene, Supposition};
use crate::analysis::options::source_line;
use crate::model::text::count;
use crate::model::{Finding, Location, Severity, Source, Verdict};
use crate::session::Job;
use crate::tui::keymap::Action;
use crate::tui::phrases;
use crate::tui::theme::Role;
use crate::tui::widgets::{Document, Text};

impl Scene {
    /// How far the answer on screen can be trusted.
    pub fn state(&self) -> Text {
        let report = match &self.report {
            _ if self.live.failure().is_some() => return Text::of(Role::Error, "no answer"),
            Some(report) if self.is_current() => report,
            _ if matches!(self.live.job(), Some(Job::Apply(_))) => return Text::dim("waiting for CMake…"),
            _ => return Text::dim("predicting…"),
        };
        let outcome = &report.staged.outcome;
        let state = match outcome.unknowns.len() {
            _ if report.is_pending() => Text::dim("running probes…"),
            0 if outcome.source == Source::Cmake => Text::of(Role::Good, "confirmed by CMake"),
            0 => {
                Text::plain("predicted").and(Role::Dim, format!(" in {}", phrases::duration(report.elapsed)))
            }
            unknowns => Text::of(Role::Warning, format!("partial: {}", count(unknowns, "unknown"))),
        };
        Text::join(
            [Text::of(Role::Error, if outcome.result == Verdict::Fails { "fails" } else { "" }), state],
            " · ",
        )
    }

    /// The action's key, and what it does.
    pub fn hint(&self, action: Action, what: &str) -> Text {
        Text::of(Role::Key, self.keymap.key(action)).and(Role::Text, format!(" {what}"))
    }

    /// `file:line` after an introduction; nothing if there is no place.
    pub fn place(&self, introduction: &str, at: Option<&Location>) -> Text {
        let Some(at) = at else { return Text::default() };
        let line = if at.line == 0 { String::new() } else { format!(":{}", at.line) };
        Text::dim(introduction).and(Role::Place, self.short_path(&at.file) + &line)
    }

    /// A path from the source directory, or from beside it as in a repository of several projects.
    pub fn short_path(&self, path: &Path) -> String {
        let parent = self.source_dir.parent().filter(|parent| parent.components().count() > 2);
        let whole = path.display().to_string();
        // Where CMake is installed takes a line of its own, and tells nothing.
        let in_cmake = whole.find("/share/cmake").filter(|_| whole.contains("/Modules/"));
        match (
            path.strip_prefix(&self.source_dir),
            in_cmake,
            parent.and_then(|it| path.strip_prefix(it).ok()),
        ) {
            (Ok(below), ..) => below.display().to_string(),
            (_, Some(at), _) => whole[at + "/share/".len()..].to_owned(),
            (_, _, Some(beside)) => format!("../{}", beside.display()).trim_end_matches('/').to_owned(),
            _ => whole,
        }
    }

    /// The text with its paths made relative to the source directory.
    pub fn relative(&self, text: &str) -> String {
        let source = format!("{}/", self.source_dir.display());
        let mut parts = text.split(&source);
        let mut short = parts.next().unwrap_or("").to_owned();
        for part in parts {
            if short.ends_with(|c: char| c.is_alphanumeric() || "/._-".contains(c)) {
                short.push_str(&source);
            }
            short.push_str(part);
        }
        short
    }

    /// A line of a diff, in the colour of its sign.
    pub fn signed(&self, line: &str) -> Text {
        let role = match line.bytes().next() {
            Some(b'+') => Role::Good,
            Some(b'-') => Role::Warning,
            _ => Role::Value,
        };
        Text::of(role, self.relative(line))
    }

    /// The two columns before an option's name.
    pub fn mark(&self, name: &str) -> Text {
        match (self.problem(name), self.entry_change(name)) {
            (Some(finding), _) => Text::of(phrases::severity(finding.severity).0, "! "),
            _ if self.staged(name).is_some() => Text::of(Role::Edited, "* "),
            (_, Some(change)) if change.before.is_none() => Text::of(Role::Good, "+ "),
            (_, Some(_)) => Text::of(Role::Value, "~ "),
            _ => Text::plain("  "),
        }
    }

    /// A target's name, marked if the staged edits add or change it.
    pub fn target_name(&self, name: &str) -> Text {
        let added = self
            .diff()
            .is_some_and(|diff| diff.targets.added.binary_search_by(|(it, _)| (**it).cmp(name)).is_ok());
        match (added, self.target_change(name)) {
            (true, _) => Text::of(Role::Good, format!("+ {name}")),
            (_, Some(_)) => Text::of(Role::Value, format!("~ {name}")),
            _ => Text::plain(name),
        }
    }

    pub fn why_no_targets(&self) -> Text {
        match self.answer().map(|answer| answer.outcome.result) {
            _ if !self.is_current() && self.live.failure().is_none() => Text::dim("Working out the targets…"),
            Some(Verdict::Fails) => Text::plain("There are no targets, since the configure fails. ")
                .then(self.hint(Action::Findings, "lists the findings.")),
            _ => Text::plain("The targets are not known yet. ")
                .then(self.hint(Action::Confirm, "asks CMake in a scratch directory; "))
                .then(self.hint(Action::Configure, "configures.")),
        }
    }

    /// A line of explanation with its place, and under it the code at that place.
    pub fn describe_line(&self, document: &mut Document, text: &str, at: Option<&Location>) {
        let introduction = if text.is_empty() { "" } else { " at " };
        document.add(2, Text::plain(self.relative(text)).then(self.place(introduction, at)), at);
        let Some(at) = at else { return };
        let mut lines = self.source_lines.borrow_mut();
        if let Some(code) = lines.entry(at.clone()).or_insert_with(|| source_line(at)) {
            document.add(4, Text::dim(code.replace('\t', " ")).fit(200), Some(at));
        }
    }

    pub fn describe_finding(&self, document: &mut Document, finding: &Finding) {
        let (role, mark) = phrases::severity(finding.severity);
        let (first, rest) = finding.message.split_once("\n\n").unwrap_or((&finding.message, ""));
        document.section(Text::of(
            role,
            format!("{mark}{}", first.split_whitespace().collect::<Vec<_>>().join(" ")),
        ));
        document.prose(2, Role::Text, rest);
        if let Some(at) = &finding.at {
            self.describe_line(document, "", Some(at));
        }
        finding.notes.iter().for_each(|(text, at)| self.describe_line(document, text, at.as_ref()));
        if let Some(meant) = finding.suggestion.as_ref().filter(|meant| !finding.message.contains(*meant)) {
            document.item(Text::plain("Did you mean ").and(Role::Value, meant).and(Role::Text, "?"));
        }
        if !finding.certain {
            document.item(Text::dim("This rests on something that is not known."));
        }
        match phrases::fix(finding) {
            Some(fix) => document.item(Text::of(Role::Good, "Fix: ").then(fix)),
            None if finding.out_of_budget => {
                document.item(Text::dim("The search for a fix ran out of its budget."))
            }
            None if finding.severity == Severity::Error && self.is_fixing() => {
                document.item(Text::dim("Looking for a fix…"))
            }
            None => {}
        }
    }

    /// What a change would do, if that is known or being worked out.
    pub fn describe_effect(&self, document: &mut Document, supposition: &Supposition, indent: u16) {
        let Some(lines) = self.effect(supposition) else {
            if self.is_supposing(supposition) {
                document.add(indent, Text::dim("…"), None);
            }
            return;
        };
        for line in lines {
            let text = match line.split_once(": ") {
                Some(("error", rest)) => Text::of(Role::Error, "✗ ").and(Role::Text, rest),
                Some(("warning", rest)) => Text::of(Role::Warning, "▲ ").and(Role::Text, rest),
                Some((head, rest)) if head.starts_with(['+', '-']) => {
                    self.signed(head).and(Role::Text, format!(": {rest}"))
                }
                _ => Text::plain(line),
            };
            document.add(indent, text, None);
        }
    }
}

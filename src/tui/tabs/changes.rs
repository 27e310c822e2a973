//! The Changes tab: the staged edits as a diff, and all that follows from them.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::{Hint, Page, Search, option_details, target_details};
use crate::analysis::options::Kind;
use crate::model::text::count;
use crate::model::{Delta, Diff, EntryChange, Finding, Severity, Unknown, Value};
use crate::tui::command::Command;
use crate::tui::keymap::Action;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Document, Outline, Row, Text};
use crate::tui::{editing, phrases};

/// Longer sections start folded, so that those after them are in view.
const LONG: usize = 30;
const FINDINGS: &str = "Findings";
const NOTES: &str = "Notes";
const AFRESH: &str = "Derived again by a fresh configure";

#[derive(Default)]
pub struct Changes {
    outline: Outline<(&'static str, Arc<str>), Item>,
    search: Search,
    moved: bool,
}

/// Rows are worded only when they are drawn, since an edit can remove thousands of targets.
enum Item {
    Section(usize),
    Presets(Vec<String>),
    Edit,
    Entry(EntryChange),
    Rederived,
    Finding(usize),
    Target(char, &'static str),
    Unknown(Unknown),
}

type Section = (&'static str, Vec<(Arc<str>, Item)>);

fn sections(scene: &Scene) -> Vec<Section> {
    let presets =
        scene.staged_presets().map(|names| (names.join(" + ").into(), Item::Presets(names.to_vec())));
    let edits = scene.edits().iter().map(|edit| (edit.name.as_str().into(), Item::Edit));
    let findings = |notes: bool| {
        let findings =
            scene.findings().iter().enumerate().filter(|(_, it)| (it.severity == Severity::Note) == notes);
        findings.map(|(at, it)| (it.message.as_str().into(), Item::Finding(at))).collect()
    };
    let plan = scene.live.plan();
    let rederived = plan
        .rederived
        .iter()
        .filter(|_| plan.fresh.is_some())
        .map(|name| (name.as_str().into(), Item::Rederived));
    let unknowns = scene.answer().into_iter().flat_map(|answer| &answer.outcome.unknowns);
    let unknowns = unknowns.map(|unknown| (unknown.reason.as_str().into(), Item::Unknown(unknown.clone())));
    let none = Diff::default();
    let diff = scene.diff().unwrap_or(&none);
    let entries = scene.entry_changes().iter().filter(|entry| scene.staged(&entry.name).is_none());
    let entries = entries.map(|entry| (entry.name.as_str().into(), Item::Entry(entry.clone())));
    let targets = |sign, targets: &[(Arc<str>, crate::model::TargetKind)]| {
        targets.iter().map(|(name, kind)| (name.clone(), Item::Target(sign, kind.label()))).collect()
    };
    let changed = |bundles: bool| {
        let changed = diff.changed.iter().filter(|change| change.objects.is_empty() != bundles);
        changed.map(|change| (change.name.clone(), Item::Target('~', ""))).collect()
    };
    vec![
        ("Staged", presets.into_iter().chain(edits).collect()),
        (FINDINGS, findings(false)),
        ("Not known", unknowns.collect()),
        ("Entries that follow", entries.collect()),
        ("Targets gained", targets('+', &diff.targets.added)),
        ("Targets lost", targets('-', &diff.targets.removed)),
        ("Bundled objects changed", changed(true)),
        ("Links or sources changed", changed(false)),
        (AFRESH, rederived.collect()),
        (NOTES, findings(true)),
    ]
}

fn transition(before: Option<&Value>, after: Option<&Value>) -> Text {
    match (before, after) {
        (Some(before), Some(after)) => {
            phrases::value(before).fit(40).and(Role::Dim, " → ").then(phrases::value(after))
        }
        (Some(before), None) => phrases::value(before).fit(40).and(Role::Dim, " → deleted"),
        (None, Some(after)) => phrases::value(after),
        (None, None) => Text::dim("deleted"),
    }
}

/// The items that a list gains and loses, which two long values side by side would hide.
fn item_changes(name: &str, scene: &Scene) -> Option<Text> {
    scene.option(name).filter(|option| option.kind == Kind::List && scene.is_current())?;
    let EntryChange { before, after, .. } = scene.entry_change(name)?;
    let [before, after] =
        [before.as_ref()?, after.as_ref()?].map(|state| Vec::from_iter(state.effective.items()));
    let delta = Delta::between(before, after);
    let items = delta.signed().map(|(sign, item)| scene.signed(&format!("{sign}{item}")));
    (!delta.is_empty()).then(|| Text::join(items, " "))
}

impl Changes {
    fn row(&self, row: &Row<(&'static str, Arc<str>), Item>, width: usize, scene: &Scene) -> Text {
        let (section, name) = &row.key;
        let text = match &row.item {
            Item::Section(length) => {
                return row.lead().and(Role::Heading, section).and(Role::Dim, format!(" {length}"));
            }
            Item::Presets(names) if names.is_empty() => Text::of(Role::Edited, "* no preset"),
            Item::Presets(_) => Text::of(Role::Edited, "* preset ").and(Role::Value, name),
            Item::Edit => {
                let after = scene.staged(name).and_then(|edit| edit.value());
                Text::of(Role::Edited, format!("* {name}  ")).then(
                    item_changes(name, scene).unwrap_or_else(|| transition(scene.value_before(name), after)),
                )
            }
            Item::Entry(EntryChange { before, after, .. }) => {
                let sign = if before.is_none() {
                    '+'
                } else if after.is_none() {
                    '-'
                } else {
                    '~'
                };
                let [before, after] =
                    [before, after].map(|state| state.as_ref().map(|state| &state.effective));
                scene.signed(&format!("{sign} {name}  ")).then(transition(before, after))
            }
            Item::Finding(at) => scene.findings().get(*at).map(phrases::headline).unwrap_or_default(),
            Item::Rederived => Text::plain(format!("~ {name}  "))
                .then(scene.cached(name).map(phrases::value).unwrap_or_default()),
            Item::Unknown(_) => Text::of(Role::Warning, "? ").and(Role::Text, name),
            Item::Target(sign, kind) => {
                let note = scene
                    .target_change(name)
                    .map_or(kind.to_string(), |change| count(change.lines().len(), "change"));
                scene.signed(&format!("{sign} {name}")).spread(Text::dim(note), width.saturating_sub(2))
            }
        };
        Text::plain("  ").then(self.search.mark(text))
    }
}

impl Page for Changes {
    fn rebuild(&mut self, scene: &Scene) {
        let mut rows = Vec::new();
        for (title, mut items) in sections(scene) {
            items
                .retain(|(name, _)| self.search.query.words().all(|word| name.to_lowercase().contains(word)));
            let open = items.len() <= LONG || title == "Staged" || !self.search.is_empty();
            if !items.is_empty()
                && self.outline.branch(&mut rows, (title, "".into()), 0, Item::Section(items.len()), open)
            {
                rows.extend(items.into_iter().map(|(name, item)| Row::leaf((title, name), 1, item)));
            }
        }
        self.outline.replace(rows);
        if !self.moved {
            self.outline.select(1);
        }
    }

    fn search(&self) -> &Search {
        &self.search
    }

    fn search_mut(&mut self) -> &mut Search {
        &mut self.search
    }

    fn searched(&mut self, scene: &Scene) {
        self.moved = self.search.is_empty();
        self.rebuild(scene);
    }

    fn reveal(&mut self, message: &str, scene: &Scene) {
        self.search.set("");
        self.moved = true;
        for section in [FINDINGS, NOTES] {
            self.outline.set_open((section, "".into()), true);
            self.rebuild(scene);
            if self.outline.select_key(&(section, message.into())) {
                break;
            }
        }
    }

    fn act(&mut self, action: Action, scene: &Scene) -> Option<Command> {
        let row = self.outline.selected()?;
        let name = row.key.1.to_string();
        self.moved = true;
        match (action, &row.item) {
            (Action::Unstage | Action::Delete, Item::Edit) => return Some(Command::Unstage(name)),
            (Action::Accept, Item::Edit | Item::Entry(_)) => return Some(Command::ShowOption(name)),
            (
                Action::Toggle | Action::EditText | Action::Family | Action::Reset,
                Item::Edit | Item::Entry(_),
            ) => return editing::act(action, scene.option(&name)?, scene),
            (Action::Accept, Item::Presets(_)) => return Some(Command::Act(Action::Presets)),
            (Action::Accept, Item::Target('+' | '~', _)) => return Some(Command::ShowTarget(name)),
            (Action::Accept, Item::Finding(at)) => {
                return scene.findings().get(*at)?.option.clone().map(Command::ShowOption);
            }
            _ => {}
        }
        if self.outline.step(action) {
            self.rebuild(scene);
        }
        None
    }

    fn length(&self) -> Option<usize> {
        Some(self.outline.rows.len())
    }

    fn click(&mut self, row: usize) -> bool {
        self.moved = true;
        self.outline.click(row)
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect, scene: &Scene) {
        let uncompared =
            scene.diff().and_then(|diff| diff.uncompared.last()).filter(|_| scene.live.has_unsaved_edits());
        let uncompared = uncompared.map(|part| format!("{} not compared", part.name())).unwrap_or_default();
        let summary = Text::plain(scene.diff().map(Diff::summary).unwrap_or_default());
        let inside = canvas.frame(
            area,
            self.search.title("Changes"),
            Text::join([summary, Text::dim(uncompared)], " · "),
        );
        let empty = if self.search.is_empty() {
            "Nothing is staged. Edits, and all that follows from them, appear here."
        } else {
            "Nothing matches."
        };
        self.outline.draw(canvas, inside, Text::dim(empty), |row, width| self.row(row, width, scene));
    }

    fn details(&self, scene: &Scene) -> Option<Document> {
        let row = self.outline.selected()?;
        let name = &*row.key.1;
        let mut details = Document::new(if row.depth == 0 { row.key.0 } else { name });
        match &row.item {
            Item::Edit | Item::Entry(_) if let Some(option) = scene.option(name) => {
                return Some(option_details::option(option, scene));
            }
            Item::Finding(at) => {
                let finding = scene.findings().get(*at)?;
                details.title = finding.code.name().to_owned();
                scene.describe_finding(&mut details, finding);
            }
            Item::Rederived | Item::Section(_) if row.key.0 == AFRESH => {
                let reason = scene.live.plan().fresh.as_deref().unwrap_or_default();
                details.line(Text::plain(format!("CMake starts over, since {reason}. Your settings are kept; compiler entries, checks and search results are derived again.")));
            }
            Item::Unknown(unknown) => {
                details.title = "Not known".to_owned();
                scene.describe_line(&mut details, &unknown.reason, unknown.at.as_ref());
                details.section(scene.hint(Action::Confirm, "asks real CMake, in a scratch directory."));
            }
            Item::Target(..)
                if let Some(index) = scene.index()
                    && let Some(id) = index.graph().find(name) =>
            {
                target_details::describe(&mut details, &index, id, scene);
            }
            Item::Target(..) => {
                let old = scene.baseline_graph().and_then(|graph| graph[graph.find(name)?].declared.as_ref());
                scene.describe_line(&mut details, "It is no longer declared", old);
            }
            _ => {
                let compiled = scene.diff().and_then(|diff| diff.compiled);
                details.line(Text::plain(
                    scene
                        .diff()
                        .map(Diff::summary)
                        .filter(|it| !it.is_empty())
                        .unwrap_or("No target is known to change.".into()),
                ));
                if let Some(compiled) = compiled.filter(|compiled| compiled.before != compiled.after) {
                    details.line(Text::dim(format!(
                        "The default build compiles {} in place of {}.",
                        count(compiled.after, "source"),
                        compiled.before
                    )));
                }
            }
        }
        Some(details)
    }

    fn hints(&self, _: &Scene) -> Vec<Hint> {
        let drop = matches!(self.outline.item(), Some(Item::Edit)).then_some((Action::Unstage, ""));
        let rest = [Action::Configure, Action::Confirm, Action::Undo, Action::SavePreset, Action::Write]
            .map(|action| (action, ""));
        [(Action::Accept, "go to")].into_iter().chain(drop).chain(rest).collect()
    }

    fn finding<'a>(&self, scene: &'a Scene) -> Option<&'a Finding> {
        match self.outline.item()? {
            Item::Finding(at) => scene.findings().get(*at),
            _ => None,
        }
    }

    fn option<'a>(&'a self, _: &'a Scene) -> Option<&'a str> {
        let row = self.outline.selected()?;
        match row.item {
            Item::Edit | Item::Entry(_) => Some(&row.key.1),
            _ => None,
        }
    }
}

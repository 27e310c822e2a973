//! A checklist for a semicolon list, or for a family of booleans. Each tick is staged at once.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::{Popup, Prompt, Reply, divide, tick, window};
use crate::analysis::options::{self as analysis, All, Checklist, Kind};
use crate::model::{Edit, Value};
use crate::sys;
use crate::tui::command::Command;
use crate::tui::keymap::{Action, Scope};
use crate::tui::scene::{Scene, Supposition};
use crate::tui::tabs::Hint;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Cursor, Document, Field, Haystack, Query, Scroll, Text, complete_path};
use crate::tui::{editing, phrases};

pub struct ChecklistWindow {
    list: Checklist,
    /// Every item seen since the window opened, so that an unticked free entry can be ticked again.
    labels: Vec<Value>,
    /// The labels that pass the filter, after `None` for the wildcard.
    shown: Vec<Option<Value>>,
    cursor: Cursor,
    filter: Field,
    filtering: bool,
    /// What the wildcard stands for, where that took an evaluation of its own.
    expansion: Option<Arc<[Value]>>,
}

impl ChecklistWindow {
    pub fn new(name: &str, scene: &Scene) -> Option<Self> {
        let list = analysis::checklist(scene.context(), name)?;
        let (cursor, filter) = Default::default();
        let mut window = Self {
            list,
            labels: Vec::new(),
            shown: Vec::new(),
            cursor,
            filter,
            filtering: false,

            expansion: None,
        };
        window.update(scene);
        let own = window
            .list
            .items
            .iter()
            .find(|item| item.option.as_deref() == Some(name))
            .map(|item| &item.label);
        let at = window.shown.iter().position(|label| label.as_ref() == own).unwrap_or(0);
        window.cursor.select(at, window.shown.len());
        Some(window)
    }

    fn is_family(&self) -> bool {
        self.list.items.iter().any(|item| item.option.is_some())
    }

    fn item(&self, label: &Value) -> Option<&analysis::Item> {
        self.list.items.iter().find(|item| item.label == *label)
    }

    fn is_ticked(&self, label: Option<&Value>) -> bool {
        match label {
            Some(label) => self.item(label).is_some_and(|item| item.checked),
            None => self.list.all.as_ref().is_some_and(|all| all.selected),
        }
    }

    fn selected(&self) -> Option<Option<&Value>> {
        self.shown.get(self.cursor.index()).map(Option::as_ref)
    }

    fn toggled(&self) -> Vec<Edit> {
        match self.selected() {
            Some(Some(label)) => self.list.set(label, !self.is_ticked(Some(label))),
            Some(None) => self.list.set_all(!self.is_ticked(None)),
            None => Vec::new(),
        }
    }

    fn add_item(&self) -> Command {
        let list = self.list.clone();
        let prompt = Prompt::new(format!("Add an item to {}", list.name), "", move |text, _| match text {
            "" => Err("Type the item first.".to_owned()),
            _ => Ok(Command::Stage(list.set(&text.into(), true))),
        });
        Command::open(prompt.completing(|text, _| complete_path(text, &sys::working_dir(), false)))
    }

    fn row(&self, label: Option<&Value>, width: usize, scene: &Scene) -> Text {
        let ticked = tick(self.is_ticked(label));
        let Some(label) = label else {
            let Some(all) = &self.list.all else { return ticked };
            let meaning = match &all.items {
                _ if self.is_family() => "the others follow it".to_owned(),
                Some(items) => {
                    format!("here: {}", Vec::from_iter(items.iter().map(Value::to_string)).join(", "))
                }
                None => String::new(),
            };
            return ticked.and(Role::Strong, all.word.to_string()).spread(Text::dim(meaning), width);
        };
        let (item, all) = (self.item(label), self.list.all.as_ref().filter(|all| all.items.is_some()));
        let option = item.and_then(|item| scene.option(item.option.as_ref()?));
        let note = match (item, option, all) {
            (_, Some(option), _) if option.standing != analysis::Standing::Free => {
                phrases::option_value(option, scene)
            }
            (_, Some(option), _) => Text::dim(option.help.lines().next().unwrap_or("")),
            (Some(item), _, Some(all)) if item.known && !item.in_all => {
                Text::dim(format!("not in `{}` here", all.word))
            }
            (Some(item), ..) if item.known => Text::default(),
            _ if self.list.items.iter().any(|item| item.known) => {
                Text::of(Role::Warning, "not among the choices")
            }
            _ => Text::default(),
        };
        let name = Text::plain(label.to_string()).highlight(Query::new(self.filter.text()).words());
        let column = self.labels.iter().map(|label| label.len()).max().unwrap_or(0).min(width / 2);
        ticked.then(name.pad(column)).and(Role::Text, "  ").then(note)
    }

    fn summary(&self, scene: &Scene) -> Document {
        let mut summary = Document::default();
        if let Some(option) = scene.option(&self.list.name).filter(|_| !self.is_family()) {
            summary.line(Text::dim("= ").then(phrases::value(&scene.value(option))).fit(140));
        }
        if let Some(finding) = scene.problems().next() {
            summary.line(phrases::headline(finding));
        }
        let mut effect = Document::default();
        scene.describe_effect(&mut effect, &Supposition::Edits(self.toggled()), 2);
        if !effect.is_empty() {
            let ticked = self.selected().is_some_and(|label| self.is_ticked(label));
            summary.line(Text::of(Role::Heading, if ticked { "If you untick it" } else { "If you tick it" }));
            summary.append(effect);
        }
        summary
    }
}

impl Popup for ChecklistWindow {
    fn act(&mut self, action: Action, scene: &Scene) -> Reply {
        let label = self.selected().flatten();
        let edits = match action {
            Action::Accept | Action::Back if self.filtering => {
                self.filtering = false;
                if action == Action::Back {
                    self.filter = Field::default();
                }
                self.update(scene);
                return Reply::Stay;
            }
            Action::Accept | Action::Back | Action::Quit => return Reply::Close,
            Action::Undo | Action::Redo | Action::Fix => return Reply::StayAnd(Command::Act(action)),
            Action::Add if !self.is_family() => return Reply::StayAnd(self.add_item()),
            Action::EditText if !self.is_family() => {
                let value =
                    scene.option(&self.list.name).map(|option| scene.value(option)).unwrap_or_default();
                return Reply::CloseAnd(editing::edit_text(&self.list.name, Kind::List, value));
            }
            Action::Toggle if self.list.is_opaque() && label.is_some() => {
                return Reply::StayAnd(Command::Say(Text::plain(
                    "What the whole list stands for is not known yet.",
                )));
            }
            Action::Toggle => self.toggled(),
            Action::Delete => label.map(|label| self.list.set(label, false)).unwrap_or_default(),
            Action::TickAll => {
                self.list.set_all(!self.is_ticked(None) && self.list.items.iter().any(|item| !item.checked))
            }
            Action::MoveUp | Action::MoveDown => {
                label.map(|label| self.list.shift(label, action == Action::MoveUp)).unwrap_or_default()
            }
            Action::Search => {
                (self.filter, self.filtering) = (Field::default(), true);
                self.update(scene);
                Vec::new()
            }
            _ => {
                self.cursor.step(action, self.shown.len());
                Vec::new()
            }
        };

        if edits.is_empty() { Reply::Stay } else { Reply::StayAnd(Command::Stage(edits)) }
    }

    fn update(&mut self, scene: &Scene) {
        let selected = self.shown.get(self.cursor.index()).cloned();
        // A list that is down to one item may no longer look like a list.
        self.list =
            analysis::checklist(scene.context(), &self.list.name).unwrap_or_else(|| self.list.clone());
        self.expansion = self.expansion.take().or_else(|| scene.expansion(&self.list.name));
        if let (Some(all @ All { items: None, .. }), Some(items @ [_, ..])) =
            (&mut self.list.all, self.expansion.as_deref())
            && !all.selected
        {
            all.items = Some(items.to_vec());
            self.list.items.iter_mut().for_each(|item| item.in_all = items.contains(&item.label));
        }
        let mut labels: Vec<_> = self.list.items.iter().map(|item| item.label.clone()).collect();
        for (at, gone) in self.labels.iter().enumerate().filter(|(_, label)| self.item(label).is_none()) {
            labels.insert(at.min(labels.len()), gone.clone());
        }
        self.labels = labels;
        let query = Query::new(self.filter.text());
        let haystacks: Vec<_> =
            self.labels.iter().map(|label| Haystack::new(&label.to_string(), "")).collect();
        let found = query.search(&haystacks).into_iter().map(|at| Some(self.labels[at].clone()));
        self.shown =
            (self.list.all.is_some() && query.is_empty()).then_some(None).into_iter().chain(found).collect();
        let same = self.shown.iter().position(|label| Some(label) == selected.as_ref());
        let typing = self.filtering && !query.is_empty();
        self.cursor.select(same.filter(|_| !typing).unwrap_or(0), self.shown.len());
    }

    fn field(&mut self) -> Option<&mut Field> {
        self.filtering.then_some(&mut self.filter)
    }

    fn click(&mut self, row: usize) -> Option<Action> {
        self.cursor.select(row, self.shown.len());
        Some(Action::Toggle)
    }

    fn what_if(&self, _: &Scene) -> Option<Supposition> {
        let is_unknown =
            self.expansion.is_none() && self.list.all.as_ref().is_some_and(|all| all.items.is_none());
        Some(if is_unknown {
            Supposition::All(self.list.name.clone())
        } else {
            Supposition::Edits(self.toggled())
        })
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect, scene: &Scene) {
        let below = (area.height / 4).clamp(5, 9);
        let has_filter = self.filtering || !self.filter.text().is_empty();
        let rows =
            (self.labels.len() + usize::from(self.list.all.is_some())).max(1) + usize::from(has_filter);
        let ticked = self.list.items.iter().filter(|item| item.checked).count();
        let title = format!("{}{}", self.list.name, if self.is_family() { "_*" } else { "" });
        let note = Text::dim(format!("{ticked} of {}", self.labels.len()));
        let inside = window(canvas, area, (84, rows + usize::from(below) + 1), &title, note);
        let (mut list, below) = divide(canvas, inside, below);
        if has_filter {
            list = super::draw_filter(canvas, list, &self.filter, self.filtering);
        }
        if self.labels.is_empty() && self.shown.is_empty() {
            canvas.line(
                list,
                0,
                Text::dim(" The list is empty. ").then(scene.hint(Action::Add, "adds an item.")),
            );
        }
        canvas.list(list, &self.cursor, self.shown.len(), |row, width| {
            self.row(self.shown[row].as_ref(), width, scene)
        });
        self.summary(scene).draw(canvas, below, &Scroll::default());
    }

    fn hints(&self) -> Vec<Hint> {
        if self.filtering {
            return vec![(Action::Accept, "keep filter"), (Action::Back, "clear")];
        }
        let mut hints = vec![
            (Action::Toggle, "tick"),
            (Action::Accept, "done"),
            (Action::TickAll, ""),
            (Action::Undo, ""),
        ];
        if !self.is_family() {
            hints.extend(
                [Action::Add, Action::EditText, Action::MoveUp, Action::MoveDown].map(|action| (action, "")),
            );
        }
        hints.push((Action::Search, "filter"));
        hints
    }

    fn scope(&self) -> Option<Scope> {
        Some(Scope::Checklist)
    }
}

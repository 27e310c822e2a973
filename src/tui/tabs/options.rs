//! The Options tab: every entry by group, with its value and what became of it.

use ratatui::layout::Rect;

use super::{Hint, Page, Search, option_details};
use crate::analysis::options::{self as analysis, Kind, Standing};
use crate::model::Edit;
use crate::model::text::count;
use crate::tui::command::Command;
use crate::tui::keymap::Action;
use crate::tui::scene::{Scene, Supposition};
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Document, Outline, Row, Text};
use crate::tui::{editing, phrases};

/// A long name is cut short only to leave this much for its value.
const LEAST_VALUE: usize = 7;

#[derive(Default)]
pub struct Options {
    outline: Outline<Key, Item>,
    search: Search,
    advanced: bool,
    changed_only: bool,
    listed: usize,
    /// The column in which most values can start.
    name_width: usize,
    /// Until the user moves, the selection stays on the first option, whichever that becomes.
    moved: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Generator,
    Group(String),
    Option(String),
}

enum Item {
    /// The one setting that a new build directory needs and that is no shown entry.
    Generator,
    Group {
        first: usize,
        length: usize,
    },
    Option(usize),
}

impl Options {
    fn selected<'a>(&self, scene: &'a Scene) -> Option<&'a analysis::Row> {
        match self.outline.item()? {
            Item::Option(index) => scene.options().get(*index),
            _ => None,
        }
    }

    fn is_listed(&self, option: &analysis::Row, scene: &Scene) -> bool {
        let touched = || scene.staged(&option.name).is_some() || scene.problem(&option.name).is_some();
        match self.changed_only {
            true => option.is_changed() || touched() || scene.entry_change(&option.name).is_some(),
            false => !option.advanced || self.advanced || !self.search.is_empty() || touched(),
        }
    }

    fn list(&self, scene: &Scene) -> (Vec<Row<Key, Item>>, Vec<usize>) {
        let options = scene.options();
        let leaf = |index: usize, depth| {
            Row::leaf(Key::Option(options[index].name.clone()), depth, Item::Option(index))
        };
        let is_listed = |index: &usize| self.is_listed(&options[*index], scene);
        if !self.search.is_empty() {
            let found: Vec<_> =
                self.search.query.search(scene.haystacks()).into_iter().filter(is_listed).collect();
            return (found.iter().map(|index| leaf(*index, 0)).collect(), found);
        }
        let listed: Vec<_> = (0..options.len()).filter(is_listed).collect();
        let generator = (scene.is_new() || self.advanced) && !self.changed_only;
        let mut rows = Vec::from_iter(generator.then(|| Row::leaf(Key::Generator, 0, Item::Generator)));
        for group in listed.chunk_by(|a, b| options[*a].group == options[*b].group) {
            let key = Key::Group(options[group[0]].group.title.clone());
            if self.outline.branch(
                &mut rows,
                key,
                0,
                Item::Group { first: group[0], length: group.len() },
                true,
            ) {
                rows.extend(group.iter().map(|index| leaf(*index, 1)));
            }
        }
        (rows, listed)
    }

    fn row(&self, row: &Row<Key, Item>, width: usize, scene: &Scene) -> Text {
        let (name, value) = match row.item {
            Item::Group { first, length } => {
                let title = Text::of(Role::Heading, &scene.options()[first].group.title);
                return row.lead().then(title).and(Role::Dim, format!(" {length}"));
            }
            Item::Generator => (
                scene.mark(editing::GENERATOR).and(Role::Text, "Generator"),
                Text::of(Role::Value, scene.generator()),
            ),
            Item::Option(index) => {
                let option = &scene.options()[index];
                let role = match option.standing {
                    Standing::Hidden { .. } | Standing::Unused => Role::Dim,
                    _ if scene.staged(&option.name).is_some() => Role::Edited,
                    _ => Role::Text,
                };
                let mark = match scene.mark(&option.name) {
                    mark if option.standing == Standing::Undeclared && mark == Text::plain("  ") => {
                        Text::dim("? ")
                    }
                    mark => mark,
                };
                (
                    mark.then(self.search.mark(Text::of(role, &option.name))),
                    self.search.mark(phrases::option_value(option, scene)),
                )
            }
        };
        let name = name.fit_middle(width.saturating_sub(LEAST_VALUE.min(value.width()) + 1));
        // A value moves left of its column before it is cut short.
        let column =
            (self.name_width + 3).min(width * 2 / 3).min(width.saturating_sub(value.width().min(14) + 1));
        name.pad(column).and(Role::Text, " ").then(value)
    }
}

impl Page for Options {
    fn rebuild(&mut self, scene: &Scene) {
        let (rows, listed) = self.list(scene);
        self.listed = listed.len();
        self.name_width = listed.iter().map(|index| scene.options()[*index].name.len()).max().unwrap_or(12);
        self.outline.replace(rows);
        if !self.moved {
            self.outline.cursor = Default::default();
            self.outline.select(self.outline.rows.iter().position(|row| row.open.is_none()).unwrap_or(0));
        }
    }

    fn search(&self) -> &Search {
        &self.search
    }

    fn search_mut(&mut self) -> &mut Search {
        &mut self.search
    }

    fn searched(&mut self, scene: &Scene) {
        let selected = self.selected(scene).map(|option| option.name.clone());
        self.moved = true;
        match selected.filter(|_| self.search.is_empty()) {
            Some(name) => self.reveal(&name, scene),
            None => {
                self.rebuild(scene);
                self.outline.select(0);
            }
        }
    }

    fn reveal(&mut self, name: &str, scene: &Scene) {
        self.search.set("");
        self.moved = true;
        if let Some(option) = scene.option(name) {
            self.changed_only &= self.is_listed(option, scene);
            self.advanced |= !self.is_listed(option, scene);
            self.outline.set_open(Key::Group(option.group.title.clone()), true);
        }
        self.rebuild(scene);
        self.outline.select_key(&Key::Option(name.to_owned()));
    }

    fn act(&mut self, action: Action, scene: &Scene) -> Option<Command> {
        self.moved = true;
        let edited = match self.outline.item() {
            Some(Item::Generator) if matches!(action, Action::Accept | Action::Toggle) => {
                Some(editing::pick_generator(scene))
            }
            Some(Item::Generator) if action == Action::Unstage => {
                Some(Command::Unstage(editing::GENERATOR.into()))
            }
            Some(Item::Group { first, .. }) if action == Action::Family => {
                editing::act(action, &scene.options()[*first], scene)
            }
            _ => self.selected(scene).and_then(|option| editing::act(action, option, scene)),
        };
        match action {
            _ if edited.is_some() => return edited,
            Action::Advanced => self.advanced ^= true,
            Action::ChangedOnly => self.changed_only ^= true,
            _ if self.outline.step(action) => {}
            _ => return None,
        }
        self.rebuild(scene);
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
        let total = scene.options().len();
        let number =
            if self.listed == total { count(total, "option") } else { format!("{} of {total}", self.listed) };
        let title = match (self.changed_only, self.advanced) {
            (true, _) => "Changed options",
            (_, true) => "All options",
            _ => "Options",
        };
        let inside = canvas.frame(area, self.search.title(title), Text::dim(number));
        let empty = match () {
            _ if !self.search.is_empty() => {
                Text::dim("Nothing matches. ").then(scene.hint(Action::Add, "adds an entry."))
            }
            _ if self.changed_only => Text::dim("Nothing differs from its default. ")
                .then(scene.hint(Action::ChangedOnly, "shows all.")),
            _ => {
                Text::dim("There are no options. ").then(scene.hint(Action::Advanced, "shows advanced ones."))
            }
        };
        self.outline.draw(canvas, inside, empty, |row, width| self.row(row, width, scene));
    }

    fn details(&self, scene: &Scene) -> Option<Document> {
        Some(match self.outline.item() {
            None => Document::default(),
            Some(Item::Generator) => option_details::generator(scene),
            Some(Item::Group { first, length }) => {
                option_details::group(&scene.options()[*first], *length, scene)
            }
            Some(Item::Option(index)) => option_details::option(&scene.options()[*index], scene),
        })
    }

    fn hints(&self, scene: &Scene) -> Vec<Hint> {
        let option = self.selected(scene);
        let mut hints = match option.map(|option| option.kind) {
            Some(Kind::Bool) => vec![(Action::Accept, "toggle")],
            Some(Kind::Choice) => vec![(Action::Toggle, "choose")],
            Some(_) => vec![(Action::Accept, "edit")],
            None if matches!(self.outline.item(), Some(Item::Generator)) => vec![(Action::Accept, "pick")],
            None => Vec::new(),
        };
        let first = [Action::Search, Action::Configure, Action::Build, Action::Write, Action::Presets];
        hints.extend(
            first.into_iter().chain([Action::Undo, Action::Advanced, Action::ChangedOnly]).map(|it| (it, "")),
        );
        hints
    }

    fn option<'a>(&'a self, scene: &'a Scene) -> Option<&'a str> {
        self.selected(scene).map(|option| &*option.name)
    }

    fn what_if(&self, scene: &Scene) -> Option<Supposition> {
        option_details::alternative(self.selected(scene)?, scene)
            .map(|edit: Edit| Supposition::Edits(vec![edit]))
    }
}

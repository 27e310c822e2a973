//! The tabs. Each keeps its own selection, turns actions into commands, and draws itself.

mod changes;
mod dependencies;
mod export_details;
mod exports;
mod log;
mod neighbourhood;
mod option_details;
mod options;
mod target_details;
mod targets;

use ratatui::layout::Rect;

pub use self::log::Log;
use super::command::Command;
use super::keymap::{Action, Scope};
use super::scene::{Scene, Supposition};
use super::theme::Role;
use super::widgets::{Canvas, Document, Query, Text};
use crate::model::Finding;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    Options,
    Dependencies,
    Targets,
    Exports,
    Changes,
    Log,
}

impl Tab {
    pub const ALL: [(Self, &str, Action); 6] = [
        (Self::Options, "Options", Action::Options),
        (Self::Dependencies, "Dependencies", Action::Dependencies),
        (Self::Targets, "Targets", Action::Targets),
        (Self::Exports, "Exports", Action::Exports),
        (Self::Changes, "Changes", Action::Changes),
        (Self::Log, "Log", Action::Log),
    ];

    pub fn offset(self, steps: usize) -> Self {
        Self::ALL[(self as usize + steps) % Self::ALL.len()].0
    }
}

/// An action for the footer, with the word that stands beside its key.
pub type Hint = (Action, &'static str);

pub trait Page {
    /// Brings the rows up to date with the scene and the search.
    fn rebuild(&mut self, scene: &Scene);

    fn search(&self) -> &Search;

    fn search_mut(&mut self) -> &mut Search;

    /// The search text has changed.
    fn searched(&mut self, scene: &Scene) {
        self.rebuild(scene);
        if !self.search().is_empty() {
            self.click(0);
        }
    }

    fn act(&mut self, action: Action, scene: &Scene) -> Option<Command>;

    /// Selects a row; `true` if it was selected already.
    fn click(&mut self, row: usize) -> bool;

    fn draw(&self, canvas: &mut Canvas, area: Rect, scene: &Scene);

    /// `None` gives the whole tab to the rows.
    fn details(&self, scene: &Scene) -> Option<Document>;

    fn hints(&self, scene: &Scene) -> Vec<Hint>;

    fn scope(&self) -> Option<Scope> {
        None
    }

    /// Selects the row with this name, unfolding what hides it.
    fn reveal(&mut self, _name: &str, _scene: &Scene) {}

    /// The entry that the selected row is about.
    fn option<'a>(&'a self, _scene: &'a Scene) -> Option<&'a str> {
        None
    }

    /// The change whose effect the details would like to show.
    fn what_if(&self, _scene: &Scene) -> Option<Supposition> {
        None
    }

    /// The finding that the selected row is.
    fn finding<'a>(&self, _scene: &'a Scene) -> Option<&'a Finding> {
        None
    }

    /// How many rows there are, if the details may have the room that they leave.
    fn length(&self) -> Option<usize> {
        None
    }

    /// Whether going back leaves a view inside the tab, rather than the search.
    fn is_nested(&self) -> bool {
        false
    }
}

#[derive(Default)]
pub struct Search {
    text: String,
    query: Query,
}

impl Search {
    pub fn set(&mut self, text: &str) {
        *self = Self { text: text.to_owned(), query: Query::new(text) };
    }

    pub fn is_empty(&self) -> bool {
        self.query.is_empty()
    }

    /// The title of a list: the search if there is one, or else `otherwise`.
    fn title(&self, otherwise: &str) -> Text {
        match self.is_empty() {
            true => Text::of(Role::Strong, otherwise),
            false => Text::of(Role::Key, "/ ").and(Role::Strong, &self.text),
        }
    }

    fn mark(&self, text: Text) -> Text {
        text.highlight(self.query.words())
    }
}

#[derive(Default)]
pub struct Pages {
    options: options::Options,
    dependencies: dependencies::Dependencies,
    targets: targets::Targets,
    exports: exports::Exports,
    changes: changes::Changes,
    pub log: Log,
}

impl Pages {
    /// Whether work that a tab started by itself has finished.
    pub fn poll(&mut self) -> bool {
        self.exports.poll()
    }

    pub fn get(&self, tab: Tab) -> &dyn Page {
        match tab {
            Tab::Options => &self.options,
            Tab::Dependencies => &self.dependencies,
            Tab::Targets => &self.targets,
            Tab::Exports => &self.exports,
            Tab::Changes => &self.changes,
            Tab::Log => &self.log,
        }
    }

    pub fn get_mut(&mut self, tab: Tab) -> &mut dyn Page {
        match tab {
            Tab::Options => &mut self.options,
            Tab::Dependencies => &mut self.dependencies,
            Tab::Targets => &mut self.targets,
            Tab::Exports => &mut self.exports,
            Tab::Changes => &mut self.changes,
            Tab::Log => &mut self.log,
        }
    }
}

//! The preset picker, which previews a stack before it is taken.

use ratatui::layout::Rect;

use super::{Popup, Reply, divide, window};
use crate::preset::{self, Listed, Place};
use crate::tui::command::Command;
use crate::tui::keymap::{Action, Scope};
use crate::tui::scene::{Scene, Supposition};
use crate::tui::tabs::Hint;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Cursor, Document, Field, Haystack, Query, Scroll, Text};

pub struct PresetPicker {
    presets: Vec<Listed>,
    shown: Vec<usize>,
    /// The ticked presets, in the order in which they apply.
    stack: Vec<String>,
    /// Until something is ticked or unticked, Enter takes the selected preset alone.
    stacking: bool,
    cursor: Cursor,
    filter: Field,
    filtering: bool,
}

impl PresetPicker {
    pub fn new(scene: &Scene) -> Self {
        let stack = scene.live.presets().to_vec();
        let mut presets = preset::list(Some(&scene.source_dir));
        // Those given as files are in no list.
        for name in stack.iter().rev() {
            if presets.iter().all(|preset| preset.name != *name) {
                presets.insert(
                    0,
                    Listed {
                        name: name.clone(),
                        description: String::new(),
                        place: Place::User,
                        file: None,
                        problem: None,
                    },
                );
            }
        }
        let (cursor, filter) = Default::default();
        let mut picker = Self {
            shown: (0..presets.len()).collect(),
            presets,
            stack,
            stacking: false,
            cursor,
            filter,
            filtering: false,
        };
        let last = picker.presets.iter().position(|preset| Some(&preset.name) == picker.stack.last());
        picker.cursor.select(last.unwrap_or(0), picker.shown.len());
        picker
    }

    fn selected(&self) -> Option<&Listed> {
        self.presets.get(*self.shown.get(self.cursor.index())?)
    }

    /// The stack that Enter takes.
    fn taken(&self) -> Vec<String> {
        match self.selected().filter(|preset| !self.stacking && !self.stack.contains(&preset.name)) {
            Some(preset) => vec![preset.name.clone()],
            None => self.stack.clone(),
        }
    }
}

impl Popup for PresetPicker {
    fn act(&mut self, action: Action, scene: &Scene) -> Reply {
        let selected = self.selected().map(|preset| preset.name.clone());
        let place = self.stack.iter().position(|name| Some(name) == selected.as_ref());
        match (action, place) {
            (Action::Accept, _) if self.filtering => self.filtering = false,
            (Action::Back, _) if self.filtering => (self.filter, self.filtering) = (Field::default(), false),
            (Action::Search, _) => (self.filter, self.filtering) = (Field::default(), true),
            (Action::Accept, _) => return Reply::CloseAnd(Command::UsePresets(self.taken())),
            (Action::Back | Action::Quit, _) => return Reply::Close,
            (Action::SavePreset, _) => return Reply::CloseAnd(Command::Act(action)),
            (Action::Toggle, Some(at)) => drop(self.stack.remove(at)),
            (Action::Toggle, None) => self.stack.extend(selected),
            (Action::MoveUp, Some(at @ 1..)) => self.stack.swap(at, at - 1),
            (Action::MoveDown, Some(at)) if at + 1 < self.stack.len() => self.stack.swap(at, at + 1),
            _ => drop(self.cursor.step(action, self.shown.len())),
        }
        self.stacking |= action == Action::Toggle;
        self.update(scene);
        Reply::Stay
    }

    fn update(&mut self, _: &Scene) {
        let haystacks: Vec<_> =
            self.presets.iter().map(|preset| Haystack::new(&preset.name, &preset.description)).collect();
        let shown = Query::new(self.filter.text()).search(&haystacks);
        if shown != self.shown {
            (self.shown, self.cursor) = (shown, Cursor::default());
        }
    }

    fn field(&mut self) -> Option<&mut Field> {
        self.filtering.then_some(&mut self.filter)
    }

    fn click(&mut self, row: usize) -> Option<Action> {
        let again = row == self.cursor.index();
        self.cursor.select(row, self.shown.len());
        again.then_some(Action::Toggle)
    }

    fn what_if(&self, _: &Scene) -> Option<Supposition> {
        Some(Supposition::Presets(self.taken()))
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect, scene: &Scene) {
        let below = (area.height / 3).clamp(5, 12);
        let inside = window(
            canvas,
            area,
            (104, self.presets.len() + usize::from(below) + 2),
            "Presets",
            Text::dim("later ones win"),
        );
        let (mut list, below) = divide(canvas, inside, below);
        if self.filtering || !self.filter.text().is_empty() {
            list = super::draw_filter(canvas, list, &self.filter, self.filtering);
        }
        let column = self.presets.iter().map(|preset| preset.name.len()).max().unwrap_or(0).min(28) + 1;
        canvas.list(list, &self.cursor, self.shown.len(), |row, width| {
            let preset = &self.presets[self.shown[row]];
            let place = self.stack.iter().position(|name| *name == preset.name);
            let tick = place.map_or(super::tick(false), |at| Text::of(Role::Good, format!("[{}] ", at + 1)));
            let text = tick
                .then(Text::plain(&preset.name).pad(column))
                .and(Role::Dim, format!(" {}", preset.description))
                .and(Role::Error, if preset.problem.is_some() { "✗ cannot be used" } else { "" });
            text.fit(width.saturating_sub(preset.place.name().len() + 2))
                .spread(Text::of(Role::Value, preset.place.name()), width)
        });
        let (mut preview, taken) = (Document::default(), self.taken());
        let names = if taken.is_empty() { "no preset".to_owned() } else { taken.join(" + ") };
        preview.line(Text::of(Role::Heading, "With ").and(Role::Value, names));
        match self.selected().and_then(|preset| preset.problem.as_ref()) {
            Some(problem) => preview.prose(2, Role::Error, problem),
            None => scene.describe_effect(&mut preview, &Supposition::Presets(taken), 2),
        }
        preview.draw(canvas, below, &Scroll::default());
    }

    fn hints(&self) -> Vec<Hint> {
        match self.filtering {
            true => vec![(Action::Accept, "keep filter"), (Action::Back, "clear")],
            false => vec![
                (Action::Accept, "take"),
                (Action::Toggle, "stack"),
                (Action::Back, ""),
                (Action::SavePreset, ""),
                (Action::Search, "filter"),
                (Action::MoveUp, ""),
                (Action::MoveDown, ""),
            ],
        }
    }

    fn scope(&self) -> Option<Scope> {
        Some(Scope::Checklist)
    }
}

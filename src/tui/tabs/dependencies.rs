//! The Dependencies tab: what the project needs, whether it is there, and how it is supplied.

use ratatui::layout::Rect;

use super::{Hint, Page, Search};
use crate::analysis::options::{Dependency, Kind, Supply};
use crate::model::{Edit, Verdict};
use crate::tui::command::Command;
use crate::tui::keymap::Action;
use crate::tui::popups::{Item, Picker};
use crate::tui::scene::{Scene, Supposition};
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Document, Haystack, Outline, Row, Text};
use crate::tui::{editing, phrases};

#[derive(Default)]
pub struct Dependencies {
    outline: Outline<String, usize>,
    search: Search,
    name_width: usize,
}

impl Dependencies {
    fn selected<'a>(&self, scene: &'a Scene) -> Option<&'a Dependency> {
        scene.dependencies().get(*self.outline.item()?)
    }

    fn row(&self, dependency: &Dependency, width: usize, scene: &Scene) -> Text {
        let column = self.name_width.min(width / 3);
        let name = self.search.mark(Text::plain(&dependency.name)).fit_middle(column).pad(column + 2);
        let mode = dependency.mode.as_ref().map(|mode| {
            let staged = scene.staged(&mode.option).and_then(Edit::value);
            let value = staged
                .map_or(phrases::value(&mode.value), |value| Text::of(Role::Edited, format!("*{value}")));
            Text::dim(format!("{}=", mode.option)).then(value)
        });
        let version = Text::of(Role::Value, dependency.version.as_deref().unwrap_or(""));
        let start = name.then(Text::join([status(dependency), version], " ").pad(18)).and(Role::Text, " ");
        let rest =
            mode.unwrap_or_else(|| Text::dim(scene.relative(dependency.path.as_deref().unwrap_or(""))));
        let room = width.saturating_sub(start.width());
        start.then(rest.fit_middle(room))
    }
}

fn status(dependency: &Dependency) -> Text {
    let (role, mark) = match dependency.supply {
        Supply::Unused => (Role::Dim, "·"),
        Supply::Download => (Role::Note, "↓"),
        _ if dependency.found => (Role::Good, "✓"),
        _ if dependency.required => (Role::Error, "✗"),
        _ => (Role::Warning, "−"),
    };
    Text::of(role, format!("{mark} {}", dependency.status()))
}

/// Opens the editor of a variable that steers the search, after asking which if there are several.
fn edit_hint(dependency: &Dependency, scene: &Scene) -> Command {
    let value =
        |name: &str, scene: &Scene| scene.context().request.cache.get(name).map(|entry| entry.value.clone());
    let edit = move |name: &str, scene: &Scene| {
        let found = value(name, scene).filter(|value| !crate::model::is_not_found(value));
        editing::edit_text(name, Kind::File, found.unwrap_or_default())
    };
    match &dependency.hints[..] {
        [] => Command::Say(Text::plain(format!("No variable steers the search for {}.", dependency.name))),
        [only] => edit(only, scene),
        hints => {
            let item = |name: &String| {
                Item::new(name, value(name, scene).as_ref().map(phrases::value).unwrap_or_default())
            };
            let (items, hints) = (hints.iter().map(item).collect(), hints.to_vec());
            let title = format!("Say where {} is", dependency.name);
            Command::open(Picker::new(title, items, move |picked, scene| edit(&hints[picked], scene)))
        }
    }
}

impl Page for Dependencies {
    fn rebuild(&mut self, scene: &Scene) {
        let haystack = |dependency: &Dependency| {
            let mode = dependency.mode.as_ref().map_or("", |mode| &mode.option);
            let path = dependency.path.as_deref().unwrap_or("");
            Haystack::new(&dependency.name, &format!("{} {mode} {path}", dependency.status()))
        };
        let found = self.search.query.search(&Vec::from_iter(scene.dependencies().iter().map(haystack)));
        self.name_width =
            scene.dependencies().iter().map(|dependency| dependency.name.len()).max().unwrap_or(0);
        // A row keeps its mode option when a change of mode gives it another name.
        let key = |it: &Dependency| match &it.mode {
            Some(mode) if scene.dependencies().iter().filter(|other| other.mode == it.mode).count() == 1 => {
                mode.option.clone()
            }
            _ => it.name.clone(),
        };
        self.outline
            .replace(found.into_iter().map(|at| Row::leaf(key(&scene.dependencies()[at]), 0, at)).collect());
    }

    fn search(&self) -> &Search {
        &self.search
    }

    fn search_mut(&mut self) -> &mut Search {
        &mut self.search
    }

    fn act(&mut self, action: Action, scene: &Scene) -> Option<Command> {
        let dependency = self.selected(scene)?;
        match (action, &dependency.mode) {
            (Action::Accept | Action::Toggle, Some(mode)) => {
                Some(editing::pick_choice(&mode.option, &mode.choices, &mode.value))
            }
            (Action::Accept | Action::Toggle | Action::EditText, _) => Some(edit_hint(dependency, scene)),
            (Action::Left | Action::Right | Action::Reset | Action::Unstage, Some(mode)) => {
                editing::act(action, scene.option(&mode.option)?, scene)
            }
            _ => {
                self.outline.step(action);
                None
            }
        }
    }

    fn length(&self) -> Option<usize> {
        Some(self.outline.rows.len())
    }

    fn click(&mut self, row: usize) -> bool {
        self.outline.click(row)
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect, scene: &Scene) {
        let found = scene.dependencies().iter().filter(|dependency| dependency.found).count();
        let inside = canvas.frame(
            area,
            self.search.title("Dependencies"),
            Text::dim(format!("{found} of {} at hand", scene.dependencies().len())),
        );
        let empty = match () {
            _ if !scene.dependencies().is_empty() => "Nothing matches.",
            _ if scene.answer().is_none() => "The dependencies are not known yet.",
            _ => "This configuration searches for no dependency.",
        };
        self.outline.draw(canvas, inside, Text::dim(empty), |row, width| {
            self.row(&scene.dependencies()[row.item], width, scene)
        });
    }

    fn details(&self, scene: &Scene) -> Option<Document> {
        let dependency = self.selected(scene)?;
        let mut details = Document::new(&dependency.name);
        let version = Text::of(Role::Value, dependency.version.as_deref().unwrap_or(""));
        let need = Text::dim(if dependency.required { "required" } else { "" });
        details.line(Text::join(
            [
                status(dependency),
                version,
                need,
                Text::plain(scene.relative(dependency.path.as_deref().unwrap_or(""))),
            ],
            " · ",
        ));
        if let Some(mode) = &dependency.mode {
            details.section(
                Text::of(Role::Heading, &mode.option).and(Role::Dim, " = ").then(phrases::value(&mode.value)),
            );
            let trials = scene.trials(&dependency.name);
            for trial in trials.into_iter().flatten() {
                let (role, verdict) = match trial.works {
                    Verdict::Ok => (Role::Good, "✓ "),
                    Verdict::Fails => (Role::Error, "✗ "),
                    Verdict::Unknown => (Role::Warning, "? "),
                };
                let value = Text::of(role, verdict).then(phrases::value(&trial.value));
                details.item(
                    value
                        .and(Role::Dim, if trial.current { " (current)  " } else { "  " })
                        .and(Role::Text, scene.relative(&trial.detail)),
                );
            }
            if trials.is_none() {
                let trying = scene.is_supposing(&Supposition::Modes(dependency.name.clone()));
                for choice in &mode.choices {
                    details.item(
                        Text::plain("  ")
                            .then(phrases::value(choice))
                            .and(Role::Dim, if trying { "  …" } else { "" }),
                    );
                }
            }
        }
        let lines = dependency.details();
        if !lines.is_empty() {
            details.heading("Search");
            lines.iter().for_each(|line| details.item(Text::plain(line)));
        }
        if let Some(at) = &dependency.at {
            details.heading("Asked for");
            scene.describe_line(&mut details, "", Some(at));
        }
        Some(details)
    }

    fn hints(&self, scene: &Scene) -> Vec<Hint> {
        let dependency = self.selected(scene);
        let mode = dependency.filter(|it| it.mode.is_some()).map(|_| (Action::Accept, "mode"));
        let hint = dependency.filter(|it| !it.hints.is_empty()).map(|_| (Action::EditText, "say where"));
        let rest =
            [Action::Search, Action::Refresh, Action::Configure, Action::Undo].map(|action| (action, ""));
        mode.into_iter().chain(hint).chain(rest).collect()
    }

    fn option<'a>(&'a self, scene: &'a Scene) -> Option<&'a str> {
        Some(&self.selected(scene)?.mode.as_ref()?.option)
    }

    fn what_if(&self, scene: &Scene) -> Option<Supposition> {
        self.selected(scene).filter(|it| it.mode.is_some()).map(|it| Supposition::Modes(it.name.clone()))
    }
}

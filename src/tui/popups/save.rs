//! Saving a preset: a review of the settings that go into it, then its name.

use ratatui::layout::Rect;

use super::{Popup, Prompt, Reply, divide, tick, window};
use crate::model::Edit;
use crate::model::text::count;
use crate::preset::{self, Place};
use crate::session::Setting;
use crate::tui::command::Command;
use crate::tui::keymap::{Action, Scope};
use crate::tui::phrases;
use crate::tui::scene::Scene;
use crate::tui::tabs::Hint;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Cursor, Document, Scroll, Text, complete_word};

struct Review {
    settings: Vec<(Setting, bool)>,
    cursor: Cursor,
}

pub fn save_preset(scene: &Scene) -> Command {
    // With the answer in, telling settings from defaults needs no evaluation.
    if !scene.is_settled() {
        return Command::Say(Text::plain("The defaults are not known yet; try again when the answer is in."));
    }
    match scene.live.settings() {
        Ok(settings) => {
            let settings = settings.into_iter().filter(|it| !it.is_default).map(|it| (it, true)).collect();
            Command::open(Review { settings, cursor: Cursor::default() })
        }
        Err(error) => Command::Say(phrases::error(&format!("{error:#}"))),
    }
}

fn file_for(name: &str, scene: &Scene) -> anyhow::Result<std::path::PathBuf> {
    let (name, place) = name.strip_prefix("user:").map_or((name, Place::Project), |name| (name, Place::User));
    preset::file_for(name, place, &scene.source_dir)
}

fn ask_name(edits: Vec<Edit>) -> Prompt {
    let save = move |name: &str, scene: &Scene| -> anyhow::Result<Command> {
        let (file, request) = (file_for(name, scene)?, scene.context().request);
        let mut current = scene.answer().map(|answer| answer.outcome.cache.clone()).unwrap_or_default();
        current.extend(request.cache.clone());
        let settings = preset::with_applied_items(
            preset::from_settings(edits.clone(), request),
            &scene.live.plan().choices,
        );
        preset::save(&file, &scene.source_dir, &settings, &current)?;
        Ok(Command::Say(phrases::success(&format!("Saved {}", phrases::path(&file)))))
    };
    let prompt = Prompt::new("Name the preset", "", move |name, scene| {
        save(name, scene).map_err(|error| format!("{error:#}"))
    });
    let prompt = prompt.advising(|name, scene| {
        let mut advice = Document::default();
        if let Ok(file) = file_for(name, scene) {
            let verb =
                if file.exists() { Text::of(Role::Warning, "Updates ") } else { Text::dim("Creates ") };
            advice.line(verb.and(Role::Value, phrases::path(&file)));
        }
        advice.line(Text::dim(
            "NAME is shared in the project, user:NAME is yours alone, and a path is a file.",
        ));
        advice
    });
    prompt.completing(|start, scene| {
        let own = preset::list(Some(&scene.source_dir)).into_iter().filter(|it| it.place == Place::Project);
        complete_word(start, own.map(|preset| preset.name))
    })
}

impl Popup for Review {
    fn act(&mut self, action: Action, _: &Scene) -> Reply {
        match action {
            Action::Back | Action::Quit => return Reply::Close,
            Action::Accept => {
                let kept = self.settings.iter().filter(|(_, kept)| *kept).map(|(it, _)| it.edit.clone());
                return Reply::CloseAnd(Command::open(ask_name(kept.collect())));
            }
            Action::Toggle => {
                self.settings.iter_mut().skip(self.cursor.index()).take(1).for_each(|(_, kept)| *kept ^= true)
            }
            Action::TickAll => {
                let all = self.settings.iter().any(|(_, kept)| !kept);
                self.settings.iter_mut().for_each(|(_, kept)| *kept = all);
            }
            _ => drop(self.cursor.step(action, self.settings.len())),
        }
        Reply::Stay
    }

    fn click(&mut self, row: usize) -> Option<Action> {
        self.cursor.select(row, self.settings.len());
        Some(Action::Toggle)
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect, _: &Scene) {
        let kept = Text::dim(count(self.settings.iter().filter(|(_, kept)| *kept).count(), "setting"));
        let inside = window(canvas, area, (96, self.settings.len().max(1) + 3), "Save as a preset", kept);
        let (list, below) = divide(canvas, inside, 2);
        if self.settings.is_empty() {
            canvas.line(list, 0, Text::dim(" Everything is at its default."));
        }
        canvas.list(list, &self.cursor, self.settings.len(), |row, width| {
            let (Setting { edit, origin, .. }, kept) = &self.settings[row];
            let value = edit.value().map(phrases::value).unwrap_or_default();
            let text = tick(*kept).and(Role::Text, &edit.name).and(Role::Dim, " = ").then(value);
            text.fit(width.saturating_sub(11)).spread(Text::dim(origin.name()), width)
        });
        let mut note = Document::default();
        note.line(Text::dim("These differ from the defaults. Inherited ones were set without cmtune: untick what belongs to this machine."));
        note.draw(canvas, below, &Scroll::default());
    }

    fn hints(&self) -> Vec<Hint> {
        vec![
            (Action::Accept, "name it"),
            (Action::Toggle, "tick"),
            (Action::TickAll, ""),
            (Action::Back, "cancel"),
        ]
    }

    fn scope(&self) -> Option<Scope> {
        Some(Scope::Checklist)
    }
}

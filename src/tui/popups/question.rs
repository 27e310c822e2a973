//! A window that asks before something is done.

use ratatui::layout::Rect;

use super::{Popup, Reply, window};
use crate::tui::command::Command;
use crate::tui::keymap::{Action, Scope};
use crate::tui::scene::Scene;
use crate::tui::tabs::Hint;
use crate::tui::widgets::{Canvas, Document, Scroll, Text};

pub struct Question {
    document: Document,
    scroll: Scroll,
    answers: Vec<(Hint, Command)>,
}

impl Question {
    pub fn new(document: Document) -> Self {
        Self { document, scroll: Scroll::default(), answers: Vec::new() }
    }

    pub fn answer(mut self, action: Action, label: &'static str, command: Command) -> Self {
        self.answers.push(((action, label), command));
        self
    }
}

impl Popup for Question {
    fn act(&mut self, action: Action, _: &Scene) -> Reply {
        match self.answers.iter().position(|((answer, _), _)| *answer == action) {
            Some(index) => Reply::CloseAnd(self.answers.remove(index).1),
            None if matches!(action, Action::No | Action::Back) => Reply::Close,
            None => {
                self.scroll.step(action);
                Reply::Stay
            }
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect, scene: &Scene) {
        let width = super::room(area).min(74);
        let size = (width.into(), usize::from(self.document.height(width, area.height)) + 2);
        let inside = window(canvas, area, size, &self.document.title, Text::default());
        let (text, answers) = super::divide(canvas, inside, 1);
        self.document.draw(canvas, text, &self.scroll);
        crate::tui::view::draw_hints(canvas, answers, &self.hints(), &scene.keymap);
    }

    fn hints(&self) -> Vec<Hint> {
        self.answers.iter().map(|(hint, _)| *hint).chain([(Action::No, "go back")]).collect()
    }

    fn scope(&self) -> Option<Scope> {
        Some(Scope::Question)
    }
}

//! A window that shows a document.

use ratatui::layout::Rect;

use super::{Popup, Reply, window};
use crate::tui::command::Command;
use crate::tui::keymap::Action;
use crate::tui::scene::Scene;
use crate::tui::tabs::Hint;
use crate::tui::widgets::{Canvas, Document, Scroll, Text};

pub struct Reader {
    document: Document,
    scroll: Scroll,
}

impl Reader {
    pub fn new(document: Document) -> Self {
        Self { document, scroll: Scroll::default() }
    }
}

impl Popup for Reader {
    fn act(&mut self, action: Action, scene: &Scene) -> Reply {
        match action {
            Action::Back | Action::Quit | Action::Accept | Action::Zoom | Action::Help => {
                return Reply::Close;
            }
            Action::Open | Action::OpenAny => {
                return Reply::StayAnd(Command::pick_place(&self.document, scene));
            }
            Action::Toggle => self.scroll.step(Action::PageDown),
            _ => self.scroll.step(action),
        };
        Reply::Stay
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect, _: &Scene) {
        let width = super::room(area).min(110);
        let size = (width.into(), self.document.height(width, area.height).into());
        let inside = window(canvas, area, size, &self.document.title, Text::default());
        if self.document.draw(canvas, inside, &self.scroll) {
            canvas.label(inside.right().saturating_sub(9), inside.bottom(), Text::dim("↓ more"));
        }
    }

    fn hints(&self) -> Vec<Hint> {
        let places = self.document.places().next().map(|_| (Action::Open, ""));
        [(Action::Back, ""), (Action::Down, "scroll"), (Action::PageDown, "")]
            .into_iter()
            .chain(places)
            .collect()
    }
}

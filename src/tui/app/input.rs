//! Keys, pastes and clicks, turned into actions for whatever has the focus.

use crossterm::event::{Event, KeyEvent, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::App;
use crate::tui::command::Command;
use crate::tui::key::Key;
use crate::tui::keymap::{Action, Scope};
use crate::tui::popups::Reply;
use crate::tui::widgets::{Field, Hit, Hits};

const WHEEL_ROWS: usize = 3;

impl App {
    /// `hits` describes the frame that the user was looking at.
    pub fn input(&mut self, event: Event, hits: &Hits) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => {
                (self.message, self.awaits_fix) = (None, false);
                self.press(key);
            }
            Event::Paste(text) => {
                if let Some(field) = self.field() {
                    field.paste(&text);
                    self.typed();
                }
            }
            Event::Mouse(mouse) => self.mouse(mouse, hits),
            _ => return,
        }
        self.details_stale = true;
    }

    fn field(&mut self) -> Option<&mut Field> {
        match self.popups.last_mut() {
            Some(popup) => popup.field(),
            None => self.typing.as_mut(),
        }
    }

    fn typed(&mut self) {
        match (self.popups.last_mut(), &self.typing) {
            (Some(popup), _) => popup.update(&self.scene),
            (None, Some(field)) => self.search(field.text().to_owned().as_str()),
            (None, None) => {}
        }
    }

    fn press(&mut self, event: KeyEvent) {
        let key = Key::from(event);
        let scope = match self.field() {
            Some(field) => {
                let before = field.text().to_owned();
                if field.press(event) || key.is_character() {
                    if field.text() != before {
                        self.typed();
                    }
                    return;
                }
                None
            }
            _ => self.scope(),
        };
        if let Some(action) = self.scene.keymap.action(key, scope) {
            self.dispatch(action);
        }
    }

    pub(super) fn scope(&self) -> Option<Scope> {
        self.popups.last().map_or_else(|| self.pages.get(self.tab).scope(), |popup| popup.scope())
    }

    fn dispatch(&mut self, action: Action) {
        let action = match action {
            Action::Suspend | Action::Redraw => return self.act(action),
            Action::Cancel if !self.popups.is_empty() || self.typing.is_some() => Action::Back,
            _ => action,
        };
        if let Some(popup) = self.popups.last_mut() {
            let reply = popup.act(action, &self.scene);
            if matches!(reply, Reply::Close | Reply::CloseAnd(_)) {
                self.popups.pop();
            }
            if let Reply::StayAnd(command) | Reply::CloseAnd(command) = reply {
                self.run(command);
            }
            return;
        }
        let moves = matches!(action, Action::Up | Action::Down | Action::PageUp | Action::PageDown);
        let was_typing = !moves && self.typing.take().is_some();
        if !(was_typing && action == Action::Accept) {
            self.act(action);
        }
    }

    fn mouse(&mut self, mouse: MouseEvent, hits: &Hits) {
        let mut under = hits.at(Position::new(mouse.column, mouse.row));
        let wheel = match mouse.kind {
            MouseEventKind::ScrollDown => [Action::Down, Action::DetailsDown],
            MouseEventKind::ScrollUp => [Action::Up, Action::DetailsUp],
            MouseEventKind::Down(MouseButton::Left) => return self.click(under.next()),
            _ => return,
        };
        match under.any(|hit| *hit == Hit::Details) {
            true => self.dispatch(wheel[1]),
            false => (0..WHEEL_ROWS).for_each(|_| self.dispatch(wheel[0])),
        }
    }

    fn click(&mut self, hit: Option<&Hit>) {
        (self.message, self.awaits_fix) = (None, false);
        let action = match (hit, self.popups.last_mut()) {
            (Some(Hit::Action(action)), _) => Some(*action),
            (Some(Hit::Place(at)), _) => return self.run(Command::Edit(at.clone())),
            (Some(Hit::Row(row)), Some(popup)) => popup.click(*row),
            (Some(Hit::Row(row)), None) => {
                self.typing = None;
                self.page().0.click(*row).then_some(Action::Accept)
            }
            _ => None,
        };
        if let Some(action) = action {
            self.dispatch(action);
        }
    }
}

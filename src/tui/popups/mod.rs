//! Windows over the tabs: editors, pickers and questions.

mod build_target;
mod checklist;
mod help;
mod picker;
mod presets;
mod prompt;
mod question;
mod reader;
mod save;

use ratatui::layout::Rect;

pub use build_target::build_target;
pub use checklist::ChecklistWindow;
pub use help::help;
pub use picker::{Item, Picker};
pub use presets::PresetPicker;
pub use prompt::Prompt;
pub use question::Question;
pub use reader::Reader;
pub use save::save_preset;

use super::command::Command;
use super::keymap::{Action, Scope};
use super::scene::Scene;
use super::tabs::Hint;
use super::theme::Role;
use super::widgets::{Canvas, Field, Text};

pub trait Popup {
    fn act(&mut self, action: Action, scene: &Scene) -> Reply;

    /// `area` is the room between the tabs and the footer.
    fn draw(&self, canvas: &mut Canvas, area: Rect, scene: &Scene);

    fn hints(&self) -> Vec<Hint>;

    fn scope(&self) -> Option<Scope> {
        None
    }

    /// The text being typed, which gets the keys first.
    fn field(&mut self) -> Option<&mut Field> {
        None
    }

    /// The field's text or the scene has changed.
    fn update(&mut self, _scene: &Scene) {}

    /// Selects a row, and gives the action that the click stands for.
    fn click(&mut self, _row: usize) -> Option<Action> {
        None
    }

    /// The change whose effect the window would like to show.
    fn what_if(&self, _scene: &Scene) -> Option<super::scene::Supposition> {
        None
    }
}

pub enum Reply {
    Stay,
    Close,
    StayAnd(Command),
    CloseAnd(Command),
}

/// The most columns inside a window. A little of the tab stays in view on both sides.
fn room(area: Rect) -> u16 {
    area.width.saturating_sub(if area.width < 60 { 2 } else { 6 })
}

/// Draws a centred window with at most this much room inside, and gives that room.
fn window(canvas: &mut Canvas, area: Rect, (width, height): (usize, usize), title: &str, note: Text) -> Rect {
    let limit = |wanted: usize, most: u16| (wanted + 2).min(most.into()) as u16;
    let width = width.max(Text::plain(title).width() + 4);
    let (width, height) = (limit(width, area.width.min(room(area) + 2)), limit(height, area.height));
    let behind = area;
    let area =
        Rect::new(area.x + (area.width - width) / 2, area.y + (area.height - height) / 3, width, height);
    canvas.cover(area, behind);
    canvas.frame(area, Text::of(Role::Heading, title), note)
}

/// Splits the inside of a window with a rule, and gives the parts above and below it.
fn divide(canvas: &mut Canvas, inside: Rect, below: u16) -> (Rect, Rect) {
    let below = below.min(inside.height.saturating_sub(2));
    if below == 0 {
        return (inside, Rect::ZERO);
    }
    let y = inside.bottom() - below - 1;
    let rule = format!("├{}┤", "─".repeat(inside.width.into()));
    canvas.put(inside.x - 1, y, inside.width + 2, &Text::of(Role::Border, rule));
    (Rect { height: y - inside.y, ..inside }, Rect { y: y + 1, height: below, ..inside })
}

fn tick(ticked: bool) -> Text {
    if ticked { Text::of(Role::Good, "[x] ") } else { Text::dim("[ ] ") }
}

/// Draws a filter in the first row of a list, and gives the other rows.
fn draw_filter(canvas: &mut Canvas, list: Rect, filter: &Field, typing: bool) -> Rect {
    if list.height < 2 {
        return list;
    }
    canvas.line(list, 0, Text::of(Role::Key, " / "));
    filter.draw(canvas, Rect::new(list.x + 3, list.y, list.width.saturating_sub(4), 1));
    canvas.caret.take_if(|_| !typing);
    Rect { y: list.y + 1, height: list.height - 1, ..list }
}

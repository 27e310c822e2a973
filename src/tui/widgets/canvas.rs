//! Drawing text and boxes into a frame, and noting what the mouse would hit.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::style::Style;

use super::{Cursor, Text};
use crate::model::Location;
use crate::tui::keymap::Action;
use crate::tui::theme::{Role, Theme};

/// What lies under the mouse.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hit {
    Action(Action),
    Row(usize),
    Place(Location),
    Details,
    Nothing,
}

#[derive(Default)]
pub struct Hits(Vec<(Rect, Hit)>);

impl Hits {
    /// Topmost first.
    pub fn at(&self, position: Position) -> impl Iterator<Item = &Hit> {
        self.0.iter().rev().filter(move |(area, _)| area.contains(position)).map(|(_, hit)| hit)
    }
}

pub struct Canvas<'a> {
    buffer: &'a mut Buffer,
    theme: &'a Theme,
    pub hits: Hits,
    /// Where the terminal's own cursor goes, while text is being typed.
    pub caret: Option<Position>,
}

impl<'a> Canvas<'a> {
    pub fn new(buffer: &'a mut Buffer, theme: &'a Theme) -> Self {
        buffer.set_style(buffer.area, theme.style(Role::Text));
        Self { buffer, theme, hits: Hits::default(), caret: None }
    }

    pub fn area(&self) -> Rect {
        self.buffer.area
    }

    pub fn hit(&mut self, area: Rect, hit: Hit) {
        self.hits.0.push((area, hit));
    }

    /// Blanks the area for a window. What is `behind` it fades, and is hidden from the mouse.
    pub fn cover(&mut self, area: Rect, behind: Rect) {
        let faint = self.theme.style(Role::Text).patch(self.theme.style(Role::Border));
        for position in behind.intersection(self.area()).positions() {
            self.buffer[position].set_style(Style::reset().patch(faint));
        }
        self.hits = Hits(vec![(self.area(), Hit::Action(Action::Back)), (area, Hit::Nothing)]);
        // A wide character just outside would spill over the window's edge.
        let outside = Rect { x: area.x.saturating_sub(1), width: area.width + 2, ..area };
        for position in outside.intersection(self.area()).positions() {
            self.buffer[position].reset();
        }
        self.tint(outside, Role::Text);
    }

    pub fn tint(&mut self, area: Rect, role: Role) {
        self.buffer.set_style(area, self.theme.style(role));
    }

    /// Writes at a position, up to `width` columns, and gives the area taken.
    pub fn put(&mut self, x: u16, y: u16, width: u16, text: &Text) -> Rect {
        let area = Rect::new(x, y, width, 1).intersection(self.area());
        let mut end = x;
        if !area.is_empty() {
            for (role, span) in text.spans() {
                let mut style = self.theme.style(role);
                // Plain text keeps the ground that it is written on.
                style.bg = style.bg.filter(|_| role != Role::Text);
                end = self.buffer.set_stringn(end, y, span, usize::from(area.right() - end), style).0;
            }
        }
        Rect::new(x, y, end - x, 1)
    }

    /// Writes the line `row` of an area, if it has one.
    pub fn line(&mut self, area: Rect, row: usize, text: Text) -> Rect {
        if row >= usize::from(area.height) {
            return Rect::ZERO;
        }
        self.put(area.x, area.y + row as u16, area.width, &text.fit(area.width.into()))
    }

    /// Draws a border with a title and a note in its top edge, and gives the inside.
    pub fn frame(&mut self, area: Rect, title: Text, note: Text) -> Rect {
        if area.width < 6 || area.height < 2 {
            return Rect::ZERO;
        }
        let joined = self.buffer.cell((area.x, area.y)).is_some_and(|cell| cell.symbol() == "└");
        let rule = "─".repeat(usize::from(area.width - 2));
        let top = if joined { format!("├{rule}┤") } else { format!("┌{rule}┐") };
        self.line(area, 0, Text::of(Role::Border, top));
        self.line(area, usize::from(area.height - 1), Text::of(Role::Border, format!("└{rule}┘")));
        for y in area.y + 1..area.bottom() - 1 {
            for x in [area.x, area.right() - 1] {
                self.put(x, y, 1, &Text::of(Role::Border, "│"));
            }
        }
        let room = usize::from(area.width - 4);
        let title = title.fit_middle(room);
        let note = note.fit(room.saturating_sub(title.width() + 4));
        self.label(area.x + 1, area.y, title);
        self.label(area.right() - 3 - note.width() as u16, area.y, note);
        area.inner(Margin::new(1, 1))
    }

    /// Writes over a border, with a blank on each side.
    pub fn label(&mut self, x: u16, y: u16, text: Text) -> Rect {
        if text.is_empty() {
            return Rect::ZERO;
        }
        let area = Rect::new(x, y, text.width() as u16 + 2, 1);
        self.reset(area);
        self.put(x + 1, y, area.width, &text);
        area
    }

    /// Blanks an area.
    pub fn reset(&mut self, area: Rect) {
        area.intersection(self.area()).positions().for_each(|position| self.buffer[position].reset());
        self.tint(area, Role::Text);
    }

    /// Draws the visible rows of a list inside a frame. Only those rows are asked for.
    pub fn list(&mut self, area: Rect, cursor: &Cursor, length: usize, row: impl Fn(usize, usize) -> Text) {
        let visible = cursor.window(area.height.into(), length);
        for (index, line) in visible.clone().zip(area.rows()) {
            let width = usize::from(line.width.saturating_sub(2));
            self.put(line.x + 1, line.y, width as u16, &row(index, width).fit(width));
            if index == cursor.index() {
                self.select(line);
            }
            self.hit(line, Hit::Row(index));
        }
        self.scrollbar(area, visible.start, length);
    }

    /// Marks an area as selected, leaving the marks of a search as they are.
    pub fn select(&mut self, area: Rect) {
        let marked = self.theme.style(Role::Match).bg;
        for position in area.intersection(self.area()).positions() {
            if Some(self.buffer[position].bg) != marked {
                self.buffer[position].set_style(self.theme.style(Role::Selection).not_dim());
            }
        }
    }

    /// Thickens part of the border to the right of `area`.
    pub fn scrollbar(&mut self, area: Rect, top: usize, length: usize) {
        let height = usize::from(area.height);
        if length > height && height > 0 {
            let size = (height * height / length).max(1);
            let start = (top * (height - size)).div_ceil(length - height).min(height - size);
            for row in start..start + size {
                self.put(area.right(), area.y + row as u16, 1, &Text::dim("┃"));
            }
        }
    }

    /// Replaces every other character, cell for cell, so that the layout stays as it is.
    pub fn restrict_to_ascii(&mut self) {
        for cell in self.buffer.content.iter_mut().filter(|cell| !cell.symbol().is_ascii()) {
            cell.set_char(match cell.symbol() {
                "─" | "−" | "·" | "░" => '-',
                "│" => '|',
                "┌" | "┐" | "└" | "┘" | "├" | "┤" | "┬" | "┴" | "┼" | "✓" => '+',
                "┃" | "█" => '#',
                "→" | "▸" | "▶" | "›" => '>',
                "←" | "‹" => '<',
                "▾" | "↓" => 'v',
                "↑" => '^',
                "…" => '~',
                "✗" => 'x',
                "▲" => '!',
                "●" => '*',
                _ => '?',
            });
        }
    }
}

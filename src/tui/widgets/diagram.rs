//! Boxes and arrows: one node in the middle, what points to it at the left, what it points to at the right.

use std::ops::Range;

use ratatui::layout::Rect;

use super::{Canvas, Cursor, Hit, Text};
use crate::tui::theme::Role;

pub struct Node {
    pub name: Text,
    /// Written into the lower edge of the box.
    pub note: Text,
}

/// The nodes on one side. Only those in view are asked for.
pub struct Side<'a> {
    pub title: String,
    pub length: usize,
    pub node: &'a dyn Fn(usize) -> Node,
    pub cursor: &'a Cursor,
    pub focused: bool,
}

/// The columns between the middle box and a side's boxes.
const GAP: u16 = 5;

/// A click on node `n` of the left side hits row `n`; the right side's rows follow the left's.
pub fn draw(canvas: &mut Canvas, area: Rect, centre: Node, left: &Side, right: &Side) {
    if area.width < 40 || area.height < 5 {
        return;
    }
    let wanted = centre.name.width().max(centre.note.width() + 2).min(1000) as u16 + 4;
    let sides = u16::from(left.length > 0) + u16::from(right.length > 0);
    let middle_width = wanted.min((area.width - 2 * GAP) / (sides + 1));
    let room = area.width - middle_width - 2 * GAP;
    let body = Rect { y: area.y + 1, height: area.height - 1, ..area };
    let (left_column, right_column) = (Column::of(left, body.height), Column::of(right, body.height));
    // The middle box leaves the centre only to give a side room that the other does not need.
    let left_width = if left_column.width > room / 2 {
        left_column.width.min(room.saturating_sub(right_column.width)).max(room / 2)
    } else {
        room.saturating_sub(right_column.width).clamp(left_column.width, room / 2)
    };
    let middle = Rect::new(area.x + left_width + GAP, body.y + (body.height - 3) / 2, middle_width, 3);
    draw_box(canvas, middle, centre, Role::Heading);
    if !left.focused && !right.focused {
        canvas.select(Rect::new(middle.x + 1, middle.y + 1, middle.width - 2, 1));
    }
    draw_side(canvas, Rect { width: left_width, ..body }, middle, left, left_column, 0);
    let x = middle.right() + GAP;
    draw_side(canvas, Rect { x, width: area.right() - x, ..body }, middle, right, right_column, left.length);
}

/// The part of a side that is in view.
struct Column {
    visible: Range<usize>,
    nodes: Vec<Node>,
    /// Of one node: many neighbours get a line each in place of a box.
    height: u16,
    width: u16,
}

impl Column {
    fn of(side: &Side, rows: u16) -> Self {
        let height = if side.length * 3 <= usize::from(rows) { 3 } else { 1 };
        let visible = side.cursor.window(usize::from(rows / height), side.length);
        let nodes: Vec<Node> = visible.clone().map(side.node).collect();
        let needed = |node: &Node| match height {
            3 => node.name.width().max(node.note.width()) + 4,
            _ => node.name.width() + node.note.width() + 4,
        };
        let width = nodes.iter().map(needed).max().unwrap_or(0).max(side.title.len()).min(1000) as u16;
        Self { visible, nodes, height, width }
    }
}

fn draw_side(canvas: &mut Canvas, area: Rect, middle: Rect, side: &Side, column: Column, first_hit: usize) {
    let on_left = area.x < middle.x;
    let Column { visible, nodes, height, width } = column;
    let width = width.min(area.width);
    let x = if on_left { area.right() - width } else { area.x };
    let range = match visible.len() < side.length {
        true => format!(" · {}-{}", visible.start + 1, visible.end),
        false => String::new(),
    };
    let title = Text::dim(format!("{}{range}", side.title));
    let title_x = x.min(area.right().saturating_sub(title.width() as u16)).max(area.x);
    let top = area.y + (area.height - nodes.len() as u16 * height) / 2;
    canvas.put(title_x, top - 1, area.width + GAP, &title);

    let mut ends = Vec::new();
    for ((index, node), y) in visible.zip(nodes).zip((top..).step_by(height.into())) {
        let place = Rect::new(x, y, width, height);
        let name_row = Rect::new(x + 1, y + height / 2, width.saturating_sub(2), 1);
        if height == 3 {
            draw_box(canvas, place, node, Role::Border);
        } else {
            let room = usize::from(name_row.width);
            let note = node.note.fit(room.saturating_sub(node.name.width() + 2).max(4));
            let inside = node.name.fit_middle(room.saturating_sub(note.width() + 2)).spread(note, room);
            canvas.line(place, 0, Text::of(Role::Border, "[").then(inside).and(Role::Border, "]"));
        }
        if side.focused && index == side.cursor.index() {
            canvas.select(name_row);
        }
        canvas.hit(place, Hit::Row(first_hit + index));
        ends.push(name_row.y);
    }
    draw_arrows(canvas, if on_left { area.right() } else { middle.right() }, middle.y + 1, &ends, on_left);
}

/// Joins the rows `ends` to the row `hub` through a vertical line in the gap that starts at `x`.
fn draw_arrows(canvas: &mut Canvas, x: u16, hub: u16, ends: &[u16], inward: bool) {
    let (Some(first), Some(last)) = (ends.first(), ends.last()) else { return };
    let (top, bottom) = (hub.min(*first), hub.max(*last));
    for y in top..=bottom {
        let (west, east) = if inward { (ends.contains(&y), y == hub) } else { (y == hub, ends.contains(&y)) };
        let junctions = match (y > top, y < bottom) {
            (true, true) => ['│', '├', '┤', '┼'],
            (true, false) => ['│', '└', '┘', '┴'],
            (false, true) => ['│', '┌', '┐', '┬'],
            (false, false) => ['─'; 4],
        };
        let junction = junctions[2 * usize::from(west) + usize::from(east)];
        let line = format!("{}{junction}{}", if west { "──" } else { "  " }, if east { "─▶" } else { "" });
        canvas.put(x, y, GAP, &Text::dim(line));
    }
}

fn draw_box(canvas: &mut Canvas, area: Rect, node: Node, border: Role) {
    let inside = usize::from(area.width.saturating_sub(2));
    let name = Text::plain(" ").then(node.name.fit_middle(inside.saturating_sub(2))).pad(inside);
    let note = Text::plain(" ").then(node.note.fit(inside.saturating_sub(2))).and(Role::Text, " ");
    let rule = "─".repeat(inside.saturating_sub(note.width()));
    canvas.line(area, 0, Text::of(border, format!("┌{}┐", "─".repeat(inside))));
    canvas.line(area, 1, Text::of(border, "│").then(name).and(border, "│"));
    canvas.line(area, 2, Text::of(border, format!("└{rule}")).then(note).and(border, "┘"));
}

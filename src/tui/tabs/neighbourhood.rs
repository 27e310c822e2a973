//! The drawn neighbourhood of one target, which the arrow keys walk.

use std::sync::Arc;

use ratatui::layout::{Margin, Rect};

use super::target_details::kind;
use crate::analysis::targets::{Direction, Filter, Index, Neighbour};
use crate::model::TargetId;
use crate::model::text::count;
use crate::tui::keymap::Action;
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::diagram::{self, Node, Side};
use crate::tui::widgets::{Canvas, Cursor, Hit, Text};

const LEFT: usize = 0;
const RIGHT: usize = 1;

pub struct Neighbourhood {
    centre: TargetId,
    name: Arc<str>,
    /// Dependants, then dependencies.
    sides: [(Vec<Neighbour>, Cursor); 2],
    /// The side with the selection; `None` for the centre.
    focus: Option<usize>,
    /// The earlier centres.
    trail: Vec<Arc<str>>,
}

impl Neighbourhood {
    pub fn around(centre: TargetId, index: &Index, filter: &Filter) -> Self {
        let sides = [Direction::Dependants, Direction::Dependencies]
            .map(|direction| (index.neighbours(centre, direction, filter), Cursor::default()));
        Self { centre, name: index.graph()[centre].name.clone(), sides, focus: None, trail: Vec::new() }
    }

    /// The same view of another graph, if the target is still there.
    pub fn refreshed(self, index: &Index, filter: &Filter) -> Option<Self> {
        let mut new =
            Self { trail: self.trail, ..Self::around(index.graph().find(&self.name)?, index, filter) };
        for ((neighbours, cursor), (_, old)) in new.sides.iter_mut().zip(self.sides) {
            cursor.select(old.index(), neighbours.len());
        }
        new.focus = self.focus.filter(|side| !new.sides[*side].0.is_empty());
        Some(new)
    }

    pub fn centre_name(&self) -> &str {
        &self.name
    }

    fn neighbour(&self) -> Option<&Neighbour> {
        let (neighbours, cursor) = &self.sides[self.focus?];
        neighbours.get(cursor.index())
    }

    pub fn selected(&self) -> Option<TargetId> {
        self.neighbour().map_or(Some(self.centre), |neighbour| neighbour.target)
    }

    pub fn act(&mut self, action: Action, index: &Index, filter: &Filter) {
        let towards = match action {
            Action::Left => Some(LEFT),
            Action::Right => Some(RIGHT),
            Action::Diagram | Action::Accept => self.focus,
            _ => None,
        };
        match (towards, self.focus) {
            (Some(side), None) => self.focus = Some(side).filter(|side| !self.sides[*side].0.is_empty()),
            (Some(side), Some(focus)) if side != focus => self.focus = None,
            (Some(_), Some(_)) => {
                if let Some(next) = self.selected() {
                    self.trail.push(self.name.clone());
                    self.move_to(next, index, filter);
                }
            }
            (None, _) if action == Action::Unstage => {
                if let Some(back) = self.trail.pop().and_then(|name| index.graph().find(&name)) {
                    self.move_to(back, index, filter);
                }
            }
            (None, Some(focus)) => {
                let (neighbours, cursor) = &mut self.sides[focus];
                cursor.step(action, neighbours.len());
            }
            (None, None) if matches!(action, Action::Down | Action::Up) => {
                self.focus = [RIGHT, LEFT].into_iter().find(|side| !self.sides[*side].0.is_empty());
            }
            (None, None) => {}
        }
    }

    /// Makes `next` the centre, with the old one ready to be stepped back to.
    fn move_to(&mut self, next: TargetId, index: &Index, filter: &Filter) {
        let old = std::mem::replace(self, Self::around(next, index, filter));
        self.trail = old.trail;
        for (neighbours, cursor) in &mut self.sides {
            let at = neighbours.iter().position(|neighbour| neighbour.target == Some(old.centre));
            cursor.select(at.unwrap_or(0), neighbours.len());
        }
    }

    pub fn click(&mut self, row: usize) -> bool {
        let (side, row) = row.checked_sub(self.sides[LEFT].0.len()).map_or((LEFT, row), |row| (RIGHT, row));
        let (neighbours, cursor) = &mut self.sides[side];
        let again = self.focus == Some(side) && cursor.index() == row;
        cursor.select(row, neighbours.len());
        self.focus = Some(side);
        again
    }

    pub fn draw(&self, canvas: &mut Canvas, area: Rect, index: &Index, scene: &Scene) {
        let graph = index.graph();
        let trail = self.trail.iter().rev().take(3).rev().map(Text::dim);
        let title = Text::join(trail.chain([Text::of(Role::Strong, &self.name)]), " › ");
        let inside = canvas.frame(area, title, Text::dim("arrow keys walk")).inner(Margin::new(1, 0));
        let node = |side: usize, at: usize| {
            let neighbour = &self.sides[side].0[at];
            let name = if neighbour.target.is_some() {
                scene.target_name(&neighbour.name)
            } else {
                Text::dim(&neighbour.name)
            };
            Node { name, note: Text::of(Role::Value, neighbour.kinds()) }
        };
        let (left, right) = (|at| node(LEFT, at), |at| node(RIGHT, at));
        let side = |side: usize, title: &str, node| {
            let (neighbours, cursor) = &self.sides[side];
            let title =
                if neighbours.is_empty() { String::new() } else { format!("{title} {}", neighbours.len()) };
            Side { title, length: neighbours.len(), node, cursor, focused: self.focus == Some(side) }
        };
        let centre = Node { name: Text::of(Role::Strong, &self.name), note: kind(&graph[self.centre]) };
        let picture = Rect { height: inside.height.saturating_sub(2), ..inside };
        diagram::draw(canvas, picture, centre, &side(LEFT, "used by", &left), &side(RIGHT, "uses", &right));

        // The boxes may cut names short, so the selected one is spelled out below them.
        let target = self.selected().map(|id| &graph[id]);
        let (name, what, at) = match self.neighbour() {
            Some(neighbour) => (&neighbour.name, format!("{} edge", neighbour.kinds()), neighbour.at()),
            None => (&self.name, "declared".to_owned(), graph[self.centre].declared.as_ref()),
        };
        let sources = target.map(|target| target.sources.len()).filter(|sources| *sources > 0);
        let sources = Text::dim(sources.map(|sources| count(sources, "source")).unwrap_or_default());
        let facts = [Text::of(Role::Strong, name), target.map(kind).unwrap_or_default(), sources];
        canvas.line(inside, picture.height.into(), Text::join(facts, " · "));
        if let Some(at) = at {
            let text = Text::dim(what).then(scene.place(" at ", Some(at))).fit_middle(inside.width.into());
            let drawn = canvas.line(inside, usize::from(picture.height) + 1, text);
            canvas.hit(drawn, Hit::Place(at.clone()));
        }
    }
}

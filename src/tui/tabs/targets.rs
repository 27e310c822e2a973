//! The Targets tab: a tree of dependencies or dependants, folded by directory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ratatui::layout::Rect;

use super::neighbourhood::Neighbourhood;
use super::{Hint, Page, Search, target_details};
use crate::analysis::targets::{self as analysis, Direction, Filter, Fold, Index, Node, RowKey, Tree};
use crate::model::text::count;
use crate::model::{TargetId, TargetKind};
use crate::tui::command::Command;
use crate::tui::keymap::{Action, Scope};
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Document, Haystack, Outline, Row, Text};

/// Up to this many targets are easier to read all in one list.
const FEW: usize = 40;

#[derive(Default)]
pub struct Targets {
    tree: Tree,
    outline: Outline<RowKey, analysis::Row>,
    search: Search,
    /// The graph that the rows' ids refer to.
    index: Option<Arc<Index>>,
    listed: usize,
    /// Whether tests and utilities are listed, once the user has said.
    show_all: Option<bool>,
    by_directory: Option<bool>,
    diagram: Option<Neighbourhood>,
    /// The neighbours to draw. A search finds tests, but does not bring them into the diagram.
    drawn: Filter,
}

impl Targets {
    fn selected(&self) -> Option<(&Arc<Index>, TargetId)> {
        let index = self.index.as_ref()?;
        match (&self.diagram, self.outline.item().map(|row| row.node)) {
            (Some(diagram), _) => Some((index, diagram.selected()?)),
            (None, Some(Node::Target(id))) => Some((index, id)),
            _ => None,
        }
    }

    fn has_few(&self) -> bool {
        self.index.as_ref().is_some_and(|index| index.graph().targets.len() <= FEW)
    }

    fn shows_all(&self) -> bool {
        self.show_all.unwrap_or(self.has_few())
    }

    fn selected_name(&self) -> Option<Arc<str>> {
        self.selected().map(|(index, id)| index.graph()[id].name.clone())
    }

    /// The names of the selected row and of the rows that it lies under.
    fn selected_directory(&self) -> PathBuf {
        let mut depth = usize::MAX;
        let above = self.outline.rows.iter().take(self.outline.cursor.index() + 1).rev();
        let outer = above.filter(|row| {
            let is_outer = row.depth < depth;
            depth = depth.min(row.depth);
            is_outer
        });
        Vec::from_iter(outer.map(|row| &*row.item.name)).into_iter().rev().collect()
    }

    fn next_kind(&mut self) {
        let Some(index) = &self.index else { return };
        let current = self.tree.filter.kinds.pop_first();
        let present = |kind: &TargetKind| index.graph().targets.iter().any(|target| target.kind == *kind);
        self.tree
            .filter
            .kinds
            .extend(TargetKind::ALL.into_iter().filter(|kind| Some(*kind) > current).find(present));
    }

    fn row(&self, row: &Row<RowKey, analysis::Row>, width: usize, scene: &Scene) -> Text {
        let item = &row.item;
        let edges = item.edges.iter().map(|(kind, _)| kind.name()).collect::<Vec<_>>().join(", ");
        let (name, kind) = match (item.node, &self.index) {
            (Node::Directory(total), _) => (
                Text::of(Role::Heading, scene.short_path(Path::new(&*item.name)) + "/"),
                Text::dim(total.to_string()),
            ),
            (Node::Target(id), Some(index)) => {
                let target = &index.graph()[id];
                (scene.target_name(&target.name), target_details::kind(target))
            }
            _ => (Text::dim(&item.name), Text::default()),
        };
        let cycle = Text::of(Role::Warning, if item.fold == Fold::Cycle { "cycle" } else { "" });
        let note = Text::join([cycle, Text::of(Role::Value, edges), kind], " · ");
        row.lead().then(self.search.mark(name)).spread(note, width)
    }
}

impl Page for Targets {
    fn rebuild(&mut self, scene: &Scene) {
        scene.update_index(&mut self.index);
        let Some(index) = &self.index else { return self.outline.replace(Vec::new()) };
        let searching = !self.search.is_empty();
        self.drawn =
            Filter { hide_tests: !self.shows_all(), hide_utilities: !self.shows_all(), ..Filter::default() };
        let hide = !self.shows_all() && !searching;
        let kinds = std::mem::take(&mut self.tree.filter.kinds);
        let hide_utilities = hide && !kinds.contains(&TargetKind::Utility);
        let query = self.search.text.clone();
        self.tree.filter = Filter { query, kinds, hide_tests: hide, hide_utilities, ..Filter::default() };
        self.listed = index.targets(&self.tree.filter).len();
        self.tree.by_directory = !searching && self.by_directory.unwrap_or(!self.has_few());
        self.outline.folds().for_each(|(key, open)| self.tree.set_open(*key, open));
        let rows = self.tree.rows(index).into_iter().map(|item| {
            let open = matches!(item.fold, Fold::Open | Fold::Closed).then_some(item.fold == Fold::Open);
            Row { key: item.key, depth: item.depth, open, item }
        });
        self.outline.replace(rows.collect());
        self.diagram = self.diagram.take().and_then(|diagram| diagram.refreshed(index, &self.drawn));
    }

    fn search(&self) -> &Search {
        &self.search
    }

    fn search_mut(&mut self) -> &mut Search {
        &mut self.search
    }

    fn searched(&mut self, scene: &Scene) {
        let selected = self.selected_name();
        self.diagram = None;
        self.rebuild(scene);
        if !self.search.is_empty() {
            let tops: Vec<_> =
                self.outline.rows.iter().enumerate().filter(|(_, row)| row.depth == 0).collect();
            let names: Vec<_> = tops.iter().map(|(_, row)| Haystack::new(&row.item.name, "")).collect();
            let best = self.search.query.search(&names).first().map_or(0, |best| tops[*best].0);
            self.outline.select(best);
        } else if let Some(name) = selected {
            self.reveal(&name, scene);
        }
    }

    fn reveal(&mut self, name: &str, scene: &Scene) {
        let Some((id, index)) = scene.index().and_then(|index| Some((index.graph().find(name)?, index)))
        else {
            return;
        };
        self.search.set("");
        self.diagram = None;
        self.rebuild(scene);
        if !index.targets(&self.tree.filter).contains(&id) {
            self.show_all = Some(true);
            self.tree.filter.kinds.clear();
            self.rebuild(scene);
        }
        let mut rest = if self.tree.by_directory { index.directory(id) } else { Path::new("") };
        let mut start = 0;
        for depth in 0.. {
            let mut rows =
                self.outline.rows.iter().enumerate().skip(start).filter(|(_, row)| row.depth == depth);
            let found = rows.find(|(_, row)| match row.item.node {
                Node::Directory(_) => rest.starts_with(&*row.item.name),
                node => node == Node::Target(id),
            });
            let Some((at, row)) = found else { break };
            if row.item.node == Node::Target(id) {
                return self.outline.select(at);
            }
            (start, rest) = (at, rest.strip_prefix(&*row.item.name).unwrap_or(rest));
            self.outline.set_open(row.key, true);
            self.rebuild(scene);
        }
    }

    fn act(&mut self, action: Action, scene: &Scene) -> Option<Command> {
        let index = self.index.clone()?;
        match (action, &mut self.diagram) {
            (Action::Why, _) => return self.selected().map(|(_, id)| target_details::ask_why(index, id)),
            (Action::BuildTarget, _) => return Some(Command::PickTarget(self.selected_name()?.to_string())),
            (Action::Advanced, _) => self.show_all = Some(!self.shows_all()),
            (Action::Back, Some(diagram)) => {
                let centre = diagram.centre_name().to_owned();
                self.diagram = None;
                if self.selected_name().as_deref() != Some(&centre) {
                    self.reveal(&centre, scene);
                }
            }
            (_, Some(diagram)) => {
                diagram.act(action, &index, &self.drawn);
                return None;
            }
            (Action::Diagram | Action::Accept, None) => match self.selected() {
                Some((_, id)) => self.diagram = Some(Neighbourhood::around(id, &index, &self.drawn)),
                None => drop(self.outline.step(Action::Accept)),
            },
            (Action::Reverse, None) => {
                self.tree.direction = match self.tree.direction {
                    Direction::Dependencies => Direction::Dependants,
                    Direction::Dependants => Direction::Dependencies,
                };
            }
            (Action::Kind, None) => self.next_kind(),
            (Action::ByDirectory, None) => {
                self.by_directory = Some(!self.tree.by_directory);
                self.searched(scene);
            }
            _ if self.outline.step(action) => {}
            _ => return None,
        }
        self.rebuild(scene);
        None
    }

    fn click(&mut self, row: usize) -> bool {
        match &mut self.diagram {
            Some(diagram) => diagram.click(row),
            None => self.outline.click(row),
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect, scene: &Scene) {
        let Some(index) = &self.index else {
            let inside = canvas.frame(area, self.search.title("Targets"), Text::default());
            return self.outline.draw(canvas, inside, scene.why_no_targets(), |_, _| Text::default());
        };
        if let Some(diagram) = &self.diagram {
            return diagram.draw(canvas, area, index, scene);
        }
        let title = match self.tree.direction {
            Direction::Dependencies => "Targets → what they use",
            Direction::Dependants => "Targets ← what uses them",
        };
        let total = index.graph().targets.len();
        let kind = self.tree.filter.kinds.first().map_or("", |kind| kind.label());
        let number =
            if self.listed == total { count(total, "target") } else { format!("{} of {total}", self.listed) };
        let unlinked = if index.graph().links_unknown { "links not known yet" } else { "" };
        let note = Text::join(
            [Text::of(Role::Warning, unlinked), Text::of(Role::Value, kind), Text::dim(number)],
            " · ",
        );
        let inside = canvas.frame(area, self.search.title(title), note);
        self.outline.draw(
            canvas,
            inside,
            Text::dim("No target is listed. ")
                .then(scene.hint(Action::Advanced, "shows tests and utilities, "))
                .then(scene.hint(Action::Kind, "another type.")),
            |row, width| self.row(row, width, scene),
        );
    }

    fn details(&self, scene: &Scene) -> Option<Document> {
        let index = self.index.as_ref()?;
        if self.diagram.is_some() {
            return None;
        }
        let row = self.outline.item()?;
        let mut details = Document::new(&*row.name);
        for (kind, at) in &row.edges {
            let text = Text::of(Role::Value, kind.name()).and(Role::Text, " edge");
            details.add(0, text.then(scene.place(" at ", at.as_ref())), at.as_ref());
        }
        match row.node {
            Node::Directory(total) => {
                details.line(Text::plain(format!("{} in and below it", count(total, "target"))));
                let directory = self.selected_directory();
                let inside = index
                    .targets(&self.tree.filter)
                    .into_iter()
                    .filter(|id| index.directory(*id).starts_with(&directory));
                for target in inside.take(target_details::MOST_LISTED).map(|id| &index.graph()[id]) {
                    details.item(
                        scene
                            .target_name(&target.name)
                            .and(Role::Text, "  ")
                            .then(target_details::kind(target)),
                    );
                }
            }
            Node::Text => details.line(Text::dim("A library name, path or flag that is not a target.")),
            Node::Target(id) => target_details::describe(&mut details, index, id, scene),
        }
        Some(details)
    }

    fn hints(&self, _: &Scene) -> Vec<Hint> {
        match (&self.index, &self.diagram) {
            (None, _) => vec![(Action::Confirm, "")],
            (_, Some(_)) => vec![
                (Action::Diagram, "centre"),
                (Action::Unstage, "retrace"),
                (Action::Back, "tree"),
                (Action::Why, ""),
                (Action::Advanced, "tests"),
            ],
            _ => [Action::Diagram, Action::Reverse, Action::Why, Action::Kind, Action::Search]
                .map(|action| (action, ""))
                .into_iter()
                .chain([(Action::Advanced, "tests"), (Action::ByDirectory, "")])
                .collect(),
        }
    }

    fn is_nested(&self) -> bool {
        self.diagram.is_some()
    }

    fn scope(&self) -> Option<Scope> {
        Some(Scope::Targets)
    }
}

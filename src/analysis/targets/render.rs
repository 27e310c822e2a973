//! A part of the graph as a DOT or Mermaid drawing.

use std::collections::VecDeque;
use std::fmt::Write;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Direction, Filter, Index, Step};
use crate::model::text::printable;
use crate::model::{EdgeKind, Graph, Location, TargetId, TargetKind};

/// Some targets, the libraries that they name, and the edges between them.
#[derive(Clone, Debug, Default)]
pub struct Drawing {
    /// The id is `None` for a library name, path or flag.
    pub nodes: Vec<(Arc<str>, Option<TargetId>)>,
    pub arrows: Vec<Arrow>,
    places: FxHashMap<(Arc<str>, Option<TargetId>), usize>,
}

/// From a target to what it depends on, as places in [`Drawing::nodes`].
#[derive(Clone, Debug)]
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub kind: EdgeKind,
    pub at: Option<Location>,
}

impl Drawing {
    /// `roots`, and whatever is at most `max_depth` edges away from them.
    pub fn around(
        index: &Index,
        roots: &[TargetId],
        direction: Direction,
        filter: &Filter,
        max_depth: usize,
    ) -> Self {
        let mut drawing = Self::default();
        let place = |&id: &TargetId| (id, drawing.place(&index.graph()[id].name, Some(id)), 0);
        let mut queue: VecDeque<_> = roots.iter().map(place).collect();
        while let Some((id, near, depth)) = queue.pop_front().filter(|(_, _, depth)| *depth < max_depth) {
            for neighbour in index.neighbours(id, direction, filter) {
                let known = drawing.nodes.len();
                let far = drawing.place(&neighbour.name, neighbour.target);
                queue.extend(neighbour.target.filter(|_| far == known).map(|id| (id, far, depth + 1)));
                let (from, to) = if direction == Direction::Dependencies { (near, far) } else { (far, near) };
                drawing.arrows.extend(neighbour.edges.into_iter().map(|(kind, at)| Arrow {
                    from,
                    to,
                    kind,
                    at,
                }));
            }
        }
        drawing
    }

    pub fn of_path(graph: &Graph, steps: &[Step]) -> Self {
        let mut drawing = Self::default();
        for Step { from, edge } in steps {
            let (from, to) =
                (drawing.place(&graph[*from].name, Some(*from)), drawing.place(&edge.name, edge.target));
            drawing.arrows.push(Arrow { from, to, kind: edge.kind, at: edge.at.clone() });
        }
        drawing
    }

    fn place(&mut self, name: &Arc<str>, target: Option<TargetId>) -> usize {
        *self.places.entry((name.clone(), target)).or_insert_with(|| {
            self.nodes.push((name.clone(), target));
            self.nodes.len() - 1
        })
    }

    pub fn dot(&self, graph: &Graph) -> String {
        let mut text = String::from("digraph targets {\n  rankdir=LR;\n  node [fontname=\"sans-serif\"];\n");
        for (place, (name, target)) in self.nodes.iter().enumerate() {
            let label = printable(name).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
            let shape = match target.map(|id| graph[id].kind) {
                Some(TargetKind::Executable) => "ellipse",
                Some(TargetKind::SharedLibrary | TargetKind::ModuleLibrary) => "box3d",
                Some(TargetKind::StaticLibrary | TargetKind::UnknownLibrary) => "box",
                Some(TargetKind::ObjectLibrary) => "folder",
                Some(TargetKind::InterfaceLibrary) => "note",
                Some(TargetKind::Utility) => "hexagon",
                None => "plaintext",
            };
            let style = if target.is_some_and(|id| graph[id].imported) { ", style=dashed" } else { "" };
            _ = writeln!(text, "  n{place} [label=\"{label}\", shape={shape}{style}];");
        }
        for Arrow { from, to, kind, .. } in &self.arrows {
            let style = match kind {
                EdgeKind::Public | EdgeKind::Private => "solid",
                EdgeKind::Interface => "dashed",
                EdgeKind::Objects => "bold",
                EdgeKind::Order => "dotted",
            };
            _ = writeln!(text, "  n{from} -> n{to} [label=\"{}\", style={style}];", kind.name());
        }
        text + "}\n"
    }

    pub fn mermaid(&self, graph: &Graph) -> String {
        let mut text = String::from("flowchart LR\n");
        for (place, (name, target)) in self.nodes.iter().enumerate() {
            // Labels are read as HTML and Markdown, so all but the plainest characters become entities.
            let mut label = String::new();
            for c in printable(name).chars() {
                if c.is_alphanumeric() || "_-+./: ".contains(c) {
                    label.push(c);
                } else {
                    _ = write!(label, "#{};", u32::from(c));
                }
            }
            let (open, close) = match target.map(|id| graph[id].kind) {
                Some(TargetKind::Executable) => ("([", "])"),
                Some(TargetKind::SharedLibrary | TargetKind::ModuleLibrary) => ("[[", "]]"),
                Some(TargetKind::StaticLibrary | TargetKind::UnknownLibrary) => ("[", "]"),
                Some(TargetKind::ObjectLibrary) => ("[/", "/]"),
                Some(TargetKind::InterfaceLibrary) => ("(", ")"),
                Some(TargetKind::Utility) => ("{{", "}}"),
                None => (">", "]"),
            };
            _ = writeln!(text, "  n{place}{open}\"{label}\"{close}");
        }
        for Arrow { from, to, kind, .. } in &self.arrows {
            let line = match kind {
                EdgeKind::Public | EdgeKind::Private => "-->",
                EdgeKind::Interface | EdgeKind::Order => "-.->",
                EdgeKind::Objects => "==>",
            };
            _ = writeln!(text, "  n{from} {line}|{}| n{to}", kind.name());
        }
        text
    }
}

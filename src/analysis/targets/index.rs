//! A graph made ready for browsing: its edges in both directions and its targets in order.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::anyhow;
use rustc_hash::FxHashMap;

use super::Filter;
use crate::model::text::nearest;
use crate::model::{EdgeKind, Graph, Location, TargetId};

/// Built once for each graph, in time linear in its size.
#[derive(Debug)]
pub struct Index {
    graph: Arc<Graph>,
    source_dir: PathBuf,
    /// For each target, the edges that lead to it: their owner, and their place among its edges.
    incoming: Vec<Vec<(TargetId, u32)>>,
    sorted: Vec<TargetId>,
    tests: Vec<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    #[default]
    Dependencies,
    Dependants,
}

/// The other end of one or more edges.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Neighbour {
    pub name: Arc<str>,
    /// `None` for a library name, path or flag.
    pub target: Option<TargetId>,
    /// Each edge between the two, with the line that made it.
    pub edges: Vec<(EdgeKind, Option<Location>)>,
}

impl Neighbour {
    /// The kinds of its edges, as in `private, objects`.
    pub fn kinds(&self) -> String {
        self.edges.iter().map(|(kind, _)| kind.name()).collect::<Vec<_>>().join(", ")
    }

    pub fn at(&self) -> Option<&Location> {
        self.edges.iter().find_map(|(_, at)| at.as_ref())
    }
}

impl Index {
    pub fn new(graph: Arc<Graph>, source_dir: &Path) -> Self {
        let mut sorted: Vec<_> = graph.ids().collect();
        sorted.sort_by(|&a, &b| graph[a].name.cmp(&graph[b].name));
        let mut incoming = vec![Vec::new(); graph.targets.len()];
        for &owner in &sorted {
            for (place, edge) in graph[owner].edges.iter().enumerate() {
                if let Some(target) = edge.target {
                    incoming[target.index()].push((owner, place as u32));
                }
            }
        }
        let mut index =
            Self { graph, source_dir: source_dir.to_owned(), incoming, sorted, tests: Vec::new() };
        let is_test =
            |id| names_a_test(&index.graph[id].name) || names_a_test(&index.directory(id).to_string_lossy());
        index.tests = index.graph.ids().map(is_test).collect();
        index
    }

    pub fn graph(&self) -> &Arc<Graph> {
        &self.graph
    }

    pub fn source_dir(&self) -> &Path {
        &self.source_dir
    }

    /// The target's directory, relative to the source directory if it lies under it.
    pub fn directory(&self, id: TargetId) -> &Path {
        let directory = &self.graph[id].directory;
        directory.strip_prefix(&self.source_dir).unwrap_or(directory)
    }

    /// Whether the target's name or directory marks it as a test or benchmark.
    pub fn is_test(&self, id: TargetId) -> bool {
        self.tests[id.index()]
    }

    /// The targets that `filter` shows and its query matches, in order of name.
    pub fn targets(&self, filter: &Filter) -> Vec<TargetId> {
        let query = filter.query.to_lowercase();
        let words: Vec<_> = query.split_whitespace().collect();
        let matches = |name: &str| {
            words.is_empty() || {
                let name = name.to_lowercase();
                words.iter().all(|word| name.contains(word))
            }
        };
        let mut by_alias = vec![false; self.sorted.len()];
        for (alias, id) in self.graph.aliases.iter().flatten() {
            by_alias[id.index()] |= matches(alias);
        }
        let wanted = |&id: &TargetId| {
            filter.lists(self.graph[id].kind)
                && filter.shows(self, id)
                && (by_alias[id.index()] || matches(&self.graph[id].name))
        };
        self.sorted.iter().copied().filter(wanted).collect()
    }

    /// The other names of a target.
    pub fn aliases(&self, id: TargetId) -> Vec<&str> {
        let aliases = self.graph.aliases.iter().flatten();
        aliases.filter(|(_, target)| **target == id).map(|(alias, _)| alias.as_str()).collect()
    }

    /// Dependencies come in the project's order, dependants in order of name.
    pub fn neighbours(&self, id: TargetId, direction: Direction, filter: &Filter) -> Vec<Neighbour> {
        let mut found: Vec<Neighbour> = Vec::new();
        let mut places = FxHashMap::default();
        for (name, target, kind, at) in self.shown_edges(id, direction, filter) {
            let place = *places.entry((name, target)).or_insert_with(|| {
                found.push(Neighbour { name: name.clone(), target, edges: Vec::new() });
                found.len() - 1
            });
            let edges = &mut found[place].edges;
            if edges.iter().all(|(known, _)| *known != kind) {
                edges.push((kind, at.clone()));
            }
        }
        found
    }

    pub fn has_neighbours(&self, id: TargetId, direction: Direction, filter: &Filter) -> bool {
        self.shown_edges(id, direction, filter).next().is_some()
    }

    fn shown_edges<'a>(
        &'a self,
        id: TargetId,
        direction: Direction,
        filter: &'a Filter,
    ) -> impl Iterator<Item = (&'a Arc<str>, Option<TargetId>, EdgeKind, &'a Option<Location>)> {
        let (outgoing, incoming) = match direction {
            Direction::Dependencies => (&self.graph[id].edges[..], &[][..]),
            Direction::Dependants => (&[][..], &self.incoming[id.index()][..]),
        };
        let outgoing = outgoing.iter().map(|edge| (&edge.name, edge.target, edge.kind, &edge.at));
        let incoming = incoming.iter().map(|&(owner, place)| {
            let edge = &self.graph[owner].edges[place as usize];
            (&self.graph[owner].name, Some(owner), edge.kind, &edge.at)
        });
        outgoing.chain(incoming).filter(move |&(_, target, kind, _)| {
            !(filter.hide_order && kind == EdgeKind::Order)
                && target.map_or(!filter.hide_imported, |target| filter.shows(self, target))
        })
    }
}

/// The target with this name, alias or file name. The error suggests the nearest name.
pub fn lookup(graph: &Graph, name: &str) -> anyhow::Result<TargetId> {
    let by_file =
        || graph.ids().find(|&id| !graph[id].imported && builds_file(graph[id].file.as_deref(), name));
    graph.find(name).or_else(by_file).ok_or_else(|| {
        let aliases = graph.aliases.iter().flatten().map(|(alias, _)| alias.as_str());
        match nearest(name, graph.targets.iter().map(|target| &*target.name).chain(aliases)) {
            Some(meant) => anyhow!("there is no target `{name}`; did you mean `{meant}`?"),
            None => anyhow!("there is no target `{name}` in this configuration"),
        }
    })
}

/// `libx.so` also stands for `libx.so.1.2`.
fn builds_file(file: Option<&str>, name: &str) -> bool {
    let version = file.and_then(|file| file.strip_prefix(name));
    version.is_some_and(|rest| rest.is_empty() || name.contains('.') && rest.starts_with('.'))
}

fn names_a_test(text: &str) -> bool {
    const WORDS: [&str; 8] =
        ["test", "tests", "testing", "unittest", "unittests", "benchmark", "benchmarks", "fuzzer"];
    text.split(|c: char| !c.is_ascii_alphabetic()).any(|word| {
        WORDS.iter().any(|known| word.eq_ignore_ascii_case(known))
            || word.ends_with("Test")
            || word.ends_with("Tests")
    })
}

//! Direct links from `cmake --graphviz`, for releases whose File API has none.

use std::sync::Arc;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Builder, is_archive, is_manual, is_marker, library_name};
use crate::model::{Edge, EdgeKind, Target, TargetKind};

#[derive(Default)]
pub struct Drawing {
    nodes: Vec<Node>,
    /// From, to and kind. `Public` also stands for objects and build order, which are drawn alike.
    edges: Vec<(usize, usize, EdgeKind)>,
}

struct Node {
    name: String,
    aliases: Vec<String>,
    /// `None` for a plain library, a flag, or an imported library of unknown type.
    kind: Option<TargetKind>,
}

impl Drawing {
    pub fn parse(dot: &[u8]) -> Self {
        let (mut drawing, mut numbers) = (Self::default(), FxHashMap::default());
        let dot = dot.to_str_lossy();
        for (id, rest) in dot.lines().filter_map(|line| line.strip_prefix("    \"")?.split_once("\" ")) {
            if let Some(node) = node(rest) {
                numbers.insert(id, drawing.nodes.len());
                drawing.nodes.push(node);
            } else if let Some((to, style)) =
                rest.strip_prefix("-> \"").and_then(|rest| rest.split_once("\" "))
            {
                let kind = match style {
                    _ if style.starts_with("[ style = dotted") => EdgeKind::Private,
                    _ if style.starts_with("[ style = dashed") => EdgeKind::Interface,
                    _ => EdgeKind::Public,
                };
                drawing
                    .edges
                    .extend(numbers.get(id).zip(numbers.get(to)).map(|(&from, &to)| (from, to, kind)));
            }
        }
        drawing
    }
}

fn node(text: &str) -> Option<Node> {
    let (label, shape) =
        text.strip_prefix("[ label = \"")?.strip_suffix(" ];")?.rsplit_once("\", shape = ")?;
    let label = label.replace("\\\"", "\"");
    let mut names = label.split("\\n(").map(str::to_owned);
    let name = names.next()?;
    let kind = match shape {
        "egg" => Some(TargetKind::Executable),
        "octagon" => Some(TargetKind::StaticLibrary),
        "doubleoctagon" => Some(TargetKind::SharedLibrary),
        "tripleoctagon" => Some(TargetKind::ModuleLibrary),
        "pentagon" => Some(TargetKind::InterfaceLibrary),
        "hexagon" => Some(TargetKind::ObjectLibrary),
        "box" => Some(TargetKind::Utility),
        // CMake insists that such a name is a target.
        _ => (name.contains("::") && !name.starts_with(['/', '-'])).then_some(TargetKind::UnknownLibrary),
    };
    Some(Node { name, aliases: names.map(|alias| alias.trim_end_matches(')').into()).collect(), kind })
}

impl Builder<'_> {
    pub fn link_by_graphviz(&mut self, drawing: &Drawing, multi_config: bool) {
        let mut by_name: FxHashMap<Arc<str>, usize> =
            self.targets.iter().enumerate().map(|(index, target)| (target.name.clone(), index)).collect();
        let has_links: FxHashSet<usize> = drawing.edges.iter().map(|edge| edge.0).collect();
        let mut indexes = Vec::with_capacity(drawing.nodes.len());
        for (number, node) in drawing.nodes.iter().enumerate() {
            let kind = node.kind.or(has_links.contains(&number).then_some(TargetKind::UnknownLibrary));
            let index = kind.map(|kind| {
                *by_name.entry(node.name.as_str().into()).or_insert_with(|| self.add_abstract(node, kind))
            });
            indexes.push(index);
        }
        let places: Vec<FxHashMap<usize, Option<usize>>> = (self.raw.iter())
            .map(|raw| {
                let linked = raw.dependencies.iter().filter(|it| !is_manual(raw, it));
                linked.filter_map(|it| Some((*self.by_id.get(it.id.as_deref()?)?, it.backtrace))).collect()
            })
            .collect();
        for &(from, to, kind) in &drawing.edges {
            let (Some(from), node, to) = (indexes[from], &drawing.nodes[to], indexes[to]) else { continue };
            // A link that an interface repeats is drawn like a public one.
            let owner = &self.targets[from];
            let is_repeated = kind == EdgeKind::Public
                && match owner.imported {
                    true => !matches!(node.kind, Some(TargetKind::Utility | TargetKind::Executable)),
                    false => owner.kind == TargetKind::InterfaceLibrary && self.is_public_link(from, node),
                };
            let kind = if is_repeated { EdgeKind::Interface } else { kind };
            if is_marker(&node.name)
                || to == Some(from)
                || (kind == EdgeKind::Public && !self.is_public_link(from, node))
                || (multi_config && kind != EdgeKind::Interface && self.is_off_link_line(from, node, to))
            {
                continue;
            }
            let edge = to.map_or_else(
                || Edge::new(node.name.as_str().into(), None, kind),
                |to| self.edge_to(to, kind),
            );
            let place = places.get(from).zip(to).and_then(|(places, to)| *places.get(&to)?);
            let at = self.raw.get(from).and_then(|raw| self.location(raw, place));
            let link_only = kind == EdgeKind::Private && is_archive(self.targets[from].kind);
            self.targets[from].edges_mut().push(Edge { at, link_only, ..edge });
        }
        for from in 0..self.targets.len() {
            let added =
                self.properties(&self.targets[from].name).into_iter().flat_map(|it| it.dependencies.items());
            for &to in added.filter_map(|name| by_name.get(&*name.to_str_lossy())) {
                let edge = self.edge_to(to, EdgeKind::Order);
                self.targets[from].edges_mut().push(edge);
            }
        }
    }

    /// Adds an imported target, an interface library without sources, or a helper of the generator's.
    fn add_abstract(&mut self, node: &Node, kind: TargetKind) -> usize {
        let own = self.properties(&node.name);
        let directory = own.map_or_else(|| self.paths.source.clone(), |it| it.source_dir.to_path());
        let target = Target::new(node.name.as_str().into(), kind, directory.into());
        self.targets.push(Target { imported: own.is_none() && kind != TargetKind::Utility, ..target });
        self.targets.len() - 1
    }

    /// Tells a public link from bundled objects and from build order.
    fn is_public_link(&self, from: usize, to: &Node) -> bool {
        let Some(properties) = self.properties(&self.targets[from].name) else { return false };
        let is_among = |name: &[u8]| to.aliases.iter().chain([&to.name]).any(|it| it.as_bytes() == name);
        let mut interface = properties.interface_links.split(|byte| b";,<>".contains(byte));
        // A name can follow a colon, as in `$<BUILD_INTERFACE:name>`.
        let after_colon = |word: &[u8]| word.split_once_str(":").is_some_and(|(_, name)| is_among(name));
        let is_named = interface.any(|word| is_among(word) || after_colon(word));
        // A name that a generator expression computes is a link, unless there is another explanation.
        let is_library = !matches!(
            to.kind,
            Some(TargetKind::ObjectLibrary | TargetKind::Executable | TargetKind::Utility)
        );
        let is_computed = ["TARGET_PROPERTY:", "GENEX_EVAL:", "JOIN:"]
            .iter()
            .any(|it| properties.interface_links.contains_str(it));
        // A flag or a file can be nothing else.
        let is_link = to.kind.is_none() || is_computed && is_library;
        is_named || is_link && !properties.dependencies.split_str(";").any(is_among)
    }

    /// Graphviz draws the links of all configurations together; a link line shows those of this one.
    fn is_off_link_line(&self, from: usize, node: &Node, to: Option<usize>) -> bool {
        let Some(raw) = self.raw.get(from).filter(|raw| raw.link.is_some()) else { return false };
        let file = to.map_or(Some(&node.name), |to| self.targets[to].file.as_ref());
        let mut line = raw.fragments("libraries").map(|it| library_name(&it.fragment));
        file.is_some_and(|file| !line.any(|name| name == library_name(file)))
    }
}

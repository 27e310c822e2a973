//! Puts what was worked out about each target into the shared model.

use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::expression::{Role, Scope};
use super::links::Link;
use super::reach::Interest;
use super::{Generator, Usage};
use crate::eval::machine::Site;
use crate::eval::path;
use crate::eval::project::{self, TargetIndex};
use crate::eval::symbols::sym;
use crate::eval::value::Val;
use crate::model::{Edge, EdgeKind, Graph, Location, Target, TargetId, TargetKind, is_on};

/// What the targets of a graph have in common.
struct Parts<'a> {
    names: Vec<Arc<str>>,
    libraries: FxHashMap<&'a [u8], Arc<str>>,
    /// For each directory: its path, and whether the default build leaves it out.
    directories: Vec<(Arc<Path>, bool)>,
    /// For each target, the place of the edge to it among those being made.
    places: Vec<usize>,
    /// The last edges that were nothing but an order, with that order.
    waiting: (&'a [(TargetIndex, Site)], Arc<Vec<Edge>>),
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn graph(&mut self) -> Graph {
        let mut parts = Parts {
            names: self.m.project.targets.iter().map(|target| target.name.to_str_lossy().into()).collect(),
            libraries: FxHashMap::default(),
            directories: Vec::new(),
            waiting: Default::default(),
            places: vec![usize::MAX; self.facts.len()],
        };
        for directory in &self.m.project.directories {
            let excluded = |parent: usize| {
                parts.directories[parent].1 || is_on(&directory.properties.raw(sym::EXCLUDE_FROM_ALL))
            };
            parts
                .directories
                .push((directory.source.to_path_lossy().into(), directory.parent.is_some_and(excluded)));
        }
        let targets = self.reported_targets().map(|target| self.model_target(target, &mut parts)).collect();
        let mut graph = Graph::new(self.configuration.lossy().into_owned(), targets);
        let local = self.m.project.directories.iter().flat_map(|directory| &directory.local_names);
        let names = local.map(|(name, (named, _))| (name, named)).chain(&self.m.project.names);
        let aliases = names.filter(|(_, named)| named.is_alias);
        graph.aliases = Some(
            aliases.map(|(name, named)| (self.m.memory.symbols.string(*name), id(named.target))).collect(),
        );
        graph.lists_unused = true;
        graph
    }

    fn model_target(&mut self, index: TargetIndex, parts: &mut Parts<'a>) -> Target {
        let project::Target { kind, imported, directory, site, .. } = *self.target(index);
        let (folder, folder_excluded) = parts.directories[directory].clone();
        let mut target = Target::new(parts.names[index].clone(), kind, folder);
        (target.imported, target.declared) = (imported, self.telling_location(site));
        let compiled =
            self.sources(index).iter().filter(|source| source.language.is_some() && !source.automatic);
        target.sources = compiled.map(|source| text(source.path)).collect();
        target.edges = self.edges(index, parts);

        let excluded = match self.property(index, sym::EXCLUDE_FROM_ALL) {
            Some(flag) => is_on(self.expand(Val::new(flag), Scope::free(directory, Some(index)), site).0),
            None => folder_excluded,
        };
        target.in_all = Some(self.is_built(index) && !excluded);
        if imported {
            let chosen = self.imported_configuration(index).filter(|chosen| !chosen.location.is_empty());
            target.file = chosen.map(|chosen| text(chosen.location));
        } else if self.compiles(index) {
            target.object_directory =
                Some(self.per_configuration(self.support_directory(index)).to_path_lossy().into());
            if kind != TargetKind::ObjectLibrary
                && let Ok(artifact) = self.artifact(index)
            {
                target.file = Some(text(path::file_name(artifact.path)));
                target.artifact = Some(artifact.path.to_path_lossy().into());
            }
            if self.is_linked(index) {
                target.link_options = self.link_options(index);
            }
        }
        target.properties = self.shown_properties(index);
        target
    }

    /// The call in the running file, which says more than a line in a helper function does.
    fn telling_location(&self, site: Site) -> Option<Location> {
        self.m.location(self.m.outermost_call(site)?)
    }

    fn edges(&mut self, index: TargetIndex, parts: &mut Parts<'a>) -> Arc<Vec<Edge>> {
        let (links, interface) = (self.links(index), self.interface(index, index));
        let mut edges: Vec<Edge> = Vec::with_capacity(links.link.len().max(interface.link.len()));
        let mut last_place = (Site::default(), None);
        let mut locate = |this: &Self, site| {
            if last_place.0 != site {
                last_place = (site, this.telling_location(site));
            }
            last_place.1.clone()
        };
        let mut library_places = FxHashMap::default();
        let mut edge_for = |this: &Self, link: &Link<'a>, kind, edges: &mut Vec<Edge>| {
            let target = link.target.map(id);
            let place = match link.target {
                Some(linked) => &mut parts.places[linked],
                None => library_places.entry(link.name).or_insert(usize::MAX),
            };
            // A place left over from an earlier target points to some other edge, or past the end.
            if edges.get(*place).is_none_or(|edge| edge.target != target) {
                *place = edges.len();
                let name = match link.target {
                    Some(linked) => parts.names[linked].clone(),
                    None => parts
                        .libraries
                        .entry(link.name)
                        .or_insert_with(|| link.name.to_str_lossy().into())
                        .clone(),
                };
                edges.push(Edge { at: locate(this, link.site), ..Edge::new(name, target, kind) });
            }
            edges[*place].whole_archive |= link.whole_archive;
            *place
        };
        for link in links.link {
            edge_for(self, link, EdgeKind::Private, &mut edges);
        }
        for link in interface.link {
            let place = edge_for(self, link, EdgeKind::Interface, &mut edges);
            edges[place].link_only = true;
        }
        for link in interface.compile {
            let place = edge_for(self, link, EdgeKind::Interface, &mut edges);
            let edge = &mut edges[place];
            (edge.link_only, edge.kind) =
                (false, if edge.kind == EdgeKind::Interface { edge.kind } else { EdgeKind::Public });
        }
        self.apply_link_overrides(index, &mut edges);

        let in_sources =
            self.sources(index).iter().filter_map(|source| Some((source.object_of?, source.site, false)));
        let mut bundled: Vec<_> = in_sources.collect();
        if self.is_linked(index) && self.compiles(index) {
            let mut on_link_line = links.objects.to_vec();
            for provider in self.providers(index, Usage::Link, Interest::Objects) {
                on_link_line.extend(self.interface(provider, index).objects);
            }
            bundled.extend(on_link_line.into_iter().map(|(owner, site)| (owner, site, true)));
        }
        let mut seen = FxHashSet::default();
        bundled.retain(|(owner, ..)| seen.insert(*owner));
        let only_order = Some(self.facts[index].order).filter(|_| edges.is_empty() && bundled.is_empty());
        if only_order.is_some_and(|order| std::ptr::eq(order, parts.waiting.0)) {
            return Arc::clone(&parts.waiting.1);
        }
        let objects =
            bundled.into_iter().map(|(owner, site, link_only)| (owner, site, link_only, EdgeKind::Objects));
        let order = self
            .reported_order(index)
            .into_iter()
            .map(|(needed, site)| (needed, site, false, EdgeKind::Order));
        edges.reserve_exact(objects.len() + order.len());
        for (target, site, link_only, kind) in objects.chain(order) {
            edges.push(Edge {
                at: locate(self, site),
                link_only,
                ..Edge::new(parts.names[target].clone(), Some(id(target)), kind)
            });
        }
        let edges = Arc::new(edges);
        if let Some(order) = only_order {
            parts.waiting = (order, Arc::clone(&edges));
        }
        edges
    }

    /// `LINK_LIBRARY_OVERRIDE` changes the feature that a library is linked with.
    fn apply_link_overrides(&mut self, index: TargetIndex, edges: &mut [Edge]) {
        let name = self.names.LINK_LIBRARY_OVERRIDE;
        let Some(list) = self.property(index, name) else { return };
        let project::Target { site, directory, .. } = *self.target(index);
        let list = self.expand(Val::new(list), self.scope(index, index, name, Role::LinkDirectories), site).0;
        let mut words = list.split(|byte| matches!(byte, b',' | b';'));
        let whole = words.next() == Some(b"WHOLE_ARCHIVE");
        for library in
            words.map(|name| self.find(name, directory).map_or(name, |target| self.target(target).name))
        {
            edges
                .iter_mut()
                .filter(|edge| edge.name.as_bytes() == library)
                .for_each(|edge| edge.whole_archive = whole);
        }
    }

    fn link_options(&mut self, index: TargetIndex) -> Vec<String> {
        let by_configuration = self.m.compose(&[b"LINK_FLAGS_", self.upper_configuration]);
        let mut options = Vec::new();
        for name in [sym::LINK_FLAGS, by_configuration] {
            let flags = self.property(index, name).unwrap_or_default();
            options.extend(
                shlex::bytes::split(flags)
                    .unwrap_or_else(|| vec![flags.to_vec()])
                    .iter()
                    .map(|flag| text(flag)),
            );
        }
        let usage = if self.target(index).policies.is_new(99) { Usage::Link } else { Usage::Compile };
        let inherited = self.providers(index, usage, sym::INTERFACE_LINK_OPTIONS).into_iter();
        let mut seen = FxHashSet::default();
        for (owner, name) in [(index, sym::LINK_OPTIONS)]
            .into_iter()
            .chain(inherited.map(|owner| (owner, sym::INTERFACE_LINK_OPTIONS)))
        {
            for entry in self.entries(owner, name) {
                let list =
                    self.expand(entry.text, self.scope(index, owner, name, Role::LinkOptions), entry.site).0;
                if list.contains_str("SHELL:")
                    && self.m.arena.items(Val::new(list)).any(|option| has_inner_shell(&option))
                {
                    let text = format!(
                        "Target {} has SHELL: among the words of a LINKER: option",
                        self.quoted_name(index)
                    );
                    self.error(self.target(index).site, entry.text.flow, text);
                }
                let new = self.m.arena.items(Val::new(list)).filter(|option| seen.insert(option.text));
                options.extend(new.map(|option| text(option.strip_prefix(b"SHELL:").unwrap_or(&option))));
            }
        }
        options
    }

    /// The properties that decide what a target exports, or where it is imported from.
    fn shown_properties(&self, index: TargetIndex) -> Vec<(String, String)> {
        let (target, names, symbols) = (self.target(index), self.names, &self.m.memory.symbols);
        if !target.imported && !self.is_linked(index) && target.kind != TargetKind::ObjectLibrary {
            return Vec::new();
        }
        let visibility =
            [names.C_VISIBILITY_PRESET, names.CXX_VISIBILITY_PRESET, names.VISIBILITY_INLINES_HIDDEN];
        let is_shown = |name| match target.imported {
            true => ["IMPORTED_LOCATION", "IMPORTED_IMPLIB", "IMPORTED_CONFIGURATIONS"]
                .iter()
                .any(|start| symbols.name(name).starts_with(start.as_bytes())),
            false => {
                visibility.contains(&name)
                    || name == sym::ENABLE_EXPORTS
                    || name == names.WINDOWS_EXPORT_ALL_SYMBOLS && self.has_dlls
            }
        };
        let shown = target.properties.iter().filter(|(name, _)| is_shown(*name));
        shown.map(|(name, value)| (symbols.string(name), text(&value))).collect()
    }
}

fn has_inner_shell(option: &[u8]) -> bool {
    option
        .strip_prefix(b"LINKER:")
        .and_then(|words| words.get(1..))
        .is_some_and(|rest| rest.contains_str("SHELL:"))
}

fn id(target: TargetIndex) -> TargetId {
    TargetId(target as u32)
}

fn text(bytes: &[u8]) -> String {
    bytes.to_str_lossy().into_owned()
}

//! Building the target graph from the code model.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::graphviz::Drawing;
use super::{Reply, schema};
use crate::cmake::report::{Properties, Report};
use crate::model::{Cache, Edge, EdgeKind, Graph, Location, Target, TargetId, TargetKind, WholeArchive};
use crate::sys::normalize;

impl Reply<'_> {
    /// `None` if the reply has no code model.
    pub fn graph(&self, cache: &Cache, report: Option<&Report>, dot: Option<&[u8]>) -> Result<Option<Graph>> {
        let Some(name) = self.object("codemodel", 2) else { return Ok(None) };
        let model: schema::Codemodel = self.read(name)?;
        let has_links = model.version.minor >= 9;
        let drawn = dot.filter(|_| !has_links && report.is_some()).map(Drawing::parse);
        let default = cache.get("CMAKE_DEFAULT_BUILD_TYPE").map(|entry| entry.value.to_string());
        let named = model.configurations.iter().find(|it| Some(&it.name) == default.as_ref());
        let Some(configuration) = named.or(model.configurations.first()) else { return Ok(None) };
        let files: Vec<_> = configuration.targets.iter().chain(&configuration.abstract_targets).collect();
        let raw = self.read_targets(&files)?;

        let mut builder = Builder::new(&model.paths, &raw, report);
        if has_links {
            (0..raw.len()).for_each(|index| builder.link_by_codemodel(index));
        } else if let Some(drawing) = &drawn {
            builder.link_by_graphviz(drawing, model.configurations.len() > 1);
        }
        builder.bundle_objects();
        (0..raw.len()).for_each(|index| builder.mark_whole_archives(index));
        builder.targets.iter_mut().for_each(|target| target.edges_mut().shrink_to_fit());
        let mut graph = Graph::new(configuration.name.clone(), builder.targets);
        graph.lists_unused = has_links;
        graph.links_unknown = !has_links && drawn.is_none();
        Ok(Some(graph))
    }

    /// A large project has thousands of these files, so every core reads some.
    fn read_targets(&self, files: &[&schema::TargetFile]) -> Result<Vec<schema::Target>> {
        let cores = crate::sys::cores();
        let read = |share: &[&schema::TargetFile]| -> Result<Vec<schema::Target>> {
            share.iter().map(|file| self.read(&file.json_file)).collect()
        };
        std::thread::scope(|scope| {
            let shares = files.chunks(files.len().div_ceil(cores).max(64));
            let readers: Vec<_> = shares.map(|share| scope.spawn(move || read(share))).collect();
            let mut targets = Vec::with_capacity(files.len());
            for reader in readers {
                let share = reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
                targets.extend(share.into_iter().filter(|target| !target.is_generator_provided));
            }
            Ok(targets)
        })
    }
}

pub(super) struct Builder<'a> {
    pub paths: &'a schema::Paths,
    pub raw: &'a [schema::Target],
    report: Option<&'a Report>,
    pub by_id: FxHashMap<&'a str, usize>,
    /// In the order of `raw`, followed by those that only Graphviz knows.
    pub targets: Vec<Target>,
    files: FxHashMap<&'a Path, Arc<Path>>,
}

impl<'a> Builder<'a> {
    fn new(paths: &'a schema::Paths, raw: &'a [schema::Target], report: Option<&'a Report>) -> Self {
        let by_id = raw.iter().enumerate().map(|(index, target)| (&*target.id, index)).collect();
        let mut builder =
            Self { paths, raw, report, by_id, targets: Vec::new(), files: FxHashMap::default() };
        builder.targets = raw.iter().map(|target| builder.target(target)).collect();
        builder
    }

    fn target(&mut self, raw: &'a schema::Target) -> Target {
        let compiled = raw.sources.iter().filter(|source| source.compile_group_index.is_some());
        let sources = compiled.map(|source| self.absolute(&source.path).to_string_lossy().into_owned());
        let sources: Vec<_> = sources.filter(|path| !is_cmakes_own(path)).collect();
        // Of the flags that no command is known for, the report tells which are the target's own.
        let flags =
            self.properties(&raw.name).filter(|_| raw.link.is_some()).map(|it| it.link_flags.to_string());
        let options = raw.fragments("flags").filter(|it| it.backtrace.is_some()).map(|it| &it.fragment);
        let link_options = flags.iter().chain(options).flat_map(|text| words(text)).collect();
        let location = raw.artifacts.first().map(|artifact| artifact.path.to_string_lossy().into_owned());
        let artifact =
            raw.artifacts.first().map(|artifact| normalize(&self.paths.build.join(&artifact.path)));
        let usual = self.paths.build.join(&raw.paths.build).join(format!("CMakeFiles/{}.dir", raw.name));
        let object_directory = (!sources.is_empty()).then(|| normalize(&usual));
        Target {
            imported: raw.imported,
            declared: self.location(raw, raw.backtrace),
            file: if raw.imported { location } else { raw.name_on_disk.clone() },
            artifact: artifact.filter(|_| !raw.imported && raw.kind != TargetKind::ObjectLibrary),
            object_directory,
            properties: self.properties(&raw.name).map(|it| it.exporting.clone()).unwrap_or_default(),
            sources,
            link_options,
            ..Target::new(raw.name.as_str().into(), raw.kind, self.shared(&raw.paths.source))
        }
    }

    fn link_by_codemodel(&mut self, index: usize) {
        let raw = &self.raw[index];
        let key = |it: &'a schema::Reference| it.id.as_deref().or(it.fragment.as_deref());
        let keys = |list: &'a [schema::Reference]| list.iter().filter_map(key).collect::<FxHashSet<_>>();
        let (linked, passed_on) = (keys(&raw.link_libraries), keys(&raw.interface_link_libraries));
        let compiled_with = keys(&raw.interface_compile_dependencies);
        let interface = self.properties(&raw.name).map(|it| it.interface_links.to_string());
        let mut seen = FxHashSet::default();
        for reference in raw.link_libraries.iter().chain(&raw.interface_link_libraries) {
            let Some(item) = key(reference).filter(|item| !is_marker(item) && seen.insert(*item)) else {
                continue;
            };
            let link_only = passed_on.contains(item)
                && match reference.id {
                    Some(_) => !compiled_with.contains(item),
                    // Only the property shows this of a plain library. An archive's are mostly private.
                    None => {
                        interface.as_ref().map_or(is_archive(raw.kind) && linked.contains(item), |text| {
                            text.contains(&format!("$<LINK_ONLY:{item}>"))
                                && !text.split(';').any(|it| it == item)
                        })
                    }
                };
            let kind = match (linked.contains(item), passed_on.contains(item) && !link_only) {
                (false, _) => EdgeKind::Interface,
                (true, true) => EdgeKind::Public,
                (true, false) => EdgeKind::Private,
            };
            let edge = self.edge_for(raw, reference, kind);
            self.targets[index].edges_mut().push(Edge { link_only, ..edge });
        }
        for reference in raw.order_dependencies.iter().filter(|it| is_manual(raw, it)) {
            let edge = self.edge_for(raw, reference, EdgeKind::Order);
            self.targets[index].edges_mut().push(edge);
        }
    }

    fn edge_for(&mut self, raw: &'a schema::Target, reference: &schema::Reference, kind: EdgeKind) -> Edge {
        let at = self.location(raw, reference.backtrace);
        let edge = match (&reference.id, &reference.fragment) {
            (Some(id), _) => match self.by_id.get(&**id) {
                Some(&to) => self.edge_to(to, kind),
                None => Edge::new(id.split("::@").next().unwrap_or(id).into(), None, kind),
            },
            (None, fragment) => Edge::new(fragment.as_deref().unwrap_or_default().into(), None, kind),
        };
        Edge { at, ..edge }
    }

    fn bundle_objects(&mut self) {
        let libraries = self.raw.iter().enumerate().filter(|(_, raw)| raw.kind == TargetKind::ObjectLibrary);
        let objects = libraries.flat_map(|(index, raw)| raw.artifacts.iter().map(move |file| (file, index)));
        let owners: FxHashMap<PathBuf, usize> =
            objects.map(|(file, index)| (normalize(&self.paths.build.join(&file.path)), index)).collect();
        // The objects of other libraries are not listed, so those go by where they are.
        let folders = self.targets.iter().enumerate();
        let folders: FxHashMap<_, _> =
            folders.filter_map(|(index, it)| Some((it.object_directory.clone()?, index))).collect();
        let owner = |file: PathBuf| {
            let is_object = file.extension().is_some_and(|it| it == "o" || it == "obj");
            owners
                .get(&file)
                .or_else(|| file.ancestors().take_while(|_| is_object).find_map(|it| folders.get(it)))
        };
        for (from, raw) in self.raw.iter().enumerate() {
            let mut seen = FxHashSet::from_iter([from]);
            for source in raw.sources.iter().filter(|source| source.compile_group_index.is_none()) {
                if let Some(&to) = owner(self.absolute(&source.path)).filter(|to| seen.insert(**to)) {
                    let edge = Edge {
                        at: self.location(raw, source.backtrace),
                        ..self.edge_to(to, EdgeKind::Objects)
                    };
                    self.targets[from].edges_mut().push(edge);
                }
            }
            // An imported library has neither artifacts nor a folder.
            let linked = raw.link_libraries.iter().filter(|_| raw.kind != TargetKind::ObjectLibrary);
            for reference in raw.object_dependencies.iter().chain(linked) {
                let to = reference.id.as_deref().and_then(|id| self.by_id.get(id)).copied();
                let is_imported =
                    |to: &usize| self.raw[*to].imported && self.raw[*to].kind == TargetKind::ObjectLibrary;
                if to.filter(is_imported).is_some_and(|to| seen.insert(to)) {
                    let edge = self.edge_for(raw, reference, EdgeKind::Objects);
                    self.targets[from].edges_mut().push(edge);
                }
            }
        }
    }

    fn mark_whole_archives(&mut self, index: usize) {
        let mut line = WholeArchive::default();
        let items = self.raw[index].fragments("libraries").map(|it| it.fragment.trim_matches('"'));
        let whole: FxHashSet<_> = items.filter(|item| line.takes(item)).map(library_name).collect();
        for position in 0..if whole.is_empty() { 0 } else { self.targets[index].edges.len() } {
            let edge = &self.targets[index].edges[position];
            let file =
                edge.target.and_then(|to| self.targets[to.index()].file.as_deref()).unwrap_or(&edge.name);
            let is_whole = edge.kind.is_link() && whole.contains(library_name(file));
            self.targets[index].edges_mut()[position].whole_archive = is_whole;
        }
    }

    pub fn edge_to(&self, to: usize, kind: EdgeKind) -> Edge {
        Edge::new(self.targets[to].name.clone(), Some(TargetId(to as u32)), kind)
    }

    pub fn properties(&self, target: &str) -> Option<&'a Properties> {
        self.report?.targets.get(target)
    }

    /// The outermost call in the file that the backtrace starts from: a wrapper's caller, not the wrapper.
    pub fn location(&mut self, raw: &'a schema::Target, backtrace: Option<usize>) -> Option<Location> {
        let graph = &raw.backtrace_graph;
        let chain = std::iter::successors(graph.nodes.get(backtrace?), |node| graph.nodes.get(node.parent?));
        let calls =
            chain.take(graph.nodes.len()).map_while(|node| Some((node.file, node.line?.try_into().ok()?)));
        let (file, line) = calls.last()?;
        Some(Location { file: self.shared(graph.files.get(file)?), line })
    }

    fn shared(&mut self, path: &'a Path) -> Arc<Path> {
        self.files.entry(path).or_insert_with(|| normalize(&self.paths.source.join(path)).into()).clone()
    }

    fn absolute(&self, path: &Path) -> PathBuf {
        normalize(&self.paths.source.join(path))
    }
}

pub(super) fn is_archive(kind: TargetKind) -> bool {
    matches!(kind, TargetKind::StaticLibrary | TargetKind::ObjectLibrary)
}

/// Whether the item only opens or closes a `$<LINK_GROUP>` or a `$<LINK_LIBRARY>`.
pub(super) fn is_marker(item: &str) -> bool {
    item.starts_with("<LINK_") || item.starts_with("</LINK_")
}

/// What `m`, `-lm` and `/usr/lib/libm.so.6` have in common.
pub(super) fn library_name(item: &str) -> &str {
    let file = item.trim_matches('"').rsplit('/').next().unwrap_or(item);
    let name = file.strip_prefix("-l").unwrap_or(file);
    let name = name.split_once(".so").map_or(name.trim_end_matches(".a"), |(stem, _)| stem);
    name.trim_start_matches("lib")
}

pub(super) fn is_manual(raw: &schema::Target, reference: &schema::Reference) -> bool {
    let graph = &raw.backtrace_graph;
    let command = || graph.commands.get(graph.nodes.get(reference.backtrace?)?.command?);
    command().is_some_and(|name| name.trim_start_matches('_').eq_ignore_ascii_case("add_dependencies"))
}

/// Whether CMake made this source for a unity build or a precompiled header.
fn is_cmakes_own(path: &str) -> bool {
    path.contains("/CMakeFiles/") && (path.contains("/cmake_pch") || path.contains(".dir/Unity/"))
}

fn words(fragment: &str) -> Vec<String> {
    shlex::split(fragment).unwrap_or_else(|| vec![fragment.into()])
}

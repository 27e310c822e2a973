//! The targets of one configuration and the direct edges between them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Location;

/// An index into [`Graph::targets`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TargetId(pub u32);

impl TargetId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// Empty without a build type. For a multi-configuration generator, the default one.
    pub configuration: String,
    /// Imported targets are local to a directory, so their names can repeat.
    pub targets: Vec<Target>,
    /// `None` from CMake, which does not report them.
    pub aliases: Option<BTreeMap<String, TargetId>>,
    /// Whether imported targets and interface libraries that nothing links are listed. Before
    /// 4.2, CMake does not report them.
    pub lists_unused: bool,
    /// The direct links are not known, so none are listed: an old CMake ran without `--graphviz`.
    pub links_unknown: bool,
    by_name: FxHashMap<Arc<str>, TargetId>,
}

impl Graph {
    pub fn new(configuration: String, targets: Vec<Target>) -> Self {
        let ids = (0..targets.len() as u32).rev().map(TargetId);
        let by_name = ids.map(|id| (targets[id.index()].name.clone(), id)).collect();
        Self { configuration, targets, by_name, ..Self::default() }
    }

    /// The target with this name or alias.
    pub fn find(&self, name: &str) -> Option<TargetId> {
        self.by_name.get(name).or_else(|| self.aliases.as_ref()?.get(name)).copied()
    }

    pub fn ids(&self) -> impl Iterator<Item = TargetId> + use<> {
        (0..self.targets.len() as u32).map(TargetId)
    }

    /// The targets that the default build makes, if it is known which ones it asks for.
    pub fn default_build(&self) -> Option<Vec<TargetId>> {
        if self.links_unknown {
            return None;
        }
        // A target's interface links are needed only once something links that target.
        let mut pending = Vec::new();
        for id in self.ids().filter(|&id| !self[id].imported) {
            if self[id].in_all? {
                pending.push((id, false));
            }
        }
        let mut seen = vec![[false; 2]; self.targets.len()];
        while let Some((id, linked)) = pending.pop() {
            if std::mem::replace(&mut seen[id.index()][usize::from(linked)], true) {
                continue;
            }
            let needed = self[id].edges.iter().filter(|edge| linked || edge.kind != EdgeKind::Interface);
            pending.extend(needed.filter_map(|edge| Some((edge.target?, edge.kind.is_link()))));
        }
        Some(self.ids().filter(|id| seen[id.index()].contains(&true)).collect())
    }

    /// How many sources the default build compiles.
    pub fn default_sources(&self) -> Option<usize> {
        Some(self.default_build()?.into_iter().map(|id| self[id].sources.len()).sum())
    }
}

impl std::ops::Index<TargetId> for Graph {
    type Output = Target;

    fn index(&self, id: TargetId) -> &Target {
        &self.targets[id.index()]
    }
}

#[derive(Clone, Debug)]
pub struct Target {
    pub name: Arc<str>,
    pub kind: TargetKind,
    pub imported: bool,
    /// The source directory that made it, absolute.
    pub directory: Arc<Path>,
    pub declared: Option<Location>,
    /// The name of the file that it builds; for an imported target, its location.
    pub file: Option<String>,
    /// Where that file is built, absolute.
    pub artifact: Option<PathBuf>,
    /// The directory under which its object files are built, absolute.
    pub object_directory: Option<PathBuf>,
    /// Absolute paths of the sources that it compiles itself: no headers and no foreign objects.
    pub sources: Vec<String>,
    /// Shared, since thousands of targets can wait for the same hundred.
    pub edges: Arc<Vec<Edge>>,
    /// Linker flags of its own and those that it inherits, without the `CMAKE_*_FLAGS` ones.
    pub link_options: Vec<String>,
    /// Whether the default build asks for it by itself, rather than through a dependant.
    pub in_all: Option<bool>,
    /// The properties that decide what it exports or where it is imported from, where known.
    pub properties: Vec<(String, String)>,
}

impl Target {
    pub fn new(name: Arc<str>, kind: TargetKind, directory: Arc<Path>) -> Self {
        Self {
            name,
            kind,
            directory,
            imported: false,
            declared: None,
            file: None,
            artifact: None,
            object_directory: None,
            sources: Vec::new(),
            edges: Arc::default(),
            link_options: Vec::new(),
            in_all: None,
            properties: Vec::new(),
        }
    }

    pub fn edges_mut(&mut self) -> &mut Vec<Edge> {
        Arc::make_mut(&mut self.edges)
    }

    /// Its direct links, of any visibility.
    pub fn links(&self) -> impl Iterator<Item = &Edge> + Clone {
        self.edges.iter().filter(|edge| edge.kind.is_link())
    }

    /// The object libraries whose objects are among its inputs.
    pub fn objects(&self) -> impl Iterator<Item = &Edge> + Clone {
        self.edges.iter().filter(|edge| edge.kind == EdgeKind::Objects)
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

/// Follows the items of a link line, in order, to tell which archives the linker takes whole.
#[derive(Default)]
pub struct WholeArchive {
    on: bool,
    next_only: bool,
}

impl WholeArchive {
    /// Whether `item` is a library that the flags before it have the linker take whole.
    pub fn takes(&mut self, item: &str) -> bool {
        if !item.starts_with('-') && !item.starts_with("LINKER:") || item.starts_with("-l") {
            return std::mem::take(&mut self.next_only) || self.on;
        }
        for word in item.split([',', ' ', ':']) {
            self.next_only = word == "-force_load";
            match word.trim_start_matches('-') {
                "whole-archive" | "all_load" | "allextract" => self.on = true,
                "no-whole-archive" | "noall_load" | "defaultextract" | "pop-state" => self.on = false,
                _ => {}
            }
        }
        false
    }
}

/// The File API's target types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, serde::Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum TargetKind {
    Executable,
    StaticLibrary,
    SharedLibrary,
    ModuleLibrary,
    ObjectLibrary,
    InterfaceLibrary,
    UnknownLibrary,
    Utility,
}

impl TargetKind {
    pub const ALL: [Self; 8] = [
        Self::Executable,
        Self::StaticLibrary,
        Self::SharedLibrary,
        Self::ModuleLibrary,
        Self::ObjectLibrary,
        Self::InterfaceLibrary,
        Self::UnknownLibrary,
        Self::Utility,
    ];

    /// One word, for people.
    pub fn label(self) -> &'static str {
        match self {
            Self::Executable => "executable",
            Self::StaticLibrary => "static",
            Self::SharedLibrary => "shared",
            Self::ModuleLibrary => "module",
            Self::ObjectLibrary => "object",
            Self::InterfaceLibrary => "interface",
            Self::UnknownLibrary => "unknown",
            Self::Utility => "utility",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Executable => "EXECUTABLE",
            Self::StaticLibrary => "STATIC_LIBRARY",
            Self::SharedLibrary => "SHARED_LIBRARY",
            Self::ModuleLibrary => "MODULE_LIBRARY",
            Self::ObjectLibrary => "OBJECT_LIBRARY",
            Self::InterfaceLibrary => "INTERFACE_LIBRARY",
            Self::UnknownLibrary => "UNKNOWN_LIBRARY",
            Self::Utility => "UTILITY",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The target's real name, never an alias; or a library name, path or flag as written.
    pub name: Arc<str>,
    pub target: Option<TargetId>,
    pub kind: EdgeKind,
    /// Linked through `$<LINK_LIBRARY:WHOLE_ARCHIVE,...>`, or between flags to that effect.
    pub whole_archive: bool,
    /// Passed on to dependants for linking only, as an archive's private links usually are. For
    /// objects: they are named among the libraries rather than the sources.
    pub link_only: bool,
    pub at: Option<Location>,
}

impl Edge {
    pub fn new(name: Arc<str>, target: Option<TargetId>, kind: EdgeKind) -> Self {
        Self { name, target, kind, whole_archive: false, link_only: false, at: None }
    }

    /// Whether it is on the link line of whatever links its owner.
    pub fn is_passed_on(&self) -> bool {
        self.link_only || matches!(self.kind, EdgeKind::Public | EdgeKind::Interface)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum EdgeKind {
    Public,
    Private,
    Interface,
    /// The objects of that object library are among this target's inputs, however they got there.
    Objects,
    /// `add_dependencies`, or a custom command that runs that target.
    Order,
}

impl EdgeKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Public => "public",
            Self::Private => "private",
            Self::Interface => "interface",
            Self::Objects => "objects",
            Self::Order => "order",
        }
    }

    pub fn is_link(self) -> bool {
        matches!(self, Self::Public | Self::Private | Self::Interface)
    }
}

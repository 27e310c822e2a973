//! The targets of one configuration and the direct edges between them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Location;

/// An index into [`Graph::targets`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TargetId(pub u32);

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
    by_name: FxHashMap<Arc<str>, TargetId>,
}

impl Graph {
    pub fn new(configuration: String, targets: Vec<Target>) -> Self {
        let ids = (0..targets.len() as u32).rev().map(TargetId);
        let by_name = ids.map(|id| (targets[id.0 as usize].name.clone(), id)).collect();
        Self { configuration, targets, by_name, ..Self::default() }
    }

    /// The target with this name or alias.
    pub fn find(&self, name: &str) -> Option<TargetId> {
        self.by_name.get(name).or_else(|| self.aliases.as_ref()?.get(name)).copied()
    }

    pub fn ids(&self) -> impl Iterator<Item = TargetId> + use<> {
        (0..self.targets.len() as u32).map(TargetId)
    }
}

impl std::ops::Index<TargetId> for Graph {
    type Output = Target;

    fn index(&self, id: TargetId) -> &Target {
        &self.targets[id.0 as usize]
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
    /// Absolute paths of the sources that it compiles itself: no headers and no foreign objects.
    pub sources: Vec<String>,
    pub edges: Vec<Edge>,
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
            sources: Vec::new(),
            edges: Vec::new(),
            link_options: Vec::new(),
            in_all: None,
            properties: Vec::new(),
        }
    }

    /// Its direct links, of any visibility.
    pub fn links(&self) -> impl Iterator<Item = &Edge> {
        self.edges.iter().filter(|edge| edge.kind.is_link())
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
    /// Linked through `$<LINK_LIBRARY:WHOLE_ARCHIVE,...>`.
    pub whole_archive: bool,
    pub at: Option<Location>,
}

impl Edge {
    pub fn new(name: Arc<str>, target: Option<TargetId>, kind: EdgeKind) -> Self {
        Self { name, target, kind, whole_archive: false, at: None }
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
    /// `add_dependencies`.
    Order,
}

impl EdgeKind {
    pub fn is_link(self) -> bool {
        matches!(self, Self::Public | Self::Private | Self::Interface)
    }
}

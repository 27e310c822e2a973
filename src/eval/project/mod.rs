//! What the project's commands have declared so far: directories, targets and their properties.

mod properties;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use self::properties::{Owner, Properties, Write};
use super::machine::{Policies, Site};
use super::symbols::Sym;
use super::trace::GuardId;
use super::value::Val;
use crate::model::TargetKind;

#[derive(Default)]
pub struct Project<'a> {
    /// The top one first, each after its parent.
    pub directories: Vec<Directory<'a>>,
    /// In the order of creation, imported ones included.
    pub targets: Vec<Target<'a>>,
    /// Targets and aliases that every directory sees.
    pub names: FxHashMap<Sym, Named>,
    pub global: Properties<'a>,
    /// Source files that a custom command makes or that were marked GENERATED, by collapsed path.
    pub generated: FxHashMap<&'a [u8], DirectoryId>,
    /// Commands that only the generate step acts on.
    pub rules: Vec<Rule<'a>>,
    pub common: Arc<Common<'a>>,
    /// The names in the latest `add_dependencies`.
    pub last_needed: &'a [Val<'a>],
    /// Directories by source path, and by binary path.
    pub by_path: FxHashMap<&'a [u8], DirectoryId>,
}

/// What any command may go by, and few change.
#[derive(Clone, Default, PartialEq)]
pub struct Common<'a> {
    /// In the order in which they were enabled.
    pub languages: Vec<&'a [u8]>,
    /// From `define_property`, by scope word and name.
    pub definitions: FxHashMap<(&'a [u8], Sym), Definition<'a>>,
}

pub type DirectoryId = usize;
pub type TargetIndex = usize;

#[derive(Clone, Copy)]
pub struct Named {
    pub target: TargetIndex,
    pub is_alias: bool,
}

#[derive(Clone, Default)]
pub struct Directory<'a> {
    pub parent: Option<DirectoryId>,
    pub children: Vec<DirectoryId>,
    pub source: &'a [u8],
    pub binary: &'a [u8],
    pub properties: Properties<'a>,
    pub targets: Vec<TargetIndex>,
    /// Imported targets and their aliases that only this directory and its later children see,
    /// each with the number of directories that existed when it was made.
    pub local_names: FxHashMap<Sym, (Named, usize)>,
    /// The properties of source files, by collapsed path under the source directory.
    pub sources: Arc<FxHashMap<&'a [u8], Properties<'a>>>,
    pub tests: Arc<FxHashMap<&'a [u8], Properties<'a>>>,
    pub test_names: Vec<&'a [u8]>,
    /// As they stood at its end.
    pub policies: Policies,
    /// NEW for each of them that it has set itself.
    pub own_policies: Policies,
}

#[derive(Clone)]
pub struct Target<'a> {
    pub name: &'a [u8],
    pub kind: TargetKind,
    pub imported: bool,
    pub directory: DirectoryId,
    pub site: Site,
    pub guard: GuardId,
    pub policies: Policies,
    /// SOURCES, LINK_LIBRARIES and the like hold their text as written, with expressions.
    pub properties: Properties<'a>,
    /// Which command wrote which part of a list property, in order.
    pub spans: Vec<Span>,
    /// From `add_dependencies`.
    pub dependencies: Vec<(&'a [Val<'a>], Site)>,
    /// Whether `target_link_libraries` was called with keywords; `None` before the first call.
    pub keyword_links: Option<bool>,
    pub file_sets: Vec<FileSet<'a>>,
}

/// What commands may know of any target, whichever directory made it.
#[derive(Clone, Copy, PartialEq)]
pub struct Outline<'a> {
    pub name: &'a [u8],
    pub kind: TargetKind,
    pub imported: bool,
    pub has_file_sets: bool,
    /// The paths of its directory.
    pub source: &'a [u8],
    pub binary: &'a [u8],
}

/// What one call added to a file set.
#[derive(Clone, Copy)]
pub struct FileSet<'a> {
    pub name: &'a [u8],
    /// Its type without the final S, as it starts the names of properties.
    pub stem: &'static str,
    /// Whether the target itself gets the set, and whether its users do.
    pub own: bool,
    pub shared: bool,
    pub files: Val<'a>,
    pub site: Site,
}

impl FileSet<'_> {
    /// Whether the arguments of an `install` name it.
    pub fn is_named_in(&self, args: &[Val]) -> bool {
        args.windows(2).any(|pair| pair[0].is("FILE_SET") && pair[1].text == self.name)
    }
}

#[derive(Clone, Copy)]
pub struct Span {
    pub property: Sym,
    /// Where this command's part ends in the property's text.
    pub end: u32,
    pub site: Site,
    /// The calling directory, in which the names of linked targets are looked up.
    pub directory: u32,
}

#[derive(Clone, Copy)]
pub struct Rule<'a> {
    pub kind: RuleKind,
    pub directory: DirectoryId,
    /// The command's arguments as it received them.
    pub args: &'a [Val<'a>],
    pub site: Site,
    pub policies: Policies,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleKind {
    CustomCommand,
    CustomTarget,
    Test,
    Install,
    Export,
    /// `file(GENERATE ...)`.
    GenerateFile,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Definition<'a> {
    pub inherited: bool,
    pub brief: Val<'a>,
    pub full: Val<'a>,
    /// The variable that gives the property its first value on each new target.
    pub initialize_from: Option<Sym>,
}

impl<'a> Project<'a> {
    /// The target or alias that a name means in a directory.
    pub fn lookup(&self, name: Sym, directory: DirectoryId) -> Option<Named> {
        let (mut current, mut child) = (Some(directory), usize::MAX);
        while let Some(id) = current {
            let directory = &self.directories[id];
            match directory.local_names.get(&name) {
                Some(&(named, directories_then)) if directories_then <= child => return Some(named),
                _ => (current, child) = (directory.parent, id),
            }
        }
        self.names.get(&name).copied()
    }

    pub fn outline(&self, index: TargetIndex) -> Outline<'a> {
        let Target { name, kind, imported, directory, ref file_sets, .. } = self.targets[index];
        let Directory { source, binary, .. } = self.directories[directory];
        Outline { name, kind, imported, has_file_sets: !file_sets.is_empty(), source, binary }
    }

    /// Makes a directory known by its paths.
    pub fn register(&mut self, id: DirectoryId) {
        let Directory { source, binary, .. } = self.directories[id];
        self.by_path.entry(source).or_insert(id);
        self.by_path.insert(binary, id);
    }

    pub fn is_binary_directory(&self, path: &[u8]) -> bool {
        self.by_path.get(path).is_some_and(|id| self.directories[*id].binary == path)
    }

    /// The value or [`Val::UNSET`].
    #[inline]
    pub fn property(&self, owner: Owner<'a>, name: Sym) -> Val<'a> {
        let properties = match owner {
            Owner::Global => Some(&self.global),
            Owner::Directory(id) => Some(&self.directories[id].properties),
            Owner::Target(index) => Some(&self.targets[index].properties),
            Owner::Source(id, path) => self.directories[id].sources.get(path),
            Owner::Test(id, test) => self.directories[id].tests.get(test),
            Owner::Cache(_) | Owner::Other => None,
        };
        properties.map_or(Val::UNSET, |properties| properties.raw(name))
    }

    #[inline]
    pub fn set_property(&mut self, owner: Owner<'a>, name: Sym, value: Val<'a>) {
        let properties = match owner {
            Owner::Global => &mut self.global,
            Owner::Directory(id) => &mut self.directories[id].properties,
            Owner::Target(index) => &mut self.targets[index].properties,
            Owner::Source(id, path) => {
                Arc::make_mut(&mut self.directories[id].sources).entry(path).or_default()
            }
            Owner::Test(id, test) => Arc::make_mut(&mut self.directories[id].tests).entry(test).or_default(),
            Owner::Cache(_) | Owner::Other => return,
        };
        properties.set(name, value);
    }
}

impl<'a> Target<'a> {
    pub fn new(
        name: &'a [u8],
        kind: TargetKind,
        directory: DirectoryId,
        site: Site,
        policies: Policies,
    ) -> Self {
        Self {
            name,
            kind,
            imported: false,
            guard: GuardId::default(),
            directory,
            site,
            policies,
            properties: Properties::default(),
            spans: Vec::new(),
            dependencies: Vec::new(),
            keyword_links: None,
            file_sets: Vec::new(),
        }
    }

    /// A file set that its users need, and that the arguments of an `install` do not name.
    pub fn file_set_left_out(&self, args: &[Val]) -> Option<&'a [u8]> {
        self.file_sets.iter().find(|set| set.shared && !set.is_named_in(args)).map(|set| set.name)
    }

    /// The parts of SOURCES, LINK_LIBRARIES, LINK_OPTIONS or their INTERFACE twins, one for each
    /// command that wrote to it. Each is a list, and may hold expressions.
    pub fn entries(&self, property: Sym) -> impl Iterator<Item = (Val<'a>, Span)> + '_ {
        let whole = self.properties.get(property).unwrap_or_default();
        let mut start = 0;
        self.spans.iter().filter(move |span| span.property == property).map(move |span| {
            let part = whole.text.get(start..span.end as usize).unwrap_or_default();
            start = span.end as usize + usize::from(span.end > 0);
            (whole.with_text(part), *span)
        })
    }
}

//! Finds targets, properties and variables for the generate step.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::Generator;
use super::expression::{Role, Scope};
use crate::eval::machine::{Machine, Site};
use crate::eval::project::{DirectoryId, Named, Target, TargetIndex};
use crate::eval::symbols::{Sym, sym};
use crate::eval::value::Val;
use crate::model::text::nearest;
use crate::model::{TargetKind, is_on};

macro_rules! names {
    ($($name:ident)*) => {
        /// The symbols of properties that are read for every target or source.
        #[allow(non_snake_case)]
        #[derive(Clone, Copy)]
        pub struct Names { $(pub $name: Sym,)* }

        impl Names {
            pub fn new(m: &mut Machine<'_>) -> Self {
                Self { $($name: m.symbol(stringify!($name)),)* }
            }
        }
    };
}

names! {
    INTERFACE_LINK_LIBRARIES_DIRECT INTERFACE_LINK_LIBRARIES_DIRECT_EXCLUDE LINK_LIBRARIES_ONLY_TARGETS
    LINK_LIBRARY_OVERRIDE LINK_DEPENDS INTERFACE_LINK_DEPENDS INTERFACE_POSITION_INDEPENDENT_CODE
    UNITY_BUILD PRECOMPILE_HEADERS_REUSE_FROM AUTOMOC AUTOUIC AUTORCC VERIFY_INTERFACE_HEADER_SETS
    VERIFY_PRIVATE_HEADER_SETS LINK_LIBRARIES_STRATEGY INTERPROCEDURAL_OPTIMIZATION LINK_INTERFACE_LIBRARIES
    OBJECT_DEPENDS COMPILE_FLAGS LINKER_TYPE EXPORT_PROPERTIES VERSION SOVERSION
    C_VISIBILITY_PRESET CXX_VISIBILITY_PRESET VISIBILITY_INLINES_HIDDEN WINDOWS_EXPORT_ALL_SYMBOLS
    COMPATIBLE_INTERFACE_BOOL COMPATIBLE_INTERFACE_STRING COMPATIBLE_INTERFACE_NUMBER_MIN
    COMPATIBLE_INTERFACE_NUMBER_MAX TRANSITIVE_COMPILE_PROPERTIES TRANSITIVE_LINK_PROPERTIES
}

pub fn target_names<'a>(m: &Machine<'a>) -> FxHashMap<&'a [u8], Option<Named>> {
    let text = |name: Sym, named: Named| match named.is_alias {
        true => m.name(name).text,
        false => m.project.targets[named.target].name,
    };
    let global = m.project.names.iter().map(|(&name, &named)| (text(name, named), Some(named)));
    let local = m.project.directories.iter().flat_map(|directory| &directory.local_names);
    global.chain(local.map(|(&name, &(named, _))| (text(name, named), None))).collect()
}

pub fn properties_in_use(m: &Machine<'_>) -> Vec<bool> {
    let mut in_use = vec![false; m.memory.symbols.count()];
    m.project
        .targets
        .iter()
        .flat_map(|target| target.properties.names())
        .for_each(|name| in_use[name.index()] = true);
    in_use
}

/// One command's part of a list property.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub text: Val<'a>,
    pub site: Site,
    pub directory: DirectoryId,
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn target(&self, target: TargetIndex) -> &Target<'a> {
        &self.m.project.targets[target]
    }

    pub(super) fn targets(&self) -> std::ops::Range<TargetIndex> {
        0..self.facts.len()
    }

    pub(super) fn targets_where(&self, test: impl Fn(&Self, TargetIndex) -> bool) -> Vec<TargetIndex> {
        self.targets().filter(|&target| test(self, target)).collect()
    }

    pub(super) fn named(&self, name: &[u8], directory: DirectoryId) -> Option<Named> {
        self.target_names
            .get(name)?
            .or_else(|| self.m.project.lookup(self.m.memory.symbols.find(name)?, directory))
    }

    pub(super) fn find(&self, name: &[u8], directory: DirectoryId) -> Option<TargetIndex> {
        self.named(name, directory).map(|named| named.target)
    }

    /// Says that a name is no target's, with the one that may have been meant.
    pub(super) fn no_such_target(&self, name: &[u8]) -> String {
        // A broken project can miss thousands of targets, and each search reads every name.
        const SUGGESTIONS: usize = 20;
        let name = name.to_str_lossy();
        let known = self.target_names.keys().filter_map(|name| name.to_str().ok());
        match (self.shared.reported.len() < SUGGESTIONS).then(|| nearest(&name, known)).flatten() {
            Some(meant) => format!("there is no target \"{name}\"; did you mean \"{meant}\"?"),
            None => format!("there is no target \"{name}\""),
        }
    }

    /// Whether it is built here, from sources.
    pub(super) fn compiles(&self, target: TargetIndex) -> bool {
        let Target { imported, kind, .. } = *self.target(target);
        !imported
            && !matches!(
                kind,
                TargetKind::InterfaceLibrary | TargetKind::Utility | TargetKind::UnknownLibrary
            )
    }

    /// Whether the linker makes its file.
    pub(super) fn is_linked(&self, target: TargetIndex) -> bool {
        matches!(
            self.target(target).kind,
            TargetKind::Executable | TargetKind::SharedLibrary | TargetKind::ModuleLibrary
        )
    }

    pub(super) fn is_linkable(&mut self, target: TargetIndex) -> bool {
        match self.target(target).kind {
            TargetKind::Executable => self.flag(target, sym::ENABLE_EXPORTS),
            kind => kind != TargetKind::Utility,
        }
    }

    /// Whether the build system has rules for it.
    pub(super) fn is_built(&self, target: TargetIndex) -> bool {
        let Target { imported, kind, properties, file_sets, .. } = self.target(target);
        let has_files = || !properties.raw(sym::SOURCES).is_empty() || file_sets.iter().any(|set| set.own);
        !imported && (*kind != TargetKind::InterfaceLibrary || has_files())
    }

    /// Whether any target has this property.
    pub(super) fn is_in_use(&self, name: Sym) -> bool {
        self.properties_in_use.get(name.index()) == Some(&true)
    }

    /// A property that shapes the outcome.
    #[inline]
    pub(super) fn property(&mut self, target: TargetIndex, name: Sym) -> Option<&'a [u8]> {
        if !self.is_in_use(name) {
            return None;
        }
        let value = self.target(target).properties.raw(name);
        self.m.taint(value.flow);
        value.if_set().map(|value| value.text)
    }

    /// The same, for a name in several parts.
    pub(super) fn property_named(&mut self, target: TargetIndex, name: &[&[u8]]) -> Option<&'a [u8]> {
        let name = self.m.compose(name);
        self.property(target, name)
    }

    pub(super) fn flag(&mut self, target: TargetIndex, name: Sym) -> bool {
        self.property(target, name).is_some_and(is_on)
    }

    /// The parts of a list property, each with the command that wrote it.
    pub(super) fn entries(&mut self, target: TargetIndex, name: Sym) -> Vec<Entry<'a>> {
        if self.property(target, name).is_none_or(<[u8]>::is_empty) {
            return Vec::new();
        }
        let owner = self.target(target);
        let parts = owner.entries(name).map(|(text, span)| Entry {
            text,
            site: span.site,
            directory: span.directory as usize,
        });
        let mut entries: Vec<_> = parts.collect();
        if entries.is_empty() {
            entries.push(Entry {
                text: owner.properties.raw(name),
                site: owner.site,
                directory: owner.directory,
            });
        }
        entries
    }

    /// A variable as it stood at the end of a directory.
    pub(super) fn raw_variable(&mut self, directory: DirectoryId, name: &[&[u8]]) -> Val<'a> {
        let name = self.m.compose(name);
        self.m.variable_in(directory, name).unwrap_or(Val::UNSET)
    }

    /// The same, for one that shapes the outcome.
    pub(super) fn variable(&mut self, directory: DirectoryId, name: &[&[u8]]) -> Option<&'a [u8]> {
        let value = self.raw_variable(directory, name);
        self.m.taint(value.flow);
        value.if_set().map(|value| value.text)
    }

    /// The items of a list that are not empty.
    pub(super) fn items(&self, list: &'a [u8]) -> Vec<&'a [u8]> {
        self.m.arena.items(Val::new(list)).map(|item| item.text).collect()
    }

    /// The scope for a property of `owner`, as `head` is built.
    pub(super) fn scope(
        &self,
        head: TargetIndex,
        owner: TargetIndex,
        property: Sym,
        role: Role,
    ) -> Scope<'a> {
        // Link interfaces are read where they were written, other requirements where they are used.
        let directory = self.target(if matches!(role, Role::Links { .. }) { owner } else { head }).directory;
        Scope { current: Some(owner), property: Some(property), role, ..Scope::free(directory, Some(head)) }
    }

    pub(super) fn quoted_name(&self, target: TargetIndex) -> String {
        format!("\"{}\"", self.target(target).name.as_bstr())
    }
}

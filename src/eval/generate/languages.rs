//! The enabled languages: which files each compiles, and which one links a target.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::{Generator, Usage};
use crate::eval::number::leading_integer;
use crate::eval::project::TargetIndex;
use crate::eval::symbols::sym;
use crate::model::{TargetKind, is_on};

#[derive(Default)]
pub struct Table<'a> {
    by_extension: FxHashMap<&'a [u8], &'a [u8]>,
    all: Vec<Language<'a>>,
}

#[derive(Clone, Copy, Default)]
pub struct Language<'a> {
    pub name: &'a [u8],
    pub object_extension: &'a [u8],
    preference: i64,
    /// Whether an archive in this language decides the linker of what links it.
    propagates: bool,
}

impl<'a> Table<'a> {
    pub fn of_extension(&self, extension: &[u8]) -> Option<&'a [u8]> {
        self.by_extension.get(extension).copied()
    }

    pub fn get(&self, name: &[u8]) -> Language<'a> {
        self.all.iter().find(|language| language.name == name).copied().unwrap_or_default()
    }
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn read_platform(&mut self) {
        self.has_dlls =
            self.variable(0, &[b"CMAKE_IMPORT_LIBRARY_SUFFIX"]).is_some_and(|suffix| !suffix.is_empty());
        if self.m.version.at_least(4, 2)
            && self.variable(0, &[b"CMAKE_INTERMEDIATE_DIR_STRATEGY"]).is_some_and(|way| way != b"FULL")
        {
            let site = self.targets().next().map(|first| self.target(first).site);
            self.unknown(site.unwrap_or_default(), "short names for object directories are not modelled");
        }
        for name in self.m.project.common.languages.clone() {
            // A language may have been enabled in a subdirectory only.
            let mut directories = 0..self.m.project.directories.len();
            let Some(directory) = directories
                .find(|&id| self.variable(id, &[b"CMAKE_", name, b"_SOURCE_FILE_EXTENSIONS"]).is_some())
            else {
                continue;
            };
            let ends: [&[u8]; 4] = [
                b"_SOURCE_FILE_EXTENSIONS",
                b"_OUTPUT_EXTENSION",
                b"_LINKER_PREFERENCE",
                b"_LINKER_PREFERENCE_PROPAGATES",
            ];
            let [extensions, object_extension, preference, propagates] =
                ends.map(|end| self.variable(directory, &[b"CMAKE_", name, end]).unwrap_or_default());
            for extension in self.items(extensions) {
                self.languages.by_extension.insert(extension, name);
            }
            let preference = leading_integer(preference).unwrap_or(0);
            self.languages.all.push(Language {
                name,
                object_extension,
                preference,
                propagates: is_on(propagates),
            });
        }
        let names = self.names;
        let lists = [
            names.COMPATIBLE_INTERFACE_BOOL,
            names.COMPATIBLE_INTERFACE_STRING,
            names.COMPATIBLE_INTERFACE_NUMBER_MIN,
            names.COMPATIBLE_INTERFACE_NUMBER_MAX,
            names.TRANSITIVE_COMPILE_PROPERTIES,
            names.TRANSITIVE_LINK_PROPERTIES,
        ];
        let mut named = Vec::new();
        for list in lists.into_iter().filter(|&list| self.is_in_use(list)) {
            named.extend(
                self.targets()
                    .flat_map(|target| self.m.arena.items(self.target(target).properties.raw(list))),
            );
        }
        self.custom_usage_requirements = named.into_iter().map(|name| name.text).collect();
    }

    /// The languages that the target's own and bundled objects are compiled from.
    pub(super) fn object_languages(&mut self, target: TargetIndex) -> Vec<&'a [u8]> {
        let (mut found, mut last_owner) = (Vec::new(), None);
        for source in self.sources(target) {
            let owner = source.object_of.filter(|&owner| last_owner.replace(owner) != Some(owner));
            let foreign = owner.map(|owner| self.own_languages(owner));
            for language in foreign.into_iter().flatten().chain(source.language) {
                if !found.contains(&language) {
                    found.push(language);
                }
            }
        }
        found
    }

    /// The languages that the target compiles itself, or that an imported one says it holds.
    pub(super) fn own_languages(&mut self, target: TargetIndex) -> Vec<&'a [u8]> {
        if self.target(target).imported {
            let suffix = self.imported_configuration(target).map_or(&[][..], |chosen| chosen.suffix);
            let listed =
                |suffix| self.property_named(target, &[b"IMPORTED_LINK_INTERFACE_LANGUAGES", suffix]);
            let list = [suffix, b""].into_iter().find_map(listed);
            return self.items(list.unwrap_or_default());
        }
        let mut found = Vec::new();
        for language in self.sources(target).iter().filter_map(|source| source.language) {
            if !found.contains(&language) {
                found.push(language);
            }
        }
        found
    }

    /// The linker language without looking at links, for use while those are being read.
    pub(super) fn link_language_so_far(&mut self, target: TargetIndex) -> &'a [u8] {
        let forced = self.property(target, sym::LINKER_LANGUAGE).filter(|language| !language.is_empty());
        forced.or(self.facts[target].link_language).unwrap_or_default()
    }

    /// Empty if there is none.
    pub(super) fn link_language(&mut self, target: TargetIndex) -> &'a [u8] {
        let known = self.link_language_so_far(target);
        if !known.is_empty() || self.facts[target].link_language.is_some() || !self.compiles(target) {
            return known;
        }
        self.facts[target].link_language = Some(b"");
        let language = self.preferred_language(target);
        self.facts[target].link_language.insert(language)
    }

    /// The language that a target's objects and archives call for.
    pub(super) fn preferred_language(&mut self, target: TargetIndex) -> &'a [u8] {
        let own = self.object_languages(target).into_iter().map(|name| self.languages.get(name));
        let mut best = own.max_by_key(|language| language.preference);
        let outranks = |language: &Language, best: Option<Language>| {
            language.propagates && best.is_none_or(|best| language.preference > best.preference)
        };
        if self.languages.all.iter().any(|language| outranks(language, best)) {
            let starts = self.linked_targets(target, Usage::Link);
            for linked in self.walk(starts, target, Usage::Link) {
                let names = match (self.target(linked).kind, self.target(linked).imported) {
                    (TargetKind::StaticLibrary, true) => self.own_languages(linked),
                    (TargetKind::StaticLibrary, false) => self.object_languages(linked),
                    _ => continue,
                };
                for language in names.into_iter().map(|name| self.languages.get(name)) {
                    best = if outranks(&language, best) { Some(language) } else { best };
                }
            }
        }
        best.unwrap_or_default().name
    }

    /// Why a directory cannot compile a language with these settings of a target, if it cannot.
    pub(super) fn language_fault(
        &mut self,
        target: TargetIndex,
        language: &[u8],
        settings: [Option<&[u8]>; 3],
    ) -> Option<String> {
        let (directory, shown) = (self.target(target).directory, language.as_bstr());
        if self.variable(directory, &[b"CMAKE_", language, b"_COMPILE_OBJECT"]).is_none() {
            return Some(format!("has {shown} sources, but {shown} is not enabled in its directory"));
        }
        let [Some(standard), required, extensions] = settings else { return None };
        self.variable(directory, &[b"CMAKE_", language, b"_STANDARD_DEFAULT"])
            .filter(|default| !default.is_empty())?;
        let levels: &[i64] = match language {
            b"C" => &[90, 99, 11, 17, 23][..if self.m.version.at_least(3, 21) { 5 } else { 3 }],
            b"CXX" => &[98, 11, 14, 17, 20, 23, 26][..if self.m.version.at_least(3, 25) { 7 } else { 6 }],
            _ => return None,
        };
        let dialect: &[u8] = if extensions.is_none_or(is_on) { b"_EXTENSION" } else { b"_STANDARD" };
        let (number, standard) = (leading_integer(standard), standard.as_bstr());
        if required.is_some_and(is_on) {
            let flag =
                self.variable(directory, &[b"CMAKE_", language, standard, dialect, b"_COMPILE_OPTION"]);
            return flag
                .is_none()
                .then(|| format!("requires {shown}{standard}, which CMake cannot ask of this compiler"));
        }
        number
            .is_none_or(|number| !levels.contains(&number))
            .then(|| format!("has {shown}_STANDARD set to the invalid value \"{standard}\""))
    }
}

//! The file that a target builds or is imported from.

use bstr::ByteSlice;

use super::expression::Scope;
use super::{Generator, Memo};
use crate::eval::commands::string::has_expression;
use crate::eval::machine::{Stop, fail};
use crate::eval::path;
use crate::eval::project::{Target, TargetIndex};
use crate::eval::symbols::{Sym, sym};
use crate::eval::value::Val;
use crate::model::{TargetKind, is_on};

#[derive(Clone, Copy, Default)]
pub struct Artifact<'a> {
    /// Without a version.
    pub path: &'a [u8],
    pub prefix: &'a [u8],
    pub base: &'a [u8],
    pub suffix: &'a [u8],
    /// What follows `path` in the name of the real file, and in the soname.
    pub version: &'a [u8],
    pub soversion: &'a [u8],
}

/// The properties and variables that name and place one kind of file.
#[derive(Clone, Copy)]
pub struct Naming {
    /// The variables for the prefix and the suffix.
    affixes: [Sym; 2],
    /// The most specific first.
    names: [Sym; 5],
    postfix: Sym,
    /// For this configuration, and for any.
    directories: [Sym; 2],
}

/// The configuration of an imported target that stands for the one being built.
#[derive(Clone, Copy)]
pub struct Imported<'a> {
    /// Such as `_RELEASE`, or empty.
    pub suffix: &'a [u8],
    pub location: &'a [u8],
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn artifact(&mut self, target: TargetIndex) -> Result<Artifact<'a>, Stop> {
        match self.facts[target].artifact {
            Memo::Known(artifact) => return Ok(artifact),
            Memo::Pending => fail!("the name or directory of {} depends on itself", self.quoted_name(target)),
            Memo::Unknown => self.facts[target].artifact = Memo::Pending,
        }
        let artifact = self.name_artifact(target);
        self.facts[target].artifact = Memo::Known(artifact);
        Ok(artifact)
    }

    fn naming(&mut self, kind: TargetKind) -> Naming {
        let (m, upper, has_dlls) = (&mut *self.m, self.upper_configuration, self.has_dlls);
        *self.naming.entry(kind).or_insert_with(|| {
            let (variable, output): (&[u8], &[u8]) = match kind {
                TargetKind::Executable => (b"CMAKE_EXECUTABLE", b"RUNTIME"),
                TargetKind::SharedLibrary => {
                    (b"CMAKE_SHARED_LIBRARY", if has_dlls { b"RUNTIME" } else { b"LIBRARY" })
                }
                TargetKind::ModuleLibrary => (b"CMAKE_SHARED_MODULE", b"LIBRARY"),
                _ => (b"CMAKE_STATIC_LIBRARY", b"ARCHIVE"),
            };
            Naming {
                affixes: [m.compose(&[variable, b"_PREFIX"]), m.compose(&[variable, b"_SUFFIX"])],
                names: [
                    m.compose(&[output, b"_OUTPUT_NAME_", upper]),
                    m.compose(&[output, b"_OUTPUT_NAME"]),
                    m.compose(&[b"OUTPUT_NAME_", upper]),
                    m.compose(&[upper, b"_OUTPUT_NAME"]),
                    sym::OUTPUT_NAME,
                ],
                postfix: m.compose(&[upper, b"_POSTFIX"]),
                directories: [
                    m.compose(&[output, b"_OUTPUT_DIRECTORY_", upper]),
                    m.compose(&[output, b"_OUTPUT_DIRECTORY"]),
                ],
            }
        })
    }

    fn name_artifact(&mut self, target: TargetIndex) -> Artifact<'a> {
        let Target { name, kind, directory, .. } = *self.target(target);
        let (arena, naming) = (self.m.arena, self.naming(kind));
        let [prefix, suffix] = [(sym::PREFIX, naming.affixes[0]), (sym::SUFFIX, naming.affixes[1])].map(
            |(property, variable)| {
                self.property(target, property)
                    .unwrap_or_else(|| self.m.variable_in(directory, variable).unwrap_or_default().text)
            },
        );
        let given = naming
            .names
            .into_iter()
            .find_map(|name| self.property(target, name))
            .filter(|name| !name.is_empty());
        let stem = self.expand_for(target, given.unwrap_or(name));
        let base = arena.concat(&[stem, self.property(target, naming.postfix).unwrap_or_default()]);
        let folder = self.output_directory(target, naming);
        let (version, soversion) = self.versions(target);
        Artifact {
            path: arena.concat(&[folder, b"/", prefix, base, suffix]),
            prefix,
            base,
            suffix,
            version,
            soversion,
        }
    }

    fn expand_for(&mut self, target: TargetIndex, text: &'a [u8]) -> &'a [u8] {
        let Target { directory, site, .. } = *self.target(target);
        self.expand(Val::new(text), Scope::free(directory, Some(target)), site).0
    }

    fn output_directory(&mut self, target: TargetIndex, naming: Naming) -> &'a [u8] {
        let Target { kind, directory, .. } = *self.target(target);
        let specific = self.property(target, naming.directories[0]);
        let given = specific.or_else(|| self.property(target, naming.directories[1]));
        let old_variable: &[u8] =
            if kind == TargetKind::Executable { b"EXECUTABLE_OUTPUT_PATH" } else { b"LIBRARY_OUTPUT_PATH" };
        let folder = match given {
            Some(text) => self.expand_for(target, text),
            None => self.variable(directory, &[old_variable]).unwrap_or_default(),
        };
        let folder = self.m.arena.keep(path::collapse(self.m.project.directories[directory].binary, folder));
        if specific.is_some() || given.is_some_and(has_expression) {
            folder
        } else {
            self.per_configuration(folder)
        }
    }

    fn versions(&mut self, target: TargetIndex) -> (&'a [u8], &'a [u8]) {
        let (arena, Target { kind, directory, .. }) = (self.m.arena, self.target(target));
        let (kind, directory) = (*kind, *directory);
        let [version, soversion] =
            [self.names.VERSION, self.names.SOVERSION].map(|name| self.target(target).properties.get(name));
        let ending = |glue: &[u8], number: Option<Val<'a>>| {
            number.map_or(&[][..], |number| arena.concat(&[glue, &number]))
        };
        match kind {
            _ if self.has_dlls || version.or(soversion).is_none() => (b"", b""),
            TargetKind::Executable => (ending(b"-", version), b""),
            TargetKind::SharedLibrary
                if !self.variable(directory, &[b"CMAKE_PLATFORM_NO_VERSIONED_SONAME"]).is_some_and(is_on)
                    && !self.property_named(target, &[b"NO_SONAME"]).is_some_and(is_on) =>
            {
                (ending(b".", version.or(soversion)), ending(b".", soversion.or(version)))
            }
            _ => (b"", b""),
        }
    }

    /// The subdirectory that a generator with several configurations uses for this one.
    pub(super) fn per_configuration(&self, directory: &'a [u8]) -> &'a [u8] {
        if self.multi_config {
            self.m.arena.concat(&[directory, b"/", &self.configuration])
        } else {
            directory
        }
    }

    /// `CMakeFiles/<target>.dir`.
    pub(super) fn support_directory(&self, target: TargetIndex) -> &'a [u8] {
        let Target { name, directory, .. } = *self.target(target);
        self.m.arena.concat(&[self.m.project.directories[directory].binary, b"/CMakeFiles/", name, b".dir"])
    }

    /// `None` if the imported target has nothing for the configuration being built.
    pub(super) fn imported_configuration(&mut self, target: TargetIndex) -> Option<Imported<'a>> {
        let (arena, kind) = (self.m.arena, self.target(target).kind);
        let base: &[u8] = match kind {
            TargetKind::InterfaceLibrary => b"IMPORTED_LIBNAME",
            TargetKind::ObjectLibrary => b"IMPORTED_OBJECTS",
            _ => b"IMPORTED_LOCATION",
        };
        let wanted = if self.configuration.is_empty() { b"NOCONFIG" } else { self.upper_configuration };
        let mapped =
            self.property_named(target, &[b"MAP_IMPORTED_CONFIG_", wanted]).filter(|list| !list.is_empty());
        let candidates = match mapped {
            Some(list) => list.split_str(";").collect(),
            None => {
                let available =
                    self.property_named(target, &[b"IMPORTED_CONFIGURATIONS"]).unwrap_or_default();
                [vec![wanted, b""], self.items(available)].concat()
            }
        };
        for name in candidates {
            let suffix =
                if name.is_empty() { name } else { arena.concat(&[b"_", &name.to_ascii_uppercase()]) };
            let mut location = self.property_named(target, &[base, suffix]);
            if location.is_none() && kind == TargetKind::SharedLibrary {
                location = self.property_named(target, &[b"IMPORTED_IMPLIB", suffix]);
            }
            if let Some(location) = location {
                return Some(Imported { suffix, location });
            }
        }
        (kind == TargetKind::InterfaceLibrary).then_some(Imported { suffix: b"", location: b"" })
    }

    /// The location of an imported target whose file is needed.
    pub(super) fn imported_file(&mut self, target: TargetIndex) -> Result<&'a [u8], Stop> {
        match self.imported_configuration(target).filter(|found| !found.location.is_empty()) {
            Some(found) => Ok(found.location),
            None if self.target(target).policies.is_new(111) => {
                let configuration = match self.configuration.is_empty() {
                    true => String::new(),
                    false => format!(" in the configuration \"{}\"", self.configuration),
                };
                fail!(
                    "IMPORTED_LOCATION is not set for the imported target {}{configuration}",
                    self.quoted_name(target)
                )
            }
            None => Ok(self.m.arena.concat(&[self.target(target).name, b"-NOTFOUND"])),
        }
    }
}

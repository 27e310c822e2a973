//! Checks that the files of a file set lie under its base directories.

use bstr::ByteSlice;

use super::Generator;
use super::expression::{Role, Scope};
use crate::eval::path;
use crate::eval::project::{FileSet, TargetIndex};
use crate::eval::symbols::sym;
use crate::eval::value::Val;

impl<'a> Generator<'_, 'a> {
    /// The files that one call added to a set.
    pub(super) fn files_of_set(&mut self, target: TargetIndex, set: FileSet<'a>) -> &'a [u8] {
        let scope = self.scope(target, target, sym::SOURCES, Role::Sources);
        let files = self.expand(set.files, scope, set.site).0;
        let (bases, paths) = (self.base_directories(target, set, scope), self.full_paths(target, files));
        let nested = bases
            .iter()
            .find(|inner| bases.iter().any(|outer| outer != *inner && path::is_within(inner, outer)));
        let stray = paths.iter().find(|file| !bases.iter().any(|base| path::is_within(file, base)));
        let fault = match (nested, stray) {
            (Some(base), _) => format!("its base directory {} inside another", base.as_bstr()),
            (_, Some(file)) => format!("{} outside its base directories", file.as_bstr()),
            _ => return files,
        };
        let text = format!("The file set {} of {} has {fault}", set.name.as_bstr(), self.quoted_name(target));
        self.error(set.site, set.files.flow, text);
        files
    }

    fn base_directories(&mut self, target: TargetIndex, set: FileSet<'a>, scope: Scope<'a>) -> Vec<&'a [u8]> {
        let list =
            self.property_named(target, &[set.stem.as_bytes(), b"_DIRS_", set.name]).unwrap_or_default();
        let list = self.expand(Val::new(list), scope, set.site).0;
        self.full_paths(target, list)
    }

    fn full_paths(&self, target: TargetIndex, list: &'a [u8]) -> Vec<&'a [u8]> {
        let source = self.m.project.directories[self.target(target).directory].source;
        self.items(list).into_iter().map(|name| self.m.arena.keep(path::collapse(source, name))).collect()
    }
}

//! `$<TARGET_FILE:...>` and its many relatives.

use bstr::ByteSlice;

use super::table::artifact_parts;
use super::{Generator, Role, Scope, Text, not_modelled};
use crate::eval::machine::fail;
use crate::eval::path;
use crate::model::TargetKind;

impl<'a> Generator<'_, 'a> {
    pub(super) fn artifact_expression(
        &mut self,
        name: &[u8],
        values: &[&'a [u8]],
        scope: Scope<'a>,
    ) -> Text<'a> {
        let (Some((file, part)), [target_name]) = (artifact_parts(name), values) else {
            return not_modelled(name);
        };
        let target = self.existing(target_name, scope)?;
        let kind = self.target(target).kind;
        if matches!(kind, TargetKind::ObjectLibrary | TargetKind::InterfaceLibrary | TargetKind::Utility) {
            fail!("\"{}\" is not an executable or a library with a file", target_name.as_bstr());
        }
        let shapes_it = matches!(scope.role, Role::Links { own: true, .. } | Role::Sources);
        if shapes_it && scope.head == Some(target) {
            fail!("a target's file depends on its links and sources, so they cannot name it");
        }
        match file {
            b"" => {}
            b"PDB_" if !self.has_dlls => fail!("this linker writes no PDB files"),
            b"SONAME_" | b"SONAME_IMPORT_" if self.has_dlls || kind != TargetKind::SharedLibrary => {
                fail!("only shared libraries have a soname")
            }
            b"LINKER_" if !self.is_linkable(target) => {
                fail!("it needs a library, or an executable with ENABLE_EXPORTS")
            }
            b"LINKER_LIBRARY_" | b"LINKER_IMPORT_" if kind == TargetKind::Executable => {
                fail!("it needs a library")
            }
            _ if self.has_dlls && kind != TargetKind::StaticLibrary && !scope.rough => {
                return not_modelled(name);
            }
            _ if file.ends_with(b"IMPORT_") => return Ok(b""),
            _ => {}
        }
        if part.is_empty() || matches!(part, b"_NAME" | b"_DIR") && !self.target(target).policies.is_new(112)
        {
            self.trail.needs.push(target);
        }
        let artifact = self.artifact(target)?;
        let full = match (self.target(target).imported, file) {
            (true, _) if matches!(part, b"" | b"_NAME" | b"_DIR") => self.imported_file(target)?,
            (_, b"") => self.m.arena.concat(&[artifact.path, artifact.version]),
            (_, b"SONAME_") => self.m.arena.concat(&[artifact.path, artifact.soversion]),
            _ => artifact.path,
        };
        Ok(match part {
            b"_NAME" => path::file_name(full),
            b"_DIR" => path::parent(full),
            b"_BASE_NAME" => artifact.base,
            b"_PREFIX" => artifact.prefix,
            b"_SUFFIX" => artifact.suffix,
            _ => full,
        })
    }
}

//! Turning a preset into one of CMake's own, for those who do not use cmtune.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::catalog::Catalog;
use super::stack::Stack;
use crate::cmake::presets::{self, portable};
use crate::model::{Cache, Change, Edit, Preset, Value};

/// Where to put a CMake preset, and under which name.
pub struct Exported<'a> {
    pub source_dir: &'a Path,
    pub file: PathBuf,
    pub name: &'a str,
    pub replace: bool,
}

/// Exports a stack of presets. CMake cannot add to a list, so for those that do, `applied` is asked
/// for the cache that the stack gives. Returns whether a preset was replaced.
pub fn export(to: &Exported, names: &[String], applied: impl FnOnce() -> Result<Cache>) -> Result<bool> {
    let catalog = Catalog::new(Some(to.source_dir));
    let mut stack = Stack::new(&catalog);
    // No value holds a NUL, so a pair of them can mark a variable that is to stay one.
    stack.variable = |name| format!("\0{name}\0").into();
    let mut preset = stack.resolve(names)?;
    let lists: BTreeSet<String> = preset.items.drain(..).map(|item| item.list).collect();
    if !lists.is_empty() {
        let cache = applied()?;
        preset.edits.retain(|edit| !lists.contains(&edit.name));
        preset
            .edits
            .extend(lists.iter().filter_map(|list| Some(Edit::set(list, cache.get(list)?.value.clone()))));
    }
    export_settings(to, preset)
}

pub fn export_settings(to: &Exported, mut preset: Preset) -> Result<bool> {
    let spell = |name: &str, value: &Value| -> Result<Value> {
        let text =
            value.to_str().ok().with_context(|| format!("a preset cannot hold {name}: it is not UTF-8"))?;
        let text = portable(text, to.source_dir);
        let part = |(index, part): (usize, &str)| {
            if index % 2 == 0 { part.into() } else { format!("$penv{{{part}}}") }
        };
        Ok(text.split('\0').enumerate().map(part).collect::<String>().into())
    };
    for edit in &mut preset.edits {
        if let Change::Set { value, .. } = &mut edit.change {
            *value = spell(&edit.name, value)?;
        }
    }
    for (name, value) in &mut preset.environment {
        *value = value.as_ref().map(|value| spell(name, value)).transpose()?;
    }
    if let Some(directory) = &mut preset.build_dir {
        *directory = spell("the build directory", &directory.as_path().into())?.to_path();
    }
    presets::export(to.source_dir, &to.file, to.name, &preset, to.replace)
}

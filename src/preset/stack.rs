//! Laying presets and their parents on top of each other.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use bstr::ByteSlice;

use super::catalog::{Catalog, Found, is_path, short_name};
use super::read::{Layer, Reader};
use crate::model::{Edit, Location, Preset, Value};
use crate::sys;

const DEEPEST: usize = 64;

/// The presets with these names or paths as one, the later winning. Without a source directory,
/// the working directory stands in for it.
pub fn resolve(names: &[String], source_dir: Option<&Path>) -> Result<Preset> {
    Stack::new(&Catalog::new(source_dir)).resolve(names)
}

/// A preset's description; `None` if it is meant for another project.
pub(super) fn describe(catalog: &Catalog, name: &str) -> Result<Option<String>> {
    let mut stack = Stack::new(catalog);
    stack.push(name, None)?;
    Ok(stack.applies.then_some(stack.preset.description))
}

pub(super) struct Stack<'a> {
    catalog: &'a Catalog,
    pub variable: fn(&str) -> Value,
    pub preset: Preset,
    applies: bool,
    /// The files whose parents are being laid.
    open: Vec<PathBuf>,
    laid: BTreeSet<PathBuf>,
}

impl<'a> Stack<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        let variable = |name: &str| std::env::var_os(name).unwrap_or_default().as_os_str().into();
        Self {
            catalog,
            variable,
            preset: Preset::default(),
            applies: true,
            open: Vec::new(),
            laid: BTreeSet::new(),
        }
    }

    pub fn resolve(mut self, names: &[String]) -> Result<Preset> {
        for name in names {
            let file = self.push(name, None)?;
            // The name is recorded, and must mean the same from any directory.
            self.preset.names.push(if is_path(name) && file.is_file() {
                file.display().to_string()
            } else {
                name.clone()
            });
        }
        Ok(self.preset)
    }

    pub fn read(&self, path: &Path, text: &str) -> Result<Layer> {
        Reader { path, text, source_dir: &self.catalog.source_dir, variable: self.variable }.layer()
    }

    /// Lays a preset on top, after its parents. `child` is where another preset inherits from it.
    pub fn push(&mut self, name: &str, child: Option<&Location>) -> Result<PathBuf> {
        let directory = child.and_then(|at| at.file.parent()).map_or_else(sys::working_dir, Path::to_owned);
        let found = self.catalog.find(name, &directory).map_err(|error| match child {
            Some(at) => anyhow!("{at}: {error:#}"),
            None => error,
        })?;
        let (path, layer) = match found {
            Found::Toml { path, text } => (path.clone(), self.read(&path, &text)?),
            Found::Cmake(preset) => {
                (format!("cmake:{name}").into(), Layer { preset: *preset, ..Layer::default() })
            }
        };
        if let Some(at) = child {
            self.ensure_no_cycle(&path, at)?;
            // Laid again, a shared parent would undo what its first child changed.
            if self.laid.contains(&path) {
                return Ok(path);
            }
        }
        self.open.push(path.clone());
        for (parent, at) in &layer.inherits {
            self.push(parent, Some(at))?;
        }
        self.open.pop();
        self.laid.insert(path.clone());
        self.lay(layer);
        Ok(path)
    }

    fn ensure_no_cycle(&self, path: &Path, at: &Location) -> Result<()> {
        ensure!(self.open.len() < DEEPEST, "{at}: inheritance goes more than {DEEPEST} deep");
        let Some(start) = self.open.iter().position(|open| open == path || sys::same_file(open, path)) else {
            return Ok(());
        };
        let name = |path: &Path| short_name(&path.to_string_lossy()).to_owned();
        let cycle: Vec<_> = self.open[start..].iter().map(|path| name(path)).chain([name(path)]).collect();
        let hint = match &cycle[..] {
            [own, _] => format!(
                "for another preset of that name, write `builtin:{own}`, `user:{own}` or `cmake:{own}`"
            ),
            _ => "remove one of these from `inherits`".into(),
        };
        bail!("{at}: inheritance cycle: {}; {hint}", cycle.join(" -> "))
    }

    fn lay(&mut self, layer: Layer) {
        let Layer { preset: top, flags, applies_to, .. } = layer;
        self.applies &= applies_to.is_none_or(|path| path.exists());
        self.set(top.edits);
        for (name, words) in flags {
            let earlier = self.preset.edits.iter().find(|edit| edit.name == name).and_then(Edit::value);
            let earlier = earlier.cloned().unwrap_or_default();
            if !earlier.ends_with(&words) {
                self.set(vec![Edit::set(name, bstr::join(" ", [earlier, words]).trim_start())]);
            }
        }
        let all = &mut self.preset;
        all.items.extend(top.items);
        all.description = top.description;
        all.generator = top.generator.or(all.generator.take());
        all.build_dir = top.build_dir.or(all.build_dir.take());
        all.environment.extend(top.environment);
        all.warning_flags.extend(top.warning_flags);
        all.build.lay(top.build);
        all.expect.options.extend(top.expect.options);
        all.expect.targets.extend(top.expect.targets);
        all.expect.exports.extend(top.expect.exports);
    }

    /// Setting an option replaces all that earlier layers say of it.
    fn set(&mut self, edits: Vec<Edit>) {
        let names: BTreeSet<&str> = edits.iter().map(|edit| &*edit.name).collect();
        self.preset.edits.retain(|edit| !names.contains(&*edit.name));
        self.preset.items.retain(|item| !names.contains(&*item.list));
        self.preset.expect.options.retain(|name, _| !names.contains(&**name));
        self.preset.edits.extend(edits);
    }
}

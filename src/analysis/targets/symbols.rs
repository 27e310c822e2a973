//! The symbols that a built library really exports, each traced to the object or archive that defines it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail};
use object::read::archive::ArchiveFile;
use object::{BinaryFormat, NameOrOrdinal, Object, ObjectSymbol, SymbolSection};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{Library, Route};
use crate::model::{Graph, Target};

/// The exported symbols that one object file or archive member defines.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SymbolGroup {
    pub from: SymbolSource,
    /// The target or archive; empty for [`SymbolSource::Other`].
    pub owner: Arc<str>,
    /// The object's file name.
    pub object: String,
    pub symbols: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SymbolSource {
    Object,
    /// An archive that is not linked whole, so its symbols are exported only by the way: a leak.
    Archive,
    /// The linker, the runtime, or an input that cannot be read, such as compiler bitcode.
    Other,
}

/// Reads the built library and its inputs. Of several definitions, the first in link order counts.
pub fn symbols(graph: &Graph, library: &Library) -> anyhow::Result<Vec<SymbolGroup>> {
    let target = &graph[library.target];
    let path =
        target.artifact.as_ref().with_context(|| format!("where {} is built is not known", target.name))?;
    if !path.exists() {
        bail!("{} is not built yet: build the target {} first", path.display(), target.name);
    }
    let exported =
        exported(path).with_context(|| format!("cannot read the symbols of {}", path.display()))?;
    let mut tracer = Tracer { unclaimed: exported, groups: Vec::new() };
    for bundle in &library.objects {
        let owner = &graph[bundle.target];
        for file in object_files(owner) {
            tracer.read(SymbolSource::Object, &owner.name, &file);
        }
        // The objects may have been cleaned away while the archive is still there.
        if let Route::WholeArchive(archive) = bundle.route
            && archive == bundle.target
            && let Some(file) = &owner.artifact
        {
            tracer.read(SymbolSource::Object, &owner.name, file);
        }
    }
    for linked in &library.archives {
        let built = linked.target.map(|id| &graph[id]);
        let file =
            built.and_then(|target| target.artifact.as_deref().or(target.file.as_deref().map(Path::new)));
        let from = if linked.whole { SymbolSource::Object } else { SymbolSource::Archive };
        tracer.read(from, &linked.name, file.unwrap_or(Path::new(&*linked.name)));
    }
    let rest = std::mem::take(&mut tracer.unclaimed).into_iter().collect();
    tracer.add(SymbolSource::Other, &"".into(), String::new(), rest);
    Ok(tracer.groups)
}

fn exported(path: &Path) -> anyhow::Result<FxHashSet<String>> {
    let bytes = fs::read(path)?;
    let file = object::File::parse(&*bytes)?;
    if file.format() != BinaryFormat::Elf {
        let mut names = FxHashSet::default();
        for export in file.exports()? {
            if let NameOrOrdinal::Name(name) = export?.name() {
                names.insert(String::from_utf8_lossy(name).into_owned());
            }
        }
        return Ok(names);
    }
    // ELF's list of exports leaves out thread-local and indirect symbols, which `nm -D` shows.
    Ok(defined(file.dynamic_symbols()).collect())
}

fn defined<'a>(symbols: impl Iterator<Item = impl ObjectSymbol<'a>>) -> impl Iterator<Item = String> {
    let global = symbols.filter(|symbol| symbol.is_global() && symbol.section() != SymbolSection::Undefined);
    global.filter_map(|symbol| Some(String::from_utf8_lossy(symbol.name_bytes().ok()?).into_owned()))
}

/// The files in the target's object directory that belong to its present sources.
fn object_files(target: &Target) -> Vec<PathBuf> {
    let sources = target.sources.iter().map(Path::new);
    let names: FxHashSet<_> = sources.flat_map(|source| [source.file_name(), source.file_stem()]).collect();
    let (mut found, mut pending) = (Vec::new(), Vec::from_iter(target.object_directory.clone()));
    while let Some(directory) = pending.pop() {
        for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push(path);
            } else if path.extension().is_some_and(|end| end == "o" || end == "obj")
                && names.contains(&path.file_stem())
            {
                found.push(path);
            }
        }
    }
    found.sort();
    found
}

struct Tracer {
    unclaimed: FxHashSet<String>,
    groups: Vec<SymbolGroup>,
}

impl Tracer {
    /// Claims the symbols of an object file or an archive. One that cannot be read claims none.
    fn read(&mut self, from: SymbolSource, owner: &Arc<str>, path: &Path) {
        let Ok(bytes) = fs::read(path) else { return };
        let Ok(archive) = ArchiveFile::parse(&*bytes) else {
            return self.claim(from, owner, path, &bytes);
        };
        // A thin archive only names its members, by paths relative to itself.
        for member in archive.members().map_while(Result::ok) {
            let file = path.with_file_name(&*String::from_utf8_lossy(member.name()));
            if member.is_thin() {
                self.claim(from, owner, &file, &fs::read(&file).unwrap_or_default());
            } else {
                self.claim(from, owner, &file, member.data(&*bytes).unwrap_or_default());
            }
        }
    }

    fn claim(&mut self, from: SymbolSource, owner: &Arc<str>, path: &Path, bytes: &[u8]) {
        let Ok(file) = object::File::parse(bytes) else { return };
        // `.symver` appends the version to the name in an object file.
        let unversioned = |name: String| self.unclaimed.take(name.split('@').next().unwrap_or(&name));
        let symbols = defined(file.symbols()).filter_map(unversioned).collect();
        self.add(from, owner, path.file_name().unwrap_or_default().to_string_lossy().into_owned(), symbols);
    }

    fn add(&mut self, from: SymbolSource, owner: &Arc<str>, object: String, mut symbols: Vec<String>) {
        if !symbols.is_empty() {
            symbols.sort();
            self.groups.push(SymbolGroup { from, owner: owner.clone(), object, symbols });
        }
    }
}

//! The properties of source files.

use super::{Owner, Write};
use crate::eval::commands::Keywords;
use crate::eval::machine::{Machine, Step, fail};
use crate::eval::project::DirectoryId;
use crate::eval::symbols::{Sym, sym};
use crate::eval::value::Val;
use crate::eval::{lexical, path};
use crate::model::is_on;

/// What CMake tries after a name that is no file; among a target's sources, only until CMP0115.
pub const GUESSED_EXTENSIONS: &str = "c C c++ cc cpp cxx cu mpp m M mm ixx cppm ccm cxxm c++m h hh h++ hm hpp hxx in txx f F for f77 f90 f95 f03 hip ispc";

impl<'a> Machine<'a> {
    /// The path under which a directory files a source's properties. CMake takes a relative name
    /// for the same file in the source and the binary directory, so one that is known in the
    /// binary directory means that one.
    pub fn source_key(&self, id: DirectoryId, name: &'a [u8]) -> &'a [u8] {
        let directory = self.directory_at(id);
        if !path::is_absolute(name) {
            let built = path::collapse(directory.binary, name);
            if directory.sources.contains_key(&*built) || self.is_generated_by(&built, id) {
                return self.arena.keep(built);
            }
        }
        self.arena.keep(path::collapse(directory.source, name))
    }
}

/// The file that a path means if its extension was left out.
fn with_extension<'a>(m: &mut Machine<'a>, file: &'a [u8]) -> &'a [u8] {
    if path::file_name(file).contains(&b'.') || m.world.kind(file).is_some() {
        return file;
    }
    let mut guesses =
        GUESSED_EXTENSIONS.split(' ').map(|extension| [file, b".", extension.as_bytes()].concat());
    guesses.find(|guess| m.world.kind(guess).is_some()).map_or(file, |found| m.arena.copy(&found))
}

pub fn owners<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step<Vec<Owner<'a>>> {
    let options = Keywords::new(args, &["DIRECTORY", "TARGET_DIRECTORY"]);
    if options.sections.is_empty() {
        let owner = |name: &Val<'a>| {
            Owner::Source(m.directory, with_extension(m, m.source_key(m.directory, name.text)))
        };
        return Ok(args.iter().map(owner).collect());
    }
    let mut directories =
        options.all("DIRECTORY").map(|path| m.known_directory(path)).collect::<Step<Vec<_>>>()?;
    for name in options.all("TARGET_DIRECTORY") {
        let Some(named) = m.find_target(name) else { fail!("there is no target {name}") };
        directories.push(m.target(named.target).directory);
    }
    directories.sort_unstable();
    directories.dedup();
    let paths: Vec<_> = options
        .leading
        .iter()
        .map(|name| with_extension(m, m.arena.keep(path::collapse(m.source_dir(), name.text))))
        .collect();
    Ok(directories.iter().flat_map(|id| paths.iter().map(|path| Owner::Source(*id, path))).collect())
}

/// Gives the new value.
pub fn store<'a>(
    m: &mut Machine<'a>,
    id: DirectoryId,
    file: &'a [u8],
    name: Sym,
    how: Write,
    value: Val<'a>,
) -> Val<'a> {
    let value = m.store_property(Owner::Source(id, file), name, how, value);
    if matches!(name, sym::GENERATED | sym::LANGUAGE | sym::HEADER_FILE_ONLY | sym::EXTERNAL_OBJECT) {
        m.taint(value.flow);
    }
    if name == sym::GENERATED && is_on(&value) {
        m.mark_generated(file, id);
    }
    value
}

pub fn computed<'a>(m: &mut Machine<'a>, id: DirectoryId, file: &'a [u8], name: Sym) -> Option<Val<'a>> {
    match name {
        sym::LOCATION => Some(Val::new(file)),
        sym::GENERATED => {
            let generated = m.is_generated_by(file, id)
                || (m.policy(118) || m.policy(163)) && m.whole_project().generated.contains_key(file);
            Some(Val::word(if generated { "1" } else { "0" }))
        }
        sym::LANGUAGE => {
            let stored = m.stored_property(Owner::Source(id, file), name).if_set();
            let extension = lexical::split_extension(file, true).1.get(1..).unwrap_or_default();
            let compiles = |m: &mut Machine<'a>, language: &[u8]| {
                let list = m.compose(&[b"CMAKE_", language, b"_SOURCE_FILE_EXTENSIONS"]);
                m.items(list).iter().any(|known| known.text == extension)
            };
            let guessed = || {
                m.common().languages.clone().into_iter().find(|language| compiles(m, language)).map(Val::new)
            };
            Some(stored.or_else(guessed).unwrap_or_default())
        }
        _ => None,
    }
}

pub fn get_source_file_property<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let (out, owner, name) = match *args {
        [out, ref file @ .., name] if matches!(file.len(), 1 | 3) => {
            (out, owners(m, file)?.first().copied(), name)
        }
        _ => fail!("needs a variable, a file and a property"),
    };
    let name = m.symbol(name);
    let value = owner.and_then(|owner| m.property(owner, name));
    m.assign(out, value.unwrap_or(Val::word("NOTFOUND")));
    Ok(())
}

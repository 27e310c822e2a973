//! The properties of directories.

use super::Owner;
use super::global::sorted_names;
use crate::eval::machine::{Command, Machine, Step, fail};
use crate::eval::path;
use crate::eval::project::DirectoryId;
use crate::eval::symbols::Sym;
use crate::eval::value::Val;

impl<'a> Machine<'a> {
    /// A directory that has been added, by its source or binary path.
    pub fn find_directory(&self, path: Val<'_>) -> Option<DirectoryId> {
        let full = path::collapse(self.source_dir(), &path);
        if *full == *self.source_dir() {
            Some(self.directory)
        } else {
            self.whole_project().by_path.get(&*full).copied()
        }
    }

    pub fn known_directory(&self, path: Val<'_>) -> Step<DirectoryId> {
        match self.find_directory(path) {
            Some(id) => Ok(id),
            None => fail!("the directory {path} has not been added"),
        }
    }
}

pub fn computed<'a>(m: &mut Machine<'a>, id: DirectoryId, name: Sym) -> Option<Val<'a>> {
    let directory = m.directory_at(id);
    let list = |items: Vec<&[u8]>| Val::new(m.arena.join(&items, b";"));
    let names = |imported| {
        directory
            .targets
            .iter()
            .map(|index| m.target(*index))
            .filter(move |target| target.imported == imported)
    };
    Some(match m.memory.symbols.name(name) {
        b"SOURCE_DIR" => Val::new(directory.source),
        b"BINARY_DIR" => Val::new(directory.binary),
        b"PARENT_DIRECTORY" => {
            directory.parent.map_or(Val::EMPTY, |parent| Val::new(m.directory_at(parent).source))
        }
        b"SUBDIRECTORIES" => {
            list(directory.children.iter().map(|child| m.directory_at(*child).source).collect())
        }
        b"BUILDSYSTEM_TARGETS" => list(names(false).map(|target| target.name).collect()),
        b"IMPORTED_TARGETS" => list(names(true).map(|target| target.name).collect()),
        b"TESTS" => list(directory.test_names.clone()),
        b"VARIABLES" if id == m.directory => sorted_names(m, m.defined_names()),
        b"MACROS" if !m.policy(217) => sorted_names(
            m,
            m.command_names()
                .filter(|(_, command)| matches!(command, Command::Macro(_)))
                .map(|(name, _)| name),
        ),
        b"CACHE_VARIABLES" => return super::global::computed(m, name),
        b"INCLUDE_REGULAR_EXPRESSION" => directory.properties.get(name).unwrap_or(Val::word("^.*$")),
        b"INCLUDE_DIRECTORIES"
        | b"COMPILE_OPTIONS"
        | b"COMPILE_DEFINITIONS"
        | b"LINK_OPTIONS"
        | b"LINK_DIRECTORIES" => {
            let value = directory.properties.raw(name);
            value.with_text(value.text)
        }
        b"VARIABLES" | b"LISTFILE_STACK" => {
            let reason = format!("the directory property {} is not modelled", m.name(name));
            Val::EMPTY.with_flow(m.unknown(reason))
        }
        b"DEFINITIONS" if !m.policy(59) => {
            Val::EMPTY.with_flow(m.unknown("the directory property DEFINITIONS is not modelled"))
        }
        _ => return None,
    })
}

pub fn get_directory_property<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let (out, id, query) = match *args {
        [out, word, path, ref query @ ..] if word.is("DIRECTORY") => (out, m.known_directory(path)?, query),
        [out, ref query @ ..] => (out, m.directory, query),
        [] => fail!("needs a variable"),
    };
    let value = match *query {
        [word, variable, ..] if word.is("DEFINITION") => {
            let name = m.symbol(variable);
            let value = m.variable_in(id, name);
            m.absorb(value.unwrap_or_default().flow);
            value
        }
        [name, ..] if !matches!(name.text, b"" | b"DEFINITION" | b"DIRECTORY") => {
            let name = m.symbol(name);
            m.property(Owner::Directory(id), name)
        }
        _ => fail!("needs a property, or DEFINITION and a variable"),
    };
    m.assign(out, value.unwrap_or_default());
    Ok(())
}

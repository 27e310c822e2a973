//! `get_filename_component`, and finding a program on the PATH.

use bstr::ByteSlice;

use crate::eval::host::FileKind;
use crate::eval::machine::{Machine, Name, Step, fail};
use crate::eval::path;
use crate::eval::value::Val;
use crate::model::{EntryType, is_not_found};

pub fn run<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let &[variable, file, part, ref options @ ..] = args else {
        fail!("needs a variable, a path and a component")
    };
    let cached = options.last().is_some_and(|last| last.is("CACHE"));
    if cached && m.get(variable).is_some_and(|value| !is_not_found(&value)) {
        return Ok(());
    }
    let after = |keyword: &str| options.windows(2).find(|pair| pair[0].is(keyword)).map(|pair| pair[1]);
    let name = path::file_name(file.text);
    let (first_dot, last_dot) =
        (name.find_byte(b'.').unwrap_or(name.len()), name.rfind_byte(b'.').unwrap_or(name.len()));
    let mut program_arguments = None;
    let result = match part.text {
        b"DIRECTORY" | b"PATH" => {
            let tidy = m.tidy_path(&file);
            let parent = path::parent(&tidy);
            m.arena.concat(&[parent, if matches!(parent, [_, b':']) { b"/" } else { b"" }])
        }
        b"NAME" => name,
        b"EXT" => &name[first_dot..],
        b"NAME_WE" => &name[..first_dot],
        b"LAST_EXT" => &name[last_dot..],
        b"NAME_WLE" => &name[..last_dot],
        b"ABSOLUTE" | b"REALPATH" => {
            let base = after("BASE_DIR")
                .map_or(m.source_dir(), |base| m.arena.keep(path::collapse(m.working_dir(), base.text)));
            let file = if file.starts_with(b"~") { m.arena.copy(&m.tidy_path(&file)) } else { file.text };
            let full = m.arena.keep(path::collapse(base, file));
            if part.is("REALPATH") { m.arena.copy(&m.world.real_path(full)) } else { full }
        }
        b"PROGRAM" => {
            let (program, arguments) = split_program(m, file.text).unwrap_or_default();
            program_arguments =
                after("PROGRAM_ARGS").filter(|_| !arguments.is_empty()).map(|variable| (variable, arguments));
            m.arena.copy(&program)
        }
        _ => fail!("{part} is no component of a path"),
    };
    for (variable, text) in program_arguments.into_iter().chain([(variable, result)]) {
        if cached {
            let (name, ty) = (
                variable.destination(m),
                if part.is("PATH") { EntryType::Filepath } else { EntryType::String },
            );
            m.define_entry(name, ty, Val::new(text).with_flow(m.flow), b"", false);
        } else {
            m.assign(variable, Val::new(text));
        }
    }
    Ok(())
}

/// The full path of the program that a command line starts with, and the rest of the line.
pub fn split_program<'t>(m: &mut Machine<'_>, line: &'t [u8]) -> Option<(Vec<u8>, &'t [u8])> {
    if let Some(program) = program_on_path(m, line) {
        return Some((program, b""));
    }
    let line = line.trim_ascii_start();
    let first = super::variables::unix_words(line).into_iter().next()?;
    let mut blanks = (0..line.len()).filter(|end| line[*end].is_ascii_whitespace());
    let end = blanks
        .find(|end| super::variables::unix_words(&line[..*end]).first() == Some(&first))
        .unwrap_or(line.len());
    Some((program_on_path(m, &first)?, &line[end..]))
}

pub fn program_on_path(m: &mut Machine<'_>, name: &[u8]) -> Option<Vec<u8>> {
    let (here, search_path) = (m.working_dir(), m.env(b"PATH").unwrap_or_default());
    let directories = [here].into_iter().chain(search_path.text.split_str(":"));
    let mut candidates =
        directories.map(|directory| path::collapse(here, &path::under(directory, name)).into_owned());
    candidates.find(|file| {
        !name.is_empty() && m.world.kind(file) == Some(FileKind::File) && m.world.is_executable(file)
    })
}

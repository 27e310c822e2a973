//! The forms of `file` that change single files. All changes go to the overlay.

use std::time::SystemTime;

use bstr::ByteSlice;

use super::{destination, glob};
use crate::eval::commands::Keywords;
use crate::eval::host::FileKind;
use crate::eval::machine::{Machine, Step, fail, fatal, unmodelled};
use crate::eval::number::whole_integer;
use crate::eval::path;
use crate::eval::value::Val;
use crate::model::Level;

/// From the lowest bit up.
const PERMISSIONS: [&str; 12] = [
    "WORLD_EXECUTE",
    "WORLD_WRITE",
    "WORLD_READ",
    "GROUP_EXECUTE",
    "GROUP_WRITE",
    "GROUP_READ",
    "OWNER_EXECUTE",
    "OWNER_WRITE",
    "OWNER_READ",
    "",
    "SETGID",
    "SETUID",
];
const NO_SUCH_FILE: &str = "No such file or directory";

/// Due after each change: a file that was changed from a guess, or only perhaps, is a guess.
pub fn note_write(m: &mut Machine<'_>, path: &[u8]) {
    m.spend(100 + path.len());
    let doubt = m.lasting_flow().doubt();
    if doubt.is_unknown() {
        m.world.mark_unknown(path, doubt.token());
    }
}

pub fn refuse_source_change(m: &mut Machine<'_>, path: &[u8]) -> Step {
    let guard = m.symbol("CMAKE_DISABLE_SOURCE_CHANGES");
    if m.peek(guard).is_none() || !m.is_on(guard) {
        return Ok(());
    }
    let (top, path) = (m.directory_at(0), path::collapse(b"/", path));
    let is_refused = match (top.source, top.binary) {
        (source, binary) if source == binary => m.is_on("CMAKE_DISABLE_IN_SOURCE_BUILD"),
        (source, binary) => path::is_within(&path, source) && !path::is_within(&path, binary),
    };
    if is_refused {
        fatal!("CMAKE_DISABLE_SOURCE_CHANGES forbids writing {}", path.as_bstr())
    } else {
        Ok(())
    }
}

pub fn permissions<'a>(words: impl IntoIterator<Item = Val<'a>>) -> Step<u32> {
    words.into_iter().try_fold(0, |mode, word| {
        match PERMISSIONS.iter().position(|it| word.is(it) && !it.is_empty()) {
            Some(bit) => Ok(mode | 1 << bit),
            None => fail!("{word} is not a permission"),
        }
    })
}

/// Reports a problem, or none, through the variable after `RESULT` if there is one.
pub fn conclude<'a>(m: &mut Machine<'a>, keywords: &Keywords<'_, 'a>, problem: Option<String>) -> Step {
    keywords.refuse_strays(|word| usize::from(word == b"RESULT"))?;
    match (keywords.one("RESULT"), problem) {
        (Some(variable), problem) => m.set(variable, problem.as_deref().unwrap_or("0")),
        (None, Some(problem)) => fail!("{problem}"),
        (None, None) => m.taint(m.flow),
    }
    Ok(())
}

pub fn write(m: &mut Machine<'_>, file: &[u8], words: &[Val<'_>], append: bool) -> Step {
    refuse_source_change(m, file)?;
    let text = bstr::concat(words);
    m.spend(text.len());
    if !(m.world.may_write(file)
        && if append { m.world.append(file, &text) } else { m.world.write_shared(file, text.into(), None) })
    {
        fail!("cannot write {}", file.as_bstr());
    }
    note_write(m, file);
    Ok(())
}

/// False if it cannot be made.
pub fn make_directory(m: &mut Machine<'_>, directory: &[u8]) -> Step<bool> {
    refuse_source_change(m, directory)?;
    if m.world.kind(directory) == Some(FileKind::Directory) {
        return Ok(true);
    }
    let is_made = m.world.may_write(directory) && m.world.make_directory(directory);
    note_write(m, directory);
    Ok(is_made)
}

pub fn make_directories<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let result = args.iter().position(|arg| arg.is("RESULT")).filter(|_| m.version.at_least(3, 31));
    let (names, options) = args.split_at(result.unwrap_or(args.len()));
    for name in names {
        let directory = destination(m, *name);
        if !make_directory(m, &directory)? {
            if result.is_some() {
                m.unknown("the wording of a failure to make a directory is not modelled");
            }
            return conclude(
                m,
                &Keywords::new(options, &["RESULT"]),
                Some(format!("cannot make the directory {name}")),
            );
        }
    }
    conclude(m, &Keywords::new(options, &["RESULT"]), None)
}

pub fn touch<'a>(m: &mut Machine<'a>, name: Val<'a>, create: bool) -> Step {
    let file = destination(m, name);
    refuse_source_change(m, &file)?;
    match m.world.kind(&file) {
        Some(FileKind::Directory) => return Ok(()),
        None if !create => return Ok(()),
        None if !has_directory(m, &file) => fail!("cannot create {name}"),
        _ => m.world.set_modified(&file, SystemTime::now()),
    }
    note_write(m, &file);
    Ok(())
}

fn has_directory(m: &mut Machine<'_>, path: &[u8]) -> bool {
    m.examine(path::parent(path)) == Some(FileKind::Directory)
}

fn is_anything(m: &mut Machine<'_>, path: &[u8]) -> bool {
    m.examine(path).is_some() || m.world.is_symlink(path)
}

pub fn remove<'a>(m: &mut Machine<'a>, name: Val<'a>, recurse: bool) -> Step {
    let file = destination(m, name);
    if name.is_empty() {
        m.message(Level::AuthorWarning, "an empty name is not removed", "file");
    } else if recurse || !m.world.is_real_directory(&file) {
        m.world.remove(&file);
        note_write(m, &file);
    }
    Ok(())
}

pub fn rename<'a>(m: &mut Machine<'a>, old: Val<'a>, new: Val<'a>, options: &[Val<'a>]) -> Step {
    let keywords = Keywords::new(options, &["RESULT", "NO_REPLACE"]);
    let [old, new] = [old, new].map(|name| destination(m, name).trim_end_with(|c| c == '/').to_vec());
    let problem = match (m.world.is_real_directory(&old), m.world.is_real_directory(&new)) {
        _ if !is_anything(m, &old) || !has_directory(m, &new) => Some(NO_SUCH_FILE),
        _ if keywords.has("NO_REPLACE") && is_anything(m, &new) => Some("NO_REPLACE"),
        _ if path::collapse(b"/", &old) == path::collapse(b"/", &new) => None,
        (true, _) if path::is_within(&new, &old) => Some("Invalid argument"),
        (false, true) => Some("Is a directory"),
        (true, false) if is_anything(m, &new) => Some("Not a directory"),
        (true, true) if !m.world.list(&new).is_empty() => Some("Directory not empty"),
        _ => {
            m.world.remove(&new);
            duplicate(m, &old, &new)?;
            m.world.remove(&old);
            [&old, &new].into_iter().for_each(|path| note_write(m, path));
            None
        }
    };
    conclude(m, &keywords, problem.map(String::from))
}

/// Copies a file, a link or a tree as it is.
fn duplicate(m: &mut Machine<'_>, old: &[u8], new: &[u8]) -> Step {
    m.tick()?;
    m.absorb_file(old);
    if let Some(target) = m.world.link_target(old) {
        m.world.make_link(new, &target);
    } else if m.world.kind(old) == Some(FileKind::Directory) {
        m.world.make_directory(new);
        for name in glob::list(m, old, |_| true) {
            duplicate(m, &path::join(old, &name), &path::join(new, &name))?;
        }
    } else if let Some(time) = m.world.modified(old).filter(|_| m.world.copy(old, new, None)) {
        m.world.set_modified(new, time);
    }
    m.spend(100 + new.len());
    Ok(())
}

pub fn copy_file<'a>(m: &mut Machine<'a>, old: Val<'a>, new: Val<'a>, options: &[Val<'a>]) -> Step {
    let keywords = Keywords::new(options, &["RESULT", "ONLY_IF_DIFFERENT", "INPUT_MAY_BE_RECENT"]);
    let (old, new) = (path::under(m.source_dir(), &old), destination(m, new));
    m.absorb_file(&old);
    let failure = |side: &str| {
        Some(if m.version.at_least(3, 26) { format!("{NO_SUCH_FILE} ({side})") } else { NO_SUCH_FILE.into() })
    };
    let (no_input, no_output) = (failure("input"), failure("output"));
    let problem = match (m.world.kind(&old), m.world.kind(&new)) {
        (Some(FileKind::Directory), _) => Some("cannot copy a directory".into()),
        (_, Some(FileKind::Directory)) => Some("cannot copy to a directory".into()),
        (None, _) => no_input,
        _ if !has_directory(m, &new) || !m.world.copy(&old, &new, None) => no_output,
        _ => None,
    };
    note_write(m, &new);
    // A guessed content does not put success in doubt.
    if problem.is_none()
        && keywords.sections.iter().all(|(_, values)| values.is_empty())
        && keywords.leading.is_empty()
    {
        return Ok(());
    }
    conclude(m, &keywords, problem)
}

pub fn create_link<'a>(m: &mut Machine<'a>, target: Val<'a>, name: Val<'a>, options: &[Val<'a>]) -> Step {
    let keywords = Keywords::new(options, &["RESULT", "COPY_ON_ERROR", "SYMBOLIC"]);
    let [original, link] = [target, name].map(|it| path::under(m.working_dir(), it.text));
    let is_symbolic = keywords.has("SYMBOLIC");
    let problem = match m.world.kind(&original) {
        _ if *target == *name => Some("CREATE_LINK cannot use same file and newfile".into()),
        None if !is_symbolic => Some(format!("Cannot hard link '{target}' as it does not exist.")),
        _ if m.world.is_real_directory(&link) => Some(format!(
            "Failed to create link '{name}' because existing path cannot be removed: Is a directory\n"
        )),
        _ if !has_directory(m, &link) && !keywords.has("COPY_ON_ERROR") => Some(format!(
            "failed to create {}link '{name}': {NO_SUCH_FILE}",
            if is_symbolic { "symbolic " } else { "" }
        )),
        _ if is_symbolic && m.world.make_link(&link, &target) => None,
        // A hard link counts as a copy.
        Some(FileKind::File) => {
            m.absorb_file(&original);
            m.world.remove(&link);
            m.world.copy(&original, &link, None);
            None
        }
        _ => unmodelled!("a link to {target} that cannot be made is not modelled"),
    };
    note_write(m, &link);
    conclude(m, &keywords, problem)
}

pub fn chmod<'a>(m: &mut Machine<'a>, args: &[Val<'a>], recurse: bool) -> Step {
    let keywords = Keywords::new(args, &["PERMISSIONS", "FILE_PERMISSIONS", "DIRECTORY_PERMISSIONS"]);
    if !(1..3).contains(&keywords.sections.len())
        || keywords.sections.iter().any(|(_, words)| words.is_empty())
    {
        fatal!("one or two lists of permissions are needed");
    }
    permissions(keywords.sections.iter().flat_map(|(_, words)| words.iter().copied()))?;
    let mode = permissions(keywords.all(if keywords.has("FILE_PERMISSIONS") {
        "FILE_PERMISSIONS"
    } else {
        "PERMISSIONS"
    }))?;
    let mut paths: Vec<_> =
        keywords.leading.iter().map(|name| path::under(m.working_dir(), name).into_owned()).collect();
    while let Some(path) = paths.pop() {
        m.tick()?;
        match m.world.kind(&path) {
            None => {
                m.absorb_file(&path);
                fatal!("{} does not exist", path.as_bstr())
            }
            Some(FileKind::Directory) if recurse && !m.world.is_symlink(&path) => {
                paths.extend(glob::list(m, &path, |_| true).iter().map(|name| path::join(&path, name)));
            }
            Some(FileKind::File) if mode != 0 => {
                m.world.set_mode(&path, mode);
                note_write(m, &path);
            }
            _ => {}
        }
    }
    Ok(())
}

/// Nothing is taken to hold the lock.
pub fn lock<'a>(m: &mut Machine<'a>, name: Val<'a>, options: &[Val<'a>]) -> Step {
    let keywords = Keywords::new(options, &["DIRECTORY", "RELEASE", "GUARD", "RESULT_VARIABLE", "TIMEOUT"]);
    let function = m.symbol("CMAKE_CURRENT_FUNCTION");
    let is_valid = |(keyword, values): &(&[u8], &[Val])| match (*keyword, *values) {
        (b"DIRECTORY" | b"RELEASE", []) | (b"RESULT_VARIABLE", [_]) => true,
        (b"GUARD", [guard]) if guard.is("FUNCTION") => {
            m.peek(function).is_some() || keywords.has("RESULT_VARIABLE")
        }
        (b"GUARD", [guard]) => guard.is("FILE") || guard.is("PROCESS"),
        (b"TIMEOUT", [seconds]) => whole_integer(seconds).is_some_and(|it| it >= 0),
        _ => false,
    };
    if !keywords.leading.is_empty() || !keywords.sections.iter().all(is_valid) {
        fail!("LOCK has the wrong arguments");
    }
    let path = destination(m, name);
    let file = if keywords.has("DIRECTORY") { path::join(&path, b"cmake.lock") } else { path };
    if m.world.kind(&file) != Some(FileKind::File) {
        write(m, &file, &[], false)?;
    }
    keywords.one("RESULT_VARIABLE").inspect(|variable| m.set(*variable, "0"));
    Ok(())
}

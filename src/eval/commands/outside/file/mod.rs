//! `file`: the table of its forms, and those that only compute or hand the work on.

mod change;
mod copy;
mod glob;
mod read;

use bstr::ByteSlice;

pub use self::change::{make_directory, note_write, permissions, refuse_source_change, write};
pub use self::glob::list;
use super::ask::will_download;
use super::configure::{configure_content, newline};
use super::script::{Script, delegate};
use crate::eval::commands::Keywords;
use crate::eval::host::{FileKind, Kind};
use crate::eval::machine::{Machine, Mode, Step, fail, unmodelled};
use crate::eval::path;
use crate::eval::project::RuleKind;
use crate::eval::value::Val;

pub fn run<'a>(m: &mut Machine<'a>, all: &[Val<'a>]) -> Step {
    let Some((&form, args)) = all.split_first() else { fail!("a subcommand is missing") };
    match (form.text, args) {
        (b"WRITE" | b"APPEND", [name, words @ ..]) => {
            let file = destination(m, *name);
            write(m, &file, words, form.is("APPEND"))
        }
        (b"READ", [name, variable, options @ ..]) => read::read(m, *name, *variable, options),
        (b"STRINGS", [name, variable, options @ ..]) => read::strings(m, *name, *variable, options),
        (b"SIZE", [name, variable]) => read::size(m, *name, *variable),
        (b"TIMESTAMP", [name, variable, options @ ..]) if options.len() < 3 => {
            read::timestamp(m, *name, *variable, options)
        }
        (b"READ_SYMLINK", [name, variable, options @ ..]) => read::link(m, *name, *variable, options),
        (b"REAL_PATH", [name, variable, options @ ..]) => read::real_path(m, *name, *variable, options),
        (b"DIFFERENT", [variable, _, left, right]) => read::different(m, *variable, [*left, *right]),
        (b"GLOB" | b"GLOB_RECURSE", [variable, rest @ ..]) => {
            glob::run(m, *variable, rest, form.is("GLOB_RECURSE"))
        }
        (b"MAKE_DIRECTORY", _) => change::make_directories(m, args),
        (b"TOUCH" | b"TOUCH_NOCREATE", _) => {
            args.iter().try_for_each(|name| change::touch(m, *name, form.is("TOUCH")))
        }
        (b"REMOVE" | b"REMOVE_RECURSE", _) => {
            args.iter().try_for_each(|name| change::remove(m, *name, form.is("REMOVE_RECURSE")))
        }
        (b"RENAME", [old, new, options @ ..]) => change::rename(m, *old, *new, options),
        (b"COPY_FILE", [old, new, options @ ..]) if m.version.at_least(3, 21) => {
            change::copy_file(m, *old, *new, options)
        }
        (b"CREATE_LINK", [target, link, options @ ..]) => change::create_link(m, *target, *link, options),
        (b"CHMOD" | b"CHMOD_RECURSE", _) => change::chmod(m, args, form.is("CHMOD_RECURSE")),
        (b"LOCK", [name, options @ ..]) => change::lock(m, *name, options),
        (b"COPY" | b"INSTALL", _) => copy::run(m, args, form.is("INSTALL")),
        (b"CONFIGURE", _) => configure_content(m, args),
        (b"GENERATE", _) => generate(m, all),
        (b"RELATIVE_PATH", [variable, from, to]) if path::is_absolute(from) && path::is_absolute(to) => {
            m.set(*variable, relative_path(from, to));
            Ok(())
        }
        (b"TO_CMAKE_PATH" | b"TO_NATIVE_PATH", [paths, variable]) => {
            let convert = |part| if form.is("TO_CMAKE_PATH") { m.tidy_path(part) } else { native_path(part) };
            let parts: Vec<_> = paths.split_str(":").map(convert).collect();
            m.set(*variable, parts.join(&b';'));
            Ok(())
        }
        (b"DOWNLOAD" | b"UPLOAD", [_, ..]) => transfer(m, all),
        (b"ARCHIVE_CREATE" | b"ARCHIVE_EXTRACT" | b"GET_RUNTIME_DEPENDENCIES", _)
        | (b"READ_ELF" | b"CHRPATH" | b"RPATH_CHANGE" | b"RPATH_CHECK" | b"RPATH_REMOVE" | b"RPATH_SET", _) => {
            hand_over(m, all)
        }
        (b"READ_MACHO", _) => unmodelled!("READ_MACHO is not modelled"),
        (_, [name, variable]) if form.starts_with(b"SHA") || form.is("MD5") => {
            read::hash(m, form, *name, *variable)
        }
        _ => fail!("{form} is not a subcommand, or has the wrong arguments"),
    }
}

/// The path of a file to be changed. If its name is a guess, nothing tells which file really changes.
fn destination(m: &mut Machine<'_>, name: Val<'_>) -> Vec<u8> {
    m.taint(name.flow);
    path::under(m.source_dir(), &name).into_owned()
}

/// As CMake gives it: a way that ends upwards keeps its last slash.
fn relative_path(from: &[u8], to: &[u8]) -> Vec<u8> {
    let mut way = path::relative(&path::collapse(b"/", from), &path::collapse(b"/", to));
    if path::file_name(&way) == b".." {
        way.push(b'/');
    }
    way
}

fn native_path(path: &[u8]) -> Vec<u8> {
    let mut native = Vec::new();
    for &byte in path {
        match (byte, native.last()) {
            (b'/', Some(b'/')) if native.len() > 1 => {}
            (b' ', last) if last != Some(&b'\\') => native.extend(b"\\ "),
            _ => native.push(byte),
        }
    }
    match &native[..] {
        [b'"', inner @ .., b'"'] => inner.to_vec(),
        _ => native,
    }
}

fn generate<'a>(m: &mut Machine<'a>, all: &[Val<'a>]) -> Step {
    const KEYWORDS: [&str; 9] = [
        "OUTPUT",
        "INPUT",
        "CONTENT",
        "CONDITION",
        "TARGET",
        "NEWLINE_STYLE",
        "FILE_PERMISSIONS",
        "NO_SOURCE_PERMISSIONS",
        "USE_SOURCE_PERMISSIONS",
    ];
    let keywords = Keywords::new(&all[1..], &KEYWORDS);
    let ([], [(b"OUTPUT", [output]), (b"INPUT" | b"CONTENT", [_]), ..]) =
        (keywords.leading, &keywords.sections[..])
    else {
        fail!("GENERATE takes one OUTPUT, and then one INPUT or CONTENT")
    };
    if let Some(keyword) =
        ["CONDITION", "TARGET"].iter().find(|it| keywords.has(it) && keywords.given(it).is_none())
    {
        fail!("{keyword} cannot be empty");
    }
    newline(&keywords)?;
    permissions(keywords.all("FILE_PERMISSIONS"))?;
    let ways = KEYWORDS.iter().filter(|word| word.ends_with("_PERMISSIONS") && keywords.has(word));
    if ways.count() > 1 || keywords.has("USE_SOURCE_PERMISSIONS") && keywords.has("CONTENT") {
        fail!("GENERATE takes its permissions from one place, and a source's only with INPUT");
    }
    m.taint(output.flow);
    if m.mode == Mode::Project {
        m.add_rule(RuleKind::GenerateFile, all);
    }
    Ok(())
}

/// A transfer over the network is never run.
fn transfer<'a>(m: &mut Machine<'a>, all: &[Val<'a>]) -> Step {
    let is_download = all[0].is("DOWNLOAD");
    let keywords = Keywords::new(
        &all[1..],
        &["STATUS", "LOG", "EXPECTED_HASH", "EXPECTED_MD5", "TIMEOUT", "SHOW_PROGRESS", "RANGE_START"],
    );
    let (url, file) = match keywords.leading {
        [file, url, ..] if !is_download => (*url, Some(*file)),
        [url, rest @ ..] => (*url, rest.first().copied()),
        [] => fail!("an address is missing"),
    };
    let file = file.filter(|_| is_download).map(|file| path::collapse(m.binary_dir(), file.text));
    let md5 = keywords.one("EXPECTED_MD5").map(|sum| (&b"MD5"[..], sum.text));
    let expected = keywords.one("EXPECTED_HASH").and_then(|it| it.text.split_once_str("=")).or(md5);
    let is_expected = |m: &mut Machine<'a>, file: &[u8]| {
        expected.is_none_or(|(algorithm, sum)| {
            read::file_hash(m, algorithm, file)
                .is_some_and(|found| found.as_bytes().eq_ignore_ascii_case(sum))
        })
    };
    if let Some((algorithm, _)) = expected.filter(|_| file.as_ref().is_some_and(|file| is_expected(m, file)))
    {
        let reason = if m.version.at_least(3, 24) { "skipping download as" } else { "returning early;" };
        let status = format!("0;\"{reason} file already exists with expected {} hash\"", algorithm.as_bstr());
        keywords.one("STATUS").inspect(|name| m.set(*name, status));
        return Ok(());
    }
    let local =
        url.text.strip_prefix(b"file://").filter(|it| !it.contains(&b'%') && !keywords.has("RANGE_START"));
    if let Some((from, to)) = local.zip(file.as_ref()) {
        if m.examine(from) != Some(FileKind::File)
            || !is_expected(m, from)
            || !m.world.copy(from, to, Some(0o644))
        {
            unmodelled!("a local download that fails is not modelled");
        }
    } else if is_download {
        will_download(m, url)
    } else {
        m.give_up(format!("will upload to {url}"))
    }
    if let Some(file) = file {
        m.world.append(&file, b"");
        note_write(m, &file);
    }
    keywords.one("STATUS").inspect(|name| m.set(*name, "0;\"No error\""));
    if let Some(name) = keywords.one("LOG") {
        m.unknown("the log of a transfer is not modelled");
        m.set(name, "");
    }
    Ok(())
}

/// For the forms that need CMake's own libraries.
fn hand_over<'a>(m: &mut Machine<'a>, all: &[Val<'a>]) -> Step {
    let mut script = Script::default();
    script.call("cmake_policy", ["VERSION", "3.20"]);
    for suffix in ["PLATFORM", "TOOL", "COMMAND"] {
        script.pass(m, format!("CMAKE_GET_RUNTIME_DEPENDENCIES_{suffix}").as_bytes());
    }
    script.pass(m, b"CMAKE_OBJDUMP");
    let is_output = |word: &Val| {
        word.ends_with(b"_VAR") || ["RPATH", "RUNPATH", "CAPTURE_ERROR"].iter().any(|it| word.is(it))
    };
    let outputs: Vec<_> = all
        .windows(2)
        .filter(|pair| is_output(&pair[0]) && !pair[1].contains(&b'/'))
        .map(|pair| pair[1])
        .collect();
    delegate(m, script, Kind::Process, "file", all, &outputs)?;
    // Its arguments are not among the probe's words, so what it may really write is anyone's guess.
    m.taint(m.flow);
    Ok(())
}

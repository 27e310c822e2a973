//! What kind of thing a cache entry is: a setting, part of the toolchain, or a derived result.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::model::{
    Answer, Declaration, Entry, EntryType, Environment, Location, OverrideKind, Value, is_not_found,
};
use crate::session::directory::Directory;
use crate::{cmake, sys};

/// The help that CMake gives an entry from its command line.
const FROM_COMMAND_LINE: &str = "No help, variable specified on the command line.";

/// What CMake finds beside the compiler and the generator, without the `CMAKE_` in front.
const TOOLS: [&str; 16] = [
    "ADDR2LINE",
    "AR",
    "DLLTOOL",
    "INSTALL_NAME_TOOL",
    "LIBTOOL",
    "LINKER",
    "MAKE_PROGRAM",
    "MT",
    "NM",
    "OBJCOPY",
    "OBJDUMP",
    "RANLIB",
    "READELF",
    "STRIP",
    "TAPI",
    "UNAME",
];

/// The `<LANG>` of `CMAKE_<LANG>_COMPILER`.
pub fn compiler_language(name: &str) -> Option<&str> {
    let language = name.strip_prefix("CMAKE_")?.strip_suffix("_COMPILER")?;
    (!language.contains('_') || language.starts_with("ASM_") && !language.ends_with("_HOST"))
        .then_some(language)
}

/// Whether CMake reads the entry only when it first detects the platform.
pub fn is_toolchain_choice(name: &str) -> bool {
    let Some(rest) = name.strip_prefix("CMAKE_") else { return false };
    compiler_language(name).is_some()
        || matches!(rest, "GENERATOR" | "GENERATOR_PLATFORM" | "GENERATOR_TOOLSET" | "TOOLCHAIN_FILE")
        || matches!(rest, "SYSROOT" | "SYSTEM_NAME" | "SYSTEM_PROCESSOR" | "SYSTEM_VERSION")
        || rest.ends_with("_COMPILER_TARGET")
        || rest.ends_with("_HOST_COMPILER")
}

/// Whether the entry says what the build directory is, which no reset may forget.
pub fn is_identity(name: &str) -> bool {
    let kinds = ["HOME_DIRECTORY", "COMMAND", "GENERATOR", "GENERATOR_PLATFORM", "GENERATOR_TOOLSET"];
    name.strip_prefix("CMAKE_").is_some_and(|rest| kinds.contains(&rest))
}

fn is_tool(name: &str) -> bool {
    let beside_compiler = ["_COMPILER_AR", "_COMPILER_RANLIB", "_COMPILER_CLANG_SCAN_DEPS", "_COMPILER_ARG1"];
    name.strip_prefix("CMAKE_")
        .is_some_and(|rest| TOOLS.contains(&rest) || beside_compiler.iter().any(|end| rest.ends_with(end)))
}

fn is_compiler_flags(name: &str) -> bool {
    name.starts_with("CMAKE_") && (name.contains("_FLAGS") || name.ends_with("_STANDARD_LIBRARIES"))
}

/// Whether an entry of unknown history is a setting, which a fresh configure keeps. When in doubt it
/// is: a stale result is reported, while a lost setting is not.
pub(super) fn is_setting(name: &str, entry: &Entry, baseline: Option<&Answer>) -> bool {
    if entry.help == FROM_COMMAND_LINE || entry.ty == EntryType::Uninitialized {
        return true;
    }
    if !entry.is_shown() {
        // A hidden dependent option holds the user's value. Checks store 1, TRUE or nothing.
        let is_hidden = baseline.and_then(|answer| answer.outcome.shadowed.as_ref());
        let is_switch = entry.value == "ON" || entry.value == "OFF";
        return entry.ty == EntryType::Internal
            && is_hidden.is_none_or(|hidden| hidden.contains_key(name))
            && (is_switch || is_hidden.is_some() && is_declared_option(name, baseline));
    }
    if is_tool(name) || is_not_found(&entry.value) {
        return false;
    }
    if is_compiler_flags(name) {
        return !entry.value.is_empty() && !is_default(name, entry, baseline);
    }
    let searches =
        baseline.and_then(|answer| answer.provenance.as_ref()).map(|provenance| &provenance.searches);
    let search = searches.into_iter().flatten().find(|search| search.variable == name);
    // What a new search would not find, somebody pointed to.
    search.is_none_or(|search| search.would_find.as_ref() != Some(&entry.value))
}

/// Whether someone gave the entry its value, as opposed to leaving it to the project.
pub fn is_chosen(name: &str, entry: &Entry, baseline: Option<&Answer>) -> bool {
    let forces = |answer: &Answer| {
        let trace = answer.provenance.as_ref()?.variables.get(name)?;
        let mut forced = trace.overrides.iter().filter(|change| change.kind == OverrideKind::Forced);
        Some(forced.any(|change| change.value.as_ref() == Some(&entry.value)))
    };
    is_setting(name, entry, baseline)
        && !is_default(name, entry, baseline)
        && baseline.and_then(forces) != Some(true)
}

fn default_of<'a>(name: &str, baseline: Option<&'a Answer>) -> Option<&'a Value> {
    Some(&declaration(name, baseline)?.default)
}

fn declaration<'a>(name: &str, baseline: Option<&'a Answer>) -> Option<&'a Declaration> {
    baseline?.provenance.as_ref()?.variables.get(name)?.declaration.as_ref()
}

fn is_declared_option(name: &str, baseline: Option<&Answer>) -> bool {
    !name.starts_with("CMAKE_")
        && default_of(name, baseline).is_some_and(|value| *value == "ON" || *value == "OFF")
}

pub fn is_default(name: &str, entry: &Entry, baseline: Option<&Answer>) -> bool {
    default_of(name, baseline) == Some(&entry.value)
}

/// Whether the entry holds the default that this toolchain file gave it.
pub(super) fn is_default_of(toolchain: &Value, name: &str, entry: &Entry, baseline: Option<&Answer>) -> bool {
    let is_there = |at: &Location| sys::same_file(&at.file, &toolchain.to_path());
    declaration(name, baseline)
        .is_some_and(|it| it.default == entry.value && it.cause.backtrace.0.iter().any(is_there))
}

/// The environment variable that CMake fills a missing entry from.
pub fn source_variable(name: &str) -> Option<String> {
    let rest = name.strip_prefix("CMAKE_")?;
    let same_name = [
        "BUILD_TYPE",
        "CONFIGURATION_TYPES",
        "TOOLCHAIN_FILE",
        "INSTALL_PREFIX",
        "EXPORT_COMPILE_COMMANDS",
        "COLOR_DIAGNOSTICS",
        "GENERATOR",
    ];
    Some(match (compiler_language(name), rest.strip_suffix("_FLAGS")) {
        (Some("C"), _) => "CC".into(),
        (Some("Fortran"), _) => "FC".into(),
        (Some(language @ ("CUDA" | "HIP")), _) => format!("{language}CXX"),
        (Some(language), _) => language.to_uppercase(),
        (_, Some("EXE_LINKER" | "SHARED_LINKER" | "MODULE_LINKER")) => "LDFLAGS".into(),
        (_, Some("Fortran")) => "FFLAGS".into(),
        (_, Some(language)) => format!("{language}FLAGS"),
        _ if same_name.contains(&rest) || rest.ends_with("_LAUNCHER") || rest.starts_with("OSX_") => {
            name.to_owned()
        }
        _ => return None,
    })
}

/// An environment variable as CMake will see it. Empty counts as unset.
pub fn variable(name: &str, environment: &Environment) -> Option<Value> {
    let inherited = || std::env::var_os(name).map(|value| value.as_os_str().into());
    environment.get(name).cloned().unwrap_or_else(inherited).filter(|value| !value.is_empty())
}

/// Whether `stored` is `asked` after CMake made a path of it or looked it up as a program.
pub fn is_respelling(asked: &Value, stored: &Value) -> bool {
    let is_same = |(asked, stored): (Value, Value)| {
        let tidy = Value::from(cmake::tidy_path(&asked)).to_path();
        let tail: PathBuf = tidy
            .components()
            .skip_while(|part| part.as_os_str().as_encoded_bytes().ends_with(b"."))
            .collect();
        asked == stored || stored.starts_with(b"/") && stored.to_path().ends_with(tail)
    };
    !asked.is_empty()
        && asked.items().count() == stored.items().count()
        && asked.items().zip(stored.items()).all(is_same)
}

/// The text to store for `value`. Another spelling of the compiler or toolchain file in use is no change.
pub(super) fn spelling(
    name: &str,
    ty: Option<EntryType>,
    value: &Value,
    base: &Path,
    directory: &Directory,
    environment: &Environment,
) -> Value {
    let existing = directory.cache().get(name);
    if value.is_empty() || existing.is_some_and(|entry| entry.value == *value) {
        return value.clone();
    }
    let path = value.to_path();
    if compiler_language(name).is_some() {
        let program = value.items().next().and_then(|program| find_program(&program.to_path(), environment));
        return match (program, existing) {
            (Some(program), Some(entry)) if entry.value.to_path() == program && !value.contains(&b';') => {
                entry.value.clone()
            }
            _ => value.clone(),
        };
    }
    if name == "CMAKE_TOOLCHAIN_FILE" {
        let places = [&*directory.build_dir, &directory.source_dir, base];
        let found = places.iter().map(|place| sys::normalize(&place.join(&path))).find(|file| file.is_file());
        return match (found, existing) {
            (Some(file), Some(entry)) if sys::same_file(&file, &entry.value.to_path()) => entry.value.clone(),
            (Some(file), _) => file.as_path().into(),
            (None, _) => value.clone(),
        };
    }
    // A bare word for a file is usually a program's name, which CMake leaves alone too.
    let is_word = !value.contains_str("/") && !base.join(path).exists();
    match existing.map(|entry| entry.ty).filter(|_| ty.is_none()) {
        Some(EntryType::Path) => cmake::paths_from(base, value),
        Some(EntryType::Filepath) if !is_word => cmake::paths_from(base, value),
        _ => value.clone(),
    }
}

fn find_program(name: &Path, environment: &Environment) -> Option<PathBuf> {
    if name.components().count() > 1 {
        return sys::find_program(name);
    }
    let path = variable("PATH", environment)?.to_path();
    std::env::split_paths(&path).find_map(|directory| sys::find_program(&directory.join(name)))
}

/// CMake's `-U` patterns: `*`, `?` and `[...]`, none of which matches a slash.
pub(super) fn glob_matches(glob: &[u8], name: &[u8]) -> bool {
    // The positions in `name` that the pattern so far can end at.
    let mut reached = vec![false; name.len() + 1];
    reached[0] = true;
    let mut rest = glob;
    while let Some((&first, tail)) = rest.split_first() {
        rest = tail;
        if first == b'*' {
            (0..name.len()).for_each(|at| reached[at + 1] |= reached[at] && name[at] != b'/');
            continue;
        }
        let class = (first == b'[').then(|| split_class(tail)).flatten();
        let accepts = |byte: u8| match class {
            Some((negated, members, _)) => is_in_class(members, byte) != negated,
            None => byte == first || first == b'?' && byte != b'/',
        };
        (0..name.len()).rev().for_each(|at| reached[at + 1] = reached[at] && accepts(name[at]));
        reached[0] = false;
        rest = class.map_or(rest, |(_, _, after)| after);
    }
    reached[name.len()]
}

/// Whether a class is negated, its members, and what follows it.
fn split_class(text: &[u8]) -> Option<(bool, &[u8], &[u8])> {
    let negated = matches!(text.first()?, b'!' | b'^');
    let text = &text[usize::from(negated)..];
    let end = 1 + text.get(1..)?.find_byte(b']')?;
    Some((negated, &text[..end], &text[end + 1..]))
}

fn is_in_class(members: &[u8], byte: u8) -> bool {
    match members {
        [] => false,
        [low, b'-', high, rest @ ..] => (*low..=*high).contains(&byte) || is_in_class(rest, byte),
        [member, rest @ ..] => *member == byte || is_in_class(rest, byte),
    }
}

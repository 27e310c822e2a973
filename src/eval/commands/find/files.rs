//! `find_library`, `find_program`, `find_path` and `find_file`.

use bstr::ByteSlice;

use super::Searched;
use super::places::{Places, environment_paths, is_required, registry_view};
use crate::eval::host::FileKind;
use crate::eval::machine::{Command, Machine, Name, Step, fail, fatal};
use crate::eval::path;
use crate::eval::symbols::Sym;
use crate::eval::value::Val;
use crate::model::{EntryType, SearchKind, is_not_found, is_on};

#[derive(Default)]
struct Query<'a> {
    names: Vec<Val<'a>>,
    places: Places<'a>,
    help: Option<&'a [u8]>,
    validator: Option<Val<'a>>,
    names_per_directory: bool,
    no_cache: bool,
    required: Option<bool>,
}

impl<'a> Query<'a> {
    fn new(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step<Self> {
        let (mut query, mut section, mut has_keywords) = (Self::default(), &b"NAMES"[..], false);
        let mut args = args.iter().copied();
        while let Some(arg) = args.next() {
            match arg.text {
                b"DOC" if query.help.is_none() => query.help = args.next().map(|help| help.text),
                b"NO_CACHE" if m.version.at_least(3, 21) => query.no_cache = true,
                b"VALIDATOR" if m.version.at_least(3, 25) => {
                    query.validator = Some(validator(m, args.next())?)
                }
                b"REGISTRY_VIEW" => drop(registry_view(args.next())?),
                b"NAMES" | b"PATHS" | b"HINTS" | b"PATH_SUFFIXES" => {
                    (section, has_keywords) = (arg.text, true)
                }
                b"NAMES_PER_DIR" => (section, query.names_per_directory) = (b"", true),
                b"REQUIRED" | b"OPTIONAL" if arg.is("REQUIRED") || m.version.at_least(4, 1) => {
                    (section, has_keywords, query.required) =
                        (b"", true, Some(is_required(arg, query.required)?))
                }
                b"NO_SYSTEM_PATH" => (section, _) = (b"", query.places.take_flag(b"NO_DEFAULT_PATH")),
                word if query.places.take_flag(word) => section = b"",
                word => {
                    let values = if word == b"ENV" {
                        environment_paths(m, &args.next().unwrap_or_default())
                    } else {
                        vec![arg]
                    };
                    match section {
                        b"NAMES" => query.names.extend(values),
                        b"PATHS" => query.places.paths.extend(values),
                        b"HINTS" => query.places.hints.extend(values),
                        b"PATH_SUFFIXES" => query.places.suffixes.extend(values),
                        _ => {}
                    }
                }
            }
        }
        if !has_keywords && !query.names.is_empty() {
            query.places.paths = query.names.split_off(1);
        }
        Ok(query)
    }
}

fn validator<'a>(m: &mut Machine<'a>, name: Option<Val<'a>>) -> Step<Val<'a>> {
    let command = m.command_symbol(&name.unwrap_or_default());
    match (name, m.command(command)) {
        (Some(name), Some(Command::Function(_))) => Ok(name),
        _ => fail!("VALIDATOR needs the name of a function"),
    }
}

pub fn run<'a>(m: &mut Machine<'a>, kind: SearchKind, args: &[Val<'a>]) -> Step {
    let &[variable, _, ..] = args else { fail!("needs a variable and a name") };
    let (name, query) = (variable.destination(m), Query::new(m, &args[1..])?);
    let ty = if kind == SearchKind::Path { EntryType::Path } else { EntryType::Filepath };
    let typed = m.entry(name).copied().filter(|entry| entry.is_typed() && m.peek(name).is_some());
    let (ty, help) = typed
        .map_or((ty, query.help.unwrap_or(b"Where this file was found.")), |entry| (entry.ty, entry.help));
    let required =
        query.required.unwrap_or_else(|| m.version.at_least(4, 1) && m.is_on("CMAKE_FIND_REQUIRED"));
    let given = m.get(name).filter(|value| !is_not_found(value));
    let (record, flow) = (m.begin_search(kind), m.flow);
    let looked_in = directories(m, kind, &query);
    let found = match given.and(query.validator) {
        Some(_) => given.map(|value| value.text),
        None => search(m, kind, &query, &looked_in)?,
    };
    let not_found = Val::new(m.arena.concat(&[&variable, b"-NOTFOUND"]));
    let result = found.map_or(not_found, Val::new).with_flow(m.flow.as_control());
    if !query.no_cache {
        m.note_declaration(name, ty, result, false);
    }
    let (names, cached) = (query.names.clone(), given.is_some());
    let (found, would_find) = if cached { (given.map(|value| value.text), found) } else { (found, None) };
    m.end_search(
        record,
        Searched { names, variable, found, required, cached, would_find, looked_in, ..Default::default() },
    );
    match given {
        Some(value) => {
            // That search only told what a new one would find.
            m.flow = flow;
            keep(m, name, value, ty, help, query.no_cache);
        }
        None if query.no_cache => m.assign(name, result),
        None => m.store_result(name, ty, result, help, m.policy(125)),
    }
    if required && found.is_none() {
        fatal!(
            "found nothing for {variable} named {}",
            m.arena.list(&query.names).lossy().replace(';', " or ")
        );
    }
    Ok(())
}

impl<'a> Machine<'a> {
    /// Caches the result of a search. A normal variable of that name does not hide it.
    pub(super) fn store_result(
        &mut self,
        name: Sym,
        ty: EntryType,
        value: Val<'a>,
        help: &'a [u8],
        force: bool,
    ) {
        self.define_entry(name, ty, value, help, force);
        if self.normal(name).is_some() {
            self.assign(name, value);
        }
    }
}

/// Gives a result that was already there its type, and makes it absolute.
fn keep<'a>(m: &mut Machine<'a>, name: Sym, value: Val<'a>, ty: EntryType, help: &'a [u8], no_cache: bool) {
    let untyped = m.entry(name).is_some_and(|entry| entry.exists() && !entry.is_typed());
    let absolute = m.arena.keep(path::collapse(m.working_dir(), value.text));
    let is_moved =
        m.policy(125) && !value.is_empty() && absolute != value.text && m.world.kind(absolute).is_some();
    let value = if is_moved { value.with_text(absolute) } else { value };
    if no_cache {
        m.assign(name, value);
    } else if m.policy(125) && (is_moved || untyped) {
        m.store_entry(name, ty, value, help);
        m.store_result(name, ty, value, help, true);
    } else if untyped {
        m.define_entry(name, ty, value, help, false);
    }
}

fn directories<'a>(m: &mut Machine<'a>, kind: SearchKind, query: &Query<'a>) -> Vec<&'a [u8]> {
    let directories = query.places.list(m, kind, b"");
    let suffix =
        m.get("CMAKE_FIND_LIBRARY_CUSTOM_LIB_SUFFIX").map(|suffix| suffix.text).or_else(|| width_suffix(m));
    let Some(suffix) = suffix.filter(|_| kind == SearchKind::Library) else { return directories };
    let mut variants = Vec::new();
    for directory in directories {
        add_width_variants(m, &path::join(directory, b""), 0, suffix, true, &mut variants);
    }
    variants
}

/// What this platform puts after `lib` in directories for its pointer width.
pub fn width_suffix(m: &mut Machine<'_>) -> Option<&'static [u8]> {
    let suffix = match m.text("CMAKE_SIZEOF_VOID_P").text {
        b"8" => "64",
        b"4" if m.text("CMAKE_INTERNAL_PLATFORM_ABI").is("ELF X32") => "x32",
        b"4" => "32",
        _ => return None,
    };
    let enabled = m.global_property(&format!("FIND_LIBRARY_USE_LIB{}_PATHS", suffix.to_uppercase()));
    enabled.is_some_and(|on| is_on(&on)).then_some(suffix.as_bytes())
}

/// Adds the existing variants of a directory, which ends in a slash, with `lib64` for each `lib`.
fn add_width_variants<'a>(
    m: &mut Machine<'a>,
    directory: &[u8],
    from: usize,
    suffix: &[u8],
    is_new: bool,
    out: &mut Vec<&'a [u8]>,
) {
    let variants = |m: &mut Machine<'a>, plain: &[u8]| {
        let wide = [plain, suffix].concat();
        let [has_plain, has_wide] =
            [plain, &wide].map(|directory| m.world.kind(directory) == Some(FileKind::Directory));
        (has_plain, has_wide && !(has_plain && m.world.real_path(plain) == m.world.real_path(&wide)))
    };
    if let Some(end) = directory[from..].find("lib/").map(|position| from + position + 3) {
        let (has_plain, has_wide) = variants(m, &directory[..end]);
        if has_wide {
            add_width_variants(
                m,
                &[&directory[..end], suffix, &directory[end..]].concat(),
                end + suffix.len() + 1,
                suffix,
                true,
                out,
            );
        }
        if has_plain {
            add_width_variants(m, directory, end + 1, suffix, false, out);
        }
    }
    if is_new {
        let (has_plain, has_wide) = variants(m, directory);
        out.extend(has_wide.then(|| m.arena.concat(&[directory, suffix])));
        out.extend(has_plain.then(|| m.arena.copy(&path::unix_slashes(directory))));
    }
}

fn search<'a>(
    m: &mut Machine<'a>,
    kind: SearchKind,
    query: &Query<'a>,
    directories: &[&'a [u8]],
) -> Step<Option<&'a [u8]>> {
    let names: Vec<_> = query.names.iter().map(|name| file_names(m, kind, name.text)).collect();
    let here = m.working_dir();
    let compound =
        (0..names.len()).filter(|name| kind == SearchKind::Program && query.names[*name].contains(&b'/'));
    let mut order: Vec<_> = compound.map(|name| (name, here)).collect();
    match query.names_per_directory {
        true => order
            .extend(directories.iter().flat_map(|directory| (0..names.len()).map(|name| (name, *directory)))),
        false => order.extend(
            (0..names.len()).flat_map(|name| directories.iter().map(move |directory| (name, *directory))),
        ),
    }
    m.toil(order.len());
    for (name, directory) in order {
        for file_name in &names[name] {
            let file = match kind {
                SearchKind::Program => path::under(directory, file_name).into_owned(),
                _ => path::join(directory, file_name),
            };
            let is_there = match (kind, m.examine(&file)) {
                (SearchKind::Path | SearchKind::File, found) => found.is_some(),
                (SearchKind::Program, Some(FileKind::File)) => !m.policy(109) || m.world.is_executable(&file),
                (_, found) => found == Some(FileKind::File),
            };
            let result = || {
                m.arena.copy(&path::collapse(b"/", if kind == SearchKind::Path { directory } else { &file }))
            };
            if let Some(result) = is_there.then(result)
                && validate(m, query.validator, result)?
            {
                return Ok(Some(result));
            }
        }
    }
    Ok(None)
}

/// The files that a name stands for, best first.
fn file_names<'a>(m: &mut Machine<'a>, kind: SearchKind, name: &'a [u8]) -> Vec<&'a [u8]> {
    if kind != SearchKind::Library {
        return vec![name];
    }
    let mut affixes = |variable, default| -> Vec<_> {
        let list = m.get(variable).unwrap_or(Val::word(default));
        if list.is_empty() { vec![list] } else { m.arena.all_items(list).collect() }
    };
    let (prefixes, suffixes) =
        (affixes("CMAKE_FIND_LIBRARY_PREFIXES", "lib"), affixes("CMAKE_FIND_LIBRARY_SUFFIXES", ".so;.a"));
    let is_whole = suffixes.iter().any(|suffix| {
        name.len() > suffix.len() && name.ends_with(suffix) || name.contains_str([suffix.text, b"."].concat())
    });
    let composed = prefixes
        .iter()
        .flat_map(|prefix| suffixes.iter().map(|suffix| m.arena.concat(&[prefix, name, suffix])));
    is_whole.then_some(name).into_iter().chain(composed.filter(|_| !name.contains(&b'/'))).collect()
}

fn validate<'a>(m: &mut Machine<'a>, validator: Option<Val<'a>>, candidate: &'a [u8]) -> Step<bool> {
    validator.map_or(Ok(true), |function| {
        Ok(is_on(&m.ask(function, &[Val::new(candidate)], Some(Val::word("TRUE")))?))
    })
}

//! The small and the old commands that touch files or ask about the machine.

use bstr::ByteSlice;

use super::configure::configure_file;
use super::script::{Script, delegate, run_alone, variables};
use super::{file, process};
use crate::cmake::CacheFile;
use crate::eval::commands::Keywords;
use crate::eval::commands::file_names::program_on_path;
use crate::eval::commands::string::c_identifier;
use crate::eval::host::Kind;
use crate::eval::machine::{Machine, Mode, Step, fail, unmodelled};
use crate::eval::value::Val;
use crate::eval::{lexical, path};
use crate::model::{Cache, EntryType, is_off};

const SOURCE_EXTENSIONS: [&str; 13] =
    ["c", "C", "c++", "cc", "cpp", "cxx", "cu", "mpp", "m", "M", "mm", "ixx", "cppm"];
/// Since 3.27.
const MODULE_EXTENSIONS: [&str; 3] = ["ccm", "cxxm", "c++m"];

pub fn make_directory<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let [directory] = args else { fail!("one directory is needed") };
    file::make_directory(m, &path::under(m.working_dir(), directory)).map(drop)
}

pub fn write_file<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let [name, words @ ..] = args else { fail!("a file and a text are needed") };
    let (flags, mut words): (Vec<Val>, Vec<Val>) = words.iter().partition(|word| word.is("APPEND"));
    words.push(Val::word("\n"));
    m.taint(name.flow);
    file::write(m, &path::under(m.working_dir(), name), &words, !flags.is_empty())
}

pub fn aux_source_directory<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let [given, variable] = args else { fail!("a directory and a variable are needed") };
    let directory = path::under(m.source_dir(), given);
    let modules = if m.version.at_least(3, 27) { &MODULE_EXTENSIONS[..] } else { &[] };
    let is_source = |name: &[u8]| {
        let is_known =
            |extension: &[u8]| SOURCE_EXTENSIONS.iter().chain(modules).any(|it| it.as_bytes() == extension);
        name.rsplit_once_str(".").is_some_and(|(stem, extension)| !stem.is_empty() && is_known(extension))
    };
    let names = file::list(m, &directory, is_source).into_iter();
    let sources = bstr::join(";", names.map(|name| [given.text, b"/", &name].concat()));
    let before = m.text(*variable);
    m.set(*variable, if before.is_empty() { sources } else { [before.text, b";", &sources].concat() });
    Ok(())
}

pub fn create_test_sourcelist<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let keywords = Keywords::new(args, &["EXTRA_INCLUDE", "FUNCTION"]);
    let rest = keywords.sections.iter().flat_map(|(_, values)| values.iter().skip(1));
    let words: Vec<Val> = keywords.leading.iter().chain(rest).copied().collect();
    let [variable, driver, tests @ ..] = &words[..] else {
        fail!("a variable, a driver and tests are needed")
    };
    if lexical::split_extension(driver, false).1.len() < 2 {
        fail!("the driver's name needs an extension");
    }
    let (mut declarations, mut table) = (String::new(), String::new());
    for test in tests {
        let name = lexical::replace_extension(test, b"", true);
        let function = c_identifier(&name);
        declarations += &format!("extern int {}(int, char*[]);\n", function.as_bstr());
        table += &format!("  {{ \"{}\", {} }},\n", name.as_bstr(), function.as_bstr());
    }
    m.set("CMAKE_FORWARD_DECLARE_TESTS", declarations);
    m.set("CMAKE_FUNCTION_TABLE_ENTRIES", table);
    keywords
        .one("EXTRA_INCLUDE")
        .inspect(|it| m.set("CMAKE_TESTDRIVER_EXTRA_INCLUDES", format!("#include \"{it}\"\n")));
    keywords
        .one("FUNCTION")
        .inspect(|it| m.set("CMAKE_TESTDRIVER_ARGVC_FUNCTION", format!("{it}(&ac, &av);\n")));
    let template =
        m.arena.text(path::join(m.cmake.root.as_os_str().as_encoded_bytes(), b"Templates/TestDriver.cxx.in"));
    let written = m.arena.text(path::join(m.binary_dir(), driver));
    configure_file(m, &[template, written, Val::word("@ONLY")])?;
    let first = if m.version.at_least(3, 29) { written } else { *driver };
    m.assign(*variable, m.arena.list(&[&[first], tests].concat()));
    Ok(())
}

pub fn host_system_information<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let Some(result) = args.get(1) else { fail!("RESULT and QUERY are needed") };
    let mut script = Script::default();
    for name in ["CMAKE_SYSROOT", "CMAKE_GET_OS_RELEASE_FALLBACK_SCRIPTS"] {
        script.pass(m, name.as_bytes());
    }
    if let Some(key) =
        args.iter().find(|key| key.starts_with(b"AVAILABLE_") || key.is("PROCESSOR_CLOCK_FREQUENCY"))
    {
        m.unknown(format!("{key} differs from run to run"));
    }
    delegate(m, script, Kind::Detection, "cmake_host_system_information", args, &[*result])
}

/// A global property such as `CMAKE_C_KNOWN_FEATURES`. Those are built into CMake, so it is asked.
pub fn known_features<'a>(m: &mut Machine<'a>, property: &[u8]) -> Val<'a> {
    let args = [Val::word("features"), Val::word("GLOBAL"), Val::word("PROPERTY"), m.arena.text(property)];
    let reply = run_alone(m, Script::default(), Kind::Detection, "get_property", &args);
    let features = reply.as_deref().and_then(|reply| Some(m.arena.text(variables(reply).next()?.1)));
    features.unwrap_or(Val::UNSET).with_flow(m.flow)
}

pub fn site_name<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let [variable] = args else { fail!("one variable is needed") };
    if m.get(*variable).is_some() {
        return Ok(());
    }
    let usual = || ["hostname", "/usr/bin/hostname", "/bin/hostname"];
    let program = m
        .get("HOSTNAME")
        .map(|it| it.to_vec())
        .or_else(|| usual().iter().find_map(|it| program_on_path(m, it.as_bytes())));
    let reply = program.filter(|program| !is_off(program)).map(|program| {
        let question =
            process::question(m, vec![program.fields().map(Into::into).collect()], Some(Val::word("/")));
        process::run(m, question)
    });
    let site =
        m.arena.text(reply.iter().flat_map(|reply| reply.stdout.fields()).next().unwrap_or(b"unknown"));
    let name = m.symbol(*variable);
    m.define_entry(
        name,
        EntryType::String,
        site.with_flow(m.flow),
        b"The name of the machine that builds.",
        false,
    );
    Ok(())
}

pub fn load_cache<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    if let [directory, form, rest @ ..] = args
        && form.is("READ_WITH_PREFIX")
    {
        let Some((prefix, names)) = rest.split_first() else { fail!("READ_WITH_PREFIX needs a prefix") };
        let Some(cache) = read_cache(m, *directory)? else { fail!("there is no cache in {directory}") };
        for (name, entry) in names.iter().filter_map(|name| Some((name, cache.get(&*name.lossy())?))) {
            let variable = m.compose(&[prefix, name]);
            if entry.value.is_empty() { m.unset(variable) } else { m.set(variable, &entry.value) }
        }
        return Ok(());
    }
    if args.is_empty() || m.mode != Mode::Project {
        fail!("a directory is needed, and in a script READ_WITH_PREFIX too");
    }
    let keywords = Keywords::new(args, &["EXCLUDE", "INCLUDE_INTERNALS"]);
    for directory in keywords.leading {
        for (name, entry) in read_cache(m, *directory)?.unwrap_or_default() {
            let is_in = |keyword| keywords.all(keyword).any(|listed| listed.is(&name));
            if !is_in("EXCLUDE") && (entry.ty != EntryType::Internal || is_in("INCLUDE_INTERNALS")) {
                m.store_entry(
                    &name,
                    EntryType::Internal,
                    m.arena.text(&entry.value),
                    b"Loaded from another cache.",
                );
            }
        }
    }
    Ok(())
}

fn read_cache(m: &mut Machine<'_>, directory: Val<'_>) -> Step<Option<Cache>> {
    let file = path::join(&path::under(m.working_dir(), &directory), b"CMakeCache.txt");
    m.absorb_file(&file);
    m.insist();
    match m.world.read(&file).map(|content| CacheFile::parse(content.to_vec())) {
        Some(Err(_)) => unmodelled!("{} is damaged", file.as_bstr()),
        read => Ok(read.and_then(Result::ok).map(CacheFile::into_entries)),
    }
}

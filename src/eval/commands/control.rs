//! Commands that decide which code runs next, and under which policies.

use bstr::ByteSlice;

use super::{Builtin, Class, Keywords, language};
use crate::eval::host::FileKind;
use crate::eval::machine::{Machine, Step, Stop, fail, fatal, policy_number, unmodelled};
use crate::eval::path;
use crate::eval::project::{Owner, Write};
use crate::eval::symbols::sym;
use crate::eval::value::Val;
use crate::model::Version;

pub const COMMANDS: &[Builtin] = &[
    Builtin::pure("return", return_),
    Builtin::pure("break", |m, args| leave_pass(m, args, Stop::Break)),
    Builtin::pure("continue", |m, args| leave_pass(m, args, Stop::Continue)),
    Builtin::pure("cmake_language", language::run),
    Builtin::pure("include_guard", include_guard),
    Builtin::pure("cmake_policy", cmake_policy),
    Builtin::new("include", Class::Careful, include),
    Builtin::new("cmake_minimum_required", Class::Decisive, cmake_minimum_required),
    Builtin::new("cmake_diagnostic", Class::Careful, cmake_diagnostic).since(4, 4),
    Builtin::new("cmake_pkg_config", Class::Careful, |_, _| unmodelled!("this command is not modelled"))
        .since(3, 31),
    Builtin::project("add_subdirectory", Class::Decisive, add_subdirectory),
    Builtin::project("subdirs", Class::Decisive, subdirs),
];

fn return_<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    m.insist();
    let names: Vec<_> = match args.split_first().filter(|_| m.policy(140)) {
        Some((keyword, names)) if keyword.is("PROPAGATE") => {
            names.iter().map(|name| m.symbol(*name)).collect()
        }
        Some((other, _)) => fatal!("unexpected argument {other}"),
        None => Vec::new(),
    };
    Err(m.start_return(&names))
}

fn leave_pass(m: &mut Machine<'_>, args: &[Val<'_>], how: Stop) -> Step {
    m.insist();
    if (m.policy(55) || matches!(how, Stop::Continue)) && (!m.in_loop() || !args.is_empty()) {
        fail!("belongs in a loop, and takes no arguments");
    }
    Err(how)
}

fn include<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let Some((&name, rest)) = args.split_first().filter(|_| args.len() <= 5) else { fail!("takes one file") };
    let options =
        Keywords::new(rest, &["OPTIONAL", "RESULT_VARIABLE", "NO_POLICY_SCOPE", "NO_DIAGNOSTIC_SCOPE"]);
    let result_variable = options.one("RESULT_VARIABLE");
    if options.leading.len() > 1 || (options.has("RESULT_VARIABLE") && result_variable.is_none()) {
        fail!("takes a file, OPTIONAL, RESULT_VARIABLE with a name, and NO_POLICY_SCOPE");
    }
    if name.is_empty() {
        m.insist();
        return Ok(());
    }
    let module =
        (!path::is_absolute(&name)).then(|| m.find_module(&[name.text, b".cmake"].concat())).flatten();
    let file = module.unwrap_or_else(|| m.arena.keep(path::collapse(m.source_dir(), name.text)));
    m.absorb_file(file);
    m.insist();
    let exists = m.world.kind(file) == Some(FileKind::File);
    if exists {
        m.include(file, m.policy(11) && !options.has("NO_POLICY_SCOPE"))?;
    }
    if let Some(variable) = result_variable {
        m.assign(variable, Val::new(if exists { file } else { b"NOTFOUND" }));
    }
    if !exists && !options.has("OPTIONAL") {
        fail!("there is no file or module {name}");
    }
    Ok(())
}

fn include_guard<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let file = m.peek(sym::CMAKE_CURRENT_LIST_FILE).unwrap_or_default();
    let (guard, set) = (m.compose(&[b"__INCGUARD_", &file]), Val::word("TRUE"));
    m.insist();
    let seen = match args {
        [] => {
            let seen = m.normal(guard).is_some();
            m.bind(guard, set);
            seen
        }
        [scope] if scope.is("DIRECTORY") => {
            let mut ancestors = std::iter::successors(Some(m.directory), |id| m.directory_at(*id).parent);
            let seen = ancestors.any(|id| m.directory_at(id).properties.get(guard).is_some());
            m.store_property(Owner::Directory(m.directory), guard, Write::Replace, set);
            seen
        }
        [scope] if scope.is("GLOBAL") => {
            let seen = m.stored_property(Owner::Global, guard).if_set().is_some();
            m.store_property(Owner::Global, guard, Write::Replace, set);
            seen
        }
        _ => fail!("takes DIRECTORY, GLOBAL or nothing"),
    };
    if seen { Err(m.start_return(&[])) } else { Ok(()) }
}

fn cmake_policy<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    m.insist();
    let number = |m: &Machine, id: &Val| match policy_number(id, m.version) {
        Some(number) => Ok(number),
        None => fail!("CMake {} has no policy {id}", m.version),
    };
    let Some((action, rest)) = args.split_first() else { fail!("needs an action") };
    match (action.text, rest) {
        (b"PUSH", []) => m.push_policies(),
        (b"POP", []) => m.pop_policies()?,
        (b"SET", [id, status]) if status.is("NEW") || status.is("OLD") => {
            m.set_policy(number(m, id)?, status.is("NEW"))?
        }
        (b"GET", [id, variable] | [id, variable, _]) => {
            let number = number(m, id)?;
            let policies = if rest.len() == 3 { m.outer_policies() } else { m.policies() };
            let status = if policies.is_new(number) {
                "NEW"
            } else if policies.is_old(number) {
                "OLD"
            } else {
                ""
            };
            m.assign(*variable, Val::word(status));
        }
        (b"GET_WARNING" | b"ISSUE_WARNING", [id, rest @ ..]) => {
            number(m, id)?;
            if let Some(variable) = rest.first().filter(|_| action.is("GET_WARNING")) {
                m.set(*variable, format!("Policy {id} is not set."));
            }
        }
        // Files that old releases exported start with this, and CMake 4 still reads them.
        (b"VERSION", [range]) if range.is("2.6") && m.version.at_least(4, 0) => {
            apply_version(m, Val::word("3.10"))?
        }
        (b"VERSION", [range]) if version(range)? < Version(2, 4, 0) && !range.contains_str("...") => {
            fail!("{range} is too old")
        }
        (b"VERSION", [range]) => apply_version(m, *range)?,
        _ => fail!("{action} is no action, or has the wrong arguments"),
    }
    Ok(())
}

fn version(text: &[u8]) -> Step<Version> {
    match Version::parse(&text.to_str_lossy()) {
        Some(version) => Ok(version),
        None => fail!("\"{}\" is not a version such as 3.20", text.as_bstr()),
    }
}

fn apply_version(m: &mut Machine<'_>, range: Val<'_>) -> Step {
    let (minimum, maximum) = range.split_once_str("...").unwrap_or((&range, &range));
    let (minimum, mut wanted) = (version(minimum)?, version(maximum)?);
    if minimum > m.version {
        fatal!("the project needs CMake {minimum} or newer, and this is {}", m.version);
    }
    if minimum > wanted
        || minimum < Version(2, 4, 0) && !m.version.at_least(4, 0) && range.contains_str("...")
    {
        fail!("{range} is not a valid range of versions");
    }
    if m.version.at_least(4, 0) {
        if let Some(floor) = m.get("CMAKE_POLICY_VERSION_MINIMUM").filter(|floor| !floor.is_empty()) {
            wanted = wanted.max(version(&floor)?);
        }
        if !wanted.at_least(3, 5) {
            fatal!(
                "CMake 4 no longer supports projects written for {wanted}; CMAKE_POLICY_VERSION_MINIMUM=3.5 tries anyway"
            );
        }
    }
    m.set_policy_version(wanted)
}

fn cmake_minimum_required<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let options = Keywords::new(args, &["VERSION", "FATAL_ERROR"]);
    let values =
        options.leading.len() + options.sections.iter().map(|(_, values)| values.len()).sum::<usize>();
    match options.one("VERSION") {
        // A range that reaches past this release may come with options that it does not know.
        Some(range)
            if values == 1
                || range
                    .split_once_str("...")
                    .is_some_and(|(_, most)| version(most).is_ok_and(|most| most > m.version)) =>
        {
            let minimum = range.text.split_once_str("...").map_or(range.text, |(minimum, _)| minimum);
            m.assign("CMAKE_MINIMUM_REQUIRED_VERSION", Val::new(minimum));
            apply_version(m, range)
        }
        None if values == 0 && !options.has("VERSION") => Ok(()),
        _ => fail!("takes VERSION and one version or range"),
    }
}

/// Diagnostics change nothing in an outcome unless they are made errors.
fn cmake_diagnostic<'a>(_: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    if args.iter().any(|arg| arg.is("GET") || arg.ends_with(b"_ERROR")) {
        unmodelled!("reading diagnostics or making them errors is not modelled");
    }
    Ok(())
}

fn add_subdirectory<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let Some((&given, rest)) = args.split_first() else { fail!("needs a directory") };
    let is_flag = |arg: &&Val| arg.is("EXCLUDE_FROM_ALL") || (arg.is("SYSTEM") && m.version.at_least(3, 25));
    let (flags, binary): (Vec<&Val>, Vec<&Val>) = rest.iter().partition(is_flag);
    if binary.iter().skip_while(|binary| binary.is_empty()).count() > 1 {
        fail!("takes a source and a binary directory");
    }
    let (source, binary) = subdirectory_paths(
        m,
        given,
        binary.last().map(|binary| **binary).filter(|binary| !binary.is_empty()),
    )?;
    let flags: Vec<_> = flags.into_iter().map(|flag| m.symbol(*flag)).collect();
    m.add_directory(source, binary, &flags)
}

fn subdirectory_paths<'a>(
    m: &mut Machine<'a>,
    given: Val<'a>,
    binary: Option<Val<'a>>,
) -> Step<(&'a [u8], &'a [u8])> {
    let source = m.arena.keep(path::collapse(m.source_dir(), given.text));
    let list = path::join(source, b"CMakeLists.txt");
    m.note_subdirectory(source);
    m.absorb_file(&list);
    m.insist();
    if m.world.kind(&list).is_none() {
        match m.world.kind(source) {
            Some(FileKind::Directory) if !m.policy(14) => {
                unmodelled!("{} has no CMakeLists.txt", source.as_bstr())
            }
            Some(FileKind::Directory) => fail!("{} has no CMakeLists.txt", source.as_bstr()),
            _ => fail!("there is no directory {}", source.as_bstr()),
        }
    }
    let binary = match binary {
        Some(binary) => m.arena.keep(path::collapse(m.binary_dir(), binary.text)),
        None if path::is_within(source, m.source_dir()) => {
            m.arena.concat(&[m.binary_dir(), &source[m.source_dir().len()..]])
        }
        None => fail!("{} is outside this directory, so it needs a binary directory", source.as_bstr()),
    };
    if m.is_binary_directory(binary) {
        fail!("the binary directory {} is already in use", binary.as_bstr());
    }
    Ok((source, binary))
}

fn subdirs<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let mut excluded = false;
    for &arg in args.iter().filter(|arg| !arg.is("PREORDER")) {
        if arg.is("EXCLUDE_FROM_ALL") {
            excluded = true;
            continue;
        }
        let binary = if path::is_absolute(&arg) { arg.with_text(path::file_name(arg.text)) } else { arg };
        let (source, binary) = subdirectory_paths(m, arg, Some(binary))?;
        m.deferred.subdirectories.push((m.directory, source, binary, excluded));
    }
    Ok(())
}

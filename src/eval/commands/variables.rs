//! `set`, `unset`, `option` and their kin.

use bstr::ByteSlice;

use super::{Builtin, Class};
use crate::eval::list::stretch_of;
use crate::eval::machine::{Machine, Name, Step, fail, unmodelled};
use crate::eval::symbols::Sym;
use crate::eval::value::Val;
use crate::model::{EntryType, Level, is_on};

pub const COMMANDS: &[Builtin] = &[
    Builtin::pure("set", set),
    Builtin::pure("unset", unset),
    Builtin::pure("option", option),
    Builtin::pure("mark_as_advanced", mark_as_advanced),
    Builtin::pure("separate_arguments", separate_arguments),
    Builtin::pure("remove", remove),
    Builtin::new("variable_watch", Class::Careful, variable_watch),
];

/// The name in `ENV{name}` or `CACHE{name}`.
#[inline]
fn inside<'a>(variable: Val<'a>, domain: &[u8]) -> Option<&'a [u8]> {
    variable.text.strip_suffix(b"}")?.strip_prefix(domain).filter(|name| !name.is_empty())
}

fn set<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let Some((&variable, values)) = args.split_first() else { fail!("needs a variable") };
    if let Some(name) = inside(variable, b"ENV{") {
        m.insist();
        match values.first().filter(|value| !value.is_empty()) {
            Some(value) => m.world.set_env(name, Some(value)),
            None if m.world.env(name).is_some() => m.world.set_env(name, Some(b"")),
            None => {}
        }
        return Ok(());
    }
    if let Some(name) = inside(variable, b"CACHE{").filter(|_| m.version.at_least(4, 2)) {
        return set_cache_by_keywords(m, variable.with_text(name), values);
    }
    // The name's own sources say which variable is set, not what it holds.
    let flow = match variable.flow.has_data() {
        true => values.iter().fold(m.flow.as_control(), |flow, value| m.flows.join(flow, value.flow)),
        false => m.flow,
    };
    m.flow = flow;
    let is_cache = |word: &Val| word.is("CACHE");
    match values {
        [] => m.unset(variable),
        [parent] if parent.is("PARENT_SCOPE") => m.bind_in_parent(variable, Val::UNSET.with_flow(flow)),
        [values @ .., parent] if parent.is("PARENT_SCOPE") => {
            m.bind_in_parent(variable, m.list(values).with_flow(flow))
        }
        [values @ .., cache, ty, help, force] if is_cache(cache) && force.is("FORCE") => {
            set_cache(m, variable, values, *ty, help.text, true);
        }
        [.., last] if is_cache(last) => fail!("CACHE needs a type and a help text"),
        [.., cache, _] if is_cache(cache) => fail!("CACHE needs a type and a help text"),
        [_, _, _, .., force] if force.is("FORCE") => fail!("FORCE needs CACHE, a type and a help text"),
        [values @ .., cache, ty, help] if is_cache(cache) => {
            set_cache(m, variable, values, *ty, help.text, false)
        }
        _ => {
            let name = variable.destination(m);
            let value = extend_in_place(m, name, values).unwrap_or_else(|| m.list(values));
            m.check_size(value.len())?;
            m.assign(name, value);
        }
    }
    Ok(())
}

/// The value of `set(list ${list} more)`, made without copying the list.
#[inline]
fn extend_in_place<'a>(m: &Machine<'a>, name: Sym, values: &[Val<'a>]) -> Option<Val<'a>> {
    let old = m.normal(name).filter(|old| values.len() > 8 && old.as_ptr() == values[0].as_ptr())?;
    let (kept, more) =
        values.split_at(values.iter().position(|it| !old.as_ptr_range().contains(&it.as_ptr()))?);
    (stretch_of(&old, kept)?.len() == old.len()).then(|| m.arena.append_items(old, m.list(more)))
}

fn set_cache_by_keywords<'a>(m: &mut Machine<'a>, variable: Val<'a>, args: &[Val<'a>]) -> Step {
    let Some(position) = args.iter().position(|arg| arg.is("VALUE")) else {
        fail!("CACHE{{...}} needs VALUE")
    };
    let options = super::Keywords::new(&args[..position], &["TYPE", "HELP", "FORCE"]);
    let name = m.symbol(variable);
    let old = m.entry(name).filter(|entry| entry.is_typed());
    let ty = options.one("TYPE").unwrap_or(Val::word(old.map_or("STRING", |entry| entry.ty.name())));
    let is_sound = |(word, values): &(&[u8], &[Val])| match *word {
        b"HELP" => !values.is_empty(),
        _ => values.len() == usize::from(*word == b"TYPE"),
    };
    if !options.leading.is_empty()
        || !options.sections.iter().all(is_sound)
        || EntryType::from_name(&ty).is_none()
    {
        fail!("CACHE{{...}} takes TYPE with a known type, HELP with a text, FORCE and VALUE");
    }
    let help = m.arena.join(&options.all("HELP").collect::<Vec<_>>(), b"");
    let help = old.filter(|_| !options.has("HELP")).map_or(help, |entry| entry.help);
    set_cache(m, variable, &args[position + 1..], ty, help, options.has("FORCE"));
    Ok(())
}

fn set_cache<'a>(
    m: &mut Machine<'a>,
    variable: Val<'a>,
    values: &[Val<'a>],
    ty: Val<'a>,
    help: &'a [u8],
    force: bool,
) {
    let known = EntryType::from_name(&ty);
    if known.is_none() {
        m.message(Level::AuthorWarning, format!("the cache type {ty} is taken as STRING"), "set");
    }
    let value = m.arena.list(values).with_flow(m.flow);
    let name = variable.destination(m);
    m.declare_entry(name, known.unwrap_or(EntryType::String), value, help, force);
}

impl<'a> Machine<'a> {
    /// `set(name value CACHE ty help [FORCE])`.
    pub fn declare_entry(&mut self, name: Sym, ty: EntryType, value: Val<'a>, help: &'a [u8], force: bool) {
        let is_typed = self.entry(name).is_some_and(|entry| entry.is_typed());
        let overwrites = force || (is_typed && ty == EntryType::Internal);
        self.note_declaration(name, ty, value, overwrites);
        if overwrites || !is_typed {
            self.define_entry(name, ty, value, help, force);
        }
    }
}

fn unset<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let remove_entry = |m: &mut Machine<'a>, variable: Val<'a>| {
        let name = variable.destination(m);
        m.note_removal(name);
        m.remove_entry(name);
    };
    let ([variable] | [variable, _]) = *args else { fail!("takes a variable and at most one keyword") };
    if let Some(name) = inside(variable, b"ENV{") {
        m.insist();
        m.world.set_env(name, None);
        return Ok(());
    }
    match (
        inside(variable, b"CACHE{").filter(|_| m.version.at_least(4, 2)),
        args.get(1).map(|word| word.text),
    ) {
        (Some(name), _) => remove_entry(m, variable.with_text(name)),
        (_, None) => m.unset(variable),
        (_, Some(b"CACHE")) => remove_entry(m, variable),
        (_, Some(b"PARENT_SCOPE")) => m.bind_in_parent(variable, Val::UNSET.with_flow(m.flow)),
        _ => fail!("the second argument must be CACHE or PARENT_SCOPE"),
    }
    Ok(())
}

fn option<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let ([variable, help] | [variable, help, _]) = *args else {
        fail!("takes a variable, a help text and perhaps a default, but got {} arguments", args.len())
    };
    let name = variable.destination(m);
    let flow = args.get(2).map_or(m.flow.doubt(), |default| default.flow);
    let default = Val::word(if args.get(2).is_some_and(|default| is_on(default)) { "ON" } else { "OFF" })
        .with_flow(flow);
    m.note_declaration(name, EntryType::Bool, default, false);
    m.taint(m.normal_doubt(name));
    if m.policy(77) && m.normal(name).is_some() {
        return Ok(());
    }
    if m.entry(name).is_some_and(|entry| entry.is_typed()) {
        m.entry_mut(name).help = help.text;
        return Ok(());
    }
    m.define_entry(name, EntryType::Bool, default, help.text, false);
    if m.normal(name).is_some() {
        m.unset(name);
    }
    Ok(())
}

fn mark_as_advanced<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let (mode, names) = match args {
        [] => fail!("needs a variable"),
        [mode, names @ ..] if mode.is("CLEAR") || mode.is("FORCE") => (Some(mode.is("FORCE")), names),
        names => (None, names),
    };
    for name in names {
        let name = m.symbol(*name);
        if !m.policy(102) || m.entry(name).is_some_and(|entry| entry.exists()) {
            let entry = m.entry_mut(name);
            entry.advanced = mode.or(entry.advanced).or(Some(true));
        }
    }
    Ok(())
}

fn separate_arguments<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let Some((&variable, rest)) = args.split_first() else { fail!("needs a variable") };
    if rest.is_empty() {
        if let Some(value) = m.get(variable) {
            m.set(variable, value.replace(" ", ";"));
        }
        return Ok(());
    }
    let has = |word: &str| rest.iter().any(|arg| arg.is(word));
    let modes = ["UNIX_COMMAND", "NATIVE_COMMAND", "WINDOWS_COMMAND"];
    let is_keyword = |arg: &Val| modes.iter().chain(&["PROGRAM", "SEPARATE_ARGS"]).any(|word| arg.is(word));
    let lines: Vec<_> = rest.iter().filter(|arg| !is_keyword(arg)).collect();
    if modes.iter().filter(|mode| has(mode)).count() != 1
        || lines.len() > 1
        || (has("SEPARATE_ARGS") && !has("PROGRAM"))
    {
        fail!("takes one mode, PROGRAM with or without SEPARATE_ARGS, and one command line");
    }
    let line = lines.first().map_or(&b""[..], |line| line.text);
    if has("PROGRAM") && !has("SEPARATE_ARGS") {
        let parts = super::file_names::split_program(m, line);
        m.set(variable, parts.map(|(program, args)| [&program[..], b";", args].concat()).unwrap_or_default());
        return Ok(());
    }
    let mut words = if has("WINDOWS_COMMAND") { windows_words(line) } else { unix_words(line) };
    if let Some(first) = words.first_mut().filter(|_| has("PROGRAM")) {
        match super::file_names::program_on_path(m, first) {
            Some(program) => *first = program,
            None => words.clear(),
        }
    }
    m.set(variable, bstr::join(";", words.iter().map(|word| word.replace(";", "\\;"))));
    Ok(())
}

/// Splits a command line at blanks outside quotes. A backslash escapes anything, even in quotes.
pub fn unix_words(line: &[u8]) -> Vec<Vec<u8>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = line.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word.get_or_insert_default().extend(bytes.next()),
            (b'"' | b'\'', None) => (quote, _) = (Some(byte), word.get_or_insert_default()),
            (_, Some(open)) if byte == open => quote = None,
            (_, None) if byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word);
    words
}

/// Splits a command line by the rules of Windows, where backslashes matter only before a quote.
fn windows_words(line: &[u8]) -> Vec<Vec<u8>> {
    let (mut words, mut word, mut quoted, mut backslashes) = (Vec::new(), None::<Vec<u8>>, false, 0);
    for &byte in line {
        let pending = std::mem::take(&mut backslashes);
        match byte {
            b'\\' => {
                backslashes = pending + 1;
                word.get_or_insert_default().push(byte);
            }
            b'"' => {
                let word = word.get_or_insert_default();
                word.truncate(word.len() - usize::div_ceil(pending, 2));
                if pending % 2 == 1 { word.push(byte) } else { quoted = !quoted }
            }
            _ if byte.is_ascii_whitespace() && !quoted => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word);
    words
}

fn remove<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    if let Some((&variable, unwanted)) = args.split_first()
        && m.get(variable).is_some()
    {
        let unwanted: Vec<_> =
            unwanted.iter().flat_map(|list| m.arena.items(*list)).map(|item| item.text).collect();
        let mut items = m.items(variable);
        items.retain(|item| !unwanted.contains(&item.text));
        m.assign(variable, m.arena.list(&items));
    }
    Ok(())
}

fn variable_watch<'a>(_: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    match args {
        [] => fail!("needs a variable"),
        [variable, ..] if variable.is("CMAKE_CURRENT_LIST_FILE") => fail!("{variable} cannot be watched"),
        [_] => Ok(()),
        [variable, command, ..] => unmodelled!("calls of {command} on access to {variable} are not modelled"),
    }
}

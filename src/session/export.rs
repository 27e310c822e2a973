//! The settings of a build directory, as a `-C` script or as arguments, for use without cmtune.

use std::collections::BTreeSet;

use anyhow::Result;
use bstr::{ByteSlice, ByteVec};

use super::directory::GENERATOR;
use super::engine::Oracle;
use super::plan::{compiler_language, is_chosen, is_default, is_toolchain_choice};
use super::{Plan, Session};
use crate::model::{Change, Edit, Entry, EntryType, Origin, Request, Value};
use crate::{cmake, sys};

/// A value that somebody chose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// It has a type wherever the entry has one.
    pub edit: Edit,
    pub origin: Origin,
    /// The project would give it this value anyway, as far as that is known.
    pub is_default: bool,
}

impl Session {
    /// What it takes to set up another directory like this one with the staged edits: the inherited
    /// entries that differ from their defaults, then the choices of the presets and the user.
    pub fn settings(&self) -> Result<Vec<Setting>> {
        let plan = self.exact_plan()?;
        let oracle = self.oracle()?;
        let answer = oracle.answer(&plan.request)?;
        let setting = |name: &String, entry: &Entry| Setting {
            edit: typed_edit(name, entry),
            origin: plan.choices.origin(name),
            is_default: is_default(name, entry, Some(&answer)),
        };
        let is_candidate = |(name, entry): &(&String, &Entry)| {
            plan.choices.origin(name) == Origin::Inherited
                && (is_chosen(name, entry, Some(&answer)) || is_generator(name) && !entry.value.is_empty())
                && !is_system_compiler(name, entry)
        };
        let inherited =
            needed(&oracle, &plan.request, plan.request.cache.iter().filter(is_candidate).collect())?;
        let mut settings: Vec<_> = inherited.into_iter().map(|(name, entry)| setting(name, entry)).collect();
        settings.extend(asked(&plan).map(|(name, entry)| setting(name, &entry)));
        Ok(settings)
    }

    /// The staged resets, then the settings. A value that CMake would not keep is refused by name.
    fn exported(&self) -> Result<Vec<Edit>> {
        let plan = self.exact_plan()?;
        let mut edits: Vec<_> = plan.edits.iter().filter(|edit| edit.value().is_none()).cloned().collect();
        if plan.choices.entries.values().any(|entry| entry.origin == Origin::Inherited) {
            edits.extend(self.settings()?.into_iter().map(|setting| setting.edit));
        } else {
            // Nothing here is in doubt, so no evaluation is needed.
            edits.extend(asked(&plan).map(|(name, entry)| typed_edit(name, &entry)));
        }
        for edit in &edits {
            edit.value().map_or(Ok(()), |value| cmake::check_storable(&edit.name, value))?;
        }
        Ok(edits)
    }

    /// The cache file that [`write`](Self::write) would write.
    pub fn to_cache(&self) -> Result<Vec<u8>> {
        Ok(self.directory.file_with(&self.exact_plan()?.request.cache)?.bytes().to_vec())
    }

    /// A file for `cmake -C`.
    pub fn to_script(&self) -> Result<Vec<u8>> {
        let mut script = b"# Settings for `cmake -C`, written by cmtune.\n".to_vec();
        for (name, value) in &self.plan.request.environment {
            let name = argument(format!("ENV{{{name}}}").as_bytes());
            match value {
                Some(value) => command(&mut script, "set", &[&name, &argument(value)]),
                None => command(&mut script, "unset", &[&name]),
            }
        }
        self.exported()?.iter().for_each(|edit| write_command(&mut script, edit));
        Ok(script)
    }

    /// Arguments for `cmake`, quoted for a POSIX shell.
    pub fn to_arguments(&self) -> Result<Vec<u8>> {
        let mut words: Vec<_> = self.exported()?.iter().flat_map(flag).collect();
        words.extend(self.plan.request.warning_flags.iter().map(|flag| flag.clone().into_bytes()));
        let mut line = bstr::join(" ", words.iter().map(|word| shell_word(word)));
        line.push(b'\n');
        Ok(line)
    }
}

/// The entries among `candidates` that the project would not give the same value by itself. Code such
/// as `if(NOT DEFINED X)` shows its default only once the entry is gone.
fn needed<'a>(
    oracle: &Oracle,
    request: &Request,
    mut candidates: Vec<(&'a String, &'a Entry)>,
) -> Result<Vec<(&'a String, &'a Entry)>> {
    let names = candidates.iter().map(|(name, _)| name.as_str());
    let mut spare: BTreeSet<_> = names.filter(|name| !is_toolchain_choice(name)).collect();
    // Each entry that is put back can change the defaults of the others.
    while !spare.is_empty() {
        let resets: Vec<_> = spare.iter().map(|name| Edit::reset(*name)).collect();
        let without = oracle.answer(&request.with_edits(&resets))?.outcome;
        let comes_back = |name: &&str| {
            without.is_exact()
                && without.cache.get(*name).is_some_and(|new| new.value == request.cache[*name].value)
        };
        spare.retain(comes_back);
        if spare.len() == resets.len() {
            break;
        }
    }
    candidates.retain(|(name, _)| !spare.contains(name.as_str()));
    Ok(candidates)
}

/// The values that were asked for, with the types that their entries have.
fn asked(plan: &Plan) -> impl Iterator<Item = (&String, Entry)> {
    plan.choices.asked.iter().map(|choice| {
        let ty = plan.request.cache.get(&choice.name).map_or(choice.ty.unwrap_or_default(), |entry| entry.ty);
        (&choice.name, Entry::new(ty, choice.value.clone()))
    })
}

/// The compiler that CMake picks when it is left alone.
fn is_system_compiler(name: &str, entry: &Entry) -> bool {
    let is_found = |program: &str| sys::find_program(program.as_ref()) == Some(entry.value.to_path());
    compiler_language(name).is_some() && ["cc", "c++"].into_iter().any(is_found)
}

fn typed_edit(name: &str, entry: &Entry) -> Edit {
    // A hidden dependent option is INTERNAL only for as long as it is hidden.
    let is_typed = entry.is_shown() && entry.ty != EntryType::Uninitialized || is_generator(name);
    let is_internal_text = entry.ty == EntryType::Internal && entry.value.as_bool().is_none();
    let ty = (is_typed || is_internal_text).then_some(entry.ty);
    Edit { name: name.to_owned(), change: Change::Set { ty, value: entry.value.clone() } }
}

fn generator_flag(name: &str) -> Option<&'static str> {
    match name.strip_prefix(GENERATOR)? {
        "" => Some("-G"),
        "_PLATFORM" => Some("-A"),
        "_TOOLSET" => Some("-T"),
        _ => None,
    }
}

fn is_generator(name: &str) -> bool {
    generator_flag(name).is_some()
}

/// CMake rewrites what it is told is a path, so a value that this would change goes as a string.
fn harmless_type(ty: EntryType, value: &Value) -> EntryType {
    if ty.is_path() && cmake::tidy_paths(value) != *value { EntryType::String } else { ty }
}

fn write_command(script: &mut Vec<u8>, edit: &Edit) {
    let name = argument(edit.name.as_bytes());
    let Change::Set { ty, value } = &edit.change else { return command(script, "unset", &[&name, b"CACHE"]) };
    let ty = ty.unwrap_or_default();
    let given = harmless_type(ty, value);
    command(script, "set", &[&name, &quoted(value), b"CACHE", given.name().as_bytes(), b"\"\"", b"FORCE"]);
    if given != ty {
        command(script, "set_property", &[b"CACHE", &name, b"PROPERTY TYPE", ty.name().as_bytes()]);
    }
}

fn command(script: &mut Vec<u8>, name: &str, arguments: &[&[u8]]) {
    script.extend([name.as_bytes(), b"(", &bstr::join(" ", arguments), b")\n"].concat());
}

fn argument(text: &[u8]) -> Vec<u8> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.+/{}".contains(byte);
    if !text.is_empty() && text.iter().all(is_plain) { text.to_vec() } else { quoted(text) }
}

/// A bracket argument holds anything, under every policy; quotes are easier to read where they do.
fn quoted(text: &[u8]) -> Vec<u8> {
    if text.find_byteset("\"\\$@\r\n").is_none() {
        return [b"\"", text, b"\""].concat();
    }
    let mut equals = String::new();
    while [text, b"]"].concat().contains_str(format!("]{equals}]")) {
        equals.push('=');
    }
    // CMake drops a line break right after the opening bracket.
    let padding = if text.starts_with(b"\n") { "\n" } else { "" };
    [format!("[{equals}[{padding}").as_bytes(), text, format!("]{equals}]").as_bytes()].concat()
}

fn flag(edit: &Edit) -> Vec<Vec<u8>> {
    let Change::Set { ty, value } = &edit.change else {
        let literal = |c: char| if "*?[".contains(c) { format!("[{c}]") } else { c.to_string() };
        return vec![format!("-U{}", edit.name.chars().map(literal).collect::<String>()).into_bytes()];
    };
    if let Some(flag) = generator_flag(&edit.name) {
        return vec![flag.into(), value.to_vec()];
    }
    let quote = if edit.name.contains(':') { "\"" } else { "" };
    let mut word = format!("-D{quote}{}{quote}", edit.name).into_bytes();
    // Without a type, CMake would split the name at its colon.
    if let Some(ty) = ty.or((!quote.is_empty()).then_some(EntryType::Uninitialized)) {
        word.push_str(format!(":{}", harmless_type(ty, value)));
    }
    // `-D` trims trailing blanks, and then one pair of quotes.
    let guard = if value.ends_with(b" ") || value.ends_with(b"\t") { "'" } else { "" };
    word.extend([b"=", guard.as_bytes(), value, guard.as_bytes()].concat());
    vec![word]
}

fn shell_word(word: &[u8]) -> Vec<u8> {
    if !word.is_empty()
        && word.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-+=:,./@%".contains(byte))
    {
        return word.to_vec();
    }
    [b"'", &word.replace("'", r"'\''")[..], b"'"].concat()
}

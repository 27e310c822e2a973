//! Options that say where a dependency comes from: bundled, installed or nowhere.

use std::path::PathBuf;

use super::dependencies::{Dependency, Supply, dependencies};
use super::domain::{Domain, Kind};
use super::words::{as_name, has_words, same_value, words};
use super::{Context, Evaluate, causes, findings};
use crate::model::{Cancelled, Condition, Edit, Severity, Value, Verdict};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mode {
    pub option: String,
    /// In effect; empty if the option is not set.
    pub value: Value,
    pub choices: Vec<Value>,
}

/// How one mode of a dependency would fare on this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModeTrial {
    pub value: Value,
    pub current: bool,
    pub works: Verdict,
    /// What it finds, or why it fails.
    pub detail: String,
}

/// Among a choice's values, these say that it picks a source.
const SOURCES: [&str; 16] = [
    "SYSTEM",
    "BUNDLED",
    "VENDORED",
    "INSTALLED",
    "PREINSTALLED",
    "EXTERNAL",
    "BUILTIN",
    "PREBUILT",
    "PREBUILDS",
    "PREBUILD",
    "FETCH",
    "DOWNLOAD",
    "INTERNAL",
    "SOURCE",
    "PACKAGE",
    "SUBMODULE",
];
/// So many of [`SOURCES`] may say so in a boolean's name too.
const NAMED_SOURCES: usize = 13;
/// So many of them say so even where no search bears it out.
const CLEAR_SOURCES: usize = 5;
const FILLERS: [&str; 13] = [
    "USE", "BUILD", "WITH", "ENABLE", "OPTION", "MODE", "DEP", "PROVIDER", "PREFER", "FORCE", "FROM", "LIB",
    "LIBRARY",
];

/// Gives each dependency its mode option, and adds a row for each option that has none.
pub fn attach(cx: Context, all: &mut Vec<Dependency>) {
    let variables = cx.provenance().into_iter().flat_map(|provenance| provenance.variables.keys());
    let mut names: Vec<_> = variables.chain(cx.cache().keys()).filter(|name| may_be_mode(name)).collect();
    names.sort();
    names.dedup();
    let modes: Vec<_> = names.into_iter().filter_map(|name| Some((mode(cx, name)?, subject(name)))).collect();
    for dependency in all.iter_mut() {
        let guards = dependency.cause.as_ref().map(causes::options).unwrap_or_default();
        let named = modes.iter().filter(|(_, subject)| is_named(subject, &dependency.name));
        let named = named.max_by_key(|(mode, subject)| (guards.contains(&&*mode.option), subject.len()));
        // Everything inside a bundled dependency lies under its mode's condition too.
        let is_whole = dependency.is_package || dependency.supply == Supply::Download;
        let near =
            dependency.cause.iter().filter(|_| is_whole).flat_map(|cause| cause.guard.conditions().take(1));
        let near = near.flat_map(|condition| &condition.options);
        let is_inside = |option: &str| {
            let places = || dependency.cause.iter().flat_map(|cause| &cause.backtrace.0);
            added_by(cx, option).any(|directory| places().any(|at| at.file.starts_with(directory)))
        };
        let near = near.filter_map(|option| modes.iter().find(|(mode, _)| mode.option == *option));
        let guarding = || near.into_iter().find(|(mode, _)| !is_inside(&mode.option));
        dependency.mode = named.or_else(guarding).map(|(mode, _)| mode.clone());
    }
    for (mode, subject) in modes {
        let is_shown = |it: &Dependency| it.mode.as_ref().is_some_and(|it| it.option == mode.option);
        let is_clear = mode.choices.iter().all(|choice| choice.as_bool().is_none())
            || words(&mode.option).any(|word| SOURCES[..CLEAR_SOURCES].contains(&word));
        if is_clear && !subject.is_empty() && !all.iter().any(is_shown) {
            let is_general = matches!(subject[..], ["DEPS" | "LIBS" | "LIBRARIES" | "DEPENDENCIES"]);
            let name = if is_general { "dependencies in general".into() } else { subject.join("_") };
            all.push(unsought(cx, &name, mode));
        }
    }
}

fn may_be_mode(name: &str) -> bool {
    let mut parts = words(name);
    parts.clone().any(|word| SOURCES.contains(&word))
        || matches!(parts.next_back(), Some("MODE" | "PROVIDER"))
}

fn mode(cx: Context, name: &str) -> Option<Mode> {
    let is_live = cx.provenance().is_none() || cx.trace(name).is_some();
    if !is_live
        || cx.entry(name).is_some_and(|entry| !entry.is_shown())
        || cx.project.documented().contains(name)
    {
        return None;
    }
    let domain = Domain::of(cx, name);
    let choices = match domain.kind {
        Kind::Bool if causes::is_setting(cx, name) && !name.ends_with("_MODE") => {
            // A source is chosen with a verb: USE_SYSTEM_X is a mode, LOADER_SYSTEM_LIBRARY is not.
            let parts: Vec<_> = words(name).collect();
            let at = parts.iter().position(|word| SOURCES[..NAMED_SOURCES].contains(word))?;
            let follows_verb = at <= 1 || FILLERS.contains(&parts[at - 1]) || at + 1 == parts.len();
            follows_verb.then(|| [true, false].map(Value::from_bool).into())?
        }
        Kind::Choice if domain.choices.iter().any(|it| SOURCES.contains(&&*as_name(it))) => domain.choices,
        _ => return None,
    };
    Some(Mode { option: name.to_owned(), value: cx.effective(name).cloned().unwrap_or_default(), choices })
}

/// The words of a mode option that name its dependency.
fn subject(name: &str) -> Vec<&str> {
    let telling = |word: &&str| !SOURCES.contains(word) && !FILLERS.contains(word);
    let without_project: Vec<_> = words(name).skip(1).filter(telling).collect();
    if without_project.is_empty() { words(name).filter(telling).collect() } else { without_project }
}

fn is_named(subject: &[&str], dependency: &str) -> bool {
    let name = as_name(dependency.as_bytes()).replace('_', "");
    let joined = subject.concat().to_uppercase();
    let bare = |name: &str| name.strip_prefix("LIB").unwrap_or(name).to_owned();
    match subject {
        [] => false,
        // A part goes on after a change of case, a dash or a digit.
        [word] => {
            let rest = dependency.get(word.len()..).filter(|_| name.starts_with(&joined));
            let is_part = rest.is_some_and(|rest| rest.starts_with(|c: char| !c.is_lowercase() && c != '_'));
            bare(&name) == bare(&joined) || (is_part && !dependency.starts_with(word))
        }
        _ => subject.iter().all(|word| name.contains(&word.to_uppercase())),
    }
}

/// The source directories that are added because of an option.
fn added_by<'a>(cx: Context<'a>, option: &str) -> impl Iterator<Item = &'a PathBuf> + Clone + use<'a> {
    let directories = cx.provenance().into_iter().flat_map(|provenance| &provenance.subdirectories);
    let decides = |condition: &Condition| condition.options.iter().any(|it| it == option);
    let added = directories.filter(|(_, cause)| cause.guard.conditions().any(decides));
    added.map(|(path, _)| path).collect::<Vec<_>>().into_iter()
}

/// The row of a dependency that nothing searches for in this mode.
fn unsought(cx: Context, name: &str, mode: Mode) -> Dependency {
    let mut added = added_by(cx, &mode.option);
    let is_named = |path: &&PathBuf| has_words(path.as_os_str().as_encoded_bytes(), name.as_bytes());
    let added = added.clone().find(is_named).or_else(|| added.next());
    let says_bundled = match mode.value.as_bool().filter(|_| !mode.value.is_empty()) {
        Some(on) => on == words(&mode.option).any(|word| matches!(word, "BUNDLED" | "VENDORED")),
        None => matches!(&*as_name(&mode.value), "BUNDLED" | "VENDORED" | "SOURCE"),
    };
    let is_read = cx.trace(&mode.option).is_none_or(|trace| !trace.reads.is_empty());
    let supply = if added.is_some() || (says_bundled && is_read) { Supply::Bundled } else { Supply::Unused };
    let mut dependency = Dependency::new(name, supply);
    dependency.at = cx.declared_at(&mode.option).cloned();
    if let Some(path) = added {
        let source_dir = &cx.request.source_dir;
        let empty = cx.project.empty_submodules().find(|empty| path.starts_with(source_dir.join(empty)));
        dependency.path = Some(empty.unwrap_or(path).display().to_string());
        if empty.is_some() {
            (dependency.supply, dependency.found) = (Supply::EmptySubmodule, false);
        }
    }
    Dependency { mode: Some(mode), ..dependency }
}

/// Evaluates each mode of a dependency.
pub fn try_modes(
    cx: Context,
    dependency: &Dependency,
    evaluate: &mut Evaluate,
) -> Result<Vec<ModeTrial>, Cancelled> {
    let Some(mode) = &dependency.mode else { return Ok(Vec::new()) };
    let unrelated: Vec<_> =
        findings(cx).into_iter().filter(|it| !it.fails && !it.causes.contains(&mode.option)).collect();
    let judge = |cx: Context| {
        let is_new = |finding: &_| !unrelated.iter().any(|known| known.is_same(finding));
        let error = findings(cx).into_iter().find(|it| it.severity == Severity::Error && is_new(it));
        let unknown = cx.outcome().and_then(|outcome| outcome.unknowns.first());
        match (error, unknown) {
            (Some(error), _) if error.certain => (Verdict::Fails, super::what_if::headline(&error.message)),
            (_, Some(unknown)) => (Verdict::Unknown, unknown.reason.clone()),
            _ => (Verdict::Ok, supplied(cx, &dependency.name, &mode.option)),
        }
    };
    let mut trials = Vec::new();
    for value in &mode.choices {
        let current = same_value(value, &mode.value) && !mode.value.is_empty();
        let edits = [Edit::set(&mode.option, value.clone())];
        let (works, detail) = if current { judge(cx) } else { cx.after(&edits, &evaluate(&edits)?, judge) };
        trials.push(ModeTrial { value: value.clone(), current, works, detail });
    }
    Ok(trials)
}

fn supplied(cx: Context, name: &str, option: &str) -> String {
    let mut all = dependencies(cx);
    all.retain(|it| it.mode.as_ref().is_some_and(|mode| mode.option == option));
    let Some(it) = all.iter().find(|it| it.name.eq_ignore_ascii_case(name)).or(all.first()) else {
        return String::new();
    };
    let parts = [Some(it.status()), it.version.as_deref(), it.path.as_deref()];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

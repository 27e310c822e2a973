//! Names that neither the project nor CMake knows.

use super::super::Context;
use super::super::inputs::was_declared;
use super::super::names::Mentions;
use super::super::words::{nearest_name, prefix};
use super::suggest;

use crate::model::{Code, Edit, EntryType, Finding, Location, Severity};

pub fn check(cx: Context, name: &str, severity: Severity) -> Option<Finding> {
    if is_reached(cx, name) || cx.project.documented().contains(name) {
        return None;
    }
    let meant = nearest_option(cx, name);
    let mention = mention(cx, name, meant.is_none());
    // Without provenance there is no telling whether code that has the name is reached.
    if mention.is_some() && (cx.provenance().is_none() || cx.fails() || !cx.is_exact()) {
        return None;
    }
    if let Some(at) = mention {
        let message = format!("{name} is not used in this configuration");
        let mut finding =
            Finding::new(Severity::Note, Code::UnknownOption, message).about(name).at(Some(&at));
        finding.note("the code that has it is not reached with the other options as they are");
        return Some(finding);
    }
    let message = format!("{name} is not an option of this project or of CMake");
    let mut finding = Finding::new(severity, Code::UnknownOption, message).about(name);
    let elsewhere = || nearest_name(name, cx.project.mentions().names().filter(|other| other.contains('_')));
    if let Some(meant) = meant.or_else(elsewhere) {
        finding.at = cx.declared_at(meant).or(cx.project.mentions().find(meant)).cloned();
        let value = cx.value(name).cloned().unwrap_or_default();
        suggest(&mut finding, meant.to_owned(), vec![Edit::reset(name), Edit::set(meant, value)]);
    }
    // Code that was not evaluated may lie outside the source directory, or be downloaded.
    finding.certain = cx.is_exact() && !cx.fails() || finding.suggestion.is_some();
    Some(finding)
}

/// Entries that an earlier `-D` left and nothing knows. CMake warned of them only once.
pub fn inherited(cx: Context) -> impl Iterator<Item = Finding> {
    let judged = cx.provenance().is_some() && cx.is_exact() && !cx.fails();
    let untyped = cx.cache().iter().filter(move |(_, entry)| judged && entry.ty == EntryType::Uninitialized);
    let left = untyped.filter(move |(name, _)| cx.ask(name).is_none());
    left.filter_map(move |(name, _)| check(cx, name, Severity::Warning))
}

/// Goes by what is at hand, without reading the project's files.
pub fn at_a_glance(cx: Context, name: &str) -> Option<Finding> {
    let nothing_known = cx.provenance().is_none() && !cx.cache().values().any(|it| it.ty == EntryType::Bool);
    if nothing_known || is_reached(cx, name) || cx.project.documented().contains(name) {
        return None;
    }
    let message = format!("{name} is not among the options known so far");
    let mut finding = Finding::new(Severity::Warning, Code::UnknownOption, message).about(name);
    finding.suggestion = nearest_option(cx, name).map(str::to_owned);
    finding.certain = false;
    Some(finding)
}

fn is_reached(cx: Context, name: &str) -> bool {
    let traced = cx.trace(name).is_some_and(|trace| {
        trace.declaration.is_some() || trace.dependent.is_some() || !trace.reads.is_empty()
    });
    let declared = was_declared(cx, name);
    let searches = || cx.provenance().into_iter().flat_map(|provenance| &provenance.searches);
    let hints_at =
        |package: &str| searches().any(|it| it.names.iter().any(|it| it.eq_ignore_ascii_case(package)));

    let is_internal = cx.entry(name).is_some_and(|entry| !entry.is_shown());
    traced || is_internal || (declared && cx.provenance().is_none()) || package_of(name).is_some_and(hints_at)
}

fn package_of(name: &str) -> Option<&str> {
    name.strip_suffix("_ROOT").or(name.strip_suffix("_DIR"))
}

fn nearest_option<'a>(cx: Context<'a>, name: &str) -> Option<&'a str> {
    let entries =
        cx.cache().iter().filter(|(_, entry)| entry.is_shown() && entry.ty != EntryType::Uninitialized);
    let provenances = cx.provenance().into_iter().chain(cx.baseline_provenance());
    let read = provenances.flat_map(|provenance| &provenance.variables);
    let read = read.filter(|(_, trace)| trace.dependent.is_some() || !trace.reads.is_empty());
    let declared = entries.map(|(name, _)| &**name).chain(cx.project.documented().names());
    nearest_name(name, declared.chain(read.map(|(name, _)| &**name)))
}

/// A place that knows the name although this configuration does not get there.
fn mention(cx: Context, name: &str, computed_counts: bool) -> Option<Location> {
    let declared_before = cx.traces(name).any(|trace| trace.declaration.is_some());
    if let Some(at) = cx.declared_at(name).filter(|_| declared_before) {
        return Some(at.clone());
    }
    let within = |mentions: &Mentions| {
        let package = || mentions.find(package_of(name)?);
        let computed = || mentions.find_computed(name).filter(|_| computed_counts);
        // Picking everything with the project's own start says nothing about one name.
        let is_declared =
            |start: &str| cx.cache().keys().any(|it| it.starts_with(start) && was_declared(cx, it));
        let picked = || mentions.find_picked(name).filter(|(start, _)| !is_declared(start)).map(|(_, at)| at);
        mentions.find(name).or_else(package).or_else(computed).or_else(picked).cloned()
    };
    // In a repository of several projects, `TOOL_*` belongs to the one in `../tool`.
    let beside = || {
        let folders = [2, 1]
            .into_iter()
            .filter_map(|words| Some(prefix(name, words)?.to_lowercase().replace('_', "-")));
        let mut directories = folders.filter_map(|folder| Some(cx.request.source_dir.parent()?.join(folder)));
        let other =
            directories.find(|it| *it != cx.request.source_dir && it.join("CMakeLists.txt").is_file())?;
        Mentions::scan(&other).find(name).cloned()
    };
    within(cx.project.mentions()).or_else(|| cx.project.module_mentions().find(name).cloned()).or_else(beside)
}

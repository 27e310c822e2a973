//! Variables that the project reads but no one declares.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use super::groups::{Owner, Owners};
use super::words::{prefix, words};
use crate::model::{EntryType, Trace, UseKind};

pub struct Input<'a> {
    pub name: &'a str,
    /// More likely a setting for users than a variable that this configuration happens not to set.
    pub likely: bool,
}

pub fn undeclared_inputs<'a>(cx: Context<'a>, owners: &Owners) -> Vec<Input<'a>> {
    let Some(provenance) = cx.provenance() else { return Vec::new() };
    let declared = provenance.variables.iter().filter(|(_, trace)| trace.declaration.is_some());
    let shown = declared.filter(|(name, _)| cx.entry(name).is_some_and(|entry| entry.is_shown()));
    let starts: FxHashSet<_> =
        shown.flat_map(|(name, _)| [prefix(name, 1), prefix(name, 2)]).flatten().collect();
    let hints = provenance.searches.iter().flat_map(|search| &search.cause.options);
    let hints: FxHashSet<_> = hints.map(String::as_str).collect();
    let candidates = provenance.variables.iter().filter(|(name, trace)| {
        is_undeclared(trace) && looks_like_a_setting(name) && !cx.project.documented().contains(name)
    });
    let candidates: Vec<_> = candidates.collect();
    let mut crowds: FxHashMap<_, usize> = FxHashMap::default();
    candidates.iter().for_each(|(name, _)| *crowds.entry(prefix(name, 2)).or_default() += 1);
    let mut readers: FxHashMap<_, usize> = FxHashMap::default();
    candidates.iter().for_each(|(_, trace)| *readers.entry(&trace.reads[0]).or_default() += 1);
    let input = |(name, trace): (&'a String, &Trace)| {
        let read = trace.reads.iter().find(|at| !cx.project.is_cmakes(&at.file))?;
        let among_options = |count| prefix(name, count).is_some_and(|start| starts.contains(start));
        let has_choices = trace.uses.iter().any(|used| match &used.kind {
            UseKind::Equals(word) => word.as_bool().is_none(),
            kind => matches!(kind, UseKind::Matches { .. }),
        });
        let steers = has_choices || hints.contains(name.as_str());
        // A line that reads many names computes them, as one for each target.
        if readers[&trace.reads[0]] >= 4 && !has_choices {
            return None;
        }
        let (has_own_prefix, owner) = (owners.has_own_prefix(name), owners.by_file(&read.file, name).owner);
        let likely = match among_options(2) {
            true => !trace.assigned || steers,
            // Many unset names of one pattern are the project's own lists, some of them empty.
            false => !trace.assigned && prefix(name, 2).is_none_or(|start| crowds[&Some(start)] < 5),
        };
        let is_offered = match owner {
            Owner::Project => has_own_prefix || among_options(1) || !trace.assigned,
            Owner::Subproject => among_options(1) && !trace.assigned,
            _ => false,
        };
        is_offered.then_some(Input { name, likely: likely && has_own_prefix && owner == Owner::Project })
    };
    candidates.into_iter().filter_map(input).collect()
}

pub fn is_undeclared(trace: &Trace) -> bool {
    trace.declaration.is_none() && trace.dependent.is_none() && !trace.reads.is_empty()
}

/// Whether a declaration once made the entry, as opposed to a `-D`, which may have a type too.
pub fn was_declared(cx: Context, name: &str) -> bool {
    cx.entry(name).is_some_and(|entry| {
        let has_help =
            if entry.help.is_empty() { cx.ask(name).is_none() } else { !entry.help.starts_with(b"No help") };
        entry.ty != EntryType::Uninitialized && has_help
    })
}

/// Rules out locals, parsed arguments and the results of searches and checks.
fn looks_like_a_setting(name: &str) -> bool {
    let mut parts = words(name);
    let (Some(first), Some(last)) = (parts.next(), parts.next_back()) else { return false };
    name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_')
        && !["ARG", "ARGS", "CMAKE", "HAVE"].contains(&first)
        && !["FOUND", "ISSET", "AVAILABLE", "POPULATED", "ARGUMENTS", "NOTFOUND"].contains(&last)
}

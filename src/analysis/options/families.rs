//! Booleans that belong together, and booleans that a list sets.

use std::collections::BTreeMap;

use super::domain::{Domain, Kind};
use super::words::{distinct, has_words, prefix, words};
use super::{Context, causes};
use crate::model::{EntryType, Value};

/// Booleans whose names start alike, such as `APP_DRIVER_*`.
pub struct Family<'a> {
    pub members: Vec<&'a str>,
    /// The `*_DEFAULTS` option that their defaults follow.
    pub switch: Option<&'a str>,
}

/// By the start that the members share, without its last underscore.
pub fn families<'a>(cx: Context<'a>) -> BTreeMap<&'a str, Family<'a>> {
    let cached = cx.cache().iter().filter(|(_, entry)| entry.ty == EntryType::Bool).map(|(name, _)| name);
    let variables = cx.provenance().into_iter().flat_map(|provenance| &provenance.variables);
    let dependent = variables.filter(|(_, trace)| trace.dependent.is_some()).map(|(name, _)| name);
    let booleans: std::collections::BTreeSet<_> = cached.chain(dependent).map(String::as_str).collect();
    let mut families = BTreeMap::new();
    for name in &booleans {
        if let Some(start) = name.strip_suffix("_DEFAULTS") {
            families.insert(start, Family { members: Vec::new(), switch: Some(*name) });
        }
    }
    let starts = |name: &'a str| name.rmatch_indices('_').map(move |(end, _)| &name[..end]);
    let mut sizes: BTreeMap<&str, usize> = BTreeMap::new();
    booleans.iter().flat_map(|name| starts(name)).for_each(|start| *sizes.entry(start).or_default() += 1);
    for name in booleans.into_iter().filter(|name| !name.ends_with("_DEFAULTS")) {
        let switched =
            starts(name).find(|start| families.get(start).is_some_and(|family| family.switch.is_some()));
        let shared = || starts(name).find(|start| words(start).count() >= 2 && sizes[start] >= 3);
        if let Some(start) = switched.or_else(shared).filter(|start| !start.starts_with("CMAKE_")) {
            families.entry(start).or_insert(Family { members: Vec::new(), switch: None }).members.push(name);
        }
    }
    families.retain(|_, family| family.members.len() >= 2);
    families
}

/// The list option that sets a boolean, with the item that stands for it.
pub fn list_behind(cx: Context, name: &str) -> Option<(String, Value)> {
    let last = causes::deciding_override(cx, name)?;
    let item_of = |list: &str| {
        let (_, choices) = Some(Domain::in_brief(cx, list)).filter(|(kind, _)| *kind == Kind::List)?;
        let rest = name.strip_prefix(words(list).next()?).unwrap_or(name);
        let items = choices.into_iter().chain(cx.value(list)?.items());
        let item = items.filter(|item| has_words(rest.as_bytes(), item)).max_by_key(|item| item.len())?;
        Some((list.to_owned(), item))
    };
    let direct = causes::options(&last.cause).into_iter().filter(|list| *list != name).find_map(item_of);
    // Code that first turns every switch off does so without looking at the list. Then a switch
    // with a name like this one gives the list away, or else the list's own name does.
    direct.or_else(|| {
        const TRIED: usize = 16;
        let provenance = cx.provenance()?;
        let starts =
            name.rmatch_indices('_').map(|(end, _)| &name[..end]).filter(|start| prefix(start, 1).is_some());
        let alike = starts.flat_map(|start| provenance.starting_with(start).take(TRIED));
        let lists = alike.flat_map(|(other, trace)| {
            let behind = trace
                .overrides
                .iter()
                .filter(|it| it.kind == last.kind)
                .flat_map(|it| causes::options(&it.cause));
            behind.chain([&**other])
        });
        let is_list = |list: &&str| provenance.lists.binary_search_by(|it| it.as_str().cmp(list)).is_ok();
        distinct(lists.filter(is_list)).into_iter().find_map(item_of)
    })
}

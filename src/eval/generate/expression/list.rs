//! Expressions over lists.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::{Generator, Scope, Text, not_modelled, truth};
use crate::eval::commands::list::sort_items;
use crate::eval::commands::string::{Replacement, strip};
use crate::eval::machine::{Stop, fail};
use crate::eval::number::{integer, whole_integer};
use crate::eval::value::Val;

/// At most one of each row may be given.
const SORT_OPTIONS: [&[&[u8]]; 3] = [
    &[b"COMPARE:STRING", b"COMPARE:FILE_BASENAME", b"COMPARE:NATURAL"],
    &[b"CASE:SENSITIVE", b"CASE:INSENSITIVE"],
    &[b"ORDER:ASCENDING", b"ORDER:DESCENDING"],
];

impl<'a> Generator<'_, 'a> {
    pub(super) fn list_expression(&mut self, name: &[u8], values: &[&'a [u8]], scope: Scope<'a>) -> Text<'a> {
        match (name, values) {
            (b"IN_LIST", [item, list]) => {
                let keeps_empty = self.m.project.directories[scope.directory].policies.is_new(85);
                truth(
                    (keeps_empty || !item.is_empty())
                        && (item == list && item.is_empty() || self.all_items(list).contains(item)),
                )
            }
            (b"JOIN", [list, glue]) => self.joined(&self.items(list), glue),
            (b"LIST", [operation, list, rest @ ..]) => self.list_operation(operation, list, rest),
            _ => self.list_operation(name, values[0], &values[1..]),
        }
    }

    fn all_items(&self, list: &'a [u8]) -> Vec<&'a [u8]> {
        self.m.arena.all_items(Val::new(list)).map(|item| item.text).collect()
    }

    fn list_operation(&mut self, operation: &[u8], list: &'a [u8], rest: &[&'a [u8]]) -> Text<'a> {
        let (arena, mut items) = (self.m.arena, self.all_items(list));
        let spread: Vec<_> = rest.iter().flat_map(|list| self.items(list)).collect();
        let places = |length| spread.iter().map(|index| place(index, length)).collect::<Result<Vec<_>, _>>();
        self.m.toil(items.len());
        match (operation, rest) {
            (b"LENGTH", []) => return Ok(integer(arena, items.len() as i64).text),
            (b"FIND", [wanted]) => {
                let found = items.iter().position(|item| item == wanted);
                return Ok(integer(arena, found.map_or(-1, |place| place as i64)).text);
            }
            (b"JOIN", [glue]) => return self.joined(&items, glue),
            (b"GET", [_, ..]) if !items.is_empty() => {
                items = places(items.len())?.into_iter().map(|place| items[place]).collect();
            }
            (b"REMOVE_AT", [_, ..]) => {
                let removed: FxHashSet<_> = places(items.len())?.into_iter().collect();
                items = (0..items.len())
                    .filter(|place| !removed.contains(place))
                    .map(|place| items[place])
                    .collect();
            }
            (b"SUBLIST", [_, _]) if items.is_empty() => {}
            (b"SUBLIST", [start, length]) => match (whole_integer(start), whole_integer(length)) {
                (Some(0..), Some(length @ -1..)) => {
                    items.drain(..place(start, items.len())?);
                    items.truncate(usize::try_from(length).unwrap_or(usize::MAX));
                }
                _ => fail!("the start or the length is out of range"),
            },
            (b"APPEND", [_, ..]) => items = [&[list][..usize::from(!list.is_empty())], rest].concat(),
            (b"PREPEND", [_, ..]) => items = [rest, &[list][..usize::from(!list.is_empty())]].concat(),
            (b"INSERT", [index, new @ ..]) if !new.is_empty() => {
                let at_end = whole_integer(index) == Some(items.len() as i64);
                let at = if at_end { items.len() } else { place(index, items.len())? };
                items.splice(at..at, new.iter().copied());
            }
            (b"POP_BACK", []) => items.truncate(items.len().saturating_sub(1)),
            (b"POP_FRONT", []) => drop(items.drain(..items.len().min(1))),
            (b"REMOVE_ITEM", [_, ..]) => {
                let removed: FxHashSet<_> = spread.iter().collect();
                items.retain(|item| !removed.contains(item));
            }
            (b"REMOVE_DUPLICATES", []) => {
                let mut seen = FxHashSet::default();
                items.retain(|item| seen.insert(*item));
            }
            (b"REVERSE", []) => items.reverse(),
            (b"SORT", options)
                if SORT_OPTIONS
                    .iter()
                    .filter(|ways| options.iter().any(|option| ways.contains(option)))
                    .count()
                    == options.len() =>
            {
                let has = |option: &str| options.contains(&option.as_bytes());
                let compare =
                    ["NATURAL", "FILE_BASENAME"].into_iter().find(|way| has(&format!("COMPARE:{way}")));
                sort_items(
                    &mut items,
                    compare.unwrap_or("STRING"),
                    has("CASE:INSENSITIVE"),
                    has("ORDER:DESCENDING"),
                );
            }
            (b"TRANSFORM", [b"REPLACE", pattern, template]) => {
                let replacement = Replacement::new(self.m, Val::new(pattern), Val::new(template))?;
                for item in &mut items {
                    *item = replacement.apply(self.m, Val::new(item))?.text;
                }
            }
            (b"FILTER", [mode @ (b"INCLUDE" | b"EXCLUDE"), pattern]) => {
                let pattern = self.m.pattern(Val::new(pattern))?;
                items.retain(|item| self.m.search(pattern, item, 0).is_some() == (*mode == b"INCLUDE"));
            }
            (b"TRANSFORM", [b"APPEND", more]) => {
                items.iter_mut().for_each(|item| *item = arena.concat(&[item, more]))
            }
            (b"TRANSFORM", [b"PREPEND", more]) => {
                items.iter_mut().for_each(|item| *item = arena.concat(&[more, item]))
            }
            (b"TRANSFORM", [b"TOLOWER"]) => {
                items.iter_mut().for_each(|item| *item = arena.copy(&item.to_ascii_lowercase()))
            }
            (b"TRANSFORM", [b"TOUPPER"]) => {
                items.iter_mut().for_each(|item| *item = arena.copy(&item.to_ascii_uppercase()))
            }
            (b"TRANSFORM", [b"STRIP"]) => items.iter_mut().for_each(|item| *item = strip(item)),
            (b"TRANSFORM", _) => return not_modelled(&[b"LIST:", operation].concat()),
            _ if self.m.version.at_least(4, 5) => return not_modelled(&[b"LIST:", operation].concat()),
            _ => fail!("`{}` is no list operation with these parameters", operation.as_bstr()),
        }
        self.joined(&items, b";")
    }
}

/// The place in a list that an index means; negative ones count from the end.
fn place(index: &[u8], length: usize) -> Result<usize, Stop> {
    let from_start = whole_integer(index).map(|index| if index < 0 { index + length as i64 } else { index });
    match from_start.and_then(|place| usize::try_from(place).ok()) {
        Some(place) if place < length => Ok(place),
        _ => fail!("\"{}\" is no index of a list of {length}", index.as_bstr()),
    }
}

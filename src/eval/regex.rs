//! Matching regular expressions, each compiled once.

use std::ops::Range;

use regex_automata::Input;
use regex_automata::meta::{Cache, Regex};
use regex_automata::util::captures::Captures;
use rustc_hash::FxHashMap;

use super::machine::{Machine, Step, fatal};
use super::number::{integer, whole_integer};
use super::symbols::{MATCH_GROUPS, Sym, sym};
use super::value::Val;
use crate::model::regex::compile;

/// Where the whole match and each group lie in the text.
#[derive(Clone, Default)]
pub struct Match(pub [Option<Range<usize>>; MATCH_GROUPS]);

impl Match {
    pub fn whole(&self) -> Range<usize> {
        self.0[0].clone().unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Regexes {
    ids: FxHashMap<Box<[u8]>, usize>,
    compiled: Vec<(Regex, Cache, Captures)>,
}

impl Regexes {
    pub fn count(&self) -> usize {
        self.compiled.len()
    }
}

#[derive(Clone, Copy)]
pub struct Pattern {
    id: usize,
    pub has_alternatives: bool,
}

impl<'a> Machine<'a> {
    pub fn pattern(&mut self, text: Val<'_>) -> Step<Pattern> {
        let pattern = |id| Pattern { id, has_alternatives: text.contains(&b'|') };
        if let Some(&id) = self.memory.regexes.ids.get(text.text) {
            return Ok(pattern(id));
        }
        self.spend(10_000 + 500 * text.len());
        let Some(regex) = compile(&text, self.version) else {
            fatal!("\"{text}\" is not a valid regular expression")
        };
        let regexes = &mut self.memory.regexes;
        let (cache, captures) = (regex.create_cache(), regex.create_captures());
        regexes.ids.insert(text.text.into(), regexes.compiled.len());
        regexes.compiled.push((regex, cache, captures));
        Ok(pattern(regexes.compiled.len() - 1))
    }

    /// The first match at or after `start`. `^` matches only at the start of `text`.
    pub fn search(&mut self, pattern: Pattern, text: &[u8], start: usize) -> Option<Match> {
        let (regex, cache, captures) = &mut self.memory.regexes.compiled[pattern.id];
        regex.search_captures_with(cache, &Input::new(text).range(start..), captures);
        let found = captures
            .is_match()
            .then(|| Match(std::array::from_fn(|group| captures.get_group(group).map(|span| span.range()))));
        self.toil(1 + (found.as_ref().map_or(text.len(), |found| found.whole().end) - start) / 16);
        found
    }

    /// Searches once and leaves the result in `CMAKE_MATCH_*`.
    pub fn match_and_store(&mut self, pattern: Val<'_>, text: Val<'a>) -> Step<Option<Match>> {
        let pattern = self.pattern(pattern)?;
        let found = self.search(pattern, &text, 0);
        self.store_match(found.as_ref().map(|found| (found, text.text)));
        Ok(found)
    }

    /// Clears `CMAKE_MATCH_*`, then sets them from a match in a text, if there is one.
    pub fn store_match(&mut self, found: Option<(&Match, &'a [u8])>) {
        if let Some(count) = self.peek_text(sym::CMAKE_MATCH_COUNT) {
            let last = whole_integer(count).unwrap_or(0).clamp(0, 9) as usize;
            for name in (0..=last).map(Sym::match_group) {
                if self.peek_text(name).is_some_and(|value| !value.is_empty()) {
                    self.assign(name, Val::EMPTY);
                }
            }
            self.assign(sym::CMAKE_MATCH_COUNT, Val::word("0"));
        }
        if let Some((found, text)) = found {
            let mut last = None;
            for (group, span) in found.0.iter().enumerate() {
                if let Some(span) = span.clone().filter(|span| !span.is_empty()) {
                    self.assign(Sym::match_group(group), Val::new(&text[span]));
                    last = Some(group as i64);
                }
            }
            self.assign(sym::CMAKE_MATCH_COUNT, last.map_or(Val::EMPTY, |last| integer(self.arena, last)));
        }
        if self.flow.is_unknown() {
            for name in (0..MATCH_GROUPS).map(Sym::match_group).chain([sym::CMAKE_MATCH_COUNT]) {
                self.cast_doubt(name, self.flow.doubt(), false);
            }
        }
    }
}

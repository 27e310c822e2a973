//! CMake's regular expressions, translated for `regex-automata`.

use std::ops::Range;

use regex_automata::Input;
use regex_automata::meta::{Cache, Regex};
use regex_automata::util::captures::Captures;
use regex_syntax::hir::{Capture, Class, ClassBytes, ClassBytesRange, Dot, Hir, Look, Repetition};
use rustc_hash::FxHashMap;

use super::machine::{Machine, Step, fatal, unmodelled};
use super::number::{integer, whole_integer};
use super::symbols::{MATCH_GROUPS, Sym, sym};
use super::value::Val;

/// Past this many, the remembered ones are dropped.
const REMEMBERED: usize = 20_000;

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

/// A compiled expression. It is good until the next one is compiled.
#[derive(Clone, Copy)]
pub struct Pattern(usize);

impl<'a> Machine<'a> {
    pub fn pattern(&mut self, text: Val<'_>) -> Step<Pattern> {
        if let Some(&id) = self.memory.regexes.ids.get(text.text) {
            return Ok(Pattern(id));
        }
        self.toil(200 + 5 * text.len());
        let groups_left = if self.version.at_least(3, 26) { 31 } else { 9 };
        let mut parser = Parser { rest: &text, groups: 0, groups_left };
        let hir = parser.alternatives().filter(|_| parser.rest.is_empty());
        let Some(hir) = hir else { fatal!("\"{text}\" is not a valid regular expression") };
        let config = Regex::config().utf8_empty(false);
        let Ok(regex) = Regex::builder().configure(config).build_from_hir(&hir) else {
            unmodelled!("the regular expression is past the size limit")
        };
        let regexes = &mut self.memory.regexes;
        if regexes.compiled.len() >= REMEMBERED {
            *regexes = Regexes::default();
        }
        let (cache, captures) = (regex.create_cache(), regex.create_captures());
        regexes.ids.insert(text.text.into(), regexes.compiled.len());
        regexes.compiled.push((regex, cache, captures));
        Ok(Pattern(regexes.compiled.len() - 1))
    }

    /// The first match at or after `start`. `^` matches only at the start of `text`.
    pub fn search(&mut self, pattern: Pattern, text: &[u8], start: usize) -> Option<Match> {
        let (regex, cache, captures) = &mut self.memory.regexes.compiled[pattern.0];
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
        if let Some(count) = self.peek(sym::CMAKE_MATCH_COUNT) {
            let last = whole_integer(&count).unwrap_or(0).clamp(0, 9) as usize;
            for name in (0..=last).map(Sym::match_group) {
                if self.peek(name).is_some_and(|value| !value.is_empty()) {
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

/// Each method gives `None` for an expression that CMake rejects.
struct Parser<'t> {
    rest: &'t [u8],
    groups: u32,
    groups_left: u32,
}

impl Parser<'_> {
    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn eat(&mut self, wanted: u8) -> bool {
        self.rest.first() == Some(&wanted) && self.next().is_some()
    }

    fn alternatives(&mut self) -> Option<Hir> {
        let mut branches = Vec::new();
        loop {
            let mut pieces = Vec::new();
            while !matches!(self.rest.first(), None | Some(b'|' | b')')) {
                pieces.push(self.piece()?);
            }
            branches.push(Hir::concat(pieces));
            if !self.eat(b'|') {
                return Some(Hir::alternation(branches));
            }
        }
    }

    fn piece(&mut self) -> Option<Hir> {
        let atom = self.atom()?;
        let (min, max) = match self.rest.first() {
            Some(b'*') => (0, None),
            Some(b'+') => (1, None),
            Some(b'?') => (0, Some(1)),
            _ => return Some(atom),
        };
        self.next();
        let repeats_nothing = max.is_none() && atom.properties().minimum_len() == Some(0);
        (!repeats_nothing)
            .then(|| Hir::repetition(Repetition { min, max, greedy: true, sub: Box::new(atom) }))
    }

    fn atom(&mut self) -> Option<Hir> {
        Some(match self.next()? {
            b'^' => Hir::look(Look::Start),
            b'$' => Hir::look(Look::End),
            b'.' => Hir::dot(Dot::AnyByte),
            b'[' => self.class()?,
            b'(' => {
                self.groups_left = self.groups_left.checked_sub(1)?;
                self.groups += 1;
                let (index, sub) = (self.groups, Box::new(self.alternatives()?));
                self.eat(b')').then(|| Hir::capture(Capture { index, name: None, sub }))?
            }
            b'*' | b'+' | b'?' => return None,
            b'\\' => Hir::literal([self.next()?]),
            byte => Hir::literal([byte]),
        })
    }

    fn class(&mut self) -> Option<Hir> {
        let negated = self.eat(b'^');
        let (mut ranges, mut previous) = (Vec::new(), None);
        loop {
            let (low, high) = match (self.next()?, previous) {
                (b']', Some(_)) => break,
                (b'-', Some(low)) if self.rest.first() != Some(&b']') => {
                    (low, self.next().filter(|high| *high >= low)?)
                }
                (byte, _) => (byte, byte),
            };
            ranges.push(ClassBytesRange::new(low, high));
            previous = Some(high);
        }
        let mut class = ClassBytes::new(ranges);
        if negated {
            class.negate();
        }
        Some(Hir::class(Class::Bytes(class)))
    }
}

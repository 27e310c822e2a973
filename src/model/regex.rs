//! CMake's dialect of regular expressions, translated for `regex-automata`.

use regex_automata::meta::Regex;
use regex_syntax::hir::{Capture, Class, ClassBytes, ClassBytesRange, Dot, Hir, Look, Repetition};

use super::Version;

/// `None` if that CMake rejects the expression, or it is larger than CMake's own limit allows.
pub fn compile(pattern: &[u8], cmake: Version) -> Option<Regex> {
    let mut parser =
        Parser { rest: pattern, groups: 0, groups_left: if cmake.at_least(3, 26) { 31 } else { 9 } };
    let hir = parser.alternatives().filter(|_| parser.rest.is_empty())?;
    Regex::builder().configure(Regex::config().utf8_empty(false)).build_from_hir(&hir).ok()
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

//! `string(REGEX ...)`.

use super::joined;
use crate::eval::machine::{Machine, Step, Stop, fail};
use crate::eval::regex::{Match, Pattern};
use crate::eval::trace::Comparison;
use crate::eval::value::Val;

pub fn run<'a>(m: &mut Machine<'a>, mode: Val<'a>, args: &[Val<'a>]) -> Step {
    match (mode.text, args) {
        (b"MATCH", [pattern, out, inputs @ ..]) if !inputs.is_empty() => {
            let input = joined(m, inputs);
            let span =
                m.match_and_store(*pattern, input).map_err(Stop::into_error)?.map(|found| found.whole());
            if input.flow.has_data() {
                m.note_comparison(input, Comparison::Matches(*pattern, span.is_some()));
            }
            if span.as_ref().is_some_and(|span| span.is_empty()) && !m.version.at_least(4, 1) {
                fail!("\"{pattern}\" matched an empty text");
            }
            m.assign(*out, Val::new(&input.text[span.unwrap_or_default()]));
        }
        (b"MATCHALL", [pattern, out, inputs @ ..]) if !inputs.is_empty() => {
            let (pattern, input, mut found) =
                (m.pattern(*pattern).map_err(Stop::into_error)?, joined(m, inputs), Vec::new());
            each_match(m, pattern, input.text, |_, hit| {
                found.push(&input.text[hit.whole()]);
                Ok(())
            })?;
            m.assign(*out, Val::new(m.arena.join(&found, b";")));
        }
        (b"REPLACE", [pattern, template, out, inputs @ ..]) if !inputs.is_empty() => {
            let replaced = Replacement::new(m, *pattern, *template)?.apply(m, joined(m, inputs))?;
            m.assign(*out, replaced);
        }
        (b"QUOTE", [out, inputs @ ..]) if !inputs.is_empty() && m.version.at_least(4, 2) => {
            let quote =
                |byte: &u8| b"^$.[]-()?*+|\\".contains(byte).then_some(b'\\').into_iter().chain([*byte]);
            m.set(*out, joined(m, inputs).iter().flat_map(quote).collect::<Vec<_>>());
        }
        _ => fail!("REGEX {mode} is no action, or has too few arguments"),
    }
    Ok(())
}

/// Visits the matches from left to right, and leaves the last one in `CMAKE_MATCH_*`.
fn each_match<'a>(
    m: &mut Machine<'a>,
    pattern: Pattern,
    text: &'a [u8],
    mut visit: impl FnMut(&mut Machine<'a>, &Match) -> Step,
) -> Step {
    let (mut start, mut last) = (0, None);
    while start <= text.len() {
        // With the old policy, `^` matches again wherever the search resumes.
        let base = if m.policy(186) { 0 } else { start };
        let Some(mut found) = m.search(pattern, &text[base..], start - base) else { break };
        found.0.iter_mut().flatten().for_each(|span| *span = span.start + base..span.end + base);
        let span = found.whole();
        if span.is_empty() && !m.version.at_least(4, 1) {
            fail!("the regular expression matched an empty text");
        }
        if span.is_empty() && span.end < text.len() && pattern.has_alternatives {
            m.unknown("a further match where an alternative matched nothing is not modelled");
        }
        m.tick()?;
        visit(m, &found)?;
        (start, last) = (span.end + usize::from(span.is_empty()), Some(found));
    }
    m.store_match(last.as_ref().map(|found| (found, text)));
    Ok(())
}

pub struct Replacement<'a> {
    pattern: Pattern,
    template: &'a [u8],
}

impl<'a> Replacement<'a> {
    pub fn new(m: &mut Machine<'a>, pattern: Val<'a>, template: Val<'a>) -> Step<Self> {
        let mut bytes = template.iter();
        while bytes.any(|byte| *byte == b'\\') {
            if !matches!(bytes.next(), Some(b'0'..=b'9' | b'n' | b'\\')) {
                fail!("a backslash in \"{template}\" starts no known escape");
            }
        }
        Ok(Self { pattern: m.pattern(pattern).map_err(Stop::into_error)?, template: template.text })
    }

    pub fn apply(&self, m: &mut Machine<'a>, input: Val<'a>) -> Step<Val<'a>> {
        let (mut text, mut copied) = (Vec::new(), None);
        each_match(m, self.pattern, input.text, |m, found| {
            text.extend(&input[copied.unwrap_or(0)..found.whole().start]);
            copied = Some(found.whole().end);
            let mut bytes = self.template.iter().copied();
            while let Some(byte) = bytes.next() {
                match (byte == b'\\').then(|| bytes.next()).flatten() {
                    Some(digit @ b'0'..=b'9') => match found.0[usize::from(digit - b'0')].clone() {
                        Some(span) => {
                            m.check_size(text.len())?;
                            text.extend(&input[span]);
                        }
                        None if m.version.at_least(4, 1) => {}
                        None => {
                            fail!("the replacement uses group {}, which did not match", char::from(digit))
                        }
                    },
                    Some(b'n') => text.push(b'\n'),
                    _ => text.push(byte),
                }
            }
            m.check_size(text.len())
        })?;
        Ok(copied.map_or(input, |copied| Val::new(m.arena.concat(&[&text, &input[copied..]]))))
    }
}

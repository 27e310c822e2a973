//! Expressions of logic, comparison and plain text.

use bstr::ByteSlice;

use super::{Generator, Text, truth};
use crate::eval::commands::string::c_identifier;
use crate::eval::machine::{Stop, fail};
use crate::eval::number::compare_versions;
use crate::eval::path;
use crate::model::is_off;

/// Whether the parameters so far make the next one irrelevant.
pub fn is_decided(name: &[u8], so_far: &[&[u8]]) -> bool {
    matches!((name, so_far), (b"AND", [.., b"0"]) | (b"OR", [.., b"1"]) | (b"IF", [b"0"] | [b"1", _]))
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn text_expression(&mut self, name: &[u8], values: &[&'a [u8]]) -> Text<'a> {
        let arena = self.m.arena;
        match (name, values) {
            (b"AND" | b"OR", _) => {
                let decisive = name == b"OR";
                for value in values {
                    if bit(value)? == decisive {
                        return truth(decisive);
                    }
                }
                truth(!decisive)
            }
            (b"NOT", [value]) => truth(!bit(value)?),
            (b"BOOL", [value]) => truth(!is_off(value)),
            (b"IF", [condition, yes, no]) => Ok(if bit(condition)? { yes } else { no }),
            (b"EQUAL", [left, right]) => truth(c_integer(left)? == c_integer(right)?),
            (_, [left, right]) if name.starts_with(b"VERSION") || name.starts_with(b"STR") => {
                let (order, test) = match name.strip_prefix(b"VERSION_") {
                    Some(test) => (compare_versions(left, right), test),
                    None => (left.cmp(right), &name[b"STR".len()..]),
                };
                truth(match order {
                    std::cmp::Ordering::Less => test.starts_with(b"LESS"),
                    std::cmp::Ordering::Equal => test.ends_with(b"EQUAL"),
                    std::cmp::Ordering::Greater => test.starts_with(b"GREATER"),
                })
            }
            (b"LOWER_CASE", [text]) => Ok(arena.copy(&text.to_ascii_lowercase())),
            (b"UPPER_CASE", [text]) => Ok(arena.copy(&text.to_ascii_uppercase())),
            (b"MAKE_C_IDENTIFIER", [text]) => Ok(arena.copy(&c_identifier(text))),
            (b"SHELL_PATH", [list]) => {
                let paths = self.items(list);
                if paths.is_empty() || !paths.iter().all(|item| path::is_absolute(item)) {
                    fail!("\"{}\" is not an absolute path", list.as_bstr());
                }
                self.joined(&paths, b":")
            }
            (b"ANGLE-R", _) => Ok(b">"),
            (b"COMMA", _) => Ok(b","),
            (b"SEMICOLON", _) => Ok(b";"),
            (b"QUOTE", _) => Ok(b"\""),
            _ => fail!("it only has a meaning in what install(EXPORT) writes"),
        }
    }
}

fn bit(value: &[u8]) -> Result<bool, Stop> {
    match value {
        b"0" | b"1" => Ok(value == b"1"),
        _ => fail!("a condition must be 0 or 1, not \"{}\"", value.as_bstr()),
    }
}

/// An integer as C writes it, or in binary.
fn c_integer(text: &[u8]) -> Result<i64, Stop> {
    let (sign, unsigned) = match text.trim_ascii_start() {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] | rest => (1, rest),
    };
    let (radix, digits) = match unsigned {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    let digits = digits.to_str().ok().filter(|digits| !digits.starts_with(['+', '-']));
    match digits.and_then(|digits| i64::from_str_radix(digits, radix).ok()) {
        Some(size) => Ok(sign * size),
        None => fail!("\"{}\" is not an integer", text.as_bstr()),
    }
}

//! Splits CMake code into command invocations.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::{NESTING_LIMIT, SyntaxError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delimiter {
    Unquoted,
    Quoted,
    Bracket,
}

pub struct Word<'s> {
    pub text: Cow<'s, [u8]>,
    pub delimiter: Delimiter,
    pub line: u32,
}

pub struct Invocation<'s> {
    pub name: &'s [u8],
    pub line: u32,
    pub words: Vec<Word<'s>>,
}

pub fn normalize(source: &[u8]) -> Result<Cow<'_, [u8]>, SyntaxError> {
    if [&b"\xFE\xFF"[..], b"\xFF\xFE", b"\0\0\xFE\xFF"].iter().any(|mark| source.starts_with(mark)) {
        return Err(SyntaxError::new(1, "the file is UTF-16 or UTF-32, and CMake reads only UTF-8"));
    }
    let source = source.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(source);
    Ok(if source.find_byte(b'\r').is_some() { source.replace("\r\n", "\n").into() } else { source.into() })
}

pub fn scan<'s>(
    source: &'s [u8],
    mut found: impl FnMut(&Invocation<'s>) -> Result<(), SyntaxError>,
) -> Result<(), SyntaxError> {
    let mut lexer = Lexer { rest: source, line: 1 };
    let mut invocation = Invocation { name: b"", line: 0, words: Vec::new() };
    let mut line_is_free = true;
    while let Some(&byte) = lexer.rest.first() {
        match byte {
            b' ' | b'\t' | b'\r' | b'\n' => {
                line_is_free |= byte == b'\n';
                lexer.take(1);
            }
            b'#' => line_is_free &= !lexer.comment()?,
            b'A'..=b'Z' | b'a'..=b'z' | b'_' if line_is_free => {
                lexer.invocation(&mut invocation)?;
                found(&invocation)?;
                line_is_free = false;
            }
            _ if line_is_free => return Err(lexer.error("expected the name of a command")),
            _ => return Err(lexer.error("expected a new line")),
        }
    }
    Ok(())
}

struct Lexer<'s> {
    rest: &'s [u8],
    line: u32,
}

impl<'s> Lexer<'s> {
    fn error(&self, message: &str) -> SyntaxError {
        SyntaxError::new(self.line, message)
    }

    #[inline]
    fn take(&mut self, length: usize) -> &'s [u8] {
        let (taken, rest) = self.rest.split_at(length);
        self.line += taken.iter().filter(|byte| **byte == b'\n').count() as u32;
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, accept: impl Fn(u8) -> bool) -> &'s [u8] {
        self.take(self.rest.iter().take_while(|byte| accept(**byte)).count())
    }

    /// Skips a comment, and tells whether it was in brackets.
    fn comment(&mut self) -> Result<bool, SyntaxError> {
        self.take(1);
        let bracketed = self.bracket()?.is_some();
        if !bracketed {
            self.rest = &self.rest[self.rest.find_byte(b'\n').unwrap_or(self.rest.len())..];
        }
        Ok(bracketed)
    }

    fn bracket(&mut self) -> Result<Option<&'s [u8]>, SyntaxError> {
        let Some(inner) = self.rest.strip_prefix(b"[") else { return Ok(None) };
        let equals = inner.iter().take_while(|byte| **byte == b'=').count();
        let Some(inner) = inner[equals..].strip_prefix(b"[") else { return Ok(None) };
        let closer = [&b"]"[..], &b"=".repeat(equals), b"]"].concat();
        let length = inner.find(&closer).ok_or_else(|| self.error("a bracket is never closed"))?;
        self.take(length + 2 * closer.len());
        let text = &inner[..length];
        Ok(Some(text.strip_prefix(b"\n").unwrap_or(text)))
    }

    fn invocation(&mut self, invocation: &mut Invocation<'s>) -> Result<(), SyntaxError> {
        invocation.line = self.line;
        invocation.name = self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        invocation.words.clear();
        self.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r'));
        if !self.rest.starts_with(b"(") {
            return Err(self.error("expected ( after the name of a command"));
        }
        self.take(1);
        let mut depth = 0;
        // What came directly before, with no space since.
        let mut touching = None;
        loop {
            let line = self.line;
            let Some(&byte) = self.rest.first() else {
                return Err(SyntaxError::new(invocation.line, "the command has no closing )"));
            };
            let (text, delimiter) = match byte {
                b' ' | b'\t' | b'\r' | b'\n' => {
                    self.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n'));
                    touching = None;
                    continue;
                }
                b'#' => {
                    touching = self.comment()?.then_some(Delimiter::Bracket);
                    continue;
                }
                b')' if depth == 0 => {
                    self.take(1);
                    return Ok(());
                }
                b'(' | b')' => {
                    depth = if byte == b'(' { depth + 1 } else { depth - 1 };
                    if depth > NESTING_LIMIT {
                        return Err(SyntaxError::too_deep(line));
                    }
                    touching = (byte == b')').then_some(Delimiter::Unquoted);
                    invocation.words.push(Word {
                        text: self.take(1).into(),
                        delimiter: Delimiter::Unquoted,
                        line,
                    });
                    continue;
                }
                b'"' => (self.quoted()?, Delimiter::Quoted),
                _ => match self.bracket()? {
                    Some(text) => (text.into(), Delimiter::Bracket),
                    None => (self.unquoted()?.into(), Delimiter::Unquoted),
                },
            };
            if touching.is_some_and(|before| before == Delimiter::Bracket || delimiter == Delimiter::Bracket)
            {
                return Err(self.error("a bracket argument needs a space on each side"));
            }
            touching = Some(delimiter);
            invocation.words.push(Word { text, delimiter, line });
        }
    }

    fn quoted(&mut self) -> Result<Cow<'s, [u8]>, SyntaxError> {
        let inner = &self.rest[1..];
        // The text before the last continued line, and where the text after it starts.
        let (mut earlier, mut start, mut end) = (Vec::new(), 0, 0);
        loop {
            let found = inner.get(end..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest));
            end += found.ok_or_else(|| self.error("a quoted argument is never closed"))?;
            if inner[end] == b'"' {
                break;
            }
            if inner.get(end + 1) == Some(&b'\n') {
                earlier.extend_from_slice(&inner[start..end]);
                start = end + 2;
            }
            end += 2;
        }
        self.take(end + 2);
        Ok(if start == 0 { inner[..end].into() } else { [&earlier, &inner[start..end]].concat().into() })
    }

    fn unquoted(&mut self) -> Result<&'s [u8], SyntaxError> {
        let mut length = 0;
        while let Some(step) =
            word_part(&self.rest[length..]).or_else(|| embedded_quote(&self.rest[length..]))
        {
            length += step;
        }
        if length == 0 {
            Err(self.error("a character that CMake does not allow here"))
        } else {
            Ok(self.take(length))
        }
    }
}

/// The length of the next character, escape or `$(MAKEVAR)` of an unquoted argument.
#[inline]
fn word_part(text: &[u8]) -> Option<usize> {
    match text {
        [] | [b' ' | b'\t' | b'\r' | b'\n' | b'\0' | b'(' | b')' | b'#' | b'"', ..] => None,
        [b'\\'] | [b'\\', b'\n' | b'\0', ..] => None,
        [b'\\', ..] => Some(2),
        [b'$', b'(', name @ ..] => {
            let length =
                name.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
            Some(if name.get(length) == Some(&b')') { length + 3 } else { 1 })
        }
        _ => Some(1),
    }
}

/// The length of a quoted stretch inside an unquoted argument, as in `-DX="a b"`.
fn embedded_quote(text: &[u8]) -> Option<usize> {
    let mut length = text.starts_with(b"\"").then_some(1)?;
    loop {
        length += match text.get(length)? {
            b'"' => return Some(length + 1),
            b' ' | b'\t' => 1,
            _ => word_part(&text[length..])?,
        };
    }
}

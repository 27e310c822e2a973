//! JSON text whose parts are known by their place, for messages and for edits that leave the rest alone.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value as Json};

use crate::model::Location;

pub struct Document {
    pub path: PathBuf,
    /// With blanks in place of comments and a byte order mark, so that places match the file's.
    pub text: String,
    pub root: Json,
}

/// A member of an object, or an item of an array, whose key is then empty.
pub struct Part {
    pub key: String,
    pub span: Range<usize>,
}

impl Document {
    pub fn parse(path: &Path, original: &str) -> Result<Self> {
        let unmarked = original.strip_prefix('\u{feff}').map(|rest| format!("   {rest}"));
        let text = without_comments(unmarked.as_deref().unwrap_or(original));
        let root = serde_json::from_str(&text).map_err(|error| {
            let message = error.to_string();
            let reason = message.split(" at line ").next().unwrap_or_default();
            anyhow!("{}: not valid JSON: {reason}", Location::new(path, error.line() as u32))
        })?;
        Ok(Self { path: path.into(), text, root })
    }

    pub fn whole(&self) -> Range<usize> {
        self.text.len() - self.text.trim_start().len()..self.text.trim_end().len()
    }

    /// What the object or array at `span` holds.
    pub fn parts(&self, span: &Range<usize>) -> Vec<Part> {
        let is_object = self.text[span.start..].starts_with('{');
        let mut position = span.start + 1;
        let mut next = || {
            let rest =
                self.text.get(position..span.end)?.trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
            let mut values = Deserializer::from_str(rest).into_iter::<IgnoredAny>();
            values.next()?.ok()?;
            let start = span.end - rest.len();
            position = start + values.byte_offset();
            Some(start..position)
        };
        std::iter::from_fn(|| {
            let key = if is_object { serde_json::from_str(&self.text[next()?]).ok()? } else { String::new() };
            Some(Part { key, span: next()? })
        })
        .collect()
    }

    pub fn member(&self, object: &Range<usize>, key: &str) -> Option<Range<usize>> {
        self.parts(object).into_iter().find(|part| part.key == key).map(|part| part.span)
    }

    pub fn error(&self, span: &Range<usize>, message: impl std::fmt::Display) -> anyhow::Error {
        let line = self.text[..span.start].matches('\n').count() + 1;
        anyhow!("{}: {message}", Location::new(&self.path, line as u32))
    }
}

/// Some CMake releases accept comments, so there are files that have them.
fn without_comments(text: &str) -> String {
    let (mut plain, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find(['"', '/']) {
        plain.push_str(&rest[..start]);
        rest = &rest[start..];
        let length = if rest.starts_with("//") {
            rest.find('\n')
        } else if rest.starts_with("/*") {
            rest.find("*/").map(|end| end + 2)
        } else {
            let mut escaped = false;
            let closes = |c| {
                !std::mem::replace(&mut escaped, false) && {
                    escaped = c == '\\';
                    c == '"'
                }
            };
            let length = rest[1..].find(closes).map_or(rest.len(), |end| end + 2);
            plain.push_str(&rest[..length]);
            rest = &rest[length..];
            continue;
        };
        let (comment, after) = rest.split_at(length.unwrap_or(rest.len()));
        plain.extend(comment.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        rest = after;
    }
    plain + rest
}

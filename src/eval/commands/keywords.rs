//! Arguments sorted under keywords.

use crate::eval::machine::{Step, fail};
use crate::eval::value::Val;

/// A command's arguments, cut at each keyword.
pub struct Keywords<'k, 'a> {
    /// Those before the first keyword.
    pub leading: &'k [Val<'a>],
    pub sections: Vec<(&'a [u8], &'k [Val<'a>])>,
}

impl<'k, 'a> Keywords<'k, 'a> {
    pub fn new(args: &'k [Val<'a>], keywords: &[&str]) -> Self {
        Self::split(args, |arg| keywords.iter().any(|word| arg.is(word)))
    }

    pub fn split(args: &'k [Val<'a>], is_keyword: impl Fn(&Val) -> bool) -> Self {
        // Most arguments are paths and flags, which their first byte gives away.
        let is_keyword = |arg: &Val| matches!(arg.first(), Some(b'@'..=b'Z')) && is_keyword(arg);
        let run = |args: &[Val<'a>]| args.iter().take_while(|arg| !is_keyword(arg)).count();
        let (leading, mut rest) = args.split_at(run(args));
        let mut sections = Vec::new();
        while let Some((keyword, tail)) = rest.split_first() {
            let (values, tail) = tail.split_at(run(tail));
            sections.push((keyword.text, values));
            rest = tail;
        }
        Self { leading, sections }
    }

    pub fn has(&self, keyword: &str) -> bool {
        self.sections.iter().any(|(word, _)| *word == keyword.as_bytes())
    }

    /// All that follows a keyword, however often it appears.
    pub fn all(&self, keyword: &'static str) -> impl Iterator<Item = Val<'a>> + '_ {
        let sections = self.sections.iter().filter(move |(word, _)| *word == keyword.as_bytes());
        sections.flat_map(|(_, values)| values.iter().copied())
    }

    /// The value after a keyword's last appearance.
    pub fn one(&self, keyword: &str) -> Option<Val<'a>> {
        self.sections.iter().rfind(|(word, _)| *word == keyword.as_bytes())?.1.first().copied()
    }

    /// The same, unless it is empty.
    pub fn given(&self, keyword: &str) -> Option<Val<'a>> {
        self.one(keyword).filter(|value| !value.is_empty())
    }

    /// Fails on an argument before the first keyword, or past the number that its keyword `takes`.
    pub fn refuse_strays(&self, takes: impl Fn(&[u8]) -> usize) -> Step {
        let extra = self.sections.iter().filter_map(|(word, values)| values.get(takes(word)));
        match self.leading.iter().chain(extra).next() {
            Some(arg) => fail!("unexpected argument \"{arg}\""),
            None => Ok(()),
        }
    }
}

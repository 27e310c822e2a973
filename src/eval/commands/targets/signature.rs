//! Checks the keywords of `install` and `export` against how many values each takes.

use crate::eval::commands::Keywords;
use crate::eval::machine::Step;
use crate::eval::value::Val;

/// Keywords that take no value, one value, and any number of them.
pub struct Signature {
    pub flags: &'static [&'static str],
    pub values: &'static [&'static str],
    pub lists: &'static [&'static str],
}

impl Signature {
    /// How many values a keyword takes.
    pub fn takes(&self, word: &[u8]) -> Option<usize> {
        let kinds = [(self.values, 1), (self.flags, 0), (self.lists, usize::MAX)];
        kinds
            .into_iter()
            .find(|(words, _)| words.iter().any(|known| known.as_bytes() == word))
            .map(|kind| kind.1)
    }
}

pub fn is_keyword(word: &[u8], signatures: &[&Signature]) -> bool {
    signatures.iter().any(|signature| signature.takes(word).is_some())
}

/// Sorts `args` under the keywords of several signatures, and fails on one that no keyword takes.
pub fn parse<'k, 'a>(args: &'k [Val<'a>], signatures: &[&Signature]) -> Step<Keywords<'k, 'a>> {
    let takes = |word: &[u8]| signatures.iter().find_map(|signature| signature.takes(word));
    let options = Keywords::split(args, |arg| is_keyword(arg, signatures));
    options.refuse_strays(|word| takes(word).unwrap_or(usize::MAX))?;
    Ok(options)
}

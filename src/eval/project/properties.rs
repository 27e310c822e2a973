//! The properties of one target, directory, source file or test.

use rustc_hash::FxHashMap;

use super::{DirectoryId, TargetIndex};
use crate::eval::symbols::Sym;
use crate::eval::value::Val;

/// A scan beats hashing for the dozen properties that most owners have.
const SCAN_LIMIT: usize = 48;

/// What a property belongs to.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    Global,
    Directory(DirectoryId),
    Target(TargetIndex),
    Source(DirectoryId, &'a [u8]),
    Test(DirectoryId, &'a [u8]),
    Cache(Sym),
    /// An installed file or a file set: nothing in an outcome depends on their properties.
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Write {
    Replace,
    AppendItems,
    AppendText,
    PrependItems,
}

#[derive(Clone, Default, PartialEq)]
pub struct Properties<'a> {
    values: Vec<(Sym, Val<'a>)>,
    /// Positions of the values past the first `SCAN_LIMIT`.
    positions: FxHashMap<Sym, usize>,
    /// A bit for each name, shared with others. Most questions are about a property that is not there.
    sieve: u128,
}

impl<'a> Properties<'a> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { values: Vec::with_capacity(capacity), ..Self::default() }
    }

    #[inline]
    pub fn get(&self, name: Sym) -> Option<Val<'a>> {
        self.raw(name).if_set()
    }

    /// The value or [`Val::UNSET`], which has a flow if the removal was a guess.
    #[inline]
    pub fn raw(&self, name: Sym) -> Val<'a> {
        self.position(name).map_or(Val::UNSET, |position| self.values[position].1)
    }

    pub fn set(&mut self, name: Sym, value: Val<'a>) {
        match self.position(name) {
            Some(position) => self.values[position].1 = value,
            None => {
                if self.values.len() >= SCAN_LIMIT {
                    self.positions.insert(name, self.values.len());
                }
                self.sieve |= bit(name);
                self.values.push((name, value));
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Sym, Val<'a>)> + '_ {
        self.values.iter().copied().filter(|(_, value)| value.if_set().is_some())
    }

    /// Every name that was written to, removed ones included.
    pub fn names(&self) -> impl Iterator<Item = Sym> + '_ {
        self.values.iter().map(|(name, _)| *name)
    }

    #[inline]
    fn position(&self, name: Sym) -> Option<usize> {
        if self.sieve & bit(name) == 0 {
            return None;
        }
        let scanned = self.values.iter().take(SCAN_LIMIT).position(|(key, _)| *key == name);
        scanned.or_else(|| self.positions.get(&name).copied())
    }
}

#[inline]
fn bit(name: Sym) -> u128 {
    1 << (name.0 % u128::BITS)
}

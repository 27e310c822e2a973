//! The names in a directory, side by side in memory: a glob can go through a hundred thousand.

use std::cmp::Ordering;

use super::FileKind;

/// Each name has its kind, unless it is a link.
#[derive(Default)]
pub struct Entries {
    text: Vec<u8>,
    ends: Vec<(u32, Option<FileKind>)>,
}

impl Entries {
    pub fn count(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, position: usize) -> (&[u8], Option<FileKind>) {
        let (start, (end, kind)) =
            (position.checked_sub(1).map_or(0, |before| self.ends[before].0), self.ends[position]);
        (&self.text[start as usize..end as usize], kind)
    }

    /// The kind of a name, among sorted ones. Globs are looped over in order, so it is looked for at
    /// `cursor` and just after it first.
    #[inline]
    pub fn find(&self, name: &[u8], cursor: &mut usize) -> Option<Option<FileKind>> {
        let near =
            [*cursor + 1, *cursor].into_iter().find(|at| *at < self.count() && self.get(*at).0 == name);
        *cursor = near.or_else(|| self.search(name))?;
        Some(self.ends[*cursor].1)
    }

    fn search(&self, name: &[u8]) -> Option<usize> {
        let (mut low, mut high) = (0, self.count());
        while low < high {
            let middle = low.midpoint(high);
            match self.get(middle).0.cmp(name) {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => return Some(middle),
            }
        }
        None
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u8], Option<FileKind>)> {
        (0..self.count()).map(|position| self.get(position))
    }
}

impl<'n> FromIterator<(&'n [u8], Option<FileKind>)> for Entries {
    fn from_iter<I: IntoIterator<Item = (&'n [u8], Option<FileKind>)>>(named: I) -> Self {
        let mut entries = Self { text: Vec::with_capacity(256), ends: Vec::with_capacity(16) };
        for (name, kind) in named {
            entries.text.extend_from_slice(name);
            entries.ends.push((entries.text.len() as u32, kind));
        }
        entries
    }
}

//! The names in a directory, side by side in memory: a glob can go through a hundred thousand.

use super::FileKind;

/// Each name has its kind, unless it is a link.
#[derive(Default)]
pub struct Entries {
    text: Vec<u8>,
    ends: Vec<(usize, Option<FileKind>)>,
}

impl Entries {
    pub fn count(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, position: usize) -> (&[u8], Option<FileKind>) {
        let (start, (end, kind)) =
            (position.checked_sub(1).map_or(0, |before| self.ends[before].0), self.ends[position]);
        (&self.text[start..end], kind)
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
            entries.ends.push((entries.text.len(), kind));
        }
        entries
    }
}

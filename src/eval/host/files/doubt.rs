//! Which paths rest on an unknown.

use super::{FileKind, Files, Mark, split};
use crate::eval::path::is_within;

impl Files<'_> {
    pub fn has_unknowns(&self) -> bool {
        !self.unknown.is_empty()
    }

    /// Says that under a directory, whatever seems to be missing may be there after all.
    pub fn mark_absences_unknown(&mut self, directory: &[u8], token: u32) {
        let key = self.resolved(directory);
        if self.unknown(directory).is_none() {
            self.unknown.insert(key, Mark::Absences(token));
        }
    }

    /// The token of the unknown that this path, or a directory above it, rests on.
    pub fn unknown(&mut self, path: &[u8]) -> Option<u32> {
        if self.unknown.is_empty() {
            return None;
        }
        match self.mark(path) {
            Mark::Known => None,
            Mark::Unknown(token) => Some(token),
            Mark::Absences(token) => self.kind(path).is_none().then_some(token),
        }
    }

    /// The token of an unknown that a directory's list of names rests on.
    pub fn unknown_name_in(&mut self, directory: &[u8], matches: impl Fn(&[u8]) -> bool) -> Option<u32> {
        if self.unknown.is_empty() {
            return None;
        }
        if let Mark::Unknown(token) | Mark::Absences(token) = self.mark(directory) {
            return Some(token);
        }
        let key = self.resolved(directory);
        let inside = |path: &[u8]| split(path).is_some_and(|(parent, name)| parent == key && matches(name));
        let token = |(path, mark): (&Vec<u8>, &Mark)| match mark {
            Mark::Unknown(token) if inside(path) => Some(*token),
            _ => None,
        };
        self.unknown.iter().filter_map(token).min()
    }

    fn mark(&mut self, path: &[u8]) -> Mark {
        let key = self.resolved(path);
        let mut above = std::iter::successors(Some(&key[..]), |path| Some(split(path)?.0));
        above.find_map(|path| self.unknown.get(path).copied()).unwrap_or(Mark::Known)
    }

    /// Says that the content or existence of a file, or of anything under a directory, is not
    /// known. A later `write` or `remove` of the path makes it known again.
    pub fn mark_unknown(&mut self, path: &[u8], token: u32) {
        let key = self.resolved(path);
        if self.kind(path) == Some(FileKind::Directory) {
            self.unknown.retain(|below, mark| matches!(mark, Mark::Unknown(_)) || !is_within(below, &key));
        }
        self.unknown.insert(key, Mark::Unknown(token));
    }
}

//! Which paths rest on an unknown.

use super::{DirectoryId, FileKind, Files, Mark, ROOT, is_dots, split};
use crate::eval::host::disk::Shape;
use crate::eval::path::is_within;

impl Files {
    #[inline]
    pub fn has_unknowns(&self) -> bool {
        !self.unknown.is_empty()
    }

    /// The token of the unknown that this path, or a directory above it, rests on.
    #[inline]
    pub fn unknown(&mut self, path: &[u8]) -> Option<u32> {
        if !self.has_unknowns() || !self.may_be_marked(path) {
            return None;
        }
        match self.mark(path) {
            Mark::Known => None,
            Mark::Unknown(token) => Some(token),
            Mark::Absences(token) => self.kind(path).is_none().then_some(token),
        }
    }

    /// Both [`Self::kind`] and [`Self::unknown`], in one step for most paths.
    #[inline]
    pub fn examine(&mut self, path: &[u8]) -> (Option<FileKind>, Option<u32>) {
        match self.place(path).filter(|place| !self.is_under_marks(place.directory)) {
            Some(place) => match self.shape(place.directory, &place.name) {
                None => (None, None),
                Some(Shape::File) => (Some(FileKind::File), None),
                Some(Shape::Directory) => (Some(FileKind::Directory), None),
                Some(Shape::Link(_)) => (self.kind(path), self.unknown(path)),
            },
            None => (self.kind(path), self.unknown(path)),
        }
    }

    /// The token of an unknown that a directory's list of names rests on.
    pub fn unknown_name_in(&mut self, directory: &[u8], matches: impl Fn(&[u8]) -> bool) -> Option<u32> {
        if !self.has_unknowns() || self.directory(directory, 0).is_some_and(|id| !self.is_under_marks(id)) {
            return None;
        }
        if let Mark::Unknown(token) | Mark::Absences(token) = self.mark(directory) {
            return Some(token);
        }
        let key = self.resolved(directory);
        let inside = |path: &[u8]| split(path).is_some_and(|(parent, name)| parent == key && matches(name));
        let first = self.unknown.iter().filter_map(|(path, mark)| match mark {
            Mark::Unknown(token) if inside(path) => Some((path, *token)),
            _ => None,
        });
        first.min().map(|(_, token)| token)
    }

    /// Says that the content or existence of a file, or of anything under a directory, is not
    /// known. A later `write` or `remove` of the path makes it known again.
    pub fn mark_unknown(&mut self, path: &[u8], token: u32) {
        let key = self.resolved(path);
        if self.kind(path) == Some(FileKind::Directory) {
            self.unknown.retain(|below, mark| matches!(mark, Mark::Unknown(_)) || !is_within(below, &key));
        }
        self.add_mark(key, Mark::Unknown(token));
    }

    /// Says that under a directory, whatever seems to be missing may be there after all.
    pub fn mark_absences_unknown(&mut self, directory: &[u8], token: u32) {
        if self.unknown(directory).is_none() {
            let key = self.resolved(directory);
            self.add_mark(key, Mark::Absences(token));
        }
    }

    fn add_mark(&mut self, key: Vec<u8>, mark: Mark) {
        let above = self.nearest(&key).map_or(ROOT, |(directory, _)| directory);
        self.descend(above, |directory| !std::mem::replace(&mut directory.is_under_marks, true));
        self.directories[above].has_marks = true;
        self.unknown.insert(key, mark);
    }

    /// False for most paths, and quicker than finding their mark.
    fn may_be_marked(&mut self, path: &[u8]) -> bool {
        self.nearest(path).is_none_or(|(directory, name)| {
            self.is_under_marks(directory)
                || is_dots(name)
                || matches!(self.shape(directory, name), Some(Shape::Link(_)))
        })
    }

    pub(super) fn is_under_marks(&self, directory: DirectoryId) -> bool {
        self.has_unknowns() && self.directories[directory].is_under_marks
    }

    fn mark(&mut self, path: &[u8]) -> Mark {
        let key = self.resolved(path);
        let mut above = std::iter::successors(Some(&key[..]), |path| Some(split(path)?.0));
        above.find_map(|path| self.unknown.get(path).copied()).unwrap_or(Mark::Known)
    }
}

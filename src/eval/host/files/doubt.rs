//! Which paths rest on an unknown.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{DirectoryId, FileKind, Files, Place, ROOT, is_dots, split};
use crate::eval::host::disk::Shape;
use crate::eval::path::is_within;

/// Marks by real path. Cheap to clone.
#[derive(Clone, Default, PartialEq)]
pub struct Doubts(Arc<FxHashMap<Vec<u8>, Mark>>);

/// What is known of a path and all under it. The nearest mark holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Known,
    Unknown(u32),
    /// Only what is missing is in doubt.
    Absences(u32),
}

impl Files {
    pub fn doubts(&self) -> Doubts {
        self.doubts.clone()
    }

    fn marks_mut(&mut self) -> &mut FxHashMap<Vec<u8>, Mark> {
        self.lose_trail();
        Arc::make_mut(&mut self.doubts.0)
    }

    /// Due when a file has been replaced or removed.
    pub(super) fn mark_known(&mut self, place: &Place) {
        if self.is_under_marks(place.directory) {
            let key = self.path_of(place.directory, &place.name);
            if self.nearest_mark(&key) != Mark::Known {
                self.marks_mut().insert(key, Mark::Known);
            }
        }
    }

    /// Due when a directory is about to be removed.
    pub(super) fn drop_marks_under(&mut self, path: &[u8]) {
        let key = self.resolved(path);
        if self.doubts.0.keys().any(|below| is_within(below, &key)) {
            self.marks_mut().retain(|below, _| !is_within(below, &key));
        }
    }

    #[inline]
    pub fn has_unknowns(&self) -> bool {
        !self.doubts.0.is_empty()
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
        let first = self.doubts.0.iter().filter_map(|(path, mark)| match mark {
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
            self.marks_mut()
                .retain(|below, mark| matches!(mark, Mark::Unknown(_)) || !is_within(below, &key));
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
        self.marks_mut().insert(key, mark);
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
        self.nearest_mark(&key)
    }

    fn nearest_mark(&self, key: &[u8]) -> Mark {
        let mut above = std::iter::successors(Some(key), |path| Some(split(path)?.0));
        above.find_map(|path| self.doubts.0.get(path).copied()).unwrap_or(Mark::Known)
    }
}

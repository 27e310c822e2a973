//! From a path to its place, through links and dots as the system would go.

use std::rc::Rc;
use std::sync::Arc;

use super::{Directory, DirectoryId, Files, Place, ROOT, Written, is_dots, split};
use crate::eval::host::disk::{Listing, Shape};
use crate::eval::host::inputs::Reading;
use crate::model::Value;

const MAX_LINKS: u32 = 40;

impl Files<'_> {
    #[inline]
    pub(super) fn shape(&mut self, directory: DirectoryId, name: &[u8]) -> Option<Shape> {
        let directory = &mut self.directories[directory];
        match directory.written.get(name) {
            Some(Written::File(_)) => Some(Shape::File),
            Some(Written::Directory) => Some(Shape::Directory),
            Some(Written::Link(target)) => Some(Shape::Link(target.clone())),
            Some(Written::Removed) => None,
            None if name.is_empty() => Some(Shape::Directory),
            None => directory.reading.as_mut()?.shape(name),
        }
    }

    pub(super) fn path_of(&self, place: &Place) -> Vec<u8> {
        [&self.directories[place.directory].path, &b"/"[..], &place.name].concat()
    }

    /// The real path as far as it exists, and the rest as spelled.
    pub(in crate::eval::host) fn resolved(&mut self, path: &[u8]) -> Vec<u8> {
        if let Some(place) = self.follow(path) {
            return self.path_of(&place);
        }
        let Some((parent, name)) = split(path) else { return path.to_vec() };
        let parent = if parent.is_empty() { Vec::new() } else { self.resolved(parent) };
        match name {
            b"" | b"." => parent,
            b".." => split(&parent).unwrap_or_default().0.to_vec(),
            _ => [&parent, &b"/"[..], name].concat(),
        }
    }

    /// Does not follow a link in the last component.
    pub(super) fn place(&mut self, path: &[u8]) -> Option<Place> {
        let (parent, name) = split(path)?;
        if !is_dots(name) {
            return Some(Place { directory: self.directory(parent, 0)?, name: name.to_vec() });
        }
        let id = self.directory(path, 0)?;
        let Directory { path, parent, .. } = &self.directories[id];
        Some(Place { directory: *parent, name: split(path).unwrap_or_default().1.to_vec() })
    }

    pub(super) fn follow(&mut self, path: &[u8]) -> Option<Place> {
        let mut place = self.place(path)?;
        for _ in 0..MAX_LINKS {
            match self.shape(place.directory, &place.name) {
                Some(Shape::Link(target)) => place = self.place(&self.aim(place.directory, &target))?,
                _ => return Some(place),
            }
        }
        None
    }

    /// The absolute path that a link in `directory` names.
    fn aim(&self, directory: DirectoryId, target: &[u8]) -> Vec<u8> {
        if target.starts_with(b"/") {
            target.to_vec()
        } else {
            self.path_of(&Place { directory, name: target.to_vec() })
        }
    }

    pub(super) fn directory(&mut self, path: &[u8], links: u32) -> Option<DirectoryId> {
        if let Some((_, id)) = self.latest.as_ref().filter(|(latest, _)| **latest == *path) {
            return Some(*id);
        }
        if let Some((spelling, id)) = self.spelled.get_key_value(path) {
            self.latest = Some((Rc::clone(spelling), *id));
            return Some(*id);
        }
        if path.is_empty() {
            return Some(ROOT);
        }
        if self.absent.contains(path) {
            return None;
        }
        let (parent, name) = split(path)?;
        let found = self.directory(parent, links).and_then(|parent| self.child(parent, name, links));
        match found {
            Some(id) => drop(self.spelled.insert(path.into(), id)),
            None => drop(self.absent.insert(path.into())),
        }
        found
    }

    /// The deepest directory on a path that exists, and the name that follows it.
    pub(super) fn nearest<'p>(&mut self, path: &'p [u8]) -> Option<(DirectoryId, &'p [u8])> {
        let mut above = std::iter::successors(split(path), |(parent, _)| split(parent));
        above.find_map(|(parent, name)| Some((self.directory(parent, 0)?, name)))
    }

    fn child(&mut self, parent: DirectoryId, name: &[u8], links: u32) -> Option<DirectoryId> {
        if is_dots(name) {
            return Some(if name == b".." { self.directories[parent].parent } else { parent });
        }
        if let Some(id) = self.directories[parent].children.get(name) {
            return Some(*id);
        }
        match self.shape(parent, name)? {
            Shape::Link(target) if links < MAX_LINKS => self.directory(&self.aim(parent, &target), links + 1),
            Shape::Directory => {
                let path = self.path_of(&Place { directory: parent, name: name.to_vec() });
                let on_disk = !self.directories[parent].written.contains_key(name);
                let listing = on_disk.then(|| self.disk.listing(&path));
                let id = self.add_directory(path.into(), parent, listing);
                self.directories[parent].children.insert(name.into(), id);
                Some(id)
            }
            _ => None,
        }
    }

    pub(super) fn add_directory(
        &mut self,
        path: Value,
        parent: DirectoryId,
        listing: Option<Arc<Listing>>,
    ) -> DirectoryId {
        let (children, written) = Default::default();
        self.directories.push(Directory {
            path,
            parent,
            reading: listing.map(Reading::new),
            children,
            written,
            is_listed: false,
            has_marks: false,
        });
        self.directories.len() - 1
    }
}

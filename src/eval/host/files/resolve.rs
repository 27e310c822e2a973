//! From a path to its place, through links and dots as the system would go.

use std::borrow::Cow;

use super::{Directory, DirectoryId, Files, Place, ROOT, Written, is_dots, split};
use crate::eval::host::disk::Shape;

const MAX_LINKS: u32 = 40;

impl Files {
    #[inline]
    pub(super) fn shape(&mut self, directory: DirectoryId, name: &[u8]) -> Option<Shape> {
        self.see_name(directory, name);
        let directory = &mut self.directories[directory];
        match directory.written.get(name) {
            Some(written) => written.shape(),
            None if name.is_empty() => Some(Shape::Directory),
            None => directory.reading.as_mut()?.shape(name, &mut directory.cursor),
        }
    }

    pub(super) fn path_of(&self, directory: DirectoryId, name: &[u8]) -> Vec<u8> {
        [&self.directories[directory].path, &b"/"[..], name].concat()
    }

    /// The real path as far as it exists, and the rest as spelled.
    pub(in crate::eval::host) fn resolved(&mut self, path: &[u8]) -> Vec<u8> {
        if let Some(place) = self.follow(path) {
            return self.path_of(place.directory, &place.name);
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
    #[inline]
    pub(super) fn place<'p>(&mut self, path: &'p [u8]) -> Option<Place<'p>> {
        let (parent, name) = split(path)?;
        if !is_dots(name) {
            return Some(Place { directory: self.directory(parent, 0)?, name: Cow::Borrowed(name) });
        }
        let id = self.directory(path, 0)?;
        let Directory { path, parent, .. } = &self.directories[id];
        Some(Place { directory: *parent, name: split(path).unwrap_or_default().1.to_vec().into() })
    }

    pub(super) fn follow<'p>(&mut self, path: &'p [u8]) -> Option<Place<'p>> {
        Some(self.arrive(path)?.0)
    }

    /// Where a path leads, and what is there, which is no link.
    #[inline]
    pub(super) fn arrive<'p>(&mut self, path: &'p [u8]) -> Option<(Place<'p>, Option<Shape>)> {
        let mut place = self.place(path)?;
        for _ in 0..MAX_LINKS {
            match self.shape(place.directory, &place.name) {
                Some(Shape::Link(target)) => {
                    let aim = self.aim(place.directory, &target);
                    let Place { directory, name } = self.place(&aim)?;
                    place = Place { directory, name: name.into_owned().into() };
                }
                shape => return Some((place, shape)),
            }
        }
        None
    }

    /// The absolute path that a link in `directory` names.
    fn aim(&self, directory: DirectoryId, target: &[u8]) -> Vec<u8> {
        if target.starts_with(b"/") { target.to_vec() } else { self.path_of(directory, target) }
    }

    #[inline]
    pub(super) fn directory(&mut self, path: &[u8], links: u32) -> Option<DirectoryId> {
        if self.latest.0 != path {
            self.latest.1 = self.find_directory(path, links)?;
            path.clone_into(&mut self.latest.0);
        }
        Some(self.latest.1)
    }

    fn find_directory(&mut self, path: &[u8], links: u32) -> Option<DirectoryId> {
        if let Some(&id) = self.on_disk.get(path).filter(|id| !self.directories[**id].is_hidden) {
            self.see_folder(id);
            return Some(id);
        }
        if let Some(id) = self.spelled.get(path) {
            return Some(*id);
        }
        if self.absent.contains(path) {
            return None;
        }
        let (parent, name) = split(path)?;
        let found = self.find_directory(parent, links).and_then(|parent| self.child(parent, name, links));
        match found {
            Some(id) if self.on_disk.get(path) == Some(&id) => {}
            Some(id) => drop(self.spelled.insert(path.into(), id)),
            None => drop(self.absent.insert(path.into())),
        }
        found
    }

    /// The deepest directory on a path that exists, and the name that follows it.
    #[inline]
    pub(super) fn nearest<'p>(&mut self, path: &'p [u8]) -> Option<(DirectoryId, &'p [u8])> {
        let mut rest = path;
        loop {
            let (parent, name) = split(rest)?;
            match self.directory(parent, 0) {
                Some(directory) => return Some((directory, name)),
                None => rest = parent,
            }
        }
    }

    fn child(&mut self, parent: DirectoryId, name: &[u8], links: u32) -> Option<DirectoryId> {
        if is_dots(name) {
            return Some(if name == b".." { self.directories[parent].parent } else { parent });
        }
        self.see_name(parent, name);
        if let Some(Written::Directory(id)) = self.directories[parent].written.get(name) {
            return Some(*id);
        }
        match self.shape(parent, name)? {
            Shape::Link(target) if links < MAX_LINKS => {
                self.find_directory(&self.aim(parent, &target), links + 1)
            }
            Shape::Directory => {
                let path = self.path_of(parent, name);
                Some(
                    self.on_disk.get(&path[..]).copied().unwrap_or_else(|| self.add_from_disk(&path, parent)),
                )
            }
            _ => None,
        }
    }

    pub(super) fn add_from_disk(&mut self, path: &[u8], parent: DirectoryId) -> DirectoryId {
        let (id, listing) = (self.directories.len(), self.disk.listing(path));
        self.on_disk.insert(listing.path.clone(), id);
        self.directories.push(Directory::on_disk(listing, parent));
        if id != ROOT {
            self.directories[id].is_under_marks = self.directories[parent].is_under_marks;
            self.directories[parent].children.push(id);
        }
        id
    }
}

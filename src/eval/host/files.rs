//! The file system as one evaluation sees it: the disk, under an overlay of the evaluation's writes.

use std::sync::Arc;
use std::time::SystemTime;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::disk::{Disk, Entry, Listing, Shape};
use super::inputs::{Asked, Reading};
use crate::eval::path::is_within;
use crate::model::Value;
use crate::sys::confine::{Change, Permission, Stamp};

const MAX_LINKS: u32 = 40;
const ROOT: DirectoryId = 0;
const FILE_MODE: u32 = 0o644;

type DirectoryId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Directory,
}

/// Paths are absolute. Links are followed, except where a method is about the link itself.
pub struct Files<'h> {
    disk: &'h Disk,
    directories: Vec<Directory>,
    /// Directories by their spelling, so that a lookup takes one step, not one per component.
    spelled: FxHashMap<Box<[u8]>, DirectoryId>,
    absent: FxHashSet<Box<[u8]>>,
    /// By real path.
    unknown: FxHashMap<Vec<u8>, Mark>,
}

/// What is known of a path and all under it. The nearest mark holds.
#[derive(Clone, Copy)]
enum Mark {
    Known,
    Unknown(u32),
    /// Only what is missing is in doubt.
    Absences(u32),
}

struct Directory {
    /// Free of links, and empty for the root.
    path: Value,
    parent: DirectoryId,
    /// `None` for a directory of the overlay alone.
    reading: Option<Reading>,
    children: FxHashMap<Box<[u8]>, DirectoryId>,
    written: FxHashMap<Box<[u8]>, Written>,
}

enum Written {
    File(WrittenFile),
    Directory,
    Link(Value),
    Removed,
}

#[derive(Clone)]
struct WrittenFile {
    bytes: Arc<Vec<u8>>,
    /// The file on disk that this is a copy of, until its bytes are first needed.
    original: Option<Arc<Entry>>,
    shared: Option<Arc<[u8]>>,
    mode: u32,
    modified: SystemTime,
}

impl WrittenFile {
    fn new(bytes: Arc<Vec<u8>>, mode: u32) -> Self {
        Self { bytes, original: None, shared: None, mode, modified: SystemTime::now() }
    }

    fn bytes(&mut self, disk: &Disk) -> &mut Arc<Vec<u8>> {
        if let Some(content) = self.original.take().as_ref().and_then(|entry| entry.content(disk)) {
            self.bytes = Arc::new(content.bytes.to_vec());
        }
        &mut self.bytes
    }
}

/// Where a path leads. Nothing need be there, and an empty name stands for the root.
struct Place {
    directory: DirectoryId,
    name: Vec<u8>,
}

impl<'h> Files<'h> {
    pub(super) fn new(disk: &'h Disk) -> Self {
        let mut files = Self {
            disk,
            directories: Vec::new(),
            spelled: FxHashMap::default(),
            absent: FxHashSet::default(),
            unknown: FxHashMap::default(),
        };
        files.add_directory(Value::default(), ROOT, Some(disk.listing(b"")));
        files
    }

    pub fn kind(&mut self, path: &[u8]) -> Option<FileKind> {
        let (parent, name) = split(path)?;
        if is_dots(name) {
            return self.directory(path, 0).map(|_| FileKind::Directory);
        }
        let directory = self.directory(parent, 0)?;
        let mut shape = self.shape(directory, name)?;
        if matches!(shape, Shape::Link(_)) {
            let place = self.follow(path)?;
            shape = self.shape(place.directory, &place.name)?;
        }
        Some(if shape == Shape::Directory { FileKind::Directory } else { FileKind::File })
    }

    pub fn is_symlink(&mut self, path: &[u8]) -> bool {
        self.link_target(path).is_some()
    }

    pub fn link_target(&mut self, path: &[u8]) -> Option<Value> {
        let place = self.place(path)?;
        match self.shape(place.directory, &place.name)? {
            Shape::Link(target) => Some(target),
            _ => None,
        }
    }

    /// As `access` says, so it holds for directories too.
    pub fn is_executable(&mut self, path: &[u8]) -> bool {
        self.permits(path, Permission::Execute)
    }

    pub fn is_readable(&mut self, path: &[u8]) -> bool {
        self.permits(path, Permission::Read)
    }

    pub fn is_writable(&mut self, path: &[u8]) -> bool {
        self.permits(path, Permission::Write)
    }

    /// The path without links and dots. One that leads nowhere is returned as it is.
    pub fn real_path(&mut self, path: &[u8]) -> Vec<u8> {
        match self.follow(path) {
            Some(place) if self.shape(place.directory, &place.name).is_some() => self.path_of(&place),
            _ => path.to_vec(),
        }
    }

    pub fn modified(&mut self, path: &[u8]) -> Option<SystemTime> {
        let place = self.follow(path)?;
        match self.written(&place) {
            Some(Written::File(file)) => Some(file.modified),
            Some(Written::Directory) => Some(SystemTime::now()),
            _ => Some(self.entry(&place, Asked::STATUS)?.status()?.modified),
        }
    }

    pub fn mode(&mut self, path: &[u8]) -> Option<u32> {
        let place = self.follow(path)?;
        match self.written(&place) {
            Some(Written::File(file)) => Some(file.mode),
            Some(Written::Directory) => Some(0o755),
            _ => Some(self.entry(&place, Asked::MODE)?.status()?.mode),
        }
    }

    pub fn size(&mut self, path: &[u8]) -> Option<u64> {
        let place = self.follow(path)?;
        match self.written(&place) {
            Some(Written::File(WrittenFile { original: Some(entry), .. })) => Some(entry.status()?.size),
            Some(Written::File(file)) => Some(file.bytes.len() as u64),
            _ => Some(self.entry(&place, Asked::STATUS)?.status()?.size),
        }
    }

    /// The content of a regular file, in the same `Arc` for as long as it is unchanged.
    pub fn read(&mut self, path: &[u8]) -> Option<Arc<[u8]>> {
        let (place, disk) = (self.follow(path)?, self.disk);
        match self.written(&place) {
            Some(Written::File(file)) => {
                if file.shared.is_none() {
                    file.shared = Some(disk.share(path, file.bytes(disk)));
                }
                file.shared.clone()
            }
            _ => Some(Arc::clone(&self.entry(&place, Asked::CONTENT)?.content(disk)?.bytes)),
        }
    }

    /// The names in a directory, sorted.
    pub fn list(&mut self, directory: &[u8]) -> Vec<Box<[u8]>> {
        let mut names: Vec<Box<[u8]>> = self.names(directory).map(Box::from).collect();
        names.sort_unstable();
        names
    }

    fn names(&mut self, directory: &[u8]) -> impl Iterator<Item = &[u8]> {
        let id = self.directory(directory, 0);
        id.map(|id| &mut self.directories[id]).into_iter().flat_map(
            |Directory { reading, written, .. }| {
                let written = &*written;
                let on_disk =
                    reading.iter_mut().flat_map(Reading::names).filter(|name| !written.contains_key(*name));
                on_disk.chain(
                    written.iter().filter(|(_, it)| !matches!(it, Written::Removed)).map(|(name, _)| &**name),
                )
            },
        )
    }

    /// The wanted names, as the system would list them. Those of the overlay come last.
    pub fn names_in_disk_order(&mut self, directory: &[u8], wanted: impl Fn(&[u8]) -> bool) -> Vec<Vec<u8>> {
        let mut names: Vec<_> = self.names(directory).filter(|name| wanted(name)).map(Vec::from).collect();
        names.sort_unstable();
        let reading = self.directory(directory, 0).and_then(|id| self.directories[id].reading.as_ref());
        if let Some(reading) = reading.filter(|_| names.len() > 1) {
            let ranks: FxHashMap<_, _> =
                reading.listing.order().filter(|name| wanted(name)).zip(0..).collect();
            names.sort_by_key(|name| ranks.get(&name[..]).copied().unwrap_or(usize::MAX));
        }
        names
    }

    pub fn list_in_disk_order(&mut self, directory: &[u8]) -> Vec<Box<[u8]>> {
        self.names_in_disk_order(directory, |_| true).into_iter().map(Box::from).collect()
    }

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

    /// Replaces a file's content, making the directories above it. False if that cannot be done.
    pub fn write(&mut self, path: &[u8], bytes: &[u8]) -> bool {
        self.write_shared(path, Arc::new(bytes.to_vec()), None)
    }

    /// Like `write`; without a `mode`, a file keeps the one it had.
    pub fn write_shared(&mut self, path: &[u8], bytes: Arc<Vec<u8>>, mode: Option<u32>) -> bool {
        let Some(place) = self.place_to_write(path) else { return false };
        let mode = mode.or_else(|| self.mode(path)).unwrap_or(FILE_MODE);
        self.put(place, Written::File(WrittenFile::new(bytes, mode)));
        true
    }

    /// Like `write`, with another file's content, and without a `mode` that file's too.
    pub fn copy(&mut self, from: &[u8], to: &[u8], mode: Option<u32>) -> bool {
        let Some((mut file, place)) = self.duplicate(from).zip(self.place_to_write(to)) else { return false };
        (file.mode, file.modified) = (mode.unwrap_or(file.mode), SystemTime::now());
        self.put(place, Written::File(file));
        true
    }

    fn duplicate(&mut self, path: &[u8]) -> Option<WrittenFile> {
        let place = self.follow(path)?;
        if let Some(Written::File(file)) = self.written(&place) {
            return Some(file.clone());
        }
        let entry = self.entry(&place, Asked::STATUS)?;
        let status = entry.status()?;
        Some(WrittenFile {
            original: Some(Arc::clone(entry)),
            modified: status.modified,
            ..WrittenFile::new(Arc::default(), status.mode)
        })
    }

    /// Whether this evaluation has written the file.
    pub fn is_written(&mut self, path: &[u8]) -> bool {
        self.follow(path).is_some_and(|place| self.written(&place).is_some())
    }

    /// Whether the user could really create the path or replace it.
    pub fn may_write(&mut self, path: &[u8]) -> bool {
        let mut above =
            std::iter::successors(split(path), |(parent, _)| split(parent)).map(|(parent, _)| parent);
        let directory = above.find(|it| self.directory(it, 0).is_some()).unwrap_or_default();
        self.is_writable(&[directory, b"/"].concat()) || self.is_writable(path)
    }

    pub fn append(&mut self, path: &[u8], bytes: &[u8]) -> bool {
        let disk = self.disk;
        self.change(path, |file| {
            Arc::make_mut(file.bytes(disk)).extend_from_slice(bytes);
            (file.shared, file.modified) = (None, SystemTime::now());
        })
    }

    /// Of a file; the overlay keeps no modes for directories.
    pub fn set_mode(&mut self, path: &[u8], mode: u32) {
        self.change(path, |file| file.mode = mode);
    }

    pub fn set_modified(&mut self, path: &[u8], time: SystemTime) {
        self.change(path, |file| file.modified = time);
    }

    /// Makes the directories above it too. False if a file is in the way.
    pub fn make_directory(&mut self, path: &[u8]) -> bool {
        if self.directory(path, 0).is_some() {
            return true;
        }
        let Some((parent, name)) = split(path) else { return false };
        if !self.make_directory(parent) {
            return false;
        }
        if !is_dots(name) {
            let Some(place) = self.place(path) else { return false };
            if self.shape(place.directory, name).is_some() {
                return false;
            }
            self.put(place, Written::Directory);
        }
        true
    }

    /// Replaces whatever has that name. False if the directory is missing.
    pub fn make_link(&mut self, path: &[u8], target: &[u8]) -> bool {
        self.place(path).map(|place| self.put(place, Written::Link(target.into()))).is_some()
    }

    /// Removes a file, a link, or a directory with all that is in it.
    pub fn remove(&mut self, path: &[u8]) {
        if self.has_unknowns() && self.kind(path) != Some(FileKind::File) {
            let key = self.resolved(path);
            self.unknown.retain(|below, _| !is_within(below, &key));
        }
        if let Some(place) = self.place(path.trim_end_with(|c| c == '/')) {
            self.put(place, Written::Removed);
        }
    }

    /// `None` for a file of the overlay.
    pub(super) fn stamp(&mut self, path: &[u8]) -> Option<Stamp> {
        let place = self.follow(path)?;
        Some(self.entry(&place, Asked::STATUS)?.status()?.stamp)
    }

    /// The changes that turn the disk into what is seen here, by real path and parents first.
    pub(super) fn overlay(&mut self) -> Vec<(Value, Change)> {
        let (mut changes, mut unvisited) = (Vec::new(), vec![ROOT]);
        while let Some(id) = unvisited.pop() {
            let directory = &mut self.directories[id];
            for (name, written) in &mut directory.written {
                let path = Value::from([&directory.path, &b"/"[..], name].concat());
                // A directory of the overlay starts out empty.
                if matches!(written, Written::Directory) && directory.reading.is_some() {
                    changes.push((path.clone(), Change::Removed));
                }
                let change = match written {
                    Written::File(file) => Change::File {
                        bytes: Arc::clone(file.bytes(self.disk)),
                        mode: file.mode,
                        modified: file.modified,
                    },
                    Written::Directory => Change::Directory,
                    Written::Link(target) => Change::Link(target.clone()),
                    Written::Removed => Change::Removed,
                };
                changes.push((path, change));
            }
            unvisited.extend(directory.children.values());
        }
        changes
    }

    pub(super) fn apply(&mut self, path: &[u8], change: Change) {
        let is_directory = !self.is_symlink(path) && self.kind(path) == Some(FileKind::Directory);
        if !(is_directory && change == Change::Directory) {
            self.remove(path);
        }
        match change {
            Change::File { bytes, mode, modified } => {
                self.write_shared(path, bytes, Some(mode))
                    && self.change(path, |file| file.modified = modified)
            }
            Change::Directory => self.make_directory(path),
            Change::Link(target) => self.make_link(path, &target),
            Change::Removed => true,
        };
    }

    pub(super) fn into_readings(self) -> Vec<Reading> {
        self.directories.into_iter().filter_map(|directory| directory.reading).collect()
    }

    fn permits(&mut self, path: &[u8], permission: Permission) -> bool {
        let Some(place) = self.follow(path) else { return false };
        match self.written(&place) {
            Some(Written::File(file)) => file.mode >> 6 & permission as u32 != 0,
            Some(Written::Directory) => true,
            _ if place.name.is_empty() => permission.is_granted("/".as_ref()),
            _ => self
                .entry(&place, Asked::PERMISSIONS)
                .is_some_and(|it| it.permissions() & permission as u8 != 0),
        }
    }

    /// Edits a file, first copying it into the overlay or creating it.
    fn change(&mut self, path: &[u8], edit: impl FnOnce(&mut WrittenFile)) -> bool {
        let Some(place) = self.place_to_write(path) else { return false };
        if !matches!(self.written(&place), Some(Written::File(_))) {
            let file = self.duplicate(path).unwrap_or_else(|| WrittenFile::new(Arc::default(), FILE_MODE));
            self.directories[place.directory].written.insert(place.name[..].into(), Written::File(file));
        }
        if let Some(Written::File(file)) = self.written(&place) {
            edit(file);
        }
        true
    }

    fn place_to_write(&mut self, path: &[u8]) -> Option<Place> {
        self.make_directory(split(path)?.0);
        let place = self.follow(path)?;
        (self.shape(place.directory, &place.name) != Some(Shape::Directory)).then_some(place)
    }

    fn put(&mut self, place: Place, written: Written) {
        if !matches!(self.shape(place.directory, &place.name), None | Some(Shape::File)) {
            self.spelled.clear();
            self.directories[place.directory].children.remove(&place.name[..]);
        }
        if matches!(written, Written::Directory | Written::Link(_)) {
            self.absent.clear();
        }
        if !self.unknown.is_empty() && !matches!(written, Written::Directory) {
            self.unknown.insert(self.path_of(&place), Mark::Known);
        }
        self.directories[place.directory].written.insert(place.name.into(), written);
    }

    fn written(&mut self, place: &Place) -> Option<&mut Written> {
        self.directories[place.directory].written.get_mut(&place.name[..])
    }

    /// The disk's entry, unless the overlay hides it.
    fn entry(&mut self, place: &Place, asked: Asked) -> Option<&Arc<Entry>> {
        let directory = &mut self.directories[place.directory];
        if directory.written.contains_key(&place.name[..]) {
            return None;
        }
        directory.reading.as_mut()?.entry(&place.name, asked)
    }

    fn shape(&mut self, directory: DirectoryId, name: &[u8]) -> Option<Shape> {
        let directory = &mut self.directories[directory];
        match directory.written.get(name) {
            Some(Written::File(_)) => Some(Shape::File),
            Some(Written::Directory) => Some(Shape::Directory),
            Some(Written::Link(target)) => Some(Shape::Link(target.clone())),
            Some(Written::Removed) => None,
            None if name.is_empty() => Some(Shape::Directory),
            None => Some(directory.reading.as_mut()?.entry(name, Asked::SHAPE)?.shape().clone()),
        }
    }

    fn path_of(&self, place: &Place) -> Vec<u8> {
        [&self.directories[place.directory].path, &b"/"[..], &place.name].concat()
    }

    /// The real path as far as it exists, and the rest as spelled.
    pub(super) fn resolved(&mut self, path: &[u8]) -> Vec<u8> {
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
    fn place(&mut self, path: &[u8]) -> Option<Place> {
        let (parent, name) = split(path)?;
        if !is_dots(name) {
            return Some(Place { directory: self.directory(parent, 0)?, name: name.to_vec() });
        }
        let id = self.directory(path, 0)?;
        let Directory { path, parent, .. } = &self.directories[id];
        Some(Place { directory: *parent, name: split(path).unwrap_or_default().1.to_vec() })
    }

    fn follow(&mut self, path: &[u8]) -> Option<Place> {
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

    fn directory(&mut self, path: &[u8], links: u32) -> Option<DirectoryId> {
        if let Some(id) = self.spelled.get(path) {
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

    fn add_directory(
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
        });
        self.directories.len() - 1
    }
}

/// At the last slash. The root's own path is empty. `None` for a path that no system would take.
pub(super) fn split(path: &[u8]) -> Option<(&[u8], &[u8])> {
    let slash = memchr::memrchr(b'/', path).filter(|_| path.len() < 4096)?;
    Some((&path[..slash], &path[slash + 1..]))
}

fn is_dots(name: &[u8]) -> bool {
    matches!(name, b"" | b"." | b"..")
}

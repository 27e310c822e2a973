//! The file system as one evaluation sees it: the disk, under an overlay of the evaluation's writes.
//!
//! What was found of the disk serves the next evaluation too, once the overlay has been cleared.

mod derived;
mod doubt;
mod resolve;
mod tracker;
mod trail;
mod write;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::SystemTime;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::derived::Basis;
pub use self::doubt::Doubts;
use self::tracker::Tracker;
pub use self::trail::{Trail, TrailMark};
use super::Entries;
use super::disk::{Disk, Entry, Listing, Shape};
use super::inputs::{Asked, Reading};
use crate::eval::clock;
use crate::model::Value;
use crate::sys::{Permission, Stamp};

const ROOT: DirectoryId = 0;
/// Past these, what was found is not worth keeping for the next evaluation.
const KEPT_DIRECTORIES: usize = 200_000;
const KEPT_BYTES: usize = 64 << 20;

type DirectoryId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Directory,
}

/// Paths are absolute. Links are followed, except where a method is about the link itself.
pub struct Files {
    disk: Arc<Disk>,
    /// The disk's era when this began to look at it.
    era: u32,
    directories: Vec<Directory>,
    /// By real path, so that a lookup takes one step, not one per component.
    on_disk: FxHashMap<Value, DirectoryId>,
    /// Directories of the overlay, and other spellings of any.
    spelled: FxHashMap<Box<[u8]>, DirectoryId>,
    /// The directory that was last asked for, which is usually the next one too.
    latest: (Vec<u8>, DirectoryId),
    absent: FxHashSet<Box<[u8]>>,
    /// The directories that have been written in, each after its parent if that made it.
    changed: Vec<DirectoryId>,
    /// Places in `directories` that an earlier overlay has left.
    spare: Vec<DirectoryId>,
    last_version: u64,
    doubts: Doubts,
    derived: FxHashMap<Box<[u8]>, (Value, Basis)>,
    derived_bytes: usize,
    tracker: Tracker,
}

#[derive(Default)]
struct Directory {
    /// Free of links, and empty for the root.
    path: Value,
    parent: DirectoryId,
    /// `None` for a directory of the overlay alone.
    reading: Option<Arc<Reading>>,
    /// Where in the listing the last name was found.
    cursor: usize,
    /// Those on disk.
    children: Vec<DirectoryId>,
    written: FxHashMap<Box<[u8]>, Written>,
    /// 0 while its names are those on disk, and a new number after each change.
    version: u64,
    /// The overlay has removed or replaced it, or one above it.
    is_hidden: bool,
    /// It has a mark, or is the nearest directory above one.
    has_marks: bool,
    /// It or one above it has marks.
    is_under_marks: bool,
    seen: clock::Stamp,
}

impl Directory {
    fn on_disk(listing: Arc<Listing>, parent: DirectoryId) -> Self {
        let path = listing.path.clone();
        Self { path, parent, reading: Some(Arc::new(Reading::new(listing))), ..Self::default() }
    }

    /// Whether it is on disk, and the overlay has nothing in it.
    #[inline]
    fn is_bare(&self) -> bool {
        self.reading.is_some() && self.written.is_empty()
    }

    /// The directories in it that have been met.
    fn inner(&self) -> impl Iterator<Item = DirectoryId> {
        let made = self.written.values().filter_map(|written| match written {
            Written::Directory(id) => Some(*id),
            _ => None,
        });
        self.children.iter().copied().chain(made)
    }
}

#[derive(Clone)]
enum Written {
    File(WrittenFile),
    Directory(DirectoryId),
    Link(Value),
    Removed,
}

impl Written {
    #[inline]
    fn shape(&self) -> Option<Shape> {
        match self {
            Self::File(_) => Some(Shape::File),
            Self::Directory(_) => Some(Shape::Directory),
            Self::Link(target) => Some(Shape::Link(target.clone())),
            Self::Removed => None,
        }
    }

    fn file(&self) -> Option<&WrittenFile> {
        if let Self::File(file) = self { Some(file) } else { None }
    }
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
struct Place<'p> {
    directory: DirectoryId,
    name: Cow<'p, [u8]>,
}

impl Files {
    pub(super) fn new(disk: &Arc<Disk>) -> Self {
        let mut files = Self {
            disk: Arc::clone(disk),
            era: disk.era(),
            directories: Vec::new(),
            on_disk: FxHashMap::default(),
            spelled: FxHashMap::default(),
            latest: (Vec::new(), ROOT),
            absent: FxHashSet::default(),
            changed: Vec::new(),
            spare: Vec::new(),
            last_version: 0,
            doubts: Doubts::default(),
            derived: FxHashMap::default(),
            derived_bytes: 0,
            tracker: Tracker::default(),
        };
        files.add_from_disk(b"", ROOT);
        files
    }

    /// The same without the overlay, unless the disk has been looked at anew.
    pub fn cleared(mut self) -> Option<Self> {
        let is_small = self.directories.len() < KEPT_DIRECTORIES && self.derived_bytes < KEPT_BYTES;
        if self.era != self.disk.era() || !is_small {
            return None;
        }
        self.spare.clear();
        for (id, directory) in self.directories.iter_mut().enumerate() {
            directory.written.clear();
            (directory.version, directory.is_hidden, directory.seen) = Default::default();
            (directory.has_marks, directory.is_under_marks) = (false, false);
            self.spare.extend(directory.reading.is_none().then_some(id));
        }
        self.forget_spellings();
        self.absent.clear();
        self.changed.clear();
        self.doubts = Doubts::default();
        Some(self)
    }

    fn forget_spellings(&mut self) {
        self.latest = (Vec::new(), ROOT);
        self.spelled.clear();
    }

    /// Visits a directory and, where the visit says so, those that have been met in it.
    fn descend(&mut self, top: DirectoryId, mut visit: impl FnMut(&mut Directory) -> bool) {
        let mut unvisited = vec![top];
        while let Some(id) = unvisited.pop() {
            if visit(&mut self.directories[id]) {
                unvisited.extend(self.directories[id].inner());
            }
        }
    }

    #[inline]
    pub fn kind(&mut self, path: &[u8]) -> Option<FileKind> {
        Some(if self.arrive(path)?.1? == Shape::Directory { FileKind::Directory } else { FileKind::File })
    }

    /// A link to one does not count. Unlike a [`kind`](Self::kind), the answer holds when a build has made
    /// a file there, so that needs no configure.
    pub fn is_real_directory(&mut self, path: &[u8]) -> bool {
        let Some(Place { directory, name }) = self.place(path) else { return false };
        self.see_name(directory, &name);
        let directory = &mut self.directories[directory];
        match directory.written.get(&name[..]) {
            Some(written) => written.shape() == Some(Shape::Directory),
            None => name.is_empty() || directory.reading.as_mut().is_some_and(|it| it.has_directory(&name)),
        }
    }

    pub fn is_symlink(&mut self, path: &[u8]) -> bool {
        self.link_target(path).is_some()
    }

    pub fn link_target(&mut self, path: &[u8]) -> Option<Value> {
        let (parent, name) = split(path).filter(|(_, name)| !is_dots(name))?;
        let directory = self.directory(parent, 0)?;
        match self.shape(directory, name)? {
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
        match self.arrive(path) {
            Some((place, Some(_))) => self.path_of(place.directory, &place.name),
            _ => path.to_vec(),
        }
    }

    pub fn modified(&mut self, path: &[u8]) -> Option<SystemTime> {
        let place = self.follow(path)?;
        let time = match self.written(&place) {
            Some(Written::File(file)) => file.modified,
            Some(Written::Directory(_)) => SystemTime::now(),
            _ => return Some(self.entry(&place, Asked::STATUS)?.status()?.modified),
        };
        self.lose_trail();
        Some(time)
    }

    pub fn mode(&mut self, path: &[u8]) -> Option<u32> {
        let place = self.follow(path)?;
        match self.written(&place) {
            Some(Written::File(file)) => Some(file.mode),
            Some(Written::Directory(_)) => Some(0o755),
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
        let (place, disk) = (self.follow(path)?, &Arc::clone(&self.disk));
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
        self.entries(directory, |_, _| true).iter().map(|(name, _)| name.into()).collect()
    }

    /// The wanted names in a directory, sorted, each with its kind unless it is a link.
    pub fn entries(&mut self, directory: &[u8], wanted: impl Fn(&[u8], Option<FileKind>) -> bool) -> Entries {
        let Some(id) = self.directory(directory, 0) else { return Entries::default() };
        self.see_list(id);
        let Directory { reading, written, .. } = &mut self.directories[id];
        let on_disk = reading.iter_mut().flat_map(|reading| reading.names());
        let is_wanted = |(name, kind): &(&[u8], Option<FileKind>)| wanted(name, *kind);
        if written.is_empty() {
            return on_disk.filter(is_wanted).collect();
        }
        let in_overlay = written.iter().filter_map(|(name, written)| match written {
            Written::File(_) => Some((&name[..], Some(FileKind::File))),
            Written::Directory(_) => Some((&name[..], Some(FileKind::Directory))),
            Written::Link(_) => Some((&name[..], None)),
            Written::Removed => None,
        });
        let on_disk = on_disk.filter(|(name, _)| !written.contains_key(*name));
        let mut entries: Vec<_> = on_disk.chain(in_overlay).filter(is_wanted).collect();
        entries.sort_by_key(|(name, _)| *name);
        entries.into_iter().collect()
    }

    /// The wanted names, as the system would list them. Those of the overlay come last.
    pub fn names_in_disk_order(&mut self, directory: &[u8], wanted: impl Fn(&[u8]) -> bool) -> Vec<Vec<u8>> {
        let mut names: Vec<_> =
            self.entries(directory, |name, _| wanted(name)).iter().map(|(name, _)| name.to_vec()).collect();
        let reading = self.directory(directory, 0).and_then(|id| self.directories[id].reading.as_ref());
        if let Some(reading) = reading.filter(|_| names.len() > 1) {
            let ranks: FxHashMap<_, _> =
                reading.listing.order().filter(|name| wanted(name)).zip(0..).collect();
            names.sort_by_key(|name| ranks.get(&name[..]).copied().unwrap_or(usize::MAX));
        }
        names
    }

    /// `None` for a file of the overlay.
    pub(super) fn stamp(&mut self, path: &[u8]) -> Option<Stamp> {
        let place = self.follow(path)?;
        Some(self.entry(&place, Asked::STATUS)?.status()?.stamp)
    }

    pub(super) fn readings(&self) -> Vec<Arc<Reading>> {
        self.directories.iter().filter_map(|directory| directory.reading.clone()).collect()
    }

    fn permits(&mut self, path: &[u8], permission: Permission) -> bool {
        let Some(place) = self.follow(path) else { return false };
        match self.written(&place) {
            Some(Written::File(file)) => file.mode >> 6 & permission as u32 != 0,
            Some(Written::Directory(_)) => true,
            _ if place.name.is_empty() => permission.is_granted("/".as_ref()),
            _ => self
                .entry(&place, Asked::PERMISSIONS)
                .is_some_and(|it| it.permissions() & permission as u8 != 0),
        }
    }

    fn written(&mut self, place: &Place) -> Option<&mut Written> {
        self.see_content(place);
        self.directories[place.directory].written.get_mut(&place.name[..])
    }

    /// The disk's entry, unless the overlay hides it.
    fn entry(&mut self, place: &Place, asked: Asked) -> Option<&Arc<Entry>> {
        self.see_name(place.directory, &place.name);
        let directory = &mut self.directories[place.directory];
        if directory.written.contains_key(&place.name[..]) {
            return None;
        }
        directory.reading.as_mut()?.entry(&place.name, asked)
    }
}

/// At the last slash. The root's own path is empty. `None` for a path that no system would take.
#[inline]
fn split(path: &[u8]) -> Option<(&[u8], &[u8])> {
    let slash = memchr::memrchr(b'/', path).filter(|_| path.len() < 4096)?;
    Some((&path[..slash], &path[slash + 1..]))
}

#[inline]
fn is_dots(name: &[u8]) -> bool {
    matches!(name, b"" | b"." | b"..")
}

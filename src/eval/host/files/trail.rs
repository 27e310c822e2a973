//! What a directory's code saw of the overlay, and what it wrote.
//!
//! The disk stays the same for as long as a [`Files`] is kept, so only the overlay can make an answer differ.

use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{DirectoryId, Files, Place, Written, WrittenFile};
use crate::eval::clock::{Clock, Stamp};
use crate::eval::host::disk::Disk;
use crate::model::Value;

#[derive(Default)]
pub struct Trail {
    /// Each with the stamp of the look or write before it.
    sights: Vec<(Stamp, Sight)>,
    writes: Vec<Write>,
    /// Of the files and lists that it holds.
    size: usize,
}

/// A position in a [`Trail`].
#[derive(Clone, Copy)]
pub struct TrailMark {
    sights: usize,
    writes: usize,
}

enum Sight {
    /// A folder of the disk is there. If it is bare, the overlay has nothing in it.
    Folder {
        id: DirectoryId,
        is_bare: bool,
    },
    Name {
        folder: Value,
        name: Value,
        written: Option<Written>,
    },
    /// The overlay has no other names in the folder.
    Only {
        folder: Value,
        names: FxHashSet<Value>,
    },
}

struct Write {
    folder: Value,
    name: Value,
    written: Written,
    /// Its time is that of the write, as opposed to one that was copied.
    is_new: bool,
}

#[derive(Default)]
pub(super) struct Tracker {
    pub clock: Clock,
    trail: Trail,
    stamps: FxHashMap<(DirectoryId, Value), Stamp>,
    /// The names that were written since the last mark, and when that was.
    unsaved: Vec<(DirectoryId, Value)>,
    marked_at: Option<SystemTime>,
}

impl Files {
    /// Says that something has happened which a trail cannot hold.
    pub(in crate::eval::host) fn lose_trail(&mut self) {
        self.tracker.clock.stop();
    }

    pub(in crate::eval::host) fn set_clock(&mut self, clock: Clock) {
        // A path that is resolved from memory would leave no sights of the way to it.
        if clock.is_watching() {
            self.forget_spellings();
            self.absent.clear();
        }
        self.tracker.clock = clock;
    }

    pub(in crate::eval::host) fn clock(&self) -> Clock {
        self.tracker.clock
    }

    /// The end of the trail so far.
    pub(in crate::eval::host) fn mark_trail(&mut self) -> TrailMark {
        let Tracker { trail, unsaved, marked_at, .. } = &mut self.tracker;
        let (since, first, mut seen) =
            (marked_at.replace(SystemTime::now()), trail.writes.len(), FxHashSet::default());
        for (id, name) in unsaved.drain(..).filter(|key| seen.insert(key.clone())) {
            let directory = &self.directories[id];
            let written = directory.written[&name[..]].clone();
            trail.size += written.file().map_or(0, |file| file.bytes.len());
            let is_new = written.file().is_some_and(|file| Some(file.modified) >= since);
            trail.writes.push(Write { folder: directory.path.clone(), name, written, is_new });
        }
        // Folders first, then the files in the order of their times.
        trail.writes[first..].sort_by_key(|write| write.written.file().map(|file| file.modified));
        TrailMark { sights: trail.sights.len(), writes: trail.writes.len() }
    }

    pub(in crate::eval::host) fn take_trail(&mut self) -> Trail {
        std::mem::take(&mut self.tracker).trail
    }

    pub(in crate::eval::host) fn trail_size(&self) -> usize {
        self.tracker.trail.size()
    }

    #[inline]
    pub(super) fn see_folder(&mut self, id: DirectoryId) {
        let (Tracker { clock, trail, .. }, directory) = (&mut self.tracker, &mut self.directories[id]);
        if clock.is_first(directory.seen) {
            let before = std::mem::replace(&mut directory.seen, clock.now());
            if directory.reading.is_some() {
                trail.sights.push((before, Sight::Folder { id, is_bare: directory.written.is_empty() }));
            }
        }
    }

    pub(super) fn see_list(&mut self, id: DirectoryId) {
        self.see_folder(id);
        let directory = &self.directories[id];
        if self.tracker.clock.is_watching() && !directory.is_bare() {
            let (folder, names): (_, FxHashSet<Value>) =
                (directory.path.clone(), directory.written.keys().map(|name| name[..].into()).collect());
            names.iter().for_each(|name| self.see_overlaid_name(id, name.clone()));
            self.tracker.trail.size += 50 * names.len();
            self.tracker.trail.sights.push((Stamp::default(), Sight::Only { folder, names }));
        }
    }

    #[inline]
    pub(super) fn see_name(&mut self, id: DirectoryId, name: &[u8]) {
        if self.tracker.clock.is_watching() {
            self.see_folder(id);
            if !self.directories[id].is_bare() {
                self.see_overlaid_name(id, name.into());
            }
        }
    }

    #[cold]
    fn see_overlaid_name(&mut self, id: DirectoryId, name: Value) {
        let (Tracker { clock, trail, stamps, .. }, directory) = (&mut self.tracker, &self.directories[id]);
        let before = stamps.insert((id, name.clone()), clock.now()).unwrap_or_default();
        if clock.is_first(before) {
            let written = directory.written.get(&name[..]).cloned();
            trail.sights.push((before, Sight::Name { folder: directory.path.clone(), name, written }));
        }
    }

    /// Due for each write, after the name has been seen.
    pub(super) fn note_written(&mut self, place: &Place) {
        let Tracker { clock, stamps, unsaved, .. } = &mut self.tracker;
        if clock.is_watching() {
            let key = (place.directory, Value::from(&place.name[..]));
            stamps.insert(key.clone(), clock.now());
            unsaved.push(key);
        }
    }

    /// Whether a file's time is from this evaluation but from before the last mark, which a write cannot hold.
    pub(super) fn has_foreign_time(&self, place: &Place, file: &WrittenFile) -> bool {
        let is_here =
            |(id, name): &(DirectoryId, Value)| *id == place.directory && name[..] == place.name[..];
        Some(file.modified) < self.tracker.marked_at && !self.tracker.unsaved.iter().rev().any(is_here)
    }

    /// Whether code that began at `start` would see the same now.
    pub(in crate::eval::host) fn still_sees(
        &mut self,
        trail: &Trail,
        stretch: Range<TrailMark>,
        start: Stamp,
    ) -> bool {
        let sights = &trail.sights[stretch.start.sights..stretch.end.sights];
        sights.iter().filter(|(before, _)| *before < start).all(|(_, sight)| match sight {
            Sight::Folder { id, is_bare } => {
                let directory = &self.directories[*id];
                !directory.is_hidden && (!is_bare || directory.is_bare())
            }
            Sight::Name { folder, name, written } => match self.directory(folder, 0) {
                Some(id) => {
                    let now = self.directories[id].written.get(&name[..]);
                    is_same(now, written.as_ref(), &self.disk)
                }
                None => written.is_none(),
            },
            Sight::Only { folder, names } => (self.directory(folder, 0))
                .is_none_or(|id| self.directories[id].written.keys().all(|name| names.contains(&name[..]))),
        })
    }

    /// Makes the writes of a stretch again.
    pub(in crate::eval::host) fn repeat(&mut self, trail: &Trail, stretch: Range<TrailMark>) {
        for write in &trail.writes[stretch.start.writes..stretch.end.writes] {
            let directory = self.directory(&write.folder, 0).expect("it was seen or made before");
            let place = Place { directory, name: write.name[..].into() };
            let written = match &write.written {
                Written::Directory(_) => Written::Directory(self.add_to_overlay(&place)),
                Written::File(file) if write.is_new => {
                    Written::File(WrittenFile { modified: SystemTime::now(), ..file.clone() })
                }
                other => other.clone(),
            };
            self.put(place, written);
        }
    }
}

impl Trail {
    pub fn size(&self) -> usize {
        200 * (self.sights.len() + self.writes.len()) + self.size
    }
}

/// Times do not count: code that asks for one loses the trail.
fn is_same(now: Option<&Written>, then: Option<&Written>, disk: &Disk) -> bool {
    match (now, then) {
        (Some(Written::File(now)), Some(Written::File(then))) => {
            let has_same_original =
                now.original.as_ref().zip(then.original.as_ref()).is_some_and(|(a, b)| Arc::ptr_eq(a, b));
            now.mode == then.mode
                && (has_same_original || now.clone().bytes(disk) == then.clone().bytes(disk))
        }
        (Some(Written::Link(now)), Some(Written::Link(then))) => now == then,
        _ => now.map(std::mem::discriminant) == then.map(std::mem::discriminant),
    }
}

//! What a directory's code saw of the overlay, and what it wrote.
//!
//! The disk stays the same for as long as a [`Files`] is kept, so only the overlay can make an answer differ.

use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use rustc_hash::FxHashSet;

use super::{DirectoryId, Files, Place, Written, WrittenFile};
use crate::eval::clock::Stamp;
use crate::eval::host::disk::Shape;
use crate::model::Value;

#[derive(Default)]
pub struct Trail {
    /// Each with the stamp of the look or write before it.
    pub(super) sights: Vec<(Stamp, Sight)>,
    pub(super) writes: Vec<Write>,
    /// Of the files and lists that it holds.
    pub(super) bytes: usize,
}

/// A position in a [`Trail`].
#[derive(Clone, Copy)]
pub struct TrailMark {
    sights: usize,
    writes: usize,
}

pub(super) enum Sight {
    /// A folder of the disk is there. If it is bare, the overlay has nothing in it.
    Folder { id: DirectoryId, is_bare: bool },
    /// What the overlay has under a name: `None` if nothing, and no shape if it has removed it.
    Shape { folder: Value, name: Value, shape: Option<Option<Shape>> },
    /// Its time does not count, as code that asks for that loses the trail.
    File { folder: Value, name: Value, file: WrittenFile },
    /// The overlay has no other names in the folder.
    Only { folder: Value, names: FxHashSet<Value> },
}

pub(super) struct Write {
    pub folder: Value,
    pub name: Value,
    pub edit: Edit,
    /// Set for a file whose time is that of the write, as opposed to one that was copied.
    pub time: Option<SystemTime>,
}

pub(super) enum Edit {
    Put(Written),
    Append(Value),
}

impl Trail {
    pub(super) fn end(&self) -> TrailMark {
        TrailMark { sights: self.sights.len(), writes: self.writes.len() }
    }

    /// Roughly, in bytes.
    pub fn size(&self) -> usize {
        200 * (self.sights.len() + self.writes.len()) + self.bytes
    }
}

impl Files {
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
            Sight::Shape { folder, name, shape } => {
                self.in_overlay(folder, name).map(Written::shape) == *shape
            }
            Sight::File { folder, name, file } => {
                let now = self.in_overlay(folder, name).and_then(Written::file).cloned();
                now.is_some_and(|now| self.are_alike(now, file.clone()))
            }
            Sight::Only { folder, names } => (self.directory(folder, 0))
                .is_none_or(|id| self.directories[id].written.keys().all(|name| names.contains(&name[..]))),
        })
    }

    fn in_overlay(&mut self, folder: &[u8], name: &[u8]) -> Option<&Written> {
        let id = self.directory(folder, 0)?;
        self.directories[id].written.get(name)
    }

    fn are_alike(&self, mut now: WrittenFile, mut then: WrittenFile) -> bool {
        let originals = now.original.as_ref().zip(then.original.as_ref());
        now.mode == then.mode
            && (originals.is_some_and(|(a, b)| Arc::ptr_eq(a, b))
                || now.bytes(&self.disk) == then.bytes(&self.disk))
    }

    /// Makes the writes of a stretch again.
    pub(in crate::eval::host) fn repeat(&mut self, trail: &Trail, stretch: Range<TrailMark>) {
        for Write { folder, name, edit, time } in &trail.writes[stretch.start.writes..stretch.end.writes] {
            let directory = self.directory(folder, 0).expect("it was seen or made before");
            let place = Place { directory, name: name[..].into() };
            let written = match edit {
                Edit::Append(bytes) => {
                    self.append_in_overlay(&place, bytes);
                    continue;
                }
                Edit::Put(Written::Directory(_)) => Written::Directory(self.add_to_overlay(&place)),
                Edit::Put(Written::File(file)) if time.is_some() => {
                    Written::File(WrittenFile { modified: SystemTime::now(), ..file.clone() })
                }
                Edit::Put(other) => other.clone(),
            };
            self.put(place, written);
        }
    }
}

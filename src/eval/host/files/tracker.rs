//! Writes a [`Trail`] while a directory is being recorded.

use std::time::SystemTime;

use rustc_hash::{FxHashMap, FxHashSet};

use super::trail::{Edit, Sight, Trail, TrailMark, Write};
use super::{DirectoryId, Files, Place, Written};
use crate::eval::clock::{Clock, Stamp};
use crate::model::Value;

type Key = (DirectoryId, Value);

#[derive(Default)]
pub(super) struct Tracker {
    clock: Clock,
    trail: Trail,
    touches: FxHashMap<Key, Touches>,
    /// Since the last mark: the names that were written, and what was added to other files and when.
    unsaved: Vec<Key>,
    appended: Vec<(Key, Value, SystemTime)>,
    marked_at: Option<SystemTime>,
}

#[derive(Default)]
struct Touches {
    shape: Stamp,
    content: Stamp,
    /// It has been added to since then, by code that did not read it.
    has_grown: bool,
    is_unsaved: bool,
}

impl Tracker {
    fn touches(&mut self, place: &Place) -> &mut Touches {
        self.touches.entry((place.directory, place.name[..].into())).or_default()
    }
}

impl Files {
    pub(in crate::eval::host) fn clock(&self) -> Clock {
        self.tracker.clock
    }

    pub(in crate::eval::host) fn set_clock(&mut self, clock: Clock) {
        // A path that is resolved from memory would leave no sights of the way to it.
        if clock.is_watching() {
            self.forget_spellings();
            self.absent.clear();
        }
        self.tracker.clock = clock;
    }

    /// Says that something has happened which a trail cannot hold.
    pub(in crate::eval::host) fn lose_trail(&mut self) {
        self.tracker.clock.stop();
    }

    /// Brings the trail up to date, and gives its end.
    pub(in crate::eval::host) fn mark_trail(&mut self) -> TrailMark {
        let Tracker { trail, touches, unsaved, appended, marked_at, .. } = &mut self.tracker;
        let (since, first) = (marked_at.replace(SystemTime::now()), trail.writes.len());
        let mut add = |(id, name): Key, edit, time, bytes| {
            trail.bytes += bytes;
            trail.writes.push(Write { folder: self.directories[id].path.clone(), name, edit, time });
        };
        for (key, bytes, time) in appended.drain(..).filter(|(key, ..)| !touches[key].is_unsaved) {
            add(key, Edit::Append(bytes.clone()), Some(time), bytes.len());
        }
        for key in unsaved.drain(..) {
            touches.entry(key.clone()).or_default().is_unsaved = false;
            let written = &self.directories[key.0].written[&key.1[..]];
            let time = written.file().map(|file| file.modified).filter(|time| Some(*time) >= since);
            add(key, Edit::Put(written.clone()), time, written.file().map_or(0, |file| file.bytes.len()));
        }
        // Folders stay ahead of what is in them, and new files come in the order of their times.
        trail.writes[first..].sort_by_key(|write| write.time);
        trail.end()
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
        if self.clock().is_watching() && !directory.is_bare() {
            let names: FxHashSet<Value> = directory.written.keys().map(|name| name[..].into()).collect();
            let folder = directory.path.clone();
            names.iter().for_each(|name| self.see_name(id, name));
            self.tracker.trail.bytes += 50 * names.len();
            self.tracker.trail.sights.push((Stamp::default(), Sight::Only { folder, names }));
        }
    }

    /// For a look at what kind of thing has a name.
    #[inline]
    pub(super) fn see_name(&mut self, id: DirectoryId, name: &[u8]) {
        if self.clock().is_watching() {
            self.see_folder(id);
            if !self.directories[id].is_bare() {
                self.see_shape(&Place { directory: id, name: name.into() });
            }
        }
    }

    #[cold]
    fn see_shape(&mut self, place: &Place) {
        let (clock, directory) = (self.clock(), &self.directories[place.directory]);
        let before = std::mem::replace(&mut self.tracker.touches(place).shape, clock.now());
        if clock.is_first(before) {
            let (folder, name) = (directory.path.clone(), Value::from(&place.name[..]));
            let shape = directory.written.get(&name[..]).map(Written::shape);
            self.tracker.trail.sights.push((before, Sight::Shape { folder, name, shape }));
        }
    }

    /// For a look at all of it.
    pub(super) fn see_content(&mut self, place: &Place) {
        self.see_name(place.directory, &place.name);
        let (clock, directory) = (self.clock(), &self.directories[place.directory]);
        if clock.is_watching()
            && let Some(Written::File(file)) = directory.written.get(&place.name[..])
        {
            let touches = self.tracker.touches(place);
            let before = std::mem::replace(&mut touches.content, clock.now());
            if std::mem::take(&mut touches.has_grown) {
                // For some of the open directories, it may be partly their own doing and partly not.
                self.lose_trail();
            } else if clock.is_first(before) {
                let (folder, name, file) = (directory.path.clone(), place.name[..].into(), file.clone());
                self.tracker.trail.bytes += file.bytes.len();
                self.tracker.trail.sights.push((before, Sight::File { folder, name, file }));
            }
        }
    }

    /// Due for each write, after the name has been seen.
    pub(super) fn note_written(&mut self, place: &Place) {
        if self.clock().is_watching() {
            let now = self.clock().now();
            let new = Touches { shape: now, content: now, has_grown: false, is_unsaved: true };
            if !std::mem::replace(self.tracker.touches(place), new).is_unsaved {
                self.tracker.unsaved.push((place.directory, place.name[..].into()));
            }
        }
    }

    /// Due for a change that leaves a file's time as it is. A trail cannot hold one from before its last mark.
    pub(super) fn note_time_kept(&mut self, place: &Place) {
        if self.clock().is_watching() && !self.tracker.touches(place).is_unsaved {
            self.lose_trail();
        }
    }

    /// Hundreds of directories may add to one file, and none of them relies on what it holds.
    pub(super) fn note_appended(&mut self, place: &Place, bytes: &[u8], time: SystemTime) {
        if self.clock().is_watching() {
            let touches = self.tracker.touches(place);
            if !touches.is_unsaved {
                touches.has_grown = true;
                self.tracker.appended.push(((place.directory, place.name[..].into()), bytes.into(), time));
            }
        }
    }
}

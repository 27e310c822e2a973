//! Changes, all of which stay in the overlay.

use std::sync::Arc;
use std::time::SystemTime;

use bstr::ByteSlice;

use super::{Directory, DirectoryId, FileKind, Files, Place, ROOT, Written, WrittenFile, is_dots, split};
use crate::eval::host::disk::Shape;
use crate::eval::host::inputs::Asked;
use crate::model::Value;
use crate::sys::confine::Change;

const FILE_MODE: u32 = 0o644;

impl Files {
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
        let directory = self.nearest(path).map_or(ROOT, |(directory, _)| directory);
        self.is_writable(&self.path_of(directory, b"")) || self.is_writable(path)
    }

    pub fn append(&mut self, path: &[u8], bytes: &[u8]) -> bool {
        let place = self.file_in_overlay(path);
        place.inspect(|place| self.append_in_overlay(place, bytes)).is_some()
    }

    pub(super) fn append_in_overlay(&mut self, place: &Place, bytes: &[u8]) {
        let now = SystemTime::now();
        if let Some(Written::File(file)) = self.directories[place.directory].written.get_mut(&place.name[..])
        {
            Arc::make_mut(file.bytes(&self.disk)).extend_from_slice(bytes);
            (file.shared, file.modified) = (None, now);
        }
        self.note_appended(place, bytes, now);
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
            let made = self.add_to_overlay(&place);
            self.put(place, Written::Directory(made));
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
            self.drop_marks_under(path);
        }
        if let Some(place) = self.place(path.trim_end_with(|c| c == '/')) {
            self.put(place, Written::Removed);
        }
    }

    /// The changes that turn the disk into what is seen here, by real path and parents first.
    pub(in crate::eval::host) fn overlay(&mut self) -> Vec<(Value, Change)> {
        let mut changes = Vec::new();
        for &id in &self.changed {
            let directory = &mut self.directories[id];
            for (name, written) in directory.written.iter_mut().filter(|_| !directory.is_hidden) {
                let path = Value::from([&directory.path, &b"/"[..], name].concat());
                // A directory of the overlay starts out empty.
                if matches!(written, Written::Directory(_)) && directory.reading.is_some() {
                    changes.push((path.clone(), Change::Removed));
                }
                let change = match written {
                    Written::File(file) => Change::File {
                        bytes: Arc::clone(file.bytes(&self.disk)),
                        mode: file.mode,
                        modified: file.modified,
                    },
                    Written::Directory(_) => Change::Directory,
                    Written::Link(target) => Change::Link(target.clone()),
                    Written::Removed => Change::Removed,
                };
                changes.push((path, change));
            }
        }
        changes
    }

    pub(in crate::eval::host) fn apply(&mut self, path: &[u8], change: Change) {
        let is_directory = self.is_real_directory(path);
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

    /// Edits what a file has besides its content.
    fn change(&mut self, path: &[u8], edit: impl FnOnce(&mut WrittenFile)) -> bool {
        let Some(place) = self.file_in_overlay(path) else { return false };
        if let Some(Written::File(file)) = self.written(&place) {
            let before = file.modified;
            edit(file);
            if file.modified == before {
                self.note_time_kept(&place);
            }
        }
        self.note_written(&place);
        true
    }

    /// Copies a file into the overlay or creates it there, unless it is there already.
    fn file_in_overlay<'p>(&mut self, path: &'p [u8]) -> Option<Place<'p>> {
        let place = self.place_to_write(path)?;
        if !matches!(self.directories[place.directory].written.get(&place.name[..]), Some(Written::File(_))) {
            let file = self.duplicate(path).unwrap_or_else(|| WrittenFile::new(Arc::default(), FILE_MODE));
            self.insert(&place, Written::File(file));
        }
        Some(place)
    }

    fn place_to_write<'p>(&mut self, path: &'p [u8]) -> Option<Place<'p>> {
        self.make_directory(split(path)?.0);
        let (place, shape) = self.arrive(path)?;
        (shape != Some(Shape::Directory)).then_some(place)
    }

    pub(super) fn add_to_overlay(&mut self, place: &Place) -> DirectoryId {
        let directory = Directory {
            path: self.path_of(place.directory, &place.name).into(),
            parent: place.directory,
            version: self.next_version(),
            is_under_marks: self.is_under_marks(place.directory),
            ..Directory::default()
        };
        let id = self.spare.pop().unwrap_or_else(|| {
            self.directories.push(Directory::default());
            self.directories.len() - 1
        });
        self.directories[id] = directory;
        id
    }

    pub(super) fn put(&mut self, place: Place, written: Written) {
        let old = self.shape(place.directory, &place.name);
        if old == Some(Shape::Directory) {
            self.hide(&place);
        }
        let led_elsewhere = !matches!(old, None | Some(Shape::File));
        if led_elsewhere {
            self.forget_spellings();
        }
        if led_elsewhere || matches!(written, Written::Link(_)) {
            // That changes where other paths lead.
            self.lose_trail();
        }
        if matches!(written, Written::Directory(_) | Written::Link(_)) {
            self.absent.clear();
        }
        if !matches!(written, Written::Directory(_)) {
            self.mark_known(&place);
        }
        self.insert(&place, written);
    }

    fn insert(&mut self, place: &Place, written: Written) {
        self.note_written(place);
        let version = self.next_version();
        let directory = &mut self.directories[place.directory];
        if directory.written.is_empty() {
            self.changed.push(place.directory);
        }
        directory.version = version;
        directory.written.insert(place.name[..].into(), written);
    }

    fn hide(&mut self, place: &Place) {
        let id = match self.written(place) {
            Some(Written::Directory(id)) => Some(*id),
            _ => self.on_disk.get(&self.path_of(place.directory, &place.name)[..]).copied(),
        };
        if let Some(id) = id {
            self.descend(id, |directory| !std::mem::replace(&mut directory.is_hidden, true));
        }
    }

    fn next_version(&mut self) -> u64 {
        self.last_version += 1;
        self.last_version
    }
}

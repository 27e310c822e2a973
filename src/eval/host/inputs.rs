//! Everything that an evaluation read, and whether it still holds.

use std::collections::BTreeMap;
use std::fmt;
use std::fs;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use bstr::ByteSlice;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::disk::{Disk, Entry, Listing, Shape, digest};
use super::probe::{is_kernel_file, significant};
use super::{FileKind, Files, process_environment};
use crate::model::Value;
use crate::sys::Stamp;

/// Cheap to clone. They take in what earlier evaluations on the same [`Files`] read. Variables that
/// the request itself sets are not among them.
#[derive(Clone, Default)]
pub struct Inputs(Arc<Recorded>);

#[derive(Default)]
struct Recorded {
    readings: Vec<Arc<Reading>>,
    /// In place of the readings, once they have been stored.
    stored: Vec<DirectoryFacts>,
    rest: Rest,
}

#[derive(Default, Serialize, Deserialize)]
struct Rest {
    /// Digests only: values may be secrets.
    variables: Vec<(Value, Option<u64>)>,
    environment: Option<u64>,
    is_complete: bool,
}

impl Inputs {
    /// `environment` is the process's whole one, if a probe was given it.
    pub(super) fn new(
        files: &Files,
        variables: BTreeMap<Value, Option<Value>>,
        environment: Option<&BTreeMap<Value, Value>>,
        is_complete: bool,
    ) -> Self {
        let variables =
            variables.into_iter().map(|(name, value)| (name, value.as_deref().map(digest))).collect();
        let rest = Rest { variables, environment: environment.map(environment_digest), is_complete };
        Self(Arc::new(Recorded { readings: files.readings(), stored: Vec::new(), rest }))
    }

    pub(super) fn of_files(files: &Files) -> Self {
        Self::new(files, BTreeMap::new(), None, true)
    }

    /// The files that any of them read.
    pub fn union(all: &[Self]) -> Self {
        let mut seen = FxHashSet::default();
        let readings = all.iter().flat_map(|inputs| &inputs.0.readings);
        let readings = readings.filter(|reading| seen.insert(Arc::as_ptr(reading))).cloned().collect();
        Self(Arc::new(Recorded { readings, ..Recorded::default() }))
    }

    /// Whether these inputs decide the result. They do not if a probe was pending, was refused
    /// something, or may depend on the time.
    pub fn is_complete(&self) -> bool {
        self.0.rest.is_complete
    }

    /// Whether an evaluation of the same request would read the same now.
    pub fn is_current(&self) -> bool {
        self.first_change().is_none()
    }

    /// A path, or `$ENV{NAME}`, that is no longer as it was read.
    pub fn first_change(&self) -> Option<PathBuf> {
        let (rest, now) = (&self.0.rest, process_environment());
        if let Some((name, _)) =
            rest.variables.iter().find(|(name, was)| now.get(name).map(|it| digest(it)) != *was)
        {
            return Some(format!("$ENV{{{name}}}").into());
        }
        if rest.environment.is_some_and(|was| was != environment_digest(&now)) {
            return Some("$ENV{*}".into());
        }
        let mut stored = self.0.stored.iter();
        stored
            .find_map(DirectoryFacts::first_change)
            .or_else(|| self.facts().find_map(|it| it.first_change()))
    }

    /// The directories in which a file was read or whose names were listed. Empty once stored.
    pub fn watched(&self) -> impl Iterator<Item = &Path> {
        let is_watched = |reading: &&Arc<Reading>| reading.listed || reading.read_entries().next().is_some();
        self.0
            .readings
            .iter()
            .filter(is_watched)
            .filter_map(|reading| reading.listing.path[..].to_path().ok())
    }

    /// Whether a file that was read, other than under `except`, has been changed since `time`.
    pub fn changed_since(&self, time: SystemTime, except: &Path) -> bool {
        let except = except.canonicalize().unwrap_or_else(|_| except.into());
        let outside =
            self.0.readings.iter().filter(|reading| !reading.listing.path.to_path().starts_with(&except));
        let stored = outside.filter(|reading| !is_kernel_file(&reading.listing.path));
        stored
            .flat_map(|reading| reading.read_entries())
            .any(|entry| entry.status().is_some_and(|it| it.stamp.time() > time))
    }

    fn facts(&self) -> impl Iterator<Item = DirectoryFacts> {
        self.0.readings.iter().map(|reading| reading.facts())
    }
}

fn environment_digest(environment: &BTreeMap<Value, Value>) -> u64 {
    FxBuildHasher.hash_one(significant(environment).collect::<Vec<_>>())
}

impl fmt::Debug for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inputs").finish_non_exhaustive()
    }
}

impl Serialize for Inputs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let facts: Vec<_> = self.facts().collect();
        (Vec::from_iter(self.0.stored.iter().chain(&facts)), &self.0.rest).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Inputs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (stored, rest) = <(Vec<DirectoryFacts>, Rest)>::deserialize(deserializer)?;
        Ok(Self(Arc::new(Recorded { readings: Vec::new(), stored, rest })))
    }
}

/// A set of questions about an entry. All but the first take in its shape.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Asked(u8);

impl Asked {
    /// Only whether it is a directory, which a file that comes or goes does not change.
    const DIRECTORY: Self = Self(0);
    pub const SHAPE: Self = Self(16);
    pub const PERMISSIONS: Self = Self(1);
    pub const MODE: Self = Self(2);
    pub const STATUS: Self = Self(4);
    pub const CONTENT: Self = Self(8);

    fn has(self, question: Self) -> bool {
        self.0 & question.0 != 0
    }
}

/// One directory on disk, with what has been asked of it. It is shared with earlier inputs until
/// something new is asked.
#[derive(Clone)]
pub(super) struct Reading {
    pub listing: Arc<Listing>,
    listed: bool,
    entries: FxHashMap<Box<[u8]>, Known>,
}

#[derive(Clone)]
struct Known {
    entry: Option<Arc<Entry>>,
    /// Beside the name, since it is what most questions are after.
    shape: Option<Shape>,
    asked: Asked,
}

impl Reading {
    pub fn new(listing: Arc<Listing>) -> Self {
        Self { listing, listed: false, entries: FxHashMap::default() }
    }

    pub fn entry<'r>(self: &'r mut Arc<Self>, name: &[u8], question: Asked) -> Option<&'r Arc<Entry>> {
        if self.entries.get(name).is_none_or(|known| question.0 & !known.asked.0 != 0) {
            let Self { listing, entries, .. } = Arc::make_mut(self);
            let look = || {
                let entry = listing.entry(name);
                Known { shape: entry.as_ref().map(|entry| entry.shape().clone()), entry, asked: question }
            };
            entries.entry(name.into()).or_insert_with(look).asked.0 |= question.0;
        }
        self.entries.get(name)?.entry.as_ref()
    }

    #[inline]
    pub fn shape(self: &mut Arc<Self>, name: &[u8], cursor: &mut usize) -> Option<Shape> {
        // The digest of a list vouches for all but where a link leads.
        match self.listed.then(|| self.listing.listed_kind(name, cursor)).flatten() {
            Some(Some(Some(kind))) => Some(kind.into()),
            Some(None) => None,
            _ => match self.entries.get(name).filter(|known| known.asked != Asked::DIRECTORY) {
                Some(known) => known.shape.clone(),
                None => Some(self.entry(name, Asked::SHAPE)?.shape().clone()),
            },
        }
    }

    pub fn has_directory(self: &mut Arc<Self>, name: &[u8]) -> bool {
        let may_be = self.listed || self.entry(name, Asked::DIRECTORY).is_some_and(|it| is_directory(it));
        may_be && self.shape(name, &mut 0) == Some(Shape::Directory)
    }

    pub fn names(self: &mut Arc<Self>) -> impl Iterator<Item = (&[u8], Option<FileKind>)> {
        if !self.listed {
            Arc::make_mut(self).listed = true;
        }
        self.listing.kinds()
    }

    fn read_entries(&self) -> impl Iterator<Item = &Entry> {
        let is_read = |asked: &Asked| asked.has(Asked::CONTENT) || asked.has(Asked::STATUS);
        self.entries.values().filter(move |known| is_read(&known.asked)).filter_map(|it| it.entry.as_deref())
    }

    fn facts(&self) -> DirectoryFacts {
        let mut facts = DirectoryFacts {
            path: self.listing.path.clone(),
            stamp: self.listing.stamp,
            names: self.listed.then(|| self.listing.digest()),
            shapes: Vec::new(),
            no_directories: Vec::new(),
            details: Vec::new(),
        };
        for (name, Known { entry, asked, .. }) in &self.entries {
            if *asked == Asked::DIRECTORY {
                facts.no_directories.push(name[..].into());
                continue;
            }
            facts.shapes.push((name[..].into(), entry.as_ref().map(|entry| entry.shape().clone())));
            let details = entry.iter().flat_map(|entry| Detail::all(entry, *asked));
            facts.details.extend(details.map(|detail| (name[..].into(), detail)));
        }
        facts
    }
}

fn is_directory(entry: &Entry) -> bool {
    *entry.shape() == Shape::Directory
}

#[derive(Serialize, Deserialize)]
struct DirectoryFacts {
    path: Value,
    /// While it holds, so do the next three.
    stamp: Option<Stamp>,
    names: Option<u64>,
    shapes: Vec<(Value, Option<Shape>)>,
    no_directories: Vec<Value>,
    details: Vec<(Value, Detail)>,
}

impl DirectoryFacts {
    fn first_change(&self) -> Option<PathBuf> {
        let path = |name: &[u8]| [&self.path, &b"/"[..], name].concat().to_path_lossy().into_owned();
        let now = Listing::new(&self.path);
        if self.stamp.is_none() || now.stamp != self.stamp {
            if self.names.is_some_and(|names| names != now.digest()) {
                return Some(path(b""));
            }
            let differs = |(name, was): &&(Value, Option<Shape>)| {
                now.entry(name).as_deref().map(Entry::shape) != was.as_ref()
            };
            let reshaped = self.shapes.iter().find(differs).map(|(name, _)| name);
            let has_become_one = |name: &&Value| now.entry(name).is_some_and(|entry| is_directory(&entry));
            if let Some(name) = reshaped.or_else(|| self.no_directories.iter().find(has_become_one)) {
                return Some(path(name));
            }
        }
        let holds = |name: &[u8], detail: &Detail| match detail {
            Detail::Content(Some(stamp), _)
                if fs::metadata(path(name)).is_ok_and(|it| Stamp::of(&it) == *stamp) =>
            {
                true
            }
            _ => now.entry(name).is_some_and(|entry| detail.holds(&entry)),
        };
        self.details.iter().find(|(name, detail)| !holds(name, detail)).map(|(name, _)| path(name))
    }
}

#[derive(Serialize, Deserialize)]
enum Detail {
    Permissions(u8),
    Mode(Option<u32>),
    Status(Option<Stamp>),
    /// The digest decides where the stamp differs. It is `None` for an unreadable file.
    Content(Option<Stamp>, Option<u64>),
}

impl Detail {
    fn all(entry: &Entry, asked: Asked) -> impl Iterator<Item = Self> {
        let content = entry.known_content();
        [
            asked.has(Asked::PERMISSIONS).then(|| Self::Permissions(entry.permissions())),
            asked.has(Asked::MODE).then(|| Self::Mode(entry.status().map(|it| it.mode))),
            asked.has(Asked::STATUS).then(|| Self::Status(entry.status().map(|it| it.stamp))),
            asked
                .has(Asked::CONTENT)
                .then(|| Self::Content(content.and_then(|it| it.stamp), content.map(|it| digest(&it.bytes)))),
        ]
        .into_iter()
        .flatten()
    }

    fn holds(&self, entry: &Entry) -> bool {
        match *self {
            Self::Permissions(was) => entry.permissions() == was,
            Self::Mode(was) => entry.status().map(|it| it.mode) == was,
            Self::Status(was) => entry.status().map(|it| it.stamp) == was,
            Self::Content(_, was) => entry.content(&Disk::default()).map(|it| digest(&it.bytes)) == was,
        }
    }
}

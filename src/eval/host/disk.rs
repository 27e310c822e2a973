//! The real file system, asked once about each thing and remembered for all evaluations.

use std::ffi::OsString;
use std::fs::{self, DirEntry, File, FileType};
use std::hash::{Hash, Hasher};
use std::io::Read;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHasher};

use super::{Entries, FileKind, lock};
use crate::model::Value;
use crate::sys::{Permission, Stamp, mode_of};

/// A directory that is asked for more names than this is listed instead.
const NAMES_BEFORE_LISTING: usize = 6;
/// A larger file counts as unreadable.
const MAX_FILE_SIZE: u64 = 1 << 30;

type ByName<T> = Mutex<FxHashMap<Box<[u8]>, T>>;

#[derive(Default)]
pub struct Disk {
    listings: ByName<Arc<Listing>>,
    /// Outlives `forget`, so that an unchanged file keeps its `Arc`.
    contents: ByName<Content>,
}

impl Disk {
    /// `directory` is free of links, and empty for the root.
    pub fn listing(&self, directory: &[u8]) -> Arc<Listing> {
        if let Some(listing) = lock(&self.listings).get(directory) {
            return Arc::clone(listing);
        }
        let listing = Arc::new(Listing::new(directory));
        Arc::clone(lock(&self.listings).entry(directory.into()).or_insert(listing))
    }

    pub fn forget(&self) {
        lock(&self.listings).clear();
    }

    /// These bytes, in the `Arc` that `path` had before if they are the same.
    pub fn share(&self, path: &[u8], bytes: &[u8]) -> Arc<[u8]> {
        self.remember(path, bytes, None).bytes
    }

    fn remember(&self, path: &[u8], bytes: &[u8], stamp: Option<Stamp>) -> Content {
        let mut contents = lock(&self.contents);
        let same = contents.get(path).map(|old| &old.bytes).filter(|old| old[..] == *bytes);
        let content = Content { bytes: same.cloned().unwrap_or_else(|| bytes.into()), stamp };
        contents.insert(path.into(), content.clone());
        content
    }

    fn read(&self, path: &[u8]) -> Option<Content> {
        let name = path.to_path_lossy();
        // Asked before opening, which a pipe would block.
        let metadata = fs::metadata(&name).ok().filter(|it| it.is_file() && it.len() <= MAX_FILE_SIZE)?;
        let stamp = Stamp::settled(&metadata);
        if let Some(old) = lock(&self.contents).get(path).filter(|old| stamp.is_some() && old.stamp == stamp)
        {
            return Some(old.clone());
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        File::open(&name).ok()?.take(MAX_FILE_SIZE).read_to_end(&mut bytes).ok()?;
        Some(self.remember(path, &bytes, stamp))
    }
}

#[derive(Clone)]
pub struct Content {
    pub bytes: Arc<[u8]>,
    pub stamp: Option<Stamp>,
}

/// A quick hash, to notice a change.
pub fn digest(bytes: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(bytes);
    hasher.finish()
}

struct Names {
    sorted: Entries,
    /// In the same order.
    entries: Vec<Arc<Entry>>,
    positions: FxHashMap<Value, usize>,
}

/// What is known of one directory's names.
pub struct Listing {
    pub path: Value,
    pub stamp: Option<Stamp>,
    /// `None` inside if the directory cannot be listed.
    all: OnceLock<Option<Names>>,
    asked: ByName<Option<Arc<Entry>>>,
    order: OnceLock<Vec<OsString>>,
}

impl Listing {
    pub fn new(path: &[u8]) -> Self {
        let stamp = fs::metadata(join(path, b"")).ok().as_ref().and_then(Stamp::settled);
        Self {
            path: path.into(),
            stamp,
            all: OnceLock::new(),
            asked: Mutex::default(),
            order: OnceLock::new(),
        }
    }

    pub fn entry(&self, name: &[u8]) -> Option<Arc<Entry>> {
        if let Some(entry) = self.listed_entry(name) {
            return entry.cloned();
        }
        let mut asked = lock(&self.asked);
        if let Some(entry) = asked.get(name) {
            return entry.clone();
        }
        let path = join(&self.path, name);
        let entry = fs::symlink_metadata(&path).ok().map(|metadata| Entry::new(path, metadata.file_type()));
        asked.insert(name.into(), entry.clone());
        if asked.len() > NAMES_BEFORE_LISTING {
            drop(asked);
            self.all();
        }
        entry
    }

    /// `None` if the directory has not been listed, or the list cannot tell.
    #[inline]
    pub fn listed_entry(&self, name: &[u8]) -> Option<Option<&Arc<Entry>>> {
        let all = self.all.get()?.as_ref()?;
        let entry = all.positions.get(name).map(|position| &all.entries[*position]);
        (entry.is_some() || crate::sys::NAMES_MATCH_EXACTLY).then_some(entry)
    }

    /// The kind of a listed name that is no link. Globs are looped over in order, so the name
    /// is looked for at `cursor` and just after it first.
    #[inline]
    pub fn listed_kind(&self, name: &[u8], cursor: &mut usize) -> Option<FileKind> {
        let all = self.all.get()?.as_ref()?;
        let mut near = (*cursor..all.sorted.count()).take(2);
        *cursor = near
            .find(|position| all.sorted.get(*position).0 == name)
            .or_else(|| all.positions.get(name).copied())?;
        all.sorted.get(*cursor).1
    }

    /// Sorted by name, each with its kind unless it is a link.
    pub fn kinds(&self) -> impl Iterator<Item = (&[u8], Option<FileKind>)> {
        self.all().into_iter().flat_map(|all| all.sorted.iter())
    }

    /// The names as the system lists them.
    pub fn order(&self) -> impl Iterator<Item = &[u8]> {
        let list = || {
            fs::read_dir(join(&self.path, b""))
                .into_iter()
                .flatten()
                .flatten()
                .map(|it| it.file_name())
                .collect()
        };
        self.order.get_or_init(list).iter().map(|name| name.as_encoded_bytes())
    }

    /// Of the names, and of which are directories and links.
    pub fn digest(&self) -> u64 {
        let mut hasher = FxHasher::default();
        self.kinds().for_each(|(name, kind)| (name, kind.map(|kind| kind as u8)).hash(&mut hasher));
        hasher.finish()
    }

    fn all(&self) -> Option<&Names> {
        let list = || {
            let found: Vec<_> = fs::read_dir(join(&self.path, b"")).ok()?.flatten().collect();
            let asked = lock(&self.asked);
            let entry = |found: &DirEntry| {
                let name = Value::from(&*found.file_name());
                let known = asked.get(&name[..]).cloned().flatten();
                Some((name, known.or_else(|| Some(Entry::new(found.path(), found.file_type().ok()?)))?))
            };
            let mut sorted: Vec<_> = found.iter().filter_map(entry).collect();
            sorted.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            let kinds = sorted.iter().map(|(name, entry)| (&name[..], entry.plain_kind())).collect();
            let (names, entries): (Vec<_>, _) = sorted.into_iter().unzip();
            Some(Names { sorted: kinds, entries, positions: names.into_iter().zip(0..).collect() })
        };
        self.all.get_or_init(list).as_ref()
    }
}

fn join(directory: &[u8], name: &[u8]) -> PathBuf {
    [directory, b"/", name].concat().to_path_lossy().into_owned()
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Shape {
    File,
    Directory,
    Link(Value),
}

#[derive(Clone, Copy)]
pub struct Status {
    pub stamp: Stamp,
    pub modified: SystemTime,
    pub mode: u32,
    pub size: u64,
}

/// One name in a directory. Each fact is found out on first use and then never changes.
pub struct Entry {
    path: PathBuf,
    file_type: FileType,
    shape: OnceLock<Shape>,
    permissions: OnceLock<u8>,
    status: OnceLock<Option<Status>>,
    content: OnceLock<Option<Content>>,
}

impl Entry {
    fn new(path: PathBuf, file_type: FileType) -> Arc<Self> {
        Arc::new(Self {
            path,
            file_type,
            shape: OnceLock::new(),
            permissions: OnceLock::new(),
            status: OnceLock::new(),
            content: OnceLock::new(),
        })
    }

    /// `None` for a link.
    #[inline]
    pub fn plain_kind(&self) -> Option<FileKind> {
        (!self.file_type.is_symlink()).then_some(if self.file_type.is_dir() {
            FileKind::Directory
        } else {
            FileKind::File
        })
    }

    pub fn shape(&self) -> &Shape {
        self.shape.get_or_init(|| match self.file_type {
            it if it.is_symlink() => {
                Shape::Link(fs::read_link(&self.path).unwrap_or_default().as_path().into())
            }
            it if it.is_dir() => Shape::Directory,
            _ => Shape::File,
        })
    }

    /// The sum of each granted `Permission`.
    pub fn permissions(&self) -> u8 {
        let granted =
            || Permission::ALL.into_iter().filter(|it| it.is_granted(&self.path)).map(|it| it as u8).sum();
        *self.permissions.get_or_init(granted)
    }

    pub fn status(&self) -> Option<Status> {
        *self.status.get_or_init(|| {
            let metadata = fs::metadata(&self.path).ok()?;
            let (stamp, mode) = (Stamp::of(&metadata), mode_of(&metadata));
            Some(Status { stamp, modified: metadata.modified().ok()?, mode, size: metadata.len() })
        })
    }

    pub fn content(&self, disk: &Disk) -> Option<&Content> {
        self.content.get_or_init(|| disk.read(self.path.as_os_str().as_encoded_bytes())).as_ref()
    }

    /// The content, if it has been read.
    pub fn known_content(&self) -> Option<&Content> {
        self.content.get()?.as_ref()
    }
}

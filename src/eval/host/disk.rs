//! The real file system, asked once about each thing and remembered for all evaluations.

use std::ffi::OsString;
use std::fs::{self, File, FileType};
use std::hash::{Hash, Hasher};
use std::io::Read;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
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
    era: AtomicU32,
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
        self.era.fetch_add(1, Ordering::SeqCst);
    }

    /// How often it has forgotten.
    pub fn era(&self) -> u32 {
        self.era.load(Ordering::SeqCst)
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

/// What is known of one directory's names.
pub struct Listing {
    pub path: Value,
    pub stamp: Option<Stamp>,
    /// `None` inside if the directory cannot be listed.
    all: OnceLock<Option<Entries>>,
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
        let mut asked = lock(&self.asked);
        if let Some(entry) = asked.get(name) {
            return entry.clone();
        }
        if asked.len() >= NAMES_BEFORE_LISTING {
            self.all();
        }
        let path = join(&self.path, name);
        let kind = self
            .listed_kind(name, &mut 0)
            .unwrap_or_else(|| Some(plain_kind(fs::symlink_metadata(&path).ok()?.file_type())));
        let entry = kind.map(|kind| Entry::new(path, kind));
        asked.insert(name.into(), entry.clone());
        entry
    }

    /// What the list says, if it has been read and can tell: whether the name is there, and its
    /// kind unless it is a link.
    #[inline]
    pub fn listed_kind(&self, name: &[u8], cursor: &mut usize) -> Option<Option<Option<FileKind>>> {
        let kind = self.all.get()?.as_ref()?.find(name, cursor);
        (kind.is_some() || crate::sys::NAMES_MATCH_EXACTLY).then_some(kind)
    }

    /// Sorted by name, each with its kind unless it is a link.
    pub fn kinds(&self) -> impl Iterator<Item = (&[u8], Option<FileKind>)> {
        self.all().into_iter().flat_map(Entries::iter)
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

    fn all(&self) -> Option<&Entries> {
        let list = || {
            let found = fs::read_dir(join(&self.path, b"")).ok()?.flatten();
            let mut found: Vec<_> =
                found.filter_map(|it| Some((it.file_name(), plain_kind(it.file_type().ok()?)))).collect();
            found.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            Some(found.iter().map(|(name, kind)| (name.as_encoded_bytes(), *kind)).collect())
        };
        self.all.get_or_init(list).as_ref()
    }
}

/// `None` for a link.
fn plain_kind(file_type: FileType) -> Option<FileKind> {
    (!file_type.is_symlink()).then_some(if file_type.is_dir() { FileKind::Directory } else { FileKind::File })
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

impl From<FileKind> for Shape {
    fn from(kind: FileKind) -> Self {
        match kind {
            FileKind::File => Self::File,
            FileKind::Directory => Self::Directory,
        }
    }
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
    /// `None` for a link.
    kind: Option<FileKind>,
    shape: OnceLock<Shape>,
    permissions: OnceLock<u8>,
    status: OnceLock<Option<Status>>,
    content: OnceLock<Option<Content>>,
}

impl Entry {
    fn new(path: PathBuf, kind: Option<FileKind>) -> Arc<Self> {
        Arc::new(Self {
            path,
            kind,
            shape: OnceLock::new(),
            permissions: OnceLock::new(),
            status: OnceLock::new(),
            content: OnceLock::new(),
        })
    }

    pub fn shape(&self) -> &Shape {
        self.shape.get_or_init(|| match self.kind {
            None => Shape::Link(fs::read_link(&self.path).unwrap_or_default().as_path().into()),
            Some(kind) => kind.into(),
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

//! `CMakeCache.txt`, kept byte for byte apart from the entries that are changed.

mod read;
mod write;

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use crate::model::{Cache, Entry, Value};
use crate::sys;

pub use write::check_storable;

#[derive(Clone, Debug, Default)]
pub struct CacheFile {
    bytes: Vec<u8>,
    records: Vec<Record>,
    entries: Cache,
}

/// The lines that hold one entry, or one property of an entry.
#[derive(Clone, Debug)]
struct Record {
    name: String,
    property: Option<Property>,
    internal: bool,
    /// Where its help starts; the same as `line.start` if it has none.
    start: usize,
    /// With the line break.
    line: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Property {
    Advanced,
    Modified,
    Strings,
}

impl Property {
    const ALL: [Self; 3] = [Self::Advanced, Self::Modified, Self::Strings];

    fn name(self) -> &'static str {
        match self {
            Self::Advanced => "ADVANCED",
            Self::Modified => "MODIFIED",
            Self::Strings => "STRINGS",
        }
    }

    /// The entry and the property that an INTERNAL line with this name stands for.
    fn split(name: &str) -> Option<(&str, Self)> {
        let (owner, suffix) = name.rsplit_once('-').filter(|(owner, _)| !owner.is_empty())?;
        Some((owner, Self::ALL.into_iter().find(|property| property.name() == suffix)?))
    }

    fn of(self, entry: &Entry) -> Option<Value> {
        match self {
            Self::Advanced => entry.advanced.map(|advanced| if advanced { "1" } else { "0" }.into()),
            Self::Modified => None,
            Self::Strings => entry.strings.clone(),
        }
    }
}

/// Why a file is not a cache that CMake would accept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Damage {
    pub line: usize,
    pub reason: String,
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.reason)
    }
}

impl std::error::Error for Damage {}

impl CacheFile {
    pub const NAME: &str = "CMakeCache.txt";

    pub fn path(build_dir: &Path) -> PathBuf {
        build_dir.join(Self::NAME)
    }

    /// The cache of a build directory, or `None` if it has none.
    pub fn load(build_dir: &Path) -> Result<Option<Self>> {
        let path = Self::path(build_dir);
        let parsed = sys::read_optional(&path)?.map(Self::parse).transpose();
        parsed.map_err(|Damage { line, reason }| {
            let way_out = "Repair it in an editor, or delete the file to start from the defaults";
            anyhow!("{}:{line}: the cache is damaged: {reason}. {way_out}", path.display())
        })
    }

    pub fn entries(&self) -> &Cache {
        &self.entries
    }

    pub fn into_entries(self) -> Cache {
        self.entries
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Writes the file atomically. Returns false, having touched nothing, if it is there already.
    pub fn save(&self, build_dir: &Path) -> Result<bool> {
        sys::write_atomic(&Self::path(build_dir), &self.bytes)
    }
}

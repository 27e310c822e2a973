//! Cheap evidence that a file has not changed, and what the user may do with it.

use std::ffi::CString;
use std::fs::{DirBuilder, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// Device, inode, size and the time of the last change of content or attributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp(u64, u64, u64, i64, i64);

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self(metadata.dev(), metadata.ino(), metadata.len(), metadata.ctime(), metadata.ctime_nsec())
    }

    /// The stamp, unless a further change could leave it as it is: file times are coarse, and the
    /// kernel's own files have neither a size nor a meaningful time.
    pub fn settled(metadata: &Metadata) -> Option<Self> {
        let stamp = Self::of(metadata);
        let tick = Duration::from_millis(if stamp.4 == 0 { 2000 } else { 20 });
        let is_stored = metadata.blocks() > 0 || (metadata.is_dir() && metadata.len() > 0);
        (is_stored && stamp.time() < SystemTime::now() - tick).then_some(stamp)
    }

    pub fn time(&self) -> SystemTime {
        UNIX_EPOCH + Duration::new(self.3.max(0) as u64, self.4 as u32)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    Read = 4,
    Write = 2,
    Execute = 1,
}

impl Permission {
    pub const ALL: [Self; 3] = [Self::Read, Self::Write, Self::Execute];

    pub fn is_granted(self, path: &Path) -> bool {
        CString::new(path.as_os_str().as_bytes())
            // SAFETY: the pointer is to a live, terminated string.
            .is_ok_and(|path| unsafe { libc::access(path.as_ptr(), self as i32) } == 0)
    }
}

pub fn make_private_directory(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// The permission bits, as `chmod` takes them.
pub fn mode_of(metadata: &Metadata) -> u32 {
    metadata.mode() & 0o7777
}

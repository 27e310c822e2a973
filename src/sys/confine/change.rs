//! What is at a path after a write.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::model::Value;
use crate::sys::mode_of;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change<Bytes = Arc<Vec<u8>>> {
    File { bytes: Bytes, mode: u32, modified: SystemTime },
    Directory,
    Link(Value),
    Removed,
}

impl<Bytes> Change<Bytes> {
    pub fn map<Other>(self, convert: impl FnOnce(Bytes) -> Other) -> Change<Other> {
        match self {
            Self::File { bytes, mode, modified } => Change::File { bytes: convert(bytes), mode, modified },
            Self::Directory => Change::Directory,
            Self::Link(target) => Change::Link(target),
            Self::Removed => Change::Removed,
        }
    }
}

impl Change {
    /// A pipe or a socket counts as nothing.
    pub fn found_at(path: &Path) -> io::Result<Self> {
        Ok(match path.symlink_metadata() {
            Ok(it) if it.is_symlink() => Self::Link(fs::read_link(path)?.as_path().into()),
            Ok(it) if it.is_file() => {
                Self::File { bytes: Arc::new(fs::read(path)?), mode: mode_of(&it), modified: it.modified()? }
            }
            Ok(it) if it.is_dir() => Self::Directory,
            _ => Self::Removed,
        })
    }

    /// Really makes the change. A directory that is already there keeps what is in it.
    pub fn make(&self, path: &Path) -> io::Result<()> {
        match path.symlink_metadata() {
            Ok(old) if old.is_dir() && *self == Self::Directory => return Ok(()),
            Ok(old) if old.is_dir() => fs::remove_dir_all(path)?,
            Ok(_) => fs::remove_file(path)?,
            Err(_) => {}
        }
        match self {
            Self::File { bytes, mode, modified } => {
                let mut file = File::create_new(path)?;
                file.write_all(bytes)?;
                file.set_modified(*modified)
                    .and_then(|()| file.set_permissions(Permissions::from_mode(*mode)))
            }
            Self::Directory => fs::create_dir_all(path),
            Self::Link(target) => symlink(target.to_path(), path),
            Self::Removed => Ok(()),
        }
    }
}

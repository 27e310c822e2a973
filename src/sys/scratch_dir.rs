//! A temporary directory that does not outlast a killed process for long.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::DirLock;

const PREFIX: &str = "cmtune-scratch-";
/// Long enough for the maker of a directory to have locked it.
const GRACE: Duration = Duration::from_secs(60);

pub struct ScratchDir {
    path: PathBuf,
    _directory: tempfile::TempDir,
    _in_use: Option<DirLock>,
}

impl ScratchDir {
    /// Also removes those that nobody holds any more.
    pub fn new() -> Result<Self> {
        for entry in std::fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
            let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX);
            let age =
                || entry.metadata().ok().filter(|found| found.is_dir())?.modified().ok()?.elapsed().ok();
            if is_ours && age() > Some(GRACE) && matches!(DirLock::try_acquire(&entry.path()), Ok(Some(_))) {
                let _ = std::fs::remove_dir_all(entry.path());
            }
        }
        let directory = tempfile::Builder::new().prefix(PREFIX).tempdir();
        let directory = directory.context("cannot make a temporary directory")?;
        let path = super::resolve_links(directory.path());
        Ok(Self { _in_use: DirLock::try_acquire(&path)?, path, _directory: directory })
    }

    /// Free of symbolic links.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

//! The state of a directory tree, to show that nothing in it was touched.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The names, contents, modes and times under a directory, which need not exist.
pub struct Snapshot {
    root: PathBuf,
    files: BTreeMap<PathBuf, (u32, SystemTime, Vec<u8>)>,
}

impl Snapshot {
    pub fn of(root: &Path) -> Self {
        let (mut files, mut waiting) = (BTreeMap::new(), vec![root.to_owned()]);
        while let Some(path) = waiting.pop() {
            let Ok(found) = fs::symlink_metadata(&path) else { continue };
            let mut content = Vec::new();
            if found.is_dir() {
                waiting.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
            } else if found.is_symlink() {
                content = fs::read_link(&path).unwrap().into_os_string().into_encoded_bytes();
            } else if found.is_file() {
                content = fs::read(&path).unwrap();
            }
            files.insert(path, (found.mode(), found.modified().unwrap(), content));
        }
        Self { root: root.to_owned(), files }
    }

    #[track_caller]
    pub fn assert_unchanged(&self) {
        let now = Self::of(&self.root).files;
        let all = self.files.keys().chain(now.keys().filter(|path| !self.files.contains_key(*path)));
        let changed: Vec<_> = all.filter(|path| self.files.get(*path) != now.get(*path)).collect();
        assert!(changed.is_empty(), "changed: {changed:#?}");
    }
}

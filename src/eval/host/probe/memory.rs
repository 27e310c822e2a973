//! The records of probes, in memory and in the cache directory.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Once};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::{Key, Keys, Kind, Record};
use crate::eval::host::lock;
use crate::model::Value;
use crate::sys;

/// Its number changes with the meaning of what is stored.
const FOLDER: &str = "probes-1";
/// For each group of similar questions.
const STORED_RECORDS: usize = 6;
const HELD_RECORDS: usize = 1024;
const MAX_STORED_BYTES: usize = 16 << 20;
/// A file that no run has rewritten for this long is deleted.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub struct Memory {
    folder: Option<PathBuf>,
    /// By `Keys::similar`, newest first.
    groups: Mutex<FxHashMap<Key, Vec<Arc<Record>>>>,
    prepared: Once,
}

impl Memory {
    pub fn new(cache_dir: Option<&Path>) -> Self {
        Self { folder: cache_dir.map(|it| it.join(FOLDER)), groups: Mutex::default(), prepared: Once::new() }
    }

    /// The records of that very question, best first, or else one of a similar question.
    pub fn recall(&self, keys: Keys, build_dir: &Value) -> impl Iterator<Item = Arc<Record>> {
        let known = lock(&self.groups).get(&keys.similar).cloned();
        let mut records = known.unwrap_or_else(|| {
            let stored = self.load(keys.similar);
            lock(&self.groups).entry(keys.similar).or_insert(stored).clone()
        });
        records.sort_by_key(|record| (record.key != keys.exact, record.build_dir != *build_dir));
        records.truncate(records.iter().filter(|record| record.key == keys.exact).count().max(1));
        records.into_iter().map(move |record| {
            if record.build_dir == *build_dir {
                return record;
            }
            let moved = Arc::new(record.moved_to(build_dir));
            // Kept, so that the next evaluation need not move it again.
            let mut groups = lock(&self.groups);
            let held =
                groups.get_mut(&keys.similar).into_iter().flatten().find(|held| Arc::ptr_eq(held, &record));
            if let Some(held) = held.filter(|_| record.is_portable) {
                *held = Arc::clone(&moved);
            }
            moved
        })
    }

    /// Replaces any record of the same question in the same state of the files.
    pub fn add(&self, keys: Keys, kind: Kind, mut record: Record, store: bool) -> Arc<Record> {
        let same = |old: &Record, new: &Record| {
            (old.key, &old.build_dir, &old.facts) == (new.key, &new.build_dir, &new.facts)
        };
        let mut groups = lock(&self.groups);
        let group = groups.entry(keys.similar).or_default();
        let differs = |old: &Record| {
            old.boot == record.boot && !old.volatile && old.reply.stdout != record.reply.stdout
        };
        // Detection prints the names of temporary files, which no one uses.
        if kind == Kind::Process
            && !record.volatile
            && group.iter().any(|old| same(old, &record) && differs(old))
        {
            (record.volatile, Arc::make_mut(&mut record.reply).output_varies) = (true, true);
        }
        let record = Arc::new(record);
        let insert = |group: &mut Vec<Arc<Record>>, limit: usize| {
            group.retain(|old| !same(old, &record));
            group.insert(0, Arc::clone(&record));
            group.truncate(limit);
        };
        insert(group, HELD_RECORDS);
        drop(groups);
        if store {
            let mut stored = self.load(keys.similar);
            insert(&mut stored, STORED_RECORDS);
            self.save(keys.similar, &stored);
        }
        record
    }

    fn file(&self, key: Key) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{:032x}", u128::from_le_bytes(key))))
    }

    /// A damaged file is as good as none.
    fn load(&self, key: Key) -> Vec<Arc<Record>> {
        self.file(key).and_then(|file| serde_json::from_slice(&fs::read(file).ok()?).ok()).unwrap_or_default()
    }

    /// A failure costs only time later.
    fn save(&self, key: Key, records: &[Arc<Record>]) {
        let (Some(folder), Some(file)) = (&self.folder, self.file(key)) else { return };
        self.prepared.call_once(|| {
            // What a process printed may be secret.
            let _ = sys::make_private_directory(folder);
            sweep(folder);
        });
        if let Some(text) = serde_json::to_vec(records).ok().filter(|text| text.len() <= MAX_STORED_BYTES) {
            let _ = sys::write_disposable(&file, &text);
        }
    }
}

fn sweep(folder: &Path) {
    for file in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if sys::modified(&file).and_then(|time| time.elapsed().ok()).is_some_and(|age| age > KEPT_FOR) {
            let _ = fs::remove_file(file);
        }
    }
}

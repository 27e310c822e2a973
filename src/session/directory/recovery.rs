//! Reading a build directory through the marker of a change that did not end.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;

use super::Store;
use super::build_files::{BuildFile, cache_saved_at};
use super::transaction::{Marker, Record, Undo};
use crate::cmake::CacheFile;
use crate::model::{Cache, Choices};
use crate::sys::{self, DirLock};

/// A directory as it is once any interrupted change is finished or undone.
pub(super) struct State {
    pub cache: Option<Vec<u8>>,
    pub choices: Choices,
    pub unsettled: bool,
    pub notices: Vec<String>,
    pub times: Times,
}

pub(super) type Times = [Option<SystemTime>; 3];

fn state_files(build_dir: &Path) -> [PathBuf; 3] {
    let store = Store::of(build_dir);
    [store.marker(), store.choices(), CacheFile::path(build_dir)]
}

pub(super) fn times(build_dir: &Path) -> Times {
    state_files(build_dir).map(|path| sys::installed(&path))
}

pub(super) enum Recovery {
    Nothing,
    /// The change took effect, or someone has configured since: only the records are behind.
    Keep(Box<Record>),
    /// With the cache to end up with.
    Undo(Undo, Option<Vec<u8>>),
}

pub(super) fn settled_state(build_dir: &Path) -> Result<State> {
    let found = Found::read(build_dir)?;
    let (unsettled, times) = (found.marker.is_some(), found.times);
    let (mut cache, mut notices) = (found.cache.clone(), Vec::new());
    let (mut record, recovery) = found.diagnose(build_dir)?;
    match recovery {
        Recovery::Nothing => {}
        Recovery::Keep(next) => record = *next,
        Recovery::Undo(_, old) => {
            cache = old;
            let is_running = matches!(DirLock::try_acquire(build_dir), Ok(None));
            let cause =
                if is_running { "another cmtune is configuring" } else { "a configure was interrupted" };
            notices.push(format!("{cause}; these are the settings from before it"));
        }
    }
    Ok(State { cache, choices: record.choices, unsettled, notices, times })
}

pub(super) fn diagnose(build_dir: &Path) -> Result<Recovery> {
    Ok(Found::read(build_dir)?.diagnose(build_dir)?.1)
}

struct Found {
    cache: Option<Vec<u8>>,
    record: Record,
    marker: Option<Marker>,
    times: Times,
}

impl Found {
    /// Readers take no lock, so this reads again if a change began or ended meanwhile.
    fn read(build_dir: &Path) -> Result<Self> {
        let paths = state_files(build_dir);
        loop {
            let before = times(build_dir);
            let marker = Store::read(&paths[0])?;
            let record = Store::read(&paths[1])?.unwrap_or_default();
            let cache = sys::read_optional(&paths[2])?;
            if times(build_dir) == before {
                return Ok(Self { cache, record, marker, times: before });
            }
        }
    }

    fn diagnose(self, build_dir: &Path) -> Result<(Record, Recovery)> {
        let Self { cache, record, marker, .. } = self;
        let Some(Marker { next, undo }) = marker.filter(|marker| marker.next.serial > record.serial) else {
            return Ok((record, Recovery::Nothing));
        };
        let now = cache.clone().and_then(|bytes| CacheFile::parse(bytes).ok()).unwrap_or_default();
        let is_generated = BuildFile::of(build_dir, now.entries()).is_some_and(|file| file.is_generated());
        let recovery = match undo {
            Some(undo) if !is_generated => {
                let saved = sys::read_optional(&CacheFile::path(&Store::of(build_dir).undo()))?;
                // Without the saved cache, a rollback has already moved it into place.
                let old = match saved {
                    Some(saved) => Some(with_later_edits(saved, now.entries(), &next.choices, build_dir)),
                    None => cache.filter(|_| undo.had_cache),
                };
                Recovery::Undo(undo, old)
            }
            _ if took_effect(&record.choices, &next.choices, now.entries()) => Recovery::Keep(Box::new(next)),
            _ => Recovery::Nothing,
        };
        Ok((record, recovery))
    }
}

/// Whether `cache` descends from the one that `next` describes rather than from the one before.
fn took_effect(old: &Choices, next: &Choices, cache: &Cache) -> bool {
    let value = |choices: &Choices, name: &str| choices.entries.get(name).map(|entry| entry.value.clone());
    let names =
        next.entries.keys().chain(old.entries.keys().filter(|name| !next.entries.contains_key(*name)));
    let (mut like_next, mut like_old) = (0, 0);
    for name in names.filter(|name| value(old, name) != value(next, name)) {
        let now = cache.get(name).map(|entry| entry.value.clone());
        like_next += usize::from(now == value(next, name));
        // A removed entry is often derived again with the value that it had.
        like_old += usize::from(now == value(old, name) && next.entries.contains_key(name));
    }
    let only_removes = next.entries.keys().all(|name| value(old, name) == value(next, name));
    let is_untouched = old.differences(cache).is_empty() && old.entries != next.entries;
    if only_removes { !is_untouched } else { like_next > like_old }
}

/// The saved cache, with the changes that someone made by hand to the abandoned one.
fn with_later_edits(saved: Vec<u8>, now: &Cache, written: &Choices, build_dir: &Path) -> Vec<u8> {
    if cache_saved_at(build_dir) >= sys::modified(&CacheFile::path(build_dir)) {
        return saved;
    }
    let merge = || {
        let file = CacheFile::parse(saved.clone()).ok()?;
        let mut entries = file.entries().clone();
        let is_edit = |name: &String| written.entries.contains_key(name) || now[name].help.is_empty();
        for name in
            written.differences(now).into_iter().filter(|name| now.contains_key(name) && is_edit(name))
        {
            entries.insert(name.clone(), now[&name].clone());
        }
        Some(file.with_entries(&entries).ok()?.bytes().to_vec())
    };
    merge().unwrap_or(saved)
}

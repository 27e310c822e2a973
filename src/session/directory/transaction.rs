//! Changing a build directory so that a failure or a crash at any point leaves the old state or the new.
//!
//! A marker is written before the first change and removed after the last. Whoever finds one reads
//! the directory through it, and whoever next holds the lock finishes or undoes the change.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::build_files::{BuildFile, set_modified};
use super::recovery::{Recovery, diagnose};
use super::{Directory, GENERATOR, Store};
use crate::cmake::CacheFile;
use crate::model::{Cache, Choices, Value};
use crate::session::plan::Plan;
use crate::sys::{self, DirLock};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// Counts changes. A marker whose number is reached here belongs to a change that is complete.
    pub serial: u64,
    pub choices: Choices,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Marker {
    /// What holds once the new cache is written.
    pub next: Record,
    /// Without a configure there is nothing to undo: the cache is either the old one or the new.
    pub undo: Option<Undo>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Undo {
    pub had_cache: bool,
    old_generator: Option<Value>,
    new_generator: Option<Value>,
    /// The directory with what CMake detected, relative to the build directory.
    platform_dir: PathBuf,
    /// What it held, and since when; `None` if it is moved aside as a whole.
    platform_files: Option<Vec<(PathBuf, Option<SystemTime>)>>,
}

/// A change under way. The caller holds the directory's lock throughout.
pub struct Transaction {
    build_dir: PathBuf,
    store: Store,
    marker: Marker,
    could_build: bool,
}

impl Transaction {
    /// Finishes or undoes an interrupted change. Returns whether it undid one.
    pub fn recover(build_dir: &Path, _lock: &DirLock) -> Result<bool> {
        let store = Store::of(build_dir);
        if !store.marker().exists() {
            return Ok(false);
        }
        [build_dir, &store.path].into_iter().for_each(remove_half_written);
        match diagnose(build_dir)? {
            Recovery::Nothing => {}
            Recovery::Keep(next) => Store::write(&store.choices(), &next, &next.choices)?,
            Recovery::Undo(undo, cache) => {
                if let (Some(cache), true) = (&cache, undo.had_cache) {
                    sys::write_atomic(&CacheFile::path(&store.undo()), cache)?;
                }
                return undo.carry_out(build_dir).map(|()| true);
            }
        }
        settle(&store).map(|()| false)
    }

    /// Replaces the cache and the choices, and runs nothing.
    pub fn write(directory: &Directory, plan: &Plan, file: &CacheFile) -> Result<()> {
        let transaction = Self::prepare(directory, plan, None)?;
        if directory.bytes() == Some(file.bytes()) {
            return transaction.commit(&plan.choices);
        }
        if plan.fresh.is_some() {
            back_up(&transaction.build_dir)?;
        }
        Store::write(&transaction.store.marker(), &transaction.marker, &plan.choices)?;
        if let Err(error) = save_cache(file, &transaction.build_dir) {
            return settle(&transaction.store).and(Err(error));
        }
        transaction.commit(&plan.choices)
    }

    /// Writes the cache for a configure that is about to run, keeping what a rollback needs.
    pub fn begin(directory: &Directory, plan: &Plan, file: &CacheFile, platform_dir: &Path) -> Result<Self> {
        let build_dir = &directory.build_dir;
        let old_cache = sys::read_optional(&CacheFile::path(build_dir))?;
        let generator = |cache: &Cache| cache.get(GENERATOR).map(|entry| entry.value.clone());
        let undo = Undo {
            had_cache: old_cache.is_some(),
            old_generator: generator(directory.cache()),
            new_generator: generator(file.entries()),
            platform_dir: platform_dir.strip_prefix(build_dir)?.to_owned(),
            platform_files: (!plan.request.is_fresh() || !platform_dir.exists())
                .then(|| files_in(platform_dir)),
        };
        let store = Store::of(build_dir);
        sys::remove_durably(&store.undo())?;
        if let Some(old_cache) = old_cache {
            let saved = CacheFile::path(&store.undo());
            sys::write_atomic(&saved, &old_cache)?;
            fs::set_permissions(&saved, fs::metadata(CacheFile::path(build_dir))?.permissions())?;
        }
        let could_build = directory.has_build_file();
        // In a copied directory, running CMake again from the build file would change the original.
        let is_foreign = directory.salvaged.is_some();
        undo.build_files(build_dir)
            .try_for_each(|file| if is_foreign { file.remove() } else { file.outdate() })?;
        let changes_generator = undo.old_generator != undo.new_generator;
        let moves_platform = undo.platform_files.is_none();
        let transaction = Self { could_build, ..Self::prepare(directory, plan, Some(undo))? };
        sys::remove_durably(&store.stamp())?;
        Store::write(&store.marker(), &transaction.marker, &plan.choices)?;
        let change = || {
            if moves_platform {
                sys::rename_durably(platform_dir, &store.undo().join(PLATFORM))?;
            }
            if plan.fresh.is_some() {
                back_up(build_dir)?;
            }
            if changes_generator {
                forget_sub_builds(build_dir)?;
            }
            save_cache(file, build_dir)
        };
        match change() {
            Ok(()) => Ok(transaction),
            Err(error) => transaction.roll_back().and(Err(error)),
        }
    }

    fn prepare(directory: &Directory, plan: &Plan, undo: Option<Undo>) -> Result<Self> {
        let store = Store::of(&directory.build_dir);
        let mut serial = Store::read::<Record>(&store.choices())?.map_or(0, |record| record.serial);
        let is_change = undo.is_some() || plan.choices != directory.choices;
        serial += u64::from(is_change);
        let marker = Marker { next: Record { serial, choices: plan.choices.clone() }, undo };
        Ok(Self { build_dir: directory.build_dir.clone(), store, marker, could_build: false })
    }

    pub fn commit(&self, choices: &Choices) -> Result<()> {
        let record = Record { serial: self.marker.next.serial, choices: choices.clone() };
        Store::write(&self.store.choices(), &record, choices)?;
        if let Some(undo) = &self.marker.undo {
            undo.remove_other_build_file(&self.build_dir, &undo.old_generator, &undo.new_generator)?;
        }
        settle(&self.store)
    }

    /// Whether the directory had a build file when the change began.
    pub fn could_build(&self) -> bool {
        self.could_build
    }

    pub fn roll_back(self) -> Result<()> {
        self.marker.undo.map_or(Ok(()), |undo| undo.carry_out(&self.build_dir))
    }
}

const PLATFORM: &str = "platform";

impl Undo {
    /// Needs no free space, and can be repeated after a crash at any point.
    fn carry_out(&self, build_dir: &Path) -> Result<()> {
        let store = Store::of(build_dir);
        self.build_files(build_dir).try_for_each(|file| file.outdate())?;
        if self.old_generator != self.new_generator {
            forget_sub_builds(build_dir)?;
        }
        let kept_generator = if self.had_cache { &self.old_generator } else { &None };
        self.remove_other_build_file(build_dir, &self.new_generator, kept_generator)?;

        let (platform_dir, saved_platform) =
            (build_dir.join(&self.platform_dir), store.undo().join(PLATFORM));
        if let Some(kept) = &self.platform_files {
            // If CMake has rewritten any of it, it must detect the old compilers again.
            let now = files_in(&platform_dir);
            let is_intact = kept.iter().all(|file| now.contains(file));
            for (name, _) in now.iter().filter(|file| !(is_intact && kept.contains(file))) {
                sys::remove_durably(&platform_dir.join(name))?;
            }
        } else if saved_platform.exists() {
            sys::remove_durably(&platform_dir)?;
            sys::rename_durably(&saved_platform, &platform_dir)?;
        }

        let (cache, saved_cache) = (CacheFile::path(build_dir), CacheFile::path(&store.undo()));
        if !self.had_cache {
            sys::remove_durably(&cache)?;
        } else if saved_cache.exists() {
            // Whatever the abandoned run generated, File API replies included, must look older.
            set_modified(&saved_cache, SystemTime::now())?;
            sys::rename_durably(&saved_cache, &cache)?;
        }
        settle(&store)
    }

    fn build_files(&self, build_dir: &Path) -> impl Iterator<Item = BuildFile> {
        let generators = [&self.old_generator, &self.new_generator].into_iter().flatten();
        generators.filter_map(move |generator| BuildFile::of_generator(build_dir, generator))
    }

    /// The build tool that is no longer in use must not find anything to build from.
    fn remove_other_build_file(
        &self,
        build_dir: &Path,
        other: &Option<Value>,
        kept: &Option<Value>,
    ) -> Result<()> {
        let file = |generator: &Option<Value>| BuildFile::of_generator(build_dir, generator.as_ref()?);
        file(other).filter(|other| Some(other) != file(kept).as_ref()).map_or(Ok(()), |other| other.remove())
    }
}

fn files_in(directory: &Path) -> Vec<(PathBuf, Option<SystemTime>)> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.map(|entry| (entry.file_name().into(), sys::modified(&entry.path()))).collect()
}

/// FetchContent configures projects of its own, which would refuse another generator.
fn forget_sub_builds(build_dir: &Path) -> Result<()> {
    let fetched = build_dir.join("_deps");
    let is_sub_build = |name: &Path| name.as_os_str().as_encoded_bytes().ends_with(b"-subbuild");
    for (name, _) in files_in(&fetched).iter().filter(|(name, _)| is_sub_build(name)) {
        sys::remove_durably(&CacheFile::path(&fetched.join(name)))?;
    }
    Ok(())
}

/// What atomic writes leave behind when they are killed.
fn remove_half_written(directory: &Path) {
    let is_staged = |name: &Path| {
        name.to_str().and_then(|name| name.strip_prefix(".cmtune-")).is_some_and(|rest| rest.len() == 6)
    };
    for (name, _) in files_in(directory).iter().filter(|(name, _)| is_staged(name)) {
        let _ = fs::remove_file(directory.join(name));
    }
}

fn back_up(build_dir: &Path) -> Result<()> {
    let Some(cache) = sys::read_optional(&CacheFile::path(build_dir))? else { return Ok(()) };
    sys::write_atomic(&Store::of(build_dir).backup(), &cache).map(drop)
}

fn save_cache(file: &CacheFile, build_dir: &Path) -> Result<()> {
    if file.save(build_dir)? {
        // The file system's own clock ticks coarsely, and the cache must look newer than the build files.
        let _ = set_modified(&CacheFile::path(build_dir), SystemTime::now());
    }
    Ok(())
}

fn settle(store: &Store) -> Result<()> {
    sys::remove_durably(&store.marker())?;
    // The next change clears it in any case.
    let _ = fs::remove_dir_all(store.undo());
    Ok(())
}

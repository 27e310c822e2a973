//! The file that a plain `ninja` or `make` starts from, and making that run CMake again.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::GENERATOR;
use crate::model::Cache;
use crate::sys;

/// Older than any cache, and a time that every file system can store. CMake always rewrites the file,
/// so any other time shows that a generate step has finished since.
const OUTDATED: Duration = Duration::from_secs(400_000_000);

#[derive(Debug, PartialEq, Eq)]
pub struct BuildFile {
    pub path: PathBuf,
    /// Holds the rule that runs CMake again, unless the project suppresses it.
    rules: PathBuf,
    rule: &'static str,
}

impl BuildFile {
    pub fn of(build_dir: &Path, cache: &Cache) -> Option<Self> {
        Self::of_generator(build_dir, &cache.get(GENERATOR)?.value)
    }

    pub fn of_generator(build_dir: &Path, generator: &[u8]) -> Option<Self> {
        let (file, rules, rule) = if generator.contains_str("Ninja") {
            ("build.ninja", "CMakeFiles/rules.ninja", "rule RERUN_CMAKE")
        } else if generator.contains_str("Makefiles") {
            ("Makefile", "Makefile", "--check-build-system")
        } else {
            return None;
        };
        Some(Self { path: build_dir.join(file), rules: build_dir.join(rules), rule })
    }

    pub fn is_generated(&self) -> bool {
        sys::modified(&self.path).is_some_and(|time| time != SystemTime::UNIX_EPOCH + OUTDATED)
    }

    /// Makes sure that nothing is built from it before CMake has run again.
    pub fn outdate(&self) -> Result<()> {
        if !self.is_generated() {
            return Ok(());
        }
        let regenerates = fs::read(&self.rules).is_ok_and(|rules| rules.contains_str(self.rule));
        if regenerates && set_modified(&self.path, SystemTime::UNIX_EPOCH + OUTDATED).is_ok() {
            return Ok(());
        }
        self.remove()
    }

    /// A file that CMake did not write is left alone.
    pub fn remove(&self) -> Result<()> {
        let mut start = [0; 64];
        let length = File::open(&self.path).and_then(|mut file| std::io::Read::read(&mut file, &mut start));
        if length.is_ok_and(|length| start[..length].contains_str("CMAKE generated file")) {
            sys::remove_durably(&self.path)?;
        }
        Ok(())
    }
}

pub fn set_modified(path: &Path, time: SystemTime) -> Result<()> {
    let set = File::open(path).and_then(|file| file.set_modified(time));
    set.with_context(|| format!("cannot set the time of {}", path.display()))
}

/// When CMake itself last saved the cache: it touches this file right after.
pub fn cache_saved_at(build_dir: &Path) -> Option<SystemTime> {
    sys::modified(&build_dir.join("CMakeFiles/cmake.check_cache"))
}

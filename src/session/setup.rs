//! How a session is asked for, and which directories that names.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::Step;
use crate::cmake::CacheFile;
use crate::sys;

#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// A source or a build directory, told apart as ccmake does.
    pub path: Option<PathBuf>,
    pub source_dir: Option<PathBuf>,
    pub build_dir: Option<PathBuf>,
    pub cmake: Option<PathBuf>,
    /// `None` keeps the presets that the build directory has.
    pub presets: Option<Vec<String>>,
    pub steps: Vec<Step>,
    pub warning_flags: Vec<String>,
    pub fresh: bool,
    pub refresh: bool,
    pub run_probes: bool,
    /// Answers come from real CMake, run in a scratch directory.
    pub confirm: bool,
    /// That run may download and write in the source directory, if it turns out to need to.
    pub unconfined: bool,
}

/// The directories that the user named, absolute. At least one is known.
pub(super) struct Named {
    pub source_dir: Option<PathBuf>,
    pub build_dir: Option<PathBuf>,
}

impl Setup {
    pub(super) fn named(&self) -> Result<Named> {
        let mut source_dir = self.source_dir.as_deref().map(sys::absolute);
        let mut build_dir = self.build_dir.as_deref().map(sys::absolute);
        if let Some(given) = &self.path {
            let mut path = sys::absolute(given);
            if path.is_file() && (path.ends_with(CacheFile::NAME) || path.ends_with(LISTS)) {
                path.pop();
            }
            let names_build =
                build_dir.is_none() && is_build(&path) || source_dir.is_some() && !is_source(&path);
            ensure!(
                names_build || is_build(&path) || is_source(&path),
                "{} {}; name a source or build directory, or a new one with -S SOURCE -B BUILD",
                given.display(),
                if path.exists() { "has no CMakeLists.txt and no CMakeCache.txt" } else { "does not exist" }
            );
            let slot = if names_build || !is_source(&path) { &mut build_dir } else { &mut source_dir };
            if let Some(other) = slot.as_ref().filter(|other| **other != path) {
                bail!("both {} and {} were given; leave one out", other.display(), path.display());
            }
            *slot = Some(path);
        }
        let here = sys::working_dir();
        match (&source_dir, &build_dir) {
            (None, None) if is_build(&here) => build_dir = Some(here),
            (None, None) if is_source(&here) => source_dir = Some(here),
            (None, None) => bail!(
                "there is no CMakeLists.txt or CMakeCache.txt here; name a source or build directory, \
                 or use -S SOURCE -B BUILD"
            ),
            _ => {}
        }
        if let Some(source_dir) = &source_dir {
            ensure!(is_source(source_dir), "{} has no {LISTS}", source_dir.display());
        }
        Ok(Named { source_dir, build_dir })
    }
}

const LISTS: &str = "CMakeLists.txt";

pub(super) fn is_source(directory: &Path) -> bool {
    directory.join(LISTS).is_file()
}

fn is_build(directory: &Path) -> bool {
    CacheFile::path(directory).is_file() || super::directory::has_record(directory)
}

/// The working directory, as in ccmake; but nobody wants a new build in the source directory itself.
pub(super) fn default_build_dir(source_dir: &Path) -> PathBuf {
    let here = sys::working_dir();
    if sys::same_file(&here, source_dir) && !is_build(&here) { source_dir.join("build") } else { here }
}

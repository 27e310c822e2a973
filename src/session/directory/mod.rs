//! A build directory as it was at one moment: its cache and the choices behind it.

mod build_files;
mod foreign;
mod recovery;
mod store;
mod transaction;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use bstr::ByteVec;

use super::plan::request_of;
use super::setup::is_source;
use crate::cmake::CacheFile;
use crate::model::{Cache, Choices, Origin, Request, Value};
use crate::sys;
use build_files::BuildFile;
use recovery::Times;

pub(super) use build_files::cache_saved_at;
pub(super) use store::{Store, digest, has_record};
pub(super) use transaction::Transaction;

pub(super) const HOME: &str = "CMAKE_HOME_DIRECTORY";
pub(super) const CACHEFILE_DIR: &str = "CMAKE_CACHEFILE_DIR";
pub(super) const GENERATOR: &str = "CMAKE_GENERATOR";

#[derive(Debug)]
pub(super) struct Directory {
    pub source_dir: PathBuf,
    pub build_dir: PathBuf,
    /// After an interrupted run, the cache that recovery puts back. `None` if there is none.
    pub file: Option<CacheFile>,
    /// It agrees with the cache: changes by other programs are worked in.
    pub choices: Choices,
    /// The settings to start from, if the cache is missing, damaged or made for another place.
    pub salvaged: Option<Cache>,
    /// A run was interrupted or is under way, so the generated files cannot be trusted.
    pub unsettled: bool,
    pub notices: Vec<String>,
    /// Of the files that it was read from.
    times: Times,
}

impl Directory {
    /// Reads the directory and changes nothing. With `salvage`, a cache that CMake could not use is
    /// no error.
    pub fn load(source_dir: Option<&Path>, build_dir: &Path, salvage: bool) -> Result<Self> {
        ensure!(!build_dir.is_file(), "{} is a file, not a build directory", build_dir.display());
        let state = recovery::settled_state(build_dir)?;
        let mut notices = state.notices;
        let file = match state.cache.map(CacheFile::parse).transpose() {
            Ok(file) => file,
            Err(_) if salvage => None,
            Err(damage) => bail!(
                "{}:{}: the cache is damaged: {}. Repair it in an editor, or run `cmtune apply --fresh` \
                 to start over with the choices that cmtune has recorded",
                CacheFile::path(build_dir).display(),
                damage.line,
                damage.reason
            ),
        };
        let mut choices = state.choices;
        let mut salvaged = None;
        match &file {
            Some(file) => notices.extend(foreign::absorb(&mut choices, file.entries())),
            None if choices.entries.is_empty() => {}
            None => {
                notices.push(format!(
                    "the cache is gone, so the recorded choices are staged again; to forget them, delete {}",
                    Store::of(build_dir).choices().display()
                ));
                let entries = choices.entries.iter();
                salvaged = Some(entries.map(|(name, was)| (name.clone(), was.to_entry())).collect());
            }
        }
        let cache = salvaged.as_ref().or(file.as_ref().map(CacheFile::entries));
        let places = Places::find(source_dir, build_dir, cache, salvage || file.is_none())?;
        if !places.moves.is_empty() {
            salvaged = cache.map(|cache| places.relocate(cache.clone(), &mut choices));
        }
        let Places { source_dir, build_dir, .. } = places;
        Ok(Self {
            source_dir,
            build_dir,
            file,
            choices,
            salvaged,
            unsettled: state.unsettled,
            notices,
            times: state.times,
        })
    }

    /// The same directory as it is now.
    pub fn reload(&self) -> Result<Arc<Self>> {
        Self::load(Some(&self.source_dir), &self.build_dir, self.salvaged.is_some()).map(Arc::new)
    }

    pub fn cache(&self) -> &Cache {
        static EMPTY: Cache = Cache::new();
        self.file.as_ref().map_or(&EMPTY, CacheFile::entries)
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        self.file.as_ref().map(CacheFile::bytes)
    }

    /// Whether CMake has run here, as opposed to a cache that was only written.
    pub fn is_configured(&self) -> bool {
        self.cache().contains_key(CACHEFILE_DIR)
    }

    /// Whether reading it again would give the same.
    pub fn is_current(&self) -> bool {
        !self.unsettled
            && self.times == recovery::times(&self.build_dir)
            && sys::read_optional(&CacheFile::path(&self.build_dir))
                .is_ok_and(|bytes| bytes.as_deref() == self.bytes())
    }

    /// The configure that would run with nothing staged.
    pub fn request(&self) -> Request {
        request_of(self, self.cache().clone(), &self.choices, &[])
    }

    /// The cache file, changed to hold `entries`.
    pub fn file_with(&self, entries: &Cache) -> Result<CacheFile> {
        self.file.as_ref().unwrap_or(&CacheFile::default()).with_entries(entries)
    }

    /// Whether there is something for a plain `ninja` or `make` to start from.
    pub fn has_build_file(&self) -> bool {
        BuildFile::of(&self.build_dir, self.cache()).is_some_and(|file| file.path.exists())
    }

    /// Whether CMake has finished generating since the directory was last rolled back.
    pub fn is_generated(&self) -> bool {
        BuildFile::of(&self.build_dir, self.cache()).is_some_and(|file| file.is_generated())
    }

    /// What a user who saw `earlier` should be told.
    pub fn notices_since(&self, earlier: &Self) -> Vec<String> {
        let mut notices = self.notices.clone();
        notices.retain(|notice| !earlier.notices.contains(notice));
        // A directory without records, or one that another cmtune has changed, has none of its own.
        if notices.is_empty() {
            notices.extend(foreign::absorb(&mut earlier.choices.clone(), self.cache()));
        }
        notices
    }

    /// The project's rules file, unparsed; empty if there is none.
    pub fn rules(&self) -> Vec<u8> {
        std::fs::read(self.source_dir.join(".cmtune/rules.toml")).unwrap_or_default()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.bytes() == other.bytes() && self.choices == other.choices && self.unsettled == other.unsettled
    }
}

/// Where the source and the build are, against where the cache says they were.
struct Places {
    source_dir: PathBuf,
    build_dir: PathBuf,
    /// From and to.
    moves: Vec<(Value, Value)>,
}

impl Places {
    /// The cache's spelling wins, so that coming through a symbolic link changes no path.
    fn find(
        source_dir: Option<&Path>,
        build_dir: &Path,
        cache: Option<&Cache>,
        salvage: bool,
    ) -> Result<Self> {
        let recorded = |name| Some(cache?.get(name)?.value.to_path());
        let mut moves = Vec::new();
        let shown = build_dir.display();
        let adopt = format!("run `cmtune apply --fresh -B {shown}`");
        let build_dir = match recorded(CACHEFILE_DIR) {
            Some(was) if sys::same_file(&was, build_dir) => was,
            Some(was) => {
                let how = if CacheFile::path(&was).exists() { "copied" } else { "moved" };
                ensure!(
                    salvage,
                    "{shown} was {how} from {}, and its cache still points there. To keep its settings, {adopt}",
                    was.display()
                );
                moves.push((was.as_path().into(), build_dir.into()));
                build_dir.to_owned()
            }
            None => build_dir.to_owned(),
        };
        let source_dir = match (recorded(HOME), source_dir) {
            (Some(was), Some(given)) if !sys::same_file(&was, given) => {
                ensure!(
                    salvage,
                    "{shown} was made for the source directory {}, not {}. Use another build directory; \
                     or, to keep its settings, {adopt} with that -S",
                    was.display(),
                    given.display()
                );
                moves.push((was.as_path().into(), given.into()));
                given.to_owned()
            }
            (Some(was), _) => {
                ensure!(
                    is_source(&was),
                    "{shown} was made for the source directory {}, which has no CMakeLists.txt now. \
                     If it has moved, {adopt} with -S and its new place",
                    was.display()
                );
                was
            }
            (None, Some(given)) => given.to_owned(),
            (None, None) => {
                let here = sys::working_dir();
                ensure!(
                    is_source(&here),
                    "{shown} is not a configured build directory; name the source with -S"
                );
                here
            }
        };
        // The build directory often lies inside the source directory.
        moves.sort_by_key(|(from, _): &(Value, Value)| std::cmp::Reverse(from.len()));
        Ok(Self { source_dir, build_dir, moves })
    }

    fn relocate(&self, mut cache: Cache, choices: &mut Choices) -> Cache {
        let values = cache.values_mut().map(|entry| &mut entry.value);
        for value in values.chain(choices.asked.iter_mut().map(|choice| &mut choice.value)) {
            *value = self.relocated(value);
        }
        for name in [HOME, CACHEFILE_DIR] {
            cache.remove(name);
            choices.record(name, None, Origin::Project);
        }
        cache
    }

    fn relocated(&self, value: &[u8]) -> Value {
        let (mut rest, mut result) = (value, Vec::new());
        while let Some((&first, tail)) = rest.split_first() {
            let moved = self.moves.iter().find_map(|(from, to)| {
                let after = rest.strip_prefix(&**from)?;
                after.first().is_none_or(|next| b"/; :\"'".contains(next)).then_some((to, after))
            });
            match moved {
                Some((to, after)) => {
                    result.push_str(to);
                    rest = after;
                }
                None => {
                    result.push(first);
                    rest = tail;
                }
            }
        }
        result.into()
    }
}

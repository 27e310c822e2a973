//! Where presets are kept, and finding one by name.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Serialize;

use crate::cmake::presets::{self, CmakePresets};
use crate::model::Preset;
use crate::model::text::nearest;
use crate::sys;

const BUILT_IN: &[(&str, &str)] = &include!("../../presets/index.rs");

/// In order of look-up. `place:name` looks in that place alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    Project,
    Cmake,
    User,
    Builtin,
}

impl Place {
    const ALL: [Self; 4] = [Self::Project, Self::Cmake, Self::User, Self::Builtin];

    pub fn name(self) -> &'static str {
        match self {
            Self::Project => "project",
            Self::Cmake => "cmake",
            Self::User => "user",
            Self::Builtin => "builtin",
        }
    }

    fn directory(self, source_dir: &Path) -> Option<PathBuf> {
        match self {
            Self::Project => Some(source_dir.join(".cmtune/presets")),
            Self::User => Some(sys::user_config_dir()?.join("presets")),
            Self::Cmake | Self::Builtin => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Listed {
    /// As `resolve` takes it: with its place in front if an earlier preset has the same name.
    pub name: String,
    pub description: String,
    pub place: Place,
    pub file: Option<PathBuf>,
    /// Why it cannot be used.
    pub problem: Option<String>,
}

/// Every preset that applies to this source, in order of look-up. Broken ones are listed too.
pub fn list(source_dir: Option<&Path>) -> Vec<Listed> {
    let catalog = Catalog::new(source_dir);
    let (mut listed, mut taken) = (Vec::new(), std::collections::BTreeSet::new());
    for place in Place::ALL {
        if let (Place::Cmake, Err(error)) = (place, catalog.cmake()) {
            let (name, problem) = (presets::SHARED_FILE.into(), Some(format!("{error:#}")));
            listed.push(Listed { name, description: String::new(), place, file: None, problem });
        }
        for (name, file) in catalog.names(place) {
            let qualified = format!("{}:{name}", place.name());
            let (description, problem) = match super::stack::describe(&catalog, &qualified) {
                Ok(Some(description)) => (description, None),
                Ok(None) => continue,
                Err(error) => (String::new(), Some(format!("{error:#}"))),
            };
            let is_first = taken.insert(name.clone()) && (place == Place::Project || catalog.cmake().is_ok());
            listed.push(Listed {
                name: if is_first { name } else { qualified },
                description,
                place,
                file,
                problem,
            });
        }
    }
    listed
}

/// The names of the presets that the repository itself holds. An error if its CMake presets are broken.
pub fn project_names(source_dir: &Path) -> Result<Vec<String>> {
    CmakePresets::load(source_dir)?;
    let own =
        list(Some(source_dir)).into_iter().filter(|it| matches!(it.place, Place::Project | Place::Cmake));
    Ok(own.map(|preset| preset.name).collect())
}

/// The file in which to save a preset of this name, for the project or for the user.
pub fn file_for(name: &str, place: Place, source_dir: &Path) -> Result<PathBuf> {
    if is_path(name) {
        return Ok(sys::absolute(Path::new(name)));
    }
    let is_fit = |c: char| c.is_alphanumeric() || "-_.+".contains(c);
    ensure!(
        name.starts_with(char::is_alphanumeric) && name.chars().all(is_fit),
        "`{name}` cannot name a preset; use letters, digits and - _ . +"
    );
    let directory = place.directory(source_dir).context("there is no directory for these presets")?;
    Ok(directory.join(format!("{name}.toml")))
}

/// Whether `name` is a TOML preset, or a path to where one should be.
pub fn is_toml(name: &str, source_dir: &Path) -> bool {
    is_path(name) || matches!(Catalog::new(Some(source_dir)).find(name, source_dir), Ok(Found::Toml { .. }))
}

/// A preset's name without its place, or a file's name without its directory and extension.
pub fn short_name(name: &str) -> &str {
    name.rsplit(['/', ':']).next().unwrap_or(name).trim_end_matches(".toml")
}

pub(super) fn is_path(name: &str) -> bool {
    name.contains('/') || name.ends_with(".toml")
}

pub(super) enum Found {
    /// A built-in one has a path that only names it.
    Toml {
        path: PathBuf,
        text: String,
    },
    Cmake(Box<Preset>),
}

pub(super) struct Catalog {
    pub source_dir: PathBuf,
    cmake: OnceCell<Result<CmakePresets>>,
}

impl Catalog {
    pub fn new(source_dir: Option<&Path>) -> Self {
        Self { source_dir: source_dir.map_or_else(sys::working_dir, Path::to_owned), cmake: OnceCell::new() }
    }

    fn cmake(&self) -> Result<&CmakePresets> {
        let loaded = self.cmake.get_or_init(|| CmakePresets::load(&self.source_dir));
        loaded.as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    /// A name that is a path starts at `directory`.
    pub fn find(&self, name: &str, directory: &Path) -> Result<Found> {
        let qualified = |place: Place| Some((place, name.strip_prefix(place.name())?.strip_prefix(':')?));
        let (places, bare) = match Place::ALL.into_iter().find_map(qualified) {
            Some((place, bare)) => (vec![place], bare),
            None if is_path(name) && directory.join(name).is_file() => {
                return read(sys::normalize(&directory.join(name)));
            }
            None => (Place::ALL.to_vec(), name),
        };
        for &place in &places {
            if let Some(found) = self.find_in(place, bare)? {
                return Ok(found);
            }
        }
        ensure!(!is_path(name), "there is no preset file {}", directory.join(name).display());
        let names: Vec<_> =
            places.iter().flat_map(|place| self.names(*place)).map(|(name, _)| name).collect();
        match nearest(bare, names.iter().map(String::as_str)) {
            Some(meant) => bail!("there is no preset `{name}`; did you mean `{meant}`?"),
            None => bail!("there is no preset `{name}`; `cmtune preset list` shows them all"),
        }
    }

    fn find_in(&self, place: Place, name: &str) -> Result<Option<Found>> {
        if let Some(directory) = place.directory(&self.source_dir) {
            let path = directory.join(format!("{name}.toml"));
            return path.is_file().then(|| read(path)).transpose();
        }
        if place == Place::Cmake {
            // The name may be among these, so to go on could pick the wrong preset.
            let way_out = |error| {
                anyhow!(
                    "{error:#}\nUntil that is repaired, write user:NAME or builtin:NAME for other presets."
                )
            };
            return Ok(self
                .cmake()
                .map_err(way_out)?
                .resolve(name)?
                .map(|preset| Found::Cmake(Box::new(preset))));
        }
        let built_in = BUILT_IN.iter().find(|preset| place == Place::Builtin && preset.0 == name);
        Ok(built_in
            .map(|(name, text)| Found::Toml { path: format!("builtin:{name}").into(), text: (*text).into() }))
    }

    fn names(&self, place: Place) -> Vec<(String, Option<PathBuf>)> {
        match place {
            Place::Builtin => BUILT_IN.iter().map(|(name, _)| (name.to_string(), None)).collect(),
            Place::Cmake => {
                let usable = self.cmake().map(CmakePresets::usable).unwrap_or_default();
                usable.into_iter().map(|(name, file)| (name.into(), Some(file.into()))).collect()
            }
            Place::Project | Place::User => {
                let entries =
                    place.directory(&self.source_dir).and_then(|directory| fs::read_dir(directory).ok());
                let named = |entry: fs::DirEntry| {
                    Some((entry.file_name().to_str()?.strip_suffix(".toml")?.to_owned(), Some(entry.path())))
                };
                let mut names: Vec<_> = entries.into_iter().flatten().flatten().filter_map(named).collect();
                names.sort();
                names
            }
        }
    }
}

fn read(path: PathBuf) -> Result<Found> {
    Ok(Found::Toml { text: sys::read_text(&path)?, path })
}

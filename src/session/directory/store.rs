//! The files in `<build>/.cmtune/`, each a JSON object with a format number.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::cmake::CacheFile;
use crate::model::Choices;
use crate::sys;

const FORMAT: u32 = 1;

pub struct Store {
    pub path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Document<T> {
    format: u32,
    content: T,
}

impl Store {
    pub fn of(build_dir: &Path) -> Self {
        Self { path: build_dir.join(".cmtune") }
    }

    pub fn choices(&self) -> PathBuf {
        self.path.join("choices.json")
    }

    /// Present from before the first change to the directory until after the last.
    pub fn marker(&self) -> PathBuf {
        self.path.join("unsettled.json")
    }

    /// What the last successful configure read.
    pub fn stamp(&self) -> PathBuf {
        self.path.join("inputs.json")
    }

    /// What a rollback puts back.
    pub fn undo(&self) -> PathBuf {
        self.path.join("undo")
    }

    /// The last cache that was replaced as a whole.
    pub fn backup(&self) -> PathBuf {
        self.path.join(format!("{}.backup", CacheFile::NAME))
    }

    /// Kept with the user's own files: looking writes nothing here, and a checkout must not be able
    /// to bring its own consent.
    fn probe_consent(&self) -> Option<PathBuf> {
        let name = digest(self.path.as_os_str().as_encoded_bytes());
        Some(sys::user_cache_dir()?.join("run-probes").join(name))
    }

    /// Whether the user has allowed probes to run unconfined for this build directory.
    pub fn has_probe_consent(&self) -> bool {
        self.probe_consent().is_some_and(|path| path.is_file())
    }

    pub fn give_probe_consent(&self) -> Result<()> {
        self.probe_consent().map_or(Ok(()), |path| sys::write_disposable(&path, b""))
    }

    pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
        let Some(bytes) = sys::read_optional(path)? else { return Ok(None) };
        let parsed = serde_json::from_slice::<Document<T>>(&bytes);
        let format = match &parsed {
            Ok(document) => Some(document.format.into()),
            Err(_) => serde_json::from_slice::<serde_json::Value>(&bytes)
                .ok()
                .and_then(|json| json["format"].as_u64()),
        };
        let way_out = "delete the file, which leaves the cache's settings as they are";
        ensure!(
            format.is_none_or(|format| format <= FORMAT.into()),
            "{} was written by a newer cmtune; use that one, or {way_out}",
            path.display()
        );
        Ok(Some(parsed.with_context(|| format!("{} is damaged; {way_out}", path.display()))?.content))
    }

    pub fn encode(content: &impl Serialize) -> Result<Vec<u8>> {
        Ok(serde_json::to_vec(&Document { format: FORMAT, content })?)
    }

    /// `content` holds these choices, whose environment may have taken secrets from the user's.
    pub fn write(path: &Path, content: &impl Serialize, choices: &Choices) -> Result<()> {
        let bytes = Self::encode(content)?;
        if choices.presets.environment.is_empty() {
            sys::write_atomic(path, &bytes).map(drop)
        } else {
            sys::write_private(path, &bytes)
        }
    }
}

/// Whether cmtune has changed this directory before.
pub fn has_record(build_dir: &Path) -> bool {
    let store = Store::of(build_dir);
    store.choices().is_file() || store.marker().is_file()
}

pub fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

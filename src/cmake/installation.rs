//! Finding the CMake to use, and its version, mostly without starting it.

use std::hash::BuildHasher;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::model::{Cache, Value, Version};
use crate::sys;

const OLDEST: Version = Version(3, 20, 0);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cmake {
    /// `CMAKE_COMMAND`: the program itself, not a wrapper that starts it.
    pub path: PathBuf,
    pub version: Version,
    /// `CMAKE_VERSION`, with any suffix such as `-rc1`.
    pub version_text: String,
    /// `CMAKE_ROOT`, which holds `Modules`.
    pub root: PathBuf,
}

impl Cmake {
    /// The CMake that the user named, or else the one that made `cache`, or else the one on `PATH`.
    pub fn locate(named: Option<&Path>, cache: &Cache) -> Result<Self> {
        if let Some(name) = named {
            let program = sys::find_program(name).with_context(|| {
                format!("{} is not a program; give --cmake the path of a cmake binary", name.display())
            })?;
            return Self::at(&program);
        }
        let on_path = || sys::find_program(Path::new("cmake"));
        let Some(maker) = cache.get("CMAKE_COMMAND").map(|entry| entry.value.to_path()) else {
            let missing = "CMake is not on PATH; install it, or name it with --cmake PATH";
            return Self::at(&on_path().context(missing)?);
        };
        ensure!(
            sys::is_executable(&maker),
            "this build directory was made by {}, which is gone; name another CMake with --cmake {}",
            maker.display(),
            on_path().unwrap_or("PATH".into()).display()
        );
        Self::from_cache(&maker, cache).map_or_else(|| Self::at(&maker), Self::supported)
    }

    /// The CMake that this program is or starts. The answer is remembered until the program changes.
    pub fn at(program: &Path) -> Result<Self> {
        let key = rustc_hash::FxBuildHasher.hash_one((program, sys::installed(program)));
        let memo = sys::user_cache_dir().map(|directory| directory.join(format!("cmake/{key:016x}.json")));
        let remembered =
            memo.as_ref().and_then(|memo| serde_json::from_slice(&std::fs::read(memo).ok()?).ok());
        // A wrapper may start a different CMake tomorrow.
        let is_program = |cmake: &Self| sys::same_file(&cmake.path, program) && cmake.root.is_dir();
        if let Some(cmake) = remembered.filter(is_program) {
            return cmake.supported();
        }
        let cmake = Self::ask(program)?;
        if let (Some(memo), Ok(json), true) = (memo, serde_json::to_vec(&cmake), is_program(&cmake)) {
            let _ = sys::write_disposable(&memo, &json);
        }
        cmake.supported()
    }

    /// What the cache says of its maker, unless that was replaced since it detected the platform.
    fn from_cache(maker: &Path, cache: &Cache) -> Option<Self> {
        let value = |name: &str| cache.get(name).map(|entry| &entry.value);
        let number = |part| value(&format!("CMAKE_CACHE_{part}_VERSION"))?.to_str().ok()?.parse().ok();
        let version = Version(number("MAJOR")?, number("MINOR")?, number("PATCH")?);
        let root = value("CMAKE_ROOT")?.to_path();
        let cmake = Self { path: maker.into(), version, version_text: version.to_string(), root };
        let detected = cmake.platform_dir(&value("CMAKE_CACHEFILE_DIR")?.to_path()).join("CMakeSystem.cmake");
        (sys::modified(&detected)? > sys::installed(maker)? && cmake.root.is_dir()).then_some(cmake)
    }

    fn ask(program: &Path) -> Result<Self> {
        let mut script = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
        script.write_all(br#"message("${CMAKE_VERSION}\n${CMAKE_COMMAND}\n${CMAKE_ROOT}")"#)?;
        let output = Command::new(program).arg("-P").arg(script.path()).stdin(Stdio::null()).output();
        let output = output.with_context(|| format!("cannot run {}", program.display()))?;
        let read = || {
            let mut lines = output.stderr.lines().rev().map(Value::from);
            let (root, path, version_text) = (lines.next()?, lines.next()?, lines.next()?.to_string());
            let version = Version::parse(&version_text)?;
            Some(Self { path: path.to_path(), version, version_text, root: root.to_path() })
        };
        read().filter(|cmake| output.status.success() && cmake.root.is_dir()).ok_or_else(|| {
            let said = output.stderr.lines().next().map(|line| format!(" ({})", line.as_bstr()));
            let (program, said) = (program.display(), said.unwrap_or_default());
            anyhow!("{program} is not a working CMake{said}; name another with --cmake PATH")
        })
    }

    fn supported(self) -> Result<Self> {
        ensure!(
            self.version >= OLDEST,
            "{} is CMake {}, and cmtune needs {OLDEST} or later; name another with --cmake PATH",
            self.path.display(),
            self.version
        );
        Ok(self)
    }

    /// Where this CMake records what it detected about the system and the compilers.
    pub fn platform_dir(&self, build_dir: &Path) -> PathBuf {
        build_dir.join("CMakeFiles").join(&self.version_text)
    }
}

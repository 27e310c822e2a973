//! The build directory under test: its tools, random edits for it, and putting it back.

use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use cmtune::cmake::{CacheFile, Cmake};
use cmtune::model::{Cache, Cancel};
use cmtune::sys;

use crate::table::Samples;
use crate::{Args, switches};

/// In the build directory, so that the next run can put it back if this one is killed.
const KEPT: &str = ".cmtune-speed";
const CACHE: &str = "CMakeCache.txt";
const STATE: &str = ".cmtune";
const QUERIES: &str = ".cmake/api/v1/query";

pub struct Directory {
    pub build: PathBuf,
    pub scratch: PathBuf,
    pub cache: Cache,
    pub cmake: Cmake,
    pub interrupted: Cancel,
    cmtune: PathBuf,
    switches: Vec<String>,
    used: usize,
    /// The times and peak memory of cmake with the File API, which several rows compare with.
    with_file_api: Option<(Samples, u64)>,
}

pub struct Flip {
    pub name: String,
    pub flag: String,
}

pub struct Finished {
    pub time: Duration,
    /// When cmtune said that it starts CMake.
    pub cmake_started: Option<Duration>,
    pub succeeded: bool,
    pub peak_bytes: u64,
}

impl Directory {
    pub fn open(build: &Path, scratch: &Path, args: &Args) -> anyhow::Result<Self> {
        let build = sys::absolute(build);
        let kept = build.join(KEPT).join(CACHE);
        let file = fs::read(if kept.exists() { kept } else { build.join(CACHE) });
        let cache =
            CacheFile::parse(file.context("this is not a configured build directory")?)?.into_entries();
        let switches = switches::shuffled(&cache, args.seed);
        ensure!(!switches.is_empty(), "the project has no boolean option to edit");
        let interrupted = Cancel::default();
        for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
            signal_hook::flag::register(signal, interrupted.flag())?;
        }
        let (cmake, cmtune, scratch) =
            (Cmake::locate(None, &cache)?, sys::absolute(&args.cmtune), scratch.to_owned());
        let directory = Self {
            build,
            scratch,
            cache,
            cmake,
            interrupted,
            cmtune,
            switches,
            used: 0,
            with_file_api: None,
        };
        directory.restore()?;
        // Fills cmtune's memory of probes, as any earlier use of the directory would have.
        directory.time(directory.cmtune(["check"]).arg(&directory.build))?;
        Ok(directory)
    }

    pub fn description(&self) -> String {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let shown = self.cache.values().filter(|entry| entry.is_shown()).count();
        format!(
            "{}: {shown} entries, CMake {}, {cores} cores",
            self.value("CMAKE_PROJECT_NAME"),
            self.cmake.version
        )
    }

    pub fn value(&self, name: &str) -> String {
        self.cache.get(name).map(|entry| entry.value.to_string()).unwrap_or_default()
    }

    /// The next edit. None comes twice until all have been used.
    pub fn flip(&mut self) -> Flip {
        let name = self.switches[self.used % self.switches.len()].clone();
        self.used += 1;
        Flip {
            flag: format!("-D{name}={}", if self.cache[&name].value.is_true() { "OFF" } else { "ON" }),
            name,
        }
    }

    pub fn switches(&self) -> usize {
        self.switches.len()
    }

    pub fn cmtune<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Command {
        let mut command = Command::new(&self.cmtune);
        command
            .args(args)
            .env("XDG_CACHE_HOME", self.scratch.join("cache"))
            .env("XDG_CONFIG_HOME", self.scratch.join("config"));
        command
    }

    pub fn ccmake(&self) -> anyhow::Result<Command> {
        let path = self.cmake.path.with_file_name("ccmake");
        ensure!(path.exists(), "{} is needed for this row", path.display());
        Ok(Command::new(path))
    }

    /// Runs a command to its end; its standard output goes to the file `output` in the scratch directory.
    pub fn time(&self, command: &mut Command) -> anyhow::Result<Finished> {
        self.interrupted.check()?;
        let output = fs::File::create(self.scratch.join("output"))?;
        let start = Instant::now();
        let mut child = command.stdin(Stdio::null()).stdout(output).stderr(Stdio::piped()).spawn()?;
        let (id, mut cmake_started) = (child.id(), None);
        for line in BufReader::new(child.stderr.take().context("no pipe")?).split(b'\n') {
            if line? == b"Configuring" {
                cmake_started.get_or_insert_with(|| start.elapsed());
            }
        }
        // SAFETY: `rusage` is plain data, and both pointers are valid for the call.
        let (status, usage) = unsafe {
            let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
            ensure!(libc::wait4(id as i32, &mut status, 0, &mut usage) > 0, "interrupted");
            (status, usage)
        };
        Ok(Finished {
            time: start.elapsed(),
            cmake_started,
            succeeded: status == 0,
            peak_bytes: usage.ru_maxrss as u64 * 1024,
        })
    }

    /// Times `cmake BUILD FLAGS` from the settings that the directory had.
    pub fn configure(&self, flags: &[&str], file_api: bool) -> anyhow::Result<Finished> {
        self.reset()?;
        if file_api {
            let client = self.build.join(QUERIES).join("client-speed");
            fs::create_dir_all(&client)?;
            fs::write(client.join("codemodel-v2"), "")?;
        }
        self.time(&mut self.cmake(flags))
    }

    pub fn cmake(&self, flags: &[&str]) -> Command {
        let mut command = Command::new(&self.cmake.path);
        command.args(flags).arg(&self.build);
        command
    }

    pub fn with_file_api(&mut self, samples: usize) -> anyhow::Result<(Samples, u64)> {
        if self.with_file_api.is_none() {
            let runs = (0..samples).map(|_| self.configure(&[], true)).collect::<Result<Vec<_>, _>>()?;
            ensure!(runs.iter().all(|run| run.succeeded), "the directory does not configure as it is");
            let peak = runs.iter().map(|run| run.peak_bytes).min().unwrap_or(0);
            self.with_file_api = Some((Samples(runs.iter().map(|run| run.time).collect()), peak));
        }
        Ok(self.with_file_api.clone().unwrap_or_default())
    }

    /// Runs something that may rewrite the cache but does not configure.
    pub fn keep_cache(&self, run: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<()> {
        let before = fs::read(self.build.join(CACHE))?;
        let result = run();
        sys::write_atomic(&self.build.join(CACHE), &before)?;
        result
    }

    /// Goes back to the original cache, without cmtune's records or any File API query. The first
    /// call sets the originals aside.
    pub fn reset(&self) -> anyhow::Result<()> {
        let kept = self.build.join(KEPT);
        if !kept.join(CACHE).exists() {
            fs::create_dir_all(&kept)?;
            for (name, place) in [("state", STATE), ("queries", QUERIES)] {
                if self.build.join(place).exists() {
                    fs::rename(self.build.join(place), kept.join(name))?;
                }
            }
            fs::copy(self.build.join(CACHE), kept.join(CACHE))?;
        }
        sys::remove_durably(&self.build.join(STATE))?;
        sys::remove_durably(&self.build.join(QUERIES))?;
        sys::write_atomic(&self.build.join(CACHE), &fs::read(kept.join(CACHE))?)?;
        Ok(())
    }

    /// Puts back what `reset` set aside, and generates the build files for it.
    pub fn restore(&self) -> anyhow::Result<()> {
        let kept = self.build.join(KEPT);
        if !kept.exists() {
            return Ok(());
        }
        eprintln!("putting {} back", self.build.display());
        self.reset()?;
        for (name, place) in [("state", STATE), ("queries", QUERIES)] {
            if kept.join(name).exists() {
                fs::rename(kept.join(name), self.build.join(place))?;
            }
        }
        fs::remove_dir_all(kept)?;
        let output = self.cmake(&[]).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    }
}

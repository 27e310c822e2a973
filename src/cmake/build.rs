//! Building a configured directory.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{CacheFile, Cmake, Line};
use crate::model::{BuildSettings, Cancel, Environment};
use crate::sys::{self, DirLock};

impl Cmake {
    /// Runs the build tool and returns whether it succeeded. Cancelling gives the error `Cancelled`.
    pub fn build(
        &self,
        build_dir: &Path,
        settings: &BuildSettings,
        environment: &Environment,
        lock: Option<&DirLock>,
        cancel: &Cancel,
        on_line: &mut dyn FnMut(Line),
    ) -> Result<bool> {
        let mut command = Command::new(&self.path);
        sys::set_environment(&mut command, environment);
        sys::set_environment(&mut command, &settings.environment);
        command.arg("--build").arg(build_dir).env("NINJA_STATUS", "[%f/%t] ");
        if let Some(configuration) = &settings.configuration {
            command.arg("--config").arg(configuration);
        }
        if let Some(jobs) = settings.jobs.or_else(|| default_jobs(build_dir, environment)) {
            command.arg("--parallel").arg(jobs.to_string());
        }
        command.args(settings.clean_first.then_some("--clean-first"));
        command.args(settings.verbose.then_some("--verbose"));
        for (flag, words) in [("--target", &settings.targets), ("--", &settings.tool_options)] {
            if !words.is_empty() {
                command.arg(flag).args(words);
            }
        }
        Ok(sys::run(command, lock, cancel, &mut |line| on_line(Line::new(line)))?.success())
    }
}

/// Make runs one job at a time unless told otherwise, where Ninja uses every core.
fn default_jobs(build_dir: &Path, environment: &Environment) -> Option<u32> {
    let is_set =
        |name: &str| environment.get(name).map_or_else(|| std::env::var_os(name).is_some(), Option::is_some);
    let cache = CacheFile::load(build_dir).ok()??;
    let uses_make = cache.entries().get("CMAKE_GENERATOR")?.value == "Unix Makefiles";
    let cores = std::thread::available_parallelism().ok()?.get().try_into().ok()?;
    (uses_make && !is_set("CMAKE_BUILD_PARALLEL_LEVEL") && !is_set("MAKEFLAGS")).then_some(cores)
}

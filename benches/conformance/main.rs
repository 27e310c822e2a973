//! Runs cases of CMake's own test suite through the evaluator, and counts where it agrees with CMake.
//!
//!     cargo bench --bench conformance -- CMAKE CMAKE_SOURCE_TREE [--projects [--thorough]] [DIRECTORY[/CASE]...]

mod projects;
mod scripts;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Parser;
use cmtune::cmake::Cmake;
use cmtune::eval::{Evaluator, host};
use cmtune::model::{Outcome, Verdict};

#[derive(Parser)]
struct Args {
    cmake: PathBuf,
    /// The source of the same release.
    source: PathBuf,
    /// Configure and generate each case as a project, rather than run it as a script.
    #[arg(long)]
    projects: bool,
    /// With `--projects`: always ask CMake, and compare the cache and the targets too.
    #[arg(long, requires = "projects")]
    thorough: bool,
    /// Directories of `Tests/RunCMake`, or `DIRECTORY/CASE`, instead of the usual ones.
    only: Vec<String>,
    #[arg(long, hide = true)]
    bench: bool,
}

/// One line of a directory's driver.
struct Case<'a> {
    tests: &'a Path,
    name: &'a str,
    /// It is a script rather than part of a project.
    is_script: bool,
}

struct Trial {
    predicted: Arc<Outcome>,
    /// CMake's error, if it fails.
    failure: Option<String>,
    /// How CMake's cache and targets differ from the predicted ones, if they were compared.
    differences: String,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let cmake = Cmake::at(&args.cmake)?;
    let evaluator = Evaluator::new(&cmake, host::Settings::default());
    let usual = if args.projects { projects::DIRECTORIES } else { scripts::DIRECTORIES };
    let chosen = if args.only.is_empty() { usual.to_owned() } else { args.only.join(" ") };
    let (source, work) = (args.source.canonicalize()?, tempfile::tempdir()?);
    let (mut agree, mut unknown, mut wrong) = (0, 0, 0);
    for choice in chosen.split_whitespace() {
        let (directory, only) = choice.split_once('/').unwrap_or((choice, ""));
        let tests = source.join("Tests/RunCMake").join(directory);
        let Ok(driver) = fs::read_to_string(tests.join("RunCMakeTest.cmake")) else { continue };
        for case in cases(&tests, &driver).iter().filter(|case| only.is_empty() || case.name == only) {
            let trial = match args.projects {
                true => projects::run(&cmake, &evaluator, case, work.path(), args.thorough)?,
                false => scripts::run(&cmake, &evaluator, case, work.path())?,
            };
            let Some(Trial { predicted: outcome, failure, differences }) = trial else { continue };
            let error = outcome.errors().next().map(|error| &error.text);
            let reason = error.or(outcome.unknowns.first().map(|unknown| &unknown.reason));
            let reason = reason.or(failure.as_ref()).and_then(|text| text.lines().next());
            let reason = if differences.is_empty() { reason } else { Some(&*differences) };
            let (count, verdict) = match outcome.result {
                Verdict::Unknown => (&mut unknown, "unknown"),
                Verdict::Ok if failure.is_some() => (&mut wrong, "WRONG, CMake fails:"),
                Verdict::Fails if failure.is_none() => (&mut wrong, "WRONG, CMake succeeds:"),
                _ if !differences.is_empty() => (&mut wrong, "WRONG, CMake differs:"),
                _ => (&mut agree, ""),
            };
            *count += 1;
            if !verdict.is_empty() {
                println!("{verdict} {directory}/{}: {}", case.name, reason.unwrap_or_default());
            }
        }
    }
    let share = 100.0 * f64::from(agree) / f64::from(agree + unknown + wrong);
    println!("CMake {}: {agree} agree ({share:.1}%), {unknown} unknown, {wrong} wrong", cmake.version);
    Ok(())
}

/// The cases that a driver names literally, each once.
fn cases<'a>(tests: &'a Path, driver: &'a str) -> Vec<Case<'a>> {
    let mut cases: Vec<Case> = Vec::new();
    for (command, rest) in driver.lines().filter_map(|line| line.trim().split_once('(')) {
        let is_script = command == "run_cmake_script";
        if let Some(name) = rest.strip_suffix(')').filter(|name| !name.contains(['$', ' ']))
            && (is_script || command == "run_cmake")
            && cases.iter().all(|known| (known.name, known.is_script) != (name, is_script))
        {
            cases.push(Case { tests, name, is_script });
        }
    }
    cases
}

impl Case<'_> {
    fn should_succeed(&self) -> bool {
        let expected = fs::read_to_string(self.tests.join(format!("{}-result.txt", self.name)));
        expected.map_or(true, |status| status.trim() == "0")
    }

    /// Replaces `place` with a copy of the case's directory, since some cases write there.
    fn copy_to(&self, place: &Path) -> Result<()> {
        empty(place)?;
        Command::new("cp")
            .arg("-R")
            .arg(self.tests.join("."))
            .arg(place)
            .status()
            .context("cannot run cp")?;
        Ok(())
    }

    /// Runs CMake on the case, and gives its first error if it fails.
    fn failure(&self, cmake: &Cmake, args: &[&std::ffi::OsStr]) -> Result<Option<String>> {
        let output =
            Command::new(&cmake.path).arg(format!("-DRunCMake_TEST={}", self.name)).args(args).output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        let words = said[said.find("CMake Error").unwrap_or(0)..].split_whitespace().take(30);
        Ok((!output.status.success()).then(|| words.collect::<Vec<_>>().join(" ")))
    }
}

fn empty(directory: &Path) -> Result<()> {
    if directory.exists() {
        fs::remove_dir_all(directory)?;
    }
    Ok(fs::create_dir(directory)?)
}

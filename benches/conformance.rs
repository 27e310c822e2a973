//! Runs the script-mode cases of CMake's own test suite through CMake and through the evaluator.
//!
//!     cargo bench --bench conformance -- CMAKE CMAKE_SOURCE_TREE

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use clap::Parser;
use cmtune::cmake::Cmake;
use cmtune::eval::{Evaluator, host};
use cmtune::model::{Cancel, Edit, Request, Verdict};

/// The directories of `Tests/RunCMake` that are about the language.
const DIRECTORIES: &str = "block break cmake_language cmake_minimum_required cmake_parse_arguments cmake_path \
    cmake_policy configure_file continue file foreach function get_filename_component get_property if include \
    include_guard list macro math message option PolicyScope return separate_arguments set set_property string \
    Syntax unset variable_watch while";

#[derive(Parser)]
struct Args {
    cmake: PathBuf,
    /// The source of the same release.
    source: PathBuf,
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let cmake = Cmake::at(&args.cmake)?;
    let evaluator = Evaluator::new(&cmake, host::Settings::default());
    let (mut agree, mut unknown, mut wrong) = (0, 0, 0);
    for directory in DIRECTORIES.split_whitespace() {
        let tests = args.source.join("Tests/RunCMake").join(directory);
        let Ok(driver) = fs::read_to_string(tests.join("RunCMakeTest.cmake")) else { continue };
        for (case, is_script) in driver.lines().filter_map(named_case) {
            let work = tempfile::tempdir()?;
            std::env::set_current_dir(work.path())?;
            let Some(script) = prepare(&tests, case, is_script, work.path())? else { continue };
            let mut request = Request {
                source_dir: work.path().into(),
                build_dir: work.path().into(),
                ..Request::default()
            };
            Edit::set("RunCMake_TEST", case).apply_to(&mut request.cache);
            evaluator.refresh();
            let outcome = evaluator.script(&request, &script, &Cancel::default())?.outcome;

            let mut command = Command::new(&cmake.path);
            command.arg(format!("-DRunCMake_TEST={case}")).arg("-P").arg(&script);
            let succeeds = command.stdout(Stdio::null()).stderr(Stdio::null()).status()?.success();
            let expected = fs::read_to_string(tests.join(format!("{case}-result.txt")));
            if succeeds != expected.map_or(true, |status| status.trim() == "0") {
                continue;
            }
            let error = outcome.errors().next().map(|error| &error.text);
            let reason = error
                .or(outcome.unknowns.first().map(|unknown| &unknown.reason))
                .map_or("succeeds", |text| text);
            let (count, verdict) = match outcome.result {
                Verdict::Unknown => (&mut unknown, "unknown"),
                result if (result == Verdict::Ok) == succeeds => (&mut agree, ""),
                _ => (&mut wrong, "WRONG"),
            };
            *count += 1;
            if !verdict.is_empty() {
                println!("{verdict} {directory}/{case}: {}", reason.lines().next().unwrap_or_default());
            }
        }
    }
    let share = 100.0 * f64::from(agree) / f64::from(agree + unknown + wrong);
    println!("CMake {}: {agree} agree ({share:.1}%), {unknown} unknown, {wrong} wrong", cmake.version);
    Ok(())
}

/// The case on a line of a driver, and whether it is a script rather than part of a project.
fn named_case(line: &str) -> Option<(&str, bool)> {
    let (command, rest) = line.trim().split_once('(')?;
    let case = rest.strip_suffix(')').filter(|case| !case.contains(['$', ' ']))?;
    ["run_cmake", "run_cmake_script"].contains(&command).then_some((case, command != "run_cmake"))
}

/// Copies a directory of tests, and gives the script that runs a case without a project.
fn prepare(tests: &Path, case: &str, is_script: bool, work: &Path) -> Result<Option<PathBuf>> {
    let script = work.join(if is_script { format!("{case}.cmake") } else { "CMakeLists.txt".into() });
    Command::new("cp").arg("-R").arg(tests.join(".")).arg(work).status().context("cannot run cp")?;
    if !is_script && let Ok(text) = fs::read_to_string(&script) {
        let kept: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("project(")).collect();
        fs::write(&script, kept.join("\n"))?;
    }
    Ok(script.exists().then_some(script))
}

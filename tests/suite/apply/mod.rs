//! Changing a build directory: `write`, `apply`, and the session behind them.

mod command_line;
mod export;
mod faults;
mod foreign;
mod fresh;
mod live;
mod rollback;
mod scripted;
mod switching;
mod writing;

use std::fs;

use cmtune::cmake::Cmake;

use crate::support::*;

const GENERATORS: [&str; 3] = ["Ninja", "Unix Makefiles", "Ninja Multi-Config"];

/// The build copies a configured file, so `built` shows which settings it was generated with.
const SHOWS: &str = r#"
cmake_minimum_required(VERSION 3.20)
project(shows NONE)
set(WORD first CACHE STRING "What the build writes")
option(ALL_PARTS "Turns PART on" OFF)
option(PART "A part" OFF)
option(BROKEN "Fails the configure" OFF)
option(BROKEN_LATE "Fails the generate step" OFF)
option(SLOW "Waits until it is ended" OFF)
if(ALL_PARTS)
  set(PART ON CACHE BOOL "A part" FORCE)
endif()
if(PART)
  add_custom_target(part)
endif()
configure_file(word.in word.txt)
add_custom_target(show ALL ${CMAKE_COMMAND} -E copy word.txt built.txt)
if(BROKEN)
  message(FATAL_ERROR "broken on request")
endif()
if(BROKEN_LATE)
  add_custom_target(late COMMAND $<NO_SUCH_EXPRESSION:1>)
endif()
if(SLOW)
  file(TOUCH ${CMAKE_BINARY_DIR}/waiting)
  execute_process(COMMAND ${CMAKE_COMMAND} -E sleep 600)
endif()
//- word.in
@WORD@
"#;

/// Each CMake with each generator.
fn toolings() -> impl Iterator<Item = (&'static Cmake, &'static str)> {
    cmakes().into_iter().flat_map(|cmake| GENERATORS.map(|generator| (cmake, generator)))
}

/// What a plain `ninja` or `make` builds.
#[track_caller]
fn built(project: &Project) -> String {
    project.build().ok();
    fs::read_to_string(project.build.join("built.txt")).unwrap().trim().to_owned()
}

fn cache_bytes(project: &Project) -> Vec<u8> {
    fs::read(project.build.join("CMakeCache.txt")).unwrap()
}

#[track_caller]
fn assert_cached(project: &Project, entries: &[(&str, &str)]) {
    for (name, value) in entries {
        assert_eq!(project.cached(name).as_deref(), Some(*value), "{name}");
    }
}

/// Runs `apply` and returns its `result`.
#[track_caller]
fn apply(project: &Project, args: &[&str]) -> String {
    let run = project.cmtune(&[&["apply", "--json"], args].concat());
    let result = run.json()["result"].as_str().unwrap().to_owned();
    run.exits(i32::from(!["configured", "up-to-date", "would-configure"].contains(&&*result)));
    result
}

fn codes(run: &Run) -> Vec<String> {
    let findings = run.json()["findings"].as_array().unwrap().clone();
    findings.iter().map(|finding| finding["code"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn wait_until(mut condition: impl FnMut() -> bool) {
    for _ in 0..12_000 {
        if condition() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("it never happened");
}

fn start(project: &Project, args: &[&str]) -> std::process::Child {
    let mut command = project.command(CMTUNE);
    command.args(args).arg("-S").arg(&project.source).arg("-B").arg(&project.build);
    command.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null()).spawn().unwrap()
}

/// Starts an `apply` and returns once its CMake is in the middle of the project.
fn start_slow_apply(project: &Project, args: &[&str]) -> std::process::Child {
    let child = start(project, &[&["apply", "--force", "-DSLOW=ON"], args].concat());
    wait_until(|| fs::remove_file(project.build.join("waiting")).is_ok());
    child
}

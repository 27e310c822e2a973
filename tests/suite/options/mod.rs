//! Options, findings, fixes and dependencies, through `list`, `check`, `explain` and `deps`.

mod dependencies;
mod interface;
mod lists;
mod names;
mod overrides;
mod rules;
mod stale;

use serde_json::Value as Json;

use crate::support::*;

/// Options that force each other, a driver list and a dependency mode.
const ENGINE: &str = r#"
    cmake_minimum_required(VERSION 3.22)
    project(engine NONE)
    include(CMakeDependentOption)
    option(ENG_BUILD_COMPILER "The compiler" ON)
    option(ENG_BUILD_SAMPLES "The samples" ON)
    option(ENG_BUILD_LABS "Experiments" OFF)
    option(ENG_ENABLE_IR "The IR library" ON)
    option(ENG_ENABLE_EMIT "The emitter" OFF)
    set(ENG_DRIVERS "all" CACHE STRING "Semicolon-separated list of drivers, or \"all\".")

    if(${ENG_BUILD_SAMPLES} OR ${ENG_BUILD_LABS})
      set(ENG_BUILD_COMPILER ON CACHE BOOL "Samples need it" FORCE)
    endif()
    if(ENG_BUILD_COMPILER)
      set(ENG_ENABLE_IR ON CACHE BOOL "The compiler needs it" FORCE)
      add_custom_target(compiler)
    endif()
    cmake_dependent_option(ENG_PLUGINS "Compiler plugins" ON "ENG_BUILD_COMPILER" OFF)
    if(ENG_ENABLE_IR)
      set(ENG_IR_DEP_MODE "BUNDLED" CACHE STRING "Where the IR library comes from")
    endif()
    if(ENG_ENABLE_EMIT)
      if(NOT ENG_ENABLE_IR)
        message(FATAL_ERROR "The emitter needs the IR library.")
      endif()
      string(TOUPPER "${ENG_IR_DEP_MODE}" mode)
      if(NOT mode MATCHES "^(BUNDLED|INSTALLED)$")
        message(FATAL_ERROR "The emitter needs another mode.")
      endif()
    endif()

    set(ENG_ALL_DRIVERS Cpu Metal Null Vulkan)
    if(ENG_DRIVERS STREQUAL "all")
      set(ENG_DRIVERS ${ENG_ALL_DRIVERS})
      if(NOT ENG_ON_A_FRUIT)
        list(REMOVE_ITEM ENG_DRIVERS Metal)
      endif()
    endif()
    message(STATUS "Drivers: ${ENG_DRIVERS}")
    foreach(driver ${ENG_ALL_DRIVERS})
      string(TOUPPER "${driver}" upper)
      set(ENG_DRIVER_${upper} OFF CACHE BOOL "" FORCE)
    endforeach()
    foreach(driver ${ENG_DRIVERS})
      string(TOUPPER "${driver}" upper)
      set(ENG_DRIVER_${upper} ON CACHE BOOL "" FORCE)
    endforeach()
    if(${ENG_DRIVER_VULKAN})
      add_custom_target(vulkan)
    endif()

    if(ENG_ENABLE_IR)
      if(${ENG_IR_DEP_MODE} STREQUAL "DISABLED")
        message(STATUS "No IR")
      elseif(${ENG_IR_DEP_MODE} STREQUAL "BUNDLED")
        add_subdirectory(third_party/ir)
      elseif(${ENG_IR_DEP_MODE} STREQUAL "INSTALLED")
        find_package(IR REQUIRED CONFIG)
      else()
        message(FATAL "Unsupported mode ${ENG_IR_DEP_MODE}")
      endif()
    endif()
    //- third_party/ir/CMakeLists.txt
    project(ir NONE)
    option(IR_ASSERTS "Assertions" OFF)
    add_custom_target(ir)
    //- prefix/lib/cmake/IR/IRConfig.cmake
    set(IR_VERSION 12.0.0)
"#;

/// The errors and warnings of `check`, which must exit with `status`.
#[track_caller]
fn problems(project: &Project, args: &[&str], status: i32) -> Vec<Json> {
    let mut found = all_findings(project, args, status);
    found.retain(|finding| finding["severity"] != "note");
    found
}

#[track_caller]
fn all_findings(project: &Project, args: &[&str], status: i32) -> Vec<Json> {
    let json = project.cmtune(&[&["check", "--json"], args].concat()).exits(status).json();
    json["findings"].as_array().unwrap().clone()
}

/// The one error of `check`, which must have this code.
#[track_caller]
fn only_error(project: &Project, args: &[&str], code: &str) -> Json {
    let found = problems(project, args, 1);
    assert!(found.len() == 1 && found[0]["code"] == code, "expected one {code}: {found:#?}");
    found[0].clone()
}

#[track_caller]
fn assert_clean(project: &Project, args: &[&str]) {
    assert_eq!(problems(project, args, 0), [Json::Null; 0]);
}

/// The element with this name in a list that a command prints.
#[track_caller]
fn named(project: &Project, args: &[&str], list: &str, name: &str) -> Json {
    let json = project.cmtune(&[args, &["--json"]].concat()).ok().json();
    let found = json[list].as_array().unwrap().iter().find(|item| item["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {json:#}")).clone()
}

#[track_caller]
fn option(project: &Project, args: &[&str], name: &str) -> Json {
    named(project, &[&["list"], args].concat(), "options", name)
}

/// The source line that a finding points to.
fn line_of(finding: &Json) -> String {
    let text = std::fs::read_to_string(finding["file"].as_str().unwrap()).unwrap();
    text.lines().nth(finding["line"].as_u64().unwrap() as usize - 1).unwrap().trim().to_owned()
}

fn notes_of(finding: &Json) -> String {
    let notes = finding["notes"].as_array().unwrap().iter();
    notes.map(|note| note["message"].as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

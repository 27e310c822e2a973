//! Changes that need CMake to start over, and the settings that must outlive them.

use super::*;

const COMPILES: &str = r#"
cmake_minimum_required(VERSION 3.20)
project(compiles C)
include(CMakeDependentOption)
include(CheckSymbolExists)
set(WORD first CACHE STRING "")
option(OLD "" OFF)
option(GATE "" ON)
option(BROKEN "" OFF)
cmake_dependent_option(HIDDEN "" OFF GATE OFF)
check_symbol_exists(OTHER_COMPILER stdio.h IS_OTHER)
find_file(FOUND main.c PATHS ${CMAKE_SOURCE_DIR} NO_DEFAULT_PATH)
find_file(POINTED main.c PATHS ${CMAKE_SOURCE_DIR} NO_DEFAULT_PATH)
add_executable(main main.c)
target_compile_definitions(main PRIVATE WORD="${WORD}")
if(BROKEN)
  message(FATAL_ERROR "broken on request")
endif()
//- main.c
#include <stdio.h>
int main(void) {
#ifdef OTHER_COMPILER
  printf("other ");
#endif
  return puts(WORD) < 0;
}
//- ../other-cc
#!/bin/sh
exec cc -DOTHER_COMPILER "$@"
//- ../other.cmake
set(CMAKE_C_FLAGS_INIT -DOTHER_COMPILER)
"#;

fn printed(project: &Project) -> String {
    project.build().ok();
    Run::of(&mut project.command(project.build.join("main"))).ok().stdout.trim().to_owned()
}

#[test]
fn a_new_compiler_keeps_every_setting_and_redoes_every_check() {
    for (cmake, generator) in [(cmake3(), "Unix Makefiles"), (cmake4(), "Ninja")] {
        let project = Project::with(cmake, COMPILES);
        let inherited =
            ["-DOLD=ON", "-DHIDDEN=ON", "-DGATE=OFF", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_FLAGS=-DMINE"];
        project.configure(&[&inherited[..], &["-G", generator, "-DPOINTED=/my/own"]].concat()).ok();
        apply(&project, &["-DWORD=mine"]);
        let (before, other) =
            (cache_bytes(&project), format!("-DCMAKE_C_COMPILER={}/other-cc", project.root.display()));

        project.cmtune(&["write", &other]).exits(2).says("cmtune apply");
        assert_eq!(apply(&project, &[&other, "-DBROKEN=ON"]), "failed");
        assert!(cache_bytes(&project) == before);
        assert_eq!(printed(&project), "mine");

        let run = project.cmtune(&["apply", "--json", &other]).ok();
        for name in ["IS_OTHER", "FOUND", "CMAKE_AR"] {
            assert!(run.json()["rederived"].as_array().unwrap().contains(&name.into()), "{name}: {run}");
        }
        assert_cached(&project, &inherited.map(|flag| flag[2..].split_once('=').unwrap()));
        assert_cached(&project, &[("POINTED", "/my/own"), ("IS_OTHER", "1"), ("CMAKE_GENERATOR", generator)]);
        assert_eq!(printed(&project), "other mine");
        assert!(fs::read(project.build.join(".cmtune/CMakeCache.txt.backup")).unwrap() == before);
    }
}

#[test]
fn a_new_toolchain_file_is_really_loaded() {
    let project = Project::new(COMPILES);
    project.configure(&["-DWORD=inherited"]).ok();
    let run = project.cmtune(&["apply", "--json", "-DCMAKE_C_COMPILER=cc"]).ok();
    assert!(run.json()["fresh"].is_null(), "another spelling is no change: {run}");
    project.cmtune(&["write", "--toolchain", "other.cmake"]).exits(2).says("CMAKE_TOOLCHAIN_FILE");
    assert_eq!(apply(&project, &["--toolchain", "other.cmake"]), "configured");
    assert_eq!(printed(&project), "other inherited");
    assert_eq!(apply(&project, &["--toolchain", "./other.cmake"]), "up-to-date");
}

#[test]
fn a_compiler_from_the_environment_is_a_setting() {
    let project = Project::new(COMPILES);
    let mut first = project.command(CMTUNE);
    Run::of(first.env("CC", project.root.join("other-cc")).args(["apply", "-Ssrc", "-Bbuild"])).ok();
    apply(&project, &["-G", "Unix Makefiles"]);
    assert_eq!(printed(&project), "other first");
}

#[test]
fn the_generator_can_change() {
    for cmake in cmakes() {
        let project = Project::with(cmake, SHOWS);
        project.configure(&["-DWORD=inherited"]).ok();
        for generator in ["Unix Makefiles", "Ninja Multi-Config", "Ninja"] {
            project.cmtune(&["write", "-G", generator]).exits(2).says("cmtune apply");
            assert_eq!(apply(&project, &["-G", generator, "-DBROKEN=ON", "-DWORD=lost"]), "failed");
            assert_eq!(built(&project), "inherited");
            assert_eq!(apply(&project, &["-G", generator]), "configured");
            assert_eq!(built(&project), "inherited");
            assert_eq!(project.build.join("Makefile").exists(), !project.build.join("build.ninja").exists());
        }
    }
}

#[test]
fn a_wipe_by_cmake_itself_loses_nothing() {
    let project = Project::new(COMPILES);
    project.configure(&["-DWORD=inherited"]).ok();
    let (old, new) = (project.cached("CMAKE_C_COMPILER").unwrap(), project.root.join("other-cc"));
    let cache = String::from_utf8(cache_bytes(&project)).unwrap();
    project.write(
        "../build/CMakeCache.txt",
        cache.replace(&format!("={old}\n"), &format!("={}\n", new.display())),
    );
    assert_eq!(apply(&project, &[]), "configured");
    assert_eq!(printed(&project), "other inherited");
}

#[test]
fn a_compiler_from_a_presets_environment_comes_and_goes_with_it() {
    let project = Project::new(COMPILES);
    project.configure(&["-DWORD=inherited"]).ok();
    let preset = format!("format = 1\n[environment]\nCC = '{}/other-cc'", project.root.display());
    project.write(".cmtune/presets/other.toml", preset);
    apply(&project, &["--preset", "other"]);
    assert_eq!(printed(&project), "other inherited");
    apply(&project, &["--no-preset"]);
    assert_eq!(printed(&project), "inherited");
}

#[test]
fn fetched_content_does_not_pin_the_generator() {
    let project = Project::with(
        cmake3(),
        r#"
        cmake_minimum_required(VERSION 3.24)
        project(fetches NONE)
        include(FetchContent)
        FetchContent_Declare(part URL ${CMAKE_SOURCE_DIR}/part)
        FetchContent_MakeAvailable(part)
        //- part/CMakeLists.txt
        add_custom_target(part)
        "#,
    );
    project.configure(&[]).ok();
    assert_eq!(apply(&project, &["-G", "Unix Makefiles"]), "configured");
}

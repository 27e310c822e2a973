//! Presets on a build directory: stacking, switching and expectations.

use super::*;

const STACKS: &str = r#"
cmake_minimum_required(VERSION 3.20)
project(stacks NONE)
option(DEFAULTS "" ON)
option(DERIVED "" ${DEFAULTS})
option(EXTRAS "" OFF)
option(FORCED "" OFF)
set(WORD first CACHE STRING "")
set(NOTE none CACHE STRING "")
set(PARTS "a;b" CACHE STRING "")
if(EXTRAS)
  option(EXTRA_PART "" ON)
  set(FORCED ON CACHE BOOL "" FORCE)
  find_file(EXTRA_FILE CMakeLists.txt PATHS ${CMAKE_SOURCE_DIR})
  add_custom_target(extra)
endif()
file(WRITE ${CMAKE_BINARY_DIR}/seen.txt "${DERIVED} ${FORCED} ${WORD} ${NOTE} ${PARTS} $ENV{FLAVOUR}")
//- .cmtune/presets/full.toml
format = 1
[options]
EXTRAS = true
WORD = "full"
[add]
PARTS = ["c"]
[environment]
FLAVOUR = "mint"
[expect]
targets = ["extra"]
//- .cmtune/presets/lean.toml
format = 1
[options]
DEFAULTS = false
[expect]
options = { DERIVED = false }
absent = ["extra"]
"#;

fn settings(project: &Project) -> Vec<(String, String)> {
    let shown = project.cache().into_iter().filter(|(_, entry)| entry.is_shown());
    shown.map(|(name, entry)| (name, entry.value.to_string())).collect()
}

fn settings_of_new_directory(project: &Project, args: &[&str]) -> Vec<(String, String)> {
    let _ = fs::remove_dir_all(&project.build);
    assert_eq!(apply(project, args), "configured");
    settings(project)
}

#[test]
fn a_switch_gives_what_a_new_directory_would_get() {
    for cmake in cmakes() {
        let project = Project::with(cmake, STACKS);
        let lean = settings_of_new_directory(&project, &["--preset", "lean", "-DNOTE=mine"]);
        let full = settings_of_new_directory(&project, &["--preset", "full", "-DNOTE=mine"]);
        let plain = settings_of_new_directory(&project, &["-DNOTE=mine"]);
        for (args, expected) in [
            ("--preset=lean", &lean),
            ("--preset=full", &full),
            ("--preset=lean", &lean),
            ("--no-preset", &plain),
        ] {
            assert_eq!(apply(&project, &[args]), "configured", "{args}");
            assert_eq!(&settings(&project), expected, "{args}");
            assert_eq!(apply(&project, &[args]), "up-to-date", "{args}");
        }
        settings_of_new_directory(&project, &["--preset", "full"]);
        apply(&project, &["-DNOTE=mine"]);
        assert!(fs::read_to_string(project.build.join("seen.txt")).unwrap().ends_with("a;b;c mint"));
        apply(&project, &["--preset", "lean"]);
        assert_eq!(settings(&project), lean);
    }
}

#[test]
fn a_switch_gives_back_what_was_inherited() {
    let project = Project::new(STACKS);
    project.configure(&["-DWORD=inherited"]).ok();
    let before = settings(&project);
    apply(&project, &["--preset", "full"]);
    assert_cached(&project, &[("WORD", "full"), ("FORCED", "ON")]);
    apply(&project, &["--no-preset"]);
    assert_eq!(settings(&project), before);
}

#[test]
fn a_preset_that_was_only_written_is_taken_off_too() {
    let project = Project::new(STACKS);
    let expected = settings_of_new_directory(&project, &["-DNOTE=theirs"]);
    fs::remove_dir_all(&project.build).unwrap();
    project.cmtune(&["write", "--preset", "full"]).ok();
    project.configure(&["-DNOTE=theirs"]).ok();
    apply(&project, &["--no-preset"]);
    assert_eq!(settings(&project), expected);
}

#[test]
fn edits_on_top_win_over_presets_and_earlier_ones_do_not() {
    let project = Project::new(STACKS);
    apply(&project, &["-DWORD=earlier"]);
    for (args, word) in [
        (&["--preset", "full"][..], "full"),
        (&["--preset", "lean"], "earlier"),
        (&["-DWORD=on top"], "on top"),
        (&["--preset", "full"], "on top"),
        (&["--reset", "WORD"], "first"),
        (&["--preset", "full"], "full"),
    ] {
        apply(&project, args);
        assert_cached(&project, &[("WORD", word)]);
    }
}

#[test]
fn a_broken_expectation_fails_the_job() {
    let project = Project::new(STACKS);
    apply(&project, &["--preset", "lean"]);
    let before = cache_bytes(&project);
    for args in [&["-DEXTRAS=ON"][..], &["-DDERIVED=ON"], &["-DEXTRAS=ON", "--force"]] {
        let run =
            project.cmtune(&[&["apply", "--json", "--build", "--preset", "lean"], args].concat()).exits(1);
        assert_eq!(codes(&run), ["failed-expectation"], "{run}");
        assert!(run.json()["built"].is_null() && cache_bytes(&project) == before);
    }
}

#[test]
fn a_presets_relative_paths_start_at_the_source() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.20)
        project(paths NONE)
        set(DATA "" CACHE PATH "")
        set(LABEL "" CACHE STRING "")
        find_program(TOOL no-such-tool)
        //- data/tool
        #!/bin/sh
        //- .cmtune/presets/here.toml
        format = 1
        options = { DATA = "data", LABEL = "data", TOOL = "data/tool" }
        "#,
    );
    let data = format!("{}/data", project.source.display());
    // In a new directory, and in one that knows the entries' types.
    for _ in 0..2 {
        assert_eq!(apply(&project, &["--preset", "here"]), "configured");
        assert_cached(&project, &[("DATA", &data), ("LABEL", "data"), ("TOOL", &format!("{data}/tool"))]);
        apply(&project, &["--no-preset"]);
    }
}

#[test]
fn a_remembered_environment_is_for_its_owner_alone() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::new(STACKS);
    assert_eq!(apply(&project, &["--preset", "lean"]), "configured");
    assert_eq!(apply(&project, &["--preset", "full"]), "configured");
    let record = project.build.join(".cmtune/choices.json");
    assert!(fs::read_to_string(&record).unwrap().contains("mint"));
    assert_eq!(fs::metadata(&record).unwrap().permissions().mode() & 0o077, 0);
}

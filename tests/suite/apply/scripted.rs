//! `apply` as a CI job uses it.

use std::process::Stdio;

use super::*;

#[test]
fn a_typo_or_an_override_stops_before_anything_is_changed() {
    let project = Project::new(SHOWS);
    project.cmtune(&["apply", "-DALL_PRATS=ON"]).exits(1).says("ALL_PARTS");
    assert!(!project.build.join("CMakeCache.txt").exists());
    apply(&project, &["-DALL_PARTS=ON"]);
    let snapshot = Snapshot::of(&project.build);
    for (edit, code) in [("-DALL_PRATS=ON", "unknown-option"), ("-DPART=OFF", "overridden")] {
        let run = project.cmtune(&["apply", "--json", "--build", edit]).exits(1);
        assert_eq!((codes(&run), &run.json()["result"]), (vec![code.to_owned()], &"stopped".into()));
        snapshot.assert_unchanged();
    }
}

#[test]
fn force_overrules_a_prediction_but_not_cmake() {
    let project = Project::new(SHOWS);
    assert_eq!(apply(&project, &["--force", "-DALL_PARTS=ON", "-DUNHEARD_OF=1"]), "configured");
    assert_eq!(apply(&project, &["-DUNHEARD_OF=1"]), "stopped");
    assert_eq!(
        apply(&project, &["-DWORD=later"]),
        "configured",
        "what was forced once does not block for ever"
    );
    assert_eq!(apply(&project, &["--force", "-DPART=OFF"]), "rejected");
}

#[test]
fn a_dry_run_changes_nothing() {
    let project = Project::new(SHOWS);
    assert_eq!(apply(&project, &["--dry-run", "--build"]), "would-configure");
    assert!(!project.build.exists());
    apply(&project, &[]);
    let snapshot = Snapshot::of(&project.build);
    project.cmtune(&["apply", "--dry-run", "-DWORD=next"]).ok().says("WORD: first -> next");
    project.cmtune(&["apply", "--dry-run", "-DBROKEN=ON"]).exits(1).says("broken on request");
    assert_eq!(apply(&project, &["--dry-run", "--build"]), "up-to-date");
    snapshot.assert_unchanged();
}

const READS: &str = r#"
cmake_minimum_required(VERSION 3.20)
project(reads NONE)
set(WORD first CACHE STRING "")
set(PLACE "" CACHE PATH "")
file(READ version.txt version)
file(GLOB plugins plugins/*)
find_file(EXTRA extra.h PATHS ${CMAKE_SOURCE_DIR}/../prefix NO_DEFAULT_PATH)
file(WRITE ${CMAKE_BINARY_DIR}/seen.txt "${version} ${plugins} ${EXTRA} $ENV{FLAVOUR} ${WORD} ${PLACE}")
//- version.txt
1
//- plugins/a
"#;

#[test]
fn it_configures_again_exactly_when_something_it_read_has_changed() {
    for cmake in cmakes() {
        let project = Project::with(cmake, READS);
        let args = ["-DWORD=same", "-DPLACE=relative"];
        let settles = |why: &str| {
            assert_eq!(apply(&project, &args), "configured", "{why}");
            let snapshot = Snapshot::of(&project.build);
            assert_eq!(apply(&project, &args), "up-to-date", "{why}");
            assert_eq!(apply(&project, &[]), "up-to-date", "{why}");
            snapshot.assert_unchanged();
        };
        settles("first");
        for file in ["version.txt", "plugins/b", "../prefix/extra.h"] {
            project.write(file, "2");
            settles(file);
        }
        project.write("unrelated.txt", "");
        assert_eq!(apply(&project, &args), "up-to-date");
        fs::remove_file(project.build.join("build.ninja")).unwrap();
        settles("build.ninja");
        let mut flavoured = project.command(CMTUNE);
        Run::of(flavoured.env("FLAVOUR", "mint").arg("apply").arg(&project.build)).ok().says("Configured");
    }
}

#[test]
fn building_a_file_that_is_to_be_installed_needs_no_configure() {
    const INSTALLS: &str = "
cmake_minimum_required(VERSION 3.20)
project(installs NONE)
add_custom_command(OUTPUT made.h COMMAND ${CMAKE_COMMAND} -E touch made.h)
add_custom_target(headers ALL DEPENDS made.h)
install(FILES ${CMAKE_BINARY_DIR}/made.h DESTINATION include)
";
    for cmake in cmakes() {
        let project = Project::with(cmake, INSTALLS);
        assert_eq!(apply(&project, &["--build"]), "configured");
        assert_eq!(apply(&project, &[]), "up-to-date");
        let made = project.build.join("made.h");
        fs::remove_file(&made).unwrap();
        fs::create_dir(&made).unwrap();
        assert_eq!(apply(&project, &[]), "failed", "CMake installs no directory as a file");
    }
}

#[test]
fn asking_for_the_value_in_place_is_recorded_without_a_configure() {
    let project = Project::new(SHOWS);
    apply(&project, &[]);
    assert_eq!(apply(&project, &["-DWORD=first"]), "up-to-date");
    project.cmtune(&["write", "--format", "args"]).ok().says("-DWORD:STRING=first");
}

#[test]
fn a_build_shows_its_own_failure() {
    for generator in GENERATORS {
        let project = Project::new(SHOWS);
        let failing = "add_custom_target(bad COMMAND ${CMAKE_COMMAND} -E cat no-such-input)\n";
        project.write(
            "CMakeLists.txt",
            fs::read_to_string(project.source.join("CMakeLists.txt")).unwrap() + failing,
        );
        let run = project.cmtune(&["apply", "-G", generator, "--json", "--build", "-j2", "-DWORD=made"]).ok();
        assert_eq!(run.json()["built"], true);
        assert_eq!(fs::read_to_string(project.build.join("built.txt")).unwrap(), "made\n");
        let run = project.cmtune(&["apply", "--json", "--target", "bad"]).exits(1).says("no-such-input");
        assert_eq!(run.json()["built"], false);
        assert!(!run.stderr.contains(['\x1b', '\r']), "{run}");
    }
}

#[test]
fn a_closed_pipe_neither_interrupts_nor_complains() {
    let project = Project::new(SHOWS);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = project.command(CMTUNE);
    command.args(["apply", "-DWORD=piped", "-Ssrc", "-Bbuild"]).stdin(Stdio::null());
    let status = command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
    assert_eq!(status.code(), Some(0));
    assert_eq!(built(&project), "piped");
}

#[test]
fn refresh_derives_stale_defaults_again() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.20)
        project(stale NONE)
        option(DEFAULTS "" ON)
        option(ONE "" ${DEFAULTS})
        option(TWO "" ${ONE})
        option(MINE "" ${DEFAULTS})
        message(STATUS "${TWO} ${MINE}")
        "#,
    );
    apply(&project, &["-DMINE=ON"]);
    assert_eq!(apply(&project, &["-DDEFAULTS=OFF", "--strict"]), "stopped");
    project.cmtune(&["apply", "-DDEFAULTS=OFF", "--refresh"]).ok().says("ONE, TWO");
    assert_cached(&project, &[("ONE", "OFF"), ("TWO", "OFF"), ("MINE", "ON")]);
}

#[test]
fn what_a_partial_prediction_cannot_tell_is_judged_afterwards() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.20)
        project(partial NONE)
        option(PART "" OFF)
        option(OTHER "" OFF)
        string(RANDOM ALPHABET ab word)
        if(word MATCHES "^[ab]")
          set(PART OFF CACHE BOOL "" FORCE)
        endif()
        "#,
    );
    assert_eq!(apply(&project, &[]), "configured");
    assert_eq!(apply(&project, &["-DPART=ON"]), "rejected");
    assert!(["stopped", "rejected"].contains(&&*apply(&project, &["-DOHTER=ON"])));
    assert_eq!(project.cached("OHTER"), None);
}

#[test]
fn a_script_chooses_only_what_it_sets_and_can_be_repeated() {
    let project = Project::new(SHOWS);
    project.configure(&[]).ok();
    project.write("../seed.cmake", "\u{feff}set(PART ON CACHE BOOL \"other help\" FORCE)\r\n");
    assert_eq!(apply(&project, &["-C", "seed.cmake"]), "configured");
    assert_eq!(apply(&project, &["-C", "seed.cmake"]), "up-to-date");
    assert_eq!(project.cmtune(&["write", "--format", "args"]).ok().stdout, "-G Ninja -DPART:BOOL=ON\n");
}

//! Real configures and builds, and what is read back from them.

use cmtune::cmake::{CacheFile, Line, current_outcome};
use cmtune::model::{BuildSettings, Cancel, Level, Verdict};

use crate::support::*;

#[test]
fn messages_come_back_as_the_project_wrote_them() {
    let fixture = r#"
        cmake_minimum_required(VERSION 3.20)
        project(p NONE)
        message(STATUS "Looking")
        message(AUTHOR_WARNING "Careful")
        message(DEPRECATION "Old")
        message(WARNING "One sentence that is long enough to be wrapped when CMake prints it. And another one.\n  kept  as is\nLast")
        message("  An indented notice")
        include(cmake/fail.cmake)
        fail()
        //- cmake/fail.cmake
        function(fail)
          message(FATAL_ERROR "No\n\nway")
        endfunction()
    "#;
    for cmake in cmakes() {
        let project = Project::with(cmake, fixture);
        let outcome = project.run(&[]);
        assert_eq!(outcome.result, Verdict::Fails);
        let messages = outcome.messages.unwrap();
        let wrapped = "One sentence that is long enough to be wrapped when CMake prints it. And another one.";
        assert_eq!(
            messages.iter().map(|message| (message.level, &*message.text)).collect::<Vec<_>>(),
            [
                (Level::Status, "Looking"),
                (Level::AuthorWarning, "Careful"),
                (Level::AuthorWarning, "Old"),
                (Level::Warning, &format!("{wrapped}\n  kept  as is\nLast")),
                (Level::Notice, "  An indented notice"),
                (Level::Error, "No\n\nway"),
            ]
        );
        let places: Vec<_> =
            messages[5].backtrace.0.iter().map(|at| at.relative_to(&project.source)).collect();
        assert_eq!(places, ["cmake/fail.cmake:2", "CMakeLists.txt:9"]);
        assert_eq!(messages[5].command, "message");
    }
}

#[test]
fn the_cache_is_the_one_that_plain_cmake_writes() {
    let fixture = r#"
        cmake_minimum_required(VERSION 3.21)
        if(EARLY)
          message(FATAL_ERROR "Before project()")
        endif()
        project(p NONE)
        option(HIDDEN "" ON)
        cmake_language(DEFER CALL set HIDDEN "a;[b")
        get_cmake_property(names CACHE_VARIABLES)
        set(SEEN "${names}" CACHE STRING "")
    "#;
    for cmake in cmakes() {
        let project = Project::with(cmake, fixture);
        project.write(CacheFile::path(&project.build), "CMAKE_GENERATOR:INTERNAL=Ninja");
        project.configure(&[]).ok();
        let plain = project.cache();
        std::fs::remove_dir_all(&project.build).unwrap();
        let outcome = project.run(&[]);
        assert_eq!(outcome.shadowed.unwrap(), [("HIDDEN".into(), "a;[b".into())].into());
        let values = |cache: cmtune::model::Cache| {
            cache.into_iter().map(|(name, it)| (name, it.value)).collect::<Vec<_>>()
        };
        assert_eq!(values(project.cache()), values(plain));
        assert!(!project.build.join("CMakeGraphVizOptions.cmake").exists());

        assert_eq!(project.run(&["-DEARLY=ON"]).result, Verdict::Fails);
        assert!(!project.cache().keys().any(|name| name.starts_with("CMAKE_PROJECT_INCLUDE")));
    }
}

#[test]
fn a_project_does_not_notice_being_reported_on() {
    let fixture = r#"
        cmake_minimum_required(VERSION 3.20)
        project(p NONE)
        option(RETIRED "" OFF)
        function(forbid)
          message(FATAL_ERROR "RETIRED was read")
        endfunction()
        variable_watch(RETIRED forbid)
        cmake_policy(VERSION 3.20...4.4)
        set(CMAKE_WARN_DEPRECATED ON CACHE BOOL "")
        set(CMAKE_WARN_DEPRECATED OFF)
        add_custom_target(t)
    "#;
    for cmake in cmakes() {
        let project = Project::with(cmake, fixture);
        let mut request = project.request(&[]);
        request
            .warning_flags
            .push(if cmake == cmake3() { "--warn-uninitialized" } else { "-Werror=uninitialized" }.into());
        let mut lines = Vec::new();
        let outcome =
            cmake.configure(&request, None, &Cancel::default(), &mut |line| lines.push(line.text)).unwrap();
        assert!(outcome.result == Verdict::Ok && !lines.concat().contains("report.cmake"), "{lines:#?}");
    }
}

#[test]
fn a_reply_counts_only_while_nothing_is_newer() {
    let fixture = "
        cmake_minimum_required(VERSION 3.20)
        project(p NONE)
        add_custom_target(t)
        if(DEFINED ENV{FAIL})
          message(FATAL_ERROR no)
        endif()
    ";
    for cmake in cmakes() {
        let project = Project::with(cmake, fixture);
        let current = || current_outcome(&project.build).unwrap();
        project.configure(&[]).ok();
        assert!(current().is_none());

        project.run(&[]);
        let own = current().unwrap();
        assert!(own.shadowed.is_some() && !own.graph.unwrap().links_unknown);

        project.configure(&[]).ok();
        let foreign = current().unwrap();
        assert!(foreign.shadowed.is_none() && foreign.messages.is_none());
        assert_eq!(foreign.graph.unwrap().links_unknown, cmake == cmake3());

        Run::of(project.command(&cmake.path).arg(&project.build).env("FAIL", "1")).exits(1);
        assert!(current().is_none());

        project.configure(&[]).ok();
        let later = std::time::SystemTime::now() + std::time::Duration::from_secs(5);
        std::fs::File::open(project.source.join("CMakeLists.txt")).unwrap().set_modified(later).unwrap();
        assert!(current().is_none());
    }
}

#[test]
fn every_generator_builds_with_progress() {
    let fixture = r#"
        cmake_minimum_required(VERSION 3.20)
        project(p NONE)
        add_custom_command(OUTPUT made COMMAND ${CMAKE_COMMAND} -E touch made-$<CONFIG>)
        add_custom_target(good DEPENDS made)
        add_custom_target(bad ALL COMMAND ${CMAKE_COMMAND} -E cat missing)
    "#;
    for cmake in cmakes() {
        for generator in ["Ninja", "Unix Makefiles", "Ninja Multi-Config"] {
            let project = Project::with(cmake, fixture);
            project.run(&[&format!("-DCMAKE_GENERATOR={generator}"), "-DCMAKE_BUILD_TYPE=Release"]);
            let build = |targets: &[&str]| {
                let targets = targets.iter().map(|name| name.to_string()).collect();
                let settings =
                    BuildSettings { targets, configuration: Some("Release".into()), ..Default::default() };
                let (mut lines, environment) = (Vec::<Line>::new(), project.environment());
                let on_line = &mut |line| lines.push(line);
                (
                    cmake
                        .build(&project.build, &settings, &environment, None, &Cancel::default(), on_line)
                        .unwrap(),
                    lines,
                )
            };
            let (succeeded, lines) = build(&["good"]);
            assert!(succeeded && project.build.join("made-Release").exists(), "{lines:?}");
            assert!(
                lines.iter().filter_map(|line| line.progress).any(|progress| progress.done == progress.total)
            );
            let (succeeded, lines) = build(&[]);
            assert!(!succeeded && lines.iter().any(|line| line.text.contains("no such file")), "{lines:?}");
        }
    }
}

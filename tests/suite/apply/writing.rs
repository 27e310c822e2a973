//! `write`, and the edits that every command takes.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use super::*;

#[test]
fn a_written_cache_is_one_that_cmake_accepts() {
    for (cmake, generator) in toolings() {
        let project = Project::with(cmake, SHOWS);
        project.cmtune(&["write", "-G", generator, "-DWORD=seeded"]).ok();
        Run::of(project.command(&cmake.path).arg(&project.build)).ok();
        assert_eq!(built(&project), "seeded");
        project.cmtune(&["write", "-DWORD=rewritten"]).ok();
        assert_eq!(built(&project), "rewritten");
        assert_cached(&project, &[("CMAKE_GENERATOR", generator)]);
    }
}

#[test]
fn only_the_edited_line_changes() {
    let project = Project::new(SHOWS);
    project.configure(&[]).ok();
    let original = [b"# my own note\n", &cache_bytes(&project)[..]].concat();
    project.write("../build/CMakeCache.txt", &original);
    let snapshot = Snapshot::of(&project.build);
    project.cmtune(&["write"]).ok().says("Nothing to change");
    project.cmtune(&["write", "-DWORD=two\nlines"]).exits(2).says("WORD");
    snapshot.assert_unchanged();
    project.cmtune(&["write", "-DWORD=a=b:c"]).ok();
    assert!(cache_bytes(&project) == original.replace("WORD:STRING=first", "WORD:STRING=a=b:c"));
    let cache = Snapshot::of(&project.build.join("CMakeCache.txt"));
    project.cmtune(&["write", "-DWORD=a=b:c", "-DPART=OFF"]).ok();
    cache.assert_unchanged();
}

#[test]
fn definitions_globs_and_scripts_apply_left_to_right_as_in_cmake() {
    let fixture = r#"
        cmake_minimum_required(VERSION 3.20)
        project(order NONE)
        foreach(name A1 A2 B1 SOFT HARD)
          set(${name} default CACHE STRING "")
        endforeach()
        set(PLACE /default CACHE PATH "")
        //- ../seed.cmake
        set(SOFT script CACHE STRING "")
        set(HARD "script saw ${A1}" CACHE STRING "" FORCE)
    "#;
    let cases: [&[&str]; 7] = [
        &["-DA1=x", "-UA*", "-DA2=y"],
        &["-DA1=x", "-DB1=y", "-U[!B]?"],
        &["-DSOFT=flag", "-DHARD=flag", "-DA1=this", "-C", "seed.cmake"],
        &["-USOFT", "-C", "seed.cmake", "-DHARD=flag"],
        &["-DPLACE=sub/../dir"],
        &["-DPLACE:PATH=a\\b/"],
        &["-DA1='padded '", "-DA2=trimmed  "],
    ];
    let project = Project::new(fixture);
    let values = || ["A1", "A2", "B1", "SOFT", "HARD", "PLACE"].map(|name| project.cached(name));
    let expected = cases.map(|args| (project.configure(args).ok(), values()).1);
    fs::remove_dir_all(&project.build).unwrap();
    for (args, expected) in cases.iter().zip(expected) {
        apply(&project, args);
        assert_eq!(values(), expected, "{args:?}");
    }
}

#[test]
fn items_are_added_and_removed_even_from_all() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.20)
        project(lists NONE)
        set(DRIVERS all CACHE STRING "Drivers to build")
        set(known Cpu Gpu Net)
        if(DRIVERS STREQUAL "all")
          set(DRIVERS ${known})
        endif()
        foreach(driver ${DRIVERS})
          add_custom_target(driver_${driver})
        endforeach()
        "#,
    );
    apply(&project, &["--remove", "DRIVERS=Gpu"]);
    assert_cached(&project, &[("DRIVERS", "Cpu;Net")]);
    assert_eq!(apply(&project, &["--remove", "DRIVERS=Gpu"]), "up-to-date");
    project.cmtune(&["write", "--add", "DRIVERS=Gpu", "--remove", "DRIVERS=Cpu"]).ok();
    assert_cached(&project, &[("DRIVERS", "Net;Gpu")]);
    apply(&project, &["--reset", "DRIVERS"]);
    assert_cached(&project, &[("DRIVERS", "all")]);
}

#[test]
fn odd_paths_and_bytes_survive() {
    for (cmake, generator) in toolings() {
        let mut project = Project::with(cmake, SHOWS);
        let source = project.root.join("my sóurce");
        fs::rename(&project.source, &source).unwrap();
        (project.source, project.build) = (source, project.root.join("构建 dir"));
        let mut command = project.command(CMTUNE);
        command.args(["apply", "--build", "-G", generator]).arg(OsStr::from_bytes(b"-DWORD=caf\xe9"));
        Run::of(command.arg("-S").arg(&project.source).arg("-B").arg(&project.build)).ok();
        apply(&project, &["--fresh", "--build"]);
        assert_eq!(fs::read(project.build.join("built.txt")).unwrap(), b"caf\xe9\n");
    }
}

#[test]
fn a_symbolic_link_to_the_build_directory_changes_no_path() {
    let mut project = Project::new(SHOWS);
    apply(&project, &[]);
    let real = std::mem::replace(&mut project.build, project.root.join("link"));
    std::os::unix::fs::symlink(&real, &project.build).unwrap();
    assert_eq!(apply(&project, &[]), "up-to-date");
    assert_eq!(apply(&project, &["-DWORD=linked"]), "configured");
    assert_cached(&project, &[("CMAKE_CACHEFILE_DIR", real.to_str().unwrap())]);
    assert_eq!(built(&project), "linked");
}

#[test]
fn a_relative_path_starts_where_it_was_typed() {
    let project = Project::new(SHOWS);
    project.cmtune(&["write", "-DCMAKE_INSTALL_PREFIX=stage", "-DWORD=a/b"]).ok();
    Run::of(project.command(&project.cmake.path).current_dir(&project.build).arg(".")).ok();
    let prefix = project.root.join("stage");
    assert_cached(&project, &[("CMAKE_INSTALL_PREFIX", prefix.to_str().unwrap()), ("WORD", "a/b")]);
    project.cmtune(&["write", "--reset", "WROD"]).ok().says("did you mean WORD?");
}

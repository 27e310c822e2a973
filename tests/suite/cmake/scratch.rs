//! Scratch runs give CMake's answer and leave both trees alone.

use cmtune::cmake::{Isolation, NeedsPermit};
use cmtune::model::{Cancel, Cancelled, Verdict};

use crate::support::*;

const WRITES: &str = r#"
    cmake_minimum_required(VERSION 3.20)
    project(p C)
    set(OUT "${CMAKE_BINARY_DIR}/generated" CACHE PATH "")
    set(MODE a CACHE STRING "")
    file(WRITE "${OUT}/${MODE}.c" "")
    add_library(made "${OUT}/${MODE}.c")
    message(STATUS "Wrote ${OUT}")
    if(IN_SOURCE)
      file(WRITE "${CMAKE_SOURCE_DIR}/litter" "")
    endif()
    if(DOWNLOAD)
      file(DOWNLOAD "${DOWNLOAD}" "${OUT}/file" STATUS status)
      message(FATAL_ERROR "${status}")
    endif()
"#;

#[test]
fn a_cached_path_into_the_build_directory_is_not_written() {
    for cmake in cmakes() {
        let project = Project::with(cmake, WRITES);
        project.configure(&[]).ok();
        let before = [&project.source, &project.build].map(|tree| Snapshot::of(tree));
        for (isolation, in_source) in
            [(Isolation::Confined, "-DIN_SOURCE=ON"), (Isolation::Unconfined, "-DIN_SOURCE=")]
        {
            let (request, mut lines) = (project.request(&["-DMODE=b", in_source]), Vec::new());
            let outcome = cmake
                .scratch(&request, isolation, &Cancel::default(), &mut |line| lines.push(line.text))
                .unwrap();
            let out = project.build.join("generated").display().to_string();
            assert_eq!((outcome.result, &outcome.unknowns[..]), (Verdict::Ok, &[][..]));
            assert_eq!(lines[0], format!("-- Wrote {out}"));
            assert_eq!(outcome.cache, request.cache);
            assert_eq!(outcome.graph.unwrap().targets[0].sources, [format!("{out}/b.c")]);
            before.iter().for_each(Snapshot::assert_unchanged);
        }
    }
}

#[test]
fn a_new_directory_is_not_made_and_a_download_needs_a_permit() {
    let project = Project::new(&WRITES.replace("p C", "p NONE").replace("add_library", "add_custom_target"));
    let before = Snapshot::of(&project.root);
    let run = |definitions: &[&str], cancel: &Cancel| {
        project.cmake.scratch(&project.request(definitions), Isolation::Confined, cancel, &mut |_| {})
    };
    assert_eq!(run(&[], &Cancel::default()).unwrap().cache["MODE"].value, "a");

    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let url = format!("-DDOWNLOAD=http://{}/file", server.local_addr().unwrap());
    let error = run(&[&url], &Cancel::default()).unwrap_err();
    assert!(error.downcast_ref::<NeedsPermit>().unwrap().0.contains("network"), "{error}");
    assert!(server.accept().is_err());
    before.assert_unchanged();
}

#[test]
fn a_linked_directory_with_an_odd_name_keeps_its_spelling() {
    let mut project =
        Project::new(&WRITES.replace("p C", "p NONE").replace("add_library", "add_custom_target"));
    let real = project.root.join("réal [1]");
    std::fs::create_dir(&real).unwrap();
    project.build = project.root.join("my büild");
    std::os::unix::fs::symlink(&real, &project.build).unwrap();
    assert!(project.run(&[]).shadowed.is_some());
    let before = Snapshot::of(&real);
    for isolation in [Isolation::Confined, Isolation::Unconfined] {
        let request = project.request(&["-DMODE=b"]);
        let outcome = project.cmake.scratch(&request, isolation, &Cancel::default(), &mut |_| {}).unwrap();
        assert!(outcome.cache == request.cache && outcome.graph.is_some() && outcome.shadowed.is_some());
        before.assert_unchanged();
    }
}

#[test]
fn what_a_killed_run_left_behind_is_removed_by_the_next() {
    let project = Project::new("cmake_minimum_required(VERSION 3.20)\nproject(p NONE)");
    let [abandoned, held] = ["a", "b"].map(|name| {
        let directory = project.root.join(format!("tmp/cmtune-scratch-{name}"));
        project.write(directory.join("log"), "");
        std::fs::File::open(&directory).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        directory
    });
    let _lock = cmtune::sys::DirLock::try_acquire(&held).unwrap();
    let arguments = ["verify", "-Ssrc", "-Bbuild"];
    Run::of(project.command(CMTUNE).args(arguments).env("TMPDIR", project.root.join("tmp"))).ok();
    assert!(!abandoned.exists() && held.exists());
}

#[test]
fn a_run_can_be_cancelled() {
    let project =
        Project::new("project(p NONE)\nmessage(STATUS started)\nexecute_process(COMMAND sleep 600)\n");
    for isolation in [Isolation::Confined, Isolation::Unconfined] {
        let cancel = Cancel::default();
        let on_line = &mut |line: cmtune::cmake::Line| {
            if line.text == "-- started" {
                cancel.cancel();
            }
        };
        assert!(
            project
                .cmake
                .scratch(&project.request(&[]), isolation, &cancel, on_line)
                .unwrap_err()
                .is::<Cancelled>()
        );
    }
}

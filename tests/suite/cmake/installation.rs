//! Choosing which CMake to run.

use std::path::Path;

use cmtune::cmake::Cmake;
use cmtune::model::Cache;

use crate::support::*;

#[test]
fn a_build_directory_keeps_its_cmake_unless_another_is_named() {
    let project = Project::with(cmake3(), "project(p NONE)");
    project.configure(&[]).ok();
    assert_eq!(&Cmake::locate(None, &project.cache()).unwrap(), cmake3());
    assert_eq!(&Cmake::locate(Some(&cmake4().path), &project.cache()).unwrap(), cmake4());
}

#[test]
fn a_wrapper_is_seen_through() {
    let project =
        Project::new(&format!("//- wrapper\n#!/bin/sh\nexec '{}' \"$@\"\n", cmake4().path.display()));
    let wrapper = project.source.join("wrapper");
    // A file that was just written is busy while a child of another test holds it open.
    let found = (0..50).find_map(|_| Cmake::locate(Some(&wrapper), &Cache::new()).ok());
    assert_eq!(found.as_ref(), Some(cmake4()));
}

#[test]
fn a_missing_cmake_is_named_with_the_way_out() {
    let mut cache = Cache::new();
    cache.entry("CMAKE_COMMAND".into()).or_default().value = "/gone/bin/cmake".into();
    for (named, cause) in [
        (None, "/gone/bin/cmake, which is gone"),
        (Some("/no/cmake"), "not a program"),
        (Some("false"), "not a working CMake"),
    ] {
        let error = Cmake::locate(named.map(Path::new), &cache).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("--cmake"), "{error}");
    }
}

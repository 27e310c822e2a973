//! Build directories that something else has changed, moved or damaged.

use super::*;

#[test]
fn another_programs_values_are_kept_even_through_a_fresh_configure() {
    let project = Project::new(SHOWS);
    apply(&project, &["-DWORD=mine"]);
    project.configure(&["-DWORD=theirs", "-DPART=ON"]).ok();
    project
        .cmtune(&["apply", "--fresh"])
        .ok()
        .says("another program changed the cache")
        .says("chosen as `mine`");
    assert_cached(&project, &[("WORD", "theirs"), ("PART", "ON")]);
}

#[test]
fn a_copy_is_refused_until_it_is_adopted_and_never_writes_to_the_original() {
    for (cmake, generator) in toolings() {
        let mut project = Project::with(cmake, SHOWS);
        let word = format!("-DWORD={}/inside", project.build.display());
        project.configure(&["-G", generator, "-DPART=ON", &word]).ok();
        Run::of(project.command("cp").args(["-a", "build", "copy"])).ok();
        let original = Snapshot::of(&project.build);
        project.build = project.root.join("copy");
        for command in ["apply", "write", "list"] {
            project.cmtune(&[command]).exits(2).says("was copied from").says("--fresh");
        }
        assert_eq!(apply(&project, &["--fresh"]), "configured");
        assert_eq!(built(&project), format!("{}/inside", project.build.display()));
        assert_cached(&project, &[("PART", "ON")]);
        original.assert_unchanged();
    }
}

#[test]
fn a_moved_tree_is_adopted_with_its_settings() {
    let mut project = Project::new(SHOWS);
    apply(&project, &["-DWORD=mine"]);
    for (directory, name) in [(&mut project.source, "new-src"), (&mut project.build, "new-build")] {
        let old = std::mem::replace(directory, project.root.join(name));
        fs::rename(old, directory).unwrap();
    }
    project.cmtune(&["apply"]).exits(2).says("was moved from");
    assert_eq!(apply(&project, &["--fresh"]), "configured");
    assert_eq!(built(&project), "mine");
    assert!(!project.root.join("build").exists());
}

#[test]
fn recorded_choices_outlive_a_damaged_or_deleted_cache() {
    let project = Project::new(SHOWS);
    apply(&project, &["-DWORD=mine", "-G", "Unix Makefiles"]);
    project.write("../build/CMakeCache.txt", "A:STRING=1\nnot an entry\n");
    project.cmtune(&["apply"]).exits(2).says("CMakeCache.txt:2").says("--fresh");
    apply(&project, &["--fresh"]);
    assert_eq!(built(&project), "mine");
    fs::remove_file(project.build.join("CMakeCache.txt")).unwrap();
    project.cmtune(&["apply"]).ok().says("the cache is gone");
    assert_cached(&project, &[("WORD", "mine"), ("CMAKE_GENERATOR", "Unix Makefiles")]);
}

#[test]
fn records_from_a_newer_cmtune_are_left_alone() {
    let project = Project::new(SHOWS);
    apply(&project, &[]);
    for (record, cause) in [(r#"{"format": 2}"#, "a newer cmtune"), ("{", "is damaged")] {
        project.write("../build/.cmtune/choices.json", record);
        let snapshot = Snapshot::of(&project.build);
        project.cmtune(&["apply", "-DWORD=x"]).exits(2).says(cause);
        snapshot.assert_unchanged();
    }
}

#[test]
fn a_directory_is_run_with_the_cmake_that_made_it() {
    let mut project = Project::with(cmake3(), SHOWS);
    project.configure(&[]).ok();
    project.cmake = cmake4();
    for args in [&["-DWORD=a"][..], &["--fresh"]] {
        apply(&project, args);
        assert_cached(&project, &[("CMAKE_CACHE_MAJOR_VERSION", "3")]);
    }
    assert_eq!(apply(&project, &["--cmake", "cmake"]), "configured");
    assert_cached(&project, &[("CMAKE_CACHE_MAJOR_VERSION", "4"), ("WORD", "a")]);
}

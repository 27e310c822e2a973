//! `cmtune verify`, and the example project.

use crate::support::*;

const OPTIONS: &str = r#"
    cmake_minimum_required(VERSION 3.20)
    project(p NONE)
    option(TOOLS "" ON)
    option(SAMPLES "" ON)
    option(BROKEN "" OFF)
    if(SAMPLES)
      set(TOOLS ON CACHE BOOL "" FORCE)
      add_custom_target(samples)
    endif()
    if(BROKEN)
      message(FATAL_ERROR "No")
    endif()
"#;

#[test]
fn random_cases_are_graded_and_their_findings_checked() {
    let project = Project::new(OPTIONS);
    project.configure(&[]).ok();
    let before = Snapshot::of(&project.build);
    let all = project.cmtune(&["verify", "--flips", "8", "--json"]).ok().json();
    assert_eq!(all["right"], 9, "{all:#}");
    assert!(
        all["cases"]
            .as_array()
            .unwrap()
            .iter()
            .any(|case| case["findings_checked"] != 0 && case["fails"] == false)
    );
    let one = project.cmtune(&["verify", "--case", "5", "--json"]).ok().json();
    assert_eq!(one["cases"][0]["edits"], all["cases"][5]["edits"]);
    before.assert_unchanged();
}

#[test]
fn an_override_in_a_subdirectory_is_borne_out() {
    let fixture = r#"
        cmake_minimum_required(VERSION 3.20)
        project(p NONE)
        add_subdirectory(sub)
        //- sub/CMakeLists.txt
        option(STRICT "" ON)
        option(ALWAYS_STRICT "" OFF)
        if(ALWAYS_STRICT)
          set(STRICT ON)
        endif()
        if(STRICT)
          add_custom_target(lint)
        endif()
    "#;
    for cmake in cmakes() {
        let project = Project::with(cmake, fixture);
        let result = project.cmtune(&["verify", "--json", "-DALWAYS_STRICT=ON", "-DSTRICT=OFF"]).ok().json();
        assert_eq!(result["cases"][0]["findings_checked"], 1);
    }
}

#[test]
fn a_remembered_result_that_differs_counts_as_wrong() {
    let project = Project::new(OPTIONS);
    let verify = || project.cmtune(&["verify", "--remember", "results"]);
    verify().ok().says("CMake does as predicted");
    verify().ok();
    project.write("CMakeLists.txt", OPTIONS.replace("(samples)", "(renamed)"));
    verify().exits(1).says("+ target samples").says("1 wrong");
}

#[test]
fn the_example_is_predicted_and_its_presets_hold() {
    let project = Project::new("");
    let example = repository().join("examples/prism");
    let before = Snapshot::of(&example);
    let cmtune =
        |args: &[&str]| Run::of(project.command(CMTUNE).args(args).arg("-S").arg(&example).arg("-Bbuild"));
    cmtune(&["check", "-DPRISM_BUILD_TOOLS=OFF"]).exits(1).says("PRISM_BUILD_SAMPLES");
    cmtune(&["check", "--preset", "embedded"]).ok();
    cmtune(&["apply", "--preset", "ci", "--preset", "no-gpu", "--build"]).ok();
    let parts =
        Run::of(&mut project.command(project.build.join("tools/prism-info"))).ok().says("driver tiled");
    assert!(!parts.stdout.contains("vulkan"));
    cmtune(&["verify", "--flips", "3"]).ok().says("4 right");
    before.assert_unchanged();
}

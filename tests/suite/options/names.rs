//! Unknown names, undeclared inputs, wrong types and groups.

use serde_json::json;

use super::*;

const TOOL: &str = r#"
    cmake_minimum_required(VERSION 3.22)
    project(tool NONE)
    option(TOOL_OPTION__USE_SPIRV_HEADERS "" OFF)
    option(TOOL_OPTION__DOCS "" OFF)
    message(STATUS "TOOL_OPTION__USE_SPRIV_HEADERS is no more")
    if(TOOL_OPTION__DOCS)
      add_subdirectory(docs)
    endif()
    macro(check_mode variable)
      set(SOURCE_NAME Source)
      if(${variable} AND NOT (${variable} MATCHES "^(${SOURCE_NAME}|Prebuilds)$"))
        message(FATAL_ERROR "bad mode")
      endif()
    endmacro()
    check_mode(TOOL_OPTION__IR_MODE)
    if(TOOL_OPTION__ZIP_MODE STREQUAL "Prebuilds")
    endif()
    function(helper)
      cmake_parse_arguments(ARG "" "NAME" "" ${ARGN})
      if(ARG_NAME OR WIN32 OR local_thing)
      endif()
    endfunction()
    helper()
    if(WIN32)
      set(TOOL_IS_WINDOWS ON)
    endif()
    if(TOOL_IS_WINDOWS)
    endif()
    add_custom_target(bundle DEPENDS ${TOOL_EXTRA_OBJECTS})
    //- docs/CMakeLists.txt
    option(TOOL_DOCS_PDF "" OFF)
"#;

#[test]
fn a_misspelt_name_is_an_error_with_the_right_one() {
    let project = Project::new(TOOL);
    let finding = only_error(&project, &["-DTOOL_OPTION__USE_SPRIV_HEADERS=ON"], "unknown-option");
    let fix = json!({"TOOL_OPTION__USE_SPRIV_HEADERS": null, "TOOL_OPTION__USE_SPIRV_HEADERS": "ON"});
    assert_eq!((&finding["suggestion"], &finding["fix"]), (&json!("TOOL_OPTION__USE_SPIRV_HEADERS"), &fix));
    assert_eq!(
        only_error(&project, &["-DCMAKE_BUILD_TYP:STRING=Debug"], "unknown-option")["suggestion"],
        "CMAKE_BUILD_TYPE"
    );

    project.configure(&["-DTOOL_OPTION__USE_SPRIV_HEADERS=ON"]).ok();
    let left = problems(&project, &[], 0);
    assert_eq!([&left[0]["severity"], &left[0]["code"]], ["warning", "unknown-option"]);
}

#[test]
fn names_that_cmake_or_unreached_code_knows_are_no_errors() {
    for cmake in cmakes() {
        let project = Project::with(cmake, TOOL);
        let known =
            ["-DCMAKE_CXX_COMPILER_LAUNCHER=ccache", "-DBUILD_SHARED_LIBS=ON", "-DCMAKE_CUDA_FLAGS_DEBUG=-g"];
        assert_eq!(all_findings(&project, &known, 0).len(), 0);
        let found = all_findings(&project, &["-DTOOL_DOCS_PDF=ON"], 0);
        assert_eq!([&found[0]["severity"], &found[0]["code"]], ["note", "unknown-option"]);
        assert_eq!(line_of(&found[0]), "option(TOOL_DOCS_PDF \"\" OFF)");
    }
}

#[test]
fn variables_that_are_only_read_are_offered_without_the_noise() {
    let project = Project::new(TOOL);
    let list = project.cmtune(&["list", "--json"]).ok().json();
    let offered = list["options"].as_array().unwrap().iter();
    let offered = offered.filter(|row| row["standing"] == "undeclared" && row["advanced"] == false);
    let names: Vec<_> = offered.map(|row| &row["name"]).collect();
    assert_eq!(names, ["TOOL_EXTRA_OBJECTS", "TOOL_OPTION__IR_MODE", "TOOL_OPTION__ZIP_MODE"]);
    for mode in ["TOOL_OPTION__IR_MODE", "TOOL_OPTION__ZIP_MODE"] {
        assert_eq!(option(&project, &[], mode)["choices"], json!(["Source", "Prebuilds"]));
    }
    assert_clean(&project, &["-DTOOL_OPTION__IR_MODE=Source", "-DTOOL_OPTION__ZIP_MODE=Source"]);
}

#[test]
fn a_boolean_takes_only_booleans_and_a_toolchain_must_exist() {
    let project = Project::new(TOOL);
    assert_eq!(only_error(&project, &["-DTOOL_OPTION__DOCS=Of"], "invalid-value")["suggestion"], "OFF");
    assert_clean(&project, &["-DTOOL_OPTION__DOCS=yes"]);
    let found = problems(&project, &["-DCMAKE_PREFIX_PATH=/no/such/prefix"], 0);
    assert_eq!(found[0]["code"], "invalid-value");
    assert_eq!(problems(&project, &["--toolchain", "/no/such.cmake"], 1)[0]["code"], "invalid-value");
}

#[test]
fn the_projects_own_options_come_first() {
    let project = Project::new(ENGINE);
    let list = project.cmtune(&["list", "--json"]).ok().json();
    let mut groups: Vec<_> = list["options"].as_array().unwrap().iter().map(|row| &row["group"]).collect();
    groups.dedup();
    assert_eq!(groups, ["engine", "ENG_BUILD", "ENG_DRIVER", "Read but not declared", "CMake", "ir"]);

    project.configure(&["-DIR_ASSERTS=ON"]).ok();
    let changed = project.cmtune(&["list", "--changed", "--json"]).ok().json();
    assert_eq!(
        changed["options"].as_array().unwrap().iter().map(|row| &row["name"]).collect::<Vec<_>>(),
        ["IR_ASSERTS"]
    );
    let run = project.cmtune(&["list", "samples"]).ok().says("ENG_BUILD_SAMPLES");
    assert!(!run.stdout.contains("ENG_DRIVERS"));
}

#[test]
fn the_projects_warnings_are_passed_on_without_their_control_characters() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.22)
        project(app NONE)
        string(ASCII 27 escape)
        message(WARNING "old${escape}[2J")
        message(AUTHOR_WARNING "for the authors")
        "#,
    );
    assert_eq!(problems(&project, &[], 0).len(), 1);
    assert!(!project.cmtune(&["check"]).ok().says("warning[project-warning]: old").stdout.contains('\x1b'));
}

//! Code that CMake rejects is predicted to fail at the same line.

use cmtune::model::Verdict;

use super::fixture;
use crate::support::*;

#[test]
fn faulty_commands_fail_where_cmake_fails() {
    for code in [
        "no_such_command()",
        "if(a b)\nendif()",
        "if(${unset} STREQUAL x)\nendif()",
        "set(x \"${a b}\")",
        "list(GET CMAKE_VERSION 3 x)",
        "math(EXPR x 1/0)",
        "string(REGEX REPLACE a \"\\\\q\" x a)",
        "include(missing)",
        "add_subdirectory(missing)",
        "function(f a)\nendfunction()\nf()",
        "message(SEND_ERROR first)\nmessage(STATUS \"goes on\")",
        "add_library(a INTERFACE)\nadd_library(a INTERFACE)",
        "add_library(a INTERFACE)\ntarget_link_libraries(a PRIVATE m)",
        "add_library(a INTERFACE)\nadd_library(b ALIAS a)\nset_property(TARGET b PROPERTY X 1)",
        "target_link_libraries(missing m)",
        "get_target_property(x missing TYPE)",
        "add_custom_target(all)",
        "add_custom_command(TARGET missing POST_BUILD COMMAND true)",
        "install(TARGETS missing)",
        "add_custom_target(t BYPRODUCTS made)",
        "add_library(a INTERFACE)\nexport(TARGETS a FILE a.cmake)\nexport(TARGETS a FILE a.cmake)",
        "add_library(a INTERFACE)\ntarget_sources(a INTERFACE FILE_SET HEADERS)\ninstall(TARGETS a EXPORT e)",
        "add_test(NAME t COMMAND a)\nadd_test(NAME t COMMAND b)",
        "find_package(Missing REQUIRED)",
        "find_program(TOOL no-such-tool REQUIRED)",
    ] {
        for cmake in cmakes() {
            let answer = Project::with(cmake, &fixture(code)).assert_step(&[]);
            assert_eq!(answer.outcome.result, Verdict::Fails, "{code}");
        }
    }
}

/// CMake gives this error without a place.
#[test]
fn a_source_date_that_is_no_number_fails() {
    let project = Project::new(&fixture("set(ENV{SOURCE_DATE_EPOCH} soon)\nstring(TIMESTAMP x)"));
    assert_eq!([project.predict(&[]).outcome.result, project.run(&[]).result], [Verdict::Fails; 2]);
}

#[test]
fn a_top_file_without_a_version_fails_unless_it_is_short_and_simple() {
    let long = format!("project(p NONE)\n{}", "if(a)\nelse()\nendif()\n".repeat(10));
    for code in [
        "project(p NONE)\nif(a)\nset(b 1)\nendif()",
        &long,
        "project(p NONE)\nadd_custom_target(t)",
        "project(p NONE)\ncmake_policy(VERSION 3.20)",
        "cmake_minimum_required(VERSION 2.4.4)\nproject(p NONE)",
    ] {
        assert_predicts(code, &[]);
    }
}

#[test]
fn an_include_without_a_policy_scope_must_still_pop_what_it_pushes() {
    for code in ["cmake_policy(PUSH)", "cmake_policy(POP)"] {
        let top = fixture("cmake_policy(PUSH)\ninclude(./a.cmake NO_POLICY_SCOPE)\ncmake_policy(POP)");
        for cmake in cmakes() {
            let project = Project::with(cmake, &top);
            project.write("a.cmake", code);
            let results = [project.predict(&[]).outcome.result, project.run(&[]).result];
            assert_eq!(results, [Verdict::Fails; 2], "{code}");
        }
    }
}

#[test]
fn a_directory_is_generated_with_the_policies_that_its_parent_ends_with() {
    let set = |status| format!("cmake_policy(SET CMP0115 {status})\n");
    for (before, inside, after, result) in [
        (set("OLD"), String::new(), set("NEW"), Verdict::Fails),
        (set("NEW"), String::new(), set("OLD"), Verdict::Ok),
        (set("NEW"), format!("macro(m)\n{}endmacro()\nm()\n", set("OLD")), set("NEW"), Verdict::Ok),
        (
            set("OLD"),
            format!("cmake_policy(PUSH)\n{}cmake_policy(POP)\n", set("OLD")),
            set("NEW"),
            Verdict::Fails,
        ),
    ] {
        for cmake in cmakes() {
            let project = Project::with(cmake, &fixture(&format!("{before}add_subdirectory(sub)\n{after}")));
            project.write("sub/CMakeLists.txt", format!("{inside}add_custom_target(t SOURCES header)"));
            project.write("sub/header.h", "");
            assert_eq!(project.assert_step(&[]).outcome.result, result, "{before}{inside}{after}");
        }
    }
}

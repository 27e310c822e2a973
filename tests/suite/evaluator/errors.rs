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

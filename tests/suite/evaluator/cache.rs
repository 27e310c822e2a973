//! How declarations, normal variables and the user's values meet in the cache.

use super::fixture;
use crate::support::*;

const DECLARATIONS: &str = r#"
include(CMakeDependentOption)
set(SHADOWED_OPTION ON)
option(SHADOWED_OPTION "" OFF)
set(SHADOWED_ENTRY normal)
set(SHADOWED_ENTRY cached CACHE STRING "")
option(PLAIN "" 2)
set(DIRECTORY "a\\b/" CACHE PATH "")
set(COUNTER "${COUNTER}x" CACHE INTERNAL "")
set(FORCED "one;two" CACHE STRING "" FORCE)
set_property(CACHE FORCED APPEND PROPERTY STRINGS one two)
mark_as_advanced(FORCED NEVER_DECLARED)
cmake_dependent_option(DEPENDENT "" ON "PLAIN;NOT DIRECTORY STREQUAL x" OFF)
unset(REMOVED CACHE)
get_property(type CACHE PLAIN PROPERTY TYPE)
show(SHADOWED_OPTION SHADOWED_ENTRY PLAIN DIRECTORY COUNTER DEPENDENT REMOVED NEVER_DECLARED type)
"#;

#[test]
fn entries_follow_the_policies_from_run_to_run() {
    for version in ["3.10", "3.25"] {
        let code = fixture(DECLARATIONS).replace("VERSION 3.25", &format!("VERSION {version}"));
        for cmake in cmakes() {
            let project = Project::with(cmake, &code);
            project.assert_step(&["-DPLAIN=yes", "-DCOUNTER=given", "-DREMOVED=1", "-DDIRECTORY=/x/../y"]);
            project.assert_step(&["-DPLAIN=OFF", "-DFORCED=mine", "-DSHADOWED_OPTION=OFF"]);
            project.assert_step(&["-DPLAIN=ON"]);
        }
    }
}

#[test]
fn a_failed_configure_keeps_what_was_declared_before_it() {
    assert_predicts(&fixture("option(EARLY \"\" ON)\nmessage(FATAL_ERROR stop)\noption(LATE \"\" ON)"), &[]);
}

//! The evaluator against real CMake.

mod cache;
mod errors;
mod find;
mod journal;
mod language;
mod limits;
mod properties;
mod random;
mod reuse;
mod unknowns;

use crate::support::assert_predicts;

/// `show(names...)` prints variables, telling an empty one from an unset one.
const HEAD: &str = r#"cmake_minimum_required(VERSION 3.25)
project(p NONE)
function(show)
  foreach(_shown IN LISTS ARGV)
    if(DEFINED ${_shown})
      message(STATUS "${_shown}=<${${_shown}}>")
    else()
      message(STATUS "${_shown} is unset")
    endif()
  endforeach()
endfunction()
"#;

fn fixture(code: &str) -> String {
    format!("{HEAD}{code}")
}

#[track_caller]
fn assert_code(code: &str) {
    assert_predicts(&fixture(code), &[]);
}

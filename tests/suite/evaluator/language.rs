//! Syntax, scopes, calls and the commands that work on text.

use super::{assert_code, fixture};
use crate::support::*;

#[test]
fn arguments_are_split_and_escaped() {
    assert_code(
        r#"
set(list a "b;c" [=[d;${e}]=] f\;g "[h;i]" "" -DX="1 2" $(MAKE) \t)
set(name list)
foreach(item ${list} "${${name}}" x${list}y)
  message(STATUS "<${item}> line ${CMAKE_CURRENT_LIST_LINE}")
endforeach()
set(ENV{WORD} "a b") #[[ a bracket
comment ]]
set(long "one \
two $ENV{WORD} $CACHE{name} \${name} @name@")
show(long)
"#,
    );
}

#[test]
fn a_file_with_crlf_and_a_bom_reads_like_a_clean_one() {
    let code = fixture("set(text \"a\nb\" [[c\nd]])\nstring(LENGTH \"${text}\" length)\nSHOW(length)\n");
    for cmake in cmakes() {
        let project = Project::with(cmake, "");
        project.write("CMakeLists.txt", format!("\u{feff}{}", code.replace('\n', "\r\n")));
        project.assert_step(&[]);
    }
}

#[test]
fn macros_paste_their_arguments() {
    assert_code(
        r#"
set(inner value)
macro(paste first second)
  message(STATUS "${first}|${${first}}|${ARGC}|${ARGV}|${ARGN}|${ARGV2}|${ARGV7}|\${inner}")
  if(first)
    message(STATUS "a parameter is no variable")
  endif()
endmacro()
paste(inner "a;b" c)
paste(second inner)
macro(echo text)
  message(STATUS "${text}")
endmacro()
echo("\${inner} \\\\ \\t")
macro(define name)
  function(${name})
    message(STATUS "${name} got ${ARGV}")
  endfunction()
endmacro()
define(made)
made(1 2)
macro(leave)
  break()
endmacro()
foreach(i RANGE 3)
  message(STATUS "pass ${i}")
  leave()
endforeach()
"#,
    );
}

#[test]
fn scopes_end_and_propagate() {
    assert_code(
        r#"
set(a outer)
set(b outer)
function(inner)
  set(a inner PARENT_SCOPE)
  unset(b PARENT_SCOPE)
  show(a b CMAKE_CURRENT_FUNCTION)
endfunction()
function(middle)
  inner()
  show(a b)
  block(PROPAGATE c)
    set(c block)
    set(d block)
  endblock()
  block()
    set(e returned)
    return(PROPAGATE e)
  endblock()
endfunction()
middle()
show(a b c d e)
add_subdirectory(sub)
set(a later)
get_directory_property(seen DIRECTORY sub DEFINITION a)
get_directory_property(own DIRECTORY sub DEFINITION own)
show(seen own up)
foreach(x y IN ZIP_LISTS a missing)
  show(x y)
endforeach()
show(x)
cmake_language(DEFER CALL show a)
cmake_language(EVAL CODE "set(a evaluated)")
function(show)
  _show(${ARGV} b)
endfunction()
//- sub/CMakeLists.txt
set(own sub)
set(up sub PARENT_SCOPE)
include(${CMAKE_CURRENT_LIST_DIR}/once.cmake)
include(once.cmake)
//- sub/once.cmake
include_guard()
show(CMAKE_CURRENT_LIST_FILE CMAKE_PARENT_LIST_FILE CMAKE_CURRENT_BINARY_DIR)
"#,
    );
}

#[test]
fn keywords_are_parsed() {
    assert_code(
        r#"
function(parse)
  cmake_parse_arguments(A "ON;OFF" "ONE;NONE" "MANY" ${ARGN})
  cmake_parse_arguments(PARSE_ARGV 0 B "ON;OFF" "ONE;NONE" "MANY")
  foreach(p A B)
    show(${p}_ON ${p}_OFF ${p}_ONE ${p}_NONE ${p}_MANY ${p}_UNPARSED_ARGUMENTS ${p}_KEYWORDS_MISSING_VALUES)
  endforeach()
endfunction()
parse(stray ON ONE 1 2 MANY "a;b" "" c NONE MANY d ONE 3)
parse()
"#,
    );
}

#[test]
fn text_commands_give_what_cmake_gives() {
    assert_code(
        r##"
math(EXPR a "(1 + 2) * -3 % 5 << 2 | 0x10 ^ ~7" OUTPUT_FORMAT HEXADECIMAL)
string(REPLACE aa "<>" b "aaab aa a")
string(SHA256 b2 "text")
string(UUID c NAMESPACE 6ba7b810-9dad-11d1-80b4-00c04fd430c8 NAME x TYPE SHA1)
string(GENEX_STRIP "a;$<1:$<2>>;b$<3" d)
string(MAKE_C_IDENTIFIER "1a-b" e)
string(CONFIGURE "#cmakedefine a @a@\n#  cmakedefine01 z\n\${e} @no@" f)
string(JSON g SET [[{"b": [1, 2], "a": {"c": null}}]] a d [["x"]])
string(JSON h ERROR_VARIABLE ignored GET "${g}" a missing)
separate_arguments(i UNIX_COMMAND [[a "b c" 'd\'' e\ f "g;h"]])
separate_arguments(j WINDOWS_COMMAND [[a "b c" d\\\"e f\g]])
set(k v10 v9 V1 v010 v09)
list(SORT k COMPARE NATURAL ORDER DESCENDING)
list(TRANSFORM k REPLACE "v([0-9])" "\\1-" FOR 1 3 OUTPUT_VARIABLE l)
set(ENV{SOURCE_DATE_EPOCH} 1234567890)
string(TIMESTAMP m "%Y-%m-%d %H:%M:%S %a %b %j %U %%" UTC)
show(a b b2 c d e f g h i j k l m)
"##,
    );
}

#[test]
fn old_policies_change_the_language() {
    let code = r#"cmake_minimum_required(VERSION 3.0)
project(p NONE)
set(word other)
if("word" STREQUAL "other")
  set(text "quoted words are variables, and so is @word@")
  message(STATUS ${text})
endif()
foreach(word 1)
endforeach()
foreach(unset 1)
endforeach()
if(DEFINED unset)
  message(STATUS "a loop variable stays defined")
endif()
function(sets_policy)
  cmake_policy(SET CMP0057 NEW)
endfunction()
sets_policy()
cmake_policy(GET CMP0057 status)
message(STATUS "<${status}> ${word}")
"#;
    Project::with(cmake3(), code).assert_step(&[]);
    Project::with(cmake4(), code).assert_step(&["-DCMAKE_POLICY_VERSION_MINIMUM=3.5"]);
}

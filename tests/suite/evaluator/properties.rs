//! What targets, directories and sources report about themselves.

use super::fixture;
use crate::support::*;

#[test]
fn properties_read_back_as_in_cmake() {
    let code = r#"
enable_language(C)
function(show_target target)
  foreach(property IN LISTS ARGN)
    get_target_property(${property} ${target} ${property})
    show(${property})
  endforeach()
endfunction()
set(CMAKE_C_STANDARD 11)
define_property(TARGET PROPERTY TEAM INHERITED BRIEF_DOCS a FULL_DOCS b)
set_property(GLOBAL PROPERTY TEAM everyone)
add_compile_options(-g)
add_definitions(-DONE=1 -Wall)
add_library(base STATIC a.c)
include_directories(include)
add_library(ns::base ALIAS base)
target_link_libraries(base PRIVATE m debug dl PUBLIC "$<$<BOOL:1>:rt>" INTERFACE pthread)
target_include_directories(base BEFORE PUBLIC first)
target_compile_definitions(base PRIVATE -DTWO THREE)
set_property(TARGET base APPEND_STRING PROPERTY LINK_FLAGS " -s")
add_subdirectory(sub)
show_target(ns::base ALIASED_TARGET TYPE SOURCES LINK_LIBRARIES INTERFACE_LINK_LIBRARIES INCLUDE_DIRECTORIES
  COMPILE_DEFINITIONS COMPILE_OPTIONS C_STANDARD LINK_FLAGS TEAM INSTALL_RPATH IMPORTED LINK_OPTIONS SOURCE_DIR)
if(TARGET local OR NOT TARGET promoted)
  message(STATUS "imported targets have the wrong scope")
endif()
show_target(promoted LOCATION IMPORTED_GLOBAL)
foreach(property BUILDSYSTEM_TARGETS SUBDIRECTORIES COMPILE_DEFINITIONS INCLUDE_DIRECTORIES LINK_OPTIONS TEAM)
  get_property(${property} DIRECTORY PROPERTY ${property})
  show(${property})
endforeach()
add_custom_command(OUTPUT made.c COMMAND true)
set_source_files_properties(a.c PROPERTIES COMPILE_FLAGS -O1)
get_source_file_property(flags ${CMAKE_CURRENT_SOURCE_DIR}/a.c COMPILE_FLAGS)
get_source_file_property(generated ${CMAKE_CURRENT_BINARY_DIR}/made.c GENERATED)
get_source_file_property(language a.c LANGUAGE)
show(flags generated language)
//- a.c
//- sub/b.c
//- sub/CMakeLists.txt
add_library(local UNKNOWN IMPORTED)
add_library(promoted SHARED IMPORTED)
set_target_properties(promoted PROPERTIES IMPORTED_GLOBAL ON IMPORTED_CONFIGURATIONS RELEASE IMPORTED_LOCATION_RELEASE /x.so)
target_sources(base PRIVATE b.c)
"#;
    assert_predicts(&fixture(code), &[]);
}

#[test]
fn a_remembered_outcome_is_judged_like_a_new_one() {
    let code = "enable_language(C)\nadd_library(a a.c)\nadd_library(b a.c)\ntarget_link_libraries(a PUBLIC b m)\n//- a.c\n";
    let project = Project::new(&fixture(code));
    let memory = project.root.join("memory");
    for _ in 0..2 {
        let verdict =
            project.cmtune(&["verify", "--json", "--remember", memory.to_str().unwrap()]).ok().json();
        assert_eq!(verdict["right"], 1);
    }
}

#[test]
fn a_system_directory_marks_its_targets_and_repeated_interface_links_stay_interface_links() {
    assert_predicts(
        "cmake_minimum_required(VERSION 3.25)
project(p C)
add_subdirectory(sub SYSTEM)
get_target_property(system inner SYSTEM)
get_property(directory DIRECTORY sub PROPERTY SYSTEM)
message(STATUS \"${system} ${directory}\")
add_library(far INTERFACE IMPORTED)
add_library(near INTERFACE)
target_link_libraries(far INTERFACE inner inner)
target_link_libraries(near INTERFACE far far)
add_library(user sub/a.c)
target_link_libraries(user PRIVATE near)
//- sub/CMakeLists.txt
add_library(inner a.c)
//- sub/a.c
int a;",
        &[],
    );
}

#[test]
fn lists_set_to_nothing_and_sources_named_without_their_extension() {
    assert_predicts(
        r#"cmake_minimum_required(VERSION 3.20)
project(p C)
set_property(DIRECTORY PROPERTY COMPILE_OPTIONS "")
foreach(name INCLUDE_DIRECTORIES COMPILE_OPTIONS LINK_LIBRARIES INTERFACE_LINK_LIBRARIES SOURCES INTERFACE_SOURCES OWN)
  add_library(l${name} a.c)
  get_property(at_first TARGET l${name} PROPERTY ${name} SET)
  set_property(TARGET l${name} PROPERTY ${name} "")
  get_property(emptied TARGET l${name} PROPERTY ${name} SET)
  set_property(TARGET l${name} APPEND PROPERTY ${name} ${CMAKE_SOURCE_DIR}/a.c)
  get_property(value TARGET l${name} PROPERTY ${name})
  message(STATUS "${name} ${at_first} ${emptied} ${value}")
endforeach()
add_library(some a.c b.c c.c)
set_source_files_properties(b c.c PROPERTIES HEADER_FILE_ONLY ON)
get_source_file_property(value c HEADER_FILE_ONLY)
message(STATUS ${value})
//- a.c
//- b.c
//- c.c"#,
        &[],
    );
}

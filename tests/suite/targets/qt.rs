//! AUTOMOC, AUTOUIC and AUTORCC, with a script standing in for Qt's tools.

use cmtune::model::{EdgeKind, Verdict};

use super::rejected::assert_cases_in;
use crate::support::*;

const PROJECT: &str = r#"cmake_minimum_required(VERSION 3.20)
project(widgets CXX)
macro(find_qt major minor)
  set(Qt${major}Core_VERSION_MAJOR ${major})
  set(Qt${major}Core_VERSION_MINOR ${minor})
  add_library(Qt${major}::Core INTERFACE IMPORTED)
  set_target_properties(Qt${major}::Core PROPERTIES
    INTERFACE_QT_MAJOR_VERSION ${major} COMPATIBLE_INTERFACE_STRING QT_MAJOR_VERSION)
  foreach(tool ${ARGN})
    add_executable(Qt${major}::${tool} IMPORTED)
    set_property(TARGET Qt${major}::${tool} PROPERTY IMPORTED_LOCATION ${CMAKE_SOURCE_DIR}/tool)
  endforeach()
endmacro()
function(find_qt_privately)
  find_qt(${ARGN})
endfunction()
set(CMAKE_AUTOMOC ON)
set(CMAKE_AUTOUIC ON)
set(CMAKE_AUTORCC ON)
add_library(lib STATIC a.cpp)
include(case.cmake)
//- tool
#!/bin/sh
case $1 in
  -h) echo "Options: --list" ;;
  --version) echo "moc 6.4.2" ;;
  --list) grep -q RCC "$2" ;;
esac
//- a.cpp
//- form.ui
//- broken.qrc
//- icons.qrc
<RCC/>
//- sub/icons.qrc
<RCC/>
//- sub/CMakeLists.txt
add_library(inner SHARED ../a.cpp icons.qrc ../icons.qrc)
//- case.cmake
"#;

const EVERYTHING: &str = "find_qt(${MAJOR} ${MINOR} moc uic rcc)
add_subdirectory(sub)
add_custom_command(OUTPUT made.qrc COMMAND true)
configure_file(icons.qrc deep/er/copied.qrc)
add_executable(app a.cpp form.ui icons.qrc sub/icons.qrc made.qrc broken.qrc ${CMAKE_BINARY_DIR}/deep/er/copied.qrc)
set_property(SOURCE broken.qrc PROPERTY SKIP_AUTORCC ON)
add_library(objects OBJECT a.cpp)
set_property(TARGET objects PROPERTY AUTOGEN_BUILD_DIR ${CMAKE_BINARY_DIR}/elsewhere)
add_library(only_moc STATIC)
add_library(unity STATIC a.cpp icons.qrc)
set_target_properties(unity PROPERTIES UNITY_BUILD ON AUTOGEN_BETTER_GRAPH_MULTI_CONFIG ON)
target_link_libraries(app lib objects Qt${MAJOR}::Core)
add_custom_target(first)
set_property(TARGET app PROPERTY AUTOGEN_TARGET_DEPENDS first)
add_custom_target(later)
add_dependencies(later app_autogen app_arcc_made)
";

#[test]
fn generated_sources_are_predicted() {
    let fixture = format!("{PROJECT}{EVERYTHING}");
    assert_predicts(&fixture, &["-DMAJOR=6", "-DMINOR=4"]);
    assert_predicts(&fixture, &["-DMAJOR=5", "-DMINOR=9", "-DCMAKE_GENERATOR:INTERNAL=Unix Makefiles"]);
    assert_predicts(&fixture, &["-DMAJOR=5", "-DMINOR=15", "-DCMAKE_GENERATOR:INTERNAL=Ninja Multi-Config"]);
}

#[test]
fn a_target_waits_for_what_its_helper_waits_for() {
    let outcome =
        Project::new(&format!("{PROJECT}{EVERYTHING}")).predict(&["-DMAJOR=6", "-DMINOR=4"]).outcome;
    assert_eq!(outcome.result, Verdict::Ok);
    let graph = outcome.graph.as_ref().unwrap();
    let order = graph[graph.find("app").unwrap()].edges.iter().filter(|edge| edge.kind == EdgeKind::Order);
    assert_eq!(order.map(|edge| &*edge.name).collect::<Vec<_>>(), ["first"]);
}

#[test]
fn missing_tools_bad_resources_and_cycles() {
    assert_cases_in(
        PROJECT,
        &[],
        r#"
        target_sources(lib PRIVATE broken.qrc) => ok
        find_qt(6 4 moc rcc) => ok
        find_qt_privately(6 4 moc rcc) target_link_libraries(lib Qt6::Core) => ok
        find_qt_privately(6 4 moc rcc) => ok
        set_property(TARGET lib PROPERTY AUTOMOC_EXECUTABLE /no/such) => ok
        find_qt(6 4 rcc) => needs Qt6::moc
        find_qt(6 4) find_qt(5 15 moc rcc) target_link_libraries(lib Qt5::Core) => ok
        find_qt(6 4 moc rcc) find_qt(5 15 moc rcc) target_link_libraries(lib Qt5::Core Qt6::Core) => QT_MAJOR_VERSION
        find_qt(6 4 moc rcc) set_property(TARGET Qt6::moc PROPERTY IMPORTED_LOCATION /no/such) => does not exist
        find_qt(6 4 moc rcc) set_property(TARGET Qt6::moc PROPERTY IMPORTED_LOCATION ${CMAKE_SOURCE_DIR}/a.cpp) => does not run
        find_qt(6 4 moc rcc) target_sources(lib PRIVATE broken.qrc) => rcc cannot read
        find_qt(6 4 moc rcc) set_property(TARGET lib PROPERTY AUTOMOC_DEPEND_FILTERS odd) => pairs
        add_custom_target(t) add_dependencies(t lib_autogen) => lib_autogen
        find_qt(6 4 moc rcc) add_custom_target(t) add_dependencies(t lib_autogen_timestamp_deps) => ok
        find_qt(6 4 moc rcc) set(CMAKE_GLOBAL_AUTOGEN_TARGET ON) add_custom_target(t) add_dependencies(t autogen) => ok
        find_qt(6 4 moc rcc) add_library(b STATIC a.cpp) target_link_libraries(b lib) target_link_libraries(lib b) => ok
        find_qt(6 4 moc rcc) add_library(b STATIC a.cpp) target_link_libraries(b lib) add_dependencies(lib b) => cycle
        find_qt(6 4 moc rcc) add_library(b STATIC a.cpp) target_link_libraries(b lib) add_dependencies(lib b_autogen) => cycle
        find_qt(6 4 moc rcc) set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF) add_library(b STATIC a.cpp) target_link_libraries(b lib) add_dependencies(lib b_autogen) => ok
    "#,
    );
}

//! The graphs of projects that generate, against real CMake.

use std::sync::Arc;

use cmtune::model::{EdgeKind, Graph, Outcome, Verdict};

use crate::support::*;

pub const FILES: &str = "
//- a.c
int a(void) { return 0; }
//- b.c
int b(void) { return 0; }
//- c.cpp
int c() { return 0; }
//- main.c
int main(void) { return 0; }
//- a.h
//- sub/s.h
//- template.c
//- sub/s.c
int s(void) { return 0; }
";

/// Asserts that both releases configure as predicted, down to file names and link options.
#[track_caller]
fn assert_graph(fixture: &str, definitions: &[&str]) -> Arc<Graph> {
    let graphs = cmakes().map(|cmake| {
        let project = Project::with(cmake, &format!("{fixture}{FILES}"));
        let predicted = project.assert_step(definitions).outcome;
        assert_eq!(predicted.result, Verdict::Ok, "{:#?}", predicted.errors().collect::<Vec<_>>());
        let real = cmtune::cmake::current_outcome(&project.build).unwrap().unwrap();
        assert_eq!(details(&predicted), details(&real), "CMake {}", cmake.version);
        predicted.graph.clone().unwrap()
    });
    graphs[1].clone()
}

fn details(outcome: &Outcome) -> Vec<String> {
    let built = outcome.graph.as_ref().unwrap().targets.iter().filter(|target| target.artifact.is_some());
    let mut lines: Vec<_> = built
        .map(|target| {
            let mut options = target.link_options.clone();
            options.sort();
            format!("{} {:?} {:?} {options:?}", target.name, target.artifact, target.declared)
        })
        .collect();
    lines.sort();
    lines
}

fn edges(graph: &Graph, name: &str, kind: EdgeKind) -> Vec<String> {
    let edges = graph[graph.find(name).unwrap()].edges.iter().filter(|edge| edge.kind == kind);
    edges.map(|edge| edge.name.to_string()).collect()
}

#[test]
fn links_of_every_kind() {
    let graph = assert_graph(
        r#"cmake_minimum_required(VERSION 3.24)
project(links C CXX)
add_library(base STATIC a.c)
add_library(ns::base ALIAS base)
add_library(headers INTERFACE)
add_library(cxx STATIC c.cpp)
add_library(ring1 STATIC a.c)
add_library(ring2 STATIC b.c)
target_link_libraries(ring1 PRIVATE ring2 m -pthread)
target_link_libraries(ring2 PUBLIC ring1 INTERFACE headers)
add_library(outside UNKNOWN IMPORTED)
set_target_properties(outside PROPERTIES IMPORTED_CONFIGURATIONS Other IMPORTED_LOCATION_OTHER /opt/liboutside.a
  INTERFACE_LINK_LIBRARIES "dl;$<LINK_ONLY:rt>;$<$<CONFIG:Debug>:util>" INTERFACE_LINK_OPTIONS -Wl,--as-needed)
add_library(unused INTERFACE)
target_link_libraries(unused INTERFACE never::linked)
add_library(typed INTERFACE)
target_link_libraries(typed INTERFACE "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:for_programs>")
add_library(for_programs INTERFACE)
target_sources(for_programs INTERFACE ${CMAKE_SOURCE_DIR}/b.c)
add_library(injects INTERFACE)
set_target_properties(injects PROPERTIES INTERFACE_LINK_LIBRARIES_DIRECT "base;ring1" INTERFACE_LINK_LIBRARIES_DIRECT_EXCLUDE ring1)
add_library(shared SHARED b.c)
target_link_libraries(shared PUBLIC typed PRIVATE outside "$<LINK_LIBRARY:WHOLE_ARCHIVE,ns::base>" debug ring1 optimized ring2)
target_link_options(shared PRIVATE -Wl,--no-undefined "$<$<LINK_LANGUAGE:C>:-Wl,-z,now>" INTERFACE -Wl,-z,relro)
set_target_properties(shared PROPERTIES VERSION 1.2 SOVERSION 1 OUTPUT_NAME "sh$<CONFIG>" DEBUG_POSTFIX _d LIBRARY_OUTPUT_DIRECTORY lib LINK_FLAGS "-Wl,-O1 -s")
add_executable(app main.c)
target_link_libraries(app shared cxx injects "$<$<LINK_LANGUAGE:CXX>:ring2>" "$<$<LINK_LANGUAGE:C>:headers>" "$<LINK_GROUP:RESCAN,cxx,base>")
add_subdirectory(sub)
//- sub/CMakeLists.txt
add_library(local INTERFACE IMPORTED)
add_library(plugin MODULE s.c)
target_link_libraries(shared PRIVATE local)
add_dependencies(plugin app)
"#,
        &["-DCMAKE_BUILD_TYPE=Debug"],
    );
    assert_eq!(edges(&graph, "app", EdgeKind::Private), ["shared", "cxx", "injects", "ring2", "base"]);
    assert_eq!(edges(&graph, "plugin", EdgeKind::Order), ["app"]);
    assert_eq!(graph[graph.find("app").unwrap()].sources.len(), 2);
}

#[test]
fn sources_and_objects_of_every_kind() {
    let graph = assert_graph(
        r#"cmake_minimum_required(VERSION 3.19)
project(sources C CXX)
add_library(one OBJECT a.c sub/s.c a.h)
add_library(two OBJECT b.c)
add_library(three OBJECT c.cpp)
target_link_libraries(two PUBLIC three)
add_library(carrier INTERFACE)
target_sources(carrier INTERFACE $<TARGET_OBJECTS:one>)
add_library(bundle SHARED main)
target_link_libraries(bundle PRIVATE carrier two)
add_library(only_objects STATIC $<TARGET_OBJECTS:three> $<$<BOOL:1>:$<TARGET_OBJECTS:three>>)
add_library(copy STATIC $<TARGET_PROPERTY:one,SOURCES>)
add_executable(tool EXCLUDE_FROM_ALL main.c)
add_executable(idle EXCLUDE_FROM_ALL main.c)
add_custom_command(OUTPUT made.c BYPRODUCTS aside.c COMMAND tool DEPENDS first.txt)
add_custom_command(OUTPUT first.txt COMMAND cat $<TARGET_FILE:bundle> $<TARGET_PROPERTY:one,INCLUDE_DIRECTORIES>)
add_custom_command(OUTPUT unused.txt COMMAND $<TARGET_FILE:missing>)
add_custom_command(OUTPUT from_main.c MAIN_DEPENDENCY template.c COMMAND true)
file(GENERATE OUTPUT written$<CONFIG>.c CONTENT "int w;")
file(WRITE ${CMAKE_BINARY_DIR}/early.c "")
set_source_files_properties(promised.c PROPERTIES GENERATED ON)
set_source_files_properties(a.h PROPERTIES LANGUAGE C)
set_source_files_properties(${CMAKE_BINARY_DIR}/aside.c PROPERTIES HEADER_FILE_ONLY ON)
add_library(generated STATIC made.c aside.c written$<CONFIG>.c early.c promised.c sub/../main.c main.c from_main.c template.c)
add_library(with_set STATIC main.c)
target_sources(with_set PUBLIC FILE_SET HEADERS FILES sub/s.h)
add_custom_target(docs ALL SOURCES main.c)
add_library(precompiled STATIC main.c c.cpp)
target_precompile_headers(precompiled PUBLIC <stdio.h>)
add_library(unity STATIC main.c a.c c.cpp)
set_target_properties(unity PROPERTIES UNITY_BUILD ON)
add_executable(direct main.c)
target_link_libraries(direct PRIVATE $<TARGET_OBJECTS:three>)
"#,
        &["-DCMAKE_BUILD_TYPE=Release"],
    );
    assert_eq!(edges(&graph, "bundle", EdgeKind::Objects), ["one", "two"]);
    assert_eq!(edges(&graph, "direct", EdgeKind::Objects), ["three"]);
    assert_eq!(edges(&graph, "generated", EdgeKind::Order), ["bundle", "tool"]);
    let built = graph.default_build().unwrap();
    assert_eq!(["tool", "idle"].map(|name| built.contains(&graph.find(name).unwrap())), [true, false]);
}

#[test]
fn objects_that_no_object_library_of_the_project_compiles() {
    let graph = assert_graph(
        "cmake_minimum_required(VERSION 3.20)
project(p C)
add_library(archive STATIC a.c)
add_library(shared SHARED sub/s.c)
add_library(foreign OBJECT IMPORTED)
file(TOUCH ${CMAKE_BINARY_DIR}/foreign.o)
set_property(TARGET foreign PROPERTY IMPORTED_OBJECTS ${CMAKE_BINARY_DIR}/foreign.o)
add_library(all_of_it SHARED b.c $<TARGET_OBJECTS:archive> $<TARGET_OBJECTS:shared>)
add_library(united STATIC a.c b.c)
set_target_properties(united PROPERTIES UNITY_BUILD ON UNITY_BUILD_FILENAME_PREFIX own_)
add_library(links_foreign STATIC b.c)
target_link_libraries(links_foreign PUBLIC foreign)
add_library(links_that SHARED a.c)
target_link_libraries(links_that PRIVATE links_foreign)
add_library(with_foreign SHARED b.c $<TARGET_OBJECTS:foreign>)",
        &[],
    );
    assert_eq!(edges(&graph, "all_of_it", EdgeKind::Objects), ["archive", "shared"]);
}

#[test]
fn missing_interface_sources_that_nothing_uses_are_no_error() {
    assert_graph(
        "cmake_minimum_required(VERSION 3.20)
project(p NONE)
add_library(unused INTERFACE IMPORTED)
set_property(TARGET unused PROPERTY INTERFACE_SOURCES /missing/view.natvis $<TARGET_OBJECTS:nothing>)",
        &[],
    );
}

#[test]
fn other_generators_and_old_policies() {
    let fixture = "cmake_minimum_required(VERSION 3.5)
project(old C)
set(LIBRARY_OUTPUT_PATH ${CMAKE_BINARY_DIR}/lib)
link_libraries(m)
add_library(objects OBJECT a.c)
add_library(archive STATIC $<TARGET_OBJECTS:objects> b)
add_executable(app main.c)
target_link_libraries(app archive debug dl optimized rt)
";
    for generator in ["Unix Makefiles", "Ninja Multi-Config"] {
        assert_graph(fixture, &[&format!("-DCMAKE_GENERATOR:INTERNAL={generator}")]);
    }
}

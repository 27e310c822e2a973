//! What CMake's generate step rejects, and look-alikes that it accepts.

use cmtune::eval::Evaluator;
use cmtune::eval::host::Settings;
use cmtune::model::{Cancel, Diff, Verdict};

use super::generate::FILES;
use crate::support::*;

const PROJECT: &str = "cmake_minimum_required(VERSION 3.20)
project(rejected C)
enable_testing()
add_library(lib STATIC a.c)
add_executable(app main.c)
include(case.cmake)
";

/// Each case is a line of code for the project above, ` => `, and a part of the predicted error or `ok`.
#[track_caller]
pub fn assert_cases(definitions: &[&str], cases: &str) {
    let sub = "include(${CMAKE_BINARY_DIR}/sub.cmake NO_POLICY_SCOPE)";
    let fixture = format!("{PROJECT}//- case.cmake\n//- sub/CMakeLists.txt\n{sub}{FILES}");
    assert_cases_in(&fixture, definitions, cases);
}

/// The same, for another project that includes `case.cmake`.
#[track_caller]
pub fn assert_cases_in(fixture: &str, definitions: &[&str], cases: &str) {
    let mut faults = Vec::new();
    for cmake in cmakes() {
        let project = Project::with(cmake, fixture);
        project.run(definitions);
        let evaluator = Evaluator::new(cmake, Settings { cache_dir: None, run_unconfined: true });
        for (code, expected) in cases.lines().filter_map(|case| case.trim().rsplit_once(" => ")) {
            project.write("case.cmake", code.replace(") ", ")\n"));
            evaluator.refresh();
            let predicted = evaluator
                .predict(&project.request(&[]), &Cancel::default(), &mut |_| {})
                .unwrap()
                .answer
                .outcome;
            let real = project.run(&[]);
            let said: Vec<_> = predicted.errors().map(|error| &error.text).collect();
            let as_expected = if expected == "ok" {
                said.is_empty()
            } else {
                said.iter().any(|text| text.contains(expected))
            };
            let diff = Diff::between(&predicted, &real);
            if !(as_expected
                && diff.is_empty()
                && predicted.is_exact()
                && (real.result == Verdict::Ok) == (expected == "ok"))
            {
                let real_errors: Vec<_> = real.errors().map(|error| &error.text).collect();
                faults.push(format!(
                    "CMake {}: {code}\n  predicted {said:?} {:?}\n  real {real_errors:?}\n{diff}",
                    cmake.version, predicted.unknowns
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn links_and_dependencies() {
    assert_cases(
        &[],
        r#"
        add_library(ns::library ALIAS lib) target_link_libraries(app ns::libary) => did you mean "ns::library"
        add_library(i INTERFACE) target_link_libraries(i INTERFACE no::such) target_link_libraries(lib PRIVATE i) => link interface no::such
        add_library(i INTERFACE IMPORTED) set_property(TARGET i PROPERTY INTERFACE_LINK_LIBRARIES $<LINK_ONLY:no::such>) target_link_libraries(app i) => no::such
        target_link_libraries(lib INTERFACE no::such) target_link_libraries(app $<0:no::such> nosuch) => ok
        add_dependencies(app nosuch) => depends on nosuch
        add_library(i INTERFACE) add_dependencies(i nosuch) target_link_libraries(app i) => ok
        target_link_libraries(lib lib) => links to itself
        target_link_libraries(app " m") => blanks
        target_link_libraries(lib PRIVATE X_LIBRARY-NOTFOUND) => X_LIBRARY is NOTFOUND
        target_link_libraries(app debug X_LIBRARY-NOTFOUND) => X_LIBRARY is NOTFOUND
        target_link_libraries(lib INTERFACE X-NOTFOUND) target_link_libraries(app lib $<1:Y-NOTFOUND>) => ok
        set_property(TARGET app PROPERTY LINK_LIBRARIES_ONLY_TARGETS ON) target_link_libraries(app -lm m) => links to m
        add_library(i STATIC IMPORTED) target_link_libraries(app i) => IMPORTED_LOCATION
        add_library(i SHARED IMPORTED) target_link_libraries(lib i) => IMPORTED_LOCATION
        add_library(i STATIC IMPORTED) add_library(o OBJECT b.c) target_link_libraries(o i) => ok
        add_library(s SHARED b.c) target_link_libraries(s PRIVATE lib) target_link_libraries(lib PRIVATE s) => cycle
        add_library(s STATIC b.c) add_dependencies(s lib) add_dependencies(lib s) => cycle
        add_library(s STATIC b.c) add_dependencies(s lib) target_link_libraries(lib s) => ok
        add_custom_command(OUTPUT g.c COMMAND app) target_sources(lib PRIVATE g.c) target_link_libraries(app lib) => cycle
        add_library(i INTERFACE) add_dependencies(i app) target_link_libraries(lib i) target_link_libraries(app lib) => cycle
        target_link_libraries(app $<TARGET_PROPERTY:lib,INCLUDE_DIRECTORIES>) => cannot depend on it
        set_property(TARGET lib PROPERTY INTERFACE_POSITION_INDEPENDENT_CODE ON) set_property(TARGET app PROPERTY POSITION_INDEPENDENT_CODE OFF) target_link_libraries(app lib) => does not agree
    "#,
    );
}

#[test]
fn sources_and_usage_requirements() {
    assert_cases(
        &[],
        r#"
        target_sources(app PRIVATE nosuch.c) => Cannot find the source file nosuch.c
        target_sources(app PRIVATE b) => Cannot find the source file b
        add_custom_target(t SOURCES nosuch.txt) => Cannot find
        file(WRITE ${CMAKE_BINARY_DIR}/sub.cmake "add_custom_command(OUTPUT g.c COMMAND true)") add_subdirectory(sub) target_sources(app PRIVATE ${CMAKE_BINARY_DIR}/sub/g.c) => ok
        file(WRITE ${CMAKE_BINARY_DIR}/sub.cmake "cmake_policy(SET CMP0118 OLD) add_library(s \${CMAKE_BINARY_DIR}/g.c)") add_custom_command(OUTPUT g.c COMMAND true) add_subdirectory(sub) => Cannot find
        add_library(empty STATIC) => No SOURCES
        add_library(headers STATIC a.h) => linker language
        add_library(headers OBJECT c.cpp) => linker language
        add_library(headers STATIC a.h) set_property(TARGET headers PROPERTY LINKER_LANGUAGE C) => ok
        add_library(plugins OBJECT b.c) target_sources(app PRIVATE $<TARGET_OBJECTS:plugin>) => did you mean "plugins"
        target_sources(app PRIVATE $<TARGET_OBJECTS:app>) => depend on themselves
        set_property(TARGET lib PROPERTY INTERFACE_SOURCES b.c) target_link_libraries(app lib) => relative path
        set_property(TARGET app PROPERTY C_STANDARD 12) => invalid value
        set_property(TARGET app PROPERTY C_VISIBILITY_PRESET secret) => unsupported visibility
        set_target_properties(lib PROPERTIES COMPATIBLE_INTERFACE_STRING ABI INTERFACE_ABI 1) set_property(TARGET app PROPERTY ABI 2) target_link_libraries(app lib) => ABI of "app"
        set_target_properties(app PROPERTIES C_STANDARD 12 C_STANDARD_REQUIRED ON) => requires C12
        target_include_directories(app PRIVATE X_INCLUDE_DIR-NOTFOUND) => X_INCLUDE_DIR is NOTFOUND
        set_property(TARGET lib PROPERTY INTERFACE_INCLUDE_DIRECTORIES X-NOTFOUND) target_link_libraries(app lib) => relative path
        target_include_directories(app PRIVATE $<1:relative>) => relative path
        target_include_directories(lib INTERFACE $<1:x>) target_include_directories(app PRIVATE $<TARGET_PROPERTY:lib,INTERFACE_INCLUDE_DIRECTORIES>) => relative path
        add_library(i INTERFACE IMPORTED) target_include_directories(i INTERFACE /no/such) target_link_libraries(lib PRIVATE i) => does not exist
        add_library(i INTERFACE IMPORTED) target_include_directories(i INTERFACE /no/such) add_library(w INTERFACE) target_link_libraries(w INTERFACE i) target_link_libraries(app w) => ok
        target_compile_options(lib INTERFACE $<$<COMPILE_LANGUAGE:C>:$<NOSUCH>>) target_link_libraries(app lib) => NOSUCH
        target_compile_options(lib PRIVATE $<$<COMPILE_LANGUAGE:CXX>:$<NOSUCH>> $<$<COMPILE_FEATURES:c_std_99>:-O1>) => ok
        target_compile_definitions(app PRIVATE X=$<TARGET_PROPERTY:COMPILE_DEFINITIONS>) => refers to itself
        target_link_options(app PRIVATE $<COMPILE_LANGUAGE:C>) => ok
        target_compile_features(lib INTERFACE c_std_42) target_link_libraries(app lib) => c_std_42
        set_property(SOURCE main.c PROPERTY COMPILE_OPTIONS $<TARGET_FILE:nosuch>) => nosuch
        set_property(TARGET app PROPERTY OUTPUT_NAME $<TARGET_FILE_NAME:app>) => depends on itself
    "#,
    );
}

#[test]
fn commands_files_and_exports() {
    assert_cases(
        &[],
        r#"
        add_custom_target(t COMMAND $<TARGET_FILE:nosuch>) => no target "nosuch"
        add_custom_command(OUTPUT x COMMAND $<TARGET_FILE:nosuch>) add_custom_command(OUTPUT y COMMAND true DEPENDS x) add_custom_target(t DEPENDS y) => nosuch
        add_custom_command(TARGET app POST_BUILD COMMAND echo $<TARGET_FILE:lib> $<C_COMPILER_ID> $<TARGET_PROPERTY:NAME>) => ok
        add_custom_target(t COMMAND echo $<TARGET_SONAME_FILE:lib>) => soname
        add_custom_command(OUTPUT x COMMAND a) add_custom_command(OUTPUT x COMMAND b) => already
        add_custom_command(OUTPUT x APPEND COMMAND a) => to append to
        add_executable(i IMPORTED) add_custom_target(t COMMAND i) => IMPORTED_LOCATION
        add_test(NAME t COMMAND $<TARGET_FILE:nosuch>) => nosuch
        add_test(t $<TARGET_FILE:nosuch>) => ok
        add_test(NAME t COMMAND app) set_tests_properties(t PROPERTIES ENVIRONMENT X=$<TARGET_FILE_DIR:nosuch>) => nosuch
        file(GENERATE OUTPUT x CONTENT $<TARGET_FILE:nosuch>) => nosuch
        file(GENERATE OUTPUT x CONTENT $<TARGET_FILE:nosuch> CONDITION 0) => ok
        file(GENERATE OUTPUT x CONTENT y CONDITION ON) => must be 0 or 1
        file(GENERATE OUTPUT x INPUT nosuch.in) => cannot read
        file(GENERATE OUTPUT x CONTENT a) file(GENERATE OUTPUT x CONTENT b) => more than once
        install(FILES $<TARGET_FILE:nosuch> DESTINATION x) => nosuch
        install(EXPORT nosuch DESTINATION x) => no target is installed
        add_library(b STATIC b.c) target_link_libraries(lib PRIVATE b) install(TARGETS lib EXPORT e) install(EXPORT e DESTINATION x) => not in any export set
        add_library(b STATIC b.c) target_link_libraries(lib PRIVATE $<BUILD_INTERFACE:b>) install(TARGETS lib EXPORT e) install(EXPORT e DESTINATION x) => ok
        add_library(b STATIC b.c) target_link_libraries(lib PUBLIC $<BUILD_INTERFACE:b>) export(TARGETS lib FILE e.cmake) => not in any export set
        add_library(b STATIC b.c) target_link_libraries(lib b) export(TARGETS lib FILE e.cmake) export(TARGETS b APPEND FILE e.cmake) => ok
        add_library(s SHARED b.c) target_link_libraries(s PRIVATE lib) install(TARGETS s EXPORT e) install(EXPORT e DESTINATION x) => ok
        add_library(s SHARED b.c) add_library(p SHARED a.c) target_link_libraries(s PRIVATE p) install(TARGETS s EXPORT e) install(EXPORT e DESTINATION x) => not in any export set
        add_library(b STATIC b.c) target_link_libraries(lib b) install(TARGETS lib EXPORT e) install(TARGETS b EXPORT f) install(EXPORT e DESTINATION x) install(EXPORT f DESTINATION x) => ok
        install(TARGETS lib lib EXPORT e) install(EXPORT e DESTINATION x) => more than once
        target_include_directories(lib PUBLIC sub) install(TARGETS lib EXPORT e) install(EXPORT e DESTINATION x) => in the source directory
        add_executable(twin main.c) set_property(TARGET twin PROPERTY OUTPUT_NAME app) => ok
    "#,
    );
}

#[test]
fn every_configuration_of_a_multi_config_generator() {
    assert_cases(
        &["-DCMAKE_GENERATOR:INTERNAL=Ninja Multi-Config"],
        "
        target_link_libraries(app $<$<CONFIG:Release>:no::such>) => no::such
        file(GENERATE OUTPUT x CONTENT $<TARGET_FILE:app>) => different content
        file(GENERATE OUTPUT x$<CONFIG> CONTENT $<TARGET_FILE:app>) => ok
    ",
    );
}

#[test]
fn an_archive_linked_both_whole_and_plainly_depends_on_the_release() {
    let case = "add_library(b STATIC b.c)\ntarget_link_libraries(b lib)\ntarget_link_libraries(app b $<LINK_LIBRARY:WHOLE_ARCHIVE,lib>)";
    let results = cmakes().map(|cmake| {
        let project = Project::with(cmake, &format!("{PROJECT}//- case.cmake\n{case}{FILES}"));
        project.assert_step(&[]).outcome.result
    });
    assert_eq!(results, [Verdict::Fails, Verdict::Ok]);
}

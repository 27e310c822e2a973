//! Project commands whose arguments CMake rejects, and look-alikes that it accepts.

use cmtune::model::Verdict;

use super::rejected::assert_cases;
use crate::support::*;

#[test]
fn install_and_export() {
    assert_cases(
        &[],
        r#"
        install(TARGETS lib DESTINATION a b) => unexpected argument "b"
        install(TARGETS lib ARCHIVE DESTINATION a EXPORT e) => unexpected argument "EXPORT"
        install(TARGETS lib ARCHIVE DESTINATION LIBRARY NAMELINK_SKIP INCLUDES DESTINATION a b) => ok
        install(TARGETS lib RUNTIME NAMELINK_ONLY) => must follow LIBRARY
        add_library(FILE b.c) target_link_libraries(lib FILE) install(TARGETS FILE lib EXPORT e) install(EXPORT e DESTINATION x) => ok
        add_library(RUNTIME b.c) target_link_libraries(lib RUNTIME) export(TARGETS lib RUNTIME FILE e.cmake) => ok
        install(TARGETS lib PERMISSIONS ALL) => not a permission
        add_library(m MODULE b.c) install(TARGETS m RUNTIME DESTINATION bin) => LIBRARY DESTINATION
        install(TARGETS app RUNTIME_DEPENDENCY_SET s RUNTIME_DEPENDENCIES) => cannot go with
        install(FILES a.c b.c DESTINATION x RENAME y) => single file
        install(FILES a.c TYPE HEADERS) => no TYPE
        install(FILES a.c DESTINATION "") => needs a DESTINATION
        install(FILES DESTINATION x TYPE BIN) => ok
        install(DIRECTORY sub DESTINATION "" FILES_MATCHING PATTERN *.h PATTERN x EXCLUDE) => ok
        install(DIRECTORY sub DESTINATION x PATTERN *.h COMPONENT dev) => wrong side
        install(DIRECTORY sub DESTINATION x PERMISSIONS OWNER_READ) => wrong side
        install(CODE "" COMPONENT a COMPONENT b) => one COMPONENT
        install(SCRIPT sub) => is a directory
        install(TARGETS lib EXPORT e) install(EXPORT e DESTINATION x FILE sub/e.cmake) => plain name
        install(TARGETS lib EXPORT e INCLUDES DESTINATION $<CONFIG>) install(EXPORT e DESTINATION x) => depends on the configuration
        target_include_directories(lib INTERFACE sub/$<CONFIG>) install(TARGETS lib EXPORT e) install(EXPORT e DESTINATION x) => in the source directory
        export(TARGETS lib FILE e.cmake) install(FILES ${CMAKE_BINARY_DIR}/e.cmake DESTINATION x) => written by export
        export(TARGETS lib FILE e.txt) => must end in .cmake
        export(EXPORT) => no export set
        install(TARGETS lib EXPORT e) export(EXPORT e APPEND) => unexpected argument
        add_library(i INTERFACE IMPORTED) export(TARGETS i FILE e.cmake) => cannot be exported
        set_property(TARGET lib PROPERTY LINK_INTERFACE_LIBRARIES m) export(TARGETS lib FILE e.cmake) => EXPORT_LINK_INTERFACE_LIBRARIES
    "#,
    );
}

#[test]
fn custom_commands_and_generators() {
    assert_cases(
        &[],
        r#"
        add_custom_target(t COMMAND a VERBATIM b) => unexpected argument "b"
        add_custom_target(t COMMAND_EXPAND_LISTS) => need a COMMAND
        add_custom_target(t SOURCES a.h COMMAND echo OUTPUT TARGET) => ok
        add_custom_command(OUTPUT x COMMAND a USES_TERMINAL JOB_POOL p) => not both
        add_custom_command(TARGET app POST_BUILD COMMAND a APPEND) => needs an OUTPUT
        add_custom_command(SOURCE a.c COMMAND a TARGET app) => no longer supported
        add_library(a$b INTERFACE IMPORTED) => not valid
        file(CREATE_LINK ${CMAKE_SOURCE_DIR}/sub ${CMAKE_BINARY_DIR}/link SYMBOLIC) install(FILES ${CMAKE_BINARY_DIR}/link DESTINATION x) => ok
        set(CMAKE_CROSS_CONFIGS all) => several configurations
        enable_language(CXX) add_library(x STATIC c.cpp) target_link_libraries(app $<$<LINK_LANGUAGE:C>:x>) => changes the linker language
    "#,
    );
}

#[test]
fn newer_policies_make_custom_commands_strict() {
    let project = Project::new(
        "cmake_minimum_required(VERSION 4.0)\nproject(p NONE)\nadd_custom_target(t)\ninclude(case.cmake)",
    );
    for (arguments, result) in [
        ("TARGET t POST_BUILD COMMAND a COMMENT b VERBATIM BYPRODUCTS c", Verdict::Ok),
        ("TARGET t POST_BUILD COMMAND a DEPENDS b", Verdict::Fails),
        ("TARGET t COMMAND a", Verdict::Fails),
        ("OUTPUT x COMMAND a POST_BUILD", Verdict::Fails),
        ("OUTPUT x COMMAND a COMMENT two words", Verdict::Fails),
        ("OUTPUT x WORKING_DIRECTORY COMMAND a", Verdict::Fails),
        ("OUTPUT x COMMAND a DEPENDS WORKING_DIRECTORY", Verdict::Ok),
    ] {
        project.write("case.cmake", format!("add_custom_command({arguments})"));
        assert_eq!(project.assert_step(&[]).outcome.result, result, "{arguments}");
    }
}

#[test]
fn a_build_event_can_name_an_alias_in_newer_releases() {
    let results = cmakes().map(|cmake| {
        let code = "add_library(l a.c)\nadd_library(n::l ALIAS l)\nadd_custom_command(TARGET n::l POST_BUILD COMMAND a)";
        let fixture = format!("cmake_minimum_required(VERSION 3.20)\nproject(p C)\n{code}\n//- a.c\n");
        Project::with(cmake, &fixture).assert_step(&[]).outcome.result
    });
    assert_eq!(results, [Verdict::Fails, Verdict::Ok]);
}

#[test]
fn file_sets() {
    assert_cases(
        &[],
        r#"
        target_sources(lib PUBLIC FILE_SET HEADERS BASE_DIRS sub FILES a.h) => outside its base directories
        target_sources(lib PUBLIC FILE_SET HEADERS BASE_DIRS . sub FILES a.h) => inside another
        target_sources(lib PUBLIC FILE_SET HEADERS BASE_DIRS sub FILES ${CMAKE_BINARY_DIR}/Gen.h) file(TOUCH ${CMAKE_BINARY_DIR}/Gen.h) target_sources(lib PUBLIC FILE_SET HEADERS BASE_DIRS ${CMAKE_BINARY_DIR}) => ok
        target_sources(lib INTERFACE FILE_SET HEADERS BASE_DIRS sub FILES a.h) install(TARGETS lib FILE_SET HEADERS) => outside its base directories
        install(TARGETS lib EXPORT e) target_sources(lib PUBLIC FILE_SET HEADERS FILES a.h) export(EXPORT e) => without its file set
    "#,
    );
}

#[test]
fn names_properties_and_options() {
    assert_cases(
        &[],
        r#"
        add_custom_target(test) => reserved
        add_custom_target(package) => ok
        add_custom_target(package) file(TOUCH ${CMAKE_BINARY_DIR}/CPackConfig.cmake) => reserved
        get_target_property(x lib Debug_LOCATION) => cannot be read
        set_property(TARGET lib PROPERTY IMPORTED_LIBNAME m) => IMPORTED_LIBNAME
        add_library(i INTERFACE IMPORTED) set_property(TARGET i APPEND PROPERTY IMPORTED_LIBNAME_DEBUG m) => cannot be added to
        add_library(i INTERFACE IMPORTED) set_property(TARGET i APPEND_STRING PROPERTY IMPORTED_GLOBAL ON) => cannot be added to
        set_property(TARGET lib APPEND PROPERTY C_STANDARD 11) => cannot be added to
        set_property(TARGET lib APPEND PROPERTY CXX_STANDARD "") => cannot be added to
        set_property(TARGET lib APPEND PROPERTY NAME "") => read-only
        set_property(TARGET lib APPEND PROPERTY EXPORT_NAME l) => ok
        add_library(i INTERFACE IMPORTED) set_property(TARGET i PROPERTY EXPORT_NAME j) => cannot have EXPORT_NAME
        set(CMAKE_LINK_LIBRARIES_ONLY_TARGETS ON) add_library(i INTERFACE IMPORTED) target_link_libraries(i INTERFACE m) target_link_libraries(app i) => ok
        set(_CMAKE_C_IPO_MAY_BE_SUPPORTED_BY_COMPILER NO) set_property(TARGET app PROPERTY INTERPROCEDURAL_OPTIMIZATION ON) => cannot do
        set_property(TARGET app PROPERTY INTERPROCEDURAL_OPTIMIZATION ON) => ok
        set_property(TARGET app PROPERTY LINK_DIRECTORIES sub) => relative path
        link_directories(X-NOTFOUND) add_executable(other main.c) => ok
        set_property(SOURCE a.c PROPERTY INCLUDE_DIRECTORIES sub) => relative path
        target_link_options(app PRIVATE LINKER:-x,SHELL:y) => SHELL:
        target_compile_definitions(app BEFORE PRIVATE X) => needs PUBLIC
        target_precompile_headers(app REUSE_FROM nosuch) => nosuch
        set_property(TARGET lib PROPERTY COMPATIBLE_INTERFACE_BOOL VERSION) target_link_libraries(app lib) => built in
        set_target_properties(lib PROPERTIES COMPATIBLE_INTERFACE_BOOL X COMPATIBLE_INTERFACE_STRING X) target_link_libraries(app lib) => another such list
        set_target_properties(lib PROPERTIES COMPATIBLE_INTERFACE_NUMBER_MAX N INTERFACE_N 1) set_property(TARGET app PROPERTY N 2) target_link_libraries(app lib) => ok
        set_target_properties(lib PROPERTIES COMPATIBLE_INTERFACE_NUMBER_MAX N INTERFACE_N 1) set_property(TARGET app PROPERTY N two) target_link_libraries(app lib) => does not agree
        add_library(b STATIC b.c) set_target_properties(lib PROPERTIES INTERFACE_LINK_LIBRARIES_DIRECT b INTERFACE_LINK_LIBRARIES_DIRECT_EXCLUDE lib) target_link_libraries(app PRIVATE lib) => ok
        add_custom_target(t COMMAND $<1:$<COMMAND_CONFIG:x>>) => not a known
        add_custom_target(t COMMAND x$<COMMAND_CONFIG:$<CONFIG>>) => ok
        file(GENERATE OUTPUT x CONTENT y USE_SOURCE_PERMISSIONS) => permissions
        find_file(X x VALIDATOR nosuch) => name of a function
        find_package(X COMPONENTS a OPTIONAL_COMPONENTS a) => both required and optional
        find_package(X REGISTRY_VIEW all) => name of a view
    "#,
    );
}

#[test]
fn properties_that_follow_from_other_commands() {
    assert_predicts(
        r#"
        cmake_minimum_required(VERSION 3.25)
        project(derived NONE)
        set_directory_properties(PROPERTIES SYSTEM ON)
        add_library(i INTERFACE)
        target_sources(i INTERFACE FILE_SET HEADERS BASE_DIRS a b)
        target_precompile_headers(i INTERFACE a.h <b.h>)
        foreach(name SYSTEM INTERFACE_INCLUDE_DIRECTORIES INTERFACE_PRECOMPILE_HEADERS HEADER_SET HEADER_DIRS)
          get_target_property(value i ${name})
          message(STATUS "${name}: ${value}")
        endforeach()
        set_property(SOURCE a.h DIRECTORY . . APPEND PROPERTY ONCE 1)
        include_directories(" " a)
        get_source_file_property(once a.h ONCE)
        get_directory_property(includes INCLUDE_DIRECTORIES)
        message(STATUS "${once} ${includes}")
        set(CMAKE_FIND_ROOT_PATH ${CMAKE_SOURCE_DIR}/root)
        set(CMAKE_IGNORE_PREFIX_PATH /opt)
        find_package(Ignored NAMES X QUIET PATHS /opt NO_DEFAULT_PATH)
        find_package(X QUIET REGISTRY_VIEW HOST PATHS root/opt/cmake NO_DEFAULT_PATH)
        //- root/opt/cmake/XConfig.cmake
        message(STATUS "view ${X_FIND_REGISTRY_VIEW}")
        "#,
        &[],
    );
}

#[test]
fn rare_forms_are_unknown() {
    for code in [
        "set(CMAKE_DOTNET_SDK x)\nadd_custom_target(t)\nget_target_property(v t DOTNET_SDK)\nadd_custom_target(${v})",
        "add_library(i INTERFACE)\ntarget_sources(i INTERFACE FILE_SET HEADERS)\nset_property(TARGET i PROPERTY HEADER_DIRS x)",
        "add_library(i INTERFACE)\nset_target_properties(i PROPERTIES COMPATIBLE_INTERFACE_NUMBER_MAX N INTERFACE_N 1)\nadd_custom_target(t COMMAND $<EQUAL:$<TARGET_PROPERTY:i,N>,1>)",
        "add_test(NAME t COMMAND true BUILD_DEPENDS x)",
    ] {
        let project = Project::new(&format!("cmake_minimum_required(VERSION 3.25)\nproject(p NONE)\n{code}"));
        assert!(!project.predict(&[]).outcome.is_exact(), "{code}");
    }
}

//! Dependencies, their modes, and those that are missing.

use serde_json::json;

use super::*;

fn dependency(project: &Project, args: &[&str], name: &str) -> Json {
    named(project, &[&["deps"], args].concat(), "dependencies", name)
}

#[test]
fn a_required_package_says_where_it_was_sought_and_what_helps() {
    let project = Project::new(ENGINE);
    let finding = only_error(&project, &["-DENG_IR_DEP_MODE=INSTALLED"], "missing-dependency");
    assert!(notes_of(&finding).contains("looked in /"));
    assert!(notes_of(&finding).contains("set IR_DIR or CMAKE_PREFIX_PATH"));
    assert_eq!(finding["fix"], json!({"ENG_IR_DEP_MODE": "BUNDLED"}));

    let prefix = format!("-DCMAKE_PREFIX_PATH={}/prefix", project.source.display());
    let found = dependency(&project, &["-DENG_IR_DEP_MODE=INSTALLED", &prefix], "IR");
    assert_eq!(found["found"], true);
    assert_eq!(
        [&found["version"], &found["mode_option"], &found["mode"]],
        ["12.0.0", "ENG_IR_DEP_MODE", "INSTALLED"]
    );
}

#[test]
fn each_mode_is_tried_on_this_machine() {
    let bundled = dependency(&Project::new(ENGINE), &["--modes"], "IR");
    assert_eq!([&bundled["supply"], &bundled["mode"]], ["bundled", "BUNDLED"]);
    let works: Vec<_> =
        bundled["modes"].as_array().unwrap().iter().map(|it| [&it["value"], &it["works"]]).collect();
    assert_eq!(works, [["DISABLED", "ok"], ["BUNDLED", "ok"], ["INSTALLED", "fails"]]);
}

#[test]
fn what_a_bundled_dependency_seeks_is_not_its_mode_and_dropping_its_user_is_no_fix() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.22)
        project(app NONE)
        option(APP_COMPILER "" ON)
        option(APP_BUILD_BUNDLED_IR "" ON)
        if(APP_COMPILER)
          if(APP_BUILD_BUNDLED_IR)
            add_subdirectory(ir)
          else()
            find_package(IR REQUIRED CONFIG)
          endif()
        endif()
        //- ir/CMakeLists.txt
        find_package(Unwinder CONFIG QUIET)
        "#,
    );
    assert_eq!(dependency(&project, &[], "IR")["mode_option"], "APP_BUILD_BUNDLED_IR");
    assert_eq!(dependency(&project, &[], "Unwinder")["mode_option"], Json::Null);
    let finding = only_error(&project, &["-DAPP_BUILD_BUNDLED_IR=OFF"], "missing-dependency");
    assert_eq!(finding["fix"], json!({"APP_BUILD_BUNDLED_IR": "ON"}));
}

#[test]
fn a_rejected_version_and_an_empty_submodule_are_named() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.22)
        project(app NONE)
        option(APP_USE_SYSTEM_ZIPPER "" OFF)
        if(APP_USE_SYSTEM_ZIPPER)
          find_package(Zipper 2 REQUIRED PATHS ${CMAKE_SOURCE_DIR}/old)
        else()
          add_subdirectory(third_party/zipper)
        endif()
        //- .gitmodules
        [submodule "zipper"]
            path = third_party/zipper
        //- old/ZipperConfig.cmake
        //- old/ZipperConfigVersion.cmake
        set(PACKAGE_VERSION 1.4)
        "#,
    );
    std::fs::create_dir_all(project.source.join("third_party/zipper")).unwrap();
    assert!(
        notes_of(&only_error(&project, &[], "missing-dependency"))
            .contains("third_party/zipper is an empty submodule")
    );
    let row = dependency(&project, &[], "zipper");
    assert_eq!([&row["supply"], &row["mode_option"]], ["empty-submodule", "APP_USE_SYSTEM_ZIPPER"]);
    let old = only_error(&project, &["-DAPP_USE_SYSTEM_ZIPPER=ON"], "missing-dependency");
    assert!(notes_of(&old).contains("rejected version 1.4"));
}

#[test]
fn a_library_that_cmake_lets_pass_is_an_error_once_something_uses_it() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.22)
        project(app C)
        option(APP_LINK "" OFF)
        option(APP_GENERATE "" OFF)
        if(NOT DEFINED APP_ELF_LIB_DIR)
          set(APP_ELF_LIB_DIR /nowhere)
        endif()
        find_library(elfish_PATH elfish PATHS ${APP_ELF_LIB_DIR})
        if(elfish_PATH-NOTFOUND)
          message(FATAL_ERROR "never")
        endif()
        add_library(elfish UNKNOWN IMPORTED)
        set_target_properties(elfish PROPERTIES IMPORTED_LOCATION ${elfish_PATH})
        find_program(weaver_PATH weaver PATHS ${APP_WEAVER_BIN_DIR})
        add_executable(weaver IMPORTED)
        set_target_properties(weaver PROPERTIES IMPORTED_LOCATION ${weaver_PATH})
        add_executable(app main.c)
        if(APP_LINK)
          target_link_libraries(app elfish)
        endif()
        if(APP_GENERATE)
          add_custom_command(OUTPUT woven.c COMMAND weaver)
          target_sources(app PRIVATE woven.c)
        endif()
        //- main.c
        int main(void) { return 0; }
        "#,
    );
    project.configure(&["-DAPP_LINK=ON"]).ok();
    assert_ne!(project.build().status, 0);
    let linked = only_error(&project, &[], "missing-dependency");
    assert_eq!(
        [&linked["message"], &linked["option"]],
        ["elfish was not found, and app uses it", "APP_ELF_LIB_DIR"]
    );
    let notes = all_findings(&project, &["-DAPP_LINK=OFF"], 0);
    assert_eq!(
        notes.iter().map(|it| &it["option"]).collect::<Vec<_>>(),
        ["APP_ELF_LIB_DIR", "APP_WEAVER_BIN_DIR"]
    );
    let run = only_error(&project, &["-DAPP_LINK=OFF", "-DAPP_GENERATE=ON"], "missing-dependency");
    assert_eq!(run["option"], "APP_WEAVER_BIN_DIR");
}

#[test]
fn a_find_module_is_one_dependency_with_parts() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.22)
        project(app NONE)
        set(CMAKE_FIND_LIBRARY_PREFIXES lib)
        set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
        set(CMAKE_MODULE_PATH ${CMAKE_SOURCE_DIR})
        find_package(Translator)
        //- FindTranslator.cmake
        find_library(Translator_Library_Release trans PATHS ${CMAKE_SOURCE_DIR}/Release)
        find_library(Translator_Library_Debug trans PATHS ${CMAKE_SOURCE_DIR}/Debug)
        find_path(Translator_INCLUDE_DIR trans.h PATHS ${CMAKE_SOURCE_DIR}/Release)
        file(STRINGS ${CMAKE_SOURCE_DIR}/Release/trans.pc line REGEX "Version: .*")
        string(REPLACE "Version: " "" Translator_VERSION "${line}")
        include(FindPackageHandleStandardArgs)
        find_package_handle_standard_args(Translator
          REQUIRED_VARS Translator_Library_Release Translator_INCLUDE_DIR VERSION_VAR Translator_VERSION)
        //- Release/libtrans.a
        //- Release/trans.h
        //- Release/trans.pc
        Version: 14.0.0.0
        "#,
    );
    assert_eq!(all_findings(&project, &[], 0)[0]["message"], "Translator was not found for Debug");
    project.cmtune(&["deps"]).ok().says("library trans (Debug): not found");
    let found = dependency(&project, &[], "Translator");
    assert_eq!((&found["found"], &found["version"]), (&json!(true), &json!("14.0.0.0")));
    let parts = found["parts"].as_array().unwrap().iter();
    let parts: Vec<_> =
        parts.map(|part| json!([part["kind"], part["configuration"], part["found"]])).collect();
    assert_eq!(
        json!(parts),
        json!([["library", "Release", true], ["library", "Debug", false], ["headers", null, true]])
    );
}

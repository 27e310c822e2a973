//! Lists, choices and families of booleans.

use serde_json::json;

use super::*;

#[test]
fn a_list_offers_what_the_code_knows_whatever_its_value() {
    let project = Project::new(ENGINE);
    for edits in [&[][..], &["-DENG_DRIVERS=Null"]] {
        let row = option(&project, edits, "ENG_DRIVERS");
        assert_eq!(
            (&row["kind"], &row["choices"]),
            (&json!("list"), &json!(["Cpu", "Metal", "Null", "Vulkan"]))
        );
    }
    assert_eq!(option(&project, &[], "ENG_DRIVERS")["all"], json!(["Cpu", "Null", "Vulkan"]));
    project
        .cmtune(&["explain", "ENG_DRIVERS", "-DENG_DRIVERS=Null"])
        .ok()
        .says("stands for Cpu, Null, Vulkan");
}

#[test]
fn one_item_can_be_taken_out_of_all() {
    let project = Project::new(ENGINE);
    let value = |edits: &[&str]| option(&project, edits, "ENG_DRIVERS")["value"].clone();
    assert_eq!(value(&["--remove", "ENG_DRIVERS=null"]), "Cpu;Vulkan");
    assert_eq!(value(&["-DENG_DRIVERS=Vulkan;Cpu", "--add", "ENG_DRIVERS=Metal"]), "Vulkan;Cpu;Metal");
    assert_eq!(value(&["--add", "ENG_DRIVERS=Cpu"]), "all");
    project.cmtune(&["check", "--remove", "ENG_DRIVERS=Vulkn"]).exits(2).says("did you mean `Vulkan`");
}

#[test]
fn an_item_that_nothing_uses_is_an_error() {
    let project = Project::new(ENGINE);
    let typo = only_error(&project, &["-DENG_DRIVERS=Vulkn;Cpu"], "invalid-choice");
    assert_eq!(
        (&typo["suggestion"], &typo["fix"]),
        (&json!("Vulkan"), &json!({"ENG_DRIVERS": "Vulkan;Cpu"}))
    );
    assert_eq!(
        only_error(&project, &["-DENG_DRIVERS=Vulkan,Cpu"], "invalid-choice")["suggestion"],
        "Vulkan;Cpu"
    );
    let mixed = only_error(&project, &["-DENG_DRIVERS=all;Metal"], "invalid-choice");
    assert_eq!(mixed["fix"], json!({"ENG_DRIVERS": "Cpu;Null;Vulkan;Metal"}));
    assert_clean(&project, &["-DENG_DRIVERS=vulkan;null"]);
    assert_clean(&project, &["-DENG_DRIVERS="]);
}

#[test]
fn a_derived_switch_points_to_its_list() {
    let project = Project::new(ENGINE);
    let off = only_error(&project, &["-DENG_DRIVER_VULKAN=OFF"], "overridden");
    assert_eq!(off["fix"], json!({"ENG_DRIVERS": "Cpu;Null"}));
    let on = only_error(&project, &["-DENG_DRIVER_METAL=ON"], "overridden");
    assert!(notes_of(&on).contains("derived from ENG_DRIVERS: add Metal"));
}

#[test]
fn a_mode_has_the_choices_of_its_whole_if_chain() {
    let project = Project::new(ENGINE);
    let row = option(&project, &[], "ENG_IR_DEP_MODE");
    assert_eq!(
        (&row["kind"], &row["choices"]),
        (&json!("choice"), &json!(["DISABLED", "BUNDLED", "INSTALLED"]))
    );
    for edits in
        [&["-DENG_IR_DEP_MODE=installed"][..], &["-DENG_IR_DEP_MODE=installed", "-DENG_ENABLE_EMIT=ON"]]
    {
        assert_eq!(only_error(&project, edits, "invalid-choice")["suggestion"], "INSTALLED");
    }
}

#[test]
fn values_that_are_used_or_only_undocumented_are_no_errors() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.22)
        project(app NONE)
        set(APP_LINKER "gold" CACHE STRING "")
        if(APP_LINKER STREQUAL "gold" OR APP_LINKER STREQUAL "mold")
        endif()
        add_custom_target(link COMMAND cc -fuse-ld=${APP_LINKER})
        set(APP_LOG "info" CACHE STRING "")
        if(APP_LOG STREQUAL "info" OR APP_LOG STREQUAL "debug")
        endif()
        configure_file(log.in log.h)
        set(APP_STYLE "flat" CACHE STRING "One of flat, round")
        set(APP_KIND "a" CACHE STRING "")
        if(APP_KIND STREQUAL "special")
        endif()
        //- log.in
        @APP_LOG@
        "#,
    );
    assert_clean(&project, &["-DAPP_LINKER=bold", "-DAPP_LOG=trace", "-DAPP_KIND=plain"]);
    let found = problems(&project, &["-DAPP_STYLE=rund"], 0);
    assert_eq!(
        [&found[0]["severity"], &found[0]["code"], &found[0]["suggestion"]],
        ["warning", "invalid-choice", "round"]
    );
}

#[test]
fn an_empty_list_has_the_choices_that_its_loop_would_check() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.22)
        project(suite NONE)
        set(usual "cxx;unwind")
        set(supported "cxx;unwind;offload")
        set(SUITE_RUNTIMES "" CACHE STRING "")
        if(SUITE_RUNTIMES STREQUAL "all")
          set(SUITE_RUNTIMES ${usual})
        endif()
        foreach(runtime IN LISTS SUITE_RUNTIMES)
          if(NOT "${runtime}" IN_LIST supported)
            message(FATAL_ERROR "${runtime} is not supported")
          endif()
        endforeach()
        if("offload" IN_LIST SUITE_RUNTIMES AND NOT "cxx" IN_LIST SUITE_RUNTIMES)
          message(FATAL_ERROR "offload needs cxx")
        endif()
        "#,
    );
    assert_eq!(option(&project, &[], "SUITE_RUNTIMES")["choices"], json!(["cxx", "unwind", "offload"]));
    let typo = problems(&project, &["-DSUITE_RUNTIMES=unwnd"], 1);
    assert_eq!(
        [&typo[0]["code"], &typo[0]["suggestion"], &typo[1]["code"]],
        ["invalid-choice", "unwind", "configure-error"]
    );
    let needs = only_error(&project, &["-DSUITE_RUNTIMES=offload"], "configure-error");
    assert_eq!(
        (&needs["fix"], &needs["reversal"]),
        (&json!({"SUITE_RUNTIMES": "offload;cxx"}), &json!(false))
    );
    assert_eq!(typo[0]["fix"], typo[1]["fix"]);
}

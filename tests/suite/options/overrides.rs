//! Overrides, configure errors, and their fixes.

use std::collections::BTreeMap;

use serde_json::json;

use super::*;

#[test]
fn a_forced_option_names_its_cause_and_a_fix_that_cmake_bears_out() {
    for cmake in cmakes() {
        let project = Project::with(cmake, ENGINE);
        assert_clean(&project, &[]);
        let finding = only_error(&project, &["-DENG_BUILD_COMPILER=OFF"], "overridden");
        assert!(line_of(&finding).starts_with("set(ENG_BUILD_COMPILER ON"));
        assert_eq!(finding["causes"], json!(["ENG_BUILD_SAMPLES"]));
        assert_eq!(
            (&finding["fix"], &finding["reversal"]),
            (&json!({"ENG_BUILD_SAMPLES": "OFF"}), &json!(false))
        );

        project.configure(&["-DENG_BUILD_COMPILER=OFF"]).ok();
        assert_eq!(project.cached("ENG_BUILD_COMPILER").unwrap(), "ON");
        project.configure(&["-DENG_BUILD_COMPILER=OFF", "-DENG_BUILD_SAMPLES=OFF"]).ok();
        assert_eq!(project.cached("ENG_BUILD_COMPILER").unwrap(), "OFF");
    }
}

#[test]
fn cmake_bears_out_every_finding_and_fix_over_random_edits() {
    let project = Project::new(ENGINE);
    let switches =
        ["BUILD_COMPILER", "BUILD_SAMPLES", "BUILD_LABS", "ENABLE_IR", "ENABLE_EMIT", "DRIVER_CPU"];
    let mut random = fastrand::Rng::with_seed(4);
    // Whether a new directory configures, and which of the values it does not keep.
    let configure = |edits: &BTreeMap<String, String>| {
        let flags: Vec<_> = edits.iter().map(|(name, value)| format!("-D{name}={value}")).collect();
        let run = project.configure(&flags.iter().map(String::as_str).collect::<Vec<_>>());
        let lost = edits.iter().filter(|(name, value)| project.cached(name).as_ref() != Some(value));
        let lost: Vec<_> = lost.map(|(name, _)| name.clone()).collect();
        std::fs::remove_dir_all(&project.build).unwrap();
        (run.status == 0, lost)
    };
    let mut fixes = 0;
    for _ in 0..16 {
        let chosen = random.choose_multiple(switches, 4).into_iter();
        let edits: BTreeMap<_, _> =
            chosen.map(|it| (format!("ENG_{it}"), ["ON", "OFF"][random.usize(..2)].to_owned())).collect();
        let flags: Vec<_> = edits.iter().map(|(name, value)| format!("-D{name}={value}")).collect();
        let args: Vec<_> = ["check", "--json"].into_iter().chain(flags.iter().map(String::as_str)).collect();
        let found = project.cmtune(&args).json()["findings"].as_array().unwrap().clone();
        let about = |code: &str| -> Vec<_> {
            found
                .iter()
                .filter(|it| it["code"] == code)
                .map(|it| it["option"].as_str().unwrap().to_owned())
                .collect()
        };
        let mut overridden = about("overridden");
        overridden.sort();
        assert_eq!(configure(&edits), (about("configure-error").is_empty(), overridden), "{flags:?}");
        for finding in found.iter().filter(|it| it["code"] == "overridden") {
            let mut fixed = edits.clone();
            for (name, value) in finding["fix"].as_object().unwrap_or_else(|| panic!("no fix for {flags:?}"))
            {
                fixed.remove(name);
                fixed.extend(value.as_str().map(|value| (name.clone(), value.to_owned())));
            }
            let (works, lost) = configure(&fixed);
            assert!(works && !lost.iter().any(|name| finding["option"] == **name), "{flags:?}: {finding}");
            fixes += 1;
        }
    }
    assert!(fixes > 5);
}

#[test]
fn findings_read_like_a_compilers() {
    let run = Project::new(ENGINE).cmtune(&["check", "-DENG_BUILD_COMPILER=OFF"]).exits(1);
    run.says("error[overridden]: ENG_BUILD_COMPILER=OFF has no effect")
        .says("--> CMakeLists.txt:12")
        .says("12 | set(ENG_BUILD_COMPILER ON CACHE BOOL")
        .says("because ENG_BUILD_SAMPLES is ON")
        .says("fix: -DENG_BUILD_SAMPLES=OFF");
}

#[test]
fn a_chain_of_overrides_is_followed_to_its_start() {
    let finding = only_error(&Project::new(ENGINE), &["-DENG_ENABLE_IR=OFF"], "overridden");
    assert_eq!(finding["causes"], json!(["ENG_BUILD_COMPILER", "ENG_BUILD_SAMPLES"]));
    assert_eq!(finding["fix"], json!({"ENG_BUILD_SAMPLES": "OFF", "ENG_BUILD_COMPILER": "OFF"}));
    Project::new(ENGINE)
        .cmtune(&["check", "-DENG_ENABLE_IR=OFF", "--budget=1"])
        .exits(1)
        .says("ran out of its budget");
}

#[test]
fn an_override_by_a_later_choice_is_a_warning_unless_strict() {
    let project = Project::new(ENGINE);
    let edits = ["-DENG_BUILD_SAMPLES=OFF", "-DENG_BUILD_COMPILER=OFF", "-DENG_BUILD_LABS=ON"];
    assert_eq!(problems(&project, &edits, 0)[0]["severity"], "warning");
    project.cmtune(&[&["check", "--strict"], &edits[..]].concat()).exits(1);
}

#[test]
fn a_failure_is_fixed_by_the_reversal_that_keeps_the_latest_edit() {
    let project = Project::new(ENGINE);
    let edits = [
        "-DENG_BUILD_COMPILER=OFF",
        "-DENG_BUILD_SAMPLES=OFF",
        "-DENG_ENABLE_IR=OFF",
        "-DENG_ENABLE_EMIT=ON",
    ];
    let finding = only_error(&project, &edits, "configure-error");
    assert_eq!(finding["message"], "The emitter needs the IR library.");
    assert_eq!((&finding["fix"], &finding["reversal"]), (&json!({"ENG_ENABLE_IR": "ON"}), &json!(true)));

    let finding =
        only_error(&project, &["-DENG_IR_DEP_MODE=DISABLED", "-DENG_ENABLE_EMIT=ON"], "configure-error");
    assert_eq!(finding["fix"], json!({"ENG_IR_DEP_MODE": "BUNDLED"}));
    project.configure(&edits).exits(1);
}

#[test]
fn a_hidden_option_stays_listed_with_its_condition() {
    let project = Project::new(ENGINE);
    let off = ["-DENG_BUILD_SAMPLES=OFF", "-DENG_BUILD_COMPILER=OFF"];
    let row = option(&project, &off, "ENG_PLUGINS");
    assert_eq!([&row["kind"], &row["effective"], &row["standing"]], ["bool", "OFF", "hidden"]);
    assert_eq!(row["condition"], "ENG_BUILD_COMPILER");
    assert_eq!(option(&project, &[], "ENG_PLUGINS")["standing"], "free");

    let finding = only_error(&project, &[&off[..], &["-DENG_PLUGINS=ON"]].concat(), "overridden");
    assert!(line_of(&finding).starts_with("cmake_dependent_option"));
    assert_eq!(finding["fix"], json!({"ENG_BUILD_COMPILER": "ON"}));
}

#[test]
fn a_normal_variable_overrides_but_reworking_a_value_does_not() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.22)
        project(app NONE)
        option(APP_FAST "" ON)
        option(APP_SAFE "" ON)
        option(APP_SHARED "" OFF)
        set(APP_FLAGS "" CACHE STRING "")
        set(APP_ARCH "auto" CACHE STRING "")
        set(APP_DATA "" CACHE PATH "")
        if(APP_SAFE)
          set(APP_FAST OFF)
        endif()
        set(saved ${APP_SHARED})
        set(APP_SHARED OFF CACHE BOOL "" FORCE)
        set(APP_SHARED ${saved} CACHE BOOL "" FORCE)
        string(APPEND APP_FLAGS " -x")
        if(APP_ARCH STREQUAL "host")
          set(APP_ARCH x86)
        endif()
        add_custom_target(t COMMAND echo ${APP_ARCH})
        add_subdirectory(lib)
        //- lib/CMakeLists.txt
        set(LIB_TESTS OFF)
        option(LIB_TESTS "" ON)
        if(LIB_TESTS)
          add_custom_target(tests)
        endif()
        "#,
    );
    let finding = only_error(&project, &["-DAPP_FAST=ON"], "overridden");
    assert_eq!(
        (line_of(&finding), &finding["fix"]),
        ("set(APP_FAST OFF)".into(), &json!({"APP_SAFE": "OFF"}))
    );
    let row = option(&project, &[], "APP_FAST");
    assert_eq!([&row["value"], &row["effective"], &row["standing"]], ["ON", "OFF", "forced"]);
    assert_clean(&project, &["-DAPP_SHARED=yes", "-DAPP_FLAGS=-y", "-DAPP_ARCH=host", "-DAPP_DATA=data/"]);
    assert_eq!(line_of(&only_error(&project, &["-DLIB_TESTS=ON"], "overridden")), "set(LIB_TESTS OFF)");
}

#[test]
fn cmakes_own_answer_gives_the_same_findings() {
    let project = Project::new(ENGINE);
    let finding = only_error(&project, &["--confirm", "-DENG_BUILD_COMPILER=OFF"], "overridden");
    assert_eq!(finding["causes"], json!(["ENG_BUILD_SAMPLES"]));
    only_error(&project, &["--confirm", "-DENG_IR_DEP_MODE=INSTALLED"], "missing-dependency");
}

#[test]
fn explain_shows_values_causes_and_effects() {
    let project = Project::new(ENGINE);
    let run = project.cmtune(&["explain", "ENG_BUILD_COMPILER", "-DENG_BUILD_COMPILER=OFF"]).ok();
    run.says("asked OFF")
        .says("in effect ON")
        .says("because ENG_BUILD_SAMPLES is ON")
        .says("option(ENG_BUILD_COMPILER \"The compiler\" ON)")
        .says("leads to 1 target: compiler");
    project
        .cmtune(&["explain", "ENG_ENABLE_EMIT", "-DENG_IR_DEP_MODE=DISABLED"])
        .ok()
        .says("needs another mode");
    project.cmtune(&["explain", "compiler"]).ok().says("ENG_BUILD_COMPILER");
    project.cmtune(&["explain", "ENG_BUILD_COMPILR"]).exits(2).says("ENG_BUILD_COMPILER");
}

#[test]
fn an_error_after_an_unknown_is_no_verdict() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.22)
        project(app NONE)
        include(FetchContent)
        FetchContent_Declare(zip URL https://example.invalid/zip.tar.gz)
        FetchContent_MakeAvailable(zip)
        set_property(TARGET zip PROPERTY FOLDER vendor)
        "#,
    );
    assert_eq!(problems(&project, &[], 3).len(), 0);
    assert_eq!(named(&project, &["deps"], "dependencies", "zip")["supply"], "download");
}

#[test]
fn a_hidden_option_is_followed_through_the_one_that_hides_it() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.22)
        project(app NONE)
        include(CMakeDependentOption)
        option(APP_COMPILER "" OFF)
        cmake_dependent_option(APP_CPU "" ON ${APP_COMPILER} OFF)
        cmake_dependent_option(APP_WASM "" OFF ${APP_CPU} OFF)
        "#,
    );
    assert_eq!(option(&project, &[], "APP_WASM")["condition"], "APP_CPU");
    let finding = only_error(&project, &["-DAPP_WASM=ON"], "overridden");
    assert_eq!(
        (&finding["causes"], &finding["fix"]),
        (&json!(["APP_CPU", "APP_COMPILER"]), &json!({"APP_COMPILER": "ON"}))
    );
}

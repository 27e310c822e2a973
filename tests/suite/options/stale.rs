//! Cached defaults, search results and checks that an edit outdates.

use serde_json::json;

use super::*;

pub const FAMILY: &str = r#"
    cmake_minimum_required(VERSION 3.22)
    project(rt NONE)
    option(RT_DRIVER_DEFAULTS "" ON)
    set(gpu_default OFF)
    if(RT_DRIVER_DEFAULTS)
      set(gpu_default ON)
    endif()
    option(RT_DRIVER_CPU "" ${RT_DRIVER_DEFAULTS})
    option(RT_DRIVER_GPU "" ${gpu_default})
    option(RT_DRIVER_NULL "" OFF)
    option(RT_LOADER "" ${RT_DRIVER_CPU})
"#;

#[test]
fn kept_defaults_are_named_and_a_refresh_gives_what_a_new_directory_gets() {
    let project = Project::new(FAMILY);
    assert_clean(&project, &["-DRT_DRIVER_DEFAULTS=OFF"]);
    project.configure(&["-DRT_DRIVER_NULL=ON"]).ok();
    assert_clean(&project, &[]);
    let found = problems(&project, &["-DRT_DRIVER_DEFAULTS=OFF"], 0);
    let named: Vec<_> = found.iter().map(|it| [&it["code"], &it["option"]]).collect();
    assert_eq!(named, [["stale", "RT_DRIVER_CPU"], ["stale", "RT_DRIVER_GPU"]]);
    assert_eq!(found[0]["fix"], json!({"RT_DRIVER_CPU": null, "RT_DRIVER_GPU": null, "RT_LOADER": null}));
    assert_eq!(problems(&project, &["-DRT_DRIVER_DEFAULTS=OFF", "-DRT_DRIVER_CPU=ON"], 0).len(), 1);

    project.cmtune(&["apply", "--refresh", "-DRT_DRIVER_DEFAULTS=OFF"]).ok();
    let values = ["RT_DRIVER_CPU", "RT_DRIVER_GPU", "RT_LOADER", "RT_DRIVER_NULL"]
        .map(|it| project.cached(it).unwrap());
    assert_eq!(values, ["OFF", "OFF", "OFF", "ON"]);
}

#[test]
fn a_new_hint_outdates_only_the_results_that_it_would_change() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.22)
        project(app NONE)
        find_package(Zip CONFIG PATHS ${CMAKE_SOURCE_DIR}/old)
        find_file(APP_TABLE table.txt PATHS ${CMAKE_SOURCE_DIR}/old)
        find_file(APP_WORDS words.txt PATHS ${CMAKE_SOURCE_DIR}/old)
        //- old/ZipConfig.cmake
        //- old/table.txt
        //- old/words.txt
        //- new/ZipConfig.cmake
        //- new/include/table.txt
        "#,
    );
    project.configure(&[]).ok();
    let stale = |edit: &str| {
        let found = problems(&project, &[&format!("{edit}={}/new", project.source.display())], 0);
        found.iter().map(|it| it["option"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(stale("-DCMAKE_PREFIX_PATH"), ["Zip_DIR", "APP_TABLE"]);
    assert_eq!(stale("-DZip_ROOT"), ["Zip_DIR"]);
}

#[test]
fn flags_that_matter_outdate_compiler_checks() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.22)
        project(app C)
        include(CheckCSourceCompiles)
        option(APP_MAGIC "" OFF)
        if(APP_MAGIC)
          set(CMAKE_REQUIRED_DEFINITIONS -DMAGIC=1)
        endif()
        check_c_source_compiles("int main(void) { return MAGIC; }" HAVE_MAGIC)
        "#,
    );
    project.configure(&[]).ok();
    assert_clean(&project, &["-DCMAKE_C_FLAGS=-Wall -g"]);
    assert_eq!(problems(&project, &["-DAPP_MAGIC=ON"], 0)[0]["fix"], json!({"HAVE_MAGIC": null}));
    let found = problems(&project, &["-DCMAKE_C_FLAGS=-DMAGIC=0"], 0);
    assert_eq!((&found[0]["code"], &found[0]["fix"]), (&json!("stale"), &json!({"HAVE_MAGIC": null})));
    project.cmtune(&["apply", "--refresh", "-DCMAKE_C_FLAGS=-DMAGIC=0"]).ok();
    assert_eq!(project.cached("HAVE_MAGIC").unwrap(), "1");
}

#[test]
fn an_entry_that_is_derived_only_while_it_is_absent_goes_stale_too() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.22)
        project(app NONE)
        set(APP_GPUS "gfx90" CACHE STRING "")
        if(NOT DEFINED APP_KERNEL_GPUS)
          set(APP_KERNEL_GPUS "${APP_GPUS}" CACHE STRING "")
        endif()
        "#,
    );
    project.configure(&[]).ok();
    let found = problems(&project, &["-DAPP_GPUS=gfx11"], 0);
    assert_eq!(found[0]["message"], "APP_KERNEL_GPUS keeps its old default gfx90; the default is now gfx11");
    assert_eq!(found[0]["fix"], json!({"APP_KERNEL_GPUS": null}));
}

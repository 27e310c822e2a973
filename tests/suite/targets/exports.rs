//! `cmtune exports` and `cmtune preview` on a library that is assembled from object libraries.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value as Json, json};

use crate::support::*;

const BUNDLE: &str = r#"
cmake_minimum_required(VERSION 3.24)
project(bundle C)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
option(SANITIZE "" OFF)
option(HIDE_ARCHIVES "" ON)
option(LINK_SHARED "" ON)
function(unit name type)
  file(CONFIGURE OUTPUT ${name}.c CONTENT "int helper(void);\nint ${name}_entry(void) { return helper(); }\n")
  add_library(${name} ${type} ${name}.c)
endfunction()
add_library(support STATIC support.c)
foreach(part reader writer extra)
  unit(${part}_objects OBJECT)
  target_link_libraries(${part}_objects PRIVATE "$<$<BOOL:1>:support>")
  add_library(${part} STATIC $<TARGET_OBJECTS:${part}_objects>)
endforeach()
unit(importer STATIC)
unit(plugins STATIC)
add_library(static_api INTERFACE)
target_link_libraries(static_api INTERFACE reader writer importer)

add_library(api SHARED api.c)
foreach(objects reader_objects writer_objects ${MORE_OBJECTS})
  target_sources(api PRIVATE $<TARGET_OBJECTS:${objects}>)
  target_link_libraries(api PRIVATE $<GENEX_EVAL:$<GENEX_EVAL:$<TARGET_PROPERTY:${objects},LINK_LIBRARIES>>>)
endforeach()
target_link_libraries(api PRIVATE importer -Wl,--whole-archive plugins -Wl,--no-whole-archive m)
target_link_options(api PRIVATE -Wl,--version-script=${CMAKE_SOURCE_DIR}/api.ld $<$<BOOL:${HIDE_ARCHIVES}>:LINKER:--exclude-libs,ALL>)
if(NOT SANITIZE)
  target_link_options(api PRIVATE -Wl,--no-undefined)
endif()
set_target_properties(api PROPERTIES OUTPUT_NAME Api VERSION 1 C_VISIBILITY_PRESET default)
add_library(front INTERFACE)
target_link_libraries(front INTERFACE $<IF:$<BOOL:${LINK_SHARED}>,api,static_api>)
//- api.c
_Thread_local int api_state;
//- support.c
int helper(void) { return 0; }
//- api.ld
API_1 { global: *; };
"#;

fn names(list: &Json, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_listed_objects_are_those_on_the_link_line() {
    for cmake in cmakes() {
        let project = Project::with(cmake, BUNDLE);
        project.configure(&[]).ok();
        let ninja = fs::read_to_string(project.build.join("build.ninja")).unwrap();
        let line = ninja.lines().find(|line| line.starts_with("build libApi.so.1:")).unwrap();
        let linked: BTreeSet<_> =
            line.split(' ').filter_map(|word| word.rsplit('/').next()?.strip_suffix(".o")).collect();
        for extra in [&[][..], &["--confirm"]] {
            let json = project.cmtune(&[&["exports", "--json"], extra].concat()).ok().json();
            let library = &json["libraries"][0];
            assert_eq!((&library["target"], &library["file"]), (&json!("api"), &json!("libApi.so")));
            assert_eq!(
                names(&library["objects"], "target"),
                ["api", "reader_objects", "writer_objects", "plugins"]
            );
            let direct = library["objects"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|bundle| bundle["whole_archive"].is_null());
            let sources = direct.flat_map(|bundle| bundle["sources"].as_array().unwrap());
            assert_eq!(
                sources
                    .map(|path| path.as_str().unwrap().rsplit('/').next().unwrap())
                    .collect::<BTreeSet<_>>(),
                linked
            );
            let archives: BTreeSet<_> =
                library["hidden_archives"].as_array().unwrap().iter().filter_map(Json::as_str).collect();
            assert_eq!(archives, BTreeSet::from(["importer", "support"]));
            assert_eq!(library["objects"][1]["line"], 24);
        }
    }
}

#[test]
fn edits_show_as_changes_to_the_library() {
    let project = Project::new(BUNDLE);
    project.configure(&[]).ok();
    let shown = project.cmtune(&["exports", "libApi.so"]).ok();
    shown
        .says("version-script")
        .says("--no-undefined")
        .says("hidden by --exclude-libs")
        .says("C_VISIBILITY_PRESET=default");
    project
        .cmtune(&["exports", "api", "-DMORE_OBJECTS=extra_objects"])
        .ok()
        .says("3 object libraries")
        .says("+ objects of extra_objects");
    project
        .cmtune(&["exports", "api", "-DMORE_OBJECTS=extra_object"])
        .exits(1)
        .says("did you mean \"extra_objects\"");
    project.cmtune(&["exports", "apl"]).exits(2).says("did you mean `api`");
    project.cmtune(&["exports", "reader"]).exits(2).says("exports nothing");

    let preview = project.cmtune(&["preview", "-DSANITIZE=ON", "-DLINK_SHARED=OFF"]).ok();
    preview
        .says("~ SANITIZE  OFF -> ON")
        .says("- option -Wl,--no-undefined")
        .says("+ interface link static_api")
        .says("(predicted)");
    project.cmtune(&["preview"]).ok().says("nothing changes");
    let json = project.cmtune(&["preview", "--json", "-DLINK_SHARED=OFF"]).ok().json();
    assert_eq!(
        (&json["source"], &json["result"], &json["unknowns"]),
        (&json!("predicted"), &json!("ok"), &json!([]))
    );
    assert_eq!(json["cache"]["LINK_SHARED"], json!({ "type": "BOOL", "value": "OFF", "effective": "OFF" }));
    assert_eq!(
        json["targets"]["front"],
        json!({ "type": "INTERFACE_LIBRARY", "imported": false, "links": ["static_api"] })
    );
    assert_eq!(names(&json["changes"]["changed"], "name"), ["front"]);
    let failing = project.cmtune(&["preview", "--json", "-DMORE_OBJECTS=nothing"]).exits(1).json();
    assert_eq!(
        (&failing["result"], &failing["findings"][0]["code"]),
        (&json!("fails"), &json!("configure-error"))
    );
}

#[test]
fn two_lists_kept_in_step_by_hand_are_compared() {
    let project = Project::new(BUNDLE);
    let json = project.cmtune(&["exports", "api", "--against", "static_api", "--json"]).ok().json();
    let against = &json["libraries"][0]["against"];
    assert_eq!((&against["bundled"], &against["extra"]), (&json!(["reader", "writer"]), &json!(["plugins"])));
    assert_eq!(names(&against["unbundled"], "target"), ["importer"]);
    assert_eq!(names(&against["unbundled"], "standing"), ["archive"]);
}

#[test]
fn objects_that_arrive_twice_or_not_at_all_are_flagged() {
    let more = "
unit(far OBJECT)
add_library(wrapper INTERFACE)
target_link_libraries(wrapper INTERFACE far writer_objects)
add_library(second SHARED $<TARGET_OBJECTS:extra_objects> $<TARGET_OBJECTS:reader_objects>)
target_link_libraries(second PRIVATE wrapper api $<LINK_LIBRARY:WHOLE_ARCHIVE,extra>)
//- api.c";
    let project = Project::new(&BUNDLE.replace("//- api.c", more));
    let library = &project.cmtune(&["exports", "second", "--json"]).ok().json()["libraries"][0];
    assert_eq!(names(&library["duplicates"], "name"), ["extra_objects", "reader_objects"]);
    assert_eq!(names(&library["missing"], "target"), ["far"]);
    project
        .cmtune(&["exports"])
        .ok()
        .says("far do not arrive, as it is linked only through wrapper")
        .says("whole archive extra");
}

#[test]
fn symbols_are_those_that_nm_lists_and_leaks_stand_out() {
    let project = Project::new(BUNDLE);
    project.configure(&["-DHIDE_ARCHIVES=OFF"]).ok();
    project.cmtune(&["exports", "api", "--symbols"]).exits(2).says("not built yet");
    project.build().ok();
    let listed =
        Run::of(project.command("nm").args(["-D", "--defined-only"]).arg(project.build.join("libApi.so")))
            .ok();
    let mut expected: Vec<_> =
        listed.stdout.lines().filter_map(|line| line.rsplit(' ').next()?.split('@').next()).collect();
    expected.sort_unstable();

    let json = project.cmtune(&["exports", "api", "--symbols", "--json"]).ok().json();
    let mut found = Vec::new();
    for group in json["libraries"][0]["symbols"].as_array().unwrap() {
        let [from, owner] = ["from", "owner"].map(|key| group[key].as_str().unwrap());
        found.extend(
            group["symbols"].as_array().unwrap().iter().map(|symbol| (symbol.as_str().unwrap(), from, owner)),
        );
    }
    found.sort_unstable();
    assert_eq!(found.iter().map(|(symbol, ..)| *symbol).collect::<Vec<_>>(), expected);
    for traced in [
        ("helper", "archive", "support"),
        ("plugins_entry", "object", "plugins"),
        ("api_state", "object", "api"),
    ] {
        assert!(found.contains(&traced), "{traced:?} in {found:?}");
    }
}

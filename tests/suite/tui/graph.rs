//! The Targets and Exports tabs.

use super::*;

const LIBRARIES: &str = r#"
    cmake_minimum_required(VERSION 3.20)
    project(p C)
    set(CMAKE_POSITION_INDEPENDENT_CODE ON)
    option(P_EXTRA "" OFF)
    add_library(parts OBJECT parts.c)
    add_library(base STATIC base.c)
    add_library(api SHARED $<TARGET_OBJECTS:parts>)
    target_link_libraries(api PRIVATE base)
    add_executable(tool main.c)
    target_link_libraries(tool PRIVATE api)
    add_executable(api_test main.c)
    target_link_libraries(api_test PRIVATE base)
    if(P_EXTRA)
      add_library(extra OBJECT extra.c)
      target_link_libraries(api PRIVATE extra)
    endif()
    //- parts.c
    int from_base(void);
    int from_parts(void) { return from_base(); }
    //- base.c
    int from_base(void) { return 0; }
    //- extra.c
    int from_extra(void) { return 0; }
    //- main.c
    int main(void) { return 0; }
"#;

#[test]
fn the_tree_unfolds_both_ways_and_the_diagram_is_walked() {
    let project = configured(LIBRARIES);
    let mut ui = Ui::open(&project, &[]);
    ui.keys("3")
        .shows("tool…executable")
        .shows("api_test…executable")
        .keys("t")
        .lacks("api_test…executable")
        .keys("t");
    ui.find("tool").keys(RIGHT).shows("▸ api…shared").keys(DOWN).keys(RIGHT).shows("base…static");
    ui.find("base").keys("r").keys(RIGHT).shows("api_test…executable");
    ui.keys("Wtool\r").shows("Why tool needs base").shows("CMakeLists.txt:8").escape();
    ui.keys(ENTER)
        .shows("used by 2")
        .keys(LEFT)
        .keys(LEFT)
        .shows("base › api")
        .shows("│ tool")
        .shows("▶│ parts");
}

#[test]
fn exports_show_objects_the_effect_of_edits_and_built_symbols() {
    let project = configured(LIBRARIES);
    let mut ui = Ui::start(cmtune(&project, &[]), 130, 30);
    ui.find("extra").keys(" 4").shows("libapi.so").shows("+ extra…1 source").shows("+ objects of extra");
    ui.keys("aapi_test\r").shows("base…linked as an archive").escape();
    ui.keys("b").shows("✓ Built").keys("4y").shows("from_extra").shows("base…from an archive");
}

//! The target graph that real CMake reports, with and without direct links in its File API.

use cmtune::model::{Diff, Graph};

use crate::support::*;

const TARGETS: &str = r#"
    cmake_minimum_required(VERSION 3.24)
    project(p C)
    add_library(parts OBJECT a.c)
    add_library(linked OBJECT b.c)
    add_library(base STATIC a.c a.h)
    add_library(whole STATIC a.c)
    add_library(api INTERFACE)
    add_library(p::api ALIAS api)
    add_library(z SHARED IMPORTED)
    set_target_properties(z PROPERTIES IMPORTED_LOCATION /lib/libz.so INTERFACE_LINK_LIBRARIES dl)
    target_link_libraries(api INTERFACE base m)
    target_link_libraries(base PRIVATE -pthread PUBLIC z rt -Wl,-O1)
    target_link_options(api INTERFACE "LINKER:-z,defs")
    add_custom_target(generate)
    add_subdirectory(sub)
    //- sub/CMakeLists.txt
    add_library(bundle SHARED ../a.c $<TARGET_OBJECTS:parts>)
    target_link_libraries(bundle PRIVATE linked p::api "$<LINK_LIBRARY:WHOLE_ARCHIVE,whole>" $<$<CONFIG:Debug>:util>)
    set_target_properties(bundle PROPERTIES LINK_FLAGS "-Wl,--as-needed")
    add_dependencies(bundle generate base)
    add_library(both STATIC ../a.c)
    target_link_libraries(both PUBLIC base $<BUILD_INTERFACE:parts>)
    add_dependencies(both base)
    add_custom_command(TARGET both POST_BUILD COMMAND echo $<TARGET_FILE:both>)
    //- a.c
    //- a.h
    //- b.c
"#;

fn edges(graph: &Graph, name: &str) -> Vec<String> {
    let edges = graph[graph.find(name).unwrap()].edges.iter();
    let mut edges: Vec<_> = edges
        .map(|edge| {
            format!("{} {}{}", edge.kind.name(), edge.name, if edge.whole_archive { " whole" } else { "" })
        })
        .collect();
    edges.sort();
    edges
}

#[test]
fn direct_links_are_told_from_objects_and_build_order() {
    for generator in ["Ninja", "Ninja Multi-Config"] {
        let mut project = Project::new(TARGETS);
        let generator = format!("-DCMAKE_GENERATOR={generator}");
        let outcomes = cmakes().map(|cmake| {
            project.cmake = cmake;
            let types = ["-DCMAKE_CONFIGURATION_TYPES=Release;Debug", "-DCMAKE_SHARED_LINKER_FLAGS=-s"];
            let outcome = project.confirm(&[&generator, types[0], types[1]]);
            let graph = outcome.graph.as_ref().unwrap_or_else(|| panic!("{:#?}", outcome.messages));
            let private = ["private api", "private linked", "private whole whole"];
            let others = ["objects linked", "objects parts", "order base", "order generate"];
            assert_eq!(edges(graph, "bundle"), [&others[..], &private].concat(), "{}", cmake.version);
            assert_eq!(edges(graph, "both"), ["objects parts", "order base", "public base", "public parts"]);
            assert_eq!(edges(graph, "base"), ["private -pthread", "public -Wl,-O1", "public rt", "public z"]);
            assert_eq!(edges(graph, "api"), ["interface base", "interface m"]);
            assert_eq!(edges(graph, "z"), ["interface dl"]);

            let target = |name| &graph[graph.find(name).unwrap()];
            assert!(target("z").imported && !target("api").imported);
            assert_eq!(target("base").sources, [project.source.join("a.c").to_str().unwrap()]);
            assert_eq!(target("bundle").link_options, ["-Wl,--as-needed", "-Wl,-z,defs"]);
            let declared = target("bundle").declared.as_ref().unwrap();
            assert_eq!(declared.relative_to(&project.source), "sub/CMakeLists.txt:1");
            outcome
        });
        let diff = Diff::between(&outcomes[0], &outcomes[1]);
        assert!(diff.targets.is_empty() && diff.changed.is_empty(), "{diff}");
    }
}

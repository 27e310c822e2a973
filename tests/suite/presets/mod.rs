//! Presets: cmtune's own, and CMake's.

mod cmake_presets;
mod export;
mod fuzz;
mod layering;
mod save;

use cmtune::model::Preset;

use crate::support::Project;

const OPTIONS: &str = r#"
    cmake_minimum_required(VERSION 3.20)
    project(p NONE)
    option(FAST "" OFF)
    option(SAFE "" ON)
    set(MODE a CACHE STRING "")
    set(DRIVERS "x;y" CACHE STRING "")
    set(DATA "" CACHE PATH "")
    set(TEXT "" CACHE STRING "")
    set(SEEN "$ENV{SEEN}" CACHE INTERNAL "")
"#;

fn resolve(project: &Project, names: &[&str]) -> anyhow::Result<Preset> {
    let names: Vec<_> = names.iter().map(|name| name.to_string()).collect();
    cmtune::preset::resolve(&names, Some(&project.source))
}

fn value(preset: &Preset, name: &str) -> String {
    preset.edits.iter().find(|edit| edit.name == name).unwrap().value().unwrap().to_string()
}

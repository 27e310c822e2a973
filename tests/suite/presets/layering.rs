//! Reading, finding and stacking TOML presets.

use cmtune::model::{Change, EntryType};
use cmtune::preset::Place;

use super::{OPTIONS, resolve, value};
use crate::support::*;

fn project(presets: &[(&str, &str)]) -> Project {
    let project = Project::new(OPTIONS);
    for (name, text) in presets {
        project.write(format!(".cmtune/presets/{name}.toml"), format!("format = 1\n{text}"));
    }
    project
}

#[test]
fn values_become_cmake_values() {
    let text = r#"
        toolchain = "cmake/arm.cmake"
        [options]
        A = true
        N = 3
        V = 3.10
        L = ["x", "./y"]
        P = { type = "PATH", value = "data" }
        R = { value = "./as-is" }
        M = "${sourceDir}/$env{CMTUNE_UNSET}${dollar}{sourceDir} ${ORIGIN}"
        GONE = { reset = true }
    "#;
    let project = project(&[("p", text)]);
    let (preset, source) = (resolve(&project, &["p"]).unwrap(), project.source.display());
    let values = ["CMAKE_TOOLCHAIN_FILE", "A", "N", "V", "L", "P", "R", "M"].map(|name| value(&preset, name));
    assert_eq!(
        values.join("|"),
        format!(
            "{source}/cmake/arm.cmake|ON|3|3.10|x;{source}/y|{source}/data|./as-is|{source}/${{sourceDir}} ${{ORIGIN}}"
        )
    );
    assert!(matches!(preset.edits[5].change, Change::Set { ty: Some(EntryType::Path), .. }));
    assert_eq!(preset.edits[8].change, Change::Reset);

    project.write(".cmtune/presets/p.toml", format!("\u{feff}format = 1\n{text}").replace('\n', "\r\n"));
    assert_eq!(resolve(&project, &["p"]).unwrap(), preset);
}

#[test]
fn later_presets_win_and_a_shared_parent_is_laid_once() {
    let project = project(&[
        ("base", "[options]\nMODE = 'base'\nTEXT = 'base'\n[expect.options]\nMODE = 'base'"),
        ("one", "inherits = 'base'\n[options]\nMODE = 'one'\n[add]\nDRIVERS = 'z'"),
        ("two", "inherits = ['base', 'asan']\n[options]\nTEXT = 'two'\n[remove]\nDRIVERS = ['x']"),
    ]);
    let preset = resolve(&project, &["one", "two", "ubsan"]).unwrap();
    assert_eq!(
        value(&preset, "CMAKE_C_FLAGS"),
        "-fsanitize=address -fno-omit-frame-pointer -fsanitize=undefined"
    );

    project.cmtune(&["apply", "--preset", "one", "--preset", "two", "-DTEXT=own"]).ok();
    assert_eq!(["MODE", "TEXT", "DRIVERS"].map(|name| project.cached(name).unwrap()), ["one", "own", "y;z"]);
}

#[test]
fn names_are_looked_up_in_order() {
    let project = project(&[("debug", "description = 'project'")]);
    project.write(
        "CMakePresets.json",
        r#"{ "version": 3, "configurePresets": [{ "name": "debug", "displayName": "cmake" }] }"#,
    );
    project.write("../home/config/cmtune/presets/debug.toml", "description = 'user'");
    project.write("../debug.toml", "description = 'file'");
    let shown = |name| project.cmtune(&["preset", "show", name, "--json"]).ok().json()["description"].clone();
    assert_eq!(shown("debug.toml"), "file");
    let listed = project.cmtune(&["preset", "list", "--json"]).ok().json();
    let names: Vec<_> =
        listed["presets"].as_array().unwrap().iter().take(4).map(|it| it["name"].clone()).collect();
    assert_eq!(names, ["debug", "cmake:debug", "user:debug", "builtin:debug"]);
    for (place, file) in [
        ("project", ".cmtune/presets/debug.toml"),
        ("cmake", "CMakePresets.json"),
        ("user", "../home/config/cmtune/presets/debug.toml"),
    ] {
        assert_eq!(shown("debug"), place);
        std::fs::remove_file(project.source.join(file)).unwrap();
    }
    project.cmtune(&["preset", "show", "debug"]).ok().says("CMAKE_BUILD_TYPE = \"Debug\"");
    project.cmtune(&["preset", "show", "degub"]).exits(2).says("did you mean `debug`?");
}

#[test]
fn a_faulty_preset_is_named_with_its_line_and_changes_nothing() {
    let project = project(&[("base", ""), ("loop", "inherits = 'p'")]);
    project.configure(&[]).ok();
    let before = Snapshot::of(&project.build);
    for (text, expected) in [
        ("format = 1\n[option]\nFAST = true", "p.toml:2: unknown key `option`; did you mean `options`?"),
        ("format = 1\nFAST = true", "p.toml:2: unknown key `FAST`; an option belongs in"),
        ("format = 1\n[build]\njobs = '4'", "p.toml:3: `jobs` must be a number"),
        ("format = 1\n[options]\nFAST = ON", "p.toml:3: "),
        (
            "format = 1\n[options]\nFAST = { type = 'bool', value = true }",
            "p.toml:3: unknown type `bool`; did you mean `BOOL`?",
        ),
        ("format = 1\n[options]\nTEXT = \"a\\nb\"", "p.toml:3: the cache cannot hold `TEXT`"),
        ("format = 1\ninherits = ['bsae']", "p.toml:2: there is no preset `bsae`; did you mean `base`?"),
        ("format = 1\ninherits = ['loop']", "loop.toml:2: inheritance cycle: p -> loop -> p"),
        ("\nformat = 2\nnovelty = 1", "p.toml:2: format 2 is newer than this cmtune"),
    ] {
        project.write(".cmtune/presets/p.toml", text);
        project.cmtune(&["apply", "--preset", "p"]).exits(2).says(expected);
    }
    project.cmtune(&["preset", "list"]).ok().says("format 2 is newer");
    before.assert_unchanged();
}

#[test]
fn every_shipped_preset_is_built_in_and_reads_back_as_shown() {
    let project = project(&[]);
    let files =
        std::fs::read_dir(repository().join("presets")).unwrap().map(|entry| entry.unwrap().file_name());
    for name in files.filter_map(|file| Some(format!("builtin:{}", file.to_str()?.strip_suffix(".toml")?))) {
        let mut preset = resolve(&project, &[&name]).unwrap();
        project
            .write(".cmtune/presets/copy.toml", cmtune::preset::to_toml(&preset, &project.source).unwrap());
        preset.names = vec!["copy".into()];
        assert_eq!(resolve(&project, &["copy"]).unwrap(), preset);
    }
    let listed = cmtune::preset::list(Some(&project.source));
    let built_in: Vec<_> =
        listed.iter().filter(|it| it.place == Place::Builtin).map(|it| &*it.name).collect();
    assert!(built_in.contains(&"asan") && !built_in.contains(&"llvm-clang"), "{built_in:?}");
}

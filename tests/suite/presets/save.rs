//! Saving the settings of a build directory as a preset.

use std::fs;

use super::OPTIONS;
use crate::support::*;

#[test]
fn a_directory_set_up_by_hand_is_reproduced_in_another_clone() {
    let project = Project::new(OPTIONS);
    let data = format!("-DDATA={}/data", project.source.display());
    project.configure(&["-DFAST=ON", "-DSAFE=ON", "-DDRIVERS=y;z", &data]).ok();
    let before = Snapshot::of(&project.build);
    project
        .cmtune(&["preset", "save", "mine", "-DTEXT=./${x} $env{y} \"\\"])
        .ok()
        .says("review")
        .says("FAST = ON");
    before.assert_unchanged();
    let saved = fs::read_to_string(project.source.join(".cmtune/presets/mine.toml")).unwrap();
    assert!(!saved.contains("SAFE") && !saved.contains("MODE") && !saved.contains("CMAKE_"), "{saved}");

    let clone = Project::new(OPTIONS);
    clone.write(".cmtune/presets/mine.toml", saved);
    clone.write("data/file", "");
    clone.cmtune(&["apply", "--preset", "mine"]).ok();
    let data = format!("{}/data", clone.source.display());
    let values = ["FAST", "DRIVERS", "DATA", "TEXT"].map(|name| clone.cached(name).unwrap());
    assert_eq!(values, ["ON", "y;z", &data, "./${x} $env{y} \"\\"]);
}

#[test]
fn saving_again_keeps_comments_and_order() {
    let old = "\u{feff}# For the team.\nformat = 1\ninherits = 'base'\ngenerator = 'Ninja'\n\n[options]\n# Why b.\nMODE = 'b' # Or c.\n\
               # Speed.\nFAST = true\nSAFE = 'yes' # Pinned.\n\n[add]\nDRIVERS = ['z']\n\n[expect]\nabsent = ['t']\n";
    let project = Project::new(OPTIONS);
    project.write(".cmtune/presets/base.toml", "[options]\nTEXT = 'base'");
    let file = project.source.join(".cmtune/presets/team.toml");
    project.write(&file, old.replace('\n', "\r\n"));
    project.cmtune(&["preset", "save", "team", "--preset", "team"]).ok();
    assert_eq!(fs::read_to_string(&file).unwrap(), old.replace('\n', "\r\n"));

    project.cmtune(&["preset", "save", "team", "--preset", "team", "-DMODE=c", "-DFAST=OFF", "-DTEXT="]).ok();
    let new = old
        .replace("'b'", "\"c\"")
        .replace("FAST = true\n", "")
        .replace("Pinned.\n", "Pinned.\nTEXT = \"\"\n");
    assert_eq!(fs::read_to_string(&file).unwrap(), new.replace('\n', "\r\n"));
}

#[test]
fn a_broken_file_is_not_overwritten() {
    let project = Project::new(OPTIONS);
    project.write(".cmtune/presets/team.toml", "format = 2");
    let before = Snapshot::of(&project.source);
    project.cmtune(&["preset", "save", "team", "-DFAST=ON"]).exits(2).says("team.toml:1");
    project.cmtune(&["preset", "save", "a b"]).exits(2).says("cannot name a preset");
    before.assert_unchanged();
}

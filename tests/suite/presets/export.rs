//! Exporting presets for those who use plain CMake.

use std::fs;

use super::OPTIONS;
use crate::support::*;

const TEAM: &str = r#"
format = 1
[options]
FAST = true
DATA = "./data"
TEXT = '${x} $$ ${dollar}env{y} "\'
[add]
DRIVERS = ["z"]
[environment]
SEEN = "$env{WHO}!"
[build]
targets = ["all"]
"#;

#[test]
fn plain_cmake_gets_the_same_values_in_another_clone() {
    let project = Project::new(OPTIONS);
    project.write(".cmtune/presets/team.toml", TEAM);
    project.cmtune(&["preset", "export", "team"]).ok();
    for cmake in cmakes() {
        let clone = Project::with(cmake, OPTIONS);
        clone.write("CMakePresets.json", fs::read(project.source.join("CMakePresets.json")).unwrap());
        Run::of(clone.command(&cmake.path).args(["-Ssrc", "-Bbuild", "--preset", "team"]).env("WHO", "me"))
            .ok();
        let data = format!("{}/data", clone.source.display());
        let values = ["FAST", "DATA", "TEXT", "DRIVERS", "SEEN"].map(|name| clone.cached(name).unwrap());
        assert_eq!(values, ["ON", &data, r#"${x} $$ $env{y} "\"#, "x;y;z", "me!"]);
    }
}

#[test]
fn the_rest_of_the_file_stays_as_it_is() {
    let (head, tail) = (
        "{\r\n\t\"version\": 2,\r\n\t\"configurePresets\": [\r\n\t\t{ \"name\":\"old\", \"hidden\":true }",
        "\r\n\t],\r\n\t\"vendor\": {\"n\": 1.50}\r\n}",
    );
    let project = Project::new(OPTIONS);
    let file = project.source.join("CMakeUserPresets.json");
    project.write(&file, [head, tail].concat());
    project.cmtune(&["preset", "export", "new", "--user", "-DMODE=b"]).ok();
    project.cmtune(&["preset", "export", "new", "--user", "-DMODE=c"]).exits(2).says("--force");
    project.cmtune(&["preset", "export", "new", "-DMODE=c", "--force"]).exits(2).says("another name");
    project.cmtune(&["preset", "export", "new", "--user", "-DMODE=c", "--force"]).ok();
    let text = fs::read_to_string(&file).unwrap();
    assert!(
        text.starts_with(head) && text.ends_with(tail) && text.contains("\r\n\t\t\t\"name\": \"new\""),
        "{text}"
    );
    project.configure(&["--preset", "new"]).ok();
    assert_eq!(project.cached("MODE").unwrap(), "c");
}

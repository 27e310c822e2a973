//! The rules file, and checking every preset.

use serde_json::json;

use super::*;

const RULES: &str = r#"format = 1

[choices]
ENG_IR_DEP_MODE = ["BUNDLED", "INSTALLED"]

[[requires]]
when = { ENG_BUILD_LABS = true }
then = { ENG_DRIVERS = "Metal", ENG_ENABLE_EMIT = true }
reason = "The experiments draw."

[[conflicts]]
when = { IR_ASSERTS = true, ENG_PLUGINS = "ON" }
"#;

#[test]
fn rules_add_choices_requires_and_conflicts_however_the_file_was_saved() {
    let project = Project::new(ENGINE);
    for text in [RULES.to_owned(), format!("\u{feff}{}", RULES.replace('\n', "\r\n"))] {
        project.write(".cmtune/rules.toml", text);
        assert_clean(&project, &[]);
        assert_eq!(only_error(&project, &["-DENG_IR_DEP_MODE=DISABLED"], "invalid-choice")["line"], 4);
        let requires = only_error(&project, &["-DENG_BUILD_LABS=ON"], "broken-rule");
        assert_eq!(line_of(&requires), "[[requires]]");
        assert_eq!(requires["fix"], json!({"ENG_DRIVERS": "Cpu;Null;Vulkan;Metal", "ENG_ENABLE_EMIT": "ON"}));
        assert_eq!(
            only_error(&project, &["-DIR_ASSERTS=ON"], "broken-rule")["fix"],
            json!({"ENG_PLUGINS": "OFF"})
        );
    }
}

#[test]
fn a_faulty_rules_file_is_refused_with_its_line() {
    let project = Project::new(ENGINE);
    for (text, message) in [
        ("format = 1\n[choises]", "rules.toml:2: unknown key `choises`; did you mean `choices`?"),
        ("format = 2", "rules.toml:1: this version of cmtune reads only `format = 1`"),
        ("\n[[requires]]\nwhen = { A = true }", "rules.toml:2: `[[requires]]` needs `then`"),
        ("[choices]\nA = 1.5", "rules.toml:2: expected a string or an array of strings"),
        ("[choices\n", "rules.toml:1:"),
    ] {
        project.write(".cmtune/rules.toml", text);
        project.cmtune(&["check"]).exits(2).says(message);
    }
}

#[test]
fn a_rule_about_a_misspelt_option_is_pointed_out() {
    let project = Project::new(ENGINE);
    project.write(".cmtune/rules.toml", "[[conflicts]]\nwhen = { ENG_BUILD_LAPS = true }");
    let found = problems(&project, &[], 0);
    assert_eq!([&found[0]["code"], &found[0]["suggestion"]], ["unknown-option", "ENG_BUILD_LABS"]);
}

#[test]
fn every_preset_is_checked_without_a_build_directory() {
    let project = Project::new(ENGINE);
    project.write(".cmtune/presets/good.toml", "format = 1\n[options]\nENG_BUILD_SAMPLES = false\n");
    let check = |args: &[&str]| {
        Run::of(project.command(CMTUNE).args(["check", "--all-presets", "-S", "src"]).args(args))
    };
    check(&[]).ok().says("good");
    project.write(".cmtune/presets/bad.toml", "format = 1\n[options]\nENG_BUILD_COMPILER = false\n");
    let json = check(&["--json"]).exits(1).json();
    let statuses: Vec<_> =
        json["presets"].as_array().unwrap().iter().map(|it| [&it["name"], &it["status"]]).collect();
    assert_eq!(statuses, [["bad", "fails"], ["good", "ok"]]);
    assert_eq!([&json["findings"][0]["preset"], &json["findings"][0]["code"]], ["bad", "overridden"]);
    assert!(!project.build.exists());
}

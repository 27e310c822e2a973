//! Damaged and outsized presets end in a message, and any value survives being saved.

use cmtune::cmake::check_storable;
use cmtune::model::{Cache, Edit, Preset};
use cmtune::preset;
use serde_json::json;

use super::resolve;
use crate::support::*;

const TOML: &str = r#"format = 1
inherits = ["debug"]
toolchain = "${sourceDir}/t"
[options]
A = { type = "PATH", value = ["a", 1.5] }
B = "é$env{X}"
[add]
L = ["x"]
[flags]
F = "-g"
[environment]
E = false
[build]
jobs = 2
[expect]
targets = ["t"]
exports.l = ["o"]
"#;

const JSON: &str = r#"{ "version": 12, "include": [], // é
"configurePresets": [{ "name": "b", "hidden": true, "toolset": "t", "environment": { "E": "${fileDir}" } },
{ "name": "p", "inherits": ["b"], "cacheVariables": { "A": { "value": "$env{E}" } }, "warnings": { "author": true },
"condition": { "type": "anyOf", "conditions": [{ "type": "matches", "string": "a", "regex": "a" }] } }],
"buildPresets": [{ "name": "p", "configurePreset": "p", "targets": ["t"], "environment": { "F": null } }] }"#;

fn mutate(text: &str, random: &mut fastrand::Rng) -> String {
    let mut words: Vec<&str> = text.split_inclusive([' ', '\n', '"', ',', '$']).collect();
    let extras = [
        "\"", "{", "}", "[", "]", "$", "\\", "/*", "/", "é", "null", "1", "true", "[]", "{}", "\"\"",
        "\u{feff}",
    ];
    for _ in 0..random.usize(1..3) {
        let (place, other) = (random.usize(..words.len()), random.usize(..words.len()));
        match random.u8(..4) {
            0 => drop(words.remove(place)),
            1 => words[place] = words[other],
            2 => words[place] = extras[random.usize(..extras.len())],
            _ => words.insert(place, extras[random.usize(..extras.len())]),
        }
    }
    words.concat()
}

#[test]
fn a_damaged_file_is_read_or_refused_by_name() {
    let mut random = fastrand::Rng::with_seed(3);
    for (file, text) in [(".cmtune/presets/p.toml", TOML), ("CMakePresets.json", JSON)] {
        let (project, mut readable) = (Project::new(""), 0);
        for _ in 0..2500 {
            let text = mutate(text, &mut random);
            project.write(file, &text);
            match resolve(&project, &["p"]) {
                Ok(preset) => readable += usize::from(preset::to_toml(&preset, &project.source).is_ok()),
                Err(error) => {
                    let error = format!("{error:#}");
                    assert!(error.contains(file) || error.contains("no preset `p`"), "{error}\n{text}");
                }
            }
        }
        assert!(readable > 100, "{file}: {readable}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let refusal = |file: &str, text: String| {
        let project = Project::new("");
        project.write(file, text);
        format!("{:#}", resolve(&project, &["p"]).unwrap_err())
    };
    let (toml, json) = (".cmtune/presets/p.toml", "CMakePresets.json");
    assert!(refusal(toml, format!("[options]\nA = {}", "[".repeat(100_000))).contains("p.toml:2"));
    assert!(refusal(toml, "#".repeat(17 << 20)).contains("16 MiB"));
    assert!(refusal(json, "[".repeat(100_000)).contains("CMakePresets.json:1"));
    assert!(
        refusal(json, json!({ "version": 4, "include": [json] }).to_string()).contains("includes itself")
    );

    let file = |presets: Vec<_>| json!({ "version": 3, "configurePresets": presets }).to_string();
    let chain = (0..2000).map(|n| json!({ "name": format!("p{n}"), "inherits": format!("p{}", n + 1) }));
    assert!(refusal(json, file(chain.collect())).contains("64 deep"));
    let mut doubling = json!({ "name": "p", "environment": { "V0": "text" } });
    (1..60).for_each(|n| {
        doubling["environment"][format!("V{n}")] = json!(format!("$env{{V{0}}}$env{{V{0}}}", n - 1))
    });
    assert!(refusal(json, file(vec![doubling])).contains("1 MiB"));
}

#[test]
fn any_value_survives_saving_and_exporting() {
    let project = Project::new("");
    let source = project.source.to_str().unwrap();
    let pieces = [
        "a",
        " ",
        "$",
        "{",
        "}",
        "env{",
        "e",
        "X",
        "${sourceDir}",
        "${sourcedir}",
        "${dollar}",
        "\"",
        "'",
        "\\",
        ";",
        "[",
        "./",
        "ON",
        "é",
        "\t",
        source,
    ];
    let mut random = fastrand::Rng::with_seed(4);
    let texts = (0..1500)
        .map(|_| (0..random.usize(..6)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>());
    let storable = texts.filter(|text| check_storable("V", text.as_bytes()).is_ok());
    let edits: Vec<_> =
        storable.enumerate().map(|(number, text)| Edit::set(format!("V{number}"), text)).collect();
    let settings = Preset { edits: edits.clone(), ..Preset::default() };

    preset::save(&project.source.join(".cmtune/presets/p.toml"), &project.source, &settings, &Cache::new())
        .unwrap();
    let file = project.source.join("CMakePresets.json");
    preset::export_settings(
        &preset::Exported { source_dir: &project.source, file, name: "p", replace: false },
        settings,
    )
    .unwrap();
    project.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)");
    project.configure(&["--preset", "p"]).ok();
    let real = project.cache();
    for name in ["project:p", "cmake:p"] {
        let read = resolve(&project, &[name]).unwrap().edits;
        assert_eq!(read.len(), edits.len());
        for (read, written) in read.iter().zip(&edits) {
            assert_eq!(read, written, "{name}");
            assert_eq!(Some(&real[&written.name].value), written.value());
        }
    }
}

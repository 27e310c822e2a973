//! `CMakePresets.json`, held against `cmake --preset`.

use cmtune::cmake::CacheFile;
use cmtune::cmake::presets::CmakePresets;
use cmtune::model::Cache;
use serde_json::json;

use super::resolve;
use crate::support::*;

const PROJECT: &str = r#"
    cmake_minimum_required(VERSION 3.20)
    project(p NONE)
    file(WRITE "${CMAKE_BINARY_DIR}/environment" "$ENV{ONE}|$ENV{TWO}")
    //- tools.cmake
"#;

fn cmake(project: &Project, args: &[&str]) -> Run {
    Run::of(project.command(&project.cmake.path).current_dir(&project.source).args(args))
}

/// Both list the same presets, and each gives the same directory, entries and environment.
#[track_caller]
fn assert_agrees(project: &Project) {
    let listed = cmake(project, &["--list-presets"]).ok().stdout;
    let mut real: Vec<_> = listed.lines().filter_map(|line| line.split('"').nth(1)).collect();
    let presets = CmakePresets::load(&project.source).unwrap();
    let mut ours: Vec<_> = presets.usable().into_iter().map(|(name, _)| name).collect();
    real.sort();
    ours.sort();
    assert_eq!(ours, real);
    for name in real {
        let preset = resolve(project, &[name]).unwrap();
        cmake(project, &["--preset", name]).ok();
        let build_dir = preset.build_dir.unwrap();
        let mut cache = CacheFile::load(&build_dir).unwrap().unwrap().into_entries();
        assert_eq!(cache["CMAKE_GENERATOR"].value, preset.generator.as_deref().unwrap_or("Ninja"));
        let mut expected = Cache::new();
        preset.edits.iter().for_each(|edit| edit.apply_to(&mut expected));
        cache.retain(|name, _| name.starts_with("V_") || expected.contains_key(name));
        let values =
            |cache: Cache| cache.into_iter().map(|(name, it)| (name, it.ty, it.value)).collect::<Vec<_>>();
        assert_eq!(values(expected), values(cache), "{name}");
        let seen = ["ONE", "TWO"]
            .map(|name| preset.environment.get(name).cloned().flatten().unwrap_or_default().to_string());
        assert_eq!(std::fs::read_to_string(build_dir.join("environment")).unwrap(), seen.join("|"), "{name}");
    }
}

#[test]
fn every_schema_version_gives_what_cmake_gives() {
    for version in 1..=12 {
        let project = Project::with(if version <= 6 { cmake3() } else { cmake4() }, PROJECT);
        let mut base = json!({
            "name": "base", "hidden": true, "generator": "Ninja", "binaryDir": "out/${presetName}",
            "environment": { "ONE": "$env{TWO}+1", "TWO": "$penv{HOME}" },
            "cacheVariables": {
                "V_NAME": "${presetName} ${generator} ${sourceDirName} ${sourceParentDir}",
                "V_TEXT": " 'a' $ORIGIN $<X> $foo{x} ${dollar}{x} $${sourceDir} $e$env{ONE} $",
                "V_BOOL": true, "V_FALSE": { "value": false }, "V_ODD": { "type": "odd", "value": "1" },
                "V_PATH": { "type": "PATH", "value": "a\\b//c/" }, "V_BLOCKED": "base", "V_ORDER": "base",
            },
        });
        let other = json!({ "name": "other", "hidden": true, "cacheVariables": { "V_ORDER": "other", "V_BLOCKED": null } });
        let child = json!({ "name": "child", "inherits": ["other", "base"], "environment": { "TWO": "2" } });
        if version >= 3 {
            base["toolchainFile"] = json!("${sourceDir}/tools.cmake");
            base["installDir"] = json!("prefix/../${hostSystemName}");
        }
        if version >= 5 {
            base["cacheVariables"]["V_FILE"] = json!("${fileDir}${pathListSep}");
            base["cacheVariables"]["V_ALONE"] = json!("${fileDir}/x");
            base["environment"]["ONE"] = json!("${fileDir}");
        }
        if version >= 10 {
            base["$comment"] = json!("A comment");
        }
        let mut root = json!({ "version": version, "configurePresets": [child, other] });
        if version >= 4 {
            project.write(
                "sub/base.json",
                json!({ "version": version, "configurePresets": [base] }).to_string(),
            );
            root["include"] = json!([
                if version >= 9 { "${sourceDir}/sub/base.json" } else { "sub/base.json" },
                "sub/base.json"
            ]);
        } else {
            root["configurePresets"].as_array_mut().unwrap().push(base);
        }
        project.write("CMakePresets.json", format!("\u{feff}{root:#}").replace('\n', "\r\n"));
        let mine = json!({ "name": "mine", "inherits": "child", "generator": "Unix Makefiles" });
        project.write(
            "CMakeUserPresets.json",
            json!({ "version": version, "configurePresets": [mine] }).to_string(),
        );
        assert_agrees(&project);
    }
}

#[test]
fn conditions_enable_the_same_presets() {
    let yes = json!({ "type": "equals", "lhs": "${sourceDirName}", "rhs": "src" });
    let conditions = [
        json!(false),
        json!({ "type": "const", "value": true }),
        json!({ "type": "not", "condition": yes }),
        json!({ "type": "notEquals", "lhs": "a", "rhs": "b" }),
        json!({ "type": "inList", "string": "a", "list": ["b"] }),
        json!({ "type": "notInList", "string": "a", "list": ["b"] }),
        json!({ "type": "matches", "string": "1", "regex": "\\d" }),
        json!({ "type": "notMatches", "string": "a{2}", "regex": "^a{2}$" }),
        json!({ "type": "anyOf", "conditions": [false, yes] }),
        json!({ "type": "anyOf", "conditions": [] }),
        json!({ "type": "allOf", "conditions": [yes, false] }),
    ];
    let numbered = conditions
        .iter()
        .enumerate()
        .map(|(number, it)| json!({ "name": format!("p{number}"), "condition": it }));
    let others = [
        json!({ "name": "inherited", "inherits": "p0" }),
        json!({ "name": "null", "inherits": "p0", "condition": null }),
        json!({ "name": "open", "hidden": true, "condition": null }),
        json!({ "name": "after-null", "inherits": ["open", "p0"] }),
        json!({ "name": "vendor", "cacheVariables": { "V_X": "$vendor{x}" } }),
    ];
    let mut presets: Vec<_> = numbered.chain(others).collect();
    presets.iter_mut().for_each(|preset| preset["binaryDir"] = json!("out/${presetName}"));
    let project = Project::new(PROJECT);
    project.write("CMakePresets.json", json!({ "version": 3, "configurePresets": presets }).to_string());
    assert_agrees(&project);
    assert!(resolve(&project, &["p0"]).unwrap_err().to_string().contains("condition is false"));
}

#[test]
fn what_cmake_rejects_is_rejected_with_file_and_line() {
    let project = Project::new(PROJECT);
    for (version, fields, expected) in [
        (99, r#""hidden": false"#, ":1: `version` must be"),
        (3, r#""cacheVariable": {}"#, ":3: unknown field `cacheVariable`; did you mean `cacheVariables`?"),
        (3, r#""cacheVariables": { "N": 1 }"#, ":3: `cacheVariables` must be"),
        (2, r#""installDir": "x""#, ":3: `installDir` needs \"version\": 3"),
        (3, r#""inherits": "a""#, ":3: `a` inherits from itself"),
        (3, r#""inherits": "aa""#, ":3: there is no preset `aa` to inherit from; did you mean `a`?"),
        (3, r#""binaryDir": "${sourcedir}""#, "did you mean `${sourceDir}`?"),
        (3, r#""environment": { "A": "$env{A}" }"#, "use $penv{A}"),
        (3, r#""hidden": true"#, "it is hidden"),
        (3, r#""hidden": false }, { "name": "a""#, "defined twice"),
        (3, r#""hidden": false,"#, ":3: not valid JSON"),
    ] {
        let text = format!(
            "{{ \"version\": {version}, \"configurePresets\": [\n{{ \"name\": \"a\",\n{fields} }}] }}"
        );
        project.write("CMakePresets.json", text);
        cmake(&project, &["--preset", "a", "-N"]).exits(1);
        let error = resolve(&project, &["a"]).unwrap_err().to_string();
        assert!(error.contains("CMakePresets.json:") && error.contains(expected), "{error}");
    }
    project.cmtune(&["check", "--preset", "debug"]).exits(2).says("builtin:NAME");
    project.cmtune(&["check", "--preset", "builtin:debug"]).ok();
}

#[test]
fn a_build_preset_configures_and_builds_as_with_cmake() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.20)
        project(p NONE)
        add_custom_target(one COMMAND sh -c "echo $A$B > one" VERBATIM)
        add_custom_target(two ALL COMMAND touch two)
        //- CMakePresets.json
        { "version": 3,
          "configurePresets": [{ "name": "c", "binaryDir": "out", "environment": { "A": "a" } }],
          "buildPresets": [{ "name": "b", "configurePreset": "c", "targets": "one", "environment": { "B": "$env{A}b" } }] }
        "#,
    );
    let out = project.source.join("out");
    let built = || (std::fs::read_to_string(out.join("one")).unwrap(), out.join("two").exists());
    cmake(&project, &["--preset", "c"]).ok();
    cmake(&project, &["--build", "--preset", "b"]).ok();
    let real = built();
    std::fs::remove_dir_all(&out).unwrap();
    Run::of(project.command(CMTUNE).current_dir(&project.source).args(["apply", "--preset", "b", "--build"]))
        .ok();
    assert_eq!(built(), real);
}

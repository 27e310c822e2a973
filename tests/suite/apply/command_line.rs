//! Naming a project, and the manual.

use super::*;

fn cmtune_in(project: &Project, directory: &str, args: &[&str]) -> Run {
    Run::of(project.command(CMTUNE).current_dir(project.root.join(directory)).args(args))
}

#[test]
fn a_project_is_named_as_for_ccmake() {
    let project = Project::new(SHOWS);
    fs::create_dir(&project.build).unwrap();
    let cases: [(&str, &[&str]); 6] = [
        ("build", &["../src"]),
        ("build", &[]),
        ("", &["build"]),
        ("", &["build/CMakeCache.txt"]),
        ("", &["src", "-B", "build"]),
        ("", &["-S", "src", "build"]),
    ];
    for (number, (directory, args)) in cases.into_iter().enumerate() {
        cmtune_in(&project, directory, &[&["write", &format!("-DWORD={number}")], args].concat()).ok();
        assert_cached(&project, &[("WORD", &number.to_string())]);
    }
    cmtune_in(&project, "src", &["write"]).ok();
    assert!(
        project.source.join("build/CMakeCache.txt").exists()
            && !project.source.join("CMakeCache.txt").exists()
    );
}

#[test]
fn wrong_usage_exits_2_and_names_the_cause() {
    let project = Project::new(SHOWS);
    for (args, cause) in [
        (&["apply"][..], "no CMakeLists.txt or CMakeCache.txt here"),
        (&["apply", "nowhere"], "nowhere does not exist"),
        (&["apply", "-S", "home"], "has no CMakeLists.txt"),
        (&["apply", "-B", "build"], "name the source with -S"),
        (&["apply", "-Ssrc", "-Bbuild", "-DWORD"], "has no value"),
        (&["apply", "-Ssrc", "-Bbuild", "--add", "LIST"], "LIST=ITEM"),
        (&["apply", "-Ssrc", "-Bbuild", "-C", "absent.cmake"], "absent.cmake"),
        (&["apply", "-Ssrc", "-Bbuild", "--cmake", "absent-cmake"], "absent-cmake"),
    ] {
        cmtune_in(&project, "", args).exits(2).says(cause);
        assert!(!project.build.exists(), "{args:?}");
    }
}

#[test]
fn colour_is_for_terminals_and_on_request() {
    let project = Project::new(SHOWS);
    assert!(!project.cmtune(&["write", "-DWORD=\x1b[2J"]).ok().stdout.contains('\x1b'));
    assert!(project.cmtune(&["write", "-DWORD=b", "--color", "always"]).ok().stdout.contains("\x1b[3"));
}

#[test]
fn the_man_pages_and_completions_cover_the_commands() {
    let project = Project::new(SHOWS);
    cmtune_in(&project, "", &["man"]).ok().says(".TH cmtune").says("cmtune\\-apply");
    cmtune_in(&project, "", &["man", "apply"]).ok().says("dry\\-run");
    cmtune_in(&project, "", &["man", "-o", "man1"]).ok();
    assert!(project.root.join("man1/cmtune-write.1").is_file());
    for shell in ["zsh", "fish", "bash"] {
        project.write(
            "../completions",
            cmtune_in(&project, "", &["completions", shell]).ok().says("dry-run").stdout,
        );
    }
    Run::of(project.command("bash").args(["-n", "completions"])).ok();
}

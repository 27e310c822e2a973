//! The rules of `docs/architecture.md` that a compiler does not check.

use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: [&str; 9] = ["model", "sys", "cmake", "eval", "analysis", "preset", "session", "cli", "tui"];

fn sources(directory: &Path) -> Vec<(PathBuf, String)> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| {
        if path.is_dir() { sources(&path) } else { vec![(path.clone(), fs::read_to_string(path).unwrap())] }
    };
    paths.flat_map(read).collect()
}

fn files_with(layer: &str, words: &[String]) -> Vec<PathBuf> {
    let files = sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer));
    files
        .into_iter()
        .filter(|(_, text)| words.iter().any(|word| text.contains(word)))
        .map(|(path, _)| path)
        .collect()
}

#[test]
fn each_layer_uses_only_those_before_it() {
    for (position, layer) in LAYERS.iter().enumerate() {
        let later: Vec<_> = LAYERS[position + 1..].iter().map(|later| format!("crate::{later}")).collect();
        assert_eq!(files_with(layer, &later), [] as [PathBuf; 0]);
    }
}

#[test]
fn platform_code_stays_in_sys() {
    for layer in LAYERS.iter().filter(|layer| **layer != "sys") {
        assert_eq!(
            files_with(layer, &["libc::".into(), "target_os".into(), "os::unix".into()]),
            [] as [PathBuf; 0]
        );
    }
}

/// The journal sees only what goes through the machine, so anything else would be reused unchecked.
#[test]
fn commands_reach_the_project_only_through_the_machine() {
    let words = ["m.project", "self.project", " .project", "symbols.find"].map(String::from);
    assert_eq!(files_with("eval/commands", &words), [] as [PathBuf; 0]);
}

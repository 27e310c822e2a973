//! The CMake releases and the Ninja that the tests run, obtained on first use.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use cmtune::cmake::Cmake;

struct Tools {
    cmakes: [Cmake; 2],
    ninja: PathBuf,
}

static TOOLS: LazyLock<Tools> = LazyLock::new(|| {
    let mut script = Command::new("python3");
    let output = script.arg(repository().join("tests/tools.py")).stderr(Stdio::inherit()).output();
    let output = output.expect("the tests need python3, to obtain CMake and Ninja");
    assert!(output.status.success(), "tests/tools.py could not obtain CMake and Ninja");
    let listed = String::from_utf8(output.stdout).unwrap();
    let directories: Vec<&Path> = listed.lines().map(Path::new).collect();
    let cmakes = [0, 1].map(|index| Cmake::at(&directories[index].join("cmake")).unwrap());
    Tools { cmakes, ninja: directories[2].join("ninja") }
});

/// CMake 3.25.
pub fn cmake3() -> &'static Cmake {
    &TOOLS.cmakes[0]
}

/// CMake 4.4.
pub fn cmake4() -> &'static Cmake {
    &TOOLS.cmakes[1]
}

pub fn cmakes() -> [&'static Cmake; 2] {
    [cmake3(), cmake4()]
}

pub fn ninja() -> &'static Path {
    &TOOLS.ninja
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

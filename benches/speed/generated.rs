//! A project of any size, for seeing how time and memory grow.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::ensure;

use crate::Args;

/// A target of the generated project that prints without end.
pub const FLOOD: &str = "flood-the-log";

const PER_DIRECTORY: usize = 50;

const TOP: &str = r#"cmake_minimum_required(VERSION 3.20)
project(generated C)
function(part name)
  add_library(${name} STATIC "${PROJECT_SOURCE_DIR}/part.c")
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()
part(base)
"#;

/// Writes the project under `root`, configures it, and gives its build directory.
pub fn configure(root: &Path, args: &Args) -> anyhow::Result<PathBuf> {
    let (source, build) = (root.join("generated"), root.join("generated-build"));
    let directories = args.targets.div_ceil(PER_DIRECTORY).max(1);
    let mut top =
        format!("{TOP}add_custom_target({FLOOD} yes \"a line of a very talkative build\" USES_TERMINAL)\n");
    for directory in 0..directories {
        let mut list = String::new();
        for entry in (directory..args.entries).step_by(directories) {
            writeln!(
                list,
                "option(GEN_D{directory}_FEATURE_{entry} \"Feature {entry} of part {directory}\" OFF)"
            )?;
            writeln!(list, "if(GEN_D{directory}_FEATURE_{entry})\n  part(feature_{entry} base)\nendif()")?;
        }
        for target in directory * PER_DIRECTORY..args.targets.min((directory + 1) * PER_DIRECTORY) {
            // Short chains keep CMake's own time linear.
            let used = if target % 5 == 0 { "base".to_owned() } else { format!("part_{}", target - 1) };
            writeln!(list, "part(part_{target} {used})")?;
        }
        std::fs::create_dir_all(source.join(format!("d{directory}")))?;
        std::fs::write(source.join(format!("d{directory}/CMakeLists.txt")), list)?;
        writeln!(top, "add_subdirectory(d{directory})")?;
    }
    std::fs::write(source.join("CMakeLists.txt"), top)?;
    std::fs::write(source.join("part.c"), "int part(void) { return 0; }\n")?;
    let output =
        Command::new(&args.cmake).args(["-GNinja", "-S"]).arg(&source).arg("-B").arg(&build).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(build)
}

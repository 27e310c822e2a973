//! Opening the user's editor at a line.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};

use crate::model::Location;

/// Runs `$VISUAL` or `$EDITOR` and waits for it.
pub fn open(at: &Location) -> anyhow::Result<()> {
    let setting =
        ["VISUAL", "EDITOR"].iter().find_map(|name| std::env::var(name).ok().filter(|v| !v.is_empty()));
    let words = shlex::split(setting.as_deref().unwrap_or("vi")).unwrap_or_default();
    let (program, flags) = words.split_first().context("$EDITOR is not a command line")?;
    let status = Command::new(program)
        .args(flags)
        .args(arguments(program, at))
        .status()
        .with_context(|| format!("cannot run `{program}`; set $EDITOR"))?;
    ensure!(status.success(), "`{program}` ended with {status}");
    Ok(())
}

fn arguments(program: &str, at: &Location) -> Vec<OsString> {
    let (file, line) = (at.file.as_os_str().to_owned(), at.line.max(1));
    let mut joined = file.clone();
    joined.push(format!(":{line}"));
    match Path::new(program).file_name().and_then(|name| name.to_str()) {
        Some("code" | "code-insiders" | "codium" | "cursor") => vec!["--goto".into(), joined],
        Some("subl" | "zed" | "hx" | "helix") => vec![joined],
        _ => vec![format!("+{line}").into(), file],
    }
}

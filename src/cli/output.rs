//! Standard output and standard error: colour, JSON, and a reader that has gone away.

use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;

use anyhow::Context;
use clap::ColorChoice;
use clap::builder::styling::AnsiColor;
pub use clap::builder::styling::Style;
use serde::Serialize;

use crate::model::text::printable;

pub const ERROR: Style = AnsiColor::Red.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const NOTE: Style = AnsiColor::Cyan.on_default().bold();
pub const ADDED: Style = AnsiColor::Green.on_default();
pub const REMOVED: Style = AnsiColor::Red.on_default();
pub const CHANGED: Style = AnsiColor::Yellow.on_default();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

const JSON_FORMAT: u32 = 1;

static COLOR: OnceLock<ColorChoice> = OnceLock::new();

pub(super) fn set_color(choice: ColorChoice) {
    COLOR.get_or_init(|| choice);
}

fn is_colored(stream: &impl IsTerminal) -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    match COLOR.get().copied().unwrap_or_default() {
        ColorChoice::Always => true,
        ColorChoice::Never => false,
        ColorChoice::Auto => !is_set("NO_COLOR") && is_capable(stream),
    }
}

/// Whether `stream` is a terminal that understands escape sequences.
pub fn is_capable(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// Styles text for one stream, or leaves it plain.
#[derive(Clone, Copy, Debug)]
pub struct Painter {
    pub colored: bool,
}

impl Painter {
    pub fn stdout() -> Self {
        Self { colored: is_colored(&io::stdout()) }
    }

    pub fn stderr() -> Self {
        Self { colored: is_colored(&io::stderr()) }
    }

    /// Also spells out control characters, so `text` may be anyone's.
    pub fn paint(self, style: Style, text: impl std::fmt::Display) -> String {
        let text = text.to_string();
        let text = printable(&text);
        if self.colored { format!("{style}{text}{style:#}") } else { text.into_owned() }
    }
}

/// Writes results as they are. A closed pipe is no error: the command still ends with its own status.
pub fn print(text: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// Prints the fields of `object` as one JSON object, after `"format": 1`.
pub fn print_json(object: &impl Serialize) -> anyhow::Result<()> {
    #[derive(Serialize)]
    struct Document<'a, T> {
        format: u32,
        #[serde(flatten)]
        object: &'a T,
    }
    let mut json = serde_json::to_vec_pretty(&Document { format: JSON_FORMAT, object })?;
    json.push(b'\n');
    print(json)
}

/// Writes progress or diagnostics as they are. If that fails, there is nowhere left to say so.
pub fn print_stderr(text: impl AsRef<[u8]>) {
    let _ = io::stderr().lock().write_all(text.as_ref());
}

pub fn note(text: &str) {
    diagnostic(NOTE, "note", text);
}

pub fn warning(text: &str) {
    diagnostic(WARNING, "warning", text);
}

pub fn error(text: &str) {
    diagnostic(ERROR, "error", text);
}

fn diagnostic(style: Style, label: &str, text: &str) {
    let lines: Vec<_> = text.lines().map(printable).collect();
    print_stderr(format!("{}: {}\n", Painter::stderr().paint(style, label), lines.join("\n")));
}

//! Turning what a configure printed back into messages.

use std::path::Path;

use crate::model::{Backtrace, Level, Location, Message};
use crate::sys;

/// How CMake's own remarks on its progress start. They are not the project's messages.
const PROGRESS: [&str; 6] = [
    "-- Configuring done",
    "-- Configuring incomplete",
    "-- Generating done",
    "-- Build files have been written to:",
    "CMake Generate step failed.",
    "See also \"",
];

/// Each line of a status message or a notice is a message of its own, as nothing marks their ends.
pub(super) fn parse(log: &str, source_dir: &Path) -> Vec<Message> {
    let lines: Vec<&str> = log.lines().collect();
    let (mut rest, mut messages) = (&lines[..], Vec::new());
    while let Some(&line) = rest.split_off_first() {
        let plain = |level, text: &str| Message {
            level,
            text: text.into(),
            backtrace: Backtrace::default(),
            command: String::new(),
        };
        match heading(line) {
            Some((level, ":")) => messages.push(Message { text: body(&mut rest), ..plain(level, "") }),
            Some((level, tail)) if tail.starts_with(": ") => {
                let ends =
                    |line: &&str| line.is_empty() || line.starts_with("-- ") || line.starts_with("CMake ");
                let more = take(&mut rest, |line| !ends(line));
                messages.push(plain(level, &[&[&tail[2..]], more].concat().join("\n")));
            }
            Some((level, tail)) => {
                let (at, command) = frame(&tail[4..tail.len() - 1], source_dir);
                let text = body(&mut rest);
                let callers = call_stack(&mut rest, source_dir);
                let backtrace = Backtrace([at].into_iter().chain(callers).collect());
                messages.push(Message { level, text, backtrace, command: command.to_lowercase() });
            }
            None if line.is_empty() || PROGRESS.iter().any(|start| line.starts_with(start)) => {}
            None if line.starts_with("This ") && line.contains(" is for project developers.") => {
                take(&mut rest, |next| !next.is_empty() && !line.ends_with("suppress it."));
            }
            None => messages.push(match line.strip_prefix("-- ") {
                Some(text) => plain(Level::Status, text),
                None => plain(Level::Notice, line),
            }),
        }
    }
    messages
}

fn take<'a, 'b>(rest: &mut &'a [&'b str], keep: impl Fn(&&str) -> bool) -> &'a [&'b str] {
    let count = rest.iter().take_while(|line| keep(line)).count();
    rest.split_off(..count).unwrap_or_default()
}

/// The level of a line that starts a diagnostic, and what follows: `:`, `: text` or ` at place:`.
fn heading(line: &str) -> Option<(Level, &str)> {
    let kinds = [
        ("Error", Level::Error),
        ("Deprecation Error", Level::Error),
        ("Internal Error", Level::Error),
        ("Warning", Level::Warning),
        ("Deprecation Warning", Level::AuthorWarning),
        ("Debug Log", Level::Notice),
    ];
    let line = line.strip_prefix("CMake ")?;
    let (mut level, mut tail) =
        kinds.iter().find_map(|&(name, level)| Some((level, line.strip_prefix(name)?)))?;
    if let Some((category, after)) = tail.strip_prefix(" (").and_then(|tail| tail.split_once(')')) {
        tail = after;
        if level == Level::Warning && !matches!(category, "unused-cli" | "uninitialized") {
            level = Level::AuthorWarning;
        }
    }
    let has_place = (tail.starts_with(" at ") || tail.starts_with(" in ")) && tail.ends_with(':');
    (has_place || tail == ":" || tail.starts_with(": ")).then_some((level, tail))
}

/// Undoes CMake's layout, which indents the text, wraps it, and doubles its line breaks.
fn body(rest: &mut &[&str]) -> String {
    let (mut text, mut flowing) = (String::new(), false);
    loop {
        let gap = take(rest, |line| line.is_empty()).len();
        // The layout leaves an odd number of empty lines inside the text, and two after it.
        let Some(line) = rest.first().and_then(|line| line.strip_prefix("  ")).filter(|_| gap != 2) else {
            return text.trim_end().into();
        };
        rest.split_off_first();
        let verbatim = line.is_empty() || line.starts_with(' ');
        if !text.is_empty() {
            text.push_str(if gap == 0 && flowing && !verbatim {
                " "
            } else if gap > 2 {
                "\n\n"
            } else {
                "\n"
            });
        }
        text.push_str(&if verbatim { line.into() } else { line.replace(".  ", ". ") });
        flowing = !verbatim;
    }
}

fn call_stack(rest: &mut &[&str], source_dir: &Path) -> Vec<Location> {
    if take(rest, |line| line.starts_with("Call Stack (most recent call first)")).is_empty() {
        return Vec::new();
    }
    let frames = take(rest, |line| line.starts_with("  ")).iter().map(|line| frame(&line[2..], source_dir).0);
    frames.filter(|at| at.line > 0).collect()
}

/// Reads `file:line (command)`, of which only the file is always there.
fn frame<'a>(text: &'a str, source_dir: &Path) -> (Location, &'a str) {
    let called = text.strip_suffix(')').and_then(|text| text.rsplit_once(" ("));
    let (place, command) = called.unwrap_or((text, ""));
    // Code that cmake_language(EVAL) runs is in no file, so the call stands for it.
    let place = place.split(":EVAL").next().unwrap_or(place).trim_end_matches(":DEFERRED");
    let numbered = place.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
    let (file, line) = numbered.unwrap_or((place, 0));
    (Location::new(sys::normalize(&source_dir.join(file)), line), command)
}

//! How values and findings are written, wherever they appear.

use std::path::Path;

use super::scene::Scene;
use super::theme::Role;
use super::widgets::Text;
use crate::analysis::options::{Kind, Row, Standing};
use crate::model::{Edit, Finding, Severity, Value, is_not_found, is_on};
use crate::sys;

pub fn value(value: &Value) -> Text {
    let role = match value.as_bool() {
        _ if value.is_empty() => return Text::dim("(empty)"),
        _ if is_not_found(value) => Role::Warning,
        Some(true) if is_on(value) && *value != "1" => Role::Good,
        Some(false) if *value != "0" => Role::Text,
        _ => Role::Value,
    };
    Text::of(role, value.to_string())
}

/// An option's value, and what the project makes of it.
pub fn option_value(option: &Row, scene: &Scene) -> Text {
    let own = scene.value(option);
    let staged = scene.staged(&option.name);
    if staged.is_some_and(|edit| edit.value().is_none()) {
        let again = option.cached.as_ref().filter(|_| scene.is_current() && scene.answer().is_some());
        return again.map_or(Text::dim("(deleted)"), |again| value(again).and(Role::Dim, " (reset)"));
    }
    // The row still tells what became of the previous value.
    if own != option.value {
        return value(&own);
    }
    let asked = option.asked.as_ref().filter(|asked| !is_same(asked, &option.effective, option.kind));
    let overruled =
        |asked: &Value, word: &str| value(asked).and(Role::Error, format!(" → {word} {}", option.effective));
    match (&option.standing, asked) {
        (Standing::Hidden { condition }, None) => {
            Text::dim(format!("{} (needs {condition})", option.effective))
        }
        (Standing::Hidden { condition }, Some(asked)) => {
            overruled(asked, "hidden").and(Role::Dim, format!(" (needs {condition})"))
        }
        (Standing::Forced, Some(asked)) => overruled(asked, "forced"),
        (Standing::Derived { .. }, Some(asked)) => overruled(asked, "derived"),
        (Standing::Forced, None) => value(&option.effective).and(Role::Dim, " (forced)"),
        (Standing::Derived { .. }, None) => value(&option.effective).and(Role::Dim, " (derived)"),
        (Standing::Undeclared, _) if option.cached.is_none() && own.is_empty() => Text::dim("(not set)"),
        (Standing::Unused, _) => value(&own).and(Role::Dim, " (not used)"),
        _ if is_same(&own, &option.effective, option.kind) => value(&own),
        _ => value(&own).and(Role::Dim, " → ").then(value(&option.effective)),
    }
}

fn is_same(a: &Value, b: &Value, kind: Kind) -> bool {
    a == b || kind == Kind::Bool && a.is_true() == b.is_true()
}

pub fn severity(severity: Severity) -> (Role, &'static str) {
    match severity {
        Severity::Error => (Role::Error, "✗ "),
        Severity::Warning => (Role::Warning, "▲ "),
        Severity::Note => (Role::Note, "● "),
    }
}

/// A finding on one line.
pub fn headline(finding: &Finding) -> Text {
    let (role, mark) = severity(finding.severity);
    let words: Vec<_> = finding.message.split_whitespace().take(120).collect();
    Text::of(role, mark).and(Role::Text, words.join(" "))
}

/// What applying the fix does.
pub fn fix(finding: &Finding) -> Option<Text> {
    let fix = finding.fix.as_ref()?;
    let verb = match &fix.edits[..] {
        _ if fix.reversal => "take it back: ",
        edits if edits.iter().all(|edit| edit.value().is_none()) => "",
        edits if edits.iter().any(|edit| Some(&edit.name) == finding.option.as_ref()) => "set ",
        _ => "also set ",
    };
    Some(Text::plain(verb).then(Text::join(fix.edits.iter().map(edit), ", ")))
}

pub fn edit(edit: &Edit) -> Text {
    match edit.value() {
        Some(new) => Text::plain(format!("{}=", edit.name)).then(value(new)),
        None => Text::plain(format!("reset {}", edit.name)),
    }
}

pub fn error(message: &str) -> Text {
    Text::of(Role::Error, "✗ ").and(Role::Text, message.split_whitespace().collect::<Vec<_>>().join(" "))
}

pub fn success(message: &str) -> Text {
    Text::of(Role::Good, "✓ ").and(Role::Text, message)
}

/// A path as the user would type it here.
pub fn path(path: &Path) -> String {
    let below = |base: &Path| path.strip_prefix(base).ok().filter(|rest| !rest.as_os_str().is_empty());
    match (below(&sys::working_dir()), std::env::home_dir().and_then(|home| below(&home))) {
        (Some(rest), _) => rest.display().to_string(),
        (_, Some(rest)) => format!("~/{}", rest.display()),
        _ => path.display().to_string(),
    }
}

pub fn duration(time: std::time::Duration) -> String {
    match time.as_millis() {
        millis @ ..1000 => format!("{} ms", millis.max(1)),
        ..60_000 => format!("{:.1} s", time.as_secs_f64()),
        _ => format!("{} min {} s", time.as_secs() / 60, time.as_secs() % 60),
    }
}

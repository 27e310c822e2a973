//! Values of the wrong type, and paths that do not exist.

use std::path::Path;

use super::super::Context;
use super::super::domain::{Domain, Kind};
use super::suggest;
use crate::model::text::nearest;
use crate::model::{Code, Edit, EntryType, Finding, SearchKind, Severity, UseKind, Value};

pub fn check(cx: Context, name: &str, value: &Value, domain: &Domain) -> Option<Finding> {
    let finding =
        if domain.kind == Kind::Bool { boolean(cx, name, value, domain) } else { path(cx, name, value) };
    Some(finding?.about(name).at(cx.declared_at(name)))
}

fn boolean(cx: Context, name: &str, value: &Value, domain: &Domain) -> Option<Finding> {
    let uses = || cx.traces(name).flat_map(|trace| &trace.uses);
    let typed = cx.entry(name).is_some_and(|entry| entry.ty != EntryType::Uninitialized);
    let matched = uses().any(|used| matches!(used.kind, UseKind::Matches { matched: true, .. }));
    let has_meaning = domain.tested.iter().any(|word| word.eq_ignore_ascii_case(value))
        || cx.default(name) == Some(value)
        || matched;
    if value.as_bool().is_some() || has_meaning || !typed {
        return None;
    }
    let message = format!("{name} is a boolean, and `{value}` is neither ON nor OFF");
    let mut finding = Finding::new(Severity::Error, Code::InvalidValue, message);
    finding.note(format!("`if({name})` would take it for true"));
    let text = value.to_string().trim().to_lowercase();
    let meant = match &*text {
        "disable" | "disabled" | "none" | "of" => Some(false),
        "enable" | "enabled" => Some(true),
        _ => {
            let word = nearest(&text, ["on", "off", "true", "false", "yes", "no"]);
            Value::from(&*text).as_bool().or(word.and_then(|word| Value::from(word).as_bool()))
        }
    };
    if let Some(meant) = meant.map(Value::from_bool) {
        suggest(&mut finding, meant.to_string(), vec![Edit::set(name, meant)]);
    }
    Some(finding)
}

fn path(cx: Context, name: &str, value: &Value) -> Option<Finding> {
    if !value.is_true() {
        return None;
    }
    let mut searches =
        cx.provenance().into_iter().chain(cx.baseline_provenance()).flat_map(|it| &it.searches);
    let search = searches.find(|search| search.variable == name);
    let is_compiler = name.starts_with("CMAKE_") && name.ends_with("_COMPILER");
    let is_input =
        ["_ROOT", "_SOURCE_DIR", "_SOURCES_DIR", "_EXECUTABLE"].iter().any(|end| name.ends_with(end));
    let (severity, count) = match name {
        "CMAKE_TOOLCHAIN_FILE" | "CMAKE_MAKE_PROGRAM" | "CMAKE_SYSROOT" => (Severity::Error, 1),
        "CMAKE_PREFIX_PATH" | "CMAKE_MODULE_PATH" => (Severity::Warning, usize::MAX),
        _ if is_compiler || search.is_some() => (Severity::Error, 1),
        _ if is_input => (Severity::Warning, 1),
        _ => return None,
    };
    let request = cx.request;
    let is_missing = |path: &Path| match name {
        "CMAKE_TOOLCHAIN_FILE" => {
            !request.build_dir.join(path).exists() && !request.source_dir.join(path).exists()
        }
        // A bare name is sought in PATH, and the build may yet make what lies in its directory.
        _ => path.is_absolute() && !path.starts_with(&request.build_dir) && !path.exists(),
    };
    let missing = value.items().take(count).map(|item| item.to_path()).find(|path| is_missing(path))?;
    let message = format!("{name} names {}, which does not exist", missing.display());
    let mut finding = Finding::new(severity, Code::InvalidValue, message);
    if search.is_some_and(|search| search.kind == SearchKind::Package) {
        finding.note("CMake would drop it without a word and search for the package anew");
    }
    Some(finding)
}

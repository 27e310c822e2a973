//! Adding a preset to a presets file, leaving the rest of its text as it is.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use super::files::{self, Files};
use super::json::Document;
use crate::cmake::scratch::replace_path;
use crate::model::{Change, Preset};
use crate::sys;

/// The first version in which a preset needs neither a generator nor a build directory.
const NEW_FILE: &str = "{\n  \"version\": 3\n}\n";

/// Spells a value so that macro expansion gives it back, in any copy of the source.
pub fn portable(text: &str, source_dir: &Path) -> String {
    let escape = |text: &str| {
        // `$ORIGIN`, `$<...>` and `$(...)` are common, and safe as they are.
        let is_safe = |after: &str| after.starts_with(|c: char| c.is_ascii_uppercase() || "<(".contains(c));
        let spelled = |(at, c): (usize, char)| match c {
            '$' if !is_safe(&text[at + 1..]) => "${dollar}".to_owned(),
            c => c.to_string(),
        };
        text.char_indices().map(spelled).collect::<String>()
    };
    let source_dir = escape(&source_dir.to_string_lossy());
    let replaced = replace_path(escape(text).as_bytes(), source_dir.as_bytes(), b"${sourceDir}");
    replaced.to_str_lossy().into_owned()
}

/// Adds `preset` under `name` to `file`, one of the two files of `source_dir`, with a build preset if
/// it has build settings. Its values must be spelled as the file is to hold them. Returns whether
/// it took the place of a preset with that name, which needs `replace`.
pub fn export(source_dir: &Path, file: &Path, name: &str, preset: &Preset, replace: bool) -> Result<bool> {
    let known = Files::load(source_dir)?;
    let builds = known.build.iter().filter(|_| preset.build != Default::default());
    let mut replaced = false;
    for namesake in known.configure.iter().chain(builds).filter(|definition| definition.name == name) {
        let document = &known.files[namesake.file].document;
        replaced = sys::same_file(&document.path, file);
        if !(replaced && replace) {
            let way_out = if replaced { "replace it with --force" } else { "choose another name" };
            bail!(document.error(&namesake.span, format!("there is a preset `{name}` already; {way_out}")));
        }
    }
    let mut text = if file.exists() { sys::read_text(file)? } else { NEW_FILE.into() };
    let version = files::version(&Document::parse(file, &text)?)?;
    text = insert(file, &text, "configurePresets", name, configure_preset(name, preset, version)?)?;
    if preset.build != Default::default() && version >= 2 {
        text = insert(file, &text, "buildPresets", name, build_preset(name, preset))?;
    }
    sys::write_atomic(file, text.as_bytes())?;
    Ok(replaced)
}

fn configure_preset(name: &str, preset: &Preset, version: u64) -> Result<Json> {
    let mut variables = Map::new();
    let mut fields =
        json!({ "name": name, "description": preset.description, "generator": preset.generator });
    fields["binaryDir"] =
        json!(preset.build_dir.as_deref().unwrap_or("${sourceDir}/build/${presetName}".as_ref()));
    if version < 3 && preset.generator.is_none() {
        fields["generator"] = json!("Unix Makefiles");
    }
    for edit in &preset.edits {
        let Change::Set { ty, value } = &edit.change else { continue };
        let value = value.to_str().with_context(|| format!("JSON cannot hold the value of {}", edit.name))?;
        match (&*edit.name, ty) {
            ("CMAKE_GENERATOR_PLATFORM", _) => fields["architecture"] = json!(value),
            ("CMAKE_GENERATOR_TOOLSET", _) => fields["toolset"] = json!(value),
            (name, Some(ty)) => drop(variables.insert(name.into(), json!({ "type": ty, "value": value }))),
            (name, None) => drop(variables.insert(name.into(), json!(value))),
        }
    }
    fields["cacheVariables"] = variables.into();
    fields["environment"] = json!(preset.environment);
    Ok(without_empty(fields))
}

fn build_preset(name: &str, preset: &Preset) -> Json {
    let build = &preset.build;
    without_empty(json!({
        "name": name,
        "configurePreset": name,
        "targets": build.targets,
        "jobs": build.jobs,
        "configuration": build.configuration,
    }))
}

fn without_empty(mut fields: Json) -> Json {
    if let Some(members) = fields.as_object_mut() {
        members.retain(|_, value| ![Json::Null, json!(""), json!([]), json!({})].contains(value));
    }
    fields
}

/// Puts `preset` in the array under `key`, in the file's own indentation and line endings.
fn insert(file: &Path, original: &str, key: &str, name: &str, preset: Json) -> Result<String> {
    let document = Document::parse(file, original)?;
    let indents = document.text.lines().skip(1).filter(|line| line.trim_start().starts_with('"'));
    let indent = indents.map(|line| &line[..line.len() - line.trim_start().len()]).next().unwrap_or("  ");
    let render = |json: &Json, depth: usize| -> Result<String> {
        let formatter = serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes());
        let mut writer = serde_json::Serializer::with_formatter(Vec::new(), formatter);
        json.serialize(&mut writer)?;
        Ok(String::from_utf8(writer.into_inner())?.replace('\n', &format!("\n{}", indent.repeat(depth))))
    };
    let end_of = |span: &Range<usize>| document.parts(span).last().map(|last| last.span.end..last.span.end);

    let (place, new) = match document.member(&document.whole(), key) {
        None => {
            let end = end_of(&document.whole()).context("the file is empty")?;
            (end, format!(",\n{indent}\"{key}\": {}", render(&json!([preset]), 1)?))
        }
        Some(array) => {
            let mut items = document.parts(&array).into_iter().enumerate();
            match (items.find(|(index, _)| document.root[key][index]["name"] == name), end_of(&array)) {
                (Some((_, namesake)), _) => (namesake.span, render(&preset, 2)?),
                (None, Some(end)) => (end, format!(",\n{indent}{indent}{}", render(&preset, 2)?)),
                (None, None) => (array, render(&json!([preset]), 1)?),
            }
        }
    };
    let new = if original.contains("\r\n") { new.replace('\n', "\r\n") } else { new };
    Ok([&original[..place.start], &new, &original[place.end..]].concat())
}

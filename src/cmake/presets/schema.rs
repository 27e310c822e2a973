//! Which fields each schema version allows, and of which type.

use std::ops::Range;

use anyhow::Result;
use serde_json::Value as Json;

use super::json::Document;
use crate::model::text::nearest;

pub const NEWEST: u64 = 12;

/// A field's name, the version that brought it, a test of its value, and what that test asks for.
pub type Field = (&'static str, u64, Type);
type Type = (fn(&Json) -> bool, &'static str);

const TEXT: Type = (Json::is_string, "a string");
const SWITCH: Type = (Json::is_boolean, "true or false");
const NUMBER: Type = (Json::is_u64, "a whole number");
const OBJECT: Type = (Json::is_object, "an object");
const ANY: Type = (|_| true, "");
const TEXTS: Type =
    (|it| it.is_string() || all_items(it, Json::is_string), "a string or an array of strings");
const PRESETS: Type = (|it| all_items(it, Json::is_object), "an array of objects");
const SWITCHES: Type = (|it| all_members(it, Json::is_boolean), "an object of booleans");
const SETTING: Type = (|it| it.is_string() || it.is_object(), "a string or an object");
const ENVIRONMENT: Type = (|it| all_members(it, |it| it.is_string() || it.is_null()), "an object of strings");
const VARIABLES: Type = (
    |it| all_members(it, is_variable),
    "an object of strings, booleans and {type, value} objects; quote numbers",
);

pub const ROOT: &[Field] = &[
    ("version", 1, NUMBER),
    ("cmakeMinimumRequired", 1, OBJECT),
    ("vendor", 1, OBJECT),
    ("configurePresets", 1, PRESETS),
    ("buildPresets", 2, PRESETS),
    ("testPresets", 2, PRESETS),
    ("include", 4, TEXTS),
    ("packagePresets", 6, PRESETS),
    ("workflowPresets", 6, PRESETS),
    ("$schema", 8, TEXT),
    ("$comment", 10, ANY),
];

pub const COMMON: &[Field] = &[
    ("name", 1, TEXT),
    ("hidden", 1, SWITCH),
    ("inherits", 1, TEXTS),
    ("vendor", 1, OBJECT),
    ("displayName", 1, TEXT),
    ("description", 1, TEXT),
    ("environment", 1, ENVIRONMENT),
    ("condition", 3, ANY),
    ("$comment", 10, ANY),
];

pub const CONFIGURE: &[Field] = &[
    ("generator", 1, TEXT),
    ("architecture", 1, SETTING),
    ("toolset", 1, SETTING),
    ("binaryDir", 1, TEXT),
    ("cmakeExecutable", 1, TEXT),
    ("cacheVariables", 1, VARIABLES),
    ("warnings", 1, SWITCHES),
    ("errors", 1, SWITCHES),
    ("debug", 1, SWITCHES),
    ("toolchainFile", 3, TEXT),
    ("installDir", 3, TEXT),
    ("trace", 7, OBJECT),
    ("graphviz", 10, TEXT),
];

pub const BUILD: &[Field] = &[
    ("configurePreset", 2, TEXT),
    ("inheritConfigureEnvironment", 2, SWITCH),
    ("jobs", 2, NUMBER),
    ("targets", 2, TEXTS),
    ("configuration", 2, TEXT),
    ("cleanFirst", 2, SWITCH),
    ("verbose", 2, SWITCH),
    ("nativeToolOptions", 2, TEXTS),
    ("resolvePackageReferences", 4, TEXT),
];

fn all_items(json: &Json, test: fn(&Json) -> bool) -> bool {
    json.as_array().is_some_and(|items| items.iter().all(test))
}

fn all_members(json: &Json, test: fn(&Json) -> bool) -> bool {
    json.as_object()
        .is_some_and(|members| members.iter().all(|(key, value)| key == "$comment" || test(value)))
}

fn is_variable(json: &Json) -> bool {
    let value = json.get("value").unwrap_or(json);
    json.is_null() || value.is_string() || value.is_boolean()
}

/// Checks the members of `object`, which lies at `span`.
pub fn check(
    document: &Document,
    object: &Json,
    span: &Range<usize>,
    fields: &[Field],
    version: u64,
) -> Result<()> {
    let parts = document.parts(span);
    for (index, part) in parts.iter().enumerate() {
        let key = &part.key;
        let problem = match fields.iter().find(|field| field.0 == key) {
            None => match nearest(key, fields.iter().map(|field| field.0)) {
                Some(meant) => format!("unknown field `{key}`; did you mean `{meant}`?"),
                None => format!("unknown field `{key}`"),
            },
            Some(_) if parts[..index].iter().any(|earlier| earlier.key == *key) => {
                format!("`{key}` is given twice")
            }
            Some((_, since, _)) if *since > version => format!("`{key}` needs \"version\": {since} or later"),
            Some((_, _, (test, expected))) if !test(&object[key]) => format!("`{key}` must be {expected}"),
            Some(_) => continue,
        };
        return Err(document.error(&part.span, problem));
    }
    Ok(())
}

/// A field that may be one string or several.
pub fn texts(json: &Json) -> impl Iterator<Item = &str> {
    json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice).iter().filter_map(Json::as_str)
}

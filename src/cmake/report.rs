//! What `report.cmake` finds out from inside a configure.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::model::{Cache, Request, Value};

/// Variables that make `project()` include a file, the least used first.
const HOOKS: [&str; 3] =
    ["CMAKE_PROJECT_INCLUDE_BEFORE", "CMAKE_PROJECT_INCLUDE", "CMAKE_PROJECT_TOP_LEVEL_INCLUDES"];

/// A variable that is free to carry the script.
pub(super) fn hook(cache: &Cache) -> Option<&'static str> {
    HOOKS.into_iter().find(|name| !cache.contains_key(*name))
}

/// The same configure, whose `shadowed` also has these entries if a subdirectory hides them.
pub fn looking_everywhere(request: &Request, names: &[&str]) -> Request {
    let mut request = request.clone();
    request.environment.insert("CMTUNE_SHADOWED_ANYWHERE".into(), Some(Value::from_items(names)));
    request
}

pub(super) fn script(hook: &str) -> String {
    include_str!("report.cmake").replace("@HOOK@", hook)
}

#[derive(Default)]
pub(super) struct Report {
    /// Entries whose value differs from that of a normal variable with their name.
    pub shadowed: BTreeMap<String, Value>,
    /// The targets that are not imported.
    pub targets: FxHashMap<String, Properties>,
}

/// As the project set them, with generator expressions unevaluated.
#[derive(Default)]
pub(super) struct Properties {
    pub source_dir: Value,
    pub interface_links: Value,
    pub dependencies: Value,
    pub link_flags: Value,
    /// Those that decide which symbols it exports.
    pub exporting: Vec<(String, String)>,
}

impl Report {
    /// `restore` turns a value as the run saw it into the one that it stands for.
    pub fn parse(text: &[u8], restore: impl Fn(&[u8]) -> Vec<u8>) -> Option<Self> {
        let mut report = Self::default();
        for line in text.lines() {
            let mut fields = line.split_str(" ");
            let (kind, name) = (fields.next()?, from_hex(fields.next()?)?.to_str_lossy().into_owned());
            let value = Value::from(restore(&from_hex(fields.next()?)?));
            if kind == b"shadowed" {
                report.shadowed.insert(name, value);
                continue;
            }
            let properties = report.targets.entry(name).or_default();
            match kind {
                b"SOURCE_DIR" => properties.source_dir = value,
                b"INTERFACE_LINK_LIBRARIES" => properties.interface_links = value,
                b"MANUALLY_ADDED_DEPENDENCIES" => properties.dependencies = value,
                b"LINK_FLAGS" => properties.link_flags = value,
                _ => properties.exporting.push((kind.to_str_lossy().into_owned(), value.to_string())),
            }
        }
        Some(report)
    }
}

fn from_hex(text: &[u8]) -> Option<Vec<u8>> {
    text.chunks(2).map(|pair| u8::from_str_radix(pair.to_str().ok()?, 16).ok()).collect()
}

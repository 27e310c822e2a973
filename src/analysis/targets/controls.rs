//! The link options and properties that decide which symbols a library exports.

use serde::Serialize;

use crate::model::Target;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Control {
    pub kind: ControlKind,
    /// The option as the project wrote it, or `PROPERTY=value`.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ControlKind {
    /// A version script, export list or module definition file.
    VersionScript,
    ExcludeLibs,
    Visibility,
    ExportAll,
    Binding,
    Undefined,
    /// Any other link option.
    Other,
}

impl ControlKind {
    /// What such a control does, in a few words.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::VersionScript => "lists what is exported",
            Self::ExcludeLibs => "hides the symbols of archives",
            Self::Visibility => "sets the default visibility",
            Self::ExportAll => "exports every symbol",
            Self::Binding => "binds its own symbols locally",
            Self::Undefined => "decides whether undefined symbols are errors",
            Self::Other => "",
        }
    }
}

/// The target's link options, link flags and export properties, the telling ones first.
pub fn controls(target: &Target) -> Vec<Control> {
    let linked_flags = target
        .links()
        .filter(|edge| edge.target.is_none() && is_flag(&edge.name) && !brackets_libraries(&edge.name));
    let flags = target.link_options.iter().map(String::as_str).chain(linked_flags.map(|edge| &*edge.name));
    let properties = target.properties.iter().filter_map(|(name, value)| {
        Some(Control { kind: property_kind(name)?, text: format!("{name}={value}") })
    });
    let mut controls: Vec<Control> = Vec::new();
    for control in
        flags.map(|flag| Control { kind: flag_kind(flag), text: flag.to_owned() }).chain(properties)
    {
        if !controls.contains(&control) {
            controls.push(control);
        }
    }
    controls.sort_by_key(|control| control.kind);
    controls
}

/// Whether a link item is an option rather than a library.
pub(super) fn is_flag(item: &str) -> bool {
    item.starts_with("LINKER:")
        || item.starts_with('-') && !item.starts_with("-l") && !item.starts_with("-framework")
}

/// Such a flag says nothing without the libraries around it.
fn brackets_libraries(flag: &str) -> bool {
    words(flag)
        .last()
        .is_some_and(|word| word.ends_with("whole-archive") || matches!(word, "start-group" | "end-group"))
}

/// Whether `--exclude-libs` among the controls hides the symbols of the archive with this file name.
pub(super) fn hides_archive(controls: &[Control], file: &str) -> bool {
    controls.iter().filter(|control| control.kind == ControlKind::ExcludeLibs).any(|control| {
        let mut listed = words(&control.text).skip_while(|word| *word != "exclude-libs").skip(1);
        listed.any(|name| name == "ALL" || name == file || Some(name) == file.strip_suffix(".a"))
    })
}

fn words(flag: &str) -> impl Iterator<Item = &str> {
    flag.split([',', ' ', ':', '=', '"']).map(|word| word.trim_start_matches('-'))
}

fn flag_kind(flag: &str) -> ControlKind {
    let kind = |word| match word {
        "version-script"
        | "dynamic-list"
        | "exported_symbols_list"
        | "unexported_symbols_list"
        | "exported_symbol"
        | "export-dynamic-symbol"
        | "export-dynamic-symbol-list"
        | "retain-symbols-file"
        | "/DEF"
        | "/EXPORT" => Some(ControlKind::VersionScript),
        "exclude-libs" => Some(ControlKind::ExcludeLibs),
        "fvisibility" | "fvisibility-inlines-hidden" => Some(ControlKind::Visibility),
        "export-dynamic" | "export_dynamic" | "rdynamic" | "export-all-symbols" => {
            Some(ControlKind::ExportAll)
        }
        "Bsymbolic" | "Bsymbolic-functions" | "Bsymbolic-non-weak-functions" => Some(ControlKind::Binding),
        "no-undefined"
        | "defs"
        | "undefs"
        | "undefined"
        | "unresolved-symbols"
        | "allow-shlib-undefined"
        | "no-allow-shlib-undefined" => Some(ControlKind::Undefined),
        _ => None,
    };
    words(flag).find_map(kind).unwrap_or(ControlKind::Other)
}

fn property_kind(name: &str) -> Option<ControlKind> {
    match name {
        "ENABLE_EXPORTS" | "WINDOWS_EXPORT_ALL_SYMBOLS" => Some(ControlKind::ExportAll),
        _ if name.contains("VISIBILITY") => Some(ControlKind::Visibility),
        _ => None,
    }
}

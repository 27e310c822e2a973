//! Macros such as `${sourceDir}`, and conditions.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use serde_json::Value as Json;

use super::schema;
use crate::model::text::nearest;
use crate::model::{Version, regex};

const LONGEST_VALUE: usize = 1 << 20;
const DEEPEST: usize = 64;

/// What may stand between `$` and `{`.
const SPACES: [&str; 4] = ["", "env", "penv", "vendor"];

/// Each `${name}` with the schema version that brought it.
const MACROS: [(&str, u64); 9] = [
    ("sourceDir", 1),
    ("sourceParentDir", 1),
    ("sourceDirName", 1),
    ("presetName", 1),
    ("generator", 1),
    ("dollar", 1),
    ("hostSystemName", 3),
    ("fileDir", 4),
    ("pathListSep", 5),
];

#[derive(Debug)]
pub enum Stop {
    /// The preset is for another tool.
    Vendor,
    Invalid(String),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vendor => f.write_str("it uses a $vendor{} macro, which only its own tool knows"),
            Self::Invalid(reason) => f.write_str(reason),
        }
    }
}

pub struct Scope<'a> {
    source_dir: &'a Path,
    file: &'a Path,
    version: u64,
    preset: Option<&'a Json>,
    /// The preset's environment as far as it is expanded; `None` while that is under way.
    expanded: RefCell<BTreeMap<String, Option<String>>>,
}

impl<'a> Scope<'a> {
    pub fn new(source_dir: &'a Path, file: &'a Path, version: u64) -> Self {
        Self { source_dir, file, version, preset: None, expanded: RefCell::default() }
    }

    pub fn of_preset(self, preset: &'a Json) -> Self {
        Self { preset: Some(preset), ..self }
    }

    pub fn expand(&self, mut text: &str) -> Result<String, Stop> {
        let mut result = String::new();
        while let Some((before, after)) = text.split_once('$') {
            result.push_str(before);
            let opens = |space: &'static str| Some((space, after.strip_prefix(space)?.strip_prefix('{')?));
            text = match SPACES.into_iter().find_map(opens) {
                Some((space, rest)) => {
                    let unclosed = || Stop::Invalid(format!("`${space}{{` is never closed"));
                    let (name, rest) = rest.split_once('}').ok_or_else(unclosed)?;
                    result.push_str(&self.value(space, name)?);
                    rest
                }
                // CMake copies all that it has read by then, so a `$` that ends the attempt starts nothing.
                None => {
                    let may_open = |end: usize| SPACES.iter().any(|space| space.starts_with(&after[..end]));
                    let mut ends = after.char_indices().map(|(at, c)| at + c.len_utf8());
                    let (read, rest) =
                        after.split_at(ends.find(|end| !may_open(*end)).unwrap_or(after.len()));
                    result.extend(["$", read]);
                    rest
                }
            };
            if result.len() > LONGEST_VALUE {
                return Err(Stop::Invalid("its macros expand to more than 1 MiB".into()));
            }
        }
        Ok(result + text)
    }

    fn value(&self, space: &str, name: &str) -> Result<String, Stop> {
        let own = self.preset.and_then(|preset| preset["environment"][name].as_str());
        match (space, own) {
            ("vendor", _) => Err(Stop::Vendor),
            ("", _) => self.builtin(name),
            _ if name.is_empty() => Err(Stop::Invalid(format!("`${space}{{}}` needs a name"))),
            ("env", Some(text)) => self.variable(name, text),
            _ => Ok(std::env::var_os(name).unwrap_or_default().to_string_lossy().into_owned()),
        }
    }

    /// The value of a variable that the preset sets to `text`.
    pub fn variable(&self, name: &str, text: &str) -> Result<String, Stop> {
        let known = self.expanded.borrow().get(name).cloned();
        let depth = self.expanded.borrow().values().filter(|value| value.is_none()).count();
        match known {
            Some(Some(value)) => return Ok(value),
            Some(None) => {
                return Err(Stop::Invalid(format!("$env{{{name}}} refers to itself; use $penv{{{name}}}")));
            }
            None if depth >= DEEPEST => {
                return Err(Stop::Invalid(format!("$env{{}} goes more than {DEEPEST} deep")));
            }
            None => self.expanded.borrow_mut().insert(name.into(), None),
        };
        let value = self.expand(text)?;
        self.expanded.borrow_mut().insert(name.into(), Some(value.clone()));
        Ok(value)
    }

    fn builtin(&self, name: &str) -> Result<String, Stop> {
        let invalid = |reason: String| Stop::Invalid(format!("`${{{name}}}` {reason}"));
        let Some((_, since)) = MACROS.iter().find(|known| known.0 == name) else {
            let meant = nearest(name, MACROS.map(|known| known.0))
                .map(|meant| format!("did you mean `${{{meant}}}`?"));
            let hint = meant.unwrap_or_else(|| format!("for the text itself, write `${{dollar}}{{{name}}}`"));
            return Err(invalid(format!("is not a macro; {hint}")));
        };
        if *since > self.version {
            return Err(invalid(format!("needs \"version\": {since} or later")));
        }
        let field = |key: &str| {
            let preset = self.preset.ok_or_else(|| invalid("can be used only in a preset".into()))?;
            Ok(preset[key].as_str().unwrap_or_default().to_owned())
        };
        let parent = |path: &Path| path.parent().unwrap_or(path).to_string_lossy().into_owned();
        match name {
            "sourceDir" => Ok(self.source_dir.to_string_lossy().into_owned()),
            "sourceParentDir" => Ok(parent(self.source_dir)),
            "sourceDirName" => {
                Ok(self.source_dir.file_name().unwrap_or_default().to_string_lossy().into_owned())
            }
            "presetName" => field("name"),
            "generator" => field("generator"),
            "hostSystemName" => Ok(crate::sys::system_name()),
            "fileDir" => Ok(parent(self.file)),
            "pathListSep" => Ok(":".into()),
            _ => Ok("$".into()),
        }
    }

    pub fn holds(&self, condition: &Json) -> Result<bool, Stop> {
        let missing = |key: &str| Stop::Invalid(format!("a condition has no valid `{key}`"));
        let text = |key: &str| self.expand(condition[key].as_str().ok_or_else(|| missing(key))?);
        if let Some(constant) = condition.as_bool() {
            return Ok(constant);
        }
        let kind = condition["type"].as_str().ok_or_else(|| missing("type"))?;
        let positive = match kind {
            "const" => condition["value"].as_bool().ok_or_else(|| missing("value"))?,
            "not" => self.holds(&condition["condition"])?,
            "equals" | "notEquals" => text("lhs")? == text("rhs")?,
            "inList" | "notInList" => {
                let items: Result<Vec<_>, _> =
                    schema::texts(&condition["list"]).map(|it| self.expand(it)).collect();
                items?.contains(&text("string")?)
            }
            "matches" | "notMatches" => {
                let pattern = regex::compile(text("regex")?.as_bytes(), Version(4, 0, 0))
                    .ok_or_else(|| missing("regex"))?;
                pattern.is_match(&text("string")?)
            }
            "anyOf" | "allOf" => {
                let decisive = kind == "anyOf";
                let parts = condition["conditions"].as_array().ok_or_else(|| missing("conditions"))?;
                let mut results = parts.iter().map(|part| self.holds(part));
                results
                    .find(|result| !matches!(result, Ok(held) if *held != decisive))
                    .unwrap_or(Ok(!decisive))?
            }
            _ => return Err(missing("type")),
        };
        Ok(positive != kind.starts_with("not"))
    }
}

//! Relative values of new entries, which may turn out to be paths once the project declares them.

use std::path::Path;

use super::entries::is_respelling;
use crate::cmake;
use crate::model::{Cache, Edit, EntryType, Value};

/// Whether it is worth an evaluation to find out.
pub fn may_be_relative_path(edit: &Edit, cache: &Cache, base: &Path) -> bool {
    let is_untyped = cache.get(&edit.name).is_some_and(|entry| entry.ty == EntryType::Uninitialized);
    let is_named_so =
        ["_DIR", "_PREFIX", "_PATH", "_ROOT", "_FILE"].iter().any(|end| edit.name.ends_with(end));
    let is_relative = |value: &&Value| value.as_bool().is_none() && !value.starts_with(b"/");
    let looks_so = |value: &Value| value.contains(&b'/') || base.join(value.to_path()).exists();
    is_untyped && edit.value().filter(is_relative).is_some_and(|value| is_named_so || looks_so(value))
}

/// The edit with its paths starting at `base`, if the predicted cache shows that they are paths.
pub fn anchored(edit: &Edit, predicted: &Cache, base: &Path) -> Option<Edit> {
    let (value, entry) = (edit.value()?, predicted.get(&edit.name)?);
    // CMake leaves a file alone that it cannot find from the working directory: it may be a program's name.
    let is_path = if entry.value == *value {
        base.join(value.to_path()).exists()
    } else {
        is_respelling(value, &entry.value)
    };
    (entry.ty.is_path() && is_path).then(|| Edit::set(&edit.name, cmake::paths_from(base, value)))
}

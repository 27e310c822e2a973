//! Drawing the edits of a random case.

use sha2::{Digest, Sha256};

use crate::model::{Cache, Edit, Entry, EntryType, Value};

/// An option, and the values that it could have instead of its own.
pub type Flippable = (String, Vec<Value>);

/// They come from CMake's own cache, so that a fault of the prediction cannot steer the draw.
pub fn options(cache: &Cache) -> Vec<Flippable> {
    let is_builtin = |name: &str, entry: &Entry| {
        entry.is_advanced() && name.starts_with("CMAKE_") || name.starts_with("CPACK_")
    };
    let others = |entry: &Entry| match &entry.strings {
        Some(choices) => choices.items().filter(|choice| *choice != entry.value).collect(),
        None if entry.ty == EntryType::Bool => vec![Value::from_bool(!entry.value.is_true())],
        None => Vec::new(),
    };
    let own = cache.iter().filter(|(name, entry)| entry.is_shown() && !is_builtin(name, entry));
    own.map(|(name, entry)| (name.clone(), others(entry))).filter(|(_, values)| !values.is_empty()).collect()
}

/// Each option draws its own lot, so that one more option changes few cases.
pub fn draw(options: &[Flippable], seed: u64, case: u32) -> Vec<Edit> {
    let lot = |subject: &str| {
        let digest = Sha256::digest(format!("{seed} {case} {subject}"));
        digest.iter().take(4).fold(0, |lot, byte| lot << 8 | usize::from(*byte))
    };
    let mut drawn: Vec<_> = options.iter().map(|(name, values)| (lot(name), name, values)).collect();
    drawn.sort_unstable();
    drawn.truncate(1 + lot("") % 3);
    drawn.into_iter().map(|(lot, name, values)| Edit::set(name, values[lot % values.len()].clone())).collect()
}

//! What a user asks to change.

use serde::{Deserialize, Serialize};

use super::{Cache, EntryType, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Edit {
    pub name: String,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// Without a type, an existing entry keeps its own.
    Set { ty: Option<EntryType>, value: Value },
    /// Removes the entry, so that the project derives it again.
    Reset,
}

impl Edit {
    pub fn set(name: impl Into<String>, value: impl Into<Value>) -> Self {
        Self { name: name.into(), change: Change::Set { ty: None, value: value.into() } }
    }

    pub fn reset(name: impl Into<String>) -> Self {
        Self { name: name.into(), change: Change::Reset }
    }

    pub fn value(&self) -> Option<&Value> {
        match &self.change {
            Change::Set { value, .. } => Some(value),
            Change::Reset => None,
        }
    }

    pub fn apply_to(&self, cache: &mut Cache) {
        match &self.change {
            Change::Set { ty, value } => {
                let entry = cache.entry(self.name.clone()).or_default();
                entry.ty = ty.unwrap_or(entry.ty);
                entry.value = value.clone();
            }
            Change::Reset => {
                cache.remove(&self.name);
            }
        }
    }
}

/// A change to one item of a list option. It becomes an [`Edit`] once the list's items are known.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ItemEdit {
    pub list: String,
    pub item: Value,
    pub present: bool,
}

/// A value that the user wants, now or from an earlier run. Lists of these go oldest first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Ask {
    pub name: String,
    pub value: Value,
    /// Staged now, as opposed to recorded when an earlier run was applied.
    pub staged: bool,
}

//! What a user asks to change.

use std::collections::BTreeMap;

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

pub trait Named {
    fn name(&self) -> &str;
}

impl Named for Edit {
    fn name(&self) -> &str {
        &self.name
    }
}

/// A list, oldest first, in which a new item replaces an earlier one of its name.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Vec<T>", into = "Vec<T>")]
pub struct Latest<T: Named + Clone> {
    items: BTreeMap<u64, T>,
    positions: BTreeMap<String, u64>,
}

impl<T: Named + Clone> Latest<T> {
    pub fn push(&mut self, item: T) {
        self.remove(item.name());
        let position = self.items.last_key_value().map_or(0, |(last, _)| last + 1);
        self.positions.insert(item.name().to_owned(), position);
        self.items.insert(position, item);
    }

    pub fn remove(&mut self, name: &str) -> Option<T> {
        self.items.remove(&self.positions.remove(name)?)
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.items.get(self.positions.get(name)?)
    }

    /// The name must stay as it is.
    pub fn get_mut(&mut self, name: &str) -> Option<&mut T> {
        self.items.get_mut(self.positions.get(name)?)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.items.values()
    }

    /// The names must stay as they are.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.items.values_mut()
    }
}

impl<T: Named + Clone> Default for Latest<T> {
    fn default() -> Self {
        Self { items: BTreeMap::new(), positions: BTreeMap::new() }
    }
}

impl<T: Named + Clone + PartialEq> PartialEq for Latest<T> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<T: Named + Clone + Eq> Eq for Latest<T> {}

impl<T: Named + Clone> From<Vec<T>> for Latest<T> {
    fn from(items: Vec<T>) -> Self {
        let mut latest = Self::default();
        items.into_iter().for_each(|item| latest.push(item));
        latest
    }
}

impl<T: Named + Clone> From<Latest<T>> for Vec<T> {
    fn from(latest: Latest<T>) -> Self {
        latest.items.into_values().collect()
    }
}

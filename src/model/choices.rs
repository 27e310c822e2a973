//! Which values were chosen, and by whom. A cache alone does not say.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{BuildSettings, Cache, Edit, Entry, EntryType, Environment, ItemEdit, Latest, Named, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    User,
    Preset,
    /// Derived by the project's code or by CMake.
    Project,
    /// There before cmtune, or put there by another program since.
    Inherited,
}

impl Origin {
    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Preset => "preset",
            Self::Project => "project",
            Self::Inherited => "inherited",
        }
    }
}

/// What is known of a build directory's cache beyond its contents.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choices {
    pub presets: AppliedPresets,
    /// The values that the user and the presets asked for.
    pub asked: Latest<Choice>,
    pub entries: BTreeMap<String, Recorded>,
    /// For each entry that a preset set or caused, what was there before.
    pub displaced: BTreeMap<String, Option<Displaced>>,
    /// The messages of the findings that the user has overruled, which stop nothing any more.
    #[serde(default)]
    pub overruled: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AppliedPresets {
    pub names: Vec<String>,
    pub edits: Vec<Edit>,
    pub items: Vec<ItemEdit>,
    pub environment: Environment,
    pub warning_flags: Vec<String>,
    pub build: BuildSettings,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    pub name: String,
    pub ty: Option<EntryType>,
    pub value: Value,
    pub layer: Layer,
}

impl Named for Choice {
    fn name(&self) -> &str {
        &self.name
    }
}

/// Where a choice stands against the presets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layer {
    /// The user's, from a time without presets. A preset covers it for as long as it is applied.
    BelowPresets,
    Preset,
    /// The user's, made on top of a preset. It wins over every preset.
    AbovePresets,
}

impl Layer {
    pub fn origin(self) -> Origin {
        if self == Self::Preset { Origin::Preset } else { Origin::User }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recorded {
    pub origin: Origin,
    pub ty: EntryType,
    /// As last seen in the cache, which tells a change by another program.
    pub value: Value,
}

impl Recorded {
    pub fn to_entry(&self) -> Entry {
        Entry::new(self.ty, self.value.clone())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Displaced {
    pub entry: Entry,
    pub origin: Origin,
    pub choice: Option<Choice>,
}

impl Choices {
    /// An entry that was never recorded is the project's: it appears only in a prediction.
    pub fn origin(&self, name: &str) -> Origin {
        self.entries.get(name).map_or(Origin::Project, |recorded| recorded.origin)
    }

    pub fn choice(&self, name: &str) -> Option<&Choice> {
        self.asked.get(name)
    }

    /// Notes what the cache now holds under `name`.
    pub fn record(&mut self, name: &str, entry: Option<&Entry>, origin: Origin) {
        match entry {
            Some(Entry { ty, value, .. }) => {
                self.entries.insert(name.to_owned(), Recorded { origin, ty: *ty, value: value.clone() })
            }
            None => self.entries.remove(name),
        };
    }

    /// Remembers `entry` as what `name` held before the presets, unless that is known already.
    pub fn displace(&mut self, name: &str, entry: Option<&Entry>) {
        if !self.displaced.contains_key(name) {
            let (origin, choice) = (self.origin(name), self.choice(name).cloned());
            let before = entry.map(|entry| Displaced { entry: entry.clone(), origin, choice });
            self.displaced.insert(name.to_owned(), before);
        }
    }

    /// The names whose value in `cache` is not the recorded one: changed, added or removed.
    pub fn differences(&self, cache: &Cache) -> Vec<String> {
        let recorded = |name| self.entries.get(name).map(|recorded| &recorded.value);
        let changed = cache.iter().filter(|(name, entry)| recorded(*name) != Some(&entry.value));
        let removed = self.entries.keys().filter(|name| !cache.contains_key(*name));
        changed.map(|(name, _)| name).chain(removed).cloned().collect()
    }
}

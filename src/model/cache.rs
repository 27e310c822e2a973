//! Cache entries, apart from the file that holds them.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Value;

pub type Cache = BTreeMap<String, Entry>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    pub ty: EntryType,
    pub value: Value,
    pub help: Value,
    /// The ADVANCED property. An explicit `false` survives `mark_as_advanced`.
    pub advanced: Option<bool>,
    /// The STRINGS property, a list.
    pub strings: Option<Value>,
}

impl Entry {
    pub fn new(ty: EntryType, value: impl Into<Value>) -> Self {
        Self { ty, value: value.into(), ..Self::default() }
    }

    /// Whether the entry is a setting, as opposed to CMake's or the project's bookkeeping.
    pub fn is_shown(&self) -> bool {
        !matches!(self.ty, EntryType::Internal | EntryType::Static)
    }

    pub fn is_advanced(&self) -> bool {
        self.advanced == Some(true)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum EntryType {
    Bool,
    Path,
    Filepath,
    String,
    Internal,
    Static,
    #[default]
    Uninitialized,
}

impl EntryType {
    pub const ALL: [Self; 7] = [
        Self::Bool,
        Self::Path,
        Self::Filepath,
        Self::String,
        Self::Internal,
        Self::Static,
        Self::Uninitialized,
    ];

    /// The type with exactly this name. CMake takes any other name for STRING.
    pub fn from_name(name: &[u8]) -> Option<Self> {
        Self::ALL.into_iter().find(|ty| ty.name().as_bytes() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "BOOL",
            Self::Path => "PATH",
            Self::Filepath => "FILEPATH",
            Self::String => "STRING",
            Self::Internal => "INTERNAL",
            Self::Static => "STATIC",
            Self::Uninitialized => "UNINITIALIZED",
        }
    }

    pub fn is_path(self) -> bool {
        matches!(self, Self::Path | Self::Filepath)
    }
}

impl fmt::Display for EntryType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

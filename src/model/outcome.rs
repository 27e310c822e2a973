//! What a configure gives, whether it was predicted or run.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::{Backtrace, Cache, Graph, Location, Provenance, Value};

/// An outcome with the reasons behind it.
#[derive(Clone, Debug)]
pub struct Answer {
    pub outcome: Arc<Outcome>,
    /// Only a prediction yields this; it is carried over when CMake confirms the outcome.
    pub provenance: Option<Arc<Provenance>>,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub source: Source,
    pub result: Verdict,
    /// Empty for an exact result. With any, the other parts are a best guess.
    pub unknowns: Vec<Unknown>,
    /// In the order printed. `None` if the run's output is not at hand.
    pub messages: Option<Vec<Message>>,
    /// The cache as CMake saves it, which it does after a failure too.
    pub cache: Cache,
    /// The entries that a normal variable hides at the end of the top directory, with that
    /// variable's value. `None` if that is not known.
    pub shadowed: Option<BTreeMap<String, Value>>,
    /// `None` if the targets are not known, as after a failed configure.
    pub graph: Option<Arc<Graph>>,
}

impl Outcome {
    pub fn is_exact(&self) -> bool {
        self.unknowns.is_empty()
    }

    /// The value that the project's code is left with for a cache entry.
    pub fn effective(&self, name: &str) -> Option<&Value> {
        let shadow = self.shadowed.as_ref().and_then(|shadowed| shadowed.get(name));
        shadow.or_else(|| Some(&self.cache.get(name)?.value))
    }

    pub fn errors(&self) -> impl Iterator<Item = &Message> {
        self.messages.iter().flatten().filter(|message| message.level == Level::Error)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Predicted,
    Cmake,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    /// In configure or generate. A prediction says so only of an error that rests on no unknown.
    Fails,
    Unknown,
}

/// One reason why a prediction is partial.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unknown {
    pub reason: String,
    pub at: Option<Location>,
    /// A probe that has not finished: waiting resolves it.
    pub pending: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub level: Level,
    pub text: String,
    pub backtrace: Backtrace,
    /// The command that reported it, in lower case; empty if none did.
    pub command: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    Error,
    Warning,
    /// For the project's authors: AUTHOR_WARNING, DEPRECATION and policy warnings.
    AuthorWarning,
    Notice,
    Status,
}

//! Why an outcome is what it is: what the project's code did with each option.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Backtrace, Location, Value};

#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// Cache entries, hidden dependent options, and variables that were read while unset.
    pub variables: BTreeMap<String, Trace>,
    /// Those of the variables that code loops over, or expands a wildcard in; sorted.
    pub lists: Vec<String>,
    pub searches: Vec<Search>,
    /// For each compiler check whose result is cached, the flags that it would run with now.
    pub checks: BTreeMap<String, CheckFlags>,
    /// The conditions under which each target was created.
    pub targets: FxHashMap<Arc<str>, Guard>,
    /// One for each error of the outcome, in order.
    pub errors: Vec<Cause>,
    pub downloads: Vec<Download>,
    /// The source directories that were added under a condition on options.
    pub subdirectories: Vec<(PathBuf, Cause)>,
}

impl Provenance {
    pub fn starting_with<'a>(&'a self, start: &'a str) -> impl Iterator<Item = (&'a String, &'a Trace)> {
        let from = self.variables.range::<str, _>((Bound::Included(start), Bound::Unbounded));
        from.take_while(move |(name, _)| name.starts_with(start))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The first `option`, `set(CACHE)` or `find_*` that names it.
    pub declaration: Option<Declaration>,
    pub dependent: Option<Dependent>,
    pub overrides: Vec<Override>,
    /// The normal variable that hides the entry at the end of the directory that declares it.
    pub shadow: Option<Value>,
    /// The first few places that read it while nothing hid it.
    pub reads: Vec<Location>,
    /// What was done with its value, or with items and copies of it.
    pub uses: Vec<Use>,
    /// Whether some code, reached or not, sets it as a normal variable for more than a default.
    pub assigned: bool,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    /// What the entry would get here if it were new.
    pub default: Value,
    pub cause: Cause,
}

/// A call of `cmake_dependent_option`.
#[derive(Clone, Debug)]
pub struct Dependent {
    /// As written.
    pub condition: String,
    pub help: Value,
    pub default: Value,
    /// The value in effect while the condition is false; `None` while it holds.
    pub forced: Option<Value>,
    /// Its options are those of the condition.
    pub cause: Cause,
}

#[derive(Clone, Debug)]
pub struct Override {
    pub kind: OverrideKind,
    /// `None` if it was unset.
    pub value: Option<Value>,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverrideKind {
    /// The cache entry itself was rewritten or removed.
    Forced,
    /// A normal variable hides the entry.
    Shadowed,
}

/// Where something happened and which options led to it.
#[derive(Clone, Debug, Default)]
pub struct Cause {
    pub backtrace: Backtrace,
    /// The options that the command's arguments were computed from.
    pub options: Vec<String>,
    pub guard: Guard,
}

/// The enclosing conditions that depend on options, innermost first.
#[derive(Clone, Debug, Default)]
pub struct Guard(pub Option<Arc<Condition>>);

impl Guard {
    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        std::iter::successors(self.0.as_deref(), |condition| condition.outer.0.as_deref())
    }
}

#[derive(Debug)]
pub struct Condition {
    pub at: Location,
    /// The options that decided it, directly or through other variables.
    pub options: Vec<String>,
    pub outer: Guard,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    /// The text that was used, after whatever the code did to it on the way. Empty for a test that
    /// was only seen in the code, without running.
    pub subject: Value,
    pub kind: UseKind,
    pub at: Location,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum UseKind {
    /// Tested for truth.
    Truth,
    /// Compared with this text.
    Equals(Value),
    /// Matched against this regular expression.
    Matches { pattern: Value, matched: bool },
    /// Looked up among the items of this list.
    Among(Value),
    /// Is a list that was searched for this item.
    Contains(Value),
    /// Would be replaced by this list if it were the word in `subject`.
    StandsFor(Value),
    /// Was split into items.
    Iterated,
    /// Is the name of a variable that was set or read. One that already existed counts as consumed too.
    NamesVariable,
    /// Was passed to this command, which does more than move text around.
    Consumed(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckFlags {
    /// From the `CMAKE_REQUIRED_*` variables.
    pub required: Vec<Value>,
    /// From `CMAKE_<LANG>_FLAGS`.
    pub general: Vec<Value>,
}

/// One `find_*` call. A package's own searches name it as their parent.
#[derive(Clone, Debug)]
pub struct Search {
    pub kind: SearchKind,
    /// The package name, or the file names sought.
    pub names: Vec<String>,
    /// The variable with the result: `<Package>_DIR` for a package.
    pub variable: String,
    pub found: Option<Value>,
    pub version: Option<String>,
    pub required: bool,
    /// The cache already held the result, so CMake does not search.
    pub cached: bool,
    /// With `cached`, what searching again would find.
    pub would_find: Option<Value>,
    pub looked_in: Vec<PathBuf>,
    /// Config files that were passed over, with their versions.
    pub rejected: Vec<(PathBuf, String)>,
    /// For a program that was not found, a build step that would run it.
    pub run_at: Option<Backtrace>,
    /// An index into [`Provenance::searches`].
    pub parent: Option<usize>,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchKind {
    Package,
    Library,
    Program,
    Path,
    File,
}

#[derive(Clone, Debug)]
pub struct Download {
    pub url: String,
    pub cause: Cause,
}

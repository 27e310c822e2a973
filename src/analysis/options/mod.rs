//! What an answer says about options: their values and choices, findings, fixes and dependencies.

mod causes;
mod checklist;
mod context;
mod dependencies;
mod domain;
mod explain;
mod families;
mod findings;
mod fixes;
mod groups;
mod help;
mod inputs;
mod modes;
mod names;
mod pattern;
mod project;
mod rows;
mod rules_file;
mod stale;
mod what_if;
mod words;

pub use checklist::{All, Checklist, Item, checklist, expand_all, item_edits};
pub use context::{Context, Evaluate};
pub use dependencies::{Dependency, Part, Supply, dependencies};
pub use domain::Kind;
pub use explain::{Explanation, Section, explain, source_line, stands_for};
pub use findings::{findings, validate};
pub use fixes::{DEFAULT_BUDGET, find_fixes};
pub use groups::{Group, Owner};
pub use modes::{Mode, ModeTrial, try_modes};
pub use project::Project;
pub use rows::{Row, Standing, row, rows};
pub use stale::{Stale, StaleKind, refresh_edits, stale};
pub use what_if::{WhatIf, alternative, what_if};

/// A line of explanation, with its place in the code if it has one.
pub type Line = (String, Option<crate::model::Location>);

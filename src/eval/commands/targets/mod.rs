//! Commands that make and describe targets.

mod create;
mod file_sets;
mod initial;
mod install;
mod link;
mod rules;
mod usage;

pub use self::file_sets::is_list_of_sets;
pub use self::initial::{Initializers, default_property};
use super::Builtin;

pub const GROUPS: [&[Builtin]; 5] =
    [create::COMMANDS, install::COMMANDS, link::COMMANDS, rules::COMMANDS, usage::COMMANDS];

//! Commands that make and describe targets.

mod create;
mod initial;
mod link;
mod rules;
mod usage;

pub use self::initial::{Initializers, default_property};
use super::Builtin;

pub const GROUPS: [&[Builtin]; 4] = [create::COMMANDS, link::COMMANDS, rules::COMMANDS, usage::COMMANDS];

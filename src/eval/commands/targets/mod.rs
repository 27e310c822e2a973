//! Commands that make and describe targets.

mod create;
mod custom;
mod export;
mod file_sets;
mod initial;
mod install;
mod link;
mod rules;
mod signature;
mod usage;

pub use self::export::is_export_keyword;
pub use self::file_sets::{is_content_of_set, is_list_of_sets};
pub use self::initial::{Initializers, default_property};
pub use self::install::is_install_keyword;
use super::Builtin;

pub const GROUPS: [&[Builtin]; 6] =
    [create::COMMANDS, export::COMMANDS, install::COMMANDS, link::COMMANDS, rules::COMMANDS, usage::COMMANDS];

//! TOML presets: look-up, layering, saving and conversion.

mod catalog;
mod export;
mod read;
mod save;
mod stack;

pub use catalog::{Listed, Place, file_for, is_toml, list, project_names, short_name};
pub use export::{Exported, export, export_settings};
pub use save::{from_settings, save, to_toml, with_applied_items};
pub use stack::resolve;

//! TOML presets: look-up, layering, saving and conversion.

mod catalog;
mod export;
mod read;
mod save;
mod stack;

pub use catalog::{Listed, Place, file_for, list, project_names};
pub use export::{Exported, export, export_settings};
pub use save::{save, to_toml};
pub use stack::resolve;

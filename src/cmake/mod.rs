//! The real CMake: its cache file, presets and File API, and running it.

mod build;
mod cache_file;
mod configure;
mod definition;
mod file_api;
mod installation;
mod line;
mod messages;
pub mod presets;
mod report;
mod scratch;

pub use cache_file::*;
pub use configure::current_outcome;
pub use definition::*;
pub use installation::*;
pub use line::*;
pub use report::looking_everywhere;
pub use scratch::*;

//! The real CMake: its cache file, presets and File API, and running it.

mod cache_file;
mod definition;
mod installation;

pub use cache_file::*;
pub use definition::*;
pub use installation::*;

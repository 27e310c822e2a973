//! Processes, confinement, locks and atomic writes: all platform code.

pub mod confine;
mod files;
mod lock;
mod paths;
mod process;

pub use files::*;
pub use lock::*;
pub use paths::*;
pub use process::*;

//! Processes, confinement, locks and atomic writes: all platform code.

pub mod confine;
mod files;
mod lock;
mod paths;
mod process;
mod scratch_dir;
mod stamp;
mod watch;

pub use files::*;
pub use lock::*;
pub use paths::*;
pub use process::*;
pub use scratch_dir::*;
pub use stamp::*;
pub use watch::*;

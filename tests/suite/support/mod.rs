//! What the tests share: real CMake releases, throwaway projects and snapshots of trees.

mod differential;
mod project;
mod run;
mod snapshot;
mod tools;

pub use differential::*;
pub use project::*;
pub use run::*;
pub use snapshot::*;
pub use tools::*;

//! Runs a process so that it can change nothing and reach no network.

mod stamp;

pub use stamp::{Permission, Stamp, mode_of};

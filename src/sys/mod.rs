//! Processes, confinement, locks and atomic writes: all platform code.

pub mod confine;

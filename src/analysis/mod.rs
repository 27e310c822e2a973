//! Turns outcomes and provenance into answers for the user.

pub mod options;
pub mod targets;

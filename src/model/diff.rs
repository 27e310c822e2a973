//! The differences between two outcomes.

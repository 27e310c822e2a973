//! Predicts a configure by evaluating the project's CMake code.

pub mod host;

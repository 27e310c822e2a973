//! A terminal configurator for CMake projects. Each module uses only those listed before it.

#![cfg_attr(not(test), warn(clippy::unwrap_used))]

pub mod model;

pub mod sys;

pub mod cmake;

pub mod eval;

pub mod analysis;

pub mod preset;

pub mod session;

pub mod cli;

pub mod tui;

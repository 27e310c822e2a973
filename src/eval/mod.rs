//! Predicts a configure by evaluating the project's CMake code.
//!
//! `syntax` compiles a file once, `machine` runs it with the help of `condition` and `commands`,
//! `generate` turns the resulting `project` into a graph, and `trace` records why. Files and
//! processes are reached only through `host`.

mod arena;
mod base;
mod clock;
mod commands;
mod condition;
mod evaluator;
mod flow;
mod generate;
pub mod host;
mod lexical;
mod list;
mod machine;
mod number;
mod path;
mod project;
mod regex;
mod symbols;
mod syntax;
mod table;
mod trace;
mod value;
mod workspace;

pub use self::evaluator::{Evaluator, Prediction};

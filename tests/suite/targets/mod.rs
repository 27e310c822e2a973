//! The generate step, the target graph and exported objects.

mod exports;
mod expressions;
mod generate;
mod graph;
mod misuse;
mod qt;
mod rejected;

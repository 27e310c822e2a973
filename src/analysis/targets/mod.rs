//! Questions about the target graph: who depends on what and why, and what each library exports.

mod against;
mod changes;
mod controls;
mod exports;
mod filter;
mod index;
mod render;
mod symbols;
mod tree;
mod why;

pub use against::*;
pub use changes::*;
pub use controls::*;
pub use exports::*;
pub use filter::*;
pub use index::*;
pub use render::*;
pub use symbols::*;
pub use tree::*;
pub use why::*;

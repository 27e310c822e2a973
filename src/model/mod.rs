//! Plain data that every layer shares. Nothing here touches a file or a process.

mod cache;
mod cancel;
mod choices;
mod diff;
mod edit;
mod finding;
mod graph;
mod location;
mod outcome;
mod preset;
mod provenance;
pub mod regex;
mod request;
mod rules;
pub mod text;
mod value;
mod version;

pub use cache::*;
pub use cancel::*;
pub use choices::*;
pub use diff::*;
pub use edit::*;
pub use finding::*;
pub use graph::*;
pub use location::*;
pub use outcome::*;
pub use preset::*;
pub use provenance::*;
pub use request::*;
pub use rules::*;
pub use value::*;
pub use version::*;

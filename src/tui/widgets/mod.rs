//! Building blocks of the views. They know nothing about CMake.

mod canvas;
mod cursor;
pub mod diagram;
mod document;
mod field;
mod outline;
mod query;
mod text;

pub use canvas::{Canvas, Hit, Hits};
pub use cursor::{Cursor, moved};
pub use document::{Document, Scroll};
pub use field::{Completion, Field, complete_path, complete_word};
pub use outline::{Outline, Row};
pub use query::{Haystack, Query};
pub use text::Text;

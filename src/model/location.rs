//! Places in CMake code.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    /// Absolute.
    pub file: Arc<Path>,
    /// From 1; 0 stands for the file as a whole.
    pub line: u32,
}

impl Location {
    pub fn new(file: impl AsRef<Path>, line: u32) -> Self {
        Self { file: file.as_ref().into(), line }
    }

    /// `file:line`, with the file relative to `base` if it lies under it.
    pub fn relative_to(&self, base: &Path) -> String {
        let file = self.file.strip_prefix(base).unwrap_or(&self.file).display();
        if self.line == 0 { file.to_string() } else { format!("{file}:{}", self.line) }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.relative_to(Path::new("")))
    }
}

/// A command and the calls that led to it, innermost first. Empty if the place is not known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Backtrace(pub Vec<Location>);

impl Backtrace {
    pub fn innermost(&self) -> Option<&Location> {
        self.0.first()
    }

    /// The innermost place under `directory`, or else the innermost of all.
    pub fn within(&self, directory: &Path) -> Option<&Location> {
        self.0.iter().find(|at| at.file.starts_with(directory)).or(self.0.first())
    }
}

//! One configure, described fully enough to predict it or to run it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Cache, Edit, Value};

/// Changes to the process environment; `None` unsets a variable.
pub type Environment = BTreeMap<String, Option<Value>>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Request {
    /// Absolute, in the spelling that CMake will use.
    pub source_dir: PathBuf,
    /// Absolute, in the spelling that CMake will use. It need not exist.
    pub build_dir: PathBuf,
    /// The cache that CMake loads, edits included. Generator, platform and toolset are in it as
    /// `CMAKE_GENERATOR`, `CMAKE_GENERATOR_PLATFORM` and `CMAKE_GENERATOR_TOOLSET`.
    pub cache: Cache,
    pub environment: Environment,
    /// `-W...` flags, as typed.
    pub warning_flags: Vec<String>,
}

impl Request {
    pub fn with_edits(&self, edits: &[Edit]) -> Self {
        let mut request = self.clone();
        edits.iter().for_each(|edit| edit.apply_to(&mut request.cache));
        request
    }

    /// Whether CMake detects the platform and compilers anew, ignoring `CMakeFiles/<version>`.
    pub fn is_fresh(&self) -> bool {
        !self.cache.contains_key("CMAKE_PLATFORM_INFO_INITIALIZED")
    }
}

//! A preset, or a stack of them, with inheritance and paths resolved.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Edit, Environment, ItemEdit, Value};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Preset {
    /// The names or files that were stacked, first to last.
    pub names: Vec<String>,
    pub description: String,
    pub generator: Option<String>,
    pub build_dir: Option<PathBuf>,
    /// The toolchain file, platform and toolset are among these.
    pub edits: Vec<Edit>,
    /// Applied after `edits`, in order.
    pub items: Vec<ItemEdit>,
    pub environment: Environment,
    pub warning_flags: Vec<String>,
    pub build: BuildSettings,
    pub expect: Expectations,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct BuildSettings {
    pub targets: Vec<String>,
    pub jobs: Option<u32>,
    pub configuration: Option<String>,
    /// On top of the one that the configure has.
    pub environment: Environment,
    pub clean_first: bool,
    pub verbose: bool,
    /// Arguments for the build tool itself.
    pub tool_options: Vec<String>,
}

impl BuildSettings {
    /// Takes over whatever `top` states.
    pub fn lay(&mut self, top: Self) {
        for (own, new) in [(&mut self.targets, top.targets), (&mut self.tool_options, top.tool_options)] {
            if !new.is_empty() {
                *own = new;
            }
        }
        self.jobs = top.jobs.or(self.jobs);
        self.configuration = top.configuration.or(self.configuration.take());
        self.environment.extend(top.environment);
        self.clean_first |= top.clean_first;
        self.verbose |= top.verbose;
    }
}

/// What must hold after a configure.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Expectations {
    pub options: BTreeMap<String, Value>,
    /// Whether each target must be present or absent.
    pub targets: BTreeMap<String, bool>,
    /// For each library, object libraries that it must bundle.
    pub exports: BTreeMap<String, Vec<String>>,
}

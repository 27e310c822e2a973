//! The parts of the File API's replies that cmtune reads.

use std::path::PathBuf;

use serde::Deserialize;

use crate::model::TargetKind;

#[derive(Default, Deserialize)]
pub struct Index {
    pub objects: Vec<Object>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Object {
    pub kind: String,
    pub version: ObjectVersion,
    pub json_file: String,
}

#[derive(Deserialize)]
pub struct ObjectVersion {
    pub major: u32,
    pub minor: u32,
}

#[derive(Deserialize)]
pub struct Paths {
    pub source: PathBuf,
    pub build: PathBuf,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CmakeFiles {
    pub paths: Paths,
    pub inputs: Vec<File>,
    #[serde(default)]
    pub globs_dependent: Vec<Glob>,
}

#[derive(Deserialize)]
pub struct File {
    pub path: PathBuf,
}

#[derive(Deserialize)]
pub struct Glob {
    pub expression: PathBuf,
    pub paths: Vec<PathBuf>,
}

#[derive(Deserialize)]
pub struct Codemodel {
    pub version: ObjectVersion,
    pub paths: Paths,
    pub configurations: Vec<Configuration>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Configuration {
    pub name: String,
    pub targets: Vec<TargetFile>,
    #[serde(default)]
    pub abstract_targets: Vec<TargetFile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TargetFile {
    pub json_file: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub name: String,
    pub id: String,
    #[serde(rename = "type")]
    pub kind: TargetKind,
    pub paths: Paths,
    pub backtrace: Option<usize>,
    pub backtrace_graph: BacktraceGraph,
    pub name_on_disk: Option<String>,
    #[serde(default)]
    pub imported: bool,
    #[serde(default)]
    pub is_generator_provided: bool,
    #[serde(default)]
    pub artifacts: Vec<File>,
    #[serde(default)]
    pub sources: Vec<SourceFile>,
    pub link: Option<Link>,
    /// Build order, not links.
    #[serde(default)]
    pub dependencies: Vec<Reference>,
    #[serde(default)]
    pub link_libraries: Vec<Reference>,
    #[serde(default)]
    pub interface_link_libraries: Vec<Reference>,
    #[serde(default)]
    pub interface_compile_dependencies: Vec<Reference>,
    #[serde(default)]
    pub order_dependencies: Vec<Reference>,
    #[serde(default)]
    pub object_dependencies: Vec<Reference>,
}

impl Target {
    /// The parts of its link line that have this role.
    pub fn fragments(&self, role: &str) -> impl Iterator<Item = &Fragment> {
        self.link
            .iter()
            .flat_map(|link| &link.command_fragments)
            .filter(move |fragment| fragment.role == role)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SourceFile {
    pub path: PathBuf,
    pub compile_group_index: Option<u32>,
    pub backtrace: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Link {
    #[serde(default)]
    pub command_fragments: Vec<Fragment>,
}

#[derive(Deserialize)]
pub struct Fragment {
    pub fragment: String,
    pub role: String,
    pub backtrace: Option<usize>,
}

/// Another target, or else text for the link line.
#[derive(Deserialize)]
pub struct Reference {
    pub id: Option<String>,
    pub fragment: Option<String>,
    pub backtrace: Option<usize>,
}

#[derive(Deserialize)]
pub struct BacktraceGraph {
    pub commands: Vec<String>,
    pub files: Vec<PathBuf>,
    pub nodes: Vec<Node>,
}

#[derive(Deserialize)]
pub struct Node {
    pub file: usize,
    /// Negative for a deferred call.
    pub line: Option<i64>,
    pub command: Option<usize>,
    pub parent: Option<usize>,
}

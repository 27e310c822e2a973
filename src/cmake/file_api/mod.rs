//! CMake's File API: asking for the code model, finding the reply, and telling whether it is current.

mod graph;
mod graphviz;
mod schema;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use super::CacheFile;
use super::scratch::Relocation;
use crate::sys;

const QUERY: &str = r#"{"requests":[{"kind":"codemodel","version":2},{"kind":"cmakeFiles","version":1}]}
"#;

/// Makes every later configure of the directory write a reply.
pub(super) fn ask(api: &Path) -> Result<()> {
    sys::write_atomic(&api.join("v1/query/client-cmtune/query.json"), QUERY.as_bytes()).map(drop)
}

pub(super) struct Reply<'a> {
    directory: PathBuf,
    name: String,
    index: schema::Index,
    relocation: &'a Relocation,
}

impl<'a> Reply<'a> {
    /// The reply of the last run that succeeded, whichever client asked for it.
    pub fn newest(api: &Path, relocation: &'a Relocation) -> Result<Option<Self>> {
        let directory = api.join("v1/reply");
        let names = fs::read_dir(&directory).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let indexes =
            names.filter_map(|name| name.into_string().ok()).filter(|name| name.starts_with("index-"));
        let Some(name) = indexes.max() else { return Ok(None) };
        let mut reply = Self { directory, name, index: schema::Index::default(), relocation };
        reply.index = reply.read(&reply.name)?;
        Ok(Some(reply))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The source directory, if the reply is about this build directory and nothing is newer than it.
    pub fn current_source_dir(&self, build_dir: &Path) -> Option<PathBuf> {
        let written = sys::modified(&self.directory.join(&self.name))?;
        let is_older = |path: &Path| sys::modified(path).is_some_and(|time| time <= written);
        // A failed run leaves the old reply in place, but it does write the second file.
        let saved = [CacheFile::path(build_dir), build_dir.join("CMakeFiles/cmake.check_cache")];
        if !saved.iter().all(|path| is_older(path)) {
            return None;
        }
        let files: schema::CmakeFiles = self.read(self.object("cmakeFiles", 1)?).ok()?;
        let mut inputs: Vec<&Path> = files.inputs.iter().map(|input| &*input.path).collect();
        // Adding or removing a file changes its directory's time.
        for glob in &files.globs_dependent {
            let is_pattern = |path: &Path| path.to_string_lossy().contains(['*', '?', '[']);
            inputs
                .extend(glob.expression.ancestors().skip(1).find(|path| !is_pattern(path) && path.exists()));
            inputs
                .extend(glob.paths.iter().filter(|path| path.is_absolute()).filter_map(|path| path.parent()));
        }
        inputs.sort_unstable();
        inputs.dedup();
        let unchanged = inputs.iter().all(|input| is_older(&files.paths.source.join(input)));
        (unchanged && sys::same_file(&files.paths.build, build_dir)).then_some(files.paths.source)
    }

    fn object(&self, kind: &str, major: u32) -> Option<&str> {
        let mut objects = self.index.objects.iter();
        Some(&objects.find(|object| object.kind == kind && object.version.major == major)?.json_file)
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let path = self.directory.join(name);
        let parse = || -> Result<T> {
            // CMake passes on whatever bytes the project gave it.
            let text = self.relocation.restore_json(fs::read(&path)?);
            Ok(serde_json::from_str(&bstr::ByteSlice::to_str_lossy(&*text))?)
        };
        parse().with_context(|| format!("cannot read CMake's reply {}", path.display()))
    }
}

//! What is known of a project apart from any one configuration.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::names::{Documented, Mentions};
use super::rules_file;
use super::words::identifiers;
use crate::model::{Location, Rules};

#[derive(Debug, Default)]
pub struct Project {
    pub rules: Rules,
    source_dir: PathBuf,
    cmake_root: Option<PathBuf>,
    mentions: OnceLock<Mentions>,
    module_mentions: OnceLock<Mentions>,
    documented: OnceLock<Documented>,
    submodules: OnceLock<Vec<PathBuf>>,
    defaulted: Mutex<FxHashMap<Location, Vec<String>>>,
}

impl Project {
    /// Reads the rules file. Everything else is read when it is first needed.
    pub fn load(source_dir: &Path, cmake_root: Option<&Path>) -> anyhow::Result<Self> {
        Ok(Self {
            rules: rules_file::load(&source_dir.join(".cmtune/rules.toml"))?,
            source_dir: source_dir.to_owned(),
            cmake_root: cmake_root.map(Path::to_owned),
            ..Self::default()
        })
    }

    /// The variables in the manual of the installed CMake, apart from those with a placeholder.
    pub fn cmake_variables(&self) -> impl Iterator<Item = &str> {
        self.documented().names()
    }

    /// Whether a file is one of CMake's own modules.
    pub(super) fn is_cmakes(&self, file: &Path) -> bool {
        let root = self.cmake_root.as_ref().map(|root| root.as_os_str().as_encoded_bytes());
        let rest = root.and_then(|root| file.as_os_str().as_encoded_bytes().strip_prefix(root));
        rest.is_some_and(|rest| rest.starts_with(b"/Modules/"))
    }

    /// The names in all of the project's CMake files, reached or not. The first call reads them.
    pub(super) fn mentions(&self) -> &Mentions {
        self.mentions.get_or_init(|| Mentions::scan(&self.source_dir))
    }

    pub(super) fn module_mentions(&self) -> &Mentions {
        let scan = |root: &PathBuf| Mentions::scan(&root.join("Modules"));
        self.module_mentions.get_or_init(|| self.cmake_root.as_ref().map(scan).unwrap_or_default())
    }

    pub(super) fn documented(&self) -> &Documented {
        self.documented.get_or_init(|| self.cmake_root.as_deref().map(Documented::read).unwrap_or_default())
    }

    /// The variables in a command's arguments that its file gives a default under `NOT DEFINED`.
    /// They are inputs even where an evaluation only ever sees them set.
    pub(super) fn defaulted_arguments(&self, at: &Location) -> Vec<String> {
        let read = || {
            let bytes = std::fs::read(&at.file).unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            let start =
                text.split_inclusive('\n').take(at.line.saturating_sub(1) as usize).map(str::len).sum();
            let command = text[start..].split(')').next().unwrap_or_default();
            let references = command.split("${").skip(1).filter_map(|rest| identifiers(rest).next());
            references
                .filter(|name| text.contains(&format!("NOT DEFINED {name})")))
                .map(str::to_owned)
                .collect()
        };
        self.defaulted
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(at.clone())
            .or_insert_with(read)
            .clone()
    }

    /// The Git submodules that have not been checked out, relative to the source directory.
    pub(super) fn empty_submodules(&self) -> impl Iterator<Item = &Path> {
        let all = self.submodules.get_or_init(|| {
            let text = std::fs::read_to_string(self.source_dir.join(".gitmodules")).unwrap_or_default();
            let settings = text.lines().filter_map(|line| line.split_once('='));
            let paths = settings.filter(|(key, _)| key.trim().eq_ignore_ascii_case("path"));
            paths.map(|(_, path)| path.trim().trim_matches('"').into()).collect()
        });
        all.iter().map(PathBuf::as_path).filter(|path| {
            !std::fs::read_dir(self.source_dir.join(path)).is_ok_and(|mut entries| entries.next().is_some())
        })
    }
}

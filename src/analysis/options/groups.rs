//! Sorts options by who declared them.

use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashMap;

use super::Context;
use super::words::{as_name, prefix, words};
use crate::model::{EntryType, Search, SearchKind};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Group {
    pub owner: Owner,
    /// Unique among the groups.
    pub title: String,
}

/// In the order shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Owner {
    Project,
    /// The project reads it, but no one declares it.
    Undeclared,
    Cmake,
    Subproject,
    /// The result of a search, or a setting of an installed package.
    Dependency,
    /// Nothing in this configuration declares it.
    Other,
}

const THIRD_PARTY: [&str; 9] =
    ["third_party", "third-party", "thirdparty", "3rdparty", "extern", "vendor", "deps", "_deps", "contrib"];

pub struct Owners<'a> {
    cx: Context<'a>,
    pub project_name: String,
    subprojects: FxHashMap<PathBuf, &'a str>,
    /// The subprojects again, by their names as options spell them.
    titles: FxHashMap<String, &'a str>,
    searches: FxHashMap<&'a str, &'a Search>,
    /// The first word of most of the project's own options.
    own_prefix: Option<&'a str>,
}

impl<'a> Owners<'a> {
    pub fn new(cx: Context<'a>) -> Self {
        let project_name = cx.value("CMAKE_PROJECT_NAME").map_or("Project".into(), ToString::to_string);
        let fixed = cx.cache().iter().filter(|(_, entry)| entry.ty == EntryType::Static);
        let subprojects: FxHashMap<_, _> = fixed
            .filter_map(|(name, entry)| Some((entry.value.to_path(), name.strip_suffix("_SOURCE_DIR")?)))
            .filter(|(directory, name)| *directory != cx.request.source_dir && *name != project_name)
            .collect();
        let searches = cx.provenance().into_iter().flat_map(|provenance| &provenance.searches);
        let searches = searches.map(|search| (search.variable.as_str(), search)).collect();

        let titles = subprojects.values().map(|title| (as_name(title.as_bytes()), *title)).collect();
        let mut owners = Self { cx, project_name, subprojects, titles, searches, own_prefix: None };
        owners.own_prefix = owners.commonest_prefix();
        owners
    }

    fn commonest_prefix(&self) -> Option<&'a str> {
        let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
        for (name, _) in self.cx.cache().iter().filter(|(_, entry)| entry.is_shown()) {
            if self.by_declaration(name).is_none_or(|group| group.owner == Owner::Project) {
                counts.extend(
                    prefix(name, 1).map(|word| (word, counts.get(word).map_or(1, |count| count + 1))),
                );
            }
        }
        counts.remove("CMAKE");
        let named =
            |word: &str| words(&self.project_name).next().is_some_and(|own| own.eq_ignore_ascii_case(word));
        counts.into_iter().max_by_key(|&(word, count)| (named(word), count, word)).map(|(word, _)| word)
    }

    /// In a project whose options share no first word, every name counts.
    pub fn has_own_prefix(&self, name: &str) -> bool {
        let is_own =
            |first: &str| Some(first) == self.own_prefix || first.eq_ignore_ascii_case(&self.project_name);
        self.own_prefix.is_none() || prefix(name, 1).is_some_and(is_own)
    }

    pub fn group(&self, name: &str) -> Group {
        self.by_declaration(name).unwrap_or_else(|| self.by_name(name))
    }

    fn by_declaration(&self, name: &str) -> Option<Group> {
        let declared =
            self.cx.traces(name).find_map(|trace| trace.declaration.as_ref()?.cause.backtrace.innermost());
        let is_projects = declared.is_some_and(|at| !self.cx.project.is_cmakes(&at.file));
        if name.starts_with("CMAKE_") && (!is_projects || self.cx.project.documented().contains(name)) {
            return Some(self.cmakes());
        }
        if let Some(search) = self.searches.get(name).filter(|_| !name.starts_with("CMAKE_")) {
            let searches = &self.cx.provenance()?.searches;
            let package = search.parent.and_then(|parent| searches.get(parent)).unwrap_or(search);
            let title = if package.kind == SearchKind::Package { "Packages" } else { "Tools and libraries" };
            return Some(Group { owner: Owner::Dependency, title: title.into() });
        }
        let cause = self.cx.traces(name).find_map(|trace| {
            let dependent = trace.dependent.as_ref().map(|dependent| &dependent.cause);
            dependent.or(trace.declaration.as_ref().map(|declaration| &declaration.cause))
        })?;
        let file = &cause.backtrace.innermost()?.file;
        if self.cx.project.is_cmakes(file) && name != "BUILD_TESTING" {
            let finder = |file: &Path| {
                file.file_name().is_some_and(|file| file.as_encoded_bytes().starts_with(b"Find"))
            };
            if cause.backtrace.0.iter().any(|at| finder(&at.file)) {
                return Some(Group { owner: Owner::Dependency, title: "Packages".into() });
            } else if prefix(name, 1).is_none_or(|first| !first.eq_ignore_ascii_case(&self.project_name)) {
                return Some(self.cmakes());
            }
        }
        // One project's helper macros declare options for another.
        let directory = cause.backtrace.0.iter().find(|at| at.file.ends_with("CMakeLists.txt"));
        let own_line = self.cx.place(&cause.backtrace)?;
        let by_line = self.by_file(&own_line.file, name);
        let elsewhere = directory.filter(|at| by_line.owner != Owner::Dependency && at.file != own_line.file);
        let group = elsewhere.map_or(by_line, |at| self.by_file(&at.file, name));
        // A project declares a subproject's options early, to give them other defaults.
        let preset = self.subproject_named(name).filter(|_| group.owner == Owner::Project);
        Some(preset.map_or(group, |title| Group { owner: Owner::Subproject, title: title.into() }))
    }

    fn subproject_named(&self, option: &str) -> Option<&'a str> {
        let starts = [2, 1].into_iter().filter_map(|words| prefix(option, words));
        let mut titles = starts.filter_map(|start| self.titles.get(&start.to_uppercase()));
        titles.next().copied().filter(|_| prefix(option, 1) != self.own_prefix)
    }

    fn cmakes(&self) -> Group {
        let title = if self.project_name == "CMake" { "CMake (built in)" } else { "CMake" };
        Group { owner: Owner::Cmake, title: title.into() }
    }

    pub fn by_file(&self, file: &Path, name: &str) -> Group {
        let source_dir = &self.cx.request.source_dir;
        let own = || Group { owner: Owner::Project, title: self.project_name.clone() };
        let subproject = |title: &str| Group { owner: Owner::Subproject, title: title.into() };
        // A project may call `project()` again for parts of itself.
        if prefix(name, 1).is_some_and(|first| Some(first) == self.own_prefix) && file.starts_with(source_dir)
        {
            return own();
        }
        let mut directories = file.ancestors().take_while(|directory| !source_dir.starts_with(directory));
        if let Some(title) = directories.find_map(|directory| self.subprojects.get(directory)) {
            return subproject(title);
        }
        let text = |component: Component<'_>| component.as_os_str().to_string_lossy().into_owned();
        if let Ok(relative) = file.parent().unwrap_or(file).strip_prefix(source_dir) {
            let mut below =
                relative.components().map(text).skip_while(|part| !THIRD_PARTY.contains(&&**part));
            return below.nth(1).map_or_else(own, |title| subproject(&title));
        }
        let beside = source_dir.parent().and_then(|parent| file.strip_prefix(parent).ok());
        match beside.filter(|_| !file.to_string_lossy().contains("/lib/cmake/")) {
            Some(beside) => subproject(&beside.components().next().map(text).unwrap_or_default()),
            None => Group { owner: Owner::Dependency, title: "Packages".into() },
        }
    }

    /// Without a declaration to go by, as with a bare cache.
    fn by_name(&self, name: &str) -> Group {
        let first = prefix(name, 1).unwrap_or(name);
        let subproject = self.subproject_named(name);
        let searched = self.cx.entry(name).is_some_and(|entry| entry.ty.is_path());
        let (owner, title) = match subproject {
            _ if Some(first) == self.own_prefix || first == "BUILD" => (Owner::Project, &*self.project_name),
            Some(title) => (Owner::Subproject, title),
            None if searched => (Owner::Dependency, "Packages"),
            None => (Owner::Other, "Other"),
        };
        Group { owner, title: title.into() }
    }
}

/// Splits the project's own options by their first two words, where enough of them share these.
pub fn split_own<'r>(groups: impl Iterator<Item = (&'r str, &'r mut Group)>) {
    let own: Vec<_> = groups.filter(|(_, group)| group.owner == Owner::Project).collect();
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    own.iter()
        .filter_map(|(name, _)| prefix(name, 2))
        .for_each(|start| *counts.entry(start).or_default() += 1);
    for (name, group) in own {
        if let Some(start) = prefix(name, 2).filter(|start| counts[start] >= 3) {
            group.title = start.to_owned();
        }
    }
}

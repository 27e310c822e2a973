//! What a configuration takes from outside: packages, libraries, tools, downloads and submodules.

use std::path::PathBuf;

use super::Context;
use super::modes::{self, Mode};
use super::words::{distinct, listed};
use crate::model::{Cause, Location, Provenance, Search, SearchKind, Value};

#[derive(Clone, Debug)]
pub struct Dependency {
    pub name: String,
    pub supply: Supply,
    pub found: bool,
    pub required: bool,
    pub version: Option<String>,
    pub path: Option<String>,
    pub mode: Option<Mode>,
    /// The single files sought for it, with one part for each configuration that has its own.
    pub parts: Vec<Part>,
    pub looked_in: Vec<PathBuf>,
    /// Config files that were passed over, with their versions.
    pub rejected: Vec<(PathBuf, String)>,
    /// The variables that steer the search, most specific first.
    pub hints: Vec<String>,
    pub at: Option<Location>,
    /// Every line that searches for it or for a part.
    pub(super) places: Vec<Location>,
    pub(super) cause: Option<Cause>,
    pub(super) is_package: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Supply {
    /// Sought on this machine.
    Installed,
    /// Built from sources that are part of the project.
    Bundled,
    Download,
    /// A Git submodule that has not been checked out.
    EmptySubmodule,
    /// Its mode option exists, but this configuration neither seeks nor builds it.
    Unused,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub name: String,
    pub variable: String,
    /// `library`, `program`, `headers`, `file` or `package`.
    pub kind: &'static str,
    /// `None` if it was not found.
    pub path: Option<String>,
    pub configuration: Option<&'static str>,
    by_cmake: bool,
}

impl Dependency {
    pub(super) fn new(name: &str, supply: Supply) -> Self {
        Self {
            name: name.to_owned(),
            supply,
            found: supply == Supply::Bundled,
            required: false,
            version: None,
            path: None,
            mode: None,
            parts: Vec::new(),
            looked_in: Vec::new(),
            rejected: Vec::new(),
            hints: Vec::new(),
            at: None,
            places: Vec::new(),
            cause: None,
            is_package: false,
        }
    }

    /// A word or two for a table.
    pub fn status(&self) -> &'static str {
        match self.supply {
            Supply::Installed if self.found => "found",
            Supply::Installed => "missing",
            Supply::Bundled => "bundled",
            Supply::Download => "download",
            Supply::EmptySubmodule => "empty submodule",
            Supply::Unused => "not sought",
        }
    }

    /// A library or program that was found for some configurations, and not for this one.
    pub fn missing_configuration(&self) -> Option<&Part> {
        // CMake's find modules all look for a debug copy that hardly any system has.
        self.parts.iter().filter(|part| !part.by_cmake).find(|part| {
            let is_other = |other: &&Part| other.configuration.is_some() && other.kind == part.kind;
            let elsewhere = self.parts.iter().filter(is_other).any(|other| other.path.is_some());
            part.configuration.is_some() && part.path.is_none() && elsewhere
        })
    }

    /// Its parts and, for a miss, where the search went and what would help.
    pub fn details(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for part in self.parts.iter().filter(|_| self.parts.len() > 1) {
            let configuration = part.configuration.map(|name| format!(" ({name})")).unwrap_or_default();
            let path = part.path.as_deref().unwrap_or("not found");
            lines.push(format!("{} {}{configuration}: {path}", part.kind, part.name));
        }
        if let (Supply::EmptySubmodule, Some(path)) = (self.supply, &self.path) {
            lines.push(format!("run `git submodule update --init {path}`"));
        }
        if self.supply != Supply::Installed || (self.found && self.parts.iter().all(|it| it.path.is_some())) {
            return lines;
        }
        for (file, version) in &self.rejected {
            lines.push(format!("rejected version {version} at {}", file.display()));
        }
        if !self.looked_in.is_empty() {
            lines.push(format!("looked in {}", listed(self.looked_in.iter().map(|path| path.display()), 24)));
        }
        match self.hints.split_last() {
            Some((only, [])) => lines.push(format!("to say where it is, set {only}")),
            Some((last, rest)) => {
                lines.push(format!("to say where it is, set {} or {last}", listed(rest, 5)))
            }
            None => {}
        }
        lines
    }
}

/// Those with a mode option first, then by name.
pub fn dependencies(cx: Context) -> Vec<Dependency> {
    let mut all = cx.provenance().map_or_else(|| from_cache(cx), |provenance| from_searches(cx, provenance));
    all.extend(from_pkg_config(cx, &all));
    for download in cx.provenance().into_iter().flat_map(|provenance| &provenance.downloads) {
        all.push(Dependency {
            path: Some(download.url.clone()),
            at: cx.place(&download.cause.backtrace).cloned(),
            cause: Some(download.cause.clone()),
            ..Dependency::new(download_name(&download.url), Supply::Download)
        });
    }
    for path in cx.project.empty_submodules() {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        all.push(Dependency {
            path: Some(path.display().to_string()),
            ..Dependency::new(&name, Supply::EmptySubmodule)
        });
    }
    modes::attach(cx, &mut all);
    all.sort_by_cached_key(|dependency| (dependency.mode.is_none(), dependency.name.to_lowercase()));
    all
}

fn download_name(url: &str) -> &str {
    let mut segments = url.trim_end_matches('/').split('/');
    let is_forge = url.contains("/archive/") || url.contains("/releases/");
    let segment = if is_forge { segments.nth(4) } else { segments.next_back() }.unwrap_or(url);
    [".git", ".zip", ".tar", ".tgz"].iter().find_map(|end| segment.split_once(end)).map_or(segment, |it| it.0)
}

fn from_searches(cx: Context, provenance: &Provenance) -> Vec<Dependency> {
    let mut all: Vec<Dependency> = Vec::new();
    let mut by_name = rustc_hash::FxHashMap::default();
    // For each search, the dependency that it belongs to.
    let mut owners: Vec<Option<usize>> = Vec::new();
    for search in &provenance.searches {
        let by_cmake = search.cause.backtrace.innermost().is_none_or(|at| cx.project.is_cmakes(&at.file));
        let parent = search.parent.and_then(|parent| *owners.get(parent)?);
        let is_package = search.kind == SearchKind::Package;
        // CMake's modules seek compilers, their tools and helpers of their own.
        let is_own = search.variable.starts_with("CMAKE_") || (by_cmake && parent.is_none() && !is_package);
        // A directory is often sought by a file that says nothing about it, such as a README.
        let is_marker = |name: &&String| search.kind == SearchKind::Path && !name.contains(".h");
        let name = search
            .names
            .iter()
            .min_by_key(|name| name.len())
            .filter(|name| !is_marker(name))
            .or(Some(&search.variable));
        let name = name.filter(|_| !is_own);
        let owner = name.map(|name| {
            let index = parent.filter(|_| !is_package).unwrap_or_else(|| {
                *by_name.entry(name.as_str()).or_insert_with(|| {
                    all.push(Dependency::new(name, Supply::Installed));
                    all.len() - 1
                })
            });
            add_search(cx, &mut all[index], search, is_package || parent.is_none());
            index
        });
        owners.push(owner);
    }
    for dependency in &mut all {
        let general = ["CMAKE_PREFIX_PATH".to_owned()];
        dependency.hints.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
        dependency.hints = distinct(dependency.hints.drain(..).chain(general));
        dependency.looked_in = distinct(dependency.looked_in.drain(..));
        dependency.rejected = distinct(dependency.rejected.drain(..));
        // Some find modules search only once, and keep the result under a name of their own.
        let program = || Some(cx.value(&format!("_{}_EXECUTABLE", dependency.name))?.to_string());
        let found = dependency.parts.iter().filter(|part| part.path.is_some());
        let first_part = found.min_by_key(|part| part.kind == "headers").and_then(|part| part.path.clone());
        dependency.path = dependency
            .path
            .take()
            .or(first_part)
            .or_else(program)
            .filter(|path| dependency.found && path.contains('/'));
    }
    all
}

fn add_search(cx: Context, dependency: &mut Dependency, search: &Search, is_whole: bool) {
    let found = search.found.as_ref().map(Value::to_string);
    let at = cx.place(&search.cause.backtrace).cloned();
    dependency.places.extend(at.clone());
    if search.kind != SearchKind::Package {
        let part = Part {
            name: search.names.first().cloned().unwrap_or_default(),
            variable: search.variable.clone(),
            kind: match search.kind {
                SearchKind::Library => "library",
                SearchKind::Program => "program",
                SearchKind::Path => "headers",
                _ => "file",
            },
            path: found.clone(),
            by_cmake: search.cause.backtrace.innermost().is_none_or(|at| cx.project.is_cmakes(&at.file)),
            configuration: ["Debug", "Release"].into_iter().find(|name| {
                super::words::words(&search.variable).any(|word| word.eq_ignore_ascii_case(name))
            }),
        };
        // Searching again under the same variable is a second try, not a second part.
        dependency.parts.retain(|other| other.variable != part.variable);
        dependency.parts.push(part);
    }
    if is_whole {
        dependency.found |= found.is_some();
        dependency.required |= search.required;
        dependency.is_package |= search.kind == SearchKind::Package;
        dependency.version = dependency.version.take().or(search.version.clone()).filter(|it| !it.is_empty());
        // A find module has no directory of its own to show; its parts have.
        let is_module = |path: &String| path.ends_with(".cmake") && path.contains("/Find");
        dependency.path =
            dependency.path.take().or(found.clone().filter(|it| it.contains('/') && !is_module(it)));
        if dependency.at.is_none() || search.required {
            (dependency.at, dependency.cause) = (at, Some(search.cause.clone()));
        }
    }
    if found.is_none() {
        let is_cmakes = |directory: &&PathBuf| directory.ends_with("CMakeFiles/pkgRedirects");
        dependency.looked_in.extend(search.looked_in.iter().filter(|it| !is_cmakes(it)).cloned());
        dependency.rejected.extend(search.rejected.iter().cloned());
    }
    if found.is_some() && !is_whole {
        return;
    }
    let name = search.names.first().map_or("", String::as_str);
    let mut own = hints(cx, search);
    let root = format!("{name}_ROOT");
    if search.kind == SearchKind::Package {
        own.retain(|hint| !hint.eq_ignore_ascii_case(&root));
        // Only a search for a config file has an entry of its own.
        own.insert(0, if cx.entry(&search.variable).is_some() { search.variable.clone() } else { root });
    } else {
        own.push(search.variable.clone());
    }
    dependency.hints.extend(own);
}

/// The variables that a search's own arguments name, as far as a user can set them.
fn hints(cx: Context, search: &Search) -> Vec<String> {
    let own_line = search
        .cause
        .backtrace
        .innermost()
        .filter(|at| search.found.is_none() && !cx.project.is_cmakes(&at.file));
    let defaulted = own_line.map(|at| cx.project.defaulted_arguments(at)).unwrap_or_default();
    let is_hint = |name: &String| {
        let is_path = cx.entry(name).is_some_and(|entry| entry.ty.is_path());
        let named =
            ["_DIR", "_DIRS", "_ROOT", "_PATH", "_PREFIX", "_HOME"].iter().any(|end| name.ends_with(end));
        let is_result =
            || cx.provenance().is_some_and(|it| it.searches.iter().any(|it| it.variable == *name));
        (is_path || named) && !name.starts_with("CMAKE_") && !is_result()
    };
    defaulted.into_iter().chain(search.cause.options.iter().cloned()).filter(is_hint).take(2).collect()
}

/// Without provenance, the help that the `find_*` commands give their entries tells them apart.
fn from_cache(cx: Context) -> Vec<Dependency> {
    let dependency = |(variable, entry): (&String, &crate::model::Entry)| {
        let is_package = entry.help.starts_with(b"The directory containing a CMake configuration file");
        let is_file = entry.ty.is_path() && entry.help.starts_with(b"Path to a ");
        if !(is_package || is_file) || variable.starts_with("CMAKE_") {
            return None;
        }
        let name = variable.strip_suffix("_DIR").filter(|_| is_package).unwrap_or(variable);
        Some(Dependency {
            found: entry.value.is_true(),
            path: entry.value.is_true().then(|| entry.value.to_string()),
            hints: vec![variable.clone(), "CMAKE_PREFIX_PATH".into()],
            ..Dependency::new(name, Supply::Installed)
        })
    };
    cx.cache().iter().filter_map(dependency).collect()
}

/// The modules that `pkg_check_modules` looked up, which it notes in the cache.
fn from_pkg_config(cx: Context, known: &[Dependency]) -> Vec<Dependency> {
    let dependency = |start: &str| {
        let value = |end: &str| cx.value(&format!("{start}_{end}")).filter(|value| !value.is_empty());
        let arguments =
            cx.value(&format!("__pkg_config_arguments_{start}")).into_iter().flat_map(Value::items);
        let sought = arguments.map(|word| word.to_string()).find(|word| word.contains(char::is_lowercase));
        let sought = sought.and_then(|word| Some(word.split(['<', '>', '=']).next()?.to_owned()));
        let name = value("MODULE_NAME").map(Value::to_string).or(sought).unwrap_or_else(|| start.into());
        // Find modules ask pkg-config for hints, under names like these.
        let is_hint = start.starts_with('_') || super::words::words(start).any(|word| word == "PC");
        let is_known = |other: &Dependency| {
            [&*name, name.trim_start_matches("lib"), start]
                .iter()
                .any(|it| other.name.eq_ignore_ascii_case(it))
        };
        (!is_hint && !known.iter().any(is_known)).then(|| Dependency {
            found: value("FOUND").is_some_and(Value::is_true),
            version: value("VERSION").map(Value::to_string),
            path: value("PREFIX").map(Value::to_string),
            hints: vec!["CMAKE_PREFIX_PATH".into()],
            ..Dependency::new(&name, Supply::Installed)
        })
    };
    cx.cache().keys().filter_map(|name| dependency(name.strip_prefix("__pkg_config_checked_")?)).collect()
}

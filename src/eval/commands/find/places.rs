//! The directories that a search goes through, in order.

use bstr::ByteSlice;

use crate::eval::host::FileKind;
use crate::eval::machine::{Machine, Step, fail};
use crate::eval::path;
use crate::eval::value::Val;
use crate::model::{SearchKind, is_on};

/// The arguments that all searches share.
#[derive(Default)]
pub struct Places<'a> {
    pub hints: Vec<Val<'a>>,
    pub paths: Vec<Val<'a>>,
    pub suffixes: Vec<Val<'a>>,
    flags: Vec<&'a [u8]>,
}

impl<'a> Places<'a> {
    /// Takes a word such as `NO_DEFAULT_PATH`; false if it is not one.
    pub fn take_flag(&mut self, word: &'a [u8]) -> bool {
        let is_flag = matches!(
            word,
            b"NO_DEFAULT_PATH"
                | b"NO_PACKAGE_ROOT_PATH"
                | b"NO_CMAKE_PATH"
                | b"NO_CMAKE_ENVIRONMENT_PATH"
                | b"NO_SYSTEM_ENVIRONMENT_PATH"
                | b"NO_CMAKE_SYSTEM_PATH"
                | b"NO_CMAKE_INSTALL_PREFIX"
                | b"NO_CMAKE_PACKAGE_REGISTRY"
                | b"NO_CMAKE_SYSTEM_PACKAGE_REGISTRY"
                | b"NO_CMAKE_BUILDS_PATH"
                | b"NO_CMAKE_FIND_ROOT_PATH"
                | b"ONLY_CMAKE_FIND_ROOT_PATH"
                | b"CMAKE_FIND_ROOT_PATH_BOTH"
        );
        self.flags.extend(is_flag.then_some(word));
        is_flag
    }

    fn has(&self, flag: &str) -> bool {
        self.flags.contains(&flag.as_bytes())
    }

    /// Whether a group of default places is on, by its flag and its `CMAKE_FIND_USE_*` variable.
    fn uses(&self, m: &mut Machine<'a>, flag: &str, variable: &str) -> bool {
        let variable = m.compose(&[b"CMAKE_FIND_USE_", variable.as_bytes()]);
        !self.has("NO_DEFAULT_PATH") && !self.has(flag) && m.get(variable).is_none_or(|on| is_on(&on))
    }

    /// For a package, the prefixes, and `package` is its name. For anything else, the directories.
    pub fn list(&self, m: &mut Machine<'a>, kind: SearchKind, package: &[u8]) -> Vec<&'a [u8]> {
        let word = match kind {
            SearchKind::Package => "PACKAGE",
            SearchKind::Library => "LIBRARY",
            SearchKind::Program => "PROGRAM",
            SearchKind::Path | SearchKind::File => "INCLUDE",
        };
        let is_package = kind == SearchKind::Package;
        let ignored_prefixes = ignored(m, "PREFIX_PATH");
        let mut list = List { kind, ignored_prefixes, directories: Vec::new() };
        if is_package {
            list.add_variable(m, "CMAKE_FIND_PACKAGE_REDIRECTS_DIR", false);
        }
        if self.uses(m, "NO_PACKAGE_ROOT_PATH", "PACKAGE_ROOT_PATH") {
            let roots: Vec<_> = m.searches.roots.iter().rev().flatten().copied().collect();
            roots.iter().for_each(|root| m.absorb(root.flow));
            list.add_all(m, &roots, true);
        }
        if self.uses(m, "NO_CMAKE_PATH", "CMAKE_PATH") {
            list.add_variable(m, "CMAKE_PREFIX_PATH", true);
            list.add_variable(m, &format!("CMAKE_{word}_PATH"), false);
        }
        if self.uses(m, "NO_CMAKE_ENVIRONMENT_PATH", "CMAKE_ENVIRONMENT_PATH") {
            if is_package {
                list.add_environment(m, &[package, b"_DIR"].concat(), false);
            }
            list.add_environment(m, b"CMAKE_PREFIX_PATH", true);
            list.add_environment(m, format!("CMAKE_{word}_PATH").as_bytes(), false);
        }
        self.hints.iter().for_each(|hint| list.add_pattern(m, *hint));
        if self.uses(m, "NO_SYSTEM_ENVIRONMENT_PATH", "SYSTEM_ENVIRONMENT_PATH") {
            match word {
                "LIBRARY" => list.add_environment(m, b"LIB", false),
                "INCLUDE" => list.add_environment(m, b"INCLUDE", false),
                _ => {}
            }
            for directory in environment_paths(m, b"PATH") {
                let is_bin = is_package && matches!(path::file_name(&directory), b"bin" | b"sbin");
                list.add(m, if is_bin { path::parent(directory.text) } else { directory.text });
            }
        }
        if is_package
            && self.uses(m, "NO_CMAKE_PACKAGE_REGISTRY", "PACKAGE_REGISTRY")
            && !m.is_on("CMAKE_FIND_PACKAGE_NO_PACKAGE_REGISTRY")
        {
            list.add_registry(m, package);
        }
        if self.uses(m, "NO_CMAKE_SYSTEM_PATH", "CMAKE_SYSTEM_PATH") {
            let mut prefixes = m.items("CMAKE_SYSTEM_PREFIX_PATH");
            if !self.uses(m, "NO_CMAKE_INSTALL_PREFIX", "INSTALL_PREFIX") {
                remove_install_prefix(m, &mut prefixes);
            } else if m.get("CMAKE_FIND_USE_INSTALL_PREFIX").is_some()
                && m.is_on("CMAKE_FIND_NO_INSTALL_PREFIX")
            {
                list.add_variable(m, "CMAKE_INSTALL_PREFIX", true);
            }
            list.add_all(m, &prefixes, true);
            list.add_variable(m, &format!("CMAKE_SYSTEM_{word}_PATH"), false);
        }
        self.paths.iter().for_each(|guess| list.add_pattern(m, *guess));
        let mut directories = list.directories;
        let mut unwanted = ignored(m, "PATH");
        if is_package {
            unwanted.extend(list.ignored_prefixes);
        } else {
            directories =
                directories.iter().flat_map(|directory| self.with_suffixes(m, directory, false)).collect();
        }
        directories.retain(|directory| !unwanted.iter().any(|other| other == directory));
        if m.is_on("APPLE") {
            m.unknown("searches for frameworks and bundles are not modelled");
        }
        self.reroot(m, word, directories)
    }

    /// A directory with each suffix, and by itself.
    pub fn with_suffixes(&self, m: &Machine<'a>, directory: &'a [u8], bare_first: bool) -> Vec<&'a [u8]> {
        let suffixes = self
            .suffixes
            .iter()
            .map(|suffix| suffix.trim_with(|c| c == '/'))
            .filter(|suffix| !suffix.is_empty());
        let mut all: Vec<_> = suffixes.map(|suffix| m.arena.copy(&path::join(directory, suffix))).collect();
        all.insert(if bare_first { 0 } else { all.len() }, directory);
        all
    }

    /// Moves the directories under the find roots and the sysroot, if there are any.
    fn reroot(&self, m: &mut Machine<'a>, word: &str, directories: Vec<&'a [u8]>) -> Vec<&'a [u8]> {
        let mode = match self
            .flags
            .iter()
            .rfind(|flag| flag.contains_str("FIND_ROOT_PATH"))
            .map(|flag| &flag[..2])
        {
            Some(b"NO") => &b"NEVER"[..],
            Some(b"ON") => b"ONLY",
            Some(_) => b"BOTH",
            None => m.text(&format!("CMAKE_FIND_ROOT_PATH_MODE_{word}")).text,
        };
        let variables =
            ["CMAKE_FIND_ROOT_PATH", "CMAKE_SYSROOT_COMPILE", "CMAKE_SYSROOT_LINK", "CMAKE_SYSROOT"];
        let roots: Vec<_> = variables
            .into_iter()
            .flat_map(|name| m.items(name))
            .map(|root| path::unix_slashes(&root))
            .collect();
        if mode == b"NEVER" || roots.is_empty() {
            return directories;
        }
        let staging = m.get("CMAKE_STAGING_PREFIX");
        let mut rooted = Vec::new();
        for root in &roots {
            let root = path::collapse(m.working_dir(), root);
            let real_root = m.world.real_path(&root);
            for &directory in &directories {
                let is_inside = path::is_within(&m.world.real_path(directory), &real_root)
                    || staging.is_some_and(|staging| path::is_within(directory, &staging));
                rooted.push(if is_inside {
                    directory
                } else {
                    m.arena.copy(&path::collapse(b"/", &[&root, directory].concat()))
                });
            }
        }
        if mode != b"ONLY" {
            rooted.extend(directories);
        }
        rooted
    }
}

/// Whether a keyword is `REQUIRED` rather than `OPTIONAL`. It must agree with an `earlier` one.
pub fn is_required(keyword: Val<'_>, earlier: Option<bool>) -> Step<bool> {
    let required = keyword.is("REQUIRED");
    if earlier == Some(!required) {
        fail!("cannot be both REQUIRED and OPTIONAL");
    }
    Ok(required)
}

/// The value after `REGISTRY_VIEW`, which only matters on Windows.
pub fn registry_view(value: Option<Val<'_>>) -> Step<Val<'_>> {
    match value {
        Some(view)
            if matches!(view.text, b"64" | b"32" | b"64_32" | b"32_64" | b"HOST" | b"TARGET" | b"BOTH") =>
        {
            Ok(view)
        }
        _ => fail!("REGISTRY_VIEW needs the name of a view"),
    }
}

/// `CMAKE_IGNORE_<what>` with its system twin.
pub fn ignored(m: &mut Machine<'_>, what: &str) -> Vec<Vec<u8>> {
    let lists = [m.items(&format!("CMAKE_SYSTEM_IGNORE_{what}")), m.items(&format!("CMAKE_IGNORE_{what}"))];
    lists.iter().flatten().map(|directory| path::unix_slashes(directory)).collect()
}

pub fn environment_paths<'a>(m: &mut Machine<'a>, name: &[u8]) -> Vec<Val<'a>> {
    let value = m.env(name).unwrap_or_default();
    let paths = value.text.split_str(":").filter(|directory| !directory.is_empty());
    paths.map(|directory| Val::new(m.arena.keep(path::collapse(m.working_dir(), directory)))).collect()
}

/// The platform module notes which occurrence in the list is the install prefix.
fn remove_install_prefix<'a>(m: &mut Machine<'a>, prefixes: &mut Vec<Val<'a>>) {
    for which in ["INSTALL", "STAGING"] {
        let value = m.text(&format!("_CMAKE_SYSTEM_PREFIX_PATH_{which}_PREFIX_VALUE"));
        let count = crate::eval::number::whole_integer(
            &m.text(&format!("_CMAKE_SYSTEM_PREFIX_PATH_{which}_PREFIX_COUNT")),
        );
        let mut occurrences = (0..prefixes.len()).filter(|position| prefixes[*position].text == value.text);
        if let Some(position) = count.and_then(|count| occurrences.nth(usize::try_from(count - 1).ok()?)) {
            prefixes.remove(position);
        }
    }
}

struct List<'a> {
    kind: SearchKind,
    ignored_prefixes: Vec<Vec<u8>>,
    directories: Vec<&'a [u8]>,
}

impl<'a> List<'a> {
    fn add(&mut self, m: &Machine<'a>, directory: &[u8]) {
        let directory = path::collapse(m.source_dir(), directory);
        if !self.directories.contains(&&*directory) {
            self.directories.push(m.arena.copy(&directory));
        }
    }

    fn add_variable(&mut self, m: &mut Machine<'a>, name: &str, are_prefixes: bool) {
        let paths = if name.contains("PACKAGE_PATH") { Vec::new() } else { m.items(name) };
        self.add_all(m, &paths, are_prefixes);
    }

    fn add_environment(&mut self, m: &mut Machine<'a>, name: &[u8], are_prefixes: bool) {
        let paths = environment_paths(m, name);
        self.add_all(m, &paths, are_prefixes);
    }

    fn add_all(&mut self, m: &mut Machine<'a>, paths: &[Val<'a>], are_prefixes: bool) {
        let architecture = m.text("CMAKE_LIBRARY_ARCHITECTURE");
        let plain_architecture = architecture.replace("-unknown-", "-");
        let by_architecture = |parent: &[u8]| {
            let names = [&plain_architecture[..], &architecture].into_iter().filter(|name| !name.is_empty());
            names.map(|name| path::join(parent, name)).chain([parent.to_vec()]).collect()
        };
        let below: Vec<Vec<u8>> = match self.kind {
            _ if !are_prefixes => Vec::new(),
            SearchKind::Package => Vec::new(),
            SearchKind::Program => vec![b"bin".to_vec(), b"sbin".to_vec()],
            SearchKind::Library => by_architecture(b"lib"),
            SearchKind::Path | SearchKind::File => by_architecture(b"include"),
        };
        for prefix in paths {
            if are_prefixes && self.ignored_prefixes.contains(&path::unix_slashes(prefix)) {
                continue;
            }
            below.iter().for_each(|name| self.add(m, &path::join(prefix, name)));
            if below.is_empty() || !prefix.is("/") {
                self.add(m, prefix);
            }
        }
    }

    /// A path of the caller's, in which `/*` stands for each subdirectory.
    fn add_pattern(&mut self, m: &mut Machine<'a>, pattern: Val<'_>) {
        let Some((parent, rest)) = pattern.split_once_str("/*") else {
            let directory = m.tidy_path(&pattern);
            return self.add(m, &directory);
        };
        let parent = path::collapse(m.source_dir(), parent);
        for name in m.world.names_in_disk_order(&parent, |_| true) {
            let child = path::join(&parent, &name);
            if m.world.kind(&child) == Some(FileKind::Directory) {
                self.add_pattern(m, Val::new(&[&child, rest].concat()));
            }
        }
    }

    /// The build trees that `export(PACKAGE)` has registered for the user.
    fn add_registry(&mut self, m: &mut Machine<'a>, package: &[u8]) {
        let Some(home) = m.env(b"HOME") else { return };
        let registry = path::join(&path::join(&home, b".cmake/packages"), package);
        for name in m.world.names_in_disk_order(&registry, |_| true) {
            let content = m.world.read(&path::join(&registry, &name)).unwrap_or_default();
            let entry = content.lines().next().filter(|entry| entry.starts_with(b"/")).unwrap_or(b"/");
            match m.world.kind(entry).filter(|_| entry != b"/") {
                Some(FileKind::Directory) => self.add(m, entry),
                Some(_) => self.add(m, path::parent(entry)),
                None => {}
            }
        }
    }
}

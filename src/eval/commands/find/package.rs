//! `find_package`.

use bstr::ByteSlice;

use super::Searched;
use super::config::{self, Considered};
use super::places::{Places, environment_paths, is_required, registry_view};
use crate::eval::machine::{Machine, Step, fail, fatal, unmodelled};
use crate::eval::number::{compare_versions, leading_integer};
use crate::eval::path;
use crate::eval::symbols::Sym;
use crate::eval::value::Val;
use crate::model::{EntryType, Level, SearchKind, is_off, is_on};

#[derive(Default)]
pub struct Query<'a> {
    pub name: Val<'a>,
    /// As written: a version, a range or nothing.
    pub version: Val<'a>,
    pub exact: bool,
    pub names: Vec<Val<'a>>,
    pub configs: Vec<Val<'a>>,
    pub places: Places<'a>,
    /// Each with whether it is required.
    components: Vec<(Val<'a>, bool)>,
    required: Option<bool>,
    registry_view: Option<Val<'a>>,
    quiet: bool,
    global: bool,
    shares_policies: bool,
    only_module: bool,
    only_config: bool,
}

/// Variables to set, by the ending of their names.
pub type Settings = Vec<(String, Vec<u8>)>;

impl<'a> Query<'a> {
    fn new(m: &Machine<'a>, args: &[Val<'a>]) -> Step<Self> {
        let Some((&name, args)) = args.split_first() else { fail!("needs a package") };
        let (mut query, mut section, mut args) =
            (Self { name, ..Self::default() }, &b""[..], args.iter().copied());
        while let Some(arg) = args.next() {
            let previous = std::mem::take(&mut section);
            match arg.text {
                b"QUIET" => query.quiet = true,
                b"EXACT" => query.exact = true,
                b"GLOBAL" if m.version.at_least(3, 24) => query.global = true,
                b"MODULE" => query.only_module = true,
                b"CONFIG" | b"NO_MODULE" => query.only_config = true,
                b"NO_POLICY_SCOPE" => query.shares_policies = true,
                b"BYPASS_PROVIDER" => {}
                b"REGISTRY_VIEW" => query.registry_view = Some(registry_view(args.next())?),
                b"UNWIND_INCLUDE" => unmodelled!("UNWIND_INCLUDE is not modelled"),
                b"REQUIRED" | b"OPTIONAL" if arg.is("REQUIRED") || m.version.at_least(4, 1) => {
                    (section, query.required) = (b"COMPONENTS", Some(is_required(arg, query.required)?))
                }
                b"COMPONENTS" | b"OPTIONAL_COMPONENTS" => section = arg.text,
                b"NAMES" | b"PATHS" | b"HINTS" | b"PATH_SUFFIXES" | b"CONFIGS" => {
                    (section, query.only_config) = (arg.text, true)
                }
                word if query.places.take_flag(word) => query.only_config = true,
                word => {
                    section = previous;
                    match section {
                        b"COMPONENTS" | b"OPTIONAL_COMPONENTS" => {
                            query.components.push((arg, section == b"COMPONENTS"))
                        }
                        b"NAMES" => query.names.push(arg),
                        b"PATHS" => query.places.paths.push(arg),
                        b"HINTS" => query.places.hints.push(arg),
                        b"PATH_SUFFIXES" => query.places.suffixes.push(arg),
                        b"CONFIGS" => query.configs.push(arg),
                        _ if query.version.is_empty() && is_version(word) => query.version = arg,
                        _ => fail!("unexpected argument \"{arg}\""),
                    }
                }
            }
        }
        let is_optional = |name: &Val| {
            query.components.iter().any(|(other, required)| !required && other.text == name.text)
        };
        if let Some((name, _)) =
            query.components.iter().find(|(name, required)| *required && is_optional(name))
        {
            fail!("the component {name} cannot be both required and optional");
        }
        if query.only_module && query.only_config {
            fail!("MODULE cannot be mixed with the options of CONFIG");
        }
        Ok(query)
    }

    pub fn variable(&self, m: &mut Machine<'a>, ending: &str) -> Sym {
        m.compose(&[&self.name, ending.as_bytes()])
    }

    /// A find module that asks for its own package passes on what it was asked for.
    fn inherit(&mut self, m: &mut Machine<'a>) {
        let name = self.name;
        let text = |m: &mut Machine<'a>, ending: &[u8]| {
            let variable = m.compose(&[&name, b"_FIND_", ending]);
            m.peek(variable).unwrap_or_default()
        };
        if !is_on(&text(m, b"MODULE")) {
            return;
        }
        if self.version.is_empty() {
            (self.version, self.exact) = (text(m, b"VERSION_COMPLETE"), is_on(&text(m, b"VERSION_EXACT")));
        }
        if self.components.is_empty() {
            for component in m.arena.items(text(m, b"COMPONENTS")) {
                self.components.push((component, is_on(&text(m, &[b"REQUIRED_", component.text].concat()))));
            }
        }
    }

    /// The least version, and for a range the greatest with whether that itself is excluded.
    fn bounds(&self) -> (&'a [u8], Option<(&'a [u8], bool)>) {
        match self.version.text.split_once_str("...") {
            Some((least, most)) => {
                (least, Some(most.strip_prefix(b"<").map_or((most, false), |most| (most, true))))
            }
            None => (self.version.text, None),
        }
    }

    /// What follows `_FIND_` in the variables that describe the version asked for.
    pub fn version_settings(&self) -> Settings {
        let (least, most) = self.bounds();
        let mut settings =
            [vec![("VERSION_COMPLETE".into(), self.version.to_vec())], version_parts("VERSION", least)]
                .concat();
        if let Some((most, excluded)) = most {
            settings
                .extend([version_parts("VERSION_MIN", least), version_parts("VERSION_MAX", most)].concat());
            settings.push(("VERSION_RANGE".into(), self.version.to_vec()));
            settings.push(("VERSION_RANGE_MIN".into(), "INCLUDE".into()));
            settings.push(("VERSION_RANGE_MAX".into(), if excluded { "EXCLUDE" } else { "INCLUDE" }.into()));
        }
        settings
    }

    /// What follows `<Package>_FIND_` in the variables that a package's code gets.
    fn settings(&self, required: bool) -> Settings {
        let mut settings =
            vec![("COMPONENTS".into(), bstr::join(";", self.components.iter().map(|(name, _)| name)))];
        let flag = |name: String, on: bool| (name, if on { "1" } else { "0" }.into());
        settings.extend(
            self.components.iter().map(|(name, required)| flag(format!("REQUIRED_{name}"), *required)),
        );
        settings.extend(
            [("QUIETLY", self.quiet), ("REQUIRED", required)]
                .into_iter()
                .filter(|(_, on)| *on)
                .map(|(name, on)| flag(name.into(), on)),
        );
        settings.extend(self.registry_view.map(|view| ("REGISTRY_VIEW".into(), view.to_vec())));
        if !self.version.is_empty() {
            settings.extend(self.version_settings());
            settings.push(flag("VERSION_EXACT".into(), self.exact));
        }
        settings
    }
}

fn is_version(text: &[u8]) -> bool {
    let is_dotted =
        |text: &[u8]| text.split_str(".").all(|part| !part.is_empty() && part.iter().all(u8::is_ascii_digit));
    match text.split_once_str("...") {
        Some((least, most)) => is_dotted(least) && is_dotted(most.strip_prefix(b"<").unwrap_or(most)),
        None => is_dotted(text),
    }
}

fn version_parts(stem: &str, version: &[u8]) -> Settings {
    let mut numbers = Vec::new();
    for part in version.split_str(".").take(4) {
        numbers.extend(leading_integer(part));
        if part.is_empty() || !part.iter().all(u8::is_ascii_digit) {
            break;
        }
    }
    let values =
        (0..4).map(|position| numbers.get(position).copied().unwrap_or(0)).chain([numbers.len() as i64]);
    let parts = ["MAJOR", "MINOR", "PATCH", "TWEAK", "COUNT"].iter().zip(values);
    parts
        .map(|(part, value)| (format!("{stem}_{part}"), value.to_string().into()))
        .chain([(stem.into(), version.to_vec())])
        .collect()
}

pub fn run<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let mut query = Query::new(m, args)?;
    query.inherit(m);
    let name = query.name;
    if let (least, Some((most, excluded))) = query.bounds()
        && (query.exact
            || compare_versions(least, most).is_gt()
            || (excluded && compare_versions(least, most).is_eq()))
    {
        fail!("the range {} is empty, or is given with EXACT", query.version);
    }
    let required =
        query.required.unwrap_or_else(|| m.version.at_least(4, 1) && m.is_on("CMAKE_FIND_REQUIRED"))
            || (m.version.at_least(3, 22) && m.is_on(&format!("CMAKE_REQUIRE_FIND_PACKAGE_{name}")));
    let disabled = m.is_on(&format!("CMAKE_DISABLE_FIND_PACKAGE_{name}"));
    m.insist();
    if disabled {
        return if required {
            fail!("{name} is required, but CMAKE_DISABLE_FIND_PACKAGE_{name} is on")
        } else {
            Ok(())
        };
    }
    let mut settings: Vec<_> = query
        .settings(required)
        .into_iter()
        .map(|(ending, value)| (format!("{name}_FIND_{ending}"), value))
        .collect();
    settings.push(("CMAKE_FIND_PACKAGE_NAME".into(), name.to_vec()));
    settings.extend(m.version.at_least(4, 1).then(|| ("CMAKE_FIND_REQUIRED".into(), Vec::new())));
    let mut restored: Vec<_> = settings.iter().map(|(name, _)| m.symbol(name)).collect();
    restored.extend(m.version.at_least(3, 30).then(|| m.symbol("PACKAGE_PREFIX_DIR")));
    let before: Vec<_> = restored.iter().map(|name| m.normal(*name).unwrap_or(Val::UNSET)).collect();
    settings.iter().for_each(|(name, value)| m.bind(name, m.arena.text(value)));

    let variable = Val::new(m.arena.concat(&[&name, b"_DIR"]));
    let mut searched = Searched { names: vec![name], variable, required, ..Default::default() };
    let (roots, imports_globally) =
        (roots(m, name), query.global || m.is_on("CMAKE_FIND_PACKAGE_TARGETS_GLOBAL"));
    let (record, imported_globally) = (
        m.begin_search(SearchKind::Package),
        std::mem::replace(&mut m.searches.imports_globally, imports_globally),
    );
    m.searches.roots.push(roots);
    let result = load(m, &mut query, &mut searched);
    m.searches.roots.pop();
    m.searches.imports_globally = imported_globally;

    let peek = |m: &mut Machine<'a>, ending: &str| {
        let names =
            [format!("{name}{ending}"), format!("{name}{ending}").to_uppercase()].map(|name| m.symbol(&name));
        names.into_iter().filter_map(|name| m.peek(name)).find(|value| !is_off(value))
    };
    let is_found = result.is_ok() && peek(m, "_FOUND").is_some_and(|found| is_on(&found));
    searched.found = searched.found.filter(|_| is_found);
    searched.version = peek(m, "_VERSION").or_else(|| peek(m, "_VERSION_STRING")).filter(|_| is_found);
    m.end_search(record, searched);
    restored.into_iter().zip(before).for_each(|(name, value)| m.bind(name, value));
    note_in_properties(m, &query, is_found, required);
    result
}

fn roots<'a>(m: &mut Machine<'a>, name: Val<'a>) -> Vec<Val<'a>> {
    let variable = [name.text, b"_ROOT"].concat();
    let names =
        [m.policy(74).then(|| variable.clone()), m.policy(144).then(|| variable.to_ascii_uppercase())];
    let mut roots: Vec<_> = names.iter().flatten().flat_map(|name| m.items(&name[..])).collect();
    roots.extend(names.iter().flatten().flat_map(|name| environment_paths(m, name)));
    roots
}

/// Runs the package's find module or config file.
fn load<'a>(m: &mut Machine<'a>, query: &mut Query<'a>, searched: &mut Searched<'a>) -> Step {
    if query.names.is_empty() {
        query.names.push(query.name);
    }
    follow_redirect(m, query)?;
    let module_name = [b"Find", query.name.text].concat();
    let module =
        if query.only_config { None } else { m.find_module(&[&module_name[..], b".cmake"].concat()) };
    let tries_config =
        !query.only_module && (module.is_none() || m.is_on("CMAKE_FIND_PACKAGE_PREFER_CONFIG"));
    let mut considered = Vec::new();
    let config = if tries_config { locate_config(m, query, searched, &mut considered)? } else { None };
    m.insist();
    let is_found = match &config {
        Some((file, version)) => run_config(m, query, file, *version)?,
        None => false,
    };
    searched.found = config.map(|(file, _)| path::parent(file));
    if let Some(file) = module.filter(|_| !is_found) {
        let marker = query.variable(m, "_FIND_MODULE");
        searched.found = Some(file);
        m.bind(marker, Val::word("1"));
        let result = m.include(file, !query.shares_policies);
        m.bind(marker, Val::UNSET);
        return result;
    }
    let lists = [
        considered.iter().map(|(file, _)| *file).collect::<Vec<_>>(),
        considered.iter().map(|(_, version)| version.text).collect(),
    ];
    let [found, file, files, versions] = ["_FOUND", "_CONFIG", "_CONSIDERED_CONFIGS", "_CONSIDERED_VERSIONS"]
        .map(|ending| query.variable(m, ending));
    m.set_bool(found, is_found);
    m.assign(file, config.filter(|_| is_found).map_or(Val::UNSET, |(file, _)| Val::new(file)));
    m.set(files, bstr::join(";", &lists[0]));
    m.set(versions, bstr::join(";", &lists[1]));
    considered.truncate(considered.len() - usize::from(config.is_some()));
    searched.rejected = considered;
    if is_found { Ok(()) } else { report_missing(m, query, searched, config.is_some()) }
}

/// FetchContent can stand in for a package.
fn follow_redirect<'a>(m: &mut Machine<'a>, query: &mut Query<'a>) -> Step {
    let Some(redirects) = m.get("CMAKE_FIND_PACKAGE_REDIRECTS_DIR") else { return Ok(()) };
    for name in query.names.clone() {
        let lower = name.lossy().to_lowercase();
        if m.global_property(&format!("_FetchContent_{lower}_override_find_package"))
            .is_some_and(|on| is_on(&on))
        {
            let command = m.command_symbol(b"FetchContent_MakeAvailable");
            m.invoke(command, &[name])?;
        }
        let files = [format!("{lower}-config.cmake"), format!("{name}Config.cmake")];
        if files.iter().any(|file| m.world.kind(&path::join(&redirects, file.as_bytes())).is_some()) {
            (query.names, query.only_config, query.only_module) = (vec![name], true, false);
            store_directory(m, query, redirects);
            break;
        }
    }
    Ok(())
}

fn store_directory<'a>(m: &mut Machine<'a>, query: &Query<'a>, directory: Val<'a>) {
    let (name, help) =
        (query.variable(m, "_DIR"), m.arena.concat(&[b"Where the config file of ", &query.name, b" is."]));
    m.store_result(name, EntryType::Path, directory.with_flow(m.flow.as_control()), help, true);
}

fn locate_config<'a>(
    m: &mut Machine<'a>,
    query: &Query<'a>,
    searched: &mut Searched<'a>,
    considered: &mut Considered<'a>,
) -> Step<Option<(&'a [u8], Val<'a>)>> {
    let variable = query.variable(m, "_DIR");
    let given = m.get(variable).filter(|directory| !is_off(directory));
    let given = given.map(|directory| m.arena.copy(&path::collapse(m.source_dir(), &directory)));
    let kept =
        given.map(|directory| config::in_directory(m, query, directory, considered)).transpose()?.flatten();
    let flow = m.flow;
    searched.looked_in = query.places.list(m, SearchKind::Package, &query.name);
    let mut unused = Vec::new();
    let found = config::under_prefixes(
        m,
        query,
        &searched.looked_in,
        if kept.is_some() { &mut unused } else { considered },
    )?;
    let directory = found.map(|(file, _)| path::parent(file));
    let result = Val::new(directory.unwrap_or(m.arena.concat(&[&searched.variable, b"-NOTFOUND"])));
    m.note_declaration(variable, EntryType::Path, result.with_flow(m.flow.as_control()), false);
    if kept.is_some() {
        // That search only told what a new one would find.
        (m.flow, searched.cached, searched.would_find) = (flow, true, directory);
        return Ok(kept);
    }
    store_directory(m, query, result);
    Ok(found)
}

fn run_config<'a>(m: &mut Machine<'a>, query: &Query<'a>, file: &[u8], version: Val<'a>) -> Step<bool> {
    let [found, reason] = ["_FOUND", "_NOT_FOUND_MESSAGE"].map(|ending| query.variable(m, ending));
    if m.peek(found).is_some_and(|value| !is_on(&value)) {
        m.unset(found);
    }
    m.unset(reason);
    for (ending, value) in version_parts("_VERSION", &version) {
        let name = query.variable(m, &ending);
        if value.is_empty() { m.unset(name) } else { m.set(name, value) }
    }
    m.include(file, !query.shares_policies)?;
    Ok(m.get(found).is_none_or(|value| is_on(&value)))
}

fn report_missing<'a>(
    m: &mut Machine<'a>,
    query: &Query<'a>,
    searched: &Searched<'a>,
    declined: bool,
) -> Step {
    let name = query.name;
    let text = if declined {
        let reason = query.variable(m, "_NOT_FOUND_MESSAGE");
        format!("the config file of {name} says that the package cannot be used. {}", m.text(reason))
            .trim_end()
            .to_owned()
    } else if !searched.rejected.is_empty() {
        let rejected: Vec<_> = searched
            .rejected
            .iter()
            .map(|(file, version)| format!("{} is {version}", file.as_bstr()))
            .collect();
        format!("no {name} suits version {}: {}", query.version, rejected.join(", "))
    } else if query.only_module {
        format!("there is no Find{name}.cmake in CMAKE_MODULE_PATH")
    } else {
        format!("{name} was not found; set {name}_DIR, or add its prefix to CMAKE_PREFIX_PATH")
    };
    if searched.required {
        fatal!("{text}");
    }
    let is_plain_miss =
        (query.only_config && searched.rejected.is_empty() && !declined) || query.required == Some(false);
    match (query.quiet, is_plain_miss) {
        (true, _) => {}
        (_, true) => {
            m.message(Level::Status, format!("Could NOT find {name} (missing: {name}_DIR)"), "find_package")
        }
        _ => m.message(Level::Warning, text, "find_package"),
    }
    Ok(())
}

/// What `FeatureSummary` reads.
fn note_in_properties<'a>(m: &mut Machine<'a>, query: &Query<'a>, is_found: bool, required: bool) {
    let name = query.name;
    for (property, belongs) in [("PACKAGES_FOUND", is_found), ("PACKAGES_NOT_FOUND", !is_found)] {
        let listed = m.global_property(property).unwrap_or_default();
        let others = m.arena.items(listed).filter(|other| other.text != name.text);
        m.set_global_property(property, bstr::join(";", others.chain(belongs.then_some(name))));
    }
    let version = match query.bounds() {
        (b"", _) | (_, Some(_)) => query.version.to_string(),
        _ => format!("{} {}", if query.exact { "==" } else { ">=" }, query.version),
    };
    let quiet = if query.quiet { "TRUE" } else { "FALSE" };
    let notes = [("TRANSITIVE_DEPENDENCY", "False"), ("QUIET", quiet), ("REQUIRED_VERSION", &version)];
    for (note, value) in notes.into_iter().chain(required.then_some(("TYPE", "REQUIRED"))) {
        m.set_global_property(&format!("_CMAKE_{name}_{note}"), value);
    }
}

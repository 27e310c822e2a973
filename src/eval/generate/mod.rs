//! The generate step: turns the project's targets into a graph, and finds what CMake would reject
//! once all commands have run.

mod artifact;
mod automatic;
mod commands;
mod components;
mod cycles;
mod exports;
mod expression;
mod file_sets;
mod files;
mod graph;
mod languages;
mod link_checks;
mod link_features;
mod links;
mod lookup;
mod qt;
mod reach;
mod requirements;
mod settings;
mod sources;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use self::expression::{Node, Parser, Trail};
use super::flow::Flow;
use super::machine::{Machine, Site, Stop};
use super::project::{Named, TargetIndex};
use super::symbols::{Sym, sym};
use super::value::Val;
use crate::model::{Graph, TargetKind};

/// One missing tool can be an error in each of thousands of targets.
const ERRORS_PER_SITE: usize = 200;

/// The graph of the default configuration; `None` if generating is sure to fail, or was cut short.
pub fn run(m: &mut Machine<'_>) -> Option<Graph> {
    let configurations = configurations(m);
    let (mut graph, mut shared) = (None, Shared::default());
    for &configuration in &configurations {
        let mut generator = Generator::new(m, &mut shared, configuration);
        if graph.is_none() && generator.uses_qt() {
            prepare_qt(m, &mut shared, &configurations);
            generator = Generator::new(m, &mut shared, configuration);
        }
        let made = generator.generate()?;
        graph.get_or_insert(made);
    }
    graph.filter(|_| m.report.failed != Some(true))
}

fn prepare_qt<'a>(m: &mut Machine<'a>, shared: &mut Shared<'a>, configurations: &[Val<'a>]) {
    let mut resources = Vec::new();
    for &configuration in configurations {
        Generator::new(m, shared, configuration).find_resources(&mut resources);
    }
    Generator::new(m, shared, configurations[0]).add_qt_steps(&resources, configurations);
}

/// The default one comes first.
fn configurations<'a>(m: &mut Machine<'a>) -> Vec<Val<'a>> {
    let default = m.symbol("CMAKE_DEFAULT_BUILD_TYPE");
    let [single, listed, default] =
        [sym::CMAKE_BUILD_TYPE, sym::CMAKE_CONFIGURATION_TYPES, default].map(|name| m.variable_in(0, name));
    let mut all: Vec<_> = m.arena.items(listed.filter(|_| is_multi_config(m)).unwrap_or_default()).collect();
    if let Some(default) = default.filter(|default| !default.is_empty() || !is_multi_config(m)) {
        match all.iter().position(|name| name.text == default.text) {
            Some(place) => all[..=place].rotate_right(1),
            None => {
                let text =
                    format!("CMAKE_DEFAULT_BUILD_TYPE is \"{default}\", which this generator does not build");
                m.error_at(Site::default(), default.flow, text, "");
            }
        }
    }
    for name in ["CMAKE_CROSS_CONFIGS", "CMAKE_DEFAULT_CONFIGS"] {
        let value = m.memory.symbols.find(name.as_bytes()).and_then(|name| m.variable_in(0, name));
        if let Some(value) = value.filter(|_| !is_multi_config(m)) {
            m.error_at(
                Site::default(),
                value.flow,
                format!("{name} needs a generator with several configurations"),
                "",
            );
        }
    }
    if all.is_empty() { vec![single.unwrap_or_default()] } else { all }
}

fn generator_name<'a>(m: &Machine<'a>) -> &'a [u8] {
    let name = m.memory.symbols.find(b"CMAKE_GENERATOR");
    name.and_then(|name| m.entry(name)).map_or(b"", |entry| entry.value.text)
}

fn is_multi_config(m: &Machine<'_>) -> bool {
    generator_name(m).ends_with(b"Multi-Config")
}

/// What lasts from one configuration to the next.
#[derive(Default)]
struct Shared<'a> {
    reported: FxHashSet<(Site, String)>,
    error_counts: FxHashMap<Site, usize>,
    generated: files::Generated<'a>,
    helpers: qt::Helpers<'a>,
}

/// What a link is followed for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Usage {
    Link,
    Compile,
}

/// The state of generating one configuration. Facts about targets are worked out on demand, once.
struct Generator<'g, 'a> {
    m: &'g mut Machine<'a>,
    shared: &'g mut Shared<'a>,
    configuration: Val<'a>,
    upper_configuration: &'a [u8],
    /// `INTERPROCEDURAL_OPTIMIZATION_<CONFIG>`.
    optimization_here: Sym,
    multi_config: bool,
    ninja: bool,
    has_dlls: bool,
    names: lookup::Names,
    /// `None` for a name that some directory has a meaning of its own for.
    target_names: FxHashMap<&'a [u8], Option<Named>>,
    /// For each symbol, whether any target has a property of that name. Most have few.
    properties_in_use: Vec<bool>,
    languages: languages::Table<'a>,
    naming: FxHashMap<TargetKind, artifact::Naming>,
    /// The properties that `COMPATIBLE_INTERFACE_*` or `TRANSITIVE_*_PROPERTIES` name.
    custom_usage_requirements: FxHashSet<&'a [u8]>,

    /// The properties that a target's own links depend on, which its dependencies cannot change.
    tested_by_links: FxHashSet<(TargetIndex, Sym)>,

    facts: Vec<Facts<'a>>,
    reach: reach::Summaries,
    commands: commands::Commands<'a>,
    /// The target behind each object file that `$<TARGET_OBJECTS>` has named.
    object_owners: FxHashMap<&'a [u8], TargetIndex>,

    trees: FxHashMap<&'a [u8], &'a [Node<'a>]>,
    parser: Parser<'a>,
    trail: Trail<'a>,
    depth: usize,
    halted: bool,
}

#[derive(Clone, Copy, Default)]
struct Facts<'a> {
    links: Option<links::Links<'a>>,
    /// With the target itself as the head.
    interface: Option<links::Links<'a>>,
    sources: Memo<&'a [sources::Source<'a>]>,
    objects: Option<&'a [u8]>,
    artifact: Memo<artifact::Artifact<'a>>,
    link_language: Option<&'a [u8]>,
    /// What must be built first, other than links and objects.
    order: &'a [(TargetIndex, Site)],
}

/// A fact whose working out may lead back to itself.
#[derive(Clone, Copy, Default)]
enum Memo<T> {
    #[default]
    Unknown,
    Pending,
    Known(T),
}

impl<'g, 'a> Generator<'g, 'a> {
    fn new(m: &'g mut Machine<'a>, shared: &'g mut Shared<'a>, configuration: Val<'a>) -> Self {
        Self {
            shared,
            configuration,
            upper_configuration: m.arena.copy(&configuration.to_ascii_uppercase()),
            optimization_here: m
                .compose(&[b"INTERPROCEDURAL_OPTIMIZATION_", &configuration.to_ascii_uppercase()]),
            multi_config: is_multi_config(m),
            ninja: generator_name(m).contains_str("Ninja"),
            has_dlls: false,
            names: lookup::Names::new(m),
            target_names: lookup::target_names(m),
            properties_in_use: lookup::properties_in_use(m),
            languages: Default::default(),
            naming: Default::default(),
            custom_usage_requirements: Default::default(),
            facts: vec![Facts::default(); m.project.targets.len()],
            tested_by_links: Default::default(),
            reach: Default::default(),
            commands: Default::default(),
            object_owners: Default::default(),
            trees: Default::default(),
            parser: Default::default(),
            trail: Default::default(),
            depth: 0,
            halted: false,
            m,
        }
    }

    fn generate(&mut self) -> Option<Graph> {
        let steps: [fn(&mut Self); 13] = [
            Self::read_platform,
            Self::check_reserved_names,
            Self::check_not_found,
            Self::read_commands,
            Self::name_generated_files,
            Self::resolve_links,
            Self::check_sources,
            Self::trace_commands,
            Self::check_links,
            Self::check_cycles,
            Self::check_requirements,
            Self::check_files,
            Self::check_exports,
        ];
        for step in steps {
            step(self);
            if self.halted || self.m.tick().is_err() {
                return None;
            }
        }
        Some(self.graph()).filter(|_| !self.halted)
    }

    fn error(&mut self, site: Site, flow: Flow, text: String) {
        let count = self.shared.error_counts.entry(site).or_default();
        if !self.halted && *count < ERRORS_PER_SITE && self.shared.reported.insert((site, text.clone())) {
            *count += 1;
            self.m.error_at(site, flow, text, "");
        }
    }

    /// Makes the outcome partial.
    fn unknown(&mut self, site: Site, reason: impl Into<String>) {
        let place = self.m.places(site).next().unwrap_or(super::machine::Place::NOWHERE);
        let flow = self.m.unknown_at(place, reason);
        self.m.taint(flow);
    }

    /// Reports why there is no value, and gives the empty one to go on with.
    fn settle<T: Default>(&mut self, stop: Stop, site: Site, flow: Flow) -> T {
        match stop {
            Stop::Error(text) | Stop::Fatal(text) => self.error(site, flow, text.into()),
            Stop::Unknown(reason) => self.unknown(site, reason),
            _ => self.halted = true,
        }
        T::default()
    }
}

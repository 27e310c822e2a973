//! The differences between two outcomes.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use smallvec::SmallVec;

use super::text::{count, printable};
use super::{Edge, EdgeKind, EntryType, Graph, Outcome, Target, TargetKind, Value, Verdict};

/// What changes from one outcome to another. Every list is in order of name.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Diff {
    pub result: Option<Changed<Verdict>>,
    /// Shown entries whose type, value or effective value differs.
    pub entries: Vec<EntryChange>,
    /// Targets gained and lost, with their types.
    pub targets: Delta<(Arc<str>, TargetKind)>,
    /// Targets that both have, and that differ.
    pub changed: Vec<TargetChange>,
    /// How many sources the default build compiles, where both say; the two may be equal.
    pub compiled: Option<Changed<usize>>,
    /// The parts that one side does not know, which may therefore differ unseen.
    pub uncompared: Vec<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Changed<T> {
    pub before: T,
    pub after: T,
}

impl<T: PartialEq> Changed<T> {
    /// `None` if the two are equal.
    pub fn between(before: T, after: T) -> Option<Self> {
        (before != after).then_some(Self { before, after })
    }
}

/// The items that a set gains and loses.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Delta<T> {
    pub added: Vec<T>,
    pub removed: Vec<T>,
}

impl<T> Default for Delta<T> {
    fn default() -> Self {
        Self { added: Vec::new(), removed: Vec::new() }
    }
}

impl<T> Delta<T> {
    pub fn between<I>(before: I, after: I) -> Self
    where
        I: IntoIterator<Item = T, IntoIter: Clone>,
        T: Ord + Clone,
    {
        let (before, after) = (before.into_iter(), after.into_iter());
        if before.clone().eq(after.clone()) {
            return Self::default();
        }
        let (before, after) = (BTreeSet::from_iter(before), BTreeSet::from_iter(after));
        Self {
            added: after.difference(&before).cloned().collect(),
            removed: before.difference(&after).cloned().collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }

    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Delta<U> {
        let all = |items: Vec<T>| items.into_iter().map(&convert).collect();
        Delta { added: all(self.added), removed: all(self.removed) }
    }

    /// Each item with its sign, `-` ones first.
    pub fn signed(&self) -> impl Iterator<Item = (char, &T)> {
        self.removed.iter().map(|item| ('-', item)).chain(self.added.iter().map(|item| ('+', item)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct EntryChange {
    pub name: String,
    /// `None` where the entry is absent or not shown.
    pub before: Option<EntryState>,
    pub after: Option<EntryState>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct EntryState {
    #[serde(rename = "type")]
    pub ty: EntryType,
    pub value: Value,
    /// The same as `value` if effective values were not compared.
    pub effective: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct TargetChange {
    pub name: Arc<str>,
    #[serde(rename = "type")]
    pub kind: Option<Changed<TargetKind>>,
    pub sources: Delta<String>,
    /// The object libraries bundled into it.
    pub objects: Delta<Arc<str>>,
    pub links: Delta<(Arc<str>, EdgeKind)>,
    /// Compared only between outcomes of one source, as CMake reports them mixed with other flags.
    pub link_options: Delta<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    EffectiveValues,
    Targets,
    Links,
}

impl Part {
    pub fn name(self) -> &'static str {
        match self {
            Self::EffectiveValues => "effective values",
            Self::Targets => "targets",
            Self::Links => "direct links",
        }
    }
}

impl Diff {
    pub fn between(before: &Outcome, after: &Outcome) -> Self {
        let mut diff = Self { result: Changed::between(before.result, after.result), ..Self::default() };
        // Two failed runs leave no targets and no final variables, so there is nothing to miss.
        let both_fail = before.result == Verdict::Fails && after.result == Verdict::Fails;
        let effective = before.shadowed.is_some() && after.shadowed.is_some();
        if !effective && !both_fail {
            diff.uncompared.push(Part::EffectiveValues);
        }
        diff.entries = entry_changes(before, after, effective);
        match (&before.graph, &after.graph) {
            (Some(old), Some(new)) => diff.compare_graphs(old, new, before.source == after.source),
            _ if both_fail => {}
            _ => diff.uncompared.push(Part::Targets),
        }
        diff
    }

    /// Whether no difference was found. Some parts may still be [`uncompared`](Self::uncompared).
    pub fn is_empty(&self) -> bool {
        self.result.is_none() && self.entries.is_empty() && self.targets.is_empty() && self.changed.is_empty()
    }

    /// The links gained and lost by the targets that both sides have.
    pub fn link_counts(&self) -> (usize, usize) {
        let total = |side: fn(&TargetChange) -> usize| self.changed.iter().map(side).sum();
        (total(|change| change.links.added.len()), total(|change| change.links.removed.len()))
    }

    /// What happens to the build in a few words, such as `-412 targets, -3 sources`; empty if nothing.
    pub fn summary(&self) -> String {
        let (links_gained, links_lost) = self.link_counts();
        let Changed { before, after } = self.compiled.unwrap_or(Changed { before: 0, after: 0 });
        let parts = [
            ('+', self.targets.added.len(), "target"),
            ('-', self.targets.removed.len(), "target"),
            ('+', links_gained, "link"),
            ('-', links_lost, "link"),
            ('+', after.saturating_sub(before), "source"),
            ('-', before.saturating_sub(after), "source"),
        ];
        let parts = parts.into_iter().filter(|(_, number, _)| *number > 0);
        parts
            .map(|(sign, number, noun)| format!("{sign}{}", count(number, noun)))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn compare_graphs(&mut self, before: &Graph, after: &Graph, same_source: bool) {
        let depth = Depth {
            links: !before.links_unknown && !after.links_unknown,
            every_link: before.lists_unused && after.lists_unused,
            same_source,
        };
        if !depth.links {
            self.uncompared.push(Part::Links);
        }
        let (old, new) = (by_name(before), by_name(after));
        let only_in = |own: &Namesakes, own_graph: &Graph, other: &Namesakes, other_graph: &Graph| {
            let absent =
                own.values().map(|copies| copies[0]).filter(|target| !other.contains_key(&*target.name));
            // An old CMake draws a library of unknown type and a mere name alike.
            let is_sure =
                |target: &&Target| own_graph.lists_unused || target.kind != TargetKind::UnknownLibrary;
            let listed = absent.filter(is_sure).filter(|target| would_list(other_graph, target));
            let mut found: Vec<_> = listed.map(|target| (target.name.clone(), target.kind)).collect();
            found.sort();
            found
        };
        self.targets =
            Delta { added: only_in(&new, after, &old, before), removed: only_in(&old, before, &new, after) };
        // In the order of the targets, which is that of their memory.
        let change = |target: &Target| {
            let copies = old.get(&*target.name).filter(|copies| std::ptr::eq(copies[0], target))?;
            target_change(copies, new.get(&*target.name)?, [before, after], depth)
        };
        self.changed = before.targets.iter().filter_map(change).collect();
        self.changed.sort_by(|a, b| a.name.cmp(&b.name));
        let compiled = before.default_sources().zip(after.default_sources());
        self.compiled = compiled.map(|(before, after)| Changed { before, after });
    }
}

fn entry_changes(before: &Outcome, after: &Outcome, effective: bool) -> Vec<EntryChange> {
    let state = |outcome: &Outcome, name: &str| {
        let entry = outcome.cache.get(name).filter(|entry| entry.is_shown())?;
        let in_effect = if effective { outcome.effective(name)? } else { &entry.value };
        Some(EntryState { ty: entry.ty, value: entry.value.clone(), effective: in_effect.clone() })
    };
    let names: BTreeSet<&String> = before.cache.keys().chain(after.cache.keys()).collect();
    let change = |name: &String| {
        let Changed { before, after } = Changed::between(state(before, name), state(after, name))?;
        Some(EntryChange { name: name.clone(), before, after })
    };
    names.into_iter().filter_map(change).collect()
}

/// Imported targets of one name, from several directories, count as one.
type Namesakes<'a> = FxHashMap<&'a str, SmallVec<[&'a Target; 1]>>;

fn by_name(graph: &Graph) -> Namesakes<'_> {
    let mut names = Namesakes::with_capacity_and_hasher(graph.targets.len(), Default::default());
    for target in &graph.targets {
        names.entry(&target.name).or_default().push(target);
    }
    names
}

/// Whether `graph` is sure to list such a target if it has one.
fn would_list(graph: &Graph, target: &Target) -> bool {
    graph.lists_unused || !(target.imported || target.kind == TargetKind::InterfaceLibrary)
}

/// What both graphs know about their targets.
#[derive(Clone, Copy)]
struct Depth {
    links: bool,
    /// A CMake that does not list unused targets leaves out `INTERFACE $<LINK_ONLY:...>` too.
    every_link: bool,
    same_source: bool,
}

fn target_change(
    before: &[&Target],
    after: &[&Target],
    graphs: [&Graph; 2],
    depth: Depth,
) -> Option<TargetChange> {
    let (old, new) = (before[0], after[0]);
    if std::ptr::eq(old, new) {
        return None;
    }
    let texts = |old: &[String], new: &[String]| Delta::between(old, new).map(String::clone);
    // CMake does not report object files that are linked as if they were libraries, and an old
    // one not whose imported ones are.
    let [old_objects, new_objects] = [(old, graphs[0]), (new, graphs[1])].map(|(target, graph)| {
        let is_reported = |edge: &Edge| {
            !edge.link_only && (depth.every_link || edge.target.is_none_or(|id| !graph[id].imported))
        };
        target.objects().filter(move |edge| depth.same_source || is_reported(edge)).map(|edge| &edge.name)
    });
    let compared = |edge: &Edge| {
        depth.links && (depth.every_link || !(edge.link_only && edge.kind == EdgeKind::Interface))
    };
    // Of a link that is no target, the File API does not say whether it is public or private.
    let kind = |edge: &Edge| match edge.kind {
        EdgeKind::Public if edge.target.is_none() && depth.every_link && !depth.same_source => {
            EdgeKind::Private
        }
        kind => kind,
    };
    let [old_links, new_links] = [before, after].map(|copies| {
        let links = copies.iter().flat_map(|target| target.links());
        links.filter(|edge| compared(edge)).map(|edge| (&edge.name, kind(edge)))
    });
    let change = TargetChange {
        name: old.name.clone(),
        kind: Changed::between(old.kind, new.kind),
        sources: texts(&old.sources, &new.sources),
        objects: Delta::between(old_objects, new_objects).map(Arc::clone),
        links: Delta::between(old_links, new_links).map(|(name, kind)| (name.clone(), kind)),
        link_options: if depth.same_source {
            texts(&old.link_options, &new.link_options)
        } else {
            Delta::default()
        },
    };
    let same = change.kind.is_none()
        && change.sources.is_empty()
        && change.objects.is_empty()
        && change.links.is_empty()
        && change.link_options.is_empty();
    (!same).then_some(change)
}

impl TargetChange {
    /// One line for each difference, starting with `+`, `-` or `~`.
    pub fn lines(&self) -> Vec<String> {
        let kind =
            self.kind.iter().map(|kind| format!("~ type {} -> {}", kind.before.label(), kind.after.label()));
        kind.chain(
            self.links.signed().map(|(sign, (name, kind))| format!("{sign} {} link {name}", kind.name())),
        )
        .chain(self.objects.signed().map(|(sign, name)| format!("{sign} objects of {name}")))
        .chain(self.link_options.signed().map(|(sign, flag)| format!("{sign} link option {flag}")))
        .chain(self.sources.signed().map(|(sign, path)| format!("{sign} source {path}")))
        .collect()
    }
}

impl fmt::Display for EntryState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.ty, self.value)?;
        if self.effective != self.value {
            write!(f, " (in effect: {})", self.effective)?;
        }
        Ok(())
    }
}

/// Every difference on a line of its own, safe for a terminal.
impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |text: String| writeln!(f, "{}", printable(&text));
        if let Some(Changed { before, after }) = self.result {
            line(format!("~ result {before:?} -> {after:?}").to_lowercase())?;
        }
        for EntryChange { name, before, after } in &self.entries {
            match (before, after) {
                (Some(before), Some(after)) => line(format!("~ entry {name}:{before} -> {after}"))?,
                (Some(before), None) => line(format!("- entry {name}:{before}"))?,
                (None, Some(after)) => line(format!("+ entry {name}:{after}"))?,
                (None, None) => {}
            }
        }
        for (sign, (name, kind)) in self.targets.signed() {
            line(format!("{sign} target {name} ({})", kind.label()))?;
        }
        for change in &self.changed {
            change
                .lines()
                .into_iter()
                .try_for_each(|text| line(format!("~ target {}: {text}", change.name)))?;
        }
        self.uncompared.iter().try_for_each(|part| line(format!("? {} could not be compared", part.name())))
    }
}

//! How the exporters differ between two graphs.

use std::sync::Arc;

use serde::Serialize;

use super::{Library, is_exporter, library};
use crate::model::text::count;
use crate::model::{Delta, Edge, EdgeKind, Graph, Target, TargetId};

/// How one exporter differs between two graphs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ExportChange {
    pub target: Arc<str>,
    pub file: Option<String>,
    pub presence: Presence,
    pub objects: Delta<Arc<str>>,
    pub sources: Delta<String>,
    pub archives: Delta<Arc<str>>,
    /// Libraries given by name are among these.
    pub shared: Delta<Arc<str>>,
    pub controls: Delta<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Presence {
    Added,
    Removed,
    Changed,
}

impl ExportChange {
    /// One line for each difference, starting with `+` or `-`.
    pub fn lines(&self) -> Vec<String> {
        self.lines_with(self.sources.signed().map(|(sign, path)| format!("{sign} source {path}")))
    }

    /// The same, with the sources counted rather than listed.
    pub fn summary_lines(&self) -> Vec<String> {
        let counts = [('-', self.sources.removed.len()), ('+', self.sources.added.len())];
        self.lines_with(
            counts
                .into_iter()
                .filter(|(_, number)| *number > 0)
                .map(|(sign, number)| format!("{sign} {}", count(number, "source"))),
        )
    }

    fn lines_with(&self, sources: impl Iterator<Item = String>) -> Vec<String> {
        let objects = self.objects.signed().map(|(sign, name)| format!("{sign} objects of {name}"));
        objects
            .chain(self.archives.signed().map(|(sign, name)| format!("{sign} archive {name}")))
            .chain(self.shared.signed().map(|(sign, name)| format!("{sign} library {name}")))
            .chain(self.controls.signed().map(|(sign, text)| format!("{sign} option {text}")))
            .chain(sources)
            .collect()
    }
}

/// The exporters that come, go or change, in order of name.
pub fn export_changes(before: &Graph, after: &Graph) -> Vec<ExportChange> {
    let all = [before, after]
        .into_iter()
        .flat_map(|graph| graph.targets.iter().filter(|target| is_exporter(target)));
    let mut names: Vec<&str> = all.map(|target| &*target.name).collect();
    names.sort_unstable();
    names.dedup();
    let touched = touched(before, after);
    names.retain(|name| after.find(name).is_none_or(|id| touched[id.index()]));
    names.into_iter().filter_map(|name| export_change(before, after, name)).collect()
}

/// For each target of `after`, whether it or anything that it links differs. The others need no
/// closer look, which would take time quadratic in the depth of the graph.
fn touched(before: &Graph, after: &Graph) -> Vec<bool> {
    let mut users = vec![Vec::new(); after.targets.len()];
    for id in after.ids() {
        inputs(&after[id]).filter_map(|edge| edge.target).for_each(|used| users[used.index()].push(id));
    }
    let differs =
        |&id: &TargetId| before.find(&after[id].name).is_none_or(|old| !is_alike(&before[old], &after[id]));
    let (mut touched, mut pending) =
        (vec![false; users.len()], after.ids().filter(differs).collect::<Vec<_>>());
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut touched[id.index()], true) {
            pending.append(&mut users[id.index()]);
        }
    }
    touched
}

fn inputs(target: &Target) -> impl Iterator<Item = &Edge> {
    target.edges.iter().filter(|edge| edge.kind != EdgeKind::Order)
}

fn is_alike(old: &Target, new: &Target) -> bool {
    let [old_inputs, new_inputs] = [old, new]
        .map(|target| inputs(target).map(|edge| (&edge.name, edge.kind, edge.whole_archive, edge.link_only)));
    let [old_own, new_own] = [old, new]
        .map(|target| (target.kind, &target.file, &target.sources, &target.link_options, &target.properties));
    old_own == new_own && old_inputs.eq(new_inputs)
}

/// How the exporter with this name differs, if it does.
pub fn export_change(before: &Graph, after: &Graph, name: &str) -> Option<ExportChange> {
    let [old, new] = [before, after].map(|graph| {
        let id = graph.find(name).filter(|&id| is_exporter(&graph[id]))?;
        Some((graph, library(graph, id)))
    });
    let (presence, (graph, shown)) = match (&old, &new) {
        (Some(_), Some(new)) => (Presence::Changed, new),
        (None, Some(new)) => (Presence::Added, new),
        (Some(old), None) => (Presence::Removed, old),
        (None, None) => return None,
    };
    type Side<'a> = Option<(&'a Graph, Library)>;
    fn delta<'a, T: Ord + Clone + 'a>(
        sides: [&'a Side; 2],
        items: impl Fn(&'a Graph, &'a Library) -> Vec<&'a T>,
    ) -> Delta<T> {
        let [old, new] = sides.map(|side| side.as_ref().map(|(graph, library)| items(graph, library)));
        Delta::between(old.unwrap_or_default(), new.unwrap_or_default()).map(T::clone)
    }
    let sides = [&old, &new];
    let change = ExportChange {
        target: graph[shown.target].name.clone(),
        file: graph[shown.target].file.clone(),
        presence,
        objects: delta(sides, |graph, library| {
            library.objects.iter().map(|bundle| &graph[bundle.target].name).collect()
        }),
        sources: delta(sides, |graph, library| {
            library.objects.iter().flat_map(|bundle| &graph[bundle.target].sources).collect()
        }),
        archives: delta(sides, |_, library| library.archives.iter().map(|linked| &linked.name).collect()),
        shared: delta(sides, |_, library| {
            library.shared.iter().chain(&library.searched).map(|linked| &linked.name).collect()
        }),
        controls: delta(sides, |_, library| library.controls.iter().map(|control| &control.text).collect()),
    };
    (presence != Presence::Changed || !change.lines().is_empty()).then_some(change)
}

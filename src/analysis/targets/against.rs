//! Compares what a library bundles with another target's direct dependencies.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::controls::is_flag;
use super::{Bundle, Library, Linked, Route};
use crate::model::{Edge, EdgeKind, Graph, Location, TargetId, TargetKind};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Against {
    /// The other target's dependencies whose objects are all bundled.
    pub bundled: Vec<Arc<str>>,
    /// Its dependencies that are not.
    pub unbundled: Vec<Unbundled>,
    /// Bundled objects that none of its dependencies accounts for.
    pub extra: Vec<Bundle>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unbundled {
    pub name: Arc<str>,
    pub standing: Standing,
    /// Where the other target names it.
    pub at: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Partly,
    Archive,
    Shared,
    Absent,
}

impl Standing {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Partly => "only some of its objects are bundled",
            Self::Archive => "linked as an archive: taken only where referenced",
            Self::Shared => "linked, not bundled",
            Self::Absent => "not linked at all",
        }
    }
}

pub fn against(graph: &Graph, library: &Library, other: TargetId) -> Against {
    let bundled: FxHashSet<_> = library.objects.iter().map(|bundle| bundle.target).collect();
    let (mut result, mut accounted, mut seen) =
        (Against::default(), FxHashSet::default(), FxHashSet::default());
    let compared = |edge: &&Edge| edge.kind != EdgeKind::Order && !is_flag(&edge.name);
    for edge in graph[other].edges.iter().filter(compared).filter(|edge| seen.insert(&edge.name)) {
        let units = edge.target.map_or_else(Vec::new, |id| units(graph, id));
        let holds_no_code = edge.target.is_some_and(|id| graph[id].kind == TargetKind::InterfaceLibrary);
        let present = units.iter().filter(|unit| bundled.contains(unit)).count();
        let among = |list: &[Linked]| list.iter().any(|linked| linked.name == edge.name);
        let standing = match present {
            0 if holds_no_code && units.is_empty() => continue,
            0 if among(&library.archives) => Some(Standing::Archive),
            0 if among(&library.shared) || among(&library.searched) => Some(Standing::Shared),
            0 => Some(Standing::Absent),
            _ => (present < units.len()).then_some(Standing::Partly),
        };
        accounted.extend(units);
        match standing {
            None => result.bundled.push(edge.name.clone()),
            Some(standing) => {
                result.unbundled.push(Unbundled { name: edge.name.clone(), standing, at: edge.at.clone() })
            }
        }
    }
    // A helper function may put a library's own sources into an object library that it makes alongside.
    let declared = &graph[library.target].declared;
    let is_own = |bundle: &Bundle| {
        bundle.route == Route::Own || declared.is_some() && graph[bundle.target].declared == *declared
    };
    let extra =
        library.objects.iter().filter(|bundle| !is_own(bundle) && !accounted.contains(&bundle.target));
    result.extra = extra.cloned().collect();
    result
}

/// The targets that compile the code for which `id` stands. An interface library stands for what it links.
fn units(graph: &Graph, id: TargetId) -> Vec<TargetId> {
    let (mut units, mut pending, mut seen) = (Vec::new(), vec![id], FxHashSet::default());
    while let Some(id) = pending.pop() {
        let target = &graph[id];
        if !seen.insert(id) {
            continue;
        }
        if !target.sources.is_empty() {
            units.push(id);
        }
        let parts = target.edges.iter().filter(|edge| match target.kind {
            TargetKind::InterfaceLibrary => edge.kind != EdgeKind::Order,
            _ => edge.kind == EdgeKind::Objects,
        });
        pending.extend(parts.filter_map(|edge| edge.target));
    }
    units
}

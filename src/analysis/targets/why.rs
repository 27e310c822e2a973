//! Why one target needs another, and why a target exists at all.

use std::collections::VecDeque;

use crate::model::{Answer, Edge, EdgeKind, Graph, Location, TargetId, Value};

/// One edge of a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub from: TargetId,
    pub edge: Edge,
}

/// The shortest path from `from` to the target, library or flag `to`. Links and objects are
/// preferred: build order is followed only if there is no other way.
pub fn path(graph: &Graph, from: TargetId, to: &str) -> Option<Vec<Step>> {
    let name = graph.find(to).map_or(to, |id| &graph[id].name);
    shortest(graph, vec![from], name, false).or_else(|| shortest(graph, vec![from], name, true))
}

fn shortest(graph: &Graph, starts: Vec<TargetId>, to: &str, with_order: bool) -> Option<Vec<Step>> {
    let mut reached_by: Vec<Option<(TargetId, &Edge)>> = vec![None; graph.targets.len()];
    let mut seen = vec![false; graph.targets.len()];
    starts.iter().for_each(|id| seen[id.index()] = true);
    let mut queue = VecDeque::from(starts);
    while let Some(from) = queue.pop_front() {
        for edge in graph[from].edges.iter().filter(|edge| with_order || edge.kind != EdgeKind::Order) {
            if &*edge.name == to {
                let back = std::iter::successors(Some((from, edge)), |(from, _)| reached_by[from.index()]);
                let mut steps: Vec<_> = back.map(|(from, edge)| Step { from, edge: edge.clone() }).collect();
                steps.reverse();
                return Some(steps);
            }
            if let Some(next) = edge.target.filter(|next| !seen[next.index()]) {
                seen[next.index()] = true;
                reached_by[next.index()] = Some((from, edge));
                queue.push_back(next);
            }
        }
    }
    None
}

/// Why a target exists, and why it is built.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub declared: Option<Location>,
    /// The conditions on options that led to its creation, outermost first. `None` if no
    /// prediction is at hand to say.
    pub conditions: Option<Vec<Gate>>,
    pub built: Built,
}

/// A condition, with the options that decided it and their effective values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gate {
    pub at: Location,
    pub options: Vec<(String, Option<Value>)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Built {
    /// The default build asks for it.
    ByDefault,
    /// The default build needs it, by this path.
    Needed(Vec<Step>),
    OnRequest,
    /// It is imported, or an interface library without sources.
    Never,
    Unknown,
}

/// `id` is a target of the answer's own graph, which is passed as `graph`.
pub fn origin(answer: &Answer, graph: &Graph, id: TargetId) -> Origin {
    let target = &graph[id];
    let conditions = answer.provenance.as_ref().map(|provenance| {
        let valued = |option: &String| (option.clone(), answer.outcome.effective(option).cloned());
        let guard = provenance.targets.get(&target.name);
        let conditions = guard.into_iter().flat_map(|guard| guard.conditions());
        let mut gates: Vec<_> = conditions
            .map(|condition| Gate {
                at: condition.at.clone(),
                options: condition.options.iter().map(valued).collect(),
            })
            .collect();
        gates.reverse();
        gates.dedup();
        gates
    });
    Origin { declared: target.declared.clone(), conditions, built: built(graph, id) }
}

fn built(graph: &Graph, id: TargetId) -> Built {
    let target = &graph[id];
    if target.in_all == Some(true) {
        return Built::ByDefault;
    }
    if target.imported || target.kind == crate::model::TargetKind::InterfaceLibrary {
        return Built::Never;
    }
    match graph.default_build() {
        None => Built::Unknown,
        Some(made) if !made.contains(&id) => Built::OnRequest,
        Some(_) => {
            let asked = graph.ids().filter(|&id| graph[id].in_all == Some(true)).collect();
            shortest(graph, asked, &target.name, true).map_or(Built::Unknown, Built::Needed)
        }
    }
}

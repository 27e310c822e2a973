//! Keeping CMake's results between runs, since on a large project each takes minutes.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::model::{
    Backtrace, Cache, Edge, EdgeKind, Graph, Level, Location, Message, Outcome, Source, Target, TargetKind,
    Unknown, Value, Verdict,
};
use crate::sys;

/// An outcome, or why there is none.
type Real = Result<Outcome, String>;

/// What `ask` gave for `question` before, or else what it gives now.
pub fn recall(directory: &Path, question: &impl Hash, ask: impl FnOnce() -> Result<Real>) -> Result<Real> {
    let path = directory.join(format!("{:016x}.json", rustc_hash::FxBuildHasher.hash_one(question)));
    let stored = sys::read_optional(&path)?
        .and_then(|json| serde_json::from_slice::<Result<Stored, String>>(&json).ok());
    if let Some(stored) = stored {
        return Ok(stored.map(Stored::into_outcome));
    }
    let real = ask()?;
    sys::write_disposable(&path, &serde_json::to_vec(&real.as_ref().map(Stored::new))?)?;
    Ok(real)
}

/// The parts of an outcome that are compared.
#[derive(Serialize, Deserialize)]
struct Stored {
    fails: bool,
    unknowns: Vec<String>,
    errors: Vec<(String, Option<(PathBuf, u32)>)>,
    cache: Cache,
    shadowed: Option<BTreeMap<String, Value>>,
    graph: Option<StoredGraph>,
}

#[derive(Serialize, Deserialize)]
struct StoredGraph {
    lists_unused: bool,
    links_unknown: bool,
    targets: Vec<StoredTarget>,
}

#[derive(Serialize, Deserialize)]
struct StoredTarget {
    name: Arc<str>,
    kind: TargetKind,
    imported: bool,
    sources: Vec<String>,
    /// Name, the kind's name, and `link_only`.
    edges: Vec<(Arc<str>, String, bool)>,
}

impl Stored {
    fn new(outcome: &Outcome) -> Self {
        let place = |at: &Location| (at.file.to_path_buf(), at.line);
        let target = |target: &Target| StoredTarget {
            name: target.name.clone(),
            kind: target.kind,
            imported: target.imported,
            sources: target.sources.clone(),
            edges: target
                .edges
                .iter()
                .map(|edge| (edge.name.clone(), edge.kind.name().into(), edge.link_only))
                .collect(),
        };
        Self {
            fails: outcome.result == Verdict::Fails,
            unknowns: outcome.unknowns.iter().map(|unknown| unknown.reason.clone()).collect(),
            errors: outcome
                .errors()
                .map(|error| (error.text.clone(), error.backtrace.innermost().map(place)))
                .collect(),
            cache: outcome.cache.clone(),
            shadowed: outcome.shadowed.clone(),
            graph: outcome.graph.as_ref().map(|graph| StoredGraph {
                lists_unused: graph.lists_unused,
                links_unknown: graph.links_unknown,
                targets: graph.targets.iter().map(target).collect(),
            }),
        }
    }

    fn into_outcome(self) -> Outcome {
        let error = |(text, at): (String, Option<(PathBuf, u32)>)| Message {
            level: Level::Error,
            text,
            backtrace: Backtrace(at.into_iter().map(|(file, line)| Location::new(file, line)).collect()),
            command: String::new(),
        };
        Outcome {
            source: Source::Cmake,
            result: if self.fails { Verdict::Fails } else { Verdict::Ok },
            unknowns: self
                .unknowns
                .into_iter()
                .map(|reason| Unknown { reason, at: None, pending: false })
                .collect(),
            messages: Some(self.errors.into_iter().map(error).collect()),
            cache: self.cache,
            shadowed: self.shadowed,
            graph: self.graph.map(|stored| {
                let mut graph = Graph::new(
                    String::new(),
                    stored.targets.into_iter().map(StoredTarget::into_target).collect(),
                );
                (graph.lists_unused, graph.links_unknown) = (stored.lists_unused, stored.links_unknown);
                for index in 0..graph.targets.len() {
                    let mut edges = std::mem::take(graph.targets[index].edges_mut());
                    edges.iter_mut().for_each(|edge| edge.target = graph.find(&edge.name));
                    graph.targets[index].edges = Arc::new(edges);
                }
                Arc::new(graph)
            }),
        }
    }
}

impl StoredTarget {
    fn into_target(self) -> Target {
        let kinds =
            [EdgeKind::Public, EdgeKind::Private, EdgeKind::Interface, EdgeKind::Objects, EdgeKind::Order];
        let edge = |(name, kind, link_only): (Arc<str>, String, bool)| {
            Some(Edge { link_only, ..Edge::new(name, None, kinds.into_iter().find(|it| it.name() == kind)?) })
        };
        Target {
            imported: self.imported,
            sources: self.sources,
            edges: Arc::new(self.edges.into_iter().filter_map(edge).collect()),
            ..Target::new(self.name, self.kind, Path::new("").into())
        }
    }
}

//! What goes into a shared library, a module or an executable that exports.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::controls::{hides_archive, is_flag};
use super::{Control, ControlKind, controls};
use crate::model::text::count;
use crate::model::{Edge, EdgeKind, Graph, Location, Target, TargetId, TargetKind, is_on};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Library {
    pub target: TargetId,
    /// What is certain to be in it. The sources are those of `graph[bundle.target]`.
    pub objects: Vec<Bundle>,
    /// Static libraries, of which the linker takes only the members that are referenced.
    pub archives: Vec<Linked>,
    pub shared: Vec<Linked>,
    /// Libraries given by name, such as `m`, which the linker may find in either form.
    pub searched: Vec<Linked>,
    pub controls: Vec<Control>,
    pub duplicates: Vec<Duplicate>,
    /// Object libraries that are linked only indirectly, so that their objects arrive nowhere.
    pub missing: Vec<Linked>,
}

impl Library {
    /// What it holds, in a few words.
    pub fn summary(&self, graph: &Graph) -> String {
        let is_library = |bundle: &&Bundle| graph[bundle.target].kind == TargetKind::ObjectLibrary;
        let whole = self.objects.iter().filter_map(|bundle| {
            if let Route::WholeArchive(archive) = bundle.route { Some(archive) } else { None }
        });
        let parts = [
            (self.objects.iter().filter(is_library).count(), "object library"),
            (whole.collect::<FxHashSet<_>>().len(), "whole archive"),
            (self.archives.len(), "archive"),
            (self.shared.len(), "shared library"),
        ];
        let sources =
            count(self.objects.iter().map(|bundle| graph[bundle.target].sources.len()).sum(), "source");
        let parts =
            parts.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun));
        [sources].into_iter().chain(parts).collect::<Vec<_>>().join(", ")
    }
}

/// The objects of one target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bundle {
    pub target: TargetId,
    pub route: Route,
    /// The line that adds it.
    pub at: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// The library's own sources.
    Own,
    Objects,
    /// Members of this archive, which is linked whole.
    WholeArchive(TargetId),
}

impl Route {
    pub fn describe(self, graph: &Graph) -> String {
        match self {
            Self::Own => "own sources".to_owned(),
            Self::Objects => "object library".to_owned(),
            Self::WholeArchive(archive) => format!("whole archive {}", graph[archive].name),
        }
    }
}

/// Something on a library's link line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Linked {
    pub name: Arc<str>,
    pub target: Option<TargetId>,
    /// The dependency that brings it in; `None` if it is linked directly.
    pub via: Option<TargetId>,
    pub at: Option<Location>,
    /// An archive that is linked whole. It is under `archives` only if its members are not known.
    pub whole: bool,
    /// An archive whose symbols `--exclude-libs` hides.
    pub hidden: bool,
}

impl Linked {
    /// What is special about it, in a few words; empty if nothing.
    pub fn remarks(&self, graph: &Graph) -> String {
        let flags = [(self.whole, "linked whole"), (self.hidden, "hidden by --exclude-libs")];
        let flags = flags.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.to_owned());
        flags.chain(self.via.map(|via| format!("through {}", graph[via].name))).collect::<Vec<_>>().join(", ")
    }
}

/// Code that arrives more than once.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Duplicate {
    /// An object library's name, or a source's path.
    pub name: String,
    pub explanation: String,
}

/// Whether other code can link to or load symbols from this target.
pub fn is_exporter(target: &Target) -> bool {
    !target.imported
        && match target.kind {
            TargetKind::SharedLibrary | TargetKind::ModuleLibrary => true,
            TargetKind::Executable => {
                target.property("ENABLE_EXPORTS").is_some_and(|value| is_on(value.as_bytes()))
                    || controls(target).iter().any(|control| {
                        matches!(control.kind, ControlKind::ExportAll | ControlKind::VersionScript)
                            && !control.text.starts_with("ENABLE_EXPORTS")
                    })
            }
            _ => false,
        }
}

/// The targets that export, in order of name.
pub fn exporters(graph: &Graph) -> Vec<TargetId> {
    let mut ids: Vec<_> = graph.ids().filter(|&id| is_exporter(&graph[id])).collect();
    ids.sort_by_key(|&id| &graph[id].name);
    ids
}

/// What goes into one target. The time is linear in the size of its link line.
pub fn library(graph: &Graph, id: TargetId) -> Library {
    let controls = controls(&graph[id]);
    let mut arrivals: Vec<Bundle> = bundles_of(graph, id, None).collect();
    let (mut archives, mut shared, mut searched, mut indirect) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for mut linked in link_line(graph, id) {
        let target = linked.target.map(|target| &graph[target]);
        let file = target.and_then(|target| target.file.as_deref()).unwrap_or(&linked.name);
        match form(target, file) {
            Form::Archive => {
                match linked.target.filter(|&archive| linked.whole && !graph[archive].imported) {
                    Some(archive) => arrivals.extend(bundles_of(graph, archive, Some(&linked))),
                    None => {
                        linked.hidden = hides_archive(&controls, file.rsplit('/').next().unwrap_or(file));
                        archives.push(linked);
                    }
                }
            }
            Form::Shared => shared.push(linked),
            Form::Searched => searched.push(linked),
            Form::Objects => indirect.push(linked),
            Form::Nothing => {}
        }
    }
    let (objects, duplicates) = sort_out(graph, arrivals, &shared);
    let holders = archives.iter().chain(&shared).filter_map(|linked| linked.target);
    let held = holders.flat_map(|holder| graph[holder].objects()).filter_map(|edge| edge.target);
    let arrived: FxHashSet<_> = objects.iter().map(|bundle| bundle.target).chain(held).collect();
    indirect.retain(|linked| {
        linked.target.is_some_and(|id| !arrived.contains(&id) && !graph[id].sources.is_empty())
    });
    Library { target: id, objects, archives, shared, searched, controls, duplicates, missing: indirect }
}

/// The objects that make up `id`, which is the library itself or an archive that it takes whole.
fn bundles_of<'a>(
    graph: &'a Graph,
    id: TargetId,
    whole: Option<&'a Linked>,
) -> impl Iterator<Item = Bundle> + 'a {
    let bundle = move |target, route, at: &Option<Location>| match whole {
        Some(linked) => Bundle { target, route: Route::WholeArchive(id), at: linked.at.clone() },
        None => Bundle { target, route, at: at.clone() },
    };
    let own = (!graph[id].sources.is_empty()).then(|| bundle(id, Route::Own, &graph[id].declared));
    let foreign =
        graph[id].objects().filter_map(move |edge| Some(bundle(edge.target?, Route::Objects, &edge.at)));
    own.into_iter().chain(foreign)
}

/// Everything that the target links, directly or not, each once and the nearest first.
fn link_line(graph: &Graph, id: TargetId) -> Vec<Linked> {
    let direct = graph[id].links().filter(|edge| edge.kind != EdgeKind::Interface);
    let mut queue: VecDeque<(&Edge, Option<TargetId>)> = direct.map(|edge| (edge, None)).collect();
    let (mut line, mut places) = (Vec::<Linked>::new(), FxHashMap::<&str, usize>::default());
    while let Some((edge, via)) = queue.pop_front() {
        if let Some(&place) = places.get(&*edge.name) {
            line[place].whole |= edge.whole_archive;
        } else if edge.target != Some(id) {
            places.insert(&edge.name, line.len());
            let Edge { name, target, at, whole_archive: whole, .. } = edge.clone();
            line.push(Linked { name, target, via, at, whole, hidden: false });
            let passed_on =
                target.into_iter().flat_map(|next| graph[next].links().filter(|edge| edge.is_passed_on()));
            queue.extend(passed_on.map(|edge| (edge, target)));
        }
    }
    line
}

enum Form {
    Archive,
    Shared,
    Searched,
    Objects,
    Nothing,
}

fn form(target: Option<&Target>, file: &str) -> Form {
    match target.map(|target| target.kind) {
        Some(TargetKind::StaticLibrary) => Form::Archive,
        Some(TargetKind::SharedLibrary | TargetKind::ModuleLibrary | TargetKind::Executable) => Form::Shared,
        Some(TargetKind::ObjectLibrary) => Form::Objects,
        Some(TargetKind::InterfaceLibrary) => Form::Nothing,
        _ if is_flag(file) => Form::Nothing,
        _ if file.ends_with(".a") => Form::Archive,
        _ if [".so", ".dylib", ".tbd", ".dll"].iter().any(|end| file.ends_with(end))
            || file.contains(".so.") =>
        {
            Form::Shared
        }
        _ => Form::Searched,
    }
}

/// Keeps the first arrival of each target's objects, and reports the code that arrives again.
fn sort_out(graph: &Graph, arrivals: Vec<Bundle>, shared: &[Linked]) -> (Vec<Bundle>, Vec<Duplicate>) {
    let (mut objects, mut duplicates) = (Vec::new(), Vec::new());
    let mut report =
        |name: &str, explanation| duplicates.push(Duplicate { name: name.to_owned(), explanation });
    let (mut routes, mut compilers) = (FxHashMap::default(), FxHashMap::default());
    for bundle in arrivals {
        let Target { name, sources, .. } = &graph[bundle.target];
        if let Some(&first) = routes.get(&bundle.target) {
            if first != bundle.route {
                let [first, again] = [first, bundle.route].map(|route: Route| route.describe(graph));
                report(name, format!("arrives through {first} and again through {again}"));
            }
            continue;
        }
        routes.insert(bundle.target, bundle.route);
        for source in sources {
            if let Some(other) = compilers.insert(source, name).filter(|other| *other != name) {
                report(source, format!("is compiled by both {other} and {name}"));
            }
        }
        objects.push(bundle);
    }
    for dependency in shared.iter().filter_map(|linked| linked.target) {
        for edge in
            graph[dependency].objects().filter(|edge| edge.target.is_some_and(|id| routes.contains_key(&id)))
        {
            report(
                &edge.name,
                format!("is also in {}, so a process holds two copies", graph[dependency].name),
            );
        }
    }
    (objects, duplicates)
}

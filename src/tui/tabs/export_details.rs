//! The summary of one library, and its comparison with another target.

use std::sync::Arc;

use super::target_details::kind;
use crate::analysis::targets::{self as analysis, ControlKind, Presence};
use crate::model::{Graph, TargetId};
use crate::tui::command::Command;
use crate::tui::popups::{Item, Picker, Reader};
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{Document, Text};

pub fn describe(details: &mut Document, graph: &Graph, id: TargetId, scene: &Scene) {
    let (target, library) = (&graph[id], analysis::library(graph, id));
    let file = Text::of(Role::Value, target.file.as_deref().unwrap_or(&target.name));
    details.line(file.and(Role::Text, format!(": {}", library.summary(graph))));
    if let Some(at) = &target.declared {
        details.add(0, scene.place("Declared at ", Some(at)), Some(at));
    }
    for duplicate in &library.duplicates {
        let name = scene.relative(&duplicate.name);
        details.line(Text::of(Role::Warning, format!("▲ {name}: {}", duplicate.explanation)));
    }
    for missing in &library.missing {
        let via = missing.via.map_or("another target", |via| &graph[via].name);
        let text =
            format!("▲ The objects of {} do not arrive: it is linked only through {via}.", missing.name);
        details.add(0, Text::of(Role::Warning, text), missing.at.as_ref());
    }
    if let Some(change) =
        scene.baseline_graph().and_then(|before| analysis::export_change(before, graph, &target.name))
    {
        details.heading(if change.presence == Presence::Added {
            "The edits add it"
        } else {
            "The edits change it"
        });
        change.summary_lines().iter().for_each(|line| details.item(scene.signed(line)));
    }
    let mut controls =
        library.controls.iter().filter(|control| control.kind != ControlKind::Other).peekable();
    if controls.peek().is_some() {
        details.heading("What decides its exports");
    }
    for control in controls {
        details.item(Text::plain(scene.relative(&control.text)));
        details.add(4, Text::dim(control.kind.meaning()), None);
    }
}

pub fn ask_against(graph: Arc<Graph>, id: TargetId) -> Command {
    let mut others: Vec<_> =
        graph.ids().filter(|other| *other != id && !graph[*other].edges.is_empty()).collect();
    others.sort_by_key(|other| &graph[*other].name);
    let items = others.iter().map(|other| Item::new(&graph[*other].name, kind(&graph[*other]))).collect();
    let title = format!("Compare {} with the dependencies of", graph[id].name);
    let picker = Picker::new(title, items, move |picked, scene| {
        Command::open(Reader::new(compare(&graph, id, others[picked], scene)))
    });
    Command::open(picker.filtering())
}

fn compare(graph: &Graph, id: TargetId, other: TargetId, scene: &Scene) -> Document {
    let against = analysis::against(graph, &analysis::library(graph, id), other);
    let (name, other) = (&graph[id].name, &graph[other].name);
    let mut document = Document::new(format!("{name} against {other}"));
    document.heading(format!("Used by {other} but not bundled ({})", against.unbundled.len()));
    for unbundled in &against.unbundled {
        let text = Text::of(Role::Warning, &unbundled.name)
            .and(Role::Dim, format!("  {}", unbundled.standing.describe()));
        document.add(2, text.then(scene.place("  ", unbundled.at.as_ref())), unbundled.at.as_ref());
    }
    document.heading(format!("Bundled but not used by {other} ({})", against.extra.len()));
    for bundle in &against.extra {
        let text = Text::of(Role::Warning, &graph[bundle.target].name);
        document.add(2, text.then(scene.place("  ", bundle.at.as_ref())), bundle.at.as_ref());
    }
    document.heading(format!("In both ({})", against.bundled.len()));
    document.item(Text::plain(against.bundled.join(", ")));
    document
}

//! What there is to say about one target, and the path that leads to it.

use std::sync::Arc;

use crate::analysis::targets::{self as analysis, Built, Direction, Filter, Index, Step};
use crate::model::text::count;
use crate::model::{Graph, Target, TargetId};
use crate::tui::command::Command;
use crate::tui::popups::{Item, Picker, Reader};
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{Document, Text};

/// Lists in the details stop here; the tree and the diagram show the rest.
pub const MOST_LISTED: usize = 200;

pub fn kind(target: &Target) -> Text {
    Text::dim(format!("{}{}", if target.imported { "imported " } else { "" }, target.kind.label()))
}

pub fn describe(details: &mut Document, index: &Index, id: TargetId, scene: &Scene) {
    let (graph, target) = (index.graph(), &index.graph()[id]);
    let sources =
        if target.sources.is_empty() { String::new() } else { count(target.sources.len(), "source") };
    let file = Text::of(Role::Value, target.file.as_deref().unwrap_or(""));
    details.line(Text::join([kind(target), file, Text::dim(sources)], " · "));
    if let Some(at) = &target.declared {
        details.add(0, scene.place("Declared at ", Some(at)), Some(at));
    }
    let aliases = index.aliases(id);
    if !aliases.is_empty() {
        details.line(Text::dim("Also named ").and(Role::Text, aliases.join(", ")));
    }
    if let Some(answer) = scene.answer() {
        let origin = analysis::origin(answer, graph, id);
        for gate in origin.conditions.iter().flatten() {
            let options = gate.options.iter().map(|(name, value)| match value {
                Some(value) => Text::plain(format!("{name}=")).and(Role::Value, value.to_string()),
                None => Text::plain(name).and(Role::Dim, " unset"),
            });
            let text = Text::dim("Exists because of ").then(Text::join(options, ", "));
            details.add(0, text.then(scene.place(" at ", Some(&gate.at))), Some(&gate.at));
        }
        match origin.built {
            Built::ByDefault => details.line(Text::dim("Built by default.")),
            Built::OnRequest => details.line(Text::dim("Built only on request.")),
            Built::Needed(steps) => {
                let names = steps.iter().map(|step| Text::plain(&graph[step.from].name));
                details.line(Text::dim("Built by default, for ").then(Text::join(names, " → ")));
            }
            Built::Never | Built::Unknown => {}
        }
    }
    if let Some(change) = scene.target_change(&target.name) {
        details.heading("The edits change it");
        change.lines().iter().take(MOST_LISTED).for_each(|line| details.item(scene.signed(line)));
    }
    for (title, direction) in [("Uses", Direction::Dependencies), ("Used by", Direction::Dependants)] {
        let neighbours = index.neighbours(id, direction, &Filter::default());
        if !neighbours.is_empty() {
            details.heading(format!("{title} ({})", neighbours.len()));
        }
        for together in neighbours.chunk_by(|a, b| a.edges == b.edges).take(MOST_LISTED) {
            let (kinds, at) = (together[0].kinds(), together[0].at());
            let names = Text::join(together.iter().take(MOST_LISTED).map(|it| Text::plain(&it.name)), ", ");
            details.add(2, names.and(Role::Value, format!("  {kinds}")).then(scene.place(" at ", at)), at);
        }
    }
    if !target.sources.is_empty() {
        details.heading(format!("Sources ({})", target.sources.len()));
        target
            .sources
            .iter()
            .take(MOST_LISTED)
            .for_each(|path| details.item(Text::plain(scene.short_path(path.as_ref()))));
    }
}

/// Lets the user pick one of the targets that need `id`, and shows the path from there.
pub fn ask_why(index: Arc<Index>, id: TargetId) -> Command {
    let graph = Arc::clone(index.graph());
    let mut seen = vec![false; graph.targets.len()];
    let mut users = vec![id];
    seen[id.index()] = true;
    let mut next = 0;
    while let Some(&user) = users.get(next) {
        let found = index.neighbours(user, Direction::Dependants, &Filter::default()).into_iter();
        users.extend(
            found.filter_map(|n| n.target).filter(|n| !std::mem::replace(&mut seen[n.index()], true)),
        );
        next += 1;
    }
    users.remove(0);
    let name = graph[id].name.clone();
    if users.is_empty() {
        return Command::Say(Text::plain(format!("No target uses {name}.")));
    }
    users.sort_by_key(|user| (index.is_test(*user), graph[*user].kind, graph[*user].name.clone()));
    let items = users.iter().map(|user| Item::new(&graph[*user].name, kind(&graph[*user]))).collect();
    let picker = Picker::new(format!("Why does … need {name}?"), items, move |picked, scene| {
        let mut document = Document::new(format!("Why {} needs {name}", graph[users[picked]].name));
        add_path(
            &mut document,
            &graph,
            &analysis::path(&graph, users[picked], &name).unwrap_or_default(),
            scene,
        );
        Command::open(Reader::new(document))
    });
    Command::open(picker.filtering())
}

fn add_path(document: &mut Document, graph: &Graph, steps: &[Step], scene: &Scene) {
    if let Some(first) = steps.first() {
        document.line(Text::of(Role::Strong, &graph[first.from].name));
    }
    for Step { edge, .. } in steps {
        let text =
            Text::dim("↓ ").and(Role::Value, edge.kind.name()).then(scene.place(" at ", edge.at.as_ref()));
        document.add(2, text, edge.at.as_ref());
        document.line(Text::of(Role::Strong, &edge.name));
    }
}

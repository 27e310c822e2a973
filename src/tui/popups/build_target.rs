//! The picker of a target to build.

use super::{Item, Picker, Prompt};
use crate::model::TargetKind;
use crate::tui::command::Command;
use crate::tui::scene::Scene;
use crate::tui::widgets::Text;

/// Targets that the generators add, which the graph does not have.
const GENERAL: [(&str, &str); 4] = [
    ("all", "the default build"),
    ("install", "if it has install rules"),
    ("test", "if it has tests"),
    ("clean", ""),
];

/// Starts on the target `selected`, if there is one of that name.
pub fn build_target(selected: &str, scene: &Scene) -> Command {
    let Some(graph) = scene.answer().and_then(|answer| answer.outcome.graph.as_ref()) else {
        let build =
            |text: &str, _: &Scene| Ok(Command::Build(text.split_whitespace().map(str::to_owned).collect()));
        return Command::open(Prompt::new("Targets to build", "", build));
    };
    let built =
        graph.targets.iter().filter(|target| !target.imported && target.kind != TargetKind::InterfaceLibrary);
    let mut targets: Vec<_> = built.map(|target| (&*target.name, target.kind.label())).collect();
    targets.sort_unstable();
    let general = GENERAL.into_iter().filter(|(name, _)| graph.find(name).is_none());
    let targets: Vec<_> = general.chain(targets).collect();
    let items = targets.iter().map(|(name, kind)| Item::new(name, Text::dim(kind))).collect();
    let names: Vec<String> = targets.iter().map(|(name, _)| name.to_string()).collect();
    let start = names.iter().position(|name| name == selected).unwrap_or(0);
    let picker = Picker::new("Build a target", items, move |at, _| Command::Build(vec![names[at].clone()]));
    Command::open(picker.filtering().selecting(start))
}

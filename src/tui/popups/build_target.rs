//! The picker of a target to build.

use super::{Item, Picker, Prompt};
use crate::model::{BuildSettings, TargetKind};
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
        let build = |text: &str, scene: &Scene| {
            Ok(pick_configuration(text.split_whitespace().map(str::to_owned).collect(), scene))
        };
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
    let picker = Picker::new("Build a target", items, move |at, scene| {
        pick_configuration(vec![names[at].clone()], scene)
    });
    Command::open(picker.filtering().selecting(start))
}

/// Builds at once, unless the generator has several configurations.
fn pick_configuration(targets: Vec<String>, scene: &Scene) -> Command {
    let build = move |configuration| {
        Command::Build(BuildSettings { targets: targets.clone(), configuration, ..BuildSettings::default() })
    };
    let names = scene.configurations();
    if names.len() < 2 {
        return build(None);
    }
    let items = names.iter().map(|name| Item::new(name, Text::default())).collect();
    Command::open(Picker::new("Configuration", items, move |at, _| build(Some(names[at].clone()))))
}

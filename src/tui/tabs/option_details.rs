//! The details of an option: its values, its findings, what a change would do, and why it is as it is.

use crate::analysis::options::{self as analysis, Owner, Row, Section, Standing};
use crate::model::text::count;
use crate::model::{Code, Edit, Origin, Value};
use crate::tui::keymap::Action;
use crate::tui::phrases;
use crate::tui::scene::{Scene, Supposition};
use crate::tui::theme::Role;
use crate::tui::widgets::{Document, Text};

pub fn alternative(option: &Row, scene: &Scene) -> Option<Edit> {
    analysis::alternative(scene.context(), &option.name)
}

pub fn option(option: &Row, scene: &Scene) -> Document {
    let mut details = Document::new(&option.name);
    let findings: Vec<_> =
        scene.findings().iter().filter(|it| it.option.as_ref() == Some(&option.name)).collect();
    details.prose(0, Role::Text, &option.help);
    details.line(values(option, scene));
    match (&option.standing, &option.family) {
        (Standing::Derived { list }, _) => {
            details.line(scene.hint(Action::Family, &format!("checklist of {list}, which sets it")))
        }
        (_, Some(family)) => details.line(scene.hint(Action::Family, &format!("checklist of {family}_*"))),
        _ => {}
    }
    for finding in &findings {
        scene.describe_finding(&mut details, finding);
    }
    let explanation = scene.explanation(&option.name).unwrap_or_default();
    let mut sections = explanation.iter();
    // Why a value cannot be chosen matters more than what choosing it would do, unless a finding has said it.
    if option.standing != Standing::Free
        && let Some(why) = sections.next()
        && findings.iter().all(|finding| finding.code != Code::Overridden)
    {
        add_section(&mut details, why, scene);
    }
    if let Some(edit) = alternative(option, scene) {
        let mut effect = Document::default();
        let value = edit.value().map(phrases::value).unwrap_or_default();
        scene.describe_effect(&mut effect, &Supposition::Edits(vec![edit]), 2);
        if !effect.is_empty() {
            details.section(Text::of(Role::Heading, "If it were ").then(value));
            details.append(effect);
        }
    }
    sections.for_each(|section| add_section(&mut details, section, scene));
    let origin = match scene.live.origin(&option.name) {
        Origin::User => "chosen by you",
        Origin::Preset => "set by a preset",
        Origin::Inherited if option.is_changed() => "set without cmtune",
        _ => "",
    };
    let advanced = if option.advanced { "advanced" } else { "" };
    let facts = [&format!("{}:{}", option.name, option.ty), advanced, origin];
    details.section(Text::join(facts.map(Text::dim), " · "));
    details
}

fn add_section(details: &mut Document, section: &Section, scene: &Scene) {
    details.heading(section.title);
    section.lines.iter().for_each(|(text, at)| scene.describe_line(details, text, at.as_ref()));
}

fn values(option: &Row, scene: &Scene) -> Text {
    let asked = scene.staged(&option.name).and_then(Edit::value).or(option.asked.as_ref());
    let on_disk = scene.cached(&option.name).filter(|cached| **cached != option.effective);
    let values = [
        ("asked", asked),
        ("in effect", Some(&option.effective)),
        ("cached", on_disk),
        ("default", option.default.as_ref()),
    ];
    // A long list is written once, however many of these it is.
    let mut distinct: Vec<(Vec<&str>, &Value)> = Vec::new();
    for (label, value) in values.into_iter().filter_map(|(label, value)| Some((label, value?))) {
        match distinct.iter_mut().find(|(_, other)| *other == value && value.len() > 12) {
            Some((labels, _)) => labels.push(label),
            None => distinct.push((vec![label], value)),
        }
    }
    let part =
        |(labels, value): (Vec<&str>, _)| Text::dim(labels.join(", ") + " ").then(phrases::value(value));
    Text::join(distinct.into_iter().map(part), " · ")
}

pub fn group(first: &Row, length: usize, scene: &Scene) -> Document {
    let mut details = Document::new(&first.group.title);
    let whose = match first.group.owner {
        Owner::Project => "of the project itself.",
        Owner::Undeclared => "that the project reads but never declares. They can be set like any other.",
        Owner::Cmake => "of CMake itself.",
        Owner::Subproject => "of a project inside this one.",
        Owner::Dependency => "from the search for dependencies.",
        Owner::Other => "that nothing in this configuration is known to declare.",
    };
    details.line(Text::plain(format!("{} {whose}", count(length, "option"))));
    details.line(
        scene.hint(Action::Accept, "folds the group, ").then(scene.hint(Action::FoldAll, "all groups.")),
    );
    details
}

pub fn generator(scene: &Scene) -> Document {
    if !scene.is_new() {
        let mut details = Document::new("Generator");
        details.line(Text::plain(
            "The build tool to generate for. Changing it configures afresh and keeps your settings.",
        ));
        return details;
    }
    let mut details = Document::new("A new build directory");
    let place = Text::of(Role::Value, phrases::path(&scene.build_dir));
    details.line(place.and(Role::Text, " has never been configured. Nothing is written until you say so."));
    details.line(scene.hint(Action::Accept, "on this row picks the generator."));
    details.line(scene.hint(Action::Presets, "starts from a preset; or edit the options listed."));
    details.line(
        scene
            .hint(Action::Configure, "configures, ")
            .then(scene.hint(Action::Build, "configures and builds.")),
    );
    if scene.build_dir == scene.source_dir {
        details.section(Text::of(
            Role::Warning,
            "▲ This is the source directory. To keep the build apart, quit and add -B build.",
        ));
    }
    details
}

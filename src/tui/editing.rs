//! What each key does to an option of each kind, and the editors that it opens.

use bstr::{ByteSlice, ByteVec};

use super::command::Command;
use super::keymap::Action;
use super::phrases;
use super::popups::{ChecklistWindow, Item, Picker, Prompt};
use super::scene::Scene;
use super::theme::Role;
use super::widgets::{Document, Text, complete_path, complete_word};
use crate::analysis::options::{self as analysis, Kind, Row, Standing};
use crate::model::{Change, Edit, EntryType, Value};
use crate::{cmake, sys};

pub const GENERATOR: &str = "CMAKE_GENERATOR";

/// `None` if the action is not about the option's value.
pub fn act(action: Action, option: &Row, scene: &Scene) -> Option<Command> {
    let name = &option.name;
    let say = |text: String| Command::Say(Text::plain(text));
    Some(match (action, option.kind) {
        (Action::Accept | Action::Toggle, Kind::Bool) | (Action::Accept | Action::Right, Kind::Choice) => {
            Command::Stage(vec![analysis::alternative(scene.context(), name)?])
        }
        (Action::Left, Kind::Choice) => {
            let current = option.choices.iter().position(|choice| *choice == scene.value(option));
            let previous = current
                .and_then(|at| at.checked_sub(1))
                .map_or(option.choices.last(), |at| option.choices.get(at));
            Command::Stage(vec![Edit::set(name, previous?.clone())])
        }
        (Action::Toggle, Kind::Choice) => pick_choice(name, &option.choices, &scene.value(option)),
        (Action::Accept | Action::Toggle, Kind::List) => Command::open(ChecklistWindow::new(name, scene)?),
        (Action::Accept | Action::Toggle | Action::EditText, _) => {
            edit_text(name, option.kind, scene.value(option))
        }
        (Action::Family, _) => {
            let list = if let Standing::Derived { list } = &option.standing { list } else { name };
            ChecklistWindow::new(list, scene)
                .map_or_else(|| say(format!("{name} is part of no list or family.")), Command::open)
        }
        (Action::Delete, _) => Command::Stage(vec![Edit::reset(name)]),
        (Action::Reset, _) => Command::Stage(vec![match &option.default {
            Some(default) => Edit::set(name, default.clone()),
            None => Edit::reset(name),
        }]),
        (Action::Unstage, _) if scene.staged(name).is_none() => say(format!("{name} has no staged edit.")),
        (Action::Unstage, _) => Command::Unstage(name.clone()),
        _ => return None,
    })
}

pub fn pick_choice(name: &str, choices: &[Value], current: &Value) -> Command {
    let edits: Vec<_> = choices.iter().map(|choice| vec![Edit::set(name, choice.clone())]).collect();
    let items = choices.iter().zip(&edits).map(|(choice, edits)| {
        let mut item =
            Item::styled(phrases::value(choice), Text::dim(if choice == current { "current" } else { "" }));
        item.edits = (choice != current).then(|| edits.clone());
        item
    });
    let items = items.chain([Item::styled(Text::dim("another value…"), Text::default())]).collect();
    let (owned, value) = (name.to_owned(), current.clone());
    let picker = Picker::new(name, items, move |picked, _| match edits.get(picked) {
        Some(edits) => Command::Stage(edits.clone()),
        None => edit_text(&owned, Kind::Text, value.clone()),
    });
    Command::open(picker.selecting(choices.iter().position(|choice| choice == current).unwrap_or(0)))
}

pub fn pick_generator(scene: &Scene) -> Command {
    let generators = ["Ninja", "Ninja Multi-Config", "Unix Makefiles"];
    let items = generators.iter().map(|name| Item::new(name, Text::default())).collect();
    let picker = Picker::new("Generator", items, move |picked, _| {
        let change = Change::Set { ty: Some(EntryType::Internal), value: generators[picked].into() };
        Command::Stage(vec![Edit { name: GENERATOR.into(), change }])
    });
    Command::open(
        picker.selecting(generators.iter().position(|name| *name == scene.generator()).unwrap_or(0)),
    )
}

pub fn edit_text(name: &str, kind: Kind, value: Value) -> Command {
    // Bytes that are not UTF-8 survive as escapes.
    let escaped = !value.is_utf8();
    let text = if escaped { value.escape_bytes().to_string() } else { value.to_string() };
    let owned = name.to_owned();
    let edit =
        move |text: &str| Edit::set(&owned, if escaped { Vec::unescape_bytes(text) } else { text.into() });
    let for_advice = edit.clone();
    let prompt = Prompt::new(name, &text, move |text, _| stage(edit(text))).advising(move |text, scene| {
        let mut advice = advise(&for_advice(text), scene);
        if escaped {
            advice.line(Text::dim(
                r"The value is not UTF-8, so \xNN stands for a byte and \\ for a backslash.",
            ));
        }
        advice
    });
    Command::open(
        prompt.completing(move |text, _| complete_path(text, &sys::working_dir(), kind == Kind::Path)),
    )
}

pub fn add_entry() -> Command {
    let parse = |text: &str| cmake::parse_definition(text.trim_start().trim_start_matches("-D").as_bytes());
    let prompt = Prompt::new("Add an entry", "", move |text, _| {
        stage(parse(text).map_err(|error| format!("{error:#}"))?)
    });
    let prompt = prompt.advising(move |text, scene| match parse(text) {
        Ok(edit) => advise(&edit, scene),
        Err(_) => {
            let mut advice = Document::default();
            advice.line(Text::dim(
                "Write NAME=VALUE or NAME:TYPE=VALUE. The types are BOOL, STRING, PATH and FILEPATH.",
            ));
            advice
        }
    });
    Command::open(prompt.completing(|text, scene| match text.split_once('=') {
        Some((name, value)) => {
            let mut completion = complete_path(value, &sys::working_dir(), false);
            completion.text.insert_str(0, &format!("{name}="));
            completion
        }
        None => {
            let names = scene.options().iter().map(|option| &*option.name);
            let names = names.chain(scene.context().project.cmake_variables());
            complete_word(text, names.map(|name| format!("{name}=")))
        }
    }))
}

/// A finding never stops an edit, since CMake has the last word. What the cache cannot hold does.
fn stage(edit: Edit) -> Result<Command, String> {
    storable(&edit)?;
    Ok(Command::Stage(vec![edit]))
}

fn storable(edit: &Edit) -> Result<(), String> {
    cmake::check_storable(&edit.name, &edit.value().cloned().unwrap_or_default())
        .map_err(|error| format!("{error:#}"))
}

fn advise(edit: &Edit, scene: &Scene) -> Document {
    let mut advice = Document::default();
    for finding in analysis::validate(scene.context(), edit) {
        advice.line(phrases::headline(&finding));
        if let Some(meant) = finding.suggestion.filter(|meant| !finding.message.contains(meant)) {
            advice.item(Text::dim("Did you mean ").and(Role::Value, meant).and(Role::Dim, "?"));
        }
    }
    if let Some(option) = scene.option(&edit.name) {
        advice.prose(0, Role::Dim, &option.help);
        if !option.choices.is_empty() {
            advice.line(
                Text::dim("Choices: ").then(Text::join(option.choices.iter().map(phrases::value), ", ")),
            );
        }
        if let Some(default) = &option.default {
            advice.line(Text::dim("Default: ").then(phrases::value(default)));
        }
    }
    advice
}

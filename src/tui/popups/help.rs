//! The help screen, written from the keymap.

use crate::tui::keymap::{Keymap, Scope};
use crate::tui::theme::Role;
use crate::tui::widgets::{Document, Text};

const MARKS: [(Role, &str, &str); 5] = [
    (Role::Edited, "*", "You have staged an edit."),
    (Role::Error, "!", "A finding concerns it, or the value asked for is not in effect."),
    (Role::Value, "~", "The staged edits change it in turn."),
    (Role::Good, "+", "The staged edits add it."),
    (Role::Dim, "?", "The project reads it, but nothing declares it."),
];

/// The keys of `first`, the current tab's own, lead.
pub fn help(keymap: &Keymap, first: Option<Scope>) -> Document {
    let mut document = Document::new("Help");
    let mut bindings: Vec<_> = keymap.bindings().iter().collect();
    bindings.sort_by_key(|binding| Some(binding.scope) != first);
    for group in bindings.chunk_by(|a, b| a.scope == b.scope) {
        document.heading(group[0].scope.title());
        for binding in group {
            let keys: Vec<_> = binding.keys.iter().map(ToString::to_string).collect();
            document.item(Text::of(Role::Key, keys.join(" ") + " ").pad(16).and(Role::Text, binding.help));
        }
    }
    document.heading("Typing");
    let typing = [
        ("ctrl-a ctrl-e", "Start, end"),
        ("ctrl-b ctrl-f", "Back, forward"),
        ("ctrl-k ctrl-u", "Delete the rest, everything"),
        ("ctrl-w", "Delete a word"),
        ("tab", "Complete a path or name"),
    ];
    for (keys, help) in typing {
        document.item(Text::of(Role::Key, keys).pad(16).and(Role::Text, help));
    }
    document.heading("Marks");
    for (role, mark, meaning) in MARKS {
        document.item(Text::of(role, mark).pad(16).and(Role::Text, meaning));
    }
    document
}

//! What tabs and windows ask the application to do.

use super::keymap::Action;
use super::popups::{Item, Picker, Popup};
use super::scene::Scene;
use super::widgets::{Document, Text};
use crate::model::{BuildSettings, Edit, Location};

pub enum Command {
    /// As one undo step.
    Stage(Vec<Edit>),
    Unstage(String),
    UsePresets(Vec<String>),
    /// As if its key had been pressed in the tab.
    Act(Action),
    Open(Box<dyn Popup>),
    Say(Text),
    ShowOption(String),
    ShowTarget(String),
    /// Opens the user's editor.
    Edit(Location),
    /// Asks which target to build, starting from this name.
    PickTarget(String),
    Build(BuildSettings),
    ConfirmUnconfined,
    AllowProbes,
    Theme {
        name: String,
        keep: bool,
    },
    /// Without asking.
    Quit,
}

impl Command {
    pub fn open(popup: impl Popup + 'static) -> Self {
        Self::Open(Box::new(popup))
    }

    /// Opens one of the places that a document names in the editor.
    pub fn pick_place(document: &Document, scene: &Scene) -> Self {
        let mut places: Vec<Location> = Vec::new();
        let mut items = Vec::new();
        for (at, text) in document.places().take(500) {
            if !places.contains(at) {
                items.push(Item::styled(scene.place("", Some(at)), text.clone()));
                places.push(at.clone());
            }
        }
        match &places[..] {
            [] => Self::Say(Text::plain("There is no place to open here.")),
            [only] => Self::Edit(only.clone()),
            _ => Self::open(Picker::new("Open in the editor", items, move |at, _| {
                Self::Edit(places[at].clone())
            })),
        }
    }
}

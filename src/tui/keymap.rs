//! The one table of actions and keys, which drives dispatch, help and the footer.

use std::collections::BTreeMap;

use anyhow::{Context, bail};

use super::key::Key;
use crate::model::text::nearest;

/// Where a binding applies. The narrowest scope that binds a key wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Move,
    Edit,
    Run,
    Screen,
    Targets,
    Exports,
    Log,
    Checklist,
    Question,
}

impl Scope {
    /// The scopes that apply in every tab.
    pub const COMMON: [Self; 4] = [Self::Move, Self::Edit, Self::Run, Self::Screen];

    pub fn title(self) -> &'static str {
        match self {
            Self::Move => "Move and search",
            Self::Edit => "Edit",
            Self::Run => "Run",
            Self::Screen => "Screen",
            Self::Targets => "Targets tab",
            Self::Exports => "Exports tab",
            Self::Log => "Log tab",
            Self::Checklist => "Checklists and presets",
            Self::Question => "Questions",
        }
    }

    fn overlaps(self, other: Self) -> bool {
        self == other || (Self::COMMON.contains(&self) && Self::COMMON.contains(&other))
    }
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub action: Action,
    pub scope: Scope,
    /// Its name in the settings file.
    pub name: &'static str,
    /// A word or two for the footer.
    pub label: &'static str,
    pub help: &'static str,
    pub keys: Vec<Key>,
}

macro_rules! actions {
    ($($scope:ident { $($action:ident $name:literal $keys:literal $label:literal $help:literal)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Action { $($($action,)*)* }

        /// In the order of [`Action`].
        fn defaults() -> Vec<Binding> {
            vec![$($(Binding {
                action: Action::$action,
                scope: Scope::$scope,
                name: $name,
                label: $label,
                help: $help,
                keys: $keys.split(' ').filter_map(|key| key.parse().ok()).collect(),
            },)*)*]
        }
    };
}

actions! {
    Move {
        Down         "down"          "down j ctrl-n" "down"     "Next row"
        Up           "up"            "up k ctrl-p"   "up"       "Previous row"
        PageDown     "page-down"     "pgdn ctrl-d"   "page"     "Next page"
        PageUp       "page-up"       "pgup ctrl-u"   "page"     "Previous page"
        First        "first"         "home"          "first"    "First row"
        Last         "last"          "end G"         "last"     "Last row"
        Right        "right"         "right"         "unfold"   "Unfold; on a choice, take the next one"
        Left         "left"          "left"          "fold"     "Fold; on a choice, take the previous one"
        FoldAll      "fold-all"      "z"             "fold all" "Fold or unfold every group"
        Search       "search"        "/"             "search"   "Search names, values and help"
        NextMatch    "next-match"    "n"             "next"     "Next match"
        LastMatch    "prev-match"    "N"             "previous" "Previous match"
        Back         "back"          "esc"           "close"    "Close a window, or end the search"
    }
    Edit {
        Accept       "accept"        "enter"         "edit"     "Toggle, take the next choice, or open the editor"
        Toggle       "toggle"        "space"         "toggle"   "Toggle or tick; on a choice, list them all"
        EditText     "edit-text"     "i"             "as text"  "Edit the value as text"
        Family       "family"        "L"             "family"   "Checklist of the switches that belong together"
        Add          "add"           "a"             "add"      "Add an entry, or an item to a checklist"
        Delete       "delete"        "d delete"      "delete"   "Delete the entry, so that the project derives it again"
        Reset        "reset"         "r"             "default"  "Set the project's default"
        Unstage      "unstage"       "x backspace"   "drop"     "Drop the staged edit"
        Undo         "undo"          "u"             "undo"     "Undo"
        Redo         "redo"          "U ctrl-r"      "redo"     "Redo"
        Fix          "fix"           "f"             "fix"      "Apply the fix of the finding shown"
        Presets      "presets"       "p"             "presets"  "Preview and stack presets"
        SavePreset   "save-preset"   "s"             "save"     "Save the settings as a preset"
    }
    Run {
        Configure    "configure"     "c"             "configure" "Configure and generate, whatever was predicted"
        Generate     "generate"      "g"             "generate" "Configure, generate and exit"
        Build        "build"         "b"             "build"    "Build, configuring first if there are edits"
        BuildTarget  "build-target"  "B"             "target"   "Pick a target and build it"
        Confirm      "confirm"       "v"             "verify"   "Preview with real CMake in a scratch directory"
        Refresh      "refresh"       "R f5"          "refresh"  "Read files again and repeat the probes"
        Cancel       "cancel"        "ctrl-c"        "cancel"   "Stop the configure or build; otherwise quit"
        Write        "write"         "w"             "write"    "Write the cache and exit"
        Quit         "quit"          "q"             "quit"     "Quit; asks first if there are edits"
    }
    Screen {
        NextTab      "next-tab"      "tab"           "next tab" "Next tab"
        LastTab      "prev-tab"      "shift-tab"     "tab"      "Previous tab"
        Options      "options"       "1"             "options"  "Options tab"
        Dependencies "dependencies"  "2"             "deps"     "Dependencies tab"
        Targets      "targets"       "3"             "targets"  "Targets tab"
        Exports      "exports"       "4"             "exports"  "Exports tab"
        Changes      "changes"       "5"             "changes"  "Changes tab"
        Log          "log"           "6 l"           "log"      "Log tab; again to go back"
        Advanced     "advanced"      "t"             "advanced" "Show advanced entries, or tests and utility targets"
        ChangedOnly  "changed-only"  "m"             "changed"  "Show only the options that are changed"
        Findings     "findings"      "F !"           "findings" "Go to the findings, in the Changes tab"
        Zoom         "zoom"          "o"             "details"  "Open the details in a window"
        DetailsDown  "details-down"  "J"             "scroll"   "Scroll the details down"
        DetailsUp    "details-up"    "K"             "scroll"   "Scroll the details up"
        Open         "open"          "e"             "editor"   "Open $EDITOR at the finding or the selected row"
        OpenAny      "open-any"      "E"             "places"   "Pick a place from the details and open it"
        Theme        "theme"         "T"             "theme"    "Switch the theme"
        Help         "help"          "? h f1"        "help"     "This help"
        Redraw       "redraw"        "ctrl-l"        "redraw"   "Redraw"
        Suspend      "suspend"       "ctrl-z"        "suspend"  "Suspend to the shell"
    }
    Targets {
        Diagram      "diagram"       "enter"         "diagram"  "Draw the target's neighbours; the arrow keys walk"
        Reverse      "reverse"       "r"             "reverse"  "Unfold dependants in place of dependencies"
        Kind         "type"          "y"             "type"     "Show one type of target, then the next"
        ByDirectory  "by-directory"  "d"             "folders"  "Fold by directory, or list by name"
        Why          "why"           "W"             "why"      "Show the path to this target from another"
    }
    Exports {
        Against      "against"       "a"             "against"  "Compare with another target's dependencies"
        Symbols      "symbols"       "y"             "symbols"  "Read the symbols of the built library"
    }
    Log {
        NextError    "next-error"    "]"             "next error" "Next error or warning"
        LastError    "prev-error"    "["             "error"    "Previous error or warning"
    }
    Checklist {
        TickAll      "tick-all"      "A"             "all/none" "Tick every item, or none"
        MoveUp       "move-up"       "<"             "earlier"  "Move the item earlier in the list"
        MoveDown     "move-down"     ">"             "later"    "Move the item later in the list"
    }
    Question {
        Yes          "yes"           "y"             "yes"      "Yes"
        No           "no"            "n"             "no"       "No"
    }
}

#[derive(Clone, Debug)]
pub struct Keymap(Vec<Binding>);

impl Default for Keymap {
    fn default() -> Self {
        Self(defaults())
    }
}

impl Keymap {
    /// The default keys with the user's on top. A key that the user binds leaves its old action.
    pub fn with_overrides(overrides: &BTreeMap<String, Vec<String>>) -> anyhow::Result<Self> {
        let mut bindings = defaults();
        for (name, keys) in overrides {
            let Some(index) = bindings.iter().position(|binding| binding.name == name) else {
                match nearest(name, bindings.iter().map(|binding| binding.name)) {
                    Some(meant) => bail!("there is no action `{name}`; did you mean `{meant}`?"),
                    None => bail!(
                        "there is no action `{name}`; there are {}",
                        Vec::from_iter(bindings.iter().map(|it| it.name)).join(", ")
                    ),
                }
            };
            let keys = keys.iter().map(|key| key.parse().map_err(anyhow::Error::msg));
            let keys: Vec<Key> = keys.collect::<Result<_, _>>().with_context(|| format!("in `{name}`"))?;
            let scope = bindings[index].scope;
            for other in bindings.iter_mut().filter(|other| other.scope.overlaps(scope)) {
                let rebound = other.name < name.as_str() && overrides.contains_key(other.name);
                if let Some(key) = keys.iter().find(|key| rebound && other.keys.contains(key)) {
                    bail!("`{key}` is bound to both `{}` and `{name}`", other.name);
                }
                other.keys.retain(|key| !keys.contains(key));
            }
            bindings[index].keys = keys;
        }
        Ok(Self(bindings))
    }

    pub fn action(&self, key: Key, scope: Option<Scope>) -> Option<Action> {
        let bound = || self.0.iter().filter(|binding| binding.keys.contains(&key));
        let narrow = bound().find(|binding| Some(binding.scope) == scope);
        narrow.or_else(|| bound().find(|binding| Scope::COMMON.contains(&binding.scope))).map(|b| b.action)
    }

    pub fn binding(&self, action: Action) -> &Binding {
        &self.0[action as usize]
    }

    pub fn bindings(&self) -> &[Binding] {
        &self.0
    }

    /// The key to name in a hint.
    pub fn key(&self, action: Action) -> String {
        self.binding(action).keys.first().map_or_else(|| "(unbound)".to_owned(), Key::to_string)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rebind(pairs: &[(&str, &str)]) -> anyhow::Result<Keymap> {
        let overrides = pairs.iter().map(|(name, key)| (name.to_string(), vec![key.to_string()]));
        Keymap::with_overrides(&overrides.collect())
    }

    #[test]
    fn every_default_key_reaches_its_action() {
        let keymap = Keymap::default();
        for binding in keymap.bindings() {
            assert!(!binding.keys.is_empty(), "{}", binding.name);
            for key in &binding.keys {
                assert_eq!(keymap.action(*key, Some(binding.scope)), Some(binding.action), "{key}");
            }
        }
    }

    #[test]
    fn a_rebound_key_leaves_its_old_action() {
        let keymap = rebind(&[("build", "c")]).unwrap();
        assert_eq!(keymap.action("c".parse().unwrap(), None), Some(Action::Build));
        assert_eq!(keymap.action("b".parse().unwrap(), None), None);
    }

    #[test]
    fn mistakes_are_named() {
        assert!(rebind(&[("biuld", "c")]).unwrap_err().to_string().contains("`build`"));
        assert!(rebind(&[("build", "x"), ("quit", "x")]).unwrap_err().to_string().contains("both"));
    }

    #[test]
    fn the_manual_lists_every_binding() {
        let manual = include_str!("../../docs/keys.md");
        for binding in Keymap::default().bindings() {
            let keys: Vec<_> = binding.keys.iter().map(|key| format!("`{key}`")).collect();
            let row = format!("| {} | {} | `{}` |", keys.join(" "), binding.help, binding.name);
            assert!(manual.contains(&row), "docs/keys.md lacks\n{row}");
        }
    }
}

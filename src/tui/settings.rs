//! The user's `settings.toml`: theme, ASCII mode, mouse and keys.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Args;
use super::keymap::Keymap;
use super::theme::{Theme, Themes};
use crate::sys;

pub struct Settings {
    pub theme: Theme,
    pub themes: Themes,
    pub keymap: Keymap,
    pub ascii: bool,
    pub mouse: bool,
    pub what_if: bool,
    path: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct SettingsFile {
    theme: Option<String>,
    ascii: Option<bool>,
    mouse: Option<bool>,
    what_if: Option<bool>,
    #[serde(default)]
    keys: BTreeMap<String, Keys>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a key or a list of keys")]
enum Keys {
    One(String),
    Several(Vec<String>),
}

impl Settings {
    /// Flags win over `NO_COLOR`, which wins over the file.
    pub fn load(args: &Args) -> anyhow::Result<Self> {
        let directory = sys::user_config_dir();
        let path = directory.as_ref().map(|directory| directory.join("settings.toml"));
        let existing = path.as_deref().filter(|path| path.exists());
        let file: SettingsFile = existing.map(read_toml).transpose()?.unwrap_or_default();
        let overrides = file.keys.into_iter().map(|(action, keys)| match keys {
            Keys::One(key) => (action, vec![key]),
            Keys::Several(keys) => (action, keys),
        });
        let keymap = Keymap::with_overrides(&overrides.collect())
            .with_context(|| format!("in [keys] of {}", existing.unwrap_or(Path::new("")).display()))?;
        let themes = Themes {
            directory: directory.map(|directory| directory.join("themes")),
            true_colour: matches!(std::env::var("COLORTERM").as_deref(), Ok("truecolor" | "24bit")),
        };
        let no_colour = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let name = args.theme.as_deref().or(no_colour.then_some("mono")).or(file.theme.as_deref());
        Ok(Self {
            theme: themes.load(name.unwrap_or("dark")).with_context(|| {
                match existing.filter(|_| args.theme.is_none()) {
                    Some(path) => format!("cannot use the theme of {}", path.display()),
                    None => "cannot use the theme".to_owned(),
                }
            })?,
            themes,
            keymap,
            ascii: args.ascii || file.ascii.unwrap_or(false),
            mouse: !args.no_mouse && file.mouse.unwrap_or(true),
            what_if: !args.no_what_if && file.what_if.unwrap_or(true),
            path,
        })
    }

    /// Records the current theme, keeping the rest of the file as it is.
    pub fn save_theme(&self) -> anyhow::Result<()> {
        let path = self.path.as_deref().context("there is no home directory to keep settings in")?;
        let text = if path.exists() { sys::read_text(path)? } else { String::new() };
        let mut document: toml_edit::DocumentMut = text.parse()?;
        let decor = document.get("theme").and_then(|old| Some(old.as_value()?.decor().clone()));
        let mut name = toml_edit::Value::from(&self.theme.name);
        *name.decor_mut() = decor.unwrap_or_default();
        document["theme"] = name.into();
        sys::write_atomic(path, document.to_string().as_bytes())?;
        Ok(())
    }
}

pub fn read_toml<T: DeserializeOwned>(path: &Path) -> anyhow::Result<T> {
    toml::from_str(&sys::read_text(path)?).with_context(|| format!("in {}", path.display()))
}

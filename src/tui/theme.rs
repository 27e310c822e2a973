//! Themes: a style for each role that text can play, read from TOML.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use ratatui::style::{Color, Modifier, Style};
use serde::Deserialize;

/// What a piece of text means. Views name roles, never colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Text,
    Dim,
    Strong,
    Heading,
    Border,
    Bar,
    Tab,
    Selection,
    Key,
    Match,
    Value,
    Edited,
    Place,
    Good,
    Error,
    Warning,
    Note,
}

const ROLES: usize = Role::Note as usize + 1;

const BUILT_IN: [(&str, &str); 5] = [
    ("dark", include_str!("../../themes/dark.toml")),
    ("light", include_str!("../../themes/light.toml")),
    ("high-contrast", include_str!("../../themes/high-contrast.toml")),
    ("terminal", include_str!("../../themes/terminal.toml")),
    ("mono", include_str!("../../themes/mono.toml")),
];

const MAX_INHERITANCE: usize = 16;

#[derive(Clone, Debug)]
pub struct Theme {
    pub name: String,
    pub description: String,
    styles: [Style; ROLES],
}

impl Theme {
    pub fn style(&self, role: Role) -> Style {
        self.styles[role as usize]
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ThemeFile {
    #[serde(default)]
    description: String,
    inherits: Option<String>,
    #[serde(default)]
    styles: BTreeMap<Role, WrittenStyle>,
}

/// A style such as `bold #ffcc00 on blue`.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct WrittenStyle(Style);

impl TryFrom<String> for WrittenStyle {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let colour = |word: &str| match word {
            "default" => Ok(Color::Reset),
            _ => word.parse().map_err(|_| format!("`{word}` is neither a colour nor an attribute")),
        };
        let mut style = Style::new();
        let text = text.to_lowercase();
        let mut words = text.split_whitespace();
        while let Some(word) = words.next() {
            style = match word {
                "bold" => style.add_modifier(Modifier::BOLD),
                "dim" => style.add_modifier(Modifier::DIM),
                "italic" => style.add_modifier(Modifier::ITALIC),
                "underline" => style.add_modifier(Modifier::UNDERLINED),
                "reverse" => style.add_modifier(Modifier::REVERSED),
                "on" => style.bg(colour(words.next().ok_or("`on` needs a colour after it")?)?),
                _ => style.fg(colour(word)?),
            };
        }
        Ok(Self(style))
    }
}

/// The built-in themes and the user's own, which take their place if the names are the same.
pub struct Themes {
    pub directory: Option<PathBuf>,
    pub true_colour: bool,
}

impl Themes {
    pub fn names(&self) -> Vec<String> {
        let files = self.directory.iter().filter_map(|directory| directory.read_dir().ok()).flatten();
        let mut own: Vec<String> = files
            .filter_map(|file| Some(file.ok()?.file_name().to_str()?.strip_suffix(".toml")?.to_owned()))
            .filter(|name| BUILT_IN.iter().all(|(built_in, _)| built_in != name))
            .collect();
        own.sort();
        BUILT_IN.iter().map(|(name, _)| name.to_string()).chain(own).collect()
    }

    pub fn load(&self, name: &str) -> anyhow::Result<Theme> {
        let mut theme = self.load_from(name, self.directory.as_deref(), 0)?;
        if !self.true_colour {
            for style in &mut theme.styles {
                (style.fg, style.bg) = (style.fg.map(to_palette), style.bg.map(to_palette));
            }
        }
        Ok(theme)
    }

    fn load_from(&self, name: &str, directory: Option<&Path>, depth: usize) -> anyhow::Result<Theme> {
        if depth > MAX_INHERITANCE {
            bail!("the theme `{name}` inherits from itself");
        }
        let path = directory.map(|directory| directory.join(format!("{name}.toml")));
        let file: ThemeFile = match (path.filter(|path| path.exists()), BUILT_IN.iter().find(|t| t.0 == name))
        {
            (Some(path), _) => super::settings::read_toml(&path)?,
            (None, Some((_, text))) => toml::from_str(text)?,
            (None, None) => bail!("there is no theme `{name}`; there are {}", self.names().join(", ")),
        };
        let mut styles = match &file.inherits {
            // A theme that takes a built-in one's name can still start from it.
            Some(parent) => {
                let parent = self.load_from(parent, directory.filter(|_| parent != name), depth + 1);
                if depth == 0 { parent.with_context(|| format!("in the theme `{name}`")) } else { parent }?
                    .styles
            }
            None if name == "mono" => [Style::new(); ROLES],
            None => self.load_from("mono", None, depth + 1)?.styles,
        };
        for (role, style) in file.styles {
            styles[role as usize] = style.0;
        }
        Ok(Theme { name: name.to_owned(), description: file.description, styles })
    }
}

/// The nearest of the 256 colours, for terminals that do not announce true colour.
fn to_palette(colour: Color) -> Color {
    let Color::Rgb(red, green, blue) = colour else { return colour };
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let cube = (0..216u8).map(|n| (16 + n, [level(n / 36), level(n / 6 % 6), level(n % 6)]));
    let greys = (0..24u8).map(|n| (232 + n, [8 + 10 * n; 3]));
    let distance = |other: &[u8; 3]| -> u32 {
        other.iter().zip([red, green, blue]).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
    };
    cube.chain(greys).min_by_key(|(_, rgb)| distance(rgb)).map_or(colour, |(index, _)| Color::Indexed(index))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_files(files: &[(&str, &str)]) -> (tempfile::TempDir, Themes) {
        let directory = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| std::fs::write(directory.path().join(name), text).unwrap());
        let themes = Themes { directory: Some(directory.path().into()), true_colour: true };
        (directory, themes)
    }

    #[test]
    fn a_users_theme_patches_the_one_it_inherits() {
        let text = "\u{feff}inherits = 'dark'\r\n[styles]\r\nerror = 'Bold red on #102030'\r\n";
        let (_directory, themes) = with_files(&[("dark.toml", text)]);
        let theme = themes.load("dark").unwrap();
        assert_eq!(theme.style(Role::Error), Style::new().bold().red().bg(Color::Rgb(16, 32, 48)));
        assert!(matches!(theme.style(Role::Text).bg, Some(Color::Rgb(..))));
    }

    #[test]
    fn faults_in_a_theme_are_named() {
        let files =
            [("a.toml", "inherits = 'b'"), ("b.toml", "inherits = 'a'"), ("c.toml", "[styles]\nkey = 'rde'")];
        let (_directory, themes) = with_files(&files);
        assert!(format!("{:#}", themes.load("a").unwrap_err()).contains("inherits from itself"));
        let error = format!("{:#}", themes.load("c").unwrap_err());
        assert!(error.contains("c.toml") && error.contains("line 2") && error.contains("`rde`"), "{error}");
    }

    /// The contrast ratio of the Web Content Accessibility Guidelines.
    fn contrast(a: Color, b: Color) -> f64 {
        let luminance = |colour| {
            let Color::Rgb(red, green, blue) = colour else { panic!("{colour} is not RGB") };
            let linear = |channel: u8| ((f64::from(channel) / 255.0 + 0.055) / 1.055).powf(2.4);
            0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue) + 0.05
        };
        (luminance(a) / luminance(b)).max(luminance(b) / luminance(a))
    }

    #[test]
    fn built_in_themes_are_readable() {
        let (_directory, themes) = with_files(&[]);
        for (name, least) in [("dark", 4.5), ("light", 4.5), ("high-contrast", 7.0)] {
            let theme = themes.load(name).unwrap();
            for (role, style) in
                theme.styles.iter().enumerate().filter(|(role, _)| *role != Role::Border as usize)
            {
                let plain = theme.style(Role::Text).patch(*style);
                let selected = theme.style(Role::Text).patch(theme.style(Role::Selection));
                let selected = if style.bg.is_some() { plain } else { plain.bg(selected.bg.unwrap()) };
                for style in [plain, selected] {
                    let ratio = contrast(style.fg.unwrap(), style.bg.unwrap());
                    assert!(ratio >= least, "{name}, role {role}: {ratio:.1}");
                }
            }
        }
        assert!(themes.load("mono").unwrap().styles.iter().all(|style| style.fg.or(style.bg).is_none()));
    }
}

//! One key press, and the way it is written in settings and help.

use std::fmt;
use std::str::FromStr;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    code: KeyCode,
    control: bool,
    alt: bool,
}

const NAMES: [(&str, KeyCode); 16] = [
    ("enter", KeyCode::Enter),
    ("space", KeyCode::Char(' ')),
    ("esc", KeyCode::Esc),
    ("tab", KeyCode::Tab),
    ("shift-tab", KeyCode::BackTab),
    ("backspace", KeyCode::Backspace),
    ("delete", KeyCode::Delete),
    ("insert", KeyCode::Insert),
    ("up", KeyCode::Up),
    ("down", KeyCode::Down),
    ("left", KeyCode::Left),
    ("right", KeyCode::Right),
    ("home", KeyCode::Home),
    ("end", KeyCode::End),
    ("pgup", KeyCode::PageUp),
    ("pgdn", KeyCode::PageDown),
];

impl Key {
    /// Whether the key types a character, so that a text field has the first claim to it.
    pub fn is_character(self) -> bool {
        matches!(self.code, KeyCode::Char(_)) && !self.control && !self.alt
    }
}

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        let control = event.modifiers.contains(KeyModifiers::CONTROL);
        // Keys typed before the terminal went raw deliver Enter as a line feed.
        if control && event.code == KeyCode::Char('j') {
            return Self { code: KeyCode::Enter, control: false, alt: false };
        }
        Self { code: event.code, control, alt: event.modifiers.contains(KeyModifiers::ALT) }
    }
}

impl FromStr for Key {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let strip = |text: &'_ str, prefix: &str| {
            text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
        };
        let control = strip(text, "ctrl-");
        let rest = if control { &text[5..] } else { text };
        let alt = strip(rest, "alt-");
        let rest = if alt { &rest[4..] } else { rest };
        let mut characters = rest.chars();
        let code = match (characters.next(), characters.as_str()) {
            (Some(c), "") => Some(KeyCode::Char(if control { c.to_ascii_lowercase() } else { c })),
            (Some('f' | 'F'), number) => number.parse().ok().filter(|n| (1..=24).contains(n)).map(KeyCode::F),
            _ => NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(rest)).map(|(_, code)| *code),
        };
        code.map(|code| Self { code, control, alt })
            .ok_or_else(|| format!("`{text}` is not a key; write keys like `x`, `ctrl-x`, `enter` or `f5`"))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.control { "ctrl-" } else { "" })?;
        f.write_str(if self.alt { "alt-" } else { "" })?;
        match (NAMES.iter().find(|(_, code)| *code == self.code), self.code) {
            (Some((name, _)), _) => f.write_str(name),
            (None, KeyCode::F(number)) => write!(f, "f{number}"),
            (None, code) => write!(f, "{code}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_read_back_as_they_are_written() {
        for text in ["x", "X", "f", "-", "ctrl-r", "ctrl-alt-left", "f5", "space", "shift-tab", "é"] {
            assert_eq!(text.parse::<Key>().unwrap().to_string(), text);
        }
        assert_eq!("Ctrl-R".parse::<Key>(), "ctrl-r".parse());
        for text in ["", "ctrl-", "f99", "return"] {
            assert!(text.parse::<Key>().is_err(), "{text}");
        }
    }
}

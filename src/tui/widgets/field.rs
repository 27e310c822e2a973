//! A line of text being typed, with the usual editing keys and completion.

use std::path::Path;

use crossterm::event::{Event, KeyEvent};
use ratatui::layout::{Position, Rect};
use tui_input::backend::crossterm::to_input_request;
use tui_input::{Input, InputRequest};

use super::{Canvas, Text};
use crate::tui::theme::Role;

#[derive(Clone, Debug, Default)]
pub struct Field(Input);

impl Field {
    pub fn new(text: impl Into<String>) -> Self {
        Self(Input::new(text.into()))
    }

    pub fn text(&self) -> &str {
        self.0.value()
    }

    /// Whether the key is one that edits text.
    pub fn press(&mut self, key: KeyEvent) -> bool {
        to_input_request(&Event::Key(key)).map(|request| self.0.handle(request)).is_some()
    }

    /// Inserts at the cursor. The line break that ends a copied line is not part of the value.
    pub fn paste(&mut self, text: &str) {
        let (before, after) = self.halves();
        let before = format!("{before}{}", text.trim_end_matches(['\r', '\n']));
        let cursor = before.chars().count();
        self.0 = Input::new(before + after);
        self.0.handle(InputRequest::SetCursor(cursor));
    }

    fn halves(&self) -> (&str, &str) {
        let text = self.text();
        text.split_at(text.char_indices().nth(self.0.cursor()).map_or(text.len(), |(at, _)| at))
    }

    /// Draws as many lines as the area has, scrolled so that the cursor is among them.
    pub fn draw(&self, canvas: &mut Canvas, area: Rect) {
        if area.is_empty() {
            return;
        }
        let (before, after) = self.halves();
        let width = usize::from(area.width);
        let mut lines = vec![Text::default()];
        let mut caret = (0, 0);
        for (index, c) in before.chars().chain(after.chars()).chain([' ']).enumerate() {
            let piece = Text::of(Role::Strong, c.to_string());
            let mut line = lines.pop().unwrap_or_default();
            if line.width() + piece.width() > width {
                lines.push(std::mem::take(&mut line));
            }
            if index == self.0.cursor() {
                caret = (line.width(), lines.len());
            }
            lines.push(line.merge(piece));
        }
        let top = (caret.1 + 1).saturating_sub(area.height.into());
        for (row, line) in lines.into_iter().skip(top).enumerate() {
            canvas.line(area, row, line);
        }
        canvas.caret = Some(Position::new(area.x + caret.0 as u16, area.y + (caret.1 - top) as u16));
    }

    /// The lines that it takes at this width.
    pub fn height(&self, width: u16) -> usize {
        Text::plain(self.text()).width() / usize::from(width.max(1)) + 1
    }
}

/// What Tab makes of some text, and the ways in which it could go on.
pub struct Completion {
    pub text: String,
    pub candidates: Vec<String>,
}

/// Completes the last item of a list of paths. A relative one starts at `base` and becomes absolute,
/// since CMake would take it to start elsewhere.
pub fn complete_path(text: &str, base: &Path, directories_only: bool) -> Completion {
    let (items, path) = text.split_at(text.rfind(';').map_or(0, |at| at + 1));
    let path = match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => format!("{}/{rest}", home.display()),
        _ => path.to_owned(),
    };
    let (directory, start) = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
    let entries = base.join(directory).read_dir().into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| {
        let name = entry.file_name().into_string().ok().filter(|name| name.starts_with(start))?;
        let shown = !name.starts_with('.') || start.starts_with('.');
        let is_directory = entry.path().is_dir();
        (shown && (is_directory || !directories_only)).then(|| if is_directory { name + "/" } else { name })
    });
    let completion = complete_word(start, names);
    let path = crate::sys::normalize(&base.join(directory)).join(&completion.text);
    let text =
        if completion.candidates.is_empty() { text.to_owned() } else { format!("{items}{}", path.display()) };
    Completion { text, ..completion }
}

/// Extends `start` as far as the words that begin with it agree.
pub fn complete_word(start: &str, words: impl Iterator<Item = String>) -> Completion {
    let begins = |word: &String| word.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start));
    let mut candidates: Vec<String> = words.filter(begins).collect();
    candidates.sort();
    candidates.dedup();
    let shared = candidates.first().zip(candidates.last()).map(|(first, last)| {
        first.chars().zip(last.chars()).take_while(|(a, b)| a == b).map(|(c, _)| c).collect::<String>()
    });
    Completion {
        text: shared.filter(|shared| shared.len() >= start.len()).unwrap_or(start.to_owned()),
        candidates,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_path_of_a_list_is_completed() {
        let base = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(base.path().join("opt/préfix one")).unwrap();
        std::fs::write(base.path().join("opt/préfix.txt"), "").unwrap();
        assert_eq!(
            complete_path("/usr;opt/p", base.path(), false).text,
            format!("/usr;{}/opt/préfix", base.path().display())
        );
        assert_eq!(
            complete_path("/usr;opt/p", base.path(), true).text,
            format!("/usr;{}/opt/préfix one/", base.path().display())
        );
        assert_eq!(complete_path("opt/q", base.path(), false).text, "opt/q");
    }
}

//! One line of styled text. Everything drawn passes through here, which makes it safe to print.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::model::text::printable;
use crate::tui::theme::Role;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text(Vec<(Role, String)>);

impl Text {
    pub fn of(role: Role, text: impl AsRef<str>) -> Self {
        Self::default().and(role, text)
    }

    pub fn plain(text: impl AsRef<str>) -> Self {
        Self::of(Role::Text, text)
    }

    pub fn dim(text: impl AsRef<str>) -> Self {
        Self::of(Role::Dim, text)
    }

    pub fn and(mut self, role: Role, text: impl AsRef<str>) -> Self {
        self.push(role, text);
        self
    }

    pub fn push(&mut self, role: Role, text: impl AsRef<str>) {
        if !text.as_ref().is_empty() {
            self.0.push((role, printable(text.as_ref()).into_owned()));
        }
    }

    pub fn then(mut self, other: Text) -> Self {
        self.0.extend(other.0);
        self
    }

    /// Like `then`, but into one span where the roles agree, so that a letter keeps its accents.
    pub fn merge(mut self, other: Text) -> Self {
        for (role, text) in other.0 {
            match self.0.last_mut() {
                Some((last, existing)) if *last == role => existing.push_str(&text),
                _ => self.0.push((role, text)),
            }
        }
        self
    }

    /// The parts that are not empty, with a dim separator between them.
    pub fn join(parts: impl IntoIterator<Item = Text>, separator: &str) -> Self {
        let parts = parts.into_iter().filter(|part| !part.is_empty());
        parts.reduce(|all, part| all.and(Role::Dim, separator).then(part)).unwrap_or_default()
    }

    pub fn spans(&self) -> impl Iterator<Item = (Role, &str)> {
        self.0.iter().map(|(role, text)| (*role, text.as_str()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn width(&self) -> usize {
        self.0.iter().map(|(_, text)| text.width()).sum()
    }

    /// Padded with blanks to at least `width`.
    pub fn pad(self, width: usize) -> Self {
        let blanks = " ".repeat(width.saturating_sub(self.width()));
        self.and(Role::Text, blanks)
    }

    /// Cut to at most `width`, with an ellipsis at the end.
    pub fn fit(self, width: usize) -> Self {
        if self.width() <= width {
            return self;
        }
        let kept = take_width(self.characters(), width.saturating_sub(1));
        Self::from_characters(kept).and(Role::Dim, if width > 0 { "…" } else { "" })
    }

    /// Cut to at most `width` in the middle, since long names tend to differ at their end.
    pub fn fit_middle(self, width: usize) -> Self {
        if self.width() <= width || width < 6 {
            return self.fit(width);
        }
        let head = take_width(self.characters(), width / 3);
        let tail = take_width(self.characters().rev(), width - width / 3 - 1);
        Self::from_characters(head).and(Role::Dim, "…").then(Self::from_characters(tail.into_iter().rev()))
    }

    /// This text at the left and `right` at the right of `width` columns. `right` gives way.
    pub fn spread(self, right: Text, width: usize) -> Self {
        let left = self.fit_middle(width);
        let room = width.saturating_sub(left.width() + 2);
        // A stump of a word says nothing.
        let right = if right.width() <= room || room >= 20 { right.fit(room) } else { Self::default() };
        left.pad(width - right.width()).then(right)
    }

    /// Lines of at most `width`, broken after a blank, `;` or `/` where there is one.
    /// Lines after the first are indented by `hang`.
    pub fn wrap(&self, width: usize, hang: usize) -> impl Iterator<Item = Text> {
        let hang = hang.min(width / 8);
        let mut characters = self.characters();
        let (mut carried, mut first) = (Vec::new(), true);
        std::iter::from_fn(move || {
            let mut line: Vec<(Role, char)> = std::mem::take(&mut carried);
            let indent = if first { 0 } else { hang };
            let mut used = indent + line.iter().map(|(_, c)| cells(*c)).sum::<usize>();
            for (role, c) in characters.by_ref() {
                used += cells(c);
                if used > width && !line.is_empty() {
                    if c != ' ' {
                        let after = |marks: &[char]| {
                            line.iter()
                                .rposition(|(_, c)| marks.contains(c))
                                .filter(|at| *at >= line.len() / 3)
                        };
                        let fits = |at: &usize| {
                            hang + cells(c) + line[at + 1..].iter().map(|(_, c)| cells(*c)).sum::<usize>()
                                <= width
                        };
                        let end = after(&[' ']).or_else(|| after(&[';', '/', ','])).filter(fits);
                        carried = line.split_off(end.map_or(line.len(), |at| at + 1));
                        carried.push((role, c));
                    }
                    break;
                }
                line.push((role, c));
            }
            (std::mem::take(&mut first) || !line.is_empty())
                .then(|| Self::default().pad(indent).then(Self::from_characters(line)))
        })
    }

    /// With each occurrence of the lower-case `words` marked.
    pub fn highlight<'a>(mut self, words: impl IntoIterator<Item = &'a str>) -> Self {
        for word in words.into_iter().filter(|word| !word.is_empty()) {
            let mut marked = Self::default();
            for (role, text) in self.spans() {
                let mut done = 0;
                for (start, _) in text.to_ascii_lowercase().match_indices(word) {
                    marked.push(role, &text[done..start]);
                    done = start + word.len();
                    marked.push(Role::Match, &text[start..done]);
                }
                marked.push(role, &text[done..]);
            }
            self = marked;
        }
        self
    }

    fn characters(&self) -> impl DoubleEndedIterator<Item = (Role, char)> {
        self.0.iter().flat_map(|(role, text)| text.chars().map(|c| (*role, c)))
    }

    fn from_characters(characters: impl IntoIterator<Item = (Role, char)>) -> Self {
        let mut spans: Vec<(Role, String)> = Vec::new();
        for (role, c) in characters {
            match spans.last_mut() {
                Some((last, text)) if *last == role => text.push(c),
                _ => spans.push((role, c.into())),
            }
        }
        Self(spans)
    }
}

fn cells(c: char) -> usize {
    c.width().unwrap_or(0)
}

fn take_width(characters: impl Iterator<Item = (Role, char)>, width: usize) -> Vec<(Role, char)> {
    let mut used = 0;
    let fits = |(_, c): &(Role, char)| {
        used += cells(*c);
        used <= width
    };
    characters.take_while(fits).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn string(text: &Text) -> String {
        text.spans().map(|(_, text)| text).collect()
    }

    #[test]
    fn long_names_keep_their_end() {
        assert_eq!(string(&Text::plain("project_library_linker").fit_middle(13)), "proj…y_linker");
    }

    #[test]
    fn wrapping_and_fitting_keep_to_the_width_and_lose_nothing() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..500 {
            let pieces = ["a", "bc", " ", ";", "界", "é", "e\u{301}", "\x1b"];
            let source: String =
                (0..random.usize(..60)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let (text, width) = (Text::plain(&source), random.usize(2..30));
            let lines: Vec<_> = text.wrap(width, random.usize(..3)).collect();
            assert!(lines.iter().all(|line| line.width() <= width), "{source:?} at {width}");
            assert_eq!(
                lines.iter().map(string).collect::<String>().replace(' ', ""),
                string(&text).replace(' ', "")
            );
            assert!(text.clone().fit(width).width() <= width && text.fit_middle(width).width() <= width);
        }
    }
}

//! Paragraphs that wrap and scroll, some of them tied to a place in a file.

use std::cell::Cell;

use ratatui::layout::{Margin, Rect};

use super::{Canvas, Hit, Text, moved};
use crate::model::Location;
use crate::tui::keymap::Action;
use crate::tui::theme::Role;

#[derive(Clone, Debug, Default)]
pub struct Document {
    pub title: String,
    paragraphs: Vec<Paragraph>,
}

#[derive(Clone, Debug)]
struct Paragraph {
    indent: u16,
    text: Text,
    at: Option<Location>,
    /// Space before it, which a low pane does without.
    spaced: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Scroll {
    // Drawing limits it, since the number of lines depends on the width.
    top: Cell<usize>,
    page: Cell<usize>,
}

impl Scroll {
    pub fn step(&mut self, action: Action) -> bool {
        moved(self.top.get(), action, self.page.get()).map(|top| self.top.set(top)).is_some()
    }
}

impl Document {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), paragraphs: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.paragraphs.is_empty()
    }

    pub fn add(&mut self, indent: u16, text: Text, at: Option<&Location>) {
        self.paragraphs.push(Paragraph { indent, text, at: at.cloned(), spaced: false });
    }

    pub fn line(&mut self, text: Text) {
        self.add(0, text, None);
    }

    pub fn item(&mut self, text: Text) {
        self.add(2, text, None);
    }

    /// Text that may hold line breaks.
    pub fn prose(&mut self, indent: u16, role: Role, text: &str) {
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            self.add(indent, Text::of(role, line.replace('\t', " ")), None);
        }
    }

    /// A paragraph that starts a new part.
    pub fn section(&mut self, text: Text) {
        self.paragraphs.push(Paragraph { indent: 0, text, at: None, spaced: !self.is_empty() });
    }

    pub fn heading(&mut self, text: impl AsRef<str>) {
        self.section(Text::of(Role::Heading, text));
    }

    pub fn append(&mut self, other: Document) {
        self.paragraphs.extend(other.paragraphs);
    }

    pub fn places(&self) -> impl Iterator<Item = (&Location, &Text)> {
        self.paragraphs.iter().filter_map(|paragraph| Some((paragraph.at.as_ref()?, &paragraph.text)))
    }

    /// The lines that it takes inside a frame of this inner width, counted up to `most`.
    pub fn height(&self, width: u16, most: u16) -> u16 {
        self.lines(width.saturating_sub(2), true).take(most.into()).count() as u16
    }

    /// Draws it inside a frame, and tells whether more follows. Only what is needed is wrapped.
    pub fn draw(&self, canvas: &mut Canvas, area: Rect, scroll: &Scroll) -> bool {
        let area = area.inner(Margin::new(1, 0));
        let height = usize::from(area.height);
        let lines = || self.lines(area.width, height > 12 || self.height(area.width + 2, 13) <= area.height);
        let length = lines().take(scroll.top.get().saturating_add(height + 1)).count();
        let top = scroll.top.get().min(length.saturating_sub(height));
        scroll.top.set(top);
        scroll.page.set(height);
        for ((indent, text, at), row) in lines().skip(top).zip(area.rows()) {
            let drawn = canvas.put(row.x + indent, row.y, row.width.saturating_sub(indent), &text);
            if let Some(at) = at {
                canvas.hit(drawn, Hit::Place(at.clone()));
            }
        }
        length > top + height
    }

    fn lines(&self, width: u16, spaced: bool) -> impl Iterator<Item = (u16, Text, Option<&Location>)> {
        self.paragraphs.iter().flat_map(move |paragraph| {
            let indent = paragraph.indent.min(width / 2);
            let gap = (spaced && paragraph.spaced).then(|| (0, Text::default(), None));
            let lines = paragraph.text.wrap(usize::from(width - indent), if indent == 2 { 2 } else { 0 });
            gap.into_iter().chain(lines.map(move |line| (indent, line, paragraph.at.as_ref())))
        })
    }
}

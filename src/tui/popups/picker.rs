//! A window for picking one item of a list, which typing narrows down.

use ratatui::layout::Rect;

use super::{Popup, Reply, divide, window};
use crate::model::Edit;
use crate::tui::command::Command;
use crate::tui::keymap::Action;
use crate::tui::scene::{Scene, Supposition};
use crate::tui::tabs::Hint;
use crate::tui::widgets::{Canvas, Cursor, Document, Field, Haystack, Query, Scroll, Text};

pub struct Item {
    name: Text,
    note: Text,
    haystack: Haystack,
    /// Shown under the list while the item is selected.
    pub details: Document,
    /// What picking it stages. Its effect is shown under the list.
    pub edits: Option<Vec<Edit>>,
}

impl Item {
    pub fn new(name: &str, note: Text) -> Self {
        Self::styled(Text::plain(name), note)
    }

    pub fn styled(name: Text, note: Text) -> Self {
        let haystack = Haystack::new(&name.spans().map(|(_, text)| text).collect::<String>(), "");
        Self { name, note, haystack, details: Document::default(), edits: None }
    }
}

type Pick = Box<dyn Fn(usize, &Scene) -> Command>;

pub struct Picker {
    title: String,
    items: Vec<Item>,
    width: usize,
    has_details: bool,
    shown: Vec<usize>,
    cursor: Cursor,
    filter: Option<Field>,
    filtered_by: String,
    pick: Pick,
    /// Called with each item that the cursor rests on, and with the first one again on leaving.
    preview: Option<(Pick, usize)>,
}

impl Picker {
    pub fn new(
        title: impl Into<String>,
        items: Vec<Item>,
        pick: impl Fn(usize, &Scene) -> Command + 'static,
    ) -> Self {
        let has_details = items.iter().any(|item| item.edits.is_some() || !item.details.is_empty());
        let widest = items.iter().map(|item| item.name.width() + item.note.width() + 5).max().unwrap_or(0);
        Self {
            title: title.into(),
            width: widest.clamp(if has_details { 72 } else { 40 }, 110),
            has_details,
            shown: (0..items.len()).collect(),
            items,
            cursor: Cursor::default(),
            filter: None,
            filtered_by: String::new(),
            pick: Box::new(pick),
            preview: None,
        }
    }

    /// Starts with the keyboard in the filter.
    pub fn filtering(self) -> Self {
        Self { filter: Some(Field::default()), ..self }
    }

    pub fn selecting(mut self, index: usize) -> Self {
        self.cursor.select(index, self.shown.len());
        self
    }

    pub fn previewing(self, preview: impl Fn(usize, &Scene) -> Command + 'static) -> Self {
        Self { preview: Some((Box::new(preview), self.cursor.index())), ..self }
    }

    fn selected(&self) -> Option<usize> {
        self.shown.get(self.cursor.index()).copied()
    }
}

impl Popup for Picker {
    fn act(&mut self, action: Action, scene: &Scene) -> Reply {
        match (action, self.selected(), &self.preview) {
            (Action::Accept | Action::Toggle, Some(index), _) => {
                return Reply::CloseAnd((self.pick)(index, scene));
            }
            (Action::Back | Action::Quit, _, Some((preview, first))) => {
                return Reply::CloseAnd(preview(*first, scene));
            }
            (Action::Back | Action::Quit, _, None) => return Reply::Close,
            (Action::Search, ..) => self.filter = Some(Field::default()),
            _ => drop(self.cursor.step(action, self.shown.len())),
        }
        let preview = self.preview.as_ref().zip(self.selected());
        preview.map_or(Reply::Stay, |((preview, _), index)| Reply::StayAnd(preview(index, scene)))
    }

    fn field(&mut self) -> Option<&mut Field> {
        self.filter.as_mut()
    }

    fn update(&mut self, _: &Scene) {
        if let Some(filter) = self.filter.as_ref().filter(|filter| filter.text() != self.filtered_by) {
            self.filtered_by = filter.text().to_owned();
            self.shown = Query::new(filter.text()).search(self.items.iter().map(|item| &item.haystack));
            self.cursor = Cursor::default();
        }
    }

    fn click(&mut self, row: usize) -> Option<Action> {
        self.cursor.select(row, self.shown.len());
        Some(Action::Accept)
    }

    fn what_if(&self, _: &Scene) -> Option<Supposition> {
        self.items[self.selected()?].edits.clone().map(Supposition::Edits)
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect, scene: &Scene) {
        let below = if self.has_details { (area.height / 3).clamp(5, 10) } else { 0 };
        let height = self.items.len().clamp(1, 24)
            + usize::from(self.filter.is_some())
            + usize::from(below + below.min(1));
        let note = if self.items.len() > 12 {
            format!("{} of {}", self.shown.len(), self.items.len())
        } else {
            String::new()
        };
        let inside = window(canvas, area, (self.width, height), &self.title, Text::dim(note));
        let (mut list, below) = divide(canvas, inside, below);
        if let Some(filter) = &self.filter {
            list = super::draw_filter(canvas, list, filter, true);
        }
        let query = Query::new(&self.filtered_by);
        canvas.list(list, &self.cursor, self.shown.len(), |row, width| {
            let item = &self.items[self.shown[row]];
            item.name.clone().highlight(query.words()).spread(item.note.clone(), width)
        });
        match self.selected() {
            None => drop(canvas.line(list, 0, Text::dim(" Nothing matches."))),
            Some(index) => {
                let mut details = self.items[index].details.clone();
                if let Some(supposition) = self.what_if(scene) {
                    scene.describe_effect(&mut details, &supposition, 0);
                }
                details.draw(canvas, below, &Scroll::default());
            }
        }
    }

    fn hints(&self) -> Vec<Hint> {
        let filter = self.filter.is_none().then_some((Action::Search, "filter"));
        [(Action::Accept, "pick"), (Action::Back, "")].into_iter().chain(filter).collect()
    }
}

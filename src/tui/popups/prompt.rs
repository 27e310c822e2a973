//! A window for typing one line, which is checked as it is typed.

use ratatui::layout::{Margin, Rect};

use super::{Popup, Reply, divide, window};
use crate::tui::command::Command;
use crate::tui::keymap::Action;
use crate::tui::scene::Scene;
use crate::tui::tabs::Hint;
use crate::tui::widgets::{Canvas, Completion, Document, Field, Scroll, Text};

type OfText<T> = Box<dyn Fn(&str, &Scene) -> T>;

pub struct Prompt {
    title: String,
    field: Field,
    /// An error keeps the window open.
    accept: OfText<Result<Command, String>>,
    advise: OfText<Document>,
    complete: Option<OfText<Completion>>,
    advice: Document,
    /// What the last Enter or Tab had to say, and about which text.
    remark: Option<(String, Text)>,
}

impl Prompt {
    pub fn new(
        title: impl Into<String>,
        text: &str,
        accept: impl Fn(&str, &Scene) -> Result<Command, String> + 'static,
    ) -> Self {
        Self {
            title: title.into(),
            field: Field::new(text),
            accept: Box::new(accept),
            advise: Box::new(|_, _| Document::default()),
            complete: None,
            advice: Document::default(),
            remark: None,
        }
    }

    pub fn advising(self, advise: impl Fn(&str, &Scene) -> Document + 'static) -> Self {
        Self { advise: Box::new(advise), ..self }
    }

    pub fn completing(self, complete: impl Fn(&str, &Scene) -> Completion + 'static) -> Self {
        Self { complete: Some(Box::new(complete)), ..self }
    }
}

impl Popup for Prompt {
    fn act(&mut self, action: Action, scene: &Scene) -> Reply {
        let remark = match (action, &self.complete) {
            (Action::Back, _) => return Reply::Close,
            (Action::Accept, _) => match (self.accept)(self.field.text(), scene) {
                Ok(command) => return Reply::CloseAnd(command),
                Err(reason) => crate::tui::phrases::error(&reason),
            },
            (Action::NextTab, Some(complete)) => {
                let Completion { text, candidates } = complete(self.field.text(), scene);
                self.field = Field::new(text);
                match candidates.len() {
                    0 => Text::dim("Nothing starts like that."),
                    1 => Text::default(),
                    _ => Text::join(candidates.iter().take(100).map(Text::plain), "  "),
                }
            }
            _ => return Reply::Stay,
        };
        self.remark = Some((self.field.text().to_owned(), remark));
        self.update(scene);
        Reply::Stay
    }

    fn field(&mut self) -> Option<&mut Field> {
        Some(&mut self.field)
    }

    fn update(&mut self, scene: &Scene) {
        self.remark.take_if(|(about, remark)| about != self.field.text() || remark.is_empty());
        self.advice = Document::default();
        if let Some((_, remark)) = &self.remark {
            self.advice.line(remark.clone());
        }
        self.advice.append((self.advise)(self.field.text(), scene));
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect, _: &Scene) {
        let width = super::room(area).min(96);
        let lines = self.field.height(width.saturating_sub(2)).min(6);
        // A steady height keeps the text from jumping while it is typed.
        let below = self.advice.height(width, 12).max(4);
        let inside = window(
            canvas,
            area,
            (width.into(), lines + usize::from(below) + 1),
            &self.title,
            Text::default(),
        );
        let (field, below) =
            divide(canvas, inside, below.min(inside.height.saturating_sub(lines as u16 + 1)));
        self.field.draw(canvas, field.inner(Margin::new(1, 0)));
        self.advice.draw(canvas, below, &Scroll::default());
    }

    fn hints(&self) -> Vec<Hint> {
        let complete = self.complete.as_ref().map(|_| (Action::NextTab, "complete"));
        [(Action::Accept, "accept"), (Action::Back, "cancel")].into_iter().chain(complete).collect()
    }
}

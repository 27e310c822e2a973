//! A tree shown as a flat list of rows, whose selection and folds survive when it is rebuilt.

use std::hash::Hash;

use ratatui::layout::Rect;
use rustc_hash::FxHashMap;

use super::{Canvas, Cursor, Document, Scroll, Text};
use crate::tui::keymap::Action;
use crate::tui::theme::Role;

#[derive(Clone, Debug)]
pub struct Row<K, T> {
    /// What the row stands for from one rebuild to the next.
    pub key: K,
    pub item: T,
    pub depth: usize,
    /// `None` for a row with nothing under it.
    pub open: Option<bool>,
}

impl<K, T> Row<K, T> {
    pub fn leaf(key: K, depth: usize, item: T) -> Self {
        Self { key, item, depth, open: None }
    }

    /// The indentation and the fold mark.
    pub fn lead(&self) -> Text {
        let mark = self.open.map_or("  ", |open| if open { "▾ " } else { "▸ " });
        Text::of(Role::Dim, format!("{}{mark}", "  ".repeat(self.depth)))
    }
}

#[derive(Debug)]
pub struct Outline<K, T> {
    pub rows: Vec<Row<K, T>>,
    pub cursor: Cursor,
    folds: FxHashMap<K, bool>,
}

impl<K, T> Default for Outline<K, T> {
    fn default() -> Self {
        Self { rows: Vec::new(), cursor: Cursor::default(), folds: FxHashMap::default() }
    }
}

impl<K: Clone + Eq + Hash, T> Outline<K, T> {
    pub fn selected(&self) -> Option<&Row<K, T>> {
        self.rows.get(self.cursor.index())
    }

    pub fn item(&self) -> Option<&T> {
        self.selected().map(|row| &row.item)
    }

    pub fn is_open(&self, key: &K, default: bool) -> bool {
        self.folds.get(key).copied().unwrap_or(default)
    }

    pub fn set_open(&mut self, key: K, open: bool) {
        self.folds.insert(key, open);
    }

    /// The folds that were set, as opposed to those left at their default.
    pub fn folds(&self) -> impl Iterator<Item = (&K, bool)> {
        self.folds.iter().map(|(key, open)| (key, *open))
    }

    /// Adds a row with others under it, and tells whether those are to be added too.
    pub fn branch(&self, rows: &mut Vec<Row<K, T>>, key: K, depth: usize, item: T, default: bool) -> bool {
        let open = self.is_open(&key, default);
        rows.push(Row { key, item, depth, open: Some(open) });
        open
    }

    /// Selects a row; `true` if it was selected already.
    pub fn click(&mut self, index: usize) -> bool {
        let again = index == self.cursor.index();
        self.select(index);
        again
    }

    /// Draws the rows in a frame; `empty` stands in for them if there are none.
    pub fn draw(
        &self,
        canvas: &mut Canvas,
        area: Rect,
        empty: Text,
        row: impl Fn(&Row<K, T>, usize) -> Text,
    ) {
        if self.rows.is_empty() {
            let mut message = Document::default();
            message.line(empty);
            message.draw(canvas, area, &Scroll::default());
        }
        canvas.list(area, &self.cursor, self.rows.len(), |index, width| row(&self.rows[index], width));
    }

    pub fn replace(&mut self, rows: Vec<Row<K, T>>) {
        let same = self.selected().and_then(|old| rows.iter().position(|row| row.key == old.key));
        self.rows = rows;
        match same {
            Some(index) => self.cursor.follow(index),
            None => self.select(self.cursor.index()),
        }
    }

    pub fn select(&mut self, index: usize) {
        self.cursor.select(index, self.rows.len());
    }

    pub fn select_key(&mut self, key: &K) -> bool {
        self.rows.iter().position(|row| row.key == *key).map(|index| self.select(index)).is_some()
    }

    /// Moves or folds. Gives `true` if the rows must be rebuilt.
    pub fn step(&mut self, action: Action) -> bool {
        let (index, length) = (self.cursor.index(), self.rows.len());
        let Some(row) = self.rows.get(index) else { return false };
        let parent = |depth: usize| self.rows[..=index].iter().rposition(|above| above.depth < depth);
        match (action, row.open) {
            (Action::Accept | Action::Toggle, Some(open))
            | (Action::Right, Some(open @ false))
            | (Action::Left, Some(open @ true)) => {
                self.set_open(row.key.clone(), !open);
                return true;
            }
            (Action::FoldAll, _) => {
                let tops = || self.rows.iter().filter(|row| row.depth == 0 && row.open.is_some());
                let open = tops().all(|row| row.open == Some(false));
                self.folds.extend(tops().map(|row| (row.key.clone(), open)));
                self.select(parent(1).unwrap_or(0));
                return true;
            }
            (Action::Right, Some(true)) => self.select(index + 1),
            (Action::Left, _) => self.select(parent(row.depth).unwrap_or(index)),
            (Action::NextMatch, _) => self.select((index + 1) % length),
            (Action::LastMatch, _) => self.select((index + length - 1) % length),
            _ => drop(self.cursor.step(action, length)),
        }
        false
    }
}

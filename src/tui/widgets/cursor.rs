//! The selected row of a list, and the part of the list that is in view.

use std::cell::Cell;
use std::ops::Range;

use crate::tui::keymap::Action;

#[derive(Clone, Debug, Default)]
pub struct Cursor {
    index: usize,
    // Only drawing knows the height, so it leaves these two behind for the next key and frame.
    top: Cell<usize>,
    page: Cell<usize>,
}

impl Cursor {
    pub fn index(&self) -> usize {
        self.index
    }

    pub fn select(&mut self, index: usize, length: usize) {
        self.index = index.min(length.saturating_sub(1));
    }

    /// Selects a row that has moved, keeping it at its height on the screen.
    pub fn follow(&mut self, index: usize) {
        self.top.set((self.top.get() + index).saturating_sub(self.index));
        self.index = index;
    }

    /// Carries out a movement; `false` if the action is not one.
    pub fn step(&mut self, action: Action, length: usize) -> bool {
        let Some(index) = moved(self.index, action, self.page.get()) else { return false };
        if matches!(action, Action::PageDown | Action::PageUp) {
            self.follow(index);
        }
        self.select(index, length);
        true
    }

    /// The rows to draw, with some context around the selected one.
    pub fn window(&self, height: usize, length: usize) -> Range<usize> {
        let margin = (height / 4).min(2);
        let top = self.top.get().min(self.index.saturating_sub(margin));
        let top =
            top.max((self.index + margin + 1).saturating_sub(height)).min(length.saturating_sub(height));
        self.top.set(top);
        self.page.set(height);
        top..length.min(top + height)
    }
}

/// Where a movement leads from `index`, before it is limited to the length of the list.
pub fn moved(index: usize, action: Action, page: usize) -> Option<usize> {
    Some(match action {
        Action::Down => index.saturating_add(1),
        Action::Up => index.saturating_sub(1),
        Action::PageDown => index.saturating_add(page.max(1)),
        Action::PageUp => index.saturating_sub(page.max(1)),
        Action::First => 0,
        Action::Last => usize::MAX,
        _ => return None,
    })
}

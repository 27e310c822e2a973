//! What the user has asked for and not yet applied, with its history.

use std::path::PathBuf;
use std::sync::Arc;

use crate::model::{Edit, ItemEdit, Preset};

/// One request of the user's. Steps apply in order, on top of the presets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Edit(Edit),
    Item(ItemEdit),
    /// Resets every entry that matches a glob, as `-U` does.
    Unset(String),
    /// Runs a script that fills the cache, as `-C` does.
    Preload(PathBuf),
    /// Takes back what earlier steps did to one entry.
    Unstage(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Staging {
    /// The stack to switch to. `None` leaves the applied one alone.
    pub presets: Option<Arc<Preset>>,
    pub steps: Vec<Step>,
    pub warning_flags: Vec<String>,
    /// Derive everything again that nobody chose, as a change of compiler does.
    pub fresh: bool,
    /// Reset the entries that the steps make stale.
    pub refresh: bool,
}

impl Staging {
    pub fn with_edits(&self, edits: impl IntoIterator<Item = Edit>) -> Self {
        let mut staging = self.clone();
        staging.steps.extend(edits.into_iter().map(Step::Edit));
        staging
    }
}

/// The current staging between those that undo and redo lead to.
#[derive(Debug, Default)]
pub(super) struct History {
    past: Vec<Staging>,
    current: Staging,
    future: Vec<Staging>,
}

impl History {
    pub fn current(&self) -> &Staging {
        &self.current
    }

    pub fn push(&mut self, staging: Staging) {
        if staging != self.current {
            self.past.push(std::mem::replace(&mut self.current, staging));
            self.future.clear();
        }
    }

    pub fn undo(&mut self) -> bool {
        shift(&mut self.past, &mut self.current, &mut self.future)
    }

    pub fn redo(&mut self) -> bool {
        shift(&mut self.future, &mut self.current, &mut self.past)
    }

    /// Starts over after `applied` has reached the build directory, keeping what was staged since.
    pub fn rebase(&mut self, applied: &Staging) {
        let current = &self.current;
        let shared = current.steps.iter().zip(&applied.steps).take_while(|(a, b)| a == b).count();
        let later = Staging {
            presets: current.presets.clone().filter(|_| current.presets != applied.presets),
            steps: current.steps[shared..].to_vec(),
            ..Staging::default()
        };
        *self = Self::default();
        self.push(later);
    }
}

fn shift(from: &mut Vec<Staging>, current: &mut Staging, to: &mut Vec<Staging>) -> bool {
    from.pop().map(|staging| to.push(std::mem::replace(current, staging))).is_some()
}

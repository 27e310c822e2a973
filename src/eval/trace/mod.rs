//! Records provenance. The machine calls these hooks as it runs.

use super::commands::Searched;
use super::flow::Flow;
use super::machine::{Machine, Site};
use super::project::TargetIndex;
use super::symbols::Sym;
use super::syntax::If;
use super::value::Val;
use crate::model::{EntryType, Provenance, SearchKind};

#[derive(Default)]
pub struct Recorder<'a> {
    _values: Vec<Val<'a>>,
}

/// The innermost enclosing condition that depends on options.
#[derive(Clone, Copy, Default)]
pub struct GuardId(u32);

pub enum Comparison<'a> {
    Truth,
    /// EXISTS and its kin.
    Path,
    Matches(Val<'a>, bool),
}

impl<'a> Machine<'a> {
    /// One of the first reads of a cache entry, or of a variable that nothing has set.
    pub fn note_read(&mut self, _name: Sym) {}

    /// A normal variable was written that has a cache entry, or was read before it was ever set.
    pub fn note_shadow(&mut self, _name: Sym, _value: Val<'a>, _scope_depth: usize) {}

    /// `option`, `set(CACHE)` or a search, before it changes the entry.
    pub fn note_declaration(&mut self, _name: Sym, _ty: EntryType, _value: Val<'a>, _overwrites: bool) {}

    pub fn note_removal(&mut self, _name: Sym) {}

    pub fn note_dependent_option(&mut self, _args: &[Val<'a>]) {}

    /// A variable was read or written by a name that was computed.
    #[inline]
    pub fn note_computed_name(&mut self, _name: &[u8], _flow: Flow) {}

    /// The guard for code that runs because of `decision`.
    pub fn note_condition(&mut self, _decision: Flow) -> GuardId {
        self.context.guard
    }

    /// An `if` whose conditions depend on something, before the branch that is taken runs.
    pub fn note_branches(&mut self, _chain: &'a If, _taken: Option<usize>, _decision: Flow) {}

    pub fn note_comparison(&mut self, _subject: Val<'a>, _how: Comparison<'a>) {}

    pub fn note_relation(&mut self, _operator: Sym, _left: Val<'a>, _right: Val<'a>) {}

    pub fn note_membership(&mut self, _item: Val<'a>, _list: Val<'a>) {}

    pub fn note_iteration(&mut self, _items: &[Val<'a>]) {}

    pub fn note_consumption(&mut self, _command: &'static str, _args: &[Val<'a>]) {}

    pub fn note_error(&mut self, _site: Site, _flow: Flow) {}

    pub fn note_target(&mut self, _target: TargetIndex) {}

    pub fn note_subdirectory(&mut self, _source: &'a [u8]) {}

    pub fn note_download(&mut self, _url: &[u8]) {}

    pub fn begin_search(&mut self, _kind: SearchKind) -> usize {
        0
    }

    pub fn end_search(&mut self, _search: usize, _searched: Searched<'a>) {}

    pub fn provenance(&mut self) -> Provenance {
        Provenance::default()
    }
}

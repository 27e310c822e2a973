//! Variable scopes. Each name has one cell with its current value, and a scope only remembers
//! what it overwrote, so entering one is free and a read is one index.

use std::cell::Cell as Shared;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::journal::Brief;
use super::{Effect, Fact, Machine, Place};
use crate::eval::clock::Stamp;
use crate::eval::flow::Flow;
use crate::eval::project::DirectoryId;
use crate::eval::symbols::Sym;
use crate::eval::value::Val;

/// All that is known under one name, in one cache line.
#[derive(Clone, Default)]
#[repr(align(64))]
pub struct Cell<'a> {
    binding: Binding<'a>,
    /// Positions in the machine's cache and commands, plus one.
    pub entry: u32,
    pub command: u32,
    /// The name's own flow, once it has been read as an option or while unset.
    pub own_flow: Flow,
    past: Past,
    /// When the entry or the command was last looked at, and when the past was.
    pub meaning_seen: Shared<Stamp>,
    past_seen: Shared<Stamp>,
}

/// What has happened to a name so far, in any scope.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Past {
    pub ever_set: bool,
    /// As an option or while unset, up to a few.
    pub reads: u8,
}

/// The normal variable.
#[derive(Clone)]
pub struct Binding<'a> {
    pub value: Val<'a>,
    /// The scope and the command that wrote it.
    depth: u32,
    pub place: Place,
    pub stamp: Shared<Stamp>,
}

impl Default for Binding<'_> {
    fn default() -> Self {
        Self { value: Val::UNSET, depth: 0, place: Place::NOWHERE, stamp: Shared::default() }
    }
}

#[derive(Default)]
pub struct Variables<'a> {
    pub cells: Vec<Cell<'a>>,
    /// Those past `depth` are kept for their capacity.
    scopes: Vec<Scope<'a>>,
    depth: usize,
    directories: Vec<DirectoryVariables<'a>>,
}

#[derive(Default)]
struct Scope<'a> {
    /// The earlier binding of each name that it wrote.
    saved: Vec<(Sym, Binding<'a>)>,
    /// Set in a directory's own scope once it has a child, which keeps the values that it saw.
    parent_of: Option<DirectoryId>,
    outer_control: Flow,
}

/// Cheap to clone.
#[derive(Clone, Default)]
pub struct DirectoryVariables<'a> {
    /// What the calls between its parent and it had set when it began.
    from_calls: Option<Arc<FxHashMap<Sym, Val<'a>>>>,
    own: Arc<OwnVariables<'a>>,
}

#[derive(Clone, Default)]
struct OwnVariables<'a> {
    depth: usize,
    /// Once it has ended: what it has set.
    finals: Option<FxHashMap<Sym, Val<'a>>>,
    /// Overwritten values, each with the number of directories that it made up by then, itself included.
    history: FxHashMap<Sym, Vec<(usize, Val<'a>)>>,
}

impl<'a> Variables<'a> {
    pub fn new() -> Self {
        Self { scopes: vec![Scope::default()], directories: vec![Default::default()], ..Self::default() }
    }

    pub fn grow(&mut self, symbols: usize) {
        self.cells.resize(symbols, Cell::default());
    }

    /// The values of the names that the scopes from this depth on have written.
    fn written_in(&self, depth: usize) -> FxHashMap<Sym, Val<'a>> {
        let names = self.scopes[depth..=self.depth].iter().flat_map(|scope| &scope.saved);
        names.map(|(name, _)| (*name, self.cells[name.index()].binding.value)).collect()
    }

    pub fn of_directory(&self, id: DirectoryId) -> DirectoryVariables<'a> {
        self.directories[id].clone()
    }
}

impl<'a> Machine<'a> {
    /// For a look at the entry or the command of a name.
    #[inline]
    pub(super) fn cell(&self, name: Sym) -> &Cell<'a> {
        let cell = &self.variables.cells[name.index()];
        if self.journal.clock().is_first(cell.meaning_seen.get()) {
            self.note_cell(name);
        }
        cell
    }

    #[inline]
    pub(super) fn binding(&self, name: Sym) -> &Binding<'a> {
        let binding = &self.variables.cells[name.index()].binding;
        self.journal.see_binding(name, binding);
        binding
    }

    #[inline]
    pub(super) fn past(&self, name: Sym) -> Past {
        let cell = &self.variables.cells[name.index()];
        if self.journal.clock().is_first(cell.past_seen.get()) {
            self.journal.note_brief(&cell.past_seen, name, Brief::Past(cell.past));
        }
        cell.past
    }

    pub(super) fn set_past(&mut self, name: Sym, past: Past) {
        self.journal.cause(|| Effect::Past(name, past));
        self.variables.cells[name.index()].past = past;
    }

    /// The text of a variable or cache entry, for those who do not care where it came from.
    #[inline]
    pub fn peek_text(&self, name: Sym) -> Option<&'a [u8]> {
        let binding = &self.variables.cells[name.index()].binding;
        let Some(value) = binding.value.if_set() else { return self.peek(name).map(|value| value.text) };
        // The stamp stays, as a later read relies on more.
        self.journal.rely(binding.stamp.get(), || Fact::Text(name, value.text));
        Some(value.text)
    }

    /// Sets a variable and does nothing more.
    #[inline]
    pub(super) fn write(&mut self, name: Sym, value: Val<'a>) {
        self.write_at(name, value, self.place);
    }

    #[inline]
    pub(super) fn write_at(&mut self, name: Sym, value: Val<'a>, place: Place) {
        let Variables { cells, scopes, depth, .. } = &mut self.variables;
        let new = Binding { value, depth: *depth as u32, place, stamp: self.journal.clock().now().into() };
        let (old, depth) = (std::mem::replace(&mut cells[name.index()].binding, new), *depth);
        if scopes[depth].parent_of.is_some() {
            self.keep_for_children(depth, name, &old);
        }
        if old.depth != depth as u32 {
            self.variables.scopes[depth].saved.push((name, old));
        }
    }

    /// Writes in the enclosing scope and leaves this one as it is. False if there is none.
    pub(super) fn write_in_parent(&mut self, name: Sym, value: Val<'a>) -> bool {
        let (depth, place) = (self.variables.depth, self.place);
        let Some(parent) = depth.checked_sub(1) else { return false };
        let own = self.binding(name);
        self.write_at(name, own.value, own.place);
        let saved = self.variables.scopes[depth].saved.iter_mut().rfind(|saved| saved.0 == name);
        let new = Binding { value, depth: parent as u32, place, stamp: self.journal.clock().now().into() };
        let old = std::mem::replace(&mut saved.expect("writing saved the earlier value").1, new);
        self.keep_for_children(parent, name, &old);
        if old.depth != parent as u32 {
            self.variables.scopes[parent].saved.push((name, old));
        }
        if depth == self.variables.directories[self.directory].own.depth {
            self.journal.cause(|| Effect::InParent(self.directory, name, self.arena.one((value, place))));
        }
        true
    }

    fn keep_for_children(&mut self, depth: usize, name: Sym, old: &Binding<'a>) {
        let Variables { scopes, directories, .. } = &mut self.variables;
        let Some(id) = scopes[depth].parent_of else { return };
        self.journal.see_binding(name, old);
        let count = directories.len() - id;
        let history = Arc::make_mut(&mut directories[id].own).history.entry(name).or_default();
        if history.last().is_none_or(|(until, _)| *until < count) {
            history.push((count, old.value));
        }
    }

    /// Runs `work` in a new variable scope.
    #[inline]
    pub fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (context, variables) = (self.context, &mut self.variables);
        variables.depth += 1;
        if variables.scopes.len() == variables.depth {
            variables.scopes.push(Scope::default());
        }
        variables.scopes[variables.depth].outer_control = std::mem::take(&mut self.context.control);
        let result = work(self);
        let Variables { cells, scopes, depth, .. } = &mut self.variables;
        scopes[*depth].parent_of = None;
        for (name, binding) in scopes[*depth].saved.drain(..) {
            cells[name.index()].binding = binding;
        }
        *depth -= 1;
        self.context = context;
        result
    }

    /// 0 in the top directory's own scope.
    pub fn scope_depth(&self) -> usize {
        self.variables.depth
    }

    /// Runs `work` in the scope of a directory that was just added to the project.
    pub(super) fn directory_scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (id, depth) = (self.variables.directories.len(), self.variables.depth + 1);
        self.add_variables(
            DirectoryVariables {
                from_calls: None,
                own: Arc::new(OwnVariables { depth, ..Default::default() }),
            },
            true,
        );
        self.scoped(|m| {
            let result = work(m);
            let finals = m.variables.written_in(depth);
            Arc::make_mut(&mut m.variables.directories[id].own).finals = Some(finals);
            result
        })
    }

    /// Due for each new directory, whether it is a child of the current one or lies deeper.
    pub(super) fn add_variables(&mut self, mut variables: DirectoryVariables<'a>, is_child: bool) {
        if is_child {
            let depth = self.variables.directories[self.directory].own.depth;
            self.variables.scopes[depth].parent_of = Some(self.directory);
            variables.from_calls =
                (depth < self.variables.depth).then(|| Arc::new(self.variables.written_in(depth + 1)));
        }
        self.variables.directories.push(variables);
    }

    /// The conditions under which the current scope was entered, within the one around it.
    pub(super) fn outer_control(&self) -> Flow {
        let Variables { scopes, directories, depth, .. } = &self.variables;
        let flow = scopes[*depth].outer_control;
        if *depth == directories[self.directory].own.depth {
            // It is the parent's own doing.
            let parent = self.project.directories[self.directory].parent.unwrap_or(0);
            self.journal.rely(Stamp::start_of(parent), || Fact::Control(flow));
        }
        flow
    }

    /// A variable as a directory sees it now, or saw it at its end; the cache included.
    pub fn variable_in(&self, directory: DirectoryId, name: Sym) -> Option<Val<'a>> {
        self.journal.spoil();
        let Variables { cells, scopes, directories, depth } = &self.variables;
        let (mut id, mut child, current) = (directory, usize::MAX, cells[name.index()].binding.value);
        let normal = loop {
            let DirectoryVariables { from_calls, own: seen } = &directories[id];
            let mut history = seen.history.get(&name).into_iter().flatten();
            if let Some((_, value)) = history.find(|(until, _)| id + until > child) {
                break *value;
            }
            match (
                seen.finals
                    .as_ref()
                    .map(|finals| finals.get(&name).or_else(|| from_calls.as_ref()?.get(&name))),
                self.project.directories[id].parent,
            ) {
                (Some(Some(value)), _) => break *value,
                (Some(None), Some(parent)) => (id, child) = (parent, id),
                _ if id == self.directory && id == directory => break current,
                _ => {
                    let mut inner = scopes[seen.depth + 1..=*depth].iter().flat_map(|scope| &scope.saved);
                    break inner.find(|saved| saved.0 == name).map_or(current, |saved| saved.1.value);
                }
            }
        };
        normal.if_set().or_else(|| self.entry(name)?.value.if_set())
    }
}

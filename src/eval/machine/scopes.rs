//! Variable scopes. Each name has one cell with its current value, and a scope only remembers
//! what it overwrote, so entering one is free and a read is one index.

use rustc_hash::FxHashMap;

use super::{Machine, Place};
use crate::eval::flow::Flow;
use crate::eval::project::DirectoryId;
use crate::eval::symbols::Sym;
use crate::eval::value::Val;

/// All that is known under one name, in one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Cell<'a> {
    /// The normal variable.
    pub value: Val<'a>,
    /// The scope that wrote `value`.
    depth: u32,
    /// Positions in the machine's cache and commands, plus one.
    pub entry: u32,
    pub command: u32,
    /// The name's own flow, once it has been read as an option or while unset.
    pub own_flow: Flow,
    pub reads: u8,
    pub ever_set: bool,
    pub last_set: Place,
}

impl Cell<'_> {
    const EMPTY: Self = Self {
        value: Val::UNSET,
        depth: 0,
        entry: 0,
        command: 0,
        own_flow: Flow::NONE,
        reads: 0,
        ever_set: false,
        last_set: Place::NOWHERE,
    };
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
    /// The earlier value and depth of each name that it wrote.
    saved: Vec<(Sym, Val<'a>, u32)>,
    /// Set in a directory's own scope once it has a child, which keeps the values that it saw.
    parent_of: Option<DirectoryId>,
    outer_control: Flow,
}

#[derive(Default)]
struct DirectoryVariables<'a> {
    depth: usize,
    /// Once it has ended: how its variables differ from its parent's.
    finals: Option<FxHashMap<Sym, Val<'a>>>,
    /// Overwritten values, each with the number of directories that existed by then.
    history: FxHashMap<Sym, Vec<(usize, Val<'a>)>>,
}

impl<'a> Variables<'a> {
    pub fn new() -> Self {
        Self {
            scopes: vec![Scope::default()],
            directories: vec![DirectoryVariables::default()],
            ..Self::default()
        }
    }

    pub fn grow(&mut self, symbols: usize) {
        self.cells.resize(symbols, Cell::EMPTY);
    }

    #[inline]
    pub fn write(&mut self, name: Sym, value: Val<'a>) {
        let (cell, scope) = (&mut self.cells[name.index()], &mut self.scopes[self.depth]);
        let old = std::mem::replace(&mut cell.value, value);
        if cell.depth != self.depth as u32 {
            scope.saved.push((name, old, cell.depth));
            cell.depth = self.depth as u32;
        }
        if let Some(directory) = scope.parent_of {
            self.keep_for_children(directory, name, old);
        }
    }

    /// Writes in the enclosing scope and leaves this one as it is. False if there is none.
    pub fn write_in_parent(&mut self, name: Sym, value: Val<'a>) -> bool {
        let Some(parent) = self.depth.checked_sub(1) else { return false };
        self.write(name, self.cells[name.index()].value);
        let saved = self.scopes[self.depth].saved.iter_mut().rfind(|saved| saved.0 == name);
        let saved = saved.expect("writing saved the earlier value");
        let old = std::mem::replace(saved, (name, value, parent as u32));
        if old.2 != parent as u32 {
            self.scopes[parent].saved.push(old);
        }
        if let Some(directory) = self.scopes[parent].parent_of {
            self.keep_for_children(directory, name, old.1);
        }
        true
    }

    fn keep_for_children(&mut self, directory: DirectoryId, name: Sym, old: Val<'a>) {
        let count = self.directories.len();
        let history = self.directories[directory].history.entry(name).or_default();
        if history.last().is_none_or(|(until, _)| *until < count) {
            history.push((count, old));
        }
    }

    pub fn outer_control(&self) -> Flow {
        self.scopes[self.depth].outer_control
    }
}

impl<'a> Machine<'a> {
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
        for (name, value, depth) in scopes[*depth].saved.drain(..) {
            let cell = &mut cells[name.index()];
            (cell.value, cell.depth) = (value, depth);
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
        let parent_depth = self.variables.directories[self.directory].depth;
        self.variables.scopes[parent_depth].parent_of = Some(self.directory);
        self.scoped(|m| {
            let (id, depth) = (m.variables.directories.len(), m.variables.depth);
            m.variables.directories.push(DirectoryVariables { depth, ..Default::default() });
            let result = work(m);
            let Variables { cells, scopes, directories, .. } = &mut m.variables;
            let written = scopes[parent_depth + 1..=depth].iter().flat_map(|scope| &scope.saved);
            directories[id].finals =
                Some(written.map(|(name, ..)| (*name, cells[name.index()].value)).collect());
            result
        })
    }

    /// A variable as a directory sees it now, or saw it at its end; the cache included.
    pub fn variable_in(&self, directory: DirectoryId, name: Sym) -> Option<Val<'a>> {
        let Variables { cells, scopes, directories, depth } = &self.variables;
        let (mut id, mut child) = (directory, usize::MAX);
        let normal = loop {
            let seen = &directories[id];
            let mut history = seen.history.get(&name).into_iter().flatten();
            if let Some((_, value)) = history.find(|(until, _)| *until > child) {
                break *value;
            }
            match (seen.finals.as_ref().map(|finals| finals.get(&name)), self.project.directories[id].parent)
            {
                (Some(Some(value)), _) => break *value,
                (Some(None), Some(parent)) => (id, child) = (parent, id),
                _ if id == self.directory && id == directory => break cells[name.index()].value,
                _ => {
                    let mut inner = scopes[seen.depth + 1..=*depth].iter().flat_map(|scope| &scope.saved);
                    break inner
                        .find(|saved| saved.0 == name)
                        .map_or(cells[name.index()].value, |saved| saved.1);
                }
            }
        };
        normal.if_set().or_else(|| self.entry(name)?.value.if_set())
    }
}

//! Reading and writing variables by name.

use super::scopes::Past;
use super::{Fact, Machine, Place};
use crate::eval::clock::Stamp;
use crate::eval::flow::Flow;
use crate::eval::symbols::{Spelling, Sym, is_identifier};
use crate::eval::value::Val;
use crate::model::{Level, is_on};

/// How many reads of an option are recorded.
const RECORDED_READS: u8 = 6;

/// What a name counts for towards the memory limit: its cell, its text, and tables that double.
const NAME_COST: usize = 600;

/// Anything that can name a variable, target or property.
pub trait Name {
    fn symbol(self, m: &mut Machine<'_>) -> Sym;

    /// The same, for a name that is about to be written to.
    #[inline]
    fn destination(self, m: &mut Machine<'_>) -> Sym
    where
        Self: Sized,
    {
        self.symbol(m)
    }
}

impl Name for Sym {
    #[inline]
    fn symbol(self, _: &mut Machine<'_>) -> Sym {
        self
    }
}

impl Name for &[u8] {
    #[inline]
    fn symbol(self, m: &mut Machine<'_>) -> Sym {
        m.memory.symbols.find(self).unwrap_or_else(|| {
            let name = m.memory.symbols.intern(self);
            m.make_room();
            name
        })
    }
}

impl Name for &str {
    fn symbol(self, m: &mut Machine<'_>) -> Sym {
        self.as_bytes().symbol(m)
    }
}

impl Name for &String {
    fn symbol(self, m: &mut Machine<'_>) -> Sym {
        self.as_bytes().symbol(m)
    }
}

impl Name for Val<'_> {
    #[inline]
    fn symbol(self, m: &mut Machine<'_>) -> Sym {
        Val::symbol(self).unwrap_or_else(|| self.text.symbol(m))
    }

    #[inline]
    fn destination(self, m: &mut Machine<'_>) -> Sym {
        if !self.flow.is_none() {
            // Nothing tells which variable really changes.
            m.taint(self.flow);
            let (text, flow) = (self.text, self.flow);
            m.note_computed_name(text, flow);
        }
        Name::symbol(self, m)
    }
}

impl<'a> Machine<'a> {
    #[inline]
    pub fn symbol(&mut self, name: impl Name) -> Sym {
        name.symbol(self)
    }

    /// The symbol of a name that is made of several parts.
    pub fn compose(&mut self, parts: &[&[u8]]) -> Sym {
        let start = self.scratch.len();
        parts.iter().for_each(|part| self.scratch.extend_from_slice(part));
        let name = self.memory.symbols.intern(&self.scratch[start..]);
        self.scratch.truncate(start);
        self.make_room();
        name
    }

    /// The symbol of a text that may or may not be a name. Paths and the like get none.
    #[inline]
    pub fn known_symbol(&mut self, text: Val<'_>) -> Option<Sym> {
        // Whether such a text has a symbol depends on earlier evaluations, so that must not count.
        let is_name = |m: &Self, name| m.memory.symbols.spelling(name) != Spelling::Odd || m.is_in_use(name);
        text.symbol().or_else(|| match self.memory.symbols.find(&text) {
            None if is_identifier(&text) => Some(self.symbol(text.text)),
            None => self.unnamed(&text),
            found => found.filter(|name| is_name(self, *name)),
        })
    }

    /// The symbol of a text if it has one. Nothing goes by a name that has none.
    #[inline]
    pub fn find_symbol(&self, text: &[u8]) -> Option<Sym> {
        self.memory.symbols.find(text).or_else(|| self.unnamed(text))
    }

    #[inline]
    fn unnamed(&self, text: &[u8]) -> Option<Sym> {
        self.journal.rely(Stamp::default(), || Fact::Unnamed(self.arena.copy(text)));
        None
    }

    pub(super) fn is_in_use(&self, name: Sym) -> bool {
        self.entry(name).is_some() || self.normal(name).is_some() || self.normal_doubt(name).is_unknown()
    }

    /// Gives each symbol a cell. Due after anything that interns without the machine.
    #[inline]
    pub fn make_room(&mut self) {
        if self.variables.cells.len() < self.memory.symbols.count() {
            let added = self.memory.symbols.count() - self.variables.cells.len();
            // Names from earlier evaluations come all at once, and are not this one's doing.
            if !self.variables.cells.is_empty() {
                self.work.add_memory(added * NAME_COST);
            }
            self.variables.grow(self.memory.symbols.count());
        }
    }

    pub fn name(&self, name: Sym) -> Val<'a> {
        self.arena.text(self.memory.symbols.name(name))
    }

    /// What `${name}` gives, or [`Val::UNSET`]. The caller takes care of its flow.
    #[inline]
    pub fn read(&mut self, name: Sym) -> Val<'a> {
        let value = self.binding(name).value;
        if value.if_set().is_some() || (self.cell(name).entry == 0 && self.was_ever_set(name)) {
            self.work.add_bytes(value.len());
            value
        } else {
            let below = self.read_cache(name);
            below.with_flow(self.flows.join(below.flow, value.flow.doubt()))
        }
    }

    /// What `$CACHE{name}` gives, or [`Val::UNSET`].
    pub fn read_cache(&mut self, name: Sym) -> Val<'a> {
        let (value, is_input) = match self.entry(name) {
            Some(entry) => (entry.value, entry.is_shown()),
            None => (Val::UNSET, !self.was_ever_set(name)),
        };
        self.work.add_bytes(value.len());
        if !is_input {
            return value;
        }
        let (tracks_data, cell) = (self.tracks_data(name), &mut self.variables.cells[name.index()]);
        if cell.own_flow.is_none() {
            cell.own_flow = self.flows.variable(name);
        }
        let own = if tracks_data { cell.own_flow } else { cell.own_flow.as_control() };
        let flow = self.flows.join(own, value.flow.doubt());
        let past = self.past(name);
        if past.reads < RECORDED_READS {
            self.set_past(name, Past { reads: past.reads + 1, ..past });
            self.note_read(name);
        }
        value.with_flow(flow)
    }

    /// A variable or cache entry, read on behalf of the running command.
    #[inline]
    pub fn get(&mut self, name: impl Name) -> Option<Val<'a>> {
        let name = name.symbol(self);
        let value = self.read(name);
        self.absorb(value.flow);
        value.if_set()
    }

    /// As [`Self::get`], with the empty text for an unset variable.
    #[inline]
    pub fn text(&mut self, name: impl Name) -> Val<'a> {
        self.get(name).unwrap_or_default()
    }

    pub fn is_on(&mut self, name: impl Name) -> bool {
        is_on(&self.text(name))
    }

    /// The items of a list variable that are not empty.
    pub fn items(&mut self, name: impl Name) -> Vec<Val<'a>> {
        self.arena.items(self.text(name)).collect()
    }

    /// A variable or cache entry, with no trace left of the read.
    #[inline]
    pub fn peek(&self, name: Sym) -> Option<Val<'a>> {
        self.normal(name).or_else(|| self.entry(name)?.value.if_set())
    }

    /// The normal variable alone.
    #[inline]
    pub fn normal(&self, name: Sym) -> Option<Val<'a>> {
        self.binding(name).value.if_set()
    }

    /// The unknowns behind whether, and to what, the normal variable is set.
    pub fn normal_doubt(&self, name: Sym) -> Flow {
        self.binding(name).value.flow.doubt()
    }

    /// Whether code has set or unset a normal variable of this name, in any scope.
    pub fn was_ever_set(&self, name: Sym) -> bool {
        self.past(name).ever_set
    }

    /// Where the normal variable got its value.
    pub fn set_at(&self, name: Sym) -> Place {
        self.journal.spoil();
        self.binding(name).place
    }

    /// Names that are set now, as normal variables or in the cache.
    pub fn defined_names(&self) -> impl Iterator<Item = Sym> {
        self.journal.spoil();
        (0..self.variables.cells.len() as u32).map(Sym).filter(|name| self.peek(*name).is_some())
    }

    /// Sets a variable to a copy of `text`, as a result of the running command.
    #[inline]
    pub fn set(&mut self, name: impl Name, text: impl AsRef<[u8]>) {
        self.assign(name, self.arena.text(text));
    }

    /// Sets a variable as a result of the running command.
    #[inline]
    pub fn assign(&mut self, name: impl Name, value: Val<'a>) {
        self.bind(name, value.with_flow(self.flow));
    }

    pub fn set_bool(&mut self, name: impl Name, holds: bool) {
        self.assign(name, Val::word(if holds { "1" } else { "0" }));
    }

    pub fn unset(&mut self, name: impl Name) {
        self.assign(name, Val::UNSET);
    }

    /// Sets a variable to a value that brings its own flow.
    #[inline]
    pub fn bind(&mut self, name: impl Name, value: Val<'a>) {
        let name = name.destination(self);
        let value = value.with_flow(self.flows.join(value.flow, self.context.control));
        self.write(name, value);
        self.note_write(name, value, self.scope_depth());
    }

    /// `set(... PARENT_SCOPE)`; [`Val::UNSET`] unsets.
    pub fn bind_in_parent(&mut self, name: impl Name, value: Val<'a>) {
        let name = name.destination(self);
        let control = self.flows.join(self.context.control, self.outer_control());
        let value = value.with_flow(self.flows.join(value.flow, control));
        if self.write_in_parent(name, value) {
            self.note_write(name, value, self.scope_depth() - 1);
        } else {
            let text = format!("cannot set {} in a parent scope: there is none", self.name(name));
            self.message(Level::AuthorWarning, text, "set");
        }
    }

    #[inline]
    fn note_write(&mut self, name: Sym, value: Val<'a>, depth: usize) {
        let Past { ever_set, reads } = self.past(name);
        if !ever_set {
            self.set_past(name, Past { ever_set: true, reads });
        }
        if self.cell(name).entry != 0 || (!ever_set && reads > 0) {
            self.note_shadow(name, value, depth);
        }
    }

    /// Marks a variable, keeping its value, as possibly changed by code that was not run.
    pub fn cast_doubt(&mut self, name: Sym, doubt: Flow, in_parent: bool) {
        let value = self.binding(name).value;
        if in_parent {
            self.write_in_parent(name, value.with_flow(doubt));
        } else {
            let flow = self.flows.join(value.flow, doubt);
            self.write(name, value.with_flow(flow));
        }
    }

    pub fn env(&mut self, name: &[u8]) -> Option<Val<'a>> {
        self.world.env(name).map(|value| self.arena.text(value))
    }
}

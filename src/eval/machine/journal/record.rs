//! Writes the journal.

use std::cell::Cell;

use super::{Brief, Effect, Entrance, Fact, Journal, Kept, Key, Mark, Recording};
use crate::eval::clock::{Clock, Stamp};
use crate::eval::machine::scopes::Binding;
use crate::eval::machine::{CacheEntry, Machine, Step};
use crate::eval::project::{Directory, DirectoryId};
use crate::eval::symbols::Sym;
use crate::eval::value::Val;

impl<'a> Journal<'a> {
    /// Notes a fact that holds from `before` on, if that is before the start of the directory.
    #[inline]
    pub fn rely(&self, before: Stamp, fact: impl FnOnce() -> Fact<'a>) {
        if self.clock().is_first(before) {
            let fact = fact();
            self.recording.borrow_mut().facts.push((before, fact));
        }
    }

    /// Notes a fact, unless the directory has touched its key before.
    #[inline]
    pub fn rely_once(&self, key: Key, fact: impl FnOnce() -> Fact<'a>) {
        if self.is_watching() {
            self.rely(self.touch(key), fact);
        }
    }

    /// Gives the stamp that the key had.
    pub fn touch(&self, key: Key) -> Stamp {
        self.stamps.borrow_mut().insert(key, self.clock().now()).unwrap_or_default()
    }

    /// A directory does not rely on a list that it only adds to.
    pub fn note_append(&mut self, key: Key, old: Val<'a>) {
        let now = self.clock().now();
        self.appended.entry(key).or_default().push((now, old));
    }

    /// Notes the read of a list that has held `value` since `made` at the earliest. Each of the `open`
    /// directories that has added to it relies on what it held before that.
    pub fn rely_on_list(
        &self,
        key: Key,
        made: Stamp,
        open: impl Iterator<Item = DirectoryId>,
        value: Val<'a>,
        fact: impl Fn(Val<'a>) -> Fact<'a>,
    ) {
        let before = self.touch(key).max(made);
        let appends = self.appended.get(&key).map_or(&[][..], Vec::as_slice);
        for id in open.filter(|id| before < Stamp::start_of(*id)) {
            if let Some((_, old)) = appends.get(appends.partition_point(|(at, _)| *at < Stamp::start_of(id)))
            {
                self.own_facts.borrow_mut().entry(id).or_default().push(fact(*old));
            }
        }
        self.rely(appends.last().map_or(before, |(at, _)| before.max(*at)), || fact(value));
    }

    #[inline]
    pub fn cause(&self, effect: impl FnOnce() -> Effect<'a>) {
        if self.is_watching() {
            let effect = effect();
            self.recording.borrow_mut().effects.push(effect);
        }
    }

    /// Due before a binding's value is used.
    #[inline]
    pub(in crate::eval::machine) fn see_binding(&self, name: Sym, binding: &Binding<'a>) {
        if self.clock().is_first(binding.stamp.get()) {
            self.note_binding(name, binding);
        }
    }

    #[cold]
    fn note_binding(&self, name: Sym, binding: &Binding<'a>) {
        match binding.value {
            value if value == Val::UNSET => self.note_brief(&binding.stamp, name, Brief::Unset),
            value => self.rely(binding.stamp.replace(self.clock().now()), || Fact::Variable(name, value)),
        }
    }

    #[cold]
    pub(in crate::eval::machine) fn note_brief(&self, stamp: &Cell<Stamp>, name: Sym, brief: Brief) {
        self.recording.borrow_mut().briefs.push((stamp.replace(self.clock().now()), name, brief));
    }

    /// Due before a cache entry is changed.
    pub(in crate::eval::machine) fn note_entry_change(&mut self, name: Sym) {
        if self.is_watching() && self.unsaved.last() != Some(&name) {
            self.unsaved.push(name);
        }
    }
}

impl<'a> Machine<'a> {
    /// Notes the cache entry and the command of a name.
    #[cold]
    pub(in crate::eval::machine) fn note_cell(&self, name: Sym) {
        let cell = &self.variables.cells[name.index()];
        let (before, has_entry, has_command) = (cell.meaning_seen.get(), cell.entry != 0, cell.command != 0);
        self.journal.note_brief(&cell.meaning_seen, name, Brief::Meaning { has_entry, has_command });
        if let Some(entry) = self.entry(name) {
            self.journal.rely(before, || Fact::Entry(self.copy_of(entry)));
        }
        if let Some(command) = self.command(name) {
            self.journal.rely(before, || Fact::Command(name, command));
        }
    }

    fn copy_of(&self, entry: &CacheEntry<'a>) -> &'a CacheEntry<'a> {
        let mut copies = self.journal.copies.borrow_mut();
        let known = copies.get(&entry.name).copied().filter(|copy| *copy == entry);
        known.unwrap_or_else(|| *copies.entry(entry.name).insert_entry(self.arena.one(*entry)).get())
    }

    pub(super) fn entrance(&mut self, directory: &Directory<'a>) -> Entrance<'a> {
        Entrance {
            source: directory.source,
            properties: directory.properties.clone(),
            common: self.project.common.clone(),
            doubts: self.world.doubts(),
            policies: self.policies(),
            site: self.here(),
            doubt: self.context.doubt,
            depths: [self.depth, self.nesting, self.scope_depth()],
        }
    }

    /// Has `run` add and run a directory, and keeps what that did if the evaluation is being recorded.
    pub(in crate::eval::machine) fn recorded(
        &mut self,
        directory: Directory<'a>,
        run: impl FnOnce(&mut Self, Directory<'a>) -> Step,
    ) -> Step {
        if !self.journal.is_recording {
            return run(self, directory);
        }
        let (entrance, guard, start) = (self.entrance(&directory), self.context.guard, self.mark());
        let (id, outer) = (start.directories, self.journal.clock());
        self.set_clock(Clock::watching(id));
        if self.is_searching() {
            self.journal.spoil();
        }
        let result = run(self, directory);
        if result.is_err() {
            self.journal.spoil();
        }
        let (end, own_facts) =
            (self.mark(), self.journal.own_facts.get_mut().remove(&id).unwrap_or_default());
        if self.journal.is_watching() {
            let (directory, variables) =
                (self.project.directories[id].clone(), self.variables.of_directory(id));
            self.keep(id, Kept { entrance, own_facts, guard, stretch: start..end, directory, variables });
        }
        self.set_clock(self.journal.clock().back_to(outer));
        result
    }

    fn keep(&mut self, id: DirectoryId, kept: Kept<'a>) {
        let Recording { targets, by_binary, directories, .. } = self.journal.recording.get_mut();
        targets.extend(
            kept.directory.targets.iter().map(|index| (*index, self.project.targets[*index].clone())),
        );
        by_binary.insert(kept.directory.binary, id);
        directories.insert(id, kept);
    }

    fn set_clock(&mut self, clock: Clock) {
        self.journal.clock.set(clock);
        self.world.set_clock(clock);
    }

    /// Brings the logs up to date.
    fn mark(&mut self) -> Mark {
        let (trail, is_whole) = self.world.mark_trail();
        if !is_whole {
            self.journal.spoil();
        }
        for name in std::mem::take(&mut self.journal.unsaved) {
            let entry = self.entry(name).expect("an entry is never taken out");
            self.journal.cause(|| Effect::Entry(self.copy_of(entry)));
        }
        let recording = self.journal.recording.get_mut();
        Mark {
            briefs: recording.briefs.len(),
            facts: recording.facts.len(),
            effects: recording.effects.len(),
            trail,
            directories: self.project.directories.len(),
            targets: self.project.targets.len(),
            rules: self.project.rules.len(),
            messages: self.report.messages.len(),
            searches: self.recorder.searches.len(),
            work: self.work,
        }
    }

    pub fn start_recording(&mut self) {
        // Growing by steps would leave twice the memory in use. Only the pages that are written cost anything.
        const ROOM: usize = 1 << 20;
        let recording = self.journal.recording.get_mut();
        recording.briefs.reserve(ROOM);
        recording.facts.reserve(ROOM / 2);
        recording.effects.reserve(ROOM / 2);
        self.journal.is_recording = true;
    }

    /// Ends the recording. The machine can give no answer after this.
    pub fn take_recording(&mut self) -> Recording<'a> {
        Recording {
            trail: self.world.take_trail(),
            rules: std::mem::take(&mut self.project.rules),
            messages: std::mem::take(&mut self.report.messages),
            searches: std::mem::take(&mut self.recorder.searches),
            ..self.journal.recording.take()
        }
    }
}

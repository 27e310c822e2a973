//! What the recorder learns of variables and branches, as notes that the journal can keep and repeat.

use std::sync::atomic::Ordering::Relaxed;

use super::uses::{Appetite, How};
use super::{DependentRecord, GuardId, OVERRIDES, Origin, Record, Texts};
use crate::eval::flow::Flow;
use crate::eval::machine::{Body, Effect, Fact, Key, Machine, Place};
use crate::eval::project::DirectoryId;
use crate::eval::symbols::Sym;
use crate::eval::syntax::If;
use crate::eval::value::Val;
use crate::model::OverrideKind;

#[derive(Clone, Copy)]
pub struct Note<'a>(Event<'a>);

#[derive(Clone, Copy)]
pub(super) enum Event<'a> {
    Read(Sym, Place),
    /// With the text that was used, and the variable's value.
    Use(Sym, How<'a>, &'a [u8], Place, &'a [u8]),
    Declaration(Sym, Val<'a>, Origin, DirectoryId),
    /// With its help, default and condition.
    Dependent(Sym, Origin, &'a [Val<'a>; 3]),
    /// A dependent option is given this value because of a decision.
    Hidden(Sym, Val<'a>, Flow),
    Override(Sym, OverrideKind, Val<'a>, Origin),
    Assigned(Sym),
    Check(Sym, Texts<'a>, Texts<'a>),
    Subdirectory(&'a [u8], Origin),
    File(Body<'a>),
    Peeked(&'a If),
}

/// All that the hooks go by of a variable's record.
#[derive(Clone, Copy, PartialEq)]
pub struct Summary<'a> {
    pub(super) is_declared: bool,
    pub(super) has_default: bool,
    pub(super) is_dependent: bool,
    pub(super) overrides: u8,
    pub(super) appetite: Appetite<'a>,
}

impl<'a> Machine<'a> {
    #[inline]
    pub fn summary(&self, name: Sym) -> Option<Summary<'a>> {
        let summary = self.recorder.records.get(&name).map(|record| Summary {
            is_declared: record.declaration.is_some(),
            has_default: record.declaration.is_some_and(|(default, ..)| !default.is_empty()),
            is_dependent: record.dependent.is_some(),
            overrides: record.overrides.len() as u8,
            appetite: record.uses.appetite.rounded(),
        });
        self.journal
            .rely_once(Key::Record(name), || Fact::Record(name, summary.map(|it| self.arena.one(it))));
        summary
    }

    pub fn has_noted_check(&self, name: Sym) -> bool {
        let is_noted = self.recorder.checks.contains_key(&name);
        self.journal.rely_once(Key::Check(name), || Fact::Check(name, is_noted));
        is_noted
    }

    #[inline]
    pub fn has_peeked_into(&self, chain: &'a If) -> bool {
        let is_peeked = chain.peeked_in.load(Relaxed) == self.memory.runs;
        self.journal
            .rely_once(Key::Branches(std::ptr::from_ref(chain).addr()), || Fact::Branches(chain, is_peeked));
        is_peeked
    }

    #[inline]
    pub(super) fn tell(&mut self, event: Event<'a>) {
        self.journal.cause(|| Effect::Note(self.arena.one(Note(event))));
        self.apply(event);
    }

    /// Takes a note of another evaluation, whose directories and outer conditions were others.
    pub fn repeat_note(
        &mut self,
        note: &Note<'a>,
        directory: impl Fn(DirectoryId) -> DirectoryId,
        guards: [GuardId; 2],
    ) {
        let mut event = note.0;
        if let Event::Declaration(.., id) = &mut event {
            *id = directory(*id);
        }
        if let Event::Declaration(_, _, origin, _)
        | Event::Dependent(_, origin, _)
        | Event::Override(.., origin)
        | Event::Subdirectory(_, origin) = &mut event
        {
            origin.guard = self.regraft(origin.guard, guards);
        }
        self.apply(event);
    }

    fn apply(&mut self, event: Event<'a>) {
        match event {
            Event::Read(name, place) => {
                let reads = &mut self.record(name).reads;
                reads.extend((!reads.contains(&place)).then_some(place));
            }
            Event::Use(name, how, subject, place, value) => {
                let arena = self.arena;
                self.record(name).uses.add(arena, how, subject, place, value)
            }
            Event::Declaration(name, value, origin, id) => {
                self.record(name).declaration = Some((value, origin, id))
            }
            Event::Dependent(name, origin, &[help, default, condition]) => {
                self.record(name).dependent =
                    Some(DependentRecord { help, default, condition, forced: None, origin })
            }
            Event::Hidden(name, value, decision) => {
                if let Some(dependent) = self.record(name).dependent {
                    let origin =
                        Origin { flow: self.flows.join(dependent.origin.flow, decision), ..dependent.origin };
                    self.record(name).dependent =
                        Some(DependentRecord { forced: Some(value), origin, ..dependent });
                }
            }
            Event::Override(name, kind, value, origin) => {
                let overrides = &mut self.record(name).overrides;
                overrides.truncate(OVERRIDES.into());
                overrides.push((kind, value, origin));
            }
            Event::Assigned(name) => drop(self.recorder.assigned.insert(name)),
            Event::Check(name, required, general) => {
                self.recorder.checks.insert(name, (required, general));
            }
            Event::Subdirectory(source, origin) => self.recorder.subdirectories.push((source, origin)),
            Event::File(body) => {
                if self.recorder.peeked.insert(body.as_ptr().addr()) {
                    self.note_assignments(body, &[]);
                }
            }
            Event::Peeked(chain) => chain.peeked_in.store(self.memory.runs, Relaxed),
        }
    }

    fn record(&mut self, name: Sym) -> &mut Record<'a> {
        if self.journal.is_watching() {
            // What the record is later on rests on what it was.
            self.summary(name);
        }
        self.recorder.records.entry(name).or_default()
    }
}

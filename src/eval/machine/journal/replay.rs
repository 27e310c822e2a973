//! Repeats what a directory did in the recorded evaluation, if it would do the same now.

use super::{Brief, Effect, Fact, Foreign, Kept, Mark, Recording};
use crate::eval::clock::Stamp;
use crate::eval::machine::{Machine, Step};
use crate::eval::project::{Directory, DirectoryId, Named, Owner, Rule, TargetIndex};
use crate::eval::symbols::Sym;
use crate::eval::trace::GuardId;
use crate::eval::value::Val;

/// From the numbers of the recorded evaluation to those of this one, for what a stretch has made.
#[derive(Clone, Copy)]
struct Shift {
    from: Mark,
    directories: usize,
    targets: usize,
    /// Of the conditions around the stretch, then and now.
    guards: [GuardId; 2],
}

impl Shift {
    fn directory(&self, id: DirectoryId) -> DirectoryId {
        id - self.from.directories + self.directories
    }

    fn target(&self, index: TargetIndex) -> TargetIndex {
        index - self.from.targets + self.targets
    }

    fn named(&self, named: Named) -> Named {
        Named { target: self.target(named.target), ..named }
    }
}

impl<'a> Machine<'a> {
    /// Adds a directory and all under it as they were recorded. `None` if they have to be run.
    pub(in crate::eval::machine) fn replay(&mut self, directory: &Directory<'a>) -> Option<Step> {
        let recording = self.recording.filter(|_| !self.is_searching())?;
        let kept = &recording.directories[recording.by_binary.get(directory.binary)?];
        (kept.entrance == self.entrance(directory) && self.sees_the_same(recording, kept))
            .then(|| self.repeat(recording, kept))
    }

    fn sees_the_same(&mut self, recording: &'a Recording<'a>, kept: &Kept<'a>) -> bool {
        let (from, to) = (kept.stretch.start, kept.stretch.end);
        // What was touched later than this has been checked already, or is the stretch's own doing.
        let start = Stamp::start_of(from.directories);
        let mut facts = recording.facts[from.facts..to.facts].iter().filter(|(before, _)| *before < start);
        let mut briefs =
            recording.briefs[from.briefs..to.briefs].iter().filter(|(before, ..)| *before < start);
        kept.own_facts.iter().all(|fact| self.holds(fact))
            && facts.all(|(_, fact)| self.holds(fact))
            && briefs.all(|&(_, name, brief)| self.fits(name, brief))
            // Last, as it also makes the changes.
            && self.world.repeat(&recording.trail, from.trail..to.trail, start)
    }

    #[inline]
    fn fits(&self, name: Sym, brief: Brief) -> bool {
        match brief {
            Brief::Meaning { has_entry, has_command } => {
                (self.cell(name).entry != 0, self.cell(name).command != 0) == (has_entry, has_command)
            }
            Brief::Past(past) => self.past(name) == past,
            Brief::Unset => self.binding(name).value == Val::UNSET,
        }
    }

    fn holds(&self, fact: &Fact<'a>) -> bool {
        match *fact {
            Fact::Variable(name, value) => self.binding(name).value == value,
            Fact::Text(name, text) => self.normal(name).is_some_and(|value| value.text == text),
            Fact::Entry(entry) => self.entry(entry.name) == Some(entry),
            Fact::Command(name, command) => self.command(name) == Some(command),
            Fact::Unnamed(text) => self.memory.symbols.find(text).is_none_or(|name| self.means_nothing(name)),
            Fact::Target(name, meanings) => self.meanings(name) == *meanings,
            Fact::Property(target, name, value) => {
                self.owner_named(target).is_some_and(|owner| self.project.property(owner, name) == *value)
            }
            Fact::Control(flow) => self.context.control == flow,
            Fact::FreeBinary(path) => !self.project.is_binary_directory(path),
            Fact::Record(name, summary) => self.summary(name).as_ref() == summary,
            Fact::Check(name, is_noted) => self.has_noted_check(name) == is_noted,
            Fact::Branches(chain, is_peeked) => self.has_peeked_into(chain) == is_peeked,
        }
    }

    fn means_nothing(&self, name: Sym) -> bool {
        !self.is_in_use(name)
            && !self.was_ever_set(name)
            && self.summary(name).is_none()
            && self.meanings(name) == [None, None]
    }

    fn owner_named(&self, target: Option<Sym>) -> Option<Owner<'a>> {
        let Some(name) = target else { return Some(Owner::Global) };
        Some(Owner::Target(self.project.lookup(name, self.directory)?.target))
    }

    fn repeat(&mut self, recording: &'a Recording<'a>, kept: &Kept<'a>) -> Step {
        let (from, to) = (kept.stretch.start, kept.stretch.end);
        let (directories, targets) = (self.project.directories.len(), self.project.targets.len());
        let shift = Shift { from, directories, targets, guards: [kept.guard, self.context.guard] };
        self.project.directories[self.directory].children.push(shift.directories);
        (from.directories..to.directories)
            .for_each(|id| self.repeat_directory(&recording.directories[&id], shift));
        for index in from.targets..to.targets {
            let mut target = recording.targets[&index].clone();
            (target.directory, target.guard) =
                (shift.directory(target.directory), self.regraft(target.guard, shift.guards));
            target.spans.iter_mut().for_each(|span| span.directory = target.directory as u32);
            self.project.targets.push(target);
        }
        let rules = recording.rules[from.rules..to.rules].iter();
        self.project
            .rules
            .extend(rules.map(|rule| Rule { directory: shift.directory(rule.directory), ..*rule }));
        self.report.messages.extend_from_slice(&recording.messages[from.messages..to.messages]);
        self.repeat_searches(&recording.searches, from.searches..to.searches, shift.guards);
        self.reused_directories += to.directories - from.directories;
        self.work.repeat(from.work, to.work);
        recording.effects[from.effects..to.effects]
            .iter()
            .try_for_each(|effect| self.repeat_effect(effect, shift))
    }

    fn repeat_directory(&mut self, kept: &Kept<'a>, shift: Shift) {
        let (id, mut directory) = (self.project.directories.len(), kept.directory.clone());
        directory.parent = match id == shift.directories {
            true => Some(self.directory),
            false => directory.parent.map(|parent| shift.directory(parent)),
        };
        directory.children.iter_mut().for_each(|child| *child = shift.directory(*child));
        directory.targets.iter_mut().for_each(|index| *index = shift.target(*index));
        for (named, directories_then) in directory.local_names.values_mut() {
            (*named, *directories_then) = (shift.named(*named), shift.directory(*directories_then));
        }
        self.project.directories.push(directory);
        self.project.register(id);
        self.add_variables(kept.variables.clone(), id == shift.directories);
    }

    fn repeat_effect(&mut self, effect: &Effect<'a>, shift: Shift) -> Step {
        let is_in_copy = |target: &Foreign| target.kept_by >= Stamp::start_of(shift.from.directories);
        let index = |m: &Self, target: Foreign| m.project.names[&target.name].target;
        match *effect {
            Effect::Past(name, past) => self.set_past(name, past),
            Effect::Entry(entry) => *self.entry_mut(entry.name) = *entry,
            Effect::Command(name, command) => self.register(name, command),
            Effect::InParent(id, name, &(value, place)) if id == shift.from.directories => {
                self.write_at(name, value, place)
            }
            Effect::InParent(..) => {}
            Effect::Name(name, named) => drop(self.project.names.insert(name, shift.named(named))),
            Effect::Generated(file, id) => drop(self.project.generated.insert(file, shift.directory(id))),
            Effect::Property(Some(ref target), ..) | Effect::Dependencies(ref target, ..)
                if is_in_copy(target) => {}
            Effect::Property(target, name, how, value) => {
                let owner = target.map_or(Owner::Global, |target| Owner::Target(index(self, target)));
                let new = self.store_property(owner, name, how, *value);
                self.check_size(new.len())?;
            }
            Effect::Dependencies(target, site, needed) => {
                self.add_dependencies(index(self, target), needed, site)
            }
            Effect::Note(note) => self.repeat_note(note, |id| shift.directory(id), shift.guards),
        }
        Ok(())
    }
}

//! The commands' only way to the project. A directory may do as it likes with what it has declared itself;
//! what it takes from others, or does to them, goes into the journal or spoils it.

use std::sync::Arc;

use super::journal::{Effect, Fact, Foreign, Key, Meanings};
use super::{Machine, Site};
use crate::eval::clock::Stamp;
use crate::eval::project::{
    Common, Directory, DirectoryId, Named, Outline, Owner, Project, Rule, Target, TargetIndex, Write,
};
use crate::eval::symbols::{Sym, sym};
use crate::eval::value::Val;

impl<'a> Machine<'a> {
    /// All of it, which keeps the open directories from being reused.
    pub fn whole_project(&self) -> &Project<'a> {
        self.journal.spoil();
        &self.project
    }

    pub fn common(&self) -> &Common<'a> {
        &self.project.common
    }

    pub fn common_mut(&mut self) -> &mut Common<'a> {
        self.journal.spoil();
        Arc::make_mut(&mut self.project.common)
    }

    #[inline]
    fn enter_upon(&self, id: DirectoryId) {
        if id != self.directory {
            self.journal.spoil();
        }
    }

    #[inline]
    pub fn directory_at(&self, id: DirectoryId) -> &Directory<'a> {
        self.enter_upon(id);
        &self.project.directories[id]
    }

    pub fn own_directory_mut(&mut self) -> &mut Directory<'a> {
        &mut self.project.directories[self.directory]
    }

    /// For a directory that is about to be added.
    pub fn is_binary_directory(&self, path: &'a [u8]) -> bool {
        let is_taken = self.project.is_binary_directory(path);
        self.journal.rely(Stamp::default(), || Fact::FreeBinary(path));
        is_taken
    }

    #[inline]
    pub fn target(&self, index: TargetIndex) -> &Target<'a> {
        self.enter_upon(self.project.targets[index].directory);
        &self.project.targets[index]
    }

    #[inline]
    pub fn target_mut(&mut self, index: TargetIndex) -> &mut Target<'a> {
        self.enter_upon(self.project.targets[index].directory);
        &mut self.project.targets[index]
    }

    /// Finding the target has noted these facts.
    #[inline]
    pub fn outline(&self, index: TargetIndex) -> Outline<'a> {
        self.project.outline(index)
    }

    /// Whether the current directory has made the target.
    #[inline]
    pub fn has_made(&self, index: TargetIndex) -> bool {
        self.project.targets[index].directory == self.directory
    }

    pub(super) fn meanings(&self, name: Sym) -> Meanings<'a> {
        [self.project.lookup(name, self.directory), self.project.names.get(&name).copied()]
            .map(|named| named.map(|named| (self.outline(named.target), named.is_alias)))
    }

    #[inline]
    fn see_target(&self, name: Sym) {
        self.journal.rely_once(Key::Target(name), || Fact::Target(name, self.arena.one(self.meanings(name))));
    }

    #[inline]
    fn target_symbol(&self, name: Val<'_>) -> Option<Sym> {
        name.symbol().or_else(|| self.find_symbol(&name)).inspect(|name| self.see_target(*name))
    }

    /// The target or alias that a name means here.
    #[inline]
    pub fn find_target(&self, name: Val<'_>) -> Option<Named> {
        self.project.lookup(self.target_symbol(name)?, self.directory)
    }

    /// The target or alias of that name that every directory sees.
    #[inline]
    pub fn find_global_target(&self, name: Val<'_>) -> Option<Named> {
        self.project.names.get(&self.target_symbol(name)?).copied()
    }

    pub fn add_target(&mut self, target: Target<'a>) -> TargetIndex {
        let index = self.project.targets.len();
        self.project.targets.push(target);
        self.own_directory_mut().targets.push(index);
        index
    }

    /// Gives a target a name, for every directory or for this one and its later children.
    pub fn publish(&mut self, name: Val<'a>, named: Named, is_global: bool) {
        let (name, directories) = (self.symbol(name), self.project.directories.len());
        self.enter_upon(self.project.targets[named.target].directory);
        self.see_target(name);
        if is_global {
            self.journal.cause(|| Effect::Name(name, named));
            self.project.names.insert(name, named);
        } else {
            self.own_directory_mut().local_names.insert(name, (named, directories));
        }
    }

    pub fn keep_rule(&mut self, rule: Rule<'a>) {
        self.project.rules.push(rule);
    }

    pub fn mark_generated(&mut self, file: &'a [u8], id: DirectoryId) {
        self.enter_upon(id);
        self.journal.cause(|| Effect::Generated(file, id));
        self.project.generated.insert(file, id);
    }

    /// Whether this very directory has marked the file as generated.
    pub fn is_generated_by(&self, file: &[u8], id: DirectoryId) -> bool {
        self.enter_upon(id);
        self.project.generated.get(file) == Some(&id)
    }

    pub fn add_dependencies(&mut self, index: TargetIndex, needed: &[Val<'a>], site: Site) {
        // Thousands of targets for tests can wait for the same hundred tools.
        if self.project.last_needed != needed {
            self.project.last_needed = self.arena.copy(needed);
        }
        let needed = self.project.last_needed;
        if let Some(target) = self.foreign(index) {
            self.journal.cause(|| Effect::Dependencies(target, site, needed));
        }
        self.project.targets[index].dependencies.push((needed, site));
    }

    fn open_directories(&self) -> impl Iterator<Item = DirectoryId> {
        std::iter::successors(Some(self.directory), |id| self.project.directories[*id].parent)
    }

    /// How the journal names a target, if it is watching and the target is another directory's.
    #[inline]
    fn foreign(&self, index: TargetIndex) -> Option<Foreign> {
        if !self.journal.is_watching() || self.has_made(index) {
            return None;
        }
        let Target { name, directory, .. } = self.project.targets[index];
        let is_it = |named: Option<Named>| named.is_some_and(|named| named.target == index);
        if !is_it(self.find_target(Val::new(name))) || !is_it(self.find_global_target(Val::new(name))) {
            self.journal.spoil();
        }
        let kept_by = if self.open_directories().any(|id| id == directory) {
            Stamp::start_of(directory)
        } else {
            Stamp::default()
        };
        Some(Foreign { name: self.memory.symbols.find(name)?, kept_by })
    }

    /// A property as it is stored, or [`Val::UNSET`].
    #[inline]
    pub fn stored_property(&self, owner: Owner<'a>, name: Sym) -> Val<'a> {
        let value = self.project.property(owner, name);
        if self.journal.is_watching() {
            self.see_property(owner, name, value);
        }
        value
    }

    fn see_property(&self, owner: Owner<'a>, name: Sym, value: Val<'a>) {
        let (index, target, made) = match owner {
            Owner::Global => (None, None, Stamp::default()),
            Owner::Target(index) if !self.has_made(index) => {
                let Target { name, directory, .. } = self.project.targets[index];
                if self.find_target(Val::new(name)).is_none_or(|named| named.target != index) {
                    return self.journal.spoil();
                }
                (Some(index), self.memory.symbols.find(name), Stamp::start_of(directory))
            }
            Owner::Directory(id) | Owner::Source(id, _) | Owner::Test(id, _) => return self.enter_upon(id),
            _ => return,
        };
        let fact = |value| Fact::Property(target, name, self.arena.one(value));
        self.journal.rely_on_list(Key::Property(index, name), made, self.open_directories(), value, fact);
    }

    /// Writes a property without any check, and gives its new value. [`Val::UNSET`] removes it.
    #[inline]
    pub fn store_property(&mut self, owner: Owner<'a>, name: Sym, how: Write, value: Val<'a>) -> Val<'a> {
        if self.journal.is_watching() {
            self.note_property(owner, name, how, value);
        }
        let old = if how == Write::Replace { Val::UNSET } else { self.project.property(owner, name) };
        let keeps_empty_item = matches!(owner, Owner::Target(_)) && keeps_empty_items(name);
        let new = self.combined(old, how, value, keeps_empty_item);
        self.project.set_property(owner, name, new);
        new
    }

    #[inline]
    pub fn combined(&mut self, old: Val<'a>, how: Write, value: Val<'a>, keeps_empty_item: bool) -> Val<'a> {
        let new = match how {
            Write::Replace => return value,
            _ if value.is_empty() => old,
            Write::AppendItems if keeps_empty_item && old.if_set().is_some() => {
                Val::new(self.arena.append(old.text, b";", value.text))
            }
            Write::AppendItems => self.arena.append_items(old, value),
            Write::AppendText => Val::new(self.arena.append(old.text, b"", &value)),
            Write::PrependItems if old.is_empty() => value,
            Write::PrependItems => Val::new(self.arena.join(&[value, old], b";")),
        };
        new.with_flow(self.flows.join(value.flow, old.flow))
    }

    fn note_property(&mut self, owner: Owner<'a>, name: Sym, how: Write, value: Val<'a>) {
        let (index, target) = match owner {
            Owner::Global => (None, None),
            Owner::Target(index) if !self.has_made(index) => (Some(index), self.foreign(index)),
            Owner::Directory(id) | Owner::Source(id, _) | Owner::Test(id, _) => return self.enter_upon(id),
            _ => return,
        };
        match how {
            Write::Replace => drop(self.journal.touch(Key::Property(index, name))),
            _ => self.journal.note_append(Key::Property(index, name), self.project.property(owner, name)),
        }
        self.journal.cause(|| Effect::Property(target, name, how, self.arena.one(value)));
    }
}

/// Whether a target's list that was set to the empty text keeps that as its first item.
fn keeps_empty_items(name: Sym) -> bool {
    matches!(
        name,
        sym::INCLUDE_DIRECTORIES
            | sym::COMPILE_OPTIONS
            | sym::COMPILE_DEFINITIONS
            | sym::COMPILE_FEATURES
            | sym::PRECOMPILE_HEADERS
            | sym::LINK_OPTIONS
            | sym::LINK_DIRECTORIES
            | sym::LINK_LIBRARIES
            | sym::INTERFACE_LINK_LIBRARIES
    )
}

//! Reuse of directories. One evaluation is recorded: for each directory, the facts that it relied on and the
//! effects that it had. A later one repeats the effects, without running any code, where the facts still hold.
//!
//! The logs are in the order of the run, so a directory with all under it is one stretch of each. Anything that
//! they cannot express calls [`Journal::spoil`], and the directories that are open then always run.

mod record;
mod replay;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::run::Work;
use super::scopes::{DirectoryVariables, Past};
use super::{CacheEntry, Command, Place, Policies, Site};
use crate::eval::clock::{Clock, Stamp};
use crate::eval::flow::Flow;
use crate::eval::host::{Doubts, Trail, TrailMark};
use crate::eval::project::{
    Common, Directory, DirectoryId, Named, Outline, Properties, Rule, Target, TargetIndex, Write,
};
use crate::eval::symbols::Sym;
use crate::eval::syntax::If;
use crate::eval::trace::{GuardId, Note, SearchRecord, Summary};
use crate::eval::value::Val;
use crate::model::Message;

/// Does nothing unless the evaluation is being recorded.
#[derive(Default)]
pub struct Journal<'a> {
    is_recording: bool,
    clock: Cell<Clock>,
    /// Reading takes no `&mut`, but has to be noted.
    recording: RefCell<Recording<'a>>,
    stamps: RefCell<FxHashMap<Key, Stamp>>,
    /// When each property was added to without being read, and what it held before.
    appended: FxHashMap<Key, Vec<(Stamp, Val<'a>)>>,
    /// For the open directories, what goes into [`Kept::own_facts`].
    own_facts: RefCell<FxHashMap<DirectoryId, Vec<Fact<'a>>>>,
    /// Cache entries that have changed since the last mark.
    unsaved: Vec<Sym>,
    /// The last copy of each cache entry, since most directories see the same.
    copies: RefCell<FxHashMap<Sym, &'a CacheEntry<'a>>>,
}

#[derive(Default)]
pub struct Recording<'a> {
    /// Each with the stamp of the touch before it.
    briefs: Vec<(Stamp, Sym, Brief)>,
    facts: Vec<(Stamp, Fact<'a>)>,
    effects: Vec<Effect<'a>>,
    trail: Trail,
    /// The directories that can be reused, by id and by binary path.
    directories: FxHashMap<DirectoryId, Kept<'a>>,
    by_binary: FxHashMap<&'a [u8], DirectoryId>,
    /// As they stood at the end of their directories.
    targets: FxHashMap<TargetIndex, Target<'a>>,
    rules: Vec<Rule<'a>>,
    messages: Vec<Message>,
    searches: Vec<SearchRecord<'a>>,
}

struct Kept<'a> {
    entrance: Entrance<'a>,
    /// What it relies on, though those in it and around it may rely on something else.
    own_facts: Vec<Fact<'a>>,
    guard: GuardId,
    stretch: std::ops::Range<Mark>,
    /// As they stood at its end.
    directory: Directory<'a>,
    variables: DirectoryVariables<'a>,
}

/// What a directory starts from, apart from what it has to ask for.
#[derive(PartialEq)]
pub(super) struct Entrance<'a> {
    source: &'a [u8],
    properties: Properties<'a>,
    common: Arc<Common<'a>>,
    doubts: Doubts,
    policies: Policies,
    site: Site,
    doubt: Flow,
    /// Of calls, blocks and scopes.
    depths: [usize; 3],
}

/// How long everything that only grows was at some point.
#[derive(Clone, Copy)]
struct Mark {
    briefs: usize,
    facts: usize,
    effects: usize,
    trail: TrailMark,
    directories: usize,
    targets: usize,
    rules: usize,
    messages: usize,
    searches: usize,
    work: Work,
}

/// What has no room for a stamp of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Target(Sym),
    /// Of a target, or a global one.
    Property(Option<TargetIndex>, Sym),
    Record(Sym),
    Check(Sym),
    /// By its address.
    Branches(usize),
}

/// The commonest facts about a name, which are kept apart to keep them small.
#[derive(Clone, Copy)]
pub(super) enum Brief {
    Meaning {
        has_entry: bool,
        has_command: bool,
    },
    Past(Past),
    /// It is no normal variable.
    Unset,
}

pub enum Fact<'a> {
    Variable(Sym, Val<'a>),
    /// Of a normal variable.
    Text(Sym, &'a [u8]),
    Entry(&'a CacheEntry<'a>),
    Command(Sym, Command<'a>),
    /// Nothing goes by this name, which had no symbol.
    Unnamed(&'a [u8]),
    Target(Sym, &'a Meanings<'a>),
    /// Of the target with that name, or a global one.
    Property(Option<Sym>, Sym, &'a Val<'a>),
    /// The conditions under which the directory was added, within their scope.
    Control(Flow),
    FreeBinary(&'a [u8]),
    Record(Sym, Option<&'a Summary<'a>>),
    Check(Sym, bool),
    /// Whether they had been looked into.
    Branches(&'a If, bool),
}

/// What a name means here and in every directory, each with whether it is an alias.
pub type Meanings<'a> = [Option<(Outline<'a>, bool)>; 2];

pub enum Effect<'a> {
    Past(Sym, Past),
    Entry(&'a CacheEntry<'a>),
    Command(Sym, Command<'a>),
    /// From the scope of this directory.
    InParent(DirectoryId, Sym, &'a (Val<'a>, Place)),
    Name(Sym, Named),
    Generated(&'a [u8], DirectoryId),
    /// Of a target of another directory, or a global one.
    Property(Option<Foreign>, Sym, Write, &'a Val<'a>),
    Dependencies(Foreign, Site, &'a [Val<'a>]),
    Note(&'a Note<'a>),
}

/// A target that is changed from another directory.
#[derive(Clone, Copy)]
pub struct Foreign {
    pub name: Sym,
    /// The start of its directory if that is still open, whose copy of it will then hold the change.
    pub kept_by: Stamp,
}

impl Journal<'_> {
    #[inline]
    pub fn clock(&self) -> Clock {
        self.clock.get()
    }

    #[inline]
    pub fn is_watching(&self) -> bool {
        self.clock().is_watching()
    }

    /// Keeps the directories that are open from being reused.
    #[inline]
    pub fn spoil(&self) {
        let mut clock = self.clock();
        clock.stop();
        self.clock.set(clock);
    }

    pub fn size(&self) -> usize {
        self.recording.borrow().size()
    }
}

impl Recording<'_> {
    /// Roughly, in bytes, without what is in the arena.
    pub fn size(&self) -> usize {
        let logs = size_of_val(&*self.briefs) + size_of_val(&*self.facts) + size_of_val(&*self.effects);
        logs + self.trail.size() + 1000 * (self.targets.len() + self.directories.len())
    }
}

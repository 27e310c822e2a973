//! Records provenance. The machine calls these hooks as it runs.
//!
//! The hooks keep places and flows, which cost nothing to copy. Only what ends up in the
//! [`Provenance`](crate::model::Provenance) is turned into names and locations.

mod finish;
mod notes;
mod peek;
mod uses;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use self::notes::Event;
pub use self::notes::{Note, Summary};
pub use self::uses::Comparison;
use self::uses::Uses;
use super::commands::Searched;
use super::flow::Flow;
use super::machine::{Machine, Place, Site};
use super::project::DirectoryId;
use super::symbols::{Spelling, Sym};
use super::table::Table;
use super::value::Val;
use crate::model::{EntryType, OverrideKind, SearchKind};

/// How many overrides of one variable are kept, apart from the latest.
const OVERRIDES: u8 = 24;

/// Each condition with its place and the one around it.
pub type Guards = Table<(Place, Flow, GuardId)>;

#[derive(Default)]
pub struct Recorder<'a> {
    records: FxHashMap<Sym, Record<'a>>,
    errors: Vec<Origin>,
    subdirectories: Vec<(&'a [u8], Origin)>,
    downloads: Vec<(&'a [u8], Origin)>,
    pub searches: Vec<SearchRecord<'a>>,
    /// For each cached compiler check, the flags that it requires and the general ones.
    checks: FxHashMap<Sym, (Texts<'a>, Texts<'a>)>,
    /// The file that last computed a name, and whether it is one of CMake's `Check*` modules.
    file: (u32, bool),
    /// The innermost search in progress.
    searching: Option<usize>,
    /// For a flow, the variables whose text it holds.
    sources: FxHashMap<Flow, &'a [Sym]>,
    /// Some of the values whose truth was tested, by flow: the same few options are tested all the time.
    /// Each counts only until there is a new record or directory, so it has the number of those.
    truths: Vec<(Val<'a>, usize)>,
    /// The addresses of the files that were looked into.
    peeked: FxHashSet<usize>,
    /// Variables that some code sets, or would if it were reached.
    assigned: FxHashSet<Sym>,
    /// The write in progress is the recorder's own.
    relabelling: bool,
}

type Texts<'a> = &'a [&'a [u8]];

/// The innermost enclosing condition that depends on options, by its number among the guards.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct GuardId(u32);

/// Where something happened, from what, and under which conditions.
#[derive(Clone, Copy)]
struct Origin {
    site: Site,
    flow: Flow,
    guard: GuardId,
}

#[derive(Default)]
struct Record<'a> {
    declaration: Option<(Val<'a>, Origin, DirectoryId)>,
    dependent: Option<DependentRecord<'a>>,
    overrides: Vec<(OverrideKind, Val<'a>, Origin)>,
    reads: Vec<Place>,
    uses: Uses<'a>,
}

#[derive(Clone, Copy)]
struct DependentRecord<'a> {
    help: Val<'a>,
    default: Val<'a>,
    condition: Val<'a>,
    forced: Option<Val<'a>>,
    origin: Origin,
}

#[derive(Clone)]
pub struct SearchRecord<'a> {
    kind: SearchKind,
    parent: Option<usize>,
    origin: Origin,
    searched: Searched<'a>,
}

impl<'a> Machine<'a> {
    fn origin(&mut self, flow: Flow) -> Origin {
        Origin { site: self.here(), flow, guard: self.context.guard }
    }

    fn is_declared(&self, name: Sym) -> bool {
        self.summary(name).is_some_and(|record| record.is_declared)
    }

    /// Whether the name is that of a cache entry that a user may set.
    fn is_option(&self, name: Sym) -> bool {
        self.entry(name).is_some_and(|entry| entry.is_shown() && entry.value.if_set().is_some())
    }

    /// Whether anything goes by what is done with the text of this entry or unset variable.
    pub fn tracks_data(&self, name: Sym) -> bool {
        match self.memory.symbols.spelling(name) {
            Spelling::Reserved => false,
            Spelling::Input => true,
            Spelling::Plain | Spelling::Odd => self.is_option(name),
        }
    }

    /// One of the first reads of a cache entry, or of a variable that nothing has set.
    pub fn note_read(&mut self, name: Sym) {
        let may_be_input = || self.tracks_data(name) && !self.is_in_standard_module();
        if self.is_option(name) || may_be_input() {
            self.tell(Event::Read(name, self.blamed_place()));
        }
    }

    /// A normal variable was written that has a cache entry, or was read before it was ever set.
    pub fn note_shadow(&mut self, name: Sym, value: Val<'a>, scope_depth: usize) {
        if self.recorder.relabelling {
            return;
        }
        if self.is_in_dependent_option() {
            self.note_hidden(name, value);
        } else if self.is_option(name) {
            // Functions and directories set the usual variables over and over, to no lasting effect.
            if scope_depth == 0 || self.summary(name).is_none_or(|record| record.overrides < OVERRIDES) {
                self.add_override(name, OverrideKind::Shadowed, value);
                if scope_depth == self.scope_depth() {
                    self.relabel(name, value, Flow::as_control);
                }
            }
        } else if self.summary(name).is_some()
            && !self.flows.variables(self.innermost_decision()).contains(&name)
        {
            // Under `if(NOT DEFINED name)` it would only be the default of an input.
            self.tell(Event::Assigned(name));
        }
    }

    fn is_in_dependent_option(&self) -> bool {
        self.current_file().ends_with(b"/CMakeDependentOption.cmake")
    }

    fn note_hidden(&mut self, name: Sym, value: Val<'a>) {
        if self.summary(name).is_some_and(|record| record.is_dependent) {
            self.tell(Event::Hidden(name, value, self.innermost_decision()));
            self.relabel(name, value, |own| own);
        }
    }

    /// Makes what follows from a variable that hides an option count as following from the option.
    /// Only the flow changes.
    fn relabel(&mut self, name: Sym, value: Val<'a>, kind: fn(Flow) -> Flow) {
        let own = kind(self.flows.variable(name));
        let flow = self.flows.join(own, value.flow);
        self.recorder.relabelling = true;
        self.bind(name, value.with_flow(flow));
        self.recorder.relabelling = false;
    }

    /// Within the directory.
    fn innermost_decision(&self) -> Flow {
        let guard = Some(self.context.guard).filter(|guard| *guard != self.context.directory_guard);
        guard.and_then(|guard| self.guard(guard)).map_or(Flow::NONE, |(_, flow, _)| flow)
    }

    fn guard(&self, id: GuardId) -> Option<(Place, Flow, GuardId)> {
        self.memory.guards.get(id.0)
    }

    fn add_override(&mut self, name: Sym, kind: OverrideKind, value: Val<'a>) {
        // A normal variable carries the flow of its conditions too; the guard has those.
        let origin = self.origin(self.flow);
        self.tell(Event::Override(name, kind, value, origin));
    }

    /// `option`, `set(CACHE)` or a search, before it changes the entry.
    pub fn note_declaration(&mut self, name: Sym, ty: EntryType, value: Val<'a>, overwrites: bool) {
        let is_shown = !matches!(ty, EntryType::Internal | EntryType::Static);
        if !is_shown && !self.is_option(name) {
            return;
        }
        if !self.is_declared(name) {
            let origin = self.origin(value.flow);
            self.tell(Event::Declaration(name, value, origin, self.directory));
            self.note_earlier_shadow(name);
        }
        let is_same = self.entry(name).is_some_and(|entry| entry.value.text == value.text);
        let writes_it_back = is_same && self.flows.data_variables(value.flow).contains(&name);
        if overwrites && !writes_it_back && !self.is_in_dependent_option() {
            self.add_override(name, OverrideKind::Forced, value);
        }
    }

    /// A variable that was set before its entry existed went unnoticed, and so did its conditions.
    fn note_earlier_shadow(&mut self, name: Sym) {
        let Some(value) = self.normal(name).filter(|_| self.was_ever_set(name)) else { return };
        if self.summary(name).is_none_or(|record| record.overrides == 0) {
            let place = self.set_at(name);
            let running = std::mem::replace(&mut self.place, place);
            let origin = Origin { site: self.here(), flow: value.flow, guard: GuardId::default() };
            self.place = running;
            self.tell(Event::Override(name, OverrideKind::Shadowed, value, origin));
        }
    }

    /// One of CMake's modules asks whether a variable exists, as each check does before it runs.
    fn note_check(&mut self, name: &[u8]) {
        const REQUIRED: [&str; 5] = [
            "CMAKE_REQUIRED_FLAGS",
            "CMAKE_REQUIRED_DEFINITIONS",
            "CMAKE_REQUIRED_INCLUDES",
            "CMAKE_REQUIRED_LIBRARIES",
            "CMAKE_REQUIRED_LINK_OPTIONS",
        ];
        let is_result = |name: &Sym| self.entry(*name).is_some_and(|entry| entry.ty == EntryType::Internal);
        let Some(name) = self.find_symbol(name).filter(is_result) else { return };
        if !self.has_noted_check(name) {
            let text = |name: &&str| Some(self.peek(self.find_symbol(name.as_bytes())?)?.text);
            let texts = |names: &[&str]| self.arena.copy(&Vec::from_iter(names.iter().filter_map(text)));
            self.tell(Event::Check(name, texts(&REQUIRED), texts(&["CMAKE_C_FLAGS", "CMAKE_CXX_FLAGS"])));
        }
    }

    pub fn note_removal(&mut self, name: Sym) {
        if self.is_option(name) {
            self.add_override(name, OverrideKind::Forced, Val::UNSET);
        }
    }

    pub fn note_dependent_option(&mut self, args: &[Val<'a>]) {
        let &[name, help, default, condition, ..] = args else { return };
        let (name, origin) = (self.symbol(name), self.origin(condition.flow));
        self.tell(Event::Dependent(name, origin, self.arena.one([help, default, condition])));
    }

    /// The guard for code that runs because of `decision`.
    pub fn note_condition(&mut self, decision: Flow) -> GuardId {
        GuardId(self.memory.guards.number((self.place, decision, self.context.guard)))
    }

    /// The same conditions, with those of `outer[0]` around them replaced by those of `outer[1]`.
    pub fn regraft(&mut self, guard: GuardId, outer: [GuardId; 2]) -> GuardId {
        if outer[0] == outer[1] {
            return guard;
        }
        let chain = std::iter::successors(Some(guard), |inner| Some(self.guard(*inner)?.2));
        let inner: Vec<_> = chain.take_while(|id| *id != outer[0]).filter_map(|id| self.guard(id)).collect();
        let add = |around, &(place, flow, _)| GuardId(self.memory.guards.number((place, flow, around)));
        inner.iter().rev().fold(outer[1], add)
    }

    pub fn note_error(&mut self, site: Site, flow: Flow) {
        self.recorder.errors.push(Origin { site, flow, guard: self.context.guard });
    }

    pub fn note_subdirectory(&mut self, source: &'a [u8]) {
        let origin = self.origin(self.flow);
        self.tell(Event::Subdirectory(source, origin));
    }

    pub fn note_download(&mut self, url: &[u8]) {
        self.journal.spoil();
        let download = (self.arena.copy(url), self.origin(self.flow));
        self.recorder.downloads.push(download);
    }

    pub fn is_searching(&self) -> bool {
        self.recorder.searching.is_some()
    }

    pub fn begin_search(&mut self, kind: SearchKind) -> usize {
        let (index, origin) = (self.recorder.searches.len(), self.origin(self.flow));
        let parent = self.recorder.searching.replace(index);
        self.recorder.searches.push(SearchRecord { kind, parent, origin, searched: Searched::default() });
        self.spend(size_of::<SearchRecord>());
        index
    }

    /// Takes the searches in a stretch of another evaluation's, whose outer conditions were others.
    pub fn repeat_searches(&mut self, all: &[SearchRecord<'a>], stretch: Range<usize>, guards: [GuardId; 2]) {
        let first = self.recorder.searches.len();
        for mut record in all[stretch.clone()].iter().cloned() {
            record.parent = record.parent.map(|parent| parent - stretch.start + first);
            record.origin.guard = self.regraft(record.origin.guard, guards);
            self.recorder.searches.push(record);
        }
    }

    pub fn end_search(&mut self, search: usize, mut searched: Searched<'a>) {
        if searched.found.is_some() {
            searched.looked_in = Vec::new();
        }
        self.spend(size_of_val(&*searched.looked_in));
        let record = &mut self.recorder.searches[search];
        (record.searched, self.recorder.searching) = (searched, record.parent);
    }
}

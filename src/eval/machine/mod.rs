//! The interpreter. All state of one evaluation is in one [`Machine`].
//!
//! A command gets its expanded arguments as [`Val`]s. Whatever it reads through the machine joins
//! [`Machine::flow`], and whatever it writes carries that flow, so commands rarely mention flows.

mod cache;
mod call;
mod declared;
mod directory;
mod doubt;
mod expand;
mod files;
mod finish;
mod journal;
mod loops;
mod places;
mod policy;
mod report;
mod run;
mod scopes;
mod start;
mod variables;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use self::cache::CacheEntry;
pub use self::call::Command;
pub use self::directory::Deferred;
pub use self::journal::{Effect, Fact, Key, Recording};
pub use self::places::{Place, Site};
pub use self::policy::{Policies, policy_number};
pub use self::run::Body;
pub use self::variables::Name;
use super::arena::Arena;
use super::commands::{Initializers, Searches, Signatures};
use super::flow::{Flow, Flows};
use super::host::World;
use super::project::{DirectoryId, Project};
use super::regex::Regexes;
use super::symbols::Symbols;
use super::syntax::{self, SyntaxError};
use super::trace::{GuardId, Guards, Recorder};
use super::value::Val;
use crate::cmake::Cmake;
use crate::model::{Cancel, Request, Value, Version};

/// Why a command did not simply go on to the next.
pub enum Stop {
    /// The command fails with this text. CMake goes on, but will not generate.
    Error(Complaint),
    /// As `Error`, but CMake stops here.
    Fatal(Complaint),
    /// This is not modelled, for this reason: the outcome becomes partial.
    Unknown(Complaint),
    /// An error was reported already. It ends a function whose body holds the command directly.
    Failed,
    Break,
    Continue,
    Return,
    /// The evaluation is over.
    Halt,
}

/// Text behind a thin pointer, which lets a [`Step`] come back in two registers.
#[allow(clippy::redundant_allocation)]
pub struct Complaint(Box<Box<str>>);

impl<T: Into<Box<str>>> From<T> for Complaint {
    fn from(text: T) -> Self {
        Self(Box::new(text.into()))
    }
}

impl From<Complaint> for String {
    fn from(complaint: Complaint) -> Self {
        (*complaint.0).into()
    }
}

impl std::ops::Deref for Complaint {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Display for Complaint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl Stop {
    /// The same, except that CMake goes on after it.
    pub fn into_error(self) -> Self {
        if let Self::Fatal(text) = self { Self::Error(text) } else { self }
    }
}

pub type Step<T = ()> = Result<T, Stop>;

/// Leaves a command with [`Stop::Error`].
macro_rules! fail {
    ($($text:tt)*) => { return Err($crate::eval::machine::Stop::Error(format!($($text)*).into())) };
}

/// Leaves a command with [`Stop::Fatal`].
macro_rules! fatal {
    ($($text:tt)*) => { return Err($crate::eval::machine::Stop::Fatal(format!($($text)*).into())) };
}

/// Leaves a command with [`Stop::Unknown`].
macro_rules! unmodelled {
    ($($text:tt)*) => { return Err($crate::eval::machine::Stop::Unknown(format!($($text)*).into())) };
}

pub(in crate::eval) use {fail, fatal, unmodelled};

/// What one evaluation leaves for the next to reuse. None of it can change a result.
#[derive(Default)]
pub struct Memory {
    pub symbols: Symbols,
    pub regexes: Regexes,
    pub signatures: Signatures,
    pub initializers: Initializers,
    pub guards: Guards,
    places: places::Places,
    /// Lent to the machine while that runs.
    flows: Flows,
    /// How many evaluations have used it.
    pub runs: u32,
    /// Compiled files by path and evaluated code by text, each with the content that it was compiled from.
    compiled: FxHashMap<Value, (Arc<[u8]>, Compiled)>,
    compiled_bytes: usize,
}

impl Memory {
    /// Whether runaway code has blown it up past what is worth keeping.
    pub fn is_bloated(&self) -> bool {
        self.symbols.count() > 1_000_000
            || self.regexes.count() > 20_000
            || self.size(&self.flows) + self.compiled_bytes > 128 << 20
    }

    /// Of the tables that every command may add to.
    fn size(&self, flows: &Flows) -> usize {
        flows.size() + self.places.size() + self.guards.size()
    }
}

type Compiled = Result<Arc<syntax::Body>, SyntaxError>;

/// Keeps code and shared texts alive for as long as values may point into it.
#[derive(Default)]
pub struct Code {
    bodies: typed_arena::Arena<Arc<syntax::Body>>,
    arguments: typed_arena::Arena<syntax::Argument>,
    texts: typed_arena::Arena<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Project,
    /// `cmake -C`.
    Preload,
    /// `cmake -P`: the first error ends the run, and project commands do not exist.
    Script,
}

/// What an evaluation is handed.
pub struct Setup<'a> {
    pub mode: Mode,
    pub cmake: &'a Cmake,
    pub request: &'a Request,
    pub cancel: Cancel,
    pub arena: Arena<'a>,
    pub code: &'a Code,
    pub memory: Memory,
    pub world: World,
}

pub struct Machine<'a> {
    pub mode: Mode,
    pub cmake: &'a Cmake,
    pub version: Version,
    pub request: &'a Request,
    pub arena: Arena<'a>,
    pub memory: Memory,
    pub world: World,
    cancel: Cancel,
    code: &'a Code,
    pub journal: journal::Journal<'a>,
    /// An earlier evaluation on the same memory and files, whose directories may be reused.
    pub recording: Option<&'a Recording<'a>>,
    pub reused_directories: usize,

    /// Not for commands, which go through the methods in `declared`.
    pub project: Project<'a>,
    pub directory: DirectoryId,
    cache: Vec<CacheEntry<'a>>,
    pub searches: Searches<'a>,
    /// Set while `target_link_libraries` writes names that mean what they do in this directory.
    pub links_from_here: bool,
    pub deferred: directory::Deferrals<'a>,
    variables: scopes::Variables<'a>,
    commands: Vec<Command<'a>>,
    policies: policy::PolicyStack,

    pub flows: Flows,
    /// All that the running command has read so far, its arguments included.
    pub flow: Flow,
    pub context: Context,
    pub recorder: Recorder<'a>,
    pub report: report::Report,

    /// The running command.
    pub place: Place,
    /// The running command's arguments as written.
    pub written_arguments: &'a [syntax::Argument],
    /// Its arguments from this one on may stand elsewhere, as an unknown list comes first.
    unsure_from: usize,
    /// The list that an argument was last split from.
    last_split: &'a [u8],
    frame: call::Frame<'a>,
    /// Calls and included files in progress.
    depth: usize,
    /// Blocks in progress, over all calls.
    nesting: usize,
    work: run::Work,
    spare_arguments: Vec<Vec<Val<'a>>>,
    scratch: Vec<u8>,
    /// The start of each computed name in `scratch`, with the flow of what precedes it.
    open_names: Vec<(usize, Flow)>,
    working_dir: &'a [u8],
}

/// The conditions under which the running command was reached.
#[derive(Clone, Copy, Default)]
pub struct Context {
    /// Those in the current variable scope. Outer ones hold for every reader of its variables too.
    pub control: Flow,
    /// Those of any scope that are unknown: the command may not run at all.
    pub doubt: Flow,
    pub guard: GuardId,
    /// What that was at the start of the directory.
    pub directory_guard: GuardId,
}

impl<'a> Machine<'a> {
    /// Notes that the running command's results depend on `flow`.
    #[inline]
    pub fn absorb(&mut self, flow: Flow) {
        self.flow = self.flows.join(self.flow, flow);
    }

    /// The flow for something that the running command stores outside any variable scope.
    #[inline]
    pub fn lasting_flow(&mut self) -> Flow {
        self.flows.join(self.flow, self.context.doubt)
    }

    /// A text that is too large to copy.
    pub fn hold(&self, text: Value) -> Val<'a> {
        Val::new(self.code.texts.alloc(text))
    }

    /// Where CMake runs, which is where relative paths outside the project's commands start.
    pub fn working_dir(&self) -> &'a [u8] {
        self.working_dir
    }

    pub fn source_dir(&self) -> &'a [u8] {
        self.project.directories[self.directory].source
    }

    pub fn binary_dir(&self) -> &'a [u8] {
        self.project.directories[self.directory].binary
    }
}

//! Unknowns. An evaluation goes on with a guess, marked in its flow, and the outcome is partial
//! once a guess reaches it.

use super::{Body, Machine, Place};
use crate::eval::flow::Flow;
use crate::eval::host::FileKind;
use crate::eval::symbols::{MATCH_GROUPS, Sym, sym};
use crate::eval::syntax::{Argument, Call, Condition, Kind};
use crate::model::Unknown;

/// More would only be the same few causes over again.
const KEPT: usize = 10_000;

impl<'a> Machine<'a> {
    /// A flow for a value that cannot be known. The running command's results now carry it.
    pub fn unknown(&mut self, reason: impl Into<String>) -> Flow {
        let flow = self.unknown_at(self.blamed_place(), reason);
        self.absorb(flow);
        flow
    }

    /// A flow for something that cannot be known at `place`.
    pub fn unknown_at(&mut self, place: Place, reason: impl Into<String>) -> Flow {
        self.journal.spoil();
        if self.report.reasons.len() < KEPT {
            self.report.reasons.push(Unknown {
                reason: reason.into(),
                at: self.location(place),
                pending: false,
            });
        }
        self.flows.unknown(self.report.reasons.len() as u32 - 1)
    }

    /// As [`Self::unknown`], for a probe that has not answered yet. The outcome is partial until
    /// it has, since it may also write files.
    pub fn pending(&mut self, reason: impl Into<String>) -> Flow {
        let flow = self.unknown(reason);
        if let Some(reason) = self.report.reasons.last_mut() {
            reason.pending = true;
        }
        self.report.is_waiting = true;
        self.taint(flow);
        flow
    }

    /// Makes the outcome partial, for effects that cannot be followed.
    pub fn give_up(&mut self, reason: impl Into<String>) {
        let flow = self.unknown(reason);
        self.taint(flow);
    }

    /// Makes the outcome partial if `flow` is unknown.
    #[inline]
    pub fn taint(&mut self, flow: Flow) {
        if flow.is_unknown() {
            self.journal.spoil();
            if self.report.tainted.len() < KEPT && self.report.tainted.last() != Some(&flow) {
                self.report.tainted.push(flow);
            }
        }
    }

    /// Makes the outcome partial if the running command read an unknown or may not run.
    #[inline]
    pub fn insist(&mut self) {
        self.taint(self.flow);
        self.taint(self.context.doubt);
    }

    /// Absorbs the doubt about a file that was written from unknowns.
    pub fn absorb_file(&mut self, path: &[u8]) {
        if let Some(token) = self.world.unknown(path) {
            self.absorb(Flow::from_token(token));
        }
    }

    /// What is at a path, with any doubt about that absorbed.
    #[inline]
    pub fn examine(&mut self, path: &[u8]) -> Option<FileKind> {
        let (kind, doubt) = self.world.examine(path);
        self.absorb(doubt.map_or(Flow::NONE, Flow::from_token));
        kind
    }

    /// Accounts for code that was skipped, or run too few times, on the strength of a guess.
    pub(super) fn skip_doubtfully(&mut self, body: Body<'a>, doubt: Flow) {
        let mut written = Vec::new();
        if self.collect_writes(body, &mut written).is_none() {
            return self.taint(doubt);
        }
        for (name, in_parent) in written {
            self.cast_doubt(name, doubt, in_parent);
        }
    }

    /// A command that was given up on, or failed on a guess, may have set any variable that it names.
    pub(super) fn doubt_outputs(&mut self, call: &Call) {
        let doubt = self.report.tainted.last().copied().unwrap_or_default().doubt();
        for name in call.args.iter().filter_map(|arg| arg.literal()?.symbol()) {
            self.cast_doubt(name, doubt, false);
        }
    }

    /// Accounts for a condition that was not tested on the strength of a guess.
    pub(super) fn skip_condition_doubtfully(&mut self, condition: &Condition, doubt: Flow) {
        for name in match_variables(&condition.args) {
            self.cast_doubt(name, doubt, false);
        }
    }

    /// Lists the variables that `body` may write, each with whether that is in the parent scope.
    /// `None` if it may do anything more.
    fn collect_writes(&self, body: Body<'a>, written: &mut Vec<(Sym, bool)>) -> Option<()> {
        for statement in body {
            match &statement.kind {
                Kind::Call(call) => self.collect_call_writes(call, written)?,
                Kind::If(chain) => {
                    for branch in &chain.branches {
                        let tested =
                            branch.condition.iter().flat_map(|condition| match_variables(&condition.args));
                        written.extend(tested.map(|name| (name, false)));
                        self.collect_writes(&branch.body, written)?;
                    }
                }
                Kind::Foreach(block) => self.collect_writes(&block.body, written)?,
                _ => return None,
            }
        }
        Some(())
    }

    fn collect_call_writes(&self, call: &Call, written: &mut Vec<(Sym, bool)>) -> Option<()> {
        let word = |position: usize| call.args.get(position).map_or(&[][..], |arg| &arg.raw);
        let has = |wanted: &str| call.args.iter().any(|arg| *arg.raw == *wanted.as_bytes());
        let last = call.args.len().checked_sub(1)?;
        let outputs = match (self.builtin_name(call.name)?, word(0)) {
            ("message", b"STATUS" | b"VERBOSE" | b"DEBUG" | b"TRACE") => vec![],
            ("set" | "unset" | "get_filename_component", _) if !has("CACHE") => vec![0],
            ("math", _) => vec![1],
            (
                "list",
                b"APPEND" | b"PREPEND" | b"REMOVE_ITEM" | b"REMOVE_DUPLICATES" | b"SORT" | b"FILTER",
            ) => vec![1],
            ("list", b"GET" | b"LENGTH" | b"JOIN" | b"FIND" | b"SUBLIST") => vec![last],
            ("string", b"APPEND" | b"PREPEND" | b"CONCAT" | b"TIMESTAMP") => vec![1],
            ("string", b"TOUPPER" | b"TOLOWER" | b"STRIP" | b"LENGTH" | b"SUBSTRING") => vec![last],
            ("string", b"REPLACE") => vec![3],
            ("string", b"REGEX") => vec![if word(1) == b"REPLACE" { 4 } else { 3 }],
            _ => return None,
        };
        for position in outputs {
            written.push((call.args.get(position)?.literal()?.symbol()?, word(last) == b"PARENT_SCOPE"));
        }
        written.extend(match_variables(&call.args).map(|name| (name, false)));
        Some(())
    }
}

/// The `CMAKE_MATCH_*` variables, if a command with these arguments sets them.
fn match_variables(args: &[Argument]) -> impl Iterator<Item = Sym> + use<> {
    let matches = args.iter().any(|arg| matches!(&*arg.raw, b"MATCHES" | b"REGEX"));
    (0..MATCH_GROUPS).map(Sym::match_group).chain([sym::CMAKE_MATCH_COUNT]).filter(move |_| matches)
}

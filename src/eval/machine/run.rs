//! Runs statements, within limits.

use super::{Machine, Step, Stop, fail};
use crate::eval::flow::Flow;
use crate::eval::syntax::{Block, If, Kind, Statement};
use crate::eval::value::Val;

pub type Body<'a> = &'a [Statement];

/// In commands, with 64 bytes read counting as one. The largest projects need a tenth of this.
const WORK_LIMIT: usize = 40_000_000;
const MEMORY_LIMIT: usize = 1 << 30;
const VALUE_LIMIT: usize = 32 << 20;
/// Blocks in progress over all calls. The stack of an evaluation's thread is sized for this.
const NESTING_LIMIT: usize = 10_000;
/// How much work passes between looks at the limits and the cancel flag.
const CHECK_EVERY: usize = 4096;

#[derive(Clone, Copy, Default)]
pub struct Work {
    done: usize,
    /// The part of that which reused directories stand for.
    reused: usize,
    next_check: usize,
    /// What is held outside the arena.
    memory: usize,
}

impl Work {
    /// Counts what another evaluation did between two points, so that the limits mean the same.
    pub fn repeat(&mut self, from: Self, to: Self) {
        self.done += to.done - from.done;
        self.reused += to.done - from.done;
        self.memory += to.memory - from.memory;
    }

    #[inline]
    pub fn add_bytes(&mut self, bytes: usize) {
        self.done += bytes >> 6;
    }

    #[inline]
    pub fn add_memory(&mut self, bytes: usize) {
        self.memory += bytes;
        self.add_bytes(bytes);
    }
}

impl<'a> Machine<'a> {
    /// Runs a file or a block: an error does not keep the rest from running.
    #[inline]
    pub fn run(&mut self, body: Body<'a>) -> Step {
        self.run_body(body, false)
    }

    pub(super) fn run_body(&mut self, body: Body<'a>, stop_on_error: bool) -> Step {
        let context = self.context;
        self.nesting += 1;
        let result = body.iter().try_for_each(|statement| match self.run_statement(statement) {
            Err(Stop::Failed) if !stop_on_error => Ok(()),
            result => result,
        });
        self.nesting -= 1;
        self.context = context;
        result
    }

    #[inline]
    fn run_statement(&mut self, statement: &'a Statement) -> Step {
        self.place.line = statement.line;
        self.tick()?;
        let result = match &statement.kind {
            Kind::Call(call) => {
                self.written_arguments = &call.args;
                self.with_arguments(&call.args, |m, args| {
                    if m.unsure_from != usize::MAX {
                        m.doubt_positions(call.name, args);
                    }
                    m.invoke(call.name, args)
                })
            }
            Kind::If(chain) => self.run_if(chain),
            Kind::Foreach(block) => {
                self.note_loop(block);
                self.with_arguments(&block.args, |m, args| m.run_foreach(args, &block.body))
            }
            Kind::While(parts) => self.run_while(&parts.0, &parts.1),
            Kind::Function(block) => self.define_command(block, false),
            Kind::Macro(block) => self.define_command(block, true),
            Kind::Block(block) => self.run_block(block),
        };
        match result {
            Err(stop @ (Stop::Error(_) | Stop::Fatal(_) | Stop::Unknown(_))) => {
                let result = self.settle(stop, &self.command_name(statement));
                if let (Ok(()), Kind::Call(call)) = (&result, &statement.kind) {
                    self.doubt_outputs(call);
                }
                result
            }
            other => other,
        }
    }

    fn command_name(&self, statement: &Statement) -> String {
        match &statement.kind {
            Kind::Call(call) => return self.memory.symbols.string(call.name),
            Kind::If(_) => "if",
            Kind::Foreach(_) => "foreach",
            Kind::While(_) => "while",
            Kind::Function(_) => "function",
            Kind::Macro(_) => "macro",
            Kind::Block(_) => "block",
        }
        .into()
    }

    fn run_if(&mut self, chain: &'a If) -> Step {
        let (mut decided, mut taken) = (Flow::NONE, None);
        // The branches from this one on were chosen or passed over by a guess.
        let mut first_doubtful = usize::MAX;
        for (index, branch) in chain.branches.iter().enumerate() {
            self.place.line = branch.line;
            let (holds, flow) = match &branch.condition {
                Some(condition) => self.test(condition)?,
                None => (true, Flow::NONE),
            };
            decided = self.flows.join(decided, flow.as_control());
            if decided.is_unknown() {
                first_doubtful = first_doubtful.min(index);
            }
            if holds {
                taken = Some(index);
                break;
            }
        }
        if decided.is_none() {
            return taken.map_or(Ok(()), |index| self.run(&chain.branches[index].body));
        }
        self.note_branches(chain);
        let outside = self.context;
        if taken.is_some() || chain.exits {
            self.depend_on(decided);
        }
        let result = taken.map_or(Ok(()), |index| self.run(&chain.branches[index].body));
        if !chain.exits {
            self.context = outside;
        }
        for (index, branch) in chain.branches.iter().enumerate().skip(first_doubtful) {
            if let Some(condition) = &branch.condition {
                self.skip_condition_doubtfully(condition, decided);
            }
            if taken != Some(index) {
                self.skip_doubtfully(&branch.body, decided);
            }
        }
        result
    }

    /// Makes the rest of the enclosing body depend on a decision.
    pub(super) fn depend_on(&mut self, decision: Flow) {
        if !decision.is_none() {
            let decision = decision.as_control();
            self.context.control = self.flows.join(self.context.control, decision);
            self.context.doubt = self.flows.join(self.context.doubt, decision.doubt());
            self.context.guard = self.note_condition(decision);
        }
    }

    fn run_block(&mut self, block: &'a Block) -> Step {
        let args = self.with_arguments(&block.args, |_, args| Ok(args.clone()))?;
        if !self.version.at_least(3, 25) {
            fail!("this command needs CMake 3.25");
        }
        self.taint(self.flow);
        let (mut scopes, mut propagated, mut keyword) = (None::<Vec<Val>>, Vec::new(), "");
        for arg in args {
            match (arg.text, keyword) {
                (b"SCOPE_FOR", _) => (keyword, _) = ("SCOPE_FOR", scopes.get_or_insert_default()),
                (b"PROPAGATE", _) => keyword = "PROPAGATE",
                (b"VARIABLES" | b"POLICIES" | b"DIAGNOSTICS", "SCOPE_FOR") => {
                    scopes.get_or_insert_default().push(arg)
                }
                (_, "PROPAGATE") => propagated.push(self.symbol(arg)),
                _ => return Err(Stop::Fatal(format!("unexpected argument {arg}").into())),
            }
        }
        let covers =
            |scope: &str| scopes.as_ref().is_none_or(|scopes| scopes.iter().any(|word| word.is(scope)));
        if scopes.as_ref().is_some_and(Vec::is_empty) || (!propagated.is_empty() && !covers("VARIABLES")) {
            return Err(Stop::Fatal("SCOPE_FOR needs a scope, and PROPAGATE one for variables".into()));
        }
        let run = |m: &mut Self| match covers("POLICIES") {
            true => m.with_policies(None, |m| m.run(&block.body)),
            false => m.run(&block.body),
        };
        if !covers("VARIABLES") {
            return run(self);
        }
        self.scoped(|m| {
            let result = run(m);
            m.propagate(&propagated);
            if matches!(result, Err(Stop::Return)) {
                m.propagate(m.frame.returned);
            }
            result
        })
    }

    /// Counts one step, and ends the evaluation if it is cancelled or past a limit.
    #[inline]
    pub fn tick(&mut self) -> Step {
        self.work.done += 1;
        if self.work.done < self.work.next_check && self.nesting < NESTING_LIMIT {
            Ok(())
        } else {
            self.check_limits()
        }
    }

    /// Whether no one wants the result any more.
    pub fn is_abandoned(&self) -> bool {
        self.cancel.is_cancelled() || self.world.has_enough_probes()
    }

    #[cold]
    fn check_limits(&mut self) -> Step {
        self.work.next_check = self.work.done + CHECK_EVERY;
        if self.is_abandoned() {
            Err(Stop::Halt)
        } else if self.work.done > WORK_LIMIT {
            Err(self.past_limit(format!("{} million steps", WORK_LIMIT / 1_000_000)))
        } else if self.size() > MEMORY_LIMIT {
            Err(self.past_limit(format!("{} MiB of values", MEMORY_LIMIT >> 20)))
        } else if self.nesting >= NESTING_LIMIT {
            Err(self.past_limit(format!("{NESTING_LIMIT} nested blocks and calls")))
        } else {
            Ok(())
        }
    }

    fn size(&self) -> usize {
        let recorded = self.journal.size() + self.world.trail_size();
        self.arena.size() + self.memory.size(&self.flows) + self.work.memory + recorded
    }

    /// How much work has really been done, in steps.
    pub fn steps_run(&self) -> usize {
        self.work.done - self.work.reused
    }

    /// Ends the evaluation rather than let a command make a value of this many bytes.
    #[inline]
    pub fn check_size(&mut self, bytes: usize) -> Step {
        if bytes > VALUE_LIMIT {
            Err(self.past_limit(format!("{} MiB for one value", VALUE_LIMIT >> 20)))
        } else {
            Ok(())
        }
    }

    /// Counts the making of something of this size towards the limits.
    #[inline]
    pub fn spend(&mut self, bytes: usize) {
        self.work.add_memory(bytes);
    }

    /// Counts work that is slower than reading this many bytes.
    #[inline]
    pub fn toil(&mut self, steps: usize) {
        self.work.done += steps;
    }

    #[cold]
    fn past_limit(&mut self, limit: String) -> Stop {
        self.give_up(format!("evaluation stopped at the limit of {limit}"));
        Stop::Halt
    }
}

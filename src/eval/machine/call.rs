//! Defining and calling commands.

use std::sync::Arc;

use bstr::ByteSlice;

use super::{Body, Effect, Machine, Mode, Place, Policies, Site, Step, Stop, fail, fatal};
use crate::eval::commands::{Builtin, Class};
use crate::eval::number::{integer, leading_integer};
use crate::eval::path;
use crate::eval::symbols::{NUMBERED_ARGUMENTS, Sym, sym};
use crate::eval::syntax::{self, Block};
use crate::eval::value::Val;

const FLOW_CONTROL: [&str; 17] = [
    "if",
    "elseif",
    "else",
    "endif",
    "foreach",
    "endforeach",
    "while",
    "endwhile",
    "function",
    "endfunction",
    "macro",
    "endmacro",
    "block",
    "endblock",
    "break",
    "continue",
    "return",
];

#[derive(Clone, Copy)]
pub enum Command<'a> {
    Builtin(&'static Builtin),
    Function(&'a Definition<'a>),
    Macro(&'a Definition<'a>),
}

impl PartialEq for Command<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Builtin(a), Self::Builtin(b)) => std::ptr::eq(a, b) || a.name == b.name,
            (Self::Function(a), Self::Function(b)) | (Self::Macro(a), Self::Macro(b)) => {
                std::ptr::eq(a.body, b.body)
                    && (a.name, a.parameters, a.place, a.policies)
                        == (b.name, b.parameters, b.place, b.policies)
            }
            _ => false,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Definition<'a> {
    name: Val<'a>,
    parameters: &'a [Sym],
    body: Body<'a>,
    place: Place,
    /// The file, its directory and the line, as a function's variables spell them.
    origin: [&'a [u8]; 3],
    policies: Policies,
}

/// What belongs to the innermost call or included file.
#[derive(Clone, Copy, Default)]
pub struct Frame<'a> {
    pub caller: Site,
    pub macro_arguments: Option<&'a MacroArguments<'a>>,
    /// Of a function or macro, as opposed to a file.
    pub is_call: bool,
    pub loops: u32,
    /// How many named parameters the innermost function has.
    pub parameters: u32,
    /// The variables of a `return(PROPAGATE)` that is under way.
    pub returned: &'a [Sym],
}

#[derive(Clone, Copy)]
pub struct MacroArguments<'a> {
    parameters: &'a [Sym],
    values: &'a [Val<'a>],
    count: Val<'a>,
    extra: Val<'a>,
    pub all: Val<'a>,
    /// Some value holds syntax that takes effect when it is pasted into the body.
    pub needs_pasting: bool,
    keeps_backslashes: bool,
}

impl<'a> MacroArguments<'a> {
    #[inline]
    pub fn get(&self, name: Sym) -> Option<Val<'a>> {
        match (self.parameters.iter().position(|parameter| *parameter == name), name) {
            (Some(position), _) => Some(self.values[position]),
            (_, sym::ARGC) => Some(self.count),
            (_, sym::ARGN) => Some(self.extra),
            (_, sym::ARGV) => Some(self.all),
            _ => self.values.get(name.argument_position()?).copied(),
        }
    }

    pub fn paste(&self, raw: &[u8], parameter_names: &[Val<'_>]) -> Vec<u8> {
        let mut text = raw.to_vec();
        let mut paste = |name: &[u8], value: &[u8]| {
            let reference = [b"${", name, b"}"].concat();
            if text.contains_str(&reference) {
                let escaped = self.keeps_backslashes.then(|| value.replace("\\", "\\\\"));
                text = text.replace(reference, escaped.as_deref().unwrap_or(value));
            }
        };
        parameter_names.iter().zip(self.values).for_each(|(name, value)| paste(name, value));
        paste(b"ARGC", &self.count);
        paste(b"ARGN", &self.extra);
        paste(b"ARGV", &self.all);
        for (position, value) in self.values.iter().enumerate().filter(|_| raw.contains_str("ARGV")) {
            paste(format!("ARGV{position}").as_bytes(), value);
        }
        text
    }
}

impl<'a> Machine<'a> {
    #[inline]
    pub fn command(&self, name: Sym) -> Option<Command<'a>> {
        self.commands.get((self.cell(name).command as usize).wrapping_sub(1)).copied()
    }

    /// The symbol under which a command is filed, whatever its letter case.
    pub fn command_symbol(&mut self, name: &[u8]) -> Sym {
        self.symbol(&name.to_ascii_lowercase()[..])
    }

    pub fn is_command(&mut self, name: &[u8]) -> bool {
        let symbol = self.command_symbol(name);
        self.command(symbol).is_some() || self.is_flow_control(name)
    }

    pub fn is_flow_control(&self, name: &[u8]) -> bool {
        let exists = |word: &str| self.version.at_least(3, 25) || !word.ends_with("block");
        FLOW_CONTROL.iter().any(|word| name.eq_ignore_ascii_case(word.as_bytes()) && exists(word))
    }

    pub fn command_names(&self) -> impl Iterator<Item = (Sym, Command<'a>)> {
        self.journal.spoil();
        (0..self.variables.cells.len() as u32).map(Sym).filter_map(|name| Some((name, self.command(name)?)))
    }

    /// The name of the built-in command that a name still means.
    pub(super) fn builtin_name(&self, name: Sym) -> Option<&'static str> {
        match self.command(name)? {
            Command::Builtin(builtin) => Some(builtin.name),
            _ => None,
        }
    }

    pub(super) fn register(&mut self, name: Sym, command: Command<'a>) {
        self.cell(name);
        self.journal.cause(|| Effect::Command(name, command));
        self.commands.push(command);
        self.variables.cells[name.index()].command = self.commands.len() as u32;
    }

    pub(super) fn define_command(&mut self, block: &'a Block, is_macro: bool) -> Step {
        let args = self.with_arguments(&block.args, |_, args| Ok(args.clone()))?;
        let Some((&name, parameters)) = args.split_first() else { fail!("needs a name") };
        if self.is_flow_control(&name) {
            fatal!("{name} controls the flow and cannot be redefined");
        }
        self.insist();
        self.spend(200);
        let mut body: Body<'a> = &block.body;
        if let Some(bound) = self.frame.macro_arguments {
            let names = self.parameter_names(bound);
            let pasted = syntax::rewrite(body, &mut self.memory.symbols, &|raw| bound.paste(raw, &names));
            self.make_room();
            self.spend(200 * pasted.len());
            self.taint(bound.all.flow);
            body = self.code.bodies.alloc(Arc::new(pasted));
        }
        let parameters: Vec<Sym> = parameters.iter().map(|parameter| self.symbol(*parameter)).collect();
        let file = self.arena.copy(self.current_file());
        let definition = Definition {
            name,
            parameters: self.arena.copy(&parameters),
            body,
            place: self.place,
            origin: [file, path::parent(file), self.arena.copy(self.place.line.to_string().as_bytes())],
            policies: self.policies(),
        };
        let definition = self.arena.one(definition);
        let symbol = self.command_symbol(&name);
        if let Some(previous) = self.command(symbol) {
            let hidden = self.command_symbol(&[b"_", name.text].concat());
            self.register(hidden, previous);
        }
        self.register(
            symbol,
            if is_macro { Command::Macro(definition) } else { Command::Function(definition) },
        );
        Ok(())
    }

    pub(super) fn parameter_names(&self, bound: &MacroArguments<'a>) -> Vec<Val<'a>> {
        bound.parameters.iter().map(|name| self.name(*name)).collect()
    }

    /// Runs the command filed under `name`.
    #[inline]
    pub fn invoke(&mut self, name: Sym, args: &[Val<'a>]) -> Step {
        match self.command(name) {
            Some(Command::Builtin(builtin)) => {
                if builtin.class != Class::Pure {
                    self.before_effect(builtin, args)?;
                }
                (builtin.run)(self, args)
            }
            Some(Command::Function(function)) => self.call_function(function, args),
            Some(Command::Macro(definition)) => {
                if name == sym::DEPENDENT_OPTION {
                    self.note_dependent_option(args);
                }
                self.call_macro(definition, args)
            }
            None => fatal!("there is no such command"),
        }
    }

    /// Calls a function that is handed the name of a variable for its answer: before `inputs`, if
    /// the answer has a `default`, and after them otherwise.
    pub fn ask(&mut self, function: Val<'a>, inputs: &[Val<'a>], default: Option<Val<'a>>) -> Step<Val<'a>> {
        let (name, answer) =
            (self.command_symbol(&function), self.arena.text(format!("_callback_answer_{}", self.depth)));
        let Some(Command::Function(definition)) = self.command(name) else {
            fail!("{function} is not a function")
        };
        let args =
            if default.is_some() { [&[answer], inputs].concat() } else { [inputs, &[answer]].concat() };
        self.scoped(|m| {
            m.bind(answer, default.unwrap_or(Val::UNSET));
            m.tick()?;
            m.call_function(definition, &args)?;
            match m.get(answer) {
                Some(value) => Ok(value),
                None => fail!("{function} did not set its answer"),
            }
        })
    }

    fn before_effect(&mut self, builtin: &'static Builtin, args: &[Val<'a>]) -> Step {
        if builtin.needs_project && self.mode != Mode::Project {
            fail!("this command cannot be used in a script");
        }
        if builtin.class == Class::Decisive {
            self.insist();
        }
        if self.flow.has_data() {
            self.note_consumption(builtin.name, args);
        }
        self.spend(400);
        Ok(())
    }

    fn call_function(&mut self, function: &'a Definition<'a>, args: &[Val<'a>]) -> Step {
        let bound = self.bind_arguments(function, args)?;
        let frame = Frame { is_call: true, parameters: function.parameters.len() as u32, ..Frame::default() };
        self.enter(function.place.file, frame, |m| {
            m.scoped(|m| {
                m.write(sym::ARGC, bound.count);
                for (position, value) in args.iter().enumerate() {
                    let name = m.argument_symbol(position);
                    m.write(name, *value);
                }
                function.parameters.iter().zip(args).for_each(|(name, value)| m.write(*name, *value));
                let [file, directory, line] = function.origin.map(Val::new);
                m.write(sym::ARGV, bound.all);
                m.write(sym::ARGN, bound.extra);
                m.write(sym::CMAKE_CURRENT_FUNCTION, function.name);
                m.write(sym::CMAKE_CURRENT_FUNCTION_LIST_FILE, file);
                m.write(sym::CMAKE_CURRENT_FUNCTION_LIST_DIR, directory);
                m.write(sym::CMAKE_CURRENT_FUNCTION_LIST_LINE, line);
                m.with_policies(Some(&function.policies), |m| {
                    let result = m.run_body(function.body, true);
                    m.catch_return(result)
                })
            })
        })
    }

    fn call_macro(&mut self, definition: &'a Definition<'a>, args: &[Val<'a>]) -> Step {
        let mut bound = self.bind_arguments(definition, args)?;
        bound.values = self.arena.copy(args);
        bound.needs_pasting = args.len() > NUMBERED_ARGUMENTS
            || (memchr::memchr2(b'\\', b'{', &bound.all).is_some()
                && (bound.all.contains(&b'\\') || bound.all.contains(&b'$')));
        let frame = Frame { is_call: true, macro_arguments: Some(self.arena.one(bound)), ..self.frame };
        self.enter(definition.place.file, frame, |m| {
            m.with_policies(Some(&definition.policies), |m| m.run_body(definition.body, true))
        })
    }

    #[inline]
    fn bind_arguments(&mut self, definition: &Definition<'a>, args: &[Val<'a>]) -> Step<MacroArguments<'a>> {
        let Some(rest) = args.get(definition.parameters.len()..) else {
            fail!("needs {} arguments, and got {}", definition.parameters.len(), args.len())
        };
        self.check_size(args.iter().map(|arg| arg.len()).sum())?;
        // An unknown list may have any length, which moves the arguments after it.
        let (all, doubt) = (self.list(args).with_flow(self.flow), self.flow.doubt());
        let extra_flow = rest.iter().fold(doubt, |flow, arg| self.flows.join(flow, arg.flow));
        let extra = match rest {
            [only] => *only,
            _ => {
                let skipped: usize =
                    args[..definition.parameters.len()].iter().map(|arg| arg.len() + 1).sum();
                Val::new(all.text.get(skipped..).unwrap_or_default())
            }
        };
        Ok(MacroArguments {
            parameters: definition.parameters,
            values: &[],
            count: integer(self.arena, args.len() as i64).with_flow(doubt),
            extra: extra.with_flow(extra_flow),
            all,
            needs_pasting: false,
            keeps_backslashes: self.policy(219),
        })
    }

    /// Runs `work` as code of another file, called from the running command.
    #[inline]
    pub(super) fn enter(
        &mut self,
        file: u32,
        frame: Frame<'a>,
        work: impl FnOnce(&mut Self) -> Step,
    ) -> Step {
        let limit = self.peek(sym::CMAKE_MAXIMUM_RECURSION_DEPTH).and_then(|limit| leading_integer(&limit));
        if self.depth as i64 + 2 > limit.unwrap_or(1000) {
            fatal!("calls are nested more than {} deep", limit.unwrap_or(1000));
        }
        let frame = Frame { caller: self.here(), ..frame };
        let (outer, place, flow) = (std::mem::replace(&mut self.frame, frame), self.place, self.flow);
        self.place.file = file;
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        (self.frame, self.place, self.flow) = (Frame { returned: self.frame.returned, ..outer }, place, flow);
        result
    }

    /// Ends a `return` at a function or directory, handing its variables to the caller.
    pub(super) fn catch_return(&mut self, result: Step) -> Step {
        match result {
            Err(Stop::Return) => {
                self.propagate(self.frame.returned);
                Ok(())
            }
            other => other,
        }
    }

    pub(super) fn propagate(&mut self, names: &[Sym]) {
        for &name in names {
            self.bind_in_parent(
                name,
                self.normal(name).unwrap_or(Val::UNSET.with_flow(self.normal_doubt(name))),
            );
        }
    }

    pub fn start_return(&mut self, propagated: &[Sym]) -> Stop {
        self.frame.returned = self.arena.copy(propagated);
        Stop::Return
    }

    /// `ARGV<position>`.
    #[inline]
    pub fn argument_symbol(&mut self, position: usize) -> Sym {
        if position < NUMBERED_ARGUMENTS {
            Sym::argument(position)
        } else {
            self.compose(&[b"ARGV", position.to_string().as_bytes()])
        }
    }

    pub fn parameter_count(&self) -> usize {
        self.frame.parameters as usize
    }

    pub fn in_loop(&self) -> bool {
        self.frame.loops > 0
    }
}

//! Turns a command's arguments into values.

use bstr::ByteSlice;

use super::call::MacroArguments;
use super::{Machine, Step, fatal, unmodelled};
use crate::eval::arena::LONG_TEXT;
use crate::eval::flow::Flow;
use crate::eval::list::stretch_of;
use crate::eval::symbols::Sym;
use crate::eval::syntax::{Argument, Delimiter, Domain, Form, Piece, is_name_byte};
use crate::eval::value::Val;

impl<'a> Machine<'a> {
    /// Runs `work` on the expanded arguments, whose flows start the running command's.
    #[inline]
    pub fn with_arguments<T>(
        &mut self,
        args: &'a [Argument],
        work: impl FnOnce(&mut Self, &mut Vec<Val<'a>>) -> Step<T>,
    ) -> Step<T> {
        let mut values = self.spare_arguments.pop().unwrap_or_default();
        let result = self.expand(args, &mut values).and_then(|()| work(self, &mut values));
        values.clear();
        self.spare_arguments.push(values);
        result
    }

    fn expand(&mut self, args: &'a [Argument], values: &mut Vec<Val<'a>>) -> Step {
        (self.flow, self.unsure_from) = (Flow::NONE, usize::MAX);
        for arg in args {
            let value = match (&arg.form, self.frame.macro_arguments) {
                (Form::Literal(tag), _) => {
                    values.push(Val { tag: *tag, ..Val::new(&arg.raw) });
                    continue;
                }
                (Form::Variable(name), None) => self.read(*name),
                (_, bound) => self.expand_one(arg, bound)?,
            };
            self.absorb(value.flow);
            if arg.delimiter == Delimiter::Unquoted && value.flow.is_unknown() {
                self.expand_unknown_list(value, values);
            } else if arg.delimiter == Delimiter::Unquoted {
                let before = values.len();
                self.arena.split_into(value, values);
                if values.len() > before + 1 {
                    self.last_split = value.text;
                    self.check_size(values.len() * 4)?;
                }
            } else {
                values.push(value.if_set().unwrap_or(value.with_text(b"")).quoted(true));
            }
        }
        self.work.add_bytes(values.len() * 8);
        Ok(())
    }

    /// Items as one list, without a flow. Those that are passed on from a list are not copied.
    #[inline]
    pub fn list(&self, items: &[Val<'a>]) -> Val<'a> {
        match stretch_of(self.last_split, items) {
            Some(stretch) if items.len() > 1 => Val::new(stretch),
            _ => self.arena.list(items),
        }
    }

    /// A guess of no items would leave nothing to carry the doubt, so it becomes one empty item.
    /// That is not needed while a probe is pending, and would spoil the guesses for the next ones.
    #[cold]
    fn expand_unknown_list(&mut self, list: Val<'a>, values: &mut Vec<Val<'a>>) {
        self.journal.spoil();
        let before = values.len();
        self.unsure_from = self.unsure_from.min(before);
        self.arena.split_into(list, values);
        if values.len() == before && !self.report.is_waiting {
            values.push(list.with_text(b""));
        }
    }

    /// Any of the arguments after an unknown list may be another parameter's.
    #[cold]
    pub(super) fn doubt_positions(&mut self, name: Sym, args: &mut [Val<'a>]) {
        let (first, doubt) = (std::mem::replace(&mut self.unsure_from, usize::MAX), self.flow.doubt());
        if self.builtin_name(name).is_none() {
            args.iter_mut().skip(first).for_each(|arg| arg.flow = self.flows.join(arg.flow, doubt));
        }
    }

    fn expand_one(&mut self, arg: &'a Argument, bound: Option<&'a MacroArguments<'a>>) -> Step<Val<'a>> {
        let value = match (&arg.form, bound) {
            (Form::Literal(tag), _) => Some(Val { tag: *tag, ..Val::new(&arg.raw) }),
            (_, Some(bound)) if bound.needs_pasting && arg.raw.contains_str("${") => None,
            (Form::Variable(name), _) => {
                Some(bound.and_then(|bound| bound.get(*name)).unwrap_or_else(|| self.read(*name)))
            }
            (_, Some(_)) if arg.raw.contains(&b'\\') && arg.raw.contains_str("\\${") => None,
            (Form::Template(pieces), _) => self.fill_template(pieces, bound)?,
            (Form::Invalid(_), Some(_)) => None,
            (Form::Invalid(problem), None)
                if self.policy(53) || (self.policy(10) && is_always_invalid(&arg.raw)) =>
            {
                fatal!("{problem}: {}", arg.raw.as_bstr())
            }
            (Form::Invalid(problem), None) => unmodelled!("{problem}, which old policies may allow"),
        };
        match (value, bound) {
            (None, Some(bound)) => self.expand_pasted(arg, bound),
            _ => Ok(value.unwrap_or_default()),
        }
    }

    /// A macro pastes its arguments into the text of its body. Looking them up gives the same
    /// unless they bring syntax of their own, and then this does it the slow way.
    #[cold]
    fn expand_pasted(&mut self, arg: &Argument, bound: &MacroArguments<'a>) -> Step<Val<'a>> {
        let text = bound.paste(&arg.raw, &self.parameter_names(bound));
        self.check_size(text.len())?;
        self.work.add_memory(100 + 2 * text.len());
        let pasted = Argument::new(&text, arg.delimiter, self.place.line, &mut self.memory.symbols);
        self.make_room();
        let from_arguments = if text == *arg.raw { Flow::NONE } else { bound.all.flow };
        self.absorb(from_arguments);
        let value = self.expand_one(self.code.arguments.alloc(pasted), None)?;
        Ok(value.with_flow(self.flows.join(value.flow, from_arguments)))
    }

    /// `None` if the macro's arguments must be pasted after all.
    fn fill_template(
        &mut self,
        pieces: &'a [Piece],
        bound: Option<&MacroArguments<'a>>,
    ) -> Step<Option<Val<'a>>> {
        if let [Piece::Text(text)] = pieces {
            return Ok(Some(Val::new(text)));
        }
        let mut text = std::mem::take(&mut self.scratch);
        self.open_names.clear();
        // A long first value is extended rather than copied.
        let (mut head, mut flow): (&[u8], _) = (b"", Flow::NONE);
        for (position, piece) in pieces.iter().enumerate() {
            let value = match piece {
                Piece::Text(literal) => {
                    text.extend_from_slice(literal);
                    continue;
                }
                Piece::Legacy(name) => match self.peek(*name).filter(|_| !self.policy(53)) {
                    Some(_) => self.read(*name),
                    None => {
                        text.extend([b"@", self.memory.symbols.name(*name), b"@"].concat());
                        continue;
                    }
                },
                Piece::Blank if self.policy(53) => continue,
                Piece::Blank => fatal!("without policy CMP0053, a variable reference cannot hold a blank"),
                Piece::Open => {
                    self.open_names.push((text.len(), std::mem::take(&mut flow)));
                    continue;
                }
                Piece::Variable(name) => match bound.and_then(|bound| bound.get(*name)) {
                    Some(value)
                        if !self.open_names.is_empty() && !value.iter().all(|byte| is_name_byte(*byte)) =>
                    {
                        return Ok(None);
                    }
                    Some(value) => value,
                    None => self.read(*name),
                },
                Piece::Close(domain) => {
                    let (start, outer) = self.open_names.pop().unwrap_or_default();
                    let Some(value) = self.read_computed(*domain, &text[start..], flow, bound) else {
                        return Ok(None);
                    };
                    text.truncate(start);
                    flow = outer;
                    value
                }
            };
            if self.open_names.is_empty() && text.is_empty() && head.is_empty() {
                if position + 1 == pieces.len() {
                    self.scratch = text;
                    return Ok(Some(value.with_flow(self.flows.join(flow, value.flow))));
                }
                if value.len() >= LONG_TEXT {
                    (head, flow) = (value.text, self.flows.join(flow, value.flow));
                    continue;
                }
            }
            flow = self.flows.join(flow, value.flow);
            self.check_size(head.len() + text.len() + value.len())?;
            text.extend_from_slice(&value);
        }
        let whole =
            if head.is_empty() { self.arena.copy(&text) } else { self.arena.append(head, b"", &text) };
        text.clear();
        self.scratch = text;
        Ok(Some(Val::new(whole).with_flow(flow)))
    }

    /// `None` if the name is that of one of the macro's arguments.
    fn read_computed(
        &mut self,
        domain: Domain,
        name: &[u8],
        name_flow: Flow,
        bound: Option<&MacroArguments<'a>>,
    ) -> Option<Val<'a>> {
        let value = match (domain, self.known_symbol(Val::new(name))) {
            (Domain::Environment, _) => self.env(name).unwrap_or_default(),
            (_, None) => Val::EMPTY,
            (Domain::Cache, Some(name)) => self.read_cache(name),
            (Domain::Normal, Some(name)) if bound.is_some_and(|bound| bound.get(name).is_some()) => {
                return None;
            }
            (Domain::Normal, Some(name)) => self.read(name),
        };
        self.note_computed_name(name, name_flow);
        Some(value.with_flow(self.flows.join(value.flow, name_flow.as_control())))
    }
}

/// The old rules allow more escapes, and more in the name of an environment variable.
fn is_always_invalid(raw: &[u8]) -> bool {
    !(raw.contains(&b'\\') || raw.contains_str("$ENV{") && raw.contains(&b'}'))
}

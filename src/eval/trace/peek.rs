//! Looks into code that does not run, for the choices that it would test an option for.

use super::Event;
use super::uses::How;
use crate::eval::flow::Flow;
use crate::eval::machine::{Machine, Place};
use crate::eval::symbols::{Spelling, Sym, sym};
use crate::eval::syntax::{Argument, Block, Branch, Call, Delimiter, Form, If, Kind, Piece, Statement};
use crate::eval::value::Val;
use crate::model::{EntryType, is_off};

impl<'a> Machine<'a> {
    /// An `if` whose conditions depend on something, before the branch that is taken runs.
    #[inline]
    pub fn note_branches(&mut self, chain: &'a If) {
        if !self.is_in_standard_module() && !self.has_peeked_into(chain) {
            self.tell(Event::Peeked(chain));
            self.peek_into(chain);
            self.note_lazy_default(&chain.branches[0]);
        }
    }

    /// `if(NOT name)` around `set(name ... CACHE ...)` gives an entry its default, and never runs again.
    fn note_lazy_default(&mut self, branch: &'a Branch) -> Option<()> {
        let mut absent = Vec::new();
        for test in words(branch).split(|word| *word.raw == *b"AND") {
            let ([not, name] | [not, _, name]) = test else { return None };
            let is_plain = *not.raw == *b"NOT" && (test.len() == 2 || *test[1].raw == *b"DEFINED");
            let name =
                name.raw.strip_prefix(b"CACHE{").and_then(|it| it.strip_suffix(b"}")).unwrap_or(&name.raw);
            absent.push(self.find_symbol(name).filter(|_| is_plain)?);
        }
        let mut calls = branch.body.iter().map(|statement| match &statement.kind {
            Kind::Call(call) => Some((call, statement.line)),
            _ => None,
        });
        let (call, line) = calls
            .find(|it| it.is_none_or(|(call, _)| self.memory.symbols.name(call.name) != b"message"))??;
        let name = self.assigned_by(call).filter(|name| absent.contains(name) && self.is_option(*name))?;
        let others_hold =
            absent.iter().all(|other| *other == name || self.peek(*other).is_none_or(|it| is_off(&it)));
        let has_default = self.summary(name).is_some_and(|record| record.has_default);
        let values = call.args.get(1..call.args.iter().position(|arg| *arg.raw == *b"CACHE")?)?;
        if has_default || !others_hold {
            return None;
        }
        let mut sources = Vec::new();
        let mut value_of = |source: Sym| {
            sources.push(source);
            Some(self.peek(source).unwrap_or_default().text)
        };
        let items: Vec<_> =
            values.iter().map(|value| self.expansion(value, &mut value_of)).collect::<Option<_>>()?;
        let mut flow = Flow::NONE;
        for source in sources {
            let own = match self.normal(source) {
                Some(value) => value.flow,
                None => self.flows.variable(source),
            };
            flow = self.flows.join(flow, own);
        }
        let running = std::mem::replace(&mut self.place.line, line);
        let origin = self.origin(flow);
        self.place.line = running;
        self.tell(Event::Declaration(name, Val::new(self.arena.join(&items, b";")), origin, self.directory));
        Some(())
    }

    fn peek_into(&mut self, chain: &'a If) {
        for branch in &chain.branches {
            for (name, how) in self.tests_in(words(branch)) {
                if self.takes_words(name) {
                    self.add_use(name, b"", how, Place { line: branch.line, ..self.place });
                    self.note_wildcard(name, how, branch);
                }
            }
            for statement in &branch.body {
                if let Kind::If(inner) = &statement.kind {
                    self.peek_into(inner);
                }
            }
        }
    }

    /// A file is about to run.
    pub fn note_file(&mut self, body: &'a [Statement]) {
        if !self.is_in_standard_module() {
            self.tell(Event::File(body));
        }
    }

    /// A variable that code sets is the project's own business, unless that is only the default of
    /// what the enclosing `if` asks about.
    pub(super) fn note_assignments(&mut self, body: &'a [Statement], around: &[Branch]) {
        for statement in body {
            match &statement.kind {
                Kind::Call(call) => {
                    let is_tested =
                        |name: &Sym| around.iter().flat_map(words).any(|it| named(it) == Some(*name));
                    let name = self.assigned_by(call).filter(|name| !is_tested(name));
                    self.recorder.assigned.extend(name);
                }
                Kind::If(chain) => {
                    chain
                        .branches
                        .iter()
                        .for_each(|branch| self.note_assignments(&branch.body, &chain.branches));
                }
                Kind::Foreach(block) | Kind::Function(block) | Kind::Macro(block) | Kind::Block(block) => {
                    self.note_assignments(&block.body, around);
                }
                Kind::While(parts) => self.note_assignments(&parts.1, around),
            }
        }
    }

    /// A loop over a list option often starts by checking the item, which it never does while
    /// the list is empty.
    #[inline]
    pub fn note_loop(&mut self, block: &'a Block) {
        let ([item, list] | [item, _, _, list]) = &*block.args else { return };
        let Some(name) = named(list).filter(|name| self.entry(*name).is_some() && self.takes_words(*name))
        else {
            return;
        };
        self.add_use(name, b"", How::Iterated, self.place);
        let chains = block.body.iter().filter_map(|statement| match &statement.kind {
            Kind::If(chain) => Some(&chain.branches),
            _ => None,
        });
        for branch in chains.flatten() {
            for (_, how) in
                self.tests_in(words(branch)).into_iter().filter(|(tested, _)| Some(*tested) == named(item))
            {
                self.add_use(name, b"", how, Place { line: branch.line, ..self.place });
            }
        }
    }

    /// Whether it is a recorded option or input of the project whose value is free text.
    fn takes_words(&self, name: Sym) -> bool {
        let is_text = |ty| matches!(ty, EntryType::String | EntryType::Uninitialized);
        self.summary(name).is_some()
            && self.entry(name).map_or(!self.was_ever_set(name), |entry| is_text(entry.ty))
            && self.memory.symbols.spelling(name) != Spelling::Reserved
    }

    /// The tests of a variable against fixed text among the words of a condition.
    fn tests_in(&self, words: &'a [Argument]) -> Vec<(Sym, How<'a>)> {
        let test = |words: &'a [Argument]| {
            let (left, right) = (&words[0], &words[2]);
            let how = match words[1].literal()?.symbol()? {
                sym::STREQUAL => How::Equals(self.fixed_operand(right)?),
                sym::MATCHES => How::Matches(self.fixed_text(right)?, false),
                sym::IN_LIST => How::Among(self.fixed_value(right.literal()?.symbol()?)?),
                _ => return None,
            };
            Some((named(left)?, how))
        };
        words.windows(3).filter_map(test).collect()
    }

    /// `if(name STREQUAL word)` around `set(name ${list})`.
    fn note_wildcard(&mut self, name: Sym, how: How<'a>, branch: &'a Branch) {
        let How::Equals(word) = how else { return };
        let replacement = branch.body.iter().find_map(|statement| {
            let Kind::Call(call) = &statement.kind else { return None };
            let values = call.args.get(1..).filter(|_| self.assigned_by(call) == Some(name))?;
            let values = values.iter().take_while(|value| !matches!(&*value.raw, b"CACHE" | b"PARENT_SCOPE"));
            values.map(|value| self.fixed_text(value)).collect::<Option<Vec<_>>>()
        });
        if let Some(list) =
            replacement.map(|items| self.arena.join(&items, b";")).filter(|list| list.contains(&b';'))
        {
            self.add_use(name, word, How::StandsFor(list), Place { line: branch.line, ..self.place });
        }
    }

    fn assigned_by(&self, call: &Call) -> Option<Sym> {
        let position = match (self.memory.symbols.name(call.name), &*call.args.first()?.raw) {
            (b"set", _) => 0,
            (b"list" | b"string", b"APPEND") => 1,
            _ => return None,
        };
        call.args.get(position)?.literal()?.symbol()
    }

    /// The value of a normal variable that holds no option's text.
    fn fixed_value(&self, name: Sym) -> Option<&'a [u8]> {
        self.normal(name)
            .filter(|value| !value.flow.has_data() && self.entry(name).is_none())
            .map(|it| it.text)
    }

    fn fixed_operand(&self, word: &'a Argument) -> Option<&'a [u8]> {
        match word.literal().filter(|word| !word.is_quoted()).and_then(|word| word.symbol()) {
            Some(name) if self.peek(name).is_some() => self.fixed_value(name),
            // It may well be a variable that is set later.
            Some(_) if word.raw.contains(&b'_') => None,
            _ => self.fixed_text(word),
        }
    }

    /// What an argument expands to, if that takes nothing but fixed values.
    fn fixed_text(&self, word: &'a Argument) -> Option<&'a [u8]> {
        self.expansion(word, &mut |name| self.fixed_value(name))
    }

    fn expansion(
        &self,
        word: &'a Argument,
        value_of: &mut dyn FnMut(Sym) -> Option<&'a [u8]>,
    ) -> Option<&'a [u8]> {
        match &word.form {
            Form::Literal(_) => Some(&word.raw),
            Form::Variable(name) => value_of(*name),
            Form::Template(pieces) => {
                let piece = |piece: &'a Piece| match piece {
                    Piece::Text(text) => Some(&**text),
                    Piece::Variable(name) => value_of(*name),
                    _ => None,
                };
                Some(self.arena.concat(&pieces.iter().map(piece).collect::<Option<Vec<_>>>()?))
            }
            Form::Invalid(_) => None,
        }
    }
}

fn words(branch: &Branch) -> &[Argument] {
    branch.condition.as_ref().map_or(&[], |condition| &condition.args)
}

/// The variable that `name`, `${name}` or `"${name}"` stands for in a condition.
fn named(word: &Argument) -> Option<Sym> {
    match word.form {
        Form::Variable(name) => Some(name),
        _ => word.literal().filter(|_| word.delimiter == Delimiter::Unquoted)?.symbol(),
    }
}

//! What is done with the text of options: tests, loops, computed names and commands that consume it.

use bstr::ByteSlice;

use super::Event;
use crate::eval::arena::Arena;
use crate::eval::flow::{Flow, Variables};
use crate::eval::machine::{Machine, Place};
use crate::eval::symbols::{Spelling, Sym, sym};
use crate::eval::value::Val;
use crate::model::EntryType;

/// How many distinct tests of one variable are kept.
const TESTS: usize = 200;
/// How many of its other uses are kept, apart from the first for each item of its value.
const OTHERS: u8 = 3;

pub enum Comparison<'a> {
    Truth,
    /// EXISTS and its kin.
    Path,
    Matches(Val<'a>, bool),
}

/// [`UseKind`](crate::model::UseKind), borrowed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum How<'a> {
    Truth,
    Equals(&'a [u8]),
    Matches(&'a [u8], bool),
    Among(&'a [u8]),
    Contains(&'a [u8]),
    StandsFor(&'a [u8]),
    Iterated,
    NamesVariable,
    Consumed(&'static str),
}

#[derive(Default)]
pub(super) struct Uses<'a> {
    pub kept: Vec<(How<'a>, &'a [u8], Place)>,
    pub appetite: Appetite<'a>,
}

/// What decides whether more commands that consume the text, and more names made of it, are kept.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Appetite<'a> {
    consumed: u8,
    named: u8,
    /// The items of the value that nothing has consumed yet, in lower case.
    waiting: Option<&'a [&'a [u8]]>,
}

impl Appetite<'_> {
    fn is_over(self, how: How<'_>) -> bool {
        let count = match how {
            How::Consumed(_) => self.consumed,
            How::NamesVariable => self.named,
            _ => return false,
        };
        count >= OTHERS && self.waiting.is_some_and(<[_]>::is_empty)
    }

    /// Without the differences that cannot make one of them be over sooner.
    pub fn rounded(self) -> Self {
        Self { consumed: self.consumed.min(OTHERS), named: self.named.min(OTHERS), ..self }
    }
}

impl<'a> Uses<'a> {
    pub(super) fn add(
        &mut self,
        arena: Arena<'a>,
        how: How<'a>,
        subject: &'a [u8],
        place: Place,
        value: &[u8],
    ) {
        let count = match how {
            How::Consumed(_) => &mut self.appetite.consumed,
            How::NamesVariable => &mut self.appetite.named,
            _ => {
                let is_known = |(other, text, _): &(How, &[u8], Place)| *other == how && *text == subject;
                if self.kept.len() < TESTS && !self.kept.iter().any(is_known) {
                    self.kept.push((how, subject, place));
                }
                return;
            }
        };
        let waiting = self.appetite.waiting.get_or_insert_with(|| {
            let items = value.split_str(";").filter(|item| !item.is_empty()).take(TESTS);
            arena.copy(&Vec::from_iter(items.map(|item| arena.copy(&fold(item)))))
        });
        let before = waiting.len();
        let mut has_item = false;
        if before > 0 && subject.len() < 1000 {
            let folded = fold(subject);
            has_item = waiting.iter().any(|item| folded.contains_str(item));
            if has_item && how != How::NamesVariable {
                *waiting = arena
                    .copy(&Vec::from_iter(waiting.iter().copied().filter(|item| !folded.contains_str(item))));
            }
        }
        if *count < OTHERS || waiting.len() < before || (has_item && usize::from(*count) < TESTS) {
            *count = count.saturating_add(1);
            self.kept.push((how, subject, place));
        }
    }
}

/// Text without what projects change on the way: letter case, and dashes for underscores.
fn fold(text: &[u8]) -> Vec<u8> {
    text.iter().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { b'_' }).collect()
}

impl<'a> Machine<'a> {
    /// The recorded variables whose text a flow holds.
    fn sources(&mut self, flow: Flow) -> Variables {
        if !flow.has_data() {
            return Variables::new();
        }
        let names = *self.recorder.sources.entry(flow).or_insert_with(|| {
            let mut names = self.flows.data_variables(flow);
            // No finding goes by what is done with CMake's own variables, which are in every other command.
            names.retain(|name| self.memory.symbols.spelling(*name) != Spelling::Reserved);
            self.arena.copy(&names)
        });
        names.iter().copied().filter(|name| self.summary(*name).is_some()).collect()
    }

    fn holds_an_option(&mut self, value: Val<'a>) -> bool {
        self.sources(value.flow).iter().any(|name| self.is_option(*name))
    }

    fn add_uses(&mut self, subject: Val<'a>, how: How<'a>) {
        for name in self.sources(subject.flow) {
            // A comparison takes the name of a variable that is not set for its text.
            let is_unset = subject.text == self.memory.symbols.name(name);
            self.add_use(name, if is_unset { b"" } else { subject.text }, how, self.place);
        }
    }

    pub(super) fn add_use(&mut self, name: Sym, subject: &'a [u8], how: How<'a>, place: Place) {
        if self.summary(name).is_some_and(|record| record.appetite.is_over(how)) {
            return;
        }
        let is_list = |ty| matches!(ty, EntryType::String | EntryType::Uninitialized);
        let value =
            self.entry(name).filter(|entry| is_list(entry.ty)).map_or(&[][..], |entry| entry.value.text);
        self.tell(Event::Use(name, how, subject, place, value));
    }

    /// A variable was read or written by a name that was computed.
    #[inline]
    pub fn note_computed_name(&mut self, name: &[u8], flow: Flow) {
        if self.place.file != self.recorder.file.0 {
            let file = self.current_file();
            let is_check =
                self.is_standard_module(file) && crate::eval::path::file_name(file).starts_with(b"Check");
            self.recorder.file = (self.place.file, is_check);
        }
        if self.recorder.file.1 {
            self.note_check(name);
        }
        if flow.has_data() && !self.sources(flow).is_empty() {
            let exists =
                self.find_symbol(name).is_some_and(|it| self.was_ever_set(it) || self.is_declared(it));
            let name = self.arena.text(name).with_flow(flow);
            self.add_uses(name, How::NamesVariable);
            if exists {
                self.add_uses(name, How::Consumed("set"));
            }
        }
    }

    pub fn note_comparison(&mut self, subject: Val<'a>, how: Comparison<'a>) {
        let how = match how {
            Comparison::Truth if self.was_tested(subject) => return,
            Comparison::Truth => How::Truth,
            Comparison::Path => How::Consumed("if"),
            Comparison::Matches(pattern, matched) => {
                self.add_uses(pattern, How::Consumed("if"));
                How::Matches(pattern.text, matched)
            }
        };
        self.add_uses(subject, how);
    }

    fn was_tested(&mut self, subject: Val<'a>) -> bool {
        const SLOTS: usize = 509;
        let era = self.recorder.records.len() + self.project.directories.len();
        self.recorder.truths.resize(SLOTS, (Val::UNSET, 0));
        let slot = &mut self.recorder.truths[subject.flow.token() as usize % SLOTS];
        std::mem::replace(slot, (subject, era)) == (subject, era)
    }

    pub fn note_relation(&mut self, operator: Sym, left: Val<'a>, right: Val<'a>) {
        let is_equality = matches!(operator, sym::STREQUAL | sym::EQUAL);
        for (subject, other) in [(left, right), (right, left)] {
            // Another option's value is no choice of this one.
            let is_choice = is_equality && !self.holds_an_option(other);
            self.add_uses(subject, if is_choice { How::Equals(other.text) } else { How::Consumed("if") });
        }
    }

    pub fn note_membership(&mut self, item: Val<'a>, list: Val<'a>) {
        if !self.holds_an_option(list) {
            self.add_uses(item, How::Among(list.text));
        }
        let lists = self.sources(list.flow);
        if lists.is_empty() {
            return;
        }
        let is_other_list = |name: &Sym| {
            !lists.contains(name) && self.entry(*name).is_some_and(|entry| entry.ty == EntryType::String)
        };
        if !self.flows.variables(item.flow).iter().any(is_other_list) {
            self.add_uses(list, How::Contains(item.text));
        } else if crate::eval::list::find_item(&list, &item).is_some() {
            self.add_uses(item.with_flow(list.flow), How::Consumed("if"));
        }
    }

    pub fn note_iteration(&mut self, items: &[Val<'a>]) {
        match items {
            [] => self.add_uses(Val::EMPTY.with_flow(self.flow), How::Iterated),
            // One option among other words is an item, not a list.
            [first, rest @ ..] if rest.iter().all(|item| item.flow == first.flow) => {
                self.add_uses(*first, How::Iterated)
            }
            _ => {}
        }
    }

    pub fn note_consumption(&mut self, command: &'static str, args: &[Val<'a>]) {
        for arg in args.iter().filter(|arg| arg.flow.has_data()) {
            self.add_uses(*arg, How::Consumed(command));
        }
    }
}

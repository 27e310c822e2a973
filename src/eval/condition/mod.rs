//! The conditions of `if` and `while`.

mod plan;

use std::borrow::Cow;
use std::cmp::Ordering;

pub use self::plan::Plan;
use self::plan::{Flaw, GROUP, NOTHING, is_operator};
use super::flow::Flow;
use super::host::FileKind;
use super::list::find_item;
use super::machine::{Machine, Step, fatal, policy_number, unmodelled};
use super::number::{compare_versions, leading_float};
use super::symbols::{Sym, sym};
use super::syntax::{Argument, Condition};
use super::trace::Comparison;
use super::value::{Tag, Val};
use super::{lexical, path};
use crate::model::{is_off, is_on};

/// Whether something holds, and what decided that.
type Truth = (bool, Flow);

impl<'a> Machine<'a> {
    #[inline]
    pub fn test(&mut self, condition: &'a Condition) -> Step<Truth> {
        let Some((name, is_negated)) = condition.variable else { return self.test_words(condition) };
        let value = self.read(name);
        if value.flow.has_data() {
            self.note_comparison(value, Comparison::Truth);
        }
        self.flow = Flow::NONE;
        Ok((is_off(&value) == is_negated, if is_negated { value.flow.as_control() } else { value.flow }))
    }

    fn test_words(&mut self, condition: &'a Condition) -> Step<Truth> {
        self.with_arguments(&condition.args, |m, words| {
            let mut fits = condition.plan.as_ref().filter(|plan| plan.shape.len() == words.len());
            let is_certain = condition.is_fixed && fits.is_some() && m.policy(54) && m.policy(57);
            for (position, word) in words.iter_mut().enumerate().take_while(|_| !is_certain) {
                // Operators are short words in capitals, or parentheses.
                if word.symbol().is_none()
                    && matches!(word.text, [b'A'..=b'V', b'A'..=b'Z', ..] | b"(" | b")")
                    && word.len() <= "VERSION_GREATER_EQUAL".len()
                    && m.is_bare(*word)
                    && let Some(name) = m.memory.symbols.find(word)
                {
                    word.tag = Tag::named(name);
                }
                fits = fits.filter(|plan| plan.shape[position] == m.operator(*word));
            }
            // An unknown text can hold operators, or nothing at all.
            let doubt = m.flow.doubt();
            let (holds, flow) = match fits {
                Some(plan) => m.follow(plan, words)?,
                None => m.plan_and_follow(words)?,
            };
            Ok((holds, m.flows.join(flow, doubt)))
        })
    }

    #[cold]
    fn plan_and_follow(&mut self, words: &mut [Val<'a>]) -> Step<Truth> {
        self.toil(words.len() * (1 + words.len() / 100));
        let expanded = self.flow.as_control();
        let spelled =
            |words: &[Val]| words.iter().map(|word| format!("\"{word}\"")).collect::<Vec<_>>().join(" ");
        let (holds, flow) = match Plan::new(words.iter().map(|word| self.operator(*word)).collect()) {
            Ok(plan) => self.follow(&plan, words)?,
            Err(Flaw::Malformed(problem)) => fatal!("{problem} in {}", spelled(words)),
            Err(Flaw::TooLarge) => unmodelled!("the condition is past the limit of size or nesting"),
        };
        Ok((holds, self.flows.join(flow, expanded)))
    }

    /// Whether a word can be an operator or a variable's name.
    #[inline]
    fn is_bare(&self, word: Val<'_>) -> bool {
        !word.is_quoted() || !self.policy(54)
    }

    #[inline]
    fn variable_named(&mut self, word: Val<'_>) -> Option<Sym> {
        if self.is_bare(word) { self.known_symbol(word) } else { None }
    }

    #[inline]
    fn operator(&self, word: Val<'_>) -> Sym {
        let exists = |name: &Sym| match *name {
            sym::IN_LIST => self.policy(57),
            sym::TEST => self.policy(64),
            sym::PATH_EQUAL => self.policy(139),
            sym::PATH_IS_PREFIX => self.policy(222),
            sym::IS_READABLE | sym::IS_WRITABLE | sym::IS_EXECUTABLE => self.version.at_least(3, 29),
            sym::DIAGNOSTIC => self.version.at_least(4, 4),
            _ => true,
        };
        word.symbol()
            .filter(|name| is_operator(*name) && self.is_bare(word) && exists(name))
            .unwrap_or(sym::NONE)
    }

    fn follow(&mut self, plan: &Plan, words: &mut [Val<'a>]) -> Step<Truth> {
        for operation in &plan.operations {
            let (left, right) = (words[usize::from(operation.left)], words[usize::from(operation.right)]);
            let (holds, flow) = match operation.operator {
                NOTHING => (false, Flow::NONE),
                GROUP => self.truth(right),
                sym::NOT => {
                    let (holds, flow) = self.truth(right);
                    (!holds, flow)
                }
                operator @ (sym::AND | sym::OR) => self.combine(operator == sym::OR, left, right),
                operator => {
                    self.flow = Flow::NONE;
                    let holds = match operator < sym::PATH_EQUAL {
                        true => self.predicate(operator, right)?,
                        false => self.compare(operator, left, right)?,
                    };
                    (holds, self.flow)
                }
            };
            words[usize::from(operation.left)] =
                Val::word(if holds { "1" } else { "0" }).with_flow(flow.as_control()).quoted(true);
        }
        Ok(words.first().map_or((false, Flow::NONE), |word| self.truth(*word)))
    }

    /// AND or OR. A known operand that settles it is the whole reason.
    fn combine(&mut self, settling: bool, left: Val<'a>, right: Val<'a>) -> Truth {
        let (left, right) = (self.truth(left), self.truth(right));
        let settles = |(holds, flow): Truth| holds == settling && !flow.is_unknown();
        match (settles(left), settles(right)) {
            (true, false) => left,
            (false, true) => right,
            (true, true) if left.1.is_none() || right.1.is_none() => (settling, Flow::NONE),
            _ => (
                if settling { left.0 || right.0 } else { left.0 && right.0 },
                self.flows.join(left.1, right.1),
            ),
        }
    }

    #[inline]
    fn truth(&mut self, word: Val<'a>) -> Truth {
        let constant = constant(&word);
        if word.flow.has_data() {
            self.note_comparison(word, Comparison::Truth);
        }
        match if constant.is_none() { self.variable_named(word) } else { None } {
            Some(name) => {
                let value = self.read(name);
                if value.flow.has_data() {
                    self.note_comparison(value, Comparison::Truth);
                }
                (!is_off(&value), self.flows.join(word.flow, value.flow))
            }
            _ => (constant.unwrap_or(false), word.flow),
        }
    }

    /// The variable that a word names, or else the word itself.
    #[inline]
    fn operand(&mut self, word: Val<'a>) -> Val<'a> {
        let value = match self.variable_named(word) {
            Some(name) => self.read(name),
            None => Val::UNSET,
        };
        let operand = match value.if_set() {
            Some(value) => value.with_flow(self.flows.join(value.flow, word.flow.as_control())),
            None => word.with_flow(self.flows.join(word.flow, value.flow)),
        };
        self.absorb(operand.flow);
        operand
    }

    fn predicate(&mut self, operator: Sym, word: Val<'a>) -> Step<bool> {
        self.absorb(word.flow);
        Ok(match operator {
            sym::DEFINED => self.is_defined(word),
            sym::TARGET => self.find_target(word).is_some(),
            sym::COMMAND => self.is_command(&word),
            sym::POLICY => policy_number(&word, self.version).is_some(),
            sym::TEST => self.directory_at(self.directory).tests.contains_key(word.text),
            sym::IS_ABSOLUTE => path::is_absolute(&word),
            sym::DIAGNOSTIC => unmodelled!("DIAGNOSTIC is not modelled"),
            _ if word.is_empty() => false,
            _ => {
                if word.flow.has_data() {
                    self.note_comparison(word, Comparison::Path);
                }
                let (file, kind) = self.tested_path(word);
                match operator {
                    sym::IS_DIRECTORY => kind == Some(FileKind::Directory),
                    sym::IS_SYMLINK => self.world.is_symlink(&file),
                    sym::IS_READABLE => self.world.is_readable(&file),
                    sym::IS_WRITABLE => self.world.is_writable(&file),
                    sym::IS_EXECUTABLE => self.world.is_executable(&file),
                    _ => kind.is_some(),
                }
            }
        })
    }

    fn tested_path(&mut self, word: Val<'a>) -> (Cow<'a, [u8]>, Option<FileKind>) {
        let file = path::under(self.working_dir(), word.text);
        let kind = self.examine(&file);
        (file, kind)
    }

    fn is_defined(&mut self, word: Val<'a>) -> bool {
        let inside = |domain: &[u8]| {
            word.text.strip_prefix(domain)?.strip_suffix(b"}").filter(|name| !name.is_empty())
        };
        if let Some(name) = inside(b"ENV{") {
            self.world.env(name).is_some()
        } else if let Some(name) = inside(b"CACHE{") {
            let name = self.symbol(name);
            let flow = self.read_cache(name).flow;
            self.absorb(flow);
            self.entry(name).is_some_and(|entry| entry.exists())
        } else {
            self.note_computed_name(word.text, word.flow);
            self.known_symbol(word).is_some_and(|name| self.get(name).is_some())
        }
    }

    fn compare(&mut self, operator: Sym, left: Val<'a>, right: Val<'a>) -> Step<bool> {
        if operator == sym::IS_NEWER_THAN {
            self.flow = self.flows.join(left.flow, right.flow);
            let (left, right) = (self.tested_path(left).0, self.tested_path(right).0);
            return Ok(self
                .world
                .modified(&left)
                .zip(self.world.modified(&right))
                .is_none_or(|(left, right)| left >= right));
        }
        let left = self.operand(left);
        if operator == sym::MATCHES {
            self.absorb(right.flow);
            let matched = self.match_and_store(right, left)?.is_some();
            if left.flow.has_data() {
                self.note_comparison(left, Comparison::Matches(right, matched));
            }
            return Ok(matched);
        }
        if operator == sym::IN_LIST {
            self.absorb(right.flow);
            let list = self.known_symbol(right).map_or(Val::UNSET, |name| self.read(name));
            self.absorb(list.flow);
            if self.flow.has_data() {
                self.note_membership(left, list);
            }
            return Ok(find_item(&list, &left).is_some()
                || (list.if_set().is_some() && list.is_empty() && left.is_empty()));
        }
        let right = self.operand(right);
        if self.flow.has_data() {
            self.note_relation(operator, left, right);
        }
        let (first, order) = match operator {
            sym::PATH_EQUAL => return Ok(lexical::same(&left, &right)),
            sym::PATH_IS_PREFIX => return Ok(lexical::is_prefix(&left, &right, self.policy(223))),
            sym::STREQUAL => return Ok(left.text == right.text),
            _ if operator <= sym::EQUAL => {
                let numbers = leading_float(&left).zip(leading_float(&right));
                (sym::LESS, numbers.and_then(|(left, right)| left.0.partial_cmp(&right.0)))
            }
            _ if operator <= sym::STREQUAL => (sym::STRLESS, Some(left.text.cmp(right.text))),
            _ => (sym::VERSION_LESS, Some(compare_versions(&left, &right))),
        };
        let tests = [Ordering::is_lt, Ordering::is_le, Ordering::is_gt, Ordering::is_ge, Ordering::is_eq];
        Ok(order.is_some_and(tests[operator.index() - first.index()]))
    }
}

/// The variable of `NAME` or `NOT NAME`, which half of all conditions are, and whether it is negated.
pub fn tested_variable(args: &[Argument]) -> Option<(Sym, bool)> {
    let bare = |arg: &Argument| arg.literal().filter(|word| !word.is_quoted())?.symbol();
    let (word, is_negated) = match args {
        [word] => (word, false),
        [not, word] if bare(not) == Some(sym::NOT) => (word, true),
        _ => return None,
    };
    Some((bare(word).filter(|name| !is_operator(*name) && constant(&word.raw).is_none())?, is_negated))
}

/// The truth of a word that is a boolean or a number.
#[inline]
fn constant(word: &[u8]) -> Option<bool> {
    match word {
        b"1" => Some(true),
        b"0" => Some(false),
        // Most words are names, too long for any constant that starts like one.
        [b'A'..=b'Z' | b'a'..=b'z' | b'_', ..] if word.len() > 8 => {
            word.ends_with(b"-NOTFOUND").then_some(false)
        }
        _ if is_on(word) => Some(true),
        _ if is_off(word) => Some(false),
        _ => leading_float(word).filter(|(_, rest)| rest.is_empty()).map(|(number, _)| number != 0.0),
    }
}

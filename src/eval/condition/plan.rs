//! The order in which a condition's operators apply. It depends only on where they stand.

use crate::eval::symbols::{Sym, sym};
use crate::eval::syntax::{Argument, NESTING_LIMIT};

/// The work of making a plan grows with the square of this.
const WORD_LIMIT: usize = 20_000;

/// Applies `operator` to the words at `left` and `right`, and puts the result at `left`. A prefix
/// operator is itself at `left`.
#[derive(Clone, Copy)]
pub struct Operation {
    pub operator: Sym,
    pub left: u16,
    pub right: u16,
}

/// Takes the truth of the word at `right`.
pub const GROUP: Sym = sym::OPEN;
/// Gives false: empty parentheses, or MATCHES with nothing before it.
pub const NOTHING: Sym = sym::CLOSE;

pub struct Plan {
    /// For each word, the operator that it is, or `NONE`.
    pub shape: Box<[Sym]>,
    pub operations: Box<[Operation]>,
}

pub enum Flaw {
    Malformed(&'static str),
    TooLarge,
}

pub fn is_operator(name: Sym) -> bool {
    (sym::OPEN..=sym::IS_NEWER_THAN).contains(&name)
}

/// A word that is left: its position, and its operator if it is one.
type Token = (u16, Sym);

impl Plan {
    pub fn for_source(args: &[Argument]) -> Option<Self> {
        let operator = |arg: &Argument| {
            arg.literal().filter(|word| !word.is_quoted())?.symbol().filter(|name| is_operator(*name))
        };
        Self::new(args.iter().map(|arg| operator(arg).unwrap_or(sym::NONE)).collect()).ok()
    }

    /// The result is the truth of the first word once the operations are done.
    pub fn new(shape: Box<[Sym]>) -> Result<Self, Flaw> {
        if shape.len() > WORD_LIMIT {
            return Err(Flaw::TooLarge);
        }
        let mut operations = Vec::new();
        let (mut tokens, mut outer) = (Vec::<Token>::new(), Vec::new());
        for (position, &operator) in (0..).zip(&shape) {
            if operator == sym::OPEN {
                outer.push((position, std::mem::take(&mut tokens)));
                if outer.len() > NESTING_LIMIT {
                    return Err(Flaw::TooLarge);
                }
            } else if let Some((left, before)) = outer.pop_if(|_| operator == sym::CLOSE) {
                let inner = reduce(std::mem::replace(&mut tokens, before), &mut operations)?;
                operations.push(Operation {
                    operator: inner.map_or(NOTHING, |_| GROUP),
                    left,
                    right: inner.unwrap_or(left),
                });
                tokens.push((left, sym::NONE));
            } else {
                tokens.push((position, operator));
            }
        }
        if !outer.is_empty() {
            return Err(Flaw::Malformed("a parenthesis is never closed"));
        }
        reduce(tokens, &mut operations)?;
        Ok(Self { shape, operations: operations.into() })
    }
}

/// Applies the operators of a stretch without parentheses; gives the position of its result.
fn reduce(mut tokens: Vec<Token>, operations: &mut Vec<Operation>) -> Result<Option<u16>, Flaw> {
    type Rule = fn(&[Token]) -> Option<(Sym, usize)>;
    let rules: [Rule; 4] = [
        |rest| {
            matches!(rest, [(_, first), _, ..] if (sym::EXISTS..=sym::DIAGNOSTIC).contains(first))
                .then(|| (rest[0].1, 1))
        },
        |rest| match rest {
            [(_, sym::MATCHES), _, ..] => Some((NOTHING, 1)),
            [_, (_, middle), _, ..] if *middle >= sym::PATH_EQUAL => Some((*middle, 2)),
            _ => None,
        },
        |rest| matches!(rest, [(_, sym::NOT), _, ..]).then_some((sym::NOT, 1)),
        |rest| matches!(rest, [_, (_, sym::AND | sym::OR), _, ..]).then(|| (rest[1].1, 2)),
    ];
    for rule in rules {
        // A result is not an operand until the next sweep, so `a AND b OR c AND d` pairs up.
        let mut before = usize::MAX;
        while tokens.len() < before {
            before = tokens.len();
            let mut index = 0;
            while index < tokens.len() {
                if let Some((operator, reach)) = rule(&tokens[index..]) {
                    operations.push(Operation {
                        operator,
                        left: tokens[index].0,
                        right: tokens[index + reach].0,
                    });
                    tokens[index].1 = sym::NONE;
                    tokens.drain(index + 1..=index + reach);
                }
                index += 1;
            }
        }
    }
    match tokens[..] {
        [] => Ok(None),
        [(position, _)] => Ok(Some(position)),
        _ => Err(Flaw::Malformed("words are left over that no operator joins")),
    }
}

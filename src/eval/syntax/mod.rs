//! CMake code, compiled once: blocks nested, names interned, arguments and conditions pre-parsed.

mod argument;
mod blocks;
mod lexer;

use std::sync::atomic::AtomicU32;

pub use self::argument::{Argument, Domain, Form, Piece, is_name_byte};
pub use self::lexer::Delimiter;
use self::lexer::Invocation;
use super::condition::{Plan, tested_variable};
use super::symbols::{Sym, Symbols, sym};

/// How deep blocks, parentheses and generator expressions may nest.
pub const NESTING_LIMIT: usize = 500;

pub type Body = Box<[Statement]>;

pub struct Statement {
    pub line: u32,
    pub kind: Kind,
}

pub enum Kind {
    Call(Call),
    If(Box<If>),
    Foreach(Box<Block>),
    While(Box<(Condition, Body)>),
    Function(Box<Block>),
    Macro(Box<Block>),
    Block(Box<Block>),
}

pub struct Call {
    /// In lower case.
    pub name: Sym,
    pub args: Box<[Argument]>,
}

pub struct Block {
    pub args: Box<[Argument]>,
    pub body: Body,
}

pub struct If {
    pub branches: Vec<Branch>,
    /// A branch ends in `return`, `break` or `continue`, so the code after it depends on it too.
    pub exits: bool,
    /// The number of the last evaluation that looked into it.
    pub peeked_in: AtomicU32,
}

pub struct Branch {
    pub line: u32,
    /// `None` for `else`.
    pub condition: Option<Condition>,
    pub body: Body,
}

pub struct Condition {
    pub args: Box<[Argument]>,
    /// For the usual case, in which no variable supplies an operator or moves one.
    pub plan: Option<Plan>,
    /// No argument can turn into an operator, and none needs a policy newer than CMP0057.
    pub is_fixed: bool,
    pub variable: Option<(Sym, bool)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub line: u32,
    pub message: String,
    /// The code may be valid, but is past a limit of cmtune's.
    pub past_limit: bool,
}

impl SyntaxError {
    fn new(line: u32, message: impl Into<String>) -> Self {
        Self { line, message: message.into(), past_limit: false }
    }

    fn too_deep(line: u32) -> Self {
        Self {
            past_limit: true,
            ..Self::new(line, format!("nesting is deeper than the limit of {NESTING_LIMIT}"))
        }
    }
}

pub fn compile(source: &[u8], symbols: &mut Symbols) -> Result<Body, SyntaxError> {
    let source = lexer::normalize(source)?;
    let mut builder = blocks::Builder::new(symbols);
    lexer::scan(&source, |invocation| builder.add(invocation))?;
    builder.finish()
}

/// A copy of `body` in which `rewrite` has changed the text of each argument, as a macro does.
pub fn rewrite(body: &[Statement], symbols: &mut Symbols, rewrite: &dyn Fn(&[u8]) -> Vec<u8>) -> Body {
    Rewriter { symbols, rewrite }.body(body)
}

struct Rewriter<'r> {
    symbols: &'r mut Symbols,
    rewrite: &'r dyn Fn(&[u8]) -> Vec<u8>,
}

impl Rewriter<'_> {
    fn body(&mut self, body: &[Statement]) -> Body {
        body.iter().map(|statement| Statement { line: statement.line, kind: self.kind(statement) }).collect()
    }

    fn kind(&mut self, statement: &Statement) -> Kind {
        let line = statement.line;
        match &statement.kind {
            Kind::Call(call) => Kind::Call(Call { name: call.name, args: self.args(&call.args, line) }),
            Kind::If(chain) => {
                let branches = chain.branches.iter().map(|branch| Branch {
                    line: branch.line,
                    condition: branch
                        .condition
                        .as_ref()
                        .map(|condition| self.condition(condition, branch.line)),
                    body: self.body(&branch.body),
                });
                Kind::If(Box::new(If {
                    branches: branches.collect(),
                    exits: chain.exits,
                    peeked_in: 0.into(),
                }))
            }
            Kind::While(parts) => {
                Kind::While(Box::new((self.condition(&parts.0, line), self.body(&parts.1))))
            }
            Kind::Foreach(block) => Kind::Foreach(self.block(block, line)),
            Kind::Function(block) => Kind::Function(self.block(block, line)),
            Kind::Macro(block) => Kind::Macro(self.block(block, line)),
            Kind::Block(block) => Kind::Block(self.block(block, line)),
        }
    }

    fn block(&mut self, block: &Block, line: u32) -> Box<Block> {
        Box::new(Block { args: self.args(&block.args, line), body: self.body(&block.body) })
    }

    fn condition(&mut self, condition: &Condition, line: u32) -> Condition {
        Condition::new(self.args(&condition.args, line))
    }

    fn args(&mut self, args: &[Argument], line: u32) -> Box<[Argument]> {
        let rewritten = args.iter().map(|arg| match arg.delimiter {
            Delimiter::Bracket => Argument::new(&arg.raw, arg.delimiter, line, self.symbols),
            _ => Argument::new(&(self.rewrite)(&arg.raw), arg.delimiter, line, self.symbols),
        });
        rewritten.collect()
    }
}

impl Condition {
    fn new(args: Box<[Argument]>) -> Self {
        let is_fixed = args.iter().all(|arg| match arg.literal() {
            Some(word) => word.symbol().is_none_or(|name| !(sym::TEST..sym::IN_LIST).contains(&name)),
            None => arg.delimiter != Delimiter::Unquoted,
        });
        Self { plan: Plan::for_source(&args), is_fixed, variable: tested_variable(&args), args }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_text_never_panics() {
        let words = [
            "if(",
            "endif()",
            "else()",
            "set(",
            "foreach(",
            "endforeach()",
            ")",
            "(",
            "\n",
            " ",
            "\"",
            "\\",
            "${",
            "}",
            "$ENV{",
            "[[",
            "]]",
            "[=[",
            "#",
            "a",
            ";",
            "NOT",
            "AND",
            "MATCHES",
            "$(",
            "\r\n",
            "\0",
            "é",
        ];
        let mut random = fastrand::Rng::with_seed(3);
        let mut symbols = Symbols::default();
        let compiled = (0..20_000).filter(|_| {
            let inner: String = (0..random.usize(..10)).map(|_| words[random.usize(..words.len())]).collect();
            compile(format!("if({inner})\nendif()").as_bytes(), &mut symbols).is_ok()
        });
        assert!((2_000..18_000).contains(&compiled.count()));
    }

    #[test]
    fn deep_nesting_is_refused_with_its_line() {
        let source = format!("\nif({}1{})\nendif()", "(".repeat(100_000), ")".repeat(100_000));
        assert_eq!(compile(source.as_bytes(), &mut Symbols::default()).err(), Some(SyntaxError::too_deep(2)));
    }
}

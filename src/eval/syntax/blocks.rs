//! Nests a flat row of invocations into blocks.

use super::{
    Argument, Block, Body, Branch, Call, Condition, If, Invocation, Kind, NESTING_LIMIT, Statement,
    SyntaxError,
};
use crate::eval::symbols::Symbols;

const OPENERS: [&str; 6] = ["if", "foreach", "while", "function", "macro", "block"];

pub struct Builder<'s> {
    symbols: &'s mut Symbols,
    /// The statements of the innermost open block, or of the file.
    statements: Vec<Statement>,
    open: Vec<Open>,
}

struct Open {
    opener: &'static str,
    line: u32,
    /// Of the opening command, or of the latest `elseif`; `None` after `else`.
    args: Option<Box<[Argument]>>,
    branches: Vec<Branch>,
    exits: bool,
    outer: Vec<Statement>,
}

impl Open {
    fn end_branch(&mut self, body: Body) {
        self.branches.push(Branch { line: self.line, condition: self.args.take().map(Condition::new), body });
    }
}

impl<'s> Builder<'s> {
    pub fn new(symbols: &'s mut Symbols) -> Self {
        Self { symbols, statements: Vec::new(), open: Vec::new() }
    }

    pub fn add(&mut self, invocation: &Invocation<'_>) -> Result<(), SyntaxError> {
        let (name, line) = (invocation.name.to_ascii_lowercase(), invocation.line);
        let opener = |name: &[u8]| OPENERS.into_iter().find(|opener| opener.as_bytes() == name);
        if let Some(opener) = name.strip_prefix(b"end").and_then(opener) {
            return self.close(opener, line);
        }
        let words = invocation.words.iter();
        let args =
            words.map(|word| Argument::new(&word.text, word.delimiter, word.line, self.symbols)).collect();
        if let Some(opener) = opener(&name) {
            if self.open.len() >= NESTING_LIMIT {
                return Err(SyntaxError::too_deep(line));
            }
            let outer = std::mem::take(&mut self.statements);
            self.open.push(Open {
                opener,
                line,
                args: Some(args),
                branches: Vec::new(),
                exits: false,
                outer,
            });
        } else if name == b"else" || name == b"elseif" {
            let open = self.open.last_mut().filter(|open| open.opener == "if" && open.args.is_some());
            let open =
                open.ok_or_else(|| SyntaxError::new(line, "this branch follows no if() or elseif()"))?;
            open.end_branch(std::mem::take(&mut self.statements).into());
            (open.line, open.args) = (line, (name == b"elseif").then_some(args));
        } else {
            if let (b"return" | b"break" | b"continue", Some(open)) = (&name[..], self.open.last_mut()) {
                open.exits = true;
            }
            self.statements
                .push(Statement { line, kind: Kind::Call(Call { name: self.symbols.intern(&name), args }) });
        }
        Ok(())
    }

    fn close(&mut self, opener: &str, line: u32) -> Result<(), SyntaxError> {
        let open = self.open.pop().filter(|open| open.opener == opener);
        let mut open =
            open.ok_or_else(|| SyntaxError::new(line, format!("end{opener}() closes no {opener}()")))?;
        let body: Body = std::mem::replace(&mut self.statements, std::mem::take(&mut open.outer)).into();
        if opener == "if" {
            open.end_branch(body);
            let line = open.branches[0].line;
            let kind =
                Kind::If(Box::new(If { branches: open.branches, exits: open.exits, peeked_in: 0.into() }));
            self.statements.push(Statement { line, kind });
            return Ok(());
        }
        let args = open.args.unwrap_or_default();
        let kind = match opener {
            "while" => Kind::While(Box::new((Condition::new(args), body))),
            "foreach" => Kind::Foreach(Box::new(Block { args, body })),
            "function" => Kind::Function(Box::new(Block { args, body })),
            "macro" => Kind::Macro(Box::new(Block { args, body })),
            _ => Kind::Block(Box::new(Block { args, body })),
        };
        self.statements.push(Statement { line: open.line, kind });
        Ok(())
    }

    pub fn finish(self) -> Result<Body, SyntaxError> {
        match self.open.last() {
            Some(open) => Err(SyntaxError::new(open.line, format!("{0}() has no end{0}()", open.opener))),
            None => Ok(self.statements.into()),
        }
    }
}

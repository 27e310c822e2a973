//! `math(EXPR)`: 64-bit integers with C's operators.

use bstr::ByteSlice;

use crate::eval::machine::{Machine, Step, fail, unmodelled};
use crate::eval::number::integer;
use crate::eval::syntax::NESTING_LIMIT;
use crate::eval::value::Val;

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 6] = [&["|"], &["^"], &["&"], &["<<", ">>"], &["+", "-"], &["*", "/", "%"]];

pub fn run<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let (variable, expression, format) = match *args {
        [action, variable, expression] if action.is("EXPR") => (variable, expression, &b"DECIMAL"[..]),
        [action, variable, expression, word, format] if action.is("EXPR") && word.is("OUTPUT_FORMAT") => {
            (variable, expression, format.text)
        }
        [action, ..] if !action.is("EXPR") && m.version.at_least(4, 5) => {
            unmodelled!("{action} is not modelled")
        }
        _ => fail!("takes EXPR, a variable, an expression and perhaps OUTPUT_FORMAT"),
    };
    let mut parser = Parser { rest: expression.text, depth: 0 };
    let result = parser.binary(0).filter(|_| parser.peek().is_none());
    match (result, format) {
        (Some(number), b"DECIMAL") => m.assign(variable, integer(m.arena, number)),
        (Some(number), b"HEXADECIMAL") => m.set(variable, format!("{number:#x}")),
        _ if parser.depth > NESTING_LIMIT => {
            unmodelled!("nesting is deeper than the limit of {NESTING_LIMIT}")
        }
        _ => {
            m.set(variable, "ERROR");
            fail!("cannot work out \"{expression}\" as {}", format.as_bstr());
        }
    }
    Ok(())
}

struct Parser<'t> {
    rest: &'t [u8],
    depth: usize,
}

impl Parser<'_> {
    /// The next byte that means something; CMake passes over all others.
    fn peek(&mut self) -> Option<u8> {
        let is_token = |rest: &[u8]| {
            matches!(rest, [b'<', b'<', ..] | [b'>', b'>', ..])
                || rest[0].is_ascii_digit()
                || b"|^&+-*/%~()".contains(&rest[0])
        };
        while !self.rest.is_empty() && !is_token(self.rest) {
            self.rest = &self.rest[1..];
        }
        self.rest.first().copied()
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek();
        self.rest.strip_prefix(token.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn binary(&mut self, level: usize) -> Option<i64> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            let right = self.binary(level + 1)?;
            left = match *operator {
                "|" => left | right,
                "^" => left ^ right,
                "&" => left & right,
                "<<" => left.wrapping_shl(right as u32),
                ">>" => left.wrapping_shr(right as u32),
                "+" => left.wrapping_add(right),
                "-" => left.wrapping_sub(right),
                "*" => left.wrapping_mul(right),
                "/" => left.checked_div(right)?,
                _ => left.checked_rem(right)?,
            };
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<i64> {
        if self.peek()?.is_ascii_digit() {
            let (digits, radix) = match self.rest {
                [b'0', b'x' | b'X', digits @ ..] if digits.first().is_some_and(u8::is_ascii_hexdigit) => {
                    (digits, 16)
                }
                digits => (digits, 10),
            };
            let (number, rest) =
                digits.split_at(digits.iter().take_while(|byte| char::from(**byte).is_digit(radix)).count());
            self.rest = rest;
            return i64::from_str_radix(number.to_str().ok()?, radix).ok();
        }
        self.depth += 1;
        let number = match self.rest.split_off_first().filter(|_| self.depth <= NESTING_LIMIT)? {
            b'+' => self.unary()?,
            b'-' => self.unary()?.wrapping_neg(),
            b'~' => !self.unary()?,
            b'(' => self.binary(0).filter(|_| self.eat(")"))?,
            _ => return None,
        };
        self.depth -= 1;
        Some(number)
    }
}

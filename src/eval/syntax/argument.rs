//! One argument, with its escapes resolved and its variable references found.

use super::Delimiter;
use crate::eval::symbols::{Sym, Symbols, is_identifier};
use crate::eval::value::{Tag, Val};

pub struct Argument {
    /// As written, without its delimiters.
    pub raw: Box<[u8]>,
    pub delimiter: Delimiter,
    pub form: Form,
}

pub enum Form {
    /// `raw` is the value, and exactly one argument.
    Literal(Tag),
    /// Just `${name}`.
    Variable(Sym),
    Template(Box<[Piece]>),
    /// An error, but only if the command runs.
    Invalid(&'static str),
}

pub enum Piece {
    Text(Box<[u8]>),
    Variable(Sym),
    /// `@name@`, which only the oldest policies expand.
    Legacy(Sym),
    /// The name that is open has a blank in it, which the oldest policies do not allow.
    Blank,
    /// Starts a name that is computed from the pieces up to the matching `Close`.
    Open,
    Close(Domain),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Domain {
    Normal,
    Environment,
    Cache,
}

impl Argument {
    pub fn new(raw: &[u8], delimiter: Delimiter, line: u32, symbols: &mut Symbols) -> Self {
        let quoted = delimiter != Delimiter::Unquoted;
        let is_list = raw.is_empty() || raw.contains(&b';');
        let is_plain = delimiter == Delimiter::Bracket || memchr::memchr3(b'{', b'\\', b'@', raw).is_none();
        let form = if is_identifier(raw) || raw == b"(" || raw == b")" {
            Form::Literal(Tag::named(symbols.intern(raw)).quoted(quoted))
        } else if is_plain && (quoted || !is_list) {
            Form::Literal(if is_list { Tag::default() } else { Tag::ITEM }.quoted(quoted))
        } else {
            match pieces(raw, line, symbols) {
                Ok(pieces) => match pieces[..] {
                    [Piece::Variable(name)] => Form::Variable(name),
                    _ => Form::Template(pieces.into()),
                },
                Err(problem) => Form::Invalid(problem),
            }
        };
        Self { raw: raw.into(), delimiter, form }
    }

    pub fn literal(&self) -> Option<Val<'_>> {
        match self.form {
            Form::Literal(tag) => Some(Val { tag, ..Val::new(&self.raw) }),
            _ => None,
        }
    }
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"/_.+-".contains(&byte)
}

fn pieces(raw: &[u8], line: u32, symbols: &mut Symbols) -> Result<Vec<Piece>, &'static str> {
    let (mut pieces, mut text, mut open) = (Vec::new(), Vec::new(), Vec::new());
    let flush = |pieces: &mut Vec<Piece>, text: &mut Vec<u8>| {
        if !text.is_empty() {
            pieces.push(Piece::Text(text[..].into()));
            text.clear();
        }
    };
    let mut rest = raw;
    while let [byte, tail @ ..] = rest {
        rest = tail;
        let word = || &tail[..tail.iter().take_while(|byte| is_name_byte(**byte)).count()];
        match byte {
            b'@' if open.is_empty() && !word().is_empty() && rest.get(word().len()) == Some(&b'@') => {
                flush(&mut pieces, &mut text);
                pieces.push(Piece::Legacy(symbols.intern(word())));
                rest = &rest[word().len() + 1..];
            }
            b'$' => {
                let word = word();
                if rest.get(word.len()) != Some(&b'{') {
                    text.push(b'$');
                    continue;
                }
                open.push(match word {
                    b"" => Domain::Normal,
                    b"ENV" => Domain::Environment,
                    b"CACHE" => Domain::Cache,
                    _ => return Err("only ${...}, $ENV{...} and $CACHE{...} are variable references"),
                });
                rest = &rest[word.len() + 1..];
                flush(&mut pieces, &mut text);
                pieces.push(Piece::Open);
            }
            b'}' if !open.is_empty() => match (open.pop().unwrap_or(Domain::Normal), pieces.last_mut()) {
                (Domain::Normal, Some(last @ Piece::Open)) => {
                    *last = match &text[..] {
                        b"CMAKE_CURRENT_LIST_LINE" => Piece::Text(line.to_string().into_bytes().into()),
                        name => Piece::Variable(symbols.intern(name)),
                    };
                    text.clear();
                }
                (domain, _) => {
                    flush(&mut pieces, &mut text);
                    pieces.push(Piece::Close(domain));
                }
            },
            b'\\' => {
                let (&escaped, tail) = rest.split_first().ok_or("a backslash ends the argument")?;
                rest = tail;
                match escaped {
                    b't' => text.push(b'\t'),
                    b'n' => text.push(b'\n'),
                    b'r' => text.push(b'\r'),
                    // List splitting removes this backslash.
                    b';' if open.is_empty() => text.extend(b"\\;"),
                    _ if escaped.is_ascii_alphanumeric() => return Err("a backslash starts no known escape"),
                    _ => text.push(escaped),
                }
            }
            _ if open.is_empty() || is_name_byte(*byte) || *byte == b'\n' => text.push(*byte),
            _ => return Err("a variable reference holds a character that no name may have"),
        }
        if !open.is_empty() && text.last().is_some_and(u8::is_ascii_whitespace) {
            flush(&mut pieces, &mut text);
            pieces.push(Piece::Blank);
        }
    }
    flush(&mut pieces, &mut text);
    if open.is_empty() { Ok(pieces) } else { Err("a variable reference is never closed") }
}

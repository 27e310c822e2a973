//! Reads text with generator expressions into a tree. No text is malformed: a `$<` that is never
//! closed is plain text.

use memchr::{memchr, memchr3};

use crate::eval::arena::Arena;
use crate::eval::syntax::NESTING_LIMIT;

#[derive(Clone, Copy, Debug)]
pub enum Node<'a> {
    Text(&'a [u8]),
    Call(&'a Call<'a>),
}

/// `$<name>` or `$<name:parameter,...>`.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub source: &'a [u8],
    pub name: &'a [Node<'a>],
    pub parameters: &'a [&'a [Node<'a>]],
}

/// The text of nodes that hold no expression.
pub fn literal<'a>(nodes: &[Node<'a>]) -> Option<&'a [u8]> {
    match nodes {
        [] => Some(b""),
        [Node::Text(text)] => Some(text),
        _ => None,
    }
}

/// Keeps its working space from one text to the next.
#[derive(Default)]
pub struct Parser<'a> {
    /// The nodes of all open expressions, with their punctuation as text, which is how it stays if
    /// they are never closed.
    nodes: Vec<Node<'a>>,
    /// The places of that punctuation among the nodes.
    marks: Vec<usize>,
    /// For each open expression: its offset in the text, and its first mark.
    open: Vec<(usize, usize)>,
    parts: Vec<&'a [Node<'a>]>,
}

impl<'a> Parser<'a> {
    /// `None` if expressions nest deeper than [`NESTING_LIMIT`].
    pub fn parse(&mut self, arena: Arena<'a>, text: &'a [u8]) -> Option<&'a [Node<'a>]> {
        self.nodes.clear();
        self.marks.clear();
        self.open.clear();
        let mut plain = 0;
        while let Some((position, width)) = self.next_punctuation(text, plain) {
            if plain < position {
                self.nodes.push(Node::Text(&text[plain..position]));
            }
            plain = position + width;
            if let Some((start, first_mark)) = self.open.pop_if(|_| text[position] == b'>') {
                self.close(arena, &text[start..plain], first_mark);
                continue;
            }
            if width == 2 {
                self.open.push((position, self.marks.len()));
            }
            if self.open.len() > NESTING_LIMIT {
                return None;
            }
            self.marks.push(self.nodes.len());
            self.nodes.push(Node::Text(&text[position..plain]));
        }
        if plain < text.len() {
            self.nodes.push(Node::Text(&text[plain..]));
        }
        Some(arena.copy(&self.nodes))
    }

    /// The place and width of the next `$<`, or of the next `:`, `,` or `>` that has a meaning.
    fn next_punctuation(&self, text: &[u8], mut position: usize) -> Option<(usize, usize)> {
        loop {
            position += match self.open.last() {
                None => memchr(b'$', &text[position..]),
                Some((_, first)) if self.marks.len() == first + 1 => {
                    memchr3(b'$', b'>', b':', &text[position..])
                }
                Some(_) => memchr3(b'$', b'>', b',', &text[position..]),
            }?;
            match &text[position..] {
                [b'$', b'<', ..] => return Some((position, 2)),
                [b'$', ..] => position += 1,
                _ => return Some((position, 1)),
            }
        }
    }

    fn close(&mut self, arena: Arena<'a>, source: &'a [u8], first_mark: usize) {
        let marks = &self.marks[first_mark..];
        let ends = marks[1..].iter().copied().chain([self.nodes.len()]);
        self.parts.clear();
        self.parts.extend(marks.iter().zip(ends).map(|(mark, end)| arena.copy(&self.nodes[mark + 1..end])));
        let call = Call { source, name: self.parts[0], parameters: arena.copy(&self.parts[1..]) };
        self.nodes.truncate(marks[0]);
        self.marks.truncate(first_mark);
        self.nodes.push(Node::Call(arena.one(call)));
    }
}

#[cfg(test)]
mod tests {
    use bumpalo::Bump;

    use super::*;

    fn written(nodes: &[Node], out: &mut Vec<u8>) {
        for node in nodes {
            match node {
                Node::Text(text) => out.extend_from_slice(text),
                Node::Call(call) => {
                    let start = out.len();
                    out.extend_from_slice(b"$<");
                    written(call.name, out);
                    for (index, parameter) in call.parameters.iter().enumerate() {
                        out.push(if index == 0 { b':' } else { b',' });
                        written(parameter, out);
                    }
                    out.push(b'>');
                    assert_eq!(&out[start..], call.source);
                }
            }
        }
    }

    #[test]
    fn any_text_is_read_without_loss() {
        let pieces: [&[u8]; 11] = [b"$<", b"$<", b">", b">", b":", b",", b"$", b"<", b";", b"IF", b"\xff\0"];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..20_000 {
            let text: Vec<u8> =
                (0..random.usize(..24)).flat_map(|_| pieces[random.usize(..pieces.len())]).copied().collect();
            Arena::with(&Bump::new(), |arena| {
                let mut again = Vec::new();
                written(Parser::default().parse(arena, arena.copy(&text)).unwrap(), &mut again);
                assert_eq!(again, text);
            });
        }
    }

    #[test]
    fn nesting_past_the_limit_is_refused() {
        Arena::with(&Bump::new(), |arena| {
            let nested = |depth| arena.copy(("$<1:".repeat(depth) + &">".repeat(depth)).as_bytes());
            assert!(Parser::default().parse(arena, nested(NESTING_LIMIT)).is_some());
            assert!(Parser::default().parse(arena, nested(100_000)).is_none());
        });
    }
}

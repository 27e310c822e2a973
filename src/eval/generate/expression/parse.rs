//! Reads text with generator expressions into a tree. No text is malformed: a `$<` that is never
//! closed is plain text.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::eval::arena::Arena;

/// Far past real projects, and well within the stack of an evaluation.
pub const NESTING_LIMIT: usize = 500;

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

#[inline]
pub fn has_expression(text: &[u8]) -> bool {
    static OPENER: LazyLock<Finder> = LazyLock::new(|| Finder::new("$<"));
    memchr::memchr(b'$', text).is_some_and(|dollar| OPENER.find(&text[dollar..]).is_some())
}

/// The text of nodes that hold no expression.
pub fn literal<'a>(nodes: &[Node<'a>]) -> Option<&'a [u8]> {
    match nodes {
        [] => Some(b""),
        [Node::Text(text)] => Some(text),
        _ => None,
    }
}

/// `None` if expressions nest deeper than [`NESTING_LIMIT`].
pub fn parse<'a>(arena: Arena<'a>, text: &'a [u8]) -> Option<&'a [Node<'a>]> {
    // The nodes of all open expressions, with their punctuation as text, which is how it stays if
    // they are never closed. `marks` holds the places of that punctuation among the nodes.
    let (mut nodes, mut marks) = (Vec::new(), Vec::new());
    // For each open expression: its offset in the text, and its first mark.
    let mut open: Vec<(usize, usize)> = Vec::new();
    let (mut plain, mut position) = (0, 0);
    while position < text.len() {
        let in_name = open.last().map(|(_, first)| marks.len() == first + 1);
        let width = match (text[position], in_name) {
            (b'$', _) if text.get(position + 1) == Some(&b'<') => 2,
            (b'>', Some(_)) | (b':', Some(true)) | (b',', Some(false)) => 1,
            _ => {
                position += 1;
                continue;
            }
        };
        if plain < position {
            nodes.push(Node::Text(&text[plain..position]));
        }
        plain = position + width;
        if let Some((start, first)) = open.pop_if(|_| text[position] == b'>') {
            let ends = marks[first + 1..].iter().copied().chain([nodes.len()]);
            let parts = marks[first..].iter().zip(ends).map(|(mark, end)| arena.copy(&nodes[mark + 1..end]));
            let parts: Vec<_> = parts.collect();
            let call =
                Call { source: &text[start..plain], name: parts[0], parameters: arena.copy(&parts[1..]) };
            nodes.truncate(marks[first]);
            marks.truncate(first);
            nodes.push(Node::Call(&arena.copy(&[call])[0]));
        } else {
            if width == 2 {
                open.push((position, marks.len()));
            }
            if open.len() > NESTING_LIMIT {
                return None;
            }
            marks.push(nodes.len());
            nodes.push(Node::Text(&text[position..plain]));
        }
        position = plain;
    }
    if plain < text.len() {
        nodes.push(Node::Text(&text[plain..]));
    }
    Some(arena.copy(&nodes))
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
        let (mut random, mut bump) = (fastrand::Rng::with_seed(5), Bump::new());
        for _ in 0..20_000 {
            let text: Vec<u8> =
                (0..random.usize(..24)).flat_map(|_| pieces[random.usize(..pieces.len())]).copied().collect();
            Arena::with(&mut bump, |arena| {
                let mut again = Vec::new();
                written(parse(arena, arena.copy(&text)).unwrap(), &mut again);
                assert_eq!(again, text);
            });
        }
    }

    #[test]
    fn nesting_past_the_limit_is_refused() {
        Arena::with(&mut Bump::new(), |arena| {
            let nested = |depth| arena.copy(("$<1:".repeat(depth) + &">".repeat(depth)).as_bytes());
            assert!(parse(arena, nested(NESTING_LIMIT)).is_some());
            assert!(parse(arena, nested(100_000)).is_none());
        });
    }
}

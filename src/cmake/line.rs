//! One line of a tool's output, made fit for a terminal.

use bstr::ByteSlice;

use crate::model::text::printable;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Without colours or control characters.
    pub text: String,
    /// Set on a build tool's status lines. Make counts in hundredths.
    pub progress: Option<Progress>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub done: u32,
    pub total: u32,
}

impl Line {
    pub(super) fn new(raw: &[u8]) -> Self {
        let text = without_colours(raw).to_str_lossy().replace('\t', "    ");
        Self { progress: progress(&text), text: printable(&text).into_owned() }
    }
}

fn without_colours(raw: &[u8]) -> Vec<u8> {
    let mut pieces = raw.split_str("\x1b[");
    let mut plain = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        // Compilers follow each colour with K, which clears the rest of the line.
        match piece.find_not_byteset("0123456789;").filter(|&end| matches!(piece[end], b'm' | b'K')) {
            Some(end) => plain.extend(&piece[end + 1..]),
            None => plain.extend([b"\x1b[", piece].concat()),
        }
    }
    plain
}

/// Reads Ninja's `[3/20]` or Make's `[ 15%]`.
fn progress(text: &str) -> Option<Progress> {
    let (status, _) = text.strip_prefix('[')?.split_once(']')?;
    let (done, total) = status.split_once('/').or_else(|| Some((status.strip_suffix('%')?, "100")))?;
    let (done, total) = (done.trim_start().parse().ok()?, total.parse().ok()?);
    (total > 0 && done <= total).then_some(Progress { done, total })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_go_and_other_controls_are_spelled_out() {
        let line = Line::new(b"[ 15%] \x1b[01;32m\x1b[Kerror\x1b[m\x1b[2J");
        assert_eq!(line.text, "[ 15%] error\\u{1b}[2J");
        assert_eq!(line.progress, Some(Progress { done: 15, total: 100 }));
    }
}

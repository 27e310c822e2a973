//! Respells one directory as another wherever a text names it.

use std::borrow::Cow;

use bstr::ByteSlice;

/// Binary data is left alone, as it would not survive a change of length.
pub fn relocate<'t>(text: &'t [u8], from: &[u8], to: &[u8]) -> Cow<'t, [u8]> {
    if from == to || !text.contains_str(from) || text.contains(&0) {
        return Cow::Borrowed(text);
    }
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_-.+".contains(byte);
    let (mut moved, mut done) = (Vec::with_capacity(text.len()), 0);
    for start in text.find_iter(from) {
        let end = start + from.len();
        // A flag such as `-I` may come before it, but not the start of a longer path.
        let continues_path =
            text[..start].iter().rfind(|byte| !in_name(byte)) == Some(&b'/') && in_name(&text[start - 1]);
        if !continues_path && !text.get(end).is_some_and(in_name) {
            moved.extend_from_slice(&text[done..start]);
            moved.extend_from_slice(to);
            done = end;
        }
    }
    moved.extend_from_slice(&text[done..]);
    Cow::Owned(moved)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_directory_itself_is_respelled() {
        let moved = relocate(b"/b -I/b/x \"/b\" /bin /usr/b/x file:///b", b"/b", b"/new");
        assert_eq!(moved.as_bstr(), "/new -I/new/x \"/new\" /bin /usr/b/x file:///new");
    }
}

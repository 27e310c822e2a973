//! Paths as CMake treats them: bytes with forward slashes, handled without looking at the disk.

use std::borrow::Cow;

use bstr::ByteSlice;

/// CMake also takes a leading `~` for a full path.
pub fn is_absolute(path: &[u8]) -> bool {
    matches!(path.first(), Some(b'/' | b'~'))
}

pub fn join(directory: &[u8], name: &[u8]) -> Vec<u8> {
    [directory.strip_suffix(b"/").unwrap_or(directory), b"/", name].concat()
}

/// `path` as it is if absolute, and under `base` otherwise.
pub fn under<'p>(base: &[u8], path: &'p [u8]) -> Cow<'p, [u8]> {
    if is_absolute(path) { Cow::Borrowed(path) } else { Cow::Owned(join(base, path)) }
}

/// An absolute path without `.`, `..`, or repeated or trailing slashes.
pub fn collapse<'p>(base: &[u8], path: &'p [u8]) -> Cow<'p, [u8]> {
    let full = if path.starts_with(b"/") { Cow::Borrowed(path) } else { Cow::Owned(join(base, path)) };
    let untidy = full.windows(2).fold(false, |found, pair| {
        found | (pair[0] == b'\\') | ((pair[0] == b'/') & ((pair[1] == b'/') | (pair[1] == b'.')))
    });
    if !untidy && !full.ends_with(b"/") {
        return full;
    }
    let mut tidy = Vec::with_capacity(full.len());
    for part in full.split(|byte| matches!(byte, b'/' | b'\\')) {
        match part {
            b"" | b"." => {}
            b".." => tidy.truncate(tidy.rfind_byte(b'/').unwrap_or(0)),
            _ => {
                tidy.push(b'/');
                tidy.extend_from_slice(part);
            }
        }
    }
    if tidy.is_empty() {
        tidy.push(b'/');
    }
    Cow::Owned(tidy)
}

/// Forward slashes, none repeated and none at the end.
pub fn unix_slashes(path: &[u8]) -> Vec<u8> {
    let mut tidy = super::lexical::generic(path.replace("\\", "/"));
    if tidy.len() > 1 && tidy.ends_with(b"/") && !(tidy.len() == 3 && tidy[1] == b':') {
        tidy.pop();
    }
    tidy
}

/// All but the last component; empty if there is only one.
pub fn parent(path: &[u8]) -> &[u8] {
    path.rfind_byte(b'/').map_or(&[], |slash| &path[..slash.max(1)])
}

pub fn file_name(path: &[u8]) -> &[u8] {
    path.rfind_byte(b'/').map_or(path, |slash| &path[slash + 1..])
}

/// Whether `path` is `directory` or lies in it. Both are collapsed.
pub fn is_within(path: &[u8], directory: &[u8]) -> bool {
    path.strip_prefix(directory).is_some_and(|rest| rest.is_empty() || rest[0] == b'/' || directory == b"/")
}

/// The way from one collapsed directory to a collapsed path; empty if they are the same.
pub fn relative(from: &[u8], to: &[u8]) -> Vec<u8> {
    let alike = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let ends_here = |path: &[u8]| path.get(alike).is_none_or(|byte| *byte == b'/');
    let shared = if ends_here(from) && ends_here(to) { alike } else { parent(&from[..alike]).len() };
    let mut way = Vec::with_capacity(from.len() + to.len() - 2 * shared);
    for name in components(&from[shared..]).map(|_| &b".."[..]).chain(components(&to[shared..])) {
        way.extend_from_slice(name);
        way.push(b'/');
    }
    way.pop();
    way
}

pub fn components(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.split(|byte| *byte == b'/').filter(|part| !part.is_empty())
}

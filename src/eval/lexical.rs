//! Paths as `cmake_path` and `$<PATH:...>` see them: a root, names, and perhaps a final slash.

use bstr::ByteSlice;
use smallvec::SmallVec;

use super::path::{components, file_name};

/// The root as `/`, each name, and an empty one for a final slash.
fn elements(path: &[u8]) -> SmallVec<[&[u8]; 16]> {
    let root = path.starts_with(b"/").then_some(&b"/"[..]);
    let end = (path.ends_with(b"/") && components(path).next().is_some()).then_some(&b""[..]);
    root.into_iter().chain(components(path)).chain(end).collect()
}

pub fn same(left: &[u8], right: &[u8]) -> bool {
    elements(left) == elements(right)
}

pub fn is_prefix(prefix: &[u8], path: &[u8], empty_is_none: bool) -> bool {
    if prefix.is_empty() {
        return !empty_is_none;
    }
    let (prefix, path) = (elements(prefix), elements(path));
    let shared = prefix.iter().zip(&path).take_while(|(a, b)| a == b).count();
    shared == prefix.len() || (prefix[shared].is_empty() && shared < path.len())
}

/// Without repeated slashes.
pub fn generic(mut path: Vec<u8>) -> Vec<u8> {
    path.dedup_by(|a, b| *a == b'/' && *b == b'/');
    path
}

pub fn append(base: &[u8], more: &[u8]) -> Vec<u8> {
    generic(attach(base, more))
}

fn attach(base: &[u8], more: &[u8]) -> Vec<u8> {
    match (more.starts_with(b"/"), file_name(base).is_empty()) {
        (true, _) => more.to_vec(),
        (_, true) => [base, more].concat(),
        _ => [base, b"/", more].concat(),
    }
}

pub fn normal(path: &[u8]) -> Vec<u8> {
    let absolute = path.starts_with(b"/");
    let mut names: Vec<&[u8]> = Vec::new();
    for name in components(path) {
        match (name, names.last()) {
            (b".", _) => {}
            (b"..", Some(last)) if *last != b".." => names.truncate(names.len() - 1),
            (b"..", None) if absolute => {}
            _ => names.push(name),
        }
    }
    let ends_in_slash =
        matches!(file_name(path), b"" | b"." | b"..") && names.last().is_some_and(|last| *last != b"..");
    match [&b"/"[..usize::from(absolute)], &bstr::join("/", names), &b"/"[..usize::from(ends_in_slash)]]
        .concat()
    {
        tidy if tidy.is_empty() && !path.is_empty() => b".".to_vec(),
        tidy => tidy,
    }
}

pub fn relative(path: &[u8], base: &[u8]) -> Vec<u8> {
    if path.starts_with(b"/") != base.starts_with(b"/") {
        return Vec::new();
    }
    let (mut path, base) = (elements(path), elements(base));
    let shared = path.iter().zip(&base).take_while(|(a, b)| a == b).count();
    let depth = |name: &&[u8]| match *name {
        b".." => -1,
        b"." | b"" => 0,
        _ => 1,
    };
    match usize::try_from(base[shared..].iter().map(depth).sum::<i32>()) {
        Err(_) => Vec::new(),
        Ok(0) if path.get(shared).is_none_or(|name| name.is_empty()) => b".".to_vec(),
        Ok(up) => {
            path.drain(..shared);
            path.insert_many(0, std::iter::repeat_n(&b".."[..], up));
            path.join(&b'/')
        }
    }
}

/// The file name's stem and extension; the extension starts at its first dot or its last.
pub fn split_extension(path: &[u8], last_only: bool) -> (&[u8], &[u8]) {
    let name = file_name(path);
    let rest = name.get(1..).filter(|_| name != b"..").unwrap_or_default();
    let dot = if last_only { rest.rfind_byte(b'.') } else { rest.find_byte(b'.') };
    name.split_at(dot.map_or(name.len(), |dot| dot + 1))
}

/// The part that a word such as `PARENT_PATH` names.
pub fn part<'p>(path: &'p [u8], word: &[u8], last_only: bool) -> Option<&'p [u8]> {
    let root = &path[..usize::from(path.starts_with(b"/"))];
    Some(match word {
        b"ROOT_NAME" => b"",
        b"ROOT_DIRECTORY" | b"ROOT_PATH" => root,
        b"FILENAME" => file_name(path),
        b"EXTENSION" => split_extension(path, last_only).1,
        b"STEM" => split_extension(path, last_only).0,
        b"RELATIVE_PART" => path.trim_start_with(|c| c == '/'),
        b"PARENT_PATH" => match remove_file_name(path).trim_end_with(|c| c == '/') {
            b"" => root,
            parent => parent,
        },
        _ => return None,
    })
}

pub fn remove_file_name(path: &[u8]) -> &[u8] {
    &path[..path.len() - file_name(path).len()]
}

pub fn replace_file_name(path: &[u8], name: &[u8]) -> Vec<u8> {
    if file_name(path).is_empty() { path.to_vec() } else { attach(remove_file_name(path), name) }
}

/// An empty `extension` removes it.
pub fn replace_extension(path: &[u8], extension: &[u8], last_only: bool) -> Vec<u8> {
    let stem = &path[..path.len() - split_extension(path, last_only).1.len()];
    let dot = !extension.is_empty() && !extension.starts_with(b".");
    [stem, &b"."[..usize::from(dot)], extension].concat()
}

//! The `NAME:TYPE=VALUE` grammar that `-D` and the cache file share, and how CMake tidies paths.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

use crate::model::{Change, Edit, EntryType, Value, is_off, list_items};
use crate::sys;

/// One line of the grammar.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Definition<'a> {
    pub name: &'a [u8],
    pub ty: Option<EntryType>,
    pub value: &'a [u8],
}

impl<'a> Definition<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let quoted = line.strip_prefix(b"\"").and_then(|rest| rest.split_once_str("\""));
        let bare = |ends: &[u8]| line.find_byteset(ends).map(|end| line.split_at(end));
        let typed = |(name, rest): (&'a [u8], &'a [u8])| {
            let (ty, value) = rest.strip_prefix(b":")?.split_once_str("=")?;
            Some((name, Some(EntryType::from_name(ty).unwrap_or(EntryType::String)), value))
        };
        let untyped = |(name, rest): (&'a [u8], &'a [u8])| Some((name, None, rest.strip_prefix(b"=")?));
        let (name, ty, value) = (quoted.and_then(typed))
            .or_else(|| bare(b":=").and_then(typed))
            .or_else(|| quoted.and_then(untyped))
            .or_else(|| bare(b"=").and_then(untyped))?;
        let value = value.rfind_not_byteset(b" \t\r").map_or(value, |last| &value[..=last]);
        let unquoted = value.strip_prefix(b"'").and_then(|rest| rest.strip_suffix(b"'"));
        Some(Self { name, ty, value: unquoted.unwrap_or(value) })
    }
}

/// Reads the argument of `-D`. A value that is given a path type is tidied as CMake does.
pub fn parse_definition(argument: &[u8]) -> Result<Edit> {
    let shown = argument.as_bstr();
    let Definition { name, ty, value } = Definition::parse(argument)
        .with_context(|| format!("-D{shown} has no value; write -DNAME=VALUE or -DNAME:TYPE=VALUE"))?;
    ensure!(!name.is_empty(), "-D{shown} has no name; write -DNAME=VALUE");
    let name = name.to_str().with_context(|| format!("the name in -D{shown} is not UTF-8"))?;
    let value = if ty.is_some_and(EntryType::is_path) { tidy_paths(value) } else { value.into() };
    Ok(Edit { name: name.into(), change: Change::Set { ty, value } })
}

/// What CMake stores when a PATH or FILEPATH entry is set to `value`, which may be a list.
pub fn tidy_paths(value: &[u8]) -> Value {
    if !value.contains(&b';') {
        return tidy_path(value).into();
    }
    Value::from_items(list_items(value).filter(|item| !item.is_empty()).map(|item| tidy_path(&item)))
}

/// What CMake stores when the project declares an untyped `-D` value to be a path: relative items
/// start at the working directory.
pub fn absolute_paths(value: &[u8]) -> Value {
    paths_from(&sys::working_dir(), value)
}

/// The same, with relative items starting at `directory`.
pub fn paths_from(directory: &Path, value: &[u8]) -> Value {
    let items = list_items(value).filter(|item| !item.is_empty()).map(|item| {
        let tidy = Value::from(tidy_path(&item));
        if is_off(&item) { tidy } else { sys::normalize(&directory.join(tidy.to_path())).as_path().into() }
    });
    Value::from_items(items)
}

/// Turns backslashes into slashes, drops repeated and trailing ones, and expands a leading `~`.
pub fn tidy_path(path: &[u8]) -> Vec<u8> {
    let mut path = path.replace("\\", "/");
    let network = path.starts_with(b"//") && !path.starts_with(b"///");
    path.dedup_by(|a, b| *a == b'/' && *b == b'/');
    if network {
        path.insert(0, b'/');
    }
    if path.starts_with(b"~") {
        let end = path.find_byte(b'/').unwrap_or(path.len());
        let home = match &path[1..end] {
            [] => std::env::var_os("HOME").map(|home| home.into_encoded_bytes()),
            user => sys::home_of(user),
        };
        if let Some(home) = home {
            path.splice(..end, home);
        }
    }
    if !matches!(path[..], [b'/'] | [_, b':', b'/'] | [.., b'/', b'/']) {
        path.pop_if(|last| *last == b'/');
    }
    path
}

//! CMake values: bytes that may also be read as a boolean or a list.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::{BStr, ByteSlice};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A value as CMake holds it. It need not be UTF-8; `Display` is lossy and serde is not.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(Arc<[u8]>);

impl Value {
    pub fn from_bool(on: bool) -> Self {
        if on { "ON" } else { "OFF" }.into()
    }

    pub fn from_items<T: AsRef<[u8]>>(items: impl IntoIterator<Item = T>) -> Self {
        bstr::join(";", items).into()
    }

    /// Whether `if(VAR)` holds for a variable with this value.
    pub fn is_true(&self) -> bool {
        !is_off(self)
    }

    /// The boolean that this value spells out, if it spells one.
    pub fn as_bool(&self) -> Option<bool> {
        if is_on(self) { Some(true) } else { is_off(self).then_some(false) }
    }

    /// The list items, without empty ones.
    pub fn items(&self) -> impl Iterator<Item = Value> {
        list_items(self).filter(|item| !item.is_empty()).map(|item| Value::from(&*item))
    }

    pub fn to_path(&self) -> PathBuf {
        self.to_path_lossy().into_owned()
    }
}

/// One of CMake's words for true.
pub fn is_on(text: &[u8]) -> bool {
    match text.len() {
        1 => matches!(text[0], b'1' | b'Y' | b'y'),
        2 => text.eq_ignore_ascii_case(b"ON"),
        3 => text.eq_ignore_ascii_case(b"YES"),
        4 => text.eq_ignore_ascii_case(b"TRUE"),
        _ => false,
    }
}

/// One of CMake's words for false, the empty text and NOTFOUND results included.
pub fn is_off(text: &[u8]) -> bool {
    match text.len() {
        0 => true,
        1 => matches!(text[0], b'0' | b'N' | b'n'),
        2 => text.eq_ignore_ascii_case(b"NO"),
        3 => text.eq_ignore_ascii_case(b"OFF"),
        5 => text.eq_ignore_ascii_case(b"FALSE"),
        6 => text.eq_ignore_ascii_case(b"IGNORE"),
        _ => is_not_found(text),
    }
}

pub fn is_not_found(text: &[u8]) -> bool {
    text == b"NOTFOUND" || text.ends_with(b"-NOTFOUND")
}

/// Splits a list as CMake does, keeping empty items. The empty text has no items.
pub fn list_items(text: &[u8]) -> ListItems<'_> {
    ListItems { rest: (!text.is_empty()).then_some(text) }
}

pub struct ListItems<'a> {
    rest: Option<&'a [u8]>,
}

impl<'a> Iterator for ListItems<'a> {
    type Item = Cow<'a, [u8]>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let text = self.rest?;
        let (mut position, mut depth, mut escaped) = (0, 0i32, false);
        let end = loop {
            let Some(offset) = next_list_byte(&text[position..]) else { break text.len() };
            position += offset + 1;
            match text[position - 1] {
                b'[' => depth += 1,
                b']' => depth -= 1,
                _ if position > 1 && text[position - 2] == b'\\' => escaped = true,
                _ if depth == 0 => break position - 1,
                _ => {}
            }
        };
        self.rest = text.get(end + 1..);
        let item = &text[..end];
        Some(if escaped { Cow::Owned(item.replace("\\;", ";")) } else { Cow::Borrowed(item) })
    }
}

#[inline]
fn next_list_byte(text: &[u8]) -> Option<usize> {
    if text.len() < 16 {
        text.iter().position(|byte| matches!(byte, b';' | b'[' | b']'))
    } else {
        memchr::memchr3(b';', b'[', b']', text)
    }
}

impl Deref for Value {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl std::borrow::Borrow<[u8]> for Value {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Value {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl From<&[u8]> for Value {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.into())
    }
}

impl From<Vec<u8>> for Value {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        text.into_bytes().into()
    }
}

impl From<&OsStr> for Value {
    fn from(text: &OsStr) -> Self {
        text.as_encoded_bytes().into()
    }
}

impl From<&Path> for Value {
    fn from(path: &Path) -> Self {
        path.as_os_str().into()
    }
}

impl PartialEq<&str> for Value {
    fn eq(&self, other: &&str) -> bool {
        **self == *other.as_bytes()
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(BStr::new(&self.0), f)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(BStr::new(&self.0), f)
    }
}

/// A string where the value is UTF-8, and an array of bytes where it is not.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.to_str() {
            Ok(text) => serializer.serialize_str(text),
            Err(_) => serializer.collect_seq(self.iter()),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        bstr::BString::deserialize(deserializer).map(|bytes| Vec::from(bytes).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_do_not_split_in_brackets_or_at_escapes() {
        let items: Vec<_> = list_items(br"a;[b;c];d\;e;;").map(|item| Value::from(&*item)).collect();
        assert_eq!(items, ["a", "[b;c]", "d;e", "", ""]);
    }

    #[test]
    fn any_bytes_survive_json() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..200 {
            let value = Value::from((0..length % 9).map(|_| random.u8(..)).collect::<Vec<_>>());
            let json = serde_json::to_string(&value).unwrap();
            assert_eq!(serde_json::from_str::<Value>(&json).unwrap(), value);
        }
    }
}

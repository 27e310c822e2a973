//! Reading a cache the way CMake does, and noting where each entry is.

use bstr::ByteSlice;

use super::{CacheFile, Damage, Property, Record};
use crate::cmake::definition::Definition;
use crate::model::text::printable;
use crate::model::{Cache, Entry, EntryType, is_on};

pub(super) const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

impl CacheFile {
    /// A byte order mark is skipped, although CMake cannot read it; `with_entries` drops it.
    pub fn parse(bytes: Vec<u8>) -> Result<Self, Damage> {
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            return Err(Damage { line: 1, reason: "it was saved as UTF-16, and CMake reads UTF-8".into() });
        }
        if bytes.trim().contains(&b'\r') && !bytes.trim().contains(&b'\n') {
            return Err(Damage {
                line: 1,
                reason: "its lines end in CR alone, and CMake needs LF or CRLF".into(),
            });
        }
        let (mut records, mut entries) = (Vec::new(), Cache::new());
        let mut end = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let mut help: Option<(usize, Vec<u8>)> = None;
        let mut number = 0;
        for raw in bytes[end..].lines_with_terminator() {
            let line = end..end + raw.len();
            (end, number) = (line.end, number + 1);
            let damage = |reason: String| Damage { line: number, reason };
            if raw.contains(&0) {
                return Err(damage("it holds NUL bytes".into()));
            }
            let mut text = without_line_break(raw);
            if help.is_none() {
                text = &text[text.find_not_byteset(b" \t\r").unwrap_or(text.len())..];
                if matches!(text, [] | [b'#', ..]) {
                    continue;
                }
            }
            if let Some(more) = text.strip_prefix(b"//") {
                let (_, help) = help.get_or_insert((line.start, Vec::new()));
                let after_break = more.strip_prefix(b"\\n").inspect(|_| help.push(b'\n'));
                help.extend(after_break.unwrap_or(more));
                continue;
            }
            let definition = Definition::parse(text).ok_or_else(|| damage(describe(text)))?;
            let (start, help) = help.take().unwrap_or((line.start, Vec::new()));
            let internal = definition.ty == Some(EntryType::Internal);
            let (name, property) = store(&mut entries, &definition, help);
            records.push(Record { name, property, internal, start, line });
        }
        if help.is_some() {
            let reason = "it ends after a help comment, so it may have been cut short".into();
            return Err(Damage { line: number, reason });
        }
        Ok(Self { bytes, records, entries })
    }
}

pub(super) fn without_line_break(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}

/// Returns the name of the entry that the line belongs to, and the property if it holds one.
fn store(entries: &mut Cache, line: &Definition, help: Vec<u8>) -> (String, Option<Property>) {
    let (name, ty) = (line.name.to_str_lossy(), line.ty.unwrap_or_default());
    let Some((owner, property)) = Property::split(&name).filter(|_| ty == EntryType::Internal) else {
        entries.insert(name.to_string(), Entry { help: help.into(), ..Entry::new(ty, line.value) });
        return (name.into_owned(), None);
    };
    match (entries.get_mut(owner), property) {
        (Some(entry), Property::Advanced) => entry.advanced = Some(is_on(line.value)),
        (Some(entry), Property::Strings) => entry.strings = Some(line.value.into()),
        _ => {}
    }
    (owner.to_owned(), Some(property))
}

fn describe(text: &[u8]) -> String {
    if matches!(text.trim(), [] | [b'#', ..]) {
        return "an entry must directly follow the // comment above, with no line between them".into();
    }
    let start: String = text.chars().take(60).collect();
    format!("`{}` is not of the form NAME:TYPE=VALUE", printable(&start))
}

//! Changing a cache file, touching only the lines of what differs.

use anyhow::{Result, bail};
use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::read::{BYTE_ORDER_MARK, without_line_break};
use super::{CacheFile, Property, Record};
use crate::cmake::definition::Definition;
use crate::model::text::printable;
use crate::model::{Cache, Entry, EntryType};

/// Refuses, by name, an entry that would not come back the same once CMake has saved the cache.
pub fn check_storable(name: &str, value: &[u8]) -> Result<()> {
    let mut line = Writer { bytes: Vec::new(), newline: b"" };
    line.definition(name.as_bytes(), EntryType::String, b"");
    let read_back = Definition::parse(&line.bytes).map(|definition| definition.name);
    let reason = if name.is_empty()
        || name.contains(['\n', '\0', '='])
        || name.starts_with([' ', '\t', '\r', '#', '"'])
        || read_back != Some(name.as_bytes())
    {
        "that is not a name that it can read back"
    } else if value.contains(&b'\n') || value.ends_with(b"\r") {
        "the value has a line break"
    } else if value.contains(&0) {
        "the value has a NUL byte"
    } else if matches!(value, [b'\'', .., b'\'']) {
        "CMake would drop the single quotes around the value"
    } else {
        return Ok(());
    };
    bail!("the cache cannot hold `{}`: {reason}", printable(name))
}

impl CacheFile {
    /// This file, changed so that it holds exactly `wanted`. For a new directory, start from
    /// `CacheFile::default()`; `cmake <dir>` then needs `CMAKE_HOME_DIRECTORY` among the entries.
    pub fn with_entries(&self, wanted: &Cache) -> Result<Self> {
        for (name, entry) in wanted {
            if self.entries.get(name).is_none_or(|old| old.value != entry.value) {
                check_storable(name, &entry.value)?;
            }
        }
        Ok(Self::parse(self.render(wanted))?)
    }

    pub(in crate::cmake) fn render(&self, wanted: &Cache) -> Vec<u8> {
        let first_line = self.bytes.lines_with_terminator().next().unwrap_or_default();
        let newline: &[u8] = if first_line.ends_with(b"\r\n") { b"\r\n" } else { b"\n" };
        let mut out = Writer { bytes: Vec::with_capacity(self.bytes.len()), newline };
        let added = || wanted.iter().filter(|(name, _)| !self.entries.contains_key(*name));
        let mut settings = added().filter(|(_, entry)| entry.ty != EntryType::Internal).peekable();
        // Of several lines with one name, the last counts.
        let owners = self.records.iter().enumerate().filter(|(_, record)| record.property.is_none());
        let last: FxHashMap<&str, usize> = owners.map(|(index, record)| (&*record.name, index)).collect();
        let last_setting = self.records.iter().rposition(|record| !record.internal);

        let mut copied = if self.bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        for (index, record) in self.records.iter().enumerate() {
            out.bytes.extend(&self.bytes[copied..record.start]);
            while let Some((name, entry)) =
                settings.next_if(|(name, _)| !record.internal && **name < record.name)
            {
                out.entry(name, entry);
            }
            let counts = last.get(&*record.name) == Some(&index);
            copied = self.rewrite(record, counts, wanted.get(&record.name), &mut out);
            if Some(index) == last_setting && settings.peek().is_some() {
                let blank = self.blank_line_at(copied);
                out.bytes.extend(&self.bytes[copied..][..blank]);
                copied += blank;
                settings.by_ref().for_each(|(name, entry)| out.entry(name, entry));
            }
        }
        out.bytes.extend(&self.bytes[copied..]);

        let internals = added().filter(|(_, entry)| entry.ty == EntryType::Internal);
        settings.chain(internals).for_each(|(name, entry)| out.entry(name, entry));
        // A property is lost unless it comes after its entry.
        for (name, entry) in wanted {
            for property in Property::ALL {
                let old = self.entries.get(name).and_then(|old| property.of(old));
                if let Some(value) = property.of(entry).filter(|value| Some(value) != old.as_ref()) {
                    out.property(name, property, &value);
                }
            }
        }
        out.bytes
    }

    /// Copies, changes or leaves out a record. Returns where the text after it starts.
    fn rewrite(&self, record: &Record, counts: bool, new: Option<&Entry>, out: &mut Writer) -> usize {
        let (help, line) = (&self.bytes[record.start..record.line.start], &self.bytes[record.line.clone()]);
        match (self.entries.get(&record.name), new, record.property) {
            (Some(_), None, None) if !record.internal => {
                return record.line.end + self.blank_line_at(record.line.end);
            }
            (Some(_), None, _) | (None, Some(_), _) => {}
            (Some(old), Some(new), Some(property)) if property.of(old) != property.of(new) => {}
            (Some(old), Some(new), None) if counts => {
                if old.help == new.help {
                    out.bytes.extend(help);
                } else {
                    out.help(&new.help);
                }
                if (old.ty, &old.value) == (new.ty, &new.value) {
                    out.bytes.extend(line);
                } else {
                    out.definition(record.name.as_bytes(), new.ty, &new.value);
                }
            }
            _ => out.bytes.extend(&self.bytes[record.start..record.line.end]),
        }
        record.line.end
    }

    /// The length of the line that starts here, if it is empty.
    fn blank_line_at(&self, position: usize) -> usize {
        let line = self.bytes[position..].lines_with_terminator().next();
        line.filter(|line| without_line_break(line).is_empty()).map_or(0, <[u8]>::len)
    }
}

struct Writer {
    bytes: Vec<u8>,
    newline: &'static [u8],
}

impl Writer {
    fn line(&mut self, parts: &[&[u8]]) {
        if self.bytes.last().is_some_and(|&last| last != b'\n') {
            self.bytes.extend(self.newline);
        }
        parts.iter().for_each(|part| self.bytes.extend(*part));
        self.bytes.extend(self.newline);
    }

    fn entry(&mut self, name: &str, entry: &Entry) {
        self.help(&entry.help);
        self.definition(name.as_bytes(), entry.ty, &entry.value);
        if entry.ty != EntryType::Internal {
            self.line(&[]);
        }
    }

    fn property(&mut self, name: &str, property: Property, value: &[u8]) {
        self.help(format!("{} property for variable: {name}", property.name()).as_bytes());
        self.definition(format!("{name}-{}", property.name()).as_bytes(), EntryType::Internal, value);
    }

    fn definition(&mut self, name: &[u8], ty: EntryType, value: &[u8]) {
        let value = value.split_str("\n").next().unwrap_or_default();
        let quote: &[u8] = if name.contains(&b':') || name.starts_with(b"//") { b"\"" } else { b"" };
        let fragile = matches!(value, [.., b' ' | b'\t' | b'\r'] | [b'\'', .., b'\'']);
        let guard: &[u8] = if fragile { b"'" } else { b"" };
        self.line(&[quote, name, quote, b":", ty.name().as_bytes(), b"=", guard, value, guard]);
    }

    /// Wraps where CMake does: before each line break, and before the first space past 60 bytes.
    fn help(&mut self, mut text: &[u8]) {
        while !text.is_empty() {
            let wraps = |&index: &usize| text[index] == b'\n' || (index >= 60 && text[index] == b' ');
            let (line, rest) = text.split_at((1..text.len()).find(wraps).unwrap_or(text.len()));
            match line.strip_prefix(b"\n") {
                Some(line) => self.line(&[b"//\\n", line]),
                None => self.line(&[b"//", line]),
            }
            text = rest;
        }
    }
}

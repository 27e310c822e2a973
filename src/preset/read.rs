//! Reading one TOML preset.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use toml_edit::{Document, Item, TableLike, Value as Toml};

use crate::model::text::{nearest, printable};
use crate::model::{BuildSettings, Change, Edit, EntryType, Expectations, ItemEdit, Location, Preset, Value};
use crate::{cmake, sys};

pub(super) const FORMAT: i64 = 1;

const KEYS: &[&str] = &[
    "format",
    "description",
    "inherits",
    "applies-to",
    "generator",
    "toolchain",
    "build-dir",
    "options",
    "add",
    "remove",
    "flags",
    "environment",
    "build",
    "expect",
];

/// What one file says, without its parents.
#[derive(Default)]
pub(super) struct Layer {
    pub preset: Preset,
    pub inherits: Vec<(String, Location)>,
    /// Words to add to an option, after those that earlier layers gave it.
    pub flags: Vec<(String, Value)>,
    /// Something that the source must hold for the preset to be listed.
    pub applies_to: Option<PathBuf>,
}

pub(super) struct Reader<'a> {
    pub path: &'a Path,
    pub text: &'a str,
    pub source_dir: &'a Path,
    /// Gives the text of `$env{NAME}`.
    pub variable: fn(&str) -> Value,
}

impl Reader<'_> {
    pub fn layer(&self) -> Result<Layer> {
        let document =
            Document::parse(self.text).map_err(|error| self.error(error.span(), error.message()))?;
        let root = document.as_table();
        self.format(root)?;
        self.only_keys(root, KEYS)?;
        let text = |key| root.get(key).map(|item| self.text(key, item)).transpose();
        let path = |key| root.get(key).map(|item| self.path(key, item)).transpose();
        let mut preset = Preset {
            description: text("description")?.unwrap_or_default(),
            generator: text("generator")?,
            build_dir: path("build-dir")?,
            build: self.build(self.table(root, "build")?)?,
            expect: self.expectations(self.table(root, "expect")?)?,
            ..Preset::default()
        };
        if let Some(file) = path("toolchain")? {
            let change = Change::Set { ty: Some(EntryType::Filepath), value: file.as_path().into() };
            preset.edits.push(Edit { name: "CMAKE_TOOLCHAIN_FILE".into(), change });
        }
        for (name, item) in self.entries(root, "options")? {
            preset.edits.push(self.option(name, item)?);
        }
        for (key, present) in [("add", true), ("remove", false)] {
            for (list, item) in self.entries(root, key)? {
                let items: Vec<_> = self.value(list, item)?.items().collect();
                preset.items.extend(items.into_iter().map(|item| ItemEdit {
                    list: list.into(),
                    item,
                    present,
                }));
            }
        }
        for (name, item) in self.entries(root, "environment")? {
            let is_name = !name.is_empty() && !name.contains(['=', '\0']);
            ensure!(is_name, self.error(item.span(), "this cannot name an environment variable"));
            let is_fit = item.is_str() || item.is_integer() || item.as_bool() == Some(false);
            ensure!(
                is_fit,
                self.error(item.span(), &format!("`{name}` must be a string, or false to unset it"))
            );
            preset
                .environment
                .insert(name.into(), (!item.is_bool()).then(|| self.value(name, item)).transpose()?);
        }
        let flags = self.entries(root, "flags")?.into_iter().map(|(name, item)| {
            Ok((name.to_owned(), self.expand(&self.texts(name, Some(item))?.join(" "), item.span())?))
        });
        let at = self.at(root.get("inherits").and_then(Item::span));
        let inherits =
            self.texts("inherits", root.get("inherits"))?.into_iter().map(|name| (name, at.clone()));
        Ok(Layer {
            preset,
            inherits: inherits.collect(),
            flags: flags.collect::<Result<_>>()?,
            applies_to: path("applies-to")?,
        })
    }

    fn format(&self, root: &dyn TableLike) -> Result<()> {
        let Some(item) = root.get("format") else { return Ok(()) };
        match item.as_integer() {
            Some(FORMAT) => Ok(()),
            Some(newer) if newer > FORMAT => Err(self.error(
                item.span(),
                &format!(
                    "format {newer} is newer than this cmtune, which reads format {FORMAT}; upgrade cmtune"
                ),
            )),
            _ => {
                Err(self.error(item.span(), &format!("`format` must be a number; write `format = {FORMAT}`")))
            }
        }
    }

    fn option(&self, key: &str, item: &Item) -> Result<Edit> {
        if let Some((name, ty)) =
            key.split_once(':').filter(|(_, ty)| EntryType::from_name(ty.as_bytes()).is_some())
        {
            let message = format!(
                "a type is not part of the name; write `{name} = {{ type = \"{ty}\", value = ... }}`"
            );
            return Err(self.error(item.span(), &message));
        }
        let change = match item.as_table_like() {
            Some(table) => self.long_form(key, table, item.span())?,
            None => Change::Set { ty: None, value: self.value(key, item)? },
        };
        let edit = Edit { name: key.into(), change };
        let stored = cmake::check_storable(key, &edit.value().cloned().unwrap_or_default());
        stored.map(|()| edit).map_err(|error| self.error(item.span(), &error.to_string()))
    }

    fn long_form(&self, name: &str, table: &dyn TableLike, span: Option<Range<usize>>) -> Result<Change> {
        self.only_keys(table, &["type", "value", "reset"])?;
        if table.len() == 1 && table.get("reset").and_then(Item::as_bool) == Some(true) {
            return Ok(Change::Reset);
        }
        let ty = table.get("type").map(|item| {
            let text = self.text("type", item)?;
            let unknown = || self.unknown("type", &text, &EntryType::ALL.map(EntryType::name), item.span());
            EntryType::from_name(text.as_bytes()).ok_or_else(unknown)
        });
        let (ty, item) = (ty.transpose()?, table.get("value").filter(|_| !table.contains_key("reset")));
        let item = item
            .ok_or_else(|| self.error(span, &format!("`{name}` needs a `value`, or `reset = true` alone")))?;
        let mut value = Value::from_items(self.items(name, item)?);
        if ty.is_some_and(EntryType::is_path) {
            value = Value::from_items(
                value.items().map(|path| if path.is_true() { self.in_source(&path) } else { path }),
            );
        }
        Ok(Change::Set { ty, value })
    }

    /// An item that starts with `./` or `../` is a path from the source directory.
    fn value(&self, name: &str, item: &Item) -> Result<Value> {
        let anchor = |item: Value| {
            if item.starts_with(b"./") || item.starts_with(b"../") { self.in_source(&item) } else { item }
        };
        Ok(Value::from_items(self.items(name, item)?.into_iter().map(anchor)))
    }

    fn items(&self, name: &str, item: &Item) -> Result<Vec<Value>> {
        let wrong = |span| {
            self.error(span, &format!("`{name}` must be a string, a boolean, a number or an array of those"))
        };
        let scalar = |value: &Toml| match value {
            Toml::String(text) => self.expand(text.value(), value.span()),
            Toml::Boolean(on) => Ok(Value::from_bool(*on.value())),
            Toml::Integer(number) => Ok(number.value().to_string().into()),
            // As written, since version 3.10 is not 3.1.
            Toml::Float(_) => Ok(self.text[value.span().unwrap_or_default()].into()),
            _ => Err(wrong(value.span())),
        };
        match item.as_value().ok_or_else(|| wrong(item.span()))? {
            Toml::Array(array) => array.iter().map(scalar).collect(),
            value => Ok(vec![scalar(value)?]),
        }
    }

    /// Replaces `${sourceDir}`, `${dollar}` and `$env{NAME}`. Any other `$` stands for itself.
    fn expand(&self, mut text: &str, span: Option<Range<usize>>) -> Result<Value> {
        ensure!(!text.contains('\0'), self.error(span, "a value cannot hold a NUL character"));
        let mut result = Vec::new();
        while let Some((before, after)) = text.split_once('$') {
            result.extend(before.as_bytes());
            let braced = |opening| {
                let rest = after.strip_prefix(opening)?;
                rest.find(['}', '$'])
                    .filter(|&end| rest[end..].starts_with('}'))
                    .map(|end| (&rest[..end], &rest[end + 1..]))
            };
            let (value, rest) = match (braced("{"), braced("env{")) {
                (Some(("sourceDir", rest)), _) => (self.source_dir.into(), rest),
                (Some(("dollar", rest)), _) => ("$".into(), rest),
                (Some((name, _)), _) if nearest(name, ["sourceDir"]).is_some() => {
                    return Err(self.error(
                        span,
                        &format!("unknown macro `${{{name}}}`; did you mean `${{sourceDir}}`?"),
                    ));
                }
                (_, Some((name, rest))) => ((self.variable)(name), rest),
                _ => (Value::from("$"), after),
            };
            result.extend(&*value);
            text = rest;
        }
        result.extend(text.as_bytes());
        Ok(result.into())
    }

    fn build(&self, table: Option<&dyn TableLike>) -> Result<BuildSettings> {
        let Some(table) = table else { return Ok(BuildSettings::default()) };
        self.only_keys(table, &["targets", "jobs", "configuration"])?;
        let jobs = table.get("jobs").map(|item| {
            let jobs = item.as_integer().and_then(|jobs| u32::try_from(jobs).ok()).filter(|jobs| *jobs > 0);
            jobs.ok_or_else(|| self.error(item.span(), "`jobs` must be a number from 1 up, without quotes"))
        });
        Ok(BuildSettings {
            targets: self.texts("targets", table.get("targets"))?,
            jobs: jobs.transpose()?,
            configuration: table
                .get("configuration")
                .map(|item| self.text("configuration", item))
                .transpose()?,
            ..BuildSettings::default()
        })
    }

    fn expectations(&self, table: Option<&dyn TableLike>) -> Result<Expectations> {
        let mut expect = Expectations::default();
        let Some(table) = table else { return Ok(expect) };
        self.only_keys(table, &["options", "targets", "absent", "exports"])?;
        for (name, item) in self.entries(table, "options")? {
            expect.options.insert(name.into(), self.value(name, item)?);
        }
        for (key, present) in [("targets", true), ("absent", false)] {
            expect.targets.extend(self.texts(key, table.get(key))?.into_iter().map(|name| (name, present)));
        }
        for (library, item) in self.entries(table, "exports")? {
            expect.exports.insert(library.into(), self.texts(library, Some(item))?);
        }
        Ok(expect)
    }

    fn text(&self, key: &str, item: &Item) -> Result<String> {
        let wrong = || self.error(item.span(), &format!("`{key}` must be a string; write `{key} = \"...\"`"));
        item.as_str().map(str::to_owned).ok_or_else(wrong)
    }

    fn texts(&self, key: &str, item: Option<&Item>) -> Result<Vec<String>> {
        let Some(item) = item else { return Ok(Vec::new()) };
        let texts = match item.as_array() {
            Some(array) => array.iter().map(|value| value.as_str().map(str::to_owned)).collect(),
            None => item.as_str().map(|text| vec![text.to_owned()]),
        };
        texts.ok_or_else(|| {
            self.error(item.span(), &format!("`{key}` must be strings; write `{key} = [\"...\"]`"))
        })
    }

    fn path(&self, key: &str, item: &Item) -> Result<PathBuf> {
        Ok(self.in_source(&self.expand(&self.text(key, item)?, item.span())?).to_path())
    }

    fn in_source(&self, path: &[u8]) -> Value {
        // A variable that is kept for export may turn out to be absolute.
        if path.starts_with(b"\0") {
            return path.into();
        }
        sys::normalize(&self.source_dir.join(Value::from(cmake::tidy_path(path)).to_path())).as_path().into()
    }

    fn table<'t>(&self, parent: &'t dyn TableLike, key: &str) -> Result<Option<&'t dyn TableLike>> {
        let wrong = |item: &Item| {
            self.error(item.span(), &format!("`{key}` must be a table of `NAME = value` lines"))
        };
        parent.get(key).map(|item| item.as_table_like().ok_or_else(|| wrong(item))).transpose()
    }

    fn entries<'t>(&self, parent: &'t dyn TableLike, key: &str) -> Result<Vec<(&'t str, &'t Item)>> {
        Ok(self.table(parent, key)?.into_iter().flat_map(TableLike::iter).collect())
    }

    fn only_keys(&self, table: &dyn TableLike, known: &[&str]) -> Result<()> {
        match table.iter().find(|(key, _)| !known.contains(key)) {
            Some((key, item)) => Err(self.unknown(
                "key",
                key,
                known,
                table.key(key).and_then(|key| key.span()).or(item.span()),
            )),
            None => Ok(()),
        }
    }

    fn unknown(&self, noun: &str, word: &str, known: &[&str], span: Option<Range<usize>>) -> anyhow::Error {
        let hint = match nearest(word, known.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if known.contains(&"options") && !word.contains(char::is_lowercase) => {
                "an option belongs in the `options` table".into()
            }
            None => format!("expected one of {}", known.join(", ")),
        };
        self.error(span, &format!("unknown {noun} `{word}`; {hint}"))
    }

    fn at(&self, span: Option<Range<usize>>) -> Location {
        let line =
            |span: Range<usize>| self.text.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1;
        Location::new(self.path, span.map_or(0, line) as u32)
    }

    fn error(&self, span: Option<Range<usize>>, message: &str) -> anyhow::Error {
        anyhow!("{}: {}", self.at(span), printable(message.trim_end()))
    }
}

//! Reads `.cmtune/rules.toml`.

use std::io::ErrorKind;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use toml_edit::{Document, Item, TableLike};

use crate::model::text::nearest;
use crate::model::{AllowedValues, Constraint, Location, Requirement, Rules, Value, Wanted};

pub fn load(path: &Path) -> Result<Rules> {
    match std::fs::read_to_string(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(Rules::default())
        }
        text => {
            Reader { path, text: &text.with_context(|| format!("cannot read {}", path.display()))? }.rules()
        }
    }
}

struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
}

impl Reader<'_> {
    fn rules(&self) -> Result<Rules> {
        let document =
            Document::parse(self.text).map_err(|error| self.error(error.span(), error.message()))?;
        if let Some(format) = document.get("format").filter(|format| format.as_integer() != Some(1)) {
            return Err(self.error(format.span(), "this version of cmtune reads only `format = 1`"));
        }
        self.only_keys(document.as_table(), &["format", "choices", "lists", "requires", "conflicts"])?;
        let mut rules = Rules::default();
        for (key, list) in [("choices", false), ("lists", true)] {
            let Some(item) = document.get(key) else { continue };
            for (option, values) in self.table(item)?.iter() {
                let allowed =
                    AllowedValues { values: self.values(values)?, list, at: self.at(values.span()) };
                rules.choices.insert(option.to_owned(), allowed);
            }
        }
        for (key, keys) in [("requires", &["when", "then", "reason"][..]), ("conflicts", &["when", "reason"])]
        {
            let Some(item) = document.get(key) else { continue };
            let tables = item.as_array_of_tables();
            for table in
                tables.ok_or_else(|| self.error(item.span(), &format!("write each as `[[{key}]]`")))?
            {
                self.only_keys(table, keys)?;
                let part = |part| {
                    let missing = || self.error(table.span(), &format!("`[[{key}]]` needs `{part}`"));
                    self.requirements(table.get(part).ok_or_else(missing)?)
                };
                let reason = table.get("reason").map(|reason| {
                    reason
                        .as_str()
                        .map(str::to_owned)
                        .ok_or_else(|| self.error(reason.span(), "expected a string"))
                });
                rules.constraints.push(Constraint {
                    when: part("when")?,
                    then: keys.contains(&"then").then(|| part("then")).transpose()?,
                    reason: reason.transpose()?.filter(|reason| !reason.is_empty()),
                    at: self.at(table.span()),
                });
            }
        }
        Ok(rules)
    }

    fn requirements(&self, item: &Item) -> Result<Vec<Requirement>> {
        let table = self.table(item)?;
        if table.is_empty() {
            return Err(self.error(item.span(), "expected at least one option"));
        }
        let requirement = |(option, wanted): (&str, &Item)| {
            let word = wanted.as_str().filter(|word| !word.is_empty()).map(Value::from);
            let wanted = match wanted.as_bool().or(word.and_then(|word| word.as_bool())) {
                Some(on) => Wanted::Truth(on),
                None => Wanted::AnyOf(self.values(wanted)?),
            };
            Ok(Requirement { option: option.to_owned(), wanted })
        };
        table.iter().map(requirement).collect()
    }

    fn values(&self, item: &Item) -> Result<Vec<Value>> {
        let text = |value: &toml_edit::Value| match value.as_integer() {
            Some(number) => Some(Value::from(number.to_string())),
            None => value.as_str().map(Value::from),
        };
        let values = match item.as_array() {
            Some(array) => array.iter().map(text).collect(),
            None => item.as_value().and_then(text).map(|value| vec![value]),
        };
        let values = values.filter(|values: &Vec<Value>| !values.is_empty());
        values.ok_or_else(|| self.error(item.span(), "expected a string or an array of strings"))
    }

    fn table<'i>(&self, item: &'i Item) -> Result<&'i dyn TableLike> {
        item.as_table_like().ok_or_else(|| self.error(item.span(), "expected a table of options"))
    }

    fn only_keys(&self, table: &toml_edit::Table, known: &[&str]) -> Result<()> {
        let Some((key, _)) = table.iter().find(|(key, _)| !known.contains(key)) else { return Ok(()) };
        let hint = match nearest(key, known.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("expected one of {}", known.join(", ")),
        };
        Err(self.error(table.key(key).and_then(|key| key.span()), &format!("unknown key `{key}`; {hint}")))
    }

    fn at(&self, span: Option<Range<usize>>) -> Location {
        let line =
            |span: Range<usize>| self.text.bytes().take(span.start).filter(|c| *c == b'\n').count() + 1;
        Location::new(self.path, span.map_or(0, line) as u32)
    }

    fn error(&self, span: Option<Range<usize>>, message: &str) -> anyhow::Error {
        anyhow!("{}: {message}", self.at(span))
    }
}

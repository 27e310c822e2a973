//! Writing presets, keeping the comments and the order of a file that exists.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use bstr::ByteSlice;
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, Value as Toml};

use super::catalog::Catalog;
use super::read::FORMAT;
use super::stack::Stack;
use crate::cmake::presets::portable;
use crate::model::{Cache, Change, Choices, Edit, EntryType, ItemEdit, Origin, Preset, Request, Value};
use crate::sys;

const TOOLCHAIN: &str = "CMAKE_TOOLCHAIN_FILE";

/// A preset that gives these settings of `request`. It leaves to the project the types that it can.
pub fn from_settings(settings: impl IntoIterator<Item = Edit>, request: &Request) -> Preset {
    let mut preset = Preset { environment: request.environment.clone(), ..Preset::default() };
    for mut edit in settings {
        if let Change::Set { ty, value } = &mut edit.change {
            if edit.name == "CMAKE_GENERATOR" {
                preset.generator = Some(value.to_string()).filter(|generator| generator != "Unix Makefiles");
                continue;
            }
            ty.take_if(|ty| *ty != EntryType::Internal && !is_relative_path(*ty, value));
        }
        preset.edits.push(edit);
    }
    preset
}

/// Notes in `preset` which lists are still just what the applied presets' `[add]` and `[remove]`
/// made of them, so that saving over such a preset does not spell those lists out.
pub fn with_applied_items(preset: Preset, choices: &Choices) -> Preset {
    let items = choices.presets.items.iter().filter(|item| choices.origin(&item.list) == Origin::Preset);
    Preset { items: items.cloned().collect(), ..preset }
}

/// Without a type, CMake would make such a value absolute.
fn is_relative_path(ty: EntryType, value: &Value) -> bool {
    ty.is_path() && value.items().any(|item| item.is_true() && !item.starts_with(b"/"))
}

/// Makes `file` a preset that gives `settings`, whose edits are what differs from the project's
/// defaults. Of a file that exists, whatever agrees with `current`, the whole cache, stays as it is.
pub fn save(file: &Path, source_dir: &Path, settings: &Preset, current: &Cache) -> Result<()> {
    let catalog = Catalog::new(Some(source_dir));
    let (mut old, mut parents) = (Stack::new(&catalog), Stack::new(&catalog));
    let original = if file.exists() { sys::read_text(file)? } else { format!("format = {FORMAT}\n") };
    if file.exists() {
        old.push(&file.to_string_lossy(), None)?;
        for (parent, at) in old.read(file, &original)?.inherits {
            parents.push(&parent, Some(&at))?;
        }
    }
    let (old, parents) = (old.preset, parents.preset);
    let mut writer = Writer { document: original.parse()?, source_dir };
    writer.heading(settings, &old);

    let by_name = |edits: &'_ [Edit]| edits.iter().map(|edit| (edit.name.clone(), edit.clone())).collect();
    let [wanted, stated, inherited]: [BTreeMap<String, Edit>; 3] =
        [settings, &old, &parents].map(|it| by_name(&it.edits));
    for name in stated.keys().filter(|name| !wanted.contains_key(*name)) {
        let Some(value) = current.get(name).map(|entry| &entry.value) else { continue };
        let agrees = |edit: &Edit| edit.value().is_none_or(|stated| is_same(stated, value));
        match inherited.get(name) {
            _ if agrees(&stated[name]) => {}
            Some(parent) if !agrees(parent) => writer.option(&Edit::set(name, value.clone()))?,
            _ => writer.remove_option(name),
        }
    }
    for edit in &settings.edits {
        let agrees = |old: &Edit| old.value().zip(edit.value()).is_some_and(|(old, new)| is_same(old, new));
        let items = |preset: &Preset| -> Vec<ItemEdit> {
            preset.items.iter().filter(|item| item.list == edit.name).cloned().collect()
        };
        let is_made_by_items = !items(&old).is_empty() && items(&old) == items(settings);
        if !stated.get(&edit.name).is_some_and(agrees) && !is_made_by_items {
            writer.option(edit)?;
        }
    }
    for item in &old.items {
        let holds = |list: &Value| list.items().any(|it| it.eq_ignore_ascii_case(&item.item));
        if current.get(&item.list).is_some_and(|entry| holds(&entry.value) != item.present) {
            writer.remove_item(if item.present { "add" } else { "remove" }, &item.list, &item.item);
        }
    }
    writer.environment(settings, &old)?;

    let mut text = writer.document.to_string();
    if original.contains("\r\n") {
        text = text.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    let mark = if original.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    sys::write_atomic(file, [mark, text.trim_start_matches('\u{feff}')].concat().as_bytes()).map(drop)
}

/// One preset file that says all that `preset` does.
pub fn to_toml(preset: &Preset, source_dir: &Path) -> Result<String> {
    let mut writer = Writer { document: format!("format = {FORMAT}\n").parse()?, source_dir };
    writer.heading(preset, &Preset::default());
    if let Some(directory) = &preset.build_dir {
        writer.put(&[], "build-dir", writer.text("build-dir", &directory.as_path().into())?);
    }
    preset.edits.iter().try_for_each(|edit| writer.option(edit))?;
    // A file adds before it removes, so only the last word on each item can be kept.
    let last: BTreeMap<_, _> = preset.items.iter().map(|it| ((&it.list, &it.item), it.present)).collect();
    let mut lists: BTreeMap<_, Array> = BTreeMap::new();
    for ((list, item), present) in last {
        lists
            .entry((if present { "add" } else { "remove" }, list))
            .or_default()
            .push(writer.text(list, item)?);
    }
    lists.into_iter().for_each(|((table, list), items)| writer.put(&[table], list, items.into()));
    writer.environment(preset, &Preset::default())?;

    let (build, expect) = (&preset.build, &preset.expect);
    let array = |names: Vec<&String>| (!names.is_empty()).then(|| Toml::from_iter(names));
    let targets =
        |present| array(expect.targets.iter().filter(|it| *it.1 == present).map(|it| it.0).collect());
    for (table, key, value) in [
        ("build", "targets", array(build.targets.iter().collect())),
        ("build", "jobs", build.jobs.map(|jobs| i64::from(jobs).into())),
        ("build", "configuration", build.configuration.as_ref().map(Toml::from)),
        ("expect", "targets", targets(true)),
        ("expect", "absent", targets(false)),
    ] {
        value.into_iter().for_each(|value| writer.put(&[table], key, value));
    }
    for (name, value) in &expect.options {
        writer.put(&["expect", "options"], name, writer.value(name, value)?);
    }
    for (library, objects) in &expect.exports {
        writer.put(&["expect", "exports"], library, objects.iter().collect());
    }
    Ok(writer.document.to_string())
}

fn is_same(a: &Value, b: &Value) -> bool {
    let word = |value: &Value| value.as_bool().filter(|_| value.first().is_some_and(u8::is_ascii_alphabetic));
    a == b || word(a).is_some_and(|on| word(b) == Some(on))
}

struct Writer<'a> {
    document: DocumentMut,
    source_dir: &'a Path,
}

impl Writer<'_> {
    fn heading(&mut self, new: &Preset, old: &Preset) {
        if !new.description.is_empty() && new.description != old.description {
            self.put(&[], "description", new.description.as_str().into());
        }
        if let Some(generator) = new.generator.as_ref().filter(|_| new.generator != old.generator) {
            self.put(&[], "generator", generator.into());
        }
    }

    fn environment(&mut self, new: &Preset, old: &Preset) -> Result<()> {
        for (name, value) in
            new.environment.iter().filter(|(name, value)| old.environment.get(*name) != Some(value))
        {
            let value = value.as_ref().map_or(Ok(false.into()), |value| self.text(name, value))?;
            self.put(&["environment"], name, value);
        }
        Ok(())
    }

    fn option(&mut self, edit: &Edit) -> Result<()> {
        let name = &*edit.name;
        self.remove("flags", name);
        let Change::Set { ty, value } = &edit.change else {
            self.put(&["options"], name, InlineTable::from_iter([("reset", true)]).into());
            return Ok(());
        };
        let is_under_options = self.document.get("options").is_some_and(|table| table.get(name).is_some());
        if name == TOOLCHAIN && value.starts_with(b"/") && !is_under_options {
            let file = value.to_path();
            let file = self.text(name, &file.strip_prefix(self.source_dir).unwrap_or(&file).into())?;
            self.put(&[], "toolchain", file);
            return Ok(());
        }
        // A path type, or `./` in the short form, would make a relative path start at the source.
        let ty = ty.map(|ty| if is_relative_path(ty, value) { EntryType::String } else { ty });
        let is_dotted = value.split_str(";").any(|item| item.starts_with(b"./") || item.starts_with(b"../"));
        let mut spelled = self.value(name, value)?;
        if ty.is_some() || is_dotted {
            let ty = ty.map(|ty| ("type", ty.name().into()));
            spelled = InlineTable::from_iter(ty.into_iter().chain([("value", spelled)])).into();
        }
        self.put(&["options"], name, spelled);
        Ok(())
    }

    fn value(&self, name: &str, value: &Value) -> Result<Toml> {
        let items: Vec<Value> = value.items().collect();
        if *value == "ON" || *value == "OFF" {
            Ok(value.is_true().into())
        } else if items.len() > 1 && Value::from_items(&items) == *value {
            items.iter().map(|item| self.text(name, item)).collect()
        } else {
            self.text(name, value)
        }
    }

    fn text(&self, name: &str, value: &Value) -> Result<Toml> {
        let text =
            value.to_str().ok().with_context(|| format!("a preset cannot hold {name}: it is not UTF-8"))?;
        Ok(portable(text, self.source_dir).into())
    }

    /// Sets a key where it stands, keeping the comments around it, or else at the end of its table.
    fn put(&mut self, tables: &[&str], key: &str, mut value: Toml) {
        let mut new = Table::new();
        new.set_implicit(true);
        let root: &mut dyn TableLike = self.document.as_table_mut();
        let table = tables.iter().try_fold(root, |table, name| {
            table.entry(name).or_insert(Item::Table(new.clone())).as_table_like_mut()
        });
        let Some(table) = table else { return };
        match table.get_mut(key) {
            Some(old) => {
                if let Some(old) = old.as_value() {
                    *value.decor_mut() = old.decor().clone();
                }
                *old = Item::Value(value);
            }
            None => drop(table.insert(key, Item::Value(value))),
        }
    }

    fn remove_option(&mut self, name: &str) {
        self.remove("options", name);
        self.remove("flags", name);
        if name == TOOLCHAIN {
            self.document.remove("toolchain");
        }
    }

    fn remove_item(&mut self, table: &str, list: &str, item: &Value) {
        let items = self.document.get_mut(table).and_then(|table| table.as_table_like_mut()?.get_mut(list));
        match items.and_then(Item::as_array_mut).filter(|items| items.len() > 1) {
            Some(items) => items.retain(|it| it.as_str().is_none_or(|text| *item != text)),
            None => self.remove(table, list),
        }
    }

    /// Removes a key. The comments above it pass to the next key, or to the end of the file.
    fn remove(&mut self, table: &str, key: &str) {
        let Some(table) = self.document.get_mut(table).and_then(Item::as_table_like_mut) else { return };
        let above =
            |key: &toml_edit::Decor| key.prefix().and_then(|it| it.as_str()).unwrap_or_default().to_owned();
        let comments = table.key(key).map(|key| above(key.leaf_decor())).unwrap_or_default();
        let next = table.iter().map(|(name, _)| name.to_owned()).skip_while(|name| name != key).nth(1);
        if table.remove(key).is_none() || !comments.contains('#') {
            return;
        }
        if let Some(mut next) = next.and_then(|next| table.key_mut(&next)) {
            let joined = comments + &above(next.leaf_decor());
            next.leaf_decor_mut().set_prefix(joined);
            return;
        }
        let trailing = comments + self.document.trailing().as_str().unwrap_or_default();
        self.document.set_trailing(trailing);
    }
}

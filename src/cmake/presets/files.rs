//! Reading the preset files and what they include, and applying inheritance.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value as Json;

use super::json::Document;
use super::macros::{Scope, Stop};
use super::schema::{self, Field};
use crate::model::text::nearest;
use crate::sys;

/// For includes and for inheritance.
const DEEPEST: usize = 64;

pub struct File {
    pub document: Document,
    pub version: u64,
    /// Itself, and the files that it includes directly or not.
    pub reaches: BTreeSet<usize>,
}

pub struct Definition {
    pub name: String,
    pub file: usize,
    pub span: Range<usize>,
    pub fields: Json,
}

#[derive(Default)]
pub struct Files {
    pub source_dir: PathBuf,
    pub files: Vec<File>,
    pub configure: Vec<Definition>,
    pub build: Vec<Definition>,
}

impl Files {
    pub fn load(source_dir: &Path) -> Result<Self> {
        let mut loaded = Self { source_dir: source_dir.into(), ..Self::default() };
        let mut reached = BTreeSet::new();
        for path in [super::SHARED_FILE, super::USER_FILE].map(|name| source_dir.join(name)) {
            if path.exists() {
                let index = loaded.read(&path, &mut Vec::new())?;
                reached.extend(&loaded.files[index].reaches);
                loaded.files[index].reaches.clone_from(&reached);
            }
        }
        for definitions in [&mut loaded.configure, &mut loaded.build] {
            inherit(&loaded.files, definitions)?;
        }
        Ok(loaded)
    }

    /// `open` lists the files whose includes led here.
    fn read(&mut self, path: &Path, open: &mut Vec<usize>) -> Result<usize> {
        if let Some(index) = self.files.iter().position(|file| sys::same_file(&file.document.path, path)) {
            ensure!(!open.contains(&index), "{} includes itself", path.display());
            return Ok(index);
        }
        ensure!(open.len() < DEEPEST, "{}: includes go more than {DEEPEST} deep", path.display());
        let document = Document::parse(path, &sys::read_text(path)?)?;
        let (index, version) = (self.files.len(), version(&document)?);
        schema::check(&document, &document.root, &document.whole(), schema::ROOT, version)?;
        self.configure.extend(definitions(&document, "configurePresets", schema::CONFIGURE, index, version)?);
        self.build.extend(definitions(&document, "buildPresets", schema::BUILD, index, version)?);
        let includes = self.includes(&document, version)?;
        self.files.push(File { document, version, reaches: [index].into() });

        open.push(index);
        for include in includes {
            let included = self.read(&include, open)?;
            let reached = self.files[included].reaches.clone();
            self.files[index].reaches.extend(reached);
        }
        open.pop();
        Ok(index)
    }

    fn includes(&self, document: &Document, version: u64) -> Result<Vec<PathBuf>> {
        let span = document.member(&document.whole(), "include").unwrap_or_default();
        let scope = Scope::new(&self.source_dir, &document.path, version);
        let path = |text: &str| {
            let expanded = if version < 7 { Ok(text.into()) } else { scope.expand(text) };
            let text = expanded.map_err(|stop: Stop| document.error(&span, stop))?;
            let path = sys::normalize(&document.path.with_file_name("").join(text));
            ensure!(path.is_file(), document.error(&span, format!("there is no file {}", path.display())));
            Ok(path)
        };
        schema::texts(&document.root["include"]).map(path).collect()
    }
}

pub fn version(document: &Document) -> Result<u64> {
    let span = document.member(&document.whole(), "version").unwrap_or_default();
    match document.root["version"].as_u64() {
        Some(version @ 1..=schema::NEWEST) => Ok(version),
        _ => Err(document.error(&span, format!("`version` must be a number from 1 to {}", schema::NEWEST))),
    }
}

fn definitions(
    document: &Document,
    key: &str,
    own: &[Field],
    file: usize,
    version: u64,
) -> Result<Vec<Definition>> {
    let Some(span) = document.member(&document.whole(), key) else { return Ok(Vec::new()) };
    let allowed = [schema::COMMON, own].concat();
    let definition = |(index, part): (usize, super::json::Part)| {
        let mut fields = document.root[key][index].clone();
        schema::check(document, &fields, &part.span, &allowed, version)?;
        let name = fields["name"].as_str().filter(|name| !name.is_empty()).map(str::to_owned);
        let name = name.ok_or_else(|| document.error(&part.span, "this preset has no `name`"))?;
        if version >= 12 {
            pin_file_dir(&mut fields, &document.path);
        }
        for key in ["architecture", "toolset"] {
            if let Some(setting) = fields.get_mut(key).filter(|setting| setting.is_string()) {
                *setting = serde_json::json!({ "value": setting.take() });
            }
        }
        Ok(Definition { name, file, span: part.span, fields })
    };
    document.parts(&span).into_iter().enumerate().map(definition).collect()
}

/// From version 12, `${fileDir}` means the file that spells it, not that of the preset in use.
/// CMake keeps to the older rule for a value that has other macros too.
fn pin_file_dir(json: &mut Json, file: &Path) {
    let directory = || file.parent().unwrap_or(file).to_string_lossy().replace('$', "${dollar}");
    let is_only_macro = |text: &str| {
        let rest = text.replace("${fileDir}", "");
        !["${", "$env{", "$penv{"].iter().any(|opening| rest.contains(opening))
    };
    match json {
        Json::String(text) if is_only_macro(text) => *text = text.replace("${fileDir}", &directory()),
        Json::Array(items) => items.iter_mut().for_each(|item| pin_file_dir(item, file)),
        // CMake leaves these two to the older rule.
        Json::Object(members) => (members.iter_mut())
            .filter(|(key, _)| !matches!(key.as_str(), "environment" | "condition"))
            .for_each(|(_, value)| pin_file_dir(value, file)),
        _ => {}
    }
}

fn inherit(files: &[File], definitions: &mut [Definition]) -> Result<()> {
    let mut by_name = BTreeMap::new();
    for (index, Definition { name, file, span, .. }) in definitions.iter().enumerate() {
        let is_new = by_name.insert(name.clone(), index).is_none();
        ensure!(is_new, files[*file].document.error(span, format!("the preset `{name}` is defined twice")));
    }
    let mut family = Family { files, by_name, done: vec![false; definitions.len()], open: Vec::new() };
    (0..definitions.len()).try_for_each(|index| family.visit(definitions, index))
}

struct Family<'a> {
    files: &'a [File],
    by_name: BTreeMap<String, usize>,
    done: Vec<bool>,
    open: Vec<usize>,
}

impl Family<'_> {
    fn visit(&mut self, definitions: &mut [Definition], index: usize) -> Result<()> {
        if self.done[index] {
            return Ok(());
        }
        let (file, span) = (&self.files[definitions[index].file], definitions[index].span.clone());
        let error = |message: String| {
            file.document.error(&file.document.member(&span, "inherits").unwrap_or(span.clone()), message)
        };
        let mut fields = definitions[index].fields.clone();
        ensure!(
            !self.open.contains(&index),
            error(format!("`{}` inherits from itself", definitions[index].name))
        );
        ensure!(self.open.len() < DEEPEST, error(format!("inheritance goes more than {DEEPEST} deep")));
        self.open.push(index);
        for name in schema::texts(&fields["inherits"].clone()) {
            let &parent = self.by_name.get(name).ok_or_else(|| {
                let meant = nearest(name, self.by_name.keys().map(String::as_str));
                let hint = meant.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
                error(format!("there is no preset `{name}` to inherit from{hint}"))
            })?;
            let is_reached = file.reaches.contains(&definitions[parent].file);
            ensure!(is_reached, error(format!("`{name}` is in a file that this one does not include")));
            self.visit(definitions, parent)?;
            merge(&mut fields, &definitions[parent].fields);
        }
        // A null condition enables this preset, and leaves its children to their other parents.
        if let Some(members) = fields.as_object_mut() {
            members.retain(|key, value| key != "condition" || !value.is_null());
        }
        self.open.pop();
        (definitions[index].fields, self.done[index]) = (fields, true);
        Ok(())
    }
}

/// Gives `child` what it does not say itself.
fn merge(child: &mut Json, parent: &Json) {
    for (key, inherited) in parent.as_object().into_iter().flatten() {
        match (key.as_str(), child.get_mut(key)) {
            ("name" | "hidden" | "inherits" | "displayName" | "description", _) | ("condition", Some(_)) => {}
            (_, Some(Json::Object(own))) => {
                for (name, value) in inherited.as_object().into_iter().flatten() {
                    own.entry(name).or_insert_with(|| value.clone());
                }
            }
            (_, Some(own)) if *own != "" && own.as_array().is_none_or(|items| !items.is_empty()) => {}
            _ => child[key] = inherited.clone(),
        }
    }
}

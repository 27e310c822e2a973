//! From a build directory and what is staged to the configure that would run.

mod entries;
mod fresh;
mod paths;
mod presets;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::directory::{Directory, GENERATOR, HOME};
use super::engine::Oracle;
use super::report::side_by_side;
use super::{Staging, Step};
use crate::analysis::options::{self, Context};
use crate::model::text::nearest;
use crate::model::{
    Answer, Ask, Cache, Change, Choice, Choices, Displaced, Edit, Entry, EntryType, ItemEdit, Latest, Layer,
    Origin, Request, Value,
};
use crate::{cmake, sys};

pub(super) use entries::{
    compiler_language, is_chosen, is_default, is_identity, is_respelling, is_toolchain_choice,
    source_variable, variable,
};

pub(super) use paths::{anchored, may_be_relative_path};

#[derive(Clone, Debug)]
pub struct Plan {
    pub request: Arc<Request>,
    /// The user's staged edits, oldest first and one for each name. List items, globs and scripts
    /// have become plain edits.
    pub edits: Vec<Edit>,
    positions: BTreeMap<String, usize>,
    /// Everything that the user and the presets want, now and from earlier runs.
    pub asks: Vec<Ask>,
    /// How the cache file changes before CMake runs, by name.
    pub changes: Vec<CacheChange>,
    /// Why CMake must start over, if it must.
    pub fresh: Option<String>,
    /// The entries that are removed unasked, for CMake to derive again.
    pub rederived: Vec<String>,
    pub notices: Vec<String>,
    /// The choices once the cache is written.
    pub choices: Choices,
    /// Part of it needs an evaluation, and is a guess until that has run.
    pub provisional: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CacheChange {
    pub name: String,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

impl Plan {
    /// Without an oracle it evaluates nothing, and may be provisional.
    pub(super) fn new(directory: &Directory, staging: &Staging, oracle: Option<&Oracle>) -> Result<Self> {
        let mut planner = Planner {
            directory,
            oracle,
            cache: directory.salvaged.as_ref().unwrap_or(directory.cache()).clone(),
            choices: directory.choices.clone(),
            warning_flags: &staging.warning_flags,
            staged: FxHashSet::default(),
            edits: Latest::default(),
            originals: BTreeMap::new(),
            notices: Vec::new(),
            provisional: false,
        };
        let is_switch = match &staging.presets {
            Some(preset) => planner.apply_presets(preset)?,
            None => false,
        };
        staging.steps.chunk_by(is_same_list).try_for_each(|steps| planner.steps(steps))?;
        planner.seed();
        let fresh = planner.reason_for_fresh(staging.fresh);
        if fresh.is_some() {
            planner.start_over()?;
            planner.seed();
        }
        if staging.refresh || is_switch {
            planner.reset_stale(staging.refresh)?;
        }
        planner.finish(fresh)
    }

    pub fn edit(&self, name: &str) -> Option<&Edit> {
        self.edits.get(*self.positions.get(name)?)
    }
}

/// The configure that would run with nothing staged. A new directory takes the staged generator.
pub(super) fn baseline_request(directory: &Directory, staged: &Request) -> Request {
    let mut cache = if directory.salvaged.is_some() { Cache::new() } else { directory.cache().clone() };
    for name in [HOME, GENERATOR] {
        if let (false, Some(entry)) = (cache.contains_key(name), staged.cache.get(name)) {
            cache.insert(name.to_owned(), entry.clone());
        }
    }
    request_of(directory, cache, &directory.choices, &[])
}

pub(super) fn request_of(
    directory: &Directory,
    cache: Cache,
    choices: &Choices,
    warning_flags: &[String],
) -> Request {
    Request {
        source_dir: directory.source_dir.clone(),
        build_dir: directory.build_dir.clone(),
        cache,
        environment: choices.presets.environment.clone(),
        warning_flags: [&choices.presets.warning_flags[..], warning_flags].concat(),
    }
}

/// A few names and the number of the rest.
pub(super) fn list_names(names: &[String]) -> String {
    const SHOWN: usize = 6;
    match names.split_at_checked(SHOWN) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

fn is_same_list(a: &Step, b: &Step) -> bool {
    matches!((a, b), (Step::Item(a), Step::Item(b)) if a.list == b.list)
}

struct Planner<'a> {
    directory: &'a Directory,
    oracle: Option<&'a Oracle>,
    cache: Cache,
    choices: Choices,
    warning_flags: &'a [String],
    /// The names that this staging asks a value for, through a preset or directly.
    staged: FxHashSet<String>,
    edits: Latest<Edit>,
    /// What each edited entry was before the user's steps.
    originals: BTreeMap<String, Original>,
    notices: Vec<String>,
    provisional: bool,
}

struct Original {
    entry: Option<Entry>,
    origin: Origin,
    choice: Option<Choice>,
    displaced: Option<Option<Displaced>>,
    was_staged: bool,
}

impl<'a> Planner<'a> {
    /// One step, or several on one list, which share an evaluation.
    fn steps(&mut self, steps: &[Step]) -> Result<()> {
        match &steps[0] {
            Step::Edit(edit) => {
                if edit.change == Change::Reset {
                    self.check_reset(&edit.name);
                }
                self.user_edit(self.spelled(edit, &sys::working_dir()));
            }
            Step::Item(_) => {
                let item = |step: &Step| if let Step::Item(item) = step { Some(item.clone()) } else { None };
                let items: Vec<_> = steps.iter().filter_map(item).collect();
                self.item_edits(&items)?.into_iter().for_each(|edit| self.user_edit(edit));
            }
            Step::Unset(glob) => {
                let matches = |(name, entry): &(&String, &Entry)| {
                    entry.ty != EntryType::Static
                        && !is_identity(name)
                        && entries::glob_matches(glob.as_bytes(), name.as_bytes())
                };
                let resets: Vec<_> =
                    self.cache.iter().filter(matches).map(|(name, _)| Edit::reset(name)).collect();
                resets.into_iter().for_each(|edit| self.user_edit(edit));
            }
            Step::Preload(script) => self.preload(script)?,
            Step::Unstage(name) => self.unstage(name),
        }
        Ok(())
    }

    /// No finding can see a misspelt reset afterwards.
    fn check_reset(&mut self, name: &str) {
        if !self.cache.contains_key(name)
            && !self.directory.cache().contains_key(name)
            && let Some(meant) = nearest(name, self.cache.keys().map(String::as_str))
        {
            self.notices.push(format!("there is no entry {name} to reset; did you mean {meant}?"));
        }
    }

    fn user_edit(&mut self, edit: Edit) {
        let name = &edit.name;
        let displaced = self.choices.displaced.remove(name);
        self.originals.entry(name.clone()).or_insert_with(|| Original {
            entry: self.cache.get(name).cloned(),
            origin: self.choices.origin(name),
            choice: self.choices.choice(name).cloned(),
            displaced,
            was_staged: self.staged.contains(name),
        });
        let has_presets = !self.choices.presets.names.is_empty();
        self.set(&edit, if has_presets { Layer::AbovePresets } else { Layer::BelowPresets });

        self.edits.push(edit);
    }

    fn unstage(&mut self, name: &str) {
        let Some(original) = self.originals.remove(name) else { return };
        self.edits.remove(name);
        if original.was_staged {
            self.staged.insert(name.to_owned());
        } else {
            self.staged.remove(name);
        }
        self.choices.displaced.extend(original.displaced.map(|displaced| (name.to_owned(), displaced)));
        self.restore(name, original.entry, original.origin, original.choice);
    }

    fn restore(&mut self, name: &str, entry: Option<Entry>, origin: Origin, choice: Option<Choice>) {
        self.choices.record(name, entry.as_ref(), origin);
        match choice {
            Some(choice) if self.choices.choice(name) == Some(&choice) => {}
            Some(choice) => self.choices.asked.push(choice),
            None => drop(self.choices.asked.remove(name)),
        }
        match entry {
            Some(entry) => self.cache.insert(name.to_owned(), entry),
            None => self.cache.remove(name),
        };
    }

    fn remove(&mut self, name: &str) {
        self.restore(name, None, Origin::Project, None);
    }

    fn set(&mut self, edit: &Edit, layer: Layer) {
        let name = &edit.name;
        self.staged.remove(name);
        let Change::Set { ty, value } = &edit.change else { return self.remove(name) };
        edit.apply_to(&mut self.cache);
        self.choices.record(name, self.cache.get(name), layer.origin());
        self.choices.asked.push(Choice { name: name.clone(), ty: *ty, value: value.clone(), layer });
        self.staged.insert(name.clone());
    }

    /// The edit as CMake would store it, which it does only for values given on its command line.
    /// Relative paths start at `base`.
    fn spelled(&self, edit: &Edit, base: &Path) -> Edit {
        let Change::Set { ty, value } = &edit.change else { return edit.clone() };
        let value = entries::spelling(
            &edit.name,
            *ty,
            value,
            base,
            self.directory,
            &self.choices.presets.environment,
        );
        Edit { name: edit.name.clone(), change: Change::Set { ty: *ty, value } }
    }

    /// What the list holds, and what `all` stands for in it, only an evaluation can tell.
    fn item_edits(&mut self, items: &[ItemEdit]) -> Result<Vec<Edit>> {
        let Some(oracle) = self.consult() else { return Ok(Vec::new()) };
        let (request, asks) = (self.request(), self.asks());
        let answer = oracle.answer(&request)?;
        let project = &oracle.tools.project;
        let context =
            Context { project, request: &request, answer: Some(&answer), baseline: None, asks: &asks };
        options::item_edits(context, items)
    }

    fn preload(&mut self, script: &Path) -> Result<()> {
        let Some(oracle) = self.consult() else { return Ok(()) };
        let before = self.request();
        let after = oracle.preload(&before, script)?;
        for name in before.cache.keys().filter(|name| !after.contains_key(*name)) {
            self.user_edit(Edit::reset(name));
        }
        // CMake refreshes the entries that say where it is before it runs any script.
        let is_own =
            |name: &str| name == "CMAKE_ROOT" || name.starts_with("CMAKE_") && name.ends_with("COMMAND");
        for (name, entry) in after {
            let old = before.cache.get(&name);
            if old == Some(&entry) || entry.ty == EntryType::Internal && is_own(&name) {
                continue;
            }
            let change = Change::Set { ty: Some(entry.ty), value: entry.value.clone() };
            self.user_edit(self.spelled(&Edit { name: name.clone(), change }, &sys::working_dir()));
            // The project puts its own help back, which must not count as a change on every run.
            if let (Some(staged), true) =
                (self.cache.get_mut(&name), old.is_none_or(|old| old.value != entry.value))
            {
                *staged = Entry { value: staged.value.clone(), ..entry };
            }
        }
        Ok(())
    }

    /// Resets the defaults and search results that the staging outdates. Only what the project
    /// derived is touched, unless the user asked for `all`.
    fn reset_stale(&mut self, all: bool) -> Result<()> {
        let is_derived = |planner: &Self, name: &str| planner.choices.origin(name) == Origin::Project;
        let has_derived = self.cache.iter().any(|(name, entry)| entry.is_shown() && is_derived(self, name));
        if !self.directory.is_configured() || !(all || has_derived) {
            return Ok(());
        }
        let Some(oracle) = self.consult() else { return Ok(()) };
        let (request, asks) = (self.request(), self.asks());
        let unedited = baseline_request(self.directory, &request);
        let (baseline, answer) = side_by_side(|| oracle.answer(&unedited), || oracle.answer(&request));
        let (baseline, answer, project) = (baseline?, answer?, &oracle.tools.project);
        let context = Context {
            project,
            request: &request,
            answer: Some(&answer),
            baseline: Some(&baseline),
            asks: &asks,
        };
        for edit in options::refresh_edits(context, &mut oracle.evaluator(&request))? {
            if all {
                self.remove(&edit.name);
            } else if is_derived(self, &edit.name) {
                self.choices.displace(&edit.name, self.cache.get(&edit.name));
                self.remove(&edit.name);
            }
        }
        Ok(())
    }

    /// The entries without which `cmake <dir>` does not know what to do.
    fn seed(&mut self) {
        for (name, entry) in self.missing_seeds() {
            self.restore(name, Some(entry), Origin::Project, None);
        }
    }

    fn missing_seeds(&self) -> Vec<(&'static str, Entry)> {
        let generator = entries::variable(GENERATOR, &self.choices.presets.environment);
        let seeds = [
            (HOME, self.directory.source_dir.as_path().into()),
            (GENERATOR, generator.unwrap_or_else(|| "Unix Makefiles".into())),
        ];
        let missing = seeds.into_iter().filter(|(name, _)| !self.cache.contains_key(*name));
        missing.map(|(name, value): (_, Value)| (name, Entry::new(EntryType::Internal, value))).collect()
    }

    /// The configure as far as it is planned.
    fn request(&self) -> Request {
        let mut cache = self.cache.clone();
        cache.extend(self.missing_seeds().into_iter().map(|(name, entry)| (name.to_owned(), entry)));
        request_of(self.directory, cache, &self.choices, self.warning_flags)
    }

    fn consult(&mut self) -> Option<&'a Oracle> {
        self.provisional |= self.oracle.is_none();
        self.oracle
    }

    /// The answer for the directory as it is, if that can help to tell settings from derived values.
    fn baseline(&mut self) -> Result<Option<Answer>> {
        let has_inherited = self.choices.entries.values().any(|entry| entry.origin == Origin::Inherited);
        if !has_inherited || !self.directory.is_configured() || self.directory.salvaged.is_some() {
            return Ok(None);
        }
        let request = baseline_request(self.directory, &self.request());
        Ok(self.consult().map(|oracle| oracle.answer(&request)).transpose()?)
    }

    fn asks(&self) -> Vec<Ask> {
        let ask = |choice: &Choice| Ask {
            name: choice.name.clone(),
            value: choice.value.clone(),
            staged: self.staged.contains(&choice.name),
        };
        self.choices.asked.iter().map(ask).collect()
    }

    fn finish(self, fresh: Option<String>) -> Result<Plan> {
        let old = self.directory.cache();
        let mut changes = Vec::new();
        for name in old.keys().chain(self.cache.keys().filter(|name| !old.contains_key(*name))) {
            let (before, after) = (old.get(name), self.cache.get(name));
            if before != after {
                after.map_or(Ok(()), |entry| cmake::check_storable(name, &entry.value))?;
                changes.push(CacheChange {
                    name: name.clone(),
                    before: before.cloned(),
                    after: after.cloned(),
                });
            }
        }
        changes.sort_by(|a, b| a.name.cmp(&b.name));
        let unasked =
            |change: &&CacheChange| change.after.is_none() && !self.originals.contains_key(&change.name);
        let rederived = changes.iter().filter(unasked).map(|change| change.name.clone()).collect();
        let asks = self.asks();
        let Self { directory, cache, choices, warning_flags, edits, notices, provisional, .. } = self;
        let request = Arc::new(request_of(directory, cache, &choices, warning_flags));
        let edits = Vec::from(edits);
        let positions = edits.iter().enumerate().map(|(index, edit)| (edit.name.clone(), index)).collect();
        Ok(Plan { request, edits, positions, asks, changes, fresh, rederived, notices, choices, provisional })
    }
}

//! Starting a cache over: when it is needed, and what is kept.

use anyhow::Result;

use super::Planner;
use super::entries::{
    compiler_language, is_default_of, is_identity, is_setting, is_toolchain_choice, source_variable,
};
use crate::model::{Entry, Origin, Value};

const TOOLCHAIN_FILE: &str = "CMAKE_TOOLCHAIN_FILE";
const PLATFORM_DETECTED: &str = "CMAKE_PLATFORM_INFO_INITIALIZED";

impl Planner<'_> {
    /// CMake itself would wipe the cache, refuse, or ignore the change.
    pub(super) fn reason_for_fresh(&self, asked: bool) -> Option<String> {
        if self.directory.salvaged.is_some() {
            return Some("the cache cannot be used as it is".into());
        }
        if !self.directory.is_configured() {
            return None;
        }
        let old = self.directory.cache();
        let names = self.cache.keys().chain(old.keys()).filter(|name| is_toolchain_choice(name));
        let mut changed = names.filter(|name| self.is_changed(name) && !self.is_new_language(name));
        // With the compilers gone after a preset switch, a new value says more than they do.
        let set = changed.clone().find(|name| self.cache.contains_key(*name));
        match set.or_else(|| changed.next()) {
            Some(name) if set.is_some() || self.originals.contains_key(name) => {
                Some(format!("{name} changes"))
            }
            Some(_) => Some("the presets change".into()),
            None if asked => Some("it was asked for".into()),
            None => (old.contains_key(PLATFORM_DETECTED) && !self.cache.contains_key(PLATFORM_DETECTED))
                .then(|| "the platform is detected again".into()),
        }
    }

    fn is_changed(&self, name: &str) -> bool {
        let value = |entry: Option<&Entry>| entry.map(|entry| entry.value.clone()).unwrap_or_default();
        value(self.directory.cache().get(name)) != value(self.cache.get(name))
    }

    /// The compiler of a language that was never enabled here can be named freely.
    fn is_new_language(&self, name: &str) -> bool {
        let flags = |language| format!("CMAKE_{language}_FLAGS");
        compiler_language(name).is_some_and(|language| {
            let old = self.directory.cache();
            !old.contains_key(name) && !old.contains_key(&flags(language))
        })
    }

    /// Keeps what the user, the presets and earlier owners chose, and drops what was derived.
    pub(super) fn start_over(&mut self) -> Result<()> {
        let baseline = self.baseline()?;
        let new_toolchain = self.is_changed(TOOLCHAIN_FILE) && self.directory.salvaged.is_none();
        let old_toolchain = self.directory.cache().get(TOOLCHAIN_FILE).map(|entry| &entry.value);
        for (name, entry) in std::mem::take(&mut self.cache) {
            // What a preset only caused gives way to what was there before; the preset causes it again.
            let displaced = self.choices.displaced.get(&name).cloned().flatten();
            let (entry, origin) = match (self.choices.origin(&name), displaced) {
                (Origin::Project, Some(before)) => (before.entry, before.origin),
                (origin, _) => (entry, origin),
            };
            let asked: Option<Value> = self.choices.choice(&name).map(|choice| choice.value.clone());
            let is_from_toolchain = || {
                compiler_language(&name).is_some()
                    || old_toolchain.is_some_and(|file| is_default_of(file, &name, &entry, baseline.as_ref()))
            };
            let is_superseded = new_toolchain && is_from_toolchain()
                || source_variable(&name)
                    .is_some_and(|variable| self.choices.presets.environment.contains_key(&variable));
            let kept = match (asked, origin) {
                (Some(value), _) => Some(Entry { value, ..entry }),
                (None, _) if is_identity(&name) && !entry.value.is_empty() => Some(entry),
                (None, Origin::Inherited) if !is_superseded => {
                    is_setting(&name, &entry, baseline.as_ref()).then_some(entry)
                }
                (None, _) => None,
            };
            self.choices.record(&name, kept.as_ref(), origin);
            self.cache.extend(kept.map(|entry| (name, entry)));
        }
        // A choice outlives an entry that the project removed.
        for choice in Vec::from(self.choices.asked.clone()) {
            let entry = Entry::new(choice.ty.unwrap_or_default(), choice.value);
            let entry = self.cache.entry(choice.name.clone()).or_insert(entry);
            self.choices.record(&choice.name, Some(entry), choice.layer.origin());
        }
        Ok(())
    }
}

//! Putting a stack of presets on a cache, after taking off the one before.

use anyhow::Result;

use super::entries::{is_chosen, source_variable};
use super::{Planner, anchored, may_be_relative_path};
use crate::model::{AppliedPresets, Change, Edit, EntryType, Environment, Layer, Origin, Preset};

impl Planner<'_> {
    /// Returns whether the stack sets anything else than the applied one did.
    pub(super) fn apply_presets(&mut self, preset: &Preset) -> Result<bool> {
        let applied = AppliedPresets {
            names: preset.names.clone(),
            edits: all_edits(preset),
            items: preset.items.clone(),
            environment: preset.environment.clone(),
            warning_flags: preset.warning_flags.clone(),
            build: preset.build.clone(),
        };
        let old = &self.choices.presets;
        let is_switch = (&old.edits, &old.items, &old.environment)
            != (&applied.edits, &applied.items, &applied.environment);
        if is_switch || applied.names.is_empty() {
            self.take_off_presets()?;
        }
        if applied.names.is_empty() {
            self.choices.asked.iter_mut().for_each(|choice| choice.layer = Layer::BelowPresets);
        }
        if self.choices.presets.environment != applied.environment {
            self.yield_to_environment(&applied.environment);
        }
        self.choices.presets = applied.clone();
        for edit in &applied.edits {
            self.preset_edit(&self.spelled(edit, &self.directory.source_dir));
        }
        self.anchor_paths(&applied.edits)?;
        for items in applied.items.chunk_by(|a, b| a.list == b.list) {
            self.item_edits(items)?.iter().for_each(|edit| self.preset_edit(edit));
        }
        Ok(is_switch)
    }

    /// A preset's paths start at the source, where CMake would start them at the working directory.
    fn anchor_paths(&mut self, edits: &[Edit]) -> Result<()> {
        let source_dir = &self.directory.source_dir;
        let doubtful: Vec<_> =
            edits.iter().filter(|edit| may_be_relative_path(edit, &self.cache, source_dir)).collect();
        let Some(oracle) = doubtful.first().and_then(|_| self.consult()) else { return Ok(()) };
        let predicted = oracle.answer(&self.request())?.outcome;
        for edit in doubtful.into_iter().filter_map(|edit| anchored(edit, &predicted.cache, source_dir)) {
            self.preset_edit(&edit);
        }
        Ok(())
    }

    /// CMake reads variables such as `CC` only while their entries are missing.
    fn yield_to_environment(&mut self, environment: &Environment) {
        let is_covered = |name: &&String| {
            source_variable(name).is_some_and(|variable| environment.contains_key(&variable))
                && self.choices.choice(name).is_none_or(|choice| choice.layer != Layer::AbovePresets)
        };
        for name in self.cache.keys().filter(is_covered).cloned().collect::<Vec<_>>() {
            self.choices.displace(&name, self.cache.get(&name));
            self.remove(&name);
        }
    }

    fn preset_edit(&mut self, edit: &Edit) {
        let name = &edit.name;
        if let Some(own) = self.choices.choice(name).filter(|choice| choice.layer == Layer::AbovePresets) {
            if let Some(wanted) = edit.value().filter(|wanted| **wanted != own.value) {
                self.notices.push(format!(
                    "{name} stays `{}`, as you set it on top of a preset; the preset says `{wanted}`",
                    own.value
                ));
            }
            return;
        }
        self.choices.displace(name, self.cache.get(name));
        self.set(edit, Layer::Preset);
    }

    fn take_off_presets(&mut self) -> Result<()> {
        let is_foreign = |planner: &Self, name: &str| planner.choices.origin(name) == Origin::Inherited;
        let has_foreign = self.choices.displaced.keys().any(|name| is_foreign(self, name));
        let baseline = if has_foreign { self.baseline()? } else { None };
        for (name, before) in std::mem::take(&mut self.choices.displaced) {
            // Another program may have set it on top of the preset.
            if is_foreign(self, &name)
                && self.cache.get(&name).is_some_and(|entry| is_chosen(&name, entry, baseline.as_ref()))
            {
                continue;
            }
            match before {
                Some(before) => self.restore(&name, Some(before.entry), before.origin, before.choice),
                None => self.remove(&name),
            }
        }
        Ok(())
    }
}

/// With the generator among them.
fn all_edits(preset: &Preset) -> Vec<Edit> {
    let generator = preset.generator.as_deref().map(|generator| Edit {
        name: super::GENERATOR.to_owned(),
        change: Change::Set { ty: Some(EntryType::Internal), value: generator.into() },
    });
    generator.into_iter().chain(preset.edits.iter().cloned()).collect()
}

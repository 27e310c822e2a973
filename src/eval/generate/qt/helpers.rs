//! The targets that run Qt's tools. A project can depend on them, and they can close a cycle.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Resource;
use super::tools::QtVersion;
use crate::eval::generate::{Generator, Usage};
use crate::eval::machine::{Site, Stop, unmodelled};
use crate::eval::project::{DirectoryId, Named, Rule, RuleKind, Target, TargetIndex};
use crate::eval::symbols::sym;
use crate::eval::value::Val;
use crate::model::{TargetKind, is_on};

#[derive(Default)]
pub struct Helpers<'a> {
    /// They are the project's last targets.
    pub count: usize,
    /// For a helper that waits for what a target links, that target.
    origins: FxHashMap<TargetIndex, TargetIndex>,
    /// The directories that they write to.
    pub(super) folders: FxHashSet<&'a [u8]>,
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn add_global_helpers(&mut self) {
        for directory in 0..self.m.project.directories.len() {
            self.global_helper(directory, "AUTOGEN");
            self.global_helper(directory, "AUTORCC");
        }
    }

    /// The target that runs one kind of step for all targets, if a directory asks for it.
    fn global_helper(&mut self, directory: DirectoryId, kind: &str) -> Option<TargetIndex> {
        let switch = format!("CMAKE_GLOBAL_{kind}_TARGET");
        self.variable(directory, &[switch.as_bytes()]).filter(|flag| is_on(flag))?;
        let name = self.variable(directory, &[switch.as_bytes(), b"_NAME"]).filter(|name| !name.is_empty());
        let name = name.map_or_else(|| self.m.arena.text(kind.to_lowercase()), Val::new);
        let symbol = self.m.symbol(name);
        let known = self.m.project.lookup(symbol, directory).map(|named| named.target);
        known.or_else(|| self.add_helper(&name, directory, Site::default(), Vec::new()).ok())
    }

    pub(super) fn add_autogen_helpers(
        &mut self,
        target: TargetIndex,
        version: QtVersion,
    ) -> Result<(), Stop> {
        let Target { name, directory, site, .. } = *self.target(target);
        let needs = self.property_named(target, &[b"AUTOGEN_TARGET_DEPENDS"]).unwrap_or_default();
        let needs = self.m.arena.items(Val::new(needs)).collect();
        let helper = self.add_helper(&[name, b"_autogen"].concat(), directory, site, needs)?;
        let mut first = helper;
        if version >= (5, 15) && (self.ninja || self.m.version.at_least(3, 28)) {
            first =
                self.add_helper(&[name, b"_autogen_timestamp_deps"].concat(), directory, site, Vec::new())?;
            self.make_wait(helper, first);
        }
        if self.property_named(target, &[b"AUTOGEN_ORIGIN_DEPENDS"]).is_some_and(is_on) {
            self.m.project.targets[first].dependencies = self.target(target).dependencies.clone();
            self.shared.helpers.origins.insert(first, target);
        }
        self.make_wait(target, helper);
        self.global_helper(directory, "AUTOGEN").inspect(|&global| self.make_wait(global, helper));
        Ok(())
    }

    pub(super) fn add_resource_helper(&mut self, resource: Resource<'a>, name: &[u8]) -> Result<(), Stop> {
        let Target { name: owner, directory, site, .. } = *self.target(resource.target);
        let global = self.global_helper(directory, "AUTORCC");
        if resource.is_generated || global.is_some() {
            let needs = vec![Val::new(resource.path)];
            let helper = self.add_helper(&[owner, b"_arcc_", name].concat(), directory, site, needs)?;
            global.into_iter().chain([resource.target]).for_each(|user| self.make_wait(user, helper));
        }
        Ok(())
    }

    /// `needs` are files or targets.
    fn add_helper(
        &mut self,
        name: &[u8],
        directory: DirectoryId,
        site: Site,
        needs: Vec<Val<'a>>,
    ) -> Result<TargetIndex, Stop> {
        let name = self.m.arena.text(name);
        let (symbol, target) = (self.m.symbol(name), self.m.project.targets.len());
        if self.m.project.lookup(symbol, directory).is_some() {
            unmodelled!("the target {} has the name of one that CMake adds for Qt", name.as_bstr());
        }
        let project = &mut self.m.project;
        let policies = project.directories[directory].policies;
        project.targets.push(Target::new(name.text, TargetKind::Utility, directory, site, policies));
        project.targets[target].properties.set(sym::EXCLUDE_FROM_ALL, Val::word("TRUE"));
        project.names.insert(symbol, Named { target, is_alias: false });
        let args = self.m.arena.copy(&[vec![name, Val::word("DEPENDS")], needs].concat());
        project.rules.push(Rule { kind: RuleKind::CustomTarget, directory, args, site, policies });
        self.shared.helpers.count += 1;
        Ok(target)
    }

    fn make_wait(&mut self, target: TargetIndex, needed: TargetIndex) {
        let Target { name, site, .. } = *self.target(needed);
        self.m.add_dependencies(target, &[Val::new(name)], site);
    }

    /// The targets that a confirmed graph has too: it shows helpers only where Graphviz gives its links.
    pub(in crate::eval::generate) fn reported_targets(&self) -> std::ops::Range<TargetIndex> {
        0..self.facts.len() - if self.m.version.at_least(4, 2) { self.shared.helpers.count } else { 0 }
    }

    /// The libraries that a helper waits for: those that its target links, except in a ring of archives.
    pub(in crate::eval::generate) fn awaited_links(&mut self, helper: TargetIndex) -> Vec<TargetIndex> {
        let Some(&origin) = self.shared.helpers.origins.get(&helper) else { return Vec::new() };
        let mut libraries = self.linked_targets(origin, Usage::Link);
        libraries.retain(|&library| !self.leads_back(library, origin));
        libraries
    }

    fn leads_back(&mut self, library: TargetIndex, origin: TargetIndex) -> bool {
        let is_static = |this: &Self, target| this.target(target).kind == TargetKind::StaticLibrary;
        let (mut pending, mut seen) = (vec![library], FxHashSet::default());
        while let Some(next) = pending.pop().filter(|_| is_static(self, origin)) {
            if next == origin {
                return true;
            }
            if is_static(self, next) && seen.insert(next) {
                pending.extend(self.links(next).targets(Usage::Link));
            }
        }
        false
    }

    /// What a target waits for, with each helper that is not reported replaced by what that waits for.
    pub(in crate::eval::generate) fn reported_order(&self, target: TargetIndex) -> Vec<(TargetIndex, Site)> {
        let (mut order, mut next) = (self.facts[target].order.to_vec(), 0);
        while let Some(&(needed, _)) = order.get(next).filter(|_| self.shared.helpers.count > 0) {
            next += 1;
            if !self.reported_targets().contains(&needed) {
                let is_new = |need: &&(TargetIndex, Site)| order.iter().all(|known| known.0 != need.0);
                order.extend(self.facts[needed].order.iter().filter(is_new).copied().collect::<Vec<_>>());
            }
        }
        order.retain(|(needed, _)| self.reported_targets().contains(needed));
        order
    }
}

//! Checks the compile and link requirements that do not shape the graph, but can still be wrong.
//!
//! Each target's interface is evaluated once, for one of the targets that use it.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::expression::{Role, Scope};
use super::{Generator, Usage};
use crate::eval::commands::string::has_expression;
use crate::eval::machine::{Site, Stop, fail, unmodelled};
use crate::eval::path;
use crate::eval::project::{DirectoryId, Target, TargetIndex};
use crate::eval::symbols::{Sym, sym};
use crate::eval::value::Val;

/// The property, its text, the language, and the directory if the text's value depends on it.
type Checked<'a> = FxHashSet<(Sym, &'a [u8], &'a [u8], Option<DirectoryId>)>;

impl<'a> Generator<'_, 'a> {
    pub(super) fn check_requirements(&mut self) {
        let mut languages = vec![Vec::new(); self.facts.len()];
        let mut heads = self.targets_where(Self::compiles);
        heads.iter().for_each(|&head| languages[head] = self.own_languages(head));
        let linkers: Vec<_> = heads.iter().copied().filter(|&head| self.is_linked(head)).collect();
        heads.retain(|&head| !languages[head].is_empty());

        // Many targets inherit the same lists from their directory.
        let mut checked = FxHashSet::default();
        for &head in &heads {
            for &language in &languages[head] {
                let own = [
                    sym::INCLUDE_DIRECTORIES,
                    sym::COMPILE_OPTIONS,
                    sym::COMPILE_DEFINITIONS,
                    sym::COMPILE_FEATURES,
                ];
                own.into_iter()
                    .for_each(|name| self.check_compile_property(head, head, name, language, &mut checked));
            }
            self.check_source_flags(head);
            self.check_compatibility(head);
            self.check_visibility(head, &languages[head]);
            self.check_optimization(head, &languages[head]);
        }
        for (target, head) in self.used_by(&heads, Usage::Compile) {
            for &language in &languages[head] {
                for name in [
                    sym::INTERFACE_INCLUDE_DIRECTORIES,
                    sym::INTERFACE_COMPILE_OPTIONS,
                    sym::INTERFACE_COMPILE_DEFINITIONS,
                    sym::INTERFACE_COMPILE_FEATURES,
                ] {
                    self.check_compile_property(head, target, name, language, &mut checked);
                }
            }
        }
        self.check_imported_includes(&heads, &languages);

        for &head in &linkers {
            self.check_linker_type(head);
            self.check_link_strategy(head);
        }
        let own = linkers.iter().flat_map(|&head| {
            [sym::LINK_DIRECTORIES, self.names.LINK_DEPENDS].map(|name| (head, head, name))
        });
        let mut uses: Vec<_> = own.collect();
        for (target, head) in self.used_by(&linkers, Usage::Compile) {
            uses.extend(
                [sym::INTERFACE_LINK_DIRECTORIES, self.names.INTERFACE_LINK_DEPENDS]
                    .map(|name| (head, target, name)),
            );
        }
        for (head, owner, name) in uses {
            let Target { properties, site, .. } = self.target(owner);
            let (text, site, scope) =
                (properties.raw(name), *site, self.scope(head, owner, name, Role::LinkDirectories));
            let strict = name == sym::INTERFACE_LINK_DIRECTORIES
                || name == sym::LINK_DIRECTORIES && self.target(head).policies.is_new(81);
            match strict && !text.is_empty() {
                true => self.check_absolute(text, scope, site, "link"),
                false => self.check(text, scope, site),
            }
        }
    }

    /// `kind` says which directories the list holds.
    fn check_absolute(&mut self, list: Val<'a>, scope: Scope<'a>, site: Site, kind: &str) {
        self.inspect(list, scope, site, |this, list| {
            match this.items(list).into_iter().find(|item| !path::is_absolute(item)) {
                Some(relative) => fail!(
                    "\"{}\" is a relative path, which {kind} directories may not be",
                    relative.as_bstr()
                ),
                None => Ok(()),
            }
        });
    }

    fn check_compile_property(
        &mut self,
        head: TargetIndex,
        owner: TargetIndex,
        name: Sym,
        language: &'a [u8],
        checked: &mut Checked<'a>,
    ) {
        let Target { properties, site, .. } = self.target(owner);
        let (text, site, directory) = (properties.raw(name), *site, self.target(head).directory);
        let is_includes = matches!(name, sym::INCLUDE_DIRECTORIES | sym::INTERFACE_INCLUDE_DIRECTORIES);
        let is_features = matches!(name, sym::COMPILE_FEATURES | sym::INTERFACE_COMPILE_FEATURES);
        if is_includes || is_features {
            self.m.taint(text.flow);
        }
        let conditional = has_expression(&text);
        if text.is_empty() || !(conditional || is_includes || is_features) {
            return;
        }
        let key = |directory| (name, text.text, language, directory);
        let here = conditional.then_some(directory);
        if checked.contains(&key(None)) || here.is_some() && checked.contains(&key(here)) {
            return;
        }
        let scope = Scope { language, ..self.scope(head, owner, name, Role::Compile) };
        let strict = name != sym::INCLUDE_DIRECTORIES || self.target(head).policies.is_new(21);
        let (_, trail) = self.inspect(text, scope, site, |this, list| {
            let mut items = this.m.arena.items(Val::new(list));
            if is_features {
                return items.try_for_each(|feature| this.check_feature(head, feature.text));
            }
            match (is_includes && strict).then(|| items.find(|item| !path::is_absolute(item))).flatten() {
                Some(relative) => fail!(
                    "Target {} has the relative path \"{relative}\" among its include directories",
                    this.quoted_name(owner)
                ),
                None => Ok(()),
            }
        });
        checked.insert(key(here.filter(|_| trail.by_directory)));
        for (other, taken) in trail.left_out {
            self.check_compile_property(head, other, taken, language, checked);
        }
        if trail.by_head {
            checked.remove(&key(here.filter(|_| trail.by_directory)));
        }
    }

    fn check_feature(&mut self, head: TargetIndex, feature: &[u8]) -> Result<(), Stop> {
        let language: &[u8] = match feature.split_once_str("_") {
            Some((b"c", _)) => b"C",
            Some((b"cxx", _)) => b"CXX",
            Some((b"cuda" | b"hip", _)) => return Ok(()),
            _ => fail!("\"{}\" is not a compile feature", feature.as_bstr()),
        };
        let known = self.variable(self.target(head).directory, &[b"CMAKE_", language, b"_COMPILE_FEATURES"]);
        if known.is_some_and(|known| !known.split(|byte| *byte == b';').any(|name| name == feature)) {
            fail!("The {} compiler does not have the feature \"{}\"", language.as_bstr(), feature.as_bstr());
        }
        Ok(())
    }

    /// All that comes through a direct link to an imported target must exist.
    fn check_imported_includes(&mut self, heads: &[TargetIndex], languages: &[Vec<&'a [u8]>]) {
        let mut starts = Vec::new();
        for &head in heads {
            let imported =
                self.links(head).targets(Usage::Compile).filter(|&target| self.target(target).imported);
            starts.push((head, imported.collect()));
        }
        for (target, head) in self.used_through(starts, Usage::Compile) {
            let Target { properties, site, .. } = self.target(target);
            let (text, site) = (properties.raw(sym::INTERFACE_INCLUDE_DIRECTORIES), *site);
            let scope = self.scope(head, target, sym::INTERFACE_INCLUDE_DIRECTORIES, Role::Compile);
            for &language in &languages[head] {
                self.inspect(text, Scope { language, ..scope }, site, |this, list| {
                    match this
                        .items(list)
                        .into_iter()
                        .find(|folder| !path::is_absolute(folder) || !this.is_present(folder))
                    {
                        Some(_)
                            if !this.target(head).policies.is_new(27)
                                && has_expression(&this.target(head).properties.raw(sym::LINK_LIBRARIES)) =>
                        {
                            unmodelled!(
                                "whether policy CMP0027 excuses a missing include directory is not modelled"
                            )
                        }
                        Some(folder) => fail!(
                            "Imported target {} includes \"{}\", which does not exist",
                            this.quoted_name(target),
                            folder.as_bstr()
                        ),
                        None => Ok(()),
                    }
                });
            }
        }
    }

    fn check_source_flags(&mut self, head: TargetIndex) {
        let directory = self.target(head).directory;
        if self.m.project.directories[directory].sources.is_empty() {
            return;
        }
        let names = [
            sym::COMPILE_OPTIONS,
            sym::COMPILE_DEFINITIONS,
            sym::INCLUDE_DIRECTORIES,
            self.names.COMPILE_FLAGS,
        ];
        for source in self.sources(head) {
            let Some(language) = source.language else { continue };
            let flags = self
                .source_properties(directory, source.path)
                .flat_map(|properties| names.map(|name| (name, properties.raw(name))));
            let scope = Scope { language, role: Role::Compile, ..Scope::free(directory, Some(head)) };
            for (name, text) in flags.collect::<Vec<_>>() {
                match name == sym::INCLUDE_DIRECTORIES && !text.is_empty() {
                    true => self.check_absolute(text, scope, source.site, "include"),
                    false => self.check(text, scope, source.site),
                }
            }
        }
    }
}

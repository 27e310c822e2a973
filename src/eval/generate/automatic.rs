//! The sources that CMake itself adds to a target: unity batches and precompiled headers.

use std::collections::BTreeSet;

use super::expression::{Role, Scope};
use super::sources::Source;
use super::{Generator, Usage};
use crate::eval::flow::Flow;
use crate::eval::number::leading_integer;
use crate::eval::project::{Target, TargetIndex};
use crate::eval::symbols::sym;
use crate::model::is_on;

/// Each language with the ending of its unity files, and the name of its precompiled header's source.
const LANGUAGES: [(&[u8], &[u8], &[u8]); 2] =
    [(b"C", b"_c.c", b"/cmake_pch.h.c"), (b"CXX", b"_cxx.cxx", b"/cmake_pch.hxx.cxx")];

impl<'a> Generator<'_, 'a> {
    pub(super) fn add_automatic_sources(&mut self, target: TargetIndex, sources: &mut Vec<Source<'a>>) {
        let (names, site) = (self.names, self.target(target).site);
        let verifies = [names.VERIFY_INTERFACE_HEADER_SETS, names.VERIFY_PRIVATE_HEADER_SETS];
        if !self.target(target).file_sets.is_empty()
            && verifies.into_iter().any(|name| self.flag(target, name))
        {
            self.unknown(site, "the targets that verify header sets are not modelled");
        }
        if !self.compiles(target) {
            return;
        }
        if self.flag(target, names.UNITY_BUILD) {
            self.batch_sources(target, sources);
        }
        self.add_precompiled_headers(target, sources);
    }

    fn batch_sources(&mut self, target: TargetIndex, sources: &mut Vec<Source<'a>>) {
        let Target { site, directory, .. } = *self.target(target);
        let is_other = |language: &[u8]| matches!(language, b"OBJC" | b"OBJCXX" | b"CUDA");
        let standard = self.property_named(target, &[b"CXX_STANDARD"]).and_then(leading_integer);
        let may_scan = self.target(target).policies.is_new(155)
            && standard.is_some_and(|level| (20..98).contains(&level));
        if may_scan || sources.iter().any(|source| source.language.is_some_and(is_other)) {
            return self.unknown(site, "unity builds are modelled for C, and for C++ without modules");
        }
        let grouped = match self.property_named(target, &[b"UNITY_BUILD_MODE"]) {
            None | Some(b"BATCH") => false,
            Some(b"GROUP") => true,
            Some(_) => {
                return self.error(site, Flow::NONE, "UNITY_BUILD_MODE must be BATCH or GROUP".to_owned());
            }
        };
        let size = self.property_named(target, &[b"UNITY_BUILD_BATCH_SIZE"]).and_then(leading_integer);
        let size =
            size.and_then(|size| usize::try_from(size).ok()).filter(|size| *size > 0).unwrap_or(usize::MAX);
        let prefix = self
            .property_named(target, &[b"UNITY_BUILD_FILENAME_PREFIX"])
            .filter(|_| self.m.version.at_least(4, 4));
        let (skip, group) = (self.m.symbol("SKIP_UNITY_BUILD_INCLUSION"), self.m.symbol("UNITY_GROUP"));
        let own_flags = [
            sym::COMPILE_OPTIONS,
            sym::COMPILE_DEFINITIONS,
            sym::INCLUDE_DIRECTORIES,
            self.names.COMPILE_FLAGS,
        ];
        for (language, ending, _) in LANGUAGES {
            let (mut batches, mut taken) = (BTreeSet::new(), 0);
            for source in sources.iter_mut().filter(|source| source.language == Some(language)) {
                let mut property = |name| self.source_property(directory, source.path, name);
                if property(skip).is_some_and(|flag| is_on(&flag))
                    || own_flags.into_iter().any(|name| property(name).is_some())
                {
                    continue;
                }
                let batch = if grouped {
                    property(group).map(|name| name.to_vec())
                } else {
                    Some((taken / size).to_string().into())
                };
                if let Some(batch) = batch {
                    batches.insert(batch);
                    (source.language, taken) = (None, taken + 1);
                }
            }
            for batch in batches {
                let path = self.m.arena.concat(&[
                    self.support_directory(target),
                    b"/Unity/",
                    prefix.unwrap_or(b"unity_"),
                    &batch,
                    ending,
                ]);
                sources.push(Source::automatic(path, language, site));
            }
        }
    }

    fn add_precompiled_headers(&mut self, target: TargetIndex, sources: &mut Vec<Source<'a>>) {
        let mut lists = vec![(target, sym::PRECOMPILE_HEADERS)];
        let providers = self.providers(target, Usage::Compile, sym::INTERFACE_PRECOMPILE_HEADERS);
        lists.extend(providers.into_iter().map(|provider| (provider, sym::INTERFACE_PRECOMPILE_HEADERS)));
        lists.retain(|&(owner, property)| self.property(owner, property).is_some());
        let Target { site, directory, .. } = *self.target(target);
        if lists.is_empty()
            || self.property(target, self.names.PRECOMPILE_HEADERS_REUSE_FROM).is_some()
            || self.property_named(target, &[b"DISABLE_PRECOMPILE_HEADERS"]).is_some_and(is_on)
            || self.variable(directory, &[b"CMAKE_PCH_EXTENSION"]).is_none_or(<[u8]>::is_empty)
        {
            return;
        }
        let skip = self.m.symbol("SKIP_PRECOMPILE_HEADERS");
        for (language, _, name) in LANGUAGES {
            let mut users = sources.iter().filter(|source| source.language == Some(language));
            let is_used = users.any(|source| self.source_property(directory, source.path, skip).is_none());
            let has_headers = |&(owner, property): &(TargetIndex, _)| {
                let scope = Scope { language, ..self.scope(target, owner, property, Role::Compile) };
                let list = self.expand(self.target(owner).properties.raw(property), scope, site).0;
                !self.items(list).is_empty()
            };
            if is_used && lists.iter().any(has_headers) {
                let path = self.m.arena.concat(&[self.support_directory(target), name]);
                sources.push(Source::automatic(path, language, site));
            }
        }
    }
}

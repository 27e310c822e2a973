//! The files of each target: where they are, and which of them it compiles.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::expression::Role;
use super::lookup::Entry;
use super::{Generator, Memo, Usage};
use crate::eval::commands::properties::GUESSED_EXTENSIONS;
use crate::eval::flow::Flow;
use crate::eval::machine::{Site, Stop};
use crate::eval::path;
use crate::eval::project::{DirectoryId, Properties, Target, TargetIndex};
use crate::eval::symbols::{Sym, sym};
use crate::eval::value::Val;
use crate::model::{TargetKind, is_on};

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub path: &'a [u8],
    /// `None` if the target does not compile it.
    pub language: Option<&'a [u8]>,
    /// The target that it is an object file of.
    pub object_of: Option<TargetIndex>,
    pub site: Site,
    /// CMake made it, for a unity build or a precompiled header.
    pub automatic: bool,
}

impl<'a> Source<'a> {
    pub fn automatic(path: &'a [u8], language: &'a [u8], site: Site) -> Self {
        Self { path, language: Some(language), object_of: None, site, automatic: true }
    }
}

/// The sources of one target while they are gathered.
struct Gathered<'a> {
    target: TargetIndex,
    sources: Vec<Source<'a>>,
    seen: FxHashSet<&'a [u8]>,
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn sources(&mut self, target: TargetIndex) -> &'a [Source<'a>] {
        match self.facts[target].sources {
            Memo::Known(sources) => return sources,
            Memo::Pending => {
                let text = format!("The sources of {} depend on themselves", self.quoted_name(target));
                self.error(self.target(target).site, Flow::NONE, text);
                return &[];
            }
            Memo::Unknown if !self.is_built(target) => return &[],
            Memo::Unknown => self.facts[target].sources = Memo::Pending,
        }
        let mut gathered = Gathered { target, sources: Vec::new(), seen: FxHashSet::default() };
        self.gather(&mut gathered, target, sym::SOURCES);
        for provider in self.providers(target, Usage::Compile, sym::INTERFACE_SOURCES) {
            self.gather(&mut gathered, provider, sym::INTERFACE_SOURCES);
        }
        if self.target(target).kind != TargetKind::ObjectLibrary {
            for link in self.links(target).link {
                if let Some(library) =
                    link.target.filter(|&linked| self.target(linked).kind == TargetKind::ObjectLibrary)
                {
                    let objects =
                        self.objects(library).unwrap_or_else(|stop| self.settle(stop, link.site, Flow::NONE));
                    self.add_sources(&mut gathered, Val::new(objects), link.site, true);
                }
            }
        }
        for set in self.target(target).file_sets.clone() {
            if set.stem != "HEADER" {
                self.unknown(set.site, format!("file sets of type {}S are not modelled", set.stem));
            }
            if set.own {
                let files = self.files_of_set(target, set);
                self.add_sources(&mut gathered, Val::new(files), set.site, set.stem != "HEADER");
            }
        }
        let mut sources = gathered.sources;
        self.add_automatic_sources(target, &mut sources);
        let sources = self.m.arena.copy(&sources);
        self.facts[target].sources = Memo::Known(sources);
        sources
    }

    fn gather(&mut self, gathered: &mut Gathered<'a>, owner: TargetIndex, property: Sym) {
        for Entry { text, site, .. } in self.entries(owner, property) {
            let (list, trail) =
                self.expand(text, self.scope(gathered.target, owner, property, Role::Sources), site);
            let mut inherited = (property != sym::SOURCES).then(|| self.items(list)).into_iter().flatten();
            if let Some(relative) = inherited.find(|item| !path::is_absolute(item)) {
                let text = format!(
                    "Target {} has the relative path {} in its INTERFACE_SOURCES",
                    self.quoted_name(owner),
                    relative.as_bstr()
                );
                self.error(site, trail.flow, text);
            }
            self.add_sources(gathered, Val::new(list).with_flow(trail.flow), site, true);
        }
    }

    fn add_sources(&mut self, gathered: &mut Gathered<'a>, list: Val<'a>, site: Site, may_compile: bool) {
        let (target, directory) = (gathered.target, self.target(gathered.target).directory);
        for name in self.m.arena.items(list) {
            let object_of = self.object_owners.get(name.text).copied();
            let path =
                if object_of.is_some() { Some(name.text) } else { self.locate(directory, name.text, site) };
            let path = path.unwrap_or_else(|| {
                if name.contains_str("${") && !self.m.project.directories[directory].policies.is_new(49) {
                    self.unknown(site, "variables in the names of sources are not modelled");
                }
                self.error(
                    site,
                    list.flow,
                    format!("Cannot find the source file {name} of target {}", self.quoted_name(target)),
                );
                name.text
            });
            if !may_compile && self.language_of(directory, path).is_some() {
                self.unknown(
                    site,
                    format!("a header set holds {name}, which may stop other targets from compiling it"),
                );
            }
            if gathered.seen.insert(path) {
                let compiled = may_compile && object_of.is_none() && self.compiles(target);
                let language = compiled.then(|| self.language_of(directory, path)).flatten();
                gathered.sources.push(Source { path, language, object_of, site, automatic: false });
            }
        }
    }

    /// The file that a source's name means, if there is one or one will be generated.
    fn locate(&mut self, directory: DirectoryId, name: &'a [u8], site: Site) -> Option<&'a [u8]> {
        let (arena, here) = (self.m.arena, &self.m.project.directories[directory]);
        let (source, binary, policies) = (here.source, here.binary, here.policies);
        let in_source = arena.keep(path::collapse(source, name));
        // Few directories generate anything, and most sources are in the source directory.
        let may_generate = self.commands.generates_in(directory) || !here.sources.is_empty();
        if !may_generate && self.is_present(in_source) {
            return Some(in_source);
        }
        let in_binary = (!path::is_absolute(name)).then(|| arena.keep(path::collapse(binary, name)));
        if let Some(output) =
            in_binary.into_iter().chain([in_source]).find(|file| self.commands.generates(directory, file))
        {
            return Some(output);
        }
        if in_binary.into_iter().chain([in_source]).any(|file| self.is_marked_generated(directory, file)) {
            if in_binary.is_some() && source != binary && self.is_present(in_source) {
                self.unknown(
                    site,
                    format!(
                        "whether the generated file {} is the one in the source directory",
                        name.as_bstr()
                    ),
                );
            }
            return Some(in_binary.unwrap_or(in_source));
        }
        let sees_all = policies.is_new(118) || policies.is_new(163);
        for base in [in_source].into_iter().chain(in_binary) {
            let guesses = GUESSED_EXTENSIONS.split(' ').take_while(|_| !policies.is_new(115));
            for file in [base]
                .into_iter()
                .chain(guesses.map(|extension| arena.concat(&[base, b".", extension.as_bytes()])))
            {
                let generated_anywhere =
                    self.m.project.generated.contains_key(file) || self.commands.generates_anywhere(file);
                if sees_all && generated_anywhere
                    || self.commands.generates(directory, file)
                    || self.is_present(file)
                {
                    return Some(file);
                }
            }
        }
        None
    }

    /// Whether a file exists when CMake generates.
    pub(super) fn is_present(&mut self, file: &[u8]) -> bool {
        let present = self.m.world.kind(file).is_some();
        if !present && let Some(token) = self.m.world.unknown(file) {
            self.m.taint(Flow::from_token(token));
        }
        present
    }

    fn is_marked_generated(&self, directory: DirectoryId, file: &[u8]) -> bool {
        let properties = self.m.project.directories[directory].sources.get(file);
        properties.is_some_and(|properties| is_on(&properties.raw(sym::GENERATED)))
    }

    /// What a directory says about a file. A generated file may have been named by a relative path.
    pub(super) fn source_properties(
        &self,
        directory: DirectoryId,
        file: &[u8],
    ) -> impl Iterator<Item = &Properties<'a>> {
        let here = &self.m.project.directories[directory];
        let in_binary =
            file.strip_prefix(here.binary).filter(|rest| !here.sources.is_empty() && rest.starts_with(b"/"));
        let relative = in_binary.and_then(|rest| here.sources.get(&*[here.source, rest].concat()));
        here.sources.get(file).into_iter().chain(relative)
    }

    pub(super) fn source_property(
        &mut self,
        directory: DirectoryId,
        file: &[u8],
        name: Sym,
    ) -> Option<Val<'a>> {
        let value = self.source_properties(directory, file).find_map(|properties| properties.get(name))?;
        self.m.taint(value.flow);
        Some(value)
    }

    fn language_of(&mut self, directory: DirectoryId, file: &'a [u8]) -> Option<&'a [u8]> {
        let by_extension =
            file.rfind_byte(b'.').and_then(|dot| self.languages.of_extension(&file[dot + 1..]));
        if self.commands.is_main_dependency(directory, file) {
            return None;
        }
        if self.source_properties(directory, file).next().is_none() {
            return by_extension;
        }
        let [header, object, language] = [sym::HEADER_FILE_ONLY, sym::EXTERNAL_OBJECT, sym::LANGUAGE]
            .map(|name| self.source_property(directory, file, name));
        let skipped = header.into_iter().chain(object).any(|flag| is_on(&flag));
        language
            .map(|language| language.text)
            .or(by_extension)
            .filter(|language| !skipped && !language.is_empty())
    }

    /// The list of the target's own object files.
    pub(super) fn objects(&mut self, target: TargetIndex) -> Result<&'a [u8], Stop> {
        if let Some(objects) = self.facts[target].objects {
            return Ok(objects);
        }
        let objects = if self.target(target).imported {
            let list = self.imported_configuration(target).map(|chosen| chosen.location);
            self.items(list.unwrap_or_default())
        } else {
            let folder = self.per_configuration(self.support_directory(target));
            let glue: &[u8] = if self.ninja && !self.multi_config { b"/./" } else { b"/" };
            let directory = self.target(target).directory;
            let object = |source: &Source<'a>, this: &Self| {
                let extension = this.languages.get(source.language?).object_extension;
                Some(this.m.arena.concat(&[
                    folder,
                    glue,
                    &this.object_name(directory, source.path),
                    extension,
                ]))
            };
            self.sources(target).iter().filter_map(|source| object(source, self)).collect()
        };
        self.object_owners.extend(objects.iter().map(|&object| (object, target)));
        Ok(self.facts[target].objects.insert(self.m.arena.join(&objects, b";")))
    }

    /// A source's path as it appears under the object directory.
    fn object_name(&self, directory: DirectoryId, file: &[u8]) -> Vec<u8> {
        let (top, here) = (&self.m.project.directories[0], &self.m.project.directories[directory]);
        let from = |top: &[u8], here: &[u8]| match file
            .strip_prefix(here)
            .and_then(|rest| rest.strip_prefix(b"/"))
        {
            Some(below) => Some(below.to_vec()),
            None => {
                (path::is_within(file, top) && path::is_within(here, top)).then(|| path::relative(here, file))
            }
        };
        let ways = [from(top.source, here.source), from(top.binary, here.binary)];
        let name = ways.into_iter().flatten().min_by_key(|way| (way.starts_with(b"."), way.len()));
        let name = name.unwrap_or_else(|| file.trim_start_with(|c| c == '/').to_vec());
        let name = if name.starts_with(b"../") { name.replace("../", "__/") } else { name };
        name.into_iter().map(|byte| if matches!(byte, b' ' | b':') { b'_' } else { byte }).collect()
    }

    /// Every target that compiles needs sources, a language to link with, and usable languages.
    pub(super) fn check_sources(&mut self) {
        let (mut verdicts, mut setting_names) = (FxHashMap::default(), FxHashMap::default());
        for target in self.targets() {
            let is_empty = self.sources(target).is_empty();
            if !self.compiles(target) {
                continue;
            }
            let Target { site, directory, kind, .. } = *self.target(target);
            let flow = self.target(target).properties.raw(sym::SOURCES).flow;
            let languages = self.own_languages(target);
            let needs_linker = self.ninja || kind != TargetKind::ObjectLibrary;
            if is_empty {
                self.error(site, flow, format!("No SOURCES given to target {}", self.quoted_name(target)));
            } else if languages.is_empty()
                && needs_linker
                && self.object_languages(target).is_empty()
                && self.link_language(target).is_empty()
            {
                self.error(
                    site,
                    flow,
                    format!(
                        "CMake cannot determine the linker language of target {}",
                        self.quoted_name(target)
                    ),
                );
            }
            let affects_linking =
                |source: &&Source| source.path.ends_with(b".def") || source.path.ends_with(b".idl");
            if kind == TargetKind::ObjectLibrary
                && let Some(source) = self.sources(target).iter().find(affects_linking)
                && !self
                    .source_property(directory, source.path, sym::HEADER_FILE_ONLY)
                    .is_some_and(|flag| is_on(&flag))
                && !self.commands.is_main_dependency(directory, source.path)
            {
                self.error(
                    site,
                    flow,
                    format!(
                        "The object library {} cannot hold {}",
                        self.quoted_name(target),
                        source.path.as_bstr()
                    ),
                );
            }
            for language in languages {
                let ends: [&[u8]; 3] = [b"_STANDARD", b"_STANDARD_REQUIRED", b"_EXTENSIONS"];
                let names = *setting_names
                    .entry(language)
                    .or_insert_with(|| ends.map(|end| self.m.compose(&[language, end])));
                let settings = names.map(|name| self.property(target, name));
                let verdict = verdicts.entry((directory, language, settings));
                if let Some(fault) =
                    verdict.or_insert_with(|| self.language_fault(target, language, settings))
                {
                    let flow = self.target(target).properties.raw(names[0]).flow;
                    self.error(site, flow, format!("Target {} {fault}", self.quoted_name(target)));
                }
            }
        }
    }
}

//! What each target links, and what it passes on to those that link it.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::expression::Role;
use super::lookup::Entry;
use super::{Generator, Memo, Usage};
use crate::eval::flow::Flow;
use crate::eval::machine::{Site, Stop};
use crate::eval::project::{Target, TargetIndex};
use crate::eval::symbols::{Sym, sym};
use crate::eval::value::Val;
use crate::model::{TargetKind, WholeArchive};

#[derive(Clone, Copy)]
pub struct Link<'a> {
    /// As written, or the real name of the target.
    pub name: &'a [u8],
    pub target: Option<TargetIndex>,
    pub site: Site,
    /// From `$<LINK_LIBRARY:feature,...>`.
    pub feature: Option<&'a [u8]>,
    /// From `$<LINK_GROUP:feature,...>`.
    pub group: Option<&'a [u8]>,
    pub whole_archive: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Links<'a> {
    pub link: &'a [Link<'a>],
    pub compile: &'a [Link<'a>],
    /// The targets whose object files are named as if they were libraries.
    pub objects: &'a [(TargetIndex, Site)],
    pub by_head: bool,
    pub by_link_language: bool,
}

impl<'a> Links<'a> {
    pub fn of(self, usage: Usage) -> &'a [Link<'a>] {
        if usage == Usage::Link { self.link } else { self.compile }
    }

    pub fn has_features(self) -> bool {
        self.link.iter().any(|link| link.feature.or(link.group).is_some())
    }

    pub fn targets(self, usage: Usage) -> impl DoubleEndedIterator<Item = TargetIndex> + use<'a> {
        self.of(usage).iter().filter_map(|link| link.target)
    }
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn resolve_links(&mut self) {
        for target in self.targets() {
            self.interface(target, target);
        }
        self.reach.enable();
        for target in self.targets() {
            self.links(target);
        }
        // `$<LINK_LANGUAGE>` is false for every language until the links have decided which it is.
        let by_language = |links: Option<Links>| links.is_some_and(|links| links.by_link_language);
        if self.facts.iter().any(|facts| by_language(facts.links) || by_language(facts.interface)) {
            for target in self.targets_where(Self::compiles) {
                self.link_language(target);
            }
            for facts in &mut self.facts {
                (facts.links, facts.sources, facts.objects) = (None, Memo::Unknown, None);
                facts.interface.take_if(|interface| interface.by_link_language);
            }
            self.reach.enable();
            for target in self.targets_where(Self::is_linked) {
                if let Some(first) = self.facts[target].link_language
                    && self.links(target).by_link_language
                    && self.preferred_language(target) != first
                {
                    let text = format!(
                        "What $<LINK_LANGUAGE> links changes the linker language of {}",
                        self.quoted_name(target)
                    );
                    self.error(self.target(target).site, Flow::NONE, text);
                }
            }
        }
    }

    /// What the target itself links.
    pub(super) fn links(&mut self, target: TargetIndex) -> Links<'a> {
        if let Some(links) = self.facts[target].links {
            return links;
        }
        self.facts[target].links = Some(Links::default());
        if !self.compiles(target) {
            return Links::default();
        }
        let entries = self.entries(target, sym::LINK_LIBRARIES);
        let mut links = self.read_links(target, target, sym::LINK_LIBRARIES, &entries);
        self.facts[target].links = Some(links);
        [links.link, links.compile] =
            [Usage::Link, Usage::Compile].map(|usage| self.with_injected(target, links.of(usage), usage));
        self.facts[target].links = Some(links);
        links
    }

    pub(super) fn linked_targets(&mut self, target: TargetIndex, usage: Usage) -> Vec<TargetIndex> {
        self.links(target).targets(usage).collect()
    }

    /// What `head` gets by linking the target.
    pub(super) fn interface(&mut self, target: TargetIndex, head: TargetIndex) -> Links<'a> {
        let own = self.facts[target].interface.unwrap_or_else(|| {
            self.facts[target].interface = Some(Links::default());
            let interface = self.read_interface(target, target);
            *self.facts[target].interface.insert(interface)
        });
        if own.by_head && head != target { self.read_interface(target, head) } else { own }
    }

    fn read_interface(&mut self, target: TargetIndex, head: TargetIndex) -> Links<'a> {
        let Target { kind, imported, policies, site, directory, keyword_links, .. } = *self.target(target);
        let whole = |text| vec![Entry { text: Val::new(text), site, directory }];
        let mut entries = self.entries(target, sym::INTERFACE_LINK_LIBRARIES);
        if imported {
            let Some(chosen) = self.imported_configuration(target) else { return Links::default() };
            if entries.is_empty() && kind != TargetKind::InterfaceLibrary {
                let old =
                    |suffix| self.property_named(target, &[b"IMPORTED_LINK_INTERFACE_LIBRARIES", suffix]);
                entries = [chosen.suffix, b""].into_iter().find_map(old).map(whole).unwrap_or_default();
            }
        } else if !self.is_linkable(target) {
            return Links::default();
        } else if !policies.is_new(22) && kind != TargetKind::InterfaceLibrary {
            // Before CMP0022, a target passes on all that it links unless a shared one says otherwise.
            let explicit = self
                .property_named(target, &[b"LINK_INTERFACE_LIBRARIES"])
                .filter(|_| self.is_linked(target));
            entries = match (explicit, kind) {
                (_, TargetKind::ModuleLibrary) => Vec::new(),
                (Some(list), _) => whole(list),
                (None, TargetKind::SharedLibrary | TargetKind::Executable) if keyword_links == Some(true) => {
                    entries
                }
                (None, TargetKind::Executable) => Vec::new(),
                (None, _) => self.entries(target, sym::LINK_LIBRARIES),
            };
        }
        self.read_links(head, target, sym::INTERFACE_LINK_LIBRARIES, &entries)
    }

    fn read_links(
        &mut self,
        head: TargetIndex,
        owner: TargetIndex,
        property: Sym,
        entries: &[Entry<'a>],
    ) -> Links<'a> {
        let own = property == sym::LINK_LIBRARIES;
        let (mut links, mut objects) = (Links::default(), Vec::new());
        let (mut linked, mut compiled, mut differ) = (Vec::new(), Vec::new(), false);
        for entry in entries {
            let scope = |this: &Self, usage| this.scope(head, owner, property, Role::Links { usage, own });
            let (list, trail) = match self.attempt(entry.text, scope(self, Usage::Link), entry.site) {
                (Ok(list), trail) => (list, trail),
                // Whether this counts depends on who links the target, and on who asks CMake about it.
                (Err(Stop::Error(text)), trail) if !own => {
                    self.reach.broken_interfaces.push((owner, entry.site, trail.flow, text.into()));
                    continue;
                }
                (Err(stop), trail) => (self.settle(stop, entry.site, trail.flow), trail),
            };
            self.m.taint(trail.flow);
            links.by_head |= trail.by_head;
            links.by_link_language |= trail.by_link_language;
            let start = linked.len();
            self.split_links(owner, property, list, entry, &mut linked, &mut objects);
            if trail.by_usage {
                let list = self.expand(entry.text, scope(self, Usage::Compile), entry.site).0;
                self.split_links(owner, property, list, entry, &mut compiled, &mut Vec::new());
                differ = true;
            } else {
                compiled.extend_from_slice(&linked[start..]);
            }
        }
        let mut flags = WholeArchive::default();
        for link in &mut linked {
            let name = if link.target.is_some() { "" } else { link.name.to_str().unwrap_or_default() };
            link.whole_archive = flags.takes(name) || link.feature == Some(b"WHOLE_ARCHIVE");
        }
        objects.dedup();
        (links.link, links.objects) = (self.m.arena.copy(&linked), self.m.arena.copy(&objects));
        links.compile = if differ { self.m.arena.copy(&compiled) } else { links.link };
        links
    }

    fn split_links(
        &mut self,
        owner: TargetIndex,
        property: Sym,
        list: &'a [u8],
        &Entry { text, site, directory }: &Entry<'a>,
        links: &mut Vec<Link<'a>>,
        objects: &mut Vec<(TargetIndex, Site)>,
    ) {
        let (policies, mut feature, mut group) = (self.target(owner).policies, None, None);
        for item in self.m.arena.items(Val::new(list)) {
            let name = item.text.trim_ascii();
            if name.len() != item.len() && policies.is_new(4) {
                let message = format!(
                    "Target {} links to \"{item}\", which has leading or trailing blanks",
                    self.quoted_name(owner)
                );
                self.error(site, text.flow, message);
            }
            match name {
                [] => continue,
                [b':', b':', b'@', ..] => {
                    self.unknown(site, "a link that names a directory by CMake's own marker is not modelled");
                    continue;
                }
                [b'<', marker @ .., b'>']
                    if marker.starts_with(b"LINK_") || marker.starts_with(b"/LINK_") =>
                {
                    if marker.contains_str("LINK_GROUP:") {
                        group = marker.strip_prefix(b"LINK_GROUP:");
                    } else {
                        feature = marker.strip_prefix(b"LINK_LIBRARY:").filter(|name| *name != b"DEFAULT");
                    }
                    continue;
                }
                [b'/', ..] if let Some(&object_library) = self.object_owners.get(name) => {
                    objects.push((object_library, site));
                    continue;
                }
                _ => {}
            }
            let target = self.find(name, directory);
            if target == Some(owner) {
                let by_alias = name != self.target(owner).name;
                if property == sym::LINK_LIBRARIES && policies.is_new(if by_alias { 108 } else { 38 }) {
                    self.error(
                        site,
                        text.flow,
                        format!("Target {} links to itself", self.quoted_name(owner)),
                    );
                }
                if !by_alias && matches!(property, sym::LINK_LIBRARIES | sym::INTERFACE_LINK_LIBRARIES) {
                    continue;
                }
            }
            let name = target.map_or(name, |target| self.target(target).name);
            let target = target.filter(|&target| {
                self.target(target).kind != TargetKind::Executable || self.is_linkable(target)
            });
            links.push(Link { name, target, site, feature, group, whole_archive: false });
        }
    }

    /// Adds and removes the direct links that the target's dependencies ask for.
    fn with_injected(&mut self, head: TargetIndex, links: &'a [Link<'a>], usage: Usage) -> &'a [Link<'a>] {
        let (add, remove) =
            (self.names.INTERFACE_LINK_LIBRARIES_DIRECT, self.names.INTERFACE_LINK_LIBRARIES_DIRECT_EXCLUDE);
        if self.providers(head, usage, add).is_empty() && self.providers(head, usage, remove).is_empty() {
            return links;
        }
        let (mut all, mut removed, mut seen) = (links.to_vec(), FxHashSet::default(), FxHashSet::default());
        let mut pending = self.linked_targets(head, usage);
        while let Some(provider) = pending.pop() {
            if !seen.insert(provider) {
                continue;
            }
            let [added, dropped] = [add, remove].map(|property| {
                let entries = self.entries(provider, property);
                self.read_links(head, provider, property, &entries)
            });
            removed.extend(dropped.of(usage).iter().map(|link| link.name));
            all.extend(added.of(usage));
            pending.extend(added.targets(usage).chain(self.interface(provider, head).targets(usage)));
        }
        all.retain(|link| !removed.contains(link.name));
        self.m.arena.copy(&all)
    }
}

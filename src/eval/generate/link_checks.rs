//! The links that CMake rejects: missing targets, missing files and failed searches.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::links::Links;
use super::{Generator, Usage};
use crate::eval::flow::Flow;
use crate::eval::project::{Target, TargetIndex};
use crate::eval::symbols::{Sym, sym};
use crate::model::{TargetKind, is_not_found};

impl<'a> Generator<'_, 'a> {
    /// Libraries and include directories that come from a search that failed.
    pub(super) fn check_not_found(&mut self) {
        let is_checked = |this: &Self, target| {
            !this.target(target).imported && this.target(target).kind != TargetKind::InterfaceLibrary
        };
        let finder = memchr::memmem::Finder::new("-NOTFOUND");
        for target in self.targets_where(is_checked) {
            for (property, role) in
                [(sym::LINK_LIBRARIES, "linked by"), (sym::INCLUDE_DIRECTORIES, "an include directory of")]
            {
                if self.property(target, property).is_none_or(|list| finder.find(list).is_none()) {
                    continue;
                }
                for entry in self.entries(target, property) {
                    for variable in self.missing_results(entry.text.text, property) {
                        let text = format!(
                            "{} is NOTFOUND, but it is {role} target {}",
                            variable.as_bstr(),
                            self.quoted_name(target)
                        );
                        self.error(entry.site, entry.text.flow, text);
                    }
                }
            }
        }
    }

    /// The variables behind the NOTFOUND items of a list, other than those inside expressions.
    fn missing_results(&mut self, list: &'a [u8], property: Sym) -> Vec<&'a [u8]> {
        let mut items = self.plain_items(list);
        // `debug` and `optimized` libraries are checked too, and they are kept as expressions.
        if property == sym::LINK_LIBRARIES {
            let keyed = |item: &'a [u8]| {
                let rest = item
                    .strip_prefix(b"$<$<CONFIG:DEBUG>:")
                    .or(item.strip_prefix(b"$<$<NOT:$<CONFIG:DEBUG>>:"))?;
                rest.strip_suffix(b">")
            };
            items.extend(self.items(list).into_iter().filter_map(keyed));
        }
        items
            .into_iter()
            .filter(|item| is_not_found(item))
            .filter_map(|item| item.strip_suffix(b"-NOTFOUND"))
            .collect()
    }

    /// Checks every link that ends up on some link line.
    pub(super) fn check_links(&mut self) {
        let heads = self.targets_where(Self::compiles);
        for &head in &heads {
            let links = self.links(head);
            self.check_items(head, links, sym::LINK_LIBRARIES);
        }
        let used = self.used_by(&heads, Usage::Link);
        for &(target, head) in &used {
            let interface = self.interface(target, head);
            self.check_items(target, interface, sym::INTERFACE_LINK_LIBRARIES);
        }
        let used: FxHashSet<_> = used.into_iter().map(|(target, _)| target).collect();
        for (owner, site, flow, text) in std::mem::take(&mut self.reach.broken_interfaces) {
            match used.contains(&owner) {
                true => self.error(site, flow, text),
                false => self.unknown(
                    site,
                    format!(
                        "nothing links {}, so CMake may or may not notice: {text}",
                        self.quoted_name(owner)
                    ),
                ),
            }
        }
        let linkers: Vec<_> =
            heads.into_iter().filter(|&head| self.target(head).kind != TargetKind::ObjectLibrary).collect();
        linkers.iter().for_each(|&head| self.check_link_features(head));
        for (target, _) in self.used_by(&linkers, Usage::Link) {
            let Target { imported, kind, site, .. } = *self.target(target);
            let has_file = matches!(
                kind,
                TargetKind::StaticLibrary | TargetKind::SharedLibrary | TargetKind::UnknownLibrary
            );
            if imported
                && has_file
                && let Err(stop) = self.imported_file(target)
            {
                self.settle::<()>(stop, site, Flow::NONE);
            }
        }
    }

    fn check_items(&mut self, owner: TargetIndex, links: Links<'a>, property: Sym) {
        let Target { directory, .. } = *self.target(owner);
        let only_targets = self.flag(owner, self.names.LINK_LIBRARIES_ONLY_TARGETS);
        let flow = self.target(owner).properties.raw(property).flow;
        let role = if property == sym::LINK_LIBRARIES { "links to" } else { "has in its link interface" };
        for link in links.link {
            let name = link.name.as_bstr();
            let could_be_target =
                || !matches!(name[0], b'-' | b'$' | b'`') && name.find_byteset(b"/\\").is_none();
            if link.target.is_none()
                && (name.windows(2).any(|pair| pair == b"::")
                    && self.m.project.directories[directory].policies.is_new(28)
                    || only_targets && could_be_target())
            {
                let text = format!(
                    "Target {} {role} {name}, but {}",
                    self.quoted_name(owner),
                    self.no_such_target(name)
                );
                self.error(link.site, flow, text);
            }
        }
    }
}

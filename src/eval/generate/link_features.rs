//! Checks the features of `$<LINK_LIBRARY>` and `$<LINK_GROUP>` that reach a link line.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::reach::Interest;
use super::{Generator, Usage};
use crate::eval::flow::Flow;
use crate::eval::project::{Target, TargetIndex};
use crate::model::{TargetKind, is_on};

impl Generator<'_, '_> {
    pub(super) fn check_link_features(&mut self, head: TargetIndex) {
        let own = self.links(head);
        if !own.has_features() && self.providers(head, Usage::Link, Interest::Features).is_empty() {
            return;
        }
        let mut line = own.link.to_vec();
        for target in self.walk(own.targets(Usage::Link).collect(), head, Usage::Link) {
            line.extend(self.interface(target, head).link);
        }
        let site = self.target(head).site;
        let overridden = self.is_in_use(self.names.LINK_LIBRARY_OVERRIDE);
        let mut features = FxHashMap::default();
        for link in line {
            for (kind, feature, standard) in
                [("LIBRARY", link.feature, "WHOLE_ARCHIVE"), ("GROUP", link.group, "RESCAN")]
            {
                let Some(feature) = feature else { continue };
                if feature != standard.as_bytes() || !self.supports_link_feature(head, kind, feature) {
                    return self.unknown(
                        link.site,
                        format!("whether the link feature {} works here is not modelled", feature.as_bstr()),
                    );
                }
            }
            // The feature means nothing for a target that has no file of its own.
            let has_file = |target| {
                !matches!(self.target(target).kind, TargetKind::InterfaceLibrary | TargetKind::ObjectLibrary)
            };
            let is_mixed = link.target.is_none_or(has_file)
                && *features.entry(link.name).or_insert(link.feature) != link.feature;
            // Later releases let WHOLE_ARCHIVE win.
            if is_mixed && !self.m.version.at_least(3, 30) {
                let text = format!(
                    "Target {} links {} both with and without WHOLE_ARCHIVE",
                    self.quoted_name(head),
                    link.name.as_bstr()
                );
                let overridden = overridden
                    || self.property_named(head, &[b"LINK_LIBRARY_OVERRIDE_", link.name]).is_some();
                return if overridden {
                    self.unknown(site, text)
                } else {
                    self.error(site, Flow::NONE, text)
                };
            }
        }
    }

    fn supports_link_feature(&mut self, head: TargetIndex, kind: &str, feature: &[u8]) -> bool {
        let Target { directory, .. } = *self.target(head);
        let language = [self.link_language(head), b"_"].concat();
        let supported = |prefix: &[u8]| {
            self.variable(
                directory,
                &[b"CMAKE_", prefix, b"LINK_", kind.as_bytes(), b"_USING_", feature, b"_SUPPORTED"],
            )
        };
        [&language[..], b""].into_iter().find_map(supported).is_some_and(is_on)
    }
}

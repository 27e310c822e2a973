//! Checks the properties of a target that must have a usable value, or agree with its dependencies.

use bstr::ByteSlice;

use super::expression::{Role, Scope};
use super::{Generator, Usage};
use crate::eval::project::{Target, TargetIndex};
use crate::eval::symbols::{Sym, sym};
use crate::eval::value::Val;
use crate::model::is_on;

impl<'a> Generator<'_, 'a> {
    /// A target and its dependencies must agree on position independence, and on whatever else they say.
    pub(super) fn check_compatibility(&mut self, head: TargetIndex) {
        let names = self.names;
        self.check_agreement(
            head,
            sym::POSITION_INDEPENDENT_CODE,
            names.INTERFACE_POSITION_INDEPENDENT_CODE,
            true,
        );
        for list in [names.COMPATIBLE_INTERFACE_BOOL, names.COMPATIBLE_INTERFACE_STRING] {
            let mut shared = Vec::new();
            for provider in self.providers(head, Usage::Compile, list) {
                let listed = self.property(provider, list).unwrap_or_default();
                shared.extend(self.items(listed));
            }
            shared.sort_unstable();
            shared.dedup();
            for name in shared {
                let (own, required) = (self.m.symbol(name), self.m.compose(&[b"INTERFACE_", name]));
                self.check_agreement(head, own, required, list == names.COMPATIBLE_INTERFACE_BOOL);
            }
        }
    }

    pub(super) fn check_agreement(&mut self, head: TargetIndex, property: Sym, required: Sym, is_flag: bool) {
        let mut settled = None;
        for provider in self.providers(head, Usage::Compile, required) {
            let Target { site, directory, .. } = *self.target(head);
            let (own, asked) =
                (self.target(head).properties.raw(property), self.target(provider).properties.raw(required));
            let asked = self.expand(asked, Scope::free(directory, Some(head)), site).0;
            let is_fixed = own.if_set().is_some() || self.tested_by_links.contains(&(head, property));
            let value = *settled.get_or_insert(if is_fixed { own.text } else { asked });
            if if is_flag { is_on(value) != is_on(asked) } else { value != asked } {
                let (name, head, provider) =
                    (self.m.name(property), self.quoted_name(head), self.quoted_name(provider));
                return self.error(
                    site,
                    own.flow,
                    format!("{name} of {head} does not agree with what its dependency {provider} requires"),
                );
            }
        }
    }

    pub(super) fn check_visibility(&mut self, head: TargetIndex, languages: &[&[u8]]) {
        for (language, name) in
            [(&b"C"[..], self.names.C_VISIBILITY_PRESET), (b"CXX", self.names.CXX_VISIBILITY_PRESET)]
        {
            let preset = self.property(head, name).filter(|_| languages.contains(&language));
            if let Some(preset) = preset
                .filter(|preset| !matches!(*preset, b"hidden" | b"default" | b"protected" | b"internal"))
            {
                let Target { site, properties, .. } = self.target(head);
                let text = format!(
                    "Target {} has the unsupported visibility \"{}\"",
                    self.quoted_name(head),
                    preset.as_bstr()
                );
                self.error(*site, properties.raw(name).flow, text);
            }
        }
    }

    pub(super) fn check_linker_type(&mut self, head: TargetIndex) {
        let name = self.names.LINKER_TYPE;
        let Some(text) = self.property(head, name).filter(|_| self.m.version.at_least(3, 29)) else { return };
        let Target { site, directory, .. } = *self.target(head);
        let linker = self.expand(Val::new(text), self.scope(head, head, name, Role::LinkOptions), site).0;
        let language = self.link_language(head);
        if !matches!(linker, b"" | b"DEFAULT")
            && self.variable(directory, &[b"CMAKE_", language, b"_USING_LINKER_", linker]).is_none()
        {
            let text = format!("This toolchain does not know the LINKER_TYPE \"{}\"", linker.as_bstr());
            self.error(site, self.target(head).properties.raw(name).flow, text);
        }
    }
}

//! Checks the properties of a target that must have a usable value, or agree with its dependencies.

use bstr::ByteSlice;

use super::expression::{Role, Scope};
use super::{Generator, Usage};
use crate::eval::flow::Flow;
use crate::eval::number::leading_integer;
use crate::eval::project::{Target, TargetIndex};
use crate::eval::symbols::{Sym, sym};
use crate::eval::value::Val;
use crate::model::is_on;

/// How the values that a target and its dependencies give one property must relate.
#[derive(Clone, Copy)]
pub enum Agreement {
    Flag,
    Text,
    /// Any numbers will do, as the least or the greatest wins.
    Number,
}

impl Agreement {
    fn holds(self, value: &[u8], asked: &[u8]) -> bool {
        match self {
            Self::Flag => is_on(value) == is_on(asked),
            Self::Text => value == asked,
            Self::Number => value == asked || leading_integer(value).and(leading_integer(asked)).is_some(),
        }
    }
}

impl<'a> Generator<'_, 'a> {
    /// A target and its dependencies must agree on position independence, and on whatever else they say.
    pub(super) fn check_compatibility(&mut self, head: TargetIndex) {
        let names = self.names;
        let required = names.INTERFACE_POSITION_INDEPENDENT_CODE;
        self.check_agreement(head, sym::POSITION_INDEPENDENT_CODE, required, Agreement::Flag);
        let lists = [
            (names.COMPATIBLE_INTERFACE_BOOL, Agreement::Flag),
            (names.COMPATIBLE_INTERFACE_STRING, Agreement::Text),
            (names.COMPATIBLE_INTERFACE_NUMBER_MIN, Agreement::Number),
            (names.COMPATIBLE_INTERFACE_NUMBER_MAX, Agreement::Number),
        ];
        let mut seen = Vec::new();
        for (list, agreement) in lists {
            for provider in self.providers(head, Usage::Compile, list) {
                let listed = self.property(provider, list).unwrap_or_default();
                for name in self.items(listed) {
                    let earlier = seen.iter().find(|(known, _)| *known == name).map(|(_, list)| *list);
                    if earlier == Some(list) {
                        continue;
                    }
                    if earlier.is_some() || self.is_documented_property(name) {
                        let text = format!(
                            "{} cannot hold {}, which is built in or in another such list",
                            self.m.name(list),
                            name.as_bstr()
                        );
                        self.error(self.target(provider).site, Flow::NONE, text);
                    }
                    seen.push((name, list));
                    let (own, required) = (self.m.symbol(name), self.m.compose(&[b"INTERFACE_", name]));
                    self.check_agreement(head, own, required, agreement);
                }
            }
        }
    }

    /// This is how CMake tells its own properties from the project's.
    fn is_documented_property(&mut self, name: &[u8]) -> bool {
        let root = self.m.cmake.root.as_os_str().as_encoded_bytes();
        self.is_present(&[root, b"/Help/prop_tgt/", name, b".rst"].concat())
    }

    pub(super) fn check_agreement(
        &mut self,
        head: TargetIndex,
        property: Sym,
        required: Sym,
        agreement: Agreement,
    ) {
        let mut settled = None;
        for provider in self.providers(head, Usage::Compile, required) {
            let Target { site, directory, .. } = *self.target(head);
            let (own, asked) =
                (self.target(head).properties.raw(property), self.target(provider).properties.raw(required));
            let asked = self.expand(asked, Scope::free(directory, Some(head)), site).0;
            let is_fixed = own.if_set().is_some() || self.tested_by_links.contains(&(head, property));
            let value = *settled.get_or_insert(if is_fixed { own.text } else { asked });
            if !agreement.holds(value, asked) {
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

    /// The generator has targets of its own for tests and packages, once the project uses those.
    pub(super) fn check_reserved_names(&mut self) {
        for name in ["test", "RUN_TESTS", "package", "PACKAGE", "package_source"] {
            let symbol = self.m.memory.symbols.find(name.as_bytes());
            let Some(named) = symbol.and_then(|symbol| self.m.project.names.get(&symbol)) else { continue };
            let (Target { site, policies, .. }, top) =
                (self.target(named.target), &self.m.project.directories[0]);
            let (site, is_strict, binary) = (*site, policies.is_new(37), top.binary);
            let is_taken = match name {
                "test" | "RUN_TESTS" => self.variable(0, &[b"CMAKE_TESTING_ENABLED"]).is_some_and(is_on),
                "package_source" => self.is_present(&[binary, b"/CPackSourceConfig.cmake"].concat()),
                _ => self.is_present(&[binary, b"/CPackConfig.cmake"].concat()),
            };
            if is_taken && is_strict {
                self.error(
                    site,
                    Flow::NONE,
                    format!("The name \"{name}\" is reserved once CTest or CPack is in use"),
                );
            }
        }
    }

    pub(super) fn check_optimization(&mut self, head: TargetIndex, languages: &[&[u8]]) {
        let general = self.names.INTERPROCEDURAL_OPTIMIZATION;
        let flag = self.property(head, self.optimization_here).or_else(|| self.property(head, general));
        let Target { site, directory, policies, .. } = *self.target(head);
        if !flag.is_some_and(is_on) || !policies.is_new(69) {
            return;
        }
        for &language in languages.iter().filter(|language| matches!(**language, b"C" | b"CXX" | b"Fortran"))
        {
            let ends: [&[u8]; 2] = [b"_IPO_SUPPORTED_BY_CMAKE", b"_IPO_MAY_BE_SUPPORTED_BY_COMPILER"];
            if !ends
                .into_iter()
                .all(|end| self.variable(directory, &[b"_CMAKE_", language, end]).is_some_and(is_on))
            {
                let text =
                    format!("The {} compiler cannot do INTERPROCEDURAL_OPTIMIZATION", language.as_bstr());
                self.error(site, self.target(head).properties.raw(general).flow, text);
            }
        }
    }

    pub(super) fn check_link_strategy(&mut self, head: TargetIndex) {
        let name = self.names.LINK_LIBRARIES_STRATEGY;
        let Some(text) = self.property(head, name).filter(|_| self.m.version.at_least(3, 31)) else { return };
        let Target { site, directory, .. } = *self.target(head);
        let strategy = self.expand(Val::new(text), Scope::free(directory, Some(head)), site).0;
        if !matches!(strategy, b"" | b"REORDER_MINIMALLY" | b"REORDER_FREELY") {
            let text = format!("\"{}\" is no LINK_LIBRARIES_STRATEGY", strategy.as_bstr());
            self.error(site, self.target(head).properties.raw(name).flow, text);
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

//! Expressions that look at targets and their properties.

use bstr::ByteSlice;

use super::platform::is_word;
use super::{Generator, Role, Scope, Text, Usage, not_modelled, truth};
use crate::eval::commands::string::has_expression;
use crate::eval::flow::Flow;
use crate::eval::machine::{Stop, fail, policy_number};
use crate::eval::project::TargetIndex;
use crate::eval::symbols::Sym;
use crate::eval::value::Val;
use crate::model::TargetKind;

/// The policies that a target records.
const TARGET_POLICIES: &[u16] = &[
    3, 4, 8, 20, 21, 22, 27, 37, 38, 41, 42, 46, 52, 60, 63, 65, 68, 69, 73, 76, 81, 83, 95, 99, 104, 105,
    108, 112, 113, 119, 131, 142, 154, 155, 156, 157, 160, 162, 179, 181, 182, 195, 199, 200, 202,
];

impl<'a> Generator<'_, 'a> {
    pub(super) fn target_expression(
        &mut self,
        name: &[u8],
        values: &[&'a [u8]],
        scope: Scope<'a>,
    ) -> Text<'a> {
        match (name, values) {
            (b"TARGET_PROPERTY", [property]) => {
                self.trail.by_head = true;
                let Some(head) = scope.head else { fail!("there is no target here, so it must name one") };
                if matches!(scope.role, Role::Links { own: true, .. }) {
                    self.tested_by_links.insert((head, self.m.symbol(*property)));
                }
                self.property_expression(head, property, scope)
            }
            (b"TARGET_PROPERTY", [target, property @ (b"ALIASED_TARGET" | b"ALIAS_GLOBAL")]) => {
                let alias = self.named(valid_name(target)?, scope.directory).filter(|named| named.is_alias);
                Ok(match (alias, *property) {
                    (None, _) => b"",
                    (Some(alias), b"ALIASED_TARGET") => self.target(alias.target).name,
                    _ if self
                        .m
                        .memory
                        .symbols
                        .find(target)
                        .is_some_and(|name| self.m.project.names.contains_key(&name)) =>
                    {
                        b"TRUE"
                    }
                    _ => b"FALSE",
                })
            }
            (b"TARGET_PROPERTY", [target, property]) => {
                let directory =
                    scope.current.map_or(scope.directory, |current| self.target(current).directory);
                let target = self.existing(target, Scope { directory, ..scope })?;
                self.property_expression(target, property, scope)
            }
            (b"TARGET_PROPERTY", _) => fail!("it takes one or two parameters"),
            (b"TARGET_EXISTS", [target]) => truth(self.find(valid_name(target)?, scope.directory).is_some()),
            (b"TARGET_NAME_IF_EXISTS", [target]) => {
                Ok(self.find(valid_name(target)?, scope.directory).map_or(b"", |_| *target))
            }
            (b"TARGET_POLICY", [policy]) => {
                self.trail.by_head = true;
                match (scope.head, policy_number(policy, self.m.version)) {
                    (Some(head), Some(number)) if TARGET_POLICIES.contains(&number) => {
                        truth(self.target(head).policies.is_new(number))
                    }
                    (Some(_), Some(203..)) => not_modelled(name),
                    _ => fail!("it needs a target, and a policy that targets record"),
                }
            }
            (b"GENEX_EVAL", [text]) => self.evaluate_again(text, scope),
            (b"TARGET_GENEX_EVAL", [target, text]) => {
                let target = Some(self.existing(target, scope)?);
                self.evaluate_again(text, Scope { head: target, current: target, ..scope })
            }
            (b"TARGET_OBJECTS", [target]) => {
                let target = self.existing(target, scope)?;
                if !has_objects(self.target(target).kind) {
                    fail!("that kind of target has no objects");
                }
                self.objects(target)
            }
            (b"TARGET_INTERMEDIATE_DIR", [target]) => {
                let target = self.existing(target, scope)?;
                Ok(self.support_directory(target))
            }
            (b"TARGET_RUNTIME_DLLS" | b"TARGET_RUNTIME_DLL_DIRS", [target]) => {
                let target = self.existing(target, scope)?;
                if !self.is_linked(target) {
                    fail!("it needs an executable, a shared library or a module");
                }
                if self.has_dlls && !scope.rough || matches!(scope.role, Role::Links { .. }) {
                    not_modelled(name)
                } else {
                    Ok(b"")
                }
            }
            _ => not_modelled(name),
        }
    }

    pub(super) fn existing(&mut self, name: &[u8], scope: Scope<'a>) -> Result<TargetIndex, Stop> {
        match self.find(valid_name(name)?, scope.directory) {
            Some(target) => Ok(target),
            None => fail!("{}", self.no_such_target(name)),
        }
    }

    pub(super) fn evaluate_again(&mut self, text: &'a [u8], scope: Scope<'a>) -> Text<'a> {
        let Some(head) = scope.head.filter(|_| has_expression(text)) else {
            return self.evaluate(text, scope);
        };
        if self.trail.open.contains(&(head, text)) {
            fail!("it depends on itself");
        }
        self.opened((head, text), |this| this.evaluate(text, scope))
    }

    fn opened(
        &mut self,
        entry: (TargetIndex, &'a [u8]),
        work: impl FnOnce(&mut Self) -> Text<'a>,
    ) -> Text<'a> {
        self.trail.open.push(entry);
        let result = work(self);
        self.trail.open.pop();
        result
    }

    fn property_expression(&mut self, target: TargetIndex, name: &'a [u8], scope: Scope<'a>) -> Text<'a> {
        if name.is_empty() || !is_word(name) {
            fail!("\"{}\" is no name of a property", name.as_bstr());
        }
        let among_links = matches!(scope.role, Role::Links { .. });
        if name == b"LINKER_LANGUAGE" {
            if self.target(target).kind == TargetKind::StaticLibrary
                && (among_links || scope.role == Role::Sources)
            {
                fail!("a static library's linker language depends on its links and sources");
            }
            return Ok(self.link_language(target));
        }
        let property = self.m.symbol(name);
        let is_own = |this: &Self| {
            this.trail.open.is_empty() && scope.current == Some(target) && scope.property == Some(property)
        };
        if self.trail.open.last() == Some(&(target, name)) || is_own(self) {
            fail!(
                "the property {} of \"{}\" refers to itself",
                name.as_bstr(),
                self.target(target).name.as_bstr()
            );
        }
        if self.trail.open.contains(&(target, name)) {
            return Ok(b"");
        }
        let plain_name = name.strip_prefix(b"INTERFACE_").unwrap_or(name);
        let Some(usage) = self.transitive_usage(plain_name, scope) else {
            self.m.flow = Flow::NONE;
            let value = self.m.target_property(target, property).unwrap_or(Val::UNSET);
            let found = self.consult(value.with_flow(self.m.flow));
            if !among_links && self.custom_usage_requirements.contains(plain_name) {
                if !scope.rough {
                    return not_modelled(&[b"TARGET_PROPERTY:", name].concat());
                }
                self.trail.incomplete = true;
            }
            return Ok(found.unwrap_or_default());
        };
        if among_links && self.trail.open.is_empty() && plain_name != b"LINK_LIBRARIES" {
            fail!("{} comes from the libraries that are linked, so they cannot depend on it", name.as_bstr());
        }
        if scope.rough {
            self.trail.incomplete = true;
            self.trail.left_out.push((target, property));
            return Ok(b"");
        }
        let outermost = self.trail.open.is_empty() && (among_links || scope.role == Role::Free);
        let result = self.transitive_property(target, name, plain_name, usage, scope);
        if outermost {
            self.trail.taken.clear();
        }
        result
    }

    /// Which links a property is gathered along, if it is a usage requirement.
    fn transitive_usage(&self, name: &[u8], scope: Scope<'a>) -> Option<Usage> {
        let policies = self.m.project.directories[scope.directory].policies;
        match name {
            b"INCLUDE_DIRECTORIES"
            | b"SYSTEM_INCLUDE_DIRECTORIES"
            | b"COMPILE_DEFINITIONS"
            | b"COMPILE_OPTIONS"
            | b"COMPILE_FEATURES"
            | b"PRECOMPILE_HEADERS"
            | b"SOURCES"
            | b"AUTOUIC_OPTIONS" => Some(Usage::Compile),
            b"LINK_OPTIONS" | b"LINK_DIRECTORIES" | b"LINK_DEPENDS" => {
                Some(if policies.is_new(166) { Usage::Link } else { Usage::Compile })
            }
            b"LINK_LIBRARIES" => policies.is_new(189).then_some(Usage::Link),
            _ => None,
        }
    }

    fn transitive_property(
        &mut self,
        target: TargetIndex,
        name: &'a [u8],
        plain_name: &[u8],
        usage: Usage,
        scope: Scope<'a>,
    ) -> Text<'a> {
        let interface_name = self.m.arena.concat(&[b"INTERFACE_", plain_name]);
        let interface = self.m.symbol(interface_name);
        let mut parts = Vec::new();
        let (head, starts) = if name == interface_name {
            (scope.head.unwrap_or(target), vec![target])
        } else {
            let own = self.m.symbol(name);
            parts.push(self.one_property(target, own, name, Scope { head: Some(target), ..scope })?);
            (target, self.linked_targets(target, Usage::Compile))
        };
        for provider in self.walk(starts, head, usage) {
            let is_open = self.trail.open.contains(&(provider, interface_name));
            if !is_open && self.trail.taken.insert((provider, interface)) {
                parts.push(self.one_property(
                    provider,
                    interface,
                    interface_name,
                    Scope { head: Some(head), ..scope },
                )?);
            }
        }
        let items: Vec<_> = parts
            .iter()
            .flat_map(|part| part.split(|byte| *byte == b';'))
            .filter(|item| !item.is_empty())
            .collect();
        self.joined(&items, b";")
    }

    fn one_property(
        &mut self,
        target: TargetIndex,
        property: Sym,
        name: &'a [u8],
        scope: Scope<'a>,
    ) -> Text<'a> {
        let value = self.target(target).properties.raw(property);
        let Some(text) = self.consult(value) else { return Ok(b"") };
        self.opened((target, name), |this| this.evaluate(text, Scope { current: Some(target), ..scope }))
    }
}

fn has_objects(kind: TargetKind) -> bool {
    !matches!(kind, TargetKind::InterfaceLibrary | TargetKind::UnknownLibrary | TargetKind::Utility)
}

fn valid_name(name: &[u8]) -> Result<&[u8], Stop> {
    if name.is_empty() || !name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.:+-".contains(byte)) {
        fail!("\"{}\" is no valid name of a target", name.as_bstr());
    }
    Ok(name)
}

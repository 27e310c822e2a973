//! Expressions about the configuration, the platform, the compilers and the language in use.

use bstr::ByteSlice;

use super::table::compiler_parts;
use super::{Generator, Role, Scope, Text, not_modelled, truth};
use crate::eval::machine::fail;
use crate::eval::number::compare_versions;

impl<'a> Generator<'_, 'a> {
    pub(super) fn platform_expression(
        &mut self,
        name: &[u8],
        values: &[&'a [u8]],
        scope: Scope<'a>,
    ) -> Text<'a> {
        match name {
            b"CONFIG" => self.configuration_test(values, scope),
            b"CONFIGURATION" => self.configuration_test(&[], scope),
            b"PLATFORM_ID" => {
                let system = self.consulted_variable(scope, &[b"CMAKE_SYSTEM_NAME"]);
                among(system, values)
            }
            b"COMPILE_LANGUAGE" | b"COMPILE_LANG_AND_ID" => {
                self.trail.by_language = true;
                let needs_head = name == b"COMPILE_LANG_AND_ID" && scope.head.is_none();
                let language = match (scope.head, scope.role) {
                    (Some(head), Role::LinkOptions | Role::LinkDirectories) => self.link_language(head),
                    _ => scope.language,
                };
                if needs_head || language.is_empty() && scope.role != Role::Compile {
                    fail!("there is no compile language here");
                }
                self.language_test(name, language, values, scope)
            }
            b"LINK_LANGUAGE" | b"LINK_LANG_AND_ID" => {
                let language = match (scope.head, scope.role) {
                    (Some(_), Role::Links { .. }) if values.is_empty() => {
                        fail!("among libraries it needs a language")
                    }
                    (Some(head), Role::Links { .. }) => {
                        (self.trail.by_head, self.trail.by_link_language) = (true, true);
                        self.link_language_so_far(head)
                    }
                    (Some(head), Role::LinkOptions | Role::LinkDirectories) => self.link_language(head),
                    _ => fail!("there is no link language here"),
                };
                self.language_test(name, language, values, scope)
            }
            _ if scope.head.is_none() => fail!("it may only be used in the properties of a binary target"),
            b"COMPILE_FEATURES" if scope.rough => {
                for language in
                    values.iter().map(|feature| if feature.starts_with(b"c_") { "C" } else { "CXX" })
                {
                    if !self.m.project.common.languages.contains(&language.as_bytes()) {
                        return not_modelled(name);
                    }
                }
                self.trail.incomplete = true;
                truth(true)
            }
            _ => match compiler_parts(name) {
                Some((language, fact)) => self.compiler_test(language, fact, values, scope),
                None => not_modelled(name),
            },
        }
    }

    fn consulted_variable(&mut self, scope: Scope<'a>, name: &[&[u8]]) -> &'a [u8] {
        self.trail.by_directory = true;
        let value = self.raw_variable(scope.directory, name);
        self.consult(value).unwrap_or_default()
    }

    fn configuration_test(&mut self, values: &[&'a [u8]], scope: Scope<'a>) -> Text<'a> {
        self.consult(self.configuration);
        let configuration = self.configuration.text;
        let Some(first) = values.first() else { return Ok(configuration) };
        if !is_word(first) {
            fail!("\"{}\" is no name of a configuration", first.as_bstr());
        }
        let is_listed = |name: &[u8]| values.iter().any(|value| value.eq_ignore_ascii_case(name));
        let imported = scope.current.filter(|&target| self.target(target).imported);
        let Some(imported) = imported.filter(|_| !is_listed(configuration)) else {
            return truth(is_listed(configuration));
        };
        let Some(chosen) = self.imported_configuration(imported) else { return truth(false) };
        let selected_only = scope.head.is_some_and(|head| self.target(head).policies.is_new(199));
        match self.property_named(imported, &[b"MAP_IMPORTED_CONFIG_", self.upper_configuration]) {
            Some(mapped) if !selected_only => truth(self.items(mapped).into_iter().any(is_listed)),
            _ => truth(
                self.m.version.at_least(4, 2) && chosen.suffix.strip_prefix(b"_").is_some_and(is_listed),
            ),
        }
    }

    fn language_test(
        &mut self,
        name: &[u8],
        language: &'a [u8],
        values: &[&'a [u8]],
        scope: Scope<'a>,
    ) -> Text<'a> {
        match values {
            [wanted, ids @ ..] if name.ends_with(b"_ID") && *wanted == language => {
                self.compiler_test(language, b"ID", ids, scope)
            }
            _ if name.ends_with(b"_ID") => truth(false),
            _ => among(language, values),
        }
    }

    fn compiler_test(
        &mut self,
        language: &[u8],
        fact: &[u8],
        values: &[&'a [u8]],
        scope: Scope<'a>,
    ) -> Text<'a> {
        let actual = self.consulted_variable(scope, &[b"CMAKE_", language, b"_COMPILER_", fact]);
        match (fact, values) {
            (_, []) => Ok(actual),
            (b"VERSION", [wanted]) if !wanted.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.')) => {
                fail!("\"{}\" is no version", wanted.as_bstr())
            }
            (_, [first, ..]) if actual.is_empty() => truth(first.is_empty()),
            (b"VERSION", [wanted]) => truth(compare_versions(wanted, actual).is_eq()),
            _ => {
                let policies = self.m.project.directories[scope.directory].policies;
                let matches = |value: &[u8]| {
                    value == actual || !policies.is_new(44) && value.eq_ignore_ascii_case(actual)
                };
                match values.iter().find(|value| !is_word(value) || matches(value)) {
                    Some(odd) if !is_word(odd) => fail!("\"{}\" is no compiler id", odd.as_bstr()),
                    found => truth(found.is_some()),
                }
            }
        }
    }
}

/// With no candidates, the value itself.
fn among<'a>(actual: &'a [u8], candidates: &[&[u8]]) -> Text<'a> {
    if candidates.is_empty() { Ok(actual) } else { truth(candidates.contains(&actual)) }
}

pub fn is_word(text: &[u8]) -> bool {
    text.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

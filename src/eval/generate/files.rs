//! The other files that CMake generates: those of `file(GENERATE)`, and the test and install scripts.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::Generator;
use super::expression::Scope;
use crate::eval::machine::{Policies, Site, Stop, fail};
use crate::eval::path;
use crate::eval::project::{DirectoryId, RuleKind};
use crate::eval::value::Val;
use crate::model::is_on;

/// For each file that a directory's `file(GENERATE)` writes: its content, and the rule.
pub type Generated<'a> = FxHashMap<(DirectoryId, &'a [u8]), (&'a [u8], usize)>;

/// A command that was kept for the generate step.
#[derive(Clone, Copy)]
pub struct Kept<'a> {
    pub index: usize,
    pub args: &'a [Val<'a>],
    pub directory: DirectoryId,
    pub site: Site,
    pub policies: Policies,
}

impl<'a> Kept<'a> {
    /// The argument after a keyword.
    pub fn value(&self, keyword: &str) -> Option<Val<'a>> {
        self.args.windows(2).find(|pair| pair[0].is(keyword)).map(|pair| pair[1])
    }

    /// The first argument.
    pub fn mode(&self) -> &'a [u8] {
        self.args.first().map_or(b"", |mode| mode.text)
    }
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn kept(&self, kind: RuleKind) -> Vec<Kept<'a>> {
        let rules = self.m.project.rules.iter().enumerate().filter(|(_, rule)| rule.kind == kind);
        rules
            .map(|(index, rule)| Kept {
                index,
                args: rule.args,
                directory: rule.directory,
                site: rule.site,
                policies: rule.policies,
            })
            .collect()
    }

    /// `file(GENERATE)` is evaluated once for each enabled language.
    fn file_scopes(&self, rule: Kept<'a>) -> Vec<Scope<'a>> {
        let head = rule.value("TARGET").and_then(|name| self.find(&name, rule.directory));
        let languages = if self.m.project.common.languages.is_empty() {
            &[&b"NONE"[..]]
        } else {
            &self.m.project.common.languages[..]
        };
        languages.iter().map(|&language| Scope { language, ..Scope::free(rule.directory, head) }).collect()
    }

    fn generated_path(&mut self, rule: Kept<'a>, scope: Scope<'a>) -> &'a [u8] {
        let name = self.expand(rule.value("OUTPUT").unwrap_or_default(), scope, rule.site).0;
        let here = &self.m.project.directories[rule.directory];
        // Until CMP0070, a relative name is taken like that of any source.
        let base = if rule.policies.is_new(70) { here.binary } else { here.source };
        self.m.arena.keep(path::collapse(base, name))
    }

    pub(super) fn name_generated_files(&mut self) {
        for rule in self.kept(RuleKind::GenerateFile) {
            if rule.value("OUTPUT").is_some_and(|name| name.contains_str("SOURCES>")) {
                self.unknown(rule.site, "a generated file whose name depends on sources is not modelled");
            }
            for scope in self.file_scopes(rule) {
                let file = self.generated_path(rule, scope);
                self.commands.add_file(rule.directory, file);
            }
        }
    }

    pub(super) fn check_files(&mut self) {
        for rule in self.kept(RuleKind::GenerateFile) {
            if let Err(stop) = self.generate_file(rule) {
                self.settle::<()>(stop, rule.site, Default::default());
            }
        }
        for rule in self.kept(RuleKind::Test) {
            if rule.mode() == b"NAME"
                && rule.args.iter().any(|arg| arg.has_expression())
                && self.has_tests(rule.directory)
            {
                rule.args
                    .iter()
                    .skip(2)
                    .for_each(|&arg| self.check(arg, Scope::free(rule.directory, None), rule.site));
            }
        }
        for directory in 0..self.m.project.directories.len() {
            let tests = self.m.project.directories[directory].tests.values();
            let values: Vec<_> = tests
                .flat_map(|test| test.iter())
                .map(|(_, value)| value)
                .filter(|value| value.has_expression())
                .collect();
            if !values.is_empty() && self.has_tests(directory) {
                values
                    .into_iter()
                    .for_each(|value| self.check(value, Scope::free(directory, None), Site::default()));
            }
        }
        for rule in self.kept(RuleKind::Install) {
            self.check_install(rule);
        }
    }

    fn has_tests(&mut self, directory: DirectoryId) -> bool {
        self.variable(directory, &[b"CMAKE_TESTING_ENABLED"]).is_some_and(is_on)
    }

    pub(super) fn installs(&mut self, directory: DirectoryId) -> bool {
        !self.variable(directory, &[b"CMAKE_SKIP_INSTALL_RULES"]).is_some_and(is_on)
    }

    fn generate_file(&mut self, rule: Kept<'a>) -> Result<(), Stop> {
        let content = match (rule.value("CONTENT"), rule.value("INPUT")) {
            (Some(content), _) => content,
            (None, input) => {
                let input = input.unwrap_or_default();
                self.m.taint(input.flow);
                let source = self.m.project.directories[rule.directory].source;
                let file = path::collapse(
                    if rule.policies.is_new(70) { source } else { self.m.working_dir() },
                    &input,
                );
                match self.is_present(&file).then(|| self.m.world.read(&file)).flatten() {
                    Some(content) => self.m.arena.text(content),
                    // It may be the output of an earlier call.
                    None if self.commands.generates_anywhere(&file) => return Ok(()),
                    None => fail!("file(GENERATE) cannot read {}", file.as_bstr()),
                }
            }
        };
        let mut for_any_language = None;
        for scope in self.file_scopes(rule) {
            if let Some(condition) = rule.value("CONDITION") {
                match self.expand(condition, scope, rule.site).0 {
                    b"0" => continue,
                    b"1" => {}
                    other => {
                        fail!("the condition of file(GENERATE) must be 0 or 1, not \"{}\"", other.as_bstr())
                    }
                }
            }
            let file = self.generated_path(rule, scope);
            let text = for_any_language.unwrap_or_else(|| {
                let (text, trail) = self.inspect(content, scope, rule.site, |_, _| Ok(()));
                for_any_language = (!trail.by_language).then_some(text);
                text
            });
            let (first_text, first_rule) =
                *self.shared.generated.entry((rule.directory, file)).or_insert((text, rule.index));
            if first_rule != rule.index {
                fail!("file(GENERATE) is called more than once for {}", file.as_bstr());
            }
            if first_text != text {
                fail!(
                    "file(GENERATE) would write {} with different content for different configurations or languages",
                    file.as_bstr()
                );
            }
        }
        Ok(())
    }

    fn check_install(&mut self, rule: Kept<'a>) {
        let is_code = matches!(rule.mode(), b"CODE" | b"SCRIPT");
        let is_evaluated = !is_code
            || self.m.project.directories[rule.directory].policies.is_new(87)
            || rule.policies.is_new(87);
        if !is_evaluated
            || rule.mode() == b"EXPORT"
            || !rule.args.iter().any(|arg| arg.has_expression())
            || !self.installs(rule.directory)
        {
            return;
        }
        // What follows INCLUDES is for the exported targets, and code is told the prefix.
        for &arg in rule.args.iter().take_while(|arg| !arg.is("INCLUDES")) {
            let knows_prefix = is_code && self.m.version.at_least(3, 27);
            let text = if knows_prefix {
                arg.with_text(self.m.arena.copy(&arg.replace("$<INSTALL_PREFIX>", "")))
            } else {
                arg
            };
            self.check(text, Scope::free(rule.directory, None), rule.site);
        }
    }
}

//! Custom commands and tests: checked here, and kept for the generate step.

use std::sync::Arc;

use bstr::ByteSlice;

use super::create::{add_sources, create};
use super::custom;
use crate::eval::commands::string::has_expression;
use crate::eval::commands::{Builtin, Class, Keywords};
use crate::eval::machine::{Machine, Step, fail, unmodelled};
use crate::eval::path;
use crate::eval::project::{Rule, RuleKind};
use crate::eval::symbols::sym;
use crate::eval::value::Val;
use crate::model::{TargetKind, is_on};

const fn ignored(name: &'static str) -> Builtin {
    Builtin::project(name, Class::Careful, |_, _| Ok(()))
}

const fn not_modelled(name: &'static str) -> Builtin {
    Builtin::project(name, Class::Careful, |_, _| unmodelled!("this command is not modelled"))
}

pub const COMMANDS: &[Builtin] = &[
    Builtin::project("add_custom_command", Class::Careful, add_custom_command),
    Builtin::project("add_custom_target", Class::Careful, add_custom_target),
    Builtin::project("add_test", Class::Careful, add_test),
    Builtin::project("enable_testing", Class::Careful, |m, _| {
        m.set_bool("CMAKE_TESTING_ENABLED", true);
        Ok(())
    }),
    Builtin::project("build_command", Class::Careful, build_command),
    // These shape nothing that an outcome holds.
    ignored("source_group"),
    ignored("include_regular_expression"),
    ignored("install_files"),
    ignored("install_programs"),
    ignored("install_targets"),
    ignored("include_external_msproject"),
    ignored("cmake_file_api").since(3, 27),
    ignored("cmake_instrumentation").since(4, 0),
    ignored("discover_tests").since(4, 4),
    not_modelled("add_custom_rule").since(4, 5),
    not_modelled("fltk_wrap_ui"),
    not_modelled("qt_wrap_cpp"),
    not_modelled("qt_wrap_ui"),
    not_modelled("build_name"),
    not_modelled("export_library_dependencies"),
    not_modelled("load_command"),
    not_modelled("output_required_files"),
    not_modelled("subdir_depends"),
    not_modelled("use_mangled_mesa"),
    not_modelled("utility_source"),
    not_modelled("variable_requires"),
];

impl<'a> Machine<'a> {
    /// Keeps the running command for the generate step.
    pub fn add_rule(&mut self, kind: RuleKind, args: &[Val<'a>]) {
        self.taint(self.context.doubt);
        let rule = Rule {
            kind,
            directory: self.directory,
            args: self.arena.collect(args.iter().map(|arg| arg.examined())),
            site: self.here(),
            policies: self.policies(),
        };
        self.keep_rule(rule);
    }
}

fn mark_generated<'a>(m: &mut Machine<'a>, outputs: impl Iterator<Item = Val<'a>>) -> Step {
    for output in outputs {
        m.taint(output.flow);
        if has_expression(&output) {
            continue;
        }
        if output.find_byteset(if m.version.at_least(4, 3) { "<>" } else { "#<>" }).is_some() {
            fail!("the output {output} has a character that outputs may not have");
        }
        let file = m.arena.keep(path::collapse(m.binary_dir(), output.text));
        m.mark_generated(file, m.directory);
    }
    Ok(())
}

fn add_custom_command<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let options = Keywords::split(args, custom::is_command_keyword);
    if options.has("SOURCE") || options.has("OUTPUTS") {
        if m.policy(50) && options.one("SOURCE").and(options.one("TARGET")).is_some() {
            fail!("the form with SOURCE and TARGET is no longer supported");
        }
        unmodelled!("the SOURCE form is not modelled");
    }
    let has_output = options.all("OUTPUT").next().is_some();
    match options.one("TARGET") {
        _ if args.len() < 4 || !options.leading.is_empty() => fail!("needs OUTPUT or TARGET, and a command"),
        None if has_output => {}
        Some(name) if !has_output => {
            m.taint(name.flow);
            let target = m
                .find_target(name)
                .filter(|named| !named.is_alias || m.version.at_least(3, 29))
                .filter(|named| m.has_made(named.target));
            match target.map(|named| m.outline(named.target)).filter(|it| !it.imported).map(|it| it.kind) {
                None if m.policy(40) => fail!("no target {name} was made in this directory"),
                Some(TargetKind::ObjectLibrary | TargetKind::InterfaceLibrary) => {
                    fail!("{name} has no build step to add a command to")
                }
                _ => {}
            }
        }
        _ => fail!("needs either OUTPUT or TARGET"),
    }
    custom::check_command(m, &options)?;
    mark_generated(m, options.all("OUTPUT").chain(options.all("BYPRODUCTS")))?;
    m.add_rule(RuleKind::CustomCommand, args);
    Ok(())
}

fn add_custom_target<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let Some((&name, rest)) = args.split_first() else { fail!("needs a name") };
    let options = Keywords::split(rest, custom::is_target_keyword);
    m.taint(name.flow);
    custom::check_target(&options)?;
    if m.find_target(name).is_some()
        && m.global_property("ALLOW_DUPLICATE_CUSTOM_TARGETS").is_some_and(|on| is_on(&on))
    {
        unmodelled!("ALLOW_DUPLICATE_CUSTOM_TARGETS is not modelled");
    }
    let index = create(m, name, TargetKind::Utility, false, true)?;
    if !rest.first().is_some_and(|word| word.is("ALL")) {
        m.target_mut(index).properties.set(sym::EXCLUDE_FROM_ALL, Val::word("TRUE"));
    }
    let sources: Vec<_> = options.all("SOURCES").collect();
    sources.iter().for_each(|source| m.taint(source.flow));
    add_sources(m, index, &sources)?;
    mark_generated(m, options.all("BYPRODUCTS"))?;
    m.add_rule(RuleKind::CustomTarget, args);
    Ok(())
}

fn add_test<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let options = Keywords::new(
        args,
        &["NAME", "COMMAND", "CONFIGURATIONS", "WORKING_DIRECTORY", "COMMAND_EXPAND_LISTS"],
    );
    let has_keywords = args.first().is_some_and(|word| word.is("NAME"));
    let name = if has_keywords {
        args.get(1).filter(|_| options.all("COMMAND").next().is_some())
    } else {
        args.get(1).and(args.first())
    };
    let Some(name) = name.filter(|name| !name.is_empty()) else { fail!("needs a name and a command") };
    m.taint(name.flow);
    if has_keywords && m.version.at_least(4, 4) && args.iter().any(|arg| arg.is("BUILD_DEPENDS")) {
        m.give_up("add_test: BUILD_DEPENDS is not modelled");
    }
    let directory = m.own_directory_mut();
    if !directory.tests.contains_key(name.text) {
        Arc::make_mut(&mut directory.tests).insert(name.text, Default::default());
        directory.test_names.push(name.text);
    } else if has_keywords {
        fail!("there is already a test {name} in this directory");
    }
    m.add_rule(RuleKind::Test, args);
    Ok(())
}

fn build_command<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let Some((&variable, rest)) = args.split_first() else { fail!("needs a variable") };
    let options = Keywords::new(rest, &["CONFIGURATION", "TARGET", "PARALLEL_LEVEL", "PROJECT_NAME"]);
    if !options.leading.is_empty() {
        unmodelled!("the form with a make program is not modelled");
    }
    let configuration =
        options.one("CONFIGURATION").or_else(|| m.env(b"CMAKE_CONFIG_TYPE")).unwrap_or(Val::word("Release"));
    let program = m.text("CMAKE_COMMAND").lossy().replace(' ', "\\ ");
    let flags = [
        ("config", Some(configuration)),
        ("parallel", options.one("PARALLEL_LEVEL")),
        ("target", options.one("TARGET")),
    ];
    let flags: String =
        flags.iter().filter_map(|(flag, value)| Some(format!(" --{flag} \"{}\"", (*value)?))).collect();
    let keeps_going = !m.policy(61) && m.text("CMAKE_GENERATOR").ends_with(b"Makefiles");
    m.set(variable, format!("{program} --build .{flags}{}", if keeps_going { " -- -i" } else { "" }));
    Ok(())
}

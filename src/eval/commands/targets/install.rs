//! `install` and `export`: checked here, and kept for the generate step.

use super::file_sets::interface_sets;
use crate::eval::commands::string::has_expression;
use crate::eval::commands::{Builtin, Class, Keywords};
use crate::eval::host::FileKind;
use crate::eval::machine::{Machine, Step, fail};
use crate::eval::path;
use crate::eval::project::{Rule, RuleKind};
use crate::eval::value::Val;
use crate::model::TargetKind;

pub const COMMANDS: &[Builtin] = &[
    Builtin::project("install", Class::Careful, install),
    Builtin::project("export", Class::Careful, export),
];

const INSTALL_KEYWORDS: &[&str] = &[
    "DESTINATION",
    "COMPONENT",
    "EXPORT",
    "RUNTIME",
    "LIBRARY",
    "ARCHIVE",
    "OBJECTS",
    "FRAMEWORK",
    "BUNDLE",
    "INCLUDES",
    "PUBLIC_HEADER",
    "PRIVATE_HEADER",
    "RESOURCE",
    "FILE_SET",
    "CXX_MODULES_BMI",
    "PERMISSIONS",
    "CONFIGURATIONS",
    "OPTIONAL",
    "EXCLUDE_FROM_ALL",
    "NAMELINK_ONLY",
    "NAMELINK_SKIP",
    "NAMELINK_COMPONENT",
    "RUNTIME_DEPENDENCIES",
    "RUNTIME_DEPENDENCY_SET",
    "TYPE",
    "RENAME",
    "FILES_MATCHING",
    "PATTERN",
    "REGEX",
    "FILE_PERMISSIONS",
    "DIRECTORY_PERMISSIONS",
    "USE_SOURCE_PERMISSIONS",
    "MESSAGE_NEVER",
    "NAMESPACE",
    "FILE",
];

fn install<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let Some((mode, rest)) = args.split_first() else { return Ok(()) };
    let options = Keywords::new(rest, INSTALL_KEYWORDS);
    let has_destination =
        options.has("TYPE") || options.one("DESTINATION").is_some_and(|place| !place.is_empty());
    if options.has("TYPE") && options.has("DESTINATION") {
        fail!("takes TYPE or DESTINATION, not both");
    }
    match mode.text {
        b"TARGETS" => {
            for &name in options.leading {
                m.taint(name.flow);
                let named = m.find_target(name).filter(|named| !named.is_alias);
                match named
                    .map(|named| &m.project.targets[named.target])
                    .filter(|target| !target.imported)
                    .map(|target| target.kind)
                {
                    None => fail!("there is no target {name} to install"),
                    Some(TargetKind::Utility) => fail!("the utility {name} cannot be installed"),
                    Some(TargetKind::ModuleLibrary) if !has_destination => {
                        fail!("the module {name} needs a DESTINATION")
                    }
                    _ => {}
                }
                let sets =
                    named.filter(|_| options.has("EXPORT")).map(|named| interface_sets(m, named.target));
                let is_left_out = |set: &Val| options.all("FILE_SET").all(|given| given.text != set.text);
                if let Some(set) = sets.into_iter().flatten().find(is_left_out) {
                    fail!("{name} is exported without its file set {set}");
                }
            }
        }
        b"FILES" | b"PROGRAMS" | b"DIRECTORY" | b"EXPORT" => {
            if !has_destination && !options.leading.is_empty() {
                fail!("{mode} needs a DESTINATION");
            }
            for name in options.leading.iter().filter(|name| !has_expression(name) && !mode.is("EXPORT")) {
                let wrong = if mode.is("DIRECTORY") { FileKind::File } else { FileKind::Directory };
                let file = path::under(m.source_dir(), name);
                if m.world.kind(&file) == Some(wrong)
                    && !(wrong == FileKind::Directory
                        && m.version.at_least(3, 31)
                        && m.world.is_symlink(&file))
                {
                    fail!("{name} is of the wrong kind for {mode}");
                }
            }
        }
        b"CODE"
        | b"SCRIPT"
        | b"EXPORT_ANDROID_MK"
        | b"IMPORTED_RUNTIME_ARTIFACTS"
        | b"RUNTIME_DEPENDENCY_SET"
        | b"PACKAGE_INFO"
        | b"SBOM" => {}
        _ => fail!("{mode} is nothing that can be installed"),
    }
    m.add_rule(RuleKind::Install, args);
    Ok(())
}

fn export<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let options = Keywords::new(
        args,
        &[
            "TARGETS",
            "EXPORT",
            "FILE",
            "NAMESPACE",
            "APPEND",
            "EXPORT_LINK_INTERFACE_LIBRARIES",
            "CXX_MODULES_DIRECTORY",
            "ANDROID_MK",
        ],
    );
    for name in options.all("TARGETS") {
        m.taint(name.flow);
        let target = &m.project.targets[m.own_target(name)?];
        if target.kind == TargetKind::Utility {
            fail!("the utility {name} cannot be exported");
        }
    }
    if let Some(set) = options.one("EXPORT") {
        let installs = m.project.rules.iter().filter(|rule| rule.kind == RuleKind::Install);
        if !installs
            .flat_map(|rule| rule.args.windows(2))
            .any(|pair| pair[0].is("EXPORT") && pair[1].text == set.text)
        {
            fail!("there is no export set {set}");
        }
    }
    if let Some(file) =
        options.one("FILE").filter(|_| options.has("TARGETS") && !options.has("APPEND") && m.policy(103))
    {
        let is_same = |rule: &Rule| {
            let mut files = rule.args.windows(2).filter(|pair| pair[0].is("FILE"));
            let full = |directory: usize, file: &[u8]| {
                path::collapse(m.project.directories[directory].binary, file).into_owned()
            };
            files.any(|pair| full(rule.directory, &pair[1]) == full(m.directory, &file))
        };
        if m.project.rules.iter().filter(|rule| rule.kind == RuleKind::Export).any(is_same) {
            fail!("{file} is exported already; APPEND adds to it");
        }
    }
    m.add_rule(RuleKind::Export, args);
    Ok(())
}

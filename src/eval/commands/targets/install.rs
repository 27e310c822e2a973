//! `install`: checked here, and kept for the generate step.

use bstr::ByteSlice;

use super::export::Mark;
use super::signature::{Signature, is_keyword, parse};
use crate::eval::commands::outside::permissions;
use crate::eval::commands::string::has_expression;
use crate::eval::commands::{Builtin, Class, Keywords};
use crate::eval::host::FileKind;
use crate::eval::machine::{Machine, Step, fail};
use crate::eval::path;
use crate::eval::project::RuleKind;
use crate::eval::value::Val;
use crate::model::TargetKind;

pub const COMMANDS: &[Builtin] = &[Builtin::project("install", Class::Careful, install)];

const COMMON: Signature = Signature {
    flags: &["OPTIONAL", "EXCLUDE_FROM_ALL", "NAMELINK_ONLY", "NAMELINK_SKIP"],
    values: &["DESTINATION", "COMPONENT", "NAMELINK_COMPONENT", "RENAME", "TYPE"],
    lists: &["PERMISSIONS", "CONFIGURATIONS"],
};
const TARGETS: Signature = Signature {
    flags: &[],
    values: &["EXPORT", "RUNTIME_DEPENDENCY_SET"],
    lists: &["TARGETS", "RUNTIME_DEPENDENCIES"],
};
const FILES: Signature = Signature { flags: &[], values: &[], lists: &["FILES"] };
const PROGRAMS: Signature = Signature { flags: &[], values: &[], lists: &["PROGRAMS"] };
const EXPORT: Signature = Signature {
    flags: &["EXPORT_LINK_INTERFACE_LIBRARIES", "EXPORT_PACKAGE_DEPENDENCIES"],
    values: &["EXPORT", "NAMESPACE", "FILE", "CXX_MODULES_DIRECTORY"],
    lists: &[],
};
const DIRECTORY: Signature = Signature {
    flags: &[
        "OPTIONAL",
        "EXCLUDE_FROM_ALL",
        "MESSAGE_NEVER",
        "USE_SOURCE_PERMISSIONS",
        "FILES_MATCHING",
        "EXCLUDE_EMPTY_DIRECTORIES",
        "EXCLUDE",
    ],
    values: &["DESTINATION", "COMPONENT", "TYPE", "PATTERN", "REGEX"],
    lists: &["CONFIGURATIONS", "PERMISSIONS", "FILE_PERMISSIONS", "DIRECTORY_PERMISSIONS"],
};

/// The kinds of file that `install(TARGETS)` has options for.
const GROUPS: &[&str] = &[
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
];
const TYPES: &str = "BIN SBIN LIB INCLUDE SYSCONF SHAREDSTATE LOCALSTATE RUNSTATE DATA INFO LOCALE MAN DOC";

fn install<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let Some(mode) = args.first() else { return Ok(()) };
    match mode.text {
        b"TARGETS" => targets(m, args)?,
        b"FILES" => files(m, &parse(args, &[&COMMON, &FILES])?, "FILES")?,
        b"PROGRAMS" => files(m, &parse(args, &[&COMMON, &PROGRAMS])?, "PROGRAMS")?,
        b"DIRECTORY" => directories(m, &args[1..])?,
        b"EXPORT" => export(&parse(args, &[&COMMON, &EXPORT])?)?,
        b"CODE" | b"SCRIPT" => code(m, args)?,
        b"EXPORT_ANDROID_MK"
        | b"IMPORTED_RUNTIME_ARTIFACTS"
        | b"RUNTIME_DEPENDENCY_SET"
        | b"PACKAGE_INFO"
        | b"SBOM" => {}
        _ => fail!("{mode} is nothing that can be installed"),
    }
    args.windows(2).filter(|pair| pair[0].is("EXPORT")).for_each(|pair| Mark::Set.put_on(m, &pair[1]));
    m.add_rule(RuleKind::Install, args);
    Ok(())
}

/// Whether a word ends a list in `install(TARGETS)`.
pub fn is_install_keyword(word: &[u8]) -> bool {
    GROUPS.iter().any(|group| group.as_bytes() == word) || is_keyword(word, &[&COMMON, &TARGETS])
}

fn kind_of(m: &mut Machine<'_>, name: &[u8]) -> Option<FileKind> {
    let file = path::under(m.source_dir(), name);
    m.world.kind(&file)
}

fn targets<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let groups = Keywords::new(args, GROUPS);
    let general = parse(groups.leading, &[&COMMON, &TARGETS])?;
    check_group(m, b"", &general)?;
    let mut places_modules = general.given("DESTINATION").is_some();
    for &(group, words) in groups.sections.iter().filter(|(group, _)| *group != b"INCLUDES") {
        let Some(words) = words.get(usize::from(group == b"FILE_SET")..) else {
            fail!("FILE_SET needs a name")
        };
        let options = parse(words, &[&COMMON])?;
        check_group(m, group, &options)?;
        places_modules |= group == b"LIBRARY" && options.given("DESTINATION").is_some();
    }
    if general.has("RUNTIME_DEPENDENCIES")
        && (general.has("RUNTIME_DEPENDENCY_SET") || m.is_on("CMAKE_CROSSCOMPILING"))
    {
        fail!("RUNTIME_DEPENDENCIES cannot go with RUNTIME_DEPENDENCY_SET, or with cross-compiling");
    }
    for name in general.all("TARGETS") {
        m.taint(name.flow);
        let named = m.find_target(name).filter(|named| !named.is_alias);
        let Some(index) = named.map(|named| named.target).filter(|index| !m.outline(*index).imported) else {
            fail!("there is no target {name} to install")
        };
        let target = m.outline(index);
        match target.kind {
            TargetKind::Utility => fail!("the utility {name} cannot be installed"),
            TargetKind::ModuleLibrary if !places_modules => {
                fail!("the module {name} needs a LIBRARY DESTINATION")
            }
            _ => {}
        }
        if target.has_file_sets
            && general.given("EXPORT").is_some()
            && let Some(set) = m.target(index).file_set_left_out(args)
        {
            fail!("{name} is exported without its file set {}", set.as_bstr());
        }
    }
    Ok(())
}

fn check_group(m: &Machine<'_>, group: &[u8], options: &Keywords<'_, '_>) -> Step {
    permissions(options.all("PERMISSIONS"))?;
    let (only, skip) = (options.has("NAMELINK_ONLY"), options.has("NAMELINK_SKIP"));
    let has_links = group == b"LIBRARY" || group == b"ARCHIVE" && m.version.at_least(3, 27);
    if !has_links && (only || skip || options.given("NAMELINK_COMPONENT").is_some()) {
        fail!("the NAMELINK options must follow LIBRARY");
    }
    if only && skip && group == b"LIBRARY" {
        fail!("takes NAMELINK_ONLY or NAMELINK_SKIP, not both");
    }
    options.given("TYPE").map_or(Ok(()), |_| fail!("TARGETS takes no TYPE"))
}

fn check_place(m: &Machine<'_>, options: &Keywords<'_, '_>, has_destination: bool) -> Step {
    let is_type =
        |ty: Val| TYPES.split(' ').any(|known| ty.is(known)) || ty.is("LIBEXEC") && m.version.at_least(3, 31);
    match options.given("TYPE") {
        Some(_) if has_destination => fail!("takes TYPE or DESTINATION, not both"),
        Some(ty) if !is_type(ty) => fail!("{ty} is no TYPE"),
        None if !has_destination => fail!("needs a DESTINATION"),
        _ => Ok(()),
    }
}

fn files<'a>(m: &mut Machine<'a>, options: &Keywords<'_, 'a>, mode: &'static str) -> Step {
    match options.all(mode).count() {
        0 => return Ok(()),
        2.. if options.given("RENAME").is_some() => fail!("RENAME needs a single file"),
        _ => {}
    }
    for name in options.all(mode).filter(|name| !has_expression(name)) {
        let file = path::under(m.source_dir(), &name);
        if m.world.is_real_directory(&file) {
            fail!("\"{name}\" is a directory, which {mode} cannot install");
        }
        if m.policy(62) && name.ends_with(b".cmake") && Mark::File.is_on(m, &name) {
            fail!("{name} is written by export(), so it cannot be installed");
        }
    }
    permissions(options.all("PERMISSIONS"))?;
    check_place(m, options, options.given("DESTINATION").is_some())
}

fn directories<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let (names, rest) = args.split_at(args.iter().take_while(|arg| DIRECTORY.takes(arg).is_none()).count());
    for name in names.iter().filter(|name| !has_expression(name)) {
        if kind_of(m, name) == Some(FileKind::File) {
            fail!("\"{name}\" is a file, which DIRECTORY cannot install");
        }
    }
    let (options, mut is_matching) = (parse(rest, &[&DIRECTORY])?, false);
    for &(keyword, values) in &options.sections {
        match keyword {
            b"PATTERN" | b"REGEX" => is_matching = true,
            _ if is_matching == matches!(keyword, b"EXCLUDE" | b"PERMISSIONS") => {}
            _ => fail!("{} is on the wrong side of PATTERN or REGEX", keyword.as_bstr()),
        }
        if keyword.ends_with(b"PERMISSIONS") {
            permissions(values.iter().copied())?;
        }
    }
    if names.is_empty() { Ok(()) } else { check_place(m, &options, options.one("DESTINATION").is_some()) }
}

fn export(options: &Keywords<'_, '_>) -> Step {
    permissions(options.all("PERMISSIONS"))?;
    let (Some(set), Some(_)) = (options.given("EXPORT"), options.given("DESTINATION")) else {
        fail!("EXPORT needs a set and a DESTINATION")
    };
    let file = options.given("FILE");
    if file.unwrap_or(set).find_byteset(":/\\").is_some()
        || file.is_some_and(|file| !file.ends_with(b".cmake"))
    {
        fail!("the FILE of an export must be a plain name that ends in .cmake");
    }
    Ok(())
}

fn code<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let options = Keywords::new(args, &["CODE", "SCRIPT", "COMPONENT", "ALL_COMPONENTS"]);
    let components =
        options.sections.iter().filter(|(word, values)| *word == b"COMPONENT" && !values.is_empty());
    if components.count() + usize::from(options.has("ALL_COMPONENTS")) > 1 {
        fail!("takes one COMPONENT, or ALL_COMPONENTS");
    }
    if let Some(last) = args.last().filter(|last| last.is("CODE") || last.is("SCRIPT")) {
        fail!("{last} needs a value");
    }
    match options.one("SCRIPT") {
        Some(script) if kind_of(m, &script) == Some(FileKind::Directory) => {
            fail!("the script \"{script}\" is a directory")
        }
        _ => Ok(()),
    }
}

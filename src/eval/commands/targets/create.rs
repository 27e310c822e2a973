//! `add_library`, `add_executable` and `add_dependencies`.

use crate::eval::commands::properties::{Owner, Write};
use crate::eval::commands::{Builtin, Class};
use crate::eval::machine::{Machine, Step, fail, unmodelled};
use crate::eval::project::{Named, Target, TargetIndex};
use crate::eval::symbols::sym;
use crate::eval::value::Val;
use crate::model::{TargetKind, is_off};

pub const COMMANDS: &[Builtin] = &[
    Builtin::project("add_library", Class::Decisive, |m, args| add(m, args, false)),
    Builtin::project("add_executable", Class::Decisive, |m, args| add(m, args, true)),
    Builtin::project("add_dependencies", Class::Decisive, add_dependencies),
];

pub fn is_target_name(name: &[u8]) -> bool {
    !name.is_empty() && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.:+-".contains(byte))
}

fn add<'a>(m: &mut Machine<'a>, args: &[Val<'a>], is_executable: bool) -> Step {
    let Some((&name, mut rest)) = args.split_first() else { fail!("needs a name") };
    let (mut kind, mut flags) = (is_executable.then_some(TargetKind::Executable), Vec::new());
    while let Some((word, tail)) = rest.split_first() {
        match (word.text, is_executable) {
            (b"STATIC", false) => kind = Some(TargetKind::StaticLibrary),
            (b"SHARED", false) => kind = Some(TargetKind::SharedLibrary),
            (b"MODULE", false) => kind = Some(TargetKind::ModuleLibrary),
            (b"OBJECT", false) => kind = Some(TargetKind::ObjectLibrary),
            (b"UNKNOWN", false) => kind = Some(TargetKind::UnknownLibrary),
            (b"INTERFACE", false) => kind = Some(TargetKind::InterfaceLibrary),
            (b"WIN32" | b"MACOSX_BUNDLE", true) | (b"EXCLUDE_FROM_ALL" | b"IMPORTED" | b"ALIAS", _) => {
                flags.push(word.text)
            }
            (b"GLOBAL", _) if flags.contains(&&b"IMPORTED"[..]) => flags.push(word.text),
            (b"SYMBOLIC", false) if m.version.at_least(4, 2) => {}
            _ => break,
        }
        rest = tail;
    }
    let has = |flag: &str| flags.contains(&flag.as_bytes());
    if has("ALIAS") {
        let (&[real], 1) = (rest, flags.len()) else { fail!("ALIAS takes one target and nothing else") };
        return add_alias(m, name, real, is_executable);
    }
    let imported = has("IMPORTED");
    let kind = match kind {
        None if imported => fail!("an imported library needs a type"),
        Some(TargetKind::UnknownLibrary) if !imported => fail!("only an imported library can be UNKNOWN"),
        None if is_off(&m.text(sym::BUILD_SHARED_LIBS)) => TargetKind::StaticLibrary,
        kind => kind.unwrap_or(TargetKind::SharedLibrary),
    };
    m.insist();
    let lacks_shared = matches!(kind, TargetKind::SharedLibrary | TargetKind::ModuleLibrary)
        && !imported
        && m.global_property("TARGET_SUPPORTS_SHARED_LIBS").is_none_or(|supported| is_off(&supported));
    if lacks_shared && m.policy(164) {
        fail!("this platform has no shared libraries");
    }
    let kind = if lacks_shared { TargetKind::StaticLibrary } else { kind };
    let index = create(m, name, kind, imported, has("GLOBAL") || m.searches.imports_globally)?;
    for (flag, property) in [
        ("EXCLUDE_FROM_ALL", "EXCLUDE_FROM_ALL"),
        ("WIN32", "WIN32_EXECUTABLE"),
        ("MACOSX_BUNDLE", "MACOSX_BUNDLE"),
    ] {
        if has(flag) {
            let property = m.symbol(property);
            let value = Val::word(if flag.starts_with('E') { "TRUE" } else { "ON" });
            m.target_mut(index).properties.set(property, value);
        }
    }
    if imported { Ok(()) } else { add_sources(m, index, rest) }
}

pub fn add_sources<'a>(m: &mut Machine<'a>, index: TargetIndex, sources: &[Val<'a>]) -> Step {
    m.write_property(Owner::Target(index), sym::SOURCES, Write::AppendItems, m.arena.list(sources))
}

fn check_unused(m: &mut Machine<'_>, name: Val<'_>) -> Step {
    match m.find_target(name) {
        Some(_) if !m.policy(2) => {
            unmodelled!("two targets of one name, which policy CMP0002 may allow, are not modelled")
        }
        Some(named) => {
            let place = m.places(m.target(named.target).site).next().and_then(|place| m.location(place));
            fail!(
                "there is already a target {name}{}",
                place.map(|at| format!(", made at {at}")).unwrap_or_default()
            )
        }
        None => Ok(()),
    }
}

pub fn create<'a>(
    m: &mut Machine<'a>,
    name: Val<'a>,
    kind: TargetKind,
    imported: bool,
    global: bool,
) -> Step<TargetIndex> {
    let is_reserved = matches!(
        name.text,
        b"all"
            | b"ALL_BUILD"
            | b"help"
            | b"install"
            | b"INSTALL"
            | b"preinstall"
            | b"clean"
            | b"edit_cache"
            | b"rebuild_cache"
            | b"ZERO_CHECK"
    ) || (name.is("codegen") && m.policy(171));
    let is_strict = !imported && m.policy(37);
    if is_strict && (is_reserved || name.contains(&b':'))
        || (is_strict || kind == TargetKind::InterfaceLibrary) && !is_target_name(&name)
    {
        fail!("\"{name}\" is reserved, or not valid as the name of a target");
    }
    check_unused(m, name)?;
    let mut properties = super::initial::properties(m, kind, imported);
    let directory = m.directory_at(m.directory);
    if !imported {
        for name in [sym::INCLUDE_DIRECTORIES, sym::COMPILE_OPTIONS, sym::LINK_DIRECTORIES] {
            directory
                .properties
                .get(name)
                .into_iter()
                .filter(|value| !value.is_empty() || value.flow.is_unknown())
                .for_each(|value| properties.set(name, value));
        }
    }
    let target = Target::new(name.text, kind, m.directory, m.here(), m.policies());
    let index = m.add_target(Target { imported, properties, guard: m.context.guard, ..target });
    m.publish(name, Named { target: index, is_alias: false }, !imported || global);
    m.spend(1000);
    if !imported {
        let inherited = |m: &Machine<'a>, name| m.stored_property(Owner::Directory(m.directory), name);
        m.write_property(
            Owner::Target(index),
            sym::LINK_OPTIONS,
            Write::AppendItems,
            inherited(m, sym::LINK_OPTIONS),
        )?;
        if !matches!(kind, TargetKind::Utility | TargetKind::InterfaceLibrary) {
            for property in [sym::LINK_LIBRARIES, sym::INTERFACE_LINK_LIBRARIES] {
                m.write_property(
                    Owner::Target(index),
                    property,
                    Write::AppendItems,
                    inherited(m, sym::LINK_LIBRARIES),
                )?;
            }
        }
    }
    Ok(index)
}

fn add_alias<'a>(m: &mut Machine<'a>, name: Val<'a>, real: Val<'a>, is_executable: bool) -> Step {
    if !is_target_name(&name) {
        fail!("\"{name}\" is not valid as the name of an alias");
    }
    let target = match m.find_target(real) {
        Some(Named { target, is_alias: false }) => target,
        Some(_) => fail!("{name} cannot be an alias of the alias {real}"),
        None => fail!("{name} cannot be an alias of {real}, as there is no such target"),
    };
    let kind = m.outline(target).kind;
    if kind == TargetKind::Utility || (kind == TargetKind::Executable) != is_executable {
        fail!("{name} cannot be an alias of {real}, which is of type {}", kind.name());
    }
    if m.policy(107) || is_executable {
        check_unused(m, name)?;
    }
    m.publish(name, Named { target, is_alias: true }, m.find_global_target(real).is_some());
    Ok(())
}

fn add_dependencies<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let Some((&name, dependencies)) =
        args.split_first().filter(|_| args.len() > 1 || m.version.at_least(4, 1))
    else {
        fail!("needs a target and its dependencies")
    };
    let (index, site) = (m.own_target(name)?, m.here());
    m.add_dependencies(index, dependencies, site);
    Ok(())
}

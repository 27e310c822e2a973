//! Sources, include directories, definitions and options, for a target or a directory.

use bstr::ByteSlice;

use crate::eval::commands::properties::{Owner, Write};
use crate::eval::commands::{Builtin, Class, Keywords};
use crate::eval::machine::{Machine, Step, fail};
use crate::eval::path;
use crate::eval::symbols::{Sym, sym};
use crate::eval::value::Val;
use crate::model::{TargetKind, is_off};

macro_rules! for_target {
    ($name:literal, $own:ident, $interface:ident) => {
        Builtin::project($name, Class::Careful, |m, args| for_target(m, args, sym::$own, sym::$interface))
    };
}

pub const COMMANDS: &[Builtin] = &[
    for_target!("target_sources", SOURCES, INTERFACE_SOURCES),
    for_target!("target_include_directories", INCLUDE_DIRECTORIES, INTERFACE_INCLUDE_DIRECTORIES),
    for_target!("target_compile_definitions", COMPILE_DEFINITIONS, INTERFACE_COMPILE_DEFINITIONS),
    for_target!("target_compile_options", COMPILE_OPTIONS, INTERFACE_COMPILE_OPTIONS),
    for_target!("target_compile_features", COMPILE_FEATURES, INTERFACE_COMPILE_FEATURES),
    for_target!("target_precompile_headers", PRECOMPILE_HEADERS, INTERFACE_PRECOMPILE_HEADERS),
    for_target!("target_link_options", LINK_OPTIONS, INTERFACE_LINK_OPTIONS),
    for_target!("target_link_directories", LINK_DIRECTORIES, INTERFACE_LINK_DIRECTORIES),
    Builtin::project("add_compile_definitions", Class::Careful, |m, args| {
        for_directory(m, args, sym::COMPILE_DEFINITIONS)
    }),
    Builtin::project("add_compile_options", Class::Careful, |m, args| {
        for_directory(m, args, sym::COMPILE_OPTIONS)
    }),
    Builtin::project("add_link_options", Class::Careful, |m, args| for_directory(m, args, sym::LINK_OPTIONS)),
    Builtin::project("include_directories", Class::Careful, |m, args| {
        directories(m, args, sym::INCLUDE_DIRECTORIES)
    }),
    Builtin::project("link_directories", Class::Careful, |m, args| {
        directories(m, args, sym::LINK_DIRECTORIES)
    }),
    Builtin::project("add_definitions", Class::Careful, |m, args| {
        for_directory(m, &definitions(args), sym::COMPILE_DEFINITIONS)
    }),
    Builtin::project("remove_definitions", Class::Careful, remove_definitions),
];

/// A path under the current source directory, unless it is absolute or an expression.
pub fn rooted<'a>(m: &Machine<'a>, item: Val<'a>) -> Val<'a> {
    if path::is_absolute(&item) || item.starts_with(b"$<") {
        item
    } else {
        item.with_text(m.arena.join(&[m.source_dir(), &item], b"/"))
    }
}

fn for_target<'a>(m: &mut Machine<'a>, args: &[Val<'a>], own: Sym, interface: Sym) -> Step {
    let &[name, _, ..] = args else { fail!("needs a target and what to add") };
    m.taint(name.flow);
    let index = m.own_target(name)?;
    let target = m.outline(index);
    let (kind, imported, is_remote) = (target.kind, target.imported, !m.has_made(index));
    if kind == TargetKind::Utility && own != sym::SOURCES {
        fail!("the utility {name} compiles nothing");
    }
    let scopes = Keywords::new(&args[1..], &["PUBLIC", "PRIVATE", "INTERFACE"]);
    let is_include = own == sym::INCLUDE_DIRECTORIES;
    let is_ordered =
        is_include || matches!(own, sym::COMPILE_OPTIONS | sym::LINK_OPTIONS | sym::LINK_DIRECTORIES);
    // Until CMake 3.26, all that take BEFORE also accept SYSTEM, which means nothing to most.
    let has_system = args[1].is("SYSTEM") && (is_include || is_ordered && !m.version.at_least(3, 26));
    match scopes.leading[usize::from(has_system)..] {
        [word, other] if word.is("REUSE_FROM") && own == sym::PRECOMPILE_HEADERS && args.len() == 3 => {
            let property = m.symbol("PRECOMPILE_HEADERS_REUSE_FROM");
            return m.write_property(Owner::Target(index), property, Write::Replace, other);
        }
        _ if scopes.sections.is_empty() => fail!("needs PUBLIC, PRIVATE or INTERFACE"),
        [] => {}
        [word] if is_ordered && word.is("BEFORE") || is_include && word.is("AFTER") => {}
        _ => fail!("needs PUBLIC, PRIVATE or INTERFACE before what it adds"),
    }
    let how = if scopes.leading.iter().any(|word| word.is("BEFORE")) {
        Write::PrependItems
    } else {
        Write::AppendItems
    };
    for &(scope, items) in &scopes.sections {
        let only_interface = imported || (kind == TargetKind::InterfaceLibrary && own != sym::SOURCES);
        if only_interface && scope != b"INTERFACE" && !items.is_empty() {
            fail!("{name} takes only INTERFACE items");
        }
        if kind == TargetKind::Utility && scope != b"PRIVATE" && !items.is_empty() {
            fail!("the utility {name} takes only PRIVATE sources");
        }
        if own == sym::SOURCES && items.first().is_some_and(|word| word.is("FILE_SET")) {
            super::file_sets::add(m, index, scope, items)?;
            continue;
        }
        for property in [(scope != b"INTERFACE").then_some(own), (scope != b"PRIVATE").then_some(interface)]
            .into_iter()
            .flatten()
        {
            let is_rooted = matches!(own, sym::INCLUDE_DIRECTORIES | sym::LINK_DIRECTORIES)
                || (own == sym::SOURCES && m.policy(76) && (is_remote || property == interface));
            let list = match own {
                sym::COMPILE_DEFINITIONS => mapped(m, items, |item| {
                    item.with_text(item.text.strip_prefix(b"-D").unwrap_or(item.text))
                }),
                sym::PRECOMPILE_HEADERS => mapped(m, items, |item| match item.first() {
                    Some(b'<' | b'"') => item,
                    _ => rooted(m, item),
                }),
                _ if is_rooted => mapped(m, items, |item| rooted(m, item)),
                _ => m.arena.list(items),
            };
            m.write_property(Owner::Target(index), property, how, list.with_flow(m.flow))?;
        }
        if scope != b"PRIVATE" && has_system && is_include {
            let list = mapped(m, items, |item| rooted(m, item)).with_flow(m.flow);
            m.write_property(
                Owner::Target(index),
                sym::INTERFACE_SYSTEM_INCLUDE_DIRECTORIES,
                Write::AppendItems,
                list,
            )?;
        }
    }
    Ok(())
}

fn mapped<'a>(m: &Machine<'a>, items: &[Val<'a>], change: impl Fn(Val<'a>) -> Val<'a>) -> Val<'a> {
    m.arena.list(&items.iter().map(|item| change(*item)).collect::<Vec<_>>())
}

fn for_directory<'a>(m: &mut Machine<'a>, args: &[Val<'a>], property: Sym) -> Step {
    m.write_property(
        Owner::Directory(m.directory),
        property,
        Write::AppendItems,
        m.arena.list(args).with_flow(m.flow),
    )
}

fn directories<'a>(m: &mut Machine<'a>, args: &[Val<'a>], property: Sym) -> Step {
    let is_include = property == sym::INCLUDE_DIRECTORIES;
    let (before, args) = match args.split_first() {
        Some((word, rest)) if word.is("BEFORE") || word.is("AFTER") => (word.is("BEFORE"), rest),
        _ => (
            m.is_on(if is_include {
                "CMAKE_INCLUDE_DIRECTORIES_BEFORE"
            } else {
                "CMAKE_LINK_DIRECTORIES_BEFORE"
            }),
            args,
        ),
    };
    if is_include && args.iter().any(|arg| arg.is_empty()) {
        fail!("a directory is empty");
    }
    let tidy = |arg: &Val<'a>| match arg.trim_with(|c| c == ' ') {
        text if is_include && is_off(text) => m.arena.text(text),
        text => rooted(m, m.arena.text(path::unix_slashes(text))),
    };
    let mut paths: Vec<_> = args.iter().filter(|arg| !arg.is("SYSTEM")).map(tidy).collect();
    paths.retain(|path| !path.is_empty());
    if before && is_include {
        paths.reverse();
    }
    let (list, how) = (
        m.arena.list(&paths).with_flow(m.flow),
        if before { Write::PrependItems } else { Write::AppendItems },
    );
    // Include directories also reach the targets that the directory already has.
    let targets = m.directory_at(m.directory).targets.iter().copied();
    let targets: Vec<_> =
        targets.filter(|index| is_include && !m.outline(*index).imported).map(Owner::Target).collect();
    targets
        .into_iter()
        .chain([Owner::Directory(m.directory)])
        .try_for_each(|owner| m.write_property(owner, property, how, list))
}

/// The `NAME=value` of each argument that is one `-D` flag.
fn definitions<'a>(args: &[Val<'a>]) -> Vec<Val<'a>> {
    let definition = |arg: &Val<'a>| {
        let text = arg.text.strip_prefix(b"-D").or(arg.text.strip_prefix(b"/D"))?;
        crate::eval::symbols::is_identifier(text.split_str("=").next()?).then(|| arg.with_text(text))
    };
    args.iter().filter_map(definition).collect()
}

fn remove_definitions<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let (owner, unwanted) = (Owner::Directory(m.directory), definitions(args));
    let present = m.property(owner, sym::COMPILE_DEFINITIONS).unwrap_or_default();
    let kept: Vec<_> =
        m.arena.items(present).filter(|item| unwanted.iter().all(|other| other.text != item.text)).collect();
    m.write_property(owner, sym::COMPILE_DEFINITIONS, Write::Replace, m.arena.list(&kept).with_flow(m.flow))
}

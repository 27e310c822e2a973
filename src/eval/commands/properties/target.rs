//! The properties of targets.

use bstr::ByteSlice;

use super::{Owner, Write};
use crate::eval::commands::targets::{default_property, is_content_of_set, is_list_of_sets};
use crate::eval::machine::{Machine, Step, fail, unmodelled};
use crate::eval::project::{Named, Outline, Span, TargetIndex};
use crate::eval::symbols::{Sym, sym};
use crate::eval::value::Val;
use crate::model::{TargetKind, is_on};

impl<'a> Machine<'a> {
    /// A target that a command may change, which an alias is not.
    pub fn own_target(&self, name: Val<'_>) -> Step<TargetIndex> {
        match self.find_target(name) {
            Some(Named { target, is_alias: false }) => Ok(target),
            Some(_) => fail!("{name} is an alias, which cannot be changed"),
            None => fail!("there is no target {name}"),
        }
    }
}

/// The writes that CMake refuses whatever the value is.
pub fn check_access(m: &Machine<'_>, index: TargetIndex, name: Sym, how: Write) -> Step {
    let name = m.name(name);
    if how != Write::Replace && holds_one_value(&name) {
        fail!("the property {name} cannot be added to");
    }
    let is_read_only = match name.text {
        b"NAME" | b"TYPE" | b"MANUALLY_ADDED_DEPENDENCIES" => true,
        b"SYMBOLIC" => m.version.at_least(4, 2),
        b"IMPORTED" | b"ALIAS_GLOBAL" | b"SOURCE_DIR" | b"BINARY_DIR" | b"LOCATION" | b"LOCATION_CONFIG" => {
            m.policy(160)
        }
        b"SOURCES" | b"EXPORT_NAME" if m.outline(index).imported => {
            fail!("an imported target cannot have {name}")
        }
        other => is_list_of_sets(other),
    };
    if is_read_only {
        fail!("the property {name} is read-only");
    }
    Ok(())
}

fn holds_one_value(name: &[u8]) -> bool {
    name == b"IMPORTED_GLOBAL"
        || name.starts_with(b"IMPORTED_LIBNAME")
        || matches!(
            name.strip_suffix(b"_STANDARD"),
            Some(b"C" | b"CXX" | b"CUDA" | b"HIP" | b"OBJC" | b"OBJCXX")
        )
}

/// Gives the new value.
pub fn store<'a>(
    m: &mut Machine<'a>,
    index: TargetIndex,
    name: Sym,
    how: Write,
    value: Val<'a>,
) -> Step<Val<'a>> {
    let (owner, target) = (Owner::Target(index), m.outline(index));
    let imported = target.imported;
    match name {
        sym::IMPORTED_GLOBAL => {
            if !imported || !is_on(&value) || !m.has_made(index) && !is_global(m, index) {
                fail!("IMPORTED_GLOBAL can only be turned on, for a target imported in this directory");
            }
            m.publish(Val::new(target.name), Named { target: index, is_alias: false }, true);
        }
        sym::SOURCES
        | sym::INTERFACE_SOURCES
        | sym::LINK_LIBRARIES
        | sym::INTERFACE_LINK_LIBRARIES
        | sym::LINK_OPTIONS
        | sym::INTERFACE_LINK_OPTIONS => {
            let new = m.store_property(owner, name, how, value);
            m.taint(new.flow);
            let directory = m.lookup_directory(index) as u32;
            let span = Span { property: name, end: new.len() as u32, site: m.here(), directory };
            let spans = &mut m.target_mut(index).spans;
            if how != Write::AppendItems {
                spans.retain(|earlier| earlier.property != name);
            }
            spans.push(span);
            return Ok(new);
        }
        sym::EXCLUDE_FROM_ALL | sym::ENABLE_EXPORTS | sym::LINKER_LANGUAGE => m.taint(value.flow),
        _ => check_value(target, m.memory.symbols.name(name), value)?,
    }
    Ok(m.store_property(owner, name, how, value))
}

fn check_value(target: Outline<'_>, name: &[u8], value: Val<'_>) -> Step {
    let cuda_output = name.strip_prefix(b"CUDA_").and_then(|rest| rest.strip_suffix(b"_COMPILATION"));
    if matches!(cuda_output, Some(b"PTX" | b"CUBIN" | b"FATBIN" | b"OPTIX")) {
        unmodelled!("the property {} is not modelled", name.as_bstr());
    }
    if target.has_file_sets && is_content_of_set(name) {
        unmodelled!("changing a file set through its properties is not modelled");
    }
    if name.starts_with(b"IMPORTED_LIBNAME")
        && (!target.imported
            || target.kind != TargetKind::InterfaceLibrary
            || value.starts_with(b"-")
            || value.find_byteset(":/\\;").is_some())
    {
        fail!("IMPORTED_LIBNAME must be a plain name, on an imported interface library");
    }
    Ok(())
}

fn is_global(m: &Machine<'_>, index: TargetIndex) -> bool {
    m.find_global_target(Val::new(m.outline(index).name)).is_some_and(|named| named.target == index)
}

pub fn computed<'a>(m: &mut Machine<'a>, index: TargetIndex, name: Sym) -> Option<Val<'a>> {
    let target = m.outline(index);
    let flag = |holds| Val::word(if holds { "TRUE" } else { "FALSE" });
    Some(match name {
        sym::NAME => Val::new(target.name),
        sym::TYPE => Val::word(target.kind.name()),
        sym::IMPORTED => flag(target.imported),
        sym::IMPORTED_GLOBAL => flag(target.imported && is_global(m, index)),
        sym::SOURCE_DIR => Val::new(target.source),
        sym::BINARY_DIR => Val::new(target.binary),
        sym::MANUALLY_ADDED_DEPENDENCIES
            if m.target(index).dependencies.iter().any(|(names, _)| !names.is_empty()) =>
        {
            let mut names: Vec<_> = m
                .target(index)
                .dependencies
                .iter()
                .flat_map(|(names, _)| *names)
                .map(|name| name.text)
                .collect();
            names.sort_unstable();
            names.dedup();
            Val::new(m.arena.join(&names, b";"))
        }
        _ if let Some(configuration) = located_configuration(m.memory.symbols.name(name))
            && !matches!(
                target.kind,
                TargetKind::Utility | TargetKind::InterfaceLibrary | TargetKind::ObjectLibrary
            ) =>
        {
            imported_location(m, index, &configuration)
        }
        _ if m.stored_property(Owner::Target(index), name).if_set().is_none() => {
            return default_property(m, index, name);
        }
        _ => return None,
    })
}

/// The suffix for the configuration in `LOCATION`, `LOCATION_<CONFIG>` or `<CONFIG>_LOCATION`.
fn located_configuration(name: &[u8]) -> Option<Vec<u8>> {
    match (name.strip_prefix(b"LOCATION"), name.strip_suffix(b"_LOCATION")) {
        (Some(suffix @ ([] | [b'_', ..])), _) => Some(suffix.to_ascii_uppercase()),
        (_, Some(start)) if start != b"IMPORTED" && !start.starts_with(b"XCODE_ATTRIBUTE_") => {
            Some([b"_", &*start.to_ascii_uppercase()].concat())
        }
        _ => None,
    }
}

/// `suffix` is empty, or an underscore and a configuration.
fn imported_location<'a>(m: &mut Machine<'a>, index: TargetIndex, suffix: &[u8]) -> Val<'a> {
    let target = m.outline(index);
    if !target.imported {
        let name = target.name.as_bstr();
        if m.policy(26) {
            m.error(format!("the LOCATION of {name} cannot be read; use $<TARGET_FILE>"), "get_property");
        }
        return Val::EMPTY.with_flow(m.unknown("the LOCATION of a target that is built is not modelled"));
    }
    let wanted = if suffix.is_empty() { b"_NOCONFIG" } else { suffix };
    let mapping = m.compose(&[b"MAP_IMPORTED_CONFIG", wanted]);
    let suffixes = |m: &mut Machine<'a>, list: Val<'a>| -> Vec<Vec<u8>> {
        m.arena
            .all_items(list)
            .map(
                |name| {
                    if name.is_empty() { Vec::new() } else { [b"_", &*name.to_ascii_uppercase()].concat() }
                },
            )
            .collect()
    };
    let candidates = match m.target_property(index, mapping) {
        Some(mapped) => suffixes(m, mapped),
        None => {
            let available = m.target_property(index, "IMPORTED_CONFIGURATIONS").unwrap_or_default();
            [vec![wanted.to_vec(), Vec::new()], suffixes(m, available)].concat()
        }
    };
    let found = candidates.iter().find_map(|suffix| {
        let name = m.compose(&[b"IMPORTED_LOCATION", suffix]);
        m.target_property(index, name)
    });
    found.unwrap_or_else(|| Val::new(m.arena.concat(&[target.name, b"-NOTFOUND"])))
}

/// A property of the target or alias with this name.
pub fn get<'a>(m: &mut Machine<'a>, target: Val<'a>, name: Sym) -> Step<Option<Val<'a>>> {
    let Some(named) = m.find_target(target) else { fail!("there is no target {target}") };
    Ok(match name {
        sym::ALIASED_TARGET | sym::ALIAS_GLOBAL if !named.is_alias => None,
        sym::ALIASED_TARGET => Some(Val::new(m.outline(named.target).name)),
        sym::ALIAS_GLOBAL => {
            Some(Val::word(if m.find_global_target(target).is_some() { "TRUE" } else { "FALSE" }))
        }
        _ => m.property(Owner::Target(named.target), name),
    })
}

pub fn get_target_property<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let &[out, target, name] = args else { fail!("needs a variable, a target and a property") };
    let name = m.symbol(name);
    let value = if m.policy(45) || m.find_target(target).is_some() { get(m, target, name)? } else { None };
    m.assign(out, value.unwrap_or_else(|| Val::new(m.arena.concat(&[&out, b"-NOTFOUND"]))));
    Ok(())
}

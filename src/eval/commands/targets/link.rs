//! `target_link_libraries` and `link_libraries`.

use super::create::is_target_name;
use crate::eval::commands::properties::{Owner, Write};
use crate::eval::commands::string::has_expression;
use crate::eval::commands::{Builtin, Class};
use crate::eval::machine::{Machine, Step, fail, fatal, unmodelled};
use crate::eval::project::{DirectoryId, TargetIndex};
use crate::eval::symbols::sym;
use crate::eval::value::Val;
use crate::model::{TargetKind, is_on};

pub const COMMANDS: &[Builtin] = &[
    Builtin::project("target_link_libraries", Class::Decisive, target_link_libraries),
    Builtin::project("link_libraries", Class::Decisive, link_libraries),
];

impl Machine<'_> {
    /// Where the names that the running command links to a target are looked up.
    pub fn lookup_directory(&self, target: TargetIndex) -> DirectoryId {
        if self.links_from_here { self.directory } else { self.target(target).directory }
    }
}

/// One library, with the `debug` or `optimized` before it.
struct Item<'a> {
    library: Val<'a>,
    condition: Option<&'static str>,
    scope: &'a [u8],
}

fn is_scope(word: &[u8]) -> bool {
    matches!(
        word,
        b"PUBLIC"
            | b"PRIVATE"
            | b"INTERFACE"
            | b"LINK_PUBLIC"
            | b"LINK_PRIVATE"
            | b"LINK_INTERFACE_LIBRARIES"
    )
}

fn items<'a>(m: &Machine<'a>, args: &[Val<'a>]) -> Step<Vec<Item<'a>>> {
    let (mut items, mut scope, mut qualifier) = (Vec::<Item>::with_capacity(args.len()), &b""[..], None);
    // An expression with semicolons arrives in pieces.
    let mut open = 0;
    for (position, &arg) in args.iter().enumerate() {
        match arg.text {
            word if is_scope(word) => {
                if position > 0
                    && (scope.is_empty() || scope.starts_with(b"LINK") != word.starts_with(b"LINK"))
                {
                    fail!("{arg} must come right after the target, or after a keyword of its kind");
                }
                (scope, open) = (word, 0);
            }
            b"debug" => (qualifier, open) = (Some(Some("$<CONFIG:DEBUG>")), 0),
            b"optimized" => (qualifier, open) = (Some(Some("$<NOT:$<CONFIG:DEBUG>>")), 0),
            b"general" => (qualifier, open) = (Some(None), 0),
            _ => {
                match items.last_mut().filter(|_| open > 0) {
                    Some(last) => last.library = Val::new(m.arena.append(last.library.text, b";", &arg)),
                    None => items.push(Item { library: arg, condition: qualifier.take().flatten(), scope }),
                }
                if m.version.at_least(3, 24) && (open > 0 || has_expression(&arg)) {
                    open = (open + arg.windows(2).filter(|pair| pair == b"$<").count())
                        .saturating_sub(memchr::memchr_iter(b'>', &arg).count());
                }
            }
        }
    }
    if qualifier.is_some() {
        fatal!("debug, optimized and general must be followed by a library");
    }
    Ok(items)
}

fn conditional<'a>(m: &mut Machine<'a>, item: &Item<'a>) -> Step<Val<'a>> {
    let Some(condition) = item.condition else { return Ok(item.library) };
    if m.global_property("DEBUG_CONFIGURATIONS").is_some_and(|list| !list.eq_ignore_ascii_case(b"Debug")) {
        unmodelled!("DEBUG_CONFIGURATIONS is not modelled");
    }
    Ok(Val::new(m.arena.concat(&[b"$<", condition.as_bytes(), b":", &item.library, b">"])))
}

fn target_link_libraries<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let Some((&name, rest)) = args.split_first() else { fail!("needs a target") };
    if m.find_target(name).is_none() {
        fatal!("there is no target {name} to link to");
    }
    let index = m.own_target(name)?;
    let target = m.outline(index);
    let (kind, imported, is_remote) = (target.kind, target.imported, !m.has_made(index));
    if imported && is_remote && m.find_global_target(name).is_none() {
        fatal!("{name} was imported in another directory");
    }
    if kind == TargetKind::Utility {
        return if m.policy(39) { fail!("the utility {name} cannot link anything") } else { Ok(()) };
    }
    let (mut own, mut interface) = (Vec::new(), Vec::new());
    for item in items(m, rest)? {
        if item.scope == b"LINK_INTERFACE_LIBRARIES" && !m.policy(22) {
            unmodelled!("LINK_INTERFACE_LIBRARIES is not modelled");
        }
        if (imported || kind == TargetKind::InterfaceLibrary) && item.scope != b"INTERFACE" {
            fail!("{name} can link only with INTERFACE");
        }
        let with_keywords = !matches!(item.scope, b"" | b"LINK_INTERFACE_LIBRARIES");
        if *m.target_mut(index).keyword_links.get_or_insert(with_keywords) != with_keywords && m.policy(23) {
            fail!("{name} is linked both with and without PUBLIC, PRIVATE or INTERFACE");
        }
        let library = conditional(m, &item)?;
        if !matches!(item.scope, b"INTERFACE" | b"LINK_INTERFACE_LIBRARIES") {
            if is_remote && !m.policy(79) {
                fail!("{name} belongs to another directory, so linking to it needs policy CMP0079");
            }
            check_linkable(m, item.library);
            own.push(library);
        }
        if !item.scope.ends_with(b"PRIVATE") {
            interface.push(library);
        } else if kind == TargetKind::StaticLibrary
            || (kind == TargetKind::ObjectLibrary && m.version.at_least(3, 18))
        {
            let is_wrapped = is_target_name(&item.library) || has_expression(&item.library);
            interface.push(if is_wrapped {
                Val::new(m.arena.concat(&[b"$<LINK_ONLY:", &library, b">"]))
            } else {
                library
            });
        }
    }
    m.links_from_here = m.policy(79);
    let result = [(sym::LINK_LIBRARIES, own), (sym::INTERFACE_LINK_LIBRARIES, interface)]
        .into_iter()
        .try_for_each(|(property, mut list)| {
            list.retain(|library| !library.is_empty());
            m.write_property(Owner::Target(index), property, Write::AppendItems, m.arena.list(&list))
        });
    m.links_from_here = false;
    result
}

fn check_linkable<'a>(m: &mut Machine<'a>, library: Val<'a>) {
    let Some(named) = m.find_global_target(library) else { return };
    let target = m.outline(named.target);
    let exports = || is_on(&m.stored_property(Owner::Target(named.target), sym::ENABLE_EXPORTS));
    if matches!(target.kind, TargetKind::Utility | TargetKind::ModuleLibrary)
        || (target.kind == TargetKind::Executable && !exports())
    {
        m.error(
            format!("{library} is of type {}, which cannot be linked", target.kind.name()),
            "target_link_libraries",
        );
    }
}

fn link_libraries<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    for item in items(m, args)? {
        let library = conditional(m, &item)?;
        m.write_property(Owner::Directory(m.directory), sym::LINK_LIBRARIES, Write::AppendItems, library)?;
    }
    Ok(())
}

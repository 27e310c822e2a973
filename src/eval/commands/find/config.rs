//! The search for a package's config file.

use bstr::ByteSlice;

use super::files::width_suffix;
use super::package::Query;
use super::places::ignored;
use crate::eval::commands::list::sort_items;
use crate::eval::host::FileKind;
use crate::eval::machine::{Machine, Step};
use crate::eval::path;
use crate::eval::value::Val;

/// Config files that were looked at, with their versions.
pub type Considered<'a> = Vec<(&'a [u8], Val<'a>)>;

/// A config file that suits, with its version.
type Found<'a> = Option<(&'a [u8], Val<'a>)>;

/// The directories under a prefix, in order, a letter for each level: `N` starts with the
/// package's name, `C` is cmake in any letter case, `c` is cmake, and `L` is lib, share or their kin.
const LAYOUTS: [&str; 11] = ["", "C", "N", "NC", "NCN", "LcN", "LN", "LNC", "NLcN", "NLN", "NLNC"];

pub fn under_prefixes<'a>(
    m: &mut Machine<'a>,
    query: &Query<'a>,
    prefixes: &[&'a [u8]],
    considered: &mut Considered<'a>,
) -> Step<Found<'a>> {
    let architecture = m.text("CMAKE_LIBRARY_ARCHITECTURE");
    let mut libraries: Vec<Vec<u8>> = Vec::new();
    libraries.extend((!architecture.is_empty()).then(|| path::join(b"lib", &architecture)));
    libraries.extend(width_suffix(m).map(|suffix| [b"lib", suffix].concat()));
    libraries.extend([b"lib".to_vec(), b"share".to_vec()]);
    let (unwanted, unwanted_prefixes) = (ignored(m, "PATH"), ignored(m, "PREFIX_PATH"));
    for &prefix in prefixes {
        if m.world.kind(prefix) != Some(FileKind::Directory)
            || unwanted.iter().chain(&unwanted_prefixes).any(|other| other == prefix)
        {
            continue;
        }
        if m.version.at_least(4, 3) {
            check_for_package_descriptions(m, query, prefix, &libraries);
        }
        let has_deep_layout = m.version.at_least(3, 25);
        for layout in LAYOUTS.into_iter().filter(|layout| *layout != "NCN" || has_deep_layout) {
            for directory in expand(m, query, prefix, layout, &libraries) {
                for directory in query.places.with_suffixes(m, directory, true) {
                    if !unwanted.iter().any(|other| other == directory)
                        && let Some(found) = in_directory(m, query, directory, considered)?
                    {
                        return Ok(Some(found));
                    }
                }
            }
        }
    }
    Ok(None)
}

fn check_for_package_descriptions<'a>(
    m: &mut Machine<'a>,
    query: &Query<'a>,
    prefix: &'a [u8],
    libraries: &[Vec<u8>],
) {
    for layout in ["Np", "p", "Lp"] {
        for directory in expand(m, query, prefix, layout, libraries) {
            if !named_entries(m, query, directory).is_empty() {
                m.unknown(format!(
                    "{} may describe the package, and CPS files are not modelled",
                    directory.as_bstr()
                ));
            }
        }
    }
}

/// The existing directories that a layout stands for. `p` is cps.
fn expand<'a>(
    m: &mut Machine<'a>,
    query: &Query<'a>,
    prefix: &'a [u8],
    layout: &str,
    libraries: &[Vec<u8>],
) -> Vec<&'a [u8]> {
    layout.bytes().fold(vec![prefix], |parents, level| {
        let mut children = Vec::new();
        for parent in parents {
            let names = match level {
                b'N' => named_entries(m, query, parent),
                b'C' => vec![b"cmake".to_vec(), b"CMake".to_vec(), b"CMAKE".to_vec(), b"Cmake".to_vec()],
                b'c' => vec![b"cmake".to_vec()],
                b'p' => vec![b"cps".to_vec()],
                _ => libraries.to_vec(),
            };
            let paths = names.iter().map(|name| path::join(parent, name));
            let (arena, world) = (m.arena, &mut m.world);
            children.extend(
                paths
                    .filter(|child| world.kind(child) == Some(FileKind::Directory))
                    .map(|child| arena.copy(&child)),
            );
        }
        children
    })
}

/// The entries of a directory that start with one of the package's names, in the order tried.
fn named_entries<'a>(m: &mut Machine<'a>, query: &Query<'a>, directory: &[u8]) -> Vec<Vec<u8>> {
    let starts = |entry: &[u8], name: &Val| {
        entry.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name))
    };
    let mut entries =
        m.world.names_in_disk_order(directory, |entry| query.names.iter().any(|name| starts(entry, name)));
    if entries.len() > 1 {
        let newest_first = m.version.at_least(4, 2);
        let order = m
            .get("CMAKE_FIND_PACKAGE_SORT_ORDER")
            .map_or(if newest_first { &b"NATURAL"[..] } else { b"" }, |order| order.text);
        let descending =
            m.get("CMAKE_FIND_PACKAGE_SORT_DIRECTION").map_or(newest_first, |direction| direction.is("DEC"));
        if let b"NAME" | b"NATURAL" = order {
            sort_items(&mut entries, if order == b"NAME" { "STRING" } else { "NATURAL" }, false, descending);
        }
    }
    entries
}

pub fn in_directory<'a>(
    m: &mut Machine<'a>,
    query: &Query<'a>,
    directory: &[u8],
    considered: &mut Considered<'a>,
) -> Step<Found<'a>> {
    let default = query.names.iter().flat_map(|name| {
        [[name.text, b"Config.cmake"].concat(), [&name.to_ascii_lowercase()[..], b"-config.cmake"].concat()]
    });
    let names: Vec<_> = if query.configs.is_empty() {
        default.collect()
    } else {
        query.configs.iter().map(|name| name.to_vec()).collect()
    };
    for name in names {
        let file = path::join(directory, &name);
        if m.examine(&file) != Some(FileKind::File) {
            continue;
        }
        let file =
            if m.is_on("CMAKE_FIND_PACKAGE_RESOLVE_SYMLINKS") { m.world.real_path(&file) } else { file };
        let file = m.arena.copy(&path::collapse(b"/", &file));
        let (suits, version) = check_version(m, query, file)?;
        considered.push((file, if version.is_empty() { Val::word("unknown") } else { version }));
        if suits {
            return Ok(Some((file, version)));
        }
    }
    Ok(None)
}

/// Asks the version file beside a config file whether it suits, and which version it is.
fn check_version<'a>(m: &mut Machine<'a>, query: &Query<'a>, config: &[u8]) -> Step<(bool, Val<'a>)> {
    let stem = config.strip_suffix(b".cmake").unwrap_or(config);
    let files = [&b"-version.cmake"[..], b"Version.cmake"].map(|ending| [stem, ending].concat());
    let Some(file) = files.iter().find(|file| m.world.kind(file) == Some(FileKind::File)) else {
        return Ok((query.version.is_empty(), Val::EMPTY));
    };
    m.scoped(|m| {
        let answers = ["", "_UNSUITABLE", "_COMPATIBLE", "_EXACT"]
            .map(|ending| m.compose(&[b"PACKAGE_VERSION", ending.as_bytes()]));
        answers.iter().for_each(|name| m.bind(*name, Val::UNSET));
        m.bind("PACKAGE_FIND_NAME", query.name);
        for (ending, value) in query.version_settings() {
            m.bind(&format!("PACKAGE_FIND_{ending}"), m.arena.text(value));
        }
        m.include(file, true)?;
        let [_, unsuitable, compatible, exact] = answers.map(|name| m.is_on(name));
        Ok((
            !unsuitable && (exact || (compatible && !query.exact) || query.version.is_empty()),
            m.text(answers[0]),
        ))
    })
}

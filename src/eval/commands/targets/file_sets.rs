//! `target_sources(FILE_SET)`. A set lives in the properties that CMake shows for it.

use super::usage::rooted;
use crate::eval::commands::Keywords;
use crate::eval::commands::properties::{Owner, Write};
use crate::eval::machine::{Machine, Step, fail};
use crate::eval::project::{FileSet, TargetIndex};
use crate::eval::symbols::{is_identifier, sym};
use crate::eval::value::Val;
use crate::model::TargetKind;

/// Each type without its final S, as it starts the names of properties.
const STEMS: [&str; 3] = ["HEADER", "CXX_MODULE", "SOURCE"];

/// Whether a property lists a target's sets of one type.
pub fn is_list_of_sets(property: &[u8]) -> bool {
    let stem = property.strip_prefix(b"INTERFACE_").unwrap_or(property).strip_suffix(b"_SETS");
    stem.is_some_and(|stem| STEMS.iter().any(|known| known.as_bytes() == stem))
}

/// Whether a property holds the files or the base directories of a set.
pub fn is_content_of_set(property: &[u8]) -> bool {
    let rest = STEMS.iter().find_map(|stem| property.strip_prefix(stem.as_bytes()));
    let name = rest.and_then(|rest| rest.strip_prefix(b"_SET").or(rest.strip_prefix(b"_DIRS")));
    matches!(name, Some([] | [b'_', ..]))
}

pub fn add<'a>(m: &mut Machine<'a>, index: TargetIndex, scope: &[u8], args: &[Val<'a>]) -> Step {
    m.insist();
    if m.outline(index).kind == TargetKind::Utility {
        fail!("a utility cannot have file sets");
    }
    let scope = [scope != b"INTERFACE", scope != b"PRIVATE"];
    let stem_of = |ty: Val| STEMS.into_iter().find(|stem| ty.strip_suffix(b"S") == Some(stem.as_bytes()));
    for set in args.split(|arg| arg.is("FILE_SET")).skip(1) {
        let options = Keywords::new(set, &["TYPE", "BASE_DIRS", "FILES"]);
        let &[name] = options.leading else { fail!("FILE_SET needs one name") };
        if stem_of(name).is_none() && !(is_identifier(&name) && matches!(name[0], b'a'..=b'z' | b'0'..=b'9'))
        {
            fail!("\"{name}\" is not valid as the name of a file set");
        }
        let known = m.target(index).file_sets.iter().find(|set| set.name == name.text);
        let known = known.map(|set| (set.stem, [set.own, set.shared]));
        let stem = options.one("TYPE").map_or(known.map(|known| known.0).or(stem_of(name)), stem_of);
        let Some(stem) = stem.filter(|stem| known.is_none_or(|known| known == (*stem, scope))) else {
            fail!("the file set {name} needs a known TYPE, and keeps its first type and scope")
        };
        for (prefix, _) in
            ["", "INTERFACE_"].into_iter().zip(scope).filter(|(_, applies)| *applies && known.is_none())
        {
            append(m, index, &format!("{prefix}{stem}_SETS"), name);
        }
        let paths = |keyword| {
            let paths = options.all(keyword).flat_map(|list| m.arena.items(list)).map(|path| rooted(m, path));
            m.arena.list(&paths.collect::<Vec<_>>())
        };
        let (files, mut directories) = (paths("FILES"), paths("BASE_DIRS"));
        if directories.is_empty() && known.is_none() {
            directories = Val::new(m.source_dir());
        }
        let set = FileSet { name: name.text, stem, own: scope[0], shared: scope[1], files, site: m.here() };
        m.target_mut(index).file_sets.push(set);
        for (part, list) in [("SET", files), ("DIRS", directories)] {
            let short = stem_of(name).map(|_| format!("{stem}_{part}"));
            for property in short.into_iter().chain([format!("{stem}_{part}_{name}")]) {
                append(m, index, &property, list);
            }
        }
        let includes = [sym::INCLUDE_DIRECTORIES, sym::INTERFACE_INCLUDE_DIRECTORIES].into_iter().zip(scope);
        for (property, _) in includes.filter(|(_, applies)| *applies && stem == "HEADER") {
            for directory in m.arena.items(directories) {
                let item = Val::new(m.arena.concat(&[b"$<BUILD_INTERFACE:", &directory, b">"]));
                m.write_property(Owner::Target(index), property, Write::AppendItems, item)?;
            }
        }
    }
    Ok(())
}

/// Writes a property that `set_property` may not.
fn append<'a>(m: &mut Machine<'a>, index: TargetIndex, property: &str, items: Val<'a>) {
    let property = m.symbol(property);
    let old = m.target(index).properties.get(property).unwrap_or(Val::EMPTY);
    let new = if items.is_empty() { old } else { m.arena.append_items(old, items) };
    m.target_mut(index).properties.set(property, new);
}

//! `target_sources(FILE_SET)`. A set lives in the properties that CMake shows for it.

use super::usage::rooted;
use crate::eval::commands::Keywords;
use crate::eval::commands::properties::{Owner, Write};
use crate::eval::list::find_item;
use crate::eval::machine::{Machine, Step, fail};
use crate::eval::project::TargetIndex;
use crate::eval::symbols::is_identifier;
use crate::eval::value::Val;
use crate::model::TargetKind;

/// Each type without its final S, as it starts the names of properties.
const STEMS: [&str; 3] = ["HEADER", "CXX_MODULE", "SOURCE"];

/// Whether a property lists a target's sets of one type.
pub fn is_list_of_sets(property: &[u8]) -> bool {
    let stem = property.strip_prefix(b"INTERFACE_").unwrap_or(property).strip_suffix(b"_SETS");
    stem.is_some_and(|stem| STEMS.iter().any(|known| known.as_bytes() == stem))
}

/// The sets that a target's users get.
pub fn interface_sets<'a>(m: &mut Machine<'a>, index: TargetIndex) -> Vec<Val<'a>> {
    let lists =
        STEMS.map(|stem| m.target_property(index, &format!("INTERFACE_{stem}_SETS")).unwrap_or_default());
    lists.into_iter().flat_map(|list| m.arena.items(list)).collect()
}

/// The type's stem, and whether the target itself and its users get the set.
fn existing<'a>(m: &mut Machine<'a>, index: TargetIndex, name: Val<'a>) -> Option<(&'static str, [bool; 2])> {
    let mut scopes = STEMS.into_iter().map(|stem| {
        let lists =
            ["", "INTERFACE_"].map(|prefix| m.target_property(index, &format!("{prefix}{stem}_SETS")));
        (stem, lists.map(|list| list.is_some_and(|list| find_item(&list, &name).is_some())))
    });
    scopes.find(|(_, scope)| scope.contains(&true))
}

pub fn add<'a>(m: &mut Machine<'a>, index: TargetIndex, scope: &[u8], args: &[Val<'a>]) -> Step {
    m.insist();
    if m.project.targets[index].kind == TargetKind::Utility {
        fail!("a utility cannot have file sets");
    }
    let (owner, scope) = (Owner::Target(index), [scope != b"INTERFACE", scope != b"PRIVATE"]);
    let stem_of = |ty: Val| STEMS.into_iter().find(|stem| ty.strip_suffix(b"S") == Some(stem.as_bytes()));
    for set in args.split(|arg| arg.is("FILE_SET")).skip(1) {
        let options = Keywords::new(set, &["TYPE", "BASE_DIRS", "FILES"]);
        let &[name] = options.leading else { fail!("FILE_SET needs one name") };
        if stem_of(name).is_none() && !(is_identifier(&name) && matches!(name[0], b'a'..=b'z' | b'0'..=b'9'))
        {
            fail!("\"{name}\" is not valid as the name of a file set");
        }
        let known = existing(m, index, name);
        let stem = options.one("TYPE").map_or(known.map(|known| known.0).or(stem_of(name)), stem_of);
        let Some(stem) = stem.filter(|stem| known.is_none_or(|known| known == (*stem, scope))) else {
            fail!("the file set {name} needs a known TYPE, and keeps its first type and scope")
        };
        for (prefix, _) in
            ["", "INTERFACE_"].into_iter().zip(scope).filter(|(_, applies)| *applies && known.is_none())
        {
            let sets = m.symbol(&format!("{prefix}{stem}_SETS"));
            let properties = &mut m.project.targets[index].properties;
            properties.set(sets, m.arena.append_items(properties.raw(sets), name));
        }
        let paths = |keyword| {
            let paths = options.all(keyword).flat_map(|list| m.arena.items(list)).map(|path| rooted(m, path));
            m.arena.list(&paths.collect::<Vec<_>>())
        };
        let (files, mut directories) = (paths("FILES"), paths("BASE_DIRS"));
        if directories.is_empty() && known.is_none() {
            directories = Val::new(m.source_dir());
        }
        let (ty, site) = (m.arena.text(format!("{stem}S")), m.here());
        m.project.targets[index].file_sets.push((ty, scope[0], files, site));
        for (part, list) in [("SET", files), ("DIRS", directories)] {
            let short = stem_of(name).map(|_| format!("{stem}_{part}"));
            for property in short.into_iter().chain([format!("{stem}_{part}_{name}")]) {
                let property = m.symbol(&property);
                m.write_property(owner, property, Write::AppendItems, list)?;
            }
        }
    }
    Ok(())
}

//! The global properties that CMake computes, and the properties of cache entries.

use bstr::ByteSlice;

use crate::eval::machine::{Machine, Mode, Step, fail};
use crate::eval::symbols::Sym;
use crate::eval::value::Val;
use crate::model::{EntryType, is_on};

pub fn computed<'a>(m: &mut Machine<'a>, name: Sym) -> Option<Val<'a>> {
    let flag = |holds| Val::word(if holds { "1" } else { "0" });
    Some(match m.memory.symbols.name(name) {
        b"CMAKE_ROLE" => Val::word(if m.mode == Mode::Script { "SCRIPT" } else { "PROJECT" }),
        b"IN_TRY_COMPILE" => flag(false),
        b"GENERATOR_IS_MULTI_CONFIG" => flag(m.is_multi_config()),
        b"ENABLED_LANGUAGES" => {
            let mut languages = m.common().languages.clone();
            languages.sort_unstable();
            Val::new(m.arena.join(&languages, b";"))
        }
        b"CACHE_VARIABLES" => sorted_names(m, m.entry_names()),
        b"COMMANDS" => sorted_names(m, m.command_names().map(|(name, _)| name)),
        b"COMPONENTS" => Val::EMPTY.with_flow(m.unknown("the global property COMPONENTS is not modelled")),
        text if text.starts_with(b"CMAKE_") && text.ends_with(b"_KNOWN_FEATURES") => {
            let name = m.name(name);
            crate::eval::commands::outside::known_features(m, &name)
        }
        _ => return None,
    })
}

pub fn sorted_names<'a>(m: &Machine<'a>, names: impl Iterator<Item = Sym>) -> Val<'a> {
    let mut names: Vec<_> = names.map(|name| m.memory.symbols.name(name)).collect();
    names.sort_unstable();
    Val::new(m.arena.join(&names, b";"))
}

impl Machine<'_> {
    pub fn is_multi_config(&self) -> bool {
        let generator = self.find_symbol(b"CMAKE_GENERATOR").and_then(|name| self.entry(name));
        let is_multi = |name: &[u8]| {
            name == b"Ninja Multi-Config" || name == b"Xcode" || name.starts_with(b"Visual Studio")
        };
        generator.is_some_and(|entry| is_multi(&entry.value))
    }
}

pub fn of_entry<'a>(m: &mut Machine<'a>, name: Sym, property: Sym) -> Val<'a> {
    let Some(entry) = m.entry(name).copied().filter(|entry| entry.exists()) else {
        return m.entry(name).map_or(Val::UNSET, |entry| entry.value);
    };
    let value = match m.memory.symbols.name(property) {
        b"VALUE" => {
            let value = m.read_cache(name);
            return value.with_text(value.text);
        }
        b"TYPE" => Val::word(entry.ty.name()),
        b"HELPSTRING" => Val::new(entry.help),
        b"STRINGS" => entry.strings.unwrap_or(Val::UNSET),
        b"ADVANCED" => {
            entry.advanced.map_or(Val::UNSET, |advanced| Val::word(if advanced { "1" } else { "0" }))
        }
        _ => Val::UNSET,
    };
    value.with_flow(entry.value.flow.doubt())
}

pub fn store_in_entry<'a>(m: &mut Machine<'a>, name: Sym, property: Sym, value: Val<'a>) -> Step {
    if !m.entry(name).is_some_and(|entry| entry.exists()) {
        fail!("there is no cache entry {}", m.name(name));
    }
    match m.name(property).text {
        b"VALUE" => {
            let ty = m.entry_mut(name).ty;
            m.note_declaration(name, ty, value, true);
            m.entry_mut(name).value = value.with_text(value.text);
            return Ok(());
        }
        b"HELPSTRING" => m.entry_mut(name).help = value.text,
        b"STRINGS" => m.entry_mut(name).strings = value.if_set(),
        b"ADVANCED" if is_on(&value) || crate::model::is_off(&value) => {
            m.entry_mut(name).advanced = value.if_set().map(|value| is_on(&value))
        }
        b"TYPE" if let Some(ty) = EntryType::from_name(&value) => m.entry_mut(name).ty = ty,
        other => fail!("a cache entry cannot have \"{value}\" as its {}", other.as_bstr()),
    }
    m.taint(value.flow);
    Ok(())
}

//! The cache during an evaluation.

use bstr::ByteSlice;

use super::{Machine, Name};
use crate::eval::path;
use crate::eval::symbols::Sym;
use crate::eval::value::Val;
use crate::model::{EntryType, is_off};

#[derive(Clone, Copy, PartialEq)]
pub struct CacheEntry<'a> {
    pub name: Sym,
    pub ty: EntryType,
    /// [`Val::UNSET`] once removed, or if only `mark_as_advanced` has named it.
    pub value: Val<'a>,
    pub help: &'a [u8],
    pub advanced: Option<bool>,
    pub strings: Option<Val<'a>>,
}

impl CacheEntry<'_> {
    pub fn is_shown(&self) -> bool {
        !matches!(self.ty, EntryType::Internal | EntryType::Static)
    }

    /// Whether a declaration leaves it alone.
    pub fn is_typed(&self) -> bool {
        self.ty != EntryType::Uninitialized
    }

    /// Whether CMake would find an entry, even one without a value.
    pub fn exists(&self) -> bool {
        self.value.if_set().is_some() || self.advanced.is_some()
    }
}

impl<'a> Machine<'a> {
    #[inline]
    pub fn entry(&self, name: Sym) -> Option<&CacheEntry<'a>> {
        self.cache.get((self.cell(name).entry as usize).wrapping_sub(1))
    }

    pub fn entry_names(&self) -> impl Iterator<Item = Sym> {
        self.journal.spoil();
        self.cache.iter().filter(|entry| entry.exists()).map(|entry| entry.name)
    }

    /// The entry, made without a value if there is none.
    pub fn entry_mut(&mut self, name: Sym) -> &mut CacheEntry<'a> {
        self.journal.note_entry_change(name);
        if self.cell(name).entry == 0 {
            let ty = EntryType::Uninitialized;
            self.cache.push(CacheEntry {
                name,
                ty,
                value: Val::UNSET,
                help: b"",
                advanced: None,
                strings: None,
            });
            self.variables.cells[name.index()].entry = self.cache.len() as u32;
        }
        &mut self.cache[self.variables.cells[name.index()].entry as usize - 1]
    }

    /// Stores an entry whatever is there, keeping its properties and any normal variable.
    pub fn store_entry(&mut self, name: impl Name, ty: EntryType, value: Val<'a>, help: &'a [u8]) {
        let name = name.destination(self);
        let mut value = value.with_flow(self.flows.join(value.flow, self.context.doubt));
        if ty.is_path() && !value.is_empty() {
            let paths: Vec<_> = self.arena.items(value).map(|item| self.tidy_path(&item)).collect();
            value = value.with_text(self.arena.join(&paths, b";"));
        }
        let entry = self.entry_mut(name);
        (entry.ty, entry.value, entry.help) = (ty, value, help);
    }

    /// The last step of `set(CACHE)`, `option` and `find_*`. Unless forced, a value that the user
    /// gave without a type wins.
    pub fn define_entry(
        &mut self,
        name: Sym,
        ty: EntryType,
        mut value: Val<'a>,
        help: &'a [u8],
        force: bool,
    ) {
        let untyped =
            self.entry(name).filter(|entry| !entry.is_typed()).and_then(|entry| entry.value.if_set());
        if let Some(given) = untyped {
            value = if force { value } else { given };
            if ty.is_path() {
                let base = self.working_dir();
                let absolute = |item: Val<'a>| match is_off(&item) {
                    true => item.text,
                    false => self.arena.keep(path::collapse(base, item.text)),
                };
                let paths: Vec<_> = self.arena.items(value).map(absolute).collect();
                value = value.with_text(self.arena.join(&paths, b";"));
            }
        }
        self.store_entry(name, ty, value, help);
        if !self.policy(126) && self.normal(name).is_some() {
            self.write(name, Val::UNSET.with_flow(self.context.doubt));
        }
    }

    pub fn remove_entry(&mut self, name: Sym) {
        if self.entry(name).is_some() {
            let (doubt, entry) = (self.context.doubt, self.entry_mut(name));
            let was_shown = entry.is_shown();
            (entry.ty, entry.advanced, entry.strings) = (EntryType::Uninitialized, None, None);
            entry.value = Val::UNSET.with_flow(doubt);
            if was_shown {
                self.taint(doubt);
            }
        }
    }

    /// A path with forward slashes and a leading `~` expanded.
    pub fn tidy_path(&mut self, given: &[u8]) -> Vec<u8> {
        let tidy = path::unix_slashes(given);
        let home = (tidy == b"~" || tidy.starts_with(b"~/")).then(|| self.env(b"HOME")).flatten();
        home.map(|home| [home.trim_end_with(|c| c == '/'), &tidy[1..]].concat()).unwrap_or(tidy)
    }
}

//! Places in the code, and the calls that led to them.

use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::Machine;
use crate::eval::table::Table;
use crate::model::{Backtrace, Location, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub file: u32,
    pub line: u32,
}

impl Place {
    pub const NOWHERE: Self = Self { file: u32::MAX, line: 0 };
}

/// A place with the calls that led to it. The default is no place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Link {
    place: Place,
    caller: Site,
    in_call: bool,
}

struct File {
    path: Arc<Path>,
    is_standard: bool,
}

#[derive(Default)]
pub struct Places {
    files: Vec<File>,
    numbers: FxHashMap<Value, u32>,
    sites: Table<Link>,
}

impl Places {
    pub fn size(&self) -> usize {
        self.sites.size() + 400 * self.files.len()
    }

    fn file(&self, place: Place) -> Option<&File> {
        self.files.get(place.file as usize)
    }
}

impl Machine<'_> {
    pub(super) fn add_file(&mut self, path: &[u8]) -> u32 {
        let is_standard = self.is_standard_module(path);
        let Places { files, numbers, .. } = &mut self.memory.places;
        numbers.get(path).copied().unwrap_or_else(|| {
            numbers.insert(path.into(), files.len() as u32);
            files.push(File { path: path.to_path_lossy().into(), is_standard });
            files.len() as u32 - 1
        })
    }

    /// The path of the file that holds the running command.
    pub fn current_file(&self) -> &[u8] {
        self.memory.places.file(self.place).map_or(b"", |file| file.path.as_os_str().as_encoded_bytes())
    }

    /// Whether the running command is in one of CMake's own modules.
    pub fn is_in_standard_module(&self) -> bool {
        self.memory.places.file(self.place).is_some_and(|file| file.is_standard)
    }

    /// The running command.
    #[inline]
    pub fn here(&mut self) -> Site {
        let link = Link { place: self.place, caller: self.frame.caller, in_call: self.frame.is_call };
        Site(self.memory.places.sites.number(link))
    }

    fn chain(&self, site: Site) -> impl Iterator<Item = Link> {
        let sites = &self.memory.places.sites;
        std::iter::successors(sites.get(site.0), |inner| sites.get(inner.caller.0))
    }

    /// A site's own place, then those of its callers.
    pub fn places(&self, site: Site) -> impl Iterator<Item = Place> {
        self.chain(site).map(|link| link.place)
    }

    /// The innermost of a site's places that is not in a function or macro.
    pub fn outermost_call(&self, site: Site) -> Option<Place> {
        self.chain(site).find(|link| !link.in_call).map(|link| link.place)
    }

    /// The innermost place outside CMake's own modules, which is the one that a user can act on.
    pub fn blamed_place(&self) -> Place {
        let is_own = |place: &Place| self.memory.places.file(*place).is_some_and(|file| !file.is_standard);
        std::iter::once(self.place).chain(self.places(self.frame.caller)).find(is_own).unwrap_or(self.place)
    }

    pub fn location(&self, place: Place) -> Option<Location> {
        Some(Location { file: self.memory.places.file(place)?.path.clone(), line: place.line })
    }

    pub fn backtrace(&self, site: Site) -> Backtrace {
        Backtrace(self.places(site).filter_map(|place| self.location(place)).collect())
    }
}

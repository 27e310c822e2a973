//! What callers work out from lists of names, kept for as long as those lists stay the same.

use super::{DirectoryId, FileKind, Files};
use crate::model::Value;

/// What a result was worked out from.
#[derive(Default)]
pub struct Basis {
    /// The directory that all the lists lie under.
    root: Value,
    /// Each with its version. The root comes first, unless it is missing.
    lists: Vec<(DirectoryId, u64)>,
    /// Links, which may come to lead elsewhere while no list changes.
    links: Vec<(Value, Option<FileKind>)>,
}

impl Basis {
    pub fn new(root: &[u8]) -> Self {
        Self { root: root.into(), ..Self::default() }
    }

    /// Every directory between the root and this one must have been added.
    pub fn add_list(&mut self, files: &mut Files, directory: &[u8]) {
        self.lists.extend(files.directory(directory, 0).map(|id| (id, files.directories[id].version)));
    }

    /// What a link leads to.
    pub fn follow(&mut self, files: &mut Files, link: &[u8]) -> Option<FileKind> {
        let kind = files.kind(link);
        self.links.push((link.into(), kind));
        kind
    }

    fn holds(&self, files: &mut Files) -> bool {
        let root = files.directory(&self.root, 0);
        let is_same = |&(id, version): &(DirectoryId, u64)| files.directories[id].version == version;
        root == self.lists.first().map(|(id, _)| *id)
            && self.lists.iter().all(is_same)
            && (!files.has_unknowns() || root.is_some_and(|root| !files.is_under_marks(root)))
            && self.lists.iter().all(|(id, _)| !files.directories[*id].has_marks)
            && self.links.iter().all(|(link, kind)| files.kind(link) == *kind)
    }
}

impl Files {
    /// What was kept under this key, by this evaluation or an earlier one, if it still holds.
    pub fn recall(&mut self, key: &[u8]) -> Option<Value> {
        let derived = std::mem::take(&mut self.derived);
        let value = derived.get(key).filter(|(_, basis)| basis.holds(self)).map(|(value, basis)| {
            basis.lists.iter().for_each(|(id, _)| self.see_list(*id));
            value.clone()
        });
        self.derived = derived;
        value
    }

    pub fn keep(&mut self, key: &[u8], value: Value, basis: Basis) {
        self.derived_bytes += value.len();
        let old = self.derived.insert(key.into(), (value, basis));
        self.derived_bytes -= old.map_or(0, |(value, _)| value.len());
    }
}

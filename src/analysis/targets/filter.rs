//! Which targets and edges a view shows.

use std::collections::BTreeSet;

use super::Index;
use crate::model::{TargetId, TargetKind};

/// The default shows everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// Words that a listed target's name or alias must all contain. Neighbours need not match.
    pub query: String,
    /// The types of the targets to list; empty for all. Neighbours may be of any type.
    pub kinds: BTreeSet<TargetKind>,
    pub hide_tests: bool,
    pub hide_utilities: bool,
    /// Imported targets, and the libraries and flags that are no targets at all.
    pub hide_imported: bool,
    /// Edges that only order the build.
    pub hide_order: bool,
}

impl Filter {
    /// Whether the target may appear at all.
    pub fn shows(&self, index: &Index, id: TargetId) -> bool {
        let target = &index.graph()[id];
        !(self.hide_tests && index.is_test(id)
            || self.hide_utilities && target.kind == TargetKind::Utility
            || self.hide_imported && target.imported)
    }

    pub(super) fn lists(&self, kind: TargetKind) -> bool {
        self.kinds.is_empty() || self.kinds.contains(&kind)
    }
}

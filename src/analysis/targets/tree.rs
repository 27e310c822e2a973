//! The graph as the rows of a folding tree.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashSet, FxHasher};

use super::{Direction, Filter, Index, Neighbour};
use crate::model::{EdgeKind, Location, TargetId};

/// What the user has folded and filtered. It holds names only, so it outlives any one graph.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub direction: Direction,
    pub by_directory: bool,
    pub filter: Filter,
    open: FxHashSet<RowKey>,
}

/// Stands for the names on the way to a row, so the same row has it in the next graph too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RowKey(u64);

impl RowKey {
    fn child(self, name: impl Hash) -> Self {
        let mut hasher = FxHasher::default();
        (self.0, name).hash(&mut hasher);
        Self(hasher.finish())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub key: RowKey,
    pub depth: usize,
    pub name: Arc<str>,
    pub node: Node,
    /// The edges between it and the row above it in the tree.
    pub edges: Vec<(EdgeKind, Option<Location>)>,
    pub fold: Fold,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    /// With the number of listed targets in and below it.
    Directory(usize),
    Target(TargetId),
    /// A library name, path or flag.
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Leaf,
    Closed,
    Open,
    /// The target is its own ancestor here.
    Cycle,
    /// Its children are listed further up. Only in [`unfolded`] trees.
    Repeated,
}

impl Tree {
    pub fn set_open(&mut self, key: RowKey, open: bool) {
        if open {
            self.open.insert(key);
        } else {
            self.open.remove(&key);
        }
    }

    pub fn close_all(&mut self) {
        self.open.clear();
    }

    /// The visible rows. While there is a query, every directory is open.
    pub fn rows(&self, index: &Index) -> Vec<Row> {
        let targets = index.targets(&self.filter);
        let mut rows = Vec::with_capacity(targets.len());
        let mut top = Folder::default();
        for id in targets {
            let path = if self.by_directory { index.directory(id) } else { "".as_ref() };
            let mut folder = &mut top;
            for part in path {
                folder = folder.folders.entry(part).or_default();
                folder.total += 1;
            }
            folder.targets.push(id);
        }
        self.add_folder(index, &top, RowKey::default(), 0, &mut rows);
        rows
    }

    fn add_folder(&self, index: &Index, folder: &Folder, key: RowKey, depth: usize, rows: &mut Vec<Row>) {
        for (&name, mut inner) in &folder.folders {
            // A chain of directories with nothing else in them makes one row.
            let mut path = PathBuf::from(name);
            while let (1, 0, Some((name, only))) =
                (inner.folders.len(), inner.targets.len(), inner.folders.first_key_value())
            {
                path.push(name);
                inner = only;
            }
            let key = key.child(&path);
            let open = self.open.contains(&key) || !self.filter.query.is_empty();
            let (name, fold) = (path.to_string_lossy().into(), if open { Fold::Open } else { Fold::Closed });
            rows.push(Row { key, depth, name, node: Node::Directory(inner.total), edges: Vec::new(), fold });
            if open {
                self.add_folder(index, inner, key, depth + 1, rows);
            }
        }
        let walk = Walk { index, direction: self.direction, filter: &self.filter };
        for &id in &folder.targets {
            let fold = |key, _, _| if self.open.contains(&key) { Fold::Open } else { Fold::Closed };
            walk.add(id, key, depth, fold, rows);
        }
    }
}

/// The rows of `roots` and all below them, down to `max_depth`. Each target is opened only once.
pub fn unfolded(
    index: &Index,
    roots: &[TargetId],
    direction: Direction,
    filter: &Filter,
    max_depth: usize,
) -> Vec<Row> {
    let (mut rows, mut opened) = (Vec::new(), FxHashSet::default());
    for &root in roots {
        let fold = |_, id, depth| match () {
            _ if depth >= max_depth => Fold::Closed,
            // With a limit, a target opened further down has shown less than it can here.
            _ if opened.insert((id, if max_depth == usize::MAX { 0 } else { depth })) => Fold::Open,
            _ => Fold::Repeated,
        };
        Walk { index, direction, filter }.add(root, RowKey::default(), 0, fold, &mut rows);
    }
    rows
}

#[derive(Default)]
struct Folder<'a> {
    folders: BTreeMap<&'a OsStr, Folder<'a>>,
    targets: Vec<TargetId>,
    total: usize,
}

struct Walk<'a> {
    index: &'a Index,
    direction: Direction,
    filter: &'a Filter,
}

impl Walk<'_> {
    /// Adds a target's row and those below it. It keeps its own stack, as chains can be very long.
    fn add(
        &self,
        root: TargetId,
        parent: RowKey,
        root_depth: usize,
        mut fold: impl FnMut(RowKey, TargetId, usize) -> Fold,
        rows: &mut Vec<Row>,
    ) {
        let root =
            Neighbour { name: self.index.graph()[root].name.clone(), target: Some(root), edges: Vec::new() };
        let mut pending = vec![(root, parent, root_depth)];
        let (mut ancestors, mut above) = (Vec::new(), FxHashSet::default());
        while let Some((Neighbour { name, target, edges }, parent, depth)) = pending.pop() {
            for left in ancestors.drain(depth - root_depth..) {
                above.remove(&left);
            }
            let key = parent.child(&name);
            let fold = match target {
                Some(id) if above.contains(&id) => Fold::Cycle,
                Some(id) if self.index.has_neighbours(id, self.direction, self.filter) => {
                    fold(key, id, depth)
                }
                _ => Fold::Leaf,
            };
            if let (Fold::Open, Some(id)) = (fold, target) {
                ancestors.push(id);
                above.insert(id);
                let children = self.index.neighbours(id, self.direction, self.filter);
                pending.extend(children.into_iter().rev().map(|child| (child, key, depth + 1)));
            }
            rows.push(Row { key, depth, name, node: target.map_or(Node::Text, Node::Target), edges, fold });
        }
    }
}

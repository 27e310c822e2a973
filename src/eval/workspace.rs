//! What one evaluation leaves for the next. None of it can change a result.

use std::ops::{Deref, DerefMut};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use bumpalo::Bump;

use super::base::Base;
use super::host::Files;
use super::machine::Memory;
use crate::model::Cancel;

/// The arena starts with room for the largest projects, since growing by steps would leave twice the
/// memory in use. Only the pages that are written cost anything.
const ARENA_SIZE: usize = 128 << 20;

pub struct Workspace {
    pub memory: Memory,
    pub bump: Bump,
    pub files: Option<Files>,
    /// It holds only for this memory and these files.
    pub base: Option<Base>,
}

impl Workspace {
    /// The files without the last evaluation's writes, unless the disk has been looked at anew.
    pub fn take_files(&mut self) -> Option<Files> {
        let files = self.files.take().and_then(Files::cleared);
        self.base.take_if(|_| files.is_none());
        files
    }

    /// Drops the base and gives an arena for the next. Pages that are in use already serve again.
    pub fn take_bump(&mut self) -> Bump {
        match self.base.take() {
            Some(base) => base.into_bump(),
            None => std::mem::replace(&mut self.bump, Bump::with_capacity(ARENA_SIZE)),
        }
    }
}

#[derive(Default)]
pub struct Workspaces {
    pool: Mutex<Pool>,
    returned: Condvar,
}

#[derive(Default)]
struct Pool {
    idle: Vec<Workspace>,
    /// For each lease by its number, how its evaluation is cancelled.
    leased: Vec<(u64, Cancel)>,
    leases: u64,
}

pub struct Lease<'w> {
    owner: &'w Workspaces,
    number: u64,
    /// `None` only while it is being returned.
    workspace: Option<Workspace>,
}

impl Workspaces {
    /// Waits for a cancelled evaluation to end rather than go without its base, or make a workspace,
    /// which is slow to fill and large.
    pub fn lease(&self, cancel: &Cancel) -> Lease<'_> {
        let must_wait = |pool: &mut Pool| {
            pool.idle.iter().all(|it| it.base.is_none())
                && pool.leased.iter().any(|(_, it)| it.is_cancelled())
        };
        let mut pool =
            self.returned.wait_while(self.pool(), must_wait).unwrap_or_else(PoisonError::into_inner);
        pool.idle.sort_by_key(|workspace| workspace.base.is_some());
        let workspace = pool.idle.pop().unwrap_or_else(|| Workspace {
            memory: Memory::default(),
            bump: Bump::with_capacity(ARENA_SIZE),
            files: None,
            base: None,
        });
        pool.leases += 1;
        let number = pool.leases;
        pool.leased.push((number, cancel.clone()));
        Lease { owner: self, number, workspace: Some(workspace) }
    }

    /// Whether an evaluation is running that is still wanted.
    pub fn are_busy(&self) -> bool {
        self.pool().leased.iter().any(|(_, cancel)| !cancel.is_cancelled())
    }

    fn pool(&self) -> MutexGuard<'_, Pool> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let is_worth_keeping = |workspace: &mut Workspace| {
            workspace.base.take_if(|base| base.size() > 4 * ARENA_SIZE);
            let is_bloated =
                workspace.memory.is_bloated() || workspace.bump.allocated_bytes() > 3 * ARENA_SIZE;
            !is_bloated && !std::thread::panicking()
        };
        let kept = self.workspace.take_if(is_worth_keeping);
        let mut pool = self.owner.pool();
        pool.leased.retain(|(number, _)| *number != self.number);
        pool.idle.extend(kept);
        self.owner.returned.notify_all();
    }
}

impl Deref for Lease<'_> {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        self.workspace.as_ref().expect("a lease has its workspace")
    }
}

impl DerefMut for Lease<'_> {
    fn deref_mut(&mut self) -> &mut Workspace {
        self.workspace.as_mut().expect("a lease has its workspace")
    }
}

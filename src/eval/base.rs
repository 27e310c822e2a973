//! A recorded evaluation, together with all that its values point into.

use bumpalo::Bump;
use rustc_hash::FxHashSet;

use super::arena::bytes_in_use;
use super::machine::{Code, Recording};
use crate::cmake::Cmake;
use crate::model::Request;

/// A base serves an evaluation well if that has to run no more than one in this many of its steps.
const WELL_SERVED: usize = 3;

pub struct Storage {
    pub bump: Bump,
    pub code: Code,
    pub cmake: Cmake,
    pub request: Request,
}

self_cell::self_cell!(
    pub struct Recorded {
        owner: Storage,
        #[covariant]
        dependent: Recording,
    }
);

pub struct Base {
    recorded: Recorded,
    /// How many steps the recorded evaluation took; `None` if it was cut short.
    steps: Option<usize>,
    /// The digests of the requests that it has served well.
    served: FxHashSet<u64>,
}

impl Base {
    pub fn new(recorded: Recorded, steps: Option<usize>) -> Self {
        Self { recorded, steps, served: FxHashSet::default() }
    }

    /// The journal holds all that code can learn of a request but these parts.
    pub fn recording_for(&self, request: &Request) -> Option<&Recording<'_>> {
        let Request { source_dir, build_dir, warning_flags, cache: _, environment: _ } =
            &self.recorded.borrow_owner().request;
        ((source_dir, build_dir, warning_flags)
            == (&request.source_dir, &request.build_dir, &request.warning_flags))
            .then(|| self.recorded.borrow_dependent())
    }

    pub fn note_use(&mut self, request: &Request, steps_run: usize) {
        if self.steps.is_some_and(|steps| steps_run * WELL_SERVED <= steps) {
            self.served.insert(digest(request));
        }
    }

    /// Whether recording this request in its place would gain little for those near it.
    pub fn serves(&self, request: &Request) -> bool {
        self.steps.is_some()
            && (self.recorded.borrow_owner().request == *request || self.served.contains(&digest(request)))
    }

    pub fn into_bump(self) -> Bump {
        let mut bump = self.recorded.into_owner().bump;
        bump.reset();
        bump
    }

    pub fn size(&self) -> usize {
        bytes_in_use(&self.recorded.borrow_owner().bump) + self.recorded.borrow_dependent().size()
    }
}

fn digest(request: &Request) -> u64 {
    std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, request)
}

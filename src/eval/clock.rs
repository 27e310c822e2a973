//! Tells whether something has been touched since a directory began.
//!
//! Time is counted in directories. Whatever code can read carries the stamp of its last read or write, so a
//! directory depends on just those reads whose earlier stamp is from before its start.

use super::project::DirectoryId;

/// The directory that had last been started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp(u32);

impl Stamp {
    pub const fn start_of(directory: DirectoryId) -> Self {
        Self(directory as u32)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Clock {
    /// The start of the directory that is being recorded. No stamp is before that of the top one,
    /// which therefore stands for none.
    start: Stamp,
    now: Stamp,
}

impl Clock {
    /// For a directory that is about to start.
    pub fn watching(directory: DirectoryId) -> Self {
        Self { start: Stamp::start_of(directory), now: Stamp::start_of(directory) }
    }

    /// For going back from the directory of this clock to that of `outer`.
    pub fn back_to(self, outer: Self) -> Self {
        if self.is_watching() { Self { start: outer.start, ..self } } else { self }
    }

    pub fn stop(&mut self) {
        self.start = Stamp::default();
    }

    #[inline]
    pub fn is_watching(self) -> bool {
        self.start != Stamp::default()
    }

    #[inline]
    pub fn now(self) -> Stamp {
        self.now
    }

    /// Whether touching something with this stamp is the watched directory's first touch of it.
    #[inline]
    pub fn is_first(self, stamp: Stamp) -> bool {
        stamp < self.start
    }
}

//! An exclusive lock on a directory, which writes nothing and ends with its holder.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::model::Cancel;

#[derive(Debug)]
pub struct DirLock(pub(super) File);

impl DirLock {
    /// Locks a directory that exists. `None` if someone else holds it.
    pub fn try_acquire(directory: &Path) -> Result<Option<Self>> {
        let context = || format!("cannot lock {}", directory.display());
        let file = File::open(directory).with_context(context)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).with_context(context),
        }
    }

    /// Waits for the lock, and calls `on_wait` once if it has to. Cancelling gives the error `Cancelled`.
    pub fn acquire(directory: &Path, cancel: &Cancel, on_wait: impl FnOnce()) -> Result<Self> {
        let mut on_wait = Some(on_wait);
        loop {
            if let Some(lock) = Self::try_acquire(directory)? {
                return Ok(lock);
            }
            if let Some(notify) = on_wait.take() {
                notify();
            }
            cancel.check()?;
            std::thread::sleep(Duration::from_millis(25));
        }
    }
}

impl Drop for DirLock {
    fn drop(&mut self) {
        // Closing alone would leave it held by a child that another thread has forked but not started.
        let _ = self.0.unlock();
    }
}

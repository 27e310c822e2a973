//! Waiting for changes in directories: with inotify on Linux, and by the clock elsewhere.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// Editors save in several steps, and a build changes things all the time.
const QUIET_TIME: Duration = Duration::from_millis(150);
/// How often to look where the system cannot tell.
const POLL_TIME: Duration = Duration::from_secs(2);

pub struct Watch {
    events: Option<File>,
    watched: Mutex<HashSet<PathBuf>>,
    /// The system refused a directory, or has no way to watch any.
    must_poll: AtomicBool,
    closed: PipeReader,
}

/// Dropping it ends the waiting.
pub struct WatchGuard {
    _open: PipeWriter,
}

impl Watch {
    pub fn new() -> io::Result<(Self, WatchGuard)> {
        let (closed, _open) = io::pipe()?;
        let events = platform::open();
        let must_poll = AtomicBool::new(events.is_none());
        Ok((Self { events, watched: Mutex::default(), must_poll, closed }, WatchGuard { _open }))
    }

    /// Watches the entries of a directory. One that does not exist can be added again later.
    pub fn add(&self, directory: &Path) {
        let mut watched = self.watched.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(events) = self.events.as_ref().filter(|_| !watched.contains(directory)) else { return };
        match platform::add(events, directory) {
            Ok(()) => drop(watched.insert(directory.to_owned())),
            Err(error) if error.raw_os_error() == Some(libc::ENOSPC) => {
                self.must_poll.store(true, Ordering::Relaxed)
            }
            Err(_) => {}
        }
    }

    /// Has directories added anew: one that was replaced is no longer watched.
    pub fn forget(&self) {
        self.watched.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }

    /// Returns true when something may have changed, and false once the guard is gone.
    pub fn wait(&self) -> bool {
        let descriptors = [self.closed.as_raw_fd(), self.events.as_ref().map_or(-1, File::as_raw_fd)];
        let mut polled = descriptors.map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
        let timeout = if self.must_poll.load(Ordering::Relaxed) { POLL_TIME.as_millis() as i32 } else { -1 };
        // SAFETY: the pointer and the length describe `polled`.
        unsafe { libc::poll(polled.as_mut_ptr(), polled.len() as libc::nfds_t, timeout) };
        if polled[0].revents != 0 {
            return false;
        }
        std::thread::sleep(QUIET_TIME);
        let mut buffer = [0; 16 << 10];
        while self
            .events
            .as_ref()
            .is_some_and(|mut events| events.read(&mut buffer).is_ok_and(|length| length > 0))
        {}
        true
    }
}

#[cfg(target_os = "linux")]
mod platform {
    use std::ffi::CString;
    use std::os::fd::FromRawFd;

    use super::*;

    pub fn open() -> Option<File> {
        // SAFETY: the call takes no pointer, and the descriptor that it returns has no other owner.
        unsafe {
            let descriptor = libc::inotify_init1(libc::IN_NONBLOCK | libc::IN_CLOEXEC);
            (descriptor >= 0).then(|| File::from_raw_fd(descriptor))
        }
    }

    pub fn add(events: &File, directory: &Path) -> io::Result<()> {
        let path = CString::new(directory.as_os_str().as_encoded_bytes())?;
        let changes =
            libc::IN_CLOSE_WRITE | libc::IN_MOVE | libc::IN_CREATE | libc::IN_DELETE | libc::IN_ATTRIB;
        // SAFETY: `path` is a C string that outlives the call.
        match unsafe { libc::inotify_add_watch(events.as_raw_fd(), path.as_ptr(), changes) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use super::*;

    pub fn open() -> Option<File> {
        None
    }

    pub fn add(_events: &File, _directory: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

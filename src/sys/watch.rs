//! Waiting for changes in directories: with inotify on Linux, and by the clock elsewhere.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use rustc_hash::FxHashMap;

/// Editors save in several steps, and a build changes things all the time.
const QUIET_TIME: Duration = Duration::from_millis(150);
/// How often to look where the system cannot tell.
const POLL_TIME: Duration = Duration::from_secs(2);

pub struct Watch {
    events: Option<File>,
    /// Every directory that was ever added, and whether it is known to be watched still.
    watched: FxHashMap<OsString, bool>,
    /// The system refused a directory, or has no way to watch any.
    must_poll: bool,
    nudges: UnixStream,
}

/// Ends a wait from another thread. Dropping it ends all waiting.
pub struct Nudge(UnixStream);

impl Nudge {
    pub fn nudge(&self) {
        // If the socket is full, enough nudges are waiting.
        let _ = (&self.0).write(&[0]);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Woken {
    /// Something may have changed.
    Changed,
    Nudged,
}

impl Watch {
    pub fn new() -> io::Result<(Self, Nudge)> {
        let (nudges, sender) = UnixStream::pair()?;
        nudges.set_nonblocking(true).and(sender.set_nonblocking(true))?;
        let events = platform::open();
        Ok((
            Self { must_poll: events.is_none(), events, watched: FxHashMap::default(), nudges },
            Nudge(sender),
        ))
    }

    /// Watches the entries of a directory, if it exists. Returns whether it was never watched before.
    pub fn add(&mut self, directory: &Path) -> bool {
        let is_watched = self.watched.get(directory.as_os_str()) == Some(&true);
        let Some(events) = self.events.as_ref().filter(|_| !is_watched) else { return false };
        let added = platform::add(events, directory);
        self.must_poll |= added.as_ref().is_err_and(|error| error.raw_os_error() == Some(libc::ENOSPC));
        added.is_ok() && self.watched.insert(directory.into(), true).is_none()
    }

    /// Lets directories be added anew: one that was replaced is no longer watched.
    pub fn doubt(&mut self) {
        self.watched.values_mut().for_each(|is_watched| *is_watched = false);
    }

    /// `None` once the [`Nudge`] is gone.
    pub fn wait(&mut self) -> Option<Woken> {
        let descriptors = [self.nudges.as_raw_fd(), self.events.as_ref().map_or(-1, File::as_raw_fd)];
        let mut polled = descriptors.map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
        let timeout = if self.must_poll { POLL_TIME.as_millis() as i32 } else { -1 };
        // SAFETY: the pointer and the length describe `polled`.
        unsafe { libc::poll(polled.as_mut_ptr(), polled.len() as libc::nfds_t, timeout) };
        std::thread::sleep(QUIET_TIME);
        drain(&self.nudges)?;
        let has_events = self.events.as_ref().and_then(drain) == Some(true);
        Some(if has_events || self.must_poll { Woken::Changed } else { Woken::Nudged })
    }
}

/// Whether there was anything to read; `None` at the end of the stream.
fn drain(mut stream: impl Read) -> Option<bool> {
    let (mut buffer, mut had_any) = ([0; 16 << 10], false);
    while let Ok(length) = stream.read(&mut buffer) {
        if length == 0 {
            return None;
        }
        had_any = true;
    }
    Some(had_any)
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

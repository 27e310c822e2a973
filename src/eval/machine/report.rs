//! Places in the code, and the messages and errors reported at them.

use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;

use super::{Machine, Mode, Stop};
use crate::eval::arena::roomy;
use crate::eval::flow::Flow;
use crate::model::{Backtrace, Level, Location, Message, Unknown};

/// A line of a file that this evaluation has read.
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

struct Link {
    place: Place,
    caller: Site,
    in_call: bool,
}

pub struct File<'a> {
    pub path: &'a [u8],
    shared: Arc<Path>,
}

#[derive(Default)]
pub struct Report<'a> {
    pub files: Vec<File<'a>>,
    sites: Vec<Link>,
    pub messages: Vec<Message>,
    /// Everything that could not be known, whether it matters or not.
    pub reasons: Vec<Unknown>,
    /// The unknown flows that reached the outcome.
    pub tainted: Vec<Flow>,
    /// Some probe has not answered yet.
    pub is_waiting: bool,
    /// Whether there was an error, and if so, whether the first one rests on no unknown.
    pub failed: Option<bool>,
    /// The open `message(CHECK_START)` texts.
    pub checks: Vec<String>,
}

impl Report<'_> {
    pub fn new() -> Self {
        Self { sites: roomy(), ..Self::default() }
    }
}

impl<'a> Machine<'a> {
    pub(super) fn add_file(&mut self, path: &[u8]) -> u32 {
        self.report.files.push(File { path: self.arena.copy(path), shared: path.to_path_lossy().into() });
        self.report.files.len() as u32 - 1
    }

    /// The path of the file that holds the running command.
    pub fn current_file(&self) -> &'a [u8] {
        self.report.files.get(self.place.file as usize).map_or(b"", |file| file.path)
    }

    /// The running command.
    #[inline]
    pub fn here(&mut self) -> Site {
        self.report.sites.push(Link {
            place: self.place,
            caller: self.frame.caller,
            in_call: self.frame.is_call,
        });
        Site(self.report.sites.len() as u32)
    }

    fn chain(&self, site: Site) -> impl Iterator<Item = &Link> {
        let link = |site: Site| self.report.sites.get((site.0 as usize).wrapping_sub(1));
        std::iter::successors(link(site), move |inner| link(inner.caller))
    }

    /// A site's own place, then those of its callers.
    pub fn places(&self, site: Site) -> impl Iterator<Item = Place> {
        self.chain(site).map(|link| link.place)
    }

    /// The innermost of a site's places that is not in a function or macro.
    pub fn outermost_call(&self, site: Site) -> Option<Place> {
        self.chain(site).find(|link| !link.in_call).map(|link| link.place)
    }

    pub fn location(&self, place: Place) -> Option<Location> {
        Some(Location { file: self.report.files.get(place.file as usize)?.shared.clone(), line: place.line })
    }

    pub fn backtrace(&self, site: Site) -> Backtrace {
        Backtrace(self.places(site).filter_map(|place| self.location(place)).collect())
    }

    /// Prints something other than an error.
    pub fn message(&mut self, level: Level, text: impl Into<String>, command: &str) {
        let site = if matches!(level, Level::Status | Level::Notice) { Site::default() } else { self.here() };
        self.message_at(site, level, text.into(), command);
    }

    pub fn message_at(&mut self, site: Site, level: Level, text: String, command: &str) {
        let backtrace = self.backtrace(site);
        self.work.add_memory(600 + text.len() + 24 * backtrace.0.len());
        self.report.messages.push(Message { level, text, backtrace, command: command.into() });
    }

    /// Reports an error that follows from `flow`. If that is unknown, so is whether CMake gets
    /// here: the outcome becomes partial instead, and the result is false.
    pub fn error_at(&mut self, site: Site, flow: Flow, text: String, command: &str) -> bool {
        if flow.is_unknown() {
            self.taint(flow);
            return false;
        }
        self.report.failed.get_or_insert(self.report.tainted.is_empty());
        self.note_error(site, flow);
        self.message_at(site, Level::Error, text, command);
        true
    }

    /// Reports an error of the running command, as [`Self::error_at`] does.
    pub fn error(&mut self, text: impl Into<String>, command: &str) -> bool {
        let (site, flow) = (self.here(), self.lasting_flow());
        self.error_at(site, flow, text.into(), command)
    }

    /// Reports why a command stopped, if that is still to do, and says how to go on.
    #[cold]
    pub fn settle(&mut self, stop: Stop, command: &str) -> Result<(), Stop> {
        let ends_run = matches!(stop, Stop::Fatal(_)) || self.mode == Mode::Script;
        match stop {
            Stop::Error(text) | Stop::Fatal(text) => {
                let text = if command == "message" { text.into() } else { format!("{command}: {text}") };
                if self.error(text, command) {
                    return Err(if ends_run { Stop::Halt } else { Stop::Failed });
                }
            }
            Stop::Unknown(reason) => self.give_up(format!("{command}: {reason}")),
            other => return Err(other),
        }
        Ok(())
    }
}

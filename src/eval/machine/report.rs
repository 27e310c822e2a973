//! Messages and errors.

use super::{Machine, Mode, Site, Stop};
use crate::eval::flow::Flow;
use crate::model::{Level, Message, Unknown};

#[derive(Default)]
pub struct Report {
    pub messages: Vec<Message>,
    /// Everything that could not be known, whether it matters or not.
    pub reasons: Vec<Unknown>,
    /// The unknown flows that reached the outcome.
    pub tainted: Vec<Flow>,
    /// Some probe has not answered yet.
    pub is_waiting: bool,
    /// Whether there was an error, and if so, whether the first one rests on no unknown.
    pub failed: Option<bool>,
    checks: Vec<String>,
}

impl Machine<'_> {
    /// The open `message(CHECK_START)` texts.
    pub fn open_checks(&mut self) -> &mut Vec<String> {
        self.journal.spoil();
        &mut self.report.checks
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
        self.journal.spoil();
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

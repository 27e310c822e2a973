//! A session for a front end that must never wait: every answer comes later, as an event.

mod answers;
mod jobs;
mod lanes;
mod questions;
mod watcher;

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use anyhow::Result;

use super::directory::{Directory, Store};
use super::engine::Engine;
use super::{Progress, Report, Session, Staging};
use answers::Witness;
use jobs::{Done, Running};
use lanes::{Lane, Lanes};
use questions::{Question, Reply};
use watcher::Watcher;

pub use jobs::{Finished, Job};

pub enum Event {
    /// [`Live::report`] or [`Live::failure`] is new.
    Report,
    /// A what-if, a preview of presets or a trial of modes is ready: ask for it again.
    Reply,
    /// Of the running job, or a notice about the build directory.
    Progress(Progress),
    Finished(Finished),
}

/// From a worker. The number is the `serial` that the work was started for.
enum Message {
    Report(u64, Result<Arc<Report>>),
    Reply(u64, Question, Reply),
    /// The File API reply that was in this directory.
    LastRun(Arc<Directory>, Witness),
    /// Files changed while the session had this directory. With what it is now, if it changed too.
    Changed(Arc<Directory>, Option<Result<Arc<Directory>>>),
    Progress(Progress),
    Done(Box<Done>),
}

/// A tool that floods the log waits once this many messages do.
const BACKLOG: usize = 4096;

#[derive(Clone)]
struct Outbox {
    sender: mpsc::SyncSender<Message>,
    wake: Arc<dyn Fn() + Send + Sync>,
    is_awake: Arc<AtomicBool>,
}

impl Outbox {
    fn send(&self, message: Message) {
        if self.sender.send(message).is_ok() {
            self.wake();
        }
    }

    fn wake(&self) {
        if !self.is_awake.swap(true, Ordering::SeqCst) {
            (self.wake)();
        }
    }
}

pub struct Live {
    session: Session,
    // Dropped before `running`, whose thread may be waiting to send.
    inbox: mpsc::Receiver<Message>,
    outbox: Outbox,
    lanes: Lanes,
    watcher: Option<Watcher>,
    running: Option<Running>,
    /// Counts the changes of staging, directory and files, each of which outdates earlier work.
    serial: u64,
    report: Option<(u64, Arc<Report>)>,
    failure: Option<String>,
    /// What real CMake gave for the directory as it is, and for the last staging that it was asked about.
    last_run: Option<Witness>,
    last_trial: Option<Witness>,
    replies: Vec<(Question, Reply)>,
    open_question: Option<(Question, Option<Staging>)>,
    speculates: bool,
}

/// Only what does not evaluate should be called through this.
impl Deref for Live {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.session
    }
}

impl Live {
    /// `wake` is called, from any thread, when [`poll`](Self::poll) has something to return.
    pub fn new(session: Session, wake: impl Fn() + Send + Sync + 'static) -> Self {
        let (sender, inbox) = mpsc::sync_channel(BACKLOG);
        let outbox = Outbox { sender, wake: Arc::new(wake), is_awake: Arc::default() };
        let mut live = Self {
            session,
            inbox,
            watcher: Watcher::start(outbox.clone()),
            outbox,
            lanes: Lanes::new(),
            running: None,
            serial: 0,
            report: None,
            failure: None,
            last_run: None,
            last_trial: None,
            replies: Vec::new(),
            open_question: None,
            speculates: true,
        };
        live.start_over();
        live.outbox.wake();
        live
    }

    /// Stages, unstages, undoes or the like, and has the result evaluated.
    pub fn change<T>(&mut self, change: impl FnOnce(&mut Session) -> T) -> T {
        let before = (self.session.staging().clone(), Arc::clone(&self.session.directory));
        let result = change(&mut self.session);
        if !Arc::ptr_eq(&before.1, &self.session.directory) {
            self.start_over();
        } else if before.0 != *self.session.staging() {
            self.evaluate();
        }
        result
    }

    /// The latest report, which may be for earlier edits: see [`is_current`](Self::is_current).
    pub fn report(&self) -> Option<&Arc<Report>> {
        self.report.as_ref().map(|(_, report)| report)
    }

    pub fn is_current(&self) -> bool {
        self.report.as_ref().is_some_and(|(serial, _)| *serial == self.serial)
    }

    /// Why there is no answer for the current edits, such as a missing CMake or a broken rules file.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    /// Without speculation, [`what_if`](Self::what_if) evaluates nothing.
    pub fn set_speculation(&mut self, on: bool) {
        self.speculates = on;
    }

    /// Reads the build directory and the project's files again, and runs the probes again.
    pub fn refresh(&mut self) {
        if self.running.is_none() {
            let reloaded = self.session.directory.reload();
            self.take_change(Some(reloaded));
        }
    }

    /// Why the probes cannot be confined, if they are held back until the user allows them.
    /// The first call tries the confinement out, so make it only once a report is partial.
    pub fn probes_need_consent(&self) -> Option<&'static str> {
        crate::sys::confine::obstacle().filter(|_| !self.session.engine.run_probes)
    }

    /// Lets probes run unconfined for this build directory, now and in later sessions.
    pub fn allow_probes(&mut self) -> Result<()> {
        let Session { engine, directory, .. } = &mut self.session;
        *engine = Arc::new(Engine::new(engine.named_cmake.clone(), Arc::clone(directory), true));
        let store = Store::of(&directory.build_dir);
        self.start_over();
        store.give_probe_consent()
    }

    /// Takes in what the workers have finished.
    pub fn poll(&mut self) -> Vec<Event> {
        self.outbox.is_awake.store(false, Ordering::SeqCst);
        let messages: Vec<_> = self.inbox.try_iter().take(BACKLOG / 4).collect();
        if messages.len() == BACKLOG / 4 {
            self.outbox.wake();
        }
        let mut events: Vec<_> = messages.into_iter().filter_map(|message| self.receive(message)).collect();
        let notices = self.session.take_notices().into_iter();
        events.extend(notices.map(|notice| Event::Progress(Progress::Notice(notice))));
        events
    }

    fn receive(&mut self, message: Message) -> Option<Event> {
        match message {
            Message::Report(serial, _) | Message::Reply(serial, ..) if serial != self.serial => None,
            Message::Report(_, report) => {
                self.take_report(report);
                Some(Event::Report)
            }
            Message::Reply(_, question, reply) => {
                self.take_reply(question, reply);
                Some(Event::Reply)
            }
            Message::LastRun(directory, witness) => {
                if Arc::ptr_eq(&directory, &self.session.directory) && self.last_run.is_none() {
                    self.last_run = Some(witness);
                    self.restate();
                }
                None
            }
            Message::Changed(was, now) => {
                if !self.is_changing_directory() && Arc::ptr_eq(&was, &self.session.directory) {
                    self.take_change(now);
                }
                None
            }
            Message::Progress(progress) => Some(Event::Progress(progress)),
            Message::Done(done) => self.take_done(*done).map(Event::Finished),
        }
    }

    fn take_change(&mut self, directory: Option<Result<Arc<Directory>>>) {
        let taken = directory.map_or(Ok(()), |directory| self.session.move_to(directory?));
        if let Err(error) = taken {
            self.session.notices.push(format!("{error:#}"));
        }
        self.start_over();
        self.outbox.wake();
    }

    /// Forgets every answer.
    fn start_over(&mut self) {
        self.session.engine.invalidate();
        (self.last_run, self.last_trial) = (None, None);
        self.evaluate();
        self.load_last_run();
    }
}

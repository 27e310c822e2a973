//! Explanations of options, made on a thread of their own: one reads the whole provenance.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::Wake;
use crate::analysis::options::{self, Section};
use crate::session::Report;

/// Most explanations take less, and are worth the wait to be drawn with the rest of the frame.
const GRACE: Duration = Duration::from_millis(2);

pub(super) struct Explainer {
    requests: Sender<(Arc<Report>, String)>,
    replies: Receiver<(String, Arc<[Section]>)>,
    asked: Option<(Weak<Report>, String)>,
    latest: Option<(String, Arc<[Section]>)>,
}

impl Explainer {
    pub fn new(wake: Wake) -> Self {
        let (requests, waiting) = mpsc::channel::<(Arc<Report>, String)>();
        let (answers, replies) = mpsc::channel();
        std::thread::spawn(move || {
            while let Ok(oldest) = waiting.recv() {
                let (report, name) = waiting.try_iter().last().unwrap_or(oldest);
                let sections = options::explain(report.context(), &name).map(|it| it.sections);
                let _ = answers.send((name, sections.unwrap_or_default().into()));
                wake();
            }
        });
        Self { requests, replies, asked: None, latest: None }
    }

    /// Whether an explanation has arrived.
    pub fn poll(&mut self) -> bool {
        self.replies.try_iter().last().map(|reply| self.latest = Some(reply)).is_some()
    }

    /// Until the one for this report arrives, the option's earlier one stands in.
    pub fn explain(&mut self, report: &Arc<Report>, name: &str) -> Option<Arc<[Section]>> {
        if !self.asked.as_ref().is_some_and(|(of, asked)| of.as_ptr() == Arc::as_ptr(report) && asked == name)
        {
            self.asked = Some((Arc::downgrade(report), name.to_owned()));
            self.requests.send((Arc::clone(report), name.to_owned())).ok()?;
            self.latest = self.replies.recv_timeout(GRACE).ok().or(self.latest.take());
        }
        self.latest.as_ref().filter(|(about, _)| about == name).map(|(_, sections)| Arc::clone(sections))
    }
}

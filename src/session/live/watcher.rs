//! Noticing that the project's files or the cache have changed while the session is open.

use std::sync::{Arc, Mutex};

use super::{Message, Outbox};
use crate::session::directory::{Directory, Store};
use crate::session::engine::{Engine, lock};
use crate::sys::{Nudge, Watch, Woken};

type Subject = (Arc<Directory>, Arc<Engine>);

pub(super) struct Watcher {
    /// `None` while the session itself is changing the directory.
    subject: Arc<Mutex<Option<Subject>>>,
    nudge: Nudge,
}

impl Watcher {
    pub fn start(outbox: Outbox) -> Option<Self> {
        let (mut watch, nudge) = Watch::new().ok()?;
        let subject = Arc::<Mutex<Option<Subject>>>::default();
        let followed = Arc::clone(&subject);
        std::thread::spawn(move || {
            let mut must_look = false;
            while let Some(woken) = watch.wait() {
                must_look |= woken == Woken::Changed;
                let Some(subject) = lock(&followed).clone() else { continue };
                // A file may have changed between being read and being watched.
                must_look |= extend(&mut watch, &subject);
                if let Some(message) = std::mem::take(&mut must_look).then(|| look(subject)).flatten() {
                    watch.doubt();
                    outbox.send(message);
                }
            }
        });
        Some(Self { subject, nudge })
    }

    /// To be called again after each answer, which may have read further files.
    pub fn follow(&self, subject: Option<Subject>) {
        *lock(&self.subject) = subject;
        self.nudge.nudge();
    }
}

/// Watches what the answers so far have read. Returns whether any of it is new.
fn extend(watch: &mut Watch, (directory, engine): &Subject) -> bool {
    let Directory { source_dir, build_dir, .. } = &**directory;
    let build_or_parent = build_dir.ancestors().take(2).find(|path| path.is_dir());
    let own = [source_dir.clone(), Store::of(source_dir).path, Store::of(build_dir).path];
    let inputs = engine.inputs();
    let all = own.iter().map(|path| path.as_path()).chain(build_or_parent).chain(inputs.watched());
    all.fold(false, |any_new, path| watch.add(path) | any_new)
}

fn look((directory, engine): Subject) -> Option<Message> {
    let reloaded = (!directory.is_current()).then(|| directory.reload());
    let reloaded = reloaded.filter(|now| !now.as_ref().is_ok_and(|now| now.is_same(&directory)));
    let is_current = reloaded.is_none() && engine.are_rules_current() && engine.inputs().is_current();
    (!is_current).then_some(Message::Changed(directory, reloaded))
}

//! Noticing that the project's files or the cache have changed while the session is open.

use std::sync::{Arc, Mutex};

use super::{Message, Outbox};
use crate::eval::host::Inputs;
use crate::session::directory::Directory;
use crate::session::engine::{Engine, InputPlaces, lock};
use crate::sys::{Watch, WatchGuard};

pub(super) struct Watcher {
    shared: Arc<Shared>,
    _guard: WatchGuard,
}

pub(super) struct Shared {
    watch: Watch,
    /// `None` while the session itself is changing the directory.
    subject: Mutex<Option<(Arc<Directory>, Arc<Engine>)>>,
}

impl Watcher {
    pub fn start(outbox: Outbox) -> Option<Self> {
        let (watch, _guard) = Watch::new().ok()?;
        let shared = Arc::new(Shared { watch, subject: Mutex::default() });
        let watching = Arc::clone(&shared);
        std::thread::spawn(move || {
            while watching.watch.wait() {
                watching.look().into_iter().for_each(|message| outbox.send(message));
            }
        });
        Some(Self { shared, _guard })
    }

    pub fn follow(&self, subject: Option<(Arc<Directory>, Arc<Engine>)>) {
        *lock(&self.shared.subject) = subject;
    }

    pub fn shared(&self) -> Arc<Shared> {
        Arc::clone(&self.shared)
    }
}

impl Shared {
    /// Watches what the answers so far have read.
    pub fn extend(&self) {
        let Some((directory, engine)) = lock(&self.subject).clone() else { return };
        let build_dir = directory.build_dir.ancestors().take(2).find(|path| path.is_dir());
        let own = [Some(&*directory.source_dir), build_dir];
        own.into_iter().flatten().for_each(|path| self.watch.add(path));
        self.watch.add(&directory.source_dir.join(".cmtune"));
        self.watch.add(&directory.build_dir.join(".cmtune"));
        for inputs in engine.inputs() {
            inputs.watched().for_each(|path| self.watch.add(path));
        }
    }

    fn look(&self) -> Option<Message> {
        let (directory, engine) = lock(&self.subject).clone()?;
        self.extend();
        let reloaded = (!directory.is_current()).then(|| directory.reload());
        let reloaded = reloaded.filter(|now| !now.as_ref().is_ok_and(|now| now.is_same(&directory)));
        if reloaded.is_none() && engine.are_rules_current() && engine.inputs().iter().all(Inputs::is_current)
        {
            return None;
        }
        self.watch.forget();
        Some(Message::Changed(directory, reloaded))
    }
}

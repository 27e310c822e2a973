//! The CMake and the evaluator of a session, shared by its threads and made when first needed.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::directory::{Directory, Store};
use super::memo::Memo;
use crate::analysis::options::Project;
use crate::cmake::Cmake;
use crate::eval::host::{Inputs, Settings};
use crate::eval::{Evaluator, Prediction};
use crate::model::{Answer, Cache, Cancel, Cancelled, Edit, Outcome, Request};
use crate::sys;

pub(super) struct Engine {
    pub named_cmake: Option<PathBuf>,
    /// As it was when the session opened.
    directory: Arc<Directory>,
    pub run_probes: bool,
    tools: Mutex<Option<Arc<Tools>>>,
    is_stale: AtomicBool,
    /// The rules file as it was last read, whether or not it could be used.
    rules: Mutex<Option<Vec<u8>>>,
}

/// Replaced as a whole when files change, so that no late answer can land among the new ones.
pub(super) struct Tools {
    pub cmake: Cmake,
    pub project: Arc<Project>,

    evaluator: Arc<Evaluator>,
    memo: Mutex<Memo<Arc<Prediction>>>,
}

/// What is behind these locks is a memo, which a panic elsewhere leaves valid.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Engine {
    pub fn new(named_cmake: Option<PathBuf>, directory: Arc<Directory>, run_probes: bool) -> Self {
        let run_probes = run_probes || Store::of(&directory.build_dir).has_probe_consent();
        Self {
            named_cmake,
            directory,
            run_probes,
            tools: Mutex::default(),
            is_stale: AtomicBool::default(),
            rules: Mutex::default(),
        }
    }

    /// One that has seen no file yet. Unlike an invalidated one, it trusts the probes' fingerprints.
    pub fn sibling(&self) -> Self {
        Self::new(self.named_cmake.clone(), Arc::clone(&self.directory), self.run_probes)
    }

    /// Later answers look at the files again and run the probes again. Never waits.
    pub fn invalidate(&self) {
        self.is_stale.store(true, Ordering::SeqCst);
    }

    pub fn locate(&self) -> Result<Cmake> {
        Cmake::locate(self.named_cmake.as_deref(), self.directory.cache())
    }

    pub fn tools(&self) -> Result<Arc<Tools>> {
        let mut slot = lock(&self.tools);
        let is_stale = self.is_stale.swap(false, Ordering::SeqCst);
        if let (Some(tools), false) = (&*slot, is_stale) {
            return Ok(Arc::clone(tools));
        }
        let (cmake, evaluator) = match slot.take() {
            Some(old) => (old.cmake.clone(), Arc::clone(&old.evaluator)),
            None => {
                let cmake = self.locate()?;
                let settings = Settings { cache_dir: sys::user_cache_dir(), run_unconfined: self.run_probes };
                (cmake.clone(), Arc::new(Evaluator::new(&cmake, settings)))
            }
        };
        if is_stale {
            evaluator.refresh();
        }
        *lock(&self.rules) = Some(self.directory.rules());
        let project = Arc::new(Project::load(&self.directory.source_dir, Some(&cmake.root))?);
        Ok(Arc::clone(slot.insert(Arc::new(Tools { cmake, project, evaluator, memo: Mutex::default() }))))
    }

    pub fn oracle(&self, cancel: &Cancel) -> Result<Oracle> {
        Ok(Oracle { tools: self.tools()?, cancel: cancel.clone() })
    }

    pub fn are_rules_current(&self) -> bool {
        lock(&self.rules).as_ref().is_none_or(|rules| *rules == self.directory.rules())
    }

    /// The files that the remembered answers have read.
    pub fn inputs(&self) -> Inputs {
        let Some(tools) = lock(&self.tools).clone() else { return Inputs::default() };
        let each: Vec<_> = lock(&tools.memo).values().map(|prediction| prediction.inputs.clone()).collect();
        Inputs::union(&each)
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        lock(&self.tools).take().into_iter().for_each(sys::discard);
    }
}

/// Answers requests on the calling thread.
#[derive(Clone)]
pub(super) struct Oracle {
    pub tools: Arc<Tools>,
    pub cancel: Cancel,
}

impl Oracle {
    pub fn answer(&self, request: &Request) -> Result<Answer, Cancelled> {
        Ok(self.predict(request, &mut |_| {})?.answer.clone())
    }

    /// Waits for probes, and reports the partial answers that come meanwhile.
    pub fn predict(
        &self,
        request: &Request,
        partial: &mut dyn FnMut(&Answer),
    ) -> Result<Arc<Prediction>, Cancelled> {
        self.remembered(request, |evaluator| {
            evaluator.predict(request, &self.cancel, &mut |so_far| partial(&so_far.answer))
        })
    }

    /// Starts no probe.
    pub fn glance(&self, request: &Request) -> Result<Answer, Cancelled> {
        Ok(self.remembered(request, |evaluator| evaluator.glance(request, &self.cancel))?.answer.clone())
    }

    /// Makes requests that differ little from this one quicker to answer.
    pub fn prepare(&self, request: &Request) {
        self.tools.evaluator.prepare(request, &self.cancel);
    }

    pub fn recall(&self, request: &Request) -> Option<Answer> {
        lock(&self.tools.memo).get(request).map(|prediction| prediction.answer.clone())
    }

    fn remembered(
        &self,
        request: &Request,
        evaluate: impl FnOnce(&Evaluator) -> Result<Prediction, Cancelled>,
    ) -> Result<Arc<Prediction>, Cancelled> {
        self.cancel.check()?;
        if let Some(prediction) = lock(&self.tools.memo).get(request) {
            return Ok(prediction);
        }
        let prediction = Arc::new(evaluate(&self.tools.evaluator)?);
        if !is_pending(&prediction.answer) {
            // A failure has no graph, but may have an error for each target.
            let Outcome { graph, messages, .. } = &*prediction.answer.outcome;
            let parts =
                graph.as_ref().map_or(0, |it| it.targets.len()) + messages.as_ref().map_or(0, Vec::len);
            let (request, value) = (Arc::new(request.clone()), Arc::clone(&prediction));
            let evicted = lock(&self.tools.memo).insert(request, value, parts);
            if !evicted.is_empty() {
                std::thread::spawn(move || {
                    drop(evicted);
                    mimalloc::collect(true);
                });
            }
        }
        Ok(prediction)
    }

    /// Evaluates `request` with further edits, as the analysis wants to.
    pub fn evaluator<'a>(
        &'a self,
        request: &'a Request,
    ) -> impl FnMut(&[Edit]) -> Result<Answer, Cancelled> + 'a {
        |edits| self.answer(&request.with_edits(edits))
    }

    pub fn preload(&self, request: &Request, script: &Path) -> Result<Cache> {
        self.tools.evaluator.preload(request, script)
    }
}

/// Whether probes have yet to answer.
pub(super) fn is_pending(answer: &Answer) -> bool {
    answer.outcome.unknowns.iter().any(|unknown| unknown.pending)
}

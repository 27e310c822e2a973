//! The CMake and the evaluator of a session, shared by its threads and made when first needed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::directory::Directory;
use super::memo::Memo;
use crate::analysis::options::Project;
use crate::cmake::Cmake;
use crate::model::{Answer, Cache, Cancel, Cancelled, Edit, Outcome, Request, Source, Unknown, Verdict};

pub(super) struct Engine {
    named_cmake: Option<PathBuf>,
    directory: Arc<Directory>,
    tools: Mutex<Option<Arc<Tools>>>,
}

pub(super) struct Tools {
    pub cmake: Cmake,
    pub project: Arc<Project>,
    memo: Mutex<Memo<Answer>>,
}

/// What is behind these locks is a memo, which a panic elsewhere leaves valid.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Engine {
    pub fn new(named_cmake: Option<PathBuf>, directory: Arc<Directory>, _run_probes: bool) -> Self {
        Self { named_cmake, directory, tools: Mutex::default() }
    }

    pub fn tools(&self) -> Result<Arc<Tools>> {
        let mut slot = lock(&self.tools);
        if let Some(tools) = &*slot {
            return Ok(Arc::clone(tools));
        }
        let cmake = Cmake::locate(self.named_cmake.as_deref(), self.directory.cache())?;
        let project = Arc::new(Project::load(&self.directory.source_dir, Some(&cmake.root))?);
        Ok(Arc::clone(slot.insert(Arc::new(Tools { cmake, project, memo: Mutex::default() }))))
    }

    pub fn oracle(&self, cancel: &Cancel) -> Result<Oracle> {
        Ok(Oracle { tools: self.tools()?, cancel: cancel.clone() })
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
        self.answer_with(request, &mut |_| {})
    }

    /// Reports the partial answers that come while probes run.
    pub fn answer_with(
        &self,
        request: &Request,
        _partial: &mut dyn FnMut(&Answer),
    ) -> Result<Answer, Cancelled> {
        self.cancel.check()?;
        if let Some(answer) = lock(&self.tools.memo).get(request) {
            return Ok(answer);
        }
        let outcome = Outcome {
            source: Source::Predicted,
            result: Verdict::Unknown,
            unknowns: vec![Unknown { reason: "nothing was evaluated".into(), at: None, pending: false }],
            messages: None,
            cache: request.cache.clone(),
            shadowed: None,
            graph: None,
        };
        let answer = Answer { outcome: Arc::new(outcome), provenance: None };
        lock(&self.tools.memo).insert(Arc::new(request.clone()), answer.clone(), 0);
        Ok(answer)
    }

    /// Evaluates `request` with further edits, as the analysis wants to.
    pub fn evaluator<'a>(
        &'a self,
        request: &'a Request,
    ) -> impl FnMut(&[Edit]) -> Result<Answer, Cancelled> + 'a {
        |edits| self.answer(&request.with_edits(edits))
    }

    pub fn preload(&self, _request: &Request, script: &Path) -> Result<Cache> {
        anyhow::bail!("cannot run {}", script.display())
    }
}

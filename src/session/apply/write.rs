//! Writing the cache without configuring.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::{Progress, Task};
use crate::model::{Edit, Origin};
use crate::session::directory::{Directory, Transaction};
use crate::session::plan::{anchored, is_toolchain_choice, may_be_relative_path};
use crate::session::{CacheChange, Plan};
use crate::sys;

impl Task {
    pub fn write(&mut self, observer: &mut dyn FnMut(Progress)) -> Result<Arc<Plan>> {
        let mut lock = self.take_over(false, observer)?;
        let mut plan = self.writable_plan()?;
        if lock.is_none() {
            let planned_for = Arc::clone(&self.directory);
            lock = self.take_over(true, observer)?;
            if !self.directory.is_same(&planned_for) {
                plan = self.writable_plan()?;
            }
        }
        if self.staging.presets.is_some() && !plan.request.environment.is_empty() {
            let notice =
                "a cache cannot hold the presets' environment; only `cmtune apply` configures with it";
            observer(Progress::Notice(notice.into()));
        }
        let file = self.directory.file_with(&plan.request.cache)?;
        if !plan.changes.is_empty()
            || plan.choices.asked != self.directory.choices.asked
            || plan.choices.presets != self.directory.choices.presets
        {
            Transaction::write(&self.directory, &plan, &file)?;
        }
        self.directory = self.directory.reload()?;
        drop(lock);
        Ok(Arc::new(plan))
    }

    /// A new entry may turn out to be a path, and the CMake that finds out will run somewhere else.
    /// `None` if there is no CMake to tell.
    fn relative_paths(&self, plan: &Plan) -> Option<Vec<Edit>> {
        let here = sys::working_dir();
        let mut doubtful = plan
            .edits
            .iter()
            .filter(|edit| may_be_relative_path(edit, &plan.request.cache, &here))
            .peekable();
        doubtful.peek()?;
        let predicted = self.engine.oracle(&self.cancel).ok()?.answer(&plan.request).ok()?.outcome;
        Some(doubtful.filter_map(|edit| anchored(edit, &predicted.cache, &here)).collect())
    }

    fn writable_plan(&self) -> Result<Plan> {
        let mut plan = Plan::new(&self.directory, &self.staging, None)?;
        if plan.provisional {
            plan = Plan::new(&self.directory, &self.staging, Some(&self.engine.oracle(&self.cancel)?))?;
        }
        let paths = self.relative_paths(&plan).unwrap_or_default();
        if !paths.is_empty() {
            plan = Plan::new(
                &self.directory,
                &self.staging.with_edits(paths),
                Some(&self.engine.oracle(&self.cancel)?),
            )?;
        }
        if self.directory.salvaged.is_some() && self.directory.is_generated() {
            bail!(
                "the build files here do not belong to this cache; use `cmtune apply`, which makes them anew"
            );
        }
        if let Some(change) = plan.changes.iter().find(|change| needs_apply(change, &plan, &self.directory)) {
            bail!(
                "{} cannot be changed by writing the cache: the next build would wipe the cache or ignore \
                 the change. Use `cmtune apply`, which starts over and keeps your settings",
                change.name
            );
        }
        Ok(plan)
    }
}

/// A compiler that nobody chose may go, as it does in a switch of presets: CMake finds it again.
fn needs_apply(change: &CacheChange, plan: &Plan, directory: &Directory) -> bool {
    let [before, after] =
        [&change.before, &change.after].map(|entry| entry.as_ref().map(|entry| entry.value.clone()));
    let was_chosen =
        directory.choices.origin(&change.name) != Origin::Project || plan.edit(&change.name).is_some();
    plan.fresh.is_some()
        && directory.is_configured()
        && is_toolchain_choice(&change.name)
        && before.unwrap_or_default() != after.clone().unwrap_or_default()
        && (after.is_some() || was_chosen)
}

//! The record of the last successful configure, which lets the next one be skipped.

use std::hash::BuildHasher;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::cmake::Cmake;
use crate::eval::host::Inputs;
use crate::model::{Change, Choice, Finding, Request, Severity};
use crate::session::directory::{Directory, Store, digest};
use crate::session::{Plan, Staging, Step};
use crate::sys;

#[derive(Serialize, Deserialize)]
pub(super) struct Stamp {
    ground: Ground,
    judged: Judged,
    inputs: Inputs,
}

/// What a configure rests on, apart from the files and variables that the project reads.
#[derive(PartialEq, Serialize, Deserialize)]
struct Ground {
    cache: String,
    /// A digest: the values may be secrets.
    environment: String,
    warning_flags: Vec<String>,
    cmake: PathBuf,
    cmake_installed: Option<SystemTime>,
}

/// What was asked for, and how the result fared against it.
#[derive(Serialize, Deserialize)]
struct Judged {
    staging: Option<u64>,
    /// Of the recorded choices and the project's rules.
    standards: String,
    errors: bool,
    warnings: bool,
}

impl Ground {
    fn new(directory: &Directory, request: &Request, cmake: &Cmake) -> Self {
        Self {
            cache: digest(directory.bytes().unwrap_or_default()),
            environment: digest(format!("{:?}", request.environment).as_bytes()),
            warning_flags: request.warning_flags.clone(),
            cmake: cmake.path.clone(),
            cmake_installed: sys::installed(&cmake.path),
        }
    }
}

impl Judged {
    fn new(directory: &Directory, staging: &Staging, findings: &[Finding]) -> Self {
        let has = |severity| findings.iter().any(|finding| finding.severity == severity);
        let (errors, warnings) = (has(Severity::Error), has(Severity::Warning));
        Self { staging: fingerprint(staging), standards: standards(directory), errors, warnings }
    }
}

fn standards(directory: &Directory) -> String {
    digest(&[directory.rules(), Store::encode(&directory.choices.asked).unwrap_or_default()].concat())
}

/// `None` for a staging that does something each time it is applied, or depends on a script.
fn fingerprint(staging: &Staging) -> Option<u64> {
    let is_repeatable = |step: &Step| match step {
        Step::Edit(edit) => edit.change != Change::Reset,
        Step::Item(_) | Step::Unstage(_) => true,
        Step::Unset(_) | Step::Preload(_) => false,
    };
    let place = (sys::working_dir(), std::env::var_os("PATH"));
    (!staging.fresh && !staging.refresh && staging.steps.iter().all(is_repeatable))
        .then(|| rustc_hash::FxBuildHasher.hash_one((format!("{staging:?}"), place)))
}

impl Stamp {
    pub fn new(directory: &Directory, request: &Request, cmake: &Cmake, inputs: Inputs) -> Self {
        let judged = Judged { staging: None, standards: String::new(), errors: true, warnings: true };
        Self { ground: Ground::new(directory, request, cmake), judged, inputs }
    }

    /// The stamp of a directory in which CMake would do just what it did last time.
    pub fn if_current(directory: &Directory, request: &Request, cmake: &Cmake) -> Option<Self> {
        let stamp: Self = Store::read(&Store::of(&directory.build_dir).stamp()).ok()??;
        let is_settled = !directory.unsettled && directory.salvaged.is_none() && directory.is_generated();
        (is_settled && stamp.ground == Ground::new(directory, request, cmake) && stamp.inputs.is_current())
            .then_some(stamp)
    }

    /// Whether the last run applied this very staging. The project may have changed its values since.
    pub fn has_applied(&self, staging: &Staging) -> bool {
        fingerprint(staging).is_some_and(|now| self.judged.staging == Some(now))
    }

    /// Whether the last run has shown that this staging changes nothing and passes.
    pub fn vouches_for(&self, directory: &Directory, staging: &Staging, plan: &Plan, strict: bool) -> bool {
        let asks_nothing_new = || {
            let is_recorded = |choice: &Choice| directory.choices.choice(&choice.name) == Some(choice);
            !plan.provisional
                && plan.changes.is_empty()
                && staging.presets.is_none()
                && plan.choices.asked.iter().all(is_recorded)
                // Asking again for an old choice makes it the latest, which is judged more strictly.
                && (staging.steps.is_empty() || !self.judged.warnings)
        };
        let passed = !(self.judged.errors || strict && self.judged.warnings);
        passed
            && self.judged.standards == standards(directory)
            && (self.has_applied(staging) || asks_nothing_new())
    }

    /// It only saves time, so failing to write it is no error.
    pub fn save(mut self, directory: &Directory, staging: &Staging, findings: &[Finding]) {
        self.judged = Judged::new(directory, staging, findings);
        let path = Store::of(&directory.build_dir).stamp();
        let _ = Store::encode(&self).and_then(|bytes| sys::write_disposable(&path, &bytes));
    }
}

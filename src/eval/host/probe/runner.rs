//! Runs one probe and records what it did.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;

use super::fingerprint::{self, Fact, is_kernel_file};
use super::{Kind, Probe, Record, Reply, mirror, workspace};
use crate::eval::host::{Files, Inputs, Shared};
use crate::model::{Cancel, Value};
use crate::sys::confine::{self, Change, Confinement, Exit, Job, Report};

/// For a probe without a timeout of its own.
const TIME_LIMIT: Duration = Duration::from_secs(120);
/// After a denial, the answer is only a guess and not worth a long wait.
const GRACE: Duration = Duration::from_millis(300);
/// File times lag the clock by up to this much.
const CLOCK_TICK: Duration = Duration::from_millis(10);

impl Probe {
    /// `None` if it was cancelled.
    pub(in crate::eval::host) fn run(&self, host: &Shared, cancel: &Cancel) -> Option<Arc<Record>> {
        let (generation, time) = (host.generation.load(Ordering::Relaxed), SystemTime::now());
        let (build_dir, kind) = (&self.place.build_dir, self.question.kind);
        let mut files = Files::new(&host.disk);
        self.overlay.iter().for_each(|(path, change)| files.apply(path, change.clone()));
        let [real_source, real_build] =
            [&self.place.source_dir, build_dir].map(|it| Value::from(files.resolved(it)).to_path());
        let own = Value::from(workspace(&Value::from(real_build.as_path()))).to_path();
        let confinement = Confinement {
            trees: vec![real_source, real_build.clone()],
            overlay: self
                .overlay
                .iter()
                .map(|(path, it)| (path.to_path(), it.clone()))
                .chain(self.own_files(&own))
                .collect(),
            watch_reads: true,
            grace: Some(GRACE),
            ..Confinement::default()
        };
        let job = self.job();
        let (report, is_watched) = match confinement.run(&job, cancel) {
            Ok(report) => (Ok(report), true),
            Err(_) if host.settings.run_unconfined => {
                (mirror::run(&job, &confinement.overlay, &build_dir.to_path(), &real_build, cancel), false)
            }
            Err(error) => (Err(error), false),
        };
        cancel.check().ok()?;
        let refusal = self.refusal(&report, host);
        let Report { output, changes, accesses, .. } = report.unwrap_or_default();

        let mut newest = None;
        let spelled_own = Value::from(workspace(build_dir)).to_path();
        let facts = accesses
            .iter()
            .filter(|(path, _)| {
                !path.starts_with(&own) && !path.starts_with(&spelled_own) && is_evidence(path, kind)
            })
            .map(|(path, access)| {
                let path = Value::from(path.as_path());
                let state = fingerprint::state(&mut files, &path, *access, build_dir, &mut newest);
                Fact(path, *access, state)
            })
            .collect();
        let mut reply = Reply {
            exits: output.exits,
            stdout: output.stdout.into(),
            stderr: output.stderr.into(),
            ..Reply::default()
        };
        let mut kept: Vec<(Value, Change<Value>)> = Vec::new();
        for (path, change) in changes {
            match (path.strip_prefix(own.join("results")), change.map(|bytes| Value::from(&bytes[..]))) {
                (Ok(name), Change::File { bytes, .. }) => {
                    drop(reply.results.insert(name.display().to_string(), bytes))
                }
                (_, change) if !path.starts_with(&own) => kept.push((path.as_path().into(), change)),
                _ => {}
            }
        }
        // Files last and in the order written, which is all that replaying keeps of their times.
        kept.sort_by_key(
            |(_, change)| if let Change::File { modified, .. } = change { Some(*modified) } else { None },
        );
        let mut record = Record {
            key: self.keys.exact,
            build_dir: build_dir.clone(),
            volatile: !is_watched || reply.exits.contains(&Exit::Stopped),
            reply: Arc::new(reply),
            refusal,
            changes: kept,
            facts,
            time,
            boot: host.boot(),
            generation: Some(generation),
        };
        record.volatile |= kind == Kind::Process && record.seems_to_tell_time();
        // The facts are those that evaluations see, which the process may not have.
        let saw_the_facts = newest < Some(time - CLOCK_TICK) && Inputs::of_files(files).is_current();
        record.volatile |= !saw_the_facts && kind != Kind::Process;
        Some(host.memory.add(
            self.keys,
            record,
            saw_the_facts && (is_watched || host.settings.run_unconfined),
        ))
    }

    fn job(&self) -> Job {
        let text = |value: &Value| OsString::from(value.to_os_str_lossy());
        let mut environment: std::collections::BTreeMap<_, _> =
            self.environment.iter().map(|(name, value)| (text(name), text(value))).collect();
        if self.question.kind != Kind::Process && !self.question.files.is_empty() {
            // Keeps a compiler's randomly named files out of the facts.
            environment.insert("TMPDIR".into(), text(&workspace(&self.place.build_dir).into()));
        }
        Job {
            commands: self.question.commands.iter().map(|words| words.iter().map(text).collect()).collect(),
            directory: self.question.directory.to_path(),
            environment,
            input: self.question.input.as_ref().map(Value::to_path),
            merge_output: self.question.merge_output,
            timeout: Some(self.question.timeout.unwrap_or(TIME_LIMIT).min(TIME_LIMIT)),
        }
    }

    fn own_files(&self, workspace: &Path) -> Vec<(PathBuf, Change)> {
        let mut changes = Vec::new();
        for (name, text) in &self.question.files {
            let path = workspace.join(name.to_path());
            changes.extend(path.parent().map(|parent| (parent.into(), Change::Directory)));
            changes.push((
                path,
                Change::File { bytes: Arc::new(text.to_vec()), mode: 0o644, modified: SystemTime::now() },
            ));
        }
        changes
    }

    fn refusal(&self, report: &io::Result<Report>, host: &Shared) -> Option<String> {
        match report {
            Ok(Report { denial: Some(denial), .. }) => Some(format!("tried to {denial}")),
            // Even with a timeout of its own: whether that is reached depends on the moment.
            Ok(report) => report
                .output
                .exits
                .contains(&Exit::Stopped)
                .then(|| "ran too long or printed too much".into()),
            Err(error) if host.settings.run_unconfined => Some(format!("could not be run ({error})")),
            Err(error) => Some(format!(
                "was not run, as it cannot be confined here ({}); --run-probes allows it",
                confine::obstacle().map_or_else(|| error.to_string(), String::from)
            )),
        }
    }
}

/// Whether a path's state says something about a later run.
fn is_evidence(path: &Path, kind: Kind) -> bool {
    let path = path.as_os_str().as_encoded_bytes();
    let of_a_process =
        path.strip_prefix(b"/proc/").is_some_and(|rest| rest.first().is_some_and(u8::is_ascii_digit));
    !of_a_process && !path.starts_with(b"/dev/") && (kind == Kind::Process || !is_kernel_file(path))
}

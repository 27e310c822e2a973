//! Runs one probe and records what it did.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;

use super::fingerprint::{self, Fact, is_kernel_file};
use super::record::Changes;
use super::{Kind, Probe, Question, Record, Reply, mirror, significant, workspace};
use crate::eval::host::{Files, Inputs, Shared};
use crate::model::{Cancel, Value};
use crate::sys::confine::{self, Access, Change, Confinement, Exit, Job, Report};

/// For a probe without a timeout of its own.
const TIME_LIMIT: Duration = Duration::from_secs(120);
/// After a denial, the answer is only a guess and not worth a long wait.
const GRACE: Duration = Duration::from_millis(300);
/// File times lag the clock by up to this much.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// A process that uses one of these is run twice, to see whether it shows.
const RANDOM_SOURCES: [&str; 4] = ["/dev/random", "/dev/urandom", "bin/mktemp", "bin/uuidgen"];

impl Probe {
    /// `None` if it was cancelled.
    pub(in crate::eval::host) fn run(&self, host: &Shared, cancel: &Cancel) -> Option<Arc<Record>> {
        let (generation, time) = (host.generation.load(Ordering::Relaxed), SystemTime::now());
        let (build_dir, kind) = (&self.place.build_dir, self.question.kind);
        let mut files = Files::new(&host.disk);
        self.overlay.iter().for_each(|(path, change)| files.apply(path, change.clone()));
        let [source, build] = [&self.place.source_dir, build_dir].map(|it| Value::from(files.resolved(it)));
        let own = Value::from(workspace(&build)).to_path();
        let (confinement, job) = (self.confinement([&source, &build], &own), self.job());
        let is_watched = confine::obstacle().is_none();
        let attempt = || match is_watched || !host.settings.run_unconfined {
            true => confinement.run(&job, cancel),
            false => mirror::run(&job, &confinement.overlay, &build_dir.to_path(), &build.to_path(), cancel),
        };
        let report = attempt();
        let refusal = refusal(&report);
        let Report { output, changes, accesses, .. } = report.unwrap_or_default();
        let is_random = |path: &PathBuf| {
            RANDOM_SOURCES.iter().any(|it| path.as_os_str().as_encoded_bytes().ends_with_str(it))
        };
        let output_varies = kind == Kind::Process
            && accesses.keys().any(is_random)
            && attempt().is_ok_and(|again| again.output.stdout != output.stdout);
        cancel.check().ok()?;

        let (facts, newest) = self.facts(&accesses, &own, &mut files);
        let (results, changes) = sort_out(changes, &own);
        let mut record = Record {
            key: self.keys.exact,
            build_dir: build_dir.clone(),
            // A project's process may compute anything from a path that it knows.
            is_portable: kind != Kind::Process
                || ![build_dir, &build].iter().any(|it| self.knows_of(it, &facts)),
            volatile: !is_watched
                || output_varies
                || output.exits.is_empty()
                || output.exits.contains(&Exit::Stopped),
            reply: Arc::new(Reply {
                exits: output.exits,
                stdout: output.stdout.into(),
                stderr: output.stderr.into(),
                results,
                output_varies,
                files_vary: false,
            }),
            refusal,
            changes,
            facts,
            time,
            boot: host.boot(),
            generation: Some(generation),
        };
        if kind == Kind::Process {
            record.look_for_the_time();
        }
        // The facts are those that evaluations see, which the process may not have.
        let saw_the_facts = newest < Some(time - CLOCK_TICK) && Inputs::of_files(&files).is_current();
        record.volatile |= !saw_the_facts;
        Some(host.memory.add(self.keys, kind, record, saw_the_facts))
    }

    fn confinement(&self, trees: [&Value; 2], workspace: &Path) -> Confinement {
        let overlay = self.overlay.iter().map(|(path, change)| (path.to_path(), change.clone()));
        Confinement {
            trees: trees.map(Value::to_path).into(),
            overlay: overlay.chain(self.own_files(workspace)).collect(),
            watch_reads: true,
            grace: Some(GRACE),
            ..Confinement::default()
        }
    }

    /// Also gives the time of the last change to a file among them.
    fn facts(
        &self,
        accesses: &BTreeMap<PathBuf, Access>,
        own: &Path,
        files: &mut Files,
    ) -> (Vec<Fact>, Option<SystemTime>) {
        let (build_dir, mut newest) = (&self.place.build_dir, None);
        let spelled_own = Value::from(workspace(build_dir)).to_path();
        let mut facts: Vec<Fact> = Vec::new();
        for (path, access) in accesses.iter().filter(|(path, _)| is_evidence(path, self.question.kind)) {
            if !path.starts_with(own) && !path.starts_with(&spelled_own) {
                let path = Value::from(path.as_path());
                let state = fingerprint::state(files, &path, *access, build_dir, &mut newest);
                facts.push(Fact(path, *access, state));
            }
        }
        (facts, newest)
    }

    fn knows_of(&self, directory: &[u8], facts: &[Fact]) -> bool {
        let Question { commands, files, input, .. } = &self.question;
        let given = commands.iter().flatten().chain(files.iter().map(|(_, text)| text)).chain(input);
        let inherited = significant(&self.environment).map(|(_, value)| value);
        // The working directory is among the facts.
        given
            .chain(inherited)
            .chain(facts.iter().map(|fact| &fact.0))
            .any(|text| text.contains_str(directory))
    }

    fn job(&self) -> Job {
        let text = |value: &Value| OsString::from(value.to_os_str_lossy());
        let mut environment: BTreeMap<_, _> =
            self.environment.iter().map(|(name, value)| (text(name), text(value))).collect();
        if self.question.kind != Kind::Process {
            // A compiler cache changes no answer, and its files change all the time.
            environment.insert("CCACHE_DISABLE".into(), "1".into());
        }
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
}

fn refusal(report: &io::Result<Report>) -> Option<String> {
    match report {
        Ok(Report { denial: Some(denial), .. }) => Some(format!("tried to {denial}")),
        // Even with a timeout of its own: whether that is reached depends on the moment.
        Ok(report) => {
            report.output.exits.contains(&Exit::Stopped).then(|| "ran too long or printed too much".into())
        }
        Err(error) => Some(format!("could not be run ({error})")),
    }
}

/// Into the results, and the changes that an evaluation is to see.
fn sort_out(changes: Vec<(PathBuf, Change)>, own: &Path) -> (BTreeMap<String, Value>, Changes) {
    let (mut results, mut kept) = (BTreeMap::new(), Vec::new());
    for (path, change) in changes {
        match (path.strip_prefix(own.join("results")), change.map(|bytes| Value::from(&bytes[..]))) {
            (Ok(name), Change::File { bytes, .. }) => drop(results.insert(name.display().to_string(), bytes)),
            // Python's cache would make each later probe depend on this one.
            _ if path.starts_with(own) || path.iter().any(|name| name == "__pycache__") => {}
            (_, change) => kept.push((path.as_path().into(), change)),
        }
    }
    // Files last and in the order written, which is all that replaying keeps of their times.
    kept.sort_by_key(
        |(_, change)| if let Change::File { modified, .. } = change { Some(*modified) } else { None },
    );
    (results, kept)
}

/// Whether a path's state says something about a later run.
fn is_evidence(path: &Path, kind: Kind) -> bool {
    let path = path.as_os_str().as_encoded_bytes();
    let of_a_process =
        path.strip_prefix(b"/proc/").is_some_and(|rest| rest.first().is_some_and(u8::is_ascii_digit));
    !of_a_process && !path.starts_with(b"/dev/") && (kind == Kind::Process || !is_kernel_file(path))
}

//! Asking real CMake what a configure gives, without changing the build directory.

use std::ffi::OsString;
use std::fmt;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use bstr::ByteSlice;

use super::configure::{GRAPHVIZ_OPTIONS, GRAPHVIZ_SETTINGS, LOG, Log, Traces};
use super::{CacheFile, Cmake, Line};
use crate::model::{Cache, Cancel, Outcome, Request, Unknown, Value};
use crate::sys;
use crate::sys::confine::{self, Change, Confinement, Exit, Job, Report};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    /// CMake sees the real paths, but what it writes, in the source too, is thrown away. No network.
    Confined,
    /// CMake runs freely on a copy of the cache in a temporary directory. The project can download,
    /// and write anywhere that it names. Only with the user's consent.
    Unconfined,
}

/// Why a confined run gave no answer. The user may allow an unconfined one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NeedsPermit(pub String);

impl fmt::Display for NeedsPermit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for NeedsPermit {}

impl Cmake {
    /// What configuring would give if `request.cache` were in the build directory. The error may be
    /// `NeedsPermit` or `Cancelled`. A run that succeeds although it was refused something is partial.
    pub fn scratch(
        &self,
        request: &Request,
        isolation: Isolation,
        cancel: &Cancel,
        on_line: &mut dyn FnMut(Line),
    ) -> Result<Outcome> {
        let scratch = sys::ScratchDir::new()?;
        match isolation {
            Isolation::Confined => self.confined(request, scratch.path(), cancel, on_line),
            Isolation::Unconfined => self.relocated(request, scratch.path(), cancel, on_line),
        }
    }

    fn confined(
        &self,
        request: &Request,
        scratch: &Path,
        cancel: &Cancel,
        on_line: &mut dyn FnMut(Line),
    ) -> Result<Outcome> {
        if let Some(obstacle) = confine::obstacle() {
            return Err(NeedsPermit(format!("this system cannot confine CMake ({obstacle})")).into());
        }
        let relocation = Relocation::default();
        let traces =
            Traces { api: scratch.join("api"), notes: scratch.join("cmtune"), relocation: &relocation };
        let job = self.job(request, traces.prepare(self, request)?, &scratch.join(LOG));

        let build_dir = sys::resolve_links(&request.build_dir);
        let (cache_path, options_path) = (CacheFile::path(&build_dir), build_dir.join(GRAPHVIZ_OPTIONS));
        let seed = CacheFile::default().render(&request.cache);
        let file = |bytes: &[u8]| Change::File {
            bytes: Arc::new(bytes.to_vec()),
            mode: 0o644,
            modified: SystemTime::now(),
        };
        let mut overlay = vec![
            (build_dir.join(".cmake"), Change::Directory),
            (build_dir.join(".cmake/api"), Change::Link(traces.api.as_path().into())),
            (cache_path.clone(), file(&seed)),
        ];
        overlay.extend(self.needs_graphviz().then(|| (options_path.clone(), file(GRAPHVIZ_SETTINGS))));
        overlay.extend(request.is_fresh().then(|| (build_dir.join("CMakeFiles"), Change::Removed)));
        let trees = vec![sys::resolve_links(&request.source_dir), build_dir];
        let confinement =
            Confinement { scratch: vec![scratch.into()], trees, overlay, ..Confinement::default() };

        let mut log = Log::new(&relocation, on_line);
        let report = follow(&scratch.join(LOG), &mut log, || confinement.run(&job, cancel))?;
        cancel.check()?;
        let succeeded = report.output.exits == [Exit::Code(0)];
        let refused = report.denial.as_ref().map(|denial| format!("the configure tried to {denial}"));
        if let (Some(reason), false) = (&refused, succeeded) {
            return Err(NeedsPermit(reason.clone()).into());
        }
        if written(&report, &options_path).is_some_and(|options| options != GRAPHVIZ_SETTINGS) {
            traces.distrust_links()?;
        }
        let saved = CacheFile::parse(written(&report, &cache_path).map_or(seed, <[u8]>::to_vec))?;
        let cache = traces.without_hook(&saved)?.unwrap_or(saved).into_entries();
        let outcome = traces.conclude(succeeded, &log.text, cache, &request.source_dir)?;
        let unknowns = refused.map(|reason| Unknown {
            reason: reason + ", which was refused",
            at: None,
            pending: false,
        });
        Ok(Outcome { unknowns: unknowns.into_iter().collect(), ..outcome })
    }

    /// A confined job's output comes only at its end, so it goes to a file that can be followed.
    fn job(&self, request: &Request, arguments: Vec<OsString>, log: &Path) -> Job {
        let shell = ["/bin/sh", "-c", r#"exec "$@" >>"$0" 2>&1"#].map(OsString::from);
        let mut job =
            Job::new(shell.into_iter().chain([log.into(), self.path.clone().into()]).chain(arguments));
        for (name, value) in request.environment.iter().chain([(&"CLICOLOR_FORCE".into(), &None)]) {
            match value {
                Some(value) => job.environment.insert(name.into(), value.to_path().into()),
                None => job.environment.remove(std::ffi::OsStr::new(name)),
            };
        }
        job
    }

    fn relocated(
        &self,
        request: &Request,
        scratch: &Path,
        cancel: &Cancel,
        on_line: &mut dyn FnMut(Line),
    ) -> Result<Outcome> {
        ensure!(
            !sys::resolve_links(&request.source_dir).starts_with(sys::resolve_links(&request.build_dir)),
            "the source lies in the build directory, so CMake cannot be run on a copy of it"
        );
        let mut copy = Request { build_dir: scratch.join("build"), ..request.clone() };
        let relocation = Relocation::new(&request.build_dir, &copy.build_dir);
        map_cache(&mut copy.cache, |value| relocation.apply(value));
        sys::write_disposable(&CacheFile::path(&copy.build_dir), &CacheFile::default().render(&copy.cache))?;
        let detected =
            fs::read_dir(self.platform_dir(&request.build_dir)).ok().filter(|_| !request.is_fresh());
        for entry in detected.into_iter().flatten().flatten() {
            if entry.path().extension().is_some_and(|extension| extension == "cmake") {
                let content = relocation.apply(&fs::read(entry.path())?);
                sys::write_disposable(&self.platform_dir(&copy.build_dir).join(entry.file_name()), &content)?;
            }
        }
        self.configure_relocated(&copy, &relocation, None, cancel, on_line)
    }
}

/// Passes on the lines that are added to a file while `run` runs.
fn follow(
    path: &Path,
    log: &mut Log,
    run: impl FnOnce() -> std::io::Result<Report> + Send,
) -> Result<Report> {
    let mut reader = BufReader::new(File::create_new(path)?);
    std::thread::scope(|scope| {
        let (running, mut line) = (scope.spawn(run), Vec::new());
        loop {
            let finished = running.is_finished();
            while reader.read_until(b'\n', &mut line)? > 0 {
                if line.pop_if(|last| *last == b'\n').is_some() {
                    log.push(&std::mem::take(&mut line));
                }
            }
            if finished {
                let report = running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                return report
                    .map_err(|error| NeedsPermit(format!("CMake could not be confined ({error})")).into());
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    })
}

fn written<'a>(report: &'a Report, path: &Path) -> Option<&'a [u8]> {
    report.changes.iter().find_map(|(changed, change)| match change {
        Change::File { bytes, .. } if changed == path => Some(&bytes[..]),
        _ => None,
    })
}

/// A build directory that a temporary one stands in for. The default changes nothing.
#[derive(Default)]
pub(super) struct Relocation {
    /// Each way to spell the real directory, the request's first.
    real: Vec<Value>,
    stand_in: Value,
}

impl Relocation {
    fn new(real: &Path, stand_in: &Path) -> Self {
        Self { real: vec![real.into(), sys::resolve_links(real).as_path().into()], stand_in: stand_in.into() }
    }

    fn apply(&self, text: &[u8]) -> Vec<u8> {
        self.real.iter().fold(text.to_vec(), |text, real| replace_path(&text, real, &self.stand_in))
    }

    pub fn restore(&self, text: &[u8]) -> Vec<u8> {
        self.real.first().map_or_else(|| text.to_vec(), |real| text.replace(&self.stand_in, real))
    }

    pub fn restore_json(&self, text: Vec<u8>) -> Vec<u8> {
        let escaped = |path: &Value| path.replace("\\", "\\\\").replace("\"", "\\\"");
        match self.real.first() {
            Some(real) => text.replace(escaped(&self.stand_in), escaped(real)),
            None => text,
        }
    }

    pub fn restore_cache(&self, cache: &mut Cache) {
        if !self.real.is_empty() {
            map_cache(cache, |value| self.restore(value));
        }
    }
}

fn map_cache(cache: &mut Cache, map: impl Fn(&[u8]) -> Vec<u8>) {
    for entry in cache.values_mut() {
        for text in [&mut entry.value, &mut entry.help].into_iter().chain(&mut entry.strings) {
            *text = map(text).into();
        }
    }
}

/// Replaces a directory wherever it is a whole path or starts one: `/a/build` but not `/a/build2`.
pub(super) fn replace_path(text: &[u8], from: &[u8], to: &[u8]) -> Vec<u8> {
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.+~@".contains(byte) || !byte.is_ascii();
    let (mut result, mut copied) = (Vec::with_capacity(text.len()), 0);
    for start in text.find_iter(from) {
        // A flag such as -I may lead up to it, but the end of another path may not.
        let continues_path = text[..start].iter().rfind(|byte| !in_name(byte)) == Some(&b'/');
        if !continues_path && !text.get(start + from.len()).is_some_and(in_name) {
            result.extend(text[copied..start].iter().chain(to));
            copied = start + from.len();
        }
    }
    result.extend(&text[copied..]);
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_directories_are_relocated() {
        let moved = replace_path(b"/b;-I/b/x /b2 /a/b /b-old", b"/b", b"/t");
        assert_eq!(moved.as_bstr(), "/t;-I/t/x /b2 /a/b /b-old");
    }
}

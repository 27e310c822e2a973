//! Running a configure, and reading what it leaves behind into an `Outcome`.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::Result;
use bstr::ByteSlice;

use super::file_api::{self, Reply};
use super::report::{self, Report};
use super::scratch::Relocation;
use super::{CacheFile, Cmake, Line, messages};
use crate::model::{Backtrace, Cache, Cancel, Level, Message, Outcome, Request, Source, Verdict};
use crate::sys::{self, DirLock};

/// CMake reads this file of the build directory for `--graphviz`, and it cannot be named otherwise.
pub(super) const GRAPHVIZ_OPTIONS: &str = "CMakeGraphVizOptions.cmake";
pub(super) const GRAPHVIZ_SETTINGS: &[u8] = b"# Written by cmtune for the length of one configure.
set(GRAPHVIZ_CUSTOM_TARGETS ON)
set(GRAPHVIZ_GENERATE_PER_TARGET OFF)
set(GRAPHVIZ_GENERATE_DEPENDERS OFF)
";

const WRITTEN: &[u8] = b"-- Build files have been written to: ";
const SCRIPT: &str = "report.cmake";
const REPORT: &str = "report";
const LINKS: &str = "links.dot";
pub(super) const LOG: &str = "log";
/// Names the File API reply that the other notes belong to.
const STAMP: &str = "reply";

impl Cmake {
    /// Configures and generates in `request.build_dir`, on the cache that the caller has saved there.
    /// A failure of CMake is an `Outcome`; cancelling gives the error `Cancelled`.
    pub fn configure(
        &self,
        request: &Request,
        lock: Option<&DirLock>,
        cancel: &Cancel,
        on_line: &mut dyn FnMut(Line),
    ) -> Result<Outcome> {
        self.configure_relocated(request, &Relocation::default(), lock, cancel, on_line)
    }

    pub(super) fn configure_relocated(
        &self,
        request: &Request,
        relocation: &Relocation,
        lock: Option<&DirLock>,
        cancel: &Cancel,
        on_line: &mut dyn FnMut(Line),
    ) -> Result<Outcome> {
        let traces = Traces::in_build_dir(&request.build_dir, relocation);
        let mut command = Command::new(&self.path);
        sys::set_environment(&mut command, &request.environment);
        command.args(traces.prepare(self, request)?).env_remove("CLICOLOR_FORCE");

        let options = request.build_dir.join(GRAPHVIZ_OPTIONS);
        if self.needs_graphviz() && !options.exists() {
            sys::write_disposable(&options, GRAPHVIZ_SETTINGS)?;
        }
        let has_our_options = || fs::read(&options).is_ok_and(|content| content == GRAPHVIZ_SETTINGS);
        let read_result = |succeeded: bool, log: &[u8]| {
            if !has_our_options() {
                traces.distrust_links()?;
            }
            let mut cache = CacheFile::load(&request.build_dir)?.unwrap_or_default();
            if let Some(clean) = traces.without_hook(&cache)? {
                clean.save(&request.build_dir)?;
                cache = clean;
            }
            traces.conclude(succeeded, log, cache.into_entries(), &request.source_dir)
        };
        // After this line CMake only frees its memory, which takes as long as reading its reply.
        let last_line = [WRITTEN, request.build_dir.as_os_str().as_encoded_bytes()].concat();
        let (mut log, mut early) = (Log::new(relocation, on_line), None);
        let status = sys::run(command, lock, cancel, &mut |line| {
            log.push(line);
            early = (line == last_line).then(|| read_result(true, &log.text));
        });
        let outcome = status.and_then(|status| {
            early.filter(|_| status.success()).unwrap_or_else(|| read_result(status.success(), &log.text))
        });
        if has_our_options() {
            sys::remove_durably(&options)?;
        }
        outcome
    }

    /// Whether the File API lacks direct links.
    pub(super) fn needs_graphviz(&self) -> bool {
        !self.version.at_least(4, 2)
    }
}

/// The result of the last configure of a build directory, whoever ran it. `None` unless it succeeded,
/// left a File API reply, and neither the cache nor a file that it read has changed since.
pub fn current_outcome(build_dir: &Path) -> Result<Option<Outcome>> {
    let relocation = Relocation::default();
    let traces = Traces::in_build_dir(build_dir, &relocation);
    let Some(reply) = Reply::newest(&traces.api, &relocation)? else { return Ok(None) };
    let Some(cache) = CacheFile::load(build_dir)? else { return Ok(None) };
    let (source_dir, cache) = match reply.current_source_dir(build_dir) {
        Some(source_dir) => (source_dir, cache.into_entries()),
        None => return Ok(None),
    };
    let has_notes = traces.note(STAMP).is_some_and(|stamp| stamp == reply.name().as_bytes());
    let log = traces.note(LOG).filter(|_| has_notes);
    let outcome = traces.outcome(Verdict::Ok, Some(&reply), log.as_deref(), cache, &source_dir);
    // Another configure may have replaced the reply while it was being read.
    if reply.current_source_dir(build_dir).is_some() { outcome.map(Some) } else { Ok(None) }
}

/// The output of a running configure.
pub(super) struct Log<'a> {
    pub text: Vec<u8>,
    relocation: &'a Relocation,
    on_line: &'a mut dyn FnMut(Line),
}

impl<'a> Log<'a> {
    pub fn new(relocation: &'a Relocation, on_line: &'a mut dyn FnMut(Line)) -> Self {
        Self { text: Vec::new(), relocation, on_line }
    }

    pub fn push(&mut self, line: &[u8]) {
        if !line.starts_with(b"Generate graphviz: ") && !line.starts_with(b"Reading GraphViz options file: ")
        {
            let line = self.relocation.restore(line);
            (self.on_line)(Line { progress: None, ..Line::new(&line) });
            self.text.extend(line.iter().chain(b"\n"));
        }
    }
}

/// Where a configure is asked to leave its answers.
pub(super) struct Traces<'a> {
    /// What `.cmake/api` of the build directory is or leads to.
    pub api: PathBuf,
    /// For what the File API does not cover.
    pub notes: PathBuf,
    pub relocation: &'a Relocation,
}

impl<'a> Traces<'a> {
    fn in_build_dir(build_dir: &Path, relocation: &'a Relocation) -> Self {
        Self { api: build_dir.join(".cmake/api"), notes: build_dir.join(".cmake/cmtune"), relocation }
    }

    /// Writes the questions, and returns CMake's arguments.
    pub fn prepare(&self, cmake: &Cmake, request: &Request) -> Result<Vec<OsString>> {
        file_api::ask(&self.api)?;
        for name in [STAMP, REPORT, LINKS] {
            sys::remove_durably(&self.notes.join(name))?;
        }
        let joined = |start: &str, path: &Path| OsString::from_iter([start.as_ref(), path.as_os_str()]);
        let mut arguments = vec![joined("-S", &request.source_dir), joined("-B", &request.build_dir)];
        arguments.extend(request.warning_flags.iter().map(OsString::from));
        if let Some(hook) = report::hook(&request.cache) {
            let script = self.notes.join(SCRIPT);
            sys::write_atomic(&script, report::script(hook).as_bytes())?;
            arguments.push(joined(&format!("-D{hook}:INTERNAL="), &script));
            if cmake.needs_graphviz() {
                arguments.push(joined("--graphviz=", &self.notes.join(LINKS)));
            }
        }
        Ok(arguments)
    }

    /// The script takes its entry out of the cache, unless the project fails before it has run.
    pub fn without_hook(&self, cache: &CacheFile) -> Result<Option<CacheFile>> {
        let script = self.notes.join(SCRIPT);
        let mut entries = cache.entries().clone();
        entries.retain(|_, entry| *entry.value != *script.as_os_str().as_encoded_bytes());
        (entries.len() < cache.entries().len()).then(|| cache.with_entries(&entries)).transpose()
    }

    /// For when `--graphviz` ran with someone else's settings, which may leave targets out.
    pub fn distrust_links(&self) -> Result<()> {
        sys::remove_durably(&self.notes.join(LINKS)).map(drop)
    }

    /// The outcome of the run that has just ended.
    pub fn conclude(&self, succeeded: bool, log: &[u8], cache: Cache, source_dir: &Path) -> Result<Outcome> {
        let reply = if succeeded { Reply::newest(&self.api, self.relocation)? } else { None };
        if let Some(reply) = &reply {
            sys::write_disposable(&self.notes.join(LOG), log)?;
            sys::write_disposable(&self.notes.join(STAMP), reply.name().as_bytes())?;
        }
        let verdict = if succeeded { Verdict::Ok } else { Verdict::Fails };
        self.outcome(verdict, reply.as_ref(), Some(log), cache, source_dir)
    }

    /// Without `log`, the run was not cmtune's, and the notes are not about it.
    fn outcome(
        &self,
        result: Verdict,
        reply: Option<&Reply>,
        log: Option<&[u8]>,
        mut cache: Cache,
        source_dir: &Path,
    ) -> Result<Outcome> {
        let note = |name| log.and_then(|_| self.note(name));
        let report =
            note(REPORT).and_then(|text| Report::parse(&text, |value| self.relocation.restore(value)));
        let links = note(LINKS).map(|text| self.relocation.restore(&text));
        self.relocation.restore_cache(&mut cache);
        let graph = reply.map(|reply| reply.graph(&cache, report.as_ref(), links.as_deref())).transpose()?;
        Ok(Outcome {
            source: Source::Cmake,
            result,
            unknowns: Vec::new(),
            messages: log.map(|log| self.messages(log, result, source_dir)),
            cache,
            shadowed: report.map(|report| report.shadowed),
            graph: graph.flatten().map(Arc::new),
        })
    }

    fn messages(&self, log: &[u8], result: Verdict, source_dir: &Path) -> Vec<Message> {
        let mut messages = messages::parse(&log.to_str_lossy(), source_dir);
        // Reading a variable can set off a project's variable_watch().
        let script = Path::new("cmtune").join(SCRIPT);
        messages.retain(|message| !message.backtrace.0.iter().any(|at| at.file.ends_with(&script)));
        // Since 4.2, answering the File API complains of interface sources that no build uses.
        messages.retain(|message| message.level != Level::Error || result != Verdict::Ok);
        if result == Verdict::Fails && !messages.iter().any(|message| message.level == Level::Error) {
            let last = log.trim_end().lines().next_back().unwrap_or_default().as_bstr();
            let text = format!("CMake stopped without reporting an error. Its last line was: {last}");
            messages.push(Message {
                level: Level::Error,
                text,
                backtrace: Backtrace::default(),
                command: String::new(),
            });
        }
        messages
    }

    fn note(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.notes.join(name)).ok()
    }
}

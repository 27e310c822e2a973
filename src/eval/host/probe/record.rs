//! One run of a probe: its answer, and what that rests on.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::fingerprint::Fact;
use super::relocate::relocate;
use super::{Key, Kind, Reply};
use crate::model::Value;
use crate::sys::confine::{Access, Change};

/// After this long, a project's process is run again even if no file that it read has changed.
const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);

const TWO_DAYS: u64 = 2 * 24 * 60 * 60;
const YEAR: u64 = 31_556_952;

/// By real path, in the order in which to make them.
pub type Changes = Vec<(Value, Change<Value>)>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub key: Key,
    pub build_dir: Value,
    /// It holds for any build directory, once the path is respelled.
    pub is_portable: bool,
    pub reply: Arc<Reply>,
    /// What it could not do. The reply is then only a guess.
    pub refusal: Option<String>,
    pub changes: Changes,
    pub facts: Vec<Fact>,
    /// The answer may depend on more than the facts, such as the time.
    pub volatile: bool,

    pub time: SystemTime,
    pub boot: u64,
    /// The host's count of refreshes when it ran this. `None` for another process's run.
    #[serde(skip)]
    pub generation: Option<u32>,
}

impl Record {
    /// Whether its facts are enough to take it for the answer, as opposed to a guess.
    pub fn is_trusted(&self, kind: Kind, generation: u32, boot: u64) -> bool {
        match kind {
            _ if self.generation == Some(generation) => true,
            _ if self.volatile => false,
            Kind::Check => true,
            Kind::Detection => self.boot == boot,
            Kind::Process => {
                generation == 0 && self.boot == boot && self.time.elapsed().is_ok_and(|age| age < LIFETIME)
            }
        }
    }

    /// The record as it would be had the probe run for another build directory.
    pub fn moved_to(&self, build_dir: &Value) -> Self {
        let moved = |text: &Value| Value::from(&*relocate(text, &self.build_dir, build_dir));
        let change = |change: &Change<Value>| match change {
            Change::Link(target) => Change::Link(moved(target)),
            other => other.clone().map(|bytes| moved(&bytes)),
        };
        let Reply { exits, stdout, stderr, results, .. } = &*self.reply;
        let results = results.iter().map(|(name, text)| (name.clone(), moved(text))).collect();
        Self {
            build_dir: build_dir.clone(),
            reply: Arc::new(Reply {
                exits: exits.clone(),
                stdout: moved(stdout),
                stderr: moved(stderr),
                results,
                ..*self.reply
            }),
            refusal: self.refusal.clone(),
            changes: self.changes.iter().map(|(path, it)| (moved(path), change(it))).collect(),
            facts: self
                .facts
                .iter()
                .map(|Fact(path, access, state)| Fact(moved(path), *access, *state))
                .collect(),
            volatile: self.volatile || !self.is_portable,
            generation: self.generation.filter(|_| self.is_portable),
            ..*self
        }
    }

    /// Reading the clock takes no system call, so the only signs are in what was run and printed.
    pub fn look_for_the_time(&mut self) {
        let [start, end] = [self.time, SystemTime::now()]
            .map(|it| it.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs());
        let written = self.changes.iter().filter_map(|(_, change)| match change {
            Change::File { bytes, .. } if !bytes.contains(&0) => Some(bytes),
            _ => None,
        });
        let texts: Vec<_> = [&self.reply.stdout, &self.reply.stderr].into_iter().chain(written).collect();
        let mentions = |number: u64| texts.iter().any(|text| text.contains_str(number.to_string()));
        let ran_date = self
            .facts
            .iter()
            .any(|Fact(path, access, _)| path.ends_with(b"bin/date") && *access == Access::Content);
        // The year as it may be anywhere on earth.
        let years = [start.saturating_sub(TWO_DAYS), end + TWO_DAYS].map(|time| 1970 + time / YEAR);
        self.volatile |= ran_date || (start..=end).chain(years).any(mentions);
        let prints_now = (start..=end).any(|second| self.reply.stdout.contains_str(second.to_string()));
        let reply = Arc::make_mut(&mut self.reply);
        reply.output_varies |= ran_date || prints_now;
        reply.files_vary = ran_date;
    }
}

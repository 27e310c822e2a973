//! Probes: processes whose answers an evaluation needs, run confined and remembered.

mod fingerprint;
mod memory;
mod mirror;
mod record;
mod relocate;
mod runner;
mod schedule;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub(super) use fingerprint::{Validity, is_kernel_file};
pub(super) use memory::Memory;
pub(super) use record::Record;
pub(super) use schedule::Queue;

use crate::model::Value;
use crate::sys::confine::{Change, Exit};
use relocate::relocate;

/// Variables that tell one shell, terminal or login from the next, and that no build tool's answer depends on.
const INCIDENTAL_NAMES: [&str; 12] = [
    "_",
    "COLORTERM",
    "COLUMNS",
    "INVOCATION_ID",
    "JOURNAL_STREAM",
    "LINES",
    "OLDPWD",
    "PWD",
    "SHLVL",
    "STY",
    "TERM",
    "WINDOW",
];
const INCIDENTAL_PREFIXES: [&str; 14] = [
    "ALACRITTY_",
    "DBUS_",
    "GNOME_TERMINAL_",
    "GPG_TTY",
    "KITTY_",
    "KONSOLE_",
    "SSH_",
    "TERM_",
    "TMUX",
    "VSCODE_",
    "WEZTERM_",
    "WT_",
    "XDG_SESSION_",
    "ZELLIJ",
];
const INCIDENTAL_SUFFIXES: [&str; 5] = ["WINDOWID", "_PID", "_SESSION", "_SESSION_ID", "_SESSION_KEY"];

/// What an evaluation wants run.
#[derive(Clone, Debug, Default)]
pub struct Question {
    pub kind: Kind,
    /// A pipeline.
    pub commands: Vec<Vec<Value>>,
    pub directory: Value,
    /// Changes to the evaluation's environment, in order.
    pub environment: Vec<(Value, Option<Value>)>,
    pub input: Option<Value>,
    pub merge_output: bool,
    pub timeout: Option<Duration>,
    /// Files for the probe alone, by their paths in its `workspace`.
    pub files: Vec<(Value, Value)>,
    /// What tells it from other questions with the same commands. An answer to one that agrees
    /// in this and the commands serves as a guess, whatever else differs.
    pub gist: Vec<Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// Anything that a project runs.
    #[default]
    Process,
    /// A process of compiler detection. Its answer carries over to other build directories.
    Detection,
    /// Like `Detection`, but only the result named `VERDICT` is guessed at, and then guessed to be true.
    Check,
}

/// The result of a `Kind::Check` that an evaluation's course depends on.
pub const VERDICT: &str = "verdict";

/// A directory that exists for each probe alone. What it leaves in `results/` there is in its reply.
pub fn workspace(build_dir: &[u8]) -> Vec<u8> {
    [build_dir, b"/CMakeFiles/cmtune-probe"].concat()
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    pub exits: Vec<Exit>,
    pub stdout: Value,
    pub stderr: Value,
    pub results: BTreeMap<String, Value>,
    /// The real run will print something else, as one that tells the time does.
    pub output_varies: bool,
    /// The same for what it writes in files.
    pub files_vary: bool,
}

/// What an evaluation goes on with. The files that the reply's run wrote are then in the overlay.
#[derive(Default)]
pub struct Probed {
    /// With a doubt, a guess, if there is one.
    pub reply: Option<Arc<Reply>>,
    pub doubt: Option<Doubt>,
    /// The paths that the reply's run changed.
    pub changed: Vec<Value>,
    /// The evaluation waited for it.
    pub was_run: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    Pending,
    /// It cannot be answered. The text follows the probe's name: "tried to use the network".
    Refused(String),

    /// It read a file that rests on the unknown with this token.
    Inherited(u32),
}

/// A question with all that running it takes.
pub struct Probe {
    pub(super) question: Question,
    pub(super) keys: Keys,
    pub(super) place: Place,
    pub(super) environment: Arc<BTreeMap<Value, Value>>,
    pub(super) overlay: Vec<(Value, Change)>,
    /// How often its question had been run when it was asked.
    pub(super) runs: u32,
    pub(super) guess: Option<Arc<Reply>>,
}

impl Probe {
    /// Whether the evaluation went on with something that says little about what comes after.
    pub fn is_blind(&self) -> bool {
        Self::would_be_blind(&self.question, self.guess.is_some())
    }

    pub(super) fn would_be_blind(question: &Question, has_guess: bool) -> bool {
        !has_guess && question.kind != Kind::Check
    }

    fn expected(&self, reply: &Reply) -> bool {
        let guess = self.guess.as_deref();
        match self.question.kind {
            Kind::Check => {
                let guessed =
                    guess.map_or(Some(&b"TRUE"[..]), |guess| guess.results.get(VERDICT).map(|it| &**it));
                reply.results.get(VERDICT).map(|it| &**it) == guessed
            }
            _ => guess == Some(reply),
        }
    }
}

#[derive(Clone)]
pub(super) struct Place {
    pub source_dir: Value,
    pub build_dir: Value,
}

type Key = [u8; 16];

/// Neither depends on where the build directory is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Keys {
    /// Of the commands and the gist.
    pub similar: Key,
    pub exact: Key,
}

impl Keys {
    pub fn new(question: &Question, environment: &BTreeMap<Value, Value>, build_dir: &[u8]) -> Self {
        let add = |hasher: &mut Sha256, text: &[u8]| {
            let text = relocate(text, build_dir, b"\0");
            hasher.update(text.len().to_le_bytes());
            hasher.update(&text);
        };
        let finish = |hasher: Sha256| {
            std::array::from_fn({
                let hash = hasher.finalize();
                move |index| hash[index]
            })
        };
        let mut hasher = Sha256::new();
        for words in question.commands.iter().chain([&question.gist]) {
            words.iter().for_each(|word| add(&mut hasher, word));
            add(&mut hasher, b"\0|");
        }
        add(&mut hasher, &[question.kind as u8, question.merge_output.into()]);
        let similar = finish(hasher.clone());
        add(&mut hasher, &question.directory);
        add(&mut hasher, question.input.as_deref().unwrap_or_default());
        add(&mut hasher, &question.timeout.map_or(0, |timeout| timeout.as_millis()).to_le_bytes());
        for (name, text) in
            question.files.iter().map(|(name, text)| (name, text)).chain(significant(environment))
        {
            add(&mut hasher, name);
            add(&mut hasher, text);
        }
        Self { similar, exact: finish(hasher) }
    }
}

/// The variables that a probe's answer is taken to depend on.
pub(super) fn significant(environment: &BTreeMap<Value, Value>) -> impl Iterator<Item = (&Value, &Value)> {
    environment.iter().filter(|(name, _)| {
        !(INCIDENTAL_NAMES.iter().any(|it| *name == it)
            || INCIDENTAL_PREFIXES.iter().any(|it| name.starts_with(it.as_bytes()))
            || INCIDENTAL_SUFFIXES.iter().any(|it| name.ends_with(it.as_bytes())))
    })
}

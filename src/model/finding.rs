//! Something worth telling the user about an edit.

use serde::Serialize;

use super::{Edit, Location};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub severity: Severity,
    pub code: Code,
    pub option: Option<String>,
    pub message: String,
    pub at: Option<Location>,
    /// Further lines of explanation, each with its place if it has one.
    pub notes: Vec<(String, Option<Location>)>,
    /// The name or value that was probably meant.
    pub suggestion: Option<String>,
    pub fix: Option<Fix>,
    /// Whether it rests on no unknown.
    pub certain: bool,
}

impl Finding {
    pub fn new(severity: Severity, code: Code, message: impl Into<String>) -> Self {
        Self {
            severity,
            code,
            option: None,
            message: message.into(),
            at: None,
            notes: Vec::new(),
            suggestion: None,
            fix: None,
            certain: true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Code {
    ConfigureError,
    Overridden,
    UnknownOption,
    InvalidValue,
    InvalidChoice,
    MissingDependency,
    Stale,
    ProjectWarning,
    BrokenRule,
    FailedExpectation,
}

impl Code {
    pub fn name(self) -> &'static str {
        match self {
            Self::ConfigureError => "configure-error",
            Self::Overridden => "overridden",
            Self::UnknownOption => "unknown-option",
            Self::InvalidValue => "invalid-value",
            Self::InvalidChoice => "invalid-choice",
            Self::MissingDependency => "missing-dependency",
            Self::Stale => "stale",
            Self::ProjectWarning => "project-warning",
            Self::BrokenRule => "broken-rule",
            Self::FailedExpectation => "failed-expectation",
        }
    }
}

/// Further edits that were evaluated and make a finding go away.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub edits: Vec<Edit>,
    /// It takes back something that the user asked for.
    pub reversal: bool,
}

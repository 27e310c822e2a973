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
    /// The search for a fix stopped before it had tried everything.
    pub out_of_budget: bool,
    /// Whether it rests on no unknown.
    pub certain: bool,
    /// CMake itself fails over this.
    pub fails: bool,
    /// The options that lead to it, nearest first.
    pub causes: Vec<String>,
    /// Edits that may be a fix. They have not been evaluated, so they are never shown.
    pub leads: Vec<Vec<Edit>>,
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
            out_of_budget: false,
            certain: true,
            fails: code == Code::ConfigureError,
            causes: Vec::new(),
            leads: Vec::new(),
        }
    }

    pub fn about(self, option: &str) -> Self {
        Self { option: Some(option.to_owned()), ..self }
    }

    pub fn at(self, at: Option<&Location>) -> Self {
        Self { at: at.cloned(), ..self }
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.notes.push((text.into(), None));
    }

    /// Whether both tell of the same problem, perhaps in different evaluations.
    pub fn is_same(&self, other: &Self) -> bool {
        self.code == other.code && self.option == other.option && self.at == other.at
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
    /// Whether its evaluation rests on no unknown.
    pub certain: bool,
}

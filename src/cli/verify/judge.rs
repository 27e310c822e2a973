//! Grading one prediction.

use std::time::Duration;

use serde::Serialize;

use crate::cli::findings;
use crate::model::{Code, Diff, Edit, Finding, Fix, Outcome, Unknown, Verdict};
use crate::session::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    /// Exact, and equal to CMake in every part.
    Right,
    /// The prediction said that it was partial, and what it was sure of holds.
    Unknown,
    Wrong,
    /// No difference was found, but CMake did not report every part.
    Uncompared,
}

impl Grade {
    pub fn name(self) -> &'static str {
        match self {
            Self::Right => "right",
            Self::Unknown => "unknown",
            Self::Wrong => "wrong",
            Self::Uncompared => "uncompared",
        }
    }
}

#[derive(Serialize)]
pub struct Case {
    /// 0 is the request as it was given.
    pub number: u32,
    /// As `-D` flags.
    pub edits: String,
    pub grade: Grade,
    /// Whether CMake fails.
    pub fails: bool,
    /// From the prediction to CMake.
    pub differences: Vec<String>,
    pub unknowns: Vec<String>,
    pub uncompared: Vec<String>,
    pub findings_checked: usize,
    pub prediction_ms: u128,
}

impl Case {
    /// `deeper` is CMake's answer about the `unseen_overrides`.
    pub fn new(
        number: u32,
        edits: &[Edit],
        report: &Report,
        real: Result<&Outcome, &String>,
        deeper: Option<&Outcome>,
        took: Duration,
    ) -> Self {
        let predicted = &report.staged.outcome;
        let describe = |Unknown { reason, at, .. }: &Unknown| match at {
            Some(at) => format!("? {}: {reason}", at.relative_to(&report.plan.request.source_dir)),
            None => format!("? {reason}"),
        };
        let mut case = Self {
            number,
            edits: findings::flags(&Fix { edits: edits.to_vec(), reversal: false, certain: true }),
            grade: if predicted.is_exact() { Grade::Uncompared } else { Grade::Unknown },
            fails: real.is_ok_and(|real| real.result == Verdict::Fails),
            differences: Vec::new(),
            unknowns: predicted.unknowns.iter().map(describe).collect(),
            uncompared: Vec::new(),
            findings_checked: 0,
            prediction_ms: took.as_millis(),
        };
        match real {
            Ok(real) if real.is_exact() => case.compare(report, real, deeper),
            Ok(real) => case.uncompared.extend(real.unknowns.iter().map(describe)),
            Err(reason) => case.uncompared.push(format!("? CMake gave no answer: {reason}")),
        }
        case
    }

    fn compare(&mut self, report: &Report, real: &Outcome, deeper: Option<&Outcome>) {
        let predicted = &report.staged.outcome;
        let mut diff = Diff::between(predicted, real);
        let parts = std::mem::take(&mut diff.uncompared);
        // Even a partial prediction answers for a verdict that it gives.
        let wrong_verdict = predicted.result != Verdict::Unknown && predicted.result != real.result;
        let checks: Vec<_> = report
            .findings
            .iter()
            .filter_map(|it| Some((it, holds(it, report, deeper.unwrap_or(real))?)))
            .collect();
        self.findings_checked = checks.len();
        let refuted = checks.iter().filter(|(_, holds)| !holds);
        self.differences.extend(refuted.map(|(it, _)| format!("~ CMake does not bear out: {}", it.message)));

        if wrong_verdict || !self.differences.is_empty() || predicted.is_exact() && !diff.is_empty() {
            self.grade = Grade::Wrong;
        } else if predicted.is_exact() && parts.is_empty() {
            self.grade = Grade::Right;
        } else if predicted.is_exact() {
            self.uncompared
                .extend(parts.iter().map(|part| format!("? {} could not be compared", part.name())));
        }
        for (side, outcome) in [("predicted", &**predicted), ("CMake's", real)] {
            if let Some(error) = outcome.errors().next().filter(|_| predicted.result != real.result) {
                let at = error.backtrace.innermost().map(|at| format!(" at {at}")).unwrap_or_default();
                self.differences.push(format!("~ {side} error{at}: {}", error.text.replace('\n', " ")));
            }
        }
        self.differences.extend(diff.to_string().lines().map(str::to_owned));
    }
}

/// The options that are said to be overridden, but have the wanted value in the top directory.
pub fn unseen_overrides<'a>(report: &'a Report, real: &Outcome) -> Vec<&'a str> {
    let is_unseen = |it: &&Finding| it.code == Code::Overridden && holds(it, report, real) == Some(false);
    report.findings.iter().filter(is_unseen).filter_map(|it| it.option.as_deref()).collect()
}

/// Whether CMake bears out a finding. `None` if it claims nothing that an outcome could refute.
fn holds(finding: &Finding, report: &Report, real: &Outcome) -> Option<bool> {
    match finding.code {
        Code::ConfigureError if finding.certain => Some(real.result == Verdict::Fails),
        Code::Overridden if finding.certain && real.shadowed.is_some() => {
            let ask = report.plan.asks.iter().rfind(|ask| Some(&ask.name) == finding.option.as_ref())?;
            Some(real.effective(&ask.name) != Some(&ask.value))
        }
        _ => None,
    }
}

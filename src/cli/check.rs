//! `cmtune check`: the findings for the edits, or for every preset.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value as Json, json};

use super::output::{self, Painter};
use super::{ProjectArgs, Status, findings};
use crate::analysis::options;
use crate::model::text::count;
use crate::model::{Finding, Severity, Source, Unknown, Verdict};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// Count warnings as errors
    #[arg(long)]
    strict: bool,
    /// How many evaluations the search for fixes may take; 0 skips it
    #[arg(long, value_name = "N", default_value_t = options::DEFAULT_BUDGET)]
    budget: usize,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

/// What checking one configuration came to.
struct Checked {
    source: Source,
    result: Verdict,
    unknowns: Vec<Unknown>,
    findings: Vec<Finding>,
    status: Status,
}

pub fn run(args: Args) -> Result<Status> {
    let session = args.project.open()?;
    let checked = check(&session, &args)?;
    if args.json {
        output::print_json(&checked.to_json())?;
    } else {
        output::print(format!("{}{}\n", checked.details(session.source_dir()), checked.summary()))?;
    }
    Ok(checked.status)
}

fn check(session: &Session, args: &Args) -> Result<Checked> {
    let report = session.report()?;
    let mut findings = report.findings.clone();
    if args.budget > 0 {
        options::find_fixes(report.context(), &mut findings, args.budget, &mut session.evaluator()?)?;
    }
    let outcome = &report.staged.outcome;
    let certain: Vec<_> = findings.iter().filter(|finding| finding.certain).cloned().collect();
    let status = match Status::of_findings(&certain, args.strict) {
        Status::Fine if !outcome.is_exact() => Status::CannotTell,
        _ => Status::of_findings(&findings, args.strict),
    };
    Ok(Checked {
        source: outcome.source,
        result: outcome.result,
        unknowns: outcome.unknowns.clone(),
        findings,
        status,
    })
}

impl Checked {
    fn to_json(&self) -> Json {
        json!({
            "source": self.source,
            "result": self.result,
            "unknowns": findings::unknowns_json(&self.unknowns),
            "findings": findings::to_json(&self.findings),
        })
    }

    fn details(&self, source_dir: &Path) -> String {
        findings::render(&self.findings, source_dir, Painter::stdout().colored)
            + &findings::render_unknowns(&self.unknowns, source_dir)
    }

    fn summary(&self) -> String {
        let number = |severity| self.findings.iter().filter(|finding| finding.severity == severity).count();
        let counts = [(number(Severity::Error), "error"), (number(Severity::Warning), "warning")];
        let counts: Vec<_> = counts.iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(*n, noun)).collect();
        let counts = if counts.is_empty() { "no errors or warnings".into() } else { counts.join(", ") };
        let (style, verdict) = match self.status {
            Status::Fine => (output::ADDED, "ok"),
            Status::CannotTell => (output::WARNING, "cannot tell"),
            _ => (output::ERROR, "failed"),
        };
        let basis = match self.source {
            Source::Cmake => "confirmed by CMake",
            Source::Predicted if self.unknowns.is_empty() => "predicted",
            Source::Predicted => "partial; `--confirm` asks CMake",
        };
        format!("{}: {counts} ({basis})", Painter::stdout().paint(style, verdict))
    }
}

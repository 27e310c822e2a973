//! `cmtune check`: the findings for the edits, or for every preset.

use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};
use serde_json::{Value as Json, json};

use super::output::{self, Painter};
use super::{ProjectArgs, Status, findings};
use crate::analysis::options;
use crate::model::text::count;
use crate::model::{Finding, Severity, Source, Unknown, Verdict};
use crate::preset;
use crate::session::{Session, Setup};

#[derive(clap::Args)]
pub struct Args {
    /// Count warnings as errors
    #[arg(long)]
    strict: bool,
    /// Check each of the repository's presets, as a new build directory would get it
    #[arg(long)]
    all_presets: bool,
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
    if args.all_presets {
        return check_presets(&args);
    }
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

fn check_presets(args: &Args) -> Result<Status> {
    let setup = args.project.setup();
    let source_dir =
        Session::open(Setup { presets: None, steps: Vec::new(), ..setup.clone() })?.source_dir().to_owned();
    let names = preset::project_names(&source_dir)?;
    ensure!(
        !names.is_empty(),
        "{} has no presets in .cmtune/presets or CMakePresets.json",
        source_dir.display()
    );
    // It is never made. Its name stays the same, so that remembered probes apply the next time.
    let build_dir = source_dir.join(".cmtune/unconfigured");
    let results = side_by_side(&names, |name| {
        let presets = std::iter::once(name).chain(setup.presets.iter().flatten()).cloned().collect();
        let (source_dir, build_dir) = (Some(source_dir.clone()), Some(build_dir.clone()));
        check(
            &Session::open(Setup {
                path: None,
                source_dir,
                build_dir,
                presets: Some(presets),
                ..setup.clone()
            })?,
            args,
        )
    });
    let status = |result: &Result<Checked>| result.as_ref().map_or(Status::Usage, |checked| checked.status);
    let statuses: Vec<_> = results.iter().map(status).collect();
    let worst =
        [Status::Usage, Status::Failed, Status::CannotTell].into_iter().find(|it| statuses.contains(it));
    let presets: Vec<_> = names.iter().map(String::as_str).zip(results).collect();
    if args.json {
        output::print_json(&presets_json(&presets))?;
    } else {
        output::print(presets_text(&presets, &source_dir))?;
    }
    Ok(worst.unwrap_or(Status::Fine))
}

/// Maps the items on all cores, keeping their order.
fn side_by_side<T: Sync, R: Send + Sync>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let results: Vec<_> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        for _ in 0..crate::sys::cores().min(items.len()) {
            scope.spawn(|| {
                let claim =
                    || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|index| *index < items.len());
                for index in std::iter::from_fn(claim) {
                    results[index].get_or_init(|| work(&items[index]));
                }
            });
        }
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

fn presets_json(presets: &[(&str, Result<Checked>)]) -> Json {
    let (mut objects, mut all) = (Vec::new(), Vec::new());
    for (name, result) in presets {
        let mut object =
            result.as_ref().map_or_else(|error| json!({ "error": format!("{error:#}") }), Checked::to_json);
        object["name"] = json!(name);
        object["status"] = json!(match result.as_ref().map(|checked| checked.status) {
            Ok(Status::Fine) => "ok",
            Ok(Status::CannotTell) => "unknown",
            Ok(_) => "fails",
            Err(_) => "unreadable",
        });
        for mut finding in object["findings"].as_array().into_iter().flatten().cloned() {
            finding["preset"] = json!(name);
            all.push(finding);
        }
        objects.push(object);
    }
    json!({ "findings": all, "presets": objects })
}

fn presets_text(presets: &[(&str, Result<Checked>)], source_dir: &Path) -> String {
    let (painter, mut details, mut table) = (Painter::stdout(), String::new(), String::new());
    let width = presets.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    for (name, result) in presets {
        let summary = match result {
            Ok(checked) => checked.summary(),
            Err(error) => painter.paint(output::ERROR, format!("unreadable: {error:#}")),
        };
        table += &format!("{}  {summary}\n", painter.paint(output::BOLD, format!("{name:width$}")));
        let has_problems = |it: &&Checked| {
            it.status != Status::Fine || it.findings.iter().any(|it| it.severity != Severity::Note)
        };
        if let Some(checked) = result.as_ref().ok().filter(has_problems) {
            details += &format!(
                "{}\n{}",
                painter.paint(output::BOLD, format!("preset {name}")),
                checked.details(source_dir)
            );
        }
    }
    details + &table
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

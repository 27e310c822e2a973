//! `cmtune preview`: what the edits change.

use anyhow::Result;
use serde_json::{Value as Json, json};

use super::graph::standing;
use super::output::{self, ADDED, BOLD, CHANGED, DIM, Painter, REMOVED};
use super::{ProjectArgs, Status, findings};
use crate::analysis::targets::{ExportChange, Presence, export_changes};
use crate::model::text::count;
use crate::model::{Changed, Code, Diff, EntryChange, EntryState, Outcome, Severity, Source, Verdict};
use crate::session::Report;

/// How many lines a section shows without `--all`.
const SHOWN: usize = 40;

/// Show what the edits change: entries, targets and exported objects
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,
    /// List every change, however many there are
    #[arg(long)]
    all: bool,
    /// Count warnings as errors
    #[arg(long)]
    strict: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let session = args.project.open()?;
    let mut report = session.report()?;
    session.find_fixes(&mut report)?;
    let graphs = report.baseline.outcome.graph.as_ref().zip(report.staged.outcome.graph.as_ref());
    let exports = graphs
        .filter(|_| !report.diff().is_empty())
        .map(|(before, after)| export_changes(before, after))
        .unwrap_or_default();
    if args.json {
        output::print_json(&to_json(&report, &exports))?;
    } else {
        output::print(to_text(&report, &exports, if args.all { usize::MAX } else { SHOWN }))?;
        // Optional packages that were not found are for `deps`; here they would bury the changes.
        report
            .findings
            .retain(|finding| (finding.code, finding.severity) != (Code::MissingDependency, Severity::Note));
        findings::print(&report.findings, session.source_dir())?;
        standing::note_unknowns(&report.staged.outcome, session.source_dir());
    }
    Ok(Status::of_findings(&report.findings, args.strict))
}

/// A line that starts with `+`, `-` or `~`, in the colour of its sign.
pub(super) fn signed_line(painter: Painter, line: &str) -> String {
    let style = match line.trim_start().chars().next() {
        Some('+') => ADDED,
        Some('-') => REMOVED,
        _ => CHANGED,
    };
    painter.paint(style, line)
}

fn to_text(report: &Report, exports: &[ExportChange], limit: usize) -> String {
    let (painter, diff, outcome) = (Painter::stdout(), report.diff(), &report.staged.outcome);
    let mut text = String::new();
    let mut section = |title: &str, remark: String, lines: Vec<String>| {
        if !lines.is_empty() {
            text += &format!("{}  {}\n", painter.paint(BOLD, title), painter.paint(DIM, remark));
            text.extend(lines.iter().take(limit).map(|line| format!("  {}\n", signed_line(painter, line))));
            if lines.len() > limit {
                text += &format!(
                    "  {}\n",
                    painter.paint(DIM, format!("and {} more; --all lists them", lines.len() - limit))
                );
            }
            text.push('\n');
        }
    };
    section("Entries", count(diff.entries.len(), "change"), diff.entries.iter().map(entry_line).collect());
    let targets =
        diff.targets.signed().map(|(sign, (name, kind))| format!("{sign} {name} ({})", kind.label()));
    section(
        "Targets",
        format!("{} gained, {} lost", diff.targets.added.len(), diff.targets.removed.len()),
        targets.collect(),
    );
    let changed = diff.changed.iter().flat_map(|change| under(format!("~ {}", change.name), change.lines()));
    section("Changed targets", count(diff.changed.len(), "target"), changed.collect());
    section("Exports", count(exports.len(), "library"), exports.iter().flat_map(export_lines).collect());

    if let Some(Changed { before, after }) =
        diff.compiled.filter(|compiled| compiled.before != compiled.after)
    {
        text += &format!("The default build compiles {}, {} before.\n", count(after, "source"), before);
    }
    let standing = match (outcome.source, outcome.is_exact()) {
        (Source::Cmake, _) => "confirmed by CMake",
        (Source::Predicted, true) => "predicted",
        (Source::Predicted, false) => "partly predicted",
    };
    text + &format!(
        "{} {}\n",
        painter.paint(BOLD, verdict(diff, outcome)),
        painter.paint(DIM, format!("({standing})"))
    )
}

fn verdict(diff: &Diff, outcome: &Outcome) -> String {
    let size = outcome
        .graph
        .as_ref()
        .map(|graph| format!(" with {}", count(graph.targets.len(), "target")))
        .unwrap_or_default();
    let change = match diff.summary() {
        _ if diff.is_empty() && diff.uncompared.is_empty() => ": nothing changes".to_owned(),
        summary if summary.is_empty() => summary,
        summary => format!(": {summary}"),
    };
    match outcome.result {
        Verdict::Ok => format!("Configures{size}{change}."),
        Verdict::Fails => "The configure fails.".to_owned(),
        Verdict::Unknown => format!("May configure{size}{change}."),
    }
}

fn under(heading: String, lines: Vec<String>) -> impl Iterator<Item = String> {
    [heading].into_iter().chain(lines.into_iter().map(|line| format!("    {line}")))
}

fn entry_line(EntryChange { name, before, after }: &EntryChange) -> String {
    let shown = |state: &EntryState| {
        let value = |value: &crate::model::Value| {
            if value.is_empty() { "\"\"".to_owned() } else { value.to_string() }
        };
        match state.effective == state.value {
            true => value(&state.value),
            false => format!("{} (in effect: {})", value(&state.value), value(&state.effective)),
        }
    };
    match (before, after) {
        (Some(before), Some(after)) if shown(before) == shown(after) => {
            format!("~ {name}  {} -> {}", before.ty, after.ty)
        }
        (Some(before), Some(after)) => format!("~ {name}  {} -> {}", shown(before), shown(after)),
        (None, Some(after)) => format!("+ {name}  {}", shown(after)),
        (before, None) => format!("- {name}  {}", before.as_ref().map(shown).unwrap_or_default()),
    }
}

fn export_lines(change: &ExportChange) -> impl Iterator<Item = String> {
    let file = change.file.as_deref().unwrap_or(&change.target);
    match change.presence {
        Presence::Added => under(
            format!("+ {file} is built, from {}", count(change.sources.added.len(), "source")),
            Vec::new(),
        ),
        Presence::Removed => under(format!("- {file} is not built"), Vec::new()),
        Presence::Changed => under(format!("~ {file}"), change.summary_lines()),
    }
}

fn to_json(report: &Report, exports: &[ExportChange]) -> Json {
    let outcome = &report.staged.outcome;
    let cache = outcome.cache.iter().map(|(name, entry)| {
        let effective = report.context().effective(name).map(ToString::to_string);
        (name.clone(), json!({ "type": entry.ty, "value": entry.value.to_string(), "effective": effective }))
    });
    let targets = outcome.graph.iter().flat_map(|graph| &graph.targets).map(|target| {
        let links = Json::from_iter(target.links().map(|edge| &*edge.name));
        (target.name.to_string(), json!({ "type": target.kind, "imported": target.imported, "links": links }))
    });
    let mut changes = json!(report.diff());
    changes["exports"] = json!(exports);
    let fields = json!({
        "cache": Json::from_iter(cache),
        "targets": Json::from_iter(targets),
        "findings": findings::to_json(&report.findings),
        "changes": changes,
    });
    standing::json(outcome, fields)
}

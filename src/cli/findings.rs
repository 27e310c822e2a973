//! Findings as a compiler would print them, and as JSON.

use std::fmt::Write as _;

use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde_json::{Map, Value as Json, json};

use super::output::{self, Painter};
use crate::analysis::options::source_line;
use crate::model::text::printable;
use crate::model::{Code, Edit, Finding, Fix, Location, Severity, Unknown, Verdict};
use crate::session::Report;

/// Prints to standard output.
pub fn print(findings: &[Finding], source_dir: &Path) -> anyhow::Result<()> {
    output::print(render(findings, source_dir, Painter::stdout().colored))
}

pub fn render(findings: &[Finding], source_dir: &Path, colour: bool) -> String {
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    // A large project looks for dozens of optional things; they must not bury the rest.
    let is_optional = |it: &&Finding| it.code == Code::MissingDependency && it.severity == Severity::Note;
    let (optional, others): (Vec<_>, Vec<_>) = findings.iter().partition(is_optional);
    let mut text = String::new();
    for finding in others {
        let _ = writeln!(text, "{}\n", renderer.render(&report(finding, source_dir)));
    }
    if !optional.is_empty() {
        let line = |it: &&Finding| {
            let hint = it
                .option
                .as_ref()
                .filter(|hint| !it.message.contains(*hint))
                .map(|hint| format!(" (set {hint})"))
                .unwrap_or_default();
            safe(&format!("{}{hint}", it.message))
        };
        let title = Level::NOTE.primary_title("some optional dependencies are missing");
        let lines = Level::NOTE.no_name().message(optional.iter().map(line).collect::<Vec<_>>().join("\n"));
        let help = Level::HELP.message("`cmtune deps NAME` says where one was sought");
        let group = title.id(Code::MissingDependency.name()).element(lines).element(help);
        let _ = writeln!(text, "{}\n", renderer.render(&[group]));
    }
    text
}

fn report(finding: &Finding, source_dir: &Path) -> Vec<Group<'static>> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let (title, rest) = finding.message.split_once('\n').unwrap_or((&finding.message, ""));
    let mut group = Group::with_title(level.primary_title(safe(title)).id(finding.code.name()));
    if let Some(at) = &finding.at {
        group = with_place(group, at, source_dir);
    }
    if !rest.trim().is_empty() {
        group = group.element(Level::NOTE.no_name().message(safe(rest.trim_matches('\n'))));
    }
    let mut groups = Vec::new();
    for (note, at) in &finding.notes {
        match at.as_ref().filter(|at| Some(*at) != finding.at.as_ref()) {
            Some(at) => {
                let next =
                    with_place(Group::with_title(Level::NOTE.secondary_title(safe(note))), at, source_dir);
                groups.push(std::mem::replace(&mut group, next));
            }
            None => group = group.element(Level::NOTE.message(safe(note))),
        }
    }
    if !finding.certain {
        group = group.element(Level::NOTE.message("this is not certain; `--confirm` asks CMake"));
    }
    groups.push(group.elements(advice(finding).iter().map(|line| Level::HELP.message(safe(line)))));
    groups
}

fn with_place(group: Group<'static>, at: &Location, source_dir: &Path) -> Group<'static> {
    let path = safe(&at.file.strip_prefix(source_dir).unwrap_or(&at.file).to_string_lossy());
    match source_line(at).map(|line| safe(&line)).filter(|line| !line.is_empty()) {
        Some(line) => {
            let whole = AnnotationKind::Primary.span(0..line.len());
            group.element(Snippet::source(line).line_start(at.line as usize).path(path).annotation(whole))
        }
        None if at.line == 0 => group.element(Origin::path(path)),
        None => group.element(Origin::path(path).line(at.line as usize)),
    }
}

fn advice(finding: &Finding) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(meant) = finding.suggestion.as_ref().filter(|_| finding.code != Code::Overridden) {
        lines.push(format!("did you mean `{meant}`?"));
    }
    match &finding.fix {
        Some(_) if finding.code == Code::Stale => {
            lines.push("`cmtune apply --refresh` derives it anew".into())
        }
        Some(fix) => {
            let label = if fix.reversal { "fix, by taking back a request" } else { "fix" };
            let caveat = if fix.certain { "" } else { " (as far as it can be predicted)" };
            lines.push(format!("{label}: {}{caveat}", flags(fix)));
        }
        None => {}
    }
    if finding.out_of_budget {
        let sought = if finding.fix.is_some() { "a better fix" } else { "a fix" };
        lines.push(format!("the search for {sought} ran out of its budget"));
    }
    lines
}

/// A fix as arguments for a shell.
pub fn flags(fix: &Fix) -> String {
    let quote = |word: &str| shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into);
    let flag = |edit: &Edit| match edit.value().map(ToString::to_string) {
        Some(value) if value.is_empty() => format!("-D{}=", quote(&edit.name)),
        Some(value) => format!("-D{}={}", quote(&edit.name), quote(&value)),
        None => format!("--reset {}", quote(&edit.name)),
    };
    fix.edits.iter().map(flag).collect::<Vec<_>>().join(" ")
}

/// Keeps line breaks, and spells out every other control character.
fn safe(text: &str) -> String {
    text.lines().map(|line| printable(&line.replace('\t', " ")).into_owned()).collect::<Vec<_>>().join("\n")
}

pub fn to_json(findings: &[Finding]) -> Json {
    findings.iter().map(finding_json).collect()
}

fn finding_json(finding: &Finding) -> Json {
    let edits = |fix: &Fix| -> Map<_, _> {
        fix.edits
            .iter()
            .map(|edit| (edit.name.clone(), json!(edit.value().map(ToString::to_string))))
            .collect()
    };
    let notes = finding.notes.iter().map(|(text, at)| line_json(text, at.as_ref()));
    json!({
        "severity": finding.severity,
        "code": finding.code.name(),
        "option": finding.option,
        "message": finding.message,
        "file": finding.at.as_ref().map(|at| at.file.to_string_lossy()),
        "line": finding.at.as_ref().map(|at| at.line),
        "suggestion": finding.suggestion,
        "fix": finding.fix.as_ref().map(edits),
        "reversal": finding.fix.as_ref().is_some_and(|fix| fix.reversal),
        "out_of_budget": finding.out_of_budget,
        "certain": finding.certain,
        "causes": finding.causes,
        "notes": notes.collect::<Json>(),
    })
}

pub fn line_json(text: &str, at: Option<&Location>) -> Json {
    json!({ "message": text, "file": at.map(|at| at.file.to_string_lossy()), "line": at.map(|at| at.line) })
}

pub fn unknowns_json(unknowns: &[Unknown]) -> Json {
    let unknown = |unknown: &Unknown| {
        let at = unknown.at.as_ref();
        json!({ "reason": unknown.reason, "file": at.map(|at| at.file.to_string_lossy()), "line": at.map(|at| at.line) })
    };
    unknowns.iter().map(unknown).collect()
}

/// The reasons why a prediction is partial, a line each.
pub fn render_unknowns(unknowns: &[Unknown], source_dir: &Path) -> String {
    const SHOWN: usize = 8;
    let line = |unknown: &Unknown| {
        let at =
            unknown.at.as_ref().map(|at| format!("{}: ", at.relative_to(source_dir))).unwrap_or_default();
        format!("unknown: {}\n", printable(&format!("{at}{}", unknown.reason)))
    };
    let more =
        unknowns.len().checked_sub(SHOWN).filter(|more| *more > 0).map(|more| format!("and {more} more\n"));
    unknowns.iter().take(SHOWN).map(line).chain(more).collect()
}

/// Adds to a JSON object how far its contents can be trusted.
pub fn with_basis(report: &Report, mut object: Json) -> Json {
    let outcome = &report.staged.outcome;
    object["source"] = json!(outcome.source);
    object["result"] = json!(outcome.result);
    object["unknowns"] = unknowns_json(&outcome.unknowns);
    object
}

/// Says on standard error if what was printed may be incomplete.
pub fn note_basis(report: &Report) {
    let outcome = &report.staged.outcome;
    if outcome.result == Verdict::Fails {
        output::warning("the configure fails, so this may be incomplete; `cmtune check` says why");
    } else if !outcome.is_exact() {
        output::warning("the prediction is partial; `--confirm` asks CMake");
        output::print_stderr(render_unknowns(&outcome.unknowns, &report.plan.request.source_dir));
    }
}

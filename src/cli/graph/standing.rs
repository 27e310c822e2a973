//! How far an outcome can be trusted, as the commands that show targets say it.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value as Json, json};

use crate::cli::{Status, findings, output};
use crate::model::{Graph, Location, Outcome, Verdict};

/// How many errors go to standard error.
const SHOWN: usize = 5;

/// The outcome's graph. Whatever makes it doubtful or absent is said on standard error.
pub fn graph<'o>(outcome: &'o Outcome, source_dir: &Path) -> Option<&'o Arc<Graph>> {
    note_unknowns(outcome, source_dir);
    if outcome.graph.as_ref().is_some_and(|graph| graph.links_unknown) {
        output::warning("the direct links are not known, so none are shown");
    }
    if outcome.graph.is_none() {
        for error in outcome.errors().take(SHOWN) {
            output::error(&placed(&error.text, error.backtrace.within(source_dir), source_dir));
        }
        output::error(match outcome.result {
            Verdict::Fails => "the configure fails, so there are no targets; `cmtune check` looks for a fix",
            _ => "the targets are not known; `--confirm` asks CMake",
        });
    }
    outcome.graph.as_ref()
}

pub fn note_unknowns(outcome: &Outcome, source_dir: &Path) {
    if !outcome.is_exact() {
        output::warning("the prediction is partial; `--confirm` asks CMake");
        output::print_stderr(findings::render_unknowns(&outcome.unknowns, source_dir));
    }
}

fn placed(text: &str, at: Option<&Location>, source_dir: &Path) -> String {
    at.map_or_else(|| text.to_owned(), |at| format!("{}: {text}", at.relative_to(source_dir)))
}

/// Ends a command that has no graph to show; `empty` holds its JSON fields.
pub fn without_targets(outcome: &Outcome, as_json: bool, empty: Json) -> Result<Status> {
    if as_json {
        output::print_json(&json(outcome, empty))?;
    }
    Ok(if outcome.result == Verdict::Fails { Status::Failed } else { Status::CannotTell })
}

/// `source`, `result` and `unknowns`, followed by a command's own fields.
pub fn json(outcome: &Outcome, fields: Json) -> Json {
    let unknowns = findings::unknowns_json(&outcome.unknowns);
    let mut all = json!({ "source": outcome.source, "result": outcome.result, "unknowns": unknowns });
    if let (Json::Object(all), Json::Object(fields)) = (&mut all, fields) {
        all.extend(fields);
    }
    all
}

/// Adds `file` and `line` to an object.
pub fn place_fields(mut fields: Json, at: Option<&Location>) -> Json {
    fields["file"] = json!(at.map(|at| at.file.to_string_lossy()));
    fields["line"] = json!(at.map(|at| at.line));
    fields
}

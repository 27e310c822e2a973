//! `cmtune list`: the options, with their values and choices.

use std::fmt::Write as _;

use anyhow::Result;
use serde_json::{Value as Json, json};

use super::output::{self, BOLD, CHANGED, DIM, Painter, WARNING};
use super::{ProjectArgs, Status, findings};
use crate::analysis::options::{self, Context, Kind, Row, Standing};
use crate::model::Value;
use crate::model::text::count;

#[derive(clap::Args)]
pub struct Args {
    /// Only options with all of these words in their name, value or help
    query: Option<String>,
    /// Show advanced options too; a query, --changed and --json always do
    #[arg(long)]
    advanced: bool,
    /// Only options that differ from their default
    #[arg(long)]
    changed: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

pub fn run(mut args: Args) -> Result<Status> {
    let query = args.project.subject(args.query.take());
    let report = args.project.open()?.report()?;
    let cx = report.context();
    let words: Vec<_> =
        query.iter().flat_map(|query| query.split_whitespace()).map(str::to_lowercase).collect();
    let is_wanted = |row: &&Row| {
        let text = format!("{} {} {}", row.name, row.value, row.help).to_lowercase();
        words.iter().all(|word| text.contains(word)) && (!args.changed || row.is_changed())
    };
    let rows = report.rows().iter().filter(is_wanted);
    if args.json {
        let options: Json = rows.map(|row| row_json(cx, row)).collect();
        output::print_json(&findings::with_basis(&report, json!({ "options": options })))?;
        return Ok(Status::Fine);
    }
    let shows_all = args.advanced || args.changed || query.is_some();
    let (shown, advanced): (Vec<_>, Vec<_>) =
        rows.partition(|row| shows_all || !row.advanced || row.asked.is_some());
    output::print(table(cx, &shown))?;
    if !advanced.is_empty() {
        output::note(&format!("--advanced shows {}", count(advanced.len(), "more option")));
    } else if shown.is_empty() {
        output::note("no option matches");
    }
    findings::note_basis(&report);
    Ok(Status::Fine)
}

fn table(cx: Context, rows: &[&Row]) -> String {
    let (painter, mut text) = (Painter::stdout(), String::new());
    for group in rows.chunk_by(|a, b| a.group == b.group) {
        let gap = if text.is_empty() { "" } else { "\n" };
        let _ = writeln!(text, "{gap}{}", painter.paint(BOLD, &group[0].group.title));
        let width = group.iter().map(|row| row.name.chars().count()).max().unwrap_or(0).min(56);
        for row in group {
            let (mark, style) = match row.standing {
                Standing::Forced | Standing::Derived { .. } if row.value != row.effective => ('!', WARNING),
                Standing::Hidden { .. } | Standing::Unused => (' ', DIM),
                _ if row.is_changed() => ('*', CHANGED),
                _ => (' ', output::Style::new()),
            };
            let line = painter.paint(style, format!("{mark} {:width$}  {}", row.name, row.value));
            let remarks = remarks(cx, row);
            let remarks =
                if remarks.is_empty() { remarks } else { painter.paint(DIM, format!("  ({remarks})")) };
            let _ = writeln!(text, "{}", format!("{line}{remarks}").trim_end());
        }
    }
    text
}

fn remarks(cx: Context, row: &Row) -> String {
    let standing = match &row.standing {
        Standing::Forced => Some(format!(
            "forced to {}",
            if row.effective.is_empty() { "\"\"".into() } else { row.effective.to_string() }
        )),
        Standing::Derived { list } => Some(format!("derived from {list}")),
        Standing::Hidden { condition } => Some(format!("{} unless {condition}", row.effective)),
        Standing::Unused => Some("not used".into()),
        Standing::Free | Standing::Undeclared => None,
    };
    let joined = |values: &[Value], glue| values.iter().map(Value::to_string).collect::<Vec<_>>().join(glue);
    let all = all_items(cx, row).map(|items| format!("{} = {}", row.value, joined(&items, ";")));
    let choices = match row.kind {
        _ if row.choices.is_empty() => None,
        Kind::List => Some(format!("any of {}", joined(&row.choices, ", "))),
        Kind::Choice => Some(format!("one of {}", joined(&row.choices, ", "))),
        _ => None,
    };
    [standing, all, choices].into_iter().flatten().collect::<Vec<_>>().join("; ")
}

/// What a list's wildcard stands for, while that is its value.
fn all_items(cx: Context, row: &Row) -> Option<Vec<Value>> {
    let all = (row.kind == Kind::List).then(|| options::checklist(cx, &row.name)?.all)??;
    all.items.filter(|_| all.selected)
}

pub(super) fn row_json(cx: Context, row: &Row) -> Json {
    let text = |value: &Option<Value>| value.as_ref().map(Value::to_string);
    let texts = |values: &[Value]| values.iter().map(Value::to_string).collect::<Vec<_>>();
    let (standing, condition, list) = match &row.standing {
        Standing::Free => ("free", None, None),
        Standing::Forced => ("forced", None, None),
        Standing::Derived { list } => ("derived", None, Some(list)),
        Standing::Hidden { condition } => ("hidden", Some(condition), None),
        Standing::Undeclared => ("undeclared", None, None),
        Standing::Unused => ("unused", None, None),
    };
    json!({
        "name": row.name,
        "type": row.ty,
        "kind": row.kind,
        "value": row.value.to_string(),
        "effective": row.effective.to_string(),
        "default": text(&row.default),
        "choices": texts(&row.choices),
        "all": all_items(cx, row).as_deref().map(texts),
        "asked": text(&row.asked),
        "cached": text(&row.cached),
        "changed": row.is_changed(),
        "standing": standing,
        "condition": condition,
        "derived_from": list,
        "family": row.family,
        "advanced": row.advanced,
        "group": row.group.title,
        "owner": row.group.owner,
        "help": row.help,
        "file": row.declared.as_ref().map(|at| at.file.to_string_lossy()),
        "line": row.declared.as_ref().map(|at| at.line),
    })
}

//! `cmtune deps`: the dependencies, with their modes and where they were found or sought.

use std::fmt::Write as _;
use std::path::Path;

use anyhow::{Result, bail};
use serde_json::{Value as Json, json};

use super::output::{self, ADDED, BOLD, DIM, ERROR, Painter, WARNING};
use super::{ProjectArgs, Status, findings};
use crate::analysis::options::{self, Dependency, ModeTrial, Supply};
use crate::model::text::nearest;
use crate::model::{Value, Verdict};

#[derive(clap::Args)]
pub struct Args {
    /// Show only the dependencies with this in their name, in full and with every mode tried
    name: Option<String>,
    /// Evaluate every mode of each dependency on this machine
    #[arg(long)]
    modes: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

pub fn run(mut args: Args) -> Result<Status> {
    let name = args.project.subject(args.name.take());
    let session = args.project.open()?;
    let report = session.report()?;
    let all = report.dependencies();
    let is_wanted =
        |it: &&Dependency| name.iter().all(|name| it.name.to_lowercase().contains(&name.to_lowercase()));
    let mut evaluate = session.evaluator()?;
    let mut rows = Vec::new();
    for dependency in all.iter().filter(is_wanted) {
        let tries = args.modes || name.is_some();
        let trials =
            if tries { options::try_modes(report.context(), dependency, &mut evaluate)? } else { vec![] };
        rows.push((dependency, trials));
    }
    if let (Some(name), []) = (&name, &rows[..]) {
        match nearest(name, all.iter().map(|dependency| &*dependency.name)) {
            Some(meant) => bail!("there is no dependency `{name}`; did you mean `{meant}`?"),
            None => bail!("there is no dependency `{name}` in this configuration"),
        }
    }
    if args.json {
        let dependencies: Json =
            rows.iter().map(|(dependency, trials)| to_json(dependency, trials)).collect();
        output::print_json(&findings::with_basis(&report, json!({ "dependencies": dependencies })))?;
    } else if rows.is_empty() {
        output::note("this configuration has no dependencies");
    } else {
        output::print(table(&rows, name.is_some(), session.source_dir()))?;
    }
    findings::note_basis(&report);
    Ok(Status::Fine)
}

fn table(rows: &[(&Dependency, Vec<ModeTrial>)], in_full: bool, source_dir: &Path) -> String {
    let (painter, mut text) = (Painter::stdout(), String::new());
    let widest = |cell: fn(&Dependency) -> &str| {
        rows.iter().map(|(it, _)| cell(it).chars().count()).max().unwrap_or(0)
    };
    let (names, statuses) = (widest(|it| &it.name), widest(|it| it.status()));
    let versions = widest(|it| it.version.as_deref().unwrap_or_default());
    for (it, trials) in rows {
        let style = match it.supply {
            _ if it.found => ADDED,
            _ if it.required => ERROR,
            Supply::Download | Supply::EmptySubmodule => WARNING,
            _ => DIM,
        };
        let place = it
            .path
            .as_deref()
            .map(|path| Path::new(path).strip_prefix(source_dir).unwrap_or(Path::new(path)));
        let rest = format!(
            "{:versions$}  {}",
            it.version.as_deref().unwrap_or_default(),
            place.unwrap_or(Path::new("")).display()
        );
        let name = painter.paint(BOLD, format!("{:names$}", it.name));
        let status = painter.paint(style, format!("{:statuses$}", it.status()));
        let _ = writeln!(
            text,
            "{}",
            format!("{name}  {status}  {}", painter.paint(output::Style::new(), rest)).trim_end()
        );
        let mut lines = Vec::new();
        if let Some(mode) = &it.mode {
            let choices: Vec<_> = mode.choices.iter().map(Value::to_string).collect();
            let value = if mode.value.is_empty() { " is not set".into() } else { format!("={}", mode.value) };
            lines.push(format!("mode: {}{value} (one of {})", mode.option, choices.join(", ")));
        }
        lines.extend(trials.iter().map(|trial| {
            let works = match trial.works {
                Verdict::Ok => "works",
                Verdict::Fails => "fails",
                Verdict::Unknown => "cannot tell",
            };
            format!("  {} {works}: {}", trial.value, trial.detail).trim_end_matches([':', ' ']).to_owned()
        }));
        if in_full
            || it.missing_configuration().is_some()
            || (!it.found && (it.required || it.supply == Supply::EmptySubmodule))
        {
            lines.extend(it.details());
            lines.extend(it.at.iter().map(|at| format!("at {}", at.relative_to(source_dir))));
        }
        text.extend(lines.iter().map(|line| format!("    {}\n", painter.paint(DIM, line))));
    }
    text
}

fn to_json(dependency: &Dependency, trials: &[ModeTrial]) -> Json {
    let mode = dependency.mode.as_ref();
    let parts = dependency.parts.iter().map(|part| {
        json!({
            "name": part.name,
            "kind": part.kind,
            "variable": part.variable,
            "configuration": part.configuration,
            "found": part.path.is_some(),
            "path": part.path,
        })
    });
    let modes = mode.into_iter().flat_map(|mode| &mode.choices).map(|value| {
        let trial = trials.iter().find(|trial| trial.value == *value);
        json!({ "value": value.to_string(), "works": trial.map(|it| it.works), "detail": trial.map(|it| &it.detail) })
    });
    let rejected = dependency
        .rejected
        .iter()
        .map(|(file, version)| json!({ "file": file.to_string_lossy(), "version": version }));
    json!({
        "name": dependency.name,
        "found": dependency.found,
        "version": dependency.version,
        "path": dependency.path,
        "mode_option": mode.map(|mode| &mode.option),
        "mode": mode.map(|mode| mode.value.to_string()),
        "modes": modes.collect::<Json>(),
        "supply": dependency.supply,
        "required": dependency.required,
        "parts": parts.collect::<Json>(),
        "looked_in": dependency.looked_in.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
        "rejected": rejected.collect::<Json>(),
        "hints": dependency.hints,
        "file": dependency.at.as_ref().map(|at| at.file.to_string_lossy()),
        "line": dependency.at.as_ref().map(|at| at.line),
    })
}

//! `cmtune explain`: why an option has its value and what it affects, or why a target exists.

use std::fmt::Write as _;
use std::path::Path;

use anyhow::{Result, anyhow};
use serde_json::{Value as Json, json};

use super::output::{self, BOLD, DIM, Painter, Style};
use super::{ProjectArgs, Status, findings, list};
use crate::analysis::options::{self, Explanation, Kind, Line, Row, Section};
use crate::analysis::targets::{self, Built};
use crate::model::text::nearest;
use crate::model::{Answer, Graph, TargetId, Value};
use crate::session::{Report, Session};

#[derive(clap::Args)]
pub struct Args {
    /// An option or a target
    name: String,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

/// What is printed: a few lines at the top, the same as JSON, and the sections.
struct Page {
    head: Vec<String>,
    subject: Json,
    sections: Vec<Section>,
}

pub fn run(mut args: Args) -> Result<Status> {
    let name = args.project.subject(Some(args.name)).ok_or_else(|| anyhow!("name an option or a target"))?;
    let session = args.project.open()?;
    let report = session.report()?;
    let graph = report.staged.outcome.graph.as_deref();
    let target = graph.and_then(|graph| Some((graph, targets::lookup(graph, &name).ok()?)));
    let page = match (options::explain(report.context(), &name), target) {
        (Some(explanation), _) => option_page(&session, &report, explanation)?,
        (None, Some((graph, id))) => target_page(&report.staged, graph, id),
        (None, None) => return Err(not_found(&report, &name)),
    };
    if args.json {
        let section = |section: &Section| {
            let lines: Json =
                section.lines.iter().map(|(text, at)| findings::line_json(text, at.as_ref())).collect();
            json!({ "title": section.title, "lines": lines })
        };
        let mut object = page.subject;
        object["sections"] = page.sections.iter().map(section).collect();
        output::print_json(&findings::with_basis(&report, object))?;
    } else {
        output::print(render(&page, session.source_dir()))?;
        findings::note_basis(&report);
    }
    Ok(Status::Fine)
}

fn not_found(report: &Report, name: &str) -> anyhow::Error {
    let graph = report.staged.outcome.graph.as_deref();
    let targets = graph.into_iter().flat_map(|graph| graph.targets.iter().map(|target| &*target.name));
    match nearest(name, report.rows().iter().map(|row| &*row.name).chain(targets)) {
        Some(meant) => anyhow!("there is no option or target `{name}`; did you mean `{meant}`?"),
        None if graph.is_none() => {
            anyhow!("there is no option `{name}`, and the targets are not known; see `cmtune check`")
        }
        None => anyhow!("there is no option or target `{name}` in this configuration"),
    }
}

fn option_page(session: &Session, report: &Report, explanation: Explanation) -> Result<Page> {
    let (cx, Explanation { row, mut sections }) = (report.context(), explanation);
    let mut evaluate = session.evaluator()?;
    let all = options::checklist(cx, &row.name).and_then(|list| list.all).filter(|_| row.kind == Kind::List);
    if let Some(all) = all.filter(|all| all.items.is_none())
        && let Some(items) = options::expand_all(cx, &row.name, &mut evaluate)?
        && let Some(choices) = sections.iter_mut().find(|section| section.title == "Choices")
    {
        choices.lines.push((options::stands_for(&all.word, &items), None));
    }
    if let Some(edit) = options::alternative(cx, &row.name) {
        let head = format!("with {}={}:", edit.name, edit.value().cloned().unwrap_or_default());
        let effects =
            options::what_if(cx, &[edit], &mut evaluate)?.lines().into_iter().map(|line| format!("  {line}"));
        let lines = std::iter::once(head).chain(effects).map(|line| (line, None));
        sections.push(Section { title: "What if", lines: lines.collect() });
    }
    let mut head = vec![format!("{} ({})", row.name, row.kind.name())];
    head.extend(row.help.lines().map(str::to_owned));
    head.push(values(&row));
    Ok(Page { head, subject: json!({ "option": list::row_json(cx, &row) }), sections })
}

fn values(row: &Row) -> String {
    let effective = Some(row.effective.clone());
    let values = [
        ("asked", &row.asked),
        ("cached", &row.cached),
        ("in effect", &effective),
        ("default", &row.default),
    ];
    let shown = |value: &Value| if value.is_empty() { "\"\"".into() } else { value.to_string() };
    let known =
        values.iter().filter_map(|(label, value)| Some(format!("{label} {}", shown(value.as_ref()?))));
    known.collect::<Vec<_>>().join(" · ")
}

fn target_page(answer: &Answer, graph: &Graph, id: TargetId) -> Page {
    let (target, origin) = (&graph[id], targets::origin(answer, graph, id));
    let gate = |gate: &targets::Gate| {
        let states = gate.options.iter().map(|(option, value)| match value {
            Some(value) if !value.is_empty() => format!("{option} is {value}"),
            _ => format!("{option} is not set"),
        });
        (format!("because {}", states.collect::<Vec<_>>().join(" and ")), Some(gate.at.clone()))
    };
    let plain = |text: &str| vec![(text.to_owned(), None)];
    let why: Vec<Line> = match origin.conditions.as_deref() {
        None => plain("the options behind it are not known"),
        Some([]) => plain("no option decides whether it is made"),
        Some(gates) => gates.iter().map(gate).collect(),
    };
    let step = |step: &targets::Step| {
        (
            format!("{} needs {} ({})", graph[step.from].name, step.edge.name, step.edge.kind.name()),
            step.edge.at.clone(),
        )
    };
    let built = match &origin.built {
        Built::ByDefault => plain("by default"),
        Built::Needed(steps) => [plain("by default, since"), steps.iter().map(step).collect()].concat(),
        Built::OnRequest => plain("only when it is asked for"),
        Built::Never => plain("never: there is nothing to build"),
        Built::Unknown => Vec::new(),
    };
    let declared = origin.declared.map(|at| (String::new(), Some(at))).into_iter().collect();
    let sections = [("Declared", declared), ("Why", why), ("Built", built)]
        .map(|(title, lines)| Section { title, lines });
    Page {
        head: vec![format!("{} ({})", target.name, target.kind.label())],
        subject: json!({ "target": { "name": target.name, "type": target.kind, "imported": target.imported } }),
        sections: sections.into_iter().filter(|section| !section.lines.is_empty()).collect(),
    }
}

fn render(page: &Page, source_dir: &Path) -> String {
    let (painter, mut text) = (Painter::stdout(), String::new());
    for (index, line) in page.head.iter().enumerate() {
        let _ = writeln!(text, "{}", painter.paint(if index == 0 { BOLD } else { Style::new() }, line));
    }
    for section in &page.sections {
        let _ = writeln!(text, "\n{}", painter.paint(BOLD, section.title));
        for (line, at) in &section.lines {
            if !line.is_empty() {
                let _ = writeln!(text, "  {}", painter.paint(Style::new(), line));
            }
            if let Some(at) = at {
                let code = options::source_line(at).unwrap_or_default().replace('\t', " ");
                let indent = if line.is_empty() { "  " } else { "    " };
                let _ = writeln!(
                    text,
                    "{indent}{}",
                    painter.paint(DIM, format!("{}: {code}", at.relative_to(source_dir)))
                );
            }
        }
    }
    text
}

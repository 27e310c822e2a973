//! `cmtune graph`: the targets and the edges between them.

pub(super) mod standing;

use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::{Value as Json, json};

use self::standing::place_fields;
use super::output::{self, BOLD, DIM, Painter};
use super::{ProjectArgs, Status};
use crate::analysis::targets::{self, Direction, Drawing, Filter, Fold, Index, Node, Row, Step};
use crate::model::text::count;
use crate::model::{Graph, Outcome, TargetId, TargetKind};

/// Show the target graph, or one target's part of it
#[derive(clap::Args)]
pub struct Args {
    /// A target, an alias, or the file that a target builds
    target: Option<String>,
    #[command(flatten)]
    project: ProjectArgs,
    /// Show the shortest path from TARGET to this target or library
    #[arg(long, value_name = "OTHER", conflicts_with_all = ["dependants", "depth"])]
    why: Option<String>,
    /// Show what depends on the target, instead of what it depends on
    #[arg(long, visible_alias = "reverse")]
    dependants: bool,
    /// Follow at most this many edges [default: all from a TARGET, else 1]
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    /// Without a TARGET: list only the targets whose names contain these words
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
    /// Without a TARGET: list only the targets of these types
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',', value_parser = kind_parser())]
    kinds: Vec<TargetKind>,
    /// Leave these out
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    hide: Vec<Hidden>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Hidden {
    Tests,
    Utilities,
    /// Imported targets, and libraries that are no targets
    Imported,
    /// Edges that only order the build
    Order,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Dot,
    Mermaid,
    Json,
}

fn kind_parser() -> impl clap::builder::TypedValueParser<Value = TargetKind> {
    use clap::builder::{PossibleValuesParser, TypedValueParser};
    let kind =
        |label: String| TargetKind::ALL.into_iter().find(|kind| kind.label() == label).ok_or("no such type");
    PossibleValuesParser::new(TargetKind::ALL.map(TargetKind::label)).try_map(kind)
}

pub fn run(mut args: Args) -> Result<Status> {
    let name = args.project.subject(args.target.take());
    let format = if args.json { Format::Json } else { args.format };
    let session = args.project.open()?;
    let outcome = session.answer()?.outcome;
    let Some(graph) = standing::graph(&outcome, session.source_dir()) else {
        return standing::without_targets(
            &outcome,
            format == Format::Json,
            json!({ "targets": {}, "edges": [] }),
        );
    };
    let index = Index::new(Arc::clone(graph), session.source_dir());
    let target = name.map(|name| targets::lookup(graph, &name)).transpose()?;
    let print_drawing = |drawing: Drawing| match format {
        Format::Dot => output::print(drawing.dot(graph)),
        Format::Mermaid => output::print(drawing.mermaid(graph)),
        Format::Text | Format::Json => output::print_json(&drawing_json(&outcome, &index, &drawing)),
    };

    if let Some(other) = &args.why {
        let from = target.context("--why needs a target to start from: cmtune graph TARGET --why OTHER")?;
        let is_library =
            graph.targets.iter().flat_map(|target| target.edges.iter()).any(|edge| *edge.name == **other);
        let other = if is_library { other } else { &*graph[targets::lookup(graph, other)?].name };
        let steps = targets::path(graph, from, other);
        if steps.is_none() {
            output::note(&format!("{} does not depend on {other}", graph[from].name));
        }
        let found = steps.as_deref().unwrap_or_default();
        match format {
            Format::Text => output::print(tree_text(&index, &path_rows(graph, found)))?,
            _ => print_drawing(Drawing::of_path(graph, found))?,
        }
        return Ok(if steps.is_some() { Status::Fine } else { Status::Failed });
    }

    let (filter, direction) =
        (args.filter(), if args.dependants { Direction::Dependants } else { Direction::Dependencies });
    let roots = target.map_or_else(|| index.targets(&filter), |target| vec![target]);
    let depth = args.depth.unwrap_or(if target.is_some() { usize::MAX } else { 1 });
    if format != Format::Text {
        print_drawing(Drawing::around(&index, &roots, direction, &filter, depth))?;
        return Ok(Status::Fine);
    }
    output::print(tree_text(&index, &targets::unfolded(&index, &roots, direction, &filter, depth)))?;
    if target.is_none() {
        let compiled = graph
            .default_sources()
            .map(|sources| format!("; the default build compiles {}", count(sources, "source")));
        output::note(&format!("{}{}", count(roots.len(), "target"), compiled.unwrap_or_default()));
    }
    Ok(Status::Fine)
}

impl Args {
    fn filter(&self) -> Filter {
        Filter {
            query: self.search.clone().unwrap_or_default(),
            kinds: self.kinds.iter().copied().collect(),
            hide_tests: self.hide.contains(&Hidden::Tests),
            hide_utilities: self.hide.contains(&Hidden::Utilities),
            hide_imported: self.hide.contains(&Hidden::Imported),
            hide_order: self.hide.contains(&Hidden::Order),
        }
    }
}

fn path_rows(graph: &Graph, steps: &[Step]) -> Vec<Row> {
    let row = |depth, name: &Arc<str>, target: Option<TargetId>, edges| Row {
        key: Default::default(),
        depth,
        name: name.clone(),
        node: target.map_or(Node::Text, Node::Target),
        edges,
        fold: Fold::Leaf,
    };
    let start = steps.first().map(|step| row(0, &graph[step.from].name, Some(step.from), Vec::new()));
    let edges = steps.iter().map(|step| &step.edge).zip(1..);
    start
        .into_iter()
        .chain(
            edges
                .map(|(edge, depth)| row(depth, &edge.name, edge.target, vec![(edge.kind, edge.at.clone())])),
        )
        .collect()
}

/// Deeper rows give their depth as a number, so that a long chain does not make the text quadratic.
const DEEPEST_INDENT: usize = 40;

fn tree_text(index: &Index, rows: &[Row]) -> String {
    let (painter, graph) = (Painter::stdout(), index.graph());
    // Going backwards, a row is the last child unless a sibling was met already.
    let (mut is_last, mut met) = (vec![false; rows.len()], Vec::new());
    for (place, row) in rows.iter().enumerate().rev() {
        met.resize(row.depth + 1, false);
        is_last[place] = !std::mem::replace(&mut met[row.depth], true);
    }
    let (mut text, mut trunks) = (String::new(), Vec::new());
    for (row, is_last) in rows.iter().zip(is_last) {
        trunks.truncate(row.depth.saturating_sub(1));
        text.extend(trunks.iter().take(DEEPEST_INDENT).copied());
        if row.depth > DEEPEST_INDENT {
            text += &format!("[{}] ", row.depth);
        }
        if row.depth > 0 {
            text += if is_last { "└─ " } else { "├─ " };
            trunks.push(if is_last { "   " } else { "│  " });
        }
        let target = if let Node::Target(id) = row.node { Some(&graph[id]) } else { None };
        let kind = target.map(|target| {
            format!(" ({}{})", if target.imported { "imported " } else { "" }, target.kind.label())
        });
        let kinds: Vec<_> = row.edges.iter().map(|(kind, _)| kind.name()).collect();
        let at = row
            .edges
            .iter()
            .find_map(|(_, at)| at.as_ref())
            .or(target.filter(|_| row.depth == 0).and_then(|target| target.declared.as_ref()));
        let mark = match row.fold {
            Fold::Cycle => "(cycle)",
            Fold::Repeated => "(see above)",
            Fold::Leaf | Fold::Open | Fold::Closed => "",
        };
        text += &painter.paint(if row.depth == 0 { BOLD } else { Default::default() }, &row.name);
        text += &painter.paint(DIM, kind.unwrap_or_default());
        let at = at.map(|at| at.relative_to(index.source_dir())).unwrap_or_default();
        for (style, part) in [(Default::default(), &*kinds.join(", ")), (DIM, &at), (BOLD, mark)] {
            if !part.is_empty() {
                text += &format!("  {}", painter.paint(style, part));
            }
        }
        text.push('\n');
    }
    text
}

fn drawing_json(outcome: &Outcome, index: &Index, drawing: &Drawing) -> Json {
    let graph = index.graph();
    let mut aliases = vec![Vec::new(); graph.targets.len()];
    graph.aliases.iter().flatten().for_each(|(alias, id)| aliases[id.index()].push(alias));
    let targets = drawing.nodes.iter().filter_map(|(_, id)| *id).map(|id| {
        let target = &graph[id];
        let fields = json!({
            "type": target.kind,
            "imported": target.imported,
            "aliases": graph.aliases.is_some().then(|| &aliases[id.index()]),
            "directory": target.directory.to_string_lossy(),
            "output": target.file,
            "sources": target.sources.len(),
        });
        (target.name.to_string(), place_fields(fields, target.declared.as_ref()))
    });
    let edges = drawing.arrows.iter().map(|arrow| {
        let fields = json!({ "from": drawing.nodes[arrow.from].0, "to": drawing.nodes[arrow.to].0, "kind": arrow.kind });
        place_fields(fields, arrow.at.as_ref())
    });
    standing::json(outcome, json!({ "targets": Json::from_iter(targets), "edges": Json::from_iter(edges) }))
}

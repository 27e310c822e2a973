//! `cmtune exports`: what each shared library bundles.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Value as Json, json};

use super::graph::standing::{self, place_fields};
use super::output::{self, BOLD, DIM, Painter, Style, WARNING};
use super::preview::signed_line;
use super::{ProjectArgs, Status};
use crate::analysis::targets::{
    self, Against, ExportChange, Library, Linked, Route, SymbolGroup, SymbolSource,
};
use crate::model::text::count;
use crate::model::{Graph, Location, TargetKind};

/// Show what each shared library, module and exporting executable bundles
#[derive(clap::Args)]
pub struct Args {
    /// A target, an alias, or the file that a target builds [default: a summary of all]
    target: Option<String>,
    #[command(flatten)]
    project: ProjectArgs,
    /// Compare what TARGET bundles with the direct dependencies of this target
    #[arg(long, value_name = "OTHER")]
    against: Option<String>,
    /// Read the built library, and list its exported symbols by where they came from
    #[arg(long)]
    symbols: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// A library with whatever else was asked about it.
struct Shown {
    library: Library,
    change: Option<ExportChange>,
    against: Option<(String, Against)>,
    symbols: Option<Vec<SymbolGroup>>,
}

pub fn run(mut args: Args) -> Result<Status> {
    let name = args.project.subject(args.target.take());
    let session = args.project.open()?;
    let report = session.report()?;
    let outcome = &report.staged.outcome;
    let Some(graph) = standing::graph(outcome, session.source_dir()) else {
        return standing::without_targets(outcome, args.json, json!({ "libraries": [] }));
    };
    let chosen = name.map(|name| targets::lookup(graph, &name)).transpose()?;
    if let Some(target) = chosen.map(|id| &graph[id]) {
        let is_linked = matches!(
            target.kind,
            TargetKind::SharedLibrary | TargetKind::ModuleLibrary | TargetKind::Executable
        );
        ensure!(!target.imported, "{} is imported, so what is in it is not known", target.name);
        ensure!(
            is_linked,
            "{} is of type {}, so it exports nothing; `cmtune exports` lists those that do",
            target.name,
            target.kind.name()
        );
    }
    let other = args.against.map(|name| targets::lookup(graph, &name)).transpose()?;
    ensure!(
        other.is_none() || chosen.is_some(),
        "--against needs a library: cmtune exports TARGET --against OTHER"
    );

    let before =
        report.baseline.outcome.graph.as_ref().filter(|before| !std::sync::Arc::ptr_eq(before, graph));
    let mut all = Vec::new();
    for id in chosen.map_or_else(|| targets::exporters(graph), |id| vec![id]) {
        let library = targets::library(graph, id);
        let symbols = match args.symbols.then(|| targets::symbols(graph, &library)).transpose() {
            Err(error) if chosen.is_none() => {
                output::warning(&format!("{error:#}"));
                None
            }
            result => result?,
        };
        let change = before.and_then(|before| targets::export_change(before, graph, &graph[id].name));
        let against =
            other.map(|other| (graph[other].name.to_string(), targets::against(graph, &library, other)));
        all.push(Shown { library, change, against, symbols });
    }

    if args.json {
        let libraries = Json::from_iter(all.iter().map(|shown| library_json(graph, shown)));
        output::print_json(&standing::json(outcome, json!({ "libraries": libraries })))?;
    } else if all.is_empty() {
        output::note("this configuration builds no shared library, module or exporting executable");
    } else {
        let mut page =
            Page { graph, source_dir: session.source_dir(), painter: Painter::stdout(), text: String::new() };
        all.iter().for_each(|shown| page.library(shown, chosen.is_some()));
        output::print(page.text)?;
    }
    Ok(Status::Fine)
}

struct Page<'a> {
    graph: &'a Graph,
    source_dir: &'a Path,
    painter: Painter,
    text: String,
}

impl Page<'_> {
    fn line(&mut self, indent: usize, style: Style, text: &str, remark: &str, at: Option<&Location>) {
        self.text += &format!("{:indent$}{}", "", self.painter.paint(style, text));
        let at = at.map(|at| at.relative_to(self.source_dir));
        for part in [remark, at.as_deref().unwrap_or_default()].into_iter().filter(|part| !part.is_empty()) {
            self.text += &format!("  {}", self.painter.paint(DIM, part));
        }
        self.text.push('\n');
    }

    fn heading(&mut self, title: &str, remark: &str) {
        self.text.push('\n');
        self.line(0, BOLD, title, remark, None);
    }

    fn short(&self, path: &str) -> String {
        Location::new(path, 0).relative_to(self.source_dir)
    }

    fn library(&mut self, shown: &Shown, in_full: bool) {
        let (graph, library) = (self.graph, &shown.library);
        let target = &graph[library.target];
        let remark = format!("{} ({})", target.name, target.kind.label());
        self.line(0, BOLD, target.file.as_deref().unwrap_or(&target.name), &remark, target.declared.as_ref());
        self.line(2, Style::new(), &library.summary(graph), "", None);
        for duplicate in &library.duplicates {
            self.line(
                2,
                WARNING,
                &format!("twice: {} {}", self.short(&duplicate.name), duplicate.explanation),
                "",
                None,
            );
        }
        for missing in &library.missing {
            let via = missing.via.map_or("", |via| &graph[via].name);
            let text = format!(
                "missing: the objects of {} do not arrive, as it is linked only through {via}",
                missing.name
            );
            self.line(2, WARNING, &text, "", missing.at.as_ref());
        }
        if let Some((other, against)) = &shown.against {
            self.against(other, against);
        } else if in_full && shown.symbols.is_none() {
            self.contents(library);
        }
        if let Some(groups) = &shown.symbols {
            self.symbols(groups);
        }
        if let Some(change) = &shown.change {
            if in_full {
                self.heading("Changed by the edits", "");
            }
            let lines = change
                .summary_lines()
                .into_iter()
                .map(|line| format!("  {}\n", signed_line(self.painter, &line)));
            self.text.extend(lines);
        }
    }

    fn contents(&mut self, library: &Library) {
        let graph = self.graph;
        self.heading("Objects", "certain to be in it");
        for bundle in &library.objects {
            let route =
                if bundle.route == Route::Objects { String::new() } else { bundle.route.describe(graph) };
            self.line(2, Style::new(), &graph[bundle.target].name, &route, bundle.at.as_ref());
            graph[bundle.target]
                .sources
                .iter()
                .for_each(|source| self.line(6, DIM, &self.short(source), "", None));
        }
        for (title, remark, list) in [
            ("Archives", "linked only where referenced", &library.archives),
            ("Shared libraries", "", &library.shared),
            ("Libraries by name", "the linker searches for these", &library.searched),
        ] {
            if !list.is_empty() {
                self.heading(title, remark);
            }
            list.iter().for_each(|linked| {
                self.line(2, Style::new(), &linked.name, &linked.remarks(graph), linked.at.as_ref())
            });
        }
        if !library.controls.is_empty() {
            self.heading("Link options and visibility", "");
        }
        library
            .controls
            .iter()
            .for_each(|control| self.line(2, Style::new(), &control.text, control.kind.meaning(), None));
    }

    fn against(&mut self, other: &str, against: &Against) {
        let bundled = format!(
            "{} of its {} bundled",
            against.bundled.len(),
            count(against.bundled.len() + against.unbundled.len(), "dependency")
        );
        self.heading(&format!("Against {other}"), &bundled);
        for missed in &against.unbundled {
            self.line(
                2,
                WARNING,
                &format!("not bundled: {}", missed.name),
                missed.standing.describe(),
                missed.at.as_ref(),
            );
        }
        for extra in &against.extra {
            let text = format!("only bundled: {}", self.graph[extra.target].name);
            self.line(
                2,
                WARNING,
                &text,
                &format!("{other} does not depend on it directly"),
                extra.at.as_ref(),
            );
        }
    }

    fn symbols(&mut self, groups: &[SymbolGroup]) {
        let total = |from: Option<SymbolSource>| {
            groups
                .iter()
                .filter(|group| from.is_none_or(|from| group.from == from))
                .map(|group| group.symbols.len())
                .sum()
        };
        self.heading(
            "Exported symbols",
            &format!(
                "{}, {} from archives",
                count(total(None), "symbol"),
                total(Some(SymbolSource::Archive))
            ),
        );
        for group in groups {
            match group.from {
                SymbolSource::Object => self.line(2, Style::new(), &group.owner, &group.object, None),
                SymbolSource::Archive => self.line(
                    2,
                    WARNING,
                    &format!("leaked from the archive {}", group.owner),
                    &group.object,
                    None,
                ),
                SymbolSource::Other => self.line(
                    2,
                    Style::new(),
                    "from the linker, or from inputs that could not be read",
                    "",
                    None,
                ),
            }
            group.symbols.iter().for_each(|symbol| self.line(6, Style::new(), symbol, "", None));
        }
    }
}

fn library_json(graph: &Graph, Shown { library, change, against, symbols }: &Shown) -> Json {
    let name = |id| &graph[id].name;
    let objects = library.objects.iter().map(|bundle| {
        let whole_archive = if let Route::WholeArchive(archive) = bundle.route { Some(name(archive)) } else { None };
        let fields = json!({ "target": name(bundle.target), "sources": graph[bundle.target].sources, "whole_archive": whole_archive });
        place_fields(fields, bundle.at.as_ref())
    });
    let names = |list: &[Linked]| Json::from_iter(list.iter().map(|linked| &*linked.name));
    let missing = library.missing.iter().map(|linked| {
        place_fields(json!({ "target": linked.name, "via": linked.via.map(name) }), linked.at.as_ref())
    });
    let against = against.as_ref().map(|(other, against)| {
        let unbundled = against.unbundled.iter().map(|missed| place_fields(json!({ "target": missed.name, "standing": missed.standing }), missed.at.as_ref()));
        let extra = against.extra.iter().map(|bundle| &**name(bundle.target));
        json!({ "target": other, "bundled": against.bundled, "unbundled": Json::from_iter(unbundled), "extra": Json::from_iter(extra) })
    });
    json!({
        "target": name(library.target),
        "type": graph[library.target].kind,
        "file": graph[library.target].file,
        "objects": Json::from_iter(objects),
        "archives": names(&library.archives),
        "hidden_archives": Json::from_iter(library.archives.iter().filter(|linked| linked.hidden).map(|linked| &*linked.name)),
        "shared": names(&library.shared),
        "searched": names(&library.searched),
        "controls": library.controls,
        "duplicates": library.duplicates,
        "missing": Json::from_iter(missing),
        "change": change,
        "against": against,
        "symbols": symbols,
    })
}

//! The Exports tab: what goes into each shared library, and what comes out of it.

use std::sync::{Arc, OnceLock};

use ratatui::layout::Rect;
use rustc_hash::FxHashMap;

use super::{Hint, Page, Search, export_details, target_details};
use crate::analysis::targets::{self as analysis, Index, Library, Linked, SymbolGroup, SymbolSource};
use crate::model::text::count;
use crate::model::{Graph, Location, TargetId, TargetKind};
use crate::tui::command::Command;
use crate::tui::keymap::{Action, Scope};
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Document, Haystack, Outline, Row, Text};

type Symbols = Arc<OnceLock<anyhow::Result<Vec<SymbolGroup>>>>;

#[derive(Default)]
pub struct Exports {
    outline: Outline<String, Item>,
    search: Search,
    index: Option<Arc<Index>>,
    symbols: FxHashMap<Arc<str>, Symbols>,
    /// The symbols being read.
    awaited: Vec<Symbols>,
}

struct Item {
    library: TargetId,
    name: Text,
    note: Text,
    target: Option<TargetId>,
    at: Option<Location>,
}

/// Collects the rows under one library.
struct Rows<'a> {
    outline: &'a Outline<String, Item>,
    rows: &'a mut Vec<Row<String, Item>>,
    graph: &'a Graph,
    library: &'a Library,
    scene: &'a Scene,
}

impl Rows<'_> {
    fn item(&self, name: Text, note: Text) -> Item {
        Item { library: self.library.target, name, note, target: None, at: None }
    }

    fn key(&self, part: &str, name: &str) -> String {
        format!("{} {part} {name}", self.graph[self.library.target].name)
    }

    fn section(&mut self, title: &str, length: usize, meaning: &str) -> bool {
        let name = Text::of(Role::Heading, title).and(Role::Dim, format!(" {length}"));
        let (key, item) = (self.key(title, ""), self.item(name, Text::dim(meaning)));
        length > 0 && self.outline.branch(self.rows, key, 1, item, true)
    }

    fn leaf(&mut self, depth: usize, role: Role, name: &str, note: Text) {
        self.rows.push(Row::leaf(self.key("", name), depth, self.item(Text::of(role, name), note)));
    }

    fn linked(&mut self, title: &str, meaning: &str, role: Role, list: &[&Linked]) {
        if !self.section(title, list.len(), meaning) {
            return;
        }
        for linked in list {
            let item = self.item(Text::of(role, &linked.name), Text::dim(linked.remarks(self.graph)));
            let item = Item { target: linked.target, at: linked.at.clone(), ..item };
            self.rows.push(Row::leaf(self.key(title, &linked.name), 2, item));
        }
    }

    fn contents(&mut self) {
        let (graph, library) = (self.graph, self.library);
        if self.section("Arrive twice", library.duplicates.len(), "") {
            for duplicate in &library.duplicates {
                self.leaf(
                    2,
                    Role::Warning,
                    &self.scene.relative(&duplicate.name),
                    Text::dim(&duplicate.explanation),
                );
            }
        }
        self.linked(
            "Do not arrive",
            "linked only indirectly",
            Role::Warning,
            &Vec::from_iter(&library.missing),
        );
        if self.section("Objects", library.objects.len(), "certain to be in it") {
            let added =
                self.scene.target_change(&graph[library.target].name).map(|change| &change.objects.added);
            for bundle in &library.objects {
                let target = &graph[bundle.target];
                let name = match added.is_some_and(|added| added.contains(&target.name)) {
                    true => Text::of(Role::Good, format!("+ {}", target.name)),
                    false => Text::plain(&target.name),
                };
                let item = self.item(name, Text::dim(count(target.sources.len(), "source")));
                let item = Item { target: Some(bundle.target), at: bundle.at.clone(), ..item };
                if self.outline.branch(self.rows, self.key("objects", &target.name), 2, item, false) {
                    for source in &target.sources {
                        self.leaf(3, Role::Text, &self.scene.short_path(source.as_ref()), Text::default());
                    }
                }
            }
        }
        self.linked("Archives", "only where referenced", Role::Text, &Vec::from_iter(&library.archives));
        self.linked(
            "Libraries",
            "not bundled",
            Role::Text,
            &Vec::from_iter(library.shared.iter().chain(&library.searched)),
        );
        if self.section("Link options", library.controls.len(), "") {
            for control in &library.controls {
                self.leaf(
                    2,
                    Role::Text,
                    &self.scene.relative(&control.text),
                    Text::dim(control.kind.meaning()),
                );
            }
        }
    }

    fn symbols(&mut self, symbols: &Symbols) {
        let groups = match symbols.get() {
            None => return self.leaf(1, Role::Dim, "Reading the symbols…", Text::default()),
            Some(Err(error)) => return self.leaf(1, Role::Error, &format!("{error:#}"), Text::default()),
            Some(Ok(groups)) if groups.is_empty() => {
                return self.leaf(1, Role::Dim, "It exports no symbol.", Text::default());
            }
            Some(Ok(groups)) => groups,
        };
        if !self.section("Symbols", groups.iter().map(|group| group.symbols.len()).sum(), "as built") {
            return;
        }
        for group in groups {
            let name = match group.from {
                SymbolSource::Other => "the linker or the runtime".to_owned(),
                _ => format!("{} {}", group.owner, group.object),
            };
            let leak = Text::of(
                Role::Warning,
                if group.from == SymbolSource::Archive { "▲ from an archive" } else { "" },
            );
            let item = self.item(
                Text::plain(&name),
                Text::join([leak, Text::dim(group.symbols.len().to_string())], " · "),
            );
            if self.outline.branch(self.rows, self.key("symbols", &name), 2, item, group.symbols.len() < 4) {
                group.symbols.iter().for_each(|symbol| self.leaf(3, Role::Value, symbol, Text::default()));
            }
        }
    }
}

impl Exports {
    pub fn poll(&mut self) -> bool {
        let before = self.awaited.len();
        self.awaited.retain(|symbols| symbols.get().is_none());
        self.awaited.len() < before
    }

    fn read_symbols(&mut self, graph: Arc<Graph>, id: TargetId, scene: &Scene) {
        let symbols = Symbols::default();
        self.outline.set_open(graph[id].name.to_string(), true);
        self.symbols.insert(graph[id].name.clone(), Arc::clone(&symbols));
        self.awaited.push(Arc::clone(&symbols));
        self.outline.select_key(&graph[id].name.to_string());
        let wake = Arc::clone(&scene.wake);
        std::thread::spawn(move || {
            symbols.get_or_init(|| analysis::symbols(&graph, &analysis::library(&graph, id)));
            wake();
        });
    }
}

impl Page for Exports {
    fn rebuild(&mut self, scene: &Scene) {
        scene.update_index(&mut self.index);
        let mut rows = Vec::new();
        if let Some(graph) = self.index.as_ref().map(|index| index.graph()) {
            let mut exporters = analysis::exporters(graph);
            exporters.sort_by_key(|id| (graph[*id].kind == TargetKind::Executable, graph[*id].kind));
            let haystack = |id: &TargetId| {
                let objects = graph[*id].objects().map(|edge| &*edge.name);
                Haystack::new(
                    &graph[*id].name,
                    &Vec::from_iter(objects.chain(graph[*id].file.as_deref())).join(" "),
                )
            };
            let found = self.search.query.search(&Vec::from_iter(exporters.iter().map(haystack)));
            for id in found.iter().map(|at| exporters[*at]) {
                let target = &graph[id];
                let note = Text::of(
                    Role::Value,
                    target.file.as_deref().filter(|file| *file != &*target.name).unwrap_or(""),
                );
                let item =
                    Item { library: id, name: scene.target_name(&target.name), note, target: None, at: None };
                if self.outline.branch(&mut rows, target.name.to_string(), 0, item, found.len() <= 2) {
                    let library = analysis::library(graph, id);
                    let mut under =
                        Rows { outline: &self.outline, rows: &mut rows, graph, library: &library, scene };
                    if let Some(symbols) = self.symbols.get(&target.name) {
                        under.symbols(symbols);
                    }
                    under.contents();
                }
            }
        }
        self.outline.replace(rows);
    }

    fn search(&self) -> &Search {
        &self.search
    }

    fn search_mut(&mut self) -> &mut Search {
        &mut self.search
    }

    fn act(&mut self, action: Action, scene: &Scene) -> Option<Command> {
        let (graph, row) = (Arc::clone(self.index.as_ref()?.graph()), self.outline.selected()?);
        let id = row.item.library;
        match action {
            Action::Against => return Some(export_details::ask_against(graph, id)),
            Action::BuildTarget => return Some(Command::PickTarget(graph[id].name.to_string())),
            Action::Accept if row.open.is_none() => {
                return Some(Command::ShowTarget(graph[row.item.target?].name.to_string()));
            }
            Action::Symbols => self.read_symbols(graph, id, scene),
            _ if self.outline.step(action) => {}
            _ => return None,
        }
        self.rebuild(scene);
        None
    }

    fn click(&mut self, row: usize) -> bool {
        self.outline.click(row)
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect, scene: &Scene) {
        let libraries = self.outline.rows.iter().filter(|row| row.depth == 0).count();
        let note = Text::dim(if libraries > 0 { count(libraries, "library") } else { String::new() });
        let inside = canvas.frame(area, self.search.title("What each library bundles"), note);
        let empty = match &self.index {
            None => scene.why_no_targets(),
            Some(_) if self.search.is_empty() => {
                Text::dim("This configuration builds no shared library, module or executable that exports.")
            }
            Some(_) => Text::dim("No library has that name or bundles an object library of that name."),
        };
        self.outline.draw(canvas, inside, empty, |row, width| {
            row.lead().then(self.search.mark(row.item.name.clone())).spread(row.item.note.clone(), width)
        });
    }

    fn details(&self, scene: &Scene) -> Option<Document> {
        let (index, row) = (self.index.as_ref()?, self.outline.selected()?);
        let (graph, item) = (index.graph(), &row.item);
        let mut details = Document::new(&*graph[item.target.unwrap_or(item.library)].name);
        if let Some(at) = &item.at {
            details.add(0, scene.place("Added at ", Some(at)), Some(at));
        }
        match item.target {
            Some(id) => target_details::describe(&mut details, index, id, scene),
            None if row.open.is_none() => {
                [&item.name, &item.note].into_iter().for_each(|text| details.line(text.clone()))
            }
            None => export_details::describe(&mut details, graph, item.library, scene),
        }
        Some(details)
    }

    fn hints(&self, _: &Scene) -> Vec<Hint> {
        match self.index {
            None => vec![(Action::Confirm, "")],
            Some(_) => vec![
                (Action::Accept, "unfold"),
                (Action::Against, ""),
                (Action::Symbols, ""),
                (Action::Search, ""),
            ],
        }
    }

    fn scope(&self) -> Option<Scope> {
        Some(Scope::Exports)
    }
}

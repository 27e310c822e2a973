//! The Log tab: the output of CMake and of the build, live and searchable.

use std::cell::Cell;
use std::collections::VecDeque;
use std::path::Path;

use ratatui::layout::{Margin, Rect};

use super::{Hint, Page, Search};
use crate::model::Location;
use crate::tui::command::Command;
use crate::tui::keymap::{Action, Scope};
use crate::tui::scene::Scene;
use crate::tui::theme::Role;
use crate::tui::widgets::{Canvas, Document, Hit, Text, moved};

/// Older lines are dropped, and longer ones cut.
const MOST_LINES: usize = 200_000;
const LONGEST_LINE: usize = 16 * 1024;

#[derive(Default)]
pub struct Log {
    lines: VecDeque<(Role, String)>,
    /// `None` follows the end.
    selected: Option<usize>,
    /// Where the latest run's output starts.
    start: usize,
    search: Search,
    top: Cell<usize>,
    page: Cell<usize>,
}

impl Log {
    /// Starts the output of a run.
    pub fn begin(&mut self, title: &str) {
        if !self.lines.is_empty() {
            self.push(Role::Text, "");
        }
        (self.selected, self.start) = (None, self.lines.len());
        self.push(Role::Heading, title);
    }

    pub fn output(&mut self, line: &str) {
        let line = &line[..line.floor_char_boundary(LONGEST_LINE)];
        self.push(role_of(line), line);
    }

    pub fn push(&mut self, role: Role, line: &str) {
        if self.lines.len() == MOST_LINES {
            self.lines.pop_front();
            self.selected = self.selected.map(|index| index.saturating_sub(1));
            self.start = self.start.saturating_sub(1);
            self.top.set(self.top.get().saturating_sub(1));
        }
        self.lines.push_back((role, line.to_owned()));
    }

    /// Selects the latest run's first error, preferring one that names a place.
    pub fn show_first_error(&mut self) {
        let errors = || (self.start..self.lines.len()).filter(|index| self.lines[*index].0 == Role::Error);
        self.selected =
            errors().find(|index| named_place(&self.lines[*index].1).is_some()).or_else(|| errors().next());
        if let Some(index) = self.selected {
            self.top.set(index.saturating_sub(2));
        }
    }

    fn current(&self) -> usize {
        self.selected.unwrap_or(self.lines.len().saturating_sub(1))
    }

    /// Selects the nearest line that is `wanted`, going round the ends.
    fn seek(
        &mut self,
        first: usize,
        forward: bool,
        wanted: impl Fn(&Search, &(Role, String)) -> bool,
    ) -> bool {
        let (length, current) = (self.lines.len(), self.current());
        let mut order = (first..length + first)
            .map(|step| (current + if forward { step } else { length - step }) % length);
        let found = order.find(|index| wanted(&self.search, &self.lines[*index]));
        self.selected = found.or(self.selected);
        found.is_some()
    }

    fn seek_match(&mut self, first: usize, forward: bool) -> bool {
        let word = self.search.text.to_ascii_lowercase();
        let Some(start) = word.bytes().next() else { return false };
        self.seek(first, forward, |_, (_, line)| {
            let line = line.as_bytes();
            memchr::memchr2_iter(start, start.to_ascii_uppercase(), line).any(|at| {
                line.get(at..at + word.len()).is_some_and(|part| part.eq_ignore_ascii_case(word.as_bytes()))
            })
        })
    }

    fn place(&self, scene: &Scene) -> Option<Location> {
        let (file, line) = named_place(&self.lines.get(self.current())?.1)?;
        let candidates = [&scene.build_dir, &scene.source_dir].map(|base| base.join(file));
        candidates.iter().find(|path| path.is_file()).map(|path| Location::new(path, line))
    }
}

impl Page for Log {
    fn rebuild(&mut self, _: &Scene) {}

    fn search(&self) -> &Search {
        &self.search
    }

    fn search_mut(&mut self) -> &mut Search {
        &mut self.search
    }

    fn searched(&mut self, _: &Scene) {
        self.seek_match(0, self.selected.is_some());
    }

    fn act(&mut self, action: Action, scene: &Scene) -> Option<Command> {
        let is_problem = |_: &Search, (role, _): &(Role, String)| matches!(role, Role::Error | Role::Warning);
        let found = match action {
            Action::NextMatch | Action::LastMatch => self.seek_match(1, action == Action::NextMatch),
            Action::NextError | Action::LastError => self.seek(1, action == Action::NextError, is_problem),
            Action::Open | Action::Accept => return self.place(scene).map(Command::Edit),
            _ => {
                let index = moved(self.current(), action, self.page.get())?;
                self.selected = Some(index).filter(|index| index.saturating_add(1) < self.lines.len());
                true
            }
        };
        (!found).then(|| Command::Say(Text::plain("There is no such line in the log.")))
    }

    fn click(&mut self, row: usize) -> bool {
        self.selected.replace(row) == Some(row)
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect, scene: &Scene) {
        let note = match self.selected {
            Some(index) => format!("line {} of {}", index + 1, self.lines.len()),
            None => String::new(),
        };
        let inside = canvas.frame(area, self.search.title("Log"), Text::dim(note));
        let area = inside.inner(Margin::new(1, 0));
        if self.lines.is_empty() || area.is_empty() {
            canvas.line(
                area,
                0,
                Text::dim("Nothing has run yet. ").then(scene.hint(Action::Configure, "configures.")),
            );
            return;
        }
        let (height, current) = (usize::from(area.height), self.current());
        let word = self.search.text.to_ascii_lowercase();
        // A compiler's command line can fill screens, so only the selected line gets more than a few.
        let wrapped = |index: usize| {
            let (role, line) = &self.lines[index];
            let most = if Some(index) == self.selected { height } else { height.min(4) };
            let text = Text::of(*role, line).highlight([word.as_str()]);
            text.wrap(area.width.into(), 2).take(most).collect::<Vec<_>>()
        };
        let first_fitting = |last: usize| {
            let mut used = 0;
            let fitting = (0..=last).rev().take_while(|index| {
                used += wrapped(*index).len();
                used <= height
            });
            fitting.last().unwrap_or(last)
        };
        let top =
            self.top.get().clamp(first_fitting(current), current).min(first_fitting(self.lines.len() - 1));
        self.top.set(top);
        self.page.set(height);
        let rows = (top..self.lines.len())
            .flat_map(|index| wrapped(index).into_iter().map(move |text| (index, text)));
        for ((index, text), row) in rows.zip(inside.rows()) {
            canvas.put(area.x, row.y, area.width, &text);
            canvas.hit(row, Hit::Row(index));
            if Some(index) == self.selected {
                canvas.select(row);
            }
        }
        canvas.scrollbar(inside, top, self.lines.len());
    }

    fn details(&self, _: &Scene) -> Option<Document> {
        None
    }

    fn hints(&self, _: &Scene) -> Vec<Hint> {
        let follow = self.selected.map(|_| (Action::Last, "follow"));
        [
            (Action::Search, ""),
            (Action::NextError, ""),
            (Action::Open, ""),
            (Action::Build, ""),
            (Action::BuildTarget, ""),
        ]
        .into_iter()
        .chain(follow)
        .collect()
    }

    fn scope(&self) -> Option<Scope> {
        Some(Scope::Log)
    }
}

fn role_of(line: &str) -> Role {
    let has = |starts: &[&str], middles: &[&str]| {
        starts.iter().any(|start| line.starts_with(start))
            || middles.iter().any(|middle| line.contains(middle))
    };
    if has(
        &["CMake Error", "FAILED:", "ninja: build stopped"],
        &["error: ", ": *** ", ": undefined reference"],
    ) {
        Role::Error
    } else if has(&["CMake Warning", "CMake Deprecation"], &["warning: "]) {
        Role::Warning
    } else {
        Role::Text
    }
}

/// The file and line in a compiler's `a.c:3:1: error` or CMake's `CMake Error at a.txt:3 (if):`.
fn named_place(line: &str) -> Option<(&Path, u32)> {
    let line = line.trim_start();
    let introduced =
        line.starts_with("CMake ").then(|| line.split_once(" at ")).flatten().map(|(_, rest)| rest);
    let (file, rest) =
        introduced.unwrap_or(line.trim_start_matches("In file included from ")).split_once(':')?;
    Some((Path::new(file), rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_are_found_in_messages() {
        assert_eq!(named_place("../my src/a.c:12:5: error: x"), Some((Path::new("../my src/a.c"), 12)));
        assert_eq!(
            named_place("CMake Warning (dev) at sub/x.cmake:7 (if):"),
            Some((Path::new("sub/x.cmake"), 7))
        );
        assert_eq!(named_place("FAILED: a.o"), None);
    }
}

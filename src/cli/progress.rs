//! The progress of a configure or a build on standard error: a bar on a terminal, plain lines in a log.

use std::time::{Duration, Instant};

use unicode_width::UnicodeWidthChar;

use super::output::{self, BOLD, Painter};
use crate::cmake::{self, Line};
use crate::session::{Progress, Stage};

const BAR_WIDTH: usize = 24;
const BETWEEN_DRAWS: Duration = Duration::from_millis(30);
const ERASE_LINE: &str = "\r\x1b[K";

pub struct Reporter {
    is_terminal: bool,
    /// When the status line that is on the terminal now was drawn.
    drawn: Option<Instant>,
}

impl Reporter {
    pub fn new() -> Self {
        Self { is_terminal: output::is_capable(&std::io::stderr()), drawn: None }
    }

    pub fn show(&mut self, progress: Progress) {
        match progress {
            Progress::Line(Line { text, progress: Some(progress) }) if self.is_terminal => {
                if self.drawn.is_none_or(|at| at.elapsed() > BETWEEN_DRAWS) {
                    // The bar replaces the tool's own count.
                    self.draw(&format!(
                        "{} {}",
                        bar(progress),
                        text.split_once("] ").map_or(&*text, |(_, rest)| rest)
                    ));
                }
            }
            Progress::Line(line) => self.line(&line.text),
            Progress::Notice(notice) => {
                self.erase();
                output::note(&notice);
            }
            Progress::Stage(Stage::Checking) if self.is_terminal => self.draw("Checking the edits"),
            Progress::Stage(stage) => {
                let heading = match stage {
                    Stage::Checking => return,
                    Stage::Waiting => "Waiting for another cmtune that is using this build directory",
                    Stage::Configuring => "Configuring",
                    Stage::RollingBack => "Rolling back",
                    Stage::Building => "Building",
                };
                self.line(&Painter::stderr().paint(BOLD, heading));
            }
        }
    }

    fn line(&mut self, text: &str) {
        self.erase();
        output::print_stderr(format!("{text}\n"));
    }

    fn draw(&mut self, status: &str) {
        // A line that wraps cannot be erased.
        let mut room =
            crossterm::terminal::size().ok().filter(|size| size.0 > 0).map_or(80, |size| usize::from(size.0));
        let fits = |c: &char| {
            room = room.saturating_sub(c.width().unwrap_or(0));
            room > 0
        };
        output::print_stderr(format!("{ERASE_LINE}{}", status.chars().take_while(fits).collect::<String>()));
        self.drawn = Some(Instant::now());
    }

    fn erase(&mut self) {
        if self.drawn.take().is_some() {
            output::print_stderr(ERASE_LINE);
        }
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        self.erase();
    }
}

fn bar(cmake::Progress { done, total }: cmake::Progress) -> String {
    let filled = (done.min(total) as usize * BAR_WIDTH).checked_div(total as usize).unwrap_or(0);
    format!("[{}{}] {done}/{total}", "#".repeat(filled), "-".repeat(BAR_WIDTH - filled))
}

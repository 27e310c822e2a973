//! Configures and builds: starting them, showing their progress, and reporting their end.

use std::time::Instant;

use super::{App, Outside};
use crate::cli::Status;
use crate::model::text::count;
use crate::model::{BuildSettings, Verdict};
use crate::session::{Applied, ApplyOptions, Ending, Finished, Job, Progress, Scrutiny, Stage};
use crate::tui::command::Command;
use crate::tui::keymap::Action;
use crate::tui::phrases;
use crate::tui::popups::Question;
use crate::tui::tabs::Tab;
use crate::tui::theme::Role;
use crate::tui::widgets::{Document, Text};

#[derive(Default)]
pub struct Runs {
    current: Option<Run>,
    /// What the build key builds: whatever was picked last.
    pub build: BuildSettings,
    pub configure_failed: bool,
    build_failed: bool,
}

struct Run {
    started: Instant,
    doing: &'static str,
    progress: Option<crate::cmake::Progress>,
    last_line: String,
    then_exit: bool,
}

impl Runs {
    pub fn status(&self) -> Status {
        if self.configure_failed || self.build_failed { Status::Failed } else { Status::Fine }
    }
}

fn apply(build: Option<BuildSettings>) -> Job {
    // The findings were on screen, so the key overrules them.
    Job::Apply(ApplyOptions { scrutiny: Scrutiny::None, build, ..ApplyOptions::default() })
}

impl App {
    pub fn is_running(&self) -> bool {
        self.runs.current.is_some()
    }

    pub(super) fn refuse_while_running(&mut self) -> bool {
        if self.is_running() {
            self.message = Some(
                Text::plain("Another job is running. ").then(self.scene.hint(Action::Cancel, "stops it.")),
            );
        }
        self.is_running()
    }

    pub(super) fn configure(&mut self, then_exit: bool) {
        if !self.refuse_while_running() {
            self.start(apply(None));
            self.runs.current.iter_mut().for_each(|run| run.then_exit = then_exit);
        }
    }

    pub(super) fn build(&mut self, settings: BuildSettings) {
        if !self.refuse_while_running() {
            self.runs.build.clone_from(&settings);
            let is_ready = !self.scene.is_new() && !self.scene.live.has_unsaved_edits();
            self.start(if is_ready { Job::Build(settings) } else { apply(Some(settings)) });
            self.show(Tab::Log);
        }
    }

    pub(super) fn start(&mut self, job: Job) {
        if self.refuse_while_running() {
            return;
        }
        let doing = match job {
            Job::Apply(_) => "Configuring",
            Job::Build(_) => "Building",
            Job::Confirm(_) => "Asking CMake",
        };
        self.pages.log.begin(&format!("{doing} ({})", self.scene.build_label));
        self.scene.live.start(job);
        self.runs.current = Some(Run {
            started: Instant::now(),
            doing,
            progress: None,
            last_line: String::new(),
            then_exit: false,
        });
    }

    pub(super) fn progress(&mut self, progress: Progress) {
        let is_trial = matches!(self.scene.live.job(), Some(Job::Confirm(_)));
        match (progress, &mut self.runs.current) {
            (Progress::Notice(notice), _) => {
                notice.lines().for_each(|line| self.pages.log.push(Role::Note, line));
                self.say_too(
                    Text::of(Role::Note, "● ").and(Role::Text, notice.lines().collect::<Vec<_>>().join(" ")),
                );
            }
            (Progress::Line(line), Some(run)) => {
                self.pages.log.output(&line.text);
                run.progress = line.progress.or(run.progress);
                run.last_line = line.text;
            }
            (Progress::Stage(stage), Some(run)) => {
                run.doing = match stage {
                    Stage::Waiting => "Waiting for another cmtune",
                    Stage::Checking | Stage::Configuring if is_trial => "Asking CMake",
                    Stage::Checking | Stage::Configuring => "Configuring",
                    Stage::RollingBack => "Rolling back",
                    Stage::Building => "Building",
                };
            }
            (_, None) => {}
        }
    }

    /// Adds to the message, since notices come in bursts and none should hide another.
    fn say_too(&mut self, text: Text) {
        self.message = Some(Text::join([text].into_iter().chain(self.message.take()), "  "));
    }

    pub(super) fn finished(&mut self, finished: Finished) {
        let Some(run) = self.runs.current.take() else { return };
        let time = phrases::duration(run.started.elapsed());
        let result = match finished {
            Finished::Applied(applied) => self.applied(&applied, &time, run.then_exit),
            Finished::Built(succeeded) => self.built(succeeded, &time),
            Finished::Confirmed(Verdict::Ok) => Ok(format!("CMake accepts it; checked in {time}.")),
            Finished::Confirmed(_) => Err("CMake fails on it. The build directory is untouched.".to_owned()),
            Finished::Cancelled if run.doing == "Building" => Err("Cancelled.".to_owned()),
            Finished::Cancelled => {
                Err("Cancelled. The settings in the build directory are as they were.".to_owned())
            }
            Finished::NeedsPermit(reason) => {
                let mut question = Document::new("Run CMake unconfined?");
                question.prose(0, Role::Text, &reason);
                question.section(Text::plain(
                    "Unconfined, it can download and write in the source directory, as a real configure can.",
                ));
                return self.run(Command::open(Question::new(question).answer(
                    Action::Yes,
                    "run it",
                    Command::ConfirmUnconfined,
                )));
            }
            Finished::Error(error) => {
                self.runs.configure_failed |= run.doing != "Asking CMake";
                error.lines().for_each(|line| self.pages.log.push(Role::Error, line));
                return self.complain(&error);
            }
        };
        let (Ok(text) | Err(text)) = &result;
        self.pages.log.push(if result.is_ok() { Role::Good } else { Role::Heading }, text);
        self.say_too(result.map_or_else(|text| phrases::error(&text), |text| phrases::success(&text)));
    }

    fn applied(&mut self, applied: &Applied, time: &str, then_exit: bool) -> Result<String, String> {
        self.runs.configure_failed = !applied.ending.is_applied();
        if self.runs.configure_failed {
            self.pages.log.show_first_error();
            return Err(match self.scene.live.has_unsaved_edits() {
                true => "The configure failed and was rolled back. Your edits are still staged.".to_owned(),
                false => "The configure failed.".to_owned(),
            });
        }
        // Edits that were staged while CMake ran are not to be lost by leaving.
        if then_exit && !self.scene.live.has_unsaved_edits() {
            let problems = applied.report.iter().flat_map(|report| &report.findings);
            let errors = problems.filter(|finding| finding.severity == crate::model::Severity::Error).count();
            let warning = if errors > 0 {
                format!("; `cmtune check` shows {}", count(errors, "error"))
            } else {
                String::new()
            };
            self.farewell =
                Some(format!("the build files in {} are up to date{warning}", self.scene.build_label));
            self.outside = Some(Outside::Exit(Status::Fine));
        }
        match applied.built {
            Some(succeeded) => self.built(succeeded, time),
            None if applied.ending == Ending::UpToDate => {
                Ok("Configured already; nothing has changed since.".to_owned())
            }
            None => Ok(format!("Configured in {time}.")),
        }
    }

    fn built(&mut self, succeeded: bool, time: &str) -> Result<String, String> {
        self.runs.build_failed = !succeeded;
        if succeeded {
            let targets: String = self.runs.build.targets.iter().map(|target| format!(" {target}")).collect();
            return Ok(format!("Built{targets} in {time}."));
        }
        self.pages.log.show_first_error();
        Err(format!("The build failed after {time}."))
    }

    /// What is running, with a progress bar if its tool counts its steps.
    pub fn job_line(&self, width: usize) -> Option<Text> {
        let run = self.runs.current.as_ref()?;
        let seconds = run.started.elapsed().as_secs();
        let mut line = Text::of(Role::Heading, run.doing)
            .and(Role::Dim, format!(" {}:{:02}  ", seconds / 60, seconds % 60));
        if let Some(progress) = run.progress.filter(|progress| progress.total > 0) {
            let (done, total, cells) =
                (progress.done.min(progress.total) as usize, progress.total as usize, width / 3);
            let filled = cells * done / total;
            line = line.and(Role::Good, "█".repeat(filled)).and(Role::Border, "░".repeat(cells - filled));
            line = line.and(Role::Strong, format!(" {}%  ", 100 * done / total));
        }
        Some(line.and(Role::Dim, &run.last_line[..run.last_line.floor_char_boundary(4 * width)]))
    }
}

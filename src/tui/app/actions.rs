//! The actions that work in every tab, and the commands of tabs and windows.

use super::{App, Outside};
use crate::cmake::Isolation;
use crate::model::text::count;
use crate::model::{Cancel, Cancelled};
use crate::session::{Job, Progress, Session, Stage};
use crate::tui::command::Command;
use crate::tui::keymap::Action;
use crate::tui::popups::{self, Item, Picker, PresetPicker, Question, Reader};
use crate::tui::tabs::Tab;
use crate::tui::theme::Role;
use crate::tui::widgets::{Document, Field, Text};
use crate::tui::{editing, phrases};

impl App {
    /// The tab has the first say.
    pub(super) fn act(&mut self, action: Action) {
        let (page, scene) = self.page();
        let escapes_search = action == Action::Back && !page.search().is_empty() && !page.is_nested();
        if let Some(command) = page.act(action, scene) {
            return self.run(command);
        }
        match action {
            Action::Back if escapes_search => self.search(""),
            Action::Search => {
                self.search("");
                self.typing = Some(Field::default());
            }
            Action::Add => self.run(editing::add_entry()),
            Action::Undo => self.step_history(Session::undo, "Nothing to undo."),
            Action::Redo => self.step_history(Session::redo, "Nothing to redo."),
            Action::Fix => self.fix(),
            Action::Presets => self.run(Command::open(PresetPicker::new(&self.scene))),
            Action::SavePreset => self.run(popups::save_preset(&self.scene)),

            Action::Configure => self.configure(false),
            Action::Generate => self.configure(true),
            Action::Build => self.build(self.runs.build.clone()),
            Action::BuildTarget => self.run(Command::PickTarget(String::new())),
            Action::Confirm => self.start(Job::Confirm(Isolation::Confined)),
            Action::Refresh => self.edited(Ok(())),
            Action::Cancel if self.is_running() => self.scene.live.cancel_job(),
            Action::Write => self.write(),
            Action::Quit | Action::Cancel => self.quit(),

            Action::NextTab => self.show(self.tab.offset(1)),
            Action::LastTab => self.show(self.tab.offset(Tab::ALL.len() - 1)),
            Action::Log if self.tab == Tab::Log => self.show(self.previous_tab),
            Action::Findings => match self.shown_finding().or(self.scene.findings().first()) {
                Some(finding) => self.reveal(Tab::Changes, &finding.message.clone()),
                None => self.message = Some(Text::plain("There are no findings.")),
            },
            Action::Zoom | Action::Open | Action::OpenAny => self.use_details(action),
            Action::DetailsDown => drop(self.scroll.step(Action::Down)),
            Action::DetailsUp => drop(self.scroll.step(Action::Up)),
            Action::Theme => self.pick_theme(),
            Action::Help => {
                self.run(Command::open(Reader::new(popups::help(&self.scene.keymap, self.scope()))))
            }
            Action::Redraw => self.outside = Some(Outside::Redraw),
            Action::Suspend => self.outside = Some(Outside::Suspend),
            _ => {
                if let Some((tab, ..)) = Tab::ALL.iter().find(|(.., shows)| *shows == action) {
                    self.show(*tab);
                }
            }
        }
    }

    pub(super) fn run(&mut self, command: Command) {
        match command {
            Command::Stage(edits) => drop(self.change(|session| session.stage(edits))),
            Command::Unstage(name) => drop(self.change(|session| session.unstage(&name))),
            Command::UsePresets(names) => drop(self.change(|session| session.set_presets(&names))),
            Command::Act(action) => self.act(action),
            Command::Open(mut popup) => {
                popup.update(&self.scene);
                self.popups.push(popup);
            }
            Command::Say(text) => self.message = Some(text),
            Command::ShowOption(name) => self.reveal(Tab::Options, &name),
            Command::ShowTarget(name) => self.reveal(Tab::Targets, &name),
            Command::Edit(at) => self.outside = Some(Outside::Edit(at)),
            Command::PickTarget(name) => self.run(popups::build_target(&name, &self.scene)),
            Command::Build(settings) => self.build(settings),
            Command::ConfirmUnconfined => self.start(Job::Confirm(Isolation::Unconfined)),
            Command::AllowProbes => {
                let result = self.scene.live.allow_probes();
                self.edited(result);
            }
            Command::Theme { name, keep } => {
                let loaded = self.settings.themes.load(&name).map(|theme| self.settings.theme = theme);
                if let Err(error) =
                    loaded.and_then(|()| if keep { self.settings.save_theme() } else { Ok(()) })
                {
                    self.message = Some(phrases::error(&format!("{error:#}")));
                }
            }
            Command::Quit => self.outside = Some(Outside::Exit(self.runs.status())),
        }
    }

    pub(super) fn show(&mut self, tab: Tab) {
        if tab != self.tab {
            self.previous_tab = std::mem::replace(&mut self.tab, tab);
            (self.typing, self.details_stale) = (None, true);
        }
    }

    fn reveal(&mut self, tab: Tab, name: &str) {
        self.show(tab);
        let (page, scene) = self.page();
        page.reveal(name, scene);
    }

    pub(super) fn search(&mut self, text: &str) {
        let (page, scene) = self.page();
        if !(text.is_empty() && page.search().is_empty()) {
            page.search_mut().set(text);
            page.searched(scene);
        }
    }

    fn step_history(&mut self, step: fn(&mut Session) -> anyhow::Result<bool>, otherwise: &str) {
        let before = self.scene.edits().to_vec();
        match self.change(step) {
            Some(false) => self.message = Some(Text::plain(otherwise)),
            // The rows concerned may be out of sight.
            Some(true) => {
                let dropped = before.iter().filter(|edit| self.scene.staged(&edit.name).is_none());
                let dropped = dropped.map(|edit| Text::dim("dropped ").then(phrases::edit(edit)));
                let staged = self.scene.edits().iter().filter(|edit| !before.contains(edit)).take(9);
                let staged = staged.map(|edit| Text::dim("staged ").then(phrases::edit(edit)));
                self.message =
                    Some(Text::join(dropped.take(9).chain(staged), ", ")).filter(|text| !text.is_empty());
            }
            None => {}
        }
    }

    pub(super) fn fix(&mut self) {
        self.awaits_fix =
            (!self.scene.is_settled() || self.scene.is_fixing()) && self.scene.live.failure().is_none();
        let finding = self.shown_finding();
        let fix = finding.and_then(|finding| Some((finding.fix.clone()?, phrases::fix(finding)?)));
        let refusal = match (fix, finding) {
            _ if self.awaits_fix => "Waiting for the fix; any key gives up.",
            (Some((fix, what)), _) => {
                self.message = Some(phrases::success("Staged the fix: ").then(what));
                return self.run(Command::Stage(fix.edits));
            }
            (None, Some(_)) => "No fix was found for this.",
            (None, None) => "There is nothing to fix.",
        };
        self.message = Some(Text::plain(refusal));
    }

    fn use_details(&mut self, action: Action) {
        // Keys that were typed ahead may have moved the selection since the last frame.
        self.details_stale = true;
        self.prepare();
        let details = self.details.clone().unwrap_or_default();
        let finding = self.shown_finding().and_then(|finding| finding.at.as_ref());
        let place = finding.or(details.places().next().map(|(at, _)| at)).cloned();
        match (action, place) {
            (Action::Zoom, _) if details.is_empty() => {}
            (Action::Zoom, _) => self.run(Command::open(Reader::new(details))),
            (Action::Open, Some(at)) => self.run(Command::Edit(at)),
            _ => self.run(Command::pick_place(&details, &self.scene)),
        }
    }

    fn pick_theme(&mut self) {
        let names = self.settings.themes.names();
        let item = |name: &String| {
            let description = self.settings.themes.load(name).map(|theme| Text::dim(theme.description));
            Item::new(name, description.unwrap_or_else(|_| Text::of(Role::Error, "cannot be read")))
        };
        let items = names.iter().map(item).collect();
        let current = names.iter().position(|name| *name == self.settings.theme.name).unwrap_or(0);
        let use_theme = |keep| {
            let names = names.clone();
            move |at: usize, _: &_| Command::Theme { name: names[at].clone(), keep }
        };
        let picker =
            Picker::new("Theme", items, use_theme(true)).selecting(current).previewing(use_theme(false));
        self.run(Command::open(picker));
    }

    fn write(&mut self) {
        if self.refuse_while_running() {
            return;
        }
        let cancel = Cancel::default();
        let mut notices = Vec::new();
        let mut observe = |progress| match progress {
            // The screen must not wait for another cmtune's lock.
            Progress::Stage(Stage::Waiting) => cancel.cancel(),
            Progress::Notice(notice) => notices.push(notice),
            _ => {}
        };
        let written = self.change(|session| match session.write(&cancel, &mut observe) {
            Err(error) if error.is::<Cancelled>() => {
                anyhow::bail!("another cmtune is using the build directory")
            }
            result => result,
        });
        if let Some(plan) = written {
            notices.push(match plan.changes.len() {
                0 => "the cache needed no change".to_owned(),
                changes => {
                    format!("wrote {} to {}/CMakeCache.txt", count(changes, "change"), self.scene.build_label)
                }
            });
            self.farewell = Some(notices.join("\n"));
            self.outside = Some(Outside::Exit(crate::cli::Status::Fine));
        }
    }

    fn quit(&mut self) {
        let mut question = Document::new("Quit?");
        let unsaved = self.scene.live.has_unsaved_edits();
        if self.is_running() {
            question
                .line(Text::plain("A job is still running. Quitting stops it; a configure is rolled back."));
        }
        if unsaved {
            let edits = self.scene.edits();
            let what = if edits.is_empty() {
                "The change of presets".to_owned()
            } else {
                count(edits.len(), "staged edit")
            };
            question.line(Text::plain(format!("{what} would be lost.")));
            for edit in edits {
                question.item(phrases::edit(edit).fit(68));
            }
        }
        if question.is_empty() {
            return self.run(Command::Quit);
        }
        let mut question = Question::new(question).answer(Action::Yes, "quit", Command::Quit);
        if unsaved && !self.is_running() {
            question = question.answer(Action::Write, "write and exit", Command::Act(Action::Write));
            question =
                question.answer(Action::Generate, "configure and exit", Command::Act(Action::Generate));
        }
        self.run(Command::open(question));
    }
}

//! The application's state, and what each action and command does to it.

mod actions;
mod input;
mod jobs;

use std::sync::Arc;

use super::command::Command;
use super::keymap::Action;
use super::phrases;
use super::popups::{Popup, Question, Reader};
use super::scene::{Scene, Supposition, Wake};
use super::settings::Settings;
use super::tabs::{Hint, Page, Pages, Tab};
use super::theme::Role;
use super::widgets::{Document, Field, Scroll, Text};
use crate::cli::{ProjectArgs, Status, findings, output};
use crate::cmake::Isolation;
use crate::model::{Finding, Fix, Location};
use crate::session::{Event, Job, Live, Session};

/// What only the event loop can do.
pub enum Outside {
    Exit(Status),
    Edit(Location),
    Suspend,
    Redraw,
}

pub struct App {
    pub scene: Scene,
    pub settings: Settings,
    pub pages: Pages,
    pub tab: Tab,
    pub popups: Vec<Box<dyn Popup>>,
    /// The search, while it is being typed.
    pub typing: Option<Field>,
    pub details: Option<Document>,
    pub scroll: Scroll,
    /// Shown until the next key.
    pub message: Option<Text>,
    pub outside: Option<Outside>,
    previous_tab: Tab,
    /// The tabs whose rows match the scene. The others are rebuilt when they are next looked at.
    fresh: Vec<Tab>,
    details_stale: bool,
    runs: jobs::Runs,
    asked_about_probes: bool,
    /// The fix key came before the fix, and no other key since.
    awaits_fix: bool,
    /// Printed once the terminal has been given back.
    farewell: Option<String>,
}

impl App {
    pub fn new(project: &ProjectArgs, settings: Settings, wake: Wake) -> anyhow::Result<Self> {
        let setup = project.setup();
        let (confirm, for_live) = (setup.confirm, Arc::clone(&wake));
        let live = Live::new(Session::open(setup)?, move || for_live());
        let mut app = Self {
            scene: Scene::new(live, settings.keymap.clone(), wake, settings.what_if)?,
            settings,
            pages: Pages::default(),
            tab: Tab::Options,
            popups: Vec::new(),
            typing: None,
            details: None,
            scroll: Scroll::default(),
            message: None,
            outside: None,
            previous_tab: Tab::Options,
            fresh: Vec::new(),
            details_stale: true,
            runs: jobs::Runs::default(),
            asked_about_probes: false,
            awaits_fix: false,
            farewell: None,
        };
        if confirm {
            app.start(Job::Confirm(Isolation::Confined));
        }
        Ok(app)
    }

    /// The current tab, up to date.
    fn page(&mut self) -> (&mut dyn Page, &Scene) {
        let page = self.pages.get_mut(self.tab);
        if !self.fresh.contains(&self.tab) {
            self.fresh.push(self.tab);
            page.rebuild(&self.scene);
        }
        (page, &self.scene)
    }

    /// Brings everything that the views read up to date.
    pub fn prepare(&mut self) {
        self.page();
        if !std::mem::take(&mut self.details_stale) {
            return;
        }
        let page = self.pages.get(self.tab);
        match self.popups.last_mut() {
            None => self.scene.suppose(page.what_if(&self.scene)),
            Some(popup) => {
                let asked = popup.what_if(&self.scene);
                self.scene.suppose(asked.clone());
                if let Some(Supposition::All(_)) = asked {
                    // The answer is the window's to keep, and it may then have another question.
                    popup.update(&self.scene);
                    self.scene.suppose(popup.what_if(&self.scene));
                }
            }
        }
        let details = page.details(&self.scene);
        if details.as_ref().map(|it| &it.title) != self.details.as_ref().map(|it| &it.title) {
            self.scroll = Scroll::default();
        }
        self.details = details;
    }

    /// Takes in what the background work has to show.
    pub fn poll(&mut self) {
        let mut changed = self.pages.poll();
        self.details_stale |= self.scene.poll_explanations();
        for event in self.scene.live.poll() {
            match event {
                Event::Report => changed = true,
                Event::Reply => self.details_stale = true,
                Event::Progress(progress) => self.progress(progress),
                Event::Finished(finished) => {
                    self.finished(finished);
                    changed = true;
                }
            }
        }
        if changed {
            self.sync();
            self.ask_about_probes();
            if self.awaits_fix {
                self.page();
                self.fix();
            }
        }
    }

    fn sync(&mut self) {
        self.scene.sync();
        self.fresh.clear();
        self.details_stale = true;
        self.popups.iter_mut().for_each(|popup| popup.update(&self.scene));
    }

    fn ask_about_probes(&mut self) {
        let is_partial = self.scene.answer().is_some_and(|answer| !answer.outcome.is_exact());
        if !is_partial || self.asked_about_probes || !self.popups.is_empty() || self.typing.is_some() {
            return;
        }
        self.asked_about_probes = true;
        if let Some(obstacle) = self.scene.live.probes_need_consent() {
            let mut question = Document::new("Run the project's probes?");
            question.line(Text::plain(format!("An exact prediction needs the commands and compiler checks that the project runs while it configures. This system cannot confine them: {obstacle}")));
            question.section(Text::plain("Unconfined, they can do all that they do in a real configure. A yes is kept for this build directory."));
            self.run(Command::open(Question::new(question).answer(
                Action::Yes,
                "run them",
                Command::AllowProbes,
            )));
        }
    }

    /// The finding that the fix and editor keys act on: the selected option's, or else the worst.
    pub fn shown_finding(&self) -> Option<&Finding> {
        let page = self.pages.get(self.tab);
        let own = page.finding(&self.scene).or_else(|| self.scene.problem(page.option(&self.scene)?));
        own.or_else(|| self.scene.problems().next())
            .filter(|_| self.tab != Tab::Log || self.runs.configure_failed)
    }

    pub fn hints(&self) -> Vec<Hint> {
        let page = self.pages.get(self.tab);
        let cancel = self.is_running().then_some((Action::Cancel, ""));
        let clear = (!page.search().is_empty() && !page.is_nested()).then_some((Action::Back, "clear"));
        let mut hints = page.hints(&self.scene);
        if clear.is_some() {
            hints.retain(|(action, _)| *action != Action::Search);
        }
        cancel.into_iter().chain(clear).chain(hints).collect()
    }

    /// A short error goes above the footer, a long one into a window.
    fn complain(&mut self, error: &str) {
        if error.len() < 220 && !error.contains('\n') {
            self.message = Some(phrases::error(error));
        } else {
            let mut document = Document::new("That did not work");
            document.prose(0, Role::Text, error);
            self.run(Command::open(Reader::new(document)));
        }
    }

    fn change<T>(&mut self, change: impl FnOnce(&mut Session) -> anyhow::Result<T>) -> Option<T> {
        let result = self.scene.live.change(change);
        self.sync();
        result.map_err(|error| self.complain(&format!("{error:#}"))).ok()
    }

    /// The user's editor has ended.
    pub fn edited(&mut self, result: anyhow::Result<()>) {
        self.scene.live.refresh();
        self.sync();
        if let Err(error) = result {
            self.complain(&format!("{error:#}"));
        }
    }

    /// Ends any job, waiting for its rollback. If the user did not ask to leave, what was staged is
    /// printed, so that it can be given again.
    pub fn finish(self, was_asked: bool) {
        if !was_asked && self.scene.live.has_unsaved_edits() {
            let presets = self.scene.staged_presets().into_iter().flatten();
            let presets: String = presets
                .filter_map(|name| Some(format!("--preset {} ", shlex::try_quote(name).ok()?)))
                .collect();
            let edits =
                findings::flags(&Fix { edits: self.scene.edits().to_vec(), reversal: false, certain: true });
            output::note(&format!("these edits were staged and not written: {presets}{edits}"));
        }
        if self.is_running() {
            output::note("stopping the running job");
            drop(self.scene);
        } else {
            // The process is about to end, which frees a large answer far sooner.
            std::mem::forget(self.scene);
        }
        self.farewell.iter().for_each(|farewell| output::note(farewell));
    }
}

//! The session as the views see it: the latest answer, indexed for drawing.

mod explaining;
mod supposing;
mod wording;

use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use self::supposing::Supposition;
use super::keymap::Keymap;
use super::phrases;
use super::widgets::Haystack;
use crate::analysis::options::{self, Context, Dependency, Project, Row, Section};
use crate::analysis::targets::Index;
use crate::model::{
    Answer, Diff, Edit, EntryChange, Finding, Graph, Location, Severity, TargetChange, Value, Verdict,
};
use crate::session::{Live, Report};
use crate::sys::discard;

pub type Wake = Arc<dyn Fn() + Send + Sync>;

pub struct Scene {
    /// Call [`sync`](Self::sync) after changing or polling it.
    pub live: Live,
    pub keymap: Keymap,
    pub wake: Wake,
    pub source_dir: PathBuf,
    pub build_dir: PathBuf,
    pub build_label: String,
    report: Option<Arc<Report>>,
    /// What the cache alone gives, until the first report.
    bare: (Project, Vec<Row>),
    staged: FxHashMap<String, usize>,
    lookups: Lookups,
    supposing: supposing::Supposing,
    explainer: RefCell<explaining::Explainer>,
    source_lines: RefCell<FxHashMap<Location, Option<String>>>,
}

/// Made for each answer when they are first needed.
#[derive(Default)]
struct Lookups {
    by_name: OnceCell<FxHashMap<String, usize>>,
    haystacks: OnceCell<Vec<Haystack>>,
    index: OnceCell<Option<Arc<Index>>>,
}

impl Scene {
    pub fn new(live: Live, keymap: Keymap, wake: Wake, speculates: bool) -> anyhow::Result<Self> {
        let mut scene = Self {
            source_dir: live.source_dir().to_owned(),
            build_dir: live.build_dir().to_owned(),
            build_label: phrases::path(live.build_dir()),
            bare: (Project::load(live.source_dir(), None)?, Vec::new()),
            report: None,
            staged: FxHashMap::default(),
            lookups: Lookups::default(),
            supposing: supposing::Supposing::new(speculates),
            source_lines: RefCell::default(),
            explainer: RefCell::new(explaining::Explainer::new(Arc::clone(&wake))),
            live,
            keymap,
            wake,
        };
        scene.live.set_speculation(speculates);
        scene.sync();
        Ok(scene)
    }

    pub fn sync(&mut self) {
        self.staged = self.edits().iter().enumerate().map(|(at, edit)| (edit.name.clone(), at)).collect();
        let before = self.options().as_ptr();
        let old = std::mem::replace(&mut self.report, self.live.report().cloned());
        if self.report.is_none() {
            self.bare.1 = options::rows(self.context());
        }
        if self.options().as_ptr() != before {
            self.source_lines.get_mut().clear();
            let lookups = std::mem::take(&mut self.lookups);
            if old.is_some() {
                discard((old, lookups));
            }
        }
    }

    /// With the edits as they are now, though the answer may still be for earlier ones.
    pub fn context(&self) -> Context<'_> {
        let (request, asks) = (&*self.live.plan().request, &self.live.plan().asks[..]);
        match &self.report {
            Some(report) => Context { request, asks, ..report.context() },
            None => Context { project: &self.bare.0, request, asks, answer: None, baseline: None },
        }
    }

    pub fn is_new(&self) -> bool {
        !self.live.is_configured()
    }

    pub fn is_current(&self) -> bool {
        self.live.is_current()
    }

    /// Whether the answer is for the current edits, and no probe can still change it.
    pub fn is_settled(&self) -> bool {
        self.is_current() && self.report.as_ref().is_some_and(|report| !report.is_pending())
    }

    pub fn is_fixing(&self) -> bool {
        self.report.as_ref().is_some_and(|report| !report.has_fixes)
    }

    pub fn answer(&self) -> Option<&Answer> {
        Some(&self.report.as_ref()?.staged)
    }

    fn setting(&self, name: &str) -> Option<String> {
        let entry = self.context().request.cache.get(name).or_else(|| self.answer()?.outcome.cache.get(name));
        entry.map(|entry| entry.value.to_string())
    }

    pub fn project_name(&self) -> String {
        let directory = || self.source_dir.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.setting("CMAKE_PROJECT_NAME").unwrap_or_else(directory)
    }

    pub fn generator(&self) -> String {
        self.setting("CMAKE_GENERATOR").unwrap_or_default()
    }

    pub fn build_type(&self) -> String {
        self.setting("CMAKE_BUILD_TYPE").unwrap_or_default()
    }

    /// Empty for a generator of one configuration, whatever the project has put in the cache.
    pub fn configurations(&self) -> Vec<String> {
        let generator = self.generator();
        let is_multi = ["Multi-Config", "Xcode", "Visual Studio"].iter().any(|word| generator.contains(word));
        let types = self.setting("CMAKE_CONFIGURATION_TYPES").filter(|_| is_multi);
        types.iter().flat_map(|types| types.split(';')).map(str::to_owned).collect()
    }

    pub fn edits(&self) -> &[Edit] {
        &self.live.plan().edits
    }

    pub fn staged(&self, name: &str) -> Option<&Edit> {
        self.edits().get(*self.staged.get(name)?)
    }

    /// The presets to switch to, if they are not those of the build directory.
    pub fn staged_presets(&self) -> Option<&[String]> {
        (self.live.plan().choices.presets != self.live.choices().presets).then(|| self.live.presets())
    }

    pub fn options(&self) -> &[Row] {
        self.report.as_ref().map_or(&self.bare.1, |report| report.rows())
    }

    pub fn option(&self, name: &str) -> Option<&Row> {
        let all = || self.options().iter().enumerate().map(|(at, row)| (row.name.clone(), at)).collect();
        self.options().get(*self.lookups.by_name.get_or_init(all).get(name)?)
    }

    /// Why an option has its value, once that has been worked out.
    pub fn explanation(&self, name: &str) -> Option<Arc<[Section]>> {
        self.explainer.borrow_mut().explain(self.report.as_ref()?, name)
    }

    /// Whether an explanation has arrived.
    pub fn poll_explanations(&mut self) -> bool {
        self.explainer.get_mut().poll()
    }

    /// One for each option.
    pub fn haystacks(&self) -> &[Haystack] {
        let haystack =
            |option: &Row| Haystack::new(&option.name, &format!("{} {}", option.value, option.help));
        self.lookups.haystacks.get_or_init(|| self.options().iter().map(haystack).collect())
    }

    /// The value going into the next configure, without waiting for the answer.
    pub fn value(&self, option: &Row) -> Value {
        let staged = self.staged(&option.name).and_then(Edit::value);
        let lagging =
            || Some(&self.context().request.cache.get(&option.name).filter(|_| !self.is_current())?.value);
        staged.or_else(lagging).unwrap_or(&option.value).clone()
    }

    /// The value in the build directory.
    pub fn cached(&self, name: &str) -> Option<&Value> {
        Some(&self.live.cache().get(name)?.value)
    }

    /// The value without the staged edits; in a new directory, the default.
    pub fn value_before(&self, name: &str) -> Option<&Value> {
        self.cached(name).or_else(|| Some(&self.report.as_ref()?.baseline.outcome.cache.get(name)?.value))
    }

    pub fn dependencies(&self) -> &[Dependency] {
        self.report.as_ref().map_or(&[], |report| report.dependencies())
    }

    /// Errors first.
    pub fn findings(&self) -> &[Finding] {
        self.report.as_ref().map_or(&[], |report| &report.findings)
    }

    /// The errors and warnings.
    pub fn problems(&self) -> impl Iterator<Item = &Finding> {
        self.findings().iter().filter(|finding| finding.severity != Severity::Note)
    }

    pub fn problem(&self, option: &str) -> Option<&Finding> {
        self.problems().find(|finding| finding.option.as_deref() == Some(option))
    }

    pub fn diff(&self) -> Option<&Diff> {
        self.report.as_ref().map(|report| report.diff())
    }

    /// None after a failure, where the entries that are missing were only not reached.
    pub fn entry_changes(&self) -> &[EntryChange] {
        let fails = self.answer().is_some_and(|answer| answer.outcome.result == Verdict::Fails);
        self.diff().filter(|_| !fails).map_or(&[], |diff| &diff.entries)
    }

    pub fn entry_change(&self, name: &str) -> Option<&EntryChange> {
        let entries = self.entry_changes();
        entries.get(entries.binary_search_by(|entry| (*entry.name).cmp(name)).ok()?)
    }

    pub fn target_change(&self, name: &str) -> Option<&TargetChange> {
        let changed = &self.diff()?.changed;
        changed.get(changed.binary_search_by(|change| (*change.name).cmp(name)).ok()?)
    }

    pub fn index(&self) -> Option<Arc<Index>> {
        let build = || Some(Arc::new(Index::new(self.answer()?.outcome.graph.clone()?, &self.source_dir)));
        self.lookups.index.get_or_init(build).clone()
    }

    /// Replaces an index that a tab holds with the current one.
    pub fn update_index(&self, held: &mut Option<Arc<Index>>) {
        let old = std::mem::replace(held, self.index());
        old.and_then(Arc::into_inner).into_iter().for_each(discard);
    }

    pub fn baseline_graph(&self) -> Option<&Graph> {
        self.report.as_ref()?.baseline.outcome.graph.as_deref()
    }
}

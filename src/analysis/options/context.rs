//! Everything that the analysis of one configuration looks at.

use super::Project;
use crate::model::{
    Answer, Ask, Backtrace, Cache, Cancelled, Edit, Entry, Location, Outcome, Provenance, Request, Trace,
    Value, Verdict,
};

/// Evaluates the context's request with further edits on top.
pub type Evaluate<'a> = dyn FnMut(&[Edit]) -> Result<Answer, Cancelled> + 'a;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub project: &'a Project,
    /// With the staged edits.
    pub request: &'a Request,
    /// `None` while there is only the request's cache to go by.
    pub answer: Option<&'a Answer>,
    /// The answer without the staged edits.
    pub baseline: Option<&'a Answer>,
    /// Oldest first.
    pub asks: &'a [Ask],
}

impl<'a> Context<'a> {
    pub(super) fn outcome(self) -> Option<&'a Outcome> {
        Some(&self.answer?.outcome)
    }

    pub(super) fn provenance(self) -> Option<&'a Provenance> {
        self.answer?.provenance.as_deref()
    }

    pub(super) fn baseline_provenance(self) -> Option<&'a Provenance> {
        self.baseline?.provenance.as_deref()
    }

    /// Whether the configure fails, so that the project's code may not have run to its end.
    pub(super) fn fails(self) -> bool {
        self.outcome().is_some_and(|outcome| outcome.result == Verdict::Fails)
    }

    pub(super) fn is_exact(self) -> bool {
        self.outcome().is_some_and(Outcome::is_exact)
    }

    /// The cache after the configure, as far as that is known.
    pub(super) fn cache(self) -> &'a Cache {
        self.outcome().map_or(&self.request.cache, |outcome| &outcome.cache)
    }

    /// The entry with the most to say about an option's type and help.
    pub(super) fn entry(self, name: &str) -> Option<&'a Entry> {
        let before = self.baseline.map(|baseline| &baseline.outcome.cache);
        let caches = [Some(self.cache()), Some(&self.request.cache), before];
        let mut entries = caches.into_iter().flatten().filter_map(|cache| cache.get(name));
        entries.clone().find(|entry| entry.ty != Default::default()).or_else(|| entries.next())
    }

    /// What this configuration does with a variable.
    pub(super) fn trace(self, name: &str) -> Option<&'a Trace> {
        self.provenance()?.variables.get(name)
    }

    /// What this configuration and the baseline do with a variable, for facts that hold in both.
    pub(super) fn traces(self, name: &str) -> impl Iterator<Item = &'a Trace> + Clone + use<'a> {
        let before = self.baseline_provenance().and_then(|provenance| provenance.variables.get(name));
        self.trace(name).into_iter().chain(before)
    }

    pub(super) fn ask(self, name: &str) -> Option<&'a Ask> {
        self.asks.iter().rfind(|ask| ask.name == name)
    }

    /// The asks that no later one replaces.
    pub(super) fn standing_asks(self) -> impl Iterator<Item = &'a Ask> {
        let mut seen = rustc_hash::FxHashSet::default();
        let latest: Vec<_> = self.asks.iter().rev().filter(|ask| seen.insert(&ask.name)).collect();
        latest.into_iter().rev()
    }

    /// The value that the configure starts from, or else the one that it gives the option.
    pub(super) fn value(self, name: &str) -> Option<&'a Value> {
        let entry = self.request.cache.get(name).or_else(|| self.cache().get(name));
        entry.map(|entry| &entry.value)
    }

    /// The value that the project's code goes by: at the end of the top directory, or else of the
    /// one that declares the option.
    pub fn effective(self, name: &str) -> Option<&'a Value> {
        let hidden = || self.trace(name)?.dependent.as_ref()?.forced.as_ref();
        let outcome = self.outcome();
        let shadow = || outcome?.shadowed.as_ref()?.get(name);
        let cached = || Some(&self.cache().get(name).or_else(|| self.request.cache.get(name))?.value);
        shadow().or_else(hidden).or_else(|| self.trace(name)?.shadow.as_ref()).or_else(cached)
    }

    pub(super) fn default(self, name: &str) -> Option<&'a Value> {
        self.traces(name).find_map(|trace| {
            let dependent = trace.dependent.as_ref().map(|dependent| &dependent.default);
            dependent.or(trace.declaration.as_ref().map(|declaration| &declaration.default))
        })
    }

    /// The project's line that declares an option, or else the first that reads it.
    pub(super) fn declared_at(self, name: &str) -> Option<&'a Location> {
        let declared = self.traces(name).find_map(|trace| {
            let dependent = trace.dependent.as_ref().map(|dependent| &dependent.cause);
            self.place(
                &dependent.or(trace.declaration.as_ref().map(|declaration| &declaration.cause))?.backtrace,
            )
        });
        let reads = || self.traces(name).flat_map(|trace| &trace.reads);
        declared.or_else(|| reads().find(|at| !self.project.is_cmakes(&at.file)))
    }

    /// The innermost place of a backtrace that is not in CMake's own modules.
    pub(super) fn place(self, backtrace: &Backtrace) -> Option<&Location> {
        backtrace.0.iter().find(|at| !self.project.is_cmakes(&at.file)).or(backtrace.innermost())
    }

    /// Calls `look` with the context that further edits lead to, given their answer.
    pub(super) fn after<T>(self, edits: &[Edit], answer: &Answer, look: impl FnOnce(Context) -> T) -> T {
        let request = self.request.with_edits(edits);
        let kept = self.asks.iter().filter(|ask| edits.iter().all(|edit| edit.name != ask.name)).cloned();
        let added = edits.iter().filter_map(|edit| {
            Some(Ask { name: edit.name.clone(), value: edit.value()?.clone(), staged: true })
        });
        let asks: Vec<_> = kept.chain(added).collect();
        look(Context { request: &request, answer: Some(answer), asks: &asks, ..self })
    }
}

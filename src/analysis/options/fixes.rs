//! Searches for the smallest further edits that make a finding go away.

use rustc_hash::{FxHashMap, FxHashSet};

use super::domain::{Domain, Kind};
use super::words::{distinct, has_words, same_value};
use super::{Context, Evaluate, causes, checklist, findings, refresh_edits};
use crate::model::{Ask, Cancelled, Code, Edit, Finding, Fix, Severity, Value};

/// How many evaluations one search may take.
pub const DEFAULT_BUDGET: usize = 24;
/// How many rounds of edits a fix may be made of.
const DEEPEST: usize = 3;

/// Gives each error, override and stale entry a fix, within `budget` evaluations for all of them.
pub fn find_fixes(
    cx: Context,
    found: &mut [Finding],
    budget: usize,
    evaluate: &mut Evaluate,
) -> Result<(), Cancelled> {
    let known = findings(cx);
    let mut search = Search { cx, known: &known, budget, evaluate, trials: FxHashMap::default() };
    let mut wanted: Vec<_> = found.iter_mut().filter(|it| is_problem(it) && it.fix.is_none()).collect();
    let count = wanted.len();
    for (index, finding) in wanted.iter_mut().enumerate() {
        // An early finding that has no fix must not use up the turn of the later ones.
        let reserve = (count - index - 1).min(3) * (search.budget / 6);
        (finding.fix, finding.out_of_budget) = search.fix(finding, reserve)?;
    }
    if found.iter().any(|finding| finding.code == Code::Stale) {
        let fix = Fix { edits: refresh_edits(cx, search.evaluate)?, reversal: false, certain: cx.is_exact() };
        let is_clean =
            search.trial(&fix.edits)?.problems.iter().all(|it| known.iter().any(|old| old.is_same(it)));
        for finding in found.iter_mut().filter(|finding| is_clean && finding.code == Code::Stale) {
            finding.fix = Some(fix.clone());
        }
    }
    Ok(())
}

fn is_problem(finding: &Finding) -> bool {
    let misspelt = finding.severity == Severity::Warning && finding.suggestion.is_some();
    finding.severity == Severity::Error || finding.code == Code::Overridden || misspelt
}

struct Search<'a, 'e> {
    cx: Context<'a>,
    known: &'a [Finding],
    budget: usize,
    evaluate: &'a mut Evaluate<'e>,
    trials: FxHashMap<Vec<Edit>, Trial>,
}

#[derive(Clone)]
struct Trial {
    problems: Vec<Finding>,
    /// For each problem, the steps that might get rid of it.
    steps: Vec<Vec<Vec<Edit>>>,
    /// The asks that no code reads.
    unread: Vec<String>,
    exact: bool,
}

struct Candidate {
    edits: Vec<Edit>,
    depth: usize,
    /// 0 if it keeps every request; otherwise higher the later the latest one that it takes back.
    reverses: usize,
}

impl Search<'_, '_> {
    /// The fix, and whether the search stopped early.
    fn fix(&mut self, target: &Finding, reserve: usize) -> Result<(Option<Fix>, bool), Cancelled> {
        let mut queue: Vec<_> =
            steps(self.cx, target).into_iter().map(|it| self.candidate(target, it, 1)).collect();
        let mut tried = FxHashSet::default();
        let mut partial = None;
        // A share of the budget is kept for reversals, so that there is nearly always a way out.
        let for_reversals = reserve + self.budget.saturating_sub(reserve) / 3;
        let mut cut_short = false;
        loop {
            if self.budget <= for_reversals && queue.iter().any(|it| it.reverses > 0) {
                cut_short |= queue.iter().any(|it| it.reverses == 0 || it.depth > 1);
                queue.retain(|it| it.reverses > 0 && it.depth == 1);
            }
            let order = |it: &Candidate| (it.reverses > 0, it.depth, it.reverses);
            let next = (0..queue.len()).min_by_key(|&index| order(&queue[index]));
            let Some(candidate) = next.map(|index| queue.remove(index)) else {
                return Ok((partial, cut_short));
            };
            let mut key = candidate.edits.clone();
            key.sort_by(|a, b| a.name.cmp(&b.name));
            if candidate.reverses > 0 && partial.is_some() {
                return Ok((partial, cut_short));
            } else if !tried.insert(key) {
                continue;
            } else if self.budget <= reserve && !self.trials.contains_key(&candidate.edits) {
                return Ok((partial, true));
            }
            let trial = self.trial(&candidate.edits)?;
            // Switching off all that a request is about gets rid of its error, and of its point.
            if candidate.reverses == 0
                && target.fails
                && trial.unread.iter().any(|name| target.causes.contains(name))
            {
                continue;
            }
            // CMake stops at a failure, so with one left there is no telling what else is wrong.
            let is_left = |it: &Finding| {
                it.fails || it.is_same(target) || !self.known.iter().any(|old| old.is_same(it))
            };
            let excused =
                |it: &Finding| it.fails && !target.fails && target.suggestion.is_some() && self.is_known(it);
            match trial.problems.iter().position(|it| is_left(it) && !excused(it)) {
                None => {
                    let fix = Fix {
                        edits: candidate.edits,
                        reversal: candidate.reverses > 0,
                        certain: trial.exact,
                    };
                    if trial.exact || !self.cx.is_exact() || fix.reversal {
                        return Ok((Some(fix), cut_short));
                    }
                    partial.get_or_insert(fix);
                }
                Some(left) if candidate.depth < DEEPEST => {
                    let is_new = |step: &&Vec<Edit>| {
                        step.iter().all(|it| candidate.edits.iter().all(|old| old.name != it.name))
                    };
                    // A step that changed nothing about the problem is no start of a fix.
                    let problem = &trial.problems[left];
                    let is_stuck = problem.is_same(target)
                        && problem.causes == target.causes
                        && problem.notes == target.notes;
                    for step in trial.steps[left].iter().filter(is_new).filter(|_| !is_stuck) {
                        queue.push(self.candidate(
                            target,
                            [&candidate.edits[..], step].concat(),
                            candidate.depth + 1,
                        ));
                    }
                }
                Some(_) => {}
            }
        }
    }

    fn is_known(&self, finding: &Finding) -> bool {
        self.known.iter().any(|old| old.is_same(finding) && old.message == finding.message)
    }

    fn candidate(&self, target: &Finding, edits: Vec<Edit>, depth: usize) -> Candidate {
        let corrects =
            target.suggestion.is_some() && target.code != Code::Overridden && target.leads.contains(&edits);
        // A list that only gains items still has all that was asked for.
        let keeps = |ask: &Ask, value: &Value| {
            !ask.value.is_empty() && ask.value.items().all(|item| value.items().any(|other| other == item))
        };
        let position = |edit: &Edit| {
            let position = self.cx.asks.iter().rposition(|ask| ask.name == edit.name)?;
            edit.value().is_none_or(|value| !keeps(&self.cx.asks[position], value)).then_some(position)
        };
        let reverses = edits.iter().filter_map(position).max().filter(|_| !corrects).map_or(0, |it| it + 1);
        Candidate { edits, depth, reverses }
    }

    fn trial(&mut self, edits: &[Edit]) -> Result<Trial, Cancelled> {
        if let Some(trial) = self.trials.get(edits) {
            return Ok(trial.clone());
        }
        self.budget = self.budget.saturating_sub(1);
        let trial = self.cx.after(edits, &(self.evaluate)(edits)?, |cx| {
            // Edits that switch off the code that reads a request do not keep that request.
            let is_asked = |it: &Finding| it.option.as_ref().is_some_and(|name| cx.ask(name).is_some());
            let counts = |it: &Finding| {
                it.severity == Severity::Error
                    || (is_asked(it) && (is_problem(it) || it.code == Code::UnknownOption))
            };
            let is_unread =
                |name: &String| !cx.fails() && cx.trace(name).is_none_or(|trace| trace.reads.is_empty());
            let unread = cx.asks.iter().map(|ask| ask.name.clone()).filter(is_unread);
            let problems: Vec<_> = findings(cx).into_iter().filter(counts).collect();
            Trial {
                steps: problems.iter().map(|it| steps(cx, it)).collect(),
                problems,
                unread: unread.collect(),
                exact: cx.is_exact(),
            }
        });
        self.trials.insert(edits.to_vec(), trial.clone());
        Ok(trial)
    }
}

/// The single changes that might get rid of a finding, most promising first.
fn steps(cx: Context, finding: &Finding) -> Vec<Vec<Edit>> {
    let mut steps = finding.leads.clone();
    // Editing a forced option achieves nothing; the options that force it are among the causes too.
    for name in finding
        .causes
        .iter()
        .filter(|name| !causes::is_forced(cx, name) && causes::hidden(cx, name).is_none())
    {
        steps.extend(changes(cx, name, finding));
    }
    // Taking back a request is the last resort, and the only lead when the cause is not traced.
    let is_suspect = |name: &String| {
        finding.fails || finding.causes.contains(name) || finding.option.as_ref() == Some(name)
    };
    for ask in cx
        .standing_asks()
        .filter(|ask| is_suspect(&ask.name) && (ask.staged || finding.code == Code::Overridden))
    {
        let before = cx.baseline.and_then(|baseline| baseline.outcome.cache.get(&ask.name));
        let before = before.filter(|entry| !same_value(&entry.value, &ask.value));
        steps.push(vec![
            before.map_or_else(|| Edit::reset(&ask.name), |it| Edit::set(&ask.name, it.value.clone())),
        ]);
    }
    distinct(steps.into_iter().filter(|step| !step.is_empty()))
}

fn changes(cx: Context, name: &str, finding: &Finding) -> Vec<Vec<Edit>> {
    let domain = Domain::of(cx, name);
    let current = cx.value(name).or(cx.effective(name)).cloned().unwrap_or_default();
    let is_named = |item: &Value| has_words(finding.message.as_bytes(), item);
    match domain.kind {
        Kind::Bool => vec![vec![Edit::set(name, Value::from_bool(!current.is_true()))]],
        Kind::Choice => {
            let mut others: Vec<_> =
                domain.choices.into_iter().filter(|it| !same_value(it, &current)).collect();
            others.sort_by_key(|choice| (cx.default(name) != Some(choice), !is_named(choice)));
            others.into_iter().take(4).map(|choice| vec![Edit::set(name, choice)]).collect()
        }
        Kind::List => {
            let Some(list) = checklist(cx, name) else { return Vec::new() };
            let mut named: Vec<_> = list.items.iter().filter(|item| is_named(&item.label)).collect();
            named.sort_by_key(|item| item.checked);
            named.into_iter().take(4).map(|item| list.set(&item.label, !item.checked)).collect()
        }
        Kind::Text if !current.is_empty() && current.as_bool().is_some() => {
            vec![vec![Edit::set(name, Value::from_bool(!current.is_true()))]]
        }
        _ => Vec::new(),
    }
}

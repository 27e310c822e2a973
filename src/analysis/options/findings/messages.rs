//! The errors and warnings that the configure itself reports.

use super::super::words::{distinct, identifiers, spelled};
use super::super::{Context, causes};
use crate::model::text::nearest;
use crate::model::{Cause, Code, Edit, Finding, Level, Message, Severity, Source, Value, Verdict};

pub fn check(cx: Context) -> Vec<Finding> {
    let Some(outcome) = cx.outcome() else { return Vec::new() };
    let mut seen = rustc_hash::FxHashSet::default();
    let messages = outcome.messages.iter().flatten().filter(|message| match message.level {
        Level::Error => true,
        level => level == Level::Warning && message.command == "message",
    });
    let messages = messages.filter(|message| seen.insert((&message.text, message.backtrace.innermost())));
    let mut found: Vec<_> = messages.map(|message| report(cx, message)).collect();
    if cx.fails() && outcome.errors().next().is_none() {
        found.push(Finding::new(Severity::Error, Code::ConfigureError, "CMake fails; its log says why"));
    }
    found
}

fn report(cx: Context, message: &Message) -> Finding {
    let (severity, code) = match message.level {
        Level::Error => (Severity::Error, Code::ConfigureError),
        _ => (Severity::Warning, Code::ProjectWarning),
    };
    let mut finding = Finding::new(severity, code, message.text.trim()).at(cx.place(&message.backtrace));
    finding.certain = cx.outcome().is_some_and(|outcome| {
        outcome.source == Source::Cmake
            || outcome.is_exact()
            || (finding.fails && outcome.result == Verdict::Fails)
    });
    if !finding.fails {
        return finding;
    }
    let chain = cause_of(cx, message).map(|cause| causes::chain(cx, None, cause));
    let (traced, lines) = chain.map(|chain| (chain.options, chain.lines)).unwrap_or_default();
    finding.notes = lines;
    let named = identifiers(&message.text).filter(|word| word.contains('_') && causes::is_setting(cx, word));
    finding.causes = distinct(traced.into_iter().chain(named.map(str::to_owned)));
    blame_lost_target(cx, &mut finding);
    let mut asked = cx.asks.iter().rev().map(|ask| &ask.name);
    finding.option = asked.find(|name| finding.causes.contains(name)).or(finding.causes.first()).cloned();
    suggest_target(cx, &mut finding);
    finding
}

/// CMake's errors are matched with the predicted ones by their place, since they may differ.
fn cause_of<'a>(cx: Context<'a>, message: &Message) -> Option<&'a Cause> {
    let mut causes = cx.provenance()?.errors.iter();
    let same_line = |cause: &&Cause| cause.backtrace.innermost() == message.backtrace.innermost();
    causes.clone().find(|cause| cause.backtrace == message.backtrace).or_else(|| causes.find(same_line))
}

/// An error about a target that the baseline has comes from the options that made it there.
fn blame_lost_target(cx: Context, finding: &mut Finding) {
    let Some((baseline, now)) = cx.baseline.zip(cx.provenance()) else { return };
    let Some((graph, before)) = baseline.outcome.graph.as_ref().zip(baseline.provenance.as_ref()) else {
        return;
    };
    let words = finding.message.split(|c: char| c.is_whitespace() || "\"'`,".contains(c));
    let named =
        words.filter_map(|word| graph.find(word.trim_end_matches(['.', ':']))).map(|id| &graph[id].name);
    for target in distinct(named.filter(|target| !now.targets.contains_key(*target))) {
        for condition in before.targets.get(target).into_iter().flat_map(|guard| guard.conditions()) {
            for option in
                condition.options.iter().filter(|it| baseline.outcome.effective(it) != cx.effective(it))
            {
                if !finding.causes.contains(option) {
                    let value = cx.effective(option).map_or("not set".into(), spelled);
                    let text = format!("{target} is no longer made, because {option} is {value}");
                    finding.notes.insert(0, (text, Some(condition.at.clone())));
                    finding.causes.insert(0, option.clone());
                }
            }
        }
    }
}

/// Where an item that the user asked for is named in an error about targets, it may be a typo for one.
fn suggest_target(cx: Context, finding: &mut Finding) {
    if !finding.message.to_lowercase().contains("target") {
        return;
    }
    let graphs = cx.answer.into_iter().chain(cx.baseline).filter_map(|answer| answer.outcome.graph.as_ref());
    let built = graphs.flat_map(|graph| graph.targets.iter().map(|target| &*target.name));
    let created = cx.provenance().into_iter().flat_map(|it| it.targets.keys().map(|name| &**name));
    let targets: Vec<_> = built.chain(created).collect();
    for ask in cx.standing_asks() {
        for item in ask.value.items().filter(|item| item.as_bool().is_none()) {
            let word = item.to_string();
            let is_named = finding.message.contains(&word) && !targets.contains(&&*word);
            let Some(meant) = is_named.then(|| nearest(&word, targets.iter().copied())).flatten() else {
                continue;
            };
            let items = ask.value.items().map(|other| if other == item { meant.into() } else { other });
            finding.option = Some(ask.name.clone());
            return super::suggest(
                finding,
                meant.to_owned(),
                vec![Edit::set(&ask.name, Value::from_items(items))],
            );
        }
    }
}

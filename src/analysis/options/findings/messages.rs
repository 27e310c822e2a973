//! The errors and warnings that the configure itself reports.

use super::super::words::{distinct, identifiers, spelled};
use super::super::{Context, causes};
use crate::model::text::{count, nearest};
use crate::model::{Cause, Code, Edit, Finding, Level, Message, Severity, Source, Value, Verdict};

const MOST_ERRORS: usize = 20;

pub fn check(cx: Context) -> Vec<Finding> {
    let Some(outcome) = cx.outcome() else { return Vec::new() };
    let messages = outcome.messages.iter().flatten().filter(|message| match message.level {
        Level::Error => true,
        level => level == Level::Warning && message.command == "message",
    });
    // One line of a helper function may fail for hundreds of targets, but say different things for each caller.
    let mut groups: Vec<(&Message, usize)> = Vec::new();
    let mut positions = rustc_hash::FxHashMap::default();
    for message in messages {
        let text = (message.command == "message").then_some(&message.text);
        let position =
            *positions.entry((message.level, text, message.backtrace.innermost())).or_insert(groups.len());
        match groups.get_mut(position) {
            Some((_, more)) => *more += usize::from(text.is_none()),
            None => groups.push((message, 0)),
        }
    }
    let mut errors = 0;
    groups.retain(|(message, _)| {
        errors += usize::from(message.level == Level::Error);
        message.level != Level::Error || errors <= MOST_ERRORS
    });
    let finding = |(message, more): (&Message, usize)| {
        let mut finding = report(cx, message);
        finding.notes.extend(
            (more > 0).then(|| (format!("this line gives at least {}", count(more, "more error")), None)),
        );
        finding
    };
    let mut found: Vec<_> = groups.into_iter().map(finding).collect();
    if let Some(last) = found.iter_mut().rfind(|it| it.fails).filter(|_| errors > MOST_ERRORS) {
        last.note(format!("{} not shown", count(errors - MOST_ERRORS, "more error")));
    }
    if cx.fails() && outcome.errors().next().is_none() {
        found.push(Finding::new(Severity::Error, Code::ConfigureError, "CMake fails; its log says why"));
    }
    found
}

/// An error that comes after an unknown often comes from it, as when a download is missing. Only the
/// first is worth a word, and not as an error.
pub fn play_down_guesses(found: &mut Vec<Finding>) {
    let mut is_first = true;
    found.retain_mut(|finding| {
        if finding.code != Code::ConfigureError || finding.certain {
            return true;
        }
        (finding.severity, finding.fails) = (Severity::Note, false);
        finding.message.insert_str(0, "CMake may fail: ");
        std::mem::take(&mut is_first)
    });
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
    // A helper's own line says little without the line that uses it.
    let in_directory = message.backtrace.0.iter().find(|at| at.file.ends_with("CMakeLists.txt"));
    let caller = in_directory.filter(|at| finding.at.as_ref() != Some(at));
    finding.notes.extend(caller.map(|at| ("reached from here".to_owned(), Some(at.clone()))));
    let named = identifiers(&message.text).filter(|word| word.contains('_') && causes::is_setting(cx, word));
    finding.causes = distinct(traced.into_iter().chain(named.map(str::to_owned)));
    blame_lost_target(cx, &mut finding);
    let mut asked = cx.asks.iter().rev().map(|ask| &ask.name);
    finding.option = asked.find(|name| finding.causes.contains(name)).or(finding.causes.first()).cloned();
    // Where the trail is lost, a lone edit that turns success into failure is still the cause.
    let staged: Vec<_> = cx.standing_asks().filter(|ask| ask.staged).collect();
    let worked = cx.baseline.is_some_and(|baseline| baseline.outcome.result == Verdict::Ok);
    if let ([ask], true, None) = (&staged[..], worked, &finding.option) {
        finding.option = Some(ask.name.clone());
    }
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

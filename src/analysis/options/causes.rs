//! Follows an effect back to the options behind it.

use super::words::{distinct, spelled};
use super::{Context, Line};
use crate::model::{Cause, Dependent, Override, OverrideKind, Value};

/// The options that an effect rests on directly, nearest first.
pub fn options(cause: &Cause) -> Vec<&str> {
    let conditions = cause.guard.conditions().flat_map(|condition| &condition.options);
    distinct(cause.options.iter().chain(conditions).map(String::as_str))
}

/// The override that gave an option its value in effect, if one did.
pub fn deciding_override<'a>(cx: Context<'a>, name: &str) -> Option<&'a Override> {
    let (trace, effective) = (cx.trace(name)?, cx.effective(name));
    let shadowed = cx.outcome()?.shadowed.as_ref().is_some_and(|shadowed| shadowed.contains_key(name));
    let lasts = |found: &Override| found.kind == OverrideKind::Forced || shadowed || trace.shadow.is_some();
    let mut candidates =
        trace.overrides.iter().rev().filter(|it| it.value.as_ref() == effective && lasts(it));
    // Code that saves a value and puts it back later decides nothing.
    let restores = |found: &Override| found.cause.options.iter().any(|option| option == name);
    let last = candidates.next()?;
    let is_as_given = cx.value(name) == effective;
    Some(candidates.find(|found| restores(last) && !is_as_given && !restores(found)).unwrap_or(last))
}

/// Whether the project gives an option its value in effect no matter what the cache holds.
pub fn is_forced(cx: Context, name: &str) -> bool {
    deciding_override(cx, name).is_some_and(|found| {
        let given = cx.value(name).filter(|value| !value.is_empty()).and_then(Value::as_bool);
        let is_flipped = given.zip(found.value.as_ref()).is_some_and(|(on, value)| on != value.is_true());
        // CMake's own files only restate what the cache holds, or fill in what it leaves empty.
        let is_cmakes = found.cause.backtrace.innermost().is_some_and(|at| {
            cx.project.is_cmakes(&at.file) || at.file.starts_with(cx.request.build_dir.join("CMakeFiles"))
        });
        is_flipped
            || !(is_cmakes
                || options(&found.cause).contains(&name)
                || (given.is_none() && is_reworked(cx, name)))
    })
}

/// Whether the first thing that the project sets an option to is computed from the option itself.
pub fn is_reworked(cx: Context, name: &str) -> bool {
    let first = cx.trace(name).and_then(|trace| trace.overrides.first());
    first.is_some_and(|found| found.cause.options.iter().any(|option| option == name))
}

/// The call that hides a dependent option, while it does.
pub fn hidden<'a>(cx: Context<'a>, name: &str) -> Option<&'a Dependent> {
    cx.trace(name)?.dependent.as_ref().filter(|dependent| dependent.forced.is_some())
}

pub struct Chain {
    /// Nearest first.
    pub options: Vec<String>,
    pub lines: Vec<Line>,
}

/// The options behind an effect on `subject`, and behind those that are themselves forced.
pub fn chain(cx: Context, subject: Option<&str>, cause: &Cause) -> Chain {
    const LONGEST: usize = 12;
    const SHOWN: usize = 5;
    let mut chain = Chain { options: Vec::new(), lines: Vec::new() };
    let mut queue = std::collections::VecDeque::from([(None, cause)]);
    while let Some((effect, cause)) = queue.pop_front() {
        for option in options(cause) {
            let known = Some(option) == subject || chain.options.iter().any(|known| known == option);
            if known || !is_setting(cx, option) || chain.options.len() == LONGEST {
                continue;
            }
            let tests_it = |at: &&crate::model::Condition| at.options.iter().any(|tested| tested == option);
            let at = cause.guard.conditions().find(tests_it).map(|condition| condition.at.clone());
            let at = at.filter(|at| !cx.project.is_cmakes(&at.file)).or(cx.place(&cause.backtrace).cloned());
            let state = format!("{option} is {}", cx.effective(option).map_or("not set".into(), spelled));
            let text = match effect {
                None => format!("because {state}"),
                Some(effect) => format!("{effect} is forced because {state}"),
            };
            chain.lines.extend((chain.lines.len() < SHOWN).then_some((text, at)));
            chain.options.push(option.to_owned());
            let forced =
                || deciding_override(cx, option).filter(|_| is_forced(cx, option)).map(|found| &found.cause);
            queue.extend(
                hidden(cx, option).map(|it| &it.cause).or_else(forced).map(|cause| (Some(option), cause)),
            );
        }
    }
    chain
}

/// Whether a user could choose the variable's value, as opposed to bookkeeping and unset locals.
pub fn is_setting(cx: Context, name: &str) -> bool {
    let dependent = cx.trace(name).is_some_and(|trace| trace.dependent.is_some());
    dependent || cx.entry(name).is_some_and(|entry| entry.is_shown())
}

//! Cached defaults, search results and compiler checks that the staged edits outdate.

use std::collections::BTreeSet;

use super::words::{distinct, listed, same_value, spelled};
use super::{Context, Evaluate, causes};
use crate::model::text::count;
use crate::model::{
    Cancelled, CheckFlags, Code, Edit, Entry, EntryType, Finding, Location, Search, Severity, Trace, Value,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stale {
    pub name: String,
    pub kind: StaleKind,
    pub reason: String,
    pub at: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StaleKind {
    Default,
    Search,
    Check,
}

pub fn stale(cx: Context) -> Vec<Stale> {
    let mut all = Vec::new();
    if let Some(provenance) = cx.provenance() {
        let results: BTreeSet<_> = provenance.searches.iter().map(|search| &search.variable).collect();
        let others = provenance.variables.iter().filter(|(name, _)| !results.contains(name));
        all.extend(others.filter_map(|(name, trace)| stale_default(cx, name, trace)));
        all.extend(provenance.searches.iter().filter_map(|search| stale_search(cx, search)));
    }
    all.extend(stale_checks(cx));
    let mut seen = BTreeSet::new();
    all.retain(|stale| cx.ask(&stale.name).is_none() && seen.insert(stale.name.clone()));
    all
}

/// The edits that derive every stale entry anew, and those that this outdates in turn.
pub fn refresh_edits(cx: Context, evaluate: &mut Evaluate) -> Result<Vec<Edit>, Cancelled> {
    let mut edits = Vec::new();
    let mut found = stale(cx);
    // Each round removes entries from the request's cache, and only those can be stale.
    while !found.is_empty() {
        edits.extend(found.iter().map(|stale| Edit::reset(&stale.name)));
        found = cx.after(&edits, &evaluate(&edits)?, stale);
    }
    Ok(edits)
}

fn is_staged(cx: Context, name: &str) -> bool {
    cx.ask(name).is_some_and(|ask| ask.staged)
}

fn stale_default(cx: Context, name: &str, trace: &Trace) -> Option<Stale> {
    let declaration = trace.declaration.as_ref()?;
    let kept = &cx.request.cache.get(name).filter(|entry| entry.is_shown())?.value;
    if same_value(kept, &declaration.default)
        || cx.cache().get(name)?.value != *kept
        || causes::is_forced(cx, name)
    {
        return None;
    }
    let outdated = match cx.baseline_provenance() {
        // A value that was not the default before was chosen, by whatever means.
        Some(before) => same_value(kept, &before.variables.get(name)?.declaration.as_ref()?.default),
        None => declaration.cause.options.iter().any(|option| is_staged(cx, option)),
    };
    outdated.then(|| Stale {
        name: name.to_owned(),
        kind: StaleKind::Default,
        reason: format!(
            "{name} keeps its old default {}; the default is now {}",
            spelled(kept),
            spelled(&declaration.default)
        ),
        at: cx.place(&declaration.cause.backtrace).cloned(),
    })
}

fn stale_search(cx: Context, search: &Search) -> Option<Stale> {
    let (name, kept) = (&search.variable, &cx.request.cache.get(&search.variable)?.value);
    let fresh = search.would_find.as_ref().filter(|fresh| search.cached && *fresh != kept)?;
    let same = |other: &&Search| other.variable == *name && other.cached;
    let before = cx.baseline_provenance().and_then(|before| before.searches.iter().find(same));
    let outdated = match before {
        Some(before) => before.would_find != search.would_find,
        None => cx.asks.iter().any(|ask| {
            let general = ask.name.ends_with("_ROOT")
                || (ask.name.starts_with("CMAKE_") && ask.name.ends_with("_PATH"));
            ask.staged && (general || search.cause.options.contains(&ask.name))
        }),
    };
    outdated.then(|| Stale {
        name: name.clone(),
        kind: StaleKind::Search,
        reason: format!("{name} keeps {kept}; searching again would find {fresh}"),
        at: cx.place(&search.cause.backtrace).cloned(),
    })
}

fn stale_checks(cx: Context) -> Vec<Stale> {
    let Some(before) = cx.baseline.map(|baseline| &baseline.outcome.cache) else { return Vec::new() };
    let changed = cx.standing_asks().find(|ask| {
        let steers_checks = ask.name.starts_with("CMAKE_")
            && ["_FLAGS", "_STANDARD", "_SYSROOT", "_COMPILER_TARGET"]
                .iter()
                .any(|end| ask.name.ends_with(end))
            && !["SHARED", "MODULE", "STATIC"].iter().any(|kind| ask.name.contains(kind));
        let old = before.get(&ask.name).map(|entry| entry.value.clone()).unwrap_or_default();
        ask.staged && steers_checks && telling_flags(&old) != telling_flags(&ask.value)
    });
    let checks = cx.request.cache.iter().filter(|(name, entry)| is_check(name, entry));
    let stale = |(name, _): (&String, _)| {
        let reason = match changed {
            Some(ask) => format!("made before {} changed", ask.name),
            None => format!("made before the flags changed ({})", changed_flag(cx, name)?),
        };
        Some(Stale { name: name.clone(), kind: StaleKind::Check, reason, at: None })
    };
    checks.filter_map(stale).collect()
}

/// A flag that the project's own code adds to a check, or takes from it, because of the edits.
fn changed_flag(cx: Context, check: &str) -> Option<String> {
    let (before, now) = (cx.baseline_provenance()?.checks.get(check)?, cx.provenance()?.checks.get(check)?);
    if before == now {
        return None;
    }
    // Projects pile up general flags as they go, and few of them bear on a check.
    let weighty = ["-m", "-std", "-isystem", "--sysroot", "--target", "-fsanitize=", "-fuse-ld", "-static"];
    let flags = |it: &CheckFlags| -> BTreeSet<_> {
        let general = it.general.iter().flat_map(telling_flags);
        let general = general.filter(|flag| weighty.iter().any(|start| flag.starts_with(start)));
        let required = it.required.iter().flat_map(telling_flags).filter(|flag| !flag.starts_with("-Werror"));
        required.chain(general).collect()
    };
    flags(before).symmetric_difference(&flags(now)).next().cloned()
}

/// The flags that can change whether a small program compiles and links.
fn telling_flags(flags: &Value) -> BTreeSet<String> {
    let is_harmless = |flag: &&str| {
        let is_warning = flag.starts_with("-W")
            && !["-Werror", "-Wl,", "-Wa,", "-Wp,"].iter().any(|it| flag.starts_with(it));
        is_warning || ["-g", "-O", "-pipe", "-fdiagnostics", "-fcolor"].iter().any(|it| flag.starts_with(it))
    };
    flags
        .to_string()
        .split([' ', ';'])
        .filter(|flag| !flag.is_empty() && !is_harmless(flag))
        .map(str::to_owned)
        .collect()
}

/// Goes by the help that the `Check*` modules and `try_compile` give their results.
fn is_check(name: &str, entry: &Entry) -> bool {
    let starts = ["Test ", "Have ", "Result of TRY_", "Result of try_", "CHECK_TYPE_SIZE"];
    entry.ty == EntryType::Internal
        && !name.ends_with("_ABI_COMPILED")
        && starts.iter().any(|start| entry.help.starts_with(start.as_bytes()))
}

pub(super) fn findings(cx: Context) -> Vec<Finding> {
    const SHOWN: usize = 16;
    let (checks, others): (Vec<_>, Vec<_>) =
        stale(cx).into_iter().partition(|it| it.kind == StaleKind::Check);
    let warning = |message: String, stale: &[Stale]| {
        let mut finding = Finding::new(Severity::Warning, Code::Stale, message);
        finding.leads.push(stale.iter().map(|stale| Edit::reset(&stale.name)).collect());
        finding
    };
    let single = |stale: &Stale| {
        let mut finding = warning(stale.reason.clone(), std::slice::from_ref(stale));
        let declaration = cx.trace(&stale.name).and_then(|trace| trace.declaration.as_ref());
        let options = declaration.into_iter().flat_map(|declaration| &declaration.cause.options);
        finding.causes = distinct(options.filter(|option| is_staged(cx, option)).cloned());
        if !finding.causes.is_empty() {
            finding.note(format!("it follows {} only in a new cache", finding.causes.join(" and ")));
        }
        finding.about(&stale.name).at(stale.at.as_ref())
    };
    let (shown, rest) = others.split_at(if others.len() > SHOWN { SHOWN - 1 } else { others.len() });
    let mut found: Vec<_> = shown.iter().map(single).collect();
    if !rest.is_empty() {
        let mut finding = warning(format!("{} more entries keep what the edits outdate", rest.len()), rest);
        finding.note(listed(rest.iter().map(|stale| &stale.name), 40));
        found.push(finding);
    }
    if let Some(first) = checks.first() {
        let message = format!("the cache keeps {} {}", count(checks.len(), "compiler check"), first.reason);
        let mut finding = warning(message, &checks);
        finding.note(listed(checks.iter().map(|check| &check.name), 8));
        found.push(finding);
    }
    found
}

//! Values that the user asked for and will not get.

use std::path::Path;

use super::super::domain::{Domain, Kind};
use super::super::families::list_behind;
use super::super::words::{as_name, listed, same_value, spelled};
use super::super::{Context, causes, checklist};
use crate::model::{Ask, Code, Edit, Finding, Override, OverrideKind, Severity, UseKind, Value};

pub fn check(cx: Context, ask: &Ask, domain: &Domain) -> Option<Finding> {
    let (name, outcome) = (&*ask.name, cx.outcome()?);
    let deciding = causes::deciding_override(cx, name);
    let effective = cx.effective(name)?;
    if is_honoured(cx, ask, effective, domain, deciding) {
        return None;
    }
    let lost: Vec<_> = ask.value.items().filter(|item| !has_item(effective, item)).collect();
    let message = match domain.kind {
        Kind::List if !lost.is_empty() => {
            format!("{name} loses {}: it will be {}", listed(&lost, 5), spelled(effective))
        }
        _ => format!("{name}={} has no effect: it will be {}", ask.value, spelled(effective)),
    };
    let mut finding = Finding::new(Severity::Error, Code::Overridden, message).about(name);
    finding.certain = outcome.is_exact();
    add_reasons(cx, &mut finding, ask, deciding);
    let position = |name: &str| cx.asks.iter().rposition(|ask| ask.name == name);
    if finding.causes.iter().any(|cause| position(cause) > position(name)) {
        finding.severity = Severity::Warning;
    }
    Some(finding)
}

fn add_reasons(cx: Context, finding: &mut Finding, ask: &Ask, deciding: Option<&Override>) {
    let name = &*ask.name;
    let hidden = causes::hidden(cx, name);
    let Some(cause) = hidden.map(|hidden| &hidden.cause).or(deciding.map(|found| &found.cause)) else {
        finding.at = cx.declared_at(name).cloned();
        return;
    };
    finding.at = cx.place(&cause.backtrace).cloned();
    let chain = causes::chain(cx, Some(name), cause);
    finding.causes = chain.options;
    if let Some(hidden) = hidden {
        finding.note(format!("it can be chosen only while {}", hidden.condition));
    } else if let Some((list, item)) = list_behind(cx, name) {
        let on = ask.value.is_true();
        let advice = if on { format!("add {item} to") } else { format!("remove {item} from") };
        let text = format!("it is derived from {list}: {advice} that list");
        finding.notes.push((text, cx.declared_at(&list).cloned()));
        finding.leads.extend(checklist(cx, &list).map(|checklist| checklist.set(&item, on)));
        finding.causes.retain(|cause| *cause != list);
        finding.causes.insert(0, list.clone());
        finding.suggestion = Some(list);
        return;
    } else if deciding.is_some_and(|found| found.kind == OverrideKind::Shadowed) {
        finding.note("a normal variable hides the cache entry, so the cache will still show your value");
    }
    finding.notes.extend(chain.lines);
    if finding.causes.is_empty() {
        finding.leads.push(vec![Edit::reset(name)]);
    }
}

fn has_item(list: &Value, item: &Value) -> bool {
    list.items().any(|other| as_name(&other) == as_name(item))
}

/// Projects rework values all the time. That overrides nothing as long as the wish survives.
fn is_honoured(
    cx: Context,
    ask: &Ask,
    effective: &Value,
    domain: &Domain,
    deciding: Option<&Override>,
) -> bool {
    let (name, asked) = (&*ask.name, &ask.value);
    if same_value(asked, effective) {
        return true;
    }
    if domain.kind == Kind::Bool || (!asked.is_empty() && asked.as_bool().is_some()) {
        // ON may well be resolved to a particular way of being on.
        return asked.is_true() == effective.is_true();
    }
    let is_same_path = || {
        let (asked, effective) = (asked.to_path(), effective.to_path());
        let resolved = |path: &Path| path.canonicalize().ok();
        effective.ends_with(asked.strip_prefix("~").unwrap_or(&asked))
            || resolved(&asked).is_some_and(|asked| Some(asked) == resolved(&effective))
    };
    let is_extended = bstr::ByteSlice::contains_str(&**effective, asked.trim_ascii())
        && (asked.is_empty() || domain.kind != Kind::Choice);
    if is_extended || as_name(asked) == as_name(effective) || is_same_path() {
        return true;
    }
    let trace = cx.trace(name);
    // A word that the code looks for and then replaces, such as `all` or `auto`, has done its job.
    let is_keyword = |item: &Value| {
        let mut uses = trace.into_iter().flat_map(|trace| &trace.uses);
        let self_guarded = trace.is_some_and(|trace| {
            trace.overrides.iter().any(|found| causes::options(&found.cause).contains(&name))
        });
        domain.wildcard.as_ref() == Some(item)
            || self_guarded
                && uses.any(|used| match &used.kind {
                    UseKind::Equals(word) => word.eq_ignore_ascii_case(item) && *word == used.subject,
                    UseKind::Contains(word) => word == item,
                    UseKind::Matches { matched, .. } => *matched && used.subject.eq_ignore_ascii_case(item),
                    _ => false,
                })
    };
    if domain.kind == Kind::List {
        return asked.items().all(|item| has_item(effective, &item) || is_keyword(&item));
    }
    is_keyword(asked)
        || causes::is_reworked(cx, name)
        || deciding.is_some_and(|found| found.cause.options.iter().any(|option| option == name))
}

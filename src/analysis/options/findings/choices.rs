//! Values that are not among an option's choices.

use bstr::ByteSlice;

use super::super::domain::{Domain, Kind, is_own_text};
use super::super::words::{as_name, distinct, has_words, listed};
use super::super::{Context, causes, checklist};
use super::suggest;
use crate::model::text::nearest;
use crate::model::{Code, Edit, Finding, Location, Severity, Trace, Use, UseKind, Value};

/// Judges a value by what the evaluation did with it.
pub fn check(cx: Context, name: &str, value: &Value, domain: &Domain) -> Option<Finding> {
    let Some(trace) = cx.trace(name).filter(|_| !domain.tested.is_empty()) else {
        return at_a_glance(cx, name, value, domain);
    };
    if cx.project.rules.choices.contains_key(name) || domain.kind == Kind::Bool {
        return at_a_glance(cx, name, value, domain);
    }
    let is_default = |item: &Value| {
        let is_among_others = domain.wildcard.as_ref() == Some(item) && item != value;
        !is_among_others && cx.default(name).is_some_and(|default| default.items().any(|it| it == *item))
    };
    let strange = |item: &Value| !is_default(item) && !is_recognised(trace, domain, item);
    let strange: Vec<_> = items(value, domain).into_iter().filter(strange).collect();
    // One comparison singles out a special value; it does not say that there are no others.
    let alternatives = domain.tested.iter().filter(|word| Some(*word) != domain.wildcard.as_ref()).count();
    let is_judged = trace
        .uses
        .iter()
        .any(|used| !used.subject.is_empty() && !matches!(used.kind, UseKind::Truth | UseKind::StandsFor(_)));
    let ignored = |item: &&Value| {
        is_judged
            && !is_consumed(cx, name, trace, domain, item)
            && (alternatives > 1 || correction(domain, item).is_some())
    };
    let bad: Vec<_> = strange.iter().filter(ignored).cloned().collect();
    let stopped_elsewhere = cx.fails() && !is_blamed(cx, name);
    if bad.is_empty() || (stopped_elsewhere && bad.iter().any(|item| correction(domain, item).is_none())) {
        let is_doubtful =
            |item: &Value| !domain.described.is_empty() || (!is_judged && correction(domain, item).is_some());
        let undescribed: Vec<_> = strange.into_iter().filter(is_doubtful).collect();
        return report(cx, name, value, domain, &undescribed, Severity::Warning);
    }
    let mut finding = report(cx, name, value, domain, &bad, Severity::Error)?;
    finding.certain = cx.is_exact();
    if let Some(at) = first_test(cx, name, trace, domain) {
        finding.at = Some(at.clone());
    }
    let made = trace.uses.iter().filter(|used| used.kind == UseKind::NamesVariable);
    for used in made.filter(|used| bad.iter().any(|item| has_words(&used.subject, item))).take(3) {
        finding
            .notes
            .push((format!("it only sets {}, which nothing reads", used.subject), Some(used.at.clone())));
    }
    Some(finding)
}

/// Judges a value by the known choices alone.
pub fn at_a_glance(cx: Context, name: &str, value: &Value, domain: &Domain) -> Option<Finding> {
    let mut bad = items(value, domain);
    if let Some(rule) = cx.project.rules.choices.get(name) {
        bad.retain(|item| !rule.values.contains(item) && Some(item) != domain.wildcard.as_ref());
        return Some(report(cx, name, value, domain, &bad, Severity::Error)?.at(Some(&rule.at)));
    }
    let is_choice = |item: &Value| {
        let mut known = domain.choices.iter().chain(&domain.wildcard).chain(cx.default(name));
        known.any(|choice| {
            choice.eq_ignore_ascii_case(item)
                || (item.as_bool().is_some() && item.as_bool() == choice.as_bool())
        })
    };
    // A project may define build types of its own, which then have flags.
    let is_build_type = |item: &Value| {
        let flags = ["C", "CXX"].map(|language| format!("CMAKE_{language}_FLAGS_{}", as_name(item)));
        name == "CMAKE_BUILD_TYPE"
            && (item.eq_ignore_ascii_case(b"None")
                || flags.iter().any(|flags| cx.value(flags).is_some_and(|flags| !flags.is_empty()))
                || correction(domain, item).is_none())
    };
    let takes_truth = cx.traces(name).flat_map(|trace| &trace.uses).any(|used| used.kind == UseKind::Truth);
    bad.retain(|item| !(is_choice(item) || is_build_type(item) || (takes_truth && item.as_bool().is_some())));
    let has_choices = !domain.described.is_empty() || (domain.kind != Kind::Text && domain.choices.len() > 1);
    report(cx, name, value, domain, &bad, Severity::Warning).filter(|_| has_choices)
}

fn items(value: &Value, domain: &Domain) -> Vec<Value> {
    match domain.kind {
        Kind::List => value.items().collect(),
        _ => Some(value.clone()).filter(|value| !value.is_empty()).into_iter().collect(),
    }
}

/// Whether the item is a choice as it stands, or became one on its way to a test.
fn is_recognised(trace: &Trace, domain: &Domain, item: &Value) -> bool {
    let stems_from_it = |used: &&Use| as_name(&used.subject) == as_name(item);
    let passes = trace.uses.iter().filter(stems_from_it).any(|used| match &used.kind {
        UseKind::Equals(word) => *word == used.subject,
        UseKind::Among(list) => list.items().any(|word| word == used.subject),
        UseKind::Matches { matched, .. } => *matched && is_only_test(trace, used),
        UseKind::Truth => item.as_bool().is_some(),
        _ => false,
    });
    // Names are usually built in upper case, which makes the item's own case immaterial.
    let recased = domain.choices.iter().any(|choice| choice.eq_ignore_ascii_case(item))
        && trace.uses.iter().any(|used| {
            used.kind == UseKind::NamesVariable && used.subject.contains_str(item.to_ascii_uppercase())
        });
    // A wildcard works only where the code compares the very item with it, which `passes` sees.
    (domain.tested.contains(item) && domain.wildcard.as_ref() != Some(item))
        || domain.described.contains(item)
        || passes
        || recased
}

/// A lenient check does not help a value that the exact comparisons after it all miss.
fn is_only_test(trace: &Trace, lenient: &Use) -> bool {
    !trace.uses.iter().any(|used| {
        matches!(&used.kind, UseKind::Equals(word) if *word != used.subject && *word == lenient.subject)
    })
}

fn is_consumed(cx: Context, name: &str, trace: &Trace, domain: &Domain, item: &Value) -> bool {
    let carries_it =
        |used: &Use| domain.kind != Kind::List || as_name(&used.subject).contains(&as_name(item));
    let is_read = |variable: &Value| {
        let variable = variable.to_string();
        cx.trace(&variable).is_some_and(|it| !it.reads.is_empty())
            || cx.project.mentions().find(&variable).is_some()
    };
    trace.uses.iter().any(|used| match used.kind {
        UseKind::Consumed(_) => carries_it(used),
        UseKind::NamesVariable => carries_it(used) && is_read(&used.subject),
        // A test of something computed from it is beyond judging.
        UseKind::Truth | UseKind::Equals(_) | UseKind::Matches { .. } | UseKind::Among(_) => {
            carries_it(used) && !is_own_text(cx, name, &used.subject)
        }
        _ => false,
    })
}

fn is_blamed(cx: Context, name: &str) -> bool {
    let mut errors = cx.provenance().into_iter().flat_map(|provenance| &provenance.errors);
    errors.any(|cause| causes::options(cause).contains(&name))
}

fn first_test<'a>(cx: Context, name: &str, trace: &'a Trace, domain: &Domain) -> Option<&'a Location> {
    let is_test = |used: &&Use| match &used.kind {
        UseKind::Equals(word) => domain.choices.contains(word) && is_own_text(cx, name, &used.subject),
        kind => matches!(kind, UseKind::Among(_) | UseKind::Matches { .. }),
    };
    trace.uses.iter().find(is_test).map(|used| &used.at)
}

/// What an item was meant to be: a choice, or several with the wrong separator between them.
fn correction(domain: &Domain, item: &Value) -> Option<Vec<String>> {
    let choices: Vec<_> = domain.choices.iter().chain(&domain.wildcard).map(Value::to_string).collect();
    let correct = |word: &str| {
        let exact = choices.iter().map(String::as_str).find(|choice| *choice == word);
        exact.or_else(|| nearest(word, choices.iter().map(String::as_str))).map(str::to_owned)
    };
    let text = item.to_string();
    let parts: Vec<_> = text.split([',', ' ', ':']).filter(|part| !part.is_empty()).collect();
    let split = if domain.kind == Kind::List { parts.into_iter().map(correct).collect() } else { None };
    split.or_else(|| Some(vec![correct(&text)?])).filter(|meant: &Vec<String>| *meant != [text])
}

fn report(
    cx: Context,
    name: &str,
    value: &Value,
    domain: &Domain,
    bad: &[Value],
    severity: Severity,
) -> Option<Finding> {
    let quoted = listed(bad.iter().map(|item| format!("`{item}`")), 5);
    let message = match bad {
        [] => return None,
        [item] if domain.wildcard.as_ref() == Some(item) => {
            format!("{quoted} works only as the whole value of {name}")
        }
        [_] => format!("{quoted} is not a choice of {name}"),
        _ => format!("{quoted} are not choices of {name}"),
    };
    let mut finding =
        Finding::new(severity, Code::InvalidChoice, message).about(name).at(cx.declared_at(name));
    finding.note(format!("the choices are {}", listed(domain.choices.iter().chain(&domain.wildcard), 40)));
    let corrections: Option<Vec<_>> = bad.iter().map(|item| correction(domain, item)).collect();
    if let Some(corrections) = corrections {
        if corrections.iter().any(|meant| meant.len() > 1) {
            finding.note("the items of a CMake list are separated by semicolons");
        }
        let corrected =
            items(value, domain).into_iter().map(|item| match bad.iter().position(|it| *it == item) {
                Some(index) => corrections[index].join(";").into(),
                None => item,
            });
        let edit = Edit::set(name, Value::from_items(corrected));
        suggest(&mut finding, corrections.concat().join(";"), vec![edit]);
    } else if domain.kind == Kind::List {
        let all = checklist(cx, name).and_then(|list| list.all).filter(|all| bad.contains(&all.word));
        let all = all.and_then(|all| all.items).unwrap_or_default();
        let items = distinct(all.into_iter().chain(value.items().filter(|item| !bad.contains(item))));
        finding.leads.extend((!items.is_empty()).then(|| vec![Edit::set(name, Value::from_items(items))]));
    }
    Some(finding)
}

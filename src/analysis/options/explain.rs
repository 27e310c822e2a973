//! Why an option has its value, and what it affects.

use bstr::ByteSlice;

use super::domain::Kind;
use super::rows::{Row, Standing, row};
use super::words::{distinct, listed, spelled};
use super::{Context, Line, causes, checklist};
use crate::model::text::count;
use crate::model::{Cause, Location, OverrideKind, Trace, Value};

#[derive(Clone, Debug)]
pub struct Explanation {
    pub row: Row,
    /// None is empty.
    pub sections: Vec<Section>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    pub title: &'static str,
    pub lines: Vec<Line>,
}

pub fn explain(cx: Context, name: &str) -> Option<Explanation> {
    let row = row(cx, name)?;
    let trace = cx.trace(name);
    let sections = [
        ("Why", why(cx, &row)),
        ("Choices", choices(cx, &row)),
        ("Declared", declared(cx, &row)),
        ("Set by the project", trace.map(|trace| overrides(cx, name, trace)).unwrap_or_default()),
        (
            "Read",
            trace.into_iter().flat_map(|it| &it.reads).map(|at| (String::new(), Some(at.clone()))).collect(),
        ),
        ("Affects", effects(cx, name)),
    ];
    let sections = sections.into_iter().filter(|(_, lines)| !lines.is_empty());
    Some(Explanation { row, sections: sections.map(|(title, lines)| Section { title, lines }).collect() })
}

/// The text of a line, without its indentation.
pub fn source_line(at: &Location) -> Option<String> {
    let text = std::fs::read(&at.file).ok()?;
    let line = text.lines().nth((at.line as usize).checked_sub(1)?)?;
    Some(line.to_str_lossy().trim_start_matches('\u{feff}').trim().to_owned())
}

fn why(cx: Context, row: &Row) -> Vec<Line> {
    let name = &*row.name;
    let effective = spelled(&row.effective);
    let overriding = causes::deciding_override(cx, name).map(|found| &found.cause);
    let (text, cause) = match &row.standing {
        Standing::Hidden { condition } => (
            format!("hidden, and {effective}, unless {condition}"),
            cx.trace(name).and_then(|trace| trace.dependent.as_ref()).map(|dependent| &dependent.cause),
        ),
        Standing::Forced => (format!("forced to {effective}"), overriding),
        Standing::Derived { list } => (format!("derived from {list}: edit that list"), overriding),
        Standing::Undeclared => ("the project reads it, but no one declares it".into(), None),
        Standing::Unused => ("this configuration neither declares nor reads it".into(), None),
        Standing::Free if row.effective != row.value => {
            (format!("the project makes it {effective}"), overriding)
        }
        Standing::Free if row.asked.is_some() => ("you chose it".into(), None),
        Standing::Free if row.default.is_none() => return Vec::new(),
        Standing::Free if row.is_changed() => ("the cache holds it from an earlier run".into(), None),
        Standing::Free => ("it is the default".into(), None),
    };
    let mut lines = vec![(text, cause.and_then(|cause| cx.place(&cause.backtrace)).cloned())];
    lines.extend(cause.into_iter().flat_map(|cause| causes::chain(cx, Some(name), cause).lines));
    lines
}

fn choices(cx: Context, row: &Row) -> Vec<Line> {
    let mut lines = Vec::new();
    if !row.choices.is_empty() {
        lines.push((listed(&row.choices, usize::MAX), None));
    }
    let all = (row.kind == Kind::List).then(|| checklist(cx, &row.name)?.all).flatten();
    if let Some((word, items)) = all.and_then(|all| Some((all.word, all.items?))) {
        lines.push((stands_for(&word, &items), None));
    }
    lines
}

pub fn stands_for(wildcard: &Value, items: &[Value]) -> String {
    format!("`{wildcard}` stands for {} here", listed(items, usize::MAX))
}

fn declared(cx: Context, row: &Row) -> Vec<Line> {
    let Some(trace) = cx.traces(&row.name).find(|it| it.declaration.is_some() || it.dependent.is_some())
    else {
        return Vec::new();
    };
    let mut lines = vec![(String::new(), row.declared.clone())];
    lines.extend(trace.dependent.iter().map(|it| (format!("it can be chosen while {}", it.condition), None)));
    let followed = trace.declaration.iter().flat_map(|declaration| &declaration.cause.options);
    let followed: Vec<_> = followed.filter(|it| **it != row.name && causes::is_setting(cx, it)).collect();
    if !followed.is_empty() {
        lines.push((format!("its default follows {}", listed(followed, 6)), None));
    }
    lines
}

fn overrides(cx: Context, name: &str, trace: &Trace) -> Vec<Line> {
    let lines = trace.overrides.iter().map(|found| {
        let value = found.value.as_ref().map_or("nothing".into(), spelled);
        let text = match found.kind {
            OverrideKind::Forced => format!("the cache entry is forced to {value}"),
            OverrideKind::Shadowed => format!("a normal variable {name} is set to {value}"),
        };
        (text, cx.place(&found.cause.backtrace).cloned())
    });
    distinct(lines).into_iter().take(8).collect()
}

fn effects(cx: Context, name: &str) -> Vec<Line> {
    let Some(provenance) = cx.provenance() else { return Vec::new() };
    let rests_on_it = |cause: &Cause| causes::options(cause).contains(&name);
    let options_where = |test: &dyn Fn(&Trace) -> bool| {
        let found = provenance.variables.iter().filter(|(other, trace)| *other != name && test(trace));
        found.map(|(other, _)| &**other).filter(|other| causes::is_setting(cx, other)).collect::<Vec<_>>()
    };
    let mut targets: Vec<_> = provenance
        .targets
        .iter()
        .filter(|(_, guard)| guard.conditions().any(|it| it.options.iter().any(|option| option == name)))
        .map(|(target, _)| &**target)
        .collect();
    targets.sort_unstable();
    let searches = provenance.searches.iter().filter(|it| it.parent.is_none() && rests_on_it(&it.cause));
    let downloads = provenance.downloads.iter().filter(|it| rests_on_it(&it.cause));
    let follows =
        |it: &Trace| it.declaration.as_ref().is_some_and(|it| it.cause.options.iter().any(|it| it == name));
    let kinds = [
        ("sets", "option", options_where(&|it| it.overrides.iter().any(|found| rests_on_it(&found.cause)))),
        ("gives the default of", "option", options_where(&|it| it.overrides.is_empty() && follows(it))),
        (
            "shows or hides",
            "option",
            options_where(&|it| it.dependent.as_ref().is_some_and(|it| rests_on_it(&it.cause))),
        ),
        ("leads to", "target", targets),
        (
            "leads to the search for",
            "dependency",
            distinct(searches.filter_map(|it| Some(&**it.names.first()?))),
        ),
        ("leads to", "download", downloads.map(|it| &*it.url).collect()),
    ];
    let kinds = kinds.into_iter().filter(|(_, _, names)| !names.is_empty());
    kinds
        .map(|(verb, noun, names)| {
            (format!("{verb} {}: {}", count(names.len(), noun), listed(&names, 6)), None)
        })
        .collect()
}

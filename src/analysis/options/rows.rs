//! The options of a configuration, ready to be listed.

use std::collections::{BTreeMap, BTreeSet};

use super::domain::{Domain, Kind};
use super::families::{families, list_behind};
use super::groups::{Group, Owner, Owners, split_own};
use super::inputs::{is_undeclared, undeclared_inputs, was_declared};
use super::words::same_value;
use super::{Context, causes};
use crate::model::{EntryType, Location, OverrideKind, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub name: String,
    pub ty: EntryType,
    pub kind: Kind,
    pub help: String,
    /// What the user asked for, now or earlier.
    pub asked: Option<Value>,
    /// What the cache holds after the configure.
    pub cached: Option<Value>,
    /// What an editor starts from: the value going into the configure, or else the default.
    pub value: Value,
    /// What the project's code goes by.
    pub effective: Value,
    /// What a new build directory would get with the other options as they are.
    pub default: Option<Value>,
    pub choices: Vec<Value>,
    pub advanced: bool,
    pub group: Group,
    pub standing: Standing,
    pub declared: Option<Location>,
    /// The name of the checklist that it is an item of.
    pub family: Option<String>,
    changed: bool,
}

/// How much say the user has over an option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Free,
    /// The project sets it, whatever the cache holds.
    Forced,
    /// The project sets it from the items of this list option.
    Derived {
        list: String,
    },
    /// A dependent option whose condition is false.
    Hidden {
        condition: String,
    },
    /// The project reads it, but no one declares it.
    Undeclared,
    /// It is in the cache, but this configuration neither declares nor reads it.
    Unused,
}

impl Row {
    /// Whether someone chose a value other than the default.
    pub fn is_changed(&self) -> bool {
        self.changed
    }
}

/// Every option, by group and then by name, the project's own first.
pub fn rows(cx: Context) -> Vec<Row> {
    let owners = Owners::new(cx);
    // After a failure, the baseline knows the options that the project's code did not get to.
    let before = cx.baseline.filter(|_| cx.fails()).map(|baseline| &baseline.outcome.cache);
    let entries = cx.cache().iter().chain(before.into_iter().flatten());
    let mut names: BTreeSet<_> =
        entries.filter(|(_, entry)| entry.is_shown()).map(|(name, _)| &**name).collect();
    names.extend(cx.asks.iter().map(|ask| &*ask.name).filter(|name| cx.request.cache.contains_key(*name)));
    let variables = cx.provenance().into_iter().flat_map(|provenance| &provenance.variables);
    names.extend(variables.filter(|(_, trace)| trace.dependent.is_some()).map(|(name, _)| &**name));
    let inputs: BTreeMap<_, _> =
        undeclared_inputs(cx, &owners).iter().map(|input| (input.name, input.likely)).collect();
    names.extend(inputs.keys());

    let families = families(cx);
    let members = families.iter().flat_map(|(start, family)| {
        family.members.iter().chain(&family.switch).map(move |member| (*member, *start))
    });
    let members: BTreeMap<_, _> = members.collect();
    let mut rows: Vec<_> = names.into_iter().map(|name| build(cx, &owners, name)).collect();
    for row in &mut rows {
        row.advanced |= row.cached.is_none() && inputs.get(&*row.name) == Some(&false);
        row.family = members.get(&*row.name).map(|start| start.to_string());
    }
    split_own(rows.iter_mut().map(|row| (&*row.name, &mut row.group)));
    rows.sort_by_cached_key(|row| {
        let is_foreign = row.group.owner == Owner::Project && !owners.has_own_prefix(&row.name);
        (row.group.owner, row.group.title != owners.project_name, row.group.title.clone(), is_foreign)
    });
    rows
}

/// One option, which may also be an entry or a variable that [`rows`] leaves out.
pub fn row(cx: Context, name: &str) -> Option<Row> {
    if cx.entry(name).is_none() && cx.traces(name).next().is_none() {
        return None;
    }
    let mut families = families(cx).into_iter();
    let family = families.find(|(_, family)| family.members.contains(&name) || family.switch == Some(name));
    Some(Row { family: family.map(|(start, _)| start.to_owned()), ..build(cx, &Owners::new(cx), name) })
}

fn build(cx: Context, owners: &Owners, name: &str) -> Row {
    let entry = cx.entry(name);
    let dependent = cx.traces(name).find_map(|trace| trace.dependent.as_ref());
    let (kind, choices) = Domain::in_brief(cx, name);
    let standing = standing(cx, name, kind);
    let default = cx.default(name).cloned();
    let value = cx.value(name).cloned().or(default.clone()).unwrap_or_default();
    let group = match standing {
        Standing::Undeclared => Group { owner: Owner::Undeclared, title: "Read but not declared".into() },
        _ => owners.group(name),
    };
    // What a project forces under a foreign name is meant for something that it includes.
    let is_foreign =
        group.owner == Owner::Project && !owners.has_own_prefix(name) && !name.starts_with("BUILD_");
    let group = match standing {
        Standing::Forced if is_foreign => Group { owner: Owner::Other, title: "Set by the project".into() },
        _ => group,
    };
    let is_projects =
        || causes::deciding_override(cx, name).is_some_and(|it| it.kind == OverrideKind::Forced);
    let changed = match (&standing, &default) {
        _ if !cx.request.cache.contains_key(name) => false,
        (Standing::Forced | Standing::Derived { .. }, _) => cx.ask(name).is_some(),
        _ if group.owner == Owner::Dependency || is_projects() => cx.ask(name).is_some(),
        (_, Some(default)) => !same_value(default, &value),
        (_, None) => cx.ask(name).is_some() || !was_declared(cx, name),
    };
    Row {
        changed,
        name: name.to_owned(),
        ty: if dependent.is_some() {
            EntryType::Bool
        } else {
            entry.map(|entry| entry.ty).unwrap_or_default()
        },
        kind,
        help: dependent
            .map(|it| &it.help)
            .or(entry.map(|it| &it.help))
            .map(Value::to_string)
            .unwrap_or_default(),
        asked: cx.ask(name).map(|ask| ask.value.clone()),
        cached: cx.cache().get(name).map(|entry| entry.value.clone()),
        effective: cx.effective(name).unwrap_or(&value).clone(),
        value,
        default,
        choices,
        advanced: entry.is_some_and(|entry| entry.is_advanced()),
        group,
        standing,
        declared: cx.declared_at(name).cloned(),
        family: None,
    }
}

fn standing(cx: Context, name: &str, kind: Kind) -> Standing {
    let cmakes = || name.starts_with("CMAKE_") || cx.project.documented().contains(name);
    let Some(trace) = cx.trace(name) else {
        let unused = cx.provenance().is_some() && cx.is_exact() && !cx.fails() && !cmakes();
        return if unused { Standing::Unused } else { Standing::Free };
    };
    match &trace.dependent {
        Some(dependent) if dependent.forced.is_some() => {
            Standing::Hidden { condition: dependent.condition.clone() }
        }
        // Some declarations run only while the entry does not exist.
        _ if is_undeclared(trace) && !cmakes() && !was_declared(cx, name) => Standing::Undeclared,
        _ if !causes::is_forced(cx, name) => Standing::Free,
        _ => match (kind == Kind::Bool).then(|| list_behind(cx, name)).flatten() {
            Some((list, _)) => Standing::Derived { list },
            None => Standing::Forced,
        },
    }
}

//! The requires and conflicts of the rules file.

use super::super::domain::{Domain, Kind};
use super::super::words::spelled;
use super::super::{Context, checklist};
use crate::model::{Code, Constraint, Edit, Finding, Requirement, Severity, Value, Wanted};

pub fn check(cx: Context) -> impl Iterator<Item = Finding> {
    let broken = cx.project.rules.constraints.iter().filter_map(move |constraint| broken(cx, constraint));
    broken.chain(misspelt(cx))
}

/// A rule about a name that does not exist would never apply.
fn misspelt(cx: Context) -> impl Iterator<Item = Finding> {
    let rules = &cx.project.rules;
    let constrained = rules.constraints.iter().flat_map(|constraint| {
        let requirements = constraint.when.iter().chain(constraint.then.iter().flatten());
        requirements.map(|requirement| (&requirement.option, &constraint.at))
    });
    let named = rules.choices.iter().map(|(name, allowed)| (name, &allowed.at)).chain(constrained);
    named.filter_map(move |(name, at)| {
        let finding = super::unknown::check(cx, name, Severity::Warning)?;
        (finding.severity == Severity::Warning).then(|| Finding { leads: Vec::new(), ..finding.at(Some(at)) })
    })
}

fn broken(cx: Context, constraint: &Constraint) -> Option<Finding> {
    // Until the project's code has run to its end, an option without a value may yet get one.
    let complete = cx.outcome().is_some() && !cx.fails();
    let holds = |requirement: &Requirement| {
        let value = cx.effective(&requirement.option).cloned().or(complete.then(Value::default))?;
        Some(requirement.wanted.is_met_by(&value))
    };
    if !constraint.when.iter().all(|requirement| holds(requirement) == Some(true)) {
        return None;
    }
    let all = |requirements: &[&Requirement]| {
        requirements.iter().map(ToString::to_string).collect::<Vec<_>>().join(" and ")
    };
    let when: Vec<_> = constraint.when.iter().collect();
    let unmet: Vec<_> = constraint.then.iter().flatten().filter(|it| holds(it) == Some(false)).collect();
    let message = match &constraint.then {
        Some(_) if unmet.is_empty() => return None,
        Some(_) => format!("{} requires {}", all(&when), all(&unmet)),
        None if when.len() == 1 => format!("{} is not allowed", all(&when)),
        None => format!("{} conflict", all(&when)),
    };
    let mut finding = Finding::new(Severity::Error, Code::BrokenRule, message).at(Some(&constraint.at));
    finding.option = when.first().map(|requirement| requirement.option.clone());
    finding.certain = cx.is_exact();
    finding.notes.extend(constraint.reason.clone().map(|reason| (reason, None)));
    for requirement in &unmet {
        let value = cx.effective(&requirement.option).map_or("not set".into(), spelled);
        finding.note(format!("{} is {value}", requirement.option));
    }
    finding.causes = unmet.iter().chain(&when).map(|requirement| requirement.option.clone()).collect();
    finding.leads.push(unmet.iter().flat_map(|requirement| edits(cx, requirement, true)).collect());
    finding.leads.extend(when.iter().map(|requirement| edits(cx, requirement, false)));
    Some(finding)
}

/// The edits that make a requirement hold or fail, where they are plain to see.
fn edits(cx: Context, requirement: &Requirement, holds: bool) -> Vec<Edit> {
    let name = &requirement.option;
    match &requirement.wanted {
        Wanted::Truth(on) => vec![Edit::set(name, Value::from_bool(*on == holds))],
        Wanted::AnyOf(values) if Domain::of(cx, name).kind == Kind::List => {
            let list = checklist(cx, name);
            let mut changes = list.iter().flat_map(|list| values.iter().map(|item| list.set(item, holds)));
            changes.find(|edits| !edits.is_empty()).unwrap_or_default()
        }
        Wanted::AnyOf(values) => {
            values.iter().take(holds.into()).map(|it| Edit::set(name, it.clone())).collect()
        }
    }
}

//! Everything worth telling the user about a configuration.

mod choices;
mod messages;
mod missing;
mod overridden;
mod rules;
mod unknown;
mod values;

use super::domain::Domain;
use super::{Context, stale};
use crate::model::{Code, Edit, Finding, Severity};

/// The findings for the context's answer, errors first. They have no fixes yet.
pub fn findings(cx: Context) -> Vec<Finding> {
    let mut found = Vec::new();
    for ask in cx.standing_asks() {
        let domain = Domain::of(cx, &ask.name);
        let problem = unknown::check(cx, &ask.name, Severity::Error)
            .or_else(|| values::check(cx, &ask.name, &ask.value, &domain))
            .or_else(|| choices::check(cx, &ask.name, &ask.value, &domain))
            .or_else(|| overridden::check(cx, ask, &domain));
        found.extend(problem);
    }
    found.extend(unknown::inherited(cx));
    found.extend(rules::check(cx));
    let mut reported = messages::check(cx);
    let missing = missing::check(cx, &mut reported);
    messages::play_down_guesses(&mut reported);
    for failure in reported.iter_mut().filter(|it| it.fails && it.suggestion.is_none()) {
        let is_its_cause = |it: &&Finding| {
            it.code == Code::InvalidChoice && it.option.iter().any(|name| failure.causes.contains(name))
        };
        if let Some(typo) = found.iter().find(is_its_cause) {
            (failure.suggestion, failure.leads) = (typo.suggestion.clone(), typo.leads.clone());
        }
    }
    found.extend(reported.into_iter().chain(missing));
    found.extend(stale::findings(cx));
    // A misspelt value is the better explanation of the failure that it causes.
    // The project's standing warnings would hide what an edit has just brought.
    found.sort_by_key(|it| (it.severity, it.code == Code::ProjectWarning, it.code == Code::Overridden));
    found
}

/// What can be said of an edit at once, before it is evaluated.
pub fn validate(cx: Context, edit: &Edit) -> Vec<Finding> {
    let (name, Some(value)) = (&*edit.name, edit.value()) else { return Vec::new() };
    let domain = Domain::of(cx, name);
    let problem = unknown::at_a_glance(cx, name)
        .or_else(|| values::check(cx, name, value, &domain))
        .or_else(|| choices::at_a_glance(cx, name, value, &domain));
    problem.into_iter().collect()
}

/// Names what was probably meant, and lets the fix search try it.
fn suggest(finding: &mut Finding, meant: String, edits: Vec<Edit>) {
    finding.suggestion = Some(meant);
    finding.leads.push(edits);
}

//! Judging an outcome by what a preset's `[expect]` says must hold.

use crate::analysis::targets;
use crate::model::text::nearest;
use crate::model::{Code, Expectations, Finding, Graph, Outcome, Severity, Value, Verdict};

pub(super) fn judge(expect: &Expectations, outcome: &Outcome) -> Vec<Finding> {
    // A failed configure is reported as such, and its half-made cache means nothing.
    if outcome.result == Verdict::Fails {
        return Vec::new();
    }
    let mut findings: Vec<_> =
        expect.options.iter().filter_map(|(name, wanted)| option(name, wanted, outcome)).collect();
    if let Some(graph) = &outcome.graph {
        findings.extend(expect.targets.iter().filter_map(|(name, present)| target(name, *present, graph)));
        findings
            .extend(expect.exports.iter().flat_map(|(library, objects)| exports(library, objects, graph)));
    }
    findings.iter_mut().for_each(|finding| finding.certain &= outcome.is_exact());
    findings
}

fn failure(message: String) -> Finding {
    Finding::new(Severity::Error, Code::FailedExpectation, message)
}

fn option(name: &str, wanted: &Value, outcome: &Outcome) -> Option<Finding> {
    let mut finding = match outcome.effective(name) {
        Some(value) if is_met(wanted, value) => return None,
        Some(value) => failure(format!("{name} is expected to be `{wanted}`, but `{value}` is in effect")),
        None => Finding {
            suggestion: nearest(name, outcome.cache.keys().map(String::as_str)).map(str::to_owned),
            ..failure(format!("{name} is expected to be `{wanted}`, but there is no such option"))
        },
    };
    finding.option = Some(name.to_owned());
    Some(finding)
}

/// Any word for true meets `ON`. An empty expectation asks for an empty value.
fn is_met(wanted: &Value, value: &Value) -> bool {
    let is_switch = !wanted.is_empty() && !wanted[0].is_ascii_digit() && wanted.as_bool().is_some();
    wanted == value || is_switch && wanted.as_bool() == value.as_bool()
}

fn target(name: &str, present: bool, graph: &Graph) -> Option<Finding> {
    match (graph.find(name), present) {
        (None, true) => Some(missing_target(name, graph)),
        (Some(id), false) => Some(Finding {
            at: graph[id].declared.clone(),
            ..failure(format!("the target {name} is expected to be absent, but it is there"))
        }),
        _ => None,
    }
}

fn missing_target(name: &str, graph: &Graph) -> Finding {
    Finding {
        suggestion: nearest(name, graph.targets.iter().map(|target| &*target.name)).map(str::to_owned),
        ..failure(format!("the target {name} is expected, but there is none"))
    }
}

fn exports(library: &str, objects: &[String], graph: &Graph) -> Vec<Finding> {
    let by_file = || graph.ids().find(|id| graph[*id].file.as_deref() == Some(library));
    let Some(id) = graph.find(library).or_else(by_file) else { return vec![missing_target(library, graph)] };
    let bundled: Vec<_> = targets::library(graph, id).objects.iter().map(|bundle| bundle.target).collect();
    let is_missing = |name: &&String| graph.find(name).is_none_or(|object| !bundled.contains(&object));
    let finding = |name: &String| Finding {
        at: graph[id].declared.clone(),
        suggestion: nearest(name, bundled.iter().map(|id| &*graph[*id].name)).map(str::to_owned),
        ..failure(format!("{library} is expected to bundle the objects of {name}, but it does not"))
    };
    objects.iter().filter(is_missing).map(finding).collect()
}

//! Dependencies that were sought and not found.

use rustc_hash::FxHashMap;

use super::super::dependencies::{Dependency, Supply, dependencies};
use super::super::words::{distinct, listed};
use super::super::{Context, causes};
use crate::model::{Cause, Code, Finding, Graph, Severity, TargetKind};

/// Takes over those of the `reported` errors that a missing dependency explains.
pub fn check(cx: Context, reported: &mut Vec<Finding>) -> Vec<Finding> {
    reported.iter_mut().filter(|finding| finding.fails).for_each(|error| name_empty_submodule(cx, error));
    let users =
        cx.outcome().and_then(|outcome| outcome.graph.as_deref()).map(users_of_missing).unwrap_or_default();
    let mut found = Vec::new();
    for dependency in dependencies(cx).iter().filter(|it| it.supply == Supply::Installed) {
        let missing = || dependency.parts.iter().filter(|part| part.path.is_none());
        let used = missing().find_map(|part| user(cx, &users, &part.variable).map(|user| (part, user)));
        let lacking = dependency.missing_configuration().and_then(|part| part.configuration);
        if dependency.found && used.is_none() && lacking.is_none() {
            continue;
        }
        let is_about_it = |error: &Finding| {
            let at_search = error.at.as_ref().is_some_and(|at| dependency.places.contains(at));
            let is_named = error.message.starts_with(&format!("Could NOT find {} ", dependency.name));
            error.fails
                && (at_search
                    || is_named
                    || missing().any(|part| error.causes.first() == Some(&part.variable)))
        };
        let failure = reported.iter().position(is_about_it).map(|index| reported.remove(index));
        let severity = if failure.is_some() || used.is_some() { Severity::Error } else { Severity::Note };
        let message = match &used {
            Some((part, user)) => format!("{} was not found, and {user} uses it", part.name),
            None if let Some(configuration) = lacking => {
                format!("{} was not found for {configuration}", dependency.name)
            }
            None if failure.is_some() => format!("{} is required and was not found", dependency.name),
            None => format!("{} was not found", dependency.name),
        };
        found.push(report(cx, dependency, Finding::new(severity, Code::MissingDependency, message), failure));
    }
    reported
        .iter_mut()
        .filter(|error| is_failed_search(error))
        .for_each(|it| it.code = Code::MissingDependency);
    found
}

fn report(cx: Context, dependency: &Dependency, mut finding: Finding, failure: Option<Finding>) -> Finding {
    finding.at = dependency.at.clone();
    finding.option = dependency.hints.first().cloned();
    finding.certain = failure.as_ref().map_or(cx.is_exact(), |failure| failure.certain);
    finding.notes = dependency.details().into_iter().map(|line| (line, None)).collect();
    // Its arguments say where to look; only its conditions say why.
    let why = dependency.cause.clone().map(|cause| Cause { options: Vec::new(), ..cause });
    let chain = why.map(|cause| causes::chain(cx, None, &cause));
    let (options, lines) = chain.map(|chain| (chain.options, chain.lines)).unwrap_or_default();
    let mode = dependency.mode.iter().map(|mode| mode.option.clone());
    finding.causes = distinct(mode.chain(options));
    if finding.severity == Severity::Error {
        finding.notes.extend(lines);
    }
    if let Some(failure) = failure {
        finding.notes.push((
            format!("CMake fails: {}", super::super::what_if::headline(&failure.message)),
            failure.at,
        ));
        finding.causes = distinct(finding.causes.into_iter().chain(failure.causes));
        finding.fails = true;
    }
    finding
}

fn is_failed_search(error: &Finding) -> bool {
    let text = error.message.split_whitespace().collect::<Vec<_>>().join(" ");
    let signs = [
        "Could NOT find",
        "Could not find a package configuration",
        "Could not find a configuration file",
        "A required package was not found",
        "required packages were not found",
    ];
    error.fails && signs.iter().any(|sign| text.contains(sign))
}

fn name_empty_submodule(cx: Context, error: &mut Finding) {
    let is_named = |path: &&std::path::Path| error.message.contains(&*path.to_string_lossy());
    let empty: Vec<_> = cx.project.empty_submodules().filter(is_named).map(|path| path.display()).collect();
    if let Some(first) = empty.first() {
        let text =
            format!("{} is an empty submodule: run `git submodule update --init {first}`", listed(&empty, 3));
        error.code = Code::MissingDependency;
        error.notes.insert(0, (text, None));
    }
}

/// What in the build uses the result of a failed search.
fn user(cx: Context, users: &FxHashMap<&str, &str>, variable: &str) -> Option<String> {
    let in_command = || {
        let mut searches = cx.provenance()?.searches.iter().filter(|search| search.variable == variable);
        let at = cx.place(searches.find_map(|search| search.run_at.as_ref())?)?;
        Some(format!("the build step at {}", at.relative_to(&cx.request.source_dir)))
    };
    users.get(variable).map(|user| user.to_string()).or_else(in_command)
}

/// For each variable whose NOTFOUND is linked, or is the location of a linked target: a target that is built with it.
fn users_of_missing(graph: &Graph) -> FxHashMap<&str, &str> {
    let mut users = FxHashMap::default();
    let mut seen = vec![false; graph.targets.len()];
    let is_root = |id: &_| {
        let target: &crate::model::Target = &graph[*id];
        !target.imported && target.kind != TargetKind::InterfaceLibrary && target.in_all != Some(false)
    };
    for root in graph.ids().filter(is_root) {
        let mut stack = vec![root];
        while let Some(id) = stack.pop() {
            if std::mem::replace(&mut seen[id.0 as usize], true) {
                continue;
            }
            let target = &graph[id];
            let libraries = target.edges.iter().filter(|edge| edge.target.is_none()).map(|edge| &*edge.name);
            for variable in
                libraries.chain(target.file.as_deref()).filter_map(|it| it.strip_suffix("-NOTFOUND"))
            {
                users.entry(variable).or_insert(&*graph[root].name);
            }
            stack.extend(target.edges.iter().filter_map(|edge| edge.target));
        }
    }
    users
}

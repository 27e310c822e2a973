//! Everything by which the evaluator touches the outside: files, processes and their confinement.

mod checks;
mod commands;
mod confinement;
mod files;
mod previews;
mod staleness;

use std::sync::Arc;

use cmtune::eval::Evaluator;
use cmtune::eval::host::Settings;
use cmtune::model::{Cache, Cancel, Level, Outcome, Request, Verdict};

use crate::support::*;

/// Prints variables in the form that [`shown`] collects.
const SHOW: &str = r#"
function(show)
  foreach(_name ${ARGN})
    string(REPLACE "\n" "<LF>" _value "${${_name}}")
    string(REPLACE "\r" "<CR>" _value "${_value}")
    if(NOT DEFINED ${_name})
      set(_value "(unset)")
    endif()
    message("> ${_name}=${_value}|")
  endforeach()
endfunction()
"#;

/// A fixture that starts with `cmake_minimum_required` and can call `show`.
fn project_with(cmake: &'static cmtune::cmake::Cmake, fixture: &str) -> Project {
    let project = Project::with(cmake, fixture);
    let own = std::fs::read_to_string(project.source.join("CMakeLists.txt")).unwrap();
    project.write("CMakeLists.txt", format!("cmake_minimum_required(VERSION 3.20){SHOW}{own}"));
    project
}

/// A new one stands for a new run of cmtune: only the project's cache directory is shared.
fn evaluator(project: &Project) -> Evaluator {
    Evaluator::new(
        project.cmake,
        Settings { cache_dir: Some(project.root.join("home/cache")), run_unconfined: false },
    )
}

fn predict(evaluator: &Evaluator, request: &Request) -> Arc<Outcome> {
    evaluator.predict(request, &Cancel::default(), &mut |_| {}).unwrap().answer.outcome
}

fn shown(outcome: &Outcome) -> Vec<&str> {
    let notices = outcome.messages.iter().flatten().filter(|message| message.level == Level::Notice);
    notices.filter_map(|message| message.text.strip_prefix("> ")).collect()
}

/// The prediction is exact, and agrees with a real run in its result and in what it shows.
#[track_caller]
fn assert_same_run(predicted: &Outcome, real: &Run) {
    let errors: Vec<_> = predicted.errors().collect();
    assert_eq!(predicted.unknowns, [], "{real}");
    assert_eq!(
        predicted.result,
        if real.status == 0 { Verdict::Ok } else { Verdict::Fails },
        "{errors:#?}\n{real}"
    );
    let (predicted, printed) =
        (shown(predicted), real.stderr.lines().filter_map(|line| line.strip_prefix("> ")));
    let printed: Vec<_> = printed.collect();
    let differences: Vec<_> = predicted.iter().zip(&printed).filter(|(a, b)| a != b).collect();
    assert!(differences.is_empty() && predicted.len() == printed.len(), "{differences:#?}\n{real}");
}

/// Predicts a configure and then really runs it. Also compares the settings and the project's own entries.
#[track_caller]
fn assert_agrees(project: &Project, evaluator: &Evaluator, args: &[&str]) {
    evaluator.refresh();
    let before = Snapshot::of(&project.build);
    let predicted = predict(evaluator, &project.request(args));
    before.assert_unchanged();
    assert_same_run(&predicted, &project.configure(args));
    let compared = |cache: &Cache| -> Vec<String> {
        let entries = cache.iter().filter(|(name, entry)| {
            entry.is_shown() || !name.starts_with("CMAKE_") || name.contains("PROJECT")
        });
        entries
            .map(|(name, entry)| format!("{name}:{}={} {:?}", entry.ty, entry.value, entry.is_advanced()))
            .collect()
    };
    let (ours, theirs) = (compared(&predicted.cache), compared(&project.cache()));
    let only = |these: &[String], those: &[String]| {
        these.iter().filter(|it| !those.contains(it)).cloned().collect::<Vec<_>>()
    };
    assert_eq!(only(&ours, &theirs), only(&theirs, &ours), "CMake {}", project.cmake.version);
}

/// On each CMake, for a first configure and the one after it.
#[track_caller]
fn assert_agrees_everywhere(fixture: &str, args: &[&str]) {
    for cmake in cmakes() {
        let project = project_with(cmake, fixture);
        let evaluator = evaluator(&project);
        assert_agrees(&project, &evaluator, args);
        assert_agrees(&project, &evaluator, &[]);
    }
}

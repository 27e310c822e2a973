//! Holding a prediction against real CMake.

use cmtune::eval::Evaluator;
use cmtune::eval::host::Settings;
use cmtune::model::{Answer, Cancel, Diff, Level, Outcome, Verdict};

use super::{Project, cmakes};

/// Asserts that both CMake releases do as predicted, on a first configure and on the one after it.
#[track_caller]
pub fn assert_predicts(fixture: &str, definitions: &[&str]) {
    for cmake in cmakes() {
        let project = Project::with(cmake, fixture);
        let first = project.assert_step(definitions);
        if first.outcome.result == Verdict::Ok {
            project.assert_step(&[]);
        }
    }
}

impl Project {
    /// The prediction for `request(definitions)`, with every probe finished.
    pub fn predict(&self, definitions: &[&str]) -> Answer {
        let evaluator = Evaluator::new(self.cmake, Settings { cache_dir: None, run_unconfined: true });
        evaluator.predict(&self.request(definitions), &Cancel::default(), &mut |_| {}).unwrap().answer
    }

    /// Predicts, then really configures the build directory, and asserts that the prediction was exact
    /// and right in its result, messages, cache, effective values and targets.
    #[track_caller]
    pub fn assert_step(&self, definitions: &[&str]) -> Answer {
        let (answer, first) = (self.predict(definitions), self.request(definitions).is_fresh());
        let (predicted, real) = (&answer.outcome, self.run(definitions));
        let run = if first { "first configure" } else { "reconfigure" };
        let context = format!("CMake {}, {run} with {definitions:?}", self.cmake.version);
        assert!(predicted.is_exact(), "{context}: the prediction is partial: {:#?}", predicted.unknowns);
        let (ours, theirs) = (comparable(predicted, self), comparable(&real, self));
        assert!(ours == theirs, "{context}: messages differ\npredicted: {ours:#?}\nreal: {theirs:#?}");
        let diff = Diff::between(predicted, &real);
        assert!(diff.is_empty() && diff.uncompared.is_empty(), "{context}: from predicted to real:\n{diff}");
        answer
    }
}

/// The messages that a prediction must reproduce. CMake's own wording is not among them: of its
/// errors only the places count, and its warnings and its modules' chatter do not count at all.
fn comparable(outcome: &Outcome, project: &Project) -> Vec<String> {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let (mut lines, mut own_errors) = (Vec::new(), Vec::new());
    for message in outcome.messages.iter().flatten() {
        let at = message.backtrace.within(&project.source).map(|at| at.relative_to(&project.source));
        let (level, at) = (message.level, at.unwrap_or_default());
        match level {
            Level::Status | Level::Notice => {
                lines.extend(
                    message.text.lines().map(words).filter(|line| !line.is_empty() && !is_chatter(line)),
                );
            }
            _ if message.command == "message" => {
                lines.push(format!("{level:?} at {at}: {}", words(&message.text)))
            }
            Level::Error => own_errors.push(format!("Error at {at}")),
            Level::Warning | Level::AuthorWarning => {}
        }
    }
    // The generate step reports one fault several times, and in an order of its own.
    own_errors.sort();
    own_errors.dedup();
    [lines, own_errors].concat()
}

/// What `project()` prints while it detects a compiler.
fn is_chatter(line: &str) -> bool {
    line.contains(" compiler identification is ")
        || line.starts_with("Detecting ")
        || line.starts_with("Check for working ")
        || line.starts_with("Found assembler")
}

//! Joining what real CMake gave with the prediction, which alone knows why.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::engine::Oracle;
use super::report::side_by_side;
use crate::cmake::{Isolation, Line, NeedsPermit};
use crate::model::{Answer, Diff, Outcome, Part, Provenance, Request, Verdict};

/// CMake's outcome with the prediction's provenance. Parts that CMake did not report are taken from
/// a prediction that agrees with it in all the rest.
pub(super) fn confirmed(real: &Outcome, predicted: &Answer) -> Answer {
    let (mut outcome, guess) = (real.clone(), &predicted.outcome);
    // Only the reply to someone else's configure comes without its output.
    if real.messages.is_none() && guess.is_exact() {
        let diff = Diff::between(guess, real);
        if diff.is_empty() {
            outcome.messages = guess.messages.clone();
            outcome.shadowed = outcome.shadowed.or_else(|| guess.shadowed.clone());
            if diff.uncompared.contains(&Part::Links) {
                outcome.graph = guess.graph.clone();
            }
        }
    }
    let places = |outcome: &Outcome| {
        outcome.errors().map(|error| error.backtrace.innermost().cloned()).collect::<Vec<_>>()
    };
    let provenance = predicted.provenance.clone().map(|provenance| {
        if places(&outcome) == places(guess) {
            provenance
        } else {
            Arc::new(Provenance { errors: Vec::new(), ..(*provenance).clone() })
        }
    });
    Answer { outcome: Arc::new(outcome), provenance }
}

/// How an exact prediction was wrong, if it was.
pub(super) fn misprediction(predicted: &Outcome, real: &Outcome) -> Option<Diff> {
    let both_fail = predicted.result == Verdict::Fails && real.result == Verdict::Fails;
    let is_comparable = predicted.is_exact() && real.is_exact() && !both_fail;
    is_comparable.then(|| Diff::between(predicted, real)).filter(|diff| !diff.is_empty())
}

pub fn describe_misprediction(diff: &Diff) -> String {
    let text = diff.to_string();
    let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).take(8).collect();
    format!("CMake's result differs from the prediction:\n{}", lines.join("\n"))
}

/// Runs CMake in a scratch directory while predicting. Returns its outcome and the prediction.
pub(super) fn ask_cmake(
    oracle: &Oracle,
    request: &Request,
    isolation: Isolation,
    on_line: &mut dyn FnMut(Line),
) -> Result<(Outcome, Answer)> {
    let run = || oracle.tools.cmake.scratch(request, isolation, &oracle.cancel, on_line);
    let (predicted, real) = side_by_side(|| oracle.answer(request), run);
    Ok((real?, predicted?))
}

/// CMake's answer from a scratch run. It is confined unless that fails and `least` allows otherwise.
pub(super) fn answer(oracle: &Oracle, request: &Request, least: Isolation) -> Result<Answer> {
    let ask = |isolation| ask_cmake(oracle, request, isolation, &mut |_| {});
    let (real, predicted) = match ask(Isolation::Confined) {
        Err(error) if error.is::<NeedsPermit>() && least == Isolation::Unconfined => ask(least),
        Err(error) if error.is::<NeedsPermit>() => bail!(
            "cannot ask CMake safely: {error}. With --unconfined it runs all the same, free to download \
             and to write in the source directory"
        ),
        answer => answer,
    }?;
    Ok(confirmed(&real, &predicted))
}

//! Runaway code ends, naming its place.

use cmtune::eval::Evaluator;
use cmtune::model::{Cancel, Cancelled, Verdict};

use super::fixture;
use crate::support::*;

#[test]
fn runaway_code_stops_at_a_limit() {
    let parentheses = format!("if({}1{})\nendif()", "(".repeat(100_000), ")".repeat(100_000));
    for (code, limit) in [
        ("set(s x)\nwhile(1)\nstring(APPEND s \"${s}\")\nendwhile()", "one value"),
        ("set(l x)\nwhile(1)\nset(l \"${l};${l}\")\nendwhile()", "one value"),
        ("string(REPEAT x 99999999999 s)", "one value"),
        ("string(REPEAT x 9999999 s)\nwhile(1)\nstring(LENGTH \"${s}\" n)\nendwhile()", "million steps"),
        ("set(CMAKE_MAXIMUM_RECURSION_DEPTH 9999999)\nfunction(f)\nf()\nendfunction()\nf()", "nested blocks"),
        ("foreach(i RANGE 99999999)\nset(v${i} 1)\nendforeach()", "MiB of values"),
        (&parentheses, "nesting"),
    ] {
        let outcome = Project::new(&fixture(code)).predict(&[]).outcome;
        let unknown = &outcome.unknowns[0];
        assert_eq!(outcome.result, Verdict::Unknown);
        assert!(unknown.reason.contains(limit) && unknown.at.as_ref().unwrap().line >= 12, "{unknown:?}");
    }
}

#[test]
fn a_replacement_counts_for_its_real_size() {
    let code = "string(REPEAT a 1000000 s)\nstring(REPEAT x 100 new)\nstring(REPLACE ab ${new} r ${s}b)
        string(LENGTH ${r} n)\nset(LENGTH ${n} CACHE STRING \"\")";
    assert_predicts(&fixture(code), &[]);
}

#[test]
fn a_flood_of_generate_errors_hides_no_other() {
    let code =
        "foreach(i RANGE 1500)\nadd_custom_target(t${i})\nadd_dependencies(t${i} missing)\nendforeach()
        add_dependencies(t1500 another)";
    let outcome = Project::new(&fixture(code)).predict(&[]).outcome;
    assert_eq!((outcome.result, outcome.errors().count()), (Verdict::Fails, 201));
}

#[test]
fn endless_recursion_fails_as_in_cmake() {
    let outcome = Project::new(&fixture("macro(f)\nf()\nendmacro()\nf()")).assert_step(&[]).outcome;
    assert_eq!(outcome.result, Verdict::Fails);
}

#[test]
fn an_endless_loop_can_be_cancelled() {
    let (project, cancel) = (Project::new(&fixture("while(1)\nendwhile()")), Cancel::default());
    let (evaluator, request) = (Evaluator::new(project.cmake, Default::default()), project.request(&[]));
    std::thread::scope(|scope| {
        let running = scope.spawn(|| evaluator.glance(&request, &cancel).err());
        std::thread::sleep(std::time::Duration::from_millis(20));
        cancel.cancel();
        assert_eq!(running.join().unwrap(), Some(Cancelled));
    });
}

//! What cannot be known makes the outcome partial if it reaches it, and only then.

use cmtune::model::Verdict;

use super::fixture;
use crate::support::*;

/// `coin` is unknown, and so is `nothing`, which is guessed to be empty.
const TOSS: &str = "string(RANDOM LENGTH 1 ALPHABET 01 coin)\nstring(REPLACE 0 \"\" nothing \"${coin}\")\n";

#[test]
fn an_unknown_that_reaches_the_outcome_makes_it_partial() {
    for code in [
        "set(X ${coin} CACHE STRING \"\")",
        "if(coin)\nadd_custom_target(t)\nendif()",
        "if(NOT coin)\nadd_custom_target(t)\nendif()",
        "if(coin)\nmessage(FATAL_ERROR heads)\nendif()",
        "if(NOT coin)\nmessage(FATAL_ERROR tails)\nendif()",
        "if(coin)\nset(x 1)\nendif()\noption(X \"\" ${x})",
        "if(coin)\nreturn()\nendif()",
        "list(APPEND l ${nothing})\nset(X \"${l}\" CACHE STRING \"\")",
        "foreach(i ${nothing})\nset(x 1)\nendforeach()\nset(X \"${x}\" CACHE STRING \"\")",
        "function(f first)\nset(X ${first} CACHE STRING \"\")\nendfunction()\nf(${nothing} known)",
        "function(f)\nif(coin)\nset(x 1 PARENT_SCOPE)\nendif()\nendfunction()\nf()\nset(X \"${x}\" CACHE STRING \"\")",
        "set_property(GLOBAL PROPERTY P ${coin})\nget_property(x GLOBAL PROPERTY P)\nadd_custom_target(t${x})",
        "set(x${coin} 1)",
        "set(x host)\nlist(GET nothing 0 x)\nif(x STREQUAL host)\nmessage(FATAL_ERROR guessed)\nendif()",
        "if(coin MATCHES \"(1)\")\nendif()\nset(X \"${CMAKE_MATCH_1}\" CACHE STRING \"\")",
        "file(WRITE ${CMAKE_BINARY_DIR}/f \"set(x ${coin})\")\ninclude(${CMAKE_BINARY_DIR}/f)",
    ] {
        let outcome = Project::new(&fixture(&format!("{TOSS}{code}"))).predict(&[]).outcome;
        assert_eq!(outcome.result, Verdict::Unknown, "{code}");
        assert_eq!(outcome.errors().count(), 0, "{code}");
        let reason = &outcome.unknowns[0];
        assert!(reason.reason.contains("RANDOM") && reason.at.as_ref().unwrap().line == 12, "{reason:?}");
    }
}

#[test]
fn an_unknown_that_reaches_nothing_leaves_it_exact() {
    let code = "if(coin)\nset(x 1)\nelse()\nlist(APPEND y 2)\nendif()\nset(STAMP ${x} CACHE INTERNAL \"\")\n\
                if(coin AND FALSE)\nadd_custom_target(never)\nendif()\n\
                add_compile_definitions(SIDE=${coin})\nadd_custom_target(t COMMAND echo ${coin})";
    Project::new(&fixture(&format!("{TOSS}{code}"))).assert_step(&[]);
}

#[test]
fn an_error_before_any_unknown_is_certain() {
    let code = fixture(&format!("message(SEND_ERROR early)\n{TOSS}add_custom_target(t${{coin}})"));
    assert_eq!(Project::new(&code).predict(&[]).outcome.result, Verdict::Fails);
}

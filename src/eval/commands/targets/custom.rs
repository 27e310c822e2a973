//! Which keywords the forms of `add_custom_command` and `add_custom_target` take.

use bstr::ByteSlice;

use crate::eval::commands::Keywords;
use crate::eval::machine::{Machine, Step, fail};
use crate::eval::value::Val;

pub fn is_target_keyword(word: &Val) -> bool {
    is_shared_keyword(word) || word.is("SOURCES")
}

pub fn is_command_keyword(word: &Val) -> bool {
    is_shared_keyword(word)
        || is_event(word)
        || matches!(
            word.text,
            b"OUTPUT"
                | b"TARGET"
                | b"APPEND"
                | b"MAIN_DEPENDENCY"
                | b"IMPLICIT_DEPENDS"
                | b"ARGS"
                | b"DEPFILE"
                | b"DEPENDS_EXPLICIT_ONLY"
                | b"CODEGEN"
                | b"SOURCE"
                | b"OUTPUTS"
        )
}

fn is_shared_keyword(word: &[u8]) -> bool {
    is_flag(word)
        || matches!(
            word,
            b"COMMAND"
                | b"DEPENDS"
                | b"COMMENT"
                | b"WORKING_DIRECTORY"
                | b"BYPRODUCTS"
                | b"JOB_POOL"
                | b"JOB_SERVER_AWARE"
        )
}

fn is_flag(word: &[u8]) -> bool {
    matches!(word, b"VERBATIM" | b"USES_TERMINAL" | b"COMMAND_EXPAND_LISTS")
}

fn is_event(word: &[u8]) -> bool {
    matches!(word, b"PRE_BUILD" | b"PRE_LINK" | b"POST_BUILD")
}

fn check_shared(options: &Keywords<'_, '_>) -> Step {
    let lines = options.sections.iter().filter(|(word, _)| *word == b"COMMAND");
    if let Some(program) =
        lines.filter_map(|(_, line)| line.first()).find(|program| program.starts_with(b"\""))
    {
        fail!("the program {program} may not start with a quote");
    }
    if options.has("USES_TERMINAL") && options.given("JOB_POOL").is_some() {
        fail!("takes USES_TERMINAL or JOB_POOL, not both");
    }
    Ok(())
}

pub fn check_target(options: &Keywords<'_, '_>) -> Step {
    let mut after_flags =
        options.sections.iter().filter(|(word, _)| is_flag(word)).flat_map(|(_, values)| *values);
    if let Some(stray) = after_flags.next() {
        fail!("unexpected argument \"{stray}\"");
    }
    let has_command =
        options.all("COMMAND").next().is_some() || options.leading.iter().any(|word| !word.is("ALL"));
    let needs_command = options.has("USES_TERMINAL")
        || options.has("COMMAND_EXPAND_LISTS")
        || options.all("BYPRODUCTS").next().is_some();
    if needs_command && !has_command {
        fail!("BYPRODUCTS, USES_TERMINAL and COMMAND_EXPAND_LISTS need a COMMAND");
    }
    check_shared(options)
}

pub fn check_command(m: &mut Machine<'_>, options: &Keywords<'_, '_>) -> Step {
    let (is_event, appends) = (options.has("TARGET"), options.has("APPEND"));
    if is_event && appends {
        fail!("APPEND needs an OUTPUT");
    }
    let scans = options.all("IMPLICIT_DEPENDS").nth(1).is_some();
    if scans && options.one("DEPFILE").is_some() && !m.text("CMAKE_GENERATOR").is("Ninja") {
        fail!("takes IMPLICIT_DEPENDS or DEPFILE, not both");
    }
    if options.has("CODEGEN") && m.version.at_least(3, 31) && (is_event || appends || scans || !m.policy(171))
    {
        fail!("CODEGEN needs a new OUTPUT without IMPLICIT_DEPENDS, and policy CMP0171");
    }
    if m.policy(175) {
        check_strictly(options, is_event, appends)?;
    }
    check_shared(options)
}

/// What was passed over in silence until CMP0175.
fn check_strictly(options: &Keywords<'_, '_>, for_target: bool, appends: bool) -> Step {
    for (position, &(word, values)) in options.sections.iter().enumerate() {
        let (takes_one, in_event, in_appending) = match word {
            b"COMMAND" | b"ARGS" => (false, true, true),
            b"COMMENT" | b"WORKING_DIRECTORY" => (true, true, true),
            b"OUTPUT" | b"MAIN_DEPENDENCY" => (true, false, true),
            b"APPEND" | b"DEPENDS" | b"IMPLICIT_DEPENDS" => (false, false, true),
            b"DEPFILE" | b"JOB_POOL" | b"JOB_SERVER_AWARE" => (true, false, false),
            b"CODEGEN" | b"DEPENDS_EXPLICIT_ONLY" => (false, false, false),
            _ => (word == b"TARGET", true, false),
        };
        if takes_one && values.is_empty() && position + 1 < options.sections.len() {
            fail!("{} needs a value", word.as_bstr());
        }
        if !(if for_target { in_event } else { !is_event(word) && (in_appending || !appends) }) {
            fail!("this form does not take {}", word.as_bstr());
        }
    }
    if options.all("COMMENT").nth(1).is_some() {
        fail!("takes one COMMENT");
    }
    let events = ["PRE_BUILD", "PRE_LINK", "POST_BUILD"].into_iter().filter(|event| options.has(event));
    // A flag does not end the command line that it stands in.
    let mut lines = options
        .sections
        .iter()
        .filter(|(word, _)| matches!(*word, b"COMMAND" | b"ARGS") || is_flag(word) || is_event(word));
    if for_target && (events.count() != 1 || lines.all(|(_, words)| words.is_empty())) {
        fail!("needs a COMMAND, and one of PRE_BUILD, PRE_LINK and POST_BUILD");
    }
    Ok(())
}

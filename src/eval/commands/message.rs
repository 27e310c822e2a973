//! `message`.

use bstr::ByteSlice;

use crate::eval::machine::{Machine, Step, Stop, fail};
use crate::eval::symbols::sym;
use crate::eval::value::Val;
use crate::model::{Level, is_on};

pub const LEVELS: [&str; 7] = ["ERROR", "WARNING", "NOTICE", "STATUS", "VERBOSE", "DEBUG", "TRACE"];

/// The position in [`LEVELS`] of the least important message that is printed.
pub fn log_level(m: &mut Machine<'_>) -> usize {
    let wanted = m.peek(sym::CMAKE_MESSAGE_LOG_LEVEL).unwrap_or_default();
    LEVELS.iter().position(|level| wanted.eq_ignore_ascii_case(level.as_bytes())).unwrap_or(3)
}

pub fn run<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let Some((mode, rest)) = args.split_first() else { fail!("message needs a text") };
    let request = m.request;
    let asked = |flag: &str| request.warning_flags.iter().any(|given| given == flag);
    let (level, rank, words) = match mode.text {
        b"FATAL_ERROR" | b"SEND_ERROR" => (Level::Error, 0, rest),
        b"WARNING" => (Level::Warning, 1, rest),
        b"AUTHOR_WARNING"
            if asked("-Werror=dev")
                || asked("-Werror=author")
                || m.get("CMAKE_SUPPRESS_DEVELOPER_ERRORS").is_some_and(|suppress| !is_on(&suppress)) =>
        {
            (Level::Error, 0, rest)
        }
        b"AUTHOR_WARNING"
            if asked("-Wno-dev") || asked("-Wno-author") || m.is_on("CMAKE_SUPPRESS_DEVELOPER_WARNINGS") =>
        {
            return Ok(());
        }
        b"DEPRECATION"
            if asked("-Werror=deprecated") || (!m.policy(218) && m.is_on("CMAKE_ERROR_DEPRECATED")) =>
        {
            (Level::Error, 0, rest)
        }
        b"DEPRECATION"
            if !m.policy(218) && m.get("CMAKE_WARN_DEPRECATED").is_some_and(|warn| !is_on(&warn)) =>
        {
            return Ok(());
        }
        b"AUTHOR_WARNING" | b"DEPRECATION" => (Level::AuthorWarning, 1, rest),
        b"NOTICE" => (Level::Notice, 2, rest),
        b"STATUS" | b"CHECK_START" | b"CHECK_PASS" | b"CHECK_FAIL" => (Level::Status, 3, rest),
        b"VERBOSE" => (Level::Status, 4, rest),
        b"DEBUG" => (Level::Status, 5, rest),
        b"TRACE" => (Level::Status, 6, rest),
        b"CONFIGURE_LOG" if m.version.at_least(3, 26) => return Ok(()),
        _ => (Level::Notice, 2, args),
    };
    if rank > log_level(m) {
        return Ok(());
    }
    let mut text = m.arena.join(words, b"").to_str_lossy().into_owned();
    match mode.text {
        b"SEND_ERROR" => {
            m.error(text, "message");
            return Ok(());
        }
        _ if level == Level::Error => return Err(Stop::Fatal(text.into())),
        b"CHECK_START" => m.open_checks().push(text.clone()),
        b"CHECK_PASS" | b"CHECK_FAIL" => match m.open_checks().pop() {
            Some(start) => text = format!("{start} - {text}"),
            None => return Ok(()),
        },
        _ => {}
    }
    if rank >= 2 {
        let indent: String =
            m.arena.items(m.peek(sym::CMAKE_MESSAGE_INDENT).unwrap_or_default()).map(Val::lossy).collect();
        if !indent.is_empty() {
            text = format!("{indent}{}", text.replace('\n', &format!("\n{indent}")));
        }
    } else if m.context.doubt.is_unknown() {
        // A warning becomes a finding, so whether it is printed is part of the outcome.
        m.taint(m.context.doubt);
        return Ok(());
    }
    m.message(level, text, "message");
    Ok(())
}

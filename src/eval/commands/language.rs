//! `cmake_language`.

use crate::eval::machine::{Deferred, Machine, Mode, Step, Stop, fatal, unmodelled};
use crate::eval::number::whole_integer;
use crate::eval::syntax::Argument;
use crate::eval::value::Val;

pub fn run<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let Some((action, rest)) = args.split_first() else { fatal!("needs an action") };
    m.taint(action.flow);
    match (action.text, rest) {
        (b"CALL", [command, rest @ ..]) => {
            check_callable(m, *command)?;
            m.written_arguments = written_after(m, 2)?;
            let name = m.command_symbol(command);
            m.invoke(name, rest).or_else(|stop| m.settle(stop, &command.lossy().to_lowercase()))
        }
        (b"EVAL", [keyword, code @ ..]) if keyword.is("CODE") => {
            m.insist();
            m.evaluate(m.arena.join(code, b" "))
        }
        (b"DEFER", [_, ..]) => defer(m, args),
        (b"GET_MESSAGE_LOG_LEVEL", [variable]) if m.version.at_least(3, 25) => {
            let level = super::message::log_level(m);
            m.set(*variable, super::message::LEVELS[level]);
            Ok(())
        }
        (b"EXIT", [code]) if m.version.at_least(3, 29) && m.mode == Mode::Script => match whole_integer(code)
        {
            Some(0) => Err(Stop::Halt),
            _ => fatal!("the script exits with {code}"),
        },
        (b"GET_EXPERIMENTAL_FEATURE_ENABLED", [_, variable]) => {
            if m.defined_names().any(|name| m.memory.symbols.name(name).starts_with(b"CMAKE_EXPERIMENTAL_")) {
                m.unknown("experimental features are not modelled");
            }
            m.set(*variable, "FALSE");
            Ok(())
        }
        (b"TRACE", [state] | [state, _])
            if m.version.at_least(4, 2) && (state.is("ON") || rest.len() == 1 && state.is("OFF")) =>
        {
            Ok(())
        }
        (b"SET_DEPENDENCY_PROVIDER", _) => unmodelled!("dependency providers are not modelled"),
        (b"CALL" | b"EVAL" | b"DEFER" | b"EXIT" | b"GET_MESSAGE_LOG_LEVEL", _) => {
            fatal!("{action} has the wrong arguments")
        }
        _ if m.version.at_least(4, 5) => unmodelled!("{action} is not modelled"),
        _ => fatal!("{action} is no action"),
    }
}

fn check_callable(m: &mut Machine<'_>, command: Val<'_>) -> Step {
    m.taint(command.flow);
    let leaves =
        ["return", "break", "continue"].iter().any(|word| command.eq_ignore_ascii_case(word.as_bytes()));
    if m.is_flow_control(&command) && !leaves {
        fatal!("{command} cannot be called this way");
    }
    Ok(())
}

fn defer<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    m.journal.spoil();
    m.taint(m.context.doubt);
    let (mut directory, mut id, mut id_variable) = (m.directory, None, None);
    let mut rest = &args[1..];
    loop {
        rest.iter().take(2).for_each(|arg| m.taint(arg.flow));
        match rest {
            [word, path, ..] if word.is("DIRECTORY") => match m.find_directory(*path) {
                Some(found) => directory = found,
                None => fatal!("the directory {path} is not known"),
            },
            [word, value, ..]
                if word.is("ID") && value.first().is_some_and(|first| !first.is_ascii_uppercase()) =>
            {
                id = Some(*value)
            }
            [word, name, ..] if word.is("ID_VAR") && !name.is_empty() => id_variable = Some(*name),
            _ => break,
        }
        rest = &rest[2..];
    }
    if !m.deferred.open.contains(&directory) {
        fatal!("calls can be deferred only to a directory that is being processed");
    }
    let waiting = m.deferred.calls.iter().filter(|call| call.directory == directory);
    let Some((action, values)) = rest.split_first() else { fatal!("DEFER needs an action") };
    match (action.text, values) {
        (b"CALL", [command, ..]) => {
            check_callable(m, *command)?;
            if command.eq_ignore_ascii_case(b"return") {
                fatal!("return cannot be deferred");
            }
            let id = id.unwrap_or_else(|| {
                m.deferred.next_id += 1;
                m.arena.text(format!("__{}", m.deferred.next_id - 1))
            });
            if let Some(variable) = id_variable {
                m.assign(variable, id);
            }
            let args = written_after(m, args.len() - values.len() + 1)?;
            let call =
                Deferred { id, directory, command: *command, args: m.hold_arguments(args), place: m.place };
            m.deferred.calls.push(call);
        }
        _ if id.or(id_variable).is_some() => fatal!("ID and ID_VAR go only with CALL"),
        (b"GET_CALL_IDS", [variable]) => m.set(*variable, bstr::join(";", waiting.map(|call| call.id))),
        (b"GET_CALL", [id, variable]) if !id.is_empty() => {
            let call = waiting.into_iter().find(|call| call.id.text == id.text);
            let words = call.iter().flat_map(|call| {
                std::iter::once(call.command.text).chain(call.args.iter().map(|arg| &*arg.raw))
            });
            m.set(*variable, bstr::join(";", words));
        }
        (b"CANCEL_CALL", ids) => {
            m.deferred
                .calls
                .retain(|call| call.directory != directory || ids.iter().all(|id| id.text != call.id.text));
        }
        _ => fatal!("DEFER has the wrong arguments"),
    }
    Ok(())
}

/// The running command's arguments as written, after those that gave its first `count` values.
fn written_after<'a>(m: &mut Machine<'a>, count: usize) -> Step<&'a [Argument]> {
    let (mut rest, mut taken, flow) = (m.written_arguments, 0, m.flow);
    while taken < count && !rest.is_empty() {
        taken += m.with_arguments(&rest[..1], |_, values| Ok(values.len()))?;
        rest = &rest[1..];
    }
    m.flow = flow;
    if taken != count {
        fatal!("the arguments of a call must be written apart from its name");
    }
    Ok(rest)
}

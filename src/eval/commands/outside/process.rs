//! `execute_process` and `exec_program`.

use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;

use super::ask::ask;
use super::file::{note_write, refuse_source_change};
use crate::eval::commands::Keywords;
use crate::eval::host::{FileKind, Kind, Question, Reply};
use crate::eval::machine::{Machine, Step, fail, fatal, unmodelled};
use crate::eval::number::leading_float;
use crate::eval::path;
use crate::eval::value::Val;
use crate::model::{Value, Version};
use crate::sys::confine::Exit;

const VALUE_KEYWORDS: [&str; 12] = [
    "COMMAND_ECHO",
    "COMMAND_ERROR_IS_FATAL",
    "ENCODING",
    "ERROR_FILE",
    "ERROR_VARIABLE",
    "INPUT_FILE",
    "OUTPUT_FILE",
    "OUTPUT_VARIABLE",
    "RESULTS_VARIABLE",
    "RESULT_VARIABLE",
    "TIMEOUT",
    "WORKING_DIRECTORY",
];
const FLAGS: [&str; 6] = [
    "ECHO_ERROR_VARIABLE",
    "ECHO_OUTPUT_VARIABLE",
    "ERROR_QUIET",
    "ERROR_STRIP_TRAILING_WHITESPACE",
    "OUTPUT_QUIET",
    "OUTPUT_STRIP_TRAILING_WHITESPACE",
];
/// The modules of compiler detection, by the start of their path under `Modules`.
const DETECTION: [&str; 6] =
    ["CMakeDetermine", "CMakeFindBinUtils", "Compiler/", "Internal/CMakeDetermine", "Linker/", "Platform/"];

pub fn execute_process<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let lists: &[_] = if m.version.at_least(4, 4) {
        &["COMMAND", "ENVIRONMENT", "ENVIRONMENT_MODIFICATION"]
    } else {
        &["COMMAND"]
    };
    let keywords = Keywords::new(args, &[&VALUE_KEYWORDS, &FLAGS[..], lists].concat());
    check_arguments(&keywords)?;
    let value = |keyword: &str| keywords.given(keyword);
    let echo = value("COMMAND_ECHO").unwrap_or_else(|| m.text("CMAKE_EXECUTE_PROCESS_COMMAND_ECHO"));
    if !matches!(echo.text, b"" | b"STDOUT" | b"STDERR" | b"NONE") {
        fail!("a command cannot be echoed to {echo}");
    }
    let commands = keywords.sections.iter().filter(|(keyword, _)| *keyword == b"COMMAND");
    let mut question = question(
        m,
        commands.map(|(_, words)| words.iter().map(|word| word.text.into()).collect()).collect(),
        value("WORKING_DIRECTORY"),
    );
    change_environment(&mut question, &keywords)?;
    let [input, output, errors] = ["INPUT_FILE", "OUTPUT_FILE", "ERROR_FILE"]
        .map(|it| value(it).map(|file| path::collapse(&question.directory, file.text)));
    if let Some(output) = &output {
        refuse_source_change(m, output)?;
    }
    let same = |a: &str, b: &str| value(a).is_some_and(|a| value(b).is_some_and(|b| *a == *b));
    question.merge_output = if output.is_some() {
        output == errors
    } else {
        errors.is_none() && same("OUTPUT_VARIABLE", "ERROR_VARIABLE")
    };
    if let Some(timeout) = value("TIMEOUT") {
        let Some((seconds, _)) = leading_float(&timeout) else { fail!("TIMEOUT is not a number") };
        question.timeout = Duration::try_from_secs_f64(seconds).ok().filter(|timeout| !timeout.is_zero());
    }

    // With libuv, a file that cannot be opened is passed over.
    let mut redirections = [(input, false), (output, true), (errors, true)];
    for (file, is_written) in &mut redirections {
        let Some(path) = file else { continue };
        let can_open = match is_written {
            true => {
                m.world.kind(path::parent(path)) == Some(FileKind::Directory)
                    && m.world.kind(path) != Some(FileKind::Directory)
            }
            false => m.world.kind(path).is_some(),
        };
        if !can_open && !uses_libuv(m) {
            store_output(m, &keywords, &Reply::default())?;
            return store_exits(m, &keywords, &[Exit::NotStarted(2)]);
        } else if !can_open || path.starts_with(b"/dev/") {
            *file = None;
        }
    }
    let [(input, _), (output, _), (errors, _)] = redirections;
    question.input = input.as_deref().map(Value::from);
    let is_merged = question.merge_output;
    let reply = run(m, question);
    let known = m.flow;
    doubt_output(m, &reply);
    for (file, text) in [(output, &reply.stdout), (errors.filter(|_| !is_merged), &reply.stderr)] {
        if let Some(file) = file {
            m.world.write(&file, text);
            note_write(m, &file);
        }
    }
    store_output(m, &keywords, &reply)?;
    m.flow = known;
    store_exits(m, &keywords, &reply.exits)
}

fn doubt_output(m: &mut Machine<'_>, reply: &Reply) {
    if reply.output_varies {
        m.unknown("the command prints something else each time");
    }
}

fn check_arguments(keywords: &Keywords<'_, '_>) -> Step {
    let takes = |keyword: &[u8]| {
        let is = |words: &[&str]| words.iter().any(|word| word.as_bytes() == keyword);
        if is(&FLAGS) {
            0
        } else if is(&VALUE_KEYWORDS) {
            1
        } else {
            usize::MAX
        }
    };
    for &(keyword, values) in &keywords.sections {
        if values.is_empty() && (takes(keyword) == 1 || keyword == b"COMMAND") {
            fail!("{} needs a value", keyword.as_bstr());
        }
    }
    keywords.refuse_strays(takes)?;
    if !keywords.has("COMMAND") {
        fail!("COMMAND is missing");
    }
    Ok(())
}

fn change_environment(question: &mut Question, keywords: &Keywords<'_, '_>) -> Step {
    for setting in keywords.all("ENVIRONMENT") {
        let (name, value) =
            setting.split_once_str("=").map_or((setting.text, None), |(name, value)| (name, Some(value)));
        question.environment.push((name.into(), value.map(Value::from)));
    }
    for change in keywords.all("ENVIRONMENT_MODIFICATION") {
        match change.split_once_str("=").and_then(|(name, rest)| Some((name, rest.split_once_str(":")?))) {
            Some((name, (b"set", value))) => question.environment.push((name.into(), Some(value.into()))),
            Some((name, (b"unset", _))) => question.environment.push((name.into(), None)),
            _ => unmodelled!("the environment modification {change} is not modelled"),
        }
    }
    Ok(())
}

fn store_output<'a>(m: &mut Machine<'a>, keywords: &Keywords<'_, 'a>, reply: &Reply) -> Step {
    // Errors first, so that the output wins a variable that both share.
    for (stream, text) in [("ERROR", &reply.stderr), ("OUTPUT", &reply.stdout)] {
        let has = |suffix: &str| keywords.has(&format!("{stream}_{suffix}"));
        let Some(name) = keywords.one(&format!("{stream}_VARIABLE")).filter(|name| !name.is_empty()) else {
            continue;
        };
        let mut text = if has("QUIET") || has("FILE") { Vec::new() } else { text.replace("\r\n", "\n") };
        m.check_size(text.len())?;
        text.retain(|byte| *byte != 0);
        let is_blank = |c: char| c.is_ascii_whitespace() || c == '\x0b';
        m.set(name, if has("STRIP_TRAILING_WHITESPACE") { text.trim_end_with(is_blank) } else { &text });
    }
    Ok(())
}

fn store_exits<'a>(m: &mut Machine<'a>, keywords: &Keywords<'_, 'a>, mut exits: &[Exit]) -> Step {
    let variable = |keyword: &str| keywords.given(keyword);
    // Without libuv, one command that cannot start fails the whole pipeline.
    if let Some(failed) =
        exits.iter().position(|exit| matches!(exit, Exit::NotStarted(_))).filter(|_| !uses_libuv(m))
    {
        exits = &exits[failed..=failed];
    }
    let results: Vec<_> = exits.iter().map(|exit| describe(m, *exit)).collect();
    let last = results.last().map_or("0", String::as_str);
    variable("RESULT_VARIABLE").inspect(|name| m.set(*name, last));
    variable("RESULTS_VARIABLE").inspect(|name| m.set(*name, results.join(";")));

    let is_unchecked =
        m.version.at_least(4, 0) && variable("RESULT_VARIABLE").or(variable("RESULTS_VARIABLE")).is_none();
    let default = is_unchecked.then(|| m.text("CMAKE_EXECUTE_PROCESS_COMMAND_ERROR_IS_FATAL"));
    let failure = match variable("COMMAND_ERROR_IS_FATAL").or(default).unwrap_or_default().text {
        b"" | b"NONE" => return Ok(()),
        b"ANY" => results.iter().map(String::as_str).find(|result| *result != "0"),
        b"LAST" => Some(last).filter(|result| *result != "0"),
        other => fail!("COMMAND_ERROR_IS_FATAL cannot be {}", other.as_bstr()),
    };
    m.taint(m.flow);
    failure.map_or(Ok(()), |result| fatal!("a command failed: {result}"))
}

/// Which library starts processes shows in how they fail.
fn uses_libuv(m: &Machine<'_>) -> bool {
    m.version.at_least(3, 29) || matches!(m.version, Version(3, 28, 0 | 1))
}

/// In CMake's words, since projects compare them.
fn describe(m: &mut Machine<'_>, exit: Exit) -> String {
    match exit {
        Exit::Code(code) => code.to_string(),
        Exit::Stopped => "Process terminated due to timeout".into(),
        Exit::NotStarted(error @ (2 | 13)) => {
            let text = if error == 2 { "No such file or directory" } else { "Permission denied" };
            if uses_libuv(m) { text.to_lowercase() } else { text.into() }
        }
        Exit::Signal(2) => "User interrupt".into(),
        Exit::Signal(4) => "Illegal instruction".into(),
        Exit::Signal(6) => "Subprocess aborted".into(),
        Exit::Signal(8) => "Floating-point exception".into(),
        Exit::Signal(9) => "Subprocess killed".into(),
        Exit::Signal(11) => "Segmentation fault".into(),
        Exit::Signal(13) => "SIGPIPE".into(),
        Exit::Signal(15) => "Subprocess terminated".into(),
        Exit::NotStarted(_) | Exit::Signal(_) => {
            m.unknown("a command failed in a way whose wording is not modelled");
            "failed".into()
        }
    }
}

pub fn exec_program<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    if m.policy(153) {
        fail!("policy CMP0153 forbids this command");
    }
    let keywords = Keywords::new(args, &["ARGS", "OUTPUT_VARIABLE", "RETURN_VALUE"]);
    let Some(program) = keywords.leading.first() else { fail!("the program is missing") };
    let mut line = program.to_vec();
    if keywords.all("ARGS").next().is_some() {
        line = bstr::join(
            " ",
            [line.replace(" ", "\\ ")].into_iter().chain(keywords.all("ARGS").map(|arg| arg.to_vec())),
        );
    }
    let directory = keywords.leading.get(1).copied();
    let mut question = question(m, vec![vec!["/bin/sh".into(), "-c".into(), line.into()]], directory);
    m.world.make_directory(&question.directory);
    question.merge_output = true;
    let reply = run(m, question);
    let code = if let [Exit::Code(code)] = reply.exits[..] { code } else { -1 };
    keywords.one("RETURN_VALUE").inspect(|name| m.set(*name, code.to_string()));
    doubt_output(m, &reply);
    keywords.one("OUTPUT_VARIABLE").inspect(|name| m.set(*name, reply.stdout.trim_ascii()));
    Ok(())
}

pub fn question(m: &mut Machine<'_>, commands: Vec<Vec<Value>>, directory: Option<Val<'_>>) -> Question {
    let module = m
        .current_file()
        .strip_prefix(m.cmake.root.as_os_str().as_encoded_bytes())
        .and_then(|it| it.strip_prefix(b"/Modules/"));
    let is_detection =
        module.is_some_and(|module| DETECTION.iter().any(|start| module.starts_with_str(start)));
    let (kind, base) = if is_detection {
        (Kind::Detection, m.directory_at(0).binary)
    } else {
        (Kind::Process, m.working_dir())
    };
    Question {
        kind,
        commands,
        directory: directory.map_or(base.into(), |directory| Value::from(&*path::under(base, &directory))),
        gist: directory.iter().map(|directory| directory.text.into()).collect(),
        ..Question::default()
    }
}

/// Without even a guess, the commands are taken to succeed silently.
pub fn run(m: &mut Machine<'_>, question: Question) -> Arc<Reply> {
    let program = question
        .commands
        .iter()
        .flatten()
        .next()
        .map(|word| path::file_name(word).to_str_lossy().into_owned());
    let exits = vec![Exit::Code(0); question.commands.len()];
    ask(m, &program.unwrap_or_default(), question)
        .unwrap_or_else(|| Arc::new(Reply { exits, ..Reply::default() }))
}

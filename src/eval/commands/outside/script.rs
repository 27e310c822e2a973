//! CMake code that has the real CMake run one command and report the variables that it set.

use std::sync::Arc;

use bstr::{ByteSlice, ByteVec};

use super::ask::ask;
use crate::eval::host::{Kind, Question, Reply, workspace};
use crate::eval::machine::{Machine, Step, fail};
use crate::eval::value::Val;
use crate::model::Value;

/// Among the results, says that the script ran to its end.
const FINISHED: &str = "finished";

#[derive(Default)]
pub struct Script(Vec<u8>);

impl Script {
    /// Each argument arrives exactly as given.
    pub fn call<T: AsRef<[u8]>>(&mut self, command: &str, args: impl IntoIterator<Item = T>) {
        self.0.push_str(command);
        self.0.push(b'(');
        for arg in args {
            self.0.push_str(" \"");
            for &byte in arg.as_ref() {
                match byte {
                    b'"' | b'\\' | b'$' | b'@' => self.0.extend([b'\\', byte]),
                    b'\r' => self.0.push_str("\\r"),
                    _ => self.0.push(byte),
                }
            }
            self.0.push(b'"');
        }
        self.0.push_str(")\n");
    }

    pub fn code(&mut self, code: &str) {
        self.0.push_str(code);
        self.0.push(b'\n');
    }

    /// Gives the script a variable's present value, if it has one.
    pub fn pass(&mut self, m: &mut Machine<'_>, name: &[u8]) {
        let symbol = m.symbol(name);
        // Only the doubt: to CMake's own variables, most options are mere background.
        let value = m.peek(symbol);
        let flow = m.flows.join(m.normal_doubt(symbol), value.unwrap_or_default().flow.doubt());
        m.absorb(flow);
        if let Some(value) = value {
            self.call("set", [name, &value]);
        }
    }

    /// Ends the script with the command, after which each new variable becomes a result.
    pub fn finish(mut self, m: &Machine<'_>, command: &str, args: &[Val<'_>]) -> Self {
        self.call("set", [&b"_results"[..], &[&own_directory(m), &b"/results"[..]].concat()]);
        self.code("set(_before)\nget_cmake_property(_before VARIABLES)");
        self.call(command, args);
        self.code(concat!(
            "get_cmake_property(_after VARIABLES)\n",
            "list(REMOVE_ITEM _after _before ${_before})\n",
            "foreach(_name IN LISTS _after)\n",
            "  string(HEX \"${_name}\" _file)\n",
            "  file(WRITE \"${_results}/${_file}\" \"${${_name}}\")\n",
            "endforeach()",
        ));
        self.code(&format!("file(WRITE \"${{_results}}/{FINISHED}\")"));
        self
    }

    pub fn into_text(self) -> Value {
        self.0.into()
    }
}

pub fn own_directory(m: &Machine<'_>) -> Vec<u8> {
    workspace(m.request.build_dir.as_os_str().as_encoded_bytes())
}

pub fn has_finished(reply: &Reply) -> bool {
    reply.results.contains_key(FINISHED)
}

/// The variables that the script's command set.
pub fn variables(reply: &Reply) -> impl Iterator<Item = (Vec<u8>, &Value)> {
    let unhex = |name: &str| -> Option<Vec<u8>> {
        (0..name.len()).step_by(2).map(|at| u8::from_str_radix(name.get(at..at + 2)?, 16).ok()).collect()
    };
    reply.results.iter().filter_map(move |(name, value)| Some((unhex(name)?, value)))
}

/// CMake's first error, without the places in the script.
pub fn first_error(reply: &Reply) -> String {
    let mut lines = reply.stderr.lines().skip_while(|line| !line.starts_with(b"CMake Error"));
    let heading = lines.next().and_then(|line| line.strip_prefix(b"CMake Error:"));
    let body = lines.take_while(|line| line.is_empty() || line.starts_with(b" "));
    bstr::join(" ", heading.into_iter().chain(body).flat_map(ByteSlice::fields)).into_string_lossy()
}

/// Has the real CMake run a command that needs no project, in the current binary directory.
pub fn run_alone(
    m: &mut Machine<'_>,
    script: Script,
    kind: Kind,
    command: &str,
    args: &[Val<'_>],
) -> Option<Arc<Reply>> {
    let file = [&own_directory(m), &b"/script.cmake"[..]].concat();
    let question = Question {
        kind,
        commands: vec![vec![m.cmake.path.as_path().into(), "-P".into(), file.into()]],
        directory: m.binary_dir().into(),
        files: vec![("script.cmake".into(), script.finish(m, command, args).into_text())],
        gist: args.iter().map(|arg| arg.text.into()).collect(),
        ..Question::default()
    };
    ask(m, &format!("{command}({})", args.first().copied().unwrap_or_default()), question)
}

/// As [`run_alone`], then sets the variables that it set. Without an answer, those in `outputs` are guessed to be empty.
pub fn delegate<'a>(
    m: &mut Machine<'a>,
    script: Script,
    kind: Kind,
    command: &str,
    args: &[Val<'a>],
    outputs: &[Val<'a>],
) -> Step {
    let Some(reply) = run_alone(m, script, kind, command, args) else {
        outputs.iter().for_each(|output| m.assign(*output, Val::EMPTY));
        return Ok(());
    };
    variables(&reply).for_each(|(name, value)| m.set(&name[..], value));
    if m.flow.is_unknown() {
        outputs.iter().for_each(|output| {
            let name = m.symbol(*output);
            m.cast_doubt(name, m.flow.doubt(), false);
        });
    }
    if !has_finished(&reply) {
        fail!("{}", first_error(&reply));
    }
    Ok(())
}

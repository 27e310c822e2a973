//! `cmake_path`.

use bstr::ByteSlice;

use crate::eval::machine::{Machine, Step, fail};
use crate::eval::value::Val;
use crate::eval::{lexical, path};

/// What follows the path variable.
#[derive(Default)]
struct Options<'a> {
    inputs: Vec<Val<'a>>,
    output: Option<Val<'a>>,
    base: Option<Val<'a>>,
    normalize: bool,
    last_only: bool,
}

impl<'a> Options<'a> {
    fn new(args: &[Val<'a>]) -> Step<Self> {
        let (mut options, mut args) = (Self::default(), args.iter().copied());
        while let Some(arg) = args.next() {
            match arg.text {
                b"NORMALIZE" => options.normalize = true,
                b"LAST_ONLY" => options.last_only = true,
                b"BASE_DIRECTORY" => options.base = Some(args.next().unwrap_or_default()),
                b"OUTPUT_VARIABLE" => options.output = Some(variable(args.next().unwrap_or_default())?),
                _ => options.inputs.push(arg),
            }
        }
        Ok(options)
    }

    fn finish(&self, path: &[u8]) -> Vec<u8> {
        if self.normalize { lexical::normal(path) } else { path.to_vec() }
    }
}

fn variable(name: Val<'_>) -> Step<Val<'_>> {
    if name.is_empty() { fail!("the name of a variable is empty") } else { Ok(name) }
}

pub fn run<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let &[action, subject, ref rest @ ..] = args else { fail!("needs an action and a path") };
    let options = Options::new(rest)?;
    let answer = |m: &mut Machine<'a>, out: Val<'a>, holds: bool| {
        m.assign(variable(out)?, Val::word(if holds { "ON" } else { "OFF" }));
        Ok(())
    };
    match (action.text, &options.inputs[..]) {
        (b"SET", [input]) => m.set(variable(subject)?, lexical::generic(options.finish(input))),
        (b"COMPARE", [operator, other, out]) if operator.is("EQUAL") || operator.is("NOT_EQUAL") => {
            answer(m, *out, lexical::same(&subject, other) == operator.is("EQUAL"))?;
        }
        (b"CONVERT", [mode, out]) if mode.is("TO_CMAKE_PATH_LIST") => {
            let paths =
                subject.split_str(":").filter(|path| !path.is_empty()).map(|path| options.finish(path));
            m.set(variable(*out)?, bstr::join(";", paths));
        }
        (b"CONVERT", [mode, out]) if mode.is("TO_NATIVE_PATH_LIST") => {
            m.set(variable(*out)?, bstr::join(":", m.arena.items(subject).map(|path| options.finish(&path))));
        }
        (word, inputs) => {
            let given = m.get(variable(subject)?).or(word.starts_with(b"APPEND").then_some(Val::EMPTY));
            let Some(Val { text: given, .. }) = given else { fail!("the variable {subject} is not set") };
            let part = |word: &[u8]| lexical::part(given, word, options.last_only);
            match (word, inputs) {
                (b"GET", [word, out]) if let Some(part) = part(word) => {
                    m.assign(variable(*out)?, Val::new(part))
                }
                (_, [out]) if let Some(part) = word.strip_prefix(b"HAS_").and_then(part) => {
                    answer(m, *out, !part.is_empty())?
                }
                (b"IS_ABSOLUTE" | b"IS_RELATIVE", [out]) => {
                    answer(m, *out, given.starts_with(b"/") == action.is("IS_ABSOLUTE"))?
                }
                (b"IS_PREFIX", [other, out]) => {
                    answer(
                        m,
                        *out,
                        lexical::is_prefix(&options.finish(given), &options.finish(other), m.policy(223)),
                    )?;
                }
                (b"NATIVE_PATH", [out]) => m.set(variable(*out)?, options.finish(given)),
                (b"HASH", [out]) => {
                    m.unknown("cmake_path(HASH) is not modelled");
                    m.set(variable(*out)?, super::hash::hex(&lexical::normal(given)));
                }
                _ => {
                    m.set(options.output.unwrap_or(subject), modify(action, given, &options, m.source_dir())?)
                }
            }
        }
    }
    Ok(())
}

fn modify(action: Val<'_>, given: &[u8], options: &Options<'_>, source_dir: &[u8]) -> Step<Vec<u8>> {
    let (base, input) = (
        options.base.map_or(source_dir, |base| base.text),
        options.inputs.first().copied().unwrap_or_default(),
    );
    Ok(match (action.text, options.inputs.len()) {
        (b"APPEND", _) => {
            options.inputs.iter().fold(given.to_vec(), |path, more| lexical::append(&path, more))
        }
        (b"APPEND_STRING", _) => [given, &bstr::concat(&options.inputs)].concat(),
        (b"REMOVE_FILENAME", 0) => lexical::remove_file_name(given).to_vec(),
        (b"REPLACE_FILENAME", 0 | 1) => lexical::replace_file_name(given, &input),
        (b"REMOVE_EXTENSION", 0) | (b"REPLACE_EXTENSION", 0 | 1) => {
            lexical::replace_extension(given, &input, options.last_only)
        }
        (b"NORMAL_PATH", 0) => lexical::normal(given),
        (b"RELATIVE_PATH", 0) => lexical::relative(given, base),
        (b"ABSOLUTE_PATH", 0) if path::is_absolute(given) => options.finish(given),
        (b"ABSOLUTE_PATH", 0) => options.finish(&lexical::append(base, given)),
        _ => fail!("{action} is no action, or has the wrong arguments"),
    })
}

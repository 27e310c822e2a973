//! `configure_file` and `file(CONFIGURE)`.

use bstr::ByteSlice;

use super::file::{note_write, permissions, refuse_source_change};
use crate::eval::commands::{Keywords, template};
use crate::eval::host::FileKind;
use crate::eval::machine::{Machine, Step, fail, fatal};
use crate::eval::path;
use crate::eval::value::Val;

const KEYWORDS: [&str; 8] = [
    "@ONLY",
    "COPYONLY",
    "ESCAPE_QUOTES",
    "FILE_PERMISSIONS",
    "IMMEDIATE",
    "NEWLINE_STYLE",
    "NO_SOURCE_PERMISSIONS",
    "USE_SOURCE_PERMISSIONS",
];
const WIDE_MARKS: [&[u8]; 3] = [b"\xfe\xff", b"\xff\xfe", b"\0\0\xfe\xff"];

pub fn configure_file<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let [given_input, output, options @ ..] = args else { fail!("an input and an output are needed") };
    m.taint(output.flow);
    let keywords = Keywords::new(options, &KEYWORDS);
    let input = path::collapse(m.source_dir(), given_input);
    let mut output = path::collapse(m.binary_dir(), output).into_owned();
    if m.world.kind(&output) == Some(FileKind::Directory) {
        output = path::join(&output, path::file_name(given_input));
    }
    refuse_source_change(m, &output)?;
    let newline = newline(&keywords)?;
    let mode = match ["NO_SOURCE_PERMISSIONS", "USE_SOURCE_PERMISSIONS", "FILE_PERMISSIONS"]
        .map(|it| keywords.has(it))
    {
        [true, false, false] => Some(0o644),
        [false, false, true] if keywords.one("FILE_PERMISSIONS").is_none() => {
            fail!("FILE_PERMISSIONS needs permissions")
        }
        [false, false, true] => Some(permissions(keywords.all("FILE_PERMISSIONS"))?),
        [false, _, false] => None,
        _ => fail!("only one way of giving permissions is allowed"),
    };
    match m.examine(&input) {
        Some(FileKind::File) => m.taint(given_input.flow),
        Some(FileKind::Directory) => fail!("{} is a directory", input.as_bstr()),
        None => fail!("{} does not exist", input.as_bstr()),
    }
    let mode = mode.or_else(|| m.world.mode(&input));
    if keywords.has("COPYONLY") {
        if newline.is_some() {
            fail!("COPYONLY cannot be combined with NEWLINE_STYLE");
        } else if !m.world.copy(&input, &output, mode) {
            fail!("cannot write {}", output.as_bstr());
        }
        note_write(m, &output);
        return Ok(());
    }
    let Some(content) = m.world.read(&input) else { fail!("cannot read {}", input.as_bstr()) };
    if WIDE_MARKS.iter().any(|mark| content.starts_with(mark)) {
        fail!("{} starts with a byte order mark that is not UTF-8", input.as_bstr());
    }
    let text = fill(m, &content, &keywords, Some(newline.unwrap_or("\n")))?;
    write_if_different(m, &output, text, mode)
}

pub fn configure_content<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let keywords = Keywords::new(args, &["@ONLY", "CONTENT", "ESCAPE_QUOTES", "NEWLINE_STYLE", "OUTPUT"]);
    let (Some(output), Some(content), []) =
        (keywords.one("OUTPUT"), keywords.one("CONTENT"), keywords.leading)
    else {
        fatal!("CONFIGURE takes an OUTPUT and a CONTENT")
    };
    if let Some(extra) = keywords.all("CONTENT").nth(1).or(keywords.all("@ONLY").next()) {
        fatal!("unexpected argument \"{extra}\"");
    }
    m.taint(output.flow);
    let output = path::collapse(m.binary_dir(), &output);
    if output.find_byteset("<>").is_some() {
        fail!("OUTPUT cannot hold < or >");
    }
    refuse_source_change(m, &output)?;
    let text = fill(m, &content, &keywords, newline(&keywords)?)?;
    write_if_different(m, &output, text, None)
}

pub fn newline(keywords: &Keywords<'_, '_>) -> Step<Option<&'static str>> {
    match keywords.one("NEWLINE_STYLE").map(|style| style.text) {
        Some(b"LF" | b"UNIX") => Ok(Some("\n")),
        Some(b"CRLF" | b"DOS" | b"WIN32") => Ok(Some("\r\n")),
        None if !keywords.has("NEWLINE_STYLE") => Ok(None),
        _ => fail!("NEWLINE_STYLE must be LF, UNIX, CRLF, DOS or WIN32"),
    }
}

/// With a `newline`, every line ends in it, the last one too.
fn fill(
    m: &mut Machine<'_>,
    content: &[u8],
    keywords: &Keywords<'_, '_>,
    newline: Option<&str>,
) -> Step<Vec<u8>> {
    let (at_only, escape_quotes) = (keywords.has("@ONLY"), keywords.has("ESCAPE_QUOTES"));
    let mut text = Vec::with_capacity(content.len());
    m.toil(content.len() / 32);
    for whole in content.lines_with_terminator() {
        let line = whole.strip_suffix(b"\n").unwrap_or(whole);
        let ending = newline.unwrap_or(if line.len() < whole.len() { "\n" } else { "" });
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        match memchr::memchr3(b'@', b'$', b'#', line) {
            Some(_) => text.extend(template::configure(m, line, at_only, escape_quotes)?),
            None => text.extend_from_slice(line),
        }
        text.extend_from_slice(ending.as_bytes());
        m.check_size(text.len())?;
    }
    Ok(text)
}

/// An unchanged file keeps its time, which build tools run as probes go by.
fn write_if_different(m: &mut Machine<'_>, file: &[u8], text: Vec<u8>, mode: Option<u32>) -> Step {
    let is_same = m.world.unknown(file).is_none()
        && m.world.read(file).is_some_and(|old| *old == *text)
        && (mode.is_none() || m.world.mode(file) == mode);
    m.spend(text.len());
    if !is_same && !m.world.write_shared(file, text.into(), mode) {
        fail!("cannot write {}", file.as_bstr());
    }
    note_write(m, file);
    Ok(())
}

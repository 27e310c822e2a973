//! The substitutions of `configure_file` and `string(CONFIGURE)`.

use bstr::ByteSlice;

use crate::eval::machine::{Machine, Step, fatal};
use crate::eval::syntax::is_name_byte;
use crate::eval::value::Val;
use crate::model::is_off;

/// Fills in a template. The variables that it reads join the running command's flow.
pub fn configure(m: &mut Machine<'_>, template: &[u8], at_only: bool, escape_quotes: bool) -> Step<Vec<u8>> {
    m.toil(template.len() / 32);
    let mut defined = Vec::with_capacity(template.len());
    let mut rest = template;
    while let Some(found) = rest.find("cmakedefine") {
        let start = rest[..found].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
        let end = rest[found..].find_byte(b'\n').map_or(rest.len(), |newline| found + newline);
        defined.extend_from_slice(&rest[..start]);
        defined.extend(define(m, &rest[start..end]).unwrap_or_else(|| rest[start..end].to_vec()));
        rest = &rest[end..];
    }
    defined.extend_from_slice(rest);
    substitute(m, &defined, at_only, escape_quotes)
}

fn variable<'a>(m: &mut Machine<'a>, name: &[u8]) -> Val<'a> {
    let value = m.text(name);
    if value.flow.has_data() {
        m.note_consumption("configure_file", &[value]);
    }
    value
}

/// The line that a `#cmakedefine` line becomes.
fn define(m: &mut Machine<'_>, line: &[u8]) -> Option<Vec<u8>> {
    let blank = |c| c == ' ' || c == '\t';
    let (before, after) = line.split_once_str("cmakedefine")?;
    before.trim_end_with(blank).strip_suffix(b"#")?;
    let (as_number, after) = after.strip_prefix(b"01").map_or((false, after), |after| (true, after));
    let name = Some(after.trim_start_with(blank)).filter(|name| name.len() < after.len())?;
    let name = &name[..name.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count()];
    Some(match (as_number, is_off(&variable(m, name))) {
        (true, off) => [before, b"define", after, if off { b" 0" } else { b" 1" }].concat(),
        (false, false) => [before, b"define", after].concat(),
        (false, true) => [b"/* #undef ", name, b" */"].concat(),
    })
}

fn substitute(m: &mut Machine<'_>, template: &[u8], at_only: bool, escape_quotes: bool) -> Step<Vec<u8>> {
    let mut text = Vec::with_capacity(template.len());
    // The domain of each open reference, and where its name starts in `text`.
    let mut open: Vec<(&[u8], usize)> = Vec::new();
    let mut rest = template;
    loop {
        let plain = match open.is_empty() {
            true => memchr::memchr2(b'@', if at_only { b'@' } else { b'$' }, rest).unwrap_or(rest.len()),
            false => rest.iter().take_while(|byte| is_name_byte(**byte)).count(),
        };
        text.extend_from_slice(&rest[..plain]);
        let Some((&byte, tail)) = rest[plain..].split_first() else { break };
        let word = &tail[..tail.iter().take_while(|byte| is_name_byte(**byte)).count()];
        rest = tail;
        let value = match (byte, tail.get(word.len()), open.pop_if(|_| byte == b'}')) {
            (_, _, Some((domain, start))) => {
                let name = text.split_off(start);
                match domain {
                    b"ENV" => m.env(&name).unwrap_or_default(),
                    b"CACHE" => {
                        let name = m.symbol(&name[..]);
                        let value = m.read_cache(name);
                        m.absorb(value.flow);
                        value
                    }
                    _ => variable(m, &name),
                }
            }
            (b'@', Some(b'@'), _) if !word.is_empty() => {
                rest = &tail[word.len() + 1..];
                variable(m, word)
            }
            (b'$', Some(b'{'), _) if matches!(word, b"" | b"ENV" | b"CACHE") => {
                open.push((word, text.len()));
                rest = &tail[word.len() + 1..];
                continue;
            }
            (b'$', Some(b'{'), _) if m.policy(53) => {
                fatal!("${}{{...}} is no variable reference", word.as_bstr())
            }
            _ if open.is_empty() || matches!(byte, b'$' | b'\n') => {
                text.push(byte);
                continue;
            }
            _ => break,
        };
        m.check_size(text.len() + value.len())?;
        if escape_quotes { text.extend(value.replace("\"", "\\\"")) } else { text.extend_from_slice(&value) }
    }
    match open.is_empty() {
        true => Ok(text),
        false if m.policy(53) => fatal!("a variable reference in the template is malformed"),
        false => crate::eval::machine::unmodelled!(
            "a variable reference is malformed, which old policies may allow"
        ),
    }
}

//! `string`.

mod json;
mod matching;

use bstr::ByteSlice;

pub use self::matching::Replacement;
use super::{Keywords, hash, template, timestamp};
use crate::eval::arena::Arena;
use crate::eval::machine::{Machine, Step, fail};
use crate::eval::number::{integer, leading_integer, whole_integer};
use crate::eval::value::Val;

/// Up to this length, looking at each first byte beats building a searcher.
const SHORT_TEXT: usize = 512;

pub fn run<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let Some((&action, args)) = args.split_first() else { fail!("needs an action") };
    match (action.text, args) {
        (b"REGEX", [mode, rest @ ..]) => matching::run(m, *mode, rest)?,
        (b"REPLACE", [old, new, out, inputs @ ..]) if !inputs.is_empty() => {
            let input = joined(m, inputs);
            // The first byte bounds the count, and finding it needs no searcher to be built.
            let mut count = old.first().map_or(0, |first| memchr::memchr_iter(*first, &input).count());
            if count > 0 && input.len() > SHORT_TEXT {
                count = input.find_iter(old).count();
            }
            let most =
                input.len() + count.min(input.len() / old.len().max(1)) * new.len().saturating_sub(old.len());
            m.check_size(most)?;
            m.assign(*out, if count == 0 { input } else { replace(m.arena, input, old, new, most) });
        }
        (b"APPEND" | b"PREPEND", [_]) => {}
        (b"APPEND" | b"PREPEND", [variable, inputs @ ..]) => {
            let (old, new) = (m.text(*variable).text, joined(m, inputs).text);
            m.check_size(old.len() + new.len())?;
            m.assign(
                *variable,
                Val::new(if action.is("APPEND") {
                    m.arena.append(old, b"", new)
                } else {
                    m.arena.concat(&[new, old])
                }),
            );
        }
        (b"CONCAT", [out, inputs @ ..]) => m.assign(*out, joined(m, inputs)),
        (b"JOIN", [glue, out, inputs @ ..]) => {
            m.check_size(glue.len() * inputs.len())?;
            m.assign(*out, Val::new(m.arena.join(inputs, glue)));
        }
        (b"TOUPPER", [input, out, ..]) => {
            m.assign(*out, Val::new(m.arena.collect(input.iter().map(u8::to_ascii_uppercase))))
        }
        (b"TOLOWER", [input, out, ..]) => {
            m.assign(*out, Val::new(m.arena.collect(input.iter().map(u8::to_ascii_lowercase))))
        }
        (b"LENGTH", [input, out]) => m.assign(*out, integer(m.arena, input.len() as i64)),
        (b"STRIP", [input, out]) => m.assign(*out, Val::new(strip(input.text))),
        (b"GENEX_STRIP", [input, out]) => m.set(*out, strip_expressions(input)),
        (b"MAKE_C_IDENTIFIER", [input, out]) => m.set(*out, c_identifier(input)),
        (b"HEX", [input, out]) => m.set(*out, hash::hex(input)),
        (b"SUBSTRING", [input, begin, length, out]) => {
            let [begin, length] = [begin, length].map(|number| leading_integer(number).unwrap_or(0));
            match usize::try_from(begin).ok().and_then(|begin| input.text.get(begin..)) {
                Some(tail) if length >= -1 => {
                    m.assign(*out, Val::new(&tail[..tail.len().min(length as usize)]))
                }
                _ => fail!("SUBSTRING {begin} {length} is outside a text of {} bytes", input.len()),
            }
        }
        (b"FIND", [input, part, out, direction @ ..])
            if direction.len() < 2 && direction.iter().all(|word| word.is("REVERSE")) =>
        {
            let position = if direction.is_empty() { input.find(part) } else { input.rfind(part) };
            m.assign(*out, integer(m.arena, position.map_or(-1, |position| position as i64)));
        }
        (b"COMPARE", [operator, left, right, out, ..]) => {
            let order = left.text.cmp(right.text);
            let holds = match operator.text {
                b"EQUAL" => order.is_eq(),
                b"NOTEQUAL" => order.is_ne(),
                b"LESS" => order.is_lt(),
                b"LESS_EQUAL" => order.is_le(),
                b"GREATER" => order.is_gt(),
                b"GREATER_EQUAL" => order.is_ge(),
                _ => fail!("{operator} is no comparison"),
            };
            if m.flow.has_data() && operator.ends_with(b"EQUAL") && !operator.contains(&b'_') {
                m.note_relation(crate::eval::symbols::sym::STREQUAL, *left, *right);
            }
            m.set_bool(*out, holds);
        }
        (b"REPEAT", [input, count, out]) => {
            let Some(Ok(count)) = whole_integer(count).map(usize::try_from) else {
                fail!("{count} is not a count")
            };
            m.check_size(input.len().saturating_mul(count))?;
            m.set(*out, input.repeat(count));
        }
        (b"ASCII", [codes @ .., out]) if !codes.is_empty() => {
            let byte = |code: &Val| u8::try_from(leading_integer(code)?).ok().filter(|byte| *byte > 0);
            let Some(bytes) = codes.iter().map(byte).collect::<Option<Vec<_>>>() else {
                fail!("codes run from 1 to 255")
            };
            m.set(*out, bytes);
        }
        (b"CONFIGURE", [input, out, flags @ ..])
            if flags.iter().all(|flag| flag.is("@ONLY") || flag.is("ESCAPE_QUOTES")) =>
        {
            let has = |word| flags.iter().any(|flag| flag.is(word));
            let text = template::configure(m, input, has("@ONLY"), has("ESCAPE_QUOTES"))?;
            m.set(*out, text);
        }
        (b"TIMESTAMP", [out, rest @ ..])
            if rest.len() <= 2 && rest.get(1).is_none_or(|zone| zone.is("UTC")) =>
        {
            if m.env(b"SOURCE_DATE_EPOCH")
                .is_some_and(|time| !time.is_empty() && whole_integer(&time).is_none())
            {
                fail!("SOURCE_DATE_EPOCH is not an integer");
            }
            let text = timestamp::format(m, None, rest);
            m.set(*out, text);
        }
        (b"RANDOM", [options @ .., out]) if options.len() != 1 => {
            let options = Keywords::new(options, &["LENGTH", "ALPHABET", "RANDOM_SEED"]);
            let length =
                options.one("LENGTH").map_or(Some(5), |length| leading_integer(&length)).unwrap_or(0);
            let letter = options.one("ALPHABET").and_then(|letters| letters.first().copied()).unwrap_or(b'x');
            if length < 1 {
                fail!("RANDOM needs a positive length");
            }
            m.check_size(length as usize)?;
            m.unknown("string(RANDOM) differs from run to run");
            m.set(*out, vec![letter; length as usize]);
        }
        (b"UUID", [out, options @ ..]) => m.set(*out, uuid(options)?),
        (b"JSON", _) => json::run(m, args)?,
        (algorithm, [out, input]) if let Some(digest) = hash::digest(algorithm, input) => {
            m.toil(input.len() / 16);
            m.set(*out, hash::hex(&digest));
        }
        _ => fail!("{action} is no action, or has the wrong arguments"),
    }
    Ok(())
}

fn joined<'a>(m: &Machine<'a>, inputs: &[Val<'a>]) -> Val<'a> {
    if let [only] = inputs { *only } else { Val::new(m.arena.join(inputs, b"")) }
}

/// `old` is not empty, and the result has at most `most` bytes.
fn replace<'a>(arena: Arena<'a>, text: Val<'a>, old: &[u8], new: &[u8], most: usize) -> Val<'a> {
    if text.len() > SHORT_TEXT {
        return arena.text(text.replace(old, new));
    }
    let mut starts = memchr::memchr_iter(old[0], &text).filter(|at| text[*at..].starts_with(old)).peekable();
    if starts.peek().is_none() {
        return text;
    }
    arena.build(most, |result| {
        let mut copied = 0;
        while let Some(start) = starts.find(|start| *start >= copied) {
            result.extend_from_slices_copy(&[&text[copied..start], new]);
            copied = start + old.len();
        }
        result.extend_from_slice_copy(&text[copied..]);
    })
}

pub fn strip(text: &[u8]) -> &[u8] {
    text.trim_with(|c| c.is_ascii_whitespace() || c == '\x0b')
}

pub fn c_identifier(text: &[u8]) -> Vec<u8> {
    let lead = text.first().filter(|first| first.is_ascii_digit()).map(|_| b'_');
    lead.into_iter()
        .chain(text.iter().map(|&byte| if byte.is_ascii_alphanumeric() { byte } else { b'_' }))
        .collect()
}

#[inline]
pub fn has_expression(text: &[u8]) -> bool {
    memchr::memchr_iter(b'<', text).any(|position| position > 0 && text[position - 1] == b'$')
}

/// A list without its generator expressions and the empty items that they leave.
pub fn strip_expressions(text: &[u8]) -> Vec<u8> {
    let (mut kept, mut depth, mut outermost) = (Vec::new(), 0, 0);
    for (position, &byte) in text.iter().enumerate() {
        if text[position..].starts_with(b"$<") {
            (depth, outermost) = (depth + 1, if depth == 0 { position } else { outermost });
        } else if depth == 0 {
            kept.push(byte);
        } else if byte == b'>' {
            depth -= 1;
        }
    }
    if depth > 0 {
        kept.extend(&text[outermost..]);
    }
    bstr::join(";", kept.split_str(";").filter(|item| !item.is_empty()))
}

fn uuid(args: &[Val<'_>]) -> Step<String> {
    let options = Keywords::new(args, &["NAMESPACE", "NAME", "TYPE", "UPPER"]);
    let namespace =
        options.one("NAMESPACE").filter(|text| text.split_str("-").map(<[u8]>::len).eq([8, 4, 4, 4, 12]));
    let namespace = namespace.and_then(|text| u128::from_str_radix(&text.lossy().replace('-', ""), 16).ok());
    let ty = options.one("TYPE").filter(|ty| ty.is("MD5") || ty.is("SHA1"));
    let complete = options.leading.is_empty() && options.has("NAME") == options.one("NAME").is_some();
    let digest = namespace.zip(ty).filter(|_| complete).and_then(|(namespace, ty)| {
        hash::digest(&ty, &[&namespace.to_be_bytes(), options.one("NAME").unwrap_or_default().text].concat())
    });
    let Some(mut bytes) = digest else {
        fail!("UUID needs a valid NAMESPACE, a NAME, and a TYPE of MD5 or SHA1")
    };
    bytes[6] = bytes[6] & 0x0f | if bytes.len() == 16 { 0x30 } else { 0x50 };
    bytes[8] = bytes[8] & 0x3f | 0x80;
    let text = [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hash::hex(&bytes[part])).join("-");
    Ok(if options.has("UPPER") { text.to_uppercase() } else { text })
}

//! Numbers and versions, read as leniently as CMake reads them.

use std::cmp::Ordering;

use bstr::ByteSlice;

use super::arena::Arena;
use super::value::Val;

/// A number as a value.
#[inline]
pub fn integer(arena: Arena<'_>, number: i64) -> Val<'_> {
    match usize::try_from(number) {
        Ok(digit @ 0..10) => Val::new(&b"0123456789"[digit..=digit]),
        Ok(tens @ 10..100) => arena.text([b'0' + (tens / 10) as u8, b'0' + (tens % 10) as u8]),
        _ if number == -1 => Val::word("-1"),
        _ => arena.text(number.to_string()),
    }
}

fn digits(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

fn sign(text: &[u8]) -> usize {
    usize::from(matches!(text.first(), Some(b'+' | b'-')))
}

/// The integer that a text starts with, after any blanks.
pub fn leading_integer(text: &[u8]) -> Option<i64> {
    let text = text.trim_ascii_start();
    whole_integer(&text[..sign(text) + digits(&text[sign(text)..])])
}

/// The integer that a text is, after any blanks.
pub fn whole_integer(text: &[u8]) -> Option<i64> {
    text.trim_ascii_start().to_str().ok()?.parse().ok()
}

/// The floating-point number that a text starts with, and the rest of the text.
pub fn leading_float(text: &[u8]) -> Option<(f64, &[u8])> {
    // Most are counts and positions.
    match text {
        [digit @ b'0'..=b'9'] => return Some((f64::from(digit - b'0'), b"")),
        b"-1" => return Some((-1.0, b"")),
        _ => {}
    }
    let text = text.trim_ascii_start();
    let mut end = sign(text);
    match &text[end..] {
        [b'0', b'x' | b'X', hex @ ..] if hex.first().is_some_and(u8::is_ascii_hexdigit) => {
            let values = hex.iter().map_while(|byte| char::from(*byte).to_digit(16));
            let (size, length) =
                values.fold((0.0, 0), |(size, length), digit| (size * 16.0 + f64::from(digit), length + 1));
            return Some((if text[0] == b'-' { -size } else { size }, &hex[length..]));
        }
        [b'0'..=b'9' | b'.', ..] => {
            end += digits(&text[end..]);
            if text.get(end) == Some(&b'.') {
                end += 1 + digits(&text[end + 1..]);
            }
            if let [b'e' | b'E', exponent @ ..] = &text[end..]
                && let length @ 1.. = digits(&exponent[sign(exponent)..])
            {
                end += 1 + sign(exponent) + length;
            }
        }
        word @ [b'i' | b'I' | b'n' | b'N', ..] => {
            let starts = |name: &&str| {
                word.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name.as_bytes()))
            };
            end += ["infinity", "inf", "nan"].into_iter().find(starts)?.len();
        }
        _ => return None,
    }
    Some((text[..end].to_str().ok()?.parse().ok()?, &text[end..]))
}

/// Compares dotted versions. Missing parts count as 0, and the first other character ends one.
pub fn compare_versions(mut left: &[u8], mut right: &[u8]) -> Ordering {
    fn next_part<'t>(version: &mut &'t [u8]) -> (usize, &'t [u8]) {
        let (part, rest) = version.split_at(digits(version));
        *version = rest.strip_prefix(b".").unwrap_or(rest);
        let part = &part[part.iter().take_while(|digit| **digit == b'0').count()..];
        (part.len(), part)
    }
    while digits(left) + digits(right) > 0 {
        match next_part(&mut left).cmp(&next_part(&mut right)) {
            Ordering::Equal => {}
            unequal => return unequal,
        }
    }
    Ordering::Equal
}

/// Compares texts with the runs of digits in them taken as numbers.
pub fn compare_naturally(left: &[u8], right: &[u8]) -> Ordering {
    let shared = left.iter().zip(right).take_while(|(a, b)| a == b).count();
    let start = shared - left[..shared].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let (a, b) = (&left[start..], &right[start..]);
    let plainly = left[shared..].cmp(&right[shared..]);
    let zeros =
        |run: &[u8]| run[..digits(run).saturating_sub(1)].iter().take_while(|digit| **digit == b'0').count();
    match (digits(a), digits(b)) {
        (0, _) | (_, 0) => plainly,
        // Leading zeros make a fraction, and more of them a smaller one.
        _ if zeros(a) + zeros(b) > 0 => zeros(b).cmp(&zeros(a)).then(plainly),
        (a, b) => a.cmp(&b).then(plainly),
    }
}

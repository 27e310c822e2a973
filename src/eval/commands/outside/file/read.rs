//! The forms of `file` that read.

use std::sync::Arc;

use bstr::ByteSlice;

use crate::eval::commands::{Keywords, hash, timestamp};
use crate::eval::host::FileKind;
use crate::eval::machine::{Machine, Step, fail, unmodelled};
use crate::eval::number::{leading_integer, whole_integer};
use crate::eval::path;
use crate::eval::value::Val;
use crate::model::Level;

/// Each with its width in bytes and whether it is big-endian. A mark is tried before its own prefix.
const ENCODINGS: [(&str, &[u8], usize, bool); 5] = [
    ("UTF-8", b"\xef\xbb\xbf", 1, true),
    ("UTF-32LE", b"\xff\xfe\0\0", 4, false),
    ("UTF-32BE", b"\0\0\xfe\xff", 4, true),
    ("UTF-16LE", b"\xff\xfe", 2, false),
    ("UTF-16BE", b"\xfe\xff", 2, true),
];

fn content(m: &mut Machine<'_>, name: Val<'_>) -> Step<Arc<[u8]>> {
    let file = path::under(m.source_dir(), &name);
    m.absorb_file(&file);
    // Whether it can be read at all decides whether CMake fails.
    m.taint(name.flow);
    match (m.world.read(&file), m.world.kind(&file)) {
        (Some(content), _) => {
            m.toil(content.len() / 64);
            Ok(content)
        }
        (None, Some(FileKind::Directory)) => Ok(b"\n"[..].into()),
        (None, Some(_)) if *file == *b"/dev/null" => Ok(Arc::default()),
        (None, Some(_)) if m.world.is_readable(&file) => {
            unmodelled!("{name} is too large, or is not a regular file")
        }
        (None, _) => fail!("cannot read {}", file.as_bstr()),
    }
}

pub fn read<'a>(m: &mut Machine<'a>, name: Val<'a>, variable: Val<'a>, options: &[Val<'a>]) -> Step {
    let keywords = Keywords::new(options, &["OFFSET", "LIMIT", "HEX"]);
    let number = |keyword| keywords.one(keyword).and_then(|text| usize::try_from(whole_integer(&text)?).ok());
    let whole = content(m, name)?;
    let (rest, mut limit) = (
        whole.get(number("OFFSET").unwrap_or(0)..).unwrap_or_default(),
        number("LIMIT").unwrap_or(usize::MAX),
    );
    m.check_size(rest.len().min(limit))?;
    if keywords.has("HEX") {
        m.set(variable, hash::hex(&rest[..rest.len().min(limit)]));
        return Ok(());
    }
    let mut text = Vec::new();
    for whole in rest.lines_with_terminator() {
        if limit == 0 {
            break;
        }
        let line = whole.strip_suffix(b"\n").unwrap_or(whole);
        let has_newline = line.len() < whole.len();
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        text.extend(&line[..line.len().min(limit)]);
        text.extend(has_newline.then_some(b'\n'));
        limit = limit.saturating_sub(line.len() + usize::from(has_newline));
    }
    m.set(variable, text);
    Ok(())
}

pub fn strings<'a>(m: &mut Machine<'a>, name: Val<'a>, variable: Val<'a>, options: &[Val<'a>]) -> Step {
    const LIMITS: [&str; 5] =
        ["LIMIT_INPUT", "LIMIT_OUTPUT", "LIMIT_COUNT", "LENGTH_MINIMUM", "LENGTH_MAXIMUM"];
    const FLAGS: [&str; 2] = ["NEWLINE_CONSUME", "NO_HEX_CONVERSION"];
    let keywords = Keywords::new(options, &[&LIMITS[..], &FLAGS, &["REGEX", "ENCODING"]].concat());
    keywords.refuse_strays(|word| usize::from(!FLAGS.iter().any(|it| it.as_bytes() == word)))?;
    let mut limits = [None; 5];
    for (limit, keyword) in limits.iter_mut().zip(LIMITS) {
        let Some(text) = keywords.one(keyword) else { continue };
        let Some(number) = leading_integer(&text).and_then(|it| usize::try_from(it).ok()) else {
            fail!("{keyword} needs a count")
        };
        *limit = Some(number);
    }
    let [input_limit, output_limit, count, shortest, longest] = limits;
    let pattern = keywords.one("REGEX").map(|text| m.pattern(text)).transpose()?;
    let stated = keywords.one("ENCODING").map(|name| ENCODINGS.iter().find(|it| name.is(it.0)));
    if stated == Some(None) {
        fail!("ENCODING must be UTF-8, UTF-16LE, UTF-16BE, UTF-32LE or UTF-32BE");
    }
    let bytes = content(m, name)?;
    if !keywords.has("NO_HEX_CONVERSION") && is_hex_dump(&bytes) {
        unmodelled!("{name} is a hexadecimal dump, whose conversion is not modelled");
    }
    let marked = ENCODINGS.iter().find(|it| bytes.starts_with(it.1));
    let (encoding, _, width, is_big) = stated.flatten().or(marked).copied().unwrap_or(("", b"", 1, true));
    let scanner = Scanner {
        bytes: &bytes,
        position: marked.map_or(0, |it| it.1.len()),
        end: input_limit.unwrap_or(usize::MAX).min(bytes.len()),
        width,
        is_big,
        is_utf8: encoding == "UTF-8",
        joins_lines: keywords.has("NEWLINE_CONSUME"),
        longest: longest.filter(|it| *it > 0),
    };
    let (mut found, mut size) = (Vec::new(), 0);
    for text in scanner.filter(|text| text.len() >= shortest.unwrap_or(0)) {
        if let Some(pattern) = pattern {
            let Some(matched) = m.search(pattern, &text, 0) else { continue };
            if m.policy(159) {
                m.store_match(Some((&matched, m.arena.copy(&text))));
            }
        }
        size += text.len() + 1;
        if output_limit.is_some_and(|limit| size >= limit) {
            break;
        }
        found.push(text.replace(";", "\\;"));
        if count == Some(found.len()) {
            break;
        }
    }
    m.check_size(size)?;
    m.set(variable, found.join(&b';'));
    Ok(())
}

/// An Intel or Motorola one, going by its first line.
fn is_hex_dump(bytes: &[u8]) -> bool {
    let is_record = |digits: &[u8]| digits.len() >= 8 && digits.iter().all(u8::is_ascii_hexdigit);
    bytes.first().is_some_and(|first| b":S".contains(first))
        && bytes[1..].lines().next().is_some_and(is_record)
}

/// Yields the runs of printable characters. Only the end of a line ends an empty one.
struct Scanner<'b> {
    bytes: &'b [u8],
    position: usize,
    end: usize,
    width: usize,
    is_big: bool,
    is_utf8: bool,
    joins_lines: bool,
    longest: Option<usize>,
}

impl Iterator for Scanner<'_> {
    type Item = Vec<u8>;

    fn next(&mut self) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        while self.position < self.end && self.longest != Some(text.len()) {
            let rest = &self.bytes[self.position..];
            let unit = &rest[..self.width.min(rest.len())];
            self.position += unit.len();
            let (low, high) = if self.is_big { unit.split_last()? } else { unit.split_first()? };
            match if high.iter().all(|byte| *byte == 0) { *low } else { 0 } {
                b'\r' => {}
                b'\n' if !self.joins_lines => return Some(text),
                byte @ (b' '..=b'~' | b'\t' | b'\n') => text.push(byte),
                byte => {
                    let length = byte.leading_ones() as usize;
                    let is_whole = |it: &&[u8]| {
                        self.is_utf8 && (2..=4).contains(&length) && it[1..].iter().all(|it| it >> 6 == 2)
                    };
                    if let Some(sequence) = rest.get(..length).filter(is_whole) {
                        text.extend(sequence);
                        self.position += length - 1;
                    } else if !text.is_empty() {
                        break;
                    }
                }
            }
        }
        Some(text).filter(|text| !text.is_empty())
    }
}

/// `None` if the file cannot be read or there is no such algorithm.
pub fn file_hash(m: &mut Machine<'_>, algorithm: &[u8], file: &[u8]) -> Option<String> {
    m.absorb_file(file);
    let content = m.world.read(file)?;
    m.toil(content.len() / 64);
    Some(hash::hex(&hash::digest(algorithm, &content)?))
}

pub fn hash<'a>(m: &mut Machine<'a>, algorithm: Val<'a>, name: Val<'a>, variable: Val<'a>) -> Step {
    let file = path::under(m.working_dir(), &name);
    let Some(sum) = file_hash(m, &algorithm, &file) else { fail!("cannot take the {algorithm} of {name}") };
    m.set(variable, sum);
    Ok(())
}

pub fn size<'a>(m: &mut Machine<'a>, name: Val<'a>, variable: Val<'a>) -> Step {
    let file = path::under(m.working_dir(), &name);
    let is_file = m.examine(&file) == Some(FileKind::File);
    let Some(size) = m.world.size(&file).filter(|_| is_file) else { fail!("cannot read {name}") };
    m.set(variable, size.to_string());
    Ok(())
}

pub fn timestamp<'a>(m: &mut Machine<'a>, name: Val<'a>, variable: Val<'a>, options: &[Val<'a>]) -> Step {
    if options.get(1).is_some_and(|zone| !zone.is("UTC")) {
        fail!("only UTC may follow the format");
    }
    let file = path::under(m.source_dir(), &name);
    m.absorb_file(&file);
    // A file of this very run will really be written at another time.
    let time = m.world.modified(&file).map(|time| Some(time).filter(|_| !m.world.is_written(&file)));
    let text = time.map(|time| timestamp::format(m, time, options));
    m.set(variable, text.unwrap_or_default());
    Ok(())
}

pub fn link<'a>(m: &mut Machine<'a>, name: Val<'a>, variable: Val<'a>, options: &[Val<'a>]) -> Step {
    let file = path::under(m.working_dir(), &name);
    m.absorb_file(&file);
    let target = m.world.link_target(&file).inspect(|target| m.set(variable, target));
    let problem =
        target.is_none().then(|| format!("READ_SYMLINK requested of path that is not a symlink:\n  {name}"));
    super::change::conclude(m, &Keywords::new(options, &["RESULT"]), problem)
}

pub fn real_path<'a>(m: &mut Machine<'a>, name: Val<'a>, variable: Val<'a>, options: &[Val<'a>]) -> Step {
    let keywords = Keywords::new(options, &["BASE_DIRECTORY", "EXPAND_TILDE"]);
    if !keywords.leading.is_empty()
        || keywords.has("BASE_DIRECTORY") && keywords.all("BASE_DIRECTORY").count() != 1
    {
        fail!("REAL_PATH takes only BASE_DIRECTORY with a directory, and EXPAND_TILDE");
    }
    let base =
        path::under(m.working_dir(), keywords.one("BASE_DIRECTORY").map_or(m.source_dir(), |base| base.text));
    let given = if keywords.has("EXPAND_TILDE") { m.tidy_path(&name) } else { name.to_vec() };
    let full = match m.policy(152) {
        true if given.starts_with(b"/") => given,
        true => path::join(&base, &given),
        false => path::collapse(&base, &given).into_owned(),
    };
    m.absorb_file(&full);
    if m.version.at_least(4, 1) && m.world.kind(&full).is_none() {
        m.message(Level::AuthorWarning, format!("{name} does not exist"), "file");
    }
    let real = m.world.real_path(&full);
    m.set(variable, real);
    Ok(())
}

pub fn different<'a>(m: &mut Machine<'a>, variable: Val<'a>, names: [Val<'a>; 2]) -> Step {
    let [left, right] = names.map(|name| {
        let file = path::under(m.working_dir(), &name);
        m.absorb_file(&file);
        m.world.read(&file)
    });
    m.set_bool(variable, left.is_none() || left != right);
    Ok(())
}

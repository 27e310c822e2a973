//! `project`.

use bstr::ByteSlice;

use super::language;
use crate::eval::commands::Keywords;
use crate::eval::host::FileKind;
use crate::eval::machine::{Machine, Step, fail, fatal};
use crate::eval::number::compare_versions;
use crate::eval::path;
use crate::eval::value::Val;
use crate::model::{EntryType, Level};

const VERSION_PARTS: [&str; 5] =
    ["VERSION", "VERSION_MAJOR", "VERSION_MINOR", "VERSION_PATCH", "VERSION_TWEAK"];
/// The keywords whose value is simply stored, each with the release that added it.
const DETAILS: [(&str, u32, u32); 4] =
    [("DESCRIPTION", 3, 9), ("HOMEPAGE_URL", 3, 12), ("COMPAT_VERSION", 4, 1), ("SPDX_LICENSE", 4, 2)];

pub fn run<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let Some((&name, args)) = args.split_first() else { fail!("the project's name is missing") };
    let details: Vec<_> = DETAILS
        .iter()
        .filter(|(_, major, minor)| m.version.at_least(*major, *minor))
        .map(|it| it.0)
        .collect();
    let keywords = Keywords::new(args, &[&["LANGUAGES", "VERSION"], &details[..]].concat());
    include_hooks(m, name, "INCLUDE_BEFORE")?;
    define_places(m, name);
    let languages = languages(m, &keywords)?;
    define_version(m, name, &keywords)?;
    if let Some(oldest) = keywords.one("COMPAT_VERSION") {
        version_numbers(oldest)?;
        if keywords.one("VERSION").is_none_or(|version| compare_versions(&oldest, &version).is_gt()) {
            fatal!("COMPAT_VERSION needs a VERSION that is at least as high");
        }
    }
    for detail in details {
        define_detail(m, name, detail, &keywords.one(detail).unwrap_or_default());
    }
    language::enable(m, &languages, false)?;
    include_hooks(m, name, "INCLUDE")
}

fn languages<'a>(m: &mut Machine<'a>, keywords: &Keywords<'_, 'a>) -> Step<Vec<Val<'a>>> {
    let mut languages = keywords.leading.to_vec();
    for (position, (keyword, values)) in keywords.sections.iter().enumerate() {
        if keywords.sections[..position].iter().any(|(earlier, _)| earlier == keyword) {
            fatal!("{} is given twice", keyword.as_bstr());
        }
        match values.split_first() {
            _ if *keyword == b"LANGUAGES" => languages.extend(*values),
            Some((_, rest)) => languages.extend(rest),
            None => m.message(Level::Warning, format!("{} has no value", keyword.as_bstr()), "project"),
        }
    }
    match (languages.is_empty(), keywords.has("LANGUAGES")) {
        (true, true) => Ok(vec![Val::word("NONE")]),
        (true, false) => Ok(vec![Val::word("C"), Val::word("CXX")]),
        (false, false)
            if ["VERSION", "DESCRIPTION", "HOMEPAGE_URL"].iter().any(|word| keywords.has(word)) =>
        {
            fatal!("with VERSION, DESCRIPTION or HOMEPAGE_URL, the languages must follow LANGUAGES")
        }
        (false, _) => Ok(languages),
    }
}

fn define_places<'a>(m: &mut Machine<'a>, name: Val<'a>) {
    let top_level: &[u8] = if m.directory == 0 { b"ON" } else { b"OFF" };
    let places =
        [("BINARY_DIR", m.binary_dir()), ("SOURCE_DIR", m.source_dir()), ("IS_TOP_LEVEL", top_level)];
    for (suffix, value) in places.into_iter().take(if m.version.at_least(3, 21) { 3 } else { 2 }) {
        let own = m.compose(&[&name, b"_", suffix.as_bytes()]);
        let was_normal = m.normal(own).is_some() && m.version >= crate::model::Version(3, 30, 3);
        m.define_entry(own, EntryType::Static, Val::new(value), b"", false);
        if was_normal || m.policy(180) {
            m.assign(own, Val::new(value));
        }
        m.assign(&format!("PROJECT_{suffix}"), Val::new(value));
    }
    m.assign("PROJECT_NAME", name);
    define_for_top(m, "NAME", &name);
}

fn define_version<'a>(m: &mut Machine<'a>, name: Val<'a>, keywords: &Keywords<'_, 'a>) -> Step {
    if !keywords.has("VERSION") || keywords.one("VERSION").is_none() && m.version.at_least(4, 1) {
        let owners = [&b"PROJECT"[..], &name, b"CMAKE_PROJECT"];
        for owner in owners.into_iter().take(if m.directory == 0 { 3 } else { 2 }) {
            for part in VERSION_PARTS {
                let variable = m.compose(&[owner, b"_", part.as_bytes()]);
                if m.policy(48) && m.peek(variable).is_some_and(|value| !value.is_empty()) {
                    m.assign(variable, Val::EMPTY);
                }
            }
        }
        return Ok(());
    }
    if !m.policy(48) {
        fatal!("VERSION needs policy CMP0048");
    }
    let version = keywords.one("VERSION").unwrap_or_default();
    let mut numbers = version_numbers(version)?;
    if !m.policy(96) {
        for number in &mut numbers {
            *number = &number[number.find_not_byteset("0").unwrap_or(number.len() - 1)..];
        }
    }
    let whole = numbers.join(&b'.');
    let values = std::iter::once(&whole[..]).chain(numbers).chain(std::iter::repeat(&b""[..]));
    VERSION_PARTS.into_iter().zip(values).for_each(|(part, value)| define_detail(m, name, part, value));
    Ok(())
}

fn version_numbers(version: Val<'_>) -> Step<Vec<&[u8]>> {
    let numbers: Vec<_> = version.text.split_str(".").take(if version.is_empty() { 0 } else { 5 }).collect();
    if numbers.len() > 4
        || numbers.iter().any(|number| number.is_empty() || !number.iter().all(u8::is_ascii_digit))
    {
        fatal!("\"{version}\" is not a version");
    }
    Ok(numbers)
}

fn define_detail(m: &mut Machine<'_>, name: Val<'_>, detail: &str, value: &[u8]) {
    m.set(&format!("PROJECT_{detail}"), value);
    let own = m.compose(&[&name, b"_", detail.as_bytes()]);
    m.set(own, value);
    define_for_top(m, detail, value);
}

/// `CMAKE_PROJECT_*` belongs to the top project, or else to the first that has the detail.
fn define_for_top(m: &mut Machine<'_>, detail: &str, value: &[u8]) {
    let variable = m.compose(&[b"CMAKE_PROJECT_", detail.as_bytes()]);
    if m.directory == 0 || m.peek(variable).is_none() {
        if m.normal(variable).is_some() {
            m.unset(variable);
        }
        m.define_entry(variable, EntryType::Static, m.arena.text(value), b"", false);
    }
}

fn include_hooks<'a>(m: &mut Machine<'a>, name: Val<'a>, suffix: &str) -> Step {
    for variable in [format!("CMAKE_PROJECT_{suffix}"), format!("CMAKE_PROJECT_{name}_{suffix}")] {
        for hook in m.items(&variable) {
            let file = hook_file(m, hook)?;
            m.include(&file, true)?;
        }
    }
    Ok(())
}

/// The file that a variable such as `CMAKE_PROJECT_INCLUDE` names.
pub fn hook_file(m: &mut Machine<'_>, hook: Val<'_>) -> Step<Vec<u8>> {
    let is_module = m.version.at_least(3, 29) && !path::is_absolute(&hook) && !hook.ends_with(b".cmake");
    let file = match is_module {
        true => m.locate_module(&[hook.text, b".cmake"].concat()).unwrap_or_default().to_vec(),
        false => path::collapse(m.source_dir(), &hook).into_owned(),
    };
    if m.examine(&file) != Some(FileKind::File) {
        fail!("cannot find the file to include, {hook}");
    }
    Ok(file)
}

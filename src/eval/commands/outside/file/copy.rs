//! `file(COPY)` and `file(INSTALL)`.

use bstr::ByteSlice;

use super::change::{note_write, permissions};
use super::glob;
use crate::eval::commands::Keywords;
use crate::eval::flow::Flow;
use crate::eval::host::FileKind;
use crate::eval::machine::{Machine, Step, fail, unmodelled};
use crate::eval::path;
use crate::eval::regex::Pattern;
use crate::eval::value::Val;

const KEYWORDS: [&str; 12] = [
    "DESTINATION",
    "DIRECTORY_PERMISSIONS",
    "EXCLUDE",
    "FILES_FROM_DIR",
    "FILES_MATCHING",
    "FILE_PERMISSIONS",
    "FOLLOW_SYMLINK_CHAIN",
    "NO_SOURCE_PERMISSIONS",
    "PATTERN",
    "PERMISSIONS",
    "REGEX",
    "USE_SOURCE_PERMISSIONS",
];
const INSTALL_KEYWORDS: [&str; 7] =
    ["FILES", "MESSAGE_ALWAYS", "MESSAGE_LAZY", "MESSAGE_NEVER", "OPTIONAL", "RENAME", "TYPE"];
const MAX_CHAIN: usize = 40;

enum Matcher<'a> {
    /// Matches the end of a path, from a slash on.
    Glob(Val<'a>),
    Regex(Pattern),
}

struct Rule<'a> {
    matcher: Matcher<'a>,
    excludes: bool,
    mode: u32,
}

struct Copier<'a> {
    rules: Vec<Rule<'a>>,
    only_matching: bool,
    follows_chains: bool,
    optional: bool,
    /// `None` keeps each file's own.
    mode: Option<u32>,
}

pub fn run<'a>(m: &mut Machine<'a>, args: &[Val<'a>], install: bool) -> Step {
    let keywords =
        Keywords::new(args, &[&KEYWORDS[..], if install { &INSTALL_KEYWORDS } else { &[] }].concat());
    let Some(destination) = keywords.given("DESTINATION") else { fail!("DESTINATION is missing") };
    if install && m.env(b"DESTDIR").is_some_and(|root| !root.is_empty()) {
        unmodelled!("INSTALL under DESTDIR is not modelled");
    }
    args.iter().for_each(|arg| m.taint(arg.flow));
    let copier = Copier::new(m, &keywords, install)?;
    let destination = path::under(m.binary_dir(), &destination);
    if install {
        m.world.make_directory(&destination);
    }
    let base = keywords.one("FILES_FROM_DIR").map(|base| path::under(m.source_dir(), base.text));
    for given in keywords.leading.iter().copied().chain(keywords.all("FILES")) {
        if given.is_empty() {
            fail!("a file's name is empty");
        }
        let from = path::under(base.as_deref().unwrap_or(m.source_dir()), &given);
        let kept = if base.is_some() { given.text } else { path::file_name(&given) };
        let to = path::collapse(&destination, keywords.one("RENAME").map_or(kept, |name| name.text));
        copier.copy(m, from.strip_suffix(b"/").unwrap_or(&from), &to)?;
    }
    Ok(())
}

impl<'a> Copier<'a> {
    fn new(m: &mut Machine<'a>, keywords: &Keywords<'_, 'a>, install: bool) -> Step<Self> {
        let keeps_modes =
            keywords.has("USE_SOURCE_PERMISSIONS") || !install && !keywords.has("NO_SOURCE_PERMISSIONS");
        let is_program = keywords.one("TYPE").is_some_and(|it| it.is("PROGRAM") || it.is("EXECUTABLE"));
        let mut mode = (!keeps_modes).then_some(if is_program { 0o755 } else { 0o644 });
        let mut rules: Vec<Rule> = Vec::new();
        for &(keyword, values) in &keywords.sections {
            let rule = |matcher| Rule { matcher, excludes: false, mode: 0 };
            match (keyword, values, rules.last_mut()) {
                (b"PATTERN", [pattern], _) => rules.push(rule(Matcher::Glob(*pattern))),
                (b"REGEX", [pattern], _) => rules.push(rule(Matcher::Regex(m.pattern(*pattern)?))),
                (b"EXCLUDE", [], Some(rule)) => rule.excludes = true,
                (b"PERMISSIONS", _, Some(rule)) => rule.mode = permissions(values.iter().copied())?,
                (b"PERMISSIONS", _, None) if install => mode = Some(permissions(values.iter().copied())?),
                (b"FILE_PERMISSIONS", _, None) => mode = Some(permissions(values.iter().copied())?),
                (b"DIRECTORY_PERMISSIONS", _, None) => drop(permissions(values.iter().copied())?),
                (b"DESTINATION" | b"FILES_FROM_DIR" | b"RENAME" | b"TYPE", [_], None)
                | (b"FILES", _, None) => {}
                (b"FOLLOW_SYMLINK_CHAIN", [], _) => {}
                (_, [], None) if !matches!(keyword, b"EXCLUDE" | b"PERMISSIONS") => {}
                _ => fail!("{} is out of place, or has the wrong arguments", keyword.as_bstr()),
            }
        }
        let [only_matching, follows_chains, optional] =
            ["FILES_MATCHING", "FOLLOW_SYMLINK_CHAIN", "OPTIONAL"].map(|it| keywords.has(it));
        Ok(Self { rules, only_matching, follows_chains, optional, mode })
    }

    fn copy(&self, m: &mut Machine<'a>, from: &[u8], to: &[u8]) -> Step {
        m.tick()?;
        let matching: Vec<_> = self.rules.iter().filter(|rule| rule.matcher.matches(m, from)).collect();
        let is_unmatched =
            self.only_matching && matching.is_empty() && m.world.kind(from) != Some(FileKind::Directory);
        let is_same = m.world.kind(to).is_some() && m.world.real_path(from) == m.world.real_path(to);
        if is_unmatched || is_same || matching.iter().any(|rule| rule.excludes) {
            return Ok(());
        }
        let (mut from, mut to, flow) = (from.to_vec(), to.to_vec(), m.flow);
        for _ in 0..MAX_CHAIN {
            let Some(target) = m.world.link_target(&from) else { break };
            m.world.make_directory(path::parent(&to));
            m.world.make_link(&to, if self.follows_chains { path::file_name(&target) } else { &target });
            note_write(m, &to);
            if !self.follows_chains {
                return Ok(());
            }
            (from, to) = (
                path::under(path::parent(&from), &target).into_owned(),
                path::join(path::parent(&to), path::file_name(&target)),
            );
        }
        match m.examine(&from) {
            None if self.optional => {}
            None => fail!("cannot find {}", from.as_bstr()),
            Some(FileKind::Directory) => {
                if !m.world.make_directory(&to) {
                    fail!("cannot make the directory {}", to.as_bstr());
                }
                // Doubt about one file is dealt with when that is copied.
                let names = m.world.list(&from);
                if let Some(token) = m.world.unknown_name_in(&from, |_| false) {
                    m.absorb(Flow::from_token(token));
                }
                note_write(m, &to);
                names
                    .iter()
                    .try_for_each(|name| self.copy(m, &path::join(&from, name), &path::join(&to, name)))?;
            }
            Some(FileKind::File) => {
                let given = matching.iter().fold(0, |mode, rule| mode | rule.mode);
                let time = m.world.modified(&from);
                // As in CMake, a copy with the same time is taken to be up to date.
                let is_current = m.world.modified(&to) == time && m.world.unknown(&to).is_none();
                if !is_current
                    && !m.world.copy(&from, &to, Some(given).filter(|mode| *mode != 0).or(self.mode))
                {
                    fail!("cannot write {}", to.as_bstr());
                }
                time.filter(|_| !is_current).inspect(|time| m.world.set_modified(&to, *time));
                note_write(m, &to);
            }
        }
        // One file's doubt is not the next one's.
        m.flow = flow;
        Ok(())
    }
}

impl Matcher<'_> {
    fn matches(&self, m: &mut Machine<'_>, path: &[u8]) -> bool {
        match self {
            Self::Glob(pattern) => {
                path.find_iter("/").any(|slash| glob::matches(pattern, &path[slash + 1..]))
            }
            Self::Regex(pattern) => m.search(*pattern, path, 0).is_some(),
        }
    }
}

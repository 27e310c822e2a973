//! `file(GLOB)` and `file(GLOB_RECURSE)`.

use bstr::ByteSlice;

use super::relative_path;
use crate::eval::flow::Flow;
use crate::eval::host::{Basis, Entries, FileKind};
use crate::eval::machine::{Machine, Mode, Step, fail};
use crate::eval::path;
use crate::eval::project::{Owner, Write};
use crate::eval::value::Val;
use crate::model::{Value, is_off, is_on};

#[derive(Default)]
struct Search<'a> {
    recurse: bool,
    lists_directories: bool,
    follows_links: bool,
    is_depended_on: bool,
    relative_to: Option<Val<'a>>,
    /// The real paths of the directories whose links are being followed.
    following: Vec<Vec<u8>>,
    /// What the present pattern has matched so far, each path with a null byte after it.
    found: Vec<u8>,
    /// There is only one pattern, so its paths need no merging.
    is_alone: bool,
    /// For each earlier pattern, from [`sorted`]; for one that is alone, from [`as_list`].
    lists: Vec<Value>,
    /// What the present pattern has gone by. `None` once it has entered a link.
    basis: Option<Basis>,
}

pub fn run<'a>(m: &mut Machine<'a>, variable: Val<'a>, args: &[Val<'a>], recurse: bool) -> Step {
    let mut search =
        Search { recurse, lists_directories: !recurse, follows_links: !m.policy(9), ..Search::default() };
    let mut args = args.iter().copied().peekable();
    while let Some(arg) = args.next() {
        match arg.text {
            b"LIST_DIRECTORIES" => match args.next() {
                Some(value) if is_on(&value) || is_off(&value) => search.lists_directories = is_on(&value),
                _ => fail!("LIST_DIRECTORIES needs a boolean"),
            },
            b"FOLLOW_SYMLINKS" => search.follows_links = true,
            b"RELATIVE" => search.relative_to = args.next().filter(|directory| !directory.is_empty()),
            b"CONFIGURE_DEPENDS" if m.mode != Mode::Project => {
                fail!("CONFIGURE_DEPENDS cannot be used in a script")
            }
            b"CONFIGURE_DEPENDS" => search.is_depended_on = true,
            _ => {
                search.is_alone = search.lists.is_empty() && args.peek().is_none();
                search.expand_once(m, &path::under(m.source_dir(), &arg))?;
                continue;
            }
        }
        if args.peek().is_none()
            && (matches!(arg.text, b"RELATIVE" | b"CONFIGURE_DEPENDS")
                || recurse && arg.is("FOLLOW_SYMLINKS"))
        {
            fail!("a pattern must follow {arg}");
        }
    }
    let list = match &search.lists[..] {
        [only] if search.is_alone => only.clone(),
        lists => as_list(sorted(bstr::concat(lists))),
    };
    m.check_size(list.len())?;
    m.assign(variable, m.hold(list));
    Ok(())
}

fn as_list(mut paths: Vec<u8>) -> Value {
    paths.pop();
    paths.iter_mut().for_each(|byte| *byte = if *byte == 0 { b';' } else { *byte });
    paths.into()
}

/// Paths in order and each once. Each ends in a null byte, as a name may hold a semicolon.
fn sorted(found: Vec<u8>) -> Vec<u8> {
    if paths(&found).is_sorted_by(|a, b| a < b) {
        return found;
    }
    let mut paths: Vec<_> = paths(&found).collect();
    paths.sort();
    paths.dedup();
    paths.concat()
}

fn paths(found: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr_iter(0, found).map(move |end| &found[std::mem::replace(&mut start, end + 1)..=end])
}

/// The wanted names in a directory. Any doubt about them joins the running command's flow.
pub fn list(m: &mut Machine<'_>, directory: &[u8], wanted: impl Fn(&[u8]) -> bool) -> Vec<Value> {
    entries(m, directory, &wanted, |name, _| wanted(name)).iter().map(|(name, _)| name.into()).collect()
}

fn entries(
    m: &mut Machine<'_>,
    directory: &[u8],
    matters: impl Fn(&[u8]) -> bool,
    wanted: impl Fn(&[u8], Option<FileKind>) -> bool,
) -> Entries {
    if let Some(token) = m.world.unknown_name_in(directory, matters) {
        m.absorb(Flow::from_token(token));
    }
    let entries = m.world.entries(directory, wanted);
    m.toil(20 + entries.count());
    entries
}

impl Search<'_> {
    /// Large projects repeat the same search for each of their targets, and each edit repeats them all.
    fn expand_once(&mut self, m: &mut Machine<'_>, pattern: &[u8]) -> Step {
        let flags = [self.recurse, self.lists_directories, self.follows_links, self.is_alone].map(u8::from);
        let key = [&flags, &self.relative_to.unwrap_or_default()[..], b"\0", pattern].concat();
        let list = match m.world.recall(&key) {
            Some(list) => list,
            None => {
                self.expand(m, pattern)?;
                let paths = sorted(std::mem::take(&mut self.found));
                let list = if self.is_alone { as_list(paths) } else { paths.into() };
                if let Some(basis) = self.basis.take() {
                    m.spend(key.len() + list.len());
                    m.world.keep(&key, list.clone(), basis);
                }
                list
            }
        };
        m.toil(list.len() / 64);
        if self.is_depended_on {
            // A property that no project can name holds the first result.
            let name = m.symbol(&key[..]);
            match m.stored_property(Owner::Global, name).if_set() {
                None => drop(m.store_property(Owner::Global, name, Write::Replace, m.hold(list.clone()))),
                Some(first) if *first != *list => drop(
                    m.error(format!("file: {} matches other files than before", pattern.as_bstr()), "file"),
                ),
                Some(_) => {}
            }
        }
        self.lists.push(list);
        Ok(())
    }

    fn expand(&mut self, m: &mut Machine<'_>, pattern: &[u8]) -> Step {
        let is_wild = |at: &usize| b"[?*".contains(&pattern[*at]) && pattern[at - 1] != b'\\';
        let fixed = &pattern[..(1..pattern.len()).find(is_wild).unwrap_or(pattern.len())];
        let (directory, rest) = pattern.split_at(fixed.rfind_byte(b'/').unwrap_or(0));
        self.basis = Some(Basis::new(directory));
        self.descend(m, directory, &path::components(rest).collect::<Vec<_>>())
    }

    fn descend(&mut self, m: &mut Machine<'_>, directory: &[u8], parts: &[&[u8]]) -> Step {
        let Some((part, deeper)) = parts.split_first() else { return Ok(()) };
        if self.recurse && deeper.is_empty() {
            return self.walk(m, directory, part);
        }
        self.begin_list(m, directory)?;
        for (name, kind) in
            entries(m, directory, |name| matches(part, name), |name, _| matches(part, name)).iter()
        {
            let path = [directory, b"/", name].concat();
            let is_directory = self.is_directory(m, &path, kind);
            if !deeper.is_empty() {
                self.basis.take_if(|_| kind.is_none());
                self.descend(m, &path, deeper)?;
            } else if self.lists_directories || !is_directory {
                self.add(m, &path);
            }
        }
        Ok(())
    }

    fn walk(&mut self, m: &mut Machine<'_>, directory: &[u8], pattern: &[u8]) -> Step {
        self.begin_list(m, directory)?;
        let may_be_wanted = |name: &[u8]| matches(pattern, name) || !name.contains(&b'.');
        let mut path = [directory, b"/"].concat();
        // Entering `a` only after `a-b` and `a.c` gives the paths in order, which saves sorting them.
        let mut waiting: Vec<(Vec<u8>, bool)> = Vec::new();
        for (name, kind) in entries(m, directory, may_be_wanted, |name, kind| {
            kind != Some(FileKind::File) || matches(pattern, name)
        })
        .iter()
        {
            path.truncate(directory.len() + 1);
            path.extend_from_slice(name);
            let is_due = |(inner, _): &mut (Vec<u8>, bool)| {
                path.strip_prefix(&inner[..]).is_none_or(|rest| rest > &b"/"[..])
            };
            while let Some((inner, is_link)) = waiting.pop_if(is_due) {
                self.enter(m, &inner, is_link, pattern)?;
            }
            let is_link = kind.is_none();
            let is_directory = self.is_directory(m, &path, kind);
            self.basis.take_if(|_| is_link && is_directory && self.follows_links);
            if !is_directory || is_link && !self.follows_links {
                if matches(pattern, name) {
                    self.add(m, &path);
                }
            } else if !is_link || !self.following.contains(&m.world.real_path(directory)) {
                if self.lists_directories {
                    self.add(m, &path);
                }
                waiting.push((path.clone(), is_link));
            }
        }
        waiting.iter().rev().try_for_each(|(inner, is_link)| self.enter(m, inner, *is_link, pattern))
    }

    fn begin_list(&mut self, m: &mut Machine<'_>, directory: &[u8]) -> Step {
        if let Some(basis) = &mut self.basis {
            basis.add_list(&mut m.world, directory);
        }
        m.tick()
    }

    /// `kind` is `None` for a link.
    fn is_directory(&mut self, m: &mut Machine<'_>, path: &[u8], kind: Option<FileKind>) -> bool {
        let follow = || match &mut self.basis {
            Some(basis) => basis.follow(&mut m.world, path),
            None => m.world.kind(path),
        };
        kind.or_else(follow) == Some(FileKind::Directory)
    }

    fn enter(&mut self, m: &mut Machine<'_>, directory: &[u8], is_link: bool, pattern: &[u8]) -> Step {
        let depth = self.following.len();
        self.following.extend(is_link.then(|| m.world.real_path(path::parent(directory))));
        self.walk(m, directory, pattern)?;
        self.following.truncate(depth);
        Ok(())
    }

    fn add(&mut self, m: &mut Machine<'_>, path: &[u8]) {
        m.toil(path.len() / 16);
        match self.relative_to {
            Some(base) if path::is_absolute(&base) => self.found.extend(relative_path(&base, path)),
            Some(_) => {}
            None => self.found.extend_from_slice(path),
        }
        self.found.push(0);
    }
}

/// With `*`, `?` and `[...]`, none of which matches a slash.
pub fn matches(mut pattern: &[u8], mut name: &[u8]) -> bool {
    if let [b'*', ending @ ..] = pattern
        && ending.iter().all(|byte| !matches!(byte, b'*' | b'?' | b'['))
    {
        return name.strip_suffix(ending).is_some_and(|start| !start.contains(&b'/'));
    }
    // Where to go on if what follows the last `*` fails here.
    let mut retry = None;
    loop {
        let rest = match (pattern, name) {
            ([], []) => return true,
            ([b'*', rest @ ..], _) => {
                (pattern, retry) = (rest, Some((rest, name)));
                continue;
            }
            (_, [byte, ..]) => match_one(pattern, *byte),
            _ => None,
        };
        match (rest, retry) {
            (Some(rest), _) => (pattern, name) = (rest, &name[1..]),
            (None, Some((after_star, [skipped, later @ ..]))) if *skipped != b'/' => {
                (pattern, name, retry) = (after_star, later, Some((after_star, later)));
            }
            _ => return false,
        }
    }
}

/// The rest of the pattern, if its first element matches.
fn match_one(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    let (&first, rest) = pattern.split_first()?;
    let is_negated = matches!(rest.first(), Some(b'!' | b'^'));
    let set = &rest[usize::from(is_negated)..];
    match (first, set.get(1..).filter(|_| first == b'[').and_then(|tail| tail.find_byte(b']'))) {
        (_, Some(end)) => {
            let (members, rest) = (&set[..=end], &set[end + 2..]);
            let in_range = members.windows(3).any(|it| it[1] == b'-' && (it[0]..=it[2]).contains(&byte));
            let is_listed = if byte == b'-' {
                members.starts_with(b"-") || members.ends_with(b"-")
            } else {
                members.contains(&byte)
            };
            ((in_range || is_listed) != is_negated).then_some(rest)
        }
        (b'?', _) => (byte != b'/').then_some(rest),
        _ => (first == byte).then_some(rest),
    }
}

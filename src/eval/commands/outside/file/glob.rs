//! `file(GLOB)` and `file(GLOB_RECURSE)`.

use bstr::ByteSlice;

use super::relative_path;
use crate::eval::flow::Flow;
use crate::eval::host::FileKind;
use crate::eval::machine::{Machine, Mode, Step, fail};
use crate::eval::path;
use crate::eval::value::Val;
use crate::model::{is_off, is_on};

#[derive(Default)]
struct Search<'a> {
    recurse: bool,
    lists_directories: bool,
    follows_links: bool,
    relative_to: Option<Val<'a>>,
    /// The real paths of the directories whose links are being followed.
    following: Vec<Vec<u8>>,
    found: Vec<Vec<u8>>,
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
            b"CONFIGURE_DEPENDS" => {}
            _ => {
                search.expand(m, &path::under(m.source_dir(), &arg))?;
                continue;
            }
        }
        if args.peek().is_none() && matches!(arg.text, b"RELATIVE" | b"CONFIGURE_DEPENDS") {
            fail!("a pattern must follow {arg}");
        }
    }
    search.found.sort_unstable();
    search.found.dedup();
    let list = search.found.join(&b';');
    m.check_size(list.len())?;
    m.set(variable, list);
    Ok(())
}

/// The names in a directory. Any doubt about those that are `wanted` joins the running command's flow.
pub fn list(m: &mut Machine<'_>, directory: &[u8], wanted: &dyn Fn(&[u8]) -> bool) -> Vec<Box<[u8]>> {
    if let Some(token) = m.world.unknown_name_in(directory, wanted) {
        m.absorb(Flow::from_token(token));
    }
    let names = m.world.list(directory);
    m.toil(10 + names.len());
    names
}

impl Search<'_> {
    fn expand(&mut self, m: &mut Machine<'_>, pattern: &[u8]) -> Step {
        let is_wild = |at: &usize| b"[?*".contains(&pattern[*at]) && pattern[at - 1] != b'\\';
        let fixed = &pattern[..(1..pattern.len()).find(is_wild).unwrap_or(pattern.len())];
        let (directory, rest) = pattern.split_at(fixed.rfind_byte(b'/').unwrap_or(0));
        self.descend(m, directory, &path::components(rest).collect::<Vec<_>>())
    }

    fn descend(&mut self, m: &mut Machine<'_>, directory: &[u8], parts: &[&[u8]]) -> Step {
        let Some((part, deeper)) = parts.split_first() else { return Ok(()) };
        if self.recurse && deeper.is_empty() {
            return self.walk(m, directory, part);
        }
        m.tick()?;
        for name in list(m, directory, &|name| matches(part, name)).iter().filter(|name| matches(part, name))
        {
            let path = [directory, b"/", name].concat();
            if !deeper.is_empty() {
                self.descend(m, &path, deeper)?;
            } else if self.lists_directories || m.world.kind(&path) != Some(FileKind::Directory) {
                self.add(m, path);
            }
        }
        Ok(())
    }

    fn walk(&mut self, m: &mut Machine<'_>, directory: &[u8], pattern: &[u8]) -> Step {
        m.tick()?;
        for name in list(m, directory, &|name| matches(pattern, name) || !name.contains(&b'.')) {
            let path = [directory, b"/", &name].concat();
            let is_directory = m.world.kind(&path) == Some(FileKind::Directory);
            let is_link = is_directory && m.world.is_symlink(&path);
            if !is_directory || is_link && !self.follows_links {
                if matches(pattern, &name) {
                    self.add(m, path);
                }
                continue;
            }
            let depth = self.following.len();
            if is_link {
                let real = m.world.real_path(directory);
                if self.following.contains(&real) {
                    continue;
                }
                self.following.push(real);
            }
            self.walk(m, &path, pattern)?;
            self.following.truncate(depth);
            if self.lists_directories {
                self.add(m, path);
            }
        }
        Ok(())
    }

    fn add(&mut self, m: &mut Machine<'_>, path: Vec<u8>) {
        m.toil(path.len() / 16);
        self.found.push(match self.relative_to {
            Some(base) if path::is_absolute(&base) => relative_path(&base, &path),
            Some(_) => Vec::new(),
            None => path,
        });
    }
}

/// With `*`, `?` and `[...]`, none of which matches a slash.
pub fn matches(mut pattern: &[u8], mut name: &[u8]) -> bool {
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

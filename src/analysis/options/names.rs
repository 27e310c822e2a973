//! Which variable names exist at all: in code that no evaluation reached, and in CMake's manual.

use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::model::Location;

/// The names that the CMake files under a directory use as variables, each with one place.
#[derive(Debug, Default)]
pub struct Mentions {
    names: FxHashMap<String, Location>,
    /// Names with a computed part, which `*` stands for.
    patterns: FxHashMap<String, Location>,
    /// The starts by which code picks variables, as with `MATCHES "^START_"`.
    starts: FxHashMap<String, Location>,
}

impl Mentions {
    pub fn scan(root: &Path) -> Self {
        let mut mentions = Self::default();
        let mut directories = std::collections::VecDeque::from([root.to_owned()]);
        while let Some(directory) = directories.pop_front() {
            let mut entries: Vec<_> = std::fs::read_dir(&directory).into_iter().flatten().flatten().collect();
            if directory != root && entries.iter().any(|entry| entry.file_name() == "CMakeCache.txt") {
                continue;
            }
            entries
                .retain(|entry| entry.file_type().is_ok_and(|ty| ty.is_dir()) || is_code(&entry.file_name()));
            entries.sort_by_cached_key(std::fs::DirEntry::file_name);
            for entry in
                entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
            {
                let path = entry.path();
                if entry.file_type().is_ok_and(|ty| ty.is_dir()) {
                    directories.push_back(path);
                } else if path.is_file() {
                    mentions.add(&std::fs::read(&path).unwrap_or_default(), &path.into());
                }
            }
        }
        mentions
    }

    pub fn find(&self, name: &str) -> Option<&Location> {
        self.names.get(name)
    }

    /// A place that computes names of this form.
    pub fn find_computed(&self, name: &str) -> Option<&Location> {
        self.patterns.iter().filter(|(pattern, _)| fits(pattern, name)).map(|(_, at)| at).min()
    }

    /// A place that picks every variable that starts as this one does, with that start.
    pub fn find_picked(&self, name: &str) -> Option<(&String, &Location)> {
        self.starts.iter().filter(|(start, _)| name.starts_with(*start)).max()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.keys().map(String::as_str)
    }

    /// Comments do not count, and neither does prose in quotes: both keep names that are long gone.
    fn add(&mut self, text: &[u8], file: &Arc<Path>) {
        let mut quoted = false;
        for (line, number) in text.lines().zip(1..) {
            let mut index = 0;
            while index < line.len() {
                match line[index] {
                    b'#' if !quoted => break,
                    b'"' => quoted = !quoted,
                    b'\\' => index += 1,
                    c if is_name_byte(c) => {
                        let (name, length) = name_at(&line[index..]);
                        let (before, after) = (line[..index].last(), line.get(index + length));
                        let reference = matches!(before, Some(b'{' | b'@'));
                        let alone = matches!(before, Some(b'"' | b';')) && matches!(after, Some(b'"' | b';'));
                        // The references inside a computed name are names too.
                        index += name.find('*').unwrap_or(length) - 1;
                        if before == Some(&b'^') && name.ends_with('_') && !name.contains('*') {
                            self.starts.entry(name).or_insert(Location { file: file.clone(), line: number });
                        } else if !quoted || reference || alone {
                            self.insert(name, Location { file: file.clone(), line: number });
                        }
                    }
                    _ => {}
                }
                index += 1;
            }
        }
    }

    fn insert(&mut self, name: String, at: Location) {
        if !name.contains('*') {
            self.names.entry(name).or_insert(at);
        } else if name.split(['_', '*']).filter(|word| !word.is_empty()).count() >= 2 {
            // With fewer fixed words, a pattern fits nearly every name of the project.
            self.patterns.entry(name).or_insert(at);
        }
    }
}

fn is_code(file_name: &std::ffi::OsStr) -> bool {
    let name = file_name.as_encoded_bytes();
    name == b"CMakeLists.txt" || name.ends_with(b".cmake") || name.ends_with(b".cmake.in")
}

fn is_name_byte(c: u8) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, b'_' | b'-')
}

/// The name that `text` starts with, `*` standing for each reference in it, and its length there.
fn name_at(text: &[u8]) -> (String, usize) {
    let (mut name, mut length) = (String::new(), 0);
    loop {
        match &text[length..] {
            [c, ..] if is_name_byte(*c) => {
                name.push(*c as char);
                length += 1;
            }
            rest @ [b'$', b'{', ..] => {
                name.push('*');
                length += rest.find_byte(b'}').map_or(rest.len(), |end| end + 1);
            }
            _ => return (name, length),
        }
    }
}

fn fits(pattern: &str, name: &str) -> bool {
    let Some((head, pattern)) = pattern.split_once('*') else { return pattern == name };
    let (middle, tail) = pattern.rsplit_once('*').unwrap_or(("", pattern));
    let rest =
        name.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail)).filter(|rest| !rest.is_empty());
    let skip = |rest, part| str::split_once(rest, part).map(|(_, rest)| rest);
    rest.and_then(|rest| middle.split('*').try_fold(rest, skip)).is_some()
}

/// The variables in the manual of the installed CMake. Empty if the manual is not installed.
#[derive(Debug, Default)]
pub struct Documented {
    names: std::collections::BTreeSet<String>,
    patterns: Vec<String>,
}

impl Documented {
    pub fn read(cmake_root: &Path) -> Self {
        const PLACEHOLDERS: [&str; 8] =
            ["LANG", "CONFIG", "PackageName", "PROJECT-NAME", "FEATURE", "TYPE", "CMPNNNN", "MODE"];
        let mut documented = Self::default();
        for entry in std::fs::read_dir(cmake_root.join("Help/variable")).into_iter().flatten().flatten() {
            let file_name = entry.file_name();
            let Some(name) = file_name.to_str().and_then(|name| name.strip_suffix(".rst")) else { continue };
            let is_placeholder = |word: &&str| PLACEHOLDERS.contains(word) || word.contains('-');
            // The file names drop the brackets that tell a placeholder from a word; the title has them.
            let title = || std::fs::read_to_string(entry.path()).ok()?.lines().next().map(str::to_owned);
            match name.split('_').any(|word| is_placeholder(&word)).then(title).flatten() {
                Some(title) if title.contains('<') => {
                    let fixed: Vec<_> = title.trim().split(['<', '>']).step_by(2).collect();
                    // `<PackageName>_ROOT` and its like mean something only for a package that is sought.
                    documented.patterns.extend((!title.starts_with('<')).then(|| fixed.join("*")));
                }
                _ => drop(documented.names.insert(name.to_owned())),
            }
        }
        documented
    }

    pub fn contains(&self, name: &str) -> bool {
        if self.names.is_empty() {
            return name.starts_with("CMAKE_") || name == "BUILD_SHARED_LIBS";
        }
        // Most names are the project's own, which their first letters give away.
        let may_fit = |pattern: &&String| pattern.bytes().zip(name.bytes()).take(2).all(|(a, b)| a == b);
        self.names.contains(name) || self.patterns.iter().filter(may_fit).any(|pattern| fits(pattern, name))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_and_comments_mention_nothing() {
        let mut mentions = Mentions::default();
        let code = "if(A_B) # OLD\r\nmessage(\"set GONE to\n${C_D} #\")\nset(X_TOOL_${name}_BUILD \"E_F\")";
        mentions.add(code.as_bytes(), &Path::new("f").into());
        let line = |name| mentions.find(name).map(|at| at.line);
        assert_eq!(["A_B", "OLD", "GONE", "C_D", "E_F"].map(line), [Some(1), None, None, Some(3), Some(4)]);
        assert!(mentions.find_computed("X_TOOL_LINT_BUILD").is_some());
        assert!(mentions.find_computed("X_TOOL_BUILD").is_none());
    }
}

//! The words that a regular expression such as `^(A|B)$` tests for.

/// `None` unless the expression is a plain choice of words.
pub fn alternatives(pattern: &str) -> Option<Vec<String>> {
    let mut found = Vec::new();
    for branch in branches(pattern) {
        let branch = branch.trim_start_matches('^').trim_end_matches('$');
        match branch.split_once('(') {
            None => found.push(literal(branch)?),
            Some((head, rest)) => {
                let (group, tail) = rest.split_once(')')?;
                let (head, rest) = (literal(head)?, tail.strip_prefix('?'));
                let tail = literal(rest.unwrap_or(tail))?;
                found.extend(rest.map(|_| format!("{head}{tail}")));
                for word in group.split('|') {
                    let word = literal(word.trim_start_matches('^').trim_end_matches('$'))?;
                    found.push(format!("{head}{word}{tail}"));
                }
            }
        }
    }
    found.retain(|word| !word.is_empty());
    // One unanchored word is a search for a part, not a choice.
    (found.len() > 1 || (pattern.starts_with('^') && pattern.ends_with('$'))).then_some(found)
}

fn branches(pattern: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    pattern.split(move |c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == '|' && depth == 0
    })
}

fn literal(text: &str) -> Option<String> {
    let mut word = String::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => word.push(chars.next()?),
            c if c.is_alphanumeric() || matches!(c, '_' | '-') => word.push(c),
            _ => return None,
        }
    }
    Some(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_choices_have_alternatives() {
        assert_eq!(alternatives("^(Source|Prebuilt)$").unwrap(), ["Source", "Prebuilt"]);
        assert_eq!(alternatives(r"^c\+\+(17|20)$|^none$").unwrap(), ["c++17", "c++20", "none"]);
        assert_eq!(alternatives("Leak(Deep)?").unwrap(), ["Leak", "LeakDeep"]);
        for pattern in ["Clang", "^[0-9]+$", "^(a|b)*$", "((a|b)|c)", "a|b("] {
            assert_eq!(alternatives(pattern), None, "{pattern}");
        }
    }
}

//! Reading option names and values as words, and putting lists into words.

use std::fmt::Display;

use crate::model::Value;
use crate::model::text::nearest;

/// The words of a name, which underscores separate.
pub fn words(name: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    name.split('_').filter(|word| !word.is_empty())
}

/// The first `count` words of a name that has more than that.
pub fn prefix(name: &str, count: usize) -> Option<&str> {
    let mut ends = name.match_indices('_').map(|(index, _)| index);
    let mut seen = 0;
    let end = ends.find(|&index| {
        seen += usize::from(index > 0 && !name[..index].ends_with('_'));
        seen == count
    })?;
    words(&name[end..]).next().map(|_| &name[..end])
}

/// Text as it appears in a variable's name: in upper case, with underscores between words.
pub fn as_name(text: &[u8]) -> String {
    text.iter()
        .map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() as char } else { '_' })
        .collect()
}

/// Whether `text` has the words of `part` in a row, whatever their case and separators.
pub fn has_words(text: &[u8], part: &[u8]) -> bool {
    !part.is_empty() && format!("_{}_", as_name(text)).contains(&format!("_{}_", as_name(part)))
}

/// The runs of characters in a text that could be variable names.
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The name that was probably meant. Long names are alike just by sharing words, so the words
/// that differ must be close too, unless they are only missing or extra.
pub fn nearest_name<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let meant = nearest(name, candidates)?;
    let apart = |name: &str, other: &str| {
        let own = words(name).filter(|word| !words(other).any(|it| it.eq_ignore_ascii_case(word)));
        own.collect::<String>().to_lowercase()
    };
    let (a, b) = (apart(name, meant), apart(meant, name));
    let is_close =
        a.is_empty() || b.is_empty() || strsim::osa_distance(&a, &b) <= a.len().max(b.len()).div_ceil(3);
    is_close.then_some(meant)
}

/// Whether two values mean the same: equal, or two spellings of one boolean.
pub fn same_value(a: &Value, b: &Value) -> bool {
    a == b || (a.as_bool().is_some() && a.as_bool() == b.as_bool())
}

/// A value for use in a sentence.
pub fn spelled(value: &Value) -> String {
    if value.is_empty() { "empty".into() } else { value.to_string() }
}

/// `a, b, c and 4 more`.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T>, limit: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(limit).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The items in their order, each once.
pub fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = rustc_hash::FxHashSet::default();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefixes_are_whole_words() {
        assert_eq!(prefix("A_OPTION__B_MODE", 2), Some("A_OPTION"));
        assert_eq!(prefix("A_OPTION__B_MODE", 3), Some("A_OPTION__B"));
        assert_eq!(prefix("_A_B", 1), Some("_A"));
        assert_eq!(prefix("A_B_", 2), None);
    }

    #[test]
    fn shared_words_alone_make_no_misspelling() {
        let names = ["SUITE_ENABLE_WARNINGS", "SUITE_ENABLE_ASSERTIONS"];
        assert_eq!(nearest_name("SUITE_ENABLE_ASERTION", names), Some("SUITE_ENABLE_ASSERTIONS"));
        assert_eq!(nearest_name("SUITE_ENABLE_TERMINFO", names), None);
    }

    #[test]
    fn items_are_found_in_names() {
        assert!(has_words(b"X_TOOL_LINT_EXTRA_BUILD", b"lint-extra"));
        assert!(!has_words(b"X_TOOL_LINTER_BUILD", b"lint"));
    }
}

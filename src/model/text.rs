//! Helpers for text that people read or type.

use std::borrow::Cow;

/// Makes text safe for a terminal by spelling out control characters. Line breaks are among them.
pub fn printable(text: &str) -> Cow<'_, str> {
    // Direction overrides can reorder the rest of a line, so they count as controls.
    let unsafe_char =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(unsafe_char) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if unsafe_char(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    Cow::Owned(safe)
}

/// The candidate that `word` is most likely a misspelling of, if any is close enough.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let folded = word.to_lowercase();
    let limit = folded.len().div_ceil(3).min(6);
    candidates
        .into_iter()
        .filter(|candidate| *candidate != word && candidate.len().abs_diff(word.len()) <= limit)
        .map(|candidate| (strsim::osa_distance(&folded, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= limit)
        .min()
        .map(|(_, candidate)| candidate)
}

/// A number with its noun: `1 target`, `3 targets`.
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) if !stem.ends_with(['a', 'e', 'o']) => format!("{number} {stem}ies"),
        _ => format!("{number} {noun}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\né"), "a\\u{1b}[2J\\né");
    }

    #[test]
    fn only_close_words_are_suggested() {
        let drivers = ["Vulkan", "VMLA", "Metal"];
        assert_eq!(nearest("vulkn", drivers), Some("Vulkan"));
        assert_eq!(nearest("cuda", drivers), None);
    }

    #[test]
    fn nouns_agree_with_their_number() {
        assert_eq!(
            [count(1, "entry"), count(2, "entry"), count(0, "key")],
            ["1 entry", "2 entries", "0 keys"]
        );
    }
}

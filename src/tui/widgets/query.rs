//! Fuzzy search: every word of a query must match, and names count for more than other text.

use std::cmp::Reverse;

use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;

/// The text of one row, folded once so that each key press only has to scan it.
#[derive(Clone, Debug, Default)]
pub struct Haystack {
    name: String,
    rest: String,
}

impl Haystack {
    pub fn new(name: &str, rest: &str) -> Self {
        Self { name: name.to_lowercase(), rest: rest.to_lowercase() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Query(Vec<String>);

impl Query {
    pub fn new(text: &str) -> Self {
        Self(text.split_whitespace().map(str::to_lowercase).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// The positions of the rows that match, best first; all in their order if the query is empty.
    pub fn search<'a>(&self, rows: impl IntoIterator<Item = &'a Haystack>) -> Vec<usize> {
        let rows: Vec<_> = rows.into_iter().collect();
        if self.is_empty() {
            return (0..rows.len()).collect();
        }
        let ranked = rows.iter().enumerate().filter_map(|(index, row)| {
            let rank = self.words().map(|word| rank(word, row)).sum::<Option<usize>>()?;
            Some((rank, row.name.len(), index))
        });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_unstable();
        // Scattered letters are a last resort: beside whole words they are noise.
        if ranked.first().is_some_and(|(best, ..)| *best < SCATTERED) {
            ranked.retain(|(rank, ..)| *rank < SCATTERED);
        }
        let leading = ranked.len().min(MOST_SCORED);
        let matcher = SkimMatcherV2::default().respect_case();
        ranked[..leading].sort_by_cached_key(|&(rank, length, index)| {
            let row = rows[index];
            let rest = &row.rest[..row.rest.floor_char_boundary(LONGEST_SCORED)];
            let score =
                |word| matcher.fuzzy_match(&row.name, word).or_else(|| matcher.fuzzy_match(rest, word));
            (rank, Reverse(self.words().filter_map(score).sum::<i64>()), length)
        });
        ranked.into_iter().map(|(.., index)| index).collect()
    }
}

/// Scoring costs microseconds a row, so a cheap rank picks the rows that are worth it.
const MOST_SCORED: usize = 400;
const LONGEST_SCORED: usize = 200;
const SCATTERED: usize = 100;

/// Lower is better; `None` if the word does not match.
fn rank(word: &str, row: &Haystack) -> Option<usize> {
    let name = row.name.as_bytes();
    let inside = |at: Option<usize>| {
        usize::from(at.and_then(|at| name.get(at)).is_some_and(u8::is_ascii_alphanumeric))
    };
    if row.name.contains(word) {
        let places = row.name.match_indices(word);
        let cut_words = places.map(|(at, _)| 2 * inside(at.checked_sub(1)) + inside(Some(at + word.len())));
        return Some(if row.name == word { 0 } else { 1 + cut_words.min()? });
    }
    let has_letters = |text: &str| {
        let mut letters = text.bytes();
        word.bytes().all(|wanted| letters.any(|letter| letter == wanted))
    };
    match () {
        _ if row.rest.contains(word) => Some(10),
        _ if has_letters(&row.name) => Some(SCATTERED),
        // Any sentence has the letters of a short word, so there they must be within one word.
        _ => row.rest.split(' ').any(has_letters).then_some(2 * SCATTERED),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_beat_help_and_scattered_letters_come_last() {
        let rows =
            [("APP_TESTS_EXTRA", ""), ("APP_DOCS", "Skips the tests"), ("APP_TESTS", ""), ("THE_STATS", "")];
        let rows = rows.map(|(name, help)| Haystack::new(name, help));
        assert_eq!(Query::new("Tests").search(&rows), [2, 0, 1]);
        assert_eq!(Query::new("extra app").search(&rows), [0]);
        assert_eq!(Query::new("apdoc").search(&rows), [1]);
    }
}

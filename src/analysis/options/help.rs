//! Reads an option's choices from its help text.

use super::words::distinct;

const CUES: [&str; 16] = [
    "one of",
    "one or more of",
    "any of",
    "options are",
    "values are",
    "choices are",
    "options:",
    "values:",
    "choices:",
    "can be",
    "may be specified as",
    "must be",
    "either",
    "supported:",
    "choose from",
    "select from",
];

pub fn says_list(help: &str) -> bool {
    let help = help.to_lowercase();
    let about_list =
        ["semicolon", "semi-colon", "list of", ";-list", "; separated", ";-separated", "one or more"];
    let other_separator = ["comma", "space-", "space sep", "space delim", "colon-separated"];
    let semicolons = help.contains("semi");
    about_list.iter().any(|cue| help.contains(cue))
        && (semicolons || !other_separator.iter().any(|cue| help.contains(cue)))
}

/// The values that the text enumerates. Examples are no enumeration.
pub fn choices(help: &str) -> Vec<&str> {
    let lower = help.to_ascii_lowercase();
    if ["e.g.", "for example", "such as", "etc", "..."].iter().any(|cue| lower.contains(cue)) {
        return Vec::new();
    }
    let joined = |separator: char| {
        let runs = help.split([' ', '(', ')', '[', ']', '{', '}', '"', '\'', ',', '\n']);
        let runs = runs.map(move |run| run.trim_end_matches('.').split(separator).collect::<Vec<_>>());
        runs.filter(|items| items.len() > 1 && items.iter().all(|item| is_word(item))).flatten()
    };
    let mut found: Vec<_> = joined(';').chain(joined('|')).collect();
    let slashed = |remark: &&str| remark.split('/').count() > 2 && remark.split('/').all(is_word);
    found.extend(
        help.split(['(', ')']).skip(1).step_by(2).filter(slashed).flat_map(|remark| remark.split('/')),
    );
    if found.is_empty() {
        let starts = CUES.iter().filter_map(|cue| Some(lower.find(cue)? + cue.len()));
        found = starts.map(|start| enumeration(&help[start..])).max_by_key(Vec::len).unwrap_or_default();
    }
    if found.len() < 2 { Vec::new() } else { distinct(found) }
}

/// The words of `A (remark), 'b' or C.`; nothing if the text goes on as prose.
fn enumeration(text: &str) -> Vec<&str> {
    let text = text.trim_start_matches([':', ' ', '(', '[', '{']);
    let sentence = text.split(". ").next().unwrap_or(text);
    let without_remarks = sentence.split(['(', ')']).step_by(2);
    let (mut found, mut separated, mut spaced) = (Vec::new(), true, false);
    for token in without_remarks.flat_map(|part| part.split_inclusive([' ', ',', '/', '|', '\n'])) {
        let word = token.trim_matches([' ', ',', '/', '|', '\n', '"', '\'', '`', '.', ']', '}']);
        let conjunction = matches!(word, "or" | "and");
        if !word.is_empty() && !conjunction {
            let capital = word.starts_with(|c: char| !c.is_lowercase());
            if !is_word(word) || (!separated && !capital) {
                // Prose may follow a list, but two words of prose are not one.
                let prose = found.last().is_some_and(|last: &&str| last.starts_with(char::is_lowercase));
                return if prose || spaced { Vec::new() } else { found };
            }
            spaced |= !separated;
            found.push(word);
            separated = false;
        }
        separated |= conjunction || token.ends_with([',', '/', '|']);
    }
    found.retain(|word| *word != "empty");
    found
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-+.".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn enumerations_are_read() {
        assert_eq!(choices("One of OWN (default), NONE, SYSTEM"), ["OWN", "NONE", "SYSTEM"]);
        assert_eq!(choices("Parts to build (a;b-c;d), or \"all\"."), ["a", "b-c", "d"]);
        assert_eq!(choices("The type, options are: None Debug Release"), ["None", "Debug", "Release"]);
        assert_eq!(choices("Use it if found. Can be ON, OFF, or FORCE_ON"), ["ON", "OFF", "FORCE_ON"]);
        assert_eq!(choices("May be specified as Thin or Full to use a kind"), ["Thin", "Full"]);
        assert_eq!(choices("Checks (auto/off/all)"), ["auto", "off", "all"]);
        assert_eq!(choices("The allocator [libc|pool]"), ["libc", "pool"]);
    }

    #[test]
    fn prose_and_examples_are_not() {
        for help in
            ["Can be used to pick a linker", "One of the tools, or none of them", "Chips, e.g. a;b", ""]
        {
            assert_eq!(choices(help), [""; 0], "{help}");
        }
    }
}

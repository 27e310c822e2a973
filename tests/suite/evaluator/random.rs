//! Seeded random programs, each run by the evaluator and by CMake.

use fastrand::Rng;

use super::assert_code;

fn pick<'w>(random: &mut Rng, words: &[&'w str]) -> &'w str {
    words[random.usize(..words.len())]
}

fn text(random: &mut Rng, pieces: &[&str], most: usize) -> String {
    (0..random.usize(..=most)).map(|_| pick(random, pieces)).collect()
}

fn program(seed: u64, lines: usize, mut line: impl FnMut(&mut Rng) -> String) -> String {
    let mut random = Rng::with_seed(seed);
    (0..lines).map(|_| line(&mut random) + "\n").collect()
}

fn condition(random: &mut Rng, depth: u32) -> String {
    const WORDS: &[&str] = &[
        "on",
        "off",
        "word",
        "list",
        "empty",
        "unset",
        "\"on\"",
        "\"\"",
        "0",
        "1",
        "2.0",
        "0x0",
        "00",
        "1e1",
        "yes",
        "N",
        "x-NOTFOUND",
        "notfound",
        "${word}",
        "\"${list}\"",
        "1.10",
        "1.9.0",
        "a",
    ];
    const BINARY: &[&str] = &[
        "STREQUAL",
        "STRLESS",
        "EQUAL",
        "LESS",
        "GREATER_EQUAL",
        "VERSION_LESS",
        "VERSION_EQUAL",
        "IN_LIST",
        "PATH_EQUAL",
    ];
    match random.u8(..if depth == 0 { 3 } else { 7 }) {
        0 => pick(random, WORDS).into(),
        1 => format!("{} {} {}", pick(random, WORDS), pick(random, BINARY), pick(random, WORDS)),
        2 => {
            format!("{} {}", pick(random, &["DEFINED", "NOT DEFINED", "NOT", "COMMAND"]), pick(random, WORDS))
        }
        3 => format!("NOT ({})", condition(random, depth - 1)),
        _ => format!(
            "{} {} {}",
            condition(random, depth - 1),
            pick(random, &["AND", "OR"]),
            condition(random, depth - 1)
        ),
    }
}

#[test]
fn conditions() {
    let tests = program(1, 600, |random| {
        let condition = condition(random, 3);
        format!("if({condition})\nmessage(STATUS [[yes {condition}]])\nendif()")
    });
    assert_code(&format!(
        "set(on ON)\nset(off OFF)\nset(word on)\nset(list a \"\" 1 on)\nset(empty \"\")\n{tests}"
    ));
}

#[test]
fn list_commands() {
    const ACTIONS: &[&str] = &[
        "APPEND l x \"\"",
        "PREPEND l y",
        "REMOVE_ITEM l a \"\"",
        "REMOVE_DUPLICATES l",
        "REVERSE l",
        "SORT l",
        "POP_FRONT l out",
        "POP_BACK l out out2",
        "LENGTH l out",
        "FIND l b out",
        "FIND l \"\" out",
        "JOIN l + out",
        "INSERT l 0 z",
        "FILTER l EXCLUDE REGEX ^a",
        "SUBLIST l 0 2 out",
        "TRANSFORM l PREPEND p",
    ];
    assert_code(&program(2, 500, |random| {
        let (list, action) = (text(random, &["a", "b", ";", ";", "[", "]", "\\;"], 7), pick(random, ACTIONS));
        format!(
            "set(l \"{list}\")\nset(out)\nlist({action})\nmessage(STATUS [==[{list} {action}]==])\nshow(l out)"
        )
    }));
}

#[test]
fn regular_expressions() {
    const PIECES: &[&str] =
        &["a", "b+", "[ab]", "[^a]", ".", "(a|bc)", "(b)?c", "a*b", "[a-c-]", "\\.", "(c|a)+", "{"];
    assert_code(&program(3, 400, |random| {
        let (start, end) = (pick(random, &["", "", "^"]), pick(random, &["", "", "$"]));
        let pattern = format!("[==[{start}({}){}{end}]==]", pick(random, PIECES), text(random, PIECES, 2));
        let subject = text(random, &["a", "b", "c", ".", "-", "{", "bc"], 8);
        format!(
            "string(REGEX MATCHALL {pattern} all \"{subject}\")\nstring(REGEX REPLACE {pattern} <\\\\1> new \"{subject}\")\n\
             if(\"{subject}\" MATCHES {pattern})\nendif()\nmessage(STATUS {pattern} \" {subject}\")\n\
             show(all new CMAKE_MATCH_0 CMAKE_MATCH_1 CMAKE_MATCH_2 CMAKE_MATCH_COUNT)"
        )
    }));
}

#[test]
fn paths() {
    const ACTIONS: &[&str] = &[
        "cmake_path(SET out \"${p}\")",
        "cmake_path(REPLACE_FILENAME p \"${q}\" OUTPUT_VARIABLE out)",
        "cmake_path(ABSOLUTE_PATH p BASE_DIRECTORY \"${q}\" OUTPUT_VARIABLE out)",
        "cmake_path(APPEND_STRING p \"${q}\" OUTPUT_VARIABLE out)",
        "cmake_path(GET p FILENAME out)",
        "cmake_path(GET p EXTENSION out)",
        "cmake_path(GET p STEM LAST_ONLY out)",
        "cmake_path(GET p PARENT_PATH out)",
        "cmake_path(GET p RELATIVE_PART out)",
        "cmake_path(HAS_STEM p out)",
        "cmake_path(NORMAL_PATH p OUTPUT_VARIABLE out)",
        "cmake_path(APPEND p \"${q}\" OUTPUT_VARIABLE out)",
        "cmake_path(RELATIVE_PATH p BASE_DIRECTORY \"${q}\" OUTPUT_VARIABLE out)",
        "cmake_path(IS_PREFIX p \"${q}\" out)",
        "cmake_path(REPLACE_EXTENSION p x OUTPUT_VARIABLE out)",
        "cmake_path(REMOVE_FILENAME p OUTPUT_VARIABLE out)",
        "get_filename_component(out \"${p}\" DIRECTORY)",
        "get_filename_component(out \"${p}\" NAME_WE)",
        "get_filename_component(out \"${p}\" LAST_EXT)",
        "get_filename_component(out \"${p}\" ABSOLUTE BASE_DIR /x/y)",
    ];
    assert_code(&program(4, 600, |random| {
        let [p, q] = [(); 2].map(|()| {
            pick(random, &["", "/"]).to_owned()
                + pick(random, &["a", ".", "b.c.d"])
                + &text(random, &["/a", "/..", "/.", "/.b", "/c.d", "/"], 3)
        });
        let action = pick(random, ACTIONS);
        format!(
            "set(p \"{p}\")\nset(q \"{q}\")\n{action}\nmessage(STATUS [[{p} {q} {action}]] \" ${{out}}\")"
        )
    }));
}

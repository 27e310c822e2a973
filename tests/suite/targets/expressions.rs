//! Generator expressions, against real CMake.

use std::collections::BTreeSet;

use cmtune::model::Verdict;
use fastrand::Rng;

use crate::support::*;

const HEADER: &str = "cmake_minimum_required(VERSION 3.20)
project(expressions NONE)
enable_testing()
add_library(props INTERFACE)
add_library(ns::props ALIAS props)
set_target_properties(props PROPERTIES PLAIN \"x;y\" NESTED \"$<UPPER_CASE:inner>\" OWN \"$<TARGET_PROPERTY:PLAIN>\")
";

/// A line that makes an expression's value, with its items in order, a link of a target of its own.
fn as_link(index: usize, expression: &str) -> String {
    format!(
        "add_library(t{index} INTERFACE)\ntarget_link_libraries(t{index} INTERFACE [===[-v$<JOIN:{expression},|>.]===])\n"
    )
}

fn as_test(index: usize, expression: &str) -> String {
    format!("add_test(NAME t{index} COMMAND run [===[{expression}]===])\n")
}

/// Asserts that each release rejects the expressions that it is predicted to, and gives the others
/// the predicted values. Returns how many the newer release accepts.
fn assert_expressions(expressions: &[String]) -> usize {
    let mut accepted = 0;
    for cmake in cmakes() {
        let lines = |line: fn(usize, &str) -> String, rejected: &BTreeSet<usize>| {
            let kept = expressions.iter().enumerate().filter(|(index, _)| !rejected.contains(index));
            HEADER.to_owned() + &kept.map(|(index, expression)| line(index, expression)).collect::<String>()
        };
        let project = Project::with(cmake, &lines(as_test, &BTreeSet::new()));
        let [predicted, real] =
            [&*project.predict(&[]).outcome, &project.run(&["-DCMAKE_BUILD_TYPE="])].map(|outcome| {
                assert_eq!(outcome.unknowns, []);
                let places = outcome.errors().filter_map(|error| error.backtrace.innermost());
                places.map(|at| at.line as usize - HEADER.lines().count() - 1).collect::<BTreeSet<_>>()
            });
        let disputed: Vec<_> = predicted
            .symmetric_difference(&real)
            .map(|&index| (&expressions[index], real.contains(&index)))
            .collect();
        assert!(disputed.is_empty(), "CMake {}, with whether it rejects them: {disputed:#?}", cmake.version);
        project.write("CMakeLists.txt", lines(as_link, &real));
        assert_eq!(project.assert_step(&["-DCMAKE_BUILD_TYPE=Debug"]).outcome.result, Verdict::Ok);
        accepted = expressions.len() - real.len();
    }
    accepted
}

#[test]
fn chosen_expressions_agree_with_cmake() {
    let expressions = "
        $<0:$<NOSUCH>> $<1:a,b:c> $<2:a> $<> $<:> $<1> $<0> $<NOSUCH:a> $<$<1:1>:a> $<BOOL:> $<BOOL:a,b> $<BOOL:x-NOTFOUND>
        $<AND:0,$<NOSUCH>> $<OR:1,x> $<OR:0,x> $<IF:1,a,$<NOSUCH>> $<IF:0,$<NOSUCH>,b> $<IF:x,a,b> $<IF:1,a>
        $<EQUAL:0x10,16> $<EQUAL:010,8> $<EQUAL:-0b11,-3> $<EQUAL:+2,2> $<EQUAL:1.0,1> $<EQUAL:,0> $<EQUAL:09,9>
        $<VERSION_LESS:1.2,1.10> $<VERSION_EQUAL:1.0,1> $<VERSION_GREATER_EQUAL:2,2.0.1> $<STRLESS:a,b> $<STRGREATER_EQUAL:a,a>
        $<IN_LIST:,a;;b> $<IN_LIST:,> $<REMOVE_DUPLICATES:b;a;;b;> $<FILTER:ab;b;ca,INCLUDE,a$> $<FILTER:a,KEEP,a> $<FILTER:a,INCLUDE,(>
        $<JOIN:a;;b,-,-> $<JOIN:a> $<LOWER_CASE:A,B> $<MAKE_C_IDENTIFIER:1a-b> $<COMMA> $<COMMA:> $<SEMICOLON> $<SHELL_PATH:/a;/b> $<SHELL_PATH:a>
        $<CONFIG> $<CONFIG:debug> $<CONFIG:Release,Debug> $<CONFIG:> $<CONFIG:a-b> $<CONFIGURATION> $<PLATFORM_ID:Darwin,Linux> $<PLATFORM_ID>
        $<BUILD_INTERFACE:a> $<INSTALL_INTERFACE:a> $<BUILD_LOCAL_INTERFACE:a> $<INSTALL_PREFIX> $<TARGET_NAME:a> $<TARGET_NAME:$<1:a>>
        $<TARGET_EXISTS:ns::props> $<TARGET_EXISTS:none> $<TARGET_EXISTS:> $<TARGET_EXISTS:a/b> $<MAKE_C_IDENTIFIER:$<TARGET_NAME_IF_EXISTS:ns::props>>
        $<TARGET_PROPERTY:props,PLAIN> $<TARGET_PROPERTY:ns::props,NAME> $<TARGET_PROPERTY:ns::props,ALIASED_TARGET> $<TARGET_PROPERTY:props,TYPE>
        $<TARGET_PROPERTY:ns::props,ALIAS_GLOBAL> $<TARGET_PROPERTY:props,UNSET> $<TARGET_PROPERTY:none,A> $<TARGET_PROPERTY:props,> $<TARGET_PROPERTY:props,a-b>
        $<GENEX_EVAL:$<TARGET_PROPERTY:props,NESTED>> $<TARGET_GENEX_EVAL:props,$<TARGET_PROPERTY:props,OWN>> $<TARGET_GENEX_EVAL:none,a>
        $<TARGET_FILE:props> $<TARGET_FILE:none> $<TARGET_OBJECTS:props> $<TARGET_OBJECTS:none> $<C_COMPILER_ID> $<COMPILE_LANGUAGE:C> $<LINK_LANGUAGE:C>
        $<LINK_ONLY:a> $<LINK_LIBRARY:WHOLE_ARCHIVE,a> $<HOST_LINK:a> $<TARGET_POLICY:CMP0099> $<TARGET_PROPERTY:NAME>
        $<LIST:LENGTH,a;;b> $<LIST:GET,a;b;c,-1,0> $<LIST:GET,a,1> $<LIST:GET,,0> $<LIST:SUBLIST,a;b;c,1,-1> $<LIST:SUBLIST,a;b,5,1> $<LIST:FIND,a;b,c>
        $<LIST:JOIN,a;;b,+> $<LIST:APPEND,,a,b> $<LIST:PREPEND,a,b,c> $<LIST:INSERT,a;b,-1,x> $<LIST:INSERT,a;b,2,x> $<LIST:INSERT,a,5,x> $<LIST:POP_BACK,a;b>
        $<LIST:POP_FRONT,> $<LIST:REMOVE_ITEM,a;b;a;c,a;c> $<LIST:REMOVE_AT,a;b;c,0,-1> $<LIST:REVERSE,a;b> $<LIST:SORT,b10;B2;a,COMPARE:NATURAL,CASE:INSENSITIVE>
        $<LIST:TRANSFORM,a;b,PREPEND,-I> $<LIST:TRANSFORM,ab;cb,REPLACE,(.)b,\\1x> $<LIST:FILTER,a;b,EXCLUDE,a> $<LIST:NOSUCH,a> $<LIST:LENGTH>
        $<PATH:GET_FILENAME,/a/b.c.d> $<PATH:GET_EXTENSION,LAST_ONLY,/a/b.c.d> $<PATH:GET_STEM,/a/b.c.d> $<PATH:GET_PARENT_PATH,/a/b/> $<PATH:HAS_EXTENSION,.a>
        $<PATH:IS_PREFIX,NORMALIZE,/a/./b,/a/b/c> $<PATH:APPEND,/a,b,c> $<PATH:NORMAL_PATH,a/../b/./c> $<PATH:RELATIVE_PATH,/a/b,/a/c> $<PATH:IS_ABSOLUTE,a>
        $<PATH:ABSOLUTE_PATH,NORMALIZE,../x,/a/b> $<PATH:REPLACE_EXTENSION,a.b.c,d> $<PATH:REMOVE_FILENAME,a/b> $<PATH_EQUAL:a//b,a/b>";
    assert!(assert_expressions(&expressions.split_whitespace().map(String::from).collect::<Vec<_>>()) > 70);
}

/// Mostly well-formed, with now and then a part of the wrong kind.
fn random_expression(random: &mut Rng, condition: bool, depth: u32) -> String {
    let condition = condition != (random.u8(..40) == 0);
    // `?` stands for a condition and `%` for any text.
    let forms: &[&str] = match (condition, depth) {
        (true, 0) => &["0", "1"],
        (false, 0) => &[
            "",
            "a",
            "B",
            "a;b",
            "1",
            "2.10",
            "OFF",
            "x;;a",
            "props",
            "a:b",
            "$",
            "$<COMMA>",
            "$<SEMICOLON>",
        ],
        (true, _) => &[
            "$<NOT:?>",
            "$<AND:?,?>",
            "$<OR:?,?,?>",
            "$<BOOL:%>",
            "$<STREQUAL:%,%>",
            "$<IN_LIST:%,%>",
            "$<VERSION_LESS:%,%>",
            "$<IF:?,?,?>",
        ],
        (false, _) => &[
            "$<?:%>",
            "$<?:%,%>",
            "$<IF:?,%,%>",
            "%%",
            "%;%",
            "$<JOIN:%,%>",
            "$<UPPER_CASE:%>",
            "$<REMOVE_DUPLICATES:%>",
            "$<GENEX_EVAL:%>",
            "$<FILTER:%,EXCLUDE,^a>",
            "$<MAKE_C_IDENTIFIER:%>",
            "$<BUILD_INTERFACE:%>",
            "$<TARGET_PROPERTY:props,PLAIN>",
        ],
    };
    let form = forms[random.usize(..forms.len())];
    let part = |symbol| match symbol {
        '?' | '%' => {
            let depth = random.u32(..depth);
            random_expression(random, symbol == '?', depth)
        }
        other => other.to_string(),
    };
    form.chars().map(part).collect()
}

#[test]
fn random_expressions_agree_with_cmake() {
    let mut random = Rng::with_seed(11);
    let expressions: Vec<_> = (0..400).map(|_| random_expression(&mut random, false, 4)).collect();
    assert!((200..400).contains(&assert_expressions(&expressions)));
}

#[test]
fn runaway_expressions_end_with_their_line() {
    let nested = "$<1:".repeat(100_000) + &">".repeat(100_000);
    let doubling: String = (0..40).map(|level| {
        let below = format!("$<GENEX_EVAL:$<TARGET_PROPERTY:props,P{}>>", level + 1);
        format!("set_property(TARGET props PROPERTY P{level} \"$<JOIN:a$<SEMICOLON>b$<SEMICOLON>c,{below}>\")\n")
    }).collect();
    let project = Project::new("");
    for (setup, expression) in [("", &*nested), (&doubling, "$<GENEX_EVAL:$<TARGET_PROPERTY:props,P0>>")] {
        project.write("CMakeLists.txt", format!("{HEADER}{}{setup}", as_test(0, expression)));
        let outcome = project.predict(&[]).outcome;
        assert_eq!(outcome.result, Verdict::Unknown);
        assert!(outcome.unknowns[0].reason.contains("limit"), "{:?}", outcome.unknowns);
        assert_eq!(outcome.unknowns[0].at.as_ref().map(|at| at.line), Some(7));
    }
}

#[test]
fn a_list_gathered_over_every_path_of_a_graph_takes_linear_time() {
    let gathered = |levels: usize| {
        let mut text = HEADER.to_owned();
        for level in 0..levels {
            let below = format!("$<GENEX_EVAL:$<TARGET_PROPERTY:props,P{}>>", level + 1);
            // One level glues text to a nested list, which makes new items.
            let glued = if level == 1 { format!(";x{below}y") } else { String::new() };
            text += &format!(
                "set_property(TARGET props PROPERTY P{level} \"a{level};{below};b{level};{below}{glued}\")\n"
            );
        }
        text + &as_link(0, "$<REMOVE_DUPLICATES:$<GENEX_EVAL:$<TARGET_PROPERTY:props,P0>>>")
    };
    let project = Project::new(&gathered(6));
    project.assert_step(&[]);
    project.write("CMakeLists.txt", gathered(60).replace(";x$<GENEX_EVAL:$<TARGET_PROPERTY:props,P2>>y", ""));
    assert_eq!(project.predict(&[]).outcome.result, Verdict::Ok);
}

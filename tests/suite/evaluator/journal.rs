//! An evaluation that reuses recorded directories gives exactly what a full one gives.

use std::fmt::Write;

use cmtune::eval::host::Settings;
use cmtune::eval::{Evaluator, Prediction};
use cmtune::model::{Cancel, Request, Verdict};
use fastrand::Rng;

use crate::support::*;

const OPTIONS: usize = 8;

/// Ways for directories to affect each other, by the state that they go through. `#` becomes a small number
/// and `%` another, `@` a number of the statement's own, and `&` that of its directory. What is read is printed.
const STATEMENTS: [&[&str]; 8] = [
    &[
        "set(v# a@)",
        "set(v# ${P_#})",
        "set(v# ${v%})",
        "unset(v#)",
        "list(APPEND v# ${v%} b)",
        "set(v# c@ PARENT_SCOPE)",
        "set(v# ${v#} d PARENT_SCOPE)",
        "unset(v# PARENT_SCOPE)",
        "give(v# e@)",
        "message(STATUS \"${v#}\")",
        "message(STATUS \"${IN_#}\")",
        "set(IN_# f)",
        "string(CONCAT n odd - #)\nset(${n} g@)",
        "string(CONCAT n odd - #)\nif(${n})\nmessage(STATUS odd)\nendif()",
        "string(REGEX MATCH \"(.)(#?)\" m \"${v#}@\")",
        "message(STATUS \"${CMAKE_MATCH_1} ${CMAKE_MATCH_2} ${CMAKE_MATCH_COUNT}\")",
        "foreach(v# a b)\nendforeach()",
        "set(CMAKE_FOLDER f#)",
        "file(GENERATE OUTPUT g@ CONTENT \"${v#}\")",
    ],
    &[
        "set(C_# h@ CACHE STRING \"\")",
        "set(C_# \"${v%}\" CACHE STRING \"\" FORCE)",
        "set(C_# i% CACHE INTERNAL \"\")",
        "set(C_# j%)",
        "unset(C_# CACHE)",
        "mark_as_advanced(C_#)",
        "option(C_# \"\" ON)",
        "set(P_# ON)",
        "message(STATUS \"${C_#} $CACHE{C_%}\")",
        "if(C_# STREQUAL k%)\nendif()",
        "choose(${C_#})",
        "foreach(i ${C_#})\nset(by_${i} 1)\nendforeach()",
        "cmake_dependent_option(D_# \"\" ON \"P_%\" OFF)\nmessage(STATUS ${D_#})",
        "if(NOT C_#)\nset(C_# l@ CACHE STRING \"\")\nendif()",
        "get_cmake_property(r CACHE_VARIABLES)\nlist(LENGTH r r)\nmessage(STATUS ${r})",
    ],
    &[
        "if(NOT TARGET t#)\nadd_library(t# INTERFACE)\nendif()",
        "if(NOT TARGET t#)\nadd_library(t# INTERFACE IMPORTED)\nendif()",
        "if(NOT TARGET t#)\nadd_library(t# INTERFACE IMPORTED GLOBAL)\nendif()",
        "add_library(own@ INTERFACE IMPORTED)\nadd_library(alias::own@ ALIAS own@)",
        "add_library(own@ INTERFACE)\nadd_library(alias::own@ ALIAS own@)\ntarget_link_libraries(own@ INTERFACE t#)",
        "add_custom_target(own@)\nif(TARGET t#)\nadd_dependencies(own@ t#)\nendif()",
        "if(TARGET t#)\nadd_library(alias@ ALIAS t#)\nendif()",
        "if(TARGET t#)\ntarget_link_libraries(t# INTERFACE m@)\nendif()",
        "if(TARGET t#)\nset_property(TARGET t# PROPERTY p% @)\nendif()",
        "if(TARGET t#)\nset_property(TARGET t# APPEND PROPERTY p% @)\nendif()",
        "if(TARGET t#)\nget_target_property(r t# p%)\nmessage(STATUS \"${r}\")\nendif()",
        "if(TARGET t#)\nget_target_property(r t# SOURCE_DIR)\nmessage(STATUS \"${r}\")\nendif()",
        "add_custom_target(own@)\nadd_dependencies(everything own@)",
        "add_library(own@ INTERFACE)\ninstall(TARGETS own@ EXPORT set#)\nexport(EXPORT set# FILE e@.cmake)",
        "add_custom_target(own@)\nif(TARGET group&)\nadd_dependencies(group& own@)\nendif()",
        "if(NOT TARGET group)\nadd_custom_target(group)\nendif()\nadd_custom_target(own@)\nadd_dependencies(group own@)",
        "string(CONCAT n odd - #)\nif(NOT TARGET ${n})\nadd_custom_target(${n})\nendif()",
        "add_custom_target(own@)\nget_target_property(r own@ FOLDER)\nmessage(STATUS ${r})",
    ],
    &[
        "set_property(GLOBAL PROPERTY g# @)",
        "set_property(GLOBAL APPEND PROPERTY g# @)",
        "set_property(GLOBAL APPEND PROPERTY g# ${P_%})",
        "get_property(r GLOBAL PROPERTY g#)\nmessage(STATUS \"${r}\")",
        "define_property(DIRECTORY PROPERTY g# INHERITED BRIEF_DOCS a FULL_DOCS b)",
        "set_property(DIRECTORY PROPERTY g# @)",
        "set_property(DIRECTORY ${CMAKE_SOURCE_DIR} APPEND PROPERTY g# @)",
        "get_directory_property(r g#)\nmessage(STATUS \"${r}\")",
        "add_compile_options(-o#)",
        "get_directory_property(r COMPILE_OPTIONS)\nmessage(STATUS \"${r}\")",
        "set_source_files_properties(${CMAKE_BINARY_DIR}/s# PROPERTIES GENERATED 1)",
        "get_source_file_property(r ${CMAKE_BINARY_DIR}/s# GENERATED)\nmessage(STATUS \"${r}\")",
    ],
    &[
        "file(WRITE ${CMAKE_BINARY_DIR}/out/f# @)",
        "file(WRITE ${CMAKE_SOURCE_DIR}/data/f# \"${v%}\")",
        "file(APPEND ${CMAKE_BINARY_DIR}/out/f# @)",
        "file(REMOVE ${CMAKE_BINARY_DIR}/out/f# ${CMAKE_SOURCE_DIR}/data/f%)",
        "file(REMOVE_RECURSE ${CMAKE_BINARY_DIR}/out/d#)",
        "file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/out/d#/d%)",
        "file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/out/d#/c CONTENT \"${P_%}\")",
        "show(${CMAKE_BINARY_DIR}/out/f#)",
        "show(${CMAKE_BINARY_DIR}/out/d#/c)",
        "show(${CMAKE_SOURCE_DIR}/data/f#)",
        "show(${CMAKE_BINARY_DIR}/link/f#)",
        "file(CREATE_LINK out ${CMAKE_BINARY_DIR}/link SYMBOLIC)",
        "file(GLOB_RECURSE r LIST_DIRECTORIES true ${CMAKE_BINARY_DIR}/out/*)\nmessage(STATUS \"${r}\")",
        "file(GLOB r ${CMAKE_SOURCE_DIR}/data/*)\nmessage(STATUS \"${r}\")",
    ],
    &[
        "function(f#)\nmessage(STATUS @)\nendfunction()",
        "macro(f#)\nset(v% @)\nendmacro()",
        "if(COMMAND f#)\nf#()\nendif()",
        "if(COMMAND _f#)\n_f#()\nendif()",
        "include(${CMAKE_SOURCE_DIR}/once#.cmake)",
        "cmake_policy(SET CMP0124 NEW)",
        "cmake_policy(GET CMP0124 r)\nmessage(STATUS \"${r}\")",
        "cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL message STATUS @)",
        "message(WARNING w@)",
        "message(CHECK_START c@)",
        "message(CHECK_PASS p@)",
        "project(inner# NONE)",
        "cmake_language(EVAL CODE \"function(f#)\nmessage(STATUS ${P_%})\nendfunction()\")",
    ],
    &[
        "set(ENV{E#} @)",
        "set(ENV{E#} \"$ENV{E%}+\")",
        "unset(ENV{E#})",
        "message(STATUS \"$ENV{E#}\")",
        "message(STATUS \"$ENV{E#}\")",
    ],
    &[
        "if(P_#)\nstring(RANDOM v%)\nendif()",
        "if(P_#)\nstring(RANDOM r)\nfile(WRITE ${CMAKE_BINARY_DIR}/out/f% ${r})\nendif()",
        "if(P_# AND P_%)\nmessage(SEND_ERROR e@)\nendif()",
        "if(P_#)\nreturn()\nendif()",
        "find_file(FOUND_# f# PATHS ${CMAKE_SOURCE_DIR}/data NO_DEFAULT_PATH)",
        "message(STATUS \"${FOUND_#}\")",
        "find_package(Own QUIET PATHS ${CMAKE_SOURCE_DIR}/data NO_DEFAULT_PATH)",
    ],
];

const PRELUDE: &str = "cmake_minimum_required(VERSION 3.20)
project(p NONE)
include(CMakeDependentOption)
add_custom_target(everything)
function(give name value)\nset(${name} ${value} PARENT_SCOPE)\nendfunction()
function(choose)\nif(C_0 STREQUAL a)\nelseif(ARGV0 STREQUAL b)\nendif()\nendfunction()
function(show file)\nif(EXISTS ${file})\nfile(READ ${file} text)\nmessage(STATUS \"${text}\")\nendif()\nendfunction()
function(enter directory)\nset(v0 ${ARGN})\nadd_subdirectory(${directory})\nmessage(STATUS \"${v1}\")\nendfunction()
macro(enter_all)\nforeach(each ${ARGN})\nadd_subdirectory(${each})\nendforeach()\nendmacro()
";

struct Author<'p> {
    project: &'p Project,
    random: Rng,
    /// With few kinds of statement in a project, they meet often and leave most directories reusable.
    statements: Vec<&'static str>,
    count: usize,
}

impl Author<'_> {
    fn option(&mut self) -> String {
        format!("P_{}", self.random.usize(..OPTIONS))
    }

    fn statement(&mut self, directory: usize) -> String {
        self.count += 1;
        let numbers = [self.random.usize(..5) / 2, self.random.usize(..2), self.count, directory];
        let template = self.statements[self.random.usize(..self.statements.len())].to_owned();
        "#%@&".chars().zip(numbers).fold(template, |text, (mark, it)| text.replace(mark, &it.to_string()))
    }

    fn subdirectory(&mut self, path: &str, depth: usize, parent: usize) -> String {
        self.count += 1;
        let (name, option) = (format!("d{}", self.count), self.option());
        let code = self.code(&format!("{path}{name}/"), depth + 1, parent);
        self.project.write(format!("{path}{name}/CMakeLists.txt"), code);
        let add = match self.random.usize(..5) {
            0 => format!("enter({name} ${{{option}}})"),
            1 => format!("set(some)\nif({option})\nlist(APPEND some)\nendif()\nenter_all({name} ${{some}})"),
            2 if depth > 0 => format!("subdirs({name})"),
            _ => format!("add_subdirectory({name})"),
        };
        let look =
            format!("\nget_directory_property(r DIRECTORY {name} DEFINITION v0)\nmessage(STATUS \"${{r}}\")");
        if depth == 0 { add + &look } else { add }
    }

    fn code(&mut self, path: &str, depth: usize, parent: usize) -> String {
        let own = self.count;
        let mut code = format!("add_custom_target(group{own})\n");
        for _ in 0..[12, 5, 3, 2][depth] {
            let step = match self.random.usize(..12) < [7, 4, 2, 0][depth] {
                true => self.subdirectory(path, depth, own),
                false => self.statement(parent),
            };
            match self.random.usize(..10) {
                0 => writeln!(code, "if({})\n{step}\nendif()", self.option()),
                1 => writeln!(code, "if(NOT {})\n{step}\nendif()", self.option()),
                2 => writeln!(code, "if({} OR NOT {})\n{step}\nendif()", self.option(), self.option()),
                _ => writeln!(code, "{step}"),
            }
            .unwrap();
        }
        code
    }
}

fn random_project(seed: u64) -> Project {
    let project = Project::new(
        "//- data/f0\n0\n//- data/OwnConfig.cmake\nfind_file(FOUND_0 f1 ${CMAKE_SOURCE_DIR}/data)",
    );
    for (number, scope) in ["", "GLOBAL", "DIRECTORY"].iter().enumerate() {
        project.write(format!("once{number}.cmake"), format!("include_guard({scope})\nmessage(STATUS once)"));
    }
    let mut random = Rng::with_seed(seed);
    let kinds = [seed as usize % STATEMENTS.len(), random.usize(..STATEMENTS.len())];
    let [often, seldom] = kinds.map(|kind| STATEMENTS[kind].iter().copied());
    let mut statements: Vec<_> = often.filter(|_| random.usize(..3) > 0).collect();
    statements.extend(random.choose_multiple(seldom, 3));
    let mut author = Author { project: &project, statements, random, count: 0 };
    let options: String = (0..OPTIONS).map(|number| format!("option(P_{number} \"\" OFF)\n")).collect();
    project.write("CMakeLists.txt", [PRELUDE, &options, &author.code("", 0, 0)].concat());
    project
}

fn request_with(project: &Project, options: u8) -> Request {
    let on = (0..OPTIONS).filter(|number| options >> number & 1 == 1);
    let definitions: Vec<_> = on.map(|number| format!("-DP_{number}=ON")).collect();
    project.request(&Vec::from_iter(definitions.iter().map(String::as_str)))
}

#[track_caller]
fn assert_same(reusing: &Evaluator, full: &Evaluator, request: &Request, context: &str) -> Prediction {
    let [again, anew] =
        [reusing, full].map(|it| it.predict(request, &Cancel::default(), &mut |_| {}).unwrap());
    let [ours, theirs] = [&again, &anew].map(|it| format!("{:?}", it.answer));
    let same = ours.bytes().zip(theirs.bytes()).take_while(|(a, b)| a == b).count();
    let [near, near_theirs] =
        [&ours, &theirs].map(|it| &it[same.saturating_sub(300)..it.len().min(same + 300)]);
    assert!(ours == theirs, "{context}:\n{near}\n\n{near_theirs}");
    assert_eq!(anew.reused_directories, 0);
    again
}

#[test]
fn reused_directories_change_no_answer() {
    let (mut reused, mut succeeded, cancel) = (0, 0, Cancel::default());
    let seeds = std::env::var("CMTUNE_TEST_SEEDS").map_or(64, |seeds| seeds.parse().unwrap());
    let probes = tempfile::tempdir().unwrap();
    for seed in 0..seeds {
        let (project, mut random) = (random_project(seed), Rng::with_seed(seed));
        if seed % 3 > 0 {
            project.configure(&[]);
        }
        let settings = Settings { cache_dir: Some(probes.path().into()), ..Settings::default() };
        let [reusing, full] = [(); 2].map(|()| Evaluator::new(project.cmake, settings.clone()));
        let mut options = 0;
        for step in 0..12 {
            if step % 6 == 0 {
                options = random.u8(..) & random.u8(..);
                reusing.predict(&request_with(&project, options), &cancel, &mut |_| {}).unwrap();
                reusing.prepare(&request_with(&project, options), &cancel);
            }
            let request = request_with(&project, options ^ 1 << random.usize(..OPTIONS));
            let again = assert_same(&reusing, &full, &request, &format!("seed {seed}, step {step}"));
            reused += again.reused_directories as u64;
            succeeded += u64::from(again.answer.outcome.result == Verdict::Ok);
        }
    }
    assert!(reused > 50 * seeds && succeeded > 8 * seeds, "{reused} reused, {succeeded} succeeded");
}

/// What chance seldom brings together: code that `P_0` switches on, a directory that it affects, and one in that.
const CHANNELS: [[&str; 3]; 18] = [
    ["add_compile_options(-x)", "get_directory_property(r COMPILE_OPTIONS)\nmessage(STATUS \"${r}\")", ""],
    ["cmake_policy(SET CMP0124 NEW)", "", "cmake_policy(GET CMP0124 r)\nmessage(STATUS \"${r}\")"],
    [
        "define_property(TARGET PROPERTY x BRIEF_DOCS a FULL_DOCS b)",
        "get_property(r TARGET PROPERTY x DEFINED)\nmessage(STATUS ${r})",
        "",
    ],
    [
        "string(REGEX MATCH \"(a)(b)\" m ab)",
        "string(REGEX MATCH x m x)\nif(DEFINED CMAKE_MATCH_2)\nmessage(STATUS kept)\nendif()",
        "",
    ],
    ["string(CONCAT n odd - one)\nset(${n} 1)", "if(odd-one)\nmessage(STATUS set)\nendif()", ""],
    [
        "string(CONCAT n odd - one)\nadd_custom_target(${n})",
        "if(TARGET odd-one)\nmessage(STATUS made)\nendif()",
        "",
    ],
    ["", "set(v1 1 PARENT_SCOPE)", ""],
    ["guess()", "guess()", ""],
    [
        "set_property(GLOBAL APPEND PROPERTY g 1)",
        "get_property(r GLOBAL PROPERTY h)",
        "set_property(GLOBAL APPEND PROPERTY g 2)\nget_property(r GLOBAL PROPERTY g)\nmessage(STATUS \"${r}\")",
    ],
    ["", "add_library(t INTERFACE)\nsubdirs(inner)\nreturn()", "set_property(TARGET t APPEND PROPERTY p 1)"],
    ["", "add_library(t INTERFACE)", "set_property(TARGET t APPEND PROPERTY p 1)"],
    [
        "file(APPEND ${CMAKE_BINARY_DIR}/log 1)",
        "file(APPEND ${CMAKE_BINARY_DIR}/log 2)",
        "file(APPEND ${CMAKE_BINARY_DIR}/log 3)",
    ],
    [
        "file(APPEND ${CMAKE_BINARY_DIR}/log 1)",
        "file(APPEND ${CMAKE_BINARY_DIR}/log 2)",
        "show(${CMAKE_BINARY_DIR}/log)",
    ],
    ["file(WRITE data/new \"\")", "show(${CMAKE_SOURCE_DIR}/data/new)", ""],
    ["file(REMOVE_RECURSE data)", "show(${CMAKE_SOURCE_DIR}/data/old)", ""],
    [
        "file(REMOVE_RECURSE data)",
        "if(NOT EXISTS ${CMAKE_SOURCE_DIR}/data/.)\nmessage(STATUS gone)\nendif()",
        "",
    ],
    [
        "string(RANDOM r)\nfile(APPEND data/old ${r})",
        "",
        "file(READ ../../data/old r)\nadd_custom_target(t${r})",
    ],
    [
        "file(WRITE ${CMAKE_BINARY_DIR}/first \"\")",
        "file(WRITE ${CMAKE_BINARY_DIR}/second \"\")",
        "if(${CMAKE_BINARY_DIR}/second IS_NEWER_THAN ${CMAKE_BINARY_DIR}/first)\nmessage(STATUS later)\nendif()",
    ],
];

#[test]
fn each_way_into_a_directory_is_noticed() {
    for [change, outer, inner] in CHANNELS {
        let project = Project::new(&format!(
            "{PRELUDE}option(P_0 \"\" OFF)\noption(P_1 \"\" ON)\noption(P_2 \"\" OFF)\nset(C \"\" CACHE STRING \"\")
function(guess)\nif(P_2)\nif(C STREQUAL word)\nendif()\nendif()\nendfunction()
foreach(i RANGE 9)\nif(P_2 AND C)\nendif()\nendforeach()
function(match)\nstring(REGEX MATCH \"(z)(z)\" m zz)\nendfunction()\nmatch()
string(REGEX MATCH z m z)\nfile(WRITE ${{CMAKE_BINARY_DIR}}/log 0)
if(P_0)\n{change}\nendif()
if(P_0 OR P_1)\nadd_subdirectory(outer)\nendif()
set(RESULT \"${{v1}}\" CACHE STRING \"\" FORCE)
show(${{CMAKE_BINARY_DIR}}/log)\nif(TARGET t)\nget_target_property(r t p)\nmessage(STATUS \"${{r}}\")\nendif()
//- outer/CMakeLists.txt\n{outer}\nadd_subdirectory(inner)
//- outer/inner/CMakeLists.txt\n{inner}
//- data/old\n"
        ));
        for (recorded, asked) in [(0, 1), (1, 0)] {
            let [reusing, full] = [(); 2].map(|()| Evaluator::new(project.cmake, Settings::default()));
            reusing.predict(&request_with(&project, recorded), &Cancel::default(), &mut |_| {}).unwrap();
            reusing.prepare(&request_with(&project, recorded), &Cancel::default());
            let answer = assert_same(
                &reusing,
                &full,
                &request_with(&project, asked),
                &[change, outer, inner].join("\n"),
            )
            .answer;
            assert_ne!(answer.outcome.result, Verdict::Fails, "{change}: {:?}", answer.outcome.messages);
        }
    }
}

const LEAVES: &str = r#"
//- CMakeLists.txt
cmake_minimum_required(VERSION 3.20)
project(p NONE)
option(WITH_A "" ON)
option(WITH_EXTRA "" OFF)
if(WITH_A)
  add_subdirectory(a)
endif()
add_subdirectory(b)
add_subdirectory(c)
//- a/CMakeLists.txt
add_custom_target(a)
//- b/CMakeLists.txt
add_custom_target(b)
if(WITH_EXTRA)
  add_custom_target(extra)
endif()
//- c/CMakeLists.txt
execute_process(COMMAND sh -c "cat name.txt; printf %s \"$SUFFIX\"" OUTPUT_VARIABLE name WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
string(REPLACE "\n" "" name "${name}")
add_custom_target(${name})
//- c/name.txt
first
"#;

#[test]
fn only_directories_that_read_a_change_run_again() {
    let (project, cancel) = (Project::new(LEAVES), Cancel::default());
    project.configure(&[]).ok();
    let evaluator = Evaluator::new(project.cmake, Settings::default());
    let predict = |request: &Request| {
        let prediction = evaluator.predict(request, &cancel, &mut |_| {}).unwrap();
        let targets = prediction.answer.outcome.graph.as_ref().unwrap().targets.iter();
        (Vec::from_iter(targets.map(|target| &*target.name)).join(" "), prediction.reused_directories)
    };
    let mut request = project.request(&[]);
    assert_eq!(predict(&request), ("a b first".into(), 0));
    evaluator.prepare(&request, &cancel);
    assert_eq!(predict(&project.request(&["-DWITH_A=OFF"])), ("b first".into(), 2));
    assert_eq!(predict(&project.request(&["-DWITH_EXTRA=ON"])), ("a b extra first".into(), 2));

    request.environment.insert("SUFFIX".into(), Some("-x".into()));
    assert_eq!(predict(&request), ("a b first-x".into(), 2));

    project.write("a/CMakeLists.txt", "add_custom_target(edited)");
    project.write("c/name.txt", "second");
    evaluator.refresh();
    assert_eq!(predict(&project.request(&[])), ("edited b second".into(), 0));
}

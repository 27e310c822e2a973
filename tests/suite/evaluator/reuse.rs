//! An evaluator that has answered other requests gives exactly what a new one gives.

use std::fmt::Write;

use cmtune::eval::Evaluator;
use cmtune::eval::host::Settings;
use cmtune::model::{Cancel, Request, Verdict};
use fastrand::Rng;

use crate::support::*;

const OPTIONS: usize = 6;

fn pick<'w>(random: &mut Rng, words: &[&'w str]) -> &'w str {
    words[random.usize(..words.len())]
}

/// Searches of a small tree, between changes to it that options switch on.
fn random_project(random: &mut Rng) -> Project {
    let mut code = String::from("cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\n");
    (0..OPTIONS).for_each(|number| writeln!(code, "option(P_{number} \"\" OFF)").unwrap());
    code += "option(P_GUESS \"\" OFF)\nset(t ${CMAKE_SOURCE_DIR}/t)\n";
    for step in 0..30 {
        let directory = format!("${{t}}{}", pick(random, &["", "/a", "/a/b", "/c", "/c/d"]));
        let option = format!("P_{}", random.usize(..OPTIONS));
        let (condition, change) = match random.usize(..10) {
            0 => (option, format!("file(WRITE {directory}/{step}.c \"\")")),
            1 => (option, format!("file(REMOVE_RECURSE {directory})")),
            2 => (option, format!("file(MAKE_DIRECTORY {directory}/e)")),
            3 => (option, format!("file(REMOVE {directory}/one.c {directory}/link)")),
            4 => (
                format!("{option} AND EXISTS {directory}"),
                format!("file(CREATE_LINK ${{CMAKE_SOURCE_DIR}}/away {directory}/link SYMBOLIC)"),
            ),
            5 => (option, format!("file({} away)", pick(random, &["REMOVE_RECURSE", "MAKE_DIRECTORY"]))),
            6 => (
                format!("{option} AND P_GUESS"),
                format!("string(RANDOM text)\nfile(WRITE {directory}/guess.c ${{text}})"),
            ),
            _ => (option, format!("set(P_{} ON)", random.usize(..OPTIONS))),
        };
        let search = pick(random, &["GLOB", "GLOB_RECURSE", "GLOB_RECURSE"]);
        let flags = pick(random, &["", "", "LIST_DIRECTORIES true", "LIST_DIRECTORIES false"]);
        let follows = if search != "GLOB" && random.bool() { "FOLLOW_SYMLINKS" } else { "" };
        let root = pick(random, &["${t}", "${t}", "${t}/a", "${t}/c", "${t}/a/link"]);
        let pattern = pick(random, &["*", "*.c", "*/*.c"]);
        write!(
            code,
            "if({condition})\n{change}\nendif()
            file({search} found {flags} {follows} {root}/{pattern})
            set(FOUND_{step} \"${{found}}\" CACHE STRING \"\" FORCE)
            if(IS_DIRECTORY {directory})\nadd_custom_target(t{step})\nendif()\n"
        )
        .unwrap();
    }
    let project = Project::new("//- t/one.c\n//- t/a/one.c\n//- t/a/b/one.c\n//- t/a-b.c\n//- away/far.c\n");
    std::os::unix::fs::symlink("../../away", project.source.join("t/a/link")).unwrap();
    project.write("CMakeLists.txt", code);
    project
}

fn random_definitions(random: &mut Rng) -> Vec<String> {
    (0..OPTIONS).filter(|_| random.usize(..4) == 0).map(|number| format!("-DP_{number}=ON")).collect()
}

#[test]
fn earlier_requests_leave_no_trace_in_an_answer() {
    let (mut partial, mut succeeded) = (0, 0);
    for seed in 0..12 {
        let mut random = Rng::with_seed(seed);
        let project = random_project(&mut random);
        let new = || Evaluator::new(project.cmake, Settings::default());
        let answer = |evaluator: &Evaluator, request: &Request| {
            evaluator.predict(request, &Cancel::default(), &mut |_| {}).unwrap().answer
        };
        // With compiler facts at hand, no evaluation needs a process.
        project.configure(&[]).ok();
        let used = new();
        for step in 0..16 {
            if step % 6 == 5 {
                project.write(format!("t/{}/edited{step}.c", pick(&mut random, &["a", "c/d"])), "");
                used.refresh();
            }
            let mut definitions = random_definitions(&mut random);
            definitions.extend((random.usize(..4) == 0).then(|| "-DP_GUESS=ON".into()));
            let request = project.request(&Vec::from_iter(definitions.iter().map(String::as_str)));
            let (again, anew) = (answer(&used, &request), answer(&new(), &request));
            assert_eq!(format!("{again:#?}"), format!("{anew:#?}"), "seed {seed}, step {step}");
            partial += usize::from(!anew.outcome.is_exact());
            succeeded += usize::from(anew.outcome.result == Verdict::Ok);
        }
        let definitions = random_definitions(&mut random);
        project.assert_step(&Vec::from_iter(definitions.iter().map(String::as_str)));
    }
    assert!(partial > 3 && succeeded > 100, "{partial} partial, {succeeded} succeeded");
}

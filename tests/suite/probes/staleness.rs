//! A remembered answer is used while it holds, and never after.

use std::time::Duration;

use super::*;

const ASK: &str = r#"
    project(x NONE)
    execute_process(COMMAND sh ${CMAKE_SOURCE_DIR}/ask.sh WORKING_DIRECTORY ${CMAKE_SOURCE_DIR} OUTPUT_VARIABLE o)
    string(STRIP "${o}" o)
    show(o)
"#;

/// An answer that rests on a file changed within the last tick of the clock is not stored.
fn settle() {
    std::thread::sleep(Duration::from_millis(30));
}

/// What a new run of cmtune shows, and whether it needed no process for that.
fn ask_anew(project: &Project, request: &Request) -> (String, bool) {
    settle();
    let evaluator = evaluator(project);
    let was_remembered = evaluator.glance(request, &Cancel::default()).unwrap().answer.outcome.is_exact();
    let outcome = predict(&evaluator, request);
    assert_eq!(outcome.unknowns, []);
    (shown(&outcome).concat(), was_remembered)
}

#[test]
fn each_kind_of_change_is_seen_by_the_next_run() {
    let project = project_with(cmake4(), ASK);
    project.write(
        "ask.sh",
        "PATH=$PWD/bin:$PATH; echo $(cat data) $(ls packages) $(tool) $(readlink link) $GIVEN",
    );
    project.write("data", "a");
    project.write("packages/one", "");
    let mut request = project.request(&[]);
    let expect = |request: &Request, text: &str| {
        assert_eq!(ask_anew(&project, request), (format!("o={text}|"), false));
        assert_eq!(ask_anew(&project, request), (format!("o={text}|"), true));
    };
    expect(&request, "a one");
    project.write("data", "b");
    expect(&request, "b one");
    project.write("packages/two", "");
    expect(&request, "b one two");
    project.write("bin/tool", "#!/bin/sh\necho tool");
    expect(&request, "b one two tool");
    std::os::unix::fs::symlink("there", project.source.join("link")).unwrap();
    expect(&request, "b one two tool there");
    request.environment.insert("GIVEN".into(), Some("given".into()));
    expect(&request, "b one two tool there given");
    project.write("unrelated", "");
    request.environment.insert("TERM_SESSION_ID".into(), Some("another".into()));
    assert!(ask_anew(&project, &request).1);
}

#[test]
fn a_header_installed_since_is_seen_by_a_remembered_check() {
    let fixture = "project(x C)\nset(CMAKE_REQUIRED_INCLUDES ${CMAKE_SOURCE_DIR}/include)\ninclude(CheckIncludeFile)\ncheck_include_file(new.h NEW)\nshow(NEW)\n//- include/old.h\n";
    let project = project_with(cmake4(), fixture);
    assert_eq!(ask_anew(&project, &project.request(&[])).0, "NEW=|");
    project.write("include/new.h", "");
    assert_eq!(ask_anew(&project, &project.request(&[])), ("NEW=1|".into(), false));
}

#[test]
fn what_tells_the_time_is_run_each_time() {
    let project = project_with(cmake4(), ASK);
    for script in ["date +%N", "python3 -c 'import time; print(time.time())'"] {
        project.write("ask.sh", script);
        let [first, second] = [(); 2].map(|()| ask_anew(&project, &project.request(&[])));
        assert!(first.0 != second.0 && !second.1, "{script}");
        let inputs = evaluator(&project)
            .predict(&project.request(&[]), &Cancel::default(), &mut |_| {})
            .unwrap()
            .inputs;
        assert!(!inputs.is_complete());
    }
}

#[test]
fn an_answer_that_varies_is_unknown_where_it_matters() {
    for (command, result) in
        [("date", Verdict::Unknown), ("mktemp -u", Verdict::Unknown), ("mktemp > /dev/null", Verdict::Ok)]
    {
        let project = project_with(cmake4(), &format!("{ASK}set(O \"${{o}}\" CACHE STRING \"\")"));
        project.write("ask.sh", command);
        assert_eq!(predict(&evaluator(&project), &project.request(&[])).result, result, "{command}");
    }
}

#[test]
fn a_change_of_the_input_file_is_seen() {
    let project = project_with(cmake4(), &ASK.replace("OUTPUT_VARIABLE", "INPUT_FILE data OUTPUT_VARIABLE"));
    project.write("ask.sh", "cat");
    for text in ["a", "b"] {
        project.write("data", text);
        assert_eq!(ask_anew(&project, &project.request(&[])), (format!("o={text}|"), false));
    }
}

#[test]
fn a_refresh_runs_processes_again_and_an_edit_does_not() {
    let project = project_with(cmake4(), ASK);
    project.write("ask.sh", "od -An -N8 -tx8 /dev/urandom");
    let evaluator = evaluator(&project);
    let answer = |edit: &str| shown(&predict(&evaluator, &project.request(&[edit]))).concat();
    let first = answer("-DA=1");
    assert_eq!(answer("-DA=2"), first);
    evaluator.refresh();
    assert_ne!(answer("-DA=2"), first);
}

#[test]
fn the_inputs_of_a_prediction_include_what_its_probes_read() {
    let project = project_with(cmake4(), ASK);
    project.write("ask.sh", "cat data");
    project.write("data", "a");
    settle();
    let inputs =
        evaluator(&project).predict(&project.request(&[]), &Cancel::default(), &mut |_| {}).unwrap().inputs;
    assert!(inputs.is_complete() && inputs.is_current());
    project.write("data", "b");
    assert_eq!(inputs.first_change(), Some(project.source.join("data")));
}

#[test]
fn damaged_records_are_as_good_as_none() {
    let project = project_with(cmake4(), ASK);
    project.write("ask.sh", "echo a");
    ask_anew(&project, &project.request(&[]));
    let folder = std::fs::read_dir(project.root.join("home/cache")).unwrap().next().unwrap().unwrap().path();
    for file in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let text = std::fs::read(&file).unwrap();
        std::fs::write(&file, &text[..text.len() / 2]).unwrap();
    }
    assert_eq!(ask_anew(&project, &project.request(&[])), ("o=a|".into(), false));
}

#[test]
fn an_answer_carries_over_to_another_directory_unless_it_may_depend_on_the_path() {
    for (argument, carries_over) in [("fixed", true), ("${CMAKE_BINARY_DIR}", false)] {
        let project = project_with(cmake4(), &ASK.replace("ask.sh", &format!("ask.sh {argument}")));
        project.write("ask.sh", "echo ${#1}");
        let first = ask_anew(&project, &project.request(&[])).0;
        let second = ask_anew(
            &project,
            &Request { build_dir: project.root.join("a-longer-name"), ..project.request(&[]) },
        );
        assert_eq!((second.0 == first, second.1), (carries_over, carries_over));
    }
}

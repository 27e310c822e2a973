//! Predicting changes nothing and reaches nothing, and says where that leaves it unsure.

use super::confinement::Listeners;
use super::*;

fn reasons(outcome: &Outcome) -> Vec<&str> {
    outcome.unknowns.iter().map(|unknown| &*unknown.reason).collect()
}

#[test]
fn a_project_that_changes_both_trees_leaves_them_untouched() {
    let fixture = r#"
        project(x NONE)
        foreach(tree ${CMAKE_SOURCE_DIR} ${CMAKE_BINARY_DIR})
          if(NOT HARM)
            file(WRITE ${tree}/a a)
            file(COPY ${tree}/a DESTINATION ${tree}/dir)
            continue()
          endif()
          file(APPEND ${tree}/a more)
          file(CHMOD ${tree}/a PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
          configure_file(${tree}/a ${tree}/b)
          execute_process(COMMAND sh -ec "chmod 700 . dir dir/a; touch -d 2001-01-01 . dir/a; rm -r dir; mv b c"
            WORKING_DIRECTORY ${tree} RESULT_VARIABLE result)
          file(REMOVE ${tree}/a)
          file(GLOB left RELATIVE ${tree} ${tree}/? ${tree}/dir)
          show(result left)
        endforeach()
    "#;
    let project = project_with(cmake4(), fixture);
    project.configure(&[]).ok();
    let before = [&project.source, &project.build].map(|tree| Snapshot::of(tree));
    let predicted = predict(&evaluator(&project), &project.request(&["-DHARM=ON"]));
    before.iter().for_each(Snapshot::assert_unchanged);
    assert_same_run(&predicted, &project.configure(&["-DHARM=ON"]));
}

#[test]
fn a_probe_sees_what_the_project_just_wrote_and_the_project_what_the_probe_wrote() {
    let fixture = r#"
        project(x NONE)
        file(WRITE ${CMAKE_BINARY_DIR}/tool.sh "echo ${WORD} > $(dirname $0)/answer")
        execute_process(COMMAND sh ${CMAKE_BINARY_DIR}/tool.sh)
        file(STRINGS ${CMAKE_BINARY_DIR}/answer answer)
        show(answer)
    "#;
    let project = project_with(cmake4(), fixture);
    let evaluator = evaluator(&project);
    assert_agrees(&project, &evaluator, &["-DWORD=first"]);
    for word in ["second", "third", "second"] {
        let outcome = predict(&evaluator, &project.request(&[&format!("-DWORD={word}")]));
        assert_eq!((shown(&outcome), reasons(&outcome)), (vec![&*format!("answer={word}|")], vec![]));
    }
}

#[test]
fn a_project_reaches_no_listener_and_its_result_is_unknown() {
    let fixture = r#"
        project(x NONE)
        execute_process(COMMAND sh -c "python3 ${CMAKE_SOURCE_DIR}/attempt.py; true" RESULT_VARIABLE result)
        set(RESULT ${result} CACHE STRING "")
    "#;
    let project = project_with(cmake4(), fixture);
    let (evaluator, (listeners, attempts)) = (evaluator(&project), Listeners::start(&project.root));
    for attempt in attempts {
        project.write("attempt.py", &attempt);
        evaluator.refresh();
        let outcome = predict(&evaluator, &project.request(&[]));
        assert_eq!((outcome.result, listeners.reached()), (Verdict::Unknown, 0), "{attempt}");
        assert!(reasons(&outcome)[0].starts_with("sh tried to "), "{outcome:?}");
    }
}

#[test]
fn a_refused_probe_matters_only_where_its_results_or_files_do() {
    let attempt = "project(x NONE)\nexecute_process(COMMAND python3 -c \"import socket; socket.socket()\" OUTPUT_VARIABLE o)\n";
    for (rest, result) in [
        ("message(STATUS ${o}.)", Verdict::Ok),
        ("include(${CMAKE_BINARY_DIR}/fetched.cmake OPTIONAL)", Verdict::Unknown),
        ("if(NOT o)\nmessage(FATAL_ERROR none)\nendif()", Verdict::Unknown),
    ] {
        let project = project_with(cmake4(), &format!("{attempt}{rest}"));
        assert_eq!(predict(&evaluator(&project), &project.request(&[])).result, result, "{rest}");
    }
}

#[test]
fn downloads_are_named_and_never_run() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}/dependency.tar.gz", listener.local_addr().unwrap());
    let fetch = |source: &str| {
        format!(
            "include(FetchContent)\nFetchContent_Declare(dep {source} {url})\nFetchContent_MakeAvailable(dep)"
        )
    };
    let direct = format!("cmake_policy(VERSION 3.30)\n{}", fetch("URL"));
    let plain = format!("file(DOWNLOAD {url} ${{CMAKE_BINARY_DIR}}/f)");
    for (cmake, code) in
        [(cmake3(), fetch("URL")), (cmake3(), fetch("GIT_REPOSITORY")), (cmake4(), direct), (cmake4(), plain)]
    {
        let project = project_with(cmake, &format!("project(x NONE)\n{code}"));
        let outcome = predict(&evaluator(&project), &project.request(&[]));
        assert_eq!(
            (outcome.result, reasons(&outcome)),
            (Verdict::Unknown, vec![&*format!("will download {url}")]),
            "{code}"
        );
        assert!(listener.accept().is_err() && !project.build.exists());
    }
}

#[test]
fn fetched_content_that_is_at_hand_is_predicted() {
    let fixture = r#"
        cmake_policy(VERSION 3.24...3.31)
        project(x NONE)
        include(FetchContent)
        FetchContent_Declare(dep URL ${CMAKE_SOURCE_DIR}/dep.tar)
        FetchContent_MakeAvailable(dep)
        //- dep/CMakeLists.txt
        option(FROM_DEPENDENCY "" ON)
    "#;
    for cmake in cmakes() {
        let project = project_with(cmake, fixture);
        Run::of(
            project
                .command(&cmake.path)
                .args(["-E", "tar", "cf", "dep.tar", "dep"])
                .current_dir(&project.source),
        )
        .ok();
        let evaluator = evaluator(&project);
        assert_agrees(&project, &evaluator, &[]);
        assert_agrees(&project, &evaluator, &[]);
        assert_eq!(project.cached("FROM_DEPENDENCY").as_deref(), Some("ON"));
    }
}

/// A user namespace without an identity is a system on which no further one can be made.
#[test]
fn where_nothing_can_be_confined_probes_wait_for_permission() {
    let fixture = r#"
        project(x C)
        option(ALWAYS "" ON)
        file(WRITE ${CMAKE_BINARY_DIR}/tool.sh "echo seen > answer")
        execute_process(COMMAND sh ${CMAKE_BINARY_DIR}/tool.sh WORKING_DIRECTORY ${CMAKE_BINARY_DIR})
        file(STRINGS ${CMAKE_BINARY_DIR}/answer answer)
        set(ANSWER "${answer} ${CMAKE_SIZEOF_VOID_P}" CACHE STRING "")
    "#;
    let project = project_with(cmake4(), fixture);
    let preview = |args: &[&str]| {
        let mut command = project.command("unshare");
        Run::of(command.args(["--user", CMTUNE, "preview", "--json", "-S", "src", "-B", "build"]).args(args))
            .json()
    };
    let refused = preview(&[]);
    assert_eq!((&refused["result"], &refused["cache"]["ALWAYS"]["value"]), (&"unknown".into(), &"ON".into()));
    assert!(refused["unknowns"][0]["reason"].as_str().unwrap().contains("--run-probes"), "{refused}");
    let allowed = preview(&["--run-probes"]);
    assert_eq!(
        (&allowed["unknowns"], &allowed["cache"]["ANSWER"]["value"]),
        (&serde_json::json!([]), &"seen 8".into())
    );
    assert!(!project.build.exists());
}

#[test]
fn an_endless_loop_of_processes_ends_at_its_line() {
    let project = project_with(
        cmake4(),
        "project(x NONE)\nwhile(1)\nmath(EXPR i \"${i}+1\")\nexecute_process(COMMAND none-${i})\nendwhile()",
    );
    let outcome = predict(&evaluator(&project), &project.request(&[]));
    assert!(
        reasons(&outcome)[0].contains("limit") && outcome.unknowns[0].at.is_some(),
        "{:?}",
        reasons(&outcome)
    );
}

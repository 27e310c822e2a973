//! Configuring and building from the interface.

use super::*;

const PROGRAM: &str = r#"
    cmake_minimum_required(VERSION 3.20)
    project(app C)
    option(APP_LOUD "Shouts" OFF)
    add_executable(app app.c)
    set_target_properties(app PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${CMAKE_BINARY_DIR}>")
    target_compile_definitions(app PRIVATE LOUD=$<BOOL:${APP_LOUD}>)
    add_executable(broken EXCLUDE_FROM_ALL broken.c)
    //- app.c
    #include <stdio.h>
    int main(void) { puts(LOUD ? "HELLO" : "hello"); }
    //- broken.c
    int main(void) {
      return missing;
    }
"#;

#[test]
fn a_new_directory_is_edited_configured_and_built_with_every_generator() {
    for cmake in cmakes() {
        for generator in ["Ninja", "Unix Makefiles", "Ninja Multi-Config"] {
            let project = Project::with(cmake, PROGRAM);
            let mut ui = Ui::open(&project, &[]);
            ui.shows("never been configured")
                .keys(&format!("\r/{generator}\r"))
                .shows(&format!("Generator…{generator}"));
            ui.find("loud").keys(" ").shows("* APP_LOUD…ON");
            assert!(!project.build.exists());
            ui.keys("b").shows("✓ Built").keys("3").shows("app…executable").keys("q").exits(0);
            assert_eq!(project.cached("CMAKE_GENERATOR").unwrap(), generator);
            Run::of(&mut project.command(project.build.join("app"))).says("HELLO");
        }
    }
}

#[test]
fn a_failed_configure_is_rolled_back_and_the_edits_stay_staged() {
    for cmake in cmakes() {
        let project = Project::with(cmake, OPTIONS);
        project.configure(&[]).ok();
        let mut ui = Ui::open(&project, &[]);
        ui.find("broken").keys(" ").shows("✗…The shop is broken");
        ui.keys("c").shows("configure failed").shows("1 edit").keys("j").shows("CMakeLists.txt:24");
        assert_eq!(project.cached("SHOP_BROKEN").unwrap(), "OFF");
        ui.keys("qy").exits(1);
    }
}

#[test]
fn a_compiler_error_is_selected_in_the_log_and_opens_in_the_editor() {
    let project = configured(PROGRAM);
    let mut command = cmtune(&project, &[]);
    command.env("EDITOR", "sh -c 'echo \"$@\" > opened' editor");
    let mut ui = Ui::start(command, 80, 24);
    ui.keys("Bbroken\r").shows("build failed").shows("return missing");
    ui.keys("e/no such words\rn").shows("no such line").keys("q").exits(1);
    let opened = std::fs::read_to_string(project.root.join("opened")).unwrap();
    assert_eq!(opened, format!("+2 {}/broken.c\n", project.source.display()));
}

const ENDLESS: &str = r#"
    cmake_minimum_required(VERSION 3.20)
    project(p NONE)
    option(P_ONE "" OFF)
    add_custom_target(talk ALL sh ${CMAKE_SOURCE_DIR}/talk USES_TERMINAL)
    //- talk
    echo $$ > pid
    exec yes "$(printf 'talking \033]0;title\007 on')"
"#;

fn assert_ended(project: &Project) {
    let pid = std::fs::read_to_string(project.build.join("pid")).unwrap();
    let is_running = || {
        let state = Run::of(project.command("ps").args(["-o", "stat=", "-p", pid.trim()])).stdout;
        !state.is_empty() && !state.contains('Z')
    };
    let deadline = std::time::Instant::now() + PATIENCE;
    while is_running() {
        assert!(std::time::Instant::now() < deadline, "the build is still running");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn keys_work_under_a_flooding_log_and_cancel_ends_the_whole_build() {
    let project = configured(ENDLESS);
    let mut ui = Ui::open(&project, &[]);
    ui.keys("b").shows(r"talking \u{1b}]0;title\u{7} on");
    ui.keys("1").find("p_one").keys(" ").shows("* P_ONE…ON");
    ui.keys(CTRL_C).shows("ancelled");
    assert_ended(&project);
    assert!(!ui.0.output().raw.contains(&7));
}

#[test]
fn sigterm_during_a_build_ends_it_and_restores_the_terminal() {
    let project = configured(ENDLESS);
    let mut ui = Ui::open(&project, &[]);
    assert!(!ui.keys("b").shows("talking").signal(libc::SIGTERM).ends().success());
    assert_ended(&project);
}

#[test]
fn real_cmake_confirms_staged_edits_without_touching_the_trees() {
    let project = configured(OPTIONS);
    let before = [&project.source, &project.build].map(|tree| Snapshot::of(tree));
    let mut ui = Ui::open(&project, &["-DSHOP_CARDS=Red"]);
    ui.keys("v").shows("1 edit…confirmed").keys("5").shows("- card-Blue");
    before.iter().for_each(Snapshot::assert_unchanged);
}

#[test]
fn a_cache_changed_meanwhile_is_merged() {
    let project = configured(OPTIONS);
    let mut ui = Ui::open(&project, &["-DSHOP_SIZE=large"]);
    project.configure(&["-DSHOP_GREETING=outside"]).ok();
    ui.keys("c").shows("✓ Configured").keys("1").shows("SHOP_GREETING…outside").shows("SHOP_SIZE…large");
}

#[test]
fn a_cmake_file_edited_meanwhile_is_seen_on_refresh() {
    let project = configured(OPTIONS);
    let mut ui = Ui::open(&project, &[]);
    let list = std::fs::read_to_string(project.source.join("CMakeLists.txt")).unwrap();
    project.write("CMakeLists.txt", list + "option(SHOP_ADDED \"\" ON)\n");
    ui.keys("R").shows("SHOP_ADDED…ON");
}

#[test]
fn a_multi_configuration_build_asks_which_one() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.20)
        project(p NONE)
        add_custom_target(tell ${CMAKE_COMMAND} -E echo "built as $<CONFIG>")
        "#,
    );
    project.configure(&["-G", "Ninja Multi-Config"]).ok();
    Ui::open(&project, &[]).keys("Btell\r").shows("Configuration").keys("j\r").shows("built as Release");
}

#[test]
fn a_change_of_generator_lists_what_is_derived_again_and_keeps_the_settings() {
    let project = Project::new(OPTIONS);
    project.configure(&["-DSHOP_SIZE=large"]).ok();
    let mut ui = Ui::open(&project, &[]);
    ui.keys("t\x1b[H\r/make\r5").find("make_program").shows("Derived again").shows("~ CMAKE_MAKE_PROGRAM");
    ui.keys("g").exits(0);
    assert!(project.build.join("Makefile").exists());
    assert_eq!(project.cached("SHOP_SIZE").unwrap(), "large");
}

#[test]
fn a_scratch_run_downloads_only_after_a_yes() {
    use std::io::{BufRead, BufReader, Write};
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let project = Project::new(&format!(
        "cmake_minimum_required(VERSION 3.20)
        project(p NONE)
        set(ENV{{no_proxy}} *)
        file(DOWNLOAD http://{}/name ${{CMAKE_BINARY_DIR}}/name)
        file(READ ${{CMAKE_BINARY_DIR}}/name name)
        add_custom_target(${{name}})",
        server.local_addr().unwrap()
    ));
    let mut ui = Ui::open(&project, &[]);
    ui.keys("v").shows("Run CMake unconfined?").keys("n").lacks("Run CMake unconfined?");
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err());
    server.set_nonblocking(false).unwrap();
    std::thread::spawn(move || {
        let (mut client, _) = server.accept().unwrap();
        BufReader::new(&client).lines().map_while(Result::ok).find(String::is_empty);
        client.write_all(b"HTTP/1.0 200 OK\r\nContent-Length: 7\r\n\r\nfetched").unwrap();
    });
    ui.keys("v").shows("Run CMake unconfined?").keys("y").shows("cmtune…confirmed");
    ui.keys("3").shows("fetched…utility");
    assert!(!project.build.exists());
}

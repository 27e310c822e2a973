//! Compiler detection and checks, against the real CMake.

use super::*;

#[test]
fn detection_and_checks() {
    let fixture = r##"
        project(x C)
        show(CMAKE_C_COMPILER_ID CMAKE_C_COMPILER_VERSION CMAKE_SIZEOF_VOID_P CMAKE_C_IMPLICIT_LINK_DIRECTORIES
          CMAKE_C_COMPILE_FEATURES CMAKE_LIBRARY_ARCHITECTURE CMAKE_C_BYTE_ORDER)
        include(CheckCSourceCompiles)
        include(CheckCCompilerFlag)
        include(CheckTypeSize)
        check_c_compiler_flag(-fno-such-flag BAD_FLAG)
        check_type_size(long LONG)

        file(WRITE ${CMAKE_BINARY_DIR}/made/made.h "#define MADE 1\n")
        add_library(inner INTERFACE IMPORTED)
        set_target_properties(inner PROPERTIES INTERFACE_INCLUDE_DIRECTORIES ${CMAKE_BINARY_DIR}/made INTERFACE_LINK_LIBRARIES m)
        add_library(Outer::outer INTERFACE IMPORTED)
        target_link_libraries(Outer::outer INTERFACE $<$<BOOL:1>:inner>)
        set(CMAKE_REQUIRED_LIBRARIES Outer::outer)
        set(CMAKE_C_STANDARD 99)
        string(APPEND CMAKE_C_FLAGS " -DFLAG=1")
        check_c_source_compiles("#include <made.h>\nint main(void) { char a[MADE && FLAG && __STDC_VERSION__ == 199901L ? 1 : -1]; }" ALL_SEEN)

        try_run(RAN BUILT ${CMAKE_BINARY_DIR} ${CMAKE_SOURCE_DIR}/run.c RUN_OUTPUT_VARIABLE printed ARGS "'a b'")
        try_compile(NESTED ${CMAKE_BINARY_DIR}/nested ${CMAKE_SOURCE_DIR}/nested nested)
        file(READ ${CMAKE_BINARY_DIR}/nested/note note)
        show(printed note)
        //- run.c
        #include <stdio.h>
        int main(int count, char **words) { printf("%d %s\n", count, words[1]); return 7; }
        //- nested/CMakeLists.txt
        cmake_minimum_required(VERSION 3.20)
        project(nested NONE)
        file(WRITE ${CMAKE_BINARY_DIR}/note left)
    "##;
    assert_agrees_everywhere(fixture, &[]);
}

#[test]
fn a_cross_build_with_a_toolchain_file_and_a_later_language() {
    let fixture = r#"
        project(x NONE)
        if(WITH_C)
          enable_language(C)
          try_compile(UNLINKED ${CMAKE_BINARY_DIR} ${CMAKE_SOURCE_DIR}/unlinked.c)
          unset(CMAKE_TRY_COMPILE_TARGET_TYPE)
          try_run(RAN BUILT ${CMAKE_BINARY_DIR} ${CMAKE_SOURCE_DIR}/main.c)
        endif()
        show(CMAKE_CROSSCOMPILING CMAKE_SYSTEM_PROCESSOR CMAKE_C_COMPILER_ID CMAKE_C_FLAGS)
        //- toolchain.cmake
        set(CMAKE_SYSTEM_NAME Linux)
        set(CMAKE_SYSTEM_PROCESSOR other)
        set(CMAKE_C_COMPILER cc)
        set(CMAKE_C_FLAGS_INIT -DCROSS)
        set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
        //- unlinked.c
        int missing(void);
        int call(void) { return missing() + CROSS; }
        //- main.c
        int main(void) { return 0; }
    "#;
    for cmake in cmakes() {
        let project = project_with(cmake, fixture);
        let evaluator = evaluator(&project);
        let toolchain = format!("-DCMAKE_TOOLCHAIN_FILE={}/toolchain.cmake", project.source.display());
        for args in [&toolchain, "-DWITH_C=ON", "-DRAN:STRING=3"] {
            assert_agrees(&project, &evaluator, &[args]);
        }
    }
}

#[test]
fn failures_of_the_toolchain_and_of_checks() {
    for (fixture, arg) in [
        ("project(x C)", "-DCMAKE_C_COMPILER=no-such-compiler"),
        ("project(x C)", "-DCMAKE_C_FLAGS=-fno-such-flag"),
        ("project(x NONE)\ntry_compile(R SOURCE_FROM_CONTENT a.c x)", "-DA=1"),
    ] {
        let project = project_with(cmake4(), fixture);
        assert_same_run(
            &predict(&evaluator(&project), &project.request(&[arg])),
            &project.configure(&[arg]).exits(1),
        );
    }
}

#[test]
fn a_toolchain_and_checks_seen_before_need_no_process_in_a_new_directory() {
    let project = project_with(
        cmake4(),
        "project(x C)\ninclude(CheckIncludeFile)\ncheck_include_file(none.h NONE)\nshow(NONE)",
    );
    let first = predict(&evaluator(&project), &project.request(&[]));
    let elsewhere = Request { build_dir: project.root.join("another/place"), ..project.request(&[]) };
    let second = evaluator(&project).glance(&elsewhere, &Cancel::default()).unwrap().answer.outcome;
    assert_eq!((&second.unknowns, shown(&second)), (&vec![], shown(&first)));
}

#[test]
fn other_generators_and_awkward_directories() {
    let fixture = "project(x C)\ninclude(CheckTypeSize)\nset(CMAKE_REQUIRED_QUIET ON)\ncheck_type_size(int INT BUILTIN_TYPES_ONLY)\nshow(INT CMAKE_CFG_INTDIR)";
    for (cmake, generator) in [(cmake3(), "Unix Makefiles"), (cmake4(), "Ninja Multi-Config")] {
        let mut project = project_with(cmake, fixture);
        project.write("../réel dir/keep", "");
        std::os::unix::fs::symlink("réel dir", project.root.join("a link")).unwrap();
        project.build = project.root.join("a link/bü ild");
        let mut request = project.request(&[]);
        request.cache.get_mut("CMAKE_GENERATOR").unwrap().value = generator.into();
        assert_same_run(&predict(&evaluator(&project), &request), &project.configure(&["-G", generator]));
    }
}

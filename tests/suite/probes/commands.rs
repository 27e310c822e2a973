//! The commands that touch files and processes, against the real CMake.

use cmtune::model::{Cancel, Request};

use super::*;

const TREE: &str =
    "//- t/a.c\none\n//- t/b.h\n//- t/.hidden.c\n//- t/sub/c.c\n//- t/sub/deep/d.txt\n//- t/x-1.cpp\n";

/// Runs each line as a script of its own, in a source directory that holds `TREE` and is `${S}`.
#[track_caller]
fn assert_scripts_agree(scripts: &[&str]) {
    for (cmake, script) in
        cmakes().into_iter().flat_map(|cmake| scripts.iter().map(move |script| (cmake, script)))
    {
        let project = project_with(cmake, &format!("set(S ${{CMAKE_CURRENT_LIST_DIR}})\n{script}\n{TREE}"));
        let request = Request { build_dir: project.source.clone(), ..project.request(&[]) };
        let (file, before) = (project.source.join("CMakeLists.txt"), Snapshot::of(&project.source));
        let predicted = evaluator(&project).script(&request, &file, &Cancel::default()).unwrap().outcome;
        before.assert_unchanged();
        let mut real = Run::of(project.command(&cmake.path).current_dir(&project.source).arg("-P").arg(file));
        real.command += &format!("\n{script}");
        assert_same_run(&predicted, &real);
    }
}

#[test]
fn reading() {
    assert_scripts_agree(&[r#"
file(WRITE f "a\r\nb;c\n\n" "tab\there\rX\nlast")
file(APPEND f "é end")
foreach(options "" "LIMIT;2" "LIMIT;5" "OFFSET;3;LIMIT;3" "HEX;LIMIT;4" "OFFSET;99")
  file(READ f v ${options})
  show(options v)
endforeach()
foreach(options "" "REGEX;^[ab]" "LIMIT_COUNT;2" "LENGTH_MINIMUM;2" "LENGTH_MAXIMUM;3" NEWLINE_CONSUME "ENCODING;UTF-8" "LIMIT_INPUT;5" "LIMIT_OUTPUT;7")
  file(STRINGS f v ${options})
  show(options v)
endforeach()
execute_process(COMMAND printf "\\377\\376h\\0i\\0\\n\\0x\\0" OUTPUT_FILE ${S}/wide)
file(STRINGS wide w)
file(STRINGS /bin/sh binary LENGTH_MINIMUM 12 LIMIT_COUNT 20)
file(SHA256 ${S}/f h)
file(SIZE ${S}/f size)
file(TIMESTAMP t/a.c time "%Y-%m-%d %H:%M:%S" UTC)
file(TIMESTAMP none no_time)
file(DIFFERENT d FILES ${S}/f ${S}/t/a.c)
file(READ t directory)
show(w binary h size time no_time d directory)"#]);
}

#[test]
fn paths_and_globs() {
    assert_scripts_agree(&[r#"
file(CREATE_LINK sub ${S}/t/link SYMBOLIC)
file(CREATE_LINK .. ${S}/t/sub/up SYMBOLIC)
foreach(pattern "t/*" "t/*.c" "t/?.[ch]" "t/[!a]*" "t/*/*.c" "t/sub/../*.h" "t/a.c" "t/x[-]1*" "t//sub/" "none/*" "t/[a-c].*")
  file(GLOB plain "${pattern}")
  file(GLOB files LIST_DIRECTORIES false RELATIVE ${S}/t/sub "${pattern}")
  file(GLOB_RECURSE deep RELATIVE ${S} "${pattern}")
  file(GLOB_RECURSE all LIST_DIRECTORIES true RELATIVE ${S} "${pattern}")
  show(pattern plain files deep all)
endforeach()
file(GLOB_RECURSE followed FOLLOW_SYMLINKS RELATIVE ${S} t/*.c)
foreach(change "TOUCH;t/sub/deep/new.txt" "WRITE;t/sub/deep/more/x.txt" "REMOVE;t/sub/deep/d.txt" "RENAME;t/sub/deep;t/away")
  file(GLOB_RECURSE before t/sub/deep/*.txt t/sub/deep/n*)
  file(${change})
  file(GLOB_RECURSE after t/sub/deep/*.txt t/sub/deep/n*)
  show(before after)
endforeach()
file(MAKE_DIRECTORY t/sub/deep)
file(RELATIVE_PATH up /a/b/c /a)
file(RELATIVE_PATH across /a/b/ /a/./x/y)
file(RELATIVE_PATH same /a /a)
file(TO_CMAKE_PATH "a\\b/:/c//d:" cmake)
file(TO_NATIVE_PATH "/a b//c" native)
file(REAL_PATH t/link/deep real)
file(REAL_PATH link/../b.h based BASE_DIRECTORY ${S}/t)
file(READ_SYMLINK ${S}/t/link target)
show(followed up across same cmake native real based target)"#]);
}

#[test]
fn changing() {
    assert_scripts_agree(&[r#"
file(CREATE_LINK a.c ${S}/t/one SYMBOLIC)
file(CREATE_LINK one ${S}/t/two SYMBOLIC)
file(COPY t DESTINATION o/whole)
file(COPY t/ DESTINATION o/some FILES_MATCHING PATTERN *.c PERMISSIONS OWNER_READ OWNER_EXECUTE REGEX "deep$" EXCLUDE)
file(COPY t/two DESTINATION o/chain FOLLOW_SYMLINK_CHAIN)
file(INSTALL t/a.c DESTINATION o/installed RENAME b.c TYPE PROGRAM)
file(MAKE_DIRECTORY o/m/n)
file(TOUCH o/m/touched)
file(TOUCH_NOCREATE o/m/not)
file(RENAME o/whole/t/sub o/moved)
file(RENAME none o/x RESULT missing)
file(RENAME t/a.c t/b.h NO_REPLACE RESULT kept)
file(RENAME t/a.c o/m RESULT onto_directory)
file(COPY_FILE t/a.c o/copy RESULT copied)
file(COPY_FILE none o/copy RESULT not_copied)
file(CREATE_LINK ${S}/t/a.c ${S}/o/hard RESULT linked)
file(CREATE_LINK x ${S}/none/x SYMBOLIC RESULT not_linked)
file(CHMOD_RECURSE ${S}/o/moved FILE_PERMISSIONS OWNER_READ OWNER_WRITE GROUP_EXECUTE)
file(REMOVE o/m t/b.h)
file(REMOVE_RECURSE t/sub)
file(LOCK o DIRECTORY RESULT_VARIABLE locked)
write_file(${S}/o/old a b)
write_file(${S}/o/old c APPEND)
make_directory(${S}/o/made)
file(ARCHIVE_CREATE OUTPUT ${S}/o.tar PATHS t FORMAT gnutar)
file(ARCHIVE_EXTRACT INPUT ${S}/o.tar DESTINATION o/extracted)
file(DOWNLOAD file://${S}/t/a.c ${S}/o/fetched STATUS fetched)
file(SHA1 ${S}/t/a.c sum)
file(DOWNLOAD http://127.0.0.1:1/a.c ${S}/t/a.c EXPECTED_HASH SHA1=${sum} STATUS present)
file(GLOB_RECURSE names LIST_DIRECTORIES true RELATIVE ${S} o/* t/*)
execute_process(COMMAND sh -c "find o t -type f -printf '%p %m %s\\n' -o -type l -printf '%p %l\\n' | sort" WORKING_DIRECTORY ${S} OUTPUT_VARIABLE seen)
show(missing kept onto_directory copied not_copied linked not_linked locked fetched present names seen)"#]);
}

#[test]
fn templates() {
    assert_scripts_agree(&[r##"
set(ON_ 1)
set(Q "say \"hi\"")
file(WRITE in "#cmakedefine ON_ @Q@\r\n# cmakedefine OFF_ x\n#cmakedefine01 ON_\n\${Q} a@b \$\nlast")
foreach(options "" @ONLY ESCAPE_QUOTES COPYONLY "NEWLINE_STYLE;CRLF")
  configure_file(in out/f ${options})
  file(READ out/f v HEX)
  show(options v)
endforeach()
configure_file(in out)
file(CONFIGURE OUTPUT c CONTENT "@Q@\n\${ON_}" @ONLY)
file(READ c content)
file(GLOB names RELATIVE ${S} out/*)
show(content names)"##]);
}

#[test]
fn processes() {
    assert_scripts_agree(&[r#"
macro(run)
  execute_process(${ARGN} RESULT_VARIABLE r RESULTS_VARIABLE all)
  show(o e r all)
endmacro()
file(WRITE both "printf 'out\\r\\n  \\n'\necho err >&2\nexit 3")
run(COMMAND sh ${S}/both OUTPUT_VARIABLE o ERROR_VARIABLE e)
run(COMMAND sh ${S}/both OUTPUT_VARIABLE o ERROR_VARIABLE o OUTPUT_STRIP_TRAILING_WHITESPACE)
run(COMMAND sh both COMMAND tr a-z A-Z WORKING_DIRECTORY ${S} OUTPUT_VARIABLE o ERROR_QUIET ERROR_VARIABLE e)
run(COMMAND cat INPUT_FILE a.c OUTPUT_FILE copy WORKING_DIRECTORY ${S}/t OUTPUT_VARIABLE o)
run(COMMAND cat ${S}/t/copy OUTPUT_VARIABLE o)
run(COMMAND no-such-program)
run(COMMAND ${S}/t/a.c)
run(COMMAND true COMMAND no-such-program COMMAND true)
run(COMMAND true WORKING_DIRECTORY ${S}/none)
run(COMMAND true INPUT_FILE ${S}/none)
run(COMMAND sh -c "kill -SEGV $$")
set(ENV{GIVEN} "a b")
run(COMMAND printenv GIVEN OUTPUT_VARIABLE o TIMEOUT 60)
exec_program(echo ${S}/made ARGS "'x  y'" z OUTPUT_VARIABLE o RETURN_VALUE r)
cmake_host_system_information(RESULT host QUERY NUMBER_OF_LOGICAL_CORES OS_NAME IS_64BIT HOSTNAME)
cmake_host_system_information(RESULT distribution QUERY DISTRIB_ID)
site_name(site)
file(WRITE other/CMakeCache.txt "A:STRING=1\nB:BOOL=\n")
load_cache(${S}/other READ_WITH_PREFIX other_ A B C)
show(o r host distribution site other_A other_B other_C)"#]);
}

#[test]
fn mistakes() {
    assert_scripts_agree(&[
        "file(READ none v)",
        "file(STRINGS t/a.c v LIMIT_COUNT x)",
        "file(STRINGS t/a.c v STRAY)",
        "file(NOTHING a b)",
        "file(WRITE t x)",
        "file(MAKE_DIRECTORY t/a.c/x)",
        "file(TOUCH none/x)",
        "file(RENAME t u RESULT r extra)",
        "file(RENAME none x)",
        "file(COPY none DESTINATION x)",
        "file(COPY t DESTINATION x EXCLUDE)",
        "file(RELATIVE_PATH v a /b)",
        "file(SIZE ${S}/t v)",
        "file(GLOB v CONFIGURE_DEPENDS *)",
        "file(CHMOD ${S}/t PERMISSIONS NOBODY)",
        "file(ARCHIVE_EXTRACT INPUT ${S}/none)",
        "file(GLOB_RECURSE v FOLLOW_SYMLINKS)",
        "file(LOCK x GUARD FUNCTION)",
        "file(LOCK x TIMEOUT -1)",
        "configure_file(t/a.c x FILE_PERMISSIONS)",
        "execute_process(COMMAND true COMMAND_ECHO NOWHERE)",
        "configure_file(none x)",
        "configure_file(t x)",
        "configure_file(t/a.c x COPYONLY NEWLINE_STYLE LF)",
        "execute_process(true)",
        "execute_process(COMMAND false COMMAND true COMMAND_ERROR_IS_FATAL ANY)",
        "execute_process(COMMAND false COMMAND true COMMAND_ERROR_IS_FATAL LAST)",
        "cmake_host_system_information(RESULT v QUERY NOTHING)",
    ]);
}

#[test]
fn projects() {
    let fixture = r#"
        set(CMAKE_PROJECT_INCLUDE ${CMAKE_CURRENT_LIST_DIR}/hook.cmake)
        project(top VERSION 1.02.3 DESCRIPTION "a b" LANGUAGES NONE)
        macro(facts)
          show(PROJECT_NAME PROJECT_VERSION PROJECT_VERSION_MINOR PROJECT_VERSION_TWEAK PROJECT_DESCRIPTION top_VERSION
            PROJECT_IS_TOP_LEVEL CMAKE_PROJECT_VERSION PROJECT_SOURCE_DIR CMAKE_SYSTEM_NAME CMAKE_CROSSCOMPILING
            CMAKE_CFG_INTDIR CMAKE_PARENT_LIST_FILE CMAKE_SYSTEM_PREFIX_PATH CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
        endmacro()
        facts()
        add_subdirectory(sub)
        aux_source_directory(sub sources)
        create_test_sourcelist(tests driver.c one.c dir/two.cxx)
        show(sources tests)
        //- hook.cmake
        show(PROJECT_NAME)
        //- sub/CMakeLists.txt
        project(inner NONE)
        facts()
        cmake_policy(SET CMP0096 OLD)
        project(old VERSION 01.00 LANGUAGES)
        facts()
        //- sub/b.cpp
        //- sub/a.c
        //- sub/a.h
    "#;
    assert_agrees_everywhere(fixture, &[]);
    for mistake in [
        "project(x VERSION 1.x LANGUAGES NONE)",
        "project(x VERSION 1 NONE)",
        "project(x VERSION 1 COMPAT_VERSION 2 LANGUAGES NONE)",
        "project(x NONE)\nfile(GLOB a CONFIGURE_DEPENDS *.c)\nfile(TOUCH a.c)\nfile(GLOB a CONFIGURE_DEPENDS *.c)",
        "project(x NONE)\nenable_language()",
    ] {
        let project = project_with(cmake4(), mistake);
        assert_same_run(&predict(&evaluator(&project), &project.request(&[])), &project.configure(&[]));
    }
}

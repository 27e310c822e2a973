//! `try_compile` and `try_run`, which the real CMake runs in a project that holds nothing else.

use bstr::ByteSlice;

use super::ask::ask;
use super::language::{facts_dir, facts_name};
use super::script::{self, Script, own_directory};
use crate::eval::commands::Keywords;
use crate::eval::host::{FileKind, Kind, Question, Reply, VERDICT};
use crate::eval::machine::{Machine, Step, fail, fatal, policy_number};
use crate::eval::path;
use crate::eval::value::Val;
use crate::model::{EntryType, TargetKind, Value};

/// What the two commands read, each after `CMAKE_`.
const SETTINGS: &str = "APPLE_ARCH_SYSROOTS ARMClang_CMP0123 CROSSCOMPILING CROSSCOMPILING_EMULATOR CUDA_ARCHITECTURES
    CUDA_RUNTIME_LIBRARY CXX_COMPILER_CLANG_SCAN_DEPS CXX_MODULE_STD CXX_SCAN_FOR_MODULES CXX_STDLIB_MODULES_JSON
    ENABLE_EXPORTS EXECUTABLE_ENABLE_EXPORTS EXE_LINKER_FLAGS EXPERIMENTAL_CXX_IMPORT_STD
    EXPERIMENTAL_CXX_MODULE_CMAKE_API EXPERIMENTAL_CXX_MODULE_DYNDEP EXPERIMENTAL_RUST HIP_ARCHITECTURES HIP_PLATFORM
    HIP_RUNTIME_LIBRARY ISPC_HEADER_SUFFIX ISPC_INSTRUCTION_SETS LINKER_TYPE LINK_SEARCH_END_STATIC
    LINK_SEARCH_START_STATIC MAXIMUM_RECURSION_DEPTH MODULE_PATH MSVC_CMP0197 MSVC_DEBUG_INFORMATION_FORMAT
    MSVC_DEBUG_INFORMATION_FORMAT_DEFAULT MSVC_RUNTIME_CHECKS MSVC_RUNTIME_CHECKS_DEFAULT MSVC_RUNTIME_LIBRARY
    MSVC_RUNTIME_LIBRARY_DEFAULT OSX_ARCHITECTURES OSX_DEPLOYMENT_TARGET OSX_SYSROOT POSITION_INDEPENDENT_CODE
    SHARED_LIBRARY_ENABLE_EXPORTS SYSROOT SYSROOT_COMPILE SYSROOT_LINK Swift_COMPILATION_MODE_DEFAULT
    TRY_COMPILE_CONFIGURATION TRY_COMPILE_NO_PLATFORM_VARIABLES TRY_COMPILE_OSX_ARCHITECTURES
    TRY_COMPILE_PLATFORM_VARIABLES TRY_COMPILE_TARGET_TYPE USER_MAKE_RULES_OVERRIDE WARN_DEPRECATED
    WATCOM_RUNTIME_LIBRARY WATCOM_RUNTIME_LIBRARY_DEFAULT";
/// The same for each language, after `CMAKE_<LANG>_`. A `*` stands for the configuration.
const LANGUAGE_SETTINGS: &str =
    "COMPILER_EXTERNAL_TOOLCHAIN COMPILER_TARGET EXTENSIONS FLAGS FLAGS_* LINK_FLAGS
    LINK_FLAGS_* LINK_NO_PIE_SUPPORTED LINK_PIE_SUPPORTED STANDARD STANDARD_REQUIRED";
const POLICIES: [u16; 14] = [53, 56, 65, 66, 67, 83, 104, 126, 128, 137, 155, 181, 210, 214];
/// The files through which the commands learn of the platform are not theirs to load.
const ALREADY_LOADED: [&str; 4] =
    ["SYSTEM", "SYSTEM_LOADED", "SYSTEM_SPECIFIC_INITIALIZE_LOADED", "SYSTEM_SPECIFIC_INFORMATION_LOADED"];
const OUTPUT_KEYWORDS: [&str; 6] = [
    "OUTPUT_VARIABLE",
    "COPY_FILE_ERROR",
    "COMPILE_OUTPUT_VARIABLE",
    "RUN_OUTPUT_VARIABLE",
    "RUN_OUTPUT_STDOUT_VARIABLE",
    "RUN_OUTPUT_STDERR_VARIABLE",
];
/// After the run's result variable, in a cross build: what the user says that the program prints.
const STATED_OUTPUTS: [&str; 3] = ["__TRYRUN_OUTPUT", "__TRYRUN_OUTPUT_STDOUT", "__TRYRUN_OUTPUT_STDERR"];

pub fn try_compile<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let [compiled, _, _, ..] = args else { fail!("a result variable and something to compile are needed") };
    Check { command: "try_compile", args, compiled: *compiled, ran: None }.run(m)
}

pub fn try_run<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let [ran, compiled, _, _, ..] = args else {
        fail!("two result variables and something to compile are needed")
    };
    Check { command: "try_run", args, compiled: *compiled, ran: Some(*ran) }.run(m)
}

struct Check<'k, 'a> {
    command: &'static str,
    args: &'k [Val<'a>],
    /// The names of the result variables.
    compiled: Val<'a>,
    ran: Option<Val<'a>>,
}

impl<'a> Check<'_, 'a> {
    fn run(&self, m: &mut Machine<'a>) -> Step {
        let question = self.question(m);
        let reply = ask(m, &format!("the check {}", self.ran.unwrap_or(self.compiled)), question);
        if m.flow.is_unknown() {
            self.guess(m);
        }
        let Some(reply) = reply else { return Ok(()) };
        let mut has_result = false;
        for (name, value) in script::variables(&reply) {
            has_result |= name == *self.compiled;
            self.store(m, &name, value);
        }
        if !script::has_finished(&reply) {
            fatal!("{}", script::first_error(&reply));
        } else if !has_result {
            fail!("{}", script::first_error(&reply));
        }
        self.demand_stated_results(m, &reply);
        Ok(())
    }

    /// Most checks succeed.
    fn guess(&self, m: &mut Machine<'a>) {
        self.store(m, &self.compiled, b"TRUE");
        self.ran.inspect(|ran| self.store(m, ran, b"0"));
        for pair in self.args.windows(2) {
            if OUTPUT_KEYWORDS.iter().any(|keyword| pair[0].is(keyword)) && !pair[1].is_empty() {
                m.assign(pair[1], Val::EMPTY);
            } else if pair[0].is("COPY_FILE") {
                if m.world.kind(&pair[1]).is_none() {
                    m.world.write(&pair[1], b"");
                }
                m.world.mark_unknown(&pair[1], m.flow.doubt().token());
            }
        }
    }

    fn store(&self, m: &mut Machine<'a>, name: &[u8], value: &[u8]) {
        let is_result = name == &*self.compiled || self.ran.is_some_and(|ran| name == &*ran);
        let (symbol, text) = (m.symbol(name), m.arena.text(value).with_flow(m.flow));
        if value.starts_with(b"PLEASE_FILL_OUT") {
            m.define_entry(
                symbol,
                EntryType::String,
                text,
                b"What the program would give on the target platform.",
                false,
            );
            m.entry_mut(symbol).advanced = Some(true);
        } else if is_result && !self.args.iter().any(|arg| arg.is("NO_CACHE")) {
            m.define_entry(symbol, EntryType::Internal, text, b"The result of a check", false);
        } else {
            m.assign(symbol, text);
        }
    }

    fn demand_stated_results(&self, m: &mut Machine<'a>, reply: &Reply) {
        let missing = script::variables(reply).filter(|(_, value)| value.starts_with(b"PLEASE_FILL_OUT"));
        let names = bstr::join(", ", missing.map(|(name, _)| name));
        if !names.is_empty() {
            m.error(
                format!("try_run: a cross build cannot run the program, so set {}", names.as_bstr()),
                self.command,
            );
        }
    }

    fn question(&self, m: &mut Machine<'a>) -> Question {
        let (own, facts) = (own_directory(m), facts_dir(m));
        let mut files = vec![("build/CMakeCache.txt".into(), driver_cache(m))];
        let mut languages = Vec::new();
        let enabled: Vec<_> = m.common().languages.iter().map(|language| language.to_str_lossy()).collect();
        for language in [None].into_iter().chain(enabled.iter().map(Some)) {
            let name = language.map_or("CMakeSystem.cmake".into(), |language| facts_name(language));
            let file = path::join(&facts, name.as_bytes());
            if let Some(content) = m.world.read(&file) {
                m.absorb_file(&file);
                let place = format!("build/CMakeFiles/{}/{name}", path::file_name(&facts).as_bstr());
                files.push((place.into(), content[..].into()));
                languages.extend(language.map(|language| &**language));
            }
        }
        files.push(("CMakeLists.txt".into(), self.driver(m, &languages)));

        let mut gist = vec![m.text("CMAKE_GENERATOR").text.into()];
        gist.extend(self.args.iter().map(|arg| Value::from(arg.text)));
        for arg in self.args.iter().filter(|arg| arg.starts_with(b"/")) {
            // Checks often differ in nothing but what was last written to one file.
            if m.world.kind(arg) == Some(FileKind::File)
                && m.world.size(arg).is_some_and(|size| size < 1 << 16)
            {
                gist.extend(m.world.read(arg).map(|content| Value::from(&content[..])));
            }
        }
        for name in self.source_variables() {
            gist.push(m.text(name).text.into());
        }
        let words = [
            m.cmake.path.as_os_str().as_encoded_bytes(),
            b"-Wno-dev",
            b"-S",
            &own,
            b"-B",
            &path::join(&own, b"build"),
        ];
        let commands = vec![words.map(Value::from).into()];
        // All later checks depend on what detection reads from its own.
        let kind = if self.args.iter().any(|arg| arg.is("__CMAKE_INTERNAL")) {
            Kind::Detection
        } else {
            Kind::Check
        };
        Question { kind, commands, directory: own.into(), files, gist, ..Question::default() }
    }

    fn source_variables(&self) -> impl Iterator<Item = Val<'a>> {
        self.args.windows(3).filter(|words| words[0].is("SOURCE_FROM_VAR")).map(|words| words[2])
    }

    fn driver(&self, m: &mut Machine<'a>, languages: &[&str]) -> Value {
        let mut script = Script::default();
        script.code(if m.version.at_least(4, 0) {
            "cmake_minimum_required(VERSION 3.5)"
        } else {
            "cmake_minimum_required(VERSION 3.0)"
        });
        for name in POLICIES
            .iter()
            .filter(|number| m.policy(**number) || **number == 53)
            .map(|number| format!("CMP{number:04}"))
        {
            if policy_number(name.as_bytes(), m.version).is_some() {
                script.call("cmake_policy", ["SET", &name, "NEW"]);
            }
        }
        let loaded = languages.iter().map(|language| format!("{language}_INFORMATION_LOADED"));
        ALREADY_LOADED
            .map(String::from)
            .into_iter()
            .chain(loaded)
            .for_each(|name| script.code(&format!("set(CMAKE_{name} 1)")));
        for language in languages {
            for suffix in ["OUTPUT_EXTENSION", "SOURCE_FILE_EXTENSIONS"] {
                script.pass(m, format!("CMAKE_{language}_{suffix}").as_bytes());
            }
        }
        script.call("project", ["check", "NONE"].iter().chain(languages));
        for name in self.settings(m, languages) {
            script.pass(m, &name);
        }
        import_targets(m, &mut script, self.args);
        let mut script = script.finish(m, self.command, self.args);
        script.call("set", [&b"_compiled"[..], &self.compiled]);
        script.call("set", [&b"_ran"[..], &self.ran.unwrap_or_default()]);
        script.code(if self.ran.is_some() { "if(${_compiled} AND NOT ${_ran})" } else { "if(${_compiled})" });
        script.code(&format!("  file(WRITE \"${{_results}}/{VERDICT}\" TRUE)\nendif()"));
        script.code("message(FATAL_ERROR \"There is nothing to generate.\")");
        script.into_text()
    }

    /// The names of the variables that the command may read.
    fn settings(&self, m: &mut Machine<'a>, languages: &[&str]) -> Vec<Vec<u8>> {
        let given = m.text("CMAKE_TRY_COMPILE_CONFIGURATION").lossy();
        let configuration = if given.is_empty() { "DEBUG".into() } else { given.to_uppercase() };
        let mut names: Vec<String> = SETTINGS.split_whitespace().map(String::from).collect();
        for language in languages {
            names.extend(
                LANGUAGE_SETTINGS
                    .split_whitespace()
                    .map(|it| format!("{language}_{}", it.replace('*', &configuration))),
            );
            names.extend([
                format!("{language}_LINK_FLAGS_{given}"),
                format!("USER_MAKE_RULES_OVERRIDE_{language}"),
            ]);
        }
        let mut names: Vec<Vec<u8>> = names.iter().map(|name| format!("CMAKE_{name}").into()).collect();
        let listed = m.items("CMAKE_TRY_COMPILE_PLATFORM_VARIABLES");
        names.extend(listed.into_iter().chain(self.source_variables()).map(|name| name.to_vec()));
        if m.get("CMAKE_LINKER_TYPE").is_some() {
            names.extend(
                m.defined_names()
                    .map(|name| m.name(name).to_vec())
                    .filter(|name| name.contains_str("_USING_LINKER_")),
            );
        }
        if let Some(ran) = self
            .ran
            .filter(|_| m.is_on("CMAKE_CROSSCOMPILING") && m.get("CMAKE_CROSSCOMPILING_EMULATOR").is_none())
        {
            names.extend(
                [""].iter().chain(&STATED_OUTPUTS).map(|suffix| [ran.text, suffix.as_bytes()].concat()),
            );
        }
        names.sort();
        names.dedup();
        names
    }
}

fn driver_cache(m: &mut Machine<'_>) -> Value {
    let mut text = b"CMAKE_PLATFORM_INFO_INITIALIZED:INTERNAL=1\n".to_vec();
    for name in ["CMAKE_GENERATOR", "CMAKE_MAKE_PROGRAM"] {
        let symbol = m.symbol(name);
        let value =
            m.entry(symbol).and_then(|entry| entry.value.if_set()).or(m.peek(symbol)).unwrap_or_default();
        text.extend([name.as_bytes(), b":INTERNAL=", &value, b"\n"].concat());
    }
    text.into()
}

/// Declares the imported targets that the check links, and all that their properties name.
fn import_targets<'a>(m: &mut Machine<'a>, script: &mut Script, args: &[Val<'a>]) {
    let mut unvisited: Vec<&[u8]> =
        Keywords::new(args, &["LINK_LIBRARIES"]).all("LINK_LIBRARIES").map(|it| it.text).collect();
    let (mut seen, mut aliases) = (Vec::new(), Vec::new());
    while let Some(name) = unvisited.pop() {
        let found = m.find_target(Val::new(name));
        let Some(named) = found.filter(|it| m.outline(it.target).imported && !seen.contains(&name)) else {
            continue;
        };
        seen.push(name);
        let target = m.target(named.target);
        if named.is_alias {
            aliases.push([name, b"ALIAS", target.name]);
            unvisited.push(target.name);
            continue;
        }
        match target.kind {
            TargetKind::Executable => script.call("add_executable", [name, b"IMPORTED"]),
            kind => script.call(
                "add_library",
                [name, kind.name().trim_end_matches("_LIBRARY").as_bytes(), b"IMPORTED"],
            ),
        }
        let mut properties: Vec<_> =
            target.properties.iter().map(|(property, value)| (m.name(property), value)).collect();
        properties.retain(|(property, _)| is_imported_property(property));
        properties.sort_by_key(|(property, _)| property.text);
        for (property, value) in properties {
            m.absorb(value.flow.doubt());
            script.call("set_property", [&b"TARGET"[..], name, b"PROPERTY", &property, &value]);
            for word in value.text.split(|byte| b";,<>".contains(byte)) {
                // In an expression, a name follows a colon, and may hold colons itself.
                unvisited.extend(
                    [0].into_iter()
                        .chain(word.find_iter(":").map(|colon| colon + 1))
                        .map(|start| &word[start..]),
                );
            }
        }
    }
    aliases.into_iter().for_each(|alias| script.call("add_library", alias));
}

fn is_imported_property(name: &[u8]) -> bool {
    let is_passed_on =
        ["IMPORTED_", "INTERFACE_", "MAP_IMPORTED_CONFIG_"].iter().any(|start| name.starts_with_str(start));
    is_passed_on && name != b"IMPORTED_GLOBAL" && !name.ends_with(b"_SETS")
        || matches!(name, b"ENABLE_EXPORTS" | b"SYSTEM")
}

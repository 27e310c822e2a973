//! Enabling languages. Compiler facts come from the build directory; where it has none, CMake's own
//! detection modules are evaluated like any other code, and what they run is remembered as probes.

use bstr::ByteSlice;

use super::project::hook_file;
use crate::eval::commands::file_names::program_on_path;
use crate::eval::flow::Flow;
use crate::eval::host::FileKind;
use crate::eval::machine::{Machine, Step, fail, fatal, unmodelled};
use crate::eval::path;
use crate::eval::symbols::sym;
use crate::eval::value::Val;
use crate::model::{EntryType, Level, is_not_found, is_off};

const INITIALIZED: &str = "CMAKE_PLATFORM_INFO_INITIALIZED";

pub fn enable_language<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let languages: Vec<_> = args.iter().copied().filter(|arg| !arg.is("OPTIONAL")).collect();
    let project = m.symbol("PROJECT_NAME");
    if languages.is_empty() {
        fail!("a language is missing");
    } else if m.policy(165) && m.normal(project).is_none() {
        fatal!("project() must come first");
    }
    enable(m, &languages, languages.len() < args.len())
}

pub fn enable<'a>(m: &mut Machine<'a>, given: &[Val<'a>], optional: bool) -> Step {
    let mut languages: Vec<String> = Vec::new();
    for language in given.iter().map(|language| language.lossy()) {
        if languages.iter().any(|seen| *seen == language) {
            m.message(Level::AuthorWarning, format!("the language {language} is named twice"), "project");
        } else {
            languages.push(language.into_owned());
        }
    }
    // The resource compiler is found through the others.
    let (last, first): (Vec<_>, Vec<_>) =
        languages.iter().map(String::as_str).partition(|language| *language == "RC");
    [first, last]
        .iter()
        .filter(|group| !group.is_empty())
        .try_for_each(|group| enable_group(m, group, optional))
}

/// Where CMake keeps what it has detected.
pub fn facts_dir(m: &Machine<'_>) -> Vec<u8> {
    m.cmake.platform_dir(&m.request.build_dir).into_os_string().into_encoded_bytes()
}

pub fn facts_name(language: &str) -> String {
    format!("CMake{language}Compiler.cmake")
}

fn facts_file(m: &Machine<'_>, language: &str) -> Vec<u8> {
    path::join(&facts_dir(m), facts_name(language).as_bytes())
}

fn enable_group(m: &mut Machine<'_>, languages: &[&str], optional: bool) -> Step {
    prepare_generator(m);
    load_system(m)?;
    read_module_once(m, "CMAKE_SYSTEM_SPECIFIC_INITIALIZE_LOADED", "CMakeSystemSpecificInitialize")?;
    let mut compiled = Vec::new();
    for &language in languages {
        match language {
            "NONE" => mark_enabled(m, language),
            _ => compiled.push((language, load_compiler(m, language)?)),
        }
    }
    read_module_once(m, "CMAKE_SYSTEM_SPECIFIC_INFORMATION_LOADED", "CMakeSystemSpecificInformation")?;
    let mut problem = None;
    for &(language, is_new) in &compiled {
        let missing = missing_compiler(m, language);
        if missing.is_some() && !optional {
            let file = facts_file(m, language);
            m.world.remove(&file);
        }
        load_rules(m, language, is_new && missing.is_none())?;
        problem = problem.or(missing.filter(|_| !optional));
    }
    let project = m.text("PROJECT_NAME");
    let compatibility =
        [m.cmake.root.as_os_str().as_encoded_bytes(), b"/Modules/", &project, b"Compatibility.cmake"]
            .concat();
    if m.world.kind(&compatibility).is_some() {
        read(m, &compatibility)?;
    }
    if let Some((problem, flow)) = problem {
        m.absorb(flow);
        fatal!("{problem}");
    }
    compiled.iter().filter(|_| !optional).try_for_each(|(language, _)| notice_change_of_compiler(m, language))
}

fn prepare_generator(m: &mut Machine<'_>) {
    let generator = m.text("CMAKE_GENERATOR");
    if !matches!(generator.text, b"Ninja" | b"Ninja Multi-Config" | b"Unix Makefiles") {
        m.give_up(format!("the generator {generator} is not modelled"));
    }
    let extra = m.text("CMAKE_EXTRA_GENERATOR");
    if !extra.is_empty() {
        let what =
            if extra.trim().is_empty() { "nothing but blanks" } else { "a generator that is not modelled" };
        m.give_up(format!("CMAKE_EXTRA_GENERATOR holds {what}: \"{extra}\""));
    }
    let is_multi = generator.is("Ninja Multi-Config");
    m.assign("CMAKE_CFG_INTDIR", Val::word(if is_multi { "${CONFIGURATION}" } else { "." }));
    let (name, default, help) = match is_multi {
        true => (
            "CMAKE_CONFIGURATION_TYPES",
            Some(Val::word("Debug;Release;RelWithDebInfo")),
            "The configurations to generate.",
        ),
        false => (
            "CMAKE_BUILD_TYPE",
            None,
            "The type of build: empty, Debug, Release, RelWithDebInfo or MinSizeRel.",
        ),
    };
    if !is_defined(m, name)
        && let Some(value) = m.env(name.as_bytes()).filter(|_| m.version.at_least(3, 22)).or(default)
    {
        m.store_entry(name, EntryType::String, value, help.as_bytes());
    }
}

fn load_system(m: &mut Machine<'_>) -> Step {
    let directory = facts_dir(m);
    m.flow = Flow::NONE;
    m.assign("RUN_CONFIGURE", Val::word("ON"));
    m.set("CMAKE_PLATFORM_INFO_DIR", &directory);
    if !m.is_on(INITIALIZED) {
        m.world.remove(&directory);
    }
    m.store_entry(INITIALIZED, EntryType::Internal, Val::word("1"), b"");
    let (facts, is_first) =
        (path::join(&directory, b"CMakeSystem.cmake"), !is_defined(m, "CMAKE_SYSTEM_LOADED"));
    if is_first && m.world.kind(&facts).is_some() {
        read(m, &facts)?;
    }
    if !is_defined(m, "CMAKE_SYSTEM") {
        read_module(m, "CMakeDetermineSystem")?;
        read(m, &facts)?;
    }
    if !is_first {
        return Ok(());
    }
    for setting in ["INSTANCE", "PLATFORM", "TOOLSET"].map(|it| format!("CMAKE_GENERATOR_{it}")) {
        if !m.text(&setting).is_empty() {
            fatal!("the generator does not support {setting}");
        }
    }
    find_build_tool(m)?;
    if m.version.at_least(3, 24) {
        for hook in m.items("CMAKE_PROJECT_TOP_LEVEL_INCLUDES") {
            let file = hook_file(m, hook)?;
            read(m, &file)?;
        }
    }
    Ok(())
}

fn find_build_tool(m: &mut Machine<'_>) -> Step {
    let is_ninja = m.text("CMAKE_GENERATOR").starts_with(b"Ninja");
    if is_off(&m.text("CMAKE_MAKE_PROGRAM")) {
        read_module(m, if is_ninja { "CMakeNinjaFindMake" } else { "CMakeUnixFindMake" })?;
    }
    let tool = m.text("CMAKE_MAKE_PROGRAM");
    if is_off(&tool) {
        fatal!("no build tool was found for the generator: set CMAKE_MAKE_PROGRAM");
    } else if is_ninja && program_on_path(m, &tool).is_none() {
        fatal!("cannot run the build tool, {tool}");
    }
    Ok(())
}

/// True if the compiler had to be detected, so that it is still to be tested.
fn load_compiler(m: &mut Machine<'_>, language: &str) -> Step<bool> {
    let facts = facts_file(m, language);
    let is_loaded = is_defined(m, &format!("CMAKE_{language}_COMPILER_LOADED"));
    if !(is_loaded && is_enabled(m, language)) && m.world.kind(&facts).is_some() {
        read(m, &facts)?;
        mark_enabled(m, language);
    }
    if is_enabled(m, language) {
        return Ok(false);
    }
    read_module(m, &format!("CMakeDetermine{language}Compiler"))?;
    if !m.policy(132) && !is_defined(m, "CMAKE_GENERATOR_NO_COMPILER_ENV") {
        let [compiler, variable] =
            ["", "_ENV_VAR"].map(|suffix| m.text(&format!("CMAKE_{language}_COMPILER{suffix}")));
        m.world.set_env(&variable, Some(&compiler));
    }
    read(m, &facts)?;
    mark_enabled(m, language);
    Ok(true)
}

/// Why the language's compiler cannot be used, and what that follows from.
fn missing_compiler(m: &mut Machine<'_>, language: &str) -> Option<(String, Flow)> {
    let name = format!("CMAKE_{language}_COMPILER");
    let compiler = m.text(&name);
    let problem = match language {
        _ if compiler.is_empty() || is_not_found(&compiler) => format!("no {name} was found"),
        "RC" | "ASM_MASM" | "ASM_MARMASM" => return None,
        _ if !path::is_absolute(&compiler) => format!("{name} is {compiler}, which is not on PATH"),
        _ if m.world.kind(&compiler).is_none() => format!("{name} is {compiler}, which does not exist"),
        _ => return None,
    };
    Some((problem, compiler.flow))
}

fn load_rules(m: &mut Machine<'_>, language: &str, test: bool) -> Step {
    let variable = |suffix: &str| format!("CMAKE_{language}_{suffix}");
    read_module_once(m, &variable("INFORMATION_LOADED"), &format!("CMake{language}Information"))?;
    if test {
        read_module(m, &format!("CMakeTest{language}Compiler"))?;
        if !m.is_on(&variable("COMPILER_WORKS")) {
            let file = facts_file(m, language);
            m.world.remove(&file);
        }
    }
    if m.is_on(&variable("COMPILER_WORKS")) && m.is_on(&variable("USE_LINKER_INFORMATION")) {
        let module = format!("CMake{language}LinkerInformation");
        let folder =
            if m.find_module(format!("{module}.cmake").as_bytes()).is_some() { "" } else { "Internal/" };
        read_module_once(m, &variable("LINKER_INFORMATION_LOADED"), &format!("{folder}{module}"))?;
        let inspection = m.find_module(format!("Internal/CMakeInspect{language}Linker.cmake").as_bytes());
        if let Some(file) = inspection.filter(|_| test) {
            read(m, file)?;
        }
    }
    // Without these policies, CMake passes the compilers off as others.
    let disguises = [("AppleClang", 25), ("QCC", 47), ("XLClang", 89), ("LCC", 129)];
    let id = m.text(&variable("COMPILER_ID"));
    if let Some((_, policy)) = disguises.iter().find(|(name, policy)| id.is(name) && !m.policy(*policy)) {
        m.give_up(format!("the compiler {id} is not modelled without policy CMP{policy:04}"));
    }
    Ok(())
}

fn notice_change_of_compiler(m: &mut Machine<'_>, language: &str) -> Step {
    let name = m.symbol(&format!("CMAKE_{language}_COMPILER"));
    let cached = m.entry(name).and_then(|entry| m.arena.items(entry.value).next());
    let (Some(cached), Some(used)) = (cached, m.peek(name)) else { return Ok(()) };
    let [cached_path, used_path] = [cached, used].map(|compiler| match path::is_absolute(&compiler) {
        true => Some(path::collapse(b"/", &compiler).into_owned()),
        false => program_on_path(m, &compiler),
    });
    if used_path.is_some() && cached_path != used_path {
        unmodelled!(
            "the {language} compiler changes from {used} to {cached}, so CMake deletes the cache and starts again"
        );
    }
    Ok(())
}

fn is_defined(m: &mut Machine<'_>, name: &str) -> bool {
    let name = m.symbol(name);
    m.peek(name).is_some()
}

fn is_enabled(m: &Machine<'_>, language: &str) -> bool {
    m.common().languages.contains(&language.as_bytes())
}

fn mark_enabled(m: &mut Machine<'_>, language: &str) {
    if !is_enabled(m, language) {
        let language = m.arena.copy(language.as_bytes());
        m.common_mut().languages.push(language);
    }
}

fn read_module_once(m: &mut Machine<'_>, guard: &str, module: &str) -> Step {
    if is_defined(m, guard) { Ok(()) } else { read_module(m, module) }
}

fn read_module(m: &mut Machine<'_>, module: &str) -> Step {
    match m.find_module(format!("{module}.cmake").as_bytes()) {
        Some(file) => read(m, file),
        None => fatal!("CMake has no module {module}"),
    }
}

/// Runs a file on CMake's own behalf: it follows from no option, and has no includer.
fn read(m: &mut Machine<'_>, file: &[u8]) -> Step {
    m.insist();
    m.flow = Flow::NONE;
    if m.examine(file) != Some(FileKind::File) {
        fatal!("cannot read {}", file.as_bstr());
    }
    // Facts that were guessed make guesses of all that the file sets.
    let (context, parent) = (m.context, m.peek(sym::CMAKE_PARENT_LIST_FILE));
    m.context.control = m.flows.join(context.control, m.flow.doubt());
    let result = m.include(file, false);
    (m.context, m.flow) = (context, Flow::NONE);
    m.assign(sym::CMAKE_PARENT_LIST_FILE, parent.unwrap_or(Val::UNSET));
    result
}

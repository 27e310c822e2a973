//! The properties that a new target takes from `CMAKE_*` variables.

use crate::eval::machine::Machine;
use crate::eval::project::{Properties, TargetIndex};
use crate::eval::symbols::{Sym, sym};
use crate::eval::value::Val;
use crate::model::{TargetKind, Version, is_on};

/// The targets that a property applies to.
#[derive(Clone, Copy)]
enum Applies {
    Always,
    /// Anything but a utility.
    Linkable,
    /// The same, but not imported.
    OwnLinkable,
    /// Executables and shared libraries.
    Exporting,
    /// Targets of this project that have a compile step.
    Compiled,
    Executable,
    /// Libraries with a file.
    Library,
}

/// `*` stands for each language and `#` for each configuration.
const PROPERTIES: [(Applies, &str); 7] = [
    (Applies::Always, "FOLDER VERIFY_INTERFACE_HEADER_SETS VERIFY_PRIVATE_HEADER_SETS"),
    (Applies::Linkable, "MAP_IMPORTED_CONFIG_#"),
    (Applies::OwnLinkable, "LINK_LIBRARIES_ONLY_TARGETS LINK_LIBRARIES_STRATEGY"),
    (Applies::Exporting, "WINDOWS_EXPORT_ALL_SYMBOLS"),
    (Applies::Executable, "CROSSCOMPILING_EMULATOR TEST_LAUNCHER ENABLE_EXPORTS"),
    (Applies::Library, "#_POSTFIX"),
    (
        Applies::Compiled,
        "*_STANDARD *_STANDARD_REQUIRED *_EXTENSIONS *_VISIBILITY_PRESET *_COMPILER_LAUNCHER *_LINKER_LAUNCHER \
         C_CLANG_TIDY CXX_CLANG_TIDY C_CPPCHECK CXX_CPPCHECK CXX_CPPLINT CXX_INCLUDE_WHAT_YOU_USE CXX_SCAN_FOR_MODULES \
         CXX_MODULE_STD CUDA_ARCHITECTURES CUDA_SEPARABLE_COMPILATION CUDA_RUNTIME_LIBRARY HIP_ARCHITECTURES \
         Fortran_FORMAT Fortran_MODULE_DIRECTORY POSITION_INDEPENDENT_CODE VISIBILITY_INLINES_HIDDEN \
         INTERPROCEDURAL_OPTIMIZATION INTERPROCEDURAL_OPTIMIZATION_# COMPILE_WARNING_AS_ERROR NO_SYSTEM_FROM_IMPORTED \
         DISABLE_PRECOMPILE_HEADERS PCH_WARN_INVALID PCH_INSTANTIATE_TEMPLATES OPTIMIZE_DEPENDENCIES \
         ARCHIVE_OUTPUT_DIRECTORY LIBRARY_OUTPUT_DIRECTORY RUNTIME_OUTPUT_DIRECTORY PDB_OUTPUT_DIRECTORY \
         ARCHIVE_OUTPUT_DIRECTORY_# LIBRARY_OUTPUT_DIRECTORY_# RUNTIME_OUTPUT_DIRECTORY_# PDB_OUTPUT_DIRECTORY_# \
         COMPILE_PDB_OUTPUT_DIRECTORY BUILD_RPATH BUILD_RPATH_USE_ORIGIN SKIP_BUILD_RPATH BUILD_WITH_INSTALL_RPATH \
         INSTALL_RPATH INSTALL_RPATH_USE_LINK_PATH INSTALL_REMOVE_ENVIRONMENT_RPATH INSTALL_NAME_DIR \
         BUILD_WITH_INSTALL_NAME_DIR MACOSX_RPATH MACOSX_BUNDLE FRAMEWORK OSX_ARCHITECTURES WIN32_EXECUTABLE \
         MSVC_RUNTIME_LIBRARY MSVC_DEBUG_INFORMATION_FORMAT LINKER_TYPE LINK_WHAT_YOU_USE \
         LINK_DEPENDS_NO_SHARED LINK_SEARCH_START_STATIC LINK_SEARCH_END_STATIC LINK_INTERFACE_LIBRARIES \
         UNITY_BUILD UNITY_BUILD_BATCH_SIZE UNITY_BUILD_MODE UNITY_BUILD_UNIQUE_ID JOB_POOL_COMPILE JOB_POOL_LINK \
         AUTOMOC AUTOUIC AUTORCC AUTOMOC_MOC_OPTIONS AUTOMOC_MACRO_NAMES AUTOMOC_DEPEND_FILTERS AUTOUIC_OPTIONS \
         AUTOUIC_SEARCH_PATHS AUTORCC_OPTIONS AUTOGEN_PARALLEL AUTOGEN_ORIGIN_DEPENDS AUTOMOC_PATH_PREFIX \
         AUTOMOC_COMPILER_PREDEFINES EXPORT_COMPILE_COMMANDS",
    ),
];

/// More properties of compiled targets, each with the release that began to set it.
const NEWER: [(Version, &str); 3] = [
    (
        Version(3, 27, 0),
        "AUTOMOC_EXECUTABLE AUTOUIC_EXECUTABLE AUTORCC_EXECUTABLE AUTOGEN_USE_SYSTEM_INCLUDE",
    ),
    (Version(3, 29, 0), "AUTOGEN_BETTER_GRAPH_MULTI_CONFIG"),
    (Version(4, 1, 0), "AUTOMOC_INCLUDE_DIRECTORIES"),
];

/// The starts of the names of the other properties that a variable gives a first value. Projects hardly
/// read them back, and looking for each would slow every new target.
const RARE: [&str; 24] = [
    "ANDROID_",
    "AIX_",
    "VS_",
    "DOTNET_",
    "ISPC_",
    "Swift_",
    "Rust_",
    "Fortran_",
    "CUDA_",
    "HIP_",
    "OBJC",
    "MSVC_",
    "WATCOM_",
    "IOS_",
    "FRAMEWORK_",
    "DLL_",
    "GNUtoMS",
    "DEBUGGER_",
    "INSTALL_OBJECT_",
    "EXPORT_",
    "SKIP_LINTING",
    "LINK_WARNING_",
    "C_",
    "CXX_",
];

const LANGUAGES: [&str; 6] = ["C", "CXX", "CUDA", "HIP", "OBJC", "OBJCXX"];

/// Each property with its variable, for the configurations that it was made for.
#[derive(Default)]
pub struct Initializers {
    configurations: Option<Vec<u8>>,
    pairs: Vec<(Applies, Sym, Sym)>,
}

fn is_compiled(kind: TargetKind, imported: bool) -> bool {
    !imported && !matches!(kind, TargetKind::Utility | TargetKind::InterfaceLibrary)
}

pub fn properties<'a>(m: &mut Machine<'a>, kind: TargetKind, imported: bool) -> Properties<'a> {
    let configurations =
        if m.is_multi_config() { sym::CMAKE_CONFIGURATION_TYPES } else { sym::CMAKE_BUILD_TYPE };
    let configurations = m.peek(configurations).unwrap_or_default();
    if m.memory.initializers.configurations.as_deref() != Some(configurations.text) {
        m.memory.initializers = initializers(m, configurations);
    }
    let applies = |applies| match applies {
        Applies::Always => true,
        Applies::Linkable => kind != TargetKind::Utility,
        Applies::OwnLinkable => kind != TargetKind::Utility && !imported,
        Applies::Exporting => matches!(kind, TargetKind::Executable | TargetKind::SharedLibrary),
        Applies::Compiled => is_compiled(kind, imported),
        Applies::Executable => kind == TargetKind::Executable,
        Applies::Library => is_compiled(kind, false) && kind != TargetKind::Executable,
    };
    let standard =
        m.memory.initializers.pairs.iter().filter(|pair| applies(pair.0)).map(|pair| (pair.1, pair.2));
    let defined = m
        .common()
        .definitions
        .iter()
        .filter_map(|((_, name), definition)| Some((*name, definition.initialize_from?)));
    let mut properties = Properties::with_capacity(if is_compiled(kind, imported) { 24 } else { 4 });
    for (property, variable) in standard.chain(defined) {
        if let Some(value) = m.peek(variable) {
            properties.set(property, value);
        }
    }
    if matches!(kind, TargetKind::SharedLibrary | TargetKind::ModuleLibrary) {
        properties.set(sym::POSITION_INDEPENDENT_CODE, Val::word("True"));
    }
    if m.directory_at(m.directory).properties.get(sym::SYSTEM).is_some_and(|flag| is_on(&flag)) {
        properties.set(sym::SYSTEM, Val::word("ON"));
    }
    properties
}

fn initializers<'a>(m: &mut Machine<'a>, configurations: Val<'a>) -> Initializers {
    let upper: Vec<_> = m.arena.items(configurations).map(|name| name.lossy().to_uppercase()).collect();
    let mut pairs = Vec::new();
    let version = m.version;
    let newer = NEWER.into_iter().filter(|(since, _)| *since <= version);
    for (applies, patterns) in
        PROPERTIES.into_iter().chain(newer.map(|(_, names)| (Applies::Compiled, names)))
    {
        for pattern in patterns.split_whitespace() {
            let names = match pattern {
                _ if pattern.contains('*') => {
                    LANGUAGES.map(|language| pattern.replace('*', language)).to_vec()
                }
                _ if pattern.contains('#') => {
                    upper.iter().map(|configuration| pattern.replace('#', configuration)).collect()
                }
                _ => vec![pattern.to_owned()],
            };
            pairs.extend(
                names.iter().map(|name| (applies, m.symbol(name), m.compose(&[b"CMAKE_", name.as_bytes()]))),
            );
        }
    }
    pairs.push((Applies::Executable, sym::ENABLE_EXPORTS, m.symbol("CMAKE_EXECUTABLE_ENABLE_EXPORTS")));
    Initializers { configurations: Some(configurations.to_vec()), pairs }
}

/// The value of a property that neither a variable nor a command has set.
pub fn default_property<'a>(m: &mut Machine<'a>, index: TargetIndex, name: Sym) -> Option<Val<'a>> {
    let target = m.outline(index);
    if name == sym::SYSTEM && target.imported && m.version.at_least(3, 25) {
        return Some(Val::word("ON"));
    }
    let value = match m.memory.symbols.name(name) {
        name if super::is_list_of_sets(name) => return Some(Val::EMPTY),
        b"PCH_WARN_INVALID" | b"PCH_INSTANTIATE_TEMPLATES" => "ON",
        b"SKIP_BUILD_RPATH" | b"BUILD_WITH_INSTALL_RPATH" | b"INSTALL_RPATH_USE_LINK_PATH" => "OFF",
        b"INSTALL_RPATH" => "",
        b"UNITY_BUILD_BATCH_SIZE" => "8",
        b"UNITY_BUILD_MODE" => "BATCH",
        b"ISPC_HEADER_SUFFIX" => "_ispc.h",
        text if RARE.iter().any(|start| text.starts_with(start.as_bytes())) => {
            return doubt_rare(m, index, name);
        }
        _ => return None,
    };
    is_compiled(target.kind, target.imported).then_some(Val::word(value))
}

fn doubt_rare<'a>(m: &mut Machine<'a>, index: TargetIndex, name: Sym) -> Option<Val<'a>> {
    let variable = m.find_symbol(&[b"CMAKE_", m.memory.symbols.name(name)].concat())?;
    if m.memory.initializers.pairs.iter().any(|pair| pair.1 == name) {
        return None;
    }
    let guess = m.variable_in(m.target(index).directory, variable)?;
    let reason =
        format!("whether {} gives a target's property its first value is not modelled", m.name(variable));
    Some(guess.with_flow(m.unknown(reason)))
}

//! Cases that are configured and generated, with Ninja. A driver may pass options that are not seen
//! here, so CMake is asked wherever the prediction differs from the result that the case expects.

use std::path::Path;

use anyhow::Result;
use cmtune::cmake::{Cmake, Isolation};
use cmtune::eval::Evaluator;
use cmtune::model::{Cancel, Diff, Edit, Entry, EntryType, Request, Verdict};

use crate::{Case, Trial, empty};

/// The directories that are about targets, properties, searches, modules and the generate step on Linux.
pub const DIRECTORIES: &str = "\
    add_compile_definitions add_custom_command add_custom_target add_dependencies add_executable add_library \
    add_link_options add_subdirectory add_test alias_targets AndroidMK build_command BuildDepends \
    BuiltinTargets Byproducts CheckCompilerFlag CheckIPOSupported CheckLinkerFlag CheckModules \
    CheckSourceCompiles CheckSourceRuns ClangTidy CMakeDependentOption CMakePackage CMP0004 CMP0019 CMP0022 \
    CMP0026 CMP0027 CMP0037 CMP0038 CMP0039 CMP0040 CMP0041 CMP0042 CMP0045 CMP0046 CMP0049 CMP0051 CMP0053 \
    CMP0054 CMP0055 CMP0057 CMP0059 CMP0060 CMP0064 CMP0065 CMP0068 CMP0069 CMP0081 CMP0102 CMP0104 CMP0106 \
    CMP0111 CMP0115 CMP0116 CMP0118 CMP0119 CMP0121 CMP0125 CMP0126 CMP0129 CMP0132 CMP0135 CMP0139 CMP0150 \
    CMP0152 CMP0153 CMP0156 CMP0160 CMP0163 CMP0165 CMP0169 CMP0170 CMP0171 CMP0173 CMP0187 CMP0194 CMP0212 \
    CMP0217 CMP0218 CMP0219 Codegen CompatibleInterface CompileDefinitions CompileFeatures CompilerArgs \
    CompilerNotFound CompileWarningAsError Configure configure_file CPackConfig CPackInstallProperties \
    create_test_sourcelist CrosscompilingEmulator CTest define_property DisallowedCommands ExcludeFromAll \
    execute_process export ExportCompileCommands ExportImport ExportWithoutLanguage ExternalData \
    ExternalProject FeatureSummary FetchContent FetchContent_find_package File_Configure File_Generate \
    FileSetProperties find_dependency find_file find_library find_package find_path find_program \
    FindPkgConfig FPHSA GenerateExportHeader GeneratorExpression GeneratorExpressionShortCircuit \
    GenEx-COMPILE_LANG_AND_ID GenEx-COMPILE_LANGUAGE GenEx-DEVICE_LINK GenEx-GENEX_EVAL GenEx-HOST_LINK \
    GenEx-LINK_GROUP GenEx-LINK_LANG_AND_ID GenEx-LINK_LANGUAGE GenEx-LINK_LIBRARY GenEx-LIST GenEx-PATH \
    GenEx-TARGET_FILE GenEx-TARGET_IMPORT_FILE GenEx-TARGET_OBJECTS GenEx-TARGET_PROPERTY \
    GenEx-TARGET_RUNTIME_DLLS get_property GNUInstallDirs IfacePaths include_directories IncompatibleQt \
    install InterfaceLibrary Languages LanguageStandards LinkerSelection LinkFlags LinkItemValidation \
    LinkLibrariesStrategy LinkStatic LinkWhatYouUse load_cache MaxRecursionDepth Ninja no_install_prefix \
    ObjectLibrary ObsoleteQtMacros option Policy PolicyScope PositionIndependentCode PrecompileHeaders \
    PrecompileHeaders-Reuse PrintHelpers project project_injected property_init RuntimePath set_property \
    set_tests_properties SourceProperties target_compile_definitions target_compile_features \
    target_compile_options target_include_directories target_link_directories target_link_libraries \
    target_link_libraries-ALIAS target_link_libraries-LINK_LANG_AND_ID target_link_libraries-LINK_LANGUAGE \
    target_link_options target_sources TargetArtifacts TargetObjects TargetPolicies TargetProperties \
    test_include_dirs ToolchainFile try_compile try_run UnityBuild VerifyHeaderSets VisibilityPreset \
    WriteBasicConfigVersionFile WriteCompilerDetectionHeader";

pub fn run(
    cmake: &Cmake,
    evaluator: &Evaluator,
    case: &Case,
    work: &Path,
    thorough: bool,
) -> Result<Option<Trial>> {
    if case.is_script || !case.tests.join(format!("{}.cmake", case.name)).exists() {
        return Ok(None);
    }
    let (source, build) = (work.join(case.tests.file_name().unwrap_or_default()), work.join("build"));
    if !source.exists() {
        case.copy_to(&source)?;
    }
    empty(&build)?;
    std::env::set_current_dir(&build)?;
    let mut request = Request { source_dir: source.clone(), build_dir: build, ..Request::default() };
    request.cache.insert("CMAKE_GENERATOR".into(), Entry::new(EntryType::Internal, "Ninja"));
    Edit::set("RunCMake_TEST", case.name).apply_to(&mut request.cache);
    evaluator.refresh();
    let outcome = evaluator.predict(&request, &Cancel::default(), &mut |_| {})?.answer.outcome;
    if thorough && outcome.is_exact() {
        let real = cmake.scratch(&request, Isolation::Confined, &Cancel::default(), &mut |_| {})?;
        let failure = real.errors().next().map(|error| error.text.clone());
        let diff = Diff::between(&outcome, &real);
        let lines: Vec<_> = diff.to_string().lines().take(4).map(str::to_owned).collect();
        let differences =
            if diff.is_empty() || diff.result.is_some() { String::new() } else { lines.join(" | ") };
        return Ok(Some(Trial { predicted: outcome, failure, differences }));
    }
    let failure = match (outcome.result, case.should_succeed()) {
        (Verdict::Unknown, _) | (Verdict::Ok, true) => None,
        (Verdict::Fails, false) => Some(String::new()),
        _ => case.failure(cmake, &["-GNinja".as_ref(), source.as_ref()])?,
    };
    Ok(Some(Trial { predicted: outcome, failure, differences: String::new() }))
}

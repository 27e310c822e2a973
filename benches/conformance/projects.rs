//! Cases that are configured and generated, with Ninja. A driver may pass options that are not seen
//! here, so CMake is asked wherever the prediction differs from the result that the case expects.

use std::path::Path;

use anyhow::Result;
use cmtune::cmake::Cmake;
use cmtune::eval::Evaluator;
use cmtune::model::{Cancel, Edit, Entry, EntryType, Outcome, Request, Verdict};

use crate::{Case, Trial, empty};

/// The directories that are about targets, properties, searches and the generate step.
pub const DIRECTORIES: &str = "GenEx-TARGET_FILE GenEx-TARGET_PROPERTY GenEx-LINK_LIBRARY GenEx-LINK_GROUP GenEx-LIST GenEx-PATH GeneratorExpression File_Generate ObjectLibrary target_sources target_link_libraries CompatibleInterface add_custom_command add_custom_target export include_directories InterfaceLibrary PositionIndependentCode CompileFeatures install";

pub fn run(cmake: &Cmake, evaluator: &Evaluator, case: &Case, work: &Path) -> Result<Option<Trial>> {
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
    let failure = match (outcome.result, case.should_succeed()) {
        (Verdict::Unknown, _) | (Verdict::Ok, true) => None,
        (Verdict::Fails, false) => Some(String::new()),
        _ => case.failure(cmake, &["-GNinja".as_ref(), source.as_ref()])?,
    };
    Ok(Some((Outcome::clone(&outcome), failure)))
}

//! Cases that are run with `cmake -P`. Those that do not pass that way in CMake are left out.

use std::fs;
use std::path::Path;

use anyhow::Result;
use cmtune::cmake::Cmake;
use cmtune::eval::Evaluator;
use cmtune::model::{Cancel, Edit, Request};

use crate::{Case, Trial};

/// The directories that are about the language.
pub const DIRECTORIES: &str = "block break cmake_language cmake_minimum_required cmake_parse_arguments \
    cmake_path cmake_policy configure_file continue file foreach function get_filename_component get_property if \
    include include_guard list macro math message option PolicyScope return separate_arguments set set_property \
    string Syntax unset variable_watch while";

pub fn run(cmake: &Cmake, evaluator: &Evaluator, case: &Case, work: &Path) -> Result<Option<Trial>> {
    let work = &work.join("case");
    case.copy_to(work)?;
    std::env::set_current_dir(work)?;
    let script =
        work.join(if case.is_script { format!("{}.cmake", case.name) } else { "CMakeLists.txt".into() });
    if !script.exists() {
        return Ok(None);
    }
    if !case.is_script {
        let text = fs::read_to_string(&script)?;
        let kept: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("project(")).collect();
        fs::write(&script, kept.join("\n"))?;
    }
    let mut request = Request { source_dir: work.into(), build_dir: work.into(), ..Request::default() };
    Edit::set("RunCMake_TEST", case.name).apply_to(&mut request.cache);
    evaluator.refresh();
    let outcome = evaluator.script(&request, &script, &Cancel::default())?.outcome;
    let failure = case.failure(cmake, &["-P".as_ref(), script.as_ref()])?;
    Ok((failure.is_none() == case.should_succeed()).then(|| Trial {
        predicted: outcome,
        failure,
        differences: String::new(),
    }))
}

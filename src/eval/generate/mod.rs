//! The generate step: turns the project's targets into a graph, and finds its errors.

use super::machine::Machine;
use crate::model::Graph;

/// What one evaluation's generate step leaves for the next.
#[derive(Default)]
pub struct Memory {}

pub fn run(_m: &mut Machine<'_>) -> Option<Graph> {
    None
}

/// Called at the end of each directory, while its variables are still there.
pub fn leave_directory(_m: &mut Machine<'_>) {}

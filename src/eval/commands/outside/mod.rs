//! Commands that touch files, processes and the toolchain.

use super::Builtin;

pub const COMMANDS: &[Builtin] = &[];

#[derive(Default)]
pub struct State {}

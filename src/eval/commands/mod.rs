//! CMake's built-in commands.

mod cmake_path;
mod control;
pub mod file_names;
mod find;
pub mod hash;
mod keywords;
mod language;
pub mod list;
mod math;
mod message;
pub mod outside;
mod parse_arguments;
pub mod properties;
pub mod string;
pub mod targets;
pub mod template;
pub mod timestamp;
pub mod variables;

pub use self::find::{Searched, Searches};
pub use self::keywords::Keywords;
pub use self::parse_arguments::Signatures;
pub use self::targets::Initializers;
use super::machine::{Machine, Step};
use super::value::Val;
use crate::model::Version;

pub type Run = for<'a> fn(&mut Machine<'a>, &[Val<'a>]) -> Step;

pub struct Builtin {
    pub name: &'static str,
    pub run: Run,
    pub class: Class,
    /// It does not exist in `-P` and `-C` scripts.
    pub needs_project: bool,
    pub since: Version,
}

/// What a command does with its arguments, which decides what an unknown one means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Moves text between variables, so an unknown goes on in its results.
    Pure,
    /// Puts them to use, and itself sees to it that unknowns are carried on or reported.
    Careful,
    /// Shapes the outcome: an unknown argument or condition makes that partial.
    Decisive,
}

impl Builtin {
    pub const fn new(name: &'static str, class: Class, run: Run) -> Self {
        Self { name, run, class, needs_project: false, since: Version(0, 0, 0) }
    }

    pub const fn pure(name: &'static str, run: Run) -> Self {
        Self::new(name, Class::Pure, run)
    }

    pub const fn project(name: &'static str, class: Class, run: Run) -> Self {
        Self { needs_project: true, ..Self::new(name, class, run) }
    }

    pub const fn since(self, major: u32, minor: u32) -> Self {
        Self { since: Version(major, minor, 0), ..self }
    }
}

pub fn all() -> impl Iterator<Item = &'static Builtin> {
    const TEXT: &[Builtin] = &[
        Builtin::pure("cmake_parse_arguments", parse_arguments::run),
        Builtin::pure("cmake_path", cmake_path::run),
        Builtin::pure("get_filename_component", file_names::run),
        Builtin::pure("list", list::run),
        Builtin::pure("math", math::run),
        Builtin::pure("message", message::run),
        Builtin::pure("string", string::run),
    ];
    let groups = [
        TEXT,
        control::COMMANDS,
        variables::COMMANDS,
        properties::COMMANDS,
        find::COMMANDS,
        outside::COMMANDS,
    ];
    groups.into_iter().chain(targets::GROUPS).flatten()
}

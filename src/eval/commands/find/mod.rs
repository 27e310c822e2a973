//! The `find_*` commands.

mod config;
mod files;
mod package;
mod places;

use super::{Builtin, Class};
use crate::eval::machine::Machine;
use crate::eval::value::Val;
use crate::model::SearchKind;

pub const COMMANDS: &[Builtin] = &[
    Builtin::new("find_package", Class::Careful, package::run),
    Builtin::new("find_library", Class::Careful, |m, args| files::run(m, SearchKind::Library, args)),
    Builtin::new("find_program", Class::Careful, |m, args| files::run(m, SearchKind::Program, args)),
    Builtin::new("find_path", Class::Careful, |m, args| files::run(m, SearchKind::Path, args)),
    Builtin::new("find_file", Class::Careful, |m, args| files::run(m, SearchKind::File, args)),
];

/// What the `find_package` calls in progress mean for the commands inside them.
#[derive(Default)]
pub struct Searches<'a> {
    /// The `<Package>_ROOT` directories of each, outermost first.
    roots: Vec<Vec<Val<'a>>>,
    pub imports_globally: bool,
}

/// What one search came to, for the record.
#[derive(Clone, Default)]
pub struct Searched<'a> {
    pub names: Vec<Val<'a>>,
    pub variable: Val<'a>,
    pub found: Option<&'a [u8]>,
    pub version: Option<Val<'a>>,
    pub required: bool,
    pub cached: bool,
    pub would_find: Option<&'a [u8]>,
    pub looked_in: Vec<&'a [u8]>,
    /// Config files with their versions.
    pub rejected: Vec<(&'a [u8], Val<'a>)>,
}

impl Machine<'_> {
    pub fn is_standard_module(&self, file: &[u8]) -> bool {
        crate::eval::path::is_within(file, self.cmake.root.as_os_str().as_encoded_bytes())
    }
}

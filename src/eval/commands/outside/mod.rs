//! Commands that touch files, processes and the toolchain.

mod ask;
mod check;
mod configure;
mod file;
mod language;
mod process;
mod project;
mod script;
mod small;

pub use self::file::permissions;
pub use self::process::{question, run};
pub use self::small::known_features;
use super::Builtin;
use super::Class::{Careful, Decisive};

pub const COMMANDS: &[Builtin] = &[
    Builtin::project("aux_source_directory", Careful, small::aux_source_directory),
    Builtin::new("cmake_host_system_information", Careful, small::host_system_information),
    Builtin::new("configure_file", Careful, configure::configure_file),
    Builtin::project("create_test_sourcelist", Decisive, small::create_test_sourcelist),
    Builtin::project("enable_language", Decisive, language::enable_language),
    Builtin::new("exec_program", Careful, process::exec_program),
    Builtin::new("execute_process", Careful, process::execute_process),
    Builtin::new("file", Careful, file::run),
    Builtin::new("load_cache", Decisive, small::load_cache),
    Builtin::new("make_directory", Careful, small::make_directory),
    Builtin::project("project", Decisive, project::run),
    Builtin::new("site_name", Careful, small::site_name),
    Builtin::project("try_compile", Careful, check::try_compile),
    Builtin::project("try_run", Careful, check::try_run),
    Builtin::new("write_file", Careful, small::write_file),
];

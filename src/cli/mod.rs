//! The command line: one file per subcommand.

mod apply;
mod cache_changes;
mod check;
mod deps;
mod explain;
mod exports;
pub mod findings;
mod graph;
mod list;
mod manual;
pub mod output;
mod preset;
mod preview;
mod progress;
mod project;
mod verify;
mod write;

use std::process::ExitCode;

use clap::{ColorChoice, CommandFactory, Parser, Subcommand};

use crate::model::{Cancel, Cancelled, Finding, Severity};

pub use project::ProjectArgs;

const EXAMPLES: &str = "\
Examples:
  cmtune build                                    Open a build directory in the terminal
  cmtune check build -DWITH_TESTS=OFF             Would this edit work?
  cmtune preview build --remove DRIVERS=vulkan    What would it change?
  cmtune apply -S . -B build --preset ci --build  Check, configure and build

Exit status:
  0  Fine
  1  An error finding, or CMake or the build failed
  2  Wrong usage or unreadable input
  3  `check` could not tell";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Fine = 0,
    Failed = 1,
    Usage = 2,
    CannotTell = 3,
}

impl Status {
    /// Errors fail a command, and with `strict` so do warnings.
    pub fn of_findings(findings: &[Finding], strict: bool) -> Self {
        let threshold = if strict { Severity::Warning } else { Severity::Error };
        if findings.iter().any(|finding| finding.severity <= threshold) { Self::Failed } else { Self::Fine }
    }
}

#[derive(Parser)]
#[command(version, about, long_about = None, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
#[command(max_term_width = 110)]
struct Cli<T: clap::Args> {
    /// When to colour the output; `auto` respects NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", display_order = 900)]
    color: ColorChoice,
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    interface: T,
}

#[derive(Subcommand)]
enum Command {
    /// List the options, with their values and choices
    List(list::Args),
    /// Report what is wrong with the edits, and how to fix it
    Check(check::Args),
    /// Show what the edits change: entries, targets and exported objects
    Preview(preview::Args),
    /// Say why an option has its value and what it affects, or why a target exists
    Explain(explain::Args),
    /// List the dependencies: mode, found or not, version and path
    Deps(deps::Args),
    /// Print the target graph
    Graph(graph::Args),
    /// Show what each shared library bundles
    Exports(exports::Args),
    /// Write CMakeCache.txt without configuring, or print the settings as a script or arguments
    Write(write::Args),
    /// Check the edits, write them and configure; roll back if that fails
    Apply(apply::Args),
    /// List, show, save and export presets
    Preset(preset::Args),
    /// Compare the prediction with real CMake
    Verify(verify::Args),
    /// Print the completion script for a shell
    Completions(manual::CompletionArgs),
    /// Print the man page
    Man(manual::ManArgs),
}

/// Runs the command that the process was given; without one, `interface`.
pub fn main<T: clap::Args>(interface: fn(ProjectArgs, T) -> anyhow::Result<Status>) -> ExitCode {
    let cli = Cli::<T>::parse();
    output::set_color(cli.color);
    let result = match cli.command {
        None => interface(cli.project, cli.interface),
        Some(Command::List(args)) => list::run(args),
        Some(Command::Check(args)) => check::run(args),
        Some(Command::Preview(args)) => preview::run(args),
        Some(Command::Explain(args)) => explain::run(args),
        Some(Command::Deps(args)) => deps::run(args),
        Some(Command::Graph(args)) => graph::run(args),
        Some(Command::Exports(args)) => exports::run(args),
        Some(Command::Write(args)) => write::run(args),
        Some(Command::Apply(args)) => apply::run(args),
        Some(Command::Preset(args)) => preset::run(args),
        Some(Command::Verify(args)) => verify::run(args),
        Some(Command::Completions(args)) => manual::completions(Cli::<T>::command(), args),
        Some(Command::Man(args)) => manual::man(Cli::<T>::command(), args),
    };
    let status = result.unwrap_or_else(|error| {
        output::error(&format!("{error:#}"));
        if error.is::<Cancelled>() { Status::Failed } else { Status::Usage }
    });
    ExitCode::from(status as u8)
}

/// Turns Ctrl-C and its like into a request to stop, for commands that must tidy up first.
fn cancel_on_signal() -> anyhow::Result<Cancel> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    let cancel = Cancel::default();
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, cancel.flag())?;
    }
    Ok(cancel)
}

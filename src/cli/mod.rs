//! The command line: one file per subcommand.

mod apply;
mod check;
mod deps;
mod explain;
mod exports;
mod graph;
mod list;
mod preset;
mod preview;
mod verify;
mod write;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(clap::Args)]
pub struct ProjectArgs {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Fine = 0,
    Failed = 1,
    Usage = 2,
    CannotTell = 3,
}

#[derive(Parser)]
#[command(version, about, args_conflicts_with_subcommands = true)]
struct Cli<T: clap::Args> {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    interface: T,
}

#[derive(Subcommand)]
enum Command {
    List(list::Args),
    Check(check::Args),
    Preview(preview::Args),
    Explain(explain::Args),
    Deps(deps::Args),
    Graph(graph::Args),
    Exports(exports::Args),
    Write(write::Args),
    Apply(apply::Args),
    Preset(preset::Args),
    Verify(verify::Args),
}

/// Runs the command that the process was given; without one, `interface`.
pub fn main<T: clap::Args>(interface: fn(ProjectArgs, T) -> anyhow::Result<Status>) -> ExitCode {
    let cli = Cli::<T>::parse();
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
    };
    let status = result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        Status::Usage
    });
    ExitCode::from(status as u8)
}

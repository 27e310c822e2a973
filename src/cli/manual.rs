//! `cmtune man` and `cmtune completions`, both made from the definition of the command line.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Command, ValueHint};
use clap_mangen::Man;

use super::{Status, output};

#[derive(clap::Args)]
pub struct CompletionArgs {
    shell: clap_complete::Shell,
}

pub fn completions(mut command: Command, args: CompletionArgs) -> Result<Status> {
    let (name, mut script) = (command.get_name().to_owned(), Vec::new());
    clap_complete::generate(args.shell, &mut command, name, &mut script);
    output::print(script)?;
    Ok(Status::Fine)
}

#[derive(clap::Args)]
pub struct ManArgs {
    /// Print the page of this command
    command: Option<String>,
    /// Write every page into this directory instead
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath, conflicts_with = "command")]
    output: Option<PathBuf>,
}

pub fn man(command: Command, args: ManArgs) -> Result<Status> {
    let mut command = command.disable_help_subcommand(true);
    if let Some(directory) = args.output {
        std::fs::create_dir_all(&directory)
            .and_then(|()| clap_mangen::generate_to(command, &directory))
            .with_context(|| format!("cannot write to {}", directory.display()))?;
        return Ok(Status::Fine);
    }
    command.build();
    if let Some(name) = args.command {
        command =
            command.find_subcommand(&name).with_context(|| format!("there is no command `{name}`"))?.clone();
    }
    let mut page = Vec::new();
    Man::new(command).render(&mut page)?;
    output::print(page)?;
    Ok(Status::Fine)
}

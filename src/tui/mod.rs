//! The terminal interface: state, actions and pure views.

use crate::cli::{ProjectArgs, Status};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_project: ProjectArgs, _args: Args) -> anyhow::Result<Status> {
    anyhow::bail!("not built yet")
}

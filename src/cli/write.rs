//! `cmtune write`.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::Result;
use bstr::ByteSlice;
use clap::ValueHint;
use serde_json::json;

use super::progress::Reporter;
use super::{ProjectArgs, Status, cache_changes, output};
use crate::cmake::CacheFile;
use crate::model::text::printable;
use crate::session::Session;
use crate::sys;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,
    /// What to write
    #[arg(long, value_enum, default_value = "cache")]
    format: Format,
    /// Write to this file, or `-` for standard output, and leave the build directory alone
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// CMakeCache.txt, with the edits
    Cache,
    /// The chosen settings, as a script for `cmake -C`
    Script,
    /// The chosen settings, as arguments for `cmake` in a shell
    Args,
}

pub fn run(args: Args) -> Result<Status> {
    let mut session = args.project.open()?;
    let file = args.output.as_ref().filter(|path| path.as_os_str() != "-");
    // The directory's own cache is written with its lock and its guards, however it is named.
    let own_cache = sys::resolve_links(&CacheFile::path(session.build_dir()));
    let is_own = file.is_some_and(|file| sys::resolve_links(&sys::absolute(file)) == own_cache);
    let content = match args.format {
        Format::Cache if args.output.is_none() || is_own => return write_in_place(&mut session, args.json),
        _ if is_own => anyhow::bail!("-o names the cache itself, which only `--format cache` may replace"),
        Format::Cache => session.to_cache()?,
        Format::Script => session.to_script()?,
        Format::Args => session.to_arguments()?,
    };
    if args.format == Format::Args && !session.plan().request.environment.is_empty() {
        output::note("arguments cannot carry the presets' environment; `--format script` does");
    }
    match file {
        // Something like /dev/stdout or a named pipe must be written to, not replaced.
        Some(file) if file.exists() && !file.is_file() => std::fs::write(file, &content)?,
        Some(file) => drop(sys::write_atomic(file, &content)?),
        None if args.json => {}
        None if std::io::stdout().is_terminal() => {
            let lines = content.lines().map(|line| printable(&line.to_str_lossy()).into_owned() + "\n");
            output::print(lines.collect::<String>())?;
        }
        None => output::print(&content)?,
    }
    if args.json {
        let file = file.map(|file| file.to_string_lossy());
        output::print_json(&json!({ "file": file, "text": content.to_str_lossy() }))?;
    }
    Ok(Status::Fine)
}

fn write_in_place(session: &mut Session, as_json: bool) -> Result<Status> {
    let mut reporter = Reporter::new();
    let plan = session.write(&super::cancel_on_signal()?, &mut |progress| reporter.show(progress))?;
    let (file, written) = (CacheFile::path(session.build_dir()), !plan.changes.is_empty());
    if as_json {
        let mut object = cache_changes::to_json(&plan);
        object["file"] = file.to_string_lossy().into();
        object["written"] = written.into();
        output::print_json(&object)?;
    } else {
        let summary = if written { "Wrote" } else { "Nothing to change in" };
        let file = printable(&file.to_string_lossy()).into_owned();
        output::print(format!("{}{summary} {file}\n", cache_changes::render(&plan)))?;
    }
    Ok(Status::Fine)
}

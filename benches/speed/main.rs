//! Times cmtune beside ccmake and cmake on one build directory, and prints the ratios.

mod commands;
mod directory;
#[path = "../../tests/suite/tui/driver.rs"]
mod driver;
mod generated;
mod interface;
mod switches;
mod table;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

use directory::Directory;
use table::Table;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Measure {
    /// From an edit to its findings and graph on screen, against `c` in ccmake
    Edit,
    /// `cmtune preview`, against cmake with the File API
    OneShot,
    /// The options of a checkout that was never configured, against ccmake's first configure
    FirstRun,
    /// The first screen, against ccmake's
    FirstScreen,
    /// `cmtune apply` with nothing changed, against `cmake BUILD`
    ApplySame,
    /// `cmtune apply` with a change, against cmake with the File API
    ApplyChange,
    /// Peak memory with the graph loaded, against cmake's; and CPU when idle
    Memory,
    /// From a key to its frame
    Keys,
}

/// Times cmtune beside the ccmake and cmake that made a build directory.
///
/// The directory is configured several times, and then put back to the settings that it had.
#[derive(Parser)]
struct Args {
    /// A configured build directory [default: a generated project]
    build: Option<PathBuf>,
    /// The targets of the generated project
    #[arg(long, default_value_t = 200, conflicts_with = "build")]
    targets: usize,
    /// The cache entries of the generated project
    #[arg(long, default_value_t = 200, conflicts_with = "build")]
    entries: usize,
    /// The CMake for the generated project
    #[arg(long, default_value = "cmake", conflicts_with = "build")]
    cmake: PathBuf,
    /// What to measure [default: everything]
    #[arg(long, value_delimiter = ',')]
    rows: Vec<Measure>,
    /// Samples of cmtune for each row
    #[arg(long, default_value_t = 20)]
    samples: usize,
    /// Samples of whatever needs a real configure
    #[arg(long, default_value_t = 3)]
    slow_samples: usize,
    /// Pairs of real configures for `apply` with a change, which differ by less than they vary
    #[arg(long, default_value_t = 12)]
    apply_samples: usize,
    /// Chooses the edits
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// An entry for the first configure of the first-run row
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    definitions: Vec<String>,
    /// The cmtune to time
    #[arg(long, default_value = env!("CARGO_BIN_EXE_cmtune"))]
    cmtune: PathBuf,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let scratch = tempfile::Builder::new().prefix("cmtune-speed-").tempdir()?;
    let build = match &args.build {
        Some(build) => build.clone(),
        None => generated::configure(scratch.path(), &args)?,
    };
    let mut directory = Directory::open(&build, scratch.path(), &args)?;
    let mut table = Table::default();
    let wanted = |measure: &&Measure| args.rows.is_empty() || args.rows.contains(measure);
    // What only looks comes first, while the directory is as it was found.
    let order = [
        Measure::FirstScreen,
        Measure::Keys,
        Measure::Memory,
        Measure::Edit,
        Measure::OneShot,
        Measure::FirstRun,
        Measure::ApplySame,
        Measure::ApplyChange,
    ];
    let result = order.iter().filter(wanted).try_for_each(|measure| {
        eprintln!("measuring {}", measure.to_possible_value().unwrap().get_name());
        let run = match measure {
            Measure::Edit => interface::edit,
            Measure::OneShot => commands::one_shot,
            Measure::FirstRun => interface::first_run,
            Measure::FirstScreen => interface::first_screen,
            Measure::ApplySame => commands::apply_same,
            Measure::ApplyChange => commands::apply_change,
            Measure::Memory => interface::memory,
            Measure::Keys => interface::keys,
        };
        run(&mut directory, &args, &mut table)
    });
    println!("{}\n\n{table}", directory.description());
    directory.restore()?;
    result
}

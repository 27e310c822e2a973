//! The flags that name a project and its edits, which every command shares with ccmake.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};

use super::output;
use crate::model::{Change, Edit, EntryType, ItemEdit, Value};
use crate::session::{Session, Setup, Step};
use crate::{cmake, sys};

const PROJECT: &str = "Project";
const EDITS: &str = "Edits (applied left to right)";

#[derive(clap::Args, Clone, Debug, Default)]
pub struct ProjectArgs {
    /// A build directory, or a source directory to configure in the current one
    #[arg(value_hint = ValueHint::DirPath)]
    path: Option<PathBuf>,
    /// The source directory
    #[arg(short = 'S', value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = PROJECT)]
    source_dir: Option<PathBuf>,
    /// The build directory; it need not exist
    #[arg(short = 'B', value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = PROJECT)]
    build_dir: Option<PathBuf>,
    /// Use a preset; repeat to stack them. The later wins, and edits win over all
    #[arg(long = "preset", value_name = "NAME|FILE", help_heading = PROJECT)]
    presets: Vec<String>,
    /// Take off the presets that the build directory was configured with
    #[arg(long, conflicts_with = "presets", help_heading = PROJECT)]
    no_preset: bool,
    /// Derive again everything that nobody chose; also adopts a moved or damaged build directory
    #[arg(long, help_heading = PROJECT)]
    fresh: bool,
    /// The CMake to use [default: the one that made the build directory, else the one in PATH]
    #[arg(long, value_name = "PATH", value_hint = ValueHint::CommandName, help_heading = PROJECT)]
    cmake: Option<PathBuf>,
    /// Control CMake's warnings, as in -Wno-dev or -Werror=deprecated
    #[arg(short = 'W', value_name = "WARNING", help_heading = PROJECT)]
    warnings: Vec<String>,
    /// Run the project's probes even where this system cannot confine them
    #[arg(long, help_heading = PROJECT)]
    run_probes: bool,
    /// Ask real CMake, in a scratch directory, instead of predicting
    #[arg(long, help_heading = PROJECT)]
    confirm: bool,
    /// With --confirm, let CMake download and write in the source directory
    #[arg(long, requires = "confirm", help_heading = PROJECT)]
    unconfined: bool,
    #[command(flatten)]
    steps: Steps,
}

impl ProjectArgs {
    /// Opens the project with its edits staged, and prints what the user should know about it.
    pub fn open(&self) -> Result<Session> {
        Self::open_with(self.setup())
    }

    /// The same, for a command that has changed the [`setup`](Self::setup).
    pub fn open_with(setup: Setup) -> Result<Session> {
        let mut session = Session::open(setup)?;
        session.take_notices().iter().for_each(|notice| output::note(notice));
        Ok(session)
    }

    pub fn setup(&self) -> Setup {
        Setup {
            path: self.path.clone(),
            source_dir: self.source_dir.clone(),
            build_dir: self.build_dir.clone(),
            cmake: self.cmake.clone(),
            presets: (self.no_preset || !self.presets.is_empty()).then(|| self.presets.clone()),
            steps: self.steps.0.clone(),
            warning_flags: self.warnings.iter().map(|warning| format!("-W{warning}")).collect(),
            fresh: self.fresh,
            run_probes: self.run_probes,
            confirm: self.confirm,
            unconfined: self.unconfined,
            refresh: false,
        }
    }

    /// For a command with a word of its own before PATH, such as a target: returns that word.
    /// The two may come in either order, and a lone word may be the path.
    pub fn subject(&mut self, word: Option<String>) -> Option<String> {
        let word = word?;
        let is_build = |path: &Path| path.join("CMakeCache.txt").is_file();
        let is_source = |path: &Path| path.join("CMakeLists.txt").is_file();
        let candidate = Path::new(&word);
        let word_is_path = match &self.path {
            Some(path) if is_build(path) => false,
            Some(path) => is_build(candidate) || !is_source(path) && is_source(candidate),
            None if is_build(candidate) => self.build_dir.is_none(),
            // Targets are often named after their directory, so the project must not be known yet.
            None => {
                let here = Path::new(".");
                let is_known = is_build(self.build_dir.as_deref().unwrap_or(here)) || is_source(here);
                let looks_like_path = word.contains('/') || word.starts_with('.');
                self.source_dir.is_none() && (looks_like_path || !is_known) && is_source(candidate)
            }
        };
        if !word_is_path {
            return Some(word);
        }
        self.path.replace(word.into()).map(|other| other.to_string_lossy().into_owned())
    }
}

/// The flags whose order matters. clap's derive would group them by flag.
#[derive(Clone, Debug, Default)]
struct Steps(Vec<Step>);

struct StepFlag {
    /// One letter for a short flag.
    name: &'static str,
    value_name: &'static str,
    hint: ValueHint,
    help: &'static str,
    parse: fn(&[u8]) -> Result<Step>,
}

const STEP_FLAGS: [StepFlag; 11] = [
    StepFlag {
        name: "D",
        value_name: "NAME[:TYPE]=VALUE",
        hint: ValueHint::Other,
        help: "Set an entry",
        parse: |text| cmake::parse_definition(text).map(Step::Edit),
    },
    StepFlag {
        name: "U",
        value_name: "GLOB",
        hint: ValueHint::Other,
        help: "Remove the entries that match",
        parse: |glob| Ok(Step::Unset(name(glob)?)),
    },
    StepFlag {
        name: "C",
        value_name: "SCRIPT",
        hint: ValueHint::FilePath,
        help: "Fill the cache from a CMake script",
        parse: |script| Ok(Step::Preload(absolute(script))),
    },
    StepFlag {
        name: "add",
        value_name: "LIST=ITEM",
        hint: ValueHint::Other,
        help: "Add an item to a list",
        parse: |text| item(text, true),
    },
    StepFlag {
        name: "remove",
        value_name: "LIST=ITEM",
        hint: ValueHint::Other,
        help: "Remove an item from a list, also from one that says `all`",
        parse: |text| item(text, false),
    },
    StepFlag {
        name: "reset",
        value_name: "NAME",
        hint: ValueHint::Other,
        help: "Give an entry back to the project, which derives it again",
        parse: |text| Ok(Step::Edit(Edit::reset(name(text)?))),
    },
    StepFlag {
        name: "G",
        value_name: "GENERATOR",
        hint: ValueHint::Other,
        help: "The generator",
        parse: |text| Ok(typed("CMAKE_GENERATOR", EntryType::Internal, text)),
    },
    StepFlag {
        name: "T",
        value_name: "TOOLSET",
        hint: ValueHint::Other,
        help: "The generator's toolset",
        parse: |text| Ok(typed("CMAKE_GENERATOR_TOOLSET", EntryType::Internal, text)),
    },
    StepFlag {
        name: "A",
        value_name: "PLATFORM",
        hint: ValueHint::Other,
        help: "The generator's platform",
        parse: |text| Ok(typed("CMAKE_GENERATOR_PLATFORM", EntryType::Internal, text)),
    },
    StepFlag {
        name: "toolchain",
        value_name: "FILE",
        hint: ValueHint::FilePath,
        help: "The toolchain file",
        parse: toolchain,
    },
    StepFlag {
        name: "install-prefix",
        value_name: "DIR",
        hint: ValueHint::DirPath,
        help: "Where the project installs",
        parse: |dir| Ok(typed("CMAKE_INSTALL_PREFIX", EntryType::Path, absolute(dir).as_path())),
    },
];

fn name(text: &[u8]) -> Result<String> {
    ensure!(!text.is_empty(), "the name is empty");
    Ok(text.to_str().context("the name is not UTF-8")?.to_owned())
}

fn absolute(path: &[u8]) -> PathBuf {
    sys::absolute(&cmake::tidy_path(path).to_path_lossy())
}

/// A relative toolchain file is left to CMake, which looks in the build and source directories,
/// unless it is right here.
fn toolchain(file: &[u8]) -> Result<Step> {
    let here = absolute(file);
    let file = if here.is_file() { here.as_path().into() } else { cmake::tidy_paths(file) };
    Ok(typed("CMAKE_TOOLCHAIN_FILE", EntryType::Filepath, file))
}

fn typed(name: &str, ty: EntryType, value: impl Into<Value>) -> Step {
    Step::Edit(Edit { name: name.to_owned(), change: Change::Set { ty: Some(ty), value: value.into() } })
}

fn item(text: &[u8], present: bool) -> Result<Step> {
    let (list, item) =
        text.split_once_str("=").filter(|(_, item)| !item.is_empty()).context("expected LIST=ITEM")?;
    Ok(Step::Item(ItemEdit { list: name(list)?, item: item.into(), present }))
}

impl clap::Args for Steps {
    fn augment_args(command: Command) -> Command {
        command.args(STEP_FLAGS.iter().map(|flag| {
            let parse = flag.parse;
            let parser =
                OsStringValueParser::new().try_map(move |text: OsString| parse(text.as_encoded_bytes()));
            let arg = Arg::new(flag.name).value_name(flag.value_name).value_hint(flag.hint).help(flag.help);
            let arg = arg.value_parser(parser).action(ArgAction::Append).help_heading(EDITS);
            match flag.name.as_bytes() {
                [letter] => arg.short(char::from(*letter)),
                _ => arg.long(flag.name),
            }
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Steps {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given =
            |flag: &StepFlag| Some(matches.indices_of(flag.name)?.zip(matches.get_many::<Step>(flag.name)?));
        let mut steps: Vec<_> = STEP_FLAGS.iter().filter_map(given).flatten().collect();
        steps.sort_by_key(|(index, _)| *index);
        Ok(Self(steps.into_iter().map(|(_, step)| step.clone()).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

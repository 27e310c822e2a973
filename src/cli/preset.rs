//! `cmtune preset`: listing, showing, saving and exporting presets.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::output::{self, Painter};
use super::{ProjectArgs, Status};
use crate::cmake::presets::{SHARED_FILE, USER_FILE};
use crate::model::text::{count, printable};
use crate::model::{Origin, Preset};
use crate::preset::{self, Exported, Place};
use crate::session::{Session, Setting, Setup};
use crate::sys;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the project's presets, its CMake presets, your own and the built-in ones
    List(ProjectArgs),
    /// Print a preset with all that it inherits, and with each --preset stacked on it
    Show(Named),
    /// Save the settings that differ from the project's defaults
    Save {
        #[command(flatten)]
        named: Named,
        /// Save it among your own presets, not the project's
        #[arg(long)]
        user: bool,
        /// What the preset is for
        #[arg(long, value_name = "TEXT")]
        description: Option<String>,
    },
    /// Add a preset to CMakePresets.json; a new name takes the current settings
    Export {
        #[command(flatten)]
        named: Named,
        /// Add it to CMakeUserPresets.json instead
        #[arg(long)]
        user: bool,
        /// Replace a preset of that name in the file
        #[arg(long)]
        force: bool,
    },
}

#[derive(clap::Args)]
struct Named {
    /// A preset's name, or the path of a .toml file
    name: String,
    #[command(flatten)]
    project: ProjectArgs,
}

pub fn run(args: Args) -> Result<Status> {
    let (text, object) = match args.command {
        Command::List(project) => list(&source_dir(&project)?),
        Command::Show(named) => show(named)?,
        Command::Save { named, user, description } => save(named, user, description.unwrap_or_default())?,
        Command::Export { named, user, force } => export(named, user, force)?,
    };
    if args.json { output::print_json(&object) } else { output::print(text) }.map(|()| Status::Fine)
}

/// A result for people and for `--json`.
type Printed = (String, serde_json::Value);

/// Outside a project, the user's presets and the built-in ones can still be looked at.
fn source_dir(project: &ProjectArgs) -> Result<PathBuf> {
    let setup = Setup { presets: None, ..project.setup() };
    let is_named = setup.path.is_some() || setup.source_dir.is_some() || setup.build_dir.is_some();
    match Session::open(setup) {
        Ok(session) => Ok(session.source_dir().into()),
        Err(error) if is_named => Err(error),
        Err(_) => Ok(sys::working_dir()),
    }
}

fn list(source_dir: &Path) -> Printed {
    let (presets, painter) = (preset::list(Some(source_dir)), Painter::stdout());
    let width = presets.iter().map(|preset| preset.name.chars().count()).max().unwrap_or(0);
    let line = |preset: &preset::Listed| {
        let name = painter.paint(output::BOLD, format!("{:width$}", preset.name));
        let place = painter.paint(output::DIM, format!("{:7}", preset.place.name()));
        let about = match &preset.problem {
            Some(problem) => painter.paint(output::ERROR, format!("error: {}", problem.replace('\n', " "))),
            None => printable(&preset.description).into_owned(),
        };
        format!("{name}  {place}  {about}").trim_end().to_owned() + "\n"
    };
    (presets.iter().map(line).collect(), json!({ "presets": presets }))
}

fn stack(named: &Named) -> Vec<String> {
    [vec![named.name.clone()], named.project.setup().presets.unwrap_or_default()].concat()
}

fn show(named: Named) -> Result<Printed> {
    let source_dir = source_dir(&named.project)?;
    let preset = preset::resolve(&stack(&named), Some(&source_dir))?;
    let toml = preset::to_toml(&preset, &source_dir)?;
    let options: serde_json::Map<_, _> =
        preset.edits.iter().map(|edit| (edit.name.clone(), json!(edit.value()))).collect();
    let object = json!({
        "names": preset.names,
        "description": preset.description,
        "generator": preset.generator,
        "build_dir": preset.build_dir.as_ref().map(|directory| directory.to_string_lossy()),
        "options": options,
        "items": preset.items,
        "environment": preset.environment,
        "build": preset.build,
        "toml": toml,
    });
    Ok((toml.lines().map(|line| printable(line).into_owned() + "\n").collect(), object))
}

/// The settings that differ from the defaults, and a preset of them.
fn differences(session: &Session) -> Result<(Vec<Setting>, Preset)> {
    let (mut settings, plan) = (session.settings()?, session.exact_plan()?);
    settings.retain(|setting| !setting.is_default);
    let preset = preset::from_settings(settings.iter().map(|it| it.edit.clone()), &plan.request);
    settings.retain(|setting| preset.edits.iter().any(|edit| edit.name == setting.edit.name));
    Ok((settings, preset::with_applied_items(preset, &plan.choices)))
}

fn save(named: Named, user: bool, description: String) -> Result<Printed> {
    let session = named.project.open()?;
    let file =
        preset::file_for(&named.name, if user { Place::User } else { Place::Project }, session.source_dir())?;
    let (settings, preset) = differences(&session)?;
    // The prediction adds the defaults of a new directory, but what was asked for comes first.
    let mut current = session.predict()?.outcome.cache.clone();
    current.extend(session.exact_plan()?.request.cache.clone());
    preset::save(&file, session.source_dir(), &Preset { description, ..preset }, &current)?;
    Ok(written(&file, &format!("Saved {} in", count(settings.len(), "setting")), &settings))
}

fn export(named: Named, user: bool, replace: bool) -> Result<Printed> {
    let source_dir = source_dir(&named.project)?;
    let file = source_dir.join(if user { USER_FILE } else { SHARED_FILE });
    let name = preset::short_name(&named.name);
    let to = Exported { source_dir: &source_dir, file: file.clone(), name, replace };
    let setup = named.project.setup();
    let names =
        if preset::is_toml(&named.name, &source_dir) { Some(stack(&named)) } else { setup.presets.clone() };
    let (replaced, settings) = match names {
        Some(names) if setup.steps.is_empty() => {
            let applied = || {
                // A new directory, so that the lists do not start from anyone's edits.
                let scratch = tempfile::tempdir()?;
                let (source_dir, build_dir) = (Some(source_dir.clone()), Some(scratch.path().join("build")));
                let setup =
                    Setup { path: None, source_dir, build_dir, presets: Some(names.clone()), ..setup };
                Ok(Session::open(setup)?.exact_plan()?.request.cache.clone())
            };
            (preset::export(&to, &names, applied)?, Vec::new())
        }
        presets => {
            let (settings, preset) = differences(&Session::open(Setup { presets, ..setup })?)?;
            (preset::export_settings(&to, preset)?, settings)
        }
    };
    let done = if replaced { format!("Replaced `{name}` in") } else { format!("Added `{name}` to") };
    Ok(written(&file, &done, &settings))
}

fn written(file: &Path, done: &str, settings: &[Setting]) -> Printed {
    let value = |setting: &Setting| setting.edit.value().cloned().unwrap_or_default();
    let (inherited, chosen): (Vec<_>, Vec<_>) =
        settings.iter().partition(|it| it.origin == Origin::Inherited);
    let line = |setting: &&Setting| format!("  {} = {}", setting.edit.name, value(setting));
    let mut lines = vec![format!("{done} {}", file.display())];
    lines.extend(chosen.iter().map(line));
    if !inherited.is_empty() {
        lines.push("Inherited from the build directory, so review whether everyone should have them:".into());
        lines.extend(inherited.iter().map(line));
    }
    let settings: Vec<_> = settings
        .iter()
        .map(|it| json!({ "name": it.edit.name, "value": value(it), "origin": it.origin }))
        .collect();
    let text = lines.iter().map(|line| printable(line).into_owned() + "\n").collect();
    (text, json!({ "file": file.to_string_lossy(), "settings": settings }))
}

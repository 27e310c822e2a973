//! `cmtune apply`.

use anyhow::Result;
use serde_json::json;

use super::output::{self, BOLD, Painter};
use super::progress::Reporter;
use super::{ProjectArgs, Status, cache_changes, findings};
use crate::model::{BuildSettings, Cancelled, Finding, Severity, Verdict};
use crate::session::{Applied, ApplyOptions, Ending, Scrutiny, Session, Setup, describe_misprediction};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,
    /// Build after configuring
    #[arg(long)]
    build: bool,
    /// Build this target; repeat for more. Implies --build
    #[arg(short, long = "target", value_name = "TARGET")]
    targets: Vec<String>,
    /// How many jobs the build may run at once
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    jobs: Option<u32>,
    /// The configuration to build, with a multi-configuration generator
    #[arg(long, value_name = "NAME")]
    config: Option<String>,
    /// Say what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Configure whatever the prediction says. CMake's own result is still judged
    #[arg(long)]
    force: bool,
    /// Count warnings as errors
    #[arg(long)]
    strict: bool,
    /// Derive again the defaults, search results and checks that the edits make stale
    #[arg(long)]
    refresh: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let cancel = super::cancel_on_signal()?;
    let mut session = ProjectArgs::open_with(Setup { refresh: args.refresh, ..args.project.setup() })?;
    let builds = args.build || !args.targets.is_empty();
    let options = ApplyOptions {
        scrutiny: if args.force { Scrutiny::ResultOnly } else { Scrutiny::Full },
        strict: args.strict,
        dry_run: args.dry_run,
        build: builds.then_some(BuildSettings {
            targets: args.targets,
            jobs: args.jobs,
            configuration: args.config,
            ..BuildSettings::default()
        }),
    };
    let mut reporter = Reporter::new();
    let applied = session.apply(&options, &cancel, &mut |progress| reporter.show(progress));
    drop(reporter);
    if args.json && applied.as_ref().is_err_and(|error| error.is::<Cancelled>()) {
        output::print_json(&json!({ "result": "cancelled", "findings": [] }))?;
    }
    let applied = applied?;
    applied.misprediction.iter().for_each(|diff| output::note(&describe_misprediction(diff)));
    if let (Some(report), true) = (&applied.report, args.dry_run) {
        findings::note_basis(report);
    }
    if args.json {
        print_json(&applied, &session)?;
    } else {
        let summary = Painter::stdout().paint(BOLD, summary(&applied, &session));
        let serious = found(&applied).partition_point(|finding| finding.severity < Severity::Note);
        let found =
            findings::render(&found(&applied)[..serious], session.source_dir(), Painter::stdout().colored);
        output::print(format!("{}{found}{summary}\n", cache_changes::render(&applied.plan)))?;
    }
    let is_fine =
        applied.ending.is_applied() || applied.ending == Ending::WouldConfigure && !would_fail(&applied);
    Ok(if is_fine && applied.built != Some(false) { Status::Fine } else { Status::Failed })
}

fn found(applied: &Applied) -> &[Finding] {
    applied.report.as_ref().map_or(&[], |report| &report.findings)
}

fn would_fail(applied: &Applied) -> bool {
    applied.report.as_ref().is_some_and(|report| report.staged.outcome.result == Verdict::Fails)
}

fn summary(applied: &Applied, session: &Session) -> String {
    let directory = session.build_dir().display();
    let configured = match applied.ending {
        Ending::UpToDate => format!("{directory} is up to date."),
        Ending::Configured => format!("Configured {directory}."),
        Ending::WouldConfigure if would_fail(applied) => "CMake would fail. Nothing was changed.".into(),
        Ending::WouldConfigure => format!("Would configure {directory}. Nothing was changed."),
        Ending::Stopped => "Nothing was changed. To let CMake decide, add --force.".into(),
        Ending::Failed => "CMake failed, so the change was rolled back.".into(),
        Ending::Rejected => "CMake's result is not what was asked for, so the change was rolled back.".into(),
    };
    match applied.built {
        Some(true) => configured + " The build succeeded.",
        Some(false) => configured + " The build failed.",
        None => configured,
    }
}

fn print_json(applied: &Applied, session: &Session) -> Result<()> {
    let mut object = cache_changes::to_json(&applied.plan);
    object["result"] = json!(applied.ending);
    object["build_dir"] = session.build_dir().to_string_lossy().into();
    object["configured"] = (applied.ending == Ending::Configured).into();
    object["rolled_back"] = matches!(applied.ending, Ending::Failed | Ending::Rejected).into();
    object["built"] = applied.built.into();
    object["findings"] = findings::to_json(found(applied));
    object["misprediction"] = json!(applied.misprediction);
    output::print_json(&object)
}

//! `cmtune verify`: holds predictions against real CMake.

mod flips;
mod judge;
mod memory;

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail};
use clap::ValueHint;
use serde_json::json;

use super::output::{self, Painter};
use super::{ProjectArgs, Status};
use crate::cmake::{Isolation, NeedsPermit, looking_everywhere};
use crate::model::text::{count, printable};
use crate::model::{Cancel, Edit, Outcome, Request};
use crate::session::{Session, Setup, Step};
use judge::{Case, Grade};

/// Of a long list of differences or unknowns, a run of many cases prints this many.
const SHOWN_LINES: usize = 12;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,
    /// Also try this many cases, each of which changes one to three options at random
    #[arg(long, value_name = "CASES", default_value = "0")]
    flips: u32,
    /// The same seed gives the same cases
    #[arg(long, default_value = "1")]
    seed: u64,
    /// Try only the random case with this number
    #[arg(long, value_name = "NUMBER", conflicts_with = "flips")]
    case: Option<NonZero<u32>>,
    /// Keep CMake's results here and use them again; empty it when the source or the system changes
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    remember: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let setup = Setup { confirm: false, ..args.project.setup() };
    let (may_run_freely, cancel) = (setup.run_probes, super::cancel_on_signal()?);
    let mut session = Session::open(setup)?;
    session.take_notices().iter().for_each(|notice| output::note(notice));
    let (staging, request) = (session.staging().clone(), session.exact_plan()?.request.clone());
    let judge = Judge { args: &args, may_run_freely, cancel };

    let real = judge.real(&session, &request)?;
    let numbers = args.case.map_or(1..=args.flips, |case| case.get()..=case.get());
    let options = match &real {
        Ok(outcome) => flips::options(&outcome.cache),
        Err(reason) => bail!("{reason}; to let CMake run without confinement, add --run-probes"),
    };
    if options.is_empty() && !numbers.is_empty() {
        bail!("the project has no boolean option, and none with choices, to change");
    }
    let mut cases = Vec::new();
    if args.case.is_none() {
        cases.push(judge.case(&session, 0, &[], real)?);
    }
    for number in numbers {
        let edits = flips::draw(&options, args.seed, number);
        let mut staging = staging.clone();
        staging.steps.extend(edits.iter().cloned().map(Step::Edit));
        session.restage(staging)?;
        let real = judge.real(&session, &session.exact_plan()?.request)?;
        cases.push(judge.case(&session, number, &edits, real)?);
    }
    conclude(&cases, args.json)
}

struct Judge<'a> {
    args: &'a Args,
    may_run_freely: bool,
    cancel: Cancel,
}

impl Judge<'_> {
    /// CMake's outcome, or why it could give none under confinement.
    fn real(&self, session: &Session, request: &Request) -> Result<Result<Outcome, String>> {
        self.cancel.check()?;
        let cmake = session.cmake()?;
        let run = |isolation| cmake.scratch(request, isolation, &self.cancel, &mut |_| {});
        let ask = || {
            let result = match run(Isolation::Confined) {
                Err(error) if error.is::<NeedsPermit>() && self.may_run_freely => run(Isolation::Unconfined),
                other => other,
            };
            result.map(Ok).or_else(|error| error.downcast().map(|NeedsPermit(reason)| Err(reason)))
        };
        match &self.args.remember {
            Some(directory) => memory::recall(directory, &(&cmake, request, self.may_run_freely), ask),
            None => ask(),
        }
    }

    fn case(
        &self,
        session: &Session,
        number: u32,
        edits: &[Edit],
        real: Result<Outcome, String>,
    ) -> Result<Case> {
        let started = Instant::now();
        let report = session.report()?;
        let took = started.elapsed();
        // CMake reports the top directory's values, and an option may be overridden only further down.
        let doubted = real.as_ref().map(|real| judge::unseen_overrides(&report, real)).unwrap_or_default();
        let ask_again = || self.real(session, &looking_everywhere(&report.plan.request, &doubted));
        let deeper = (!doubted.is_empty()).then(ask_again).transpose()?.and_then(Result::ok);
        let case = Case::new(number, edits, &report, real.as_ref(), deeper.as_ref(), took);
        if !self.args.json {
            output::print(render(&case, if self.args.flips == 0 { usize::MAX } else { SHOWN_LINES }))?;
        }
        Ok(case)
    }
}

fn render(case: &Case, most: usize) -> String {
    let style = match case.grade {
        Grade::Right => output::ADDED,
        Grade::Wrong => output::ERROR,
        Grade::Unknown | Grade::Uncompared => output::WARNING,
    };
    let grade = Painter::stdout().paint(style, format!("{:<10}", case.grade.name()));
    let subject = if case.number == 0 { "as given" } else { &case.edits };
    let fails = if case.fails { " (CMake fails)" } else { "" };
    let mut text = format!("{:>3}  {grade}  {}{fails}\n", case.number, printable(subject));
    for lines in [&case.unknowns, &case.uncompared, &case.differences] {
        lines.iter().take(most).for_each(|line| text += &format!("       {}\n", printable(line)));
        if lines.len() > most {
            text += &format!("       and {} more\n", lines.len() - most);
        }
    }
    text
}

fn conclude(cases: &[Case], as_json: bool) -> Result<Status> {
    let [right, unknown, wrong, uncompared] = [Grade::Right, Grade::Unknown, Grade::Wrong, Grade::Uncompared]
        .map(|grade| cases.iter().filter(|case| case.grade == grade).count());
    let findings: usize = cases.iter().map(|case| case.findings_checked).sum();
    if as_json {
        let totals = json!({ "right": right, "unknown": unknown, "wrong": wrong, "uncompared": uncompared, "cases": cases });
        output::print_json(&totals)?;
    } else if let [Case { grade: Grade::Right, .. }] = cases {
        output::print("CMake does as predicted.\n")?;
    } else {
        let (cases, findings) = (count(cases.len(), "case"), count(findings, "finding"));
        output::print(format!(
            "{cases}: {right} right, {unknown} unknown, {wrong} wrong, {uncompared} not compared; {findings} checked\n"
        ))?;
        if wrong > 0 {
            output::note("differences go from the prediction to CMake: `+` is what only CMake has");
        }
    }
    Ok(match (wrong, right) {
        (0, 0) => Status::CannotTell,
        (0, _) => Status::Fine,
        _ => Status::Failed,
    })
}

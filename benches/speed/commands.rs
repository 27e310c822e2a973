//! The rows that time cmtune's subcommands.

use anyhow::ensure;

use crate::Args;
use crate::directory::{Directory, Finished};
use crate::table::{Samples, Table, time};

pub fn one_shot(directory: &mut Directory, args: &Args, table: &mut Table) -> anyhow::Result<()> {
    let (theirs, _) = directory.with_file_api(args.slow_samples)?;
    directory.configure(&[], true)?;
    let mut ours = Samples::default();
    for _ in 0..args.samples {
        let flip = directory.flip();
        let run =
            directory.time(directory.cmtune(["preview", "--json", &flip.flag]).arg(&directory.build))?;
        let answer: serde_json::Value =
            serde_json::from_slice(&std::fs::read(directory.scratch.join("output"))?)?;
        if answer["unknowns"].as_array().is_some_and(Vec::is_empty) {
            ours.0.push(run.time);
        }
    }
    let note = format!("{} exact of {}", ours.0.len(), args.samples);
    table.ratio(
        "One-shot `preview`, against cmake with the File API",
        ours.median(),
        theirs.median(),
        "15x",
        &note,
    );
    Ok(())
}

pub fn apply_same(directory: &mut Directory, args: &Args, table: &mut Table) -> anyhow::Result<()> {
    let theirs = (0..args.slow_samples).map(|_| Ok(directory.configure(&[], false)?.time));
    let theirs = Samples(theirs.collect::<anyhow::Result<_>>()?);
    let apply = || {
        let run = directory.time(directory.cmtune(["apply"]).arg(&directory.build))?;
        ensure!(run.succeeded, "`cmtune apply` fails on the directory as it is");
        Ok(run.time)
    };
    directory.reset()?;
    apply()?;
    // Far fewer if each of them turns out to configure.
    let first = apply()?;
    let samples = if Some(first * 2) > theirs.median() { args.slow_samples } else { args.samples };
    let ours = Samples((1..samples).map(|_| apply()).chain([Ok(first)]).collect::<anyhow::Result<_>>()?);
    table.ratio(
        "`apply` with nothing changed, against `cmake BUILD`",
        ours.median(),
        theirs.median(),
        "20x",
        &samples.to_string(),
    );
    Ok(())
}

/// Each switch is flipped and flipped back, by both tools. They take turns to go first, since the
/// machine's speed drifts by more than they differ.
pub fn apply_change(directory: &mut Directory, args: &Args, table: &mut Table) -> anyhow::Result<()> {
    let (mut ours, mut theirs, mut before) = <(Samples, Samples, Samples)>::default();
    let mut extra = Vec::new();
    directory.configure(&[], true)?;
    for _ in 0..directory.switches() {
        if extra.len() >= args.apply_samples {
            break;
        }
        let flip = directory.flip();
        directory.reset()?;
        if !directory.time(directory.cmtune(["check", &flip.flag]).arg(&directory.build))?.succeeded {
            continue;
        }
        let flags = [flip.flag, format!("-D{}={}", flip.name, directory.value(&flip.name))];
        let apply = || -> anyhow::Result<[Finished; 2]> {
            directory.reset()?;
            let run = |flag: &str| directory.time(directory.cmtune(["apply", flag]).arg(&directory.build));
            Ok([run(&flags[0])?, run(&flags[1])?])
        };
        let configure = || -> anyhow::Result<[Finished; 2]> {
            Ok([
                directory.configure(&[&flags[0]], true)?,
                directory.time(&mut directory.cmake(&[&flags[1]]))?,
            ])
        };
        let configured_first = (extra.len() % 4 >= 2).then(configure).transpose()?;
        let applied = apply()?;
        let configured = configured_first.map_or_else(configure, Ok)?;
        if applied.iter().chain(&configured).any(|run| !run.succeeded) {
            directory.configure(&[], true)?;
            continue;
        }
        for (applied, configured) in applied.iter().zip(&configured) {
            ours.0.push(applied.time);
            theirs.0.push(configured.time);
            before.0.extend(applied.cmake_started);
            extra.push(100.0 * (applied.time.div_duration_f64(configured.time) - 1.0));
        }
    }
    extra.sort_by(f64::total_cmp);
    let percent = |extra: Option<&f64>| extra.map_or("-".to_owned(), |extra| format!("{extra:+.1}%"));
    let spread = format!("{}, from {} to {}", extra.len(), percent(extra.first()), percent(extra.last()));
    table.add([
        "`apply` with a change, against `cmake -D` with the File API",
        &time(ours.median()),
        &time(theirs.median()),
        &percent(extra.get(extra.len() / 2)),
        "at most +10%",
        &spread,
    ]);
    let share = before.median().zip(theirs.median()).map(|(ours, all)| 100.0 * ours.div_duration_f64(all));
    table.add([
        "The same, until CMake starts",
        &time(before.median()),
        &time(theirs.median()),
        &percent(share.as_ref()),
        "",
        &before.0.len().to_string(),
    ]);
    Ok(())
}

//! The rows that time cmtune's subcommands.

use anyhow::ensure;

use crate::Args;
use crate::directory::Directory;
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

pub fn apply_change(directory: &mut Directory, args: &Args, table: &mut Table) -> anyhow::Result<()> {
    let (mut ours, mut theirs, mut extra) = (Samples::default(), Samples::default(), Vec::new());
    for _ in 0..directory.switches() {
        if extra.len() == args.slow_samples {
            break;
        }
        let flip = directory.flip();
        directory.reset()?;
        if !directory.time(directory.cmtune(["check", &flip.flag]).arg(&directory.build))?.succeeded {
            continue;
        }
        // Both start from a directory that has just been configured without the edit.
        directory.time(directory.cmtune(["apply"]).arg(&directory.build))?;
        let applied = directory.time(directory.cmtune(["apply", &flip.flag]).arg(&directory.build))?;
        directory.configure(&[], true)?;
        let configured = directory.configure(&[&flip.flag], true)?;
        if applied.succeeded && configured.succeeded {
            ours.0.push(applied.time);
            theirs.0.push(configured.time);
            extra.push(100.0 * (applied.time.div_duration_f64(configured.time) - 1.0));
        }
    }
    extra.sort_by(f64::total_cmp);
    let median = extra.get(extra.len() / 2).map_or("-".to_owned(), |extra| format!("{extra:+.1}%"));
    let measure = "`apply` with a change, against `cmake -D` with the File API";
    table.add([
        measure,
        &time(ours.median()),
        &time(theirs.median()),
        &median,
        "at most +10%",
        &extra.len().to_string(),
    ]);
    Ok(())
}

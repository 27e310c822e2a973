//! Checks on a real build directory that an evaluation which reuses earlier work gives exactly what a
//! full one gives, and times the two.

#[path = "speed/switches.rs"]
mod switches;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use clap::Parser;
use cmtune::cmake::{CacheFile, Cmake};
use cmtune::eval::host::Settings;
use cmtune::eval::{Evaluator, Prediction};
use cmtune::model::{Cancel, Edit, Request, Value, Verdict};
use cmtune::sys;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
struct Args {
    /// A configured build directory, which is only read
    build: PathBuf,
    /// How many switches to flip
    #[arg(long, default_value_t = 20)]
    flips: usize,
    /// Keep each edit that leaves the project working, so that they pile up
    #[arg(long)]
    keep: bool,
    /// Chooses the edits
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let build_dir = sys::absolute(&args.build);
    let cache = CacheFile::load(&build_dir)?.context("this is not a build directory")?.into_entries();
    let source_dir = cache.get("CMAKE_HOME_DIRECTORY").context("it is not configured")?.value.to_path();
    let cmake = Cmake::locate(None, &cache)?;
    let switches = switches::shuffled(&cache, args.seed);

    let settings = Settings { cache_dir: sys::user_cache_dir(), ..Settings::default() };
    let reusing = Evaluator::new(&cmake, settings.clone());
    let mut request = Request { source_dir, build_dir, cache, ..Request::default() };
    let full = Evaluator::new(&cmake, settings);
    let (mut times, mut differing) = ([Vec::new(), Vec::new()], 0);
    timed(&reusing, &request)?;
    for name in switches.iter().take(args.flips) {
        reusing.prepare(&request, &Cancel::default());
        let flip = Edit::set(name, Value::from_bool(!request.cache[name].value.is_true()));
        let edited = request.with_edits(&[flip]);
        let ((again, quick), (anew, slow)) = (timed(&reusing, &edited)?, timed(&full, &edited)?);
        println!("{name}: {quick:.0?} against {slow:.0?}, {} directories reused", again.reused_directories);
        let [ours, theirs] = [&again, &anew].map(|it| format!("{:?}", it.answer).into_bytes());
        if ours != theirs {
            differing += 1;
            let start = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count().saturating_sub(300);
            for text in [&ours, &theirs] {
                println!("differs: {}", String::from_utf8_lossy(&text[start..text.len().min(start + 600)]));
            }
        }
        times[0].push(quick);
        times[1].push(slow);
        if args.keep && anew.answer.outcome.result == Verdict::Ok {
            request = edited;
        }
    }
    let [quick, slow] = times.map(|mut times| {
        times.sort();
        times.get(times.len() / 2).copied().unwrap_or_default()
    });
    println!("Median: {quick:.0?} against {slow:.0?}, {:.1}x", slow.div_duration_f64(quick));
    ensure!(differing == 0, "{differing} answers differ from a full evaluation's");
    Ok(())
}

/// Times the evaluation that follows any new probes.
fn timed(evaluator: &Evaluator, request: &Request) -> anyhow::Result<(Prediction, Duration)> {
    let (started, mut has_probed) = (Instant::now(), false);
    let prediction = evaluator.predict(request, &Cancel::default(), &mut |_| has_probed = true)?;
    if has_probed {
        let started = Instant::now();
        return Ok((evaluator.glance(request, &Cancel::default())?, started.elapsed()));
    }
    Ok((prediction, started.elapsed()))
}

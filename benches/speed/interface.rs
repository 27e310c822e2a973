//! The rows that time the terminal interfaces, through a pseudo-terminal.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use bstr::ByteSlice;
use cmtune::cmake::CacheFile;
use portable_pty::CommandBuilder;

use crate::directory::Directory;
use crate::driver::{Driver, Output};
use crate::table::{Samples, Table, time};
use crate::{Args, generated};

const PATIENCE: Duration = Duration::from_secs(1800);
const QUIET: Duration = Duration::from_millis(150);

struct Screen<'a> {
    driver: Driver,
    directory: &'a Directory,
}

impl<'a> Screen<'a> {
    fn start(directory: &'a Directory, command: &Command) -> Self {
        Self::with_rows(directory, command, 45)
    }

    fn with_rows(directory: &'a Directory, command: &Command, rows: u16) -> Self {
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.cwd(&directory.scratch);
        command.get_envs().for_each(|(name, value)| builder.env(name, value.unwrap_or_default()));
        Self { driver: Driver::start(builder, 160, rows), directory }
    }

    /// cmtune with its first answer on screen. The theme lets the selected row be told by its look.
    fn cmtune(directory: &'a Directory, flags: &[&str]) -> anyhow::Result<Self> {
        let screen =
            Self::start(directory, directory.cmtune(["--theme", "mono"]).args(flags).arg(&directory.build));
        screen.wait(is_answered)?;
        screen.rest()?;
        Ok(screen)
    }

    fn wait(&self, condition: impl FnMut(&Output) -> bool) -> anyhow::Result<()> {
        self.wait_for(PATIENCE, condition)
    }

    fn wait_for(&self, limit: Duration, mut condition: impl FnMut(&Output) -> bool) -> anyhow::Result<()> {
        let start = Instant::now();
        while !self.driver.wait(QUIET, &mut condition) {
            self.directory.interrupted.check()?;
            let output = self.driver.output();
            ensure!(!output.ended && start.elapsed() < limit, "the screen stopped at\n{}", output.text());
        }
        Ok(())
    }

    fn time(&mut self, keys: &str, condition: impl FnMut(&Output) -> bool) -> anyhow::Result<Duration> {
        let start = Instant::now();
        self.driver.send(keys);
        self.wait(condition)?;
        Ok(start.elapsed())
    }

    fn press(&mut self, keys: &str) -> anyhow::Result<()> {
        self.driver.send(keys);
        self.rest()
    }

    /// Waits until the program neither draws, computes nor waits for a probe, so that one sample does not
    /// slow the next.
    fn rest(&self) -> anyhow::Result<()> {
        loop {
            let before = self.cpu_ticks()?;
            let drawn = self.driver.output().raw.len();
            let drew = self.driver.wait(QUIET, |output| output.raw.len() > drawn);
            self.directory.interrupted.check()?;
            if !drew && self.cpu_ticks()? <= before + 1 && !self.has_children()? {
                return Ok(());
            }
        }
    }

    /// Times ccmake's `c`.
    fn configure(&mut self) -> anyhow::Result<Duration> {
        let is_ready =
            |output: &Output| ["[q] Quit", "Press [e]"].iter().any(|text| output.text().contains(text));
        self.wait(is_ready)?;
        self.rest()?;
        let start = self.driver.output().raw.len();
        let mut began = false;
        self.time("c", |output| {
            began = began || output.raw[start..].contains_str("Configuring");
            began
                && is_ready(output)
                && !output.text().contains("Configuring, please wait")
                && !output.text().contains("Configuring [")
        })
    }

    fn process(&self) -> anyhow::Result<PathBuf> {
        Ok(format!("/proc/{}", self.driver.master.process_group_leader().context("no process")?).into())
    }

    fn status(&self, file: &str) -> anyhow::Result<String> {
        Ok(fs::read_to_string(self.process()?.join(file))?)
    }

    fn has_children(&self) -> anyhow::Result<bool> {
        let mut threads = fs::read_dir(self.process()?.join("task"))?.flatten();
        Ok(threads.any(|thread| fs::read(thread.path().join("children")).is_ok_and(|list| !list.is_empty())))
    }

    fn cpu_ticks(&self) -> anyhow::Result<u64> {
        let status = self.status("stat")?;
        let fields = status.rsplit(") ").next().unwrap_or("").split(' ');
        Ok(fields.skip(11).take(2).map(str::parse::<u64>).sum::<Result<_, _>>()?)
    }

    /// The time from each key to the frame in which the selection has moved. It starts upward.
    fn step(&mut self, samples: &mut Samples, steps: usize) -> anyhow::Result<()> {
        for key in ["k", "j"].into_iter().cycle().take(steps) {
            let before = selection(&self.driver.output());
            let start = Instant::now();
            self.driver.send(key);
            self.wait_for(Duration::from_secs(10), |output| {
                selection(output).is_some_and(|now| Some(now) != before)
            })?;
            samples.0.push(start.elapsed());
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }
}

fn header(output: &Output) -> String {
    output.terminal.screen().rows(0, 160).next().unwrap_or_default()
}

fn is_exact(output: &Output) -> bool {
    ["predicted", "confirmed"].iter().any(|word| header(output).contains(word))
}

fn is_answered(output: &Output) -> bool {
    is_exact(output) || header(output).contains("partial")
}

fn shows_switches(output: &Output) -> bool {
    output.text().split_whitespace().any(|word| ["ON", "OFF", "*ON", "*OFF"].contains(&word))
}

/// The names in the list of options, without the headings of their groups.
fn option_names(output: &Output) -> BTreeSet<String> {
    let rows =
        output.terminal.screen().rows(0, 80).skip(3).filter(|row| row.starts_with('│') && !row.contains('▾'));
    rows.filter_map(|row| Some(row.split(' ').find(|word| word.contains(char::is_alphanumeric))?.to_owned()))
        .collect()
}

/// The name in the selected row, without the marks that come and go with an answer.
fn selection(output: &Output) -> Option<String> {
    let screen = output.terminal.screen();
    let row = (3..43).find(|row| screen.cell(*row, 3).is_some_and(vt100::Cell::inverse))?;
    let text = screen.contents_between(row, 0, row, 80);
    let name = text.split(' ').find(|word| word.contains(char::is_alphanumeric))?;
    Some(format!("{name} {}", text.contains('▾')))
}

pub fn edit(directory: &mut Directory, args: &Args, table: &mut Table) -> anyhow::Result<()> {
    let flips: Vec<_> = (0..args.samples.min(directory.switches())).map(|_| directory.flip()).collect();
    let (mut exact, mut without_probes) = (Samples::default(), Samples::default());
    let mut screen = Screen::cmtune(directory, &["--no-what-if"])?;
    for flip in &flips {
        screen.press(&format!("/{}\r", flip.name))?;
        let mut probed = false;
        let start = Instant::now();
        screen.driver.send(" ");
        screen.wait_for(Duration::from_secs(10), |output| header(output).contains(" edit"))?;
        screen.wait(|output| {
            probed |= header(output).contains("probe");
            is_answered(output)
        })?;
        let time = start.elapsed();
        if is_exact(&screen.driver.output()) {
            exact.0.push(time);
            without_probes.0.extend((!probed).then_some(time));
        }
        screen.time("u", |output| !header(output).contains(" edit") && is_answered(output))?;
        screen.press("\x1b")?;
    }
    drop(screen);
    let mut theirs = Samples::default();
    for flip in flips.iter().take(args.slow_samples) {
        directory.reset()?;
        theirs.0.push(
            Screen::start(directory, directory.ccmake()?.arg(&flip.flag).arg(&directory.build))
                .configure()?,
        );
    }
    directory.reset()?;
    let note = format!("{} exact of {}", exact.0.len(), flips.len());
    table.ratio(
        "Edit to findings and graph, median, against `c` in ccmake",
        exact.median(),
        theirs.median(),
        "20x",
        &note,
    );
    let note = format!("{} without a new probe", without_probes.0.len());
    table.ratio("The same, slowest tenth", without_probes.quantile(0.9), theirs.median(), "10x", &note);
    Ok(())
}

pub fn first_screen(directory: &mut Directory, args: &Args, table: &mut Table) -> anyhow::Result<()> {
    let (mut ours, mut theirs) = (Samples::default(), Samples::default());
    for _ in 0..args.samples {
        for (samples, mut command) in
            [(&mut ours, directory.cmtune::<&str>([])), (&mut theirs, directory.ccmake()?)]
        {
            // ccmake may save the cache as it starts.
            directory.keep_cache(|| {
                let start = Instant::now();
                let screen = Screen::start(directory, command.arg(&directory.build));
                screen.wait(shows_switches)?;
                samples.0.push(start.elapsed());
                Ok(())
            })?;
        }
    }
    table.ratio(
        "First screen, against ccmake",
        ours.median(),
        theirs.median(),
        "1x",
        &args.samples.to_string(),
    );
    Ok(())
}

pub fn first_run(directory: &mut Directory, args: &Args, table: &mut Table) -> anyhow::Result<()> {
    let compilers = ["C", "CXX"].map(|language| format!("CMAKE_{language}_COMPILER"));
    let compilers = compilers.iter().filter(|name| directory.cache.contains_key(*name));
    let mut flags: Vec<_> = compilers.map(|name| format!("-D{name}={}", directory.value(name))).collect();
    flags.push(format!("-G{}", directory.value("CMAKE_GENERATOR")));
    flags.extend(args.definitions.iter().map(|definition| format!("-D{definition}")));
    let [mut listed, mut steady, mut exact, mut theirs] = <[Samples; 4]>::default();
    for _ in 0..args.slow_samples {
        // cmtune has met the toolchain in another project, and none of this one's probes.
        let place = tempfile::tempdir_in(&directory.scratch)?;
        let cmtune = |args: &[&str], source: &str, build: &str| {
            let mut command = directory.cmtune(args);
            command
                .env("XDG_CACHE_HOME", place.path().join("cache"))
                .arg("--cmake")
                .arg(&directory.cmake.path);
            command.args(&flags).args(["-S", source, "-B"]).arg(place.path().join(build));
            command
        };
        let languages = ["C", "CXX", "ASM"]
            .into_iter()
            .filter(|it| directory.cache.contains_key(&format!("CMAKE_{it}_COMPILER")));
        let other = format!(
            "cmake_minimum_required(VERSION 3.20)\nproject(other {})\n",
            Vec::from_iter(languages).join(" ")
        );
        fs::write(place.path().join("CMakeLists.txt"), other)?;
        directory.time(&mut cmtune(&["list"], &place.path().to_string_lossy(), "other"))?;

        let (source, start) = (directory.value("CMAKE_HOME_DIRECTORY"), Instant::now());
        // Tall enough for every option and its group, the advanced ones included.
        let rows = 50 + 2 * directory.cache.values().filter(|entry| entry.is_shown()).count();
        let mut screen =
            Screen::with_rows(directory, &cmtune(&["--no-what-if"], &source, "ours"), rows.try_into()?);
        screen.time("", |output| header(output).contains("cmtune"))?;
        screen.driver.send("t");
        // Options come and go while checks run, so which lists were complete shows only at the end.
        let mut lists: Vec<(Duration, BTreeSet<String>)> = Vec::new();
        screen.wait(|output| {
            let now = option_names(output);
            if lists.last().is_none_or(|(_, before)| *before != now) {
                lists.push((start.elapsed(), now));
            }
            is_answered(output)
        })?;
        exact.0.extend(is_exact(&screen.driver.output()).then(|| start.elapsed()));
        screen.rest()?;
        lists.push((start.elapsed(), option_names(&screen.driver.output())));
        drop(screen);

        let mut ccmake = directory.ccmake()?;
        ccmake.args(&flags).args(["-S", &source, "-B"]).arg(place.path().join("theirs"));
        theirs.0.push(Screen::start(directory, &ccmake).configure()?);

        let cache = CacheFile::load(&place.path().join("theirs"))?.context("ccmake saved no cache")?;
        let shown = cache.entries().iter().filter(|(_, entry)| entry.is_shown());
        let wanted: BTreeSet<_> = shown.map(|(name, _)| name.clone()).collect();
        let last = &lists[lists.len() - 1].1;
        ensure!(last.is_superset(&wanted), "cmtune never listed {:?}", wanted.difference(last));
        listed.0.extend(lists.iter().find(|(_, names)| names.is_superset(&wanted)).map(|(time, _)| *time));
        steady
            .0
            .extend(lists.iter().rev().take_while(|(_, names)| names == last).last().map(|(time, _)| *time));
    }
    let note = args.slow_samples.to_string();
    table.ratio(
        "All options of a new checkout, against ccmake's first configure",
        listed.median(),
        theirs.median(),
        "5x",
        &note,
    );
    table.ratio("The same, until the list stops changing", steady.median(), theirs.median(), "", &note);
    let note = format!("{} exact of {}", exact.0.len(), args.slow_samples);
    table.ratio("The same, until the answer is exact", exact.median(), theirs.median(), "", &note);
    Ok(())
}

pub fn memory(directory: &mut Directory, args: &Args, table: &mut Table) -> anyhow::Result<()> {
    let flip = directory.flip();
    let mut screen = Screen::cmtune(directory, &[])?;
    for keys in [&format!("/{}\r", flip.name), " ", "3", "4", "5"] {
        screen.press(keys)?;
        screen.wait(is_answered)?;
    }
    screen.rest()?;
    let before = screen.cpu_ticks()?;
    std::thread::sleep(Duration::from_secs(3));
    let idle = screen.cpu_ticks()? - before;
    let status = screen.status("status")?;
    let peak =
        status.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next()?.parse::<f64>().ok());
    drop(screen);
    let ours = peak.context("no peak in the process's status")? / 1024.0;
    let theirs = directory.with_file_api(args.slow_samples)?.1 as f64 / 1024.0 / 1024.0;
    let cells = [format!("{ours:.0} MB"), format!("{theirs:.0} MB"), format!("{:.2}", ours / theirs)];
    table.add([
        "Peak memory with the graph loaded, against cmake",
        &cells[0],
        &cells[1],
        &cells[2],
        "at most 0.5",
        "after one edit",
    ]);
    table.add(["CPU when idle", &format!("{idle} clock ticks"), "", "", "none", "3 s"]);
    Ok(())
}

pub fn keys(directory: &mut Directory, args: &Args, table: &mut Table) -> anyhow::Result<()> {
    let flips: Vec<_> = (0..args.samples.min(5)).map(|_| directory.flip()).collect();
    let steps = args.samples * 4;
    let mut add = |measure: &str, samples: Samples| {
        let note = format!("{}, median {}", samples.0.len(), time(samples.median()));
        table.add([
            &format!("Key to frame {measure}, 99th percentile"),
            &time(samples.quantile(0.99)),
            "",
            "",
            "under 16 ms",
            &note,
        ]);
    };
    let mut screen = Screen::cmtune(directory, &[])?;
    let [mut options, mut targets, mut evaluating, mut flooded] = <[Samples; 4]>::default();
    screen.press("tG")?;
    screen.step(&mut options, steps)?;
    add("in the options", options);
    screen.press("3")?;
    // A large project starts folded and filtered.
    if screen.driver.output().lines()[2].contains(" of ") {
        screen.press("t")?;
    }
    screen.press("dG")?;
    screen.step(&mut targets, steps)?;
    add("in the targets", targets);
    for flip in &flips {
        screen.press(&format!("1/{}\r\x1b", flip.name))?;
        screen.time(" ", |output| header(output).contains(" edit"))?;
        for _ in 0..steps {
            screen.step(&mut evaluating, 2)?;
            if is_answered(&screen.driver.output()) {
                break;
            }
        }
        screen.press("u")?;
    }
    add("during an evaluation", evaluating);
    if args.build.is_none() {
        screen
            .time(&format!("B{}\r", generated::FLOOD), |output| output.text().contains("talkative build"))?;
        screen.time("1", |output| selection(output).is_some())?;
        screen.step(&mut flooded, steps)?;
        screen.time("\x03", |output| output.text().contains("ancelled"))?;
        add("under a flooding log", flooded);
    }
    Ok(())
}

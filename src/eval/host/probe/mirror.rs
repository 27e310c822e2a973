//! Runs a probe without confinement, in a scratch mirror of the build directory that holds the overlay.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteVec;

use super::relocate::relocate;
use crate::model::Cancel;
use crate::sys::confine::{Access, Change, Job, Report};

/// `build_dir` is as the job spells it, and `real_build` as the overlay does.
pub fn run(
    job: &Job,
    overlay: &[(PathBuf, Change)],
    build_dir: &Path,
    real_build: &Path,
    cancel: &Cancel,
) -> io::Result<Report> {
    let scratch = tempfile::tempdir()?;
    let mirror = scratch.path().canonicalize()?;
    let inward = |text: &[u8]| relocate(text, bytes(build_dir), bytes(&mirror)).into_owned();
    let outward = |text: &[u8]| relocate(text, bytes(&mirror), bytes(build_dir)).into_owned();
    let word = |text: &OsStr| -> OsString { inward(text.as_encoded_bytes()).into_os_string_lossy() };

    let mut report = Report::default();
    let mut placed = BTreeMap::new();
    link_children(real_build, &mirror)?;
    for (path, change) in overlay {
        report
            .accesses
            .insert(path.clone(), if *change == Change::Directory { Access::Name } else { Access::Content });
        match path.strip_prefix(real_build) {
            Ok(relative) => {
                open_up(real_build, &mirror, relative)?;
                change.clone().map(|text| Arc::new(inward(&text))).make(&mirror.join(relative))?;
            }
            Err(_) if *change == Change::Directory => {}
            Err(_) => report.denial = Some(format!("run without seeing the new {}", path.display())),
        }
    }
    // The job's own directory takes its writes, so it must not be a link to the real one.
    if let Some(relative) = job.directory.strip_prefix(build_dir).ok().filter(|it| mirror.join(it).is_dir()) {
        open_up(real_build, &mirror, &relative.join("*"))?;
    }
    list(&mirror, &mut placed)?;

    let moved = Job {
        commands: job.commands.iter().map(|words| words.iter().map(|it| word(it)).collect()).collect(),
        directory: word(job.directory.as_os_str()).into(),
        environment: job.environment.iter().map(|(name, value)| (name.clone(), word(value))).collect(),
        input: job.input.as_ref().map(|input| word(input.as_os_str()).into()),
        ..*job
    };
    report.output = moved.run_unconfined(cancel)?;
    (report.output.stdout, report.output.stderr) =
        (outward(&report.output.stdout), outward(&report.output.stderr));

    let mut left = BTreeMap::new();
    list(&mirror, &mut left)?;
    let removed = placed.keys().filter(|path| !left.contains_key(*path)).map(|path| (path, &Change::Removed));
    for (path, change) in
        removed.chain(left.iter().filter(|(path, change)| placed.get(*path) != Some(change)))
    {
        let path = real_build.join(path.strip_prefix(&mirror).map_err(io::Error::other)?);
        report.changes.push((path, change.clone().map(|text| Arc::new(outward(&text)))));
    }
    Ok(report)
}

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

/// Turns the links on the way to `relative` into directories of links, so that it can be replaced.
fn open_up(real: &Path, mirror: &Path, relative: &Path) -> io::Result<()> {
    let above: Vec<_> = relative.ancestors().skip(1).collect();
    for directory in above.into_iter().rev().filter(|it| mirror.join(it).is_symlink()) {
        Change::Directory.make(&mirror.join(directory))?;
        link_children(&real.join(directory), &mirror.join(directory))?;
    }
    Ok(())
}

fn link_children(real: &Path, mirror: &Path) -> io::Result<()> {
    let mut children = fs::read_dir(real).into_iter().flatten().flatten();
    children.try_for_each(|child| {
        Change::Link(child.path().as_path().into()).make(&mirror.join(child.file_name()))
    })
}

fn list(directory: &Path, found: &mut BTreeMap<PathBuf, Change>) -> io::Result<()> {
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        let change = Change::found_at(&path)?;
        if change == Change::Directory {
            list(&path, found)?;
        }
        found.insert(path, change);
    }
    Ok(())
}

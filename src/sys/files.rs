//! Reading and writing files so that a crash leaves the old content or the new.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};

const LARGEST_TEXT: u64 = 16 << 20;
/// How the name of a file starts until it is complete. The writer's process id follows.
const STAGED: &str = ".cmtune-new-";

/// The file's content, or `None` if there is no such file.
pub fn read_optional(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// The content of a file that people edit, such as a preset. It must be UTF-8 and at most 16 MiB.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(LARGEST_TEXT + 1).read_to_end(&mut bytes));
    let length = read.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(length as u64 <= LARGEST_TEXT, "{} is larger than the limit of 16 MiB", path.display());
    String::from_utf8(bytes)
        .ok()
        .with_context(|| format!("{} is not UTF-8; save it as UTF-8", path.display()))
}

/// Replaces a file atomically and durably, keeping its mode and any symbolic link that leads to it.
/// Missing directories are made. Returns false, having touched nothing, if the content is the same.
pub fn write_atomic(path: &Path, content: &[u8]) -> Result<bool> {
    if fs::read(path).is_ok_and(|old| old == content) {
        return Ok(false);
    }
    replace(path, content, Care::Durable)?;
    Ok(true)
}

/// As [`write_atomic`], but only its owner may read the file.
pub fn write_private(path: &Path, content: &[u8]) -> Result<()> {
    replace(path, content, Care::Private)
}

/// Replaces a file atomically without waiting for the disk: for what is remembered only for speed.
pub fn write_disposable(path: &Path, content: &[u8]) -> Result<()> {
    replace(path, content, Care::Disposable)
}

/// Each includes the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Care {
    Disposable,
    Durable,
    Private,
}

fn replace(path: &Path, content: &[u8], care: Care) -> Result<()> {
    stage_and_rename(path, content, care).with_context(|| format!("cannot write {}", path.display()))
}

fn stage_and_rename(path: &Path, content: &[u8], care: Care) -> io::Result<()> {
    let durable = care >= Care::Durable;
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let directory = parent(&path);
    create_directory(directory, durable)?;
    if durable {
        remove_abandoned(directory);
    }
    // The umask narrows this, as it does for any new file.
    let mode = Permissions::from_mode(if care == Care::Private { 0o600 } else { 0o666 });
    let prefix = format!("{STAGED}{}-", std::process::id());
    let mut staged = tempfile::Builder::new().prefix(&prefix).permissions(mode).tempfile_in(directory)?;
    if let Ok(old) = fs::metadata(&path) {
        // Only root may give a file away; for anyone else it becomes their own.
        let _ = std::os::unix::fs::fchown(staged.as_file(), Some(old.uid()), Some(old.gid()));
        if care != Care::Private {
            staged.as_file().set_permissions(old.permissions())?;
        }
    }
    staged.as_file_mut().write_all(content)?;
    if durable {
        staged.as_file().sync_all()?;
    }
    staged.persist(&path)?;
    if durable { sync_directory(directory) } else { Ok(()) }
}

/// Removes what a process that was killed in the middle of a write left behind.
fn remove_abandoned(directory: &Path) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let owner = |name: &str| name.strip_prefix(STAGED)?.split_once('-')?.0.parse().ok();
        if entry.file_name().to_str().and_then(owner).is_some_and(super::process::has_ended) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn create_directory(directory: &Path, durable: bool) -> io::Result<()> {
    let missing: Vec<&Path> = directory.ancestors().take_while(|path| !path.exists()).collect();
    fs::create_dir_all(directory)?;
    missing.into_iter().filter(|_| durable).try_for_each(|made| sync_directory(parent(made)))
}

/// Durably removes a file or a whole directory. Returns whether it was there.
pub fn remove_durably(path: &Path) -> Result<bool> {
    let removed = fs::symlink_metadata(path)
        .and_then(|found| if found.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) });
    match removed.and_then(|()| sync_directory(parent(path))) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error).with_context(|| format!("cannot remove {}", path.display())),
    }
}

pub fn rename_durably(from: &Path, to: &Path) -> Result<()> {
    create_directory(parent(to), true)
        .and_then(|()| fs::rename(from, to))
        .and_then(|()| sync_directory(parent(to)))
        .and_then(|()| sync_directory(parent(from)))
        .with_context(|| format!("cannot move {} to {}", from.display(), to.display()))
}

fn sync_directory(directory: &Path) -> io::Result<()> {
    match File::open(directory)?.sync_all() {
        // Some network file systems cannot do this.
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        result => result,
    }
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|found| found.modified()).ok()
}

/// When a file was last put in place. Package managers backdate the modification time, but not this.
pub fn installed(path: &Path) -> Option<SystemTime> {
    let found = fs::metadata(path).ok()?;
    let since_epoch = Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec().try_into().ok()?);
    Some(SystemTime::UNIX_EPOCH + since_epoch)
}

/// Whether both paths exist and lead to one file or directory.
pub fn same_file(a: &Path, b: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().map(|found| (found.dev(), found.ino()));
    identity(a).is_some_and(|first| identity(b) == Some(first))
}

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0)
}

/// The program that a shell would start for this name or path.
pub fn find_program(name: &Path) -> Option<PathBuf> {
    if name.components().count() > 1 {
        return is_executable(name).then(|| super::absolute(name));
    }
    let directories = std::env::var_os("PATH")?;
    let mut candidates = std::env::split_paths(&directories).map(|directory| directory.join(name));
    candidates.find(|path| is_executable(path)).map(|path| super::absolute(&path))
}

//! Answers a job's held system calls, noting what it reads, writes and is refused.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::filter::{self, Call, Named};
use super::mounts::{DEVICES, Mounts, nearest_directory};
use crate::sys::confine::{Access, Change, Confinement, Output, Report};
use crate::sys::{Permission, mode_of};

/// A job that leaves more behind counts as refused.
const MAX_CHANGED_BYTES: u64 = 512 << 20;
const PAGE: u64 = 4096;

/// The error number that a call fails with.
type Verdict = Result<(), i32>;

pub struct Watcher<'a> {
    mounts: Mounts,
    confinement: &'a Confinement,
    accesses: FxHashMap<OsString, Access>,
    /// By real path, with whether something was there at first.
    changed: BTreeMap<PathBuf, bool>,
    /// The new names of what was renamed, under which files arrive unseen.
    arrivals: Vec<PathBuf>,
    denial: Option<String>,
}

/// A path that a call names.
struct Target {
    path: PathBuf,
    /// Whether it starts at an open directory or file, which a new layer would not cover.
    is_relative: bool,
}

impl<'a> Watcher<'a> {
    pub fn new(mounts: Mounts, confinement: &'a Confinement) -> Self {
        Self {
            mounts,
            confinement,
            accesses: FxHashMap::default(),
            changed: BTreeMap::new(),
            arrivals: Vec::new(),
            denial: None,
        }
    }

    pub fn answer(&mut self, listener: &OwnedFd) {
        // SAFETY: both structures are plain data, of the types that the requests name.
        unsafe {
            let mut held: libc::seccomp_notif = std::mem::zeroed();
            if libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut held) < 0 {
                return;
            }
            let (error, flags) = match self.judge(&held) {
                Ok(()) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
                Err(error) => (-error, 0),
            };
            let response = libc::seccomp_notif_resp { id: held.id, val: 0, error, flags };
            libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &response);
        }
    }

    pub fn note(&mut self, path: PathBuf, access: Access) {
        if self.confinement.watch_reads {
            let known = self.accesses.entry(path.into()).or_insert(access);
            *known = access.max(*known);
        }
    }

    pub fn note_execution(&mut self, program: PathBuf) {
        if let Some(metadata) = fs::metadata(&program).ok().filter(fs::Metadata::is_file) {
            if mode_of(&metadata) & libc::S_ISUID != 0 {
                self.deny(format!("run {} as another user", program.display()));
            }
            // The kernel opens a script's interpreter without a call.
            let mut start = Vec::new();
            if File::open(&program).and_then(|file| file.take(256).read_to_end(&mut start)).is_ok()
                && let Some(interpreter) = start.strip_prefix(b"#!").and_then(|line| line.fields().next())
            {
                self.note(program.with_file_name(interpreter.to_os_str_lossy()), Access::Content);
            }
        }
        self.note(program, Access::Content);
    }

    pub fn into_report(mut self, output: Output) -> Report {
        let (mut changes, mut budget) = (BTreeMap::new(), MAX_CHANGED_BYTES);
        for (path, existed) in std::mem::take(&mut self.changed) {
            if let Err(error) = collect(
                &path,
                existed,
                self.arrivals.iter().any(|it| path.starts_with(it)),
                &mut changes,
                &mut budget,
            ) {
                self.deny(format!("leave {} behind ({error})", path.display()));
            }
        }
        let accesses = self.accesses.into_iter().map(|(path, access)| (path.into(), access)).collect();
        Report { output, denial: self.denial, changes: changes.into_iter().collect(), accesses }
    }

    pub fn has_denied(&self) -> bool {
        self.denial.is_some()
    }

    fn deny(&mut self, what: String) -> i32 {
        self.denial.get_or_insert(what);
        libc::EPERM
    }

    fn judge(&mut self, held: &libc::seccomp_notif) -> Verdict {
        let Some(call) = filter::call(held.data.nr).filter(|_| held.data.arch == filter::ARCHITECTURE) else {
            return Err(self.deny("run a program of another instruction set".into()));
        };
        let number = |index: usize| held.data.args[index] as i32;
        let named = match call {
            Call::Socket => {
                let is_stream = matches!(number(1) & 0xf, libc::SOCK_STREAM | libc::SOCK_SEQPACKET);
                return if number(0) == libc::AF_UNIX && is_stream {
                    Ok(())
                } else {
                    Err(self.deny("use the network".into()))
                };
            }
            Call::Connect => return Err(self.connect(held)),
            Call::Forbidden(what) => return Err(self.deny(what.into())),
            Call::Missing => return Err(libc::ENOSYS),
            Call::Find(it) | Call::Stat(it) | Call::Execute(it) | Call::Access(it, _) | Call::Open(it, _) => {
                it
            }
            Call::Overwrite(it) | Call::Create(it) | Call::Remove(it) | Call::Alter(it) => it,
            Call::Rename(it, _) | Call::Link(it, _) => it,
        };
        let Some(target) = self.target(held, named) else { return Ok(()) };
        let exists = || target.path.symlink_metadata().is_ok();
        match call {
            Call::Execute(_) => self.note_execution(target.path),
            Call::Stat(_) => self.note(target.path, Access::Status),
            Call::Open(_, flags) => return self.open(target, number(flags)),
            Call::Overwrite(_) => return self.open(target, libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC),
            Call::Access(_, mode) => {
                self.note(
                    target.path.clone(),
                    if number(mode) == libc::F_OK { Access::Name } else { Access::Status },
                );
                if number(mode) & libc::W_OK != 0 && exists() {
                    return real_path(&target.path, true)
                        .map_or(Ok(()), |real| self.make_writable(&real, &real, target.is_relative));
                }
            }
            Call::Create(_) if !exists() => return self.change(target, Access::Name, false),
            Call::Remove(_) if exists() => return self.change(target, Access::Name, false),
            Call::Alter(_) if exists() => return self.change(target, Access::Content, true),
            Call::Rename(_, to) | Call::Link(_, to) if exists() => {
                return self
                    .target(held, to)
                    .map_or(Ok(()), |to| self.rename(target, to, matches!(call, Call::Rename(..))));
            }
            _ => self.note(target.path, Access::Name),
        }
        Ok(())
    }

    fn connect(&mut self, held: &libc::seccomp_notif) -> i32 {
        let path = read_string(held.pid, held.data.args[1] + 2).map(PathBuf::from).unwrap_or_default();
        // The C library asks the name service's cache first, and reads the files itself if that fails.
        if path.ends_with("nscd/socket") {
            return libc::ENOENT;
        } else if path.is_absolute() && !path.exists() {
            self.note(path, Access::Name);
            return libc::ENOENT;
        }
        self.deny("connect to a socket".into())
    }

    fn open(&mut self, target: Target, flags: i32) -> Verdict {
        let path = &target.path;
        if path == Path::new("/dev/tty") {
            return Err(libc::ENXIO);
        }
        let kind = fs::metadata(path).ok().map(|metadata| metadata.file_type());
        if flags & libc::O_PATH != 0 || kind.is_none() && flags & libc::O_CREAT == 0 {
            self.note(target.path, Access::Status);
            return Ok(());
        }
        if kind.is_some_and(|kind| kind.is_char_device() || kind.is_block_device() || kind.is_fifo()) {
            let real = real_path(path, true).unwrap_or_default();
            let is_allowed =
                DEVICES.iter().any(|it| real == Path::new(it)) || self.changed.get(&real) == Some(&false);
            self.note(real, Access::Name);
            return if is_allowed { Ok(()) } else { Err(self.deny(format!("open {}", path.display()))) };
        }
        if flags & filter::WRITING_FLAGS == 0 {
            self.note(target.path, Access::Content);
            return Ok(());
        }
        if flags & libc::O_TMPFILE == libc::O_TMPFILE {
            return real_path(path, true)
                .map_or(Ok(()), |real| self.make_writable(&real, &real, target.is_relative));
        }
        let reads = flags & (libc::O_TRUNC | libc::O_EXCL) == 0;
        self.change(target, if reads { Access::Content } else { Access::Name }, true)
    }

    fn rename(&mut self, from: Target, to: Target, removes: bool) -> Verdict {
        let (Some(old), Some(new)) = (real_path(&from.path, false), real_path(&to.path, false)) else {
            self.note(to.path, Access::Name);
            return Ok(());
        };
        self.change(from, Access::Content, false)?;
        self.change(to, Access::Name, false)?;
        // Layers cannot do these two things, although the real file system could.
        let is_on_disk = self.changed.get(&old) == Some(&true)
            && !self
                .confinement
                .overlay
                .iter()
                .any(|(path, change)| *path == old && *change == Change::Directory);
        let is_directory = old.symlink_metadata().is_ok_and(|it| it.is_dir());
        let is_old_directory = removes && is_directory && is_on_disk;
        self.arrivals.extend(is_directory.then(|| new.clone()));
        if is_old_directory || self.mounts.writable_mount(&old) != self.mounts.writable_mount(&new) {
            return Err(self.deny(format!("move or link {}", old.display())));
        }
        Ok(())
    }

    fn change(&mut self, target: Target, access: Access, follow: bool) -> Verdict {
        let real = real_path(&target.path, follow);
        self.note(target.path, access);
        let Some(real) = real.filter(|real| !self.confinement.scratch.iter().any(|it| real.starts_with(it)))
        else {
            return Ok(());
        };
        let existed = real.symlink_metadata().is_ok();
        let guarded_by = if follow && existed { &real } else { real.parent().unwrap_or(&real) };
        self.make_writable(&real, guarded_by, target.is_relative)?;
        self.changed.entry(real).or_insert(existed);
        Ok(())
    }

    /// Sees to it that a write goes as it would outside, but into a layer.
    fn make_writable(&mut self, real: &Path, guarded_by: &Path, is_relative: bool) -> Verdict {
        if self.mounts.is_read_only_anyway(real) {
            return Err(libc::EROFS);
        } else if self.mounts.writable_mount(real).is_some() {
            return Ok(());
        } else if !Permission::Write.is_granted(guarded_by)
            && io::Error::last_os_error().raw_os_error() == Some(libc::EACCES)
        {
            return Err(libc::EACCES);
        }
        let is_kernel_file = real.starts_with("/proc") || real.starts_with("/sys");
        if !is_relative
            && !is_kernel_file
            && self.mounts.cover(nearest_directory(guarded_by)).unwrap_or(false)
        {
            return Ok(());
        }
        Err(self.deny(format!("write {}", real.display())))
    }

    /// `None` for what is no file or belongs to the job itself, such as its own descriptors.
    fn target(&mut self, held: &libc::seccomp_notif, named: Named) -> Option<Target> {
        let address = named.path.map_or(0, |index| held.data.args[index]);
        let name = if address == 0 { Some(OsString::new()) } else { read_string(held.pid, address) };
        // An empty path can mean only a descriptor; otherwise the call fails by itself.
        let mut path = PathBuf::from(name.filter(|name| !name.is_empty() || named.descriptor.is_some())?);
        let is_relative = path.is_relative();
        if is_relative {
            let start = match named.descriptor.map(|index| held.data.args[index] as i32) {
                None | Some(libc::AT_FDCWD) => format!("/proc/{}/cwd", held.pid),
                Some(descriptor) => format!("/proc/{}/fd/{descriptor}", held.pid),
            };
            let start = fs::read_link(start).ok().filter(|start| start.is_absolute())?;
            path = if path.as_os_str().is_empty() { start } else { start.join(path) };
        }
        let text = path.as_os_str().as_encoded_bytes();
        let own = ["/proc/self", "/proc/thread-self", "/dev/fd/", "/dev/std"]
            .iter()
            .any(|start| text.starts_with_str(start));
        (!own).then_some(Target { path, is_relative })
    }
}

/// `None` if the directory that would hold it is missing.
fn real_path(path: &Path, follow: bool) -> Option<PathBuf> {
    let mut path = path.to_path_buf();
    for _ in 0..40 {
        let Some(name) = path.file_name() else { return path.canonicalize().ok() };
        let directory = path.parent()?.canonicalize().ok()?;
        path = directory.join(name);
        match fs::read_link(&path) {
            Ok(target) if follow => path = directory.join(target),
            _ => return Some(path),
        }
    }
    None
}

fn read_string(process: u32, mut address: u64) -> Option<OsString> {
    let mut text = Vec::new();
    while text.len() <= PAGE as usize {
        let mut buffer = [0u8; 256];
        // A read must not cross into a page that may be unmapped.
        let length = buffer.len().min((PAGE - address % PAGE) as usize);
        let local = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: length };
        let remote = libc::iovec { iov_base: address as *mut _, iov_len: length };
        // SAFETY: the local buffer has room, and the kernel checks the remote one.
        if unsafe { libc::process_vm_readv(process as i32, &local, 1, &remote, 1, 0) } != length as isize {
            return None;
        }
        let end = memchr::memchr(0, &buffer[..length]);
        text.extend_from_slice(&buffer[..end.unwrap_or(length)]);
        if end.is_some() {
            return Some(OsString::from_vec(text));
        }
        address += length as u64;
    }
    None
}

/// Records what is now at a path, and in it if a directory `arrived` there.
fn collect(
    path: &Path,
    existed: bool,
    arrived: bool,
    changes: &mut BTreeMap<PathBuf, Change>,
    budget: &mut u64,
) -> io::Result<()> {
    if changes.contains_key(path) {
        return Ok(());
    }
    let size = path.symlink_metadata().map_or(0, |metadata| metadata.len());
    *budget = budget.checked_sub(size).ok_or(io::ErrorKind::FileTooLarge)?;
    let change = Change::found_at(path)?;
    if change == Change::Directory && arrived {
        fs::read_dir(path)?.try_for_each(|entry| collect(&entry?.path(), false, true, changes, budget))?;
    }
    if existed || change != Change::Removed {
        changes.insert(path.into(), change);
    }
    Ok(())
}

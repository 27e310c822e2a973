//! The job's view of the files: all read-only, with writable layers in memory over some directories.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::{c_string, check, during};
use crate::sys::confine::{Confinement, Job};

pub const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];

pub struct Mounts {
    /// The system's mount points, and whether each is read-only there.
    system: Vec<(PathBuf, bool)>,
    /// The mount points added here, and whether each can be written.
    added: Vec<(PathBuf, bool)>,
    /// A file system in memory that no path leads to. It holds the layers.
    store: File,
    layers: usize,
}

impl Mounts {
    pub fn prepare(confinement: &Confinement, job: &Job) -> io::Result<Self> {
        mount("none", "/", "", libc::MS_REC | libc::MS_PRIVATE, "")?;
        let system = mount_points()?;
        let mut kept = Vec::new();
        for device in DEVICES.iter().map(Path::new).filter(|device| device.exists()) {
            // A device is written even through a read-only mount, but its mode is safe.
            let tree = copy_tree(device)?;
            restrict(&tree, libc::MOUNT_ATTR_RDONLY)?;
            kept.push((device, tree));
        }
        for directory in &confinement.scratch {
            kept.push((directory, copy_tree(directory)?));
        }
        restrict(&File::open("/")?, libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NODEV)?;
        mount("tmpfs", "/proc", "tmpfs", 0, "size=2g")?;
        let store = File::open("/proc")?;
        mount(
            "proc",
            "/proc",
            "proc",
            libc::MS_RDONLY | libc::MS_NOSUID | libc::MS_NODEV | libc::MS_NOEXEC,
            "",
        )?;

        let mut mounts = Self { system, added: Vec::new(), store, layers: 0 };
        let temporary = [job.environment.get(OsStr::new("TMPDIR")).map(Path::new), Some(Path::new("/tmp"))];
        let temporary: Vec<_> =
            temporary.into_iter().flatten().filter_map(|it| it.canonicalize().ok()).collect();
        let trees = || confinement.trees.iter().chain(&temporary).map(PathBuf::as_path);
        let elsewhere =
            confinement.overlay.iter().filter(|(path, _)| !trees().any(|tree| path.starts_with(tree)));
        // Sorted, so that an outer layer does not hide an inner one.
        let places: BTreeSet<_> =
            trees().chain(elsewhere.filter_map(|(path, _)| path.parent())).map(nearest_directory).collect();
        for place in places {
            if mounts.writable_mount(place).is_none() && !mounts.cover(place)? {
                mounts.rebuild(place)?;
            }
        }
        for (path, tree) in kept {
            attach(&tree, path)?;
            mounts.added.push((path.into(), true));
        }
        for (path, change) in &confinement.overlay {
            if mounts.writable_mount(path).is_none() {
                mounts.cover(nearest_directory(path.parent().unwrap_or(path)))?;
            }
            change.make(path).map_err(|error| during(&format!("placing {}", path.display()), error))?;
        }
        Ok(mounts)
    }

    /// The mount point of the layer or scratch directory that a real path lies in.
    pub fn writable_mount(&self, path: &Path) -> Option<&Path> {
        innermost(&self.added, path).filter(|(_, writable)| *writable).map(|(point, _)| &**point)
    }

    pub fn is_read_only_anyway(&self, path: &Path) -> bool {
        innermost(&self.system, path).is_some_and(|(_, read_only)| *read_only)
    }

    /// Lays a writable layer over a directory, unless that would hide a mount inside it.
    pub fn cover(&mut self, directory: &Path) -> io::Result<bool> {
        let is_inside = |(point, _): &(PathBuf, bool)| point != directory && point.starts_with(directory);
        if self.system.iter().chain(&self.added).any(is_inside) {
            return Ok(false);
        }
        let (upper, work, lower) =
            (self.new_layer(directory)?, self.new_layer(directory)?, File::open(directory)?);
        // Named by descriptor, since the option syntax gives a meaning to commas and colons.
        let (lower_name, upper, work) = (descriptor_path(&lower), upper.display(), work.display());
        let options = format!("lowerdir={lower_name},upperdir={upper},workdir={work},userxattr,xino=off");
        mount("overlay", directory, "overlay", libc::MS_NODEV, &options)?;
        self.added.push((directory.into(), true));
        Ok(true)
    }

    /// Replaces a directory by one in memory, in which new names can be made. The old ones stay read-only.
    fn rebuild(&mut self, directory: &Path) -> io::Result<()> {
        let layer = self.new_layer(directory)?;
        let mut trees = Vec::new();
        // An entry that cannot be carried over has been deleted meanwhile.
        for entry in fs::read_dir(directory)?.flatten() {
            let (old, new) = (entry.path(), layer.join(entry.file_name()));
            if let Ok(target) = fs::read_link(&old) {
                symlink(target, new)?;
            } else if let Ok((kind, tree)) = entry.file_type().and_then(|kind| Ok((kind, copy_tree(&old)?))) {
                if kind.is_dir() {
                    fs::create_dir(&new)?
                } else {
                    fs::write(&new, "")?
                };
                trees.push((tree, old));
            }
        }
        let replacement = copy_tree(&layer)?;
        attach(&replacement, directory)?;
        if directory.parent().is_none() {
            std::env::set_current_dir(descriptor_path(&replacement))?;
            std::os::unix::fs::chroot(".")?;
        }
        self.added.push((directory.into(), true));
        for (tree, path) in trees {
            attach(&tree, &path)?;
            self.added.push((path, false));
        }
        Ok(())
    }

    fn new_layer(&mut self, like: &Path) -> io::Result<PathBuf> {
        self.layers += 1;
        let layer = PathBuf::from(format!("{}/{}", descriptor_path(&self.store), self.layers));
        fs::create_dir(&layer)?;
        fs::set_permissions(&layer, fs::metadata(like)?.permissions())?;
        Ok(layer)
    }
}

fn innermost<'a>(points: &'a [(PathBuf, bool)], path: &Path) -> Option<&'a (PathBuf, bool)> {
    points
        .iter()
        .filter(|(point, _)| path.starts_with(point))
        .max_by_key(|(point, _)| point.as_os_str().len())
}

pub fn nearest_directory(path: &Path) -> &Path {
    path.ancestors().find(|it| it.is_dir()).unwrap_or(Path::new("/"))
}

fn descriptor_path(descriptor: &impl AsRawFd) -> String {
    format!("/proc/self/fd/{}", descriptor.as_raw_fd())
}

fn mount_points() -> io::Result<Vec<(PathBuf, bool)>> {
    let point = |line: &[u8]| {
        let mut fields = line.split_str(" ").skip(4);
        let path = fields
            .next()?
            .replace(r"\040", " ")
            .replace(r"\011", "\t")
            .replace(r"\012", "\n")
            .replace(r"\134", "\\");
        Some((OsStr::from_bytes(&path).into(), fields.next()?.starts_with(b"ro")))
    };
    Ok(fs::read("/proc/self/mountinfo")?.lines().filter_map(point).collect())
}

fn mount(
    source: &str,
    target: impl AsRef<Path>,
    kind: &str,
    flags: libc::c_ulong,
    options: &str,
) -> io::Result<()> {
    let step = format!("mounting {source} on {}", target.as_ref().display());
    let [source, kind, options] = [source, kind, options].map(c_string);
    let target = c_string(target.as_ref());
    // SAFETY: all pointers are to live, terminated strings.
    check(&step, unsafe {
        libc::mount(source.as_ptr(), target.as_ptr(), kind.as_ptr(), flags, options.as_ptr().cast())
    })
    .map(drop)
}

/// A detached copy of the mounts at and under a path.
fn copy_tree(path: &Path) -> io::Result<OwnedFd> {
    let (path, flags) =
        (c_string(path), libc::OPEN_TREE_CLONE | libc::OPEN_TREE_CLOEXEC | libc::AT_RECURSIVE as u32);
    // SAFETY: the string is live and terminated, and the descriptor is new.
    unsafe {
        let tree =
            check("open_tree", libc::syscall(libc::SYS_open_tree, libc::AT_FDCWD, path.as_ptr(), flags))?;
        Ok(OwnedFd::from_raw_fd(tree))
    }
}

fn attach(tree: &OwnedFd, path: &Path) -> io::Result<()> {
    let (tree, path, flags) = (tree.as_raw_fd(), c_string(path), libc::MOVE_MOUNT_F_EMPTY_PATH);
    // SAFETY: both strings are live and terminated.
    check("move_mount", unsafe {
        libc::syscall(libc::SYS_move_mount, tree, c"".as_ptr(), libc::AT_FDCWD, path.as_ptr(), flags)
    })
    .map(drop)
}

fn restrict(tree: &impl AsRawFd, attributes: u64) -> io::Result<()> {
    let change = libc::mount_attr { attr_set: attributes, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let (tree, flags) = (tree.as_raw_fd(), libc::AT_EMPTY_PATH | libc::AT_RECURSIVE);
    // SAFETY: the size is that of the structure pointed to.
    let result = unsafe {
        libc::syscall(libc::SYS_mount_setattr, tree, c"".as_ptr(), flags, &change, size_of_val(&change))
    };
    check("mount_setattr (Linux 5.12)", result).map(drop)
}

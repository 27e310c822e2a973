//! Which system calls a job must wait for an answer to, and what each one means.

use libc::{BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, c_long, sock_filter};

/// Lets the first `execve` through, which is made while no one can answer. It goes in the fourth argument.
pub const FIRST_EXECUTION: u32 = 0x636d_7475;
pub const WRITING_FLAGS: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
pub const ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") { 0xc000_003e } else { 0xc000_00b7 };

/// The arguments that name a file: a descriptor, a path, or a path that starts at a descriptor.
#[derive(Clone, Copy)]
pub struct Named {
    pub descriptor: Option<usize>,
    pub path: Option<usize>,
}

const fn path(index: usize) -> Named {
    Named { descriptor: None, path: Some(index) }
}

const fn at(index: usize) -> Named {
    Named { descriptor: Some(index), path: Some(index + 1) }
}

const DESCRIPTOR: Named = Named { descriptor: Some(0), path: None };

#[derive(Clone, Copy)]
pub enum Call {
    Find(Named),
    Stat(Named),
    Execute(Named),
    /// With the argument that holds the mode asked about.
    Access(Named, usize),
    /// With the argument that holds the flags.
    Open(Named, usize),
    /// Writes, and ignores what was there.
    Overwrite(Named),
    /// Fails if the name exists.
    Create(Named),
    Remove(Named),
    Alter(Named),
    Rename(Named, Named),
    Link(Named, Named),
    /// Only a local stream socket is let through.
    Socket,
    Connect,
    /// With what to call it.
    Forbidden(&'static str),
    /// Reported as missing from the kernel, so that programs use an older call.
    Missing,
}

const SYS_FCHMODAT2: c_long = 452;
const PRIVILEGED: Call = Call::Forbidden("use a privileged system call");

const COMMON: &[(c_long, Call)] = &[
    (libc::SYS_openat, Call::Open(at(0), 2)),
    (libc::SYS_newfstatat, Call::Stat(at(0))),
    (libc::SYS_statx, Call::Stat(at(0))),
    (libc::SYS_readlinkat, Call::Find(at(0))),
    (libc::SYS_chdir, Call::Find(path(0))),
    (libc::SYS_faccessat, Call::Access(at(0), 2)),
    (libc::SYS_faccessat2, Call::Access(at(0), 2)),
    (libc::SYS_execve, Call::Execute(path(0))),
    (libc::SYS_execveat, Call::Execute(at(0))),
    (libc::SYS_mkdirat, Call::Create(at(0))),
    (libc::SYS_mknodat, Call::Create(at(0))),
    (libc::SYS_symlinkat, Call::Create(at(1))),
    (libc::SYS_unlinkat, Call::Remove(at(0))),
    (libc::SYS_renameat, Call::Rename(at(0), at(2))),
    (libc::SYS_renameat2, Call::Rename(at(0), at(2))),
    (libc::SYS_linkat, Call::Link(at(0), at(2))),
    (libc::SYS_truncate, Call::Alter(path(0))),
    (libc::SYS_fchmod, Call::Alter(DESCRIPTOR)),
    (libc::SYS_fchmodat, Call::Alter(at(0))),
    (SYS_FCHMODAT2, Call::Alter(at(0))),
    (libc::SYS_fchown, Call::Alter(DESCRIPTOR)),
    (libc::SYS_fchownat, Call::Alter(at(0))),
    (libc::SYS_utimensat, Call::Alter(at(0))),
    (libc::SYS_setxattr, Call::Alter(path(0))),
    (libc::SYS_lsetxattr, Call::Alter(path(0))),
    (libc::SYS_fsetxattr, Call::Alter(DESCRIPTOR)),
    (libc::SYS_removexattr, Call::Alter(path(0))),
    (libc::SYS_lremovexattr, Call::Alter(path(0))),
    (libc::SYS_fremovexattr, Call::Alter(DESCRIPTOR)),
    (libc::SYS_socket, Call::Socket),
    (libc::SYS_socketpair, Call::Socket),
    (libc::SYS_connect, Call::Connect),
    (libc::SYS_bind, Call::Forbidden("listen on a socket")),
    (libc::SYS_ptrace, Call::Forbidden("trace a process")),
    (libc::SYS_process_vm_writev, Call::Forbidden("trace a process")),
    (libc::SYS_mount, PRIVILEGED),
    (libc::SYS_umount2, PRIVILEGED),
    (libc::SYS_chroot, PRIVILEGED),
    (libc::SYS_setns, PRIVILEGED),
    (libc::SYS_unshare, PRIVILEGED),
    (libc::SYS_bpf, PRIVILEGED),
    (libc::SYS_keyctl, PRIVILEGED),
    (libc::SYS_add_key, PRIVILEGED),
    (libc::SYS_request_key, PRIVILEGED),
    (libc::SYS_open_by_handle_at, PRIVILEGED),
    (libc::SYS_openat2, Call::Missing),
    (libc::SYS_io_uring_setup, Call::Missing),
];

#[cfg(target_arch = "x86_64")]
const LEGACY: &[(c_long, Call)] = &[
    (libc::SYS_open, Call::Open(path(0), 1)),
    (libc::SYS_creat, Call::Overwrite(path(0))),
    (libc::SYS_stat, Call::Stat(path(0))),
    (libc::SYS_lstat, Call::Stat(path(0))),
    (libc::SYS_readlink, Call::Find(path(0))),
    (libc::SYS_access, Call::Access(path(0), 1)),
    (libc::SYS_mkdir, Call::Create(path(0))),
    (libc::SYS_mknod, Call::Create(path(0))),
    (libc::SYS_symlink, Call::Create(path(1))),
    (libc::SYS_unlink, Call::Remove(path(0))),
    (libc::SYS_rmdir, Call::Remove(path(0))),
    (libc::SYS_rename, Call::Rename(path(0), path(1))),
    (libc::SYS_link, Call::Link(path(0), path(1))),
    (libc::SYS_chmod, Call::Alter(path(0))),
    (libc::SYS_chown, Call::Alter(path(0))),
    (libc::SYS_lchown, Call::Alter(path(0))),
    (libc::SYS_utime, Call::Alter(path(0))),
    (libc::SYS_utimes, Call::Alter(path(0))),
    (libc::SYS_futimesat, Call::Alter(at(0))),
];
#[cfg(not(target_arch = "x86_64"))]
const LEGACY: &[(c_long, Call)] = &[];

pub fn call(number: i32) -> Option<Call> {
    COMMON.iter().chain(LEGACY).find(|(known, _)| *known == c_long::from(number)).map(|(_, call)| *call)
}

pub fn program(watch_reads: bool) -> Vec<sock_filter> {
    let step = |code: u32, k: u32, jt: usize, jf: usize| sock_filter {
        code: code as u16,
        jt: jt as u8,
        jf: jf as u8,
        k,
    };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0);
    let (allow, hold) =
        (step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0), step(BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0, 0));
    let by_argument = |index: usize, test: u32, value: u32, yes, no| {
        vec![load(16 + 8 * index), step(BPF_JMP | test, value, 0, 1), yes, no]
    };
    // Calls of another instruction set have other numbers, so all of them are held.
    let mut program = vec![load(4), step(BPF_JMP | BPF_JEQ, ARCHITECTURE, 1, 0), hold];
    program.extend([load(0), step(BPF_JMP | BPF_JGE, 0x4000_0000, 0, 1), hold]);
    for (number, call) in COMMON.iter().chain(LEGACY) {
        let body = match call {
            Call::Missing => vec![step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0, 0)],
            Call::Execute(_) => by_argument(3, BPF_JEQ, FIRST_EXECUTION, allow, hold),
            Call::Find(_) | Call::Stat(_) if !watch_reads => continue,
            Call::Open(_, flags) if !watch_reads => {
                by_argument(*flags, BPF_JSET, WRITING_FLAGS as u32, hold, allow)
            }
            Call::Access(_, mode) if !watch_reads => {
                by_argument(*mode, BPF_JSET, libc::W_OK as u32, hold, allow)
            }
            // The C library's `fstat`, whose file was seen when it was opened.
            Call::Stat(_) if *number == libc::SYS_newfstatat => {
                by_argument(3, BPF_JEQ, libc::AT_EMPTY_PATH as u32, allow, hold)
            }
            _ => vec![hold],
        };
        program.push(step(BPF_JMP | BPF_JEQ, *number as u32, 0, body.len()));
        program.extend(body);
    }
    program.push(allow);
    program
}

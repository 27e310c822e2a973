//! A confined job changes nothing and reaches nothing, and says what it did.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use cmtune::model::Cancel;
use cmtune::sys::confine::{Access, Change, Confinement, Exit, Job, Report};

use crate::support::*;

fn confinement(project: &Project) -> Confinement {
    let trees = vec![project.source.clone(), project.build.clone()];
    Confinement { trees, watch_reads: true, ..Confinement::default() }
}

fn shell(project: &Project, script: &str) -> Job {
    Job { directory: project.source.clone(), ..Job::new(["sh", "-ec", script]) }
}

fn run(project: &Project, job: &Job) -> Report {
    confinement(project).run(job, &Cancel::default()).unwrap()
}

#[track_caller]
fn printed(report: &Report) -> &str {
    let errors = String::from_utf8_lossy(&report.output.stderr);
    assert_eq!((&report.denial, &report.output.exits[..]), (&None, &[Exit::Code(0)][..]), "{errors}");
    str::from_utf8(&report.output.stdout).unwrap()
}

fn file(text: &str, mode: u32) -> Change {
    Change::File { bytes: Arc::new(text.into()), mode, modified: UNIX_EPOCH }
}

/// One of each kind of socket, to show afterwards that nothing arrived.
pub struct Listeners(TcpListener, UdpSocket, UnixListener, UnixDatagram);

impl Listeners {
    /// Also gives a Python statement that tries each.
    pub fn start(directory: &Path) -> (Self, [String; 5]) {
        let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
        let (stream, datagram) = (directory.join("stream"), directory.join("datagram"));
        let (tcp_port, udp_port) = (tcp.local_addr().unwrap().port(), udp.local_addr().unwrap().port());
        let attempts = [
            format!("socket().connect(('127.0.0.1', {tcp_port}))"),
            format!("socket(AF_INET, SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp_port}))"),
            format!("socket(AF_UNIX).connect('{}')", stream.display()),
            format!("socket(AF_UNIX, SOCK_DGRAM).sendto(b'x', '{}')", datagram.display()),
            format!("socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'x', '{}')", datagram.display()),
        ];
        let listeners =
            Self(tcp, udp, UnixListener::bind(stream).unwrap(), UnixDatagram::bind(datagram).unwrap());
        (listeners, attempts.map(|attempt| format!("from socket import *\n{attempt}")))
    }

    /// How many were reached since the last call.
    pub fn reached(&self) -> usize {
        let Self(tcp, udp, stream, datagram) = self;
        let results = [
            tcp.set_nonblocking(true).and_then(|()| tcp.accept().map(drop)),
            udp.set_nonblocking(true).and_then(|()| udp.recv(&mut [0]).map(drop)),
            stream.set_nonblocking(true).and_then(|()| stream.accept().map(drop)),
            datagram.set_nonblocking(true).and_then(|()| datagram.recv(&mut [0]).map(drop)),
        ];
        results
            .iter()
            .filter(|result| !result.as_ref().is_err_and(|it| it.kind() == ErrorKind::WouldBlock))
            .count()
    }
}

#[test]
fn writes_come_back_and_never_reach_the_disk() {
    let project = Project::new("//- a\nold\n//- b\nb\n//- dir/c\nc\n//- d\nd\n");
    let before = Snapshot::of(&project.root);
    let script = "umask 22; echo new >> a; chmod 700 b; touch -d 2001-01-01 d; rm -r dir
        mkdir -p ../build/x; echo made > ../build/x/y; mv ../build/x ../build/z; ln -s a link; cat link";
    let report = run(&project, &shell(&project, script));
    assert_eq!(printed(&report), "old\nnew\n");
    before.assert_unchanged();
    let change = |path: &str| {
        report.changes.iter().find(|(it, _)| *it == project.root.join(path)).map(|(_, it)| match it.clone() {
            Change::File { bytes, mode, .. } => Change::File { bytes, mode, modified: UNIX_EPOCH },
            other => other,
        })
    };
    assert_eq!(change("src/b"), Some(file("b\n", 0o700)));
    assert_eq!(change("src/dir"), Some(Change::Removed));
    assert_eq!(change("src/link"), Some(Change::Link("a".into())));
    assert_eq!((change("build/z/y"), change("build/x")), (Some(file("made\n", 0o644)), None));
}

#[test]
fn a_write_outside_the_trees_is_caught_too() {
    let project = Project::new("");
    let elsewhere = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (before, path) = (Snapshot::of(elsewhere.path()), elsewhere.path().display());
    assert_eq!(
        printed(&run(&project, &shell(&project, &format!("echo x > '{path}/f'; cat '{path}/f'")))),
        "x\n"
    );
    let relative = run(&project, &shell(&project, &format!("cd '{path}'; chmod 701 . || true")));
    // A checkout under the temporary directory lies in a layer from the start, so nothing is refused.
    let is_caught =
        relative.changes.iter().any(|(changed, _)| changed.ends_with(elsewhere.path().file_name().unwrap()));
    assert!(is_caught || relative.denial.is_some_and(|denial| denial.starts_with("write ")));
    before.assert_unchanged();
}

#[test]
fn the_overlay_is_seen_and_scratch_is_written() {
    let project = Project::new("//- gone\n//- kept\n");
    let mut confinement = confinement(&project);
    confinement.scratch = vec![project.root.join("home")];
    confinement.overlay = vec![
        (project.build.clone(), Change::Directory),
        (project.build.join("tool"), file("ls", 0o755)),
        (project.source.join("gone"), Change::Removed),
    ];
    let report =
        confinement.run(&shell(&project, "../build/tool | tee ../home/out"), &Cancel::default()).unwrap();
    assert_eq!((printed(&report), &report.changes), ("kept\n", &vec![]));
    assert_eq!(std::fs::read(project.root.join("home/out")).unwrap(), b"kept\n");
    assert!(!project.build.exists());
}

#[test]
fn a_missing_tree_can_be_made_beside_mount_points() {
    let tree = Path::new("/cmtune-test-no-such-directory");
    let overlay = vec![(tree.into(), Change::Directory), (tree.join("a"), file("a", 0o644))];
    let confinement = Confinement { trees: vec![tree.into()], overlay, ..Confinement::default() };
    let job = Job { directory: tree.into(), ..Job::new(["sh", "-ec", "cp a b; cat b 2> /dev/null; pwd -P"]) };
    assert_eq!(
        printed(&confinement.run(&job, &Cancel::default()).unwrap()),
        format!("a{}\n", tree.display())
    );
    assert!(!tree.exists());
}

#[test]
fn no_listener_is_reached() {
    let project = Project::new("");
    let (listeners, attempts) = Listeners::start(&project.source);
    for attempt in attempts {
        let job = Job::new(["python3", "-c", &attempt]);
        assert!(run(&project, &job).denial.is_some(), "{attempt}");
        assert_eq!(listeners.reached(), 0, "{attempt}");
        job.run_unconfined(&Cancel::default()).unwrap();
        assert_eq!(listeners.reached(), 1, "{attempt}");
    }
}

#[test]
fn ordinary_tools_are_refused_nothing() {
    let project = Project::new("//- a.c\n#include <stdio.h>\nint main(void) { puts(\"hi\"); }\n");
    let script = "cc a.c -o ../a; ../a; git init -q .; git add a.c; git status -s; id -un > /dev/null
        python3 -c 'import tempfile, subprocess, sysconfig; tempfile.TemporaryFile(); subprocess.run(\"true\")'
        bash -c 'cat <(echo sub) > /dev/stdout' | cat";
    let report = run(&project, &shell(&project, script));
    assert_eq!(printed(&report), "hi\nA  a.c\nsub\n");
    assert_eq!(report.accesses.get(&project.source.join("a.c")), Some(&Access::Content));
}

#[test]
fn a_clean_checkout_looks_clean_through_a_layer() {
    let project = Project::new("//- a\na\n");
    let commit = "git init -q .; touch -d 2001-01-01 a; git add a; git -c user.name=a -c user.email=a@example.com commit -qm a";
    assert_eq!(shell(&project, commit).run_unconfined(&Cancel::default()).unwrap().exits, [Exit::Code(0)]);
    assert_eq!(printed(&run(&project, &shell(&project, "git diff-index HEAD; git status -s"))), "");
}

#[test]
fn pipelines_end_as_they_do_unconfined() {
    let project = Project::new("//- in\nb\na\n");
    let commands = [&["sort"][..], &["sh", "-c", "cat; echo e >&2; exit 3"], &["sh", "-c", "cat; kill $$"]];
    let commands = commands.map(|words| words.iter().map(Into::into).collect()).into();
    let pipeline = Job { commands, input: Some(project.source.join("in")), ..shell(&project, "") };
    let endless =
        Job { timeout: Some(Duration::from_millis(50)), ..shell(&project, "sleep 600 & sleep 600") };
    for (job, exits, stdout) in [
        (pipeline, vec![Exit::Code(0), Exit::Code(3), Exit::Signal(15)], "a\nb\n"),
        (Job::new(["no-such-program"]), vec![Exit::NotStarted(2)], ""),
        (endless, vec![Exit::Stopped], ""),
    ] {
        for output in [run(&project, &job).output, job.run_unconfined(&Cancel::default()).unwrap()] {
            assert_eq!((&output.exits, &output.stdout[..]), (&exits, stdout.as_bytes()));
        }
    }
}

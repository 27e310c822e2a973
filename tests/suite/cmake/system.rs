//! Processes, locks and atomic writes.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::process::{Command, Stdio};

use cmtune::model::{Cancel, Cancelled};
use cmtune::sys::{self, DirLock};

use crate::support::*;

fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]);
    command
}

fn is_running(id: &str) -> bool {
    fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z"))
}

#[test]
fn both_streams_arrive_in_order() {
    let mut lines = Vec::new();
    let command = shell(r"echo one; printf 'two\r\n' >&2; printf three; exit 3");
    let status = sys::run(command, None, &Cancel::default(), &mut |line| lines.push(line.to_vec())).unwrap();
    assert_eq!(status.code(), Some(3));
    assert_eq!(lines, [&b"one"[..], b"two", b"three"]);
}

#[test]
fn cancelling_ends_a_ninja_job_that_ignores_signals() {
    let project = Project::new(
        "
        //- build.ninja
        rule stubborn
          command = trap '' TERM INT HUP; echo $$$$ > id.new; mv id.new id; exec sleep 600
        build never: stubborn
        ",
    );
    let (cancel, id) = (Cancel::default(), project.source.join("id"));
    let mut command = project.command(ninja());
    command.current_dir(&project.source);
    std::thread::scope(|scope| {
        let run = scope.spawn(|| sys::run(command, None, &cancel, &mut |_| {}));
        while !id.exists() && !run.is_finished() {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        cancel.cancel();
        assert!(run.join().unwrap().unwrap_err().is::<Cancelled>());
    });
    assert!(!is_running(fs::read_to_string(id).unwrap().trim()));
}

#[test]
fn a_configure_does_not_outlive_a_killed_cmtune() {
    let project = Project::new(
        r#"
        cmake_minimum_required(VERSION 3.20)
        project(p NONE)
        execute_process(COMMAND sh -c "trap '' TERM; echo $$ > id.new; mv id.new id; exec sleep 600")
        "#,
    );
    let mut command = project.command(CMTUNE);
    let mut cmtune =
        command.args(["apply", "--force", "-Ssrc", "-Bbuild"]).stderr(Stdio::null()).spawn().unwrap();
    let id = project.root.join("id");
    while !id.exists() && cmtune.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    cmtune.kill().unwrap();
    cmtune.wait().unwrap();
    // The next run gets the directory only once the last one's processes are gone.
    let _lock = DirLock::acquire(&project.build, &Cancel::default(), || {}).unwrap();
    assert!(!is_running(fs::read_to_string(id).unwrap().trim()));
}

#[test]
fn a_lock_excludes_others_and_writes_nothing() {
    let project = Project::new("");
    let before = Snapshot::of(&project.source);
    let lock = DirLock::try_acquire(&project.source).unwrap().unwrap();
    let cancel = Cancel::default();
    let waited = DirLock::acquire(&project.source, &cancel, || cancel.cancel());
    assert!(waited.unwrap_err().is::<Cancelled>());
    drop(lock);
    assert!(DirLock::try_acquire(&project.source).unwrap().is_some());
    before.assert_unchanged();
}

#[test]
fn a_write_keeps_mode_and_link_and_skips_equal_content() {
    let project = Project::new("//- file\nold\n");
    let (file, link) = (project.source.join("file"), project.source.join("link"));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("file", &link).unwrap();
    let abandoned = project.source.join(format!(".cmtune-new-{}-x", i32::MAX));
    project.write(&abandoned, "half");
    assert!(sys::write_atomic(&link, b"new").unwrap());
    assert!(!abandoned.exists());
    assert!(link.is_symlink());
    assert_eq!((fs::read(&file).unwrap(), file.metadata().unwrap().mode() & 0o777), (b"new".to_vec(), 0o640));

    let before = Snapshot::of(&project.source);
    assert!(!sys::write_atomic(&link, b"new").unwrap());
    before.assert_unchanged();
}

//! Crashes, a full disk, a read-only directory and two instances at once.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::time::Instant;

use cmtune::model::Origin;
use cmtune::session::{Session, Setup};
use cmtune::sys::DirLock;

use super::*;

/// The word as cmtune reads it, having checked that the recorded choice agrees.
#[track_caller]
fn chosen_word(project: &Project) -> String {
    let session =
        Session::open(Setup { build_dir: Some(project.build.clone()), ..Setup::default() }).unwrap();
    let word = session.cache()["WORD"].value.to_string();
    assert_eq!(session.choices().choice("WORD").map(|choice| choice.value.to_string()), Some(word.clone()));
    assert_eq!(session.origin("WORD"), Origin::User);
    word
}

/// The lock is free once the dead cmtune's CMake has gone too.
fn kill(mut child: std::process::Child, project: &Project) {
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until(|| DirLock::try_acquire(&project.build).unwrap().is_some());
}

fn survives_kills(cmake: &'static Cmake, generator: &str, seed: u64) {
    let project = Project::with(cmake, SHOWS);
    let mut random = fastrand::Rng::with_seed(seed);
    apply(&project, &["-G", generator, "-DPART=ON", "-DWORD=start"]);
    let commands: [&[&str]; 4] = [&["write"], &["apply"], &["apply", "--fresh"], &["apply", "-DBROKEN=ON"]];
    // Only to spread the kills over each command's whole run, on a machine of any speed.
    let lengths = commands.map(|command| {
        let started = Instant::now();
        project.cmtune(&[command, &[&format!("-DWORD={}", command.len())]].concat());
        started.elapsed()
    });
    let mut old = chosen_word(&project);
    for round in 0..34 {
        let (new, kind) = (format!("word{round}"), round % commands.len());
        let child = start(&project, &[commands[kind], &[&format!("-DWORD={new}")]].concat());
        std::thread::sleep(lengths[kind].mul_f64(random.f64()));
        kill(child, &project);

        let context = format!("{generator}, round {round}");
        let on_disk = project.cached("WORD").unwrap();
        assert!(on_disk == old || on_disk == new, "{context}: {on_disk}");
        let recovered = chosen_word(&project);
        assert!(recovered == old || recovered == new && kind != 3, "{context}: {recovered}");
        // Half of the time the build tool comes first. It may fail, but must not disagree with the cache.
        if random.bool() && project.build().status == 0 {
            assert_eq!(Some(built(&project)), project.cached("WORD"), "{context}");
        }
        project.cmtune(&["apply"]).ok();
        let word = chosen_word(&project);
        assert!(word == old || word == new, "{context}: {word}");
        assert_eq!(built(&project), word, "{context}");
        assert_cached(&project, &[("WORD", &word), ("PART", "ON"), ("CMAKE_GENERATOR", generator)]);
        old = word;
    }
}

#[test]
fn kill_9_at_random_moments_with_cmake_3() {
    (0..).zip(GENERATORS).for_each(|(seed, generator)| survives_kills(cmake3(), generator, seed));
}

#[test]
fn kill_9_at_random_moments_with_cmake_4() {
    (3..).zip(GENERATORS).for_each(|(seed, generator)| survives_kills(cmake4(), generator, seed));
}

#[test]
fn work_done_after_a_crash_is_not_rolled_back() {
    let project = Project::new(SHOWS);
    apply(&project, &["-DWORD=old"]);
    kill(start_slow_apply(&project, &["-DWORD=new"]), &project);
    let snapshot = Snapshot::of(&project.build);
    project.cmtune(&["write", "--format", "args"]).ok().says("interrupted").says("WORD:STRING=old");
    snapshot.assert_unchanged();
    project.configure(&["-DSLOW=OFF", "-DPART=ON"]).ok();
    apply(&project, &[]);
    assert_cached(&project, &[("WORD", "new"), ("PART", "ON"), ("SLOW", "OFF")]);

    kill(start_slow_apply(&project, &["-DWORD=lost"]), &project);
    let edited =
        String::from_utf8(cache_bytes(&project)).unwrap().replace("\nPART:BOOL=ON", "\nPART:BOOL=OFF");
    project.write("../build/CMakeCache.txt", edited);
    apply(&project, &[]);
    assert_cached(&project, &[("WORD", "new"), ("PART", "OFF"), ("SLOW", "OFF")]);
}

#[test]
fn two_instances_take_turns_and_lose_nothing() {
    for generator in GENERATORS {
        let project = Project::new(SHOWS);
        let edits =
            [["apply", "-DWORD=raced"], ["apply", "-DPART=ON"], ["write", "-DCMAKE_INSTALL_PREFIX=/raced"]];
        let children = edits.map(|args| start(&project, &[&args[..], &["-G", generator]].concat()));
        children.into_iter().for_each(|mut child| assert!(child.wait().unwrap().success()));
        assert_cached(&project, &[("PART", "ON"), ("CMAKE_INSTALL_PREFIX", "/raced")]);
        assert_eq!([chosen_word(&project), built(&project)], ["raced"; 2]);
    }
}

/// A limit on the size of files makes writes fail part of the way through, as a full disk does, and
/// needs no privilege. Rising limits move the failure from cmtune's first file to CMake's last.
#[test]
fn a_write_that_runs_out_of_space_leaves_the_old_settings_or_the_new() {
    for (cmake, generator) in
        [(cmake3(), "Unix Makefiles"), (cmake4(), "Ninja"), (cmake4(), "Ninja Multi-Config")]
    {
        let project = Project::with(cmake, SHOWS);
        apply(&project, &["-G", generator, "-DWORD=start"]);
        let (mut old, mut failures) = (chosen_word(&project), 0);
        for (round, limit) in [0, 0, 1500, 1500, 2500, 2500, 3500, 3500, 5000, 5000].into_iter().enumerate() {
            let (new, mut command) = (format!("word{round}"), project.command(CMTUNE));
            let limit = libc::rlimit { rlim_cur: limit, rlim_max: limit };
            // SAFETY: both calls are safe between fork and exec.
            unsafe {
                command.pre_exec(move || {
                    libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
                    libc::setrlimit(libc::RLIMIT_FSIZE, &limit);
                    Ok(())
                })
            };
            let run =
                Run::of(command.args([["write", "apply"][round % 2], "build", &format!("-DWORD={new}")]));
            assert!(matches!(run.status, 0..=2), "{run}");
            failures += usize::from(run.status != 0);
            assert_eq!(&chosen_word(&project), if run.status == 0 { &new } else { &old }, "{run}");
            old = chosen_word(&project);
            project.cmtune(&["apply"]).ok();
            assert_eq!(built(&project), old, "{run}");
        }
        assert!(failures >= 4);
    }
}

#[test]
fn a_read_only_directory_is_named_and_left_as_it_was() {
    let project = Project::new(SHOWS);
    apply(&project, &["-DWORD=kept"]);
    let set_mode = |mode| {
        for directory in [project.build.join(".cmtune"), project.build.clone()] {
            fs::set_permissions(directory, fs::Permissions::from_mode(mode)).unwrap();
        }
    };
    set_mode(0o555);
    let snapshot = Snapshot::of(&project.build);
    for name in ["write", "apply"] {
        let mut command = project.command(CMTUNE);
        obey_file_modes(&mut command);
        Run::of(command.args([name, "build", "-DWORD=lost"]))
            .exits(2)
            .says("Permission denied")
            .says("build");
    }
    snapshot.assert_unchanged();
    set_mode(0o755);
    assert_eq!(built(&project), "kept");
}

/// Root writes whatever the modes say, unless it gives that power up.
fn obey_file_modes(command: &mut std::process::Command) {
    #[cfg(target_os = "linux")]
    // SAFETY: `prctl` is safe between fork and exec. For other users it fails, and is not needed.
    unsafe {
        const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
        command.pre_exec(|| {
            libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0);
            Ok(())
        });
    }
}

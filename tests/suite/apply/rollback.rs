//! A configure that fails, is cancelled or gives the wrong result leaves the old settings in force.

use super::*;

#[test]
fn a_plain_build_uses_the_old_settings_after_any_rollback() {
    for (cmake, generator) in toolings() {
        let project = Project::with(cmake, SHOWS);
        assert_eq!(apply(&project, &["-G", generator, "-DWORD=kept"]), "configured");
        let before = cache_bytes(&project);
        for (args, result) in [
            (&["-DBROKEN=ON"][..], "failed"),
            (&["-DBROKEN_LATE=ON"], "failed"),
            (&["--force", "-DPART=OFF", "-DALL_PARTS=ON", "--strict"], "rejected"),
        ] {
            assert_eq!(apply(&project, &[args, &["-DWORD=lost"]].concat()), result, "{generator} {args:?}");
            assert!(cache_bytes(&project) == before, "{generator} {args:?}");
            assert_eq!(built(&project), "kept", "{generator} {args:?}");
        }
    }
}

#[test]
fn a_project_that_never_regenerates_is_configured_back() {
    for generator in ["Ninja", "Unix Makefiles"] {
        let project = Project::new(SHOWS);
        apply(&project, &["-G", generator, "-DCMAKE_SUPPRESS_REGENERATION=ON", "-DWORD=kept"]);
        assert_eq!(apply(&project, &["-DBROKEN=ON", "-DWORD=lost"]), "failed");
        assert_eq!(built(&project), "kept");
    }
}

#[test]
fn a_failed_first_configure_leaves_no_cache() {
    let project = Project::new(SHOWS);
    let run = project.cmtune(&["apply", "--json", "-DBROKEN=ON"]).exits(1).says("broken on request");
    assert_eq!(codes(&run), ["configure-error"]);
    assert!(!project.build.join("CMakeCache.txt").exists());
    assert_eq!(apply(&project, &[]), "configured");
    assert_cached(&project, &[("BROKEN", "OFF")]);
}

#[test]
fn ctrl_c_rolls_back() {
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let project = Project::new(SHOWS);
        apply(&project, &["-DWORD=kept"]);
        let before = cache_bytes(&project);
        let mut child = start_slow_apply(&project, &["-DWORD=lost"]);
        // SAFETY: it is this test's own child, which has not been waited for.
        unsafe { libc::kill(child.id() as i32, signal) };
        assert_eq!(child.wait().unwrap().code(), Some(1));
        assert!(cache_bytes(&project) == before);
        assert_eq!(built(&project), "kept");
    }
}

#[test]
fn values_that_a_failed_switch_forced_do_not_stay() {
    let project = Project::new(SHOWS);
    apply(&project, &[]);
    assert_eq!(apply(&project, &["-DALL_PARTS=ON", "-DBROKEN=ON"]), "failed");
    assert_cached(&project, &[("ALL_PARTS", "OFF"), ("PART", "OFF")]);
}

//! The overlay behaves as the real file system does, and inputs notice each kind of change.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::sync::Arc;

use cmtune::eval::host::{FileKind, Host, Inputs, Settings};

use crate::support::*;

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

#[test]
fn random_writes_look_as_they_do_on_disk() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let [seen, real] = [(); 2].map(|()| Project::new("//- a/a\n1\n//- a/b/c\n2\n//- b\n3\n"));
        [&seen, &real].iter().for_each(|project| symlink("a/b", project.source.join("c")).unwrap());
        let before = Snapshot::of(&seen.root);
        let host = Host::new(seen.cmake, Settings::default());
        let mut world = host.world(&seen.request(&[]), None);
        for step in 0..150 {
            let name = (0..random.usize(1..4))
                .map(|_| ["a", "b", "c"][random.usize(..3)])
                .collect::<Vec<_>>()
                .join("/");
            let (path, twin, text) = (seen.source.join(&name), real.source.join(&name), step.to_string());
            let make_parent = || fs::create_dir_all(twin.parent().unwrap());
            match random.usize(..12) {
                0 => assert_eq!(
                    world.write(bytes(&path), text.as_bytes()),
                    make_parent().and(fs::write(&twin, &text)).is_ok()
                ),
                1 => assert_eq!(world.make_directory(bytes(&path)), fs::create_dir_all(&twin).is_ok()),
                2 => {
                    world.remove(bytes(&path));
                    let _ = fs::remove_file(&twin).or_else(|_| fs::remove_dir_all(&twin));
                }
                3 if symlink("a", &twin).is_ok() => assert!(world.make_link(bytes(&path), b"a")),
                _ => {}
            }
            let name = name + ["", "", "/", "/..", "/../a", "/./b"][random.usize(..6)];
            let (path, twin) = (seen.source.join(&name), real.source.join(&name));
            let kind =
                twin.metadata().ok().map(|it| if it.is_dir() { FileKind::Directory } else { FileKind::File });
            let names = fs::read_dir(&twin)
                .into_iter()
                .flatten()
                .map(|it| it.unwrap().file_name().into_encoded_bytes().into());
            let mut names: Vec<Box<[u8]>> = names.collect();
            names.sort();
            assert_eq!(
                (
                    world.kind(bytes(&path)),
                    world.is_symlink(bytes(&path)),
                    world.read(bytes(&path)),
                    world.list(bytes(&path))
                ),
                (kind, twin.is_symlink(), fs::read(&twin).ok().map(Arc::from), names),
                "seed {seed}, step {step}: {name}"
            );
        }
        before.assert_unchanged();
    }
}

#[test]
fn inputs_notice_what_was_read_and_nothing_else() {
    type Change = fn(&Path);
    let changes: [(Change, bool); 7] = [
        (|source| fs::write(source.join("read"), "2\n").unwrap(), false),
        (|source| fs::write(source.join("listed/new"), "").unwrap(), false),
        (|source| fs::create_dir_all(source.join("missing/below")).unwrap(), false),
        (
            |source| fs::set_permissions(source.join("tool"), fs::Permissions::from_mode(0o755)).unwrap(),
            false,
        ),
        (|source| fs::write(source.join("read"), "1\n").unwrap(), true),
        (|source| fs::write(source.join("other"), "").unwrap(), true),
        (|source| fs::write(source.join("listed/old"), "edited").unwrap(), true),
    ];
    for (index, (change, stays_current)) in changes.into_iter().enumerate() {
        let project = Project::new("//- read\n1\n//- listed/old\n//- tool\n");
        let host = Host::new(project.cmake, Settings::default());
        let mut world = host.world(&project.request(&[]), None);
        let path = |name: &str| project.source.join(name).into_os_string().into_encoded_bytes();
        let _ = (world.read(&path("read")), world.list(&path("listed")), world.kind(&path("missing/below")));
        assert!(!world.is_executable(&path("tool")));
        let stored: Inputs =
            serde_json::from_str(&serde_json::to_string(&world.finish().0).unwrap()).unwrap();
        assert!(stored.is_current());
        change(&project.source);
        assert_eq!(stored.is_current(), stays_current, "change {index}");
    }
}

#[test]
fn a_refresh_shows_edits_and_keeps_unchanged_files() {
    let project = Project::new("//- same\n1\n//- edited\n1\n");
    let host = Host::new(project.cmake, Settings::default());
    let read =
        |name: &str| host.world(&project.request(&[]), None).read(bytes(&project.source.join(name))).unwrap();
    let (same, _) = (read("same"), read("edited"));
    project.write("edited", "2");
    host.refresh();
    assert!(Arc::ptr_eq(&same, &read("same")));
    assert_eq!(&*read("edited"), b"2");
}

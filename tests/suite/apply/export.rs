//! `write --format script|args`, read back by real CMake.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use cmtune::model::Value;

use super::*;

fn configure_from(project: &Project, format: &str) -> cmtune::model::Cache {
    let copy = project.root.join(format!("from-{format}"));
    project.cmtune(&["write", "--format", format, "-o", "exported"]).ok();
    let line = match format {
        "script" => b"-C exported".to_vec(),
        _ => fs::read(project.root.join("exported")).unwrap(),
    };
    let line = [format!("cmake -S src -B {} ", copy.display()).as_bytes(), &line].concat();
    Run::of(project.command("sh").arg("-c").arg(OsStr::from_bytes(&line))).ok();
    Run::of(project.command(&project.cmake.path).arg(&copy)).ok();
    cmtune::cmake::CacheFile::load(&copy).unwrap().unwrap().into_entries()
}

#[test]
fn every_value_that_the_cache_can_hold_comes_back() {
    let pieces: [&[u8]; 22] = [
        b"\"",
        b"'",
        b"$",
        b"${X}",
        b"$ENV{HOME}",
        b"@CMAKE_VERSION@",
        b";",
        b"\\;",
        b"[",
        b"]",
        b"]]",
        b"]=]",
        b"\\",
        b" ",
        b"\t",
        b"#",
        b"(",
        b"~",
        b"/",
        b"\xff",
        b"=:",
        b"`a`",
    ];
    let mut random = fastrand::Rng::with_seed(6);
    let mut entries = cmtune::model::Cache::new();
    for number in 0..240 {
        let value: Vec<u8> =
            (0..random.usize(..5)).flat_map(|_| pieces[random.usize(..pieces.len())]).copied().collect();
        let ty = [b"STRING", &b"PATH"[..], b"FILEPATH", b"UNINITIALIZED"][number % 4];
        let name = format!("V{}{number}", ["", ":", " ", "$"][number / 60]);
        if cmtune::cmake::check_storable(&name, &value).is_ok() {
            let ty = cmtune::model::EntryType::from_name(ty).unwrap();
            entries.insert(name, cmtune::model::Entry::new(ty, Value::from(value)));
        }
    }
    for cmake in cmakes() {
        let project = Project::with(cmake, "cmake_minimum_required(VERSION 3.20)\nproject(values NONE)");
        cmtune::cmake::CacheFile::default().with_entries(&entries).unwrap().save(&project.build).unwrap();
        for format in ["script", "args"] {
            let cache = configure_from(&project, format);
            for (name, entry) in &entries {
                assert_eq!(cache.get(name).map(|entry| &entry.value), Some(&entry.value), "{format} {name}");
            }
        }
    }
}

#[test]
fn only_what_was_chosen_is_written() {
    let project = Project::new(SHOWS);
    project.configure(&["-G", "Unix Makefiles", "-DALL_PARTS=ON"]).ok();
    let snapshot = Snapshot::of(&project.build);
    let run = project.cmtune(&["write", "--format", "args", "-DWORD=a b"]).ok();
    assert_eq!(run.stdout, "-DALL_PARTS:BOOL=ON -G 'Unix Makefiles' '-DWORD:STRING=a b'\n");
    assert_eq!(configure_from(&project, "script")["CMAKE_GENERATOR"].value, "Unix Makefiles");
    project.cmtune(&["write", "-o", "-", "-DWORD=elsewhere"]).ok().says("WORD:STRING=elsewhere");
    project.cmtune(&["write", "--format", "script", "-DWORD=''quoted''"]).exits(2).says("WORD");
    snapshot.assert_unchanged();
}

//! Reading and changing `CMakeCache.txt`, checked against what CMake reads and writes.

use std::fs;

use bstr::ByteSlice;
use cmtune::cmake::{CacheFile, check_storable, parse_definition};
use cmtune::model::{Cache, Edit, Entry, EntryType, Value};

use crate::support::*;

const OPTIONS: &str = r#"
    cmake_minimum_required(VERSION 3.20)
    project(p NONE)
    option(FAST "A help text that is long enough for CMake to wrap it when saving the cache\nand more" ON)
    set(MODE a CACHE STRING "")
    set_property(CACHE MODE PROPERTY STRINGS a b)
    set("odd:name" "x=y " CACHE STRING "Odd")
    mark_as_advanced(MODE)
"#;

fn edited(file: &CacheFile, edits: &[Edit]) -> CacheFile {
    let mut wanted = file.entries().clone();
    edits.iter().for_each(|edit| edit.apply_to(&mut wanted));
    file.with_entries(&wanted).unwrap()
}

fn random_text(random: &mut fastrand::Rng, pieces: &[&[u8]], most: usize) -> Vec<u8> {
    (0..random.usize(..=most)).flat_map(|_| pieces[random.usize(..pieces.len())]).copied().collect()
}

#[test]
fn an_edit_touches_only_its_own_lines() {
    for cmake in cmakes() {
        let project = Project::with(cmake, OPTIONS);
        project.configure(&[]).ok();
        let file = CacheFile::load(&project.build).unwrap().unwrap();
        assert!(file.entries()["FAST"].help.ends_with(b"saving the cache\nand more"));
        assert_eq!(file.entries()["odd:name"].value, "x=y ");
        assert_eq!(file.entries()["MODE"].strings, Some("a;b".into()));
        assert!(!edited(&file, &[]).save(&project.build).unwrap());

        let changed = edited(&file, &[Edit::set("FAST", "OFF")]);
        assert_eq!(
            changed.bytes().as_bstr(),
            file.bytes().replace("FAST:BOOL=ON", "FAST:BOOL=OFF").as_bstr()
        );
        assert!(!edited(&file, &[Edit::reset("MODE")]).bytes().contains_str("\nMODE"));

        // A new entry goes where CMake would put it, so CMake has nothing to rewrite.
        let added = edited(&file, &[Edit::set("GREEK", "λ "), Edit::set("zz", "1")]);
        added.save(&project.build).unwrap();
        project.configure(&[]).ok();
        assert_eq!(fs::read(CacheFile::path(&project.build)).unwrap().as_bstr(), added.bytes().as_bstr());
    }
}

#[test]
fn cmake_keeps_every_value_that_is_not_refused() {
    let pieces: &[&[u8]] = &[
        b"a", b" ", b"\t", b"'", b"\"", b"=", b":", b";", b"#", b"//", b"\\", b"\r", b"\n", b"\xff", b"${x}",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut wanted = Cache::new();
    for _ in 0..3000 {
        let name = String::from_utf8_lossy(&random_text(&mut random, pieces, 4)).into_owned();
        let value = random_text(&mut random, pieces, 4);
        if check_storable(&name, &value).is_ok() {
            wanted.insert(name, Entry::new(EntryType::String, value));
        }
    }
    assert!(wanted.len() > 300);
    for cmake in cmakes() {
        let project = Project::with(cmake, OPTIONS);
        let mut seed = wanted.clone();
        seed.insert("CMAKE_HOME_DIRECTORY".into(), Entry::new(EntryType::Internal, project.source.as_path()));
        CacheFile::default().with_entries(&seed).unwrap().save(&project.build).unwrap();
        for _ in 0..2 {
            Run::of(project.command(&cmake.path).arg(&project.build)).ok();
        }
        let saved = project.cache();
        for (name, entry) in &wanted {
            assert_eq!(saved.get(name), Some(entry), "{name:?}");
        }
    }
}

#[test]
fn values_that_cannot_be_held_are_refused_by_name() {
    for (name, value) in [("A", "x\ny"), ("B", "'x'"), ("C=D", "1"), ("#E", "1"), ("F", "a\0")] {
        let wanted = Cache::from([(name.into(), Entry::new(EntryType::String, value))]);
        let error = CacheFile::default().with_entries(&wanted).unwrap_err().to_string();
        assert!(error.contains(&format!("`{name}`")), "{error}");
    }
}

#[test]
fn definitions_mean_what_they_mean_to_cmake() {
    let definitions = [
        "A=1",
        "B:BOOL=x ",
        "C='a '",
        "D:path=a/",
        "E:PATH=a\\b//c/;;~/d",
        "\"F:G\":STRING==",
        "H=a:b=c",
        "I=  ",
    ];
    for cmake in cmakes() {
        let project = Project::with(cmake, OPTIONS);
        let arguments = definitions.map(|definition| format!("-D{definition}"));
        project.configure(&arguments.each_ref().map(String::as_str)).ok();
        let real = project.cache();
        let mut ours = Cache::new();
        definitions.iter().for_each(|text| parse_definition(text.as_bytes()).unwrap().apply_to(&mut ours));
        for (name, entry) in ours {
            assert_eq!((entry.ty, entry.value), (real[&name].ty, real[&name].value.clone()), "{name}");
        }
    }
    assert!(parse_definition(b"A").unwrap_err().to_string().contains("-DNAME=VALUE"));
}

#[test]
fn a_cache_saved_on_windows_is_read_and_made_fit_for_cmake() {
    let project = Project::new(OPTIONS);
    project.configure(&[]).ok();
    let clean = CacheFile::load(&project.build).unwrap().unwrap();
    let windows = [b"\xef\xbb\xbf", clean.bytes().replace("\n", "\r\n").trim_end()].concat();
    let file = CacheFile::parse(windows).unwrap();
    assert_eq!(file.entries(), clean.entries());

    let changed = edited(&file, &[Edit::set("MODE", "b"), Edit::set("NEW", "1")]);
    assert!(changed.bytes().contains_str("MODE:STRING=b\r\n"));
    changed.save(&project.build).unwrap();
    project.configure(&[]).ok();
    assert_eq!(project.cached("MODE").unwrap(), "b");
}

#[test]
fn damage_is_named_with_its_line() {
    let project = Project::new(OPTIONS);
    for (content, expected) in [
        (&b"A:BOOL=ON\nnonsense\n"[..], ":2: the cache is damaged: `nonsense` is not"),
        (b"//Help\n\nA:BOOL=ON\n", ":2: the cache is damaged: an entry must directly follow"),
        (b"A:BOOL=ON\n//Help\n", "cut short"),
        (b"\xff\xfeA\0", "UTF-16"),
        (b"//Help\rA:BOOL=ON\r", "CR alone"),
    ] {
        project.write(CacheFile::path(&project.build), content);
        let error = CacheFile::load(&project.build).unwrap_err().to_string();
        assert!(error.contains(expected) && error.contains("delete the file"), "{error}");
        project.configure(&[]).exits(1);
    }
}

#[test]
fn any_readable_file_survives_any_edit() {
    let pieces: &[&[u8]] = &[
        b"A",
        b"B",
        b"-ADVANCED",
        b"-STRINGS",
        b":INTERNAL=",
        b":BOOL=",
        b"=",
        b"1",
        b"\n",
        b"\n",
        b"\r\n",
        b"//",
        b"#",
        b" ",
        b"\"",
        b"'",
        b"\\n",
        b"\xff",
        b"A:BOOL=1\n",
        b"B:STRING=x\n",
        b"A-ADVANCED:INTERNAL=1\n",
        b"//h\nC=2\n",
    ];
    let mut random = fastrand::Rng::with_seed(2);
    let mut readable = 0;
    for _ in 0..20_000 {
        let text = random_text(&mut random, pieces, 12);
        let Ok(file) = CacheFile::parse(text.clone()) else { continue };
        readable += 1;
        assert_eq!(file.with_entries(file.entries()).unwrap().bytes().as_bstr(), text.as_bstr());

        let mut wanted = file.entries().clone();
        for name in ["A", "B", "C"] {
            let entry = Entry {
                help: if random.bool() { "help\nmore" } else { "" }.into(),
                advanced: random.bool().then(|| random.bool()),
                strings: random.bool().then(|| Value::from("a;b")),
                ..Entry::new(EntryType::ALL[random.usize(..7)], "new ")
            };
            match random.u8(..3) {
                0 => drop(wanted.remove(name)),
                1 => drop(wanted.insert(name.into(), entry)),
                _ => {}
            }
        }
        assert_eq!(file.with_entries(&wanted).unwrap().entries(), &wanted, "{:?}", text.as_bstr());
    }
    assert!(readable > 2000);
}

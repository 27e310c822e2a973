//! A throwaway CMake project, with its own home directory.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use cmtune::cmake::{CacheFile, Cmake, Isolation};
use cmtune::model::{Cache, Cancel, Entry, EntryType, Environment, Outcome, Request};
use cmtune::sys::confine;

use super::{Run, cmake4, ninja};

pub const CMTUNE: &str = env!("CARGO_BIN_EXE_cmtune");

pub struct Project {
    /// Holds `src`, `build` and `home`. Commands run here.
    pub root: PathBuf,
    pub source: PathBuf,
    /// It does not exist until something makes it.
    pub build: PathBuf,
    pub cmake: &'static Cmake,
    _directory: tempfile::TempDir,
}

impl Project {
    /// A project that uses CMake 4.4.
    pub fn new(fixture: &str) -> Self {
        Self::with(cmake4(), fixture)
    }

    /// In `fixture`, a line `//- path` starts a file, and what comes before the first is
    /// `CMakeLists.txt`. Common indentation is removed. A file that starts with `#!` is executable.
    pub fn with(cmake: &'static Cmake, fixture: &str) -> Self {
        let directory = tempfile::Builder::new().prefix("cmtune-test-").tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap();
        let (source, build) = (root.join("src"), root.join("build"));
        fs::create_dir(&source).unwrap();
        fs::create_dir(root.join("home")).unwrap();
        let project = Self { root, source, build, cmake, _directory: directory };
        for (path, content) in split_fixture(fixture) {
            project.write(path, content);
        }
        project
    }

    /// Writes a file, given relative to the source directory.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = cmtune::sys::normalize(&self.source.join(path));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &content).unwrap();
        if content.as_ref().starts_with(b"#!") {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }

    /// What every command gets: this CMake and Ninja first on `PATH`, Ninja as the default generator,
    /// private cache and configuration directories, and none of the user's compiler settings.
    pub fn environment(&self) -> Environment {
        let tools = [&self.cmake.path, ninja()].map(|tool| tool.parent().unwrap().to_owned());
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths(tools.into_iter().chain(std::env::split_paths(&inherited))).unwrap();
        let personal = |name: &String| {
            name.starts_with("CMAKE_")
                || ["CC", "CXX", "CFLAGS", "CXXFLAGS", "LDFLAGS", "NO_COLOR"].contains(&&**name)
        };
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let mut environment: Environment = names.filter(personal).map(|name| (name, None)).collect();
        let mut set = |name: &str, value: &OsStr| environment.insert(name.into(), Some(value.into()));
        set("PATH", &path);
        set("CMAKE_GENERATOR", "Ninja".as_ref());
        set("XDG_CACHE_HOME", self.root.join("home/cache").as_ref());
        set("XDG_CONFIG_HOME", self.root.join("home/config").as_ref());
        environment
    }

    /// A command with the project's environment and no arguments.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        cmtune::sys::set_environment(&mut command, &self.environment());
        command.current_dir(&self.root);
        command
    }

    fn run_on_project(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Run {
        Run::of(self.command(program).args(args).arg("-S").arg(&self.source).arg("-B").arg(&self.build))
    }

    /// Runs `cmtune ARGS -S source -B build`.
    pub fn cmtune(&self, args: &[&str]) -> Run {
        self.run_on_project(CMTUNE, args)
    }

    /// Runs `cmake ARGS -S source -B build`.
    pub fn configure(&self, args: &[&str]) -> Run {
        self.run_on_project(&self.cmake.path, args)
    }

    /// Runs `cmake --build build`, which is a plain `ninja` or `make`.
    pub fn build(&self) -> Run {
        Run::of(self.command(&self.cmake.path).arg("--build").arg(&self.build))
    }

    /// Saves `request(definitions)` in the build directory and configures there.
    #[track_caller]
    pub fn run(&self, definitions: &[&str]) -> Outcome {
        let request = self.request(definitions);
        let file = CacheFile::load(&self.build).unwrap().unwrap_or_default();
        file.with_entries(&request.cache).unwrap().save(&self.build).unwrap();
        self.cmake.configure(&request, None, &Cancel::default(), &mut |_| {}).unwrap()
    }

    /// What real CMake gives for `request(definitions)`. The build directory stays as it is.
    #[track_caller]
    pub fn confirm(&self, definitions: &[&str]) -> Outcome {
        // Fixtures are trusted, so the tests also pass where the system cannot confine.
        let isolation =
            if confine::obstacle().is_none() { Isolation::Confined } else { Isolation::Unconfined };
        self.cmake.scratch(&self.request(definitions), isolation, &Cancel::default(), &mut |_| {}).unwrap()
    }

    /// The entries in the build directory; none if it has no cache.
    pub fn cache(&self) -> Cache {
        CacheFile::load(&self.build).unwrap().unwrap_or_default().into_entries()
    }

    /// The value of an entry in the build directory.
    pub fn cached(&self, name: &str) -> Option<String> {
        self.cache().get(name).map(|entry| entry.value.to_string())
    }

    /// The next configure of the build directory, with these `-DNAME=VALUE` arguments as edits.
    pub fn request(&self, definitions: &[&str]) -> Request {
        let mut cache = self.cache();
        cache.entry("CMAKE_GENERATOR".into()).or_insert(Entry::new(EntryType::Internal, "Ninja"));
        for definition in definitions {
            let definition = definition.strip_prefix("-D").expect("a -D argument");
            cmtune::cmake::parse_definition(definition.as_bytes()).unwrap().apply_to(&mut cache);
        }
        let (source_dir, build_dir) = (self.source.clone(), self.build.clone());
        Request { source_dir, build_dir, cache, environment: self.environment(), ..Request::default() }
    }
}

fn split_fixture(fixture: &str) -> Vec<(&str, String)> {
    let fixture = fixture.strip_prefix('\n').unwrap_or(fixture).trim_end_matches(' ');
    let indentation = |line: &str| line.find(|c| c != ' ');
    let common = fixture.lines().filter_map(indentation).min().unwrap_or(0);
    let mut files = vec![("CMakeLists.txt", String::new())];
    for line in fixture.split_inclusive('\n') {
        let line = line.get(common..).filter(|_| !line.trim().is_empty()).unwrap_or("\n");
        match line.strip_prefix("//- ") {
            Some(path) => files.push((path.trim(), String::new())),
            None => files.last_mut().unwrap().1.push_str(line),
        }
    }
    if files[0].1.is_empty() {
        files.remove(0);
    }
    files
}

//! The state in which CMake starts a run.

use super::policy::{NEWEST_KNOWN, PolicyStack};
use super::scopes::Variables;
use super::{Body, Command, Machine, Memory, Mode, Place, Setup, Step, Stop, fatal};
use crate::eval::commands;
use crate::eval::host::World;
use crate::eval::path;
use crate::eval::project::Directory;
use crate::eval::symbols::{Sym, sym};
use crate::eval::syntax::{Kind, Statement};
use crate::eval::value::Val;
use crate::model::{EntryType, Version};

const OLDEST_KNOWN: Version = Version(3, 20, 0);

impl<'a> Machine<'a> {
    /// The entries that CMake adds before it runs anything.
    pub const OWN_ENTRIES: [&'static str; 4] =
        ["CMAKE_COMMAND", "CMAKE_CTEST_COMMAND", "CMAKE_CPACK_COMMAND", "CMAKE_ROOT"];

    pub fn new(setup: Setup<'a>) -> Self {
        let Setup { mode, cmake, request, cancel, arena, code, mut memory, world } = setup;
        memory.runs += 1;
        let mut machine = Self {
            flows: std::mem::take(&mut memory.flows),
            mode,
            cmake,
            version: cmake.version,
            request,
            arena,
            memory,
            world,
            cancel,
            code,
            journal: Default::default(),
            recording: None,
            reused_directories: 0,
            project: Default::default(),
            directory: 0,
            cache: Vec::new(),
            searches: Default::default(),
            unsure_from: usize::MAX,
            last_split: b"",
            links_from_here: false,
            written_arguments: &[],
            working_dir: arena.copy(crate::sys::working_dir().as_os_str().as_encoded_bytes()),
            deferred: Default::default(),
            variables: Variables::new(),
            commands: Vec::new(),
            policies: PolicyStack::new(cmake.version),
            flow: Default::default(),
            context: Default::default(),
            recorder: Default::default(),
            report: Default::default(),
            place: Place::NOWHERE,
            frame: Default::default(),
            depth: 0,
            nesting: 0,
            work: Default::default(),
            spare_arguments: Vec::new(),
            scratch: Vec::new(),
            open_names: Vec::new(),
        };
        let [source, binary] =
            [&request.source_dir, &request.build_dir].map(|dir| dir.as_os_str().as_encoded_bytes());
        machine.project.directories.push(Directory { source, binary, ..Default::default() });
        machine.make_room();
        for builtin in commands::all().filter(|builtin| builtin.since <= cmake.version) {
            let name = machine.symbol(builtin.name);
            machine.register(name, Command::Builtin(builtin));
        }
        machine.load_cache();
        machine.define_variables();
        if !(OLDEST_KNOWN..=NEWEST_KNOWN).contains(&cmake.version) {
            machine.give_up(format!(
                "CMake {} is outside the releases that are modelled, 3.20 to 4.5",
                cmake.version
            ));
        }
        machine
    }

    /// What outlives the evaluation.
    pub fn into_parts(self) -> (Memory, World) {
        (Memory { flows: self.flows, ..self.memory }, self.world)
    }

    fn load_cache(&mut self) {
        for (name, given) in &self.request.cache {
            let name = self.symbol(name);
            let entry = self.entry_mut(name);
            (entry.ty, entry.value, entry.help) = (given.ty, Val::new(&given.value), &given.help);
            (entry.advanced, entry.strings) =
                (given.advanced, given.strings.as_ref().map(|list| Val::new(list)));
        }
    }

    fn define_variables(&mut self) {
        let Version(major, minor, patch) = self.version;
        let (source, binary) = (self.source_dir(), self.binary_dir());
        for (name, value) in [("SOURCE", source), ("BINARY", binary)] {
            self.set(&format!("CMAKE_{name}_DIR"), value);
            self.set(&format!("CMAKE_CURRENT_{name}_DIR"), value);
        }
        for (part, number) in [("MAJOR", major), ("MINOR", minor), ("PATCH", patch), ("TWEAK", 0)] {
            self.set(&format!("CMAKE_{part}_VERSION"), number.to_string());
        }
        self.set("CMAKE_VERSION", self.version.to_string());
        self.set("CMAKE_FILES_DIRECTORY", "/CMakeFiles");
        let (system, flag) = match std::env::consts::OS {
            "linux" => ("Linux", Some("LINUX").filter(|_| self.version.at_least(3, 25))),
            "macos" => ("Darwin", Some("APPLE")),
            other => (other, None),
        };
        if system != "Linux" {
            self.give_up(format!("searches and platform rules are modelled for Linux hosts, not {system}"));
        }
        self.set("CMAKE_HOST_SYSTEM_NAME", system);
        for flag in flag.into_iter().chain(["UNIX"]) {
            self.set(flag, "1");
            self.set(&format!("CMAKE_HOST_{flag}"), "1");
        }
        let program = self.world.real_path(self.cmake.path.as_os_str().as_encoded_bytes());
        let [ctest, cpack] = [b"ctest", b"cpack"].map(|name| path::join(path::parent(&program), name));
        let values = [&program, &ctest, &cpack, self.cmake.root.as_os_str().as_encoded_bytes()];
        Self::OWN_ENTRIES.into_iter().zip(values).for_each(|(name, value)| self.internal(name, value));
    }

    pub(super) fn internal(&mut self, name: &str, value: &[u8]) {
        self.store_entry(name, EntryType::Internal, self.arena.text(value), b"");
    }

    /// Runs the whole project, short of the generate step. True if it ran to its end.
    pub fn configure(&mut self) -> bool {
        self.prepare_build_directory();
        let result = self.run_top_directory();
        self.inherit_final_policies();
        self.offer_output_entries();
        self.conclude(result)
    }

    /// Runs one file, as `cmake -C` or `cmake -P` does.
    pub fn run_script(&mut self, file: &[u8]) {
        let file = self.arena.copy(file);
        if self.mode == Mode::Script {
            self.set("CMAKE_SCRIPT_MODE_FILE", file);
        }
        if !self.version.at_least(4, 2) {
            self.write(sym::CMAKE_PARENT_LIST_FILE, Val::new(file));
        }
        let result = self.with_policies(None, |m| m.run_file(file));
        self.conclude(result);
    }

    fn conclude(&mut self, result: Step) -> bool {
        !matches!(result.or_else(|stop| self.settle(stop, "cmake")), Err(Stop::Halt))
    }

    fn prepare_build_directory(&mut self) {
        let (source, binary) = (self.source_dir(), self.binary_dir());
        self.internal("CMAKE_HOME_DIRECTORY", source);
        let generator = self.env(b"CMAKE_GENERATOR").filter(|name| !name.is_empty());
        let defaults = [
            ("CMAKE_GENERATOR", generator.unwrap_or(Val::word("Unix Makefiles"))),
            ("CMAKE_EXTRA_GENERATOR", Val::EMPTY),
            ("CMAKE_GENERATOR_INSTANCE", Val::EMPTY),
            ("CMAKE_GENERATOR_PLATFORM", Val::EMPTY),
            ("CMAKE_GENERATOR_TOOLSET", Val::EMPTY),
        ];
        for (name, value) in defaults {
            if !self.request.cache.contains_key(name) {
                self.internal(name, &value);
            }
        }
        self.internal("CMAKE_CACHEFILE_DIR", binary);
        for (name, ty, since) in [
            ("CMAKE_TOOLCHAIN_FILE", EntryType::Filepath, Version(3, 21, 0)),
            ("CMAKE_POLICY_VERSION_MINIMUM", EntryType::String, Version(4, 0, 0)),
        ] {
            let from_environment =
                self.env(name.as_bytes()).filter(|value| !value.is_empty() && self.version >= since);
            if let Some(value) = from_environment.filter(|_| !self.request.cache.contains_key(name)) {
                self.store_entry(name, ty, value, b"");
            }
        }
        if self.version.at_least(3, 24) {
            let redirects = path::join(binary, b"CMakeFiles/pkgRedirects");
            self.world.remove(&redirects);
            self.world.make_directory(&redirects);
            self.store_entry(
                "CMAKE_FIND_PACKAGE_REDIRECTS_DIR",
                EntryType::Static,
                self.arena.text(redirects),
                b"",
            );
        }
    }

    fn run_top_directory(&mut self) -> Step {
        let file = path::join(self.source_dir(), b"CMakeLists.txt");
        let body = self.load(&file)?;
        let [project, minimum] = ["project", "cmake_minimum_required"].map(|name| self.symbol(name));
        let lacks_version =
            !mentions(body, minimum) && self.simple_commands(body).is_none_or(|count| count >= 30);
        if lacks_version {
            self.set_policy_version(if self.version.at_least(4, 0) {
                Version(3, 5, 0)
            } else {
                Version(2, 4, 0)
            })?;
        }
        // A top file that never says `project` gets one for C and C++.
        if !mentions(body, project) {
            self.invoke(project, &[Val::word("Project")])?;
        }
        self.run_directory()?;
        if lacks_version && self.policy(0) {
            self.place = Place { file: self.add_file(&file), line: 0 };
            fatal!("the top CMakeLists.txt must call cmake_minimum_required");
        }
        Ok(())
    }

    /// How many commands there are, if all are such that a short file needs no version for them.
    fn simple_commands(&self, body: Body<'_>) -> Option<usize> {
        const SIMPLE: [&str; 7] =
            ["project", "set", "add_executable", "add_library", "target_link_libraries", "option", "message"];
        let count = |statement: &Statement| match &statement.kind {
            Kind::Call(call) => SIMPLE.contains(&self.builtin_name(call.name)?).then_some(1),
            Kind::If(chain) => chain
                .branches
                .iter()
                .try_fold(1, |count, it| Some(count + 1 + self.simple_commands(&it.body)?)),
            _ => None,
        };
        body.iter().map(count).sum()
    }
}

fn mentions(body: Body<'_>, command: Sym) -> bool {
    body.iter().any(|statement| match &statement.kind {
        Kind::Call(call) => call.name == command,
        Kind::If(chain) => chain.branches.iter().any(|branch| mentions(&branch.body, command)),
        Kind::While(parts) => mentions(&parts.1, command),
        Kind::Foreach(block) | Kind::Function(block) | Kind::Macro(block) | Kind::Block(block) => {
            mentions(&block.body, command)
        }
    })
}

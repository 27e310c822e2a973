//! Running files and pieces of code.

use std::sync::Arc;

use bstr::ByteSlice;

use super::call::Frame;
use super::{Body, Compiled, Machine, Step, Stop, fail};
use crate::eval::flow::Flow;
use crate::eval::host::FileKind;
use crate::eval::path;
use crate::eval::symbols::sym;
use crate::eval::syntax;
use crate::eval::value::Val;

impl<'a> Machine<'a> {
    /// Runs a file as `include` does. A relative path starts at the current source directory.
    pub fn include(&mut self, file: &[u8], policy_scope: bool) -> Step {
        let file = self.arena.copy(&path::collapse(self.source_dir(), file));
        let includer = self.peek(sym::CMAKE_CURRENT_LIST_FILE).unwrap_or(Val::UNSET);
        // Before 4.2, the variable keeps naming the includer afterwards.
        let parent = match self.version.at_least(4, 2) {
            true => self.peek(sym::CMAKE_PARENT_LIST_FILE).unwrap_or(Val::UNSET),
            false => includer,
        };
        self.write(sym::CMAKE_PARENT_LIST_FILE, includer);
        let result = match policy_scope {
            true => self.with_policies(None, |m| m.run_file(file)),
            false => self.with_balanced_policies(|m| m.run_file(file)),
        };
        self.write(sym::CMAKE_PARENT_LIST_FILE, parent);
        self.set_list_file(includer.text);
        result
    }

    /// Where `include(name)` finds a module; `name` has its `.cmake`.
    pub fn find_module(&mut self, name: &[u8]) -> Option<&'a [u8]> {
        let is_removed = removed_by(name).is_some_and(|policy| self.policy(policy));
        self.locate_module(name).filter(|file| !(is_removed && self.is_standard_module(file)))
    }

    /// The same, whether or not a policy has removed it.
    pub fn locate_module(&mut self, name: &[u8]) -> Option<&'a [u8]> {
        let modules = path::join(self.cmake.root.as_os_str().as_encoded_bytes(), b"Modules");
        let standard = path::join(&modules, name);
        let is_standard = self.world.kind(&standard).is_some();
        // CMake's own modules get each other, whatever the project puts first.
        if !(is_standard && self.policy(17) && path::is_within(self.current_file(), &modules)) {
            let search_path = self.text(sym::CMAKE_MODULE_PATH);
            for directory in self.arena.items(search_path) {
                let candidate = path::join(&directory, name);
                let candidate = path::collapse(self.source_dir(), &candidate);
                if self.examine(&candidate).is_some() {
                    return Some(self.arena.copy(&candidate));
                }
            }
        }
        is_standard.then(|| self.arena.copy(&standard))
    }

    pub(super) fn set_list_file(&mut self, file: &'a [u8]) {
        self.write(sym::CMAKE_CURRENT_LIST_FILE, Val::new(file));
        self.write(sym::CMAKE_CURRENT_LIST_DIR, Val::new(path::parent(file)));
    }

    /// Runs a file in the current scope.
    pub(super) fn run_file(&mut self, file: &'a [u8]) -> Step {
        let body = self.load(file)?;
        let (id, context) = (self.add_file(file), self.context);
        self.set_list_file(file);
        self.guard_by(self.flow);
        let result = self.run_code(id, body, false);
        self.context = context;
        result
    }

    /// The way to a file can depend on options just as a condition does.
    pub(super) fn guard_by(&mut self, way: Flow) {
        if !way.is_none() {
            self.context.guard = self.note_condition(way.as_control());
        }
    }

    /// The code of a file, compiled the first time that this content is seen.
    pub(super) fn load(&mut self, file: &[u8]) -> Step<Body<'a>> {
        self.absorb_file(file);
        self.insist();
        let content =
            (self.world.kind(file) == Some(FileKind::File)).then(|| self.world.read(file)).flatten();
        let Some(content) = content else { fail!("cannot read {}", file.as_bstr()) };
        self.check_size(content.len())?;
        self.spend(200 + file.len());
        let compiled = self.compiled(file, content);
        self.adopt(compiled, file)
    }

    /// `cmake_language(EVAL CODE)`.
    pub fn evaluate(&mut self, code: &[u8]) -> Step {
        let name = [self.current_file(), format!(":{}:EVAL", self.place.line).as_bytes()].concat();
        let compiled = self.compiled(code, code.into());
        let body = self.adopt(compiled, &name)?;
        let id = self.add_file(&name);
        self.run_code(id, body, true)
    }

    fn run_code(&mut self, id: u32, body: Body<'a>, is_call: bool) -> Step {
        self.enter(id, Frame { is_call, loops: self.frame.loops, ..Frame::default() }, |m| {
            m.note_file(body);
            match m.run(body) {
                Err(Stop::Break | Stop::Continue) => Ok(()),
                result => m.catch_return(result),
            }
        })
    }

    /// `key` is a file's path, or the code itself.
    fn compiled(&mut self, key: &[u8], content: Arc<[u8]>) -> Compiled {
        let is_same = |seen: &Arc<[u8]>| Arc::ptr_eq(seen, &content) || *seen == content;
        if let Some((_, compiled)) = self.memory.compiled.get(key).filter(|(seen, _)| is_same(seen)) {
            return compiled.clone();
        }
        let compiled = syntax::compile(&content, &mut self.memory.symbols).map(Arc::new);
        self.make_room();
        self.spend(200 + content.len() * 8);
        self.memory.compiled_bytes += 200 + content.len();
        self.memory.compiled.insert(key.into(), (content, compiled.clone()));
        compiled
    }

    fn adopt(&mut self, compiled: Compiled, file: &[u8]) -> Step<Body<'a>> {
        let error = match compiled {
            Ok(body) => return Ok(self.code.bodies.alloc(body)),
            Err(error) => error,
        };
        let id = self.add_file(file);
        self.enter(id, Frame::default(), |m| {
            m.place.line = error.line;
            if error.past_limit {
                m.give_up(error.message);
                return Err(Stop::Halt);
            }
            m.settle(Stop::Error(error.message.into()), "syntax")
        })?;
        Ok(&[])
    }
}

/// The policy under which CMake no longer has this module.
fn removed_by(file_name: &[u8]) -> Option<u16> {
    Some(match file_name.strip_suffix(b".cmake")? {
        b"FindQt" => 84,
        b"Documentation" => 106,
        b"WriteCompilerDetectionHeader" => 120,
        b"Dart" | b"FindDart" => 145,
        b"FindCUDA" => 146,
        b"FindPythonInterp" | b"FindPythonLibs" => 148,
        b"FindBoost" => 167,
        b"CMakeFindFrameworks" => 173,
        b"FindGCCXML" => 188,
        b"FindCABLE" => 191,
        b"CMakeDetermineVSServicePack" => 196,
        _ => return None,
    })
}

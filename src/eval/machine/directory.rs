//! Entering and leaving directories.

use super::call::Frame;
use super::{Machine, Place, Step, Stop};
use crate::eval::path;
use crate::eval::project::{Directory, DirectoryId, Properties};
use crate::eval::symbols::{Sym, sym};
use crate::eval::syntax::{Argument, Delimiter};
use crate::eval::value::Val;

/// The directory properties that a subdirectory starts with.
const INHERITED: [Sym; 7] = [
    sym::INCLUDE_DIRECTORIES,
    sym::COMPILE_OPTIONS,
    sym::COMPILE_DEFINITIONS,
    sym::LINK_OPTIONS,
    sym::LINK_DIRECTORIES,
    sym::LINK_LIBRARIES,
    sym::SYSTEM,
];

#[derive(Default)]
pub struct Deferrals<'a> {
    pub calls: Vec<Deferred<'a>>,
    pub next_id: usize,
    /// The directories in progress, outermost first.
    pub open: Vec<DirectoryId>,
    /// From `subdirs`: the parent, the source and binary paths, and whether it is excluded.
    pub subdirectories: Vec<(DirectoryId, &'a [u8], &'a [u8], bool)>,
}

/// A call that waits for the end of a directory.
#[derive(Clone, Copy)]
pub struct Deferred<'a> {
    pub id: Val<'a>,
    pub directory: DirectoryId,
    pub command: Val<'a>,
    pub args: &'a [Argument],
    pub place: Place,
}

impl<'a> Machine<'a> {
    /// Runs the `CMakeLists.txt` of a subdirectory. Both paths are collapsed, and `flags` are
    /// the properties to turn on.
    pub fn add_directory(&mut self, source: &'a [u8], binary: &'a [u8], flags: &[Sym]) -> Step {
        let (parent, mut properties) = (self.directory, Properties::default());
        for name in INHERITED {
            if let Some(value) = self.project.directories[parent].properties.get(name) {
                properties.set(name, value);
            }
        }
        flags.iter().for_each(|flag| properties.set(*flag, Val::word("TRUE")));
        self.spend(1000);
        let directory = Directory { parent: Some(parent), source, binary, properties, ..Default::default() };
        // The way to a directory reaches its code only through the guard.
        let (flow, context) = (std::mem::take(&mut self.flow), self.context);
        self.guard_by(flow);
        self.context.directory_guard = self.context.guard;
        let result = self.replay(&directory).unwrap_or_else(|| self.recorded(directory, Self::run_child));
        (self.flow, self.context) = (flow, context);
        result
    }

    fn run_child(&mut self, directory: Directory<'a>) -> Step {
        let (parent, id) = (self.directory, self.project.directories.len());
        self.project.directories[parent].children.push(id);
        self.project.directories.push(directory);
        let loops = std::mem::take(&mut self.frame.loops);
        let result = self.directory_scoped(|m| {
            m.directory = id;
            m.with_policies(None, |m| m.run_directory())
        });
        (self.directory, self.frame.loops) = (parent, loops);
        result
    }

    /// Runs the current directory's file, then what waits for its end.
    pub(super) fn run_directory(&mut self) -> Step {
        let (id, source, binary) = (self.directory, self.source_dir(), self.binary_dir());
        self.project.register(id);
        self.world.make_directory(&path::join(binary, b"CMakeFiles"));
        let file = self.arena.copy(&path::join(source, b"CMakeLists.txt"));
        self.write(sym::CMAKE_CURRENT_SOURCE_DIR, Val::new(source));
        self.write(sym::CMAKE_CURRENT_BINARY_DIR, Val::new(binary));
        self.write(sym::CMAKE_PARENT_LIST_FILE, if self.policy(198) { Val::UNSET } else { Val::new(file) });
        self.deferred.open.push(id);
        let result = self.keeping_policies(|m| m.run_file(file).and_then(|()| m.run_deferred()));
        self.deferred.open.pop();
        result?;
        while let Some(position) = self.deferred.subdirectories.iter().position(|waiting| waiting.0 == id) {
            let (_, source, binary, excluded) = self.deferred.subdirectories.remove(position);
            self.add_directory(source, binary, excluded.then_some(sym::EXCLUDE_FROM_ALL).as_slice())?;
        }
        Ok(())
    }

    fn run_deferred(&mut self) -> Step {
        while let Some(position) =
            self.deferred.calls.iter().position(|call| call.directory == self.directory)
        {
            let call = self.deferred.calls.remove(position);
            let name = self.command_symbol(&call.command);
            let result = self.enter(call.place.file, Frame::default(), |m| {
                m.place.line = call.place.line;
                m.tick()?;
                let result = m.with_arguments(call.args, |m, args| m.invoke(name, args));
                result.or_else(|stop| m.settle(stop, &call.command.lossy()))
            });
            if matches!(result, Err(Stop::Halt | Stop::Fatal(_))) {
                return result;
            }
        }
        Ok(())
    }

    /// Copies of arguments as written, to be expanded later. In a macro, its arguments are pasted.
    pub fn hold_arguments(&mut self, args: &[Argument]) -> &'a [Argument] {
        let bound = self.frame.macro_arguments;
        let names = bound.map(|bound| self.parameter_names(bound)).unwrap_or_default();
        let (line, symbols) = (self.place.line, &mut self.memory.symbols);
        let held = self.code.arguments.alloc_extend(args.iter().map(|arg| {
            let pasted = bound
                .filter(|_| arg.delimiter != Delimiter::Bracket)
                .map(|bound| bound.paste(&arg.raw, &names));
            Argument::new(pasted.as_deref().unwrap_or(&arg.raw), arg.delimiter, line, symbols)
        }));
        self.make_room();
        self.spend(100 * held.len());
        held
    }
}

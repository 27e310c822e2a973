//! Which Qt a target uses, and whether its `moc`, `uic` and `rcc` run.

use std::sync::Arc;

use bstr::ByteSlice;

use crate::eval::commands::outside;
use crate::eval::generate::expression::Scope;
use crate::eval::generate::settings::Agreement;
use crate::eval::generate::{Generator, Usage};
use crate::eval::host::Reply;
use crate::eval::machine::{Stop, fail, unmodelled};
use crate::eval::number::whole_integer;
use crate::eval::path;
use crate::eval::project::{Target, TargetIndex};
use crate::eval::value::Val;
use crate::sys::confine::Exit;

/// Major and minor. The major is 0 if no Qt was found.
pub type QtVersion = (i64, i64);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Moc,
    Uic,
    Rcc,
}

#[derive(Clone, Copy, Default)]
pub struct Program<'a> {
    path: &'a [u8],
    /// The option with which it lists the files that a `.qrc` names.
    list_option: Option<&'static str>,
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn qt_version(&mut self, target: TargetIndex) -> QtVersion {
        let directory = self.target(target).directory;
        let wanted = self.wanted_qt(target);
        for is_variable in [true, false] {
            for stem in [&b"Qt6Core"[..], b"Qt5Core", b"QT"] {
                let [major, minor] = [b"_VERSION_MAJOR", b"_VERSION_MINOR"].map(|end| {
                    let name = self.m.compose(&[stem, end]);
                    let value = match is_variable {
                        true => self.m.variable_in(directory, name).unwrap_or(Val::UNSET),
                        false => self.m.project.directories[directory].properties.raw(name),
                    };
                    self.m.taint(value.flow);
                    whole_integer(&value).unwrap_or(0)
                });
                if major != 0 && (wanted == 0 || wanted == major) {
                    return (major, minor);
                }
            }
        }
        // Qt may have been found in a function, which leaves only its targets behind.
        let moc = self
            .property_named(target, &[b"AUTOMOC_EXECUTABLE"])
            .filter(|moc| !moc.is_empty())
            .or_else(|| {
                let moc = self.find(format!("Qt{wanted}::moc").as_bytes(), directory)?;
                self.property_named(moc, &[b"IMPORTED_LOCATION"])
            });
        let reply = moc.map(|moc| self.run_tool(target, &[moc, b"--version"], None));
        let told = reply.filter(|reply| reply.exits == [Exit::Code(0)]).and_then(|reply| {
            let mut numbers = reply.stdout.split_once_str("moc ")?.1.trim().split_str(".").map(whole_integer);
            numbers.next()?.zip(numbers.next()?)
        });
        told.unwrap_or_default()
    }

    /// The major version that the target or its libraries ask for, or 0.
    fn wanted_qt(&mut self, target: TargetIndex) -> i64 {
        let [own, asked] = ["QT_MAJOR_VERSION", "INTERFACE_QT_MAJOR_VERSION"].map(|name| self.m.symbol(name));
        self.check_agreement(target, own, asked, Agreement::Text);
        let provider = self.providers(target, Usage::Compile, asked).first().copied();
        self.property(target, own)
            .or_else(|| self.property(provider?, asked))
            .and_then(whole_integer)
            .unwrap_or(0)
    }

    /// `None` if there is no Qt, in which case CMake warns and leaves the step out.
    pub(super) fn qt_program(
        &mut self,
        target: TargetIndex,
        tool: Tool,
        (major, _): QtVersion,
    ) -> Result<Option<Program<'a>>, Stop> {
        let Target { directory, site, .. } = *self.target(target);
        let (name, step) = match tool {
            Tool::Moc => ("moc", "AUTOMOC"),
            Tool::Uic => ("uic", "AUTOUIC"),
            Tool::Rcc => ("rcc", "AUTORCC"),
        };
        let user = format!("{step} of target {}", self.quoted_name(target));
        // A project without forms may lack `uic`, so that is only missed when building.
        let is_optional = tool == Tool::Uic;
        let given = self.property_named(target, &[step.as_bytes(), b"_EXECUTABLE"]);
        if let Some(given) = given.filter(|given| !given.is_empty()) {
            let path = self.expand(Val::new(given), Scope::free(directory, None), site).0;
            if path.is_empty() && !is_optional {
                fail!("{user} is given an empty program");
            }
            return Ok(Some(Program { path, list_option: None }));
        }
        if !(4..=6).contains(&major) {
            return Ok(None);
        }
        let name = format!("Qt{major}::{name}");
        let path = match self.find(name.as_bytes(), directory) {
            Some(program) if self.target(program).imported => self.imported_file(program)?,
            Some(_) => unmodelled!("{user} needs {name}, which the project builds itself"),
            None if is_optional => return Ok(Some(Program::default())),
            None => fail!("{user} needs {name}, but there is no such target"),
        };
        if !self.is_present(path) {
            fail!("{user} needs {}, which does not exist", path.as_bstr());
        }
        let help = self.run_tool(target, &[path, b"-h"], None);
        if !matches!(help.exits[..], [Exit::Code(_)]) {
            fail!("{user} needs {}, which does not run", path.as_bstr());
        }
        let list_option =
            ["--list", "-list"].into_iter().find(|option| major > 4 && help.stdout.contains_str(option));
        Ok(Some(Program { path, list_option }))
    }

    /// CMake has `rcc` read each `.qrc` file, and fails if it cannot.
    pub(super) fn list_resources(
        &mut self,
        target: TargetIndex,
        rcc: Program<'a>,
        file: &'a [u8],
    ) -> Result<(), Stop> {
        let Some(option) = rcc.list_option else { return Ok(()) };
        let words = [rcc.path, option.as_bytes(), path::file_name(file)];
        let reply = self.run_tool(target, &words, Some(path::parent(file)));
        if reply.exits != [Exit::Code(0)] {
            fail!("rcc cannot read {}: {}", file.as_bstr(), reply.stderr.trim().as_bstr());
        }
        Ok(())
    }

    fn run_tool(&mut self, target: TargetIndex, words: &[&[u8]], directory: Option<&[u8]>) -> Arc<Reply> {
        self.move_to(target);
        let command = words.iter().map(|&word| word.into()).collect();
        let question = outside::question(self.m, vec![command], directory.map(Val::new));
        let reply = outside::run(self.m, question);
        self.m.insist();
        reply
    }
}

//! `export`: checked here, and kept for the generate step.

use super::signature::{Signature, is_keyword, parse};
use crate::eval::commands::{Builtin, Class, Keywords};
use crate::eval::machine::{Machine, Step, fail, unmodelled};
use crate::eval::path;
use crate::eval::project::{Owner, RuleKind, Write};
use crate::eval::symbols::Sym;
use crate::eval::value::Val;
use crate::model::TargetKind;

pub const COMMANDS: &[Builtin] = &[Builtin::project("export", Class::Careful, export)];

const COMMON: Signature =
    Signature { flags: &[], values: &["FILE", "NAMESPACE", "CXX_MODULES_DIRECTORY"], lists: &[] };
const TARGETS: Signature = Signature {
    flags: &["APPEND", "EXPORT_LINK_INTERFACE_LIBRARIES"],
    values: &["ANDROID_MK"],
    lists: &["TARGETS"],
};
const EXPORT: Signature =
    Signature { flags: &["EXPORT_PACKAGE_DEPENDENCIES"], values: &["EXPORT"], lists: &[] };

/// What `export` and `install` tell each other, in global properties that no project can name.
#[derive(Clone, Copy)]
pub enum Mark {
    /// `install` has named this export set.
    Set,
    /// `export` writes this file.
    File,
}

impl Mark {
    fn property(self, m: &mut Machine<'_>, name: &[u8]) -> Sym {
        m.compose(&[&[0, self as u8], name])
    }

    pub fn is_on(self, m: &mut Machine<'_>, name: &[u8]) -> bool {
        let property = self.property(m, name);
        m.stored_property(Owner::Global, property).if_set().is_some()
    }

    pub fn put_on(self, m: &mut Machine<'_>, name: &[u8]) {
        let property = self.property(m, name);
        m.store_property(Owner::Global, property, Write::Replace, Val::EMPTY);
    }
}

fn export<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    match args.first().map(|mode| mode.text) {
        None => fail!("needs TARGETS, EXPORT or PACKAGE"),
        Some(b"PACKAGE" | b"SETUP" | b"PACKAGE_INFO" | b"SBOM") => {}
        Some(b"EXPORT") => export_set(m, &parse(args, &[&COMMON, &EXPORT])?)?,
        Some(_) => export_targets(m, &parse(args, &[&COMMON, &TARGETS])?)?,
    }
    m.add_rule(RuleKind::Export, args);
    Ok(())
}

/// Whether a word ends a list in `export(TARGETS)`.
pub fn is_export_keyword(word: &[u8]) -> bool {
    is_keyword(word, &[&COMMON, &TARGETS])
}

fn export_set<'a>(m: &mut Machine<'a>, options: &Keywords<'_, 'a>) -> Step {
    let file = options.given("FILE");
    if m.policy(208) && options.has("FILE") && file.is_none() {
        fail!("FILE needs a value");
    }
    let set = options.one("EXPORT").unwrap_or_default();
    if !Mark::Set.is_on(m, &set) {
        fail!("there is no export set \"{set}\"");
    }
    note_file(m, file.unwrap_or_else(|| Val::new(m.arena.concat(&[&set, b".cmake"]))), false)
}

fn export_targets<'a>(m: &mut Machine<'a>, options: &Keywords<'_, 'a>) -> Step {
    for name in options.all("TARGETS") {
        m.taint(name.flow);
        if m.outline(m.own_target(name)?).kind == TargetKind::Utility || m.find_global_target(name).is_none()
        {
            fail!("{name} is no library or executable of this project, so it cannot be exported");
        }
    }
    match options.given("FILE") {
        _ if options.has("ANDROID_MK") => Ok(()),
        Some(file) if options.has("TARGETS") => note_file(m, file, options.has("APPEND")),
        _ => unmodelled!("a call without TARGETS or FILE is not modelled"),
    }
}

fn note_file<'a>(m: &mut Machine<'a>, name: Val<'a>, may_exist: bool) -> Step {
    if !name.ends_with(b".cmake") {
        fail!("the file {name} must end in .cmake");
    }
    let file = m.arena.keep(path::under(m.binary_dir(), name.text));
    if Mark::File.is_on(m, file) && !may_exist && m.policy(103) {
        fail!("{name} is exported already; APPEND adds to it");
    }
    Mark::File.put_on(m, file);
    Ok(())
}

//! Getting and setting properties of every scope.

mod directory;
mod global;
mod source;
mod target;

pub use self::source::GUESSED_EXTENSIONS;
use super::{Builtin, Class, Keywords};
use crate::eval::machine::{Machine, Name, Step, fail};
use crate::eval::project::{Definition, TargetIndex};
pub use crate::eval::project::{Owner, Write};
use crate::eval::symbols::{Sym, sym};
use crate::eval::value::Val;

pub const COMMANDS: &[Builtin] = &[
    Builtin::new("set_property", Class::Careful, set_property),
    Builtin::pure("get_property", get_property),
    Builtin::project("define_property", Class::Decisive, define_property),
    Builtin::pure("get_cmake_property", get_cmake_property),
    Builtin::pure("get_directory_property", directory::get_directory_property),
    Builtin::pure("get_target_property", target::get_target_property),
    Builtin::pure("get_source_file_property", source::get_source_file_property),
    Builtin::pure("get_test_property", get_test_property),
    Builtin::new("set_directory_properties", Class::Careful, |m, args| set_many(m, "DIRECTORY", args)),
    Builtin::project("set_target_properties", Class::Careful, |m, args| set_many(m, "TARGET", args)),
    Builtin::project("set_source_files_properties", Class::Careful, |m, args| set_many(m, "SOURCE", args)),
    Builtin::project("set_tests_properties", Class::Careful, |m, args| set_many(m, "TEST", args)),
];

impl<'a> Machine<'a> {
    /// Writes a property as a result of the running command. [`Val::UNSET`] removes it.
    pub fn write_property(&mut self, owner: Owner<'a>, name: Sym, how: Write, value: Val<'a>) -> Step {
        if let Owner::Target(index) = owner {
            target::check_access(self, index, name, how)?;
        }
        if how != Write::Replace && value.is_empty() && !value.flow.is_unknown() {
            return Ok(());
        }
        let value = value.with_flow(self.flows.join(value.flow, self.context.doubt));
        let new = match owner {
            Owner::Target(index) => target::store(self, index, name, how, value)?,
            Owner::Source(id, path) => source::store(self, id, path, name, how, value),
            Owner::Cache(_) | Owner::Other => {
                let old = if how == Write::Replace { Val::UNSET } else { self.own_property(owner, name) };
                let new = self.combined(old, how, value, false);
                if let Owner::Cache(entry) = owner {
                    global::store_in_entry(self, entry, name, new)?;
                }
                new
            }
            _ => self.store_property(owner, name, how, value),
        };
        self.check_size(new.len())
    }

    /// A property that is not inherited or computed from others.
    fn own_property(&mut self, owner: Owner<'a>, name: Sym) -> Val<'a> {
        match owner {
            Owner::Cache(entry) => global::of_entry(self, entry, name),
            Owner::Other => Val::UNSET
                .with_flow(self.unknown("properties of installed files and file sets are not modelled")),
            _ => self.stored_property(owner, name),
        }
    }

    /// Whom an inherited property is taken from.
    fn outer_owner(&self, owner: Owner<'a>) -> Option<Owner<'a>> {
        match owner {
            Owner::Directory(id) => {
                Some(self.directory_at(id).parent.map_or(Owner::Global, Owner::Directory))
            }
            Owner::Target(index) => Some(Owner::Directory(self.target(index).directory)),
            Owner::Source(id, _) | Owner::Test(id, _) => Some(Owner::Directory(id)),
            _ => None,
        }
    }

    /// A property as CMake reports it, computed and inherited ones included.
    pub fn property(&mut self, owner: Owner<'a>, name: Sym) -> Option<Val<'a>> {
        let (computed, scope): (_, &[u8]) = match owner {
            Owner::Global => (global::computed(self, name), b"GLOBAL"),
            Owner::Directory(id) => (directory::computed(self, id, name), b"DIRECTORY"),
            Owner::Target(index) => (target::computed(self, index, name), b"TARGET"),
            Owner::Source(id, path) => (source::computed(self, id, path, name), b"SOURCE"),
            Owner::Test(..) => (None, b"TEST"),
            Owner::Cache(_) | Owner::Other => (None, b""),
        };
        let (mut value, mut owner) = (computed.unwrap_or_else(|| self.own_property(owner, name)), owner);
        let inherits = |m: &Self| m.common().definitions.get(&(scope, name)).is_some_and(|it| it.inherited);
        while value.if_set().is_none()
            && inherits(self)
            && let Some(outer) = self.outer_owner(owner)
        {
            self.absorb(value.flow);
            (value, owner) = (self.stored_property(outer, name), outer);
        }
        self.absorb(value.flow);
        self.toil(value.len() / 64);
        value.if_set()
    }

    pub fn target_property(&mut self, target: TargetIndex, name: impl Name) -> Option<Val<'a>> {
        let name = self.symbol(name);
        self.property(Owner::Target(target), name)
    }

    pub fn global_property(&mut self, name: impl Name) -> Option<Val<'a>> {
        let name = self.symbol(name);
        self.property(Owner::Global, name)
    }

    pub fn set_global_property(&mut self, name: impl Name, text: impl AsRef<[u8]>) {
        let (name, flow) = (self.symbol(name), self.lasting_flow());
        self.store_property(Owner::Global, name, Write::Replace, self.arena.text(text).with_flow(flow));
    }
}

/// What the words between a scope and `PROPERTY` name.
fn owners<'a>(m: &mut Machine<'a>, scope: &[u8], names: &[Val<'a>]) -> Step<Vec<Owner<'a>>> {
    names.iter().for_each(|name| m.taint(name.flow));
    match (scope, names) {
        (b"GLOBAL", []) => Ok(vec![Owner::Global]),
        (b"DIRECTORY", []) => Ok(vec![Owner::Directory(m.directory)]),
        (b"DIRECTORY", [path]) => Ok(vec![Owner::Directory(m.known_directory(*path)?)]),
        (b"TARGET", _) => names.iter().map(|name| m.own_target(*name).map(Owner::Target)).collect(),
        (b"SOURCE", _) => source::owners(m, names),
        (b"TEST", _) => {
            let (names, directory) = match names {
                [names @ .., word, path] if word.is("DIRECTORY") && m.version.at_least(3, 28) => {
                    (names, m.known_directory(*path)?)
                }
                _ => (names, m.directory),
            };
            match names.iter().find(|name| !m.directory_at(directory).tests.contains_key(name.text)) {
                Some(missing) => fail!("there is no test {missing}"),
                None => Ok(names.iter().map(|name| Owner::Test(directory, name.text)).collect()),
            }
        }
        (b"CACHE", _) => Ok(names.iter().map(|name| Owner::Cache(m.symbol(*name))).collect()),
        (b"FILE_SET", [names @ .., word, target]) if word.is("TARGET") => {
            let sets = &m.target(m.own_target(*target)?).file_sets;
            match names.iter().find(|name| sets.iter().all(|set| set.name != name.text)) {
                Some(missing) => fail!("{target} has no file set {missing}"),
                None => Ok(vec![Owner::Other]),
            }
        }
        (b"INSTALL", _) => Ok(vec![Owner::Other]),
        _ => fail!("{} is no scope, or has too many names", Val::new(scope)),
    }
}

fn write_all<'a>(
    m: &mut Machine<'a>,
    owners: &[Owner<'a>],
    name: Val<'a>,
    how: Write,
    value: Val<'a>,
) -> Step {
    let name = name.destination(m);
    owners.iter().try_for_each(|owner| m.write_property(*owner, name, how, value))
}

fn set_property<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let Some((scope, rest)) = args.split_first() else { fail!("needs a scope") };
    let is_mode = |arg: &Val| arg.is("APPEND") || arg.is("APPEND_STRING");
    let (head, tail) = rest.split_at(rest.iter().position(|arg| arg.is("PROPERTY")).unwrap_or(rest.len()));
    let names = &head[..head.iter().position(is_mode).unwrap_or(head.len())];
    let words = tail.iter().filter(|arg| !arg.is("PROPERTY")).copied().take_while(|arg| !is_mode(arg));
    let mut values: Vec<_> = words.collect();
    let name =
        values.first().copied().filter(|name| !name.is_empty() && head[names.len()..].iter().all(is_mode));
    let Some(name) = name else { fail!("needs PROPERTY and a name") };
    values.remove(0);
    let how = match rest.iter().rfind(|arg| is_mode(arg)) {
        Some(mode) if mode.is("APPEND") => Write::AppendItems,
        Some(_) => Write::AppendText,
        None => Write::Replace,
    };
    let flow = values.iter().fold(m.flow.doubt(), |flow, value| m.flows.join(flow, value.flow));
    let value = if values.is_empty() { Val::UNSET } else { m.arena.list(&values) };
    let owners = owners(m, scope, names)?;
    write_all(m, &owners, name, how, value.with_flow(flow))
}

/// The commands of the form `owners... PROPERTIES name value...`.
fn set_many<'a>(m: &mut Machine<'a>, scope: &str, args: &[Val<'a>]) -> Step {
    // Source files still take a few properties without the keyword.
    let is_legacy = |arg: &Val| {
        scope == "SOURCE" && (arg.is("GENERATED") || arg.is("COMPILE_FLAGS") || arg.is("OBJECT_DEPENDS"))
    };
    let Some(position) = args.iter().position(|arg| arg.is("PROPERTIES") || is_legacy(arg)) else {
        return if scope == "SOURCE" && args.len() > 1 { Ok(()) } else { fail!("needs PROPERTIES") };
    };
    let (owners, mut rest) = (owners(m, scope.as_bytes(), &args[..position])?, &args[position..]);
    while let Some((&word, tail)) = rest.split_first().filter(|(word, _)| !word.is("PROPERTIES")) {
        let (value, tail) = tail
            .split_first()
            .filter(|_| !word.is("GENERATED"))
            .map_or((Val::word("1"), tail), |(value, tail)| (*value, tail));
        write_all(m, &owners, word, Write::Replace, value)?;
        rest = tail;
    }
    let (pairs, odd) = rest.get(1..).unwrap_or_default().as_chunks::<2>();
    if !odd.is_empty() {
        fail!("each property needs one value, and {} has none", odd[0]);
    }
    pairs.iter().try_for_each(|[name, value]| {
        let flow = if value.is_quoted() { value.flow } else { m.flows.join(value.flow, m.flow.doubt()) };
        write_all(m, &owners, *name, Write::Replace, value.with_flow(flow))
    })
}

fn get_property<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let &[out, scope, ref rest @ ..] = args else { fail!("needs a variable and a scope") };
    let is_query = |arg: &Val| matches!(arg.text, b"SET" | b"DEFINED" | b"BRIEF_DOCS" | b"FULL_DOCS");
    let position = rest.iter().position(|arg| arg.is("PROPERTY")).unwrap_or(rest.len());
    let (names, name, query) = match rest.split_at(position) {
        (names, [_, name, queries @ ..]) if !name.is_empty() && queries.iter().all(is_query) => {
            (names, *name, queries.last())
        }
        _ => fail!("needs PROPERTY and one name"),
    };
    let (name, query) = (m.symbol(name), query.map_or(&b""[..], |query| query.text));
    if !matches!(query, b"" | b"SET") {
        let definition = m.common().definitions.get(&(scope.text, name)).copied();
        let docs = definition
            .map(|definition| if query == b"FULL_DOCS" { definition.full } else { definition.brief });
        match query {
            b"DEFINED" => m.set_bool(out, definition.is_some()),
            _ => m.assign(out, docs.filter(|docs| !docs.is_empty()).unwrap_or(Val::word("NOTFOUND"))),
        }
        return Ok(());
    }
    let value = match (scope.text, names) {
        (b"VARIABLE", []) => m.get(name),
        (b"TARGET", [target]) => target::get(m, *target, name)?,
        (b"DIRECTORY", [path]) if path.is_empty() => m.property(Owner::Directory(m.directory), name),
        _ => match owners(m, &scope, names)?[..] {
            [owner] => m.property(owner, name),
            _ => fail!("{scope} needs one name"),
        },
    };
    match query {
        b"SET" => m.set_bool(out, value.is_some()),
        _ => m.assign(out, value.unwrap_or(Val::UNSET)),
    }
    Ok(())
}

fn get_cmake_property<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let &[out, name, ..] = args else { fail!("needs a variable and a property") };
    let value = match m.symbol(name) {
        name @ (sym::VARIABLES | sym::MACROS) => m.property(Owner::Directory(m.directory), name),
        name => m.property(Owner::Global, name),
    };
    m.assign(out, value.unwrap_or(Val::word("NOTFOUND")));
    Ok(())
}

fn get_test_property<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let &[test, name, ref place @ .., out] = args else { fail!("needs a test, a property and a variable") };
    let (name, owner) = (m.symbol(name), owners(m, b"TEST", &[&[test], place].concat()).ok());
    let value = owner.and_then(|owners| m.property(*owners.first()?, name));
    m.assign(out, value.unwrap_or(Val::word("NOTFOUND")));
    Ok(())
}

fn define_property<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let options = Keywords::new(
        args,
        &["PROPERTY", "INHERITED", "BRIEF_DOCS", "FULL_DOCS", "INITIALIZE_FROM_VARIABLE"],
    );
    let scopes =
        ["GLOBAL", "DIRECTORY", "TARGET", "SOURCE", "TEST", "VARIABLE", "CACHED_VARIABLE", "FILE_SET"];
    let (scope, name) = match (options.leading, options.one("PROPERTY")) {
        ([scope], Some(name)) if scopes.iter().any(|known| scope.is(known)) => (scope.text, name),
        _ => fail!("needs a scope, PROPERTY and a name"),
    };
    let variable = options.one("INITIALIZE_FROM_VARIABLE");
    if variable.is_some_and(|variable| {
        scope != b"TARGET"
            || !variable.ends_with(&name)
            || !name.contains(&b'_')
            || variable.starts_with(b"CMAKE_")
            || variable.starts_with(b"_CMAKE_")
    }) {
        fail!(
            "INITIALIZE_FROM_VARIABLE needs a target property with a prefix, and a variable whose name ends in it"
        );
    }
    let docs = |keyword| Val::new(m.arena.join(&options.all(keyword).collect::<Vec<_>>(), b""));
    let (brief, full, inherited) = (docs("BRIEF_DOCS"), docs("FULL_DOCS"), options.has("INHERITED"));
    let definition =
        Definition { inherited, brief, full, initialize_from: variable.map(|variable| m.symbol(variable)) };
    let key = (scope, m.symbol(name));
    if !m.common().definitions.contains_key(&key) {
        m.common_mut().definitions.insert(key, definition);
    }
    Ok(())
}

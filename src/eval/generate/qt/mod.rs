//! AUTOMOC, AUTOUIC and AUTORCC. Like CMake, this adds their sources and helper targets to the
//! project before anything else is generated.

mod helpers;
mod tools;

use bstr::ByteSlice;

pub use self::helpers::Helpers;
use self::tools::{QtVersion, Tool};
use super::Generator;
use super::expression::Scope;
use crate::eval::commands::hash::digest;
use crate::eval::commands::properties::{Owner, Write};
use crate::eval::flow::Flow;
use crate::eval::machine::{Stop, fail, unmodelled};
use crate::eval::project::{DirectoryId, Target, TargetIndex};
use crate::eval::symbols::sym;
use crate::eval::value::Val;
use crate::eval::{lexical, path};
use crate::model::is_on;

/// A `.qrc` file among the sources of a target.
#[derive(Clone, Copy, PartialEq)]
pub struct Resource<'a> {
    target: TargetIndex,
    path: &'a [u8],
    is_generated: bool,
}

impl<'a> Generator<'_, 'a> {
    pub(super) fn uses_qt(&mut self) -> bool {
        let names = self.names;
        [names.AUTOMOC, names.AUTOUIC, names.AUTORCC].into_iter().any(|name| self.is_in_use(name))
    }

    /// Adds those of this configuration to `found`.
    pub(super) fn find_resources(&mut self, found: &mut Vec<Resource<'a>>) {
        self.read_platform();
        self.read_commands();
        self.name_generated_files();
        let skips = ["SKIP_AUTOGEN", "SKIP_AUTORCC"].map(|name| self.m.symbol(name));
        for target in self.targets_where(Self::compiles) {
            if !self.flag(target, self.names.AUTORCC) {
                continue;
            }
            let directory = self.target(target).directory;
            for path in self.sources(target).iter().map(|source| source.path) {
                let is_set =
                    |name| self.source_property(directory, path, name).is_some_and(|flag| is_on(&flag));
                if !lexical::split_extension(path, true).1.eq_ignore_ascii_case(b".qrc")
                    || skips.into_iter().any(is_set)
                {
                    continue;
                }
                let is_generated =
                    self.commands.generates(directory, path) || self.m.project.generated.contains_key(path);
                let resource = Resource { target, path, is_generated };
                if !found.contains(&resource) {
                    found.push(resource);
                }
            }
        }
    }

    /// Changes the project, so this generator is of no use afterwards.
    pub(super) fn add_qt_steps(&mut self, resources: &[Resource<'a>], configurations: &[Val<'a>]) {
        self.add_global_helpers();
        for target in self.targets_where(Self::compiles) {
            let own: Vec<_> =
                resources.iter().filter(|resource| resource.target == target).copied().collect();
            if let Err(stop) = self.add_steps_of(target, &own, configurations) {
                return self.settle(stop, self.target(target).site, Flow::NONE);
            }
        }
    }

    fn add_steps_of(
        &mut self,
        target: TargetIndex,
        resources: &[Resource<'a>],
        configurations: &[Val<'a>],
    ) -> Result<(), Stop> {
        let wanted = [self.names.AUTOMOC, self.names.AUTOUIC, self.names.AUTORCC];
        let [moc, uic, rcc] = wanted.map(|name| self.flag(target, name));
        if !(moc || uic || rcc) {
            return Ok(());
        }
        let version = self.qt_version(target);
        let mut program =
            |is_wanted, tool| if is_wanted { self.qt_program(target, tool, version) } else { Ok(None) };
        let (moc, uic, rcc) = (program(moc, Tool::Moc)?, program(uic, Tool::Uic)?, program(rcc, Tool::Rcc)?);
        if moc.or(uic).or(rcc).is_none() {
            return Ok(());
        }
        let folder = self.autogen_directory(target)?;
        if moc.is_some() {
            self.check_moc_settings(target)?;
            let stem = [folder, b"/mocs_compilation"].concat();
            // Older releases have made their unity batches by now.
            let stands_alone = !self.m.version.at_least(3, 28);
            self.add_generated_source(
                target,
                &stem,
                self.multi_config.then_some(configurations),
                stands_alone,
            )?;
        }
        if moc.or(uic).is_some() {
            self.add_autogen_helpers(target, version)?;
        }
        let Some(rcc) = rcc else { return Ok(()) };
        for resource in resources {
            let stem =
                |resource: &Resource<'a>| lexical::split_extension(path::file_name(resource.path), true).0;
            let checksum = self.path_checksum(self.target(target).directory, resource.path);
            if !resource.is_generated {
                self.list_resources(target, rcc, resource.path)?;
            }
            let output = [folder, b"/", &checksum, b"/qrc_", stem(resource)].concat();
            let each = self.compiles_resources_by_configuration(target, version)?;
            self.add_generated_source(target, &output, each.then_some(configurations), true)?;
            let is_unique = resources.iter().filter(|other| stem(other) == stem(resource)).count() == 1;
            let name =
                if is_unique { stem(resource).to_vec() } else { [stem(resource), b"_", &checksum].concat() };
            self.add_resource_helper(*resource, &name)?;
        }
        Ok(())
    }

    fn autogen_directory(&mut self, target: TargetIndex) -> Result<&'a [u8], Stop> {
        let Target { name, directory, .. } = *self.target(target);
        if self.m.version.at_least(4, 2)
            && self
                .variable(0, &[b"CMAKE_AUTOGEN_INTERMEDIATE_DIR_STRATEGY"])
                .is_some_and(|way| way != b"FULL")
        {
            unmodelled!("short names for the directories of AUTOMOC are not modelled");
        }
        let folder = match self
            .property_named(target, &[b"AUTOGEN_BUILD_DIR"])
            .filter(|given| !given.is_empty())
        {
            Some(given) => self.m.arena.copy(&path::unix_slashes(given)),
            None => {
                self.m.arena.concat(&[self.m.project.directories[directory].binary, b"/", name, b"_autogen"])
            }
        };
        if !path::is_absolute(folder)
            || folder.contains_str("$<")
            || !self.shared.helpers.folders.insert(folder)
        {
            unmodelled!("an AUTOGEN_BUILD_DIR that is relative, shared or an expression is not modelled");
        }
        Ok(folder)
    }

    fn check_moc_settings(&mut self, target: TargetIndex) -> Result<(), Stop> {
        let Target { directory, site, .. } = *self.target(target);
        let filters = self.property_named(target, &[b"AUTOMOC_DEPEND_FILTERS"]).unwrap_or_default();
        if self.items(filters).len() % 2 == 1 {
            fail!("AUTOMOC_DEPEND_FILTERS of {} must hold pairs", self.quoted_name(target));
        }
        let includes = self.property_named(target, &[b"AUTOMOC_INCLUDE_DIRECTORIES"]);
        if let Some(includes) = includes.filter(|_| self.m.version.at_least(4, 1)) {
            let list = self.expand(Val::new(includes), Scope::free(directory, None), site).0;
            if let Some(relative) = self.items(list).into_iter().find(|folder| !path::is_absolute(folder)) {
                fail!("AUTOMOC_INCLUDE_DIRECTORIES has the relative path \"{}\"", relative.as_bstr());
            }
        }
        Ok(())
    }

    fn compiles_resources_by_configuration(
        &mut self,
        target: TargetIndex,
        version: QtVersion,
    ) -> Result<bool, Stop> {
        let asked = self.property_named(target, &[b"AUTOGEN_BETTER_GRAPH_MULTI_CONFIG"]);
        let applies =
            self.multi_config && self.m.version.at_least(3, 29) && asked.map_or(version >= (6, 8), is_on);
        if applies && !self.m.version.at_least(4, 4) {
            unmodelled!("AUTOGEN_BETTER_GRAPH_MULTI_CONFIG is not modelled for resources before CMake 4.4");
        }
        Ok(applies)
    }

    /// Adds `<stem>.cpp`, or `<stem>_<configuration>.cpp` for each of `configurations`.
    fn add_generated_source(
        &mut self,
        target: TargetIndex,
        stem: &[u8],
        configurations: Option<&[Val<'a>]>,
        stands_alone: bool,
    ) -> Result<(), Stop> {
        let (arena, directory) = (self.m.arena, self.target(target).directory);
        let skip_unity = self.m.symbol("SKIP_UNITY_BUILD_INCLUSION");
        self.move_to(target);
        for configuration in configurations.unwrap_or(&[Val::EMPTY]) {
            let glue: &[u8] = if configuration.is_empty() { b"" } else { b"_" };
            let file = arena.keep(path::collapse(b"/", arena.concat(&[stem, glue, configuration, b".cpp"])));
            for flag in [sym::GENERATED].into_iter().chain(stands_alone.then_some(skip_unity)) {
                self.m.write_property(
                    Owner::Source(directory, file),
                    flag,
                    Write::Replace,
                    Val::word("1"),
                )?;
            }
            let item = match configuration.is_empty() {
                true => file,
                false => arena.concat(&[b"$<$<CONFIG:", configuration, b">:", file, b">"]),
            };
            self.m.write_property(Owner::Target(target), sym::SOURCES, Write::AppendItems, Val::new(item))?;
        }
        Ok(())
    }

    /// Ten base-32 digits that stand for a file's directory, wherever the project lies.
    fn path_checksum(&mut self, directory: DirectoryId, file: &[u8]) -> Vec<u8> {
        let (top, here) = (&self.m.project.directories[0], &self.m.project.directories[directory]);
        let bases = [
            ("CurrentSource", here.source),
            ("CurrentBinary", here.binary),
            ("ProjectSource", top.source),
            ("ProjectBinary", top.binary),
        ];
        let file = self.m.world.real_path(file);
        let mut bases = bases.into_iter().map(|(seed, base)| (seed, self.m.world.real_path(base)));
        let (seed, base) =
            bases.find(|(_, base)| path::is_within(&file, base)).unwrap_or(("FileSystemRoot", b"/".to_vec()));
        let below = path::parent(&file)[base.len()..].trim_start_with(|c| c == '/');
        let hash = digest(b"SHA256", &[seed.as_bytes(), below].concat()).unwrap_or_default();
        let bits = hash.iter().take(8).fold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
        (0..10)
            .map(|digit| b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[(bits >> (59 - 5 * digit)) as usize & 31])
            .collect()
    }

    /// Makes what the machine does next count as the work of the command that made a target.
    fn move_to(&mut self, target: TargetIndex) {
        let place = self.m.outermost_call(self.target(target).site);
        (self.m.place, self.m.flow) = (place.unwrap_or(self.m.place), Flow::NONE);
    }
}

//! `CMakePresets.json` and `CMakeUserPresets.json`, in schema versions 1 to 12.

mod export;
mod files;
mod json;
mod macros;
mod schema;

use std::path::Path;

use anyhow::Result;
use serde_json::Value as Json;

pub use export::{export, portable};
use files::{Definition, Files};
use macros::{Scope, Stop};

use super::tidy_paths;
use crate::model::{BuildSettings, Change, Edit, EntryType, Environment, Preset, Value};
use crate::sys;

pub const SHARED_FILE: &str = "CMakePresets.json";
pub const USER_FILE: &str = "CMakeUserPresets.json";

pub struct CmakePresets(Files);

impl CmakePresets {
    /// A source directory without these files has no presets.
    pub fn load(source_dir: &Path) -> Result<Self> {
        Files::load(source_dir).map(Self)
    }

    /// The configure presets and then the build presets that can be used here, each with its file.
    pub fn usable(&self) -> Vec<(&str, &Path)> {
        let builds = self.0.build.iter().filter(|build| self.configure_preset(&build.name).is_none());
        let usable = self.0.configure.iter().chain(builds).filter(|definition| {
            // A broken one is listed, so that its fault can be seen.
            definition.fields["hidden"] != true
                && !matches!(self.is_enabled(definition), Ok(false) | Err(Stop::Vendor))
        });
        usable.map(|definition| (&*definition.name, &*self.0.files[definition.file].document.path)).collect()
    }

    /// The configure preset with this name, or else the build preset together with its configure preset.
    pub fn resolve(&self, name: &str) -> Result<Option<Preset>> {
        let build = self.0.build.iter().find(|build| build.name == name && build.fields["hidden"] != true);
        let named = self.configure_preset(name).or(build);
        let Some(named) = named.or_else(|| self.0.configure.iter().find(|hidden| hidden.name == name)) else {
            return Ok(None);
        };
        let wanted = named.fields["configurePreset"].as_str().unwrap_or(name);
        let configure = self.0.configure.iter().find(|it| it.name == wanted).ok_or_else(|| {
            self.error(named, Stop::Invalid(format!("there is no configure preset `{wanted}`")))
        })?;
        let mut preset = self.configured(configure).map_err(|stop| self.error(configure, stop))?;
        let is_wanted =
            |build: &&Definition| std::ptr::eq(*build, named) || self.is_enabled(build).unwrap_or(false);
        if let Some(build) = build.filter(|build| build.fields["configurePreset"] == wanted).filter(is_wanted)
        {
            preset.build = self.build_settings(build, configure).map_err(|stop| self.error(build, stop))?;
        }
        let description =
            ["displayName", "description"].into_iter().find_map(|key| named.fields[key].as_str());
        Ok(Some(Preset {
            names: vec![name.into()],
            description: description.unwrap_or_default().into(),
            ..preset
        }))
    }

    fn configure_preset(&self, name: &str) -> Option<&Definition> {
        self.0
            .configure
            .iter()
            .find(|definition| definition.name == name && definition.fields["hidden"] != true)
    }

    fn error(&self, definition: &Definition, stop: Stop) -> anyhow::Error {
        let message = format!("the preset `{}` cannot be used: {stop}", definition.name);
        self.0.files[definition.file].document.error(&definition.span, message)
    }

    fn scope<'a>(&'a self, definition: &Definition, fields: &'a Json) -> Scope<'a> {
        let file = &self.0.files[definition.file];
        Scope::new(&self.0.source_dir, &file.document.path, file.version).of_preset(fields)
    }

    fn is_enabled(&self, definition: &Definition) -> Result<bool, Stop> {
        if definition.fields.to_string().contains("$vendor{") {
            return Err(Stop::Vendor);
        }
        let scope = self.scope(definition, &definition.fields);
        definition.fields.get("condition").map_or(Ok(true), |condition| scope.holds(condition))
    }

    fn ensure_usable(&self, definition: &Definition) -> Result<(), Stop> {
        match (definition.fields["hidden"] == true, self.is_enabled(definition)?) {
            (true, _) => Err(Stop::Invalid("it is hidden".into())),
            (_, false) => Err(Stop::Invalid("its condition is false here".into())),
            _ => Ok(()),
        }
    }

    fn configured(&self, definition: &Definition) -> Result<Preset, Stop> {
        self.ensure_usable(definition)?;
        let (fields, scope) = (&definition.fields, self.scope(definition, &definition.fields));
        let text = |key: &str| fields[key].as_str().filter(|text| !text.is_empty());
        let expanded = |key: &str| text(key).map(|text| scope.expand(text)).transpose();
        let in_source = |path: String| sys::normalize(&self.0.source_dir.join(path.replace('\\', "/")));

        let mut edits = Vec::new();
        for (name, variable) in fields["cacheVariables"].as_object().into_iter().flatten() {
            let named = variable["type"].as_str().filter(|ty| !ty.is_empty());
            let ty = named.map(|ty| EntryType::from_name(ty.as_bytes()).unwrap_or(EntryType::String));
            let ty = ty.or(variable.is_boolean().then_some(EntryType::Bool));
            match variable.get("value").unwrap_or(variable) {
                Json::String(text) => edits.push(set(name, ty, &scope.expand(text)?)),
                Json::Bool(on) => edits.push(set(name, ty, if *on { "TRUE" } else { "FALSE" })),
                _ => {}
            }
        }
        let prefix = expanded("installDir")?.map(|path| in_source(path).to_string_lossy().into_owned());
        let setting =
            |key: &str| fields[key]["value"].as_str().filter(|_| fields[key]["strategy"] != "external");
        for (name, ty, value) in [
            ("CMAKE_INSTALL_PREFIX", EntryType::Path, prefix.as_deref()),
            ("CMAKE_TOOLCHAIN_FILE", EntryType::Filepath, expanded("toolchainFile")?.as_deref()),
            ("CMAKE_GENERATOR_PLATFORM", EntryType::Internal, setting("architecture")),
            ("CMAKE_GENERATOR_TOOLSET", EntryType::Internal, setting("toolset")),
        ] {
            if let Some(value) = value.filter(|value| !value.is_empty()) {
                edits.retain(|edit| edit.name != name);
                edits.push(set(name, Some(ty), value));
            }
        }
        Ok(Preset {
            generator: text("generator").map(str::to_owned),
            build_dir: expanded("binaryDir")?.map(in_source),
            edits,
            environment: environment(fields, &scope)?,
            warning_flags: warning_flags(fields),
            ..Preset::default()
        })
    }

    fn build_settings(&self, build: &Definition, configure: &Definition) -> Result<BuildSettings, Stop> {
        self.ensure_usable(build)?;
        let mut fields = build.fields.clone();
        fields["generator"] = configure.fields["generator"].clone();
        let inherits = fields["inheritConfigureEnvironment"] != false;
        let mut unset = Environment::new();
        for (name, value) in configure.fields["environment"].as_object().into_iter().flatten() {
            if !inherits {
                unset.insert(name.clone(), std::env::var_os(name).map(|value| value.as_os_str().into()));
            } else if fields["environment"].get(name).is_none() {
                fields["environment"][name] = value.clone();
            }
        }
        let scope = self.scope(build, &fields);
        let all =
            |key: &str| schema::texts(&fields[key]).map(|text| scope.expand(text)).collect::<Result<_, _>>();
        Ok(BuildSettings {
            targets: all("targets")?,
            jobs: fields["jobs"].as_u64().and_then(|jobs| jobs.try_into().ok()).filter(|jobs| *jobs > 0),
            configuration: fields["configuration"].as_str().map(str::to_owned),
            environment: unset.into_iter().chain(environment(&fields, &scope)?).collect(),
            clean_first: fields["cleanFirst"] == true,
            verbose: fields["verbose"] == true,
            tool_options: all("nativeToolOptions")?,
        })
    }
}

fn set(name: &str, ty: Option<EntryType>, text: &str) -> Edit {
    let value = if ty.is_some_and(EntryType::is_path) { tidy_paths(text.as_bytes()) } else { text.into() };
    Edit { name: name.into(), change: Change::Set { ty, value } }
}

/// A null only blocks an inherited value: CMake leaves the variable as it finds it.
fn environment(fields: &Json, scope: &Scope) -> Result<Environment, Stop> {
    let variables = fields["environment"].as_object().into_iter().flatten();
    let texts = variables.filter_map(|(name, text)| Some((name, text.as_str()?)));
    texts.map(|(name, text)| Ok((name.clone(), Some(Value::from(scope.variable(name, text)?))))).collect()
}

fn warning_flags(fields: &Json) -> Vec<String> {
    // A category comes before those that are part of it.
    let categories = [
        ("dev", "dev"),
        ("author", "author"),
        ("deprecated", "deprecated"),
        ("experimental", "experimental"),
        ("installAbsoluteDestination", "install-absolute-destination"),
        ("policy", "policy"),
    ];
    let flags = |(key, flag): (&str, &str)| {
        [("warnings", ""), ("errors", "error=")].map(|(table, kind)| {
            fields[table][key].as_bool().map(|on| format!("-W{}{kind}{flag}", if on { "" } else { "no-" }))
        })
    };
    let uninitialized = (fields["warnings"]["uninitialized"] == true).then(|| "--warn-uninitialized".into());
    categories.into_iter().flat_map(flags).flatten().chain(uninitialized).collect()
}

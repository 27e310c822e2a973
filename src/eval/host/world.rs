//! All that one evaluation sees and changes outside itself.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::{Files, Host, Inputs, Probe};
use crate::model::{Request, Value};

/// The files (through `Deref`), the environment and the probes of one evaluation.
pub struct World<'h> {
    host: &'h Host,
    files: Files<'h>,
    /// By the request and by the project.
    changed_variables: BTreeMap<Value, Option<Value>>,
    read_variables: BTreeMap<Value, Option<Value>>,
    pending: Vec<Probe>,
}

impl<'h> World<'h> {
    pub(super) fn new(host: &'h Host, request: &Request) -> Self {
        let mut files = Files::new(&host.disk);
        files.make_directory(&Value::from(request.build_dir.as_path()));
        let changed_variables =
            request.environment.iter().map(|(name, value)| (name[..].into(), value.clone())).collect();
        Self { host, files, changed_variables, read_variables: BTreeMap::new(), pending: Vec::new() }
    }

    pub fn env(&mut self, name: &[u8]) -> Option<Arc<[u8]>> {
        let name = Value::from(name);
        let value = self.changed_variables.get(&name).unwrap_or_else(|| {
            self.read_variables
                .entry(name)
                .or_insert_with_key(|name| self.host.environment.get(name).cloned())
        });
        value.as_deref().map(Arc::from)
    }

    pub fn set_env(&mut self, name: &[u8], value: Option<&[u8]>) {
        self.changed_variables.insert(name.into(), value.map(Value::from));
    }

    /// What was read, and the probes that have no answer yet.
    pub fn finish(self) -> (Inputs, Vec<Probe>) {
        (Inputs::new(self.files.into_readings(), self.read_variables), self.pending)
    }
}

impl<'h> Deref for World<'h> {
    type Target = Files<'h>;

    fn deref(&self) -> &Files<'h> {
        &self.files
    }
}

impl DerefMut for World<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.files
    }
}

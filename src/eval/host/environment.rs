//! The environment variables of one evaluation, over those of the process.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::{Environment, Value};

type Whole = BTreeMap<Value, Value>;

#[derive(Clone, Default)]
pub struct Variables {
    /// By the request and by the project.
    changed: BTreeMap<Value, Option<Value>>,
    /// Those of the process that were asked for.
    pub read: BTreeMap<Value, Option<Value>>,
    /// Once a probe has needed it, and until it changes.
    whole: Option<Arc<Whole>>,
    pub was_handed_over: bool,
    trail: Vec<Access>,
    pub is_watched: bool,
}

/// What a directory that is being recorded does with a variable.
#[derive(Clone)]
pub enum Access {
    Read(Value, Option<Value>),
    Write(Value, Option<Value>),
    /// It hands all of them to a probe.
    Whole(Arc<Whole>),
}

impl Variables {
    pub fn new(changes: &Environment) -> Self {
        let changed = changes.iter().map(|(name, value)| (name[..].into(), value.clone())).collect();
        Self { changed, ..Self::default() }
    }

    pub fn get(&mut self, name: &[u8], process: &Whole) -> Option<Value> {
        let name = Value::from(name);
        let value = (self.changed.get(&name))
            .unwrap_or_else(|| self.read.entry(name.clone()).or_insert_with(|| process.get(&name).cloned()))
            .clone();
        self.trail.extend(self.is_watched.then(|| Access::Read(name, value.clone())));
        value
    }

    pub fn set(&mut self, name: Value, value: Option<Value>) {
        self.trail.extend(self.is_watched.then(|| Access::Write(name.clone(), value.clone())));
        if self.changed.get(&name) != Some(&value) {
            self.changed.insert(name, value);
            self.whole = None;
        }
    }

    pub fn whole(&mut self, process: &Whole) -> Arc<Whole> {
        let merge = || {
            let mut whole = process.clone();
            self.changed.iter().for_each(|(name, value)| change(&mut whole, name, value));
            Arc::new(whole)
        };
        let whole = Arc::clone(self.whole.get_or_insert_with(merge));
        self.trail.extend(self.is_watched.then(|| Access::Whole(Arc::clone(&whole))));
        self.was_handed_over = true;
        whole
    }

    pub fn mark_trail(&self) -> usize {
        self.trail.len()
    }

    pub fn take_trail(&mut self) -> Vec<Access> {
        std::mem::take(&mut self.trail)
    }

    /// The variables after the same accesses, if those would all see the same.
    pub fn after(&self, stretch: &[Access], process: &Whole) -> Option<Self> {
        let mut tried = self.clone();
        let is_same = stretch.iter().all(|access| match access {
            Access::Read(name, value) => tried.get(name, process) == *value,
            Access::Whole(whole) => tried.whole(process) == *whole,
            Access::Write(name, value) => {
                tried.set(name.clone(), value.clone());
                true
            }
        });
        is_same.then_some(tried)
    }
}

pub fn change(environment: &mut Whole, name: &Value, value: &Option<Value>) {
    match value {
        Some(value) => environment.insert(name.clone(), value.clone()),
        None => environment.remove(name),
    };
}

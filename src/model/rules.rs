//! Constraints that the CMake code does not state.

use std::collections::BTreeMap;
use std::fmt;

use super::{Location, Value};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    pub choices: BTreeMap<String, AllowedValues>,
    pub constraints: Vec<Constraint>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AllowedValues {
    pub values: Vec<Value>,
    /// The option takes any number of them.
    pub list: bool,
    pub at: Location,
}

/// While all of `when` hold, all of `then` must. Without `then` it is a conflict: they must not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    pub when: Vec<Requirement>,
    pub then: Option<Vec<Requirement>>,
    pub reason: Option<String>,
    pub at: Location,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    pub option: String,
    pub wanted: Wanted,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wanted {
    Truth(bool),
    /// The value, or an item of it, is one of these.
    AnyOf(Vec<Value>),
}

impl Wanted {
    pub fn is_met_by(&self, value: &Value) -> bool {
        match self {
            Self::Truth(on) => value.is_true() == *on,
            Self::AnyOf(values) => values.contains(value) || value.items().any(|item| values.contains(&item)),
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.wanted {
            Wanted::Truth(on) => write!(f, "{}={}", self.option, Value::from_bool(*on)),
            Wanted::AnyOf(values) => {
                let values: Vec<_> = values.iter().map(Value::to_string).collect();
                write!(f, "{}={}", self.option, values.join(" or "))
            }
        }
    }
}

//! Which kind of value an option takes, and which values.

use serde::Serialize;

use super::words::{as_name, distinct, identifiers, prefix, same_value, words};
use super::{Context, help, pattern};
use crate::model::{Entry, EntryType, Trace, Use, UseKind, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Bool,
    Choice,
    List,
    Path,
    File,
    Text,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Choice => "choice",
            Self::List => "list",
            Self::Path => "path",
            Self::File => "file",
            Self::Text => "text",
        }
    }
}

pub struct Domain {
    pub kind: Kind,
    /// For a list, without the wildcard.
    pub choices: Vec<Value>,
    /// The alternatives that the code tests for.
    pub tested: Vec<Value>,
    /// The values that STRINGS or the help text name.
    pub described: Vec<Value>,
    /// The word that stands for a whole list, as `all` does.
    pub wildcard: Option<Value>,
}

const BUILD_TYPES: [&str; 4] = ["Debug", "Release", "RelWithDebInfo", "MinSizeRel"];

impl Domain {
    /// The kind and the choices alone. Most options are switches, of which that is quickly told.
    pub fn in_brief(cx: Context, name: &str) -> (Kind, Vec<Value>) {
        if is_plain_switch(cx.entry(name), cx.project.rules.choices.contains_key(name)) {
            return (Kind::Bool, Vec::new());
        }
        let Self { kind, choices, .. } = Self::of(cx, name);
        (kind, choices)
    }

    pub fn of(cx: Context, name: &str) -> Self {
        let entry = cx.entry(name);
        let ty = entry.map(|entry| entry.ty).unwrap_or_default();
        let rule = cx.project.rules.choices.get(name);
        let strings = entry.and_then(|entry| entry.strings.as_ref());
        let plain = |kind| Self { kind, choices: vec![], tested: vec![], described: vec![], wildcard: None };
        match ty {
            _ if rule.is_some() => {}
            EntryType::Path => return plain(Kind::Path),
            EntryType::Filepath => return plain(Kind::File),
            _ if cx.traces(name).any(|trace| trace.dependent.is_some()) => return plain(Kind::Bool),
            _ => {}
        }
        let uses = || cx.traces(name).flat_map(|trace| &trace.uses);
        let help = entry.map(|entry| entry.help.to_string()).unwrap_or_default();
        // CMake's own modules compare its variables with all sorts of things.
        let cmakes = name.starts_with("CMAKE_");
        let tested = if cmakes { Vec::new() } else { tested(cx, name) };
        if is_plain_switch(entry, rule.is_some()) {
            return Self { tested, ..plain(Kind::Bool) };
        }
        let described: Vec<Value> = match strings {
            Some(strings) => strings.items().collect(),
            None if name == "CMAKE_BUILD_TYPE" => BUILD_TYPES.map(Value::from).into(),
            None => help::choices(&help).into_iter().map(Value::from).collect(),
        };
        let several = |value: Option<&Value>| value.is_some_and(|value| value.items().nth(1).is_some());
        let own = |used: &Use| is_own_text(cx, name, &used.subject);
        let is_list = rule.map(|rule| rule.list).unwrap_or_else(|| {
            help::says_list(&help)
                || several(cx.value(name))
                || several(cx.default(name))
                || (cmakes && name.ends_with("_PATH"))
                || (!cmakes
                    && uses().any(|used| match used.kind {
                        UseKind::StandsFor(_) => true,
                        UseKind::Iterated | UseKind::Contains(_) => own(used),
                        _ => false,
                    }))
        });
        let wildcard = is_list.then(|| wildcard(cx, name, &tested, &help)).flatten();
        let mut choices = match rule {
            Some(rule) => rule.values.clone(),
            None => offered(cx, name, &tested, &described, is_list),
        };
        choices.retain(|choice| Some(choice) != wildcard.as_ref());
        let takes_a_path = || {
            let is_path = cx.value(name).is_some_and(|value| value.starts_with(b"/"));
            ty == EntryType::String
                && (is_path || identifiers(&help).any(|word| word.eq_ignore_ascii_case("path")))
        };
        let kind = match () {
            _ if is_list => Kind::List,
            _ if rule.is_some() || (strings.is_some() && !choices.is_empty()) => Kind::Choice,
            // Words such as `auto` and `none` may stand beside any path.
            _ if described.is_empty() && takes_a_path() => Kind::Text,
            _ if choices.len() > 1 && choices.iter().any(|choice| choice.as_bool().is_none()) => Kind::Choice,
            _ if ty == EntryType::String => Kind::Text,
            _ => undeclared_kind(cx, name),
        };
        Self { kind, choices, tested, described, wildcard }
    }
}

fn is_plain_switch(entry: Option<&Entry>, has_rule: bool) -> bool {
    !has_rule && entry.is_some_and(|entry| entry.ty == EntryType::Bool && entry.strings.is_none())
}

/// The kind of a variable that has no type, going by its name and by what is done with it.
fn undeclared_kind(cx: Context, name: &str) -> Kind {
    let mut uses = cx.traces(name).flat_map(|trace| &trace.uses).peekable();
    const VERBS: [&str; 11] =
        ["ENABLE", "DISABLE", "USE", "WITH", "NO", "SKIP", "BUILD", "FORCE", "INCLUDE", "IS", "HAS"];
    let switch = words(name).any(|word| VERBS[..6].contains(&word));
    // A list or a number that is not set is only ever tested for truth as well, so the name must agree.
    let is_bool = match cx.value(name) {
        Some(value) => value.as_bool().is_some(),
        None => words(name).any(|word| VERBS.contains(&word)),
    };
    match words(name).next_back() {
        Some("DIR" | "ROOT" | "PATH" | "PREFIX" | "DIRECTORY") if !switch => Kind::Path,
        Some("FILE" | "EXECUTABLE") if !switch => Kind::File,
        _ if is_bool && uses.peek().is_some() && uses.all(|used| used.kind == UseKind::Truth) => Kind::Bool,
        _ => Kind::Text,
    }
}

/// Whether a text is the option's value or an item of it, rather than something made from it.
pub fn is_own_text(cx: Context, name: &str, text: &Value) -> bool {
    let before = cx.baseline.and_then(|baseline| baseline.outcome.cache.get(name)).map(|entry| &entry.value);
    let overrides =
        cx.traces(name).flat_map(|trace| &trace.overrides).filter_map(|found| found.value.as_ref());
    let mut values = cx.value(name).into_iter().chain(before).chain(overrides).peekable();
    let same = |value: &Value| value.len() == text.len() && as_name(value) == as_name(text);
    match values.peek() {
        None => text.is_empty(),
        Some(_) => {
            text.is_empty() || values.any(|value| same(value) || value.items().any(|item| same(&item)))
        }
    }
}

/// The lists that an option's items are looked up in, or that its wildcard stands for.
fn whole_lists(cx: Context, name: &str) -> Vec<Value> {
    let lists = cx.traces(name).flat_map(|trace| &trace.uses).filter_map(|used| match &used.kind {
        UseKind::StandsFor(list) => Some(list),
        UseKind::Among(list) if is_own_text(cx, name, &used.subject) => Some(list),
        _ => None,
    });
    distinct(lists.flat_map(Value::items).filter(is_plain))
}

fn is_plain(word: &Value) -> bool {
    !word.is_empty() && !word.iter().any(|c| b";/ $".contains(c))
}

fn tested(cx: Context, name: &str) -> Vec<Value> {
    let uses = || cx.traces(name).flat_map(|trace| &trace.uses);
    let single = uses().flat_map(|used| match &used.kind {
        UseKind::StandsFor(_) => vec![used.subject.clone()],
        UseKind::Equals(word) | UseKind::Contains(word) if is_own_text(cx, name, &used.subject) => {
            vec![word.clone()]
        }
        UseKind::Matches { pattern, .. } if is_own_text(cx, name, &used.subject) => {
            pattern::alternatives(&pattern.to_string()).into_iter().flatten().map(Value::from).collect()
        }
        _ => Vec::new(),
    });
    distinct(whole_lists(cx, name).into_iter().chain(single.filter(is_plain)))
}

fn wildcard(cx: Context, name: &str, tested: &[Value], help: &str) -> Option<Value> {
    let all = tested.iter().find(|word| word.eq_ignore_ascii_case(b"all")).cloned();
    let mut uses = cx.traces(name).flat_map(|trace| &trace.uses);
    let expanded =
        || uses.find(|used| matches!(used.kind, UseKind::StandsFor(_))).map(|used| used.subject.clone());
    let said = || (help.contains("\"all\"") || help.contains("'all'")).then(|| "all".into());
    all.or_else(expanded).or_else(said)
}

/// The choices to show: each once, in the spelling that people are told of where that works too.
fn offered(cx: Context, name: &str, tested: &[Value], described: &[Value], is_list: bool) -> Vec<Value> {
    let borrowed = match (tested, described) {
        ([word], []) => from_sibling(cx, name, word),
        _ => Vec::new(),
    };
    // Beside the whole list of items, a word that is merely let through is no choice.
    let whole = if is_list { whole_lists(cx, name) } else { Vec::new() };
    let tested = if whole.is_empty() { tested } else { &whole };
    let may_be_switch = cx.default(name).is_none_or(|default| default.as_bool().is_some());
    let is_alias = |word: &&Value| {
        !described.is_empty()
            && (word.iter().all(u8::is_ascii_digit) || (word.as_bool().is_some() && !may_be_switch))
    };
    let has_several = described.len().max(borrowed.len()).max(tested.len()) > 1;
    let is_switch = |value: &Value| value.as_bool().is_some();
    let default = cx.default(name).into_iter().flat_map(Value::items);
    let default = default.filter(|it| is_plain(it) && (has_several || (is_switch(it) && !tested.is_empty())));
    let mut choices: Vec<Value> = Vec::new();
    for choice in described
        .iter()
        .chain(&borrowed)
        .chain(tested.iter().filter(|word| !is_alias(word)))
        .cloned()
        .chain(default)
    {
        if !choices.iter().any(|known| known.eq_ignore_ascii_case(&choice) || same_value(known, &choice)) {
            choices.push(choice);
        }
    }
    let truth = |trace: &Trace| trace.uses.iter().any(|used| used.kind == UseKind::Truth);
    let has_switch = choices.iter().any(|choice| choice.as_bool().is_some());
    if !is_list && has_switch && choices.len() > 1 && cx.traces(name).any(truth) {
        let missing = [true, false].into_iter().filter(|on| choices.iter().all(|c| c.as_bool() != Some(*on)));
        choices.extend(missing.map(Value::from_bool).collect::<Vec<_>>());
    }
    choices
}

/// An `if`/`else` names only one of its two words. An option of the same pattern may name both.
fn from_sibling(cx: Context, name: &str, word: &Value) -> Vec<Value> {
    let last = words(name).next_back().filter(|last| matches!(*last, "MODE" | "PROVIDER"));
    let (Some(provenance), Some(start), Some(last)) = (cx.provenance(), prefix(name, 1), last) else {
        return Vec::new();
    };
    let alike = provenance.starting_with(start).filter(|(sibling, _)| sibling.ends_with(last)).take(32);
    let mut choices = alike.map(|(sibling, _)| tested(cx, sibling));
    choices.find(|choices| choices.len() == 2 && choices.contains(word)).unwrap_or_default()
}

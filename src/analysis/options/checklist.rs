//! A list option, or a family of booleans, as items to tick.

use anyhow::bail;

use super::domain::{Domain, Kind};
use super::families::{Family, families};
use super::words::{as_name, listed};
use super::{Context, Evaluate};
use crate::model::text::nearest;
use crate::model::{Answer, Cancelled, Edit, ItemEdit, Override, UseKind, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checklist {
    /// The list option, or the start that a family's names share.
    pub name: String,
    /// The choices in their order, then the items that are not among them.
    pub items: Vec<Item>,
    pub all: Option<All>,
    /// The ticked items in the list's order. `None` for a family.
    order: Option<Vec<Value>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub label: Value,
    pub checked: bool,
    /// Whether `all` is known to include it here; in a family, whether it is on by default.
    pub in_all: bool,
    /// Whether it is one of the choices, as opposed to a free entry.
    pub known: bool,
    /// In a family, the boolean that it stands for.
    pub option: Option<String>,
}

/// A list's wildcard, or a family's `*_DEFAULTS` switch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct All {
    /// The wildcard, or the name of the switch.
    pub word: Value,
    pub selected: bool,
    /// What it stands for here. `None` if only [`expand_all`] can tell.
    pub items: Option<Vec<Value>>,
}

/// The checklist of a list option, of a family, or of the family that a boolean belongs to.
pub fn checklist(cx: Context, name: &str) -> Option<Checklist> {
    let domain = Domain::of(cx, name);
    if domain.kind == Kind::List {
        return Some(of_list(cx, name, domain));
    }
    let start = name.trim_end_matches(['*', '_']);
    let has_it = |family: &Family| family.members.contains(&name) || family.switch == Some(name);
    let (start, family) =
        families(cx).into_iter().find(|(other, family)| *other == start || has_it(family))?;
    Some(of_family(cx, start, &family))
}

fn of_list(cx: Context, name: &str, domain: Domain) -> Checklist {
    let value = cx.value(name).or(cx.default(name)).cloned().unwrap_or_default();
    let all = domain.wildcard.map(|word| All {
        selected: word == value,
        items: cx.answer.into_iter().chain(cx.baseline).find_map(|answer| expansion(answer, name, &word)),
        word,
    });
    let in_all = all.as_ref().and_then(|all| all.items.clone()).unwrap_or_default();
    let order =
        if all.as_ref().is_some_and(|all| all.selected) { in_all.clone() } else { value.items().collect() };
    let item = |label: &Value, known| Item {
        label: label.clone(),
        checked: order.iter().any(|item| item.eq_ignore_ascii_case(label)),
        in_all: in_all.contains(label),
        known,
        option: None,
    };
    let mut items: Vec<_> = domain.choices.iter().map(|choice| item(choice, true)).collect();
    for label in in_all.iter().chain(&order) {
        if !items.iter().any(|item| item.label.eq_ignore_ascii_case(label)) {
            items.push(item(label, in_all.contains(label)));
        }
    }
    Checklist { name: name.to_owned(), items, all, order: Some(order) }
}

fn of_family(cx: Context, start: &str, family: &Family) -> Checklist {
    let item = |option: &&str| Item {
        label: option[start.len()..].trim_start_matches('_').into(),
        checked: cx.value(option).or(cx.effective(option)).is_some_and(Value::is_true),
        in_all: cx.default(option).is_some_and(Value::is_true),
        known: true,
        option: Some(option.to_string()),
    };
    let items: Vec<_> = family.members.iter().map(item).collect();
    let all = family.switch.map(|switch| All {
        word: switch.into(),
        selected: cx.value(switch).is_some_and(Value::is_true),
        items: Some(items.iter().filter(|item| item.in_all).map(|item| item.label.clone()).collect()),
    });
    Checklist { name: start.to_owned(), items, all, order: None }
}

/// What the code made of the wildcard, in an answer where the list has it as its value.
fn expansion(answer: &Answer, name: &str, word: &Value) -> Option<Vec<Value>> {
    let trace = answer.provenance.as_ref()?.variables.get(name)?;
    let tests = trace.uses.iter().filter(|used| {
        used.subject.eq_ignore_ascii_case(word)
            && matches!(&used.kind, UseKind::Equals(other) if other.eq_ignore_ascii_case(word))
    });
    let places: Vec<_> = tests.map(|used| &used.at).collect();
    // What is appended after the branch, whatever the value was, is no part of the wildcard.
    let in_branch = |found: &&Override| found.cause.guard.conditions().any(|it| places.contains(&&it.at));
    match trace.overrides.iter().rfind(in_branch) {
        Some(found) => Some(found.value.as_ref()?.items().collect()),
        None if places.is_empty() => None,
        None => trace.uses.iter().find_map(|used| match &used.kind {
            UseKind::StandsFor(list) if used.subject == *word => Some(list.items().collect()),
            _ => None,
        }),
    }
}

/// What a list's wildcard would stand for, evaluating the list with it if need be.
pub fn expand_all(cx: Context, name: &str, evaluate: &mut Evaluate) -> Result<Option<Vec<Value>>, Cancelled> {
    let Some(all) = checklist(cx, name).and_then(|checklist| checklist.all) else { return Ok(None) };
    if all.items.is_some() {
        return Ok(all.items);
    }
    Ok(expansion(&evaluate(&[Edit::set(name, all.word.clone())])?, name, &all.word))
}

impl Checklist {
    /// The edits that tick or untick an item. For a list it may be a free entry.
    pub fn set(&self, item: &Value, present: bool) -> Vec<Edit> {
        let Some(order) = &self.order else {
            let option = self.find(item).and_then(|item| item.option.as_ref());
            return option.map(|option| Edit::set(option, Value::from_bool(present))).into_iter().collect();
        };
        if self.all.as_ref().is_some_and(|all| all.word == *item) {
            return self.set_all(present);
        }
        let mut order = order.clone();
        match order.iter().any(|other| self.same_item(other, item)) {
            had if had == present => return Vec::new(),
            _ if self.is_opaque() => return Vec::new(),
            true => order.retain(|other| !self.same_item(other, item)),
            false => order.push(item.clone()),
        }
        vec![Edit::set(&self.name, Value::from_items(order))]
    }

    /// The edits that select the wildcard or everything, or nothing. A family's members follow its switch.
    pub fn set_all(&self, on: bool) -> Vec<Edit> {
        let options = self.items.iter().filter_map(|item| item.option.as_ref());
        match (&self.order, &self.all) {
            (Some(_), _) if !on => vec![Edit::set(&self.name, "")],
            (Some(_), Some(all)) => vec![Edit::set(&self.name, all.word.clone())],
            (Some(_), None) => {
                vec![Edit::set(&self.name, Value::from_items(self.items.iter().map(|it| &it.label)))]
            }
            (None, Some(all)) => {
                let switch = Edit::set(all.word.to_string(), Value::from_bool(on));
                std::iter::once(switch).chain(options.map(Edit::reset)).collect()
            }
            (None, None) => options.map(|option| Edit::set(option, Value::from_bool(on))).collect(),
        }
    }

    /// The edits that move a ticked item one place toward the start or the end of a list.
    pub fn shift(&self, item: &Value, up: bool) -> Vec<Edit> {
        let mut order = self.order.clone().unwrap_or_default();
        let from = order.iter().position(|other| self.same_item(other, item));
        let to = from.and_then(|from| from.checked_add_signed(if up { -1 } else { 1 }));
        let Some((from, to)) = from.zip(to.filter(|to| *to < order.len())) else { return Vec::new() };
        order.swap(from, to);
        vec![Edit::set(&self.name, Value::from_items(order))]
    }

    /// The ticked items of a list, in the order that it holds them.
    pub fn order(&self) -> &[Value] {
        self.order.as_deref().unwrap_or_default()
    }

    /// Whether the wildcard is selected and its items are not known, so that none can be changed.
    pub fn is_opaque(&self) -> bool {
        self.order.is_some() && self.all.as_ref().is_some_and(|all| all.selected && all.items.is_none())
    }

    fn find(&self, label: &Value) -> Option<&Item> {
        self.items.iter().find(|item| as_name(&item.label) == as_name(label))
    }

    /// Choices match in any letter case; free entries such as paths do not.
    fn same_item(&self, a: &Value, b: &Value) -> bool {
        a == b || (a.eq_ignore_ascii_case(b) && self.find(a).is_some_and(|item| item.known))
    }
}

/// Turns `--add` and `--remove` into edits, each seeing those before it.
pub fn item_edits(cx: Context, changes: &[ItemEdit]) -> anyhow::Result<Vec<Edit>> {
    let mut request = cx.request.clone();
    let mut edits: Vec<Edit> = Vec::new();
    for (change, item) in
        changes.iter().flat_map(|change| change.item.items().map(move |item| (change, item)))
    {
        let (cx, name) = (Context { request: &request, ..cx }, &change.list);
        let is_bool = Domain::of(cx, name).kind == Kind::Bool;
        if is_bool {
            bail!("{name} is a boolean, not a list");
        }
        let list = checklist(cx, name).unwrap_or_else(|| of_list(cx, name, Domain::of(cx, name)));
        let is_wildcard = list.all.as_ref().is_some_and(|all| all.word == item);
        if list.is_opaque() && !is_wildcard {
            bail!("cannot tell what the value of {name} stands for; set the whole list with -D{name}=...");
        }
        let labels: Vec<_> = list.items.iter().map(|item| item.label.to_string()).collect();
        // Removing what is not there would hide a typo, since no finding can see it afterwards.
        let must_be_known = list.order.is_none() || (!change.present && list.items.iter().any(|it| it.known));
        if must_be_known && !is_wildcard && list.find(&item).is_none() {
            match nearest(&item.to_string(), labels.iter().map(String::as_str)) {
                Some(meant) => bail!("{name} has no item `{item}`; did you mean `{meant}`?"),
                None => bail!("{name} has no item `{item}`; it has {}", listed(&labels, 30)),
            }
        }
        for edit in list.set(&item, change.present) {
            edit.apply_to(&mut request.cache);
            edits.retain(|earlier| earlier.name != edit.name);
            edits.push(edit);
        }
    }
    Ok(edits)
}

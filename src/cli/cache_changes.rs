//! How `write` and `apply` change the cache file, as text and as JSON.

use serde_json::{Value as Json, json};

use super::output::{ADDED, CHANGED, DIM, Painter, REMOVED};
use crate::model::Entry;
use crate::model::text::count;
use crate::session::{CacheChange, Plan};

const WIDTH: usize = 100;

/// The edits that a user would recognise: neither bookkeeping, nor what is only derived again.
fn edits(plan: &Plan) -> impl Iterator<Item = &CacheChange> {
    plan.changes.iter().filter(|change| {
        let is_shown = change.before.iter().chain(&change.after).any(Entry::is_shown);
        plan.rederived.binary_search(&change.name).is_err()
            && (is_shown || plan.edit(&change.name).is_some() || plan.choices.choice(&change.name).is_some())
    })
}

pub fn render(plan: &Plan) -> String {
    let painter = Painter::stdout();
    let shown = |entry: &Entry| if entry.value.is_empty() { "\"\"".into() } else { entry.value.to_string() };
    let mut text = String::new();
    for CacheChange { name, before, after } in edits(plan) {
        let (style, line) = match (before, after) {
            (_, None) => (REMOVED, format!("- {name}")),
            (None, Some(after)) => (ADDED, format!("+ {name} = {}", shown(after))),
            (Some(before), Some(after)) if before.value == after.value => {
                (CHANGED, format!("~ {name}: {} -> {}", before.ty, after.ty))
            }
            (Some(before), Some(after)) => {
                (CHANGED, format!("~ {name}: {} -> {}", shown(before), shown(after)))
            }
        };
        text += &(painter.paint(style, line) + "\n");
    }
    if let Some(reason) = &plan.fresh {
        text += &format!(
            "Starting over, because {}. Your settings are kept.\n",
            painter.paint(Default::default(), reason)
        );
    }
    let is_shown = |change: &&CacheChange| change.before.as_ref().is_some_and(Entry::is_shown);
    let rederived = plan.changes.iter().filter(|change| plan.rederived.binary_search(&change.name).is_ok());
    let mut names: Vec<_> = rederived.filter(is_shown).map(|change| change.name.clone()).collect();
    let hidden = plan.rederived.len() - names.len();
    if hidden > 0 {
        names.push(format!("{} of checks and bookkeeping", count(hidden, "entry")));
    }
    let mut line = String::from("Derived again:");
    for (index, name) in names.iter().enumerate() {
        if line.len() + name.len() + 2 > WIDTH {
            text += &(painter.paint(DIM, std::mem::replace(&mut line, " ".into())) + "\n");
        }
        line += &format!(" {name}{}", if index + 1 < names.len() { "," } else { "" });
    }
    if !names.is_empty() {
        text += &(painter.paint(DIM, line) + "\n");
    }
    text
}

pub fn to_json(plan: &Plan) -> Json {
    let value = |entry: &Option<Entry>| entry.as_ref().map(|entry| entry.value.to_string());
    let change = |change: &CacheChange| json!({ "name": change.name, "before": value(&change.before), "after": value(&change.after) });
    json!({ "changes": edits(plan).map(change).collect::<Vec<_>>(), "fresh": plan.fresh, "rederived": plan.rederived })
}

//! Who each entry comes from, once CMake has run.

use crate::model::{Cache, Choices, Environment, Origin, Request};
use crate::session::directory::CACHEFILE_DIR;
use crate::session::plan::{is_identity, is_respelling, source_variable, variable};

/// The choices for `after`, which CMake made of the cache that `choices` describes.
pub(super) fn after_configure(choices: &Choices, request: &Request, after: &Cache) -> Choices {
    let mut choices = choices.clone();
    let has_presets = !choices.presets.names.is_empty();
    for name in choices.differences(after) {
        let (was, now) = (request.cache.get(&name), after.get(&name));
        let choice = choices.asked.get_mut(&name);
        let origin = match (choice, now) {
            // The full path still holds when the choice is replayed from another directory.
            (Some(choice), Some(now)) if is_respelling(&choice.value, &now.value) => {
                choice.value = now.value.clone();
                choice.layer.origin()
            }
            _ if was.is_none() && comes_from_shell(&name, &request.environment) => Origin::Inherited,
            _ if has_presets && !is_identity(&name) && name != CACHEFILE_DIR => {
                choices.displace(&name, was);
                choices.choice(&name).map_or(Origin::Project, |choice| choice.layer.origin())
            }
            _ => choices.origin(&name),
        };
        choices.record(&name, now, origin);
    }
    for (name, recorded) in &mut choices.entries {
        recorded.ty = after.get(name).map_or(recorded.ty, |entry| entry.ty);
    }
    choices
}

/// Whether CMake took a new entry from a variable that the user's shell has now and may lack later.
fn comes_from_shell(name: &str, presets: &Environment) -> bool {
    source_variable(name)
        .is_some_and(|source| !presets.contains_key(&source) && variable(&source, presets).is_some())
}

//! Working changes that another program made to the cache into the recorded choices.

use crate::model::{Cache, Choices, Origin};
use crate::session::plan::{is_respelling, list_names};

/// The other program's values stand, as inherited ones. Returns a notice if settings changed.
pub fn absorb(choices: &mut Choices, cache: &Cache) -> Option<String> {
    let mut changed = Vec::new();
    for name in choices.differences(cache) {
        let (now, was) = (cache.get(&name), choices.entries.get(&name).cloned());
        let choice = was.as_ref().and_then(|_| choices.choice(&name));
        if let (Some(choice), Some(now)) = (choice, now)
            && (choice.value == now.value || is_respelling(&choice.value, &now.value))
        {
            choices.record(&name, Some(now), choice.layer.origin());
            continue;
        }
        match choice {
            Some(choice) => changed.push(format!("{name} (chosen as `{}`)", choice.value)),
            None if was.is_some() && now.is_some_and(|entry| entry.is_shown()) => changed.push(name.clone()),
            None => {}
        }
        // It may be a plain `ninja` carrying out a preset that was only written. A switch decides.
        if !choices.presets.names.is_empty() {
            choices.displace(&name, was.as_ref().map(|was| was.to_entry()).as_ref());
        }
        if was.is_some() {
            choices.asked.remove(&name);
        }
        choices.record(&name, now, Origin::Inherited);
    }
    (!changed.is_empty()).then(|| {
        format!("another program changed the cache, and its values are kept: {}", list_names(&changed))
    })
}

//! The options that the benchmarks edit.

use cmtune::model::{Cache, EntryType};

/// The project's boolean options, in an order that the seed decides.
pub fn shuffled(cache: &Cache, seed: u64) -> Vec<String> {
    let is_switch = |name: &&String| cache[*name].ty == EntryType::Bool && !name.starts_with("CMAKE_");
    let mut switches: Vec<_> = cache.keys().filter(is_switch).cloned().collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut switches);
    switches
}

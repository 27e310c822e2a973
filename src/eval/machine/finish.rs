//! Turns the machine's final state into an answer.

use std::collections::BTreeMap;
use std::sync::Arc;

use bstr::ByteSlice;

use super::{Machine, Mode};
use crate::model::{Answer, Cache, Entry, Graph, Outcome, Source, Unknown, Value, Verdict};

impl Machine<'_> {
    pub fn answer(&mut self, graph: Option<Graph>) -> Answer {
        if self.mode == Mode::Project {
            self.internal("CMAKE_NUMBER_OF_MAKEFILES", self.project.directories.len().to_string().as_bytes());
        }
        let (cache, shadowed) = self.final_cache();
        let unknowns = self.unknowns();
        let result = match self.report.failed {
            Some(true) => Verdict::Fails,
            None if unknowns.is_empty() => Verdict::Ok,
            _ => Verdict::Unknown,
        };
        let provenance = Some(Arc::new(self.provenance()));
        let messages = Some(std::mem::take(&mut self.report.messages));
        let (shadowed, graph) = (Some(shadowed), graph.map(Arc::new));
        let outcome =
            Outcome { source: Source::Predicted, result, unknowns, messages, cache, shadowed, graph };
        Answer { outcome: Arc::new(outcome), provenance }
    }

    fn final_cache(&mut self) -> (Cache, BTreeMap<String, Value>) {
        let (mut cache, mut shadowed) = (Vec::new(), BTreeMap::new());
        for position in 0..self.cache.len() {
            let entry = self.cache[position];
            let Some(value) = entry.value.if_set() else { continue };
            let name = self.memory.symbols.string(entry.name);
            if entry.is_shown() {
                self.taint(value.flow);
                self.taint(self.normal_doubt(entry.name));
            }
            if let Some(normal) = self.normal(entry.name) {
                shadowed.insert(name.clone(), normal.text.into());
            }
            let (ty, advanced, help) = (entry.ty, entry.advanced, entry.help.into());
            let strings = entry.strings.map(|list| as_saved(&list).into());
            cache.push((name, Entry { ty, value: as_saved(&value).into(), help, advanced, strings }));
        }
        (cache.into_iter().collect(), shadowed)
    }

    fn unknowns(&self) -> Vec<Unknown> {
        let mut seen = rustc_hash::FxHashSet::default();
        let reasons =
            self.flows.reasons(&self.report.tainted).into_iter().map(|id| &self.report.reasons[id as usize]);
        reasons.filter(|unknown| seen.insert((&unknown.reason, &unknown.at))).cloned().collect()
    }
}

/// What is left of a value once the cache file has been written and read again.
fn as_saved(value: &[u8]) -> &[u8] {
    let line = &value[..value.find_byte(b'\n').unwrap_or(value.len())];
    match line.trim_end_with(|c| c == '\r') {
        [b'\'', inner @ .., b'\''] => inner,
        line => line,
    }
}

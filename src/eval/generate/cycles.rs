//! Cycles in the order of the build, which only static libraries may form.

use super::components::Edges;
use super::{Generator, Usage};
use crate::eval::flow::Flow;
use crate::eval::project::TargetIndex;
use crate::model::{TargetKind, is_on};

/// How many of a cycle's targets a message names.
const NAMED: usize = 12;

impl Generator<'_, '_> {
    pub(super) fn check_cycles(&mut self) {
        // A target waits for the whole closure of its links. To keep that linear, each target has
        // two nodes: one for building it, and one, `count` further on, for linking it.
        let count = self.facts.len();
        let edges = Edges::new(2 * count, |node, heads| match node.checked_sub(count) {
            None => {
                let links = self.links(node);
                heads.extend(links.targets(Usage::Link).map(|linked| linked + count));
                heads.extend(links.objects.iter().map(|(owner, _)| *owner));
                heads.extend(self.sources(node).iter().filter_map(|source| source.object_of));
                heads.extend(self.facts[node].order.iter().map(|(needed, _)| *needed));
                heads.extend(self.awaited_links(node));
            }
            Some(target) => {
                let interface = self.interface(target, target);
                heads.push(target);
                heads.extend(interface.targets(Usage::Link).map(|linked| linked + count));
                heads.extend(interface.objects.iter().map(|(owner, _)| *owner));
            }
        });
        let cycles = self.cycles(&edges);
        if cycles.is_empty() {
            return;
        }
        let forbidden = self.m.symbol("GLOBAL_DEPENDS_NO_CYCLES");
        let forbidden = is_on(&self.m.project.global.raw(forbidden));
        let is_static = |&target: &TargetIndex| self.target(target).kind == TargetKind::StaticLibrary;
        if let Some(cycle) = cycles.iter().find(|cycle| forbidden || !cycle.iter().all(is_static)) {
            let rule =
                if forbidden { "GLOBAL_DEPENDS_NO_CYCLES forbids that" } else { "only static libraries may" };
            return self.report_cycle(cycle, rule);
        }
        let strict = Edges::new(count, |target, heads| {
            heads.extend(self.facts[target].order.iter().map(|(needed, _)| *needed))
        });
        if let Some(cycle) = self.cycles(&strict).first() {
            self.report_cycle(cycle, "dependencies other than links may not");
        }
    }

    fn cycles(&self, edges: &Edges) -> Vec<Vec<TargetIndex>> {
        let mut cycles = Vec::new();
        edges.components(|members| {
            let built =
                members.iter().copied().filter(|&node| node < self.facts.len() && self.is_built(node));
            if members.len() > 1 && built.clone().count() > 1 {
                cycles.push(built.collect());
            }
        });
        cycles
    }

    fn report_cycle(&mut self, cycle: &[TargetIndex], rule: &str) {
        let named = cycle
            .iter()
            .take(NAMED)
            .map(|&target| format!("{} ({})", self.quoted_name(target), self.target(target).kind.label()));
        let more = (cycle.len() > NAMED).then(|| format!("{} more", cycle.len() - NAMED));
        let text = format!(
            "These targets depend on each other in a cycle, and {rule}: {}",
            named.chain(more).collect::<Vec<_>>().join(", ")
        );
        let site = self.target(cycle[0]).site;
        if cycle.iter().any(|&target| self.interface(target, target).by_head) {
            return self.unknown(site, "a possible cycle goes through links that depend on their user");
        }
        self.error(site, Flow::NONE, text);
    }
}

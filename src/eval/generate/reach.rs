//! What a target gets from the libraries that it links indirectly.
//!
//! Walking each target's closure would be quadratic. Few targets have any one usage requirement,
//! so each target gets the short list of those that it reaches, shared with its dependants.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::components::Edges;
use super::{Generator, Usage};
use crate::eval::flow::Flow;
use crate::eval::machine::Site;
use crate::eval::project::TargetIndex;
use crate::eval::symbols::Sym;

/// Something that a target can pass on to those that link it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Interest {
    Property(Sym),
    /// Object files among its links.
    Objects,
    /// Links with `$<LINK_LIBRARY>` or `$<LINK_GROUP>`.
    Features,
    /// Links that depend on the head.
    Conditions,
}

impl From<Sym> for Interest {
    fn from(property: Sym) -> Self {
        Self::Property(property)
    }
}

/// For each target, the providers that linking it reaches. `None` if there are none anywhere.
type Summary = Option<Rc<[Rc<[TargetIndex]>]>>;

#[derive(Default)]
pub struct Summaries {
    /// `None` while link interfaces are still being read.
    by_interest: Option<FxHashMap<(Usage, Interest), Summary>>,
    /// Errors in link interfaces: the owner, the place, and the error's flow and text.
    pub broken_interfaces: Vec<(TargetIndex, Site, Flow, String)>,
}

impl Summaries {
    pub fn enable(&mut self) {
        self.by_interest = Some(FxHashMap::default());
    }
}

impl<'a> Generator<'_, 'a> {
    /// `starts` and all that their interfaces lead to, each once, a target before what it passes on.
    pub(super) fn walk(
        &mut self,
        mut starts: Vec<TargetIndex>,
        head: TargetIndex,
        usage: Usage,
    ) -> Vec<TargetIndex> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        starts.reverse();
        while let Some(target) = starts.pop() {
            if seen.insert(target) {
                found.push(target);
                starts.extend(self.interface(target, head).targets(usage).rev());
            }
        }
        self.m.toil(found.len());
        found
    }

    /// The targets that `head` links, directly or not, and that have something of interest.
    pub(super) fn providers(
        &mut self,
        head: TargetIndex,
        usage: Usage,
        interest: impl Into<Interest>,
    ) -> Vec<TargetIndex> {
        let interest = interest.into();
        if matches!(interest, Interest::Property(name) if !self.is_in_use(name)) {
            return Vec::new();
        }
        if self.reach.by_interest.is_some() {
            let Some(summary) = self.summary(usage, interest) else { return Vec::new() };
            let lists: Vec<_> = self.links(head).targets(usage).map(|target| &summary[target]).collect();
            let found = merged(&[], &lists);
            if !found.iter().any(|&target| self.depends_on_head(target)) {
                return found.to_vec();
            }
        }
        let starts = self.linked_targets(head, usage);
        let mut found = self.walk(starts, head, usage);
        found.retain(|&target| self.provides(target, interest));
        found
    }

    /// Each target that any of `heads` links, directly or not, with one head that does. A target
    /// that only some heads reach through their own conditions is there once for each of them.
    pub(super) fn used_by(&mut self, heads: &[TargetIndex], usage: Usage) -> Vec<(TargetIndex, TargetIndex)> {
        let starts = heads.iter().map(|&head| (head, self.linked_targets(head, usage))).collect();
        self.used_through(starts, usage)
    }

    /// The same, from some of each head's direct links.
    pub(super) fn used_through(
        &mut self,
        starts: Vec<(TargetIndex, Vec<TargetIndex>)>,
        usage: Usage,
    ) -> Vec<(TargetIndex, TargetIndex)> {
        let (mut used, mut seen) = (Vec::new(), vec![false; self.facts.len()]);
        let conditional = self.summary(usage, Interest::Conditions);
        for (head, mut pending) in starts {
            if conditional
                .as_ref()
                .is_some_and(|summary| pending.iter().any(|&target| !summary[target].is_empty()))
            {
                for target in self.walk(std::mem::take(&mut pending), head, usage) {
                    if !std::mem::replace(&mut seen[target], true) || self.depends_on_head(target) {
                        used.push((target, head));
                    }
                }
            }
            while let Some(target) = pending.pop() {
                if !std::mem::replace(&mut seen[target], true) {
                    used.push((target, head));
                    pending.extend(self.interface(target, head).targets(usage));
                }
            }
        }
        used
    }

    fn depends_on_head(&mut self, target: TargetIndex) -> bool {
        self.interface(target, target).by_head
    }

    fn provides(&mut self, target: TargetIndex, interest: Interest) -> bool {
        match interest {
            Interest::Objects => !self.interface(target, target).objects.is_empty(),
            Interest::Features => self.interface(target, target).has_features(),
            Interest::Conditions => self.depends_on_head(target),
            Interest::Property(name) => self.property(target, name).is_some_and(|value| !value.is_empty()),
        }
    }

    fn summary(&mut self, usage: Usage, interest: Interest) -> Summary {
        if let Some(known) = self.reach.by_interest.as_ref().and_then(|known| known.get(&(usage, interest))) {
            return known.clone();
        }
        let provides: Vec<_> = self.targets().map(|target| self.provides(target, interest)).collect();
        let summary = provides.contains(&true).then(|| {
            // What lies behind a conditional interface differs by head, so it is listed too, for users to notice.
            let listed: Vec<_> =
                self.targets().map(|target| provides[target] || self.depends_on_head(target)).collect();
            let edges = Edges::new(listed.len(), |target, heads| {
                heads.extend(self.interface(target, target).targets(usage))
            });
            let mut lists: Vec<Rc<[TargetIndex]>> = vec![Rc::default(); listed.len()];
            edges.components(|members| {
                let own: Vec<_> = members.iter().copied().filter(|&member| listed[member]).collect();
                let below: Vec<_> =
                    members.iter().flat_map(|&member| edges.from(member)).map(|&next| &lists[next]).collect();
                let list = merged(&own, &below);
                members.iter().for_each(|&member| lists[member] = list.clone());
            });
            Rc::from(lists)
        });
        if let Some(known) = &mut self.reach.by_interest {
            known.insert((usage, interest), Option::clone(&summary));
        }
        summary
    }
}

/// The union of lists, in order. It is one of them if that holds all.
fn merged(own: &[TargetIndex], lists: &[&Rc<[TargetIndex]>]) -> Rc<[TargetIndex]> {
    let Some(&longest) = lists.iter().max_by_key(|list| list.len()) else { return own.into() };
    if own.is_empty() && lists.iter().all(|list| list.is_empty() || Rc::ptr_eq(list, longest)) {
        return longest.clone();
    }
    let (mut seen, mut seen_lists) = (FxHashSet::default(), FxHashSet::default());
    let distinct = lists.iter().filter(|list| seen_lists.insert(list.as_ptr())).flat_map(|list| list.iter());
    let union: Vec<_> = own.iter().chain(distinct).copied().filter(|&target| seen.insert(target)).collect();
    if union.len() == longest.len() { longest.clone() } else { union.into() }
}

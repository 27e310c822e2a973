//! Policies: which exist in each CMake, and which are NEW at each point.

use std::ops::Range;

use super::{Machine, Step, fail};
use crate::eval::value::Val;
use crate::model::{EntryType, Version};

/// The newest release whose behaviour is modelled.
pub const NEWEST_KNOWN: Version = Version(4, 5, u32::MAX);

/// Each release that added policies, with the number after its last one.
#[rustfmt::skip]
const RELEASES: &[(u32, u32, u32, u16)] = &[
    (2, 6, 0, 8), (2, 6, 1, 9), (2, 6, 2, 10), (2, 6, 3, 12), (2, 8, 0, 15), (2, 8, 1, 16), (2, 8, 3, 17),
    (2, 8, 4, 18), (2, 8, 9, 19), (2, 8, 11, 21), (2, 8, 12, 24), (3, 0, 0, 51), (3, 1, 0, 55), (3, 2, 0, 57),
    (3, 3, 0, 64), (3, 4, 0, 66), (3, 7, 0, 67), (3, 8, 0, 68), (3, 9, 0, 70), (3, 10, 0, 72), (3, 11, 0, 73),
    (3, 12, 0, 76), (3, 13, 0, 82), (3, 14, 0, 89), (3, 15, 0, 95), (3, 16, 0, 98), (3, 17, 0, 103),
    (3, 18, 0, 109), (3, 19, 0, 115), (3, 20, 0, 121), (3, 21, 0, 127), (3, 22, 0, 129), (3, 23, 0, 130),
    (3, 24, 0, 140), (3, 25, 0, 143), (3, 26, 0, 144), (3, 27, 0, 152), (3, 28, 0, 156), (3, 29, 0, 162),
    (3, 30, 0, 171), (3, 31, 0, 181), (4, 0, 0, 186), (4, 1, 0, 198), (4, 2, 0, 205), (4, 3, 0, 211),
    (4, 4, 0, 220), (4, 5, 0, 227),
];

const COMPATIBILITY: &str = "CMAKE_BACKWARDS_COMPATIBILITY";

/// CMake 4 has no OLD behaviour for the policies before this one.
const FIRST_KEPT_IN_4: u16 = 66;

fn policy_count(version: Version) -> u16 {
    let known = RELEASES.iter().rfind(|(major, minor, patch, _)| Version(*major, *minor, *patch) <= version);
    known.map_or(0, |release| release.3)
}

/// The number in `CMP0077`, if that CMake has the policy.
pub fn policy_number(name: &[u8], version: Version) -> Option<u16> {
    let digits = name.strip_prefix(b"CMP").filter(|digits| digits.len() == 4)?;
    let number = digits
        .iter()
        .try_fold(0, |number, digit| Some(number * 10 + char::from(*digit).to_digit(10)? as u16));
    number.filter(|number| *number < policy_count(version))
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policies {
    new: [u64; 4],
    old: [u64; 4],
}

impl Policies {
    #[inline]
    pub fn is_new(&self, number: u16) -> bool {
        self.new[usize::from(number / 64)] >> (number % 64) & 1 != 0
    }

    /// Set to OLD, as opposed to not set, which behaves the same but may warn.
    pub fn is_old(&self, number: u16) -> bool {
        self.old[usize::from(number / 64)] >> (number % 64) & 1 != 0
    }

    fn set(&mut self, number: u16, new: bool) {
        let (word, bit) = (usize::from(number / 64), 1 << (number % 64));
        let (on, off) = if new { (&mut self.new, &mut self.old) } else { (&mut self.old, &mut self.new) };
        on[word] |= bit;
        off[word] &= !bit;
    }

    /// These where they are NEW in `own`, and `inherited` elsewhere.
    pub fn over(mut self, inherited: &Self, own: &Self) -> Self {
        for (word, mask) in own.new.iter().enumerate() {
            self.new[word] = self.new[word] & mask | inherited.new[word] & !mask;
            self.old[word] = self.old[word] & mask | inherited.old[word] & !mask;
        }
        self
    }

    fn new_below(count: u16) -> Self {
        let mut policies = Self::default();
        (0..count).for_each(|number| policies.set(number, true));
        policies
    }
}

pub struct PolicyStack {
    current: Policies,
    /// The outer entries, each with whether the one above it passes changes down, as a call's does.
    outer: Vec<(Policies, bool)>,
    /// `cmake_policy(POP)` cannot go below this.
    floor: usize,
    /// How many entries lie outside the current directory's.
    directory_floor: usize,
    /// NEW for each policy that has been set in the directory's own entry.
    own: Policies,
}

impl PolicyStack {
    pub fn new(version: Version) -> Self {
        let current = Policies::new_below(if version.at_least(4, 0) { FIRST_KEPT_IN_4 } else { 0 });
        Self { current, outer: Vec::new(), floor: 0, directory_floor: 0, own: Policies::default() }
    }

    fn change(&mut self, numbers: Range<u16>, change: impl Fn(&mut Policies)) {
        if self.outer[self.directory_floor..].iter().all(|(_, weak)| *weak) {
            numbers.for_each(|number| self.own.set(number, true));
        }
        change(&mut self.current);
        self.outer.iter_mut().rev().take_while(|(_, weak)| *weak).for_each(|(policies, _)| change(policies));
    }
}

impl Machine<'_> {
    /// Whether the policy with this number is NEW.
    #[inline]
    pub fn policy(&self, number: u16) -> bool {
        self.policies.current.is_new(number)
    }

    pub fn policies(&self) -> Policies {
        self.policies.current
    }

    /// The policies of whoever included this file or called this command.
    pub fn outer_policies(&self) -> Policies {
        self.policies.outer.last().map_or(self.policies.current, |entry| entry.0)
    }

    pub fn set_policy(&mut self, number: u16, new: bool) -> Step {
        if !new && number < FIRST_KEPT_IN_4 && self.version.at_least(4, 0) {
            fail!("CMP{number:04} can no longer be set to OLD");
        }
        self.policies.change(number..number + 1, |policies| policies.set(number, new));
        if number == 1 {
            self.offer_compatibility_entry();
        }
        Ok(())
    }

    /// Sets every policy as `cmake_policy(VERSION)` does.
    pub fn set_policy_version(&mut self, version: Version) -> Step {
        let mut wanted = Policies::new_below(policy_count(version.min(self.version)));
        for number in policy_count(version)..policy_count(self.version) {
            let name = format!("CMAKE_POLICY_DEFAULT_CMP{number:04}");
            let known = self.find_symbol(name.as_bytes());
            match known.filter(|name| self.peek(*name).is_some()).map(|name| self.text(name).text) {
                None | Some(b"") => {}
                Some(default @ (b"NEW" | b"OLD")) => wanted.set(number, default == b"NEW"),
                Some(_) => fail!("{name} must be OLD, NEW or empty"),
            }
        }
        self.policies.change(0..policy_count(self.version), |policies| *policies = wanted);
        self.offer_compatibility_entry();
        Ok(())
    }

    /// Projects written for 2.4 chose their compatibility by a cache entry.
    fn offer_compatibility_entry(&mut self) {
        if !self.policy(1) {
            self.offer_entry(
                COMPATIBILITY,
                EntryType::String,
                "2.4",
                "The oldest CMake whose syntax is accepted.",
            );
        }
    }

    /// With that entry come the old places for all output.
    pub(super) fn offer_output_entries(&mut self) {
        if !self.version.at_least(4, 0) && self.has_entry(COMPATIBILITY) {
            self.offer_entry("LIBRARY_OUTPUT_PATH", EntryType::Path, "", "Where all libraries are built.");
            self.offer_entry("EXECUTABLE_OUTPUT_PATH", EntryType::Path, "", "Where all programs are built.");
        }
    }

    fn offer_entry(&mut self, name: &str, ty: EntryType, value: &'static str, help: &'static str) {
        if !self.has_entry(name) {
            self.store_entry(name, ty, Val::word(value), help.as_bytes());
        }
    }

    fn has_entry(&mut self, name: &str) -> bool {
        let name = self.symbol(name);
        self.entry(name).is_some_and(|entry| entry.value.if_set().is_some())
    }

    pub fn push_policies(&mut self) {
        self.policies.outer.push((self.policies.current, false));
    }

    pub fn pop_policies(&mut self) -> Step {
        if self.policies.outer.len() == self.policies.floor {
            fail!("POP has no matching PUSH");
        }
        self.policies.current = self.policies.outer.pop().map_or(self.policies.current, |entry| entry.0);
        Ok(())
    }

    /// Runs `work` with a policy entry of its own: for a call, the `recorded` ones.
    #[inline]
    pub(super) fn with_policies(
        &mut self,
        recorded: Option<&Policies>,
        work: impl FnOnce(&mut Self) -> Step,
    ) -> Step {
        let stack = &mut self.policies;
        stack.outer.push((stack.current, recorded.is_some()));
        if let Some(recorded) = recorded {
            stack.current = *recorded;
        }
        let result = self.with_balanced_policies(work);
        let stack = &mut self.policies;
        stack.current = stack.outer.pop().map_or(stack.current, |entry| entry.0);
        result
    }

    /// Runs `work`, which must pop just the entries that it pushes.
    #[inline]
    pub(super) fn with_balanced_policies(&mut self, work: impl FnOnce(&mut Self) -> Step) -> Step {
        let base = self.policies.outer.len();
        let floor = std::mem::replace(&mut self.policies.floor, base);
        let result = work(self);
        let stack = &mut self.policies;
        stack.floor = floor;
        if let Some(&(before, _)) = stack.outer.get(base) {
            stack.current = before;
            stack.outer.truncate(base);
            if result.is_ok() {
                fail!("cmake_policy(PUSH) has no matching POP");
            }
        }
        result
    }

    /// Runs the current directory, and keeps its policies as they stand at its end.
    pub(super) fn keeping_policies(&mut self, work: impl FnOnce(&mut Self) -> Step) -> Step {
        let stack = &mut self.policies;
        let outside = (stack.directory_floor, std::mem::take(&mut stack.own));
        stack.directory_floor = stack.outer.len();
        let result = work(self);
        let (stack, directory) = (&mut self.policies, &mut self.project.directories[self.directory]);
        (directory.policies, directory.own_policies) = (stack.current, stack.own);
        (stack.directory_floor, stack.own) = outside;
        result
    }

    /// From here on, a directory inherits from its parent as that stood at its own end.
    pub(super) fn inherit_final_policies(&mut self) {
        let directories = &mut self.project.directories;
        for id in 1..directories.len() {
            let inherited = directories[directories[id].parent.unwrap_or(0)].policies;
            let directory = &mut directories[id];
            directory.policies = directory.policies.over(&inherited, &directory.own_policies);
        }
    }
}

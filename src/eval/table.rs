//! Gives equal things the same number, in this evaluation and the next, so that one test compares them.

use std::hash::Hash;

use rustc_hash::FxHashMap;

pub struct Table<T> {
    items: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Copy + Eq + Hash> Table<T> {
    /// Numbers start at 1, which leaves 0 for none.
    #[inline]
    pub fn number(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() as u32
        })
    }

    #[inline]
    pub fn get(&self, number: u32) -> Option<T> {
        self.items.get((number as usize).wrapping_sub(1)).copied()
    }

    /// Roughly, in bytes.
    pub fn size(&self) -> usize {
        self.items.len() * 4 * size_of::<T>()
    }
}

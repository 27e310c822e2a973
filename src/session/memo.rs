//! Recent answers, by request, within a bound on memory.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::model::Request;

/// Roughly how many targets, messages and entries the remembered answers may hold together.
const CAPACITY: usize = 28_000;
/// The baseline, the staged answer and one what-if are kept whatever their size.
const ALWAYS_KEPT: usize = 3;

pub(super) struct Memo<T> {
    /// The most recently used last.
    items: VecDeque<Item<T>>,
}

struct Item<T> {
    request: Arc<Request>,
    value: T,
    weight: usize,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self { items: VecDeque::new() }
    }
}

impl<T: Clone> Memo<T> {
    pub fn get(&mut self, request: &Request) -> Option<T> {
        let index = self.items.iter().rposition(|item| *item.request == *request)?;
        let item = self.items.remove(index)?;
        let value = item.value.clone();
        self.items.push_back(item);
        Some(value)
    }

    /// Returns what it pushed out, which is slow to free.
    pub fn insert(&mut self, request: Arc<Request>, value: T, parts: usize) -> Vec<T> {
        // The floor also bounds the number of items, and with it the time of a look-up.
        let weight = (parts + request.cache.len()).max(CAPACITY / 64);
        self.items.retain(|item| item.request != request);
        self.items.push_back(Item { request, value, weight });
        let mut total: usize = self.items.iter().map(|item| item.weight).sum();
        let mut evicted = Vec::new();
        while total > CAPACITY && self.items.len() > ALWAYS_KEPT {
            let Some(oldest) = self.items.pop_front() else { break };
            total -= oldest.weight;
            evicted.push(oldest.value);
        }
        evicted
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.items.iter().map(|item| &item.value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(number: usize) -> Arc<Request> {
        Arc::new(Request { build_dir: number.to_string().into(), ..Request::default() })
    }

    #[test]
    fn the_least_recently_used_goes_first() {
        let mut memo = Memo::default();
        for number in 0..4 {
            assert!(memo.insert(request(number), number, CAPACITY / 4).is_empty());
        }
        assert_eq!(memo.get(&request(0)), Some(0));
        assert_eq!(memo.insert(request(4), 4, CAPACITY / 4), [1]);
        assert_eq!(memo.insert(request(5), 5, CAPACITY * 2), [2, 3]);
    }
}

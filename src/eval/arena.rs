//! The memory behind an evaluation's values, freed all at once.

use std::alloc::Layout;
use std::borrow::Cow;
use std::cell::RefCell;
use std::ptr::NonNull;

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::list::split_plain;
use super::value::{Tag, Val};
use crate::model::list_items;

/// Below this length, copying is cheaper than keeping room to grow.
pub const LONG_TEXT: usize = 512;

#[derive(Clone, Copy)]
pub struct Arena<'a> {
    bump: &'a Bump,
    /// Texts with room behind them, by the address at which they end.
    growing: &'a RefCell<FxHashMap<usize, Buffer>>,
}

struct Buffer {
    start: NonNull<u8>,
    length: usize,
    capacity: usize,
}

pub fn bytes_in_use(bump: &Bump) -> usize {
    bump.allocated_bytes() - bump.chunk_capacity()
}

impl<'a> Arena<'a> {
    /// Runs `work` with an arena whose values last until `bump` is reset.
    pub fn with<T>(bump: &'a Bump, work: impl FnOnce(Self) -> T) -> T {
        let growing = &*bump.alloc(RefCell::default());
        let result = work(Arena { bump, growing });
        // An arena drops nothing.
        growing.take();
        result
    }

    pub fn size(self) -> usize {
        bytes_in_use(self.bump)
    }

    #[inline]
    pub fn copy<T: Copy>(self, items: &[T]) -> &'a [T] {
        self.bump.alloc_slice_copy(items)
    }

    #[inline]
    pub fn one<T: Copy>(self, item: T) -> &'a T {
        self.bump.alloc(item)
    }

    #[inline]
    pub fn text(self, text: impl AsRef<[u8]>) -> Val<'a> {
        Val::new(self.copy(text.as_ref()))
    }

    #[inline]
    pub fn keep(self, text: Cow<'a, [u8]>) -> &'a [u8] {
        match text {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => self.copy(&text),
        }
    }

    pub fn collect<T: Copy>(self, items: impl ExactSizeIterator<Item = T>) -> &'a [T] {
        self.bump.alloc_slice_fill_iter(items)
    }

    /// A text of at most `capacity` bytes, built in place.
    pub fn build(self, capacity: usize, fill: impl FnOnce(&mut bumpalo::collections::Vec<u8>)) -> Val<'a> {
        let mut text = bumpalo::collections::Vec::with_capacity_in(capacity, self.bump);
        fill(&mut text);
        Val::new(text.into_bump_slice())
    }

    pub fn concat(self, parts: &[&[u8]]) -> &'a [u8] {
        self.join(parts, b"")
    }

    pub fn join<T: AsRef<[u8]>>(self, parts: &[T], glue: &[u8]) -> &'a [u8] {
        let length = parts.iter().map(|part| part.as_ref().len() + glue.len()).sum::<usize>();
        let joined = self.bump.alloc_slice_fill_copy(length.saturating_sub(glue.len()), 0);
        let mut end = 0;
        for (index, part) in parts.iter().enumerate() {
            let part = part.as_ref();
            if index > 0 {
                match glue {
                    [byte] => joined[end] = *byte,
                    _ => joined[end..end + glue.len()].copy_from_slice(glue),
                }
                end += glue.len();
            }
            joined[end..end + part.len()].copy_from_slice(part);
            end += part.len();
        }
        joined
    }

    /// Items as one list, without a flow.
    #[inline]
    pub fn list(self, items: &[Val<'a>]) -> Val<'a> {
        match items {
            [] => Val::EMPTY,
            [only] => Val { flow: Default::default(), ..*only },
            _ => Val::new(self.join(items, b";")),
        }
    }

    /// `head`, `glue` and `tail` in a row. Appending to the result again does not copy it, which
    /// keeps a list that is built item by item linear in time and memory.
    pub fn append(self, head: &'a [u8], glue: &[u8], tail: &[u8]) -> &'a [u8] {
        if head.len() < LONG_TEXT {
            return self.concat(&[head, glue, tail]);
        }
        let length = head.len() + glue.len() + tail.len();
        let mut growing = self.growing.borrow_mut();
        let room = growing.remove(&(head.as_ptr_range().end as usize));
        let room = room.filter(|buffer| buffer.length == head.len() && buffer.capacity > length);
        let mut buffer = room.unwrap_or_else(|| {
            let capacity = length + length / 4;
            let layout = Layout::array::<u8>(capacity).expect("values are limited in size");
            Buffer { start: self.bump.alloc_layout(layout), length: 0, capacity }
        });
        for part in [&head[buffer.length..], glue, tail] {
            // SAFETY: the parts end at `length`, within the capacity, and nothing refers to the
            // bytes past `buffer.length` yet.
            unsafe {
                buffer.start.add(buffer.length).as_ptr().copy_from_nonoverlapping(part.as_ptr(), part.len())
            };
            buffer.length += part.len();
        }
        // SAFETY: these bytes are written, never change again, and live as long as the arena.
        let text = unsafe { std::slice::from_raw_parts(buffer.start.as_ptr(), length) };
        growing.insert(text.as_ptr_range().end as usize, buffer);
        text
    }

    /// A list with more items at its end.
    pub fn append_items(self, list: Val<'a>, items: Val<'a>) -> Val<'a> {
        if list.is_empty() { items } else { Val::new(self.append(list.text, b";", items.text)) }
    }

    /// The items of a list, empty ones included.
    pub fn all_items(self, list: Val<'a>) -> impl Iterator<Item = Val<'a>> {
        list_items(list.text).map(move |item| match item {
            Cow::Borrowed(text) if text.len() == list.len() => list.quoted(false),
            item => list.with_text(self.keep(item)),
        })
    }

    /// The items of a list that are not empty.
    pub fn items(self, list: Val<'a>) -> impl Iterator<Item = Val<'a>> {
        self.all_items(list).filter(|item| !item.is_empty())
    }

    /// Adds the items that an unquoted argument stands for.
    #[inline]
    pub fn split_into(self, list: Val<'a>, out: &mut Vec<Val<'a>>) {
        if list.is_single_item() {
            out.push(list.quoted(false));
        } else if !list.is_empty() {
            self.split(list, false, out);
        }
    }

    /// Adds the items of a list to `out`.
    pub fn split(self, list: Val<'a>, keep_empty: bool, out: &mut Vec<Val<'a>>) {
        let item = |text| Val { text, flow: list.flow, tag: Tag::ITEM };
        if memchr::memchr(b';', list.text).is_none() {
            return out.extend(
                (!list.is_empty()).then(|| list.symbol().map_or(item(list.text), |_| list.quoted(false))),
            );
        }
        let before = out.len();
        let add = |text: &'a [u8]| {
            if !text.is_empty() {
                out.push(item(text));
            } else if keep_empty {
                out.push(list.with_text(b""));
            }
        };
        if !split_plain(list.text, add) {
            out.truncate(before);
            out.extend(self.all_items(list).filter(|item| keep_empty || !item.is_empty()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn appending_never_changes_an_earlier_text() {
        let mut random = fastrand::Rng::with_seed(7);
        Arena::with(&Bump::new(), |arena| {
            let mut texts = vec![(arena.copy(&[b'x'; LONG_TEXT]), vec![b'x'; LONG_TEXT])];
            for _ in 0..500 {
                let (head, expected) =
                    texts[random.usize(texts.len().saturating_sub(3)..texts.len())].clone();
                let (skip, tail) = (random.usize(..8) / 7, vec![random.u8(..); random.usize(..20)]);
                texts.push((
                    arena.append(&head[skip..], b";", &tail),
                    [&expected[skip..], b";", &tail].concat(),
                ));
            }
            assert!(texts.iter().all(|(text, expected)| text == expected));
        });
    }
}

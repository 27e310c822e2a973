//! Questions about a list that rarely need it split.

use memchr::{memchr_iter, memchr3};
use wide::u8x32;

use crate::model::list_items;

/// Whether each semicolon separates items, and each item is a slice of the list.
#[inline]
pub fn is_plain(list: &[u8]) -> bool {
    memchr3(b'\\', b'[', b']', list).is_none()
}

/// The 32 bytes from `start` on, with zeros past the end. Searching these directly beats `memchr`
/// where matches are as dense as a list's semicolons.
#[inline]
fn block(text: &[u8], start: usize) -> u8x32 {
    let rest = text.get(start..).unwrap_or_default();
    u8x32::from_array(rest.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 32];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    }))
}

#[inline]
fn equals(block: u8x32, byte: u8) -> u8x32 {
    block.simd_eq(u8x32::splat(byte))
}

/// The positions of the marked bytes.
#[inline]
fn marked(marks: u8x32) -> impl Iterator<Item = usize> {
    let mut bits = marks.to_bitmask();
    std::iter::from_fn(move || {
        let position = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(position)
    })
}

/// Visits each item, empty ones included. Gives up, with false, on finding that the list is not plain.
#[inline]
pub fn split_plain<'l>(list: &'l [u8], mut visit: impl FnMut(&'l [u8])) -> bool {
    let mut start = 0;
    for offset in (0..list.len()).step_by(32) {
        let block = block(list, offset);
        if (equals(block, b'\\') | equals(block, b'[') | equals(block, b']')).to_bitmask() != 0 {
            return false;
        }
        for position in marked(equals(block, b';')) {
            visit(&list[start..offset + position]);
            start = offset + position + 1;
        }
    }
    visit(&list[start..]);
    true
}

/// The number of items, empty ones included.
pub fn count_items(list: &[u8]) -> usize {
    if is_plain(list) {
        memchr_iter(b';', list).count() + usize::from(!list.is_empty())
    } else {
        list_items(list).count()
    }
}

/// The position of the first item that equals `item`.
pub fn find_item(list: &[u8], item: &[u8]) -> Option<usize> {
    let by_splitting = || list_items(list).position(|candidate| *candidate == *item);
    if list.len() < 64 || item.is_empty() || item.contains(&b';') {
        return by_splitting();
    }
    let start = first_whole(list, item)?;
    if is_plain(&list[..start + item.len()]) {
        Some(memchr_iter(b';', &list[..start]).count())
    } else {
        by_splitting()
    }
}

/// Where a text that is not empty first stands between semicolons or the ends of the list.
fn first_whole(list: &[u8], item: &[u8]) -> Option<usize> {
    let is_at = |start: usize| {
        matches!(list[start..].strip_prefix(item), Some([] | [b';', ..]))
            && (start == 0 || list[start - 1] == b';')
    };
    if is_at(0) {
        return Some(0);
    }
    let last_start = list.len().checked_sub(item.len())?;
    // Few items have both the right length and the right last byte.
    for offset in (0..last_start).step_by(32) {
        let end = offset + item.len();
        let marks = equals(block(list, offset), b';')
            & equals(block(list, end), item[item.len() - 1])
            & equals(block(list, end + 1), b';');
        if let Some(start) = marked(marks).map(|position| offset + position + 1).find(|start| is_at(*start)) {
            return Some(start);
        }
    }
    Some(last_start).filter(|start| is_at(*start))
}

/// The item at a position of a plain list.
pub fn plain_item(list: &[u8], position: usize) -> &[u8] {
    // Counting whole stretches is much faster than finding each semicolon.
    let (mut start, mut left) = (0, position);
    for stretch in list.chunks(256) {
        match left.checked_sub(memchr_iter(b';', stretch).count()) {
            Some(rest @ 1..) => (start, left) = (start + stretch.len(), rest),
            _ => break,
        }
    }
    list[start..].split(|byte| *byte == b';').nth(left).unwrap_or_default()
}

/// The part of a list that these items are, if they lie in it one after the other.
#[inline]
pub fn stretch_of<'l>(list: &'l [u8], items: &[impl AsRef<[u8]>]) -> Option<&'l [u8]> {
    let offset = |item: &[u8]| item.as_ptr().addr().wrapping_sub(list.as_ptr().addr());
    let (first, rest) = items.split_first()?;
    let start = Some(offset(first.as_ref())).filter(|start| *start < list.len())?;
    let end = rest.iter().map(AsRef::as_ref).try_fold(start + first.as_ref().len(), |end, item| {
        (offset(item) == end + 1 && list.get(end) == Some(&b';')).then_some(end + 1 + item.len())
    });
    list.get(start..end?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortcuts_agree_with_splitting() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let alphabet = [&b"ab;"[..], b"aab;", b"aaab;;[]\\"][random.usize(..3)];
            let mut text = |length| -> Vec<u8> {
                (0..random.usize(..length)).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
            };
            let (list, item) = (text(700), text(6));
            let items: Vec<_> = list_items(&list).collect();
            let some = &items[random.usize(..=items.len())..];
            let some = &some[..random.usize(..=some.len())];
            let stretch = stretch_of(&list, some);
            assert!(stretch.is_none_or(|stretch| stretch == bstr::join(";", some)));
            assert!(stretch.is_some() || !is_plain(&list) || some.first().is_none_or(|item| item.is_empty()));
            let mut split = Vec::new();
            assert_eq!(split_plain(&list, |item| split.push(item)), is_plain(&list));
            assert!(!is_plain(&list) || list.is_empty() || items == split);
            assert_eq!(count_items(&list), items.len());
            assert_eq!(find_item(&list, &item), items.iter().position(|other| **other == *item));
            assert!(
                !is_plain(&list)
                    || items
                        .iter()
                        .enumerate()
                        .all(|(position, item)| plain_item(&list, position) == &**item)
            );
        }
    }
}

//! Questions about a list that rarely need it split.

use memchr::{memchr_iter, memchr3, memmem};

use crate::model::list_items;

/// Whether each semicolon separates items, and each item is a slice of the list.
#[inline]
pub fn is_plain(list: &[u8]) -> bool {
    memchr3(b'\\', b'[', b']', list).is_none()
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
    let is_whole = |start: &usize| {
        (*start == 0 || list[start - 1] == b';') && matches!(list.get(start + item.len()), None | Some(b';'))
    };
    // Preparing a search costs more than trying each place of the first byte in a short list.
    let start = match list.len() < 512 {
        true => memchr_iter(item[0], list).filter(is_whole).find(|start| list[*start..].starts_with(item)),
        false => memmem::find_iter(list, item).find(is_whole),
    }?;
    if is_plain(&list[..start + item.len()]) {
        Some(memchr_iter(b';', &list[..start]).count())
    } else {
        by_splitting()
    }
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

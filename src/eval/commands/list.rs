//! `list`.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::Keywords;
use super::string::Replacement;
use crate::eval::list::{count_items, find_item, is_plain, plain_item};
use crate::eval::machine::{Machine, Step, fail};
use crate::eval::number::{compare_naturally, integer, leading_integer, whole_integer};
use crate::eval::path;
use crate::eval::value::Val;
use crate::model::is_on;

pub fn run<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let &[action, variable, ref rest @ ..] = args else { fail!("needs an action and a list") };
    let list = m.get(variable);
    let whole = list.unwrap_or_default();
    match (action.text, rest) {
        (b"APPEND" | b"PREPEND" | b"REMOVE_ITEM", []) => {}
        (b"APPEND", _) => {
            let longer = m.arena.append_items(whole, m.list(rest));
            m.check_size(longer.len())?;
            m.assign(variable, longer);
        }
        (b"PREPEND", _) => {
            let front = m.arena.list(rest);
            m.check_size(front.len() + whole.len())?;
            m.assign(
                variable,
                if whole.is_empty() { front } else { Val::new(m.arena.join(&[front, whole], b";")) },
            );
        }
        (b"LENGTH", [out]) => {
            let length = if m.policy(7) { count_items(&whole) } else { items(m, whole).len() };
            m.assign(*out, integer(m.arena, length as i64));
        }
        (b"GET", [index, out]) if !whole.is_empty() && m.policy(7) && is_plain(&whole) => {
            m.assign(*out, Val::new(plain_item(whole.text, position(m, *index, count_items(&whole), 0)?)));
        }
        (b"FIND", [item, out]) => {
            if m.flow.has_data() {
                m.note_membership(*item, whole);
            }
            let position = find_item(&whole, item);
            m.flow = m.flow.as_control();
            m.assign(*out, integer(m.arena, position.map_or(-1, |position| position as i64)));
        }
        (b"GET", [_, .., out]) if list.is_none() => m.set(*out, "NOTFOUND"),
        (b"GET", [indices @ .., out]) if !indices.is_empty() => {
            let all = items(m, whole);
            let chosen = indices.iter().map(|index| Ok(all[position(m, *index, all.len(), 0)?]));
            m.assign(*out, m.arena.list(&chosen.collect::<Step<Vec<_>>>()?));
        }
        (b"JOIN", [glue, out]) => {
            let all = items(m, whole);
            m.check_size(all.len() * glue.len())?;
            m.assign(*out, Val::new(m.arena.join(&all, glue)));
        }
        (b"SUBLIST", [begin, length, out]) => {
            let all = items(m, whole);
            let (begin, length) = (number(m, *begin)?, number(m, *length)?);
            let tail = usize::try_from(begin)
                .ok()
                .and_then(|begin| all.get(begin..))
                .filter(|tail| !tail.is_empty());
            match (tail, length) {
                _ if all.is_empty() => m.assign(*out, Val::EMPTY),
                (Some(tail), -1..) => m.assign(*out, m.arena.list(&tail[..tail.len().min(length as usize)])),
                _ => fail!("SUBLIST {begin} {length} is outside a list of {}", all.len()),
            }
        }
        (b"POP_FRONT" | b"POP_BACK", outs) => pop(m, variable, list, outs, action.is("POP_FRONT")),
        (b"TRANSFORM", [_, ..]) => transform(m, variable, list, rest)?,
        _ => {
            let mut all = items(m, whole);
            let before = all.len();
            change(m, action, &mut all, rest)?;
            // Sharing an unchanged list keeps a loop that tidies one from filling the arena.
            let is_same = action.starts_with(b"REMOVE") && all.len() == before && !whole.contains(&b'\\');
            if list.is_some() || action.is("INSERT") {
                m.assign(variable, if is_same { whole } else { m.arena.list(&all) });
            }
        }
    }
    Ok(())
}

fn items<'a>(m: &mut Machine<'a>, list: Val<'a>) -> Vec<Val<'a>> {
    let mut all = Vec::new();
    m.arena.split(list, m.policy(7), &mut all);
    m.toil(all.len() / 8);
    all
}

fn number(m: &Machine<'_>, text: Val<'_>) -> Step<i64> {
    match whole_integer(&text) {
        Some(number) => Ok(number),
        None if m.policy(121) => fail!("{text} is not an index"),
        None => Ok(leading_integer(&text).unwrap_or(0)),
    }
}

/// An index from either end as a position, which may lie `past` the last item.
fn position(m: &Machine<'_>, index: Val<'_>, length: usize, past: usize) -> Step<usize> {
    let given = number(m, index)?;
    match usize::try_from(if given < 0 { given + length as i64 } else { given }) {
        Ok(position) if position < length + past => Ok(position),
        _ => fail!("index {given} is outside a list of {length}"),
    }
}

fn pop<'a>(m: &mut Machine<'a>, variable: Val<'a>, list: Option<Val<'a>>, outs: &[Val<'a>], front: bool) {
    let whole = list.unwrap_or_default();
    if whole.is_empty() {
        return outs.iter().for_each(|out| m.unset(*out));
    }
    // Queues are popped in loops, so the usual case neither splits nor copies the rest.
    if outs.len() <= 1 && m.policy(7) && is_plain(&whole) {
        let parts = if front {
            whole.text.split_once_str(";")
        } else {
            whole.text.rsplit_once_str(";").map(|(rest, last)| (last, rest))
        };
        let (item, rest) = parts.unwrap_or((whole.text, b""));
        outs.iter().for_each(|out| m.assign(*out, Val::new(item)));
        return m.assign(variable, Val::new(rest));
    }
    let mut all = std::collections::VecDeque::from(items(m, whole));
    for turn in 0..outs.len().max(1) {
        let item = if front { all.pop_front() } else { all.pop_back() };
        if let Some(out) = outs.get(turn) {
            m.assign(*out, item.unwrap_or(Val::UNSET));
        }
    }
    m.assign(variable, m.arena.list(all.make_contiguous()));
}

/// The actions that rearrange a list in place.
fn change<'a>(m: &mut Machine<'a>, action: Val<'a>, all: &mut Vec<Val<'a>>, args: &[Val<'a>]) -> Step {
    match (action.text, args) {
        (b"INSERT", [index, new @ ..]) if !new.is_empty() => {
            let at = position(m, *index, all.len(), 1)?;
            all.splice(at..at, new.iter().copied());
        }
        (b"REMOVE_ITEM", _) => {
            let mut unwanted = args.to_vec();
            args.iter()
                .filter(|arg| arg.contains(&b';'))
                .for_each(|arg| m.arena.split(*arg, true, &mut unwanted));
            unwanted.sort_unstable_by_key(|item| (item.len(), item.text));
            all.retain(|item| {
                unwanted
                    .binary_search_by_key(&(item.len(), item.text), |other| (other.len(), other.text))
                    .is_err()
            });
        }
        (b"REMOVE_AT", [_, ..]) => {
            let unwanted =
                args.iter().map(|index| position(m, *index, all.len(), 0)).collect::<Step<FxHashSet<_>>>()?;
            let mut positions = 0..;
            all.retain(|_| positions.next().is_some_and(|position| !unwanted.contains(&position)));
        }
        (b"REMOVE_DUPLICATES", []) => {
            let mut seen = FxHashSet::with_capacity_and_hasher(all.len(), Default::default());
            all.retain(|item| seen.insert(item.text));
        }
        (b"REVERSE", []) => all.reverse(),
        (b"SORT", _) => sort(m, all, args)?,
        (b"FILTER", [mode, selector @ ..]) if mode.is("INCLUDE") || mode.is("EXCLUDE") => {
            if !matches!(selector, [word, _] if word.is("REGEX") || word.is("PREDICATE")) {
                fail!("FILTER takes REGEX or PREDICATE, with one value");
            }
            let (selected, mut positions) = (select(m, all, selector)?, 0..);
            all.retain(|_| {
                positions
                    .next()
                    .is_some_and(|position| selected.binary_search(&position).is_ok() == mode.is("INCLUDE"))
            });
        }
        _ => fail!("{action} is no action, or has the wrong arguments"),
    }
    Ok(())
}

fn sort<'a>(m: &mut Machine<'a>, all: &mut Vec<Val<'a>>, args: &[Val<'a>]) -> Step {
    let options = Keywords::new(args, &["COMPARE", "CASE", "ORDER", "COMPARATOR"]);
    let choice = |keyword: &'static str, allowed: &[&'static str]| match options
        .all(keyword)
        .collect::<Vec<_>>()[..]
    {
        [] if !options.has(keyword) && options.leading.is_empty() => Ok(allowed[0]),
        [value] if let Some(word) = allowed.iter().find(|word| value.is(word)) => Ok(*word),
        _ => fail!("SORT takes {keyword} once, with one of {}", allowed.join(", ")),
    };
    let compare = choice("COMPARE", &["STRING", "FILE_BASENAME", "NATURAL"])?;
    let (case, order) =
        (choice("CASE", &["SENSITIVE", "INSENSITIVE"])?, choice("ORDER", &["ASCENDING", "DESCENDING"])?);
    let (ignore_case, descending) = (case == "INSENSITIVE", order == "DESCENDING");
    match options.all("COMPARATOR").collect::<Vec<_>>()[..] {
        [] if !options.has("COMPARATOR") => sort_items(all, compare, ignore_case, descending),
        [function] if !options.has("COMPARE") && m.version.at_least(4, 4) => {
            let mut precedes = |pair: [Val<'a>; 2]| {
                let [a, b] =
                    pair.map(|item| if ignore_case { m.arena.text(item.to_ascii_lowercase()) } else { item });
                let [forth, back] = [[a, b], [b, a]].map(|pair| Ok(is_on(&m.ask(function, &pair, None)?)));
                match (forth?, back?) {
                    (true, true) => fail!("{function} puts each of {a} and {b} before the other"),
                    (forth, back) => Ok(if descending { back } else { forth }),
                }
            };
            // By insertion, as a comparison can fail.
            for next in 1..all.len() {
                let mut position = next;
                while position > 0 && precedes([all[position], all[position - 1]])? {
                    all.swap(position, position - 1);
                    position -= 1;
                }
            }
        }
        _ => fail!("SORT takes one COMPARATOR, in place of COMPARE"),
    }
    Ok(())
}

/// `compare` is STRING, FILE_BASENAME or NATURAL.
pub fn sort_items<T: AsRef<[u8]>>(all: &mut [T], compare: &str, ignore_case: bool, descending: bool) {
    let key = |item: &'_ [u8]| -> Vec<u8> {
        let text = if compare == "FILE_BASENAME" { path::file_name(item) } else { item };
        if ignore_case { text.to_ascii_lowercase() } else { text.to_vec() }
    };
    all.sort_by(|left, right| {
        let (left, right) =
            if descending { (right.as_ref(), left.as_ref()) } else { (left.as_ref(), right.as_ref()) };
        match compare {
            "STRING" if !ignore_case => left.cmp(right),
            "NATURAL" => compare_naturally(&key(left), &key(right)),
            _ => key(left).cmp(&key(right)),
        }
    });
}

fn transform<'a>(m: &mut Machine<'a>, variable: Val<'a>, list: Option<Val<'a>>, args: &[Val<'a>]) -> Step {
    let action = args[0];
    let arity = match action.text {
        b"TOUPPER" | b"TOLOWER" | b"STRIP" | b"GENEX_STRIP" => 0,
        b"APPEND" | b"PREPEND" => 1,
        b"REPLACE" => 2,
        b"APPLY" if m.version.at_least(4, 4) => 1,
        _ => fail!("{action} is no action of TRANSFORM"),
    };
    let Some((operands, rest)) = args[1..].split_at_checked(arity) else {
        fail!("{action} needs {arity} arguments")
    };
    let (selector, out) = match rest {
        [selector @ .., word, out] if word.is("OUTPUT_VARIABLE") => (selector, *out),
        selector => (selector, variable),
    };
    let mut all = items(m, list.unwrap_or_default());
    let selected = select(m, &all, selector)?;
    let replacement = if arity == 2 { Some(Replacement::new(m, operands[0], operands[1])?) } else { None };
    for position in selected {
        let item = all[position];
        m.check_size(all.len() * operands.first().map_or(0, |operand| operand.len()))?;
        all[position] = match (action.text, &replacement) {
            (_, Some(replacement)) => replacement.apply(m, item)?,
            (b"APPEND", _) => Val::new(m.arena.concat(&[&item, &operands[0]])),
            (b"PREPEND", _) => Val::new(m.arena.concat(&[&operands[0], &item])),
            (b"APPLY", _) => m.ask(operands[0], &[item], None)?,
            (b"TOUPPER", _) => m.arena.text(item.to_ascii_uppercase()),
            (b"TOLOWER", _) => m.arena.text(item.to_ascii_lowercase()),
            (b"STRIP", _) => Val::new(super::string::strip(item.text)),
            _ => m.arena.text(super::string::strip_expressions(&item)),
        };
    }
    m.assign(out, m.arena.list(&all));
    Ok(())
}

fn select<'a>(m: &mut Machine<'a>, all: &[Val<'a>], selector: &[Val<'a>]) -> Step<Vec<usize>> {
    let Some((kind, values)) = selector.split_first() else { return Ok((0..all.len()).collect()) };
    let are_numbers = values.iter().all(|value| whole_integer(value).is_some());
    match (kind.text, values) {
        (b"REGEX", [pattern]) => {
            let pattern = m.pattern(*pattern)?;
            Ok((0..all.len()).filter(|position| m.search(pattern, &all[*position], 0).is_some()).collect())
        }
        (b"AT", [_, ..]) if are_numbers => {
            values.iter().map(|index| position(m, *index, all.len(), 0)).collect()
        }
        (b"FOR", [start, stop] | [start, stop, _]) if are_numbers => {
            let (start, stop) = (position(m, *start, all.len(), 0)?, position(m, *stop, all.len(), 0)?);
            match values.get(2).map_or(Ok(1), |step| number(m, *step))? {
                step @ 1.. if start <= stop => Ok((start..=stop).step_by(step as usize).collect()),
                _ => fail!("FOR needs a start up to its stop, and a positive step"),
            }
        }
        (b"PREDICATE", [function]) if m.version.at_least(4, 4) => {
            let holds =
                |position| Ok(is_on(&m.ask(*function, &all[position..=position], None)?).then_some(position));
            (0..all.len()).map(holds).filter_map(Result::transpose).collect()
        }
        _ => fail!("TRANSFORM takes one of AT, FOR and REGEX, then OUTPUT_VARIABLE"),
    }
}

//! `cmake_parse_arguments`.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::eval::flow::Flow;
use crate::eval::machine::{Machine, Step, fail, fatal};
use crate::eval::number::whole_integer;
use crate::eval::symbols::{Sym, sym};
use crate::eval::value::Val;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Flag,
    One,
    Many,
}

/// A prefix with its keywords. Functions pass the same ones on every call, so they are kept.
pub struct Signature {
    keywords: Vec<(Box<[u8]>, Kind, Sym)>,
    /// A bit for each keyword's length, to dismiss most values at a glance.
    lengths: u64,
    unparsed: Sym,
    missing: Sym,
}

pub type Signatures = FxHashMap<Box<[u8]>, std::sync::Arc<Signature>>;

impl Signature {
    fn new<'a>(m: &mut Machine<'a>, prefix: Val<'a>, lists: [Val<'a>; 3]) -> Self {
        let (mut keywords, mut lengths) = (Vec::new(), 0);
        for (list, kind) in lists.into_iter().zip([Kind::Flag, Kind::One, Kind::Many]) {
            for word in m.arena.items(list) {
                lengths |= 1 << (word.len() % 64);
                keywords.push((word.text.into(), kind, m.compose(&[&prefix, b"_", &word])));
            }
        }
        let (unparsed, missing) = (
            m.compose(&[&prefix, b"_UNPARSED_ARGUMENTS"]),
            m.compose(&[&prefix, b"_KEYWORDS_MISSING_VALUES"]),
        );
        Self { keywords, lengths, unparsed, missing }
    }

    #[inline]
    fn find(&self, word: &[u8]) -> Option<usize> {
        (self.lengths >> (word.len() % 64) & 1 != 0)
            .then(|| self.keywords.iter().position(|keyword| *keyword.0 == *word))?
    }
}

pub fn run<'a>(m: &mut Machine<'a>, args: &[Val<'a>]) -> Step {
    let from_argv = args.first().is_some_and(|arg| arg.is("PARSE_ARGV"));
    let from_argn = args.first().is_some_and(|arg| arg.is("PARSE_ARGN")) && m.version.at_least(4, 4);
    let skipped = if from_argv { 2 } else { usize::from(from_argn) };
    let Some(&[prefix, flags, singles, lists, ref given @ ..]) = args.get(skipped..) else {
        fail!("needs a prefix and three lists of keywords")
    };
    let mut words = Vec::new();
    let is_split = skipped == 0 && given.iter().all(|arg| arg.is_single_item() && !arg.is_quoted());
    if skipped == 0 && !is_split {
        given.iter().for_each(|arg| m.arena.split_into(*arg, &mut words));
    } else if skipped > 0 {
        let count = m.get(sym::ARGC).and_then(|count| whole_integer(&count));
        let first = if from_argv { whole_integer(&args[1]) } else { Some(m.parameter_count() as i64) };
        let Some((first @ 0.., count)) = first.zip(count).filter(|_| given.is_empty()) else {
            fatal!("{} belongs in a function, with a prefix and three lists of keywords", args[0])
        };
        for position in first..count {
            let name = m.argument_symbol(position as usize);
            let Some(word) = m.get(name) else { fatal!("ARGV{position} is not set") };
            words.push(word);
        }
    }
    let key = m.arena.join(&[prefix, flags, singles, lists], b"\0");
    let signature = m.memory.signatures.get(key).cloned().unwrap_or_else(|| {
        let signature = std::sync::Arc::new(Signature::new(m, prefix, [flags, singles, lists]));
        m.memory.signatures.insert(key.into(), signature.clone());
        signature
    });
    m.taint(prefix.flow);
    distribute(m, &signature, if is_split { given } else { &words }, skipped > 0);
    Ok(())
}

fn distribute<'a>(m: &mut Machine<'a>, signature: &Signature, words: &[Val<'a>], verbatim: bool) {
    let (doubt, keeps_empty) = (m.flow.doubt(), verbatim && m.policy(174));
    let list = |m: &mut Machine<'a>, items: &[Val<'a>]| {
        let flow = items.iter().fold(doubt, |flow, item| m.flows.join(flow, item.flow));
        let value = match verbatim && items.iter().any(|item| item.contains(&b';')) {
            true => Val::new(
                m.arena.join(&items.iter().map(|item| item.replace(";", "\\;")).collect::<Vec<_>>(), b";"),
            ),
            false => m.list(items),
        };
        value.with_flow(flow)
    };
    let absent = |kind| if kind == Kind::Flag { Val::word("FALSE") } else { Val::UNSET }.with_flow(doubt);
    signature.keywords.iter().for_each(|(_, kind, variable)| m.bind(*variable, absent(*kind)));
    let values = |words: &[Val<'a>]| words.iter().take_while(|word| signature.find(word).is_none()).count();
    let (leading, mut rest) = words.split_at(values(words));
    let (mut unparsed, mut missing) = (leading.to_vec(), Vec::new());
    while let Some((keyword, tail)) = rest.split_first() {
        let (mut given, tail) = tail.split_at(values(tail));
        let Some((_, kind, variable)) = signature.find(keyword).map(|index| &signature.keywords[index])
        else {
            break;
        };
        match (kind, given) {
            (Kind::Flag, _) => m.bind(
                *variable,
                Val::word("TRUE").with_flow(if doubt == Flow::NONE {
                    keyword.flow.as_control()
                } else {
                    doubt
                }),
            ),
            (_, []) => {
                missing.push(keyword.text);
                if *kind == Kind::One && keeps_empty && m.normal(*variable).is_none() {
                    m.bind(*variable, Val::EMPTY);
                }
            }
            (Kind::One, [value, extra @ ..]) => {
                let is_kept = !value.is_empty() || keeps_empty;
                let value = value.with_flow(m.flows.join(value.flow, doubt));
                m.bind(*variable, if is_kept { value } else { absent(Kind::One) });
                given = extra;
            }
            (Kind::Many, _) => {
                let mut value = list(m, std::mem::take(&mut given));
                if let Some(earlier) = m.normal(*variable) {
                    value = Val::new(m.arena.append(earlier.text, b";", &value))
                        .with_flow(m.flows.join(earlier.flow, value.flow));
                }
                m.bind(*variable, value);
            }
        }
        unparsed.extend(given);
        rest = tail;
    }
    let unparsed = if unparsed.is_empty() { absent(Kind::Many) } else { list(m, &unparsed) };
    m.bind(signature.unparsed, unparsed);
    missing.sort_unstable();
    missing.dedup();
    let missing = if missing.is_empty() { Val::UNSET } else { Val::new(m.arena.join(&missing, b";")) };
    m.bind(signature.missing, missing.with_flow(doubt));
}

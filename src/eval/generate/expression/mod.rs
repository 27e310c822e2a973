//! Evaluates generator expressions.

mod artifact;
mod link;
mod list;
mod parse;
mod path;
mod platform;
mod table;
mod target;
mod text;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::parse::{Call, Node, Parser, literal};
use self::table::{Arity, Family, signature};
use super::{Generator, Usage};
use crate::eval::commands::string::has_expression;
use crate::eval::flow::Flow;
use crate::eval::machine::{Site, Stop, fail, unmodelled};
use crate::eval::project::{DirectoryId, TargetIndex};
use crate::eval::symbols::Sym;
use crate::eval::syntax::NESTING_LIMIT;
use crate::eval::value::Val;

type Text<'a> = Result<&'a [u8], Stop>;

/// Where and why a text is evaluated.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// Where the names of targets are looked up.
    pub directory: DirectoryId,
    /// The target being built.
    pub head: Option<TargetIndex>,
    /// The target whose property holds the text.
    pub current: Option<TargetIndex>,
    /// That property.
    pub property: Option<Sym>,
    /// The compile language, if there is one.
    pub language: &'a [u8],
    pub role: Role,
    /// Only errors are of interest, so costly values may be left out.
    pub rough: bool,
    /// The value becomes whole items of a list that loses its duplicates.
    pub distinct: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// No property of a target: a command, a test, a file to install or to generate.
    Free,
    /// The libraries that a target links (`own`) or passes on.
    Links {
        usage: Usage,
        own: bool,
    },
    Sources,
    Compile,
    LinkOptions,
    LinkDirectories,
}

impl Scope<'_> {
    pub fn free(directory: DirectoryId, head: Option<TargetIndex>) -> Self {
        Self {
            directory,
            head,
            current: head,
            property: None,
            language: b"",
            role: Role::Free,
            rough: false,
            distinct: false,
        }
    }
}

/// What the evaluation of one text has met so far.
#[derive(Default)]
pub struct Trail<'a> {
    /// The properties and texts under evaluation, outermost first.
    open: Vec<(TargetIndex, &'a [u8])>,
    /// The usage requirements already taken.
    taken: FxHashSet<(TargetIndex, Sym)>,
    /// The texts already evaluated into a list that loses its duplicates, each with its first item.
    listed: FxHashMap<&'a [u8], &'a [u8]>,
    pub flow: Flow,
    /// The result may differ for another head target.
    pub by_head: bool,
    /// It may differ between linking and compiling.
    pub by_usage: bool,
    pub by_link_language: bool,
    pub by_language: bool,
    /// It may differ in another directory.
    pub by_directory: bool,
    /// A value was left out, as a rough scope allows.
    pub incomplete: bool,
    /// The usage requirements among those values.
    pub left_out: Vec<(TargetIndex, Sym)>,
    /// The targets whose files it names.
    pub needs: Vec<TargetIndex>,
}

impl<'a> Generator<'_, 'a> {
    /// The value of a text that shapes the graph. An error is reported and gives nothing.
    pub fn expand(&mut self, text: Val<'a>, scope: Scope<'a>, site: Site) -> (&'a [u8], Trail<'a>) {
        let (result, trail) = self.attempt(text, scope, site);
        self.m.taint(trail.flow);
        (result.unwrap_or_else(|stop| self.settle(stop, site, trail.flow)), trail)
    }

    /// Reports the errors in a text whose value only matters as far as `accept` looks at it.
    pub fn inspect(
        &mut self,
        text: Val<'a>,
        scope: Scope<'a>,
        site: Site,
        accept: impl Fn(&mut Self, &'a [u8]) -> Result<(), Stop>,
    ) -> (&'a [u8], Trail<'a>) {
        let mut rough = true;
        loop {
            let (result, trail) = self.attempt(text, Scope { rough, ..scope }, site);
            match result.and_then(|value| accept(self, value).map(|()| value)) {
                Ok(value) => return (value, trail),
                Err(Stop::Error(_)) if trail.incomplete && rough => rough = false,
                Err(stop) => return (self.settle(stop, site, trail.flow), trail),
            }
        }
    }

    /// Reports the errors in a text whose value does not matter.
    pub fn check(&mut self, text: Val<'a>, scope: Scope<'a>, site: Site) {
        if text.has_expression() {
            self.inspect(text, scope, site, |_, _| Ok(()));
        }
    }

    pub fn attempt(&mut self, text: Val<'a>, scope: Scope<'a>, site: Site) -> (Text<'a>, Trail<'a>) {
        let trail = Trail { flow: text.flow, ..Trail::default() };
        if !text.has_expression() {
            return (Ok(text.text), trail);
        }
        // The machine names this place if a limit is passed.
        let place = self.m.places(site).next();
        self.m.place = place.unwrap_or(self.m.place);
        let outer = std::mem::replace(&mut self.trail, trail);
        let result = self.evaluate_parsed(text.text, scope);
        (result, std::mem::replace(&mut self.trail, outer))
    }

    pub fn parsed(&mut self, text: &'a [u8]) -> Result<&'a [Node<'a>], Stop> {
        if let Some(nodes) = self.trees.get(text) {
            return Ok(nodes);
        }
        let Some(nodes) = self.parser.parse(self.m.arena, text) else { return too_deep() };
        self.m.toil(text.len() / 16);
        self.trees.insert(text, nodes);
        Ok(nodes)
    }

    fn evaluate(&mut self, text: &'a [u8], scope: Scope<'a>) -> Text<'a> {
        if has_expression(text) { self.evaluate_parsed(text, scope) } else { Ok(text) }
    }

    fn evaluate_parsed(&mut self, text: &'a [u8], scope: Scope<'a>) -> Text<'a> {
        let nodes = self.parsed(text)?;
        self.nodes(nodes, scope)
    }

    fn nodes(&mut self, nodes: &'a [Node<'a>], scope: Scope<'a>) -> Text<'a> {
        match nodes {
            [] => Ok(b""),
            [Node::Text(text)] => Ok(text),
            [Node::Call(call)] => self.call(call, scope),
            _ => {
                let scope = Scope { distinct: scope.distinct && calls_are_items(nodes), ..scope };
                let mut parts = Vec::with_capacity(nodes.len());
                for node in nodes {
                    parts.push(match *node {
                        Node::Text(text) => text,
                        Node::Call(call) => self.call(call, scope)?,
                    });
                }
                self.joined(&parts, b"")
            }
        }
    }

    fn call(&mut self, call: &'a Call<'a>, scope: Scope<'a>) -> Text<'a> {
        self.m.tick()?;
        if self.depth >= 2 * NESTING_LIMIT {
            return too_deep();
        }
        self.depth += 1;
        let result = self.apply(call, scope);
        self.depth -= 1;
        result.map_err(|stop| match stop {
            Stop::Error(text) | Stop::Fatal(text) if !text.starts_with(ERROR_HEADING) => {
                Stop::Error(format!("{ERROR_HEADING} {}: {text}", call.source.as_bstr()).into())
            }
            other => other,
        })
    }

    fn apply(&mut self, call: &'a Call<'a>, scope: Scope<'a>) -> Text<'a> {
        let (distinct, scope) = (scope.distinct, Scope { distinct: false, ..scope });
        let name = self.nodes(call.name, scope)?;
        let Some((family, arity)) = signature(name, self.m.version) else {
            if self.m.version.at_least(4, 5) && name.first().is_some_and(u8::is_ascii_uppercase) {
                unmodelled!("$<{}> is not a generator expression that cmtune knows", name.as_bstr());
            }
            fail!("`{}` is not a known generator expression", name.as_bstr())
        };
        let given = call.parameters.len();
        match arity {
            Arity::Exactly(wanted) if given != wanted => fail!("it takes {}", parameters(wanted)),
            Arity::Rest(wanted) | Arity::AtLeast(wanted) if given < wanted => {
                fail!("it needs {}", parameters(wanted))
            }
            Arity::AtMost(wanted) if given > wanted => fail!("it takes at most {}", parameters(wanted)),
            _ => {}
        }
        match (family, call.parameters) {
            (Family::Dropped, _) => return Ok(b""),
            (Family::Kept, all)
                if name == b"TARGET_NAME" && all.iter().any(|nodes| literal(nodes).is_none()) =>
            {
                fail!("it takes literal text")
            }
            (Family::Kept, [only]) => return self.nodes(only, scope),
            (Family::Link, [only]) => {
                let value = self.nodes(only, scope)?;
                return self.link_expression(name, &[value], scope);
            }
            (Family::Target, [only]) if distinct && name == b"GENEX_EVAL" => {
                let text = self.nodes(only, scope)?;
                return self.list_once(text, scope);
            }
            (Family::List, [only]) if name == b"REMOVE_DUPLICATES" => {
                let outer = std::mem::take(&mut self.trail.listed);
                let list = self.nodes(only, Scope { distinct: true, ..scope });
                self.trail.listed = outer;
                return self.list_expression(name, &[list?], scope);
            }
            _ => {}
        }
        let mut values = Vec::with_capacity(given);
        for nodes in call.parameters {
            let skipped = text::is_decided(name, &values) && self.m.version.at_least(3, 28);
            values.push(if skipped { values[values.len() - 1] } else { self.nodes(nodes, scope)? });
        }
        if let Arity::Rest(wanted) = arity
            && given > wanted
        {
            values[wanted - 1] = self.joined(&values[wanted - 1..], b",")?;
            values.truncate(wanted);
        }
        self.trail.by_directory |= matches!(family, Family::List | Family::Target | Family::Artifact);
        match family {
            Family::Dropped | Family::Kept => Ok(values[0]),
            Family::Text => self.text_expression(name, &values),
            Family::List => self.list_expression(name, &values, scope),
            Family::Path => self.path_expression(name, &values),
            Family::Platform => self.platform_expression(name, &values, scope),
            Family::Link => self.link_expression(name, &values, scope),
            Family::Target => self.target_expression(name, &values, scope),
            Family::Artifact => self.artifact_expression(name, &values, scope),
            Family::Unmodelled => not_modelled(name),
        }
    }

    /// Projects gather lists over a whole graph with nested `$<GENEX_EVAL>`, once for every path to a
    /// target, and then remove the duplicates. A repeat adds nothing, so one of its items stands for it.
    fn list_once(&mut self, text: &'a [u8], scope: Scope<'a>) -> Text<'a> {
        if let Some(first) = self.trail.listed.get(text) {
            return Ok(first);
        }
        let list = self.evaluate_again(text, Scope { distinct: true, ..scope })?;
        if splits_plainly(list) {
            self.trail.listed.insert(text, &list[..list.find_byte(b';').unwrap_or(list.len())]);
        }
        Ok(list)
    }

    /// Joins texts, within the limit on the size of a value.
    fn joined<T: AsRef<[u8]>>(&mut self, parts: &[T], glue: &[u8]) -> Text<'a> {
        let size = parts.iter().map(|part| part.as_ref().len() + glue.len()).sum();
        self.m.check_size(size)?;
        self.m.toil(size / 64);
        Ok(self.m.arena.join(parts, glue))
    }

    /// Notes that the text under evaluation depends on a value.
    fn consult(&mut self, value: Val<'a>) -> Option<&'a [u8]> {
        self.trail.flow = self.m.flows.join(self.trail.flow, value.flow);
        value.if_set().map(|value| value.text)
    }
}

const ERROR_HEADING: &str = "Error evaluating generator expression";

fn splits_plainly(list: &[u8]) -> bool {
    memchr::memchr3(b'[', b']', b'\\', list).is_none()
}

/// Whether semicolons set each expression apart from its neighbours.
fn calls_are_items(nodes: &[Node]) -> bool {
    nodes.windows(2).all(|pair| match pair {
        [Node::Text(before), Node::Call(_)] => before.ends_with(b";") && splits_plainly(before),
        [Node::Call(_), Node::Text(after)] => after.starts_with(b";"),
        _ => false,
    })
}

fn parameters(number: usize) -> String {
    crate::model::text::count(number, "parameter")
}

fn truth(holds: bool) -> Text<'static> {
    Ok(if holds { b"1" } else { b"0" })
}

fn not_modelled<T>(name: &[u8]) -> Result<T, Stop> {
    unmodelled!("this use of $<{}> is not modelled", name.as_bstr())
}

fn too_deep<T>() -> Result<T, Stop> {
    unmodelled!("generator expressions nest past the limit of {NESTING_LIMIT}")
}

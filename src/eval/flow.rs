//! What each value was computed from: options, for explanations, and unknowns, for honesty.
//!
//! A [`Flow`] names a node of a graph that only grows, and the same computation always gives the same
//! node. The sets behind a node are worked out only when someone asks.

use smallvec::SmallVec;

use super::symbols::Sym;
use super::table::Table;

pub type Variables = SmallVec<[Sym; 12]>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flow(u32);

const UNKNOWN: u32 = 1 << 31;
const DATA: u32 = 1 << 30;
const FLAGS: u32 = UNKNOWN | DATA;

impl Flow {
    pub const NONE: Self = Self(0);

    #[inline]
    pub fn is_none(self) -> bool {
        self.0 == 0
    }

    /// The value is a guess.
    #[inline]
    pub fn is_unknown(self) -> bool {
        self.0 & UNKNOWN != 0
    }

    /// The value holds text of an option, as opposed to being chosen by one.
    #[inline]
    pub fn has_data(self) -> bool {
        self.0 & DATA != 0
    }

    /// The same sources, as those of a decision.
    #[inline]
    pub fn as_control(self) -> Self {
        Self(self.0 & !DATA)
    }

    /// This flow if it is unknown, and nothing otherwise.
    #[inline]
    pub fn doubt(self) -> Self {
        if self.is_unknown() { self.as_control() } else { Self::NONE }
    }

    /// A number that the host can keep with a file.
    pub fn token(self) -> u32 {
        self.0
    }

    pub fn from_token(token: u32) -> Self {
        Self(token)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Variable(Sym),
    Unknown(u32),
    Join(Flow, Flow),
}

#[derive(Default)]
pub struct Flows(Table<Node>);

impl Flows {
    /// The flow of an option's own value, or of a variable that nothing has set.
    pub fn variable(&mut self, name: Sym) -> Flow {
        self.push(Node::Variable(name), DATA)
    }

    pub fn unknown(&mut self, reason: u32) -> Flow {
        self.push(Node::Unknown(reason), UNKNOWN)
    }

    #[inline]
    pub fn join(&mut self, a: Flow, b: Flow) -> Flow {
        if b.is_none() || a == b {
            a
        } else if a.is_none() {
            b
        } else {
            self.join_distinct(a, b)
        }
    }

    fn join_distinct(&mut self, a: Flow, b: Flow) -> Flow {
        match self.node(a) {
            Node::Join(_, last) if last == b => a,
            _ => self.push(Node::Join(a, b), (a.0 | b.0) & FLAGS),
        }
    }

    fn push(&mut self, node: Node, flags: u32) -> Flow {
        Flow(self.0.number(node) | flags)
    }

    fn node(&self, flow: Flow) -> Node {
        self.0.get(flow.0 & !FLAGS).unwrap_or(Node::Join(Flow::NONE, Flow::NONE))
    }

    pub fn size(&self) -> usize {
        self.0.size()
    }

    /// The variables behind a flow, nearest first.
    pub fn variables(&self, flow: Flow) -> Variables {
        self.nearest_variables(flow, |_| true)
    }

    /// The variables whose text is in the value, nearest first.
    pub fn data_variables(&self, flow: Flow) -> Variables {
        self.nearest_variables(flow, Flow::has_data)
    }

    fn nearest_variables(&self, flow: Flow, follow: impl Fn(Flow) -> bool) -> Variables {
        // Far sources explain little, and the graph behind a long list can be huge.
        const VISITS: usize = 64;
        let (mut queue, mut length, mut found) = ([flow; 2 * VISITS + 1], 1, Variables::new());
        for next in 0..VISITS {
            let Some(&flow) = queue[..length].get(next) else { break };
            match self.node(flow) {
                _ if flow.is_none() || !follow(flow) => {}
                Node::Variable(name) if !found.contains(&name) => found.push(name),
                Node::Join(a, b) => (queue[length], queue[length + 1], length) = (a, b, length + 2),
                _ => {}
            }
        }
        found
    }

    /// The reasons behind unknown flows, each once, in the order in which they arose.
    pub fn reasons(&self, flows: &[Flow]) -> Vec<u32> {
        let (mut stack, mut seen, mut found) = (flows.to_vec(), rustc_hash::FxHashSet::default(), Vec::new());
        while let Some(flow) = stack.pop() {
            if flow.is_unknown() && seen.insert(flow.0 & !FLAGS) {
                match self.node(flow) {
                    Node::Unknown(reason) => found.push(reason),
                    Node::Join(a, b) => stack.extend([a, b]),
                    Node::Variable(_) => {}
                }
            }
        }
        found.sort_unstable();
        found
    }
}

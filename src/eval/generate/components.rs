//! The strongly connected components of a directed graph.

/// The edges of all nodes in two flat lists.
pub struct Edges {
    ends: Vec<usize>,
    heads: Vec<usize>,
}

impl Edges {
    /// `add` pushes the nodes that a node points to.
    pub fn new(nodes: usize, mut add: impl FnMut(usize, &mut Vec<usize>)) -> Self {
        let (mut ends, mut heads) = (vec![0], Vec::new());
        for node in 0..nodes {
            add(node, &mut heads);
            ends.push(heads.len());
        }
        Self { ends, heads }
    }

    pub fn from(&self, node: usize) -> &[usize] {
        &self.heads[self.ends[node]..self.ends[node + 1]]
    }

    /// Visits each component after those that it points to. This is Tarjan's algorithm, with a
    /// stack of its own since chains can be very long.
    pub fn components(&self, mut visit: impl FnMut(&[usize])) {
        const NEW: usize = 0;
        const DONE: usize = usize::MAX;
        // For a node on `open`, the lowest height on it that the node is known to reach.
        let mut lowest = vec![NEW; self.ends.len() - 1];
        let (mut open, mut path) = (Vec::new(), Vec::new());
        for root in 0..lowest.len() {
            let mut entering = (lowest[root] == NEW).then_some(root);
            loop {
                if let Some(node) = entering.take() {
                    open.push(node);
                    lowest[node] = open.len();
                    path.push((node, open.len(), self.from(node)));
                }
                let Some((node, height, rest)) = path.last_mut() else { break };
                match rest.first() {
                    Some(&next) if lowest[next] == NEW => entering = Some(next),
                    Some(&next) => {
                        lowest[*node] = lowest[*node].min(lowest[next]);
                        *rest = &rest[1..];
                    }
                    None => {
                        if lowest[*node] == *height {
                            visit(&open[*height - 1..]);
                            open.drain(*height - 1..).for_each(|member| lowest[member] = DONE);
                        }
                        path.pop();
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn components_are_the_nodes_that_reach_each_other_with_dependencies_first() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let size = random.usize(1..12);
            let edges = Edges::new(size, |_, heads| {
                heads.extend((0..random.usize(..3)).map(|_| random.usize(..size)))
            });
            let mut reaches: Vec<u32> = (0..size).map(|node| 1 << node).collect();
            for node in (0..size).cycle().take(size * size) {
                reaches[node] = edges.from(node).iter().fold(reaches[node], |all, &next| all | reaches[next]);
            }
            let (mut numbers, mut next) = (vec![0; size], 0);
            edges.components(|members| {
                next += 1;
                members.iter().for_each(|&member| numbers[member] = next);
            });
            for (a, b) in (0..size).flat_map(|a| (0..size).map(move |b| (a, b))) {
                let (there, back) = (reaches[a] >> b & 1 == 1, reaches[b] >> a & 1 == 1);
                assert_eq!(numbers[a] == numbers[b], there && back);
                assert!(!there || numbers[a] >= numbers[b]);
            }
        }
    }
}

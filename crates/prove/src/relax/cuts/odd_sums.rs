//! Finds odd sums of literals whose vectors add up to less than a unit: all triangles, and longer ones by local
//! search from the active sums.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use squarecert_linalg::lanes::vectorised;
use squarecert_linalg::{Dense, MatMut, MatRef};
use squarecert_model::Literal;

use super::inequality::{Literals, Source};
use super::lagrangian::Lagrangian;
use crate::schedule::cost::SECONDS;

/// New inequalities per round and node, and as many starts of the local search.
const PER_NODE: usize = 6;
/// Longer sums prove a little more for each node of a tree, and take more time than that saves.
const LONGEST: usize = 7;
/// Violations are ranked relative to this power of a sum's length.
const LENGTH_POWER: f32 = 0.7;
/// The least violation worth an inequality, as `1 − ‖sum‖²`.
const MIN_VIOLATION: f32 = 0.01;
/// A node's number shares a word with the size of its pull.
const NODE_BITS: u32 = 11;
pub const MAX_NODES: usize = 1 << NODE_BITS;
/// Rows of products are padded to whole registers.
const LANES: usize = 8;

/// All inner products.
struct Products {
    nodes: usize,
    stride: usize,
    entries: Vec<f32>,
}

/// New violated sums, and the seconds that finding them took. `longer` allows more than triangles.
pub fn separate(solver: &Lagrangian, longer: bool, rng: &mut impl Rng) -> (Vec<Source>, f64) {
    let (nodes, rank) = (solver.graph.nodes(), solver.vectors.rank());
    let stride = nodes.next_multiple_of(LANES);
    let (mut entries, vectors) =
        (vec![0.0; nodes * stride], MatRef::from_column_major_slice(solver.vectors.flat(), rank, nodes));
    let square = MatMut::from_column_major_slice_mut(&mut entries, stride, nodes).subrows_mut(0, nodes);
    f32::multiply(square, vectors.transpose(), vectors, 1.0);
    let products = Products { nodes, stride, entries };

    let wanted = PER_NODE * nodes;
    let seeds: Vec<&Literals> = (solver.rows.iter())
        .filter_map(|row| if let Source::OddSum(literals) = &row.source { Some(literals) } else { None })
        .collect();
    let longest = LONGEST.min((nodes - 2) | 1);
    let starts = if longer && !seeds.is_empty() && longest >= 5 { wanted } else { 0 };
    let (mut found, mut passes, rng) = (vec![], 0, &mut SmallRng::from_rng(rng));
    vectorised(
        #[inline(always)]
        || {
            for a in 2..nodes {
                products.triangles(a, &mut found);
            }
            let mut sum = Sum::new(&products);
            for _ in 0..starts {
                let square = sum.improve(seeds[rng.random_range(0..seeds.len())], longest, rng);
                found.extend((square < 1.0 - MIN_VIOLATION).then(|| (square, sum.members.clone())));
            }
            passes = sum.passes;
        },
    );
    let lines = (passes * (stride / LANES + 6)) as f64 + (nodes * nodes * (nodes / 16 + 8)) as f64;
    let seconds = 2.0 * SECONDS.cached_line * lines + SECONDS.added_term * (found.len() + wanted) as f64;

    let divisors: Vec<f32> = (0..=LONGEST).map(|length| (length as f32).powf(LENGTH_POWER)).collect();
    let mut order: Vec<(f32, usize)> = found
        .iter()
        .enumerate()
        .map(|(at, (square, literals))| ((square - 1.0) / divisors[literals.len()], at))
        .collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let sources = order.into_iter().map(|(_, at)| Source::odd_sum(std::mem::take(&mut found[at].1)));
    (sources.filter(|source| !solver.contains(source)).take(wanted).collect(), seconds)
}

fn sign(literal: Literal) -> f32 {
    if literal.is_positive() { 1.0 } else { -1.0 }
}

/// Each node's number, with a mask of all ones if it may be chosen.
type Candidates = [[u32; LANES]];

/// The candidate at which `left + factor · right` is largest in size. The bits of a non-negative float sort as
/// the float does, and integer maxima vectorise.
#[inline(always)]
fn strongest(left: &[f32], factor: f32, right: &[f32], candidates: &Candidates) -> usize {
    let mut best = [0u32; LANES];
    for ((left, right), candidates) in
        left.as_chunks::<LANES>().0.iter().zip(right.as_chunks::<LANES>().0).zip(candidates)
    {
        for lane in 0..LANES {
            let bits = (left[lane] + factor * right[lane]).to_bits() | 1 << 31 | (MAX_NODES as u32 - 1);
            best[lane] = best[lane].max(bits & candidates[lane]);
        }
    }
    // The opaque copy keeps the loop above whole.
    std::hint::black_box(best).into_iter().fold(0, u32::max) as usize % MAX_NODES
}

fn candidate(node: usize) -> u32 {
    u32::MAX << NODE_BITS | node as u32
}

impl Products {
    #[inline(always)]
    fn row(&self, node: usize) -> &[f32] {
        &self.entries[node * self.stride..][..self.stride]
    }

    /// For each `b < a` and either sign, the most violated triangle with some `c < b`, and its `‖sum‖²`.
    #[inline(always)]
    fn triangles(&self, a: usize, found: &mut Vec<(f32, Literals)>) {
        let (first, mut candidates) = (self.row(a), vec![[0; LANES]; a.div_ceil(LANES)]);
        for b in 1..a {
            candidates.as_flattened_mut()[b - 1] = candidate(b - 1);
            let second = self.row(b);
            for sign in [1.0, -1.0] {
                let c = strongest(first, sign, second, &candidates[..b.div_ceil(LANES)]);
                let pull = first[c] + sign * second[c];
                let square = 3.0 + 2.0 * (sign * first[b] - pull.abs());
                if square < 1.0 - MIN_VIOLATION {
                    let members = [(a, true), (b, sign > 0.0), (c, pull < 0.0)];
                    found.push((
                        square,
                        members.into_iter().map(|(node, value)| Literal::new(node as u32, value)).collect(),
                    ));
                }
            }
        }
    }
}

/// Literals on distinct nodes, and the inner product of their sum with every node.
struct Sum<'p> {
    products: &'p Products,
    pulls: Vec<f32>,
    /// The [`Candidates`] to join.
    outside: Vec<u32>,
    members: Literals,
    passes: usize,
}

impl<'p> Sum<'p> {
    fn new(products: &'p Products) -> Self {
        let outside = (0..products.stride)
            .map(|node| if node < products.nodes { candidate(node) } else { 0 })
            .collect();
        Self { products, pulls: vec![0.0; products.stride], outside, members: Literals::new(), passes: 0 }
    }

    /// Changes a sum at random and perhaps lengthens it, then replaces members while that shortens its vector.
    /// Returns its `‖sum‖²`.
    #[inline(always)]
    fn improve(&mut self, seed: &[Literal], longest: usize, rng: &mut impl Rng) -> f32 {
        self.members
            .drain(..)
            .for_each(|member| self.outside[member.variable()] = candidate(member.variable()));
        self.pulls.fill(0.0);
        let length =
            if seed.len() == 3 || rng.random::<bool>() { seed.len() + 2 } else { seed.len() }.min(longest);
        let first = rng.random_range(0..seed.len());
        for &literal in seed[first..].iter().chain(&seed[..first]).take(length - 2) {
            if self.outside[literal.variable()] != 0 {
                self.push(literal);
            }
        }
        let stranger = rng.random_range(0..self.products.nodes);
        if self.outside[stranger] != 0 {
            self.push(Literal::new(stranger as u32, self.pulls[stranger] < 0.0));
        }
        while self.members.len() < length {
            let (best, _) = self.best_instead_of(self.members[0], 0.0);
            self.push(best);
        }
        let mut unchanged = 1;
        for place in (0..length).cycle().take(4 * length) {
            let member = self.members[place];
            let (best, gain) = self.best_instead_of(member, sign(member));
            unchanged += 1;
            if gain > 1.0 - sign(member) * self.pulls[member.variable()] + 1e-4 {
                self.add(!member);
                self.add(best);
                (self.outside[member.variable()], self.outside[best.variable()]) =
                    (candidate(member.variable()), 0);
                (self.members[place], unchanged) = (best, 1);
            } else if unchanged == length {
                break;
            }
        }
        self.members.iter().map(|&member| sign(member) * self.pulls[member.variable()]).sum()
    }

    /// The outsider that points most against the sum less `weight` times a member's node, and by how much.
    #[inline(always)]
    fn best_instead_of(&mut self, member: Literal, weight: f32) -> (Literal, f32) {
        self.passes += 1;
        let row = self.products.row(member.variable());
        let node = strongest(&self.pulls, -weight, row, self.outside.as_chunks().0);
        let pull = self.pulls[node] - weight * row[node];
        (Literal::new(node as u32, pull < 0.0), pull.abs())
    }

    #[inline(always)]
    fn add(&mut self, literal: Literal) {
        self.passes += 1;
        let (sign, row) = (sign(literal), self.products.row(literal.variable()));
        for (pull, x) in self.pulls.iter_mut().zip(row) {
            *pull += sign * x;
        }
    }

    #[inline(always)]
    fn push(&mut self, literal: Literal) {
        self.add(literal);
        self.outside[literal.variable()] = 0;
        self.members.push(literal);
    }
}

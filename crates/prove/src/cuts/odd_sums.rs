//! Finds odd sums of literals whose vectors add up to less than a unit: all triangles, and by local search
//! from the active ones the sums of five and seven.

use rand::Rng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use squarecert_model::Literal;

use super::inequality::{Inequality, Source};
use super::lagrangian::Lagrangian;

/// New inequalities of each kind per round, per node.
const PER_NODE: usize = 6;
/// The least violation worth an inequality, as `1 − ‖sum‖²`.
const MIN_VIOLATION: f32 = 0.01;
/// Longer sums are sought from this round on, when the triangles have done most of their work.
const LONGER_FROM: usize = 6;
const LONGEST: usize = 7;
/// The fewest nodes worth a thread.
const GRAIN: usize = 16;

/// All inner products.
struct Products {
    nodes: usize,
    entries: Vec<f32>,
}

pub fn separate(solver: &Lagrangian, round: usize, rng: &mut impl Rng) -> Vec<Inequality> {
    let nodes = solver.graph.nodes();
    let entries = (0..nodes * nodes)
        .into_par_iter()
        .with_min_len(GRAIN * GRAIN)
        .map(|at| solver.vectors.inner(at / nodes, at % nodes) as f32)
        .collect();
    let products = Products { nodes, entries };
    let wanted = PER_NODE * nodes;
    let triangles =
        (0..nodes).into_par_iter().with_min_len(GRAIN).flat_map_iter(|a| products.triangles(a)).collect();
    let mut found = most_violated(triangles, wanted);
    let seeds: Vec<&Vec<Literal>> = (solver.sources())
        .filter_map(|source| if let Source::OddSum(literals) = source { Some(literals) } else { None })
        .collect();
    if round >= LONGER_FROM && nodes > LONGEST && !seeds.is_empty() {
        let starts: Vec<_> = (0..4 * wanted)
            .filter_map(|_| seeds.choose(rng).map(|&seed| (seed, rng.random::<u32>())))
            .collect();
        found.extend(most_violated(
            starts
                .into_par_iter()
                .with_min_len(GRAIN * GRAIN)
                .map(|(seed, luck)| products.improve(seed, luck))
                .collect(),
            wanted,
        ));
    }
    found
}

fn most_violated(mut sums: Vec<(f32, Vec<Literal>)>, count: usize) -> Vec<Inequality> {
    sums.retain(|(square, _)| *square < 1.0 - MIN_VIOLATION);
    // Violation counts relative to the inequality's norm.
    let depth = |(square, literals): &(f32, Vec<Literal>)| (square - 1.0) / literals.len() as f32;
    sums.sort_by(|a, b| depth(a).total_cmp(&depth(b)));
    sums.into_iter().take(count).map(|(_, literals)| Inequality::odd_sum(literals)).collect()
}

impl Products {
    fn row(&self, node: usize) -> &[f32] {
        &self.entries[node * self.nodes..][..self.nodes]
    }

    /// For each `b < a`, the most violated triangle with some `c < b`, and its `‖sum‖²`.
    fn triangles(&self, a: usize) -> impl Iterator<Item = (f32, Vec<Literal>)> {
        (1..a).flat_map(move |b| [(b, 1.0), (b, -1.0)]).filter_map(move |(b, sign)| {
            let pulls = || self.row(a)[..b].iter().zip(self.row(b)).map(|(x, y)| x + sign * y);
            // The bits of a non-negative float sort as the float does, and integer maxima vectorise.
            let strongest = f32::from_bits(pulls().map(|pull| pull.abs().to_bits()).max()?);
            let square = 3.0 + 2.0 * (sign * self.row(a)[b] - strongest);
            (square < 1.0 - MIN_VIOLATION).then_some(())?;
            let (c, pull) = (0..).zip(pulls()).find(|(_, pull)| pull.abs() == strongest)?;
            Some((
                square,
                vec![
                    Literal::new(a as u32, true),
                    Literal::new(b as u32, sign > 0.0),
                    Literal::new(c, pull < 0.0),
                ],
            ))
        })
    }

    /// Grows a sum by a random literal and the best answer to it, then replaces members while that shortens
    /// the sum.
    fn improve(&self, seed: &[Literal], luck: u32) -> (f32, Vec<Literal>) {
        let mut sum = Sum { products: self, pulls: vec![0.0; self.nodes], members: vec![] };
        seed[..seed.len().min(LONGEST - 2)].iter().for_each(|&literal| sum.push(literal));
        let outsider =
            (0..self.nodes).map(|step| (luck as usize + step) % self.nodes).find(|&node| !sum.contains(node));
        outsider.into_iter().for_each(|node| sum.push(Literal::new(node as u32, sum.pulls[node] < 0.0)));
        sum.push_best();
        let mut unchanged = 0;
        for _ in 0..4 * LONGEST {
            let oldest = sum.members.remove(0);
            sum.add(!oldest);
            unchanged = if sum.push_best() == oldest { unchanged + 1 } else { 0 };
            if unchanged == sum.members.len() {
                break;
            }
        }
        (sum.members.iter().map(|&literal| sign(literal) * sum.pulls[literal.variable()]).sum(), sum.members)
    }
}

fn sign(literal: Literal) -> f32 {
    if literal.is_positive() { 1.0 } else { -1.0 }
}

/// Literals on distinct nodes, and the inner product of their sum with every node.
struct Sum<'p> {
    products: &'p Products,
    pulls: Vec<f32>,
    members: Vec<Literal>,
}

impl Sum<'_> {
    fn contains(&self, node: usize) -> bool {
        self.members.iter().any(|member| member.variable() == node)
    }

    fn add(&mut self, literal: Literal) {
        self.pulls
            .iter_mut()
            .zip(self.products.row(literal.variable()))
            .for_each(|(pull, x)| *pull += sign(literal) * x);
    }

    fn push(&mut self, literal: Literal) {
        self.add(literal);
        self.members.push(literal);
    }

    fn push_best(&mut self) -> Literal {
        let mut best = (-1.0, 0);
        for (node, pull) in self.pulls.iter().enumerate() {
            if pull.abs() > best.0 && !self.contains(node) {
                best = (pull.abs(), node);
            }
        }
        let literal = Literal::new(best.1 as u32, self.pulls[best.1] < 0.0);
        self.push(literal);
        literal
    }
}

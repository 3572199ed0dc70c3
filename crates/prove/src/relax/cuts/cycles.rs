//! Finds violated odd-cycle inequalities, as Barahona and Mahjoub do.
//!
//! Each node has two literals, and an edge joins literals at the distance `(1 − ⟨a, b⟩)/2`. A path of length
//! below 1 from a literal to its negation is a violated inequality. Half of such a path is enough, as the
//! other half mirrors one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;
use squarecert_linalg::Deadline;
use squarecert_model::Literal;

use super::inequality::{Literals, Source};
use crate::schedule::cost::SECONDS;

/// How hard a search looks.
#[derive(Clone, Copy)]
pub struct Thoroughness {
    /// Added to every step, so that short cycles win: they are cheaper to carry and to prove.
    toll: f32,
    /// The least violation worth an inequality.
    violation: f32,
    /// The most edges looked at from one source.
    work: usize,
}

impl Thoroughness {
    pub const QUICK: Self = Self { toll: 0.004, violation: 0.02, work: 1_200 };
    pub const EXACT: Self = Self { toll: 1e-5, violation: 1e-4, work: usize::MAX };
}

/// The fewest sources worth a thread.
const MIN_SOURCES: usize = 512;
/// What looking at an edge takes, in indexed operations.
const EDGE_OPERATIONS: f64 = 25.0;

/// A violated cycle near each source, and the seconds that finding them took. `neighbours` gives a node's edges
/// with their inner products.
pub fn separate<Edges: Iterator<Item = (u32, f32)>>(
    nodes: usize,
    neighbours: &(impl Fn(usize) -> Edges + Sync),
    sources: &[u32],
    thoroughness: Thoroughness,
    deadline: &Deadline,
) -> (Vec<Source>, f64) {
    let pieces = sources.par_chunks(sources.len().div_ceil(16).max(MIN_SOURCES)).map(|sources| {
        let mut tree = Tree { reached: vec![None; 2 * nodes], touched: vec![], work: 0 };
        let sources = sources.iter().take_while(|_| !deadline.expired());
        (
            sources
                .filter_map(|&source| tree.shortest_cycle(neighbours, source, thoroughness))
                .collect::<Vec<_>>(),
            tree.work,
        )
    });
    let (cycles, work): (Vec<_>, Vec<usize>) = pieces.unzip();
    (cycles.concat(), EDGE_OPERATIONS * SECONDS.indexed_operation * work.iter().sum::<usize>() as f64)
}

/// Shortest paths from one literal.
struct Tree {
    /// By literal: its distance and the literal before it.
    reached: Vec<Option<(f32, Literal)>>,
    touched: Vec<Literal>,
    /// The edges looked at so far.
    work: usize,
}

impl Tree {
    fn shortest_cycle<Edges: Iterator<Item = (u32, f32)>>(
        &mut self,
        neighbours: impl Fn(usize) -> Edges,
        source: u32,
        limits: Thoroughness,
    ) -> Option<Source> {
        self.touched.drain(..).for_each(|literal| self.reached[literal.index()] = None);
        let start = Literal::new(source, true);
        self.reached[start.index()] = Some((0.0, start));
        self.touched.push(start);
        // The bits of a non-negative float sort as the float does.
        let mut queue = BinaryHeap::from([Reverse((0, start))]);
        let (mut shortest, mut meeting, mut work) = (1.0 - limits.violation, None, 0);
        while let Some(Reverse((bits, here))) = queue.pop() {
            let distance = f32::from_bits(bits);
            if 2.0 * distance >= shortest || work > limits.work {
                break;
            }
            if self.reached[here.index()].is_some_and(|(best, _)| best < distance) {
                continue;
            }
            for (node, product) in neighbours(here.variable()).take(limits.work) {
                work += 1;
                for (same, product) in [(true, product), (false, -product)] {
                    let next = Literal::new(node, here.is_positive() == same);
                    let further = distance + limits.toll + 0.5 * (1.0 - product).max(0.0);
                    if further < shortest && self.reached[next.index()].is_none_or(|(best, _)| further < best)
                    {
                        self.reached[next.index()] = Some((further, here));
                        self.touched.push(next);
                        queue.push(Reverse((further.to_bits(), next)));
                        if let Some((back, _)) =
                            self.reached[(!next).index()].filter(|(back, _)| further + back < shortest)
                        {
                            (shortest, meeting) = (further + back, Some(next));
                        }
                    }
                }
            }
        }
        self.work += work;
        self.cycle_through(meeting?)
    }

    /// Joins the paths to a literal and to its negation, without the part that they share.
    fn cycle_through(&self, meeting: Literal) -> Option<Source> {
        let path = |end: Literal| -> Vec<Literal> {
            let before = |&here: &Literal| {
                self.reached[here.index()].map(|(_, before)| before).filter(|&before| before != here)
            };
            std::iter::successors(Some(end), before).collect()
        };
        let (out, back) = (path(meeting), path(!meeting));
        let shared = out.iter().rev().zip(back.iter().rev()).take_while(|(a, b)| a == b).count();
        let mut cycle = Literals::from_slice(&out[..=out.len() - shared]);
        cycle.extend(back[1..].iter().rev().skip(shared).copied());
        Source::cycle(cycle)
    }
}

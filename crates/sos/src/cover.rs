//! Few monomials of one size that make the terms of an objective products of two rows.
//!
//! All smaller monomials are rows already. So a term of odd degree `2·size − 1` needs any one of its subsets
//! of that size, which is a set cover problem, and a term of degree `2·size` needs two complementary ones.

use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet};

use squarecert_model::Polynomial;

use crate::basis::subsets;

type Monomial = Vec<u32>;

/// At most `room` monomials of `size` variables. `scores` has every such monomial, and breaks ties.
pub(crate) fn cover(
    objective: &Polynomial<f64>,
    scores: &HashMap<Monomial, f64>,
    size: usize,
    room: usize,
) -> HashSet<Monomial> {
    let terms = |degree| {
        objective.terms().filter(|term| term.0.len() == degree).map(|(term, c)| (term, c.abs())).collect()
    };
    let mut chosen = HashSet::new();
    cover_by_pairs(terms(2 * size), scores, room, &mut chosen);
    cover_greedily(terms(2 * size - 1), scores, room, &mut chosen);
    chosen
}

/// Takes the terms from the heaviest, and for each the split that lacks the fewest halves.
fn cover_by_pairs(
    mut terms: Vec<(&[u32], f64)>,
    scores: &HashMap<Monomial, f64>,
    room: usize,
    chosen: &mut HashSet<Monomial>,
) {
    terms.sort_by(|left, right| right.1.total_cmp(&left.1));
    for (term, _) in terms {
        let lacking = parts(term, term.len() / 2).map(|half| {
            let other = term.iter().copied().filter(|variable| !half.contains(variable)).collect();
            [half, other].into_iter().filter(|half| !chosen.contains(half)).collect::<Vec<_>>()
        });
        let worth = |halves: &[Monomial]| halves.iter().map(|half| scores[half]).sum::<f64>();
        let cheapest = lacking.min_by(|a, b| a.len().cmp(&b.len()).then(worth(b).total_cmp(&worth(a))));
        let room = room - chosen.len();
        chosen.extend(cheapest.filter(|halves| halves.len() <= room).into_iter().flatten());
    }
}

/// Always takes the monomial that lies in the most weight not yet covered.
fn cover_greedily(
    mut terms: Vec<(&[u32], f64)>,
    scores: &HashMap<Monomial, f64>,
    room: usize,
    chosen: &mut HashSet<Monomial>,
) {
    let mut containing: BTreeMap<Monomial, Vec<usize>> = BTreeMap::new();
    for (index, (term, weight)) in terms.iter_mut().enumerate() {
        for part in parts(term, term.len().div_ceil(2)) {
            if chosen.contains(&part) {
                *weight = 0.0;
            }
            containing.entry(part).or_default().push(index);
        }
    }
    // Floats that are not negative are ordered as their bits are. Gains only fall, so stale ones can wait.
    let mut queue: BinaryHeap<_> =
        containing.keys().map(|part| (u64::MAX, scores[part].to_bits(), part)).collect();
    while let Some((stale, score, part)) = queue.pop().filter(|top| top.0 > 0 && chosen.len() < room) {
        let gain = containing[part].iter().map(|&index| terms[index].1).sum::<f64>().to_bits();
        if gain < stale {
            queue.push((gain, score, part));
        } else {
            containing[part].iter().for_each(|&index| terms[index].1 = 0.0);
            chosen.insert(part.clone());
        }
    }
}

/// Each way to take `size` variables from a term.
pub(crate) fn parts(term: &[u32], size: usize) -> impl Iterator<Item = Monomial> {
    subsets(term.len(), size).map(|places| places.iter().map(|&place| term[place as usize]).collect())
}

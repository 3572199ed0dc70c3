//! Removes the variables of a quadratic objective whose elimination keeps it quadratic: those with at most three
//! terms, and those with a dominant one.

use squarecert_model::{Polynomial, Problem};
use squarecert_proof::Step;

use super::WORTH_COPYING;
use super::reduction::Reduction;
use crate::schedule::cost::BYTES_PER_NEW_TERM;

const NAME: &str = "variable elimination";

/// The rounds may read this many times the first polynomial's terms, and this many more.
const WORK: (usize, usize) = (12, 2_000_000);
/// A problem with more literals than this is expanded only if enough variables occur rarely.
const LARGE: usize = 2_000_000;

pub fn reduce(reduction: &mut Reduction, memory: f64) {
    let (before, problem) = (reduction.state().clone(), reduction.state().problem().clone());
    let fits = 3.0 * BYTES_PER_NEW_TERM * problem.literal_count() as f64 <= memory;
    if !fits || (problem.literal_count() > LARGE && !has_rare_variables(&problem)) {
        return;
    }
    let mut work = 0;
    if reduction.apply("absolute values", [Step::Expand(3)]).is_some() {
        let limit = WORK.0 * reduction.state().term_count() + WORK.1;
        while work < limit {
            let order = round(&reduction.state().polynomial(), problem.variables());
            if order.is_empty() || reduction.apply(NAME, [Step::Eliminate(order)]).is_none() {
                break;
            }
            work += problem.variables() + reduction.state().term_count();
        }
    }
    if work == 0 {
        reduction.revert(before);
    }
}

fn has_rare_variables(problem: &Problem) -> bool {
    let mut counts = vec![0u8; problem.variables()];
    for literal in problem.constraints().flat_map(|constraint| constraint.literals) {
        counts[literal.variable()] = counts[literal.variable()].saturating_add(1);
    }
    counts.iter().filter(|&&count| count <= 3).count() as f64 > WORTH_COPYING.1 * counts.len() as f64
}

/// The terms with one variable.
#[derive(Clone, Copy, Default)]
struct Star {
    terms: u32,
    total: f64,
    heaviest: f64,
    /// The other variables of the heaviest term, and of the first three terms.
    partner: Option<u32>,
    neighbours: [Option<u32>; 3],
}

/// Variables that can go in this order. Merging a variable into its partner leaves the others' dominant terms
/// dominant, so only a variable that gains terms must wait for the next round.
fn round(polynomial: &Polynomial<f64>, variables: usize) -> Vec<u32> {
    let mut stars = vec![Star::default(); variables];
    for (monomial, coefficient) in polynomial.terms() {
        for (place, &variable) in monomial.iter().enumerate() {
            let (star, other) = (&mut stars[variable as usize], monomial.get(1 - place.min(1)).copied());
            star.neighbours.get_mut(star.terms as usize).into_iter().for_each(|slot| *slot = other);
            (star.terms, star.total) = (star.terms + 1, star.total + coefficient.abs());
            if coefficient.abs() > star.heaviest {
                (star.heaviest, star.partner) = (coefficient.abs(), other);
            }
        }
    }
    // Each variable's terms go to its heir, which is itself while it stays. `None` is the constant.
    let mut heirs: Vec<Option<u32>> = (0..variables as u32).map(Some).collect();
    let (mut waits, mut order) = (vec![false; variables], vec![]);
    for (variable, star) in (0..).zip(&stars).filter(|(_, star)| star.terms > 0) {
        // Sums of doubles are exact up to here, and beyond it a tie cannot be told.
        let margin = if star.total < 2f64.powi(40) { 0.0 } else { 1e-9 * star.total };
        let dominant = 2.0 * star.heaviest >= star.total + margin;
        if waits[variable as usize] || !(dominant || star.terms <= 3) {
            continue;
        }
        let heir_of = |other: Option<u32>| other.and_then(|other| heirs[other as usize]);
        let gainers =
            if dominant { [heir_of(star.partner), None, None] } else { star.neighbours.map(heir_of) };
        gainers.into_iter().flatten().for_each(|gainer| waits[gainer as usize] = true);
        heirs[variable as usize] = gainers[0];
        order.push(variable);
    }
    order
}

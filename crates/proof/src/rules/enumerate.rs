//! The terms and constraints that lie inside a set of variables are at most their maximum over the
//! assignments to that set which meet the hard constraints inside it. If there is no such assignment, nothing
//! is feasible. Values come from Walsh–Hadamard transforms in integers, so nothing is rounded.

use std::ops::{Add, Neg, Sub};
use std::sync::Arc;

use squarecert_linalg::Stopped;
use squarecert_linalg::lanes::map_pieces;
use squarecert_model::Literal;
use squarecert_model::fourier::walsh_hadamard;

use super::inside::Places;
use crate::ledger::{Ledger, MAX_TICKS};
use crate::memory::polynomial_bytes;
use crate::rejection::require;
use crate::{Fault, Replay};

/// The most variables in one set.
pub const MAX_ENUMERATED: usize = 30;

/// Variables per transform: its table stays in the first cache levels, and outweighs folding the terms into
/// it.
const TABLE_BITS: usize = 13;

/// What lies inside one set. A point is a mask whose set bits are the false variables.
#[derive(Default)]
struct Inside {
    terms: Vec<(usize, i128)>,
    hard: Vec<usize>,
    soft: Vec<usize>,
}

pub fn apply(replay: &mut Replay, groups: &[Vec<u32>]) -> Result<(), Fault> {
    require!(
        groups.iter().all(|set| set.len() <= MAX_ENUMERATED),
        "a set has more than {MAX_ENUMERATED} variables"
    );
    replay.budget_beside_weights()?.reserve(bytes(replay, groups))?;
    let places = Places::new(replay, groups)?;
    let mut insides: Vec<Inside> = groups.iter().map(|_| Inside::default()).collect();
    for (monomial, ticks) in replay.polynomial.terms() {
        if let Some(group) = places.of_term(monomial) {
            let bits = monomial.iter().filter_map(|&variable| places.position(variable as usize));
            insides[group].terms.push((bits.map(|bit| 1 << bit).sum(), ticks));
        }
    }
    let mut weights = replay.weights.to_vec();
    for (index, constraint) in replay.problem.constraints().enumerate() {
        if let Some(group) = places.of_constraint(replay, constraint) {
            let weight = std::mem::take(&mut weights[index]);
            if constraint.hard {
                insides[group].hard.push(index);
            } else if weight != 0 {
                insides[group].soft.push(index);
            }
        }
    }
    let mut ledger = Ledger::new(
        &replay.polynomial.select_terms(|monomial| places.of_term(monomial).is_none()),
        replay.scale,
        replay.budget(),
    );
    let mut maximisers = replay.maximisers.to_vec();
    for (variables, inside) in groups.iter().zip(&insides) {
        let Some((ticks, point)) = maximum(replay, &places, inside, variables.len())? else {
            replay.facts.infeasible = true;
            break;
        };
        ledger.add(&[], ticks);
        maximisers
            .extend(variables.iter().enumerate().map(|(bit, &v)| Literal::new(v, point >> bit & 1 == 0)));
    }
    replay.polynomial = ledger.finish()?;
    (replay.weights, replay.maximisers) = (Arc::new(weights), Arc::new(maximisers));
    Ok(())
}

/// At least what a step takes beside the state. A term is either copied, or listed twice as inside a set.
fn bytes(replay: &Replay, groups: &[Vec<u32>]) -> f64 {
    let (problem, threads) = (&replay.problem, rayon::current_num_threads());
    let terms = 2 * size_of::<(usize, i128)>() * replay.polynomial.term_count();
    let hard = problem.constraints().filter(|constraint| constraint.hard).count();
    let constraints = size_of::<usize>() * (problem.constraint_count() + threads * hard);
    // The first allocation of each of a set's three lists holds four items.
    let sets = (size_of::<Inside>() + 256) * groups.len();
    polynomial_bytes(&replay.polynomial).max(terms as f64)
        + (constraints + sets) as f64
        + Places::bytes(replay, groups)
}

/// The greatest value at a feasible point, and that point.
fn maximum(
    replay: &Replay,
    places: &Places,
    inside: &Inside,
    bits: usize,
) -> Result<Option<(i128, usize)>, Fault> {
    let total = |sum: u128, ticks: i128| sum.saturating_add(ticks.unsigned_abs());
    let mass = inside.terms.iter().map(|term| term.1).fold(0, total);
    require!(
        inside.soft.iter().map(|&j| replay.weights[j]).fold(mass, total) <= MAX_TICKS,
        "the weights are too large"
    );
    // Narrow integers fill more SIMD lanes, and most polynomials fit them once common zero bits are dropped.
    let zeros = inside.terms.iter().map(|term| term.1.trailing_zeros()).min().unwrap_or(0);
    Ok(if mass >> zeros <= i32::MAX as u128 {
        scan(replay, places, inside, bits, zeros, |ticks| ticks as i32)?
    } else {
        scan(replay, places, inside, bits, 0, |ticks| ticks)?
    })
}

fn scan<T>(
    replay: &Replay,
    places: &Places,
    inside: &Inside,
    bits: usize,
    zeros: u32,
    narrow: fn(i128) -> T,
) -> Result<Option<(i128, usize)>, Stopped>
where
    T: Copy + Default + Ord + Sync + Into<i128> + Add<Output = T> + Sub<Output = T> + Neg<Output = T>,
{
    let terms: Vec<(usize, T)> =
        inside.terms.iter().map(|&(mask, ticks)| (mask, narrow(ticks >> zeros))).collect();
    let bonus: i128 = inside.soft.iter().map(|&index| (-replay.weights[index]).max(0)).sum();
    let low_bits = bits.min(TABLE_BITS);
    let pieces = map_pieces(
        &mut vec![(); 1 << (bits - low_bits)],
        1 << bits,
        #[inline(always)]
        |first, piece| {
            let mut table = vec![T::default(); 1 << low_bits];
            let mut hard = inside.hard.clone();
            let mut best = (i128::MIN, 0);
            for high in (first..first + piece.len()).map(|high| high << low_bits) {
                replay.limits.deadline.check()?;
                table.fill(T::default());
                for &(mask, value) in &terms {
                    let slot = &mut table[mask & ((1 << low_bits) - 1)];
                    *slot = *slot + if (mask & high).count_ones() % 2 == 0 { value } else { -value };
                }
                walsh_hadamard(&mut table);
                let at_most = |value: T| (value.into() << zeros) + bonus;
                if at_most(table.iter().copied().fold(table[0], T::max)) <= best.0 {
                    continue;
                }
                for (point, &value) in (high..).zip(&table) {
                    if at_most(value) > best.0 {
                        let ticks = evaluate(
                            replay,
                            places,
                            (&mut hard, &inside.soft),
                            point,
                            at_most(value),
                            best.0,
                        );
                        best = ticks.map_or(best, |ticks| (ticks, point));
                    }
                }
            }
            Ok(best)
        },
    );
    let best =
        pieces.into_iter().try_fold((i128::MIN, 0), |best, piece| piece.map(|piece| best.max(piece)))?;
    Ok((best.0 > i128::MIN).then_some(best))
}

/// Lowers a point's optimistic value by what its constraints really cost. `None` if the point is infeasible
/// or no better than `to_beat`.
fn evaluate(
    replay: &Replay,
    places: &Places,
    (hard, soft): (&mut [usize], &[usize]),
    point: usize,
    at_most: i128,
    to_beat: i128,
) -> Option<i128> {
    let value_of = |v: usize| {
        places.position(v).map_or_else(|| replay.fixed(v) == Some(true), |bit| point >> bit & 1 == 0)
    };
    let holds = |index: usize| replay.problem.constraint(index).holds(value_of);
    if let Some(violated) = hard.iter().position(|&index| !holds(index)) {
        // Neighbouring points tend to violate the same constraint.
        hard.swap(0, violated);
        return None;
    }
    soft.iter().try_fold(at_most, |value, &index| {
        let weight = replay.weights[index];
        Some(value - if holds(index) { (-weight).max(0) } else { weight.max(0) })
            .filter(|&value| value > to_beat)
    })
}

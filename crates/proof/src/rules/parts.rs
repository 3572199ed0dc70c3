//! What lies inside a set of variables is minus the cost of a problem on them, which each feasible point
//! meets. So it is at most minus any bound on that problem, and the bounds of disjoint sets add. Weights must
//! convert exactly, and a bound is rounded down on its way back.

use std::sync::Arc;

use squarecert_model::{Literal, Predicate, Problem, Sense, Weight};

use super::inside::Places;
use crate::ledger::Ledger;
use crate::memory::{Budget, polynomial_bytes, predicate_bytes};
use crate::rejection::{require, required};
use crate::step::Parts;
use crate::{Closed, Fault, Replay};

/// The most bits below the cost unit.
pub const MAX_PART_BITS: u32 = 24;

/// What a part takes however small it is, and what a term's constraint and weight take beyond the term.
const BYTES_PER_PART: usize = 1_536;
const BYTES_PER_TERM: usize = 48;

/// At least the memory of the cases, and of the state that is left.
pub fn bytes(replay: &Replay, sets: &[Vec<u32>]) -> f64 {
    let restricted = replay.problem.constraints().map(|each| predicate_bytes(each.predicate, each.literals));
    let terms =
        polynomial_bytes(&replay.polynomial) + (BYTES_PER_TERM * replay.polynomial.term_count()) as f64;
    let lists = 2 * size_of_val(&replay.weights[..]) + BYTES_PER_PART * sets.len();
    // The parts' lists grow side by side, and so leave holes.
    1.5 * (replay.problem_bytes() + terms)
        + restricted.sum::<f64>()
        + lists as f64
        + Places::bytes(replay, sets)
}

/// Moves the inside of each set out of the state, and into a case.
pub fn cases(replay: &mut Replay, Parts { sets, bits }: &Parts) -> Result<Vec<Replay>, Fault> {
    require!(!sets.is_empty() && *bits <= MAX_PART_BITS, "there is no set, or there are too many bits");
    let budget = replay.budget().holding(bytes(replay, sets))?;
    let places = Places::new(replay, sets)?;
    let mut problems = vec![Problem::new(Sense::Min); sets.len()];
    for (problem, variables) in problems.iter_mut().zip(sets) {
        require!(variables.is_sorted(), "a set is not in increasing order");
        problem.declare_variables(variables.len())?;
    }
    let renamed =
        |variable: usize, value| Literal::new(places.position(variable).expect("it is inside"), value);
    let soft = |ticks: i128| {
        let units = required(replay.scale.exact_units(ticks, *bits), "a weight is no whole number of units")?;
        Ok::<_, Fault>(Weight::Soft(units.into()))
    };

    let outside = replay.polynomial.select_terms(|monomial| places.of_term(monomial).is_none());
    let (mut ledger, mut literals) = (Ledger::new(&outside, replay.scale, budget), vec![]);
    for (monomial, ticks) in replay.polynomial.terms() {
        let Some(part) = places.of_term(monomial) else { continue };
        // `c·x_S` is `|c| − 2|c|·violated` for the xor that holds where it is positive.
        let as_it_is = (ticks > 0) == (monomial.len() % 2 == 1);
        literals.clear();
        literals.extend(monomial.iter().map(|&v| renamed(v as usize, as_it_is || v != monomial[0])));
        problems[part].add(Predicate::Xor, &literals, soft(2 * ticks.abs())?)?;
        ledger.add(&[], ticks.abs());
    }
    let mut weights = replay.weights.to_vec();
    for (index, constraint) in replay.problem.constraints().enumerate() {
        let fixed = |variable| replay.fixed(variable);
        let home = places.of_constraint(replay, constraint);
        let Some(part) = home.filter(|_| constraint.hard || weights[index] != 0) else { continue };
        let weight = std::mem::take(&mut weights[index]);
        if constraint.can_be(false, fixed) {
            let (predicate, mut literals) = constraint.restricted(fixed);
            literals.iter_mut().for_each(|l| *l = renamed(l.variable(), l.is_positive()));
            problems[part].add(
                predicate,
                &literals,
                if constraint.hard { Weight::Hard } else { soft(weight)? },
            )?;
        }
    }
    (replay.polynomial, replay.weights) = (ledger.finish()?, Arc::new(weights));
    Ok(problems.into_iter().map(|problem| replay.for_part(Arc::new(problem))).collect())
}

pub fn join(replay: &mut Replay, parts: &Parts, cases: &[Closed]) -> Result<(), Fault> {
    let mut ledger = replay.ledger_within(Budget::unlimited());
    for case in cases {
        match case.least_cost() {
            Some(units) => ledger
                .add(&[], -required(replay.scale.ticks_of_units(units, parts.bits), "a bound is too weak")?),
            None => replay.facts.infeasible = true,
        }
    }
    replay.polynomial = ledger.finish()?;
    Ok(())
}

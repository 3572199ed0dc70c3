//! Unit propagation on the hard constraints, recorded as `fix` and `infeasible` steps.

use std::collections::VecDeque;

use squarecert_linalg::SparseMatrix;
use squarecert_model::{Comparison, Constraint, Literal, Predicate};
use squarecert_proof::{Replay, Step};

use crate::session::Session;

/// Literal visits allowed beyond a few passes. A long sum that forces many of its literals takes quadratic
/// time, and this cuts it short.
const SPARE_WORK: usize = 200_000_000;
/// What finding a constraint's candidates takes, in visits of all its literals.
const CANDIDATE_VISITS: usize = 4;

/// The replay with every forced variable fixed, or `None` if that ends the run.
pub fn fix_forced(session: &mut Session<'_>, replay: Replay) -> Option<Replay> {
    if !session.has_hard || !session.begin("unit propagation") {
        return Some(replay);
    }
    let problem = session.problem;
    let hard = || problem.constraints().enumerate().filter(|(_, constraint)| constraint.hard);
    let occurrences = hard().flat_map(|(index, constraint)| {
        constraint.literals.iter().map(move |literal| (literal.variable(), index as u32, ()))
    });
    let occurrences = SparseMatrix::from_entries(problem.variables(), occurrences);
    let mut queue: VecDeque<usize> = hard().map(|(index, _)| index).collect();
    let mut queued = vec![true; problem.constraint_count()];
    let (mut fixed, mut forced, mut conflict) = (vec![None; problem.variables()], vec![], None);
    let mut work_left = SPARE_WORK + 20 * problem.literal_count();
    while let Some(index) = queue.pop_front().filter(|_| work_left > 0) {
        queued[index] = false;
        let constraint = problem.constraint(index);
        if !constraint.can_be(true, |variable| fixed[variable]) {
            conflict = Some(index);
            break;
        }
        let cost = match constraint.predicate {
            Predicate::Table(table) => table.rows().len(),
            _ => constraint.literals.len(),
        };
        work_left = work_left.saturating_sub(CANDIDATE_VISITS * cost);
        for variable in candidates(constraint, &fixed) {
            work_left = work_left.saturating_sub(2 * cost);
            let impossible = |value| {
                !constraint.can_be(true, |other| if other == variable { Some(value) } else { fixed[other] })
            };
            let value = [true, false]
                .into_iter()
                .find(|&value| work_left > 0 && fixed[variable].is_none() && impossible(!value));
            let Some(value) = value else { continue };
            fixed[variable] = Some(value);
            forced.push((index, variable as u32, value));
            let neighbours = occurrences.row(variable).iter().map(|entry| entry.column as usize);
            queue.extend(neighbours.filter(|&other| !std::mem::replace(&mut queued[other], true)));
        }
    }
    session.settle(forced.iter().map(|&(_, variable, value)| Literal::new(variable, value)));
    let steps =
        (!forced.is_empty()).then_some(Step::Fix(forced)).into_iter().chain(conflict.map(Step::Infeasible));
    let replay = steps.into_iter().try_fold(replay, Replay::apply).ok()?;
    session.offer(&replay, "unit propagation");
    conflict.is_none().then_some(replay)
}

/// The free variables that the constraint might force. A clause or a parity forces only its last one.
fn candidates(constraint: Constraint<'_>, fixed: &[Option<bool>]) -> Vec<usize> {
    let mut free =
        constraint.literals.iter().map(|literal| literal.variable()).filter(|&v| fixed[v].is_none());
    if !matches!(constraint.predicate, Predicate::Or | Predicate::Xor | Predicate::NotAllEqual) {
        return constraint
            .comparison()
            .map_or_else(|| free.collect(), |comparison| weighty(&comparison, fixed));
    }
    free.next().filter(|&first| free.all(|other| other == first)).into_iter().collect()
}

/// The free variables whose terms weigh more than the room that a comparison has left.
fn weighty(comparison: &Comparison<'_>, fixed: &[Option<bool>]) -> Vec<usize> {
    let room = comparison.room(|variable| fixed[variable]);
    let shares = comparison.products.iter().flat_map(|&(coefficient, factors)| {
        factors.iter().map(move |factor| (factor.variable(), coefficient.abs()))
    });
    let mut shares: Vec<_> = shares.filter(|share| fixed[share.0].is_none()).collect();
    shares.sort_unstable();
    let weight = |run: &[(usize, i128)]| run.iter().fold(0, |sum, share| share.1.saturating_add(sum));
    shares.chunk_by(|a, b| a.0 == b.0).filter(|run| weight(run) > room).map(|run| run[0].0).collect()
}

#[cfg(test)]
mod tests {
    use rand::Rng;
    use squarecert_testkit::{awkward_problem, rng};

    use super::*;

    #[test]
    fn every_variable_that_a_comparison_forces_is_weighty() {
        let mut forced = 0;
        for seed in 0..2_000 {
            let (problem, rng) = (awkward_problem(seed, 6, 6), &mut rng(seed));
            let fixed: Vec<_> =
                (0..problem.variables()).map(|_| rng.random_bool(0.3).then(|| rng.random())).collect();
            for constraint in problem.constraints().filter(|c| c.can_be(true, |variable| fixed[variable])) {
                let Some(comparison) = constraint.comparison() else { continue };
                for variable in (0..fixed.len()).filter(|&variable| fixed[variable].is_none()) {
                    let possible = |value| {
                        constraint.can_be(true, |v| if v == variable { Some(value) } else { fixed[v] })
                    };
                    if !possible(true) || !possible(false) {
                        forced += 1;
                        assert!(weighty(&comparison, &fixed).contains(&variable), "seed {seed}");
                    }
                }
            }
        }
        assert!(forced > 100);
    }
}

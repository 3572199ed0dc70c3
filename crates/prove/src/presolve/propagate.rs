//! Unit propagation on the hard constraints, recorded as `fix` and `infeasible` steps.

use std::collections::VecDeque;

use squarecert_linalg::SparseMatrix;
use squarecert_model::{Comparison, Constraint, Predicate, Problem};
use squarecert_proof::{Replay, Step};

use super::reduction::Reduction;

/// Literal visits allowed beyond a few passes. A long sum that forces many of its literals takes quadratic
/// time, and this cuts it short.
const SPARE_WORK: usize = 200_000_000;
/// What finding a constraint's candidates takes, in visits of all its literals.
const CANDIDATE_VISITS: usize = 4;

/// Fixes every forced variable.
pub fn fix_forced(reduction: &mut Reduction) -> Option<()> {
    let (mut steps, _) = Propagator::new(reduction.state().problem()).run(reduction.state(), None);
    steps.extend(matches!(steps[..], [Step::Fix(_)]).then_some(Step::Substitute));
    reduction.apply("unit propagation", steps)
}

/// The hard constraints of each variable.
pub struct Propagator(SparseMatrix<()>);

impl Propagator {
    pub fn new(problem: &Problem) -> Self {
        let hard = problem.constraints().enumerate().filter(|(_, constraint)| constraint.hard);
        let occurrences = hard.flat_map(|(index, constraint)| {
            constraint.literals.iter().map(move |literal| (literal.variable(), index as u32, ()))
        });
        Self(SparseMatrix::from_entries(problem.variables(), occurrences))
    }

    /// The steps, and the literals that were visited. With `newly_fixed`, the state had nothing left to force
    /// before those variables were fixed.
    pub fn run(&self, state: &Replay, newly_fixed: Option<&[u32]>) -> (Vec<Step>, usize) {
        let problem = state.problem();
        let around = |variable: usize| self.0.row(variable).iter().map(|entry| entry.column as usize);
        let mut queued = vec![false; problem.constraint_count()];
        let mut queue: VecDeque<usize> = match newly_fixed {
            Some(variables) => variables.iter().flat_map(|&variable| around(variable as usize)).collect(),
            None => (0..queued.len()).filter(|&index| problem.constraint(index).hard).collect(),
        };
        queue.retain(|&index| !std::mem::replace(&mut queued[index], true));
        let mut fixed: Vec<_> = (0..problem.variables()).map(|variable| state.fixed(variable)).collect();
        let (mut forced, mut conflict) = (vec![], None);
        let (mut work, limit) = (fixed.len(), SPARE_WORK + 20 * problem.literal_count());
        while let Some(index) = queue.pop_front().filter(|_| work < limit) {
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
            work += CANDIDATE_VISITS * cost;
            for variable in candidates(constraint, &fixed) {
                work += 2 * cost;
                let impossible = |value| {
                    !constraint
                        .can_be(true, |other| if other == variable { Some(value) } else { fixed[other] })
                };
                let open = work < limit && fixed[variable].is_none();
                let Some(value) = [true, false].into_iter().find(|&value| open && impossible(!value)) else {
                    continue;
                };
                fixed[variable] = Some(value);
                forced.push((index, variable as u32, value));
                queue.extend(around(variable).filter(|&other| !std::mem::replace(&mut queued[other], true)));
            }
        }
        let fix = (!forced.is_empty()).then_some(Step::Fix(forced));
        (fix.into_iter().chain(conflict.map(Step::Infeasible)).collect(), work)
    }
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

use std::sync::Arc;

use squarecert_model::random::{Family, Recipe};
use squarecert_model::{Problem, TruthTable};
use squarecert_proof::Limits;
use squarecert_testkit::{awkward_problem, optimum};

use super::*;

/// For each candidate: its degree, and the least cost that the checker accepts after it alone.
fn proved(problem: &Problem) -> Vec<(usize, i128)> {
    let start = Replay::new(problem, Limits::default());
    let bound = |candidate: Candidate| {
        let replay = candidate.steps.into_iter().try_fold(start.clone(), Replay::apply).unwrap();
        (replay.polynomial().degree(), replay.conclude().unwrap().least_cost().unwrap_or(i128::MAX))
    };
    candidates(&start, &Deadline::never()).into_iter().map(bound).collect()
}

fn random(family: Family, arity: usize, n: usize, m: usize) -> Problem {
    Recipe::new(family, arity, n, m).generate().unwrap().problem
}

fn table(arity: usize, holds: impl Fn(usize) -> bool) -> Family {
    Family::Table(Arc::new(TruthTable::new((0..1 << arity).map(holds).collect()).unwrap()))
}

#[test]
fn steps_for_awkward_problems_are_accepted_and_true() {
    let mut tried = 0;
    for seed in 0..1_000 {
        let problem = awkward_problem(seed, 6, 5);
        for (_, bound) in proved(&problem) {
            assert!(optimum(&problem).is_none_or(|truth| bound <= truth), "seed {seed}");
            tried += 1;
        }
    }
    assert!(tried > 100);
}

#[test]
fn majorities_of_any_length_or_spelling_are_refuted_at_degree_one() {
    for problem in [
        random(Family::Majority, 5, 2_000, 20_000),
        random(table(5, |row| row.count_ones() >= 3), 5, 2_000, 20_000),
        random(Family::Majority, 101, 200, 20_000),
    ] {
        assert!(matches!(proved(&problem)[0], (1, 1..)));
    }
}

#[test]
fn the_first_degree_is_the_first_without_a_uniform_distribution() {
    let first_degree = |family, arity| proved(&random(family, arity, 20, 2_000)).first().map(|found| found.0);
    // Exactly two of four has uniform marginals, but no pairwise uniform distribution.
    assert_eq!(first_degree(table(4, |row| row.count_ones() == 2), 4), Some(2));
    // x₁ ⊕ x₂ ⊕ x₃ ⊕ (x₄ ∧ x₅) is pairwise uniform.
    let goldreich = table(5, |row| ((row & 7).count_ones() % 2 == 1) != (row >> 3 == 3));
    assert_eq!(first_degree(goldreich, 5), Some(3));
    // Not-all-equal of five is implied by a 4-XOR, and so is 3-wise uniform.
    assert!(first_degree(Family::Nae, 5).is_none_or(|degree| degree == 4));
    assert_eq!(proved(&random(Family::Sat, 1_000, 2_000, 10)), []);
}

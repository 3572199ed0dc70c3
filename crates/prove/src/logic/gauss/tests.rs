use std::sync::Arc;

use rand::Rng;
use squarecert_linalg::Deadline;
use squarecert_model::random::{Family, Recipe};
use squarecert_model::{Problem, Sense, TruthTable, Weight};
use squarecert_proof::Limits;
use squarecert_testkit::{awkward_problem, literals, optimum, random_literals, rng};

use super::*;

fn eliminate(replay: &Replay, work: u64, bytes: u64) -> Elimination {
    let budget = Budget { work, further_work: work, bytes, deadline: &Deadline::never() };
    pack(parities(replay), replay.problem().variables(), budget)
}

/// The least cost that the checker accepts (`None` for infeasible), and the assignment.
fn proved(problem: &Problem) -> (Option<i128>, Option<Vec<bool>>) {
    let replay = Replay::new(problem, Limits::default());
    let found = eliminate(&replay, u64::MAX, u64::MAX);
    let verified = replay.apply(Step::Parity(found.contradictions)).unwrap().conclude().unwrap();
    (verified.least_cost(), found.assignment)
}

#[test]
fn bounds_on_awkward_problems_are_accepted_and_true() {
    for seed in 0..2_000 {
        let problem = awkward_problem(seed, 6, 3);
        let (bound, truth) = (proved(&problem).0, optimum(&problem));
        assert!(truth.is_none() || bound.is_some_and(|bound| Some(bound) <= truth), "seed {seed}");
    }
}

#[test]
fn a_system_is_either_solved_or_refuted() {
    for seed in 0..2_000 {
        let (mut problem, rng) = (Problem::new(Sense::Min), &mut rng(seed));
        let (variables, mut least) = (rng.random_range(1..=10), 0);
        for _ in 0..rng.random_range(1..=2 * variables) {
            let weight: i128 = [-3, -1, 1, 2, 5][rng.random_range(0..5)];
            let hard = seed % 2 == 0 && rng.random_bool(0.5);
            least += if hard { 0 } else { weight.min(0) };
            let literals = random_literals(2 * rng.random_range(0..3) + 1, variables, rng);
            problem
                .add(Predicate::Xor, &literals, if hard { Weight::Hard } else { Weight::Soft(weight.into()) })
                .unwrap();
        }
        let ((bound, assignment), truth) = (proved(&problem), optimum(&problem));
        assert_eq!(bound.is_some(), truth.is_some(), "seed {seed}");
        assert_eq!(bound == Some(least), truth == Some(least), "seed {seed}");
        let cost = assignment.and_then(|values| problem.cost(&values));
        assert_eq!(cost.is_some(), truth.is_some(), "seed {seed}");
        assert!(bound <= truth && (truth != Some(least) || cost == truth), "seed {seed}");
    }
}

#[test]
fn contradictions_share_a_weight_and_parities_may_be_tables() {
    // Two odd cycles through one heavy edge, one of whose sides is spelled as a table and as not-all-equal.
    let differ = Predicate::Table(Arc::new(TruthTable::new(vec![false, true, true, false]).unwrap()));
    let mut problem = Problem::new(Sense::Min);
    for (predicate, pair, weight) in [
        (Predicate::Xor, [1, 2], 9),
        (Predicate::Xor, [1, 3], 3),
        (Predicate::Xor, [2, 3], 3),
        (differ, [1, 4], 4),
        (Predicate::NotAllEqual, [2, 4], 4),
    ] {
        problem.add(predicate, &literals(&pair), Weight::Soft(weight.into())).unwrap();
    }
    assert_eq!((proved(&problem).0, optimum(&problem)), (Some(7), Some(7)));
}

#[test]
fn large_random_systems_are_refuted_and_planted_ones_solved() {
    for (arity, n, m) in [(3, 20_000, 21_000), (7, 2_000, 2_100), (3, 100, 5_000), (2, 1_000, 2_000)] {
        let recipe = Recipe::new(Family::Xor, arity, n, m);
        assert!(proved(&recipe.generate().unwrap().problem).0 >= Some(1));
        let planted = Recipe { planted: Some(0.0), ..recipe }.generate().unwrap().problem;
        assert_eq!(planted.cost(&proved(&planted).1.unwrap()), Some(0));
    }
}

#[test]
fn running_out_of_work_or_memory_gives_no_assignment() {
    let problem = Recipe::new(Family::Xor, 3, 2_000, 2_100).generate().unwrap().problem;
    let replay = Replay::new(&problem, Limits::default());
    for (work, memory) in [(1_000, u64::MAX), (u64::MAX, 1_000)] {
        assert!(eliminate(&replay, work, memory).assignment.is_none());
    }
}

#[test]
fn both_directions_of_substitution_give_the_same_checks() {
    let mut rng = squarecert_testkit::rng(1);
    for (variables, count) in [(10, 14), (900, 1_000), (6_000, 5_900)] {
        let equation = |_| Equation {
            variables: rand::seq::index::sample(&mut rng, variables, 3).iter().map(|v| v as u32).collect(),
            odd: rng.random(),
        };
        let equations: Vec<_> = (0..count).map(equation).collect();
        let (system, deadline) = (triangular::Triangular::new(&equations, variables), Deadline::never());
        assert!(!system.checks.is_empty());
        assert_eq!(system.substitute_backwards(&deadline), system.substitute_forwards(&deadline));
    }
}

//! The solver against brute force, with every refutation put before the checker.

use rand::Rng;
use squarecert_linalg::Deadline;
use squarecert_model::{Literal, Predicate, Problem, Sense, Weight};
use squarecert_proof::{Limits, Replay, Step};
use squarecert_testkit::{awkward_problem, optimum, rng, uniform_problem};

use super::formula::Formula;
use super::solver::{Answer, HARD, Question, Solver};

/// Asks whether anything costs less than `claim`.
fn ask(problem: &Problem, claim: i128) -> Answer {
    let shares: Vec<u128> =
        problem.constraints().map(|c| if c.hard { HARD } else { c.weight.unsigned_abs() }).collect();
    let question = Question { shares: &shares, least: (claim - problem.least_conceivable_cost()) as u128 };
    let formula = Formula::of(&Replay::new(problem, Limits::default()));
    Solver::new(&formula, question).run(u64::MAX, f64::INFINITY, &Deadline::never()).unwrap()
}

fn checked(problem: &Problem, answer: Answer) -> Option<i128> {
    let Answer::Refuted(core) = answer else { panic!("nothing was refuted") };
    let replay = Replay::new(problem, Limits::default()).apply(Step::Resolution(vec![core])).unwrap();
    replay.conclude().unwrap().least_cost()
}

#[test]
fn it_proves_the_optimum_and_no_more() {
    for seed in 0..1_500 {
        // Every constraint on this few literals has an encoding.
        let problem = awkward_problem(seed, 10, 6);
        let Some(best) = optimum(&problem) else {
            let greatest = problem.offset() + problem.constraints().map(|c| c.weight.max(0)).sum::<i128>();
            assert_eq!(checked(&problem, ask(&problem, greatest + 1)), None, "seed {seed}");
            continue;
        };
        let Answer::Met(assignment) = ask(&problem, best + 1) else { panic!("seed {seed}: no assignment") };
        assert_eq!(problem.cost(&assignment), Some(best), "seed {seed}");
        if best > problem.least_conceivable_cost() {
            assert_eq!(checked(&problem, ask(&problem, best)), Some(best), "seed {seed}");
        }
    }
}

#[test]
fn long_cardinality_constraints_propagate_and_explain() {
    for seed in 0..200 {
        let (mut problem, rng) = (Problem::new(Sense::Min), &mut rng(seed));
        for _ in 0..14 {
            let arity = rng.random_range(5..=12);
            let variables = rand::seq::index::sample(rng, 12, arity).into_iter();
            let literals: Vec<Literal> = variables.map(|v| Literal::new(v as u32, rng.random())).collect();
            let predicate = [Predicate::AtLeast, Predicate::AtMost][seed as usize % 2](arity as u32 / 2);
            let weight = if rng.random_bool(0.1) {
                Weight::Hard
            } else {
                Weight::Soft(rng.random_range(1i128..9).into())
            };
            problem.add(predicate, &literals, weight).unwrap();
        }
        if let Some(best) = optimum(&problem).filter(|&best| best > 0) {
            assert_eq!(checked(&problem, ask(&problem, best)), Some(best), "seed {seed}");
            assert!(matches!(ask(&problem, best + 1), Answer::Met(_)), "seed {seed}");
        }
    }
}

#[test]
fn a_long_search_restarts_and_forgets() {
    let problem = uniform_problem(&Predicate::Or, 3, (190, 900), None, &mut rng(1));
    let answer = ask(&problem, 1);
    assert!(matches!(&answer, Answer::Refuted(core) if core.chains.iter().len() > 2_000));
    assert_eq!(checked(&problem, answer), Some(1));
}

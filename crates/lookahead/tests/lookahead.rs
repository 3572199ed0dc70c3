//! Answers against brute force, with every refutation written out and checked again.

use std::sync::Arc;

use rand::Rng;
use squarecert_linalg::Deadline;
use squarecert_lookahead::{Answer, Demand, Formula, Refuter};
use squarecert_model::random::{Family, Recipe};
use squarecert_model::{Predicate, Problem, Sense, Weight};
use squarecert_proof::{Limits, Proof, Replay, Step, check};
use squarecert_testkit::{assignments, awkward_problem, literals, random_literals, rng};

enum Decided {
    /// The least cost that the proof shows, and its JSON.
    Refuted(Option<i128>, Vec<u8>),
    Satisfied(Vec<bool>),
}

/// With the work that it took.
fn decide(start: Replay, demand: Demand, most_work: u64, threads: usize) -> (Decided, u64) {
    let problem = start.problem().clone();
    let mut refuter = Refuter::new(Formula::new(&problem, demand), start.clone());
    let answer = loop {
        if let Some(answer) = refuter.advance(most_work, threads, &Deadline::never()).unwrap() {
            break answer;
        }
    };
    let decided = match answer {
        Answer::Satisfied(values) => Decided::Satisfied(values),
        Answer::Refuted(closed) => {
            let mut json = vec![];
            start.verify(&closed).unwrap().proof().write_json(&mut json).unwrap();
            let verified = check(&problem, &Proof::from_json(&json).unwrap(), &Limits::default()).unwrap();
            Decided::Refuted(verified.least_cost(), json)
        }
    };
    (decided, refuter.work())
}

fn start(problem: &Problem) -> Replay {
    Replay::new(problem, Limits::default())
}

fn random(arity: usize, variables: usize, clauses: usize, seed: u64) -> Problem {
    Recipe { seed, ..Recipe::new(Family::Sat, arity, variables, clauses) }.generate().unwrap().problem
}

#[test]
fn every_kind_of_constraint_is_decided_as_brute_force_does() {
    let mut refuted = 0;
    for seed in 0..1_500 {
        let (problem, demand) = (awkward_problem(seed, 8, 6), [Demand::All, Demand::Hard][seed as usize % 2]);
        let meets = |values: &Vec<bool>| {
            let mut demanded =
                problem.constraints().filter(|each| each.hard || (demand == Demand::All && each.weight > 0));
            demanded.all(|constraint| constraint.holds(|variable| values[variable]))
        };
        match decide(start(&problem), demand, [1, u64::MAX][seed as usize / 2 % 2], 2).0 {
            Decided::Satisfied(values) => assert!(meets(&values), "seed {seed}"),
            Decided::Refuted(bound, _) => {
                assert!(!assignments(problem.variables()).any(|values| meets(&values)), "seed {seed}");
                let raised = demand == Demand::All && bound > Some(problem.least_conceivable_cost());
                assert!(bound.is_none() || raised, "seed {seed}");
                refuted += 1;
            }
        }
    }
    assert!((300..1_200).contains(&refuted), "{refuted}");
}

#[test]
fn formulas_at_the_threshold_get_an_answer_that_holds_however_the_work_is_cut() {
    let mut refuted = 0;
    for seed in 0..120 {
        let (arity, variables, clauses) =
            [(2, 300, 330), (3, 110, 470), (4, 42, 420), (5, 24, 510), (7, 13, 1_150)][seed % 5];
        let problem = random(arity, variables, clauses, seed as u64);
        match decide(start(&problem), Demand::All, [1, 30_000, u64::MAX][seed % 3], 1 + seed % 2).0 {
            Decided::Satisfied(values) => assert_eq!(problem.cost(&values), Some(0), "seed {seed}"),
            Decided::Refuted(bound, _) => {
                assert_eq!(bound, Some(1), "seed {seed}");
                refuted += 1;
            }
        }
    }
    assert!((20..100).contains(&refuted), "{refuted}");
}

#[test]
fn clauses_of_mixed_lengths_shrink_and_grow_back() {
    for seed in 0..60 {
        let (mut problem, rng) = (Problem::new(Sense::Min), &mut rng(seed));
        for _ in 0..700 {
            let length = [3, 4, 4, 5, 5, 6, 9, 40][rng.random_range(0..8)];
            problem.add(Predicate::Or, &random_literals(length, 40, rng), Weight::Hard).unwrap();
        }
        match decide(start(&problem), Demand::Hard, 20_000, 2).0 {
            Decided::Satisfied(values) => assert!(problem.cost(&values).is_some()),
            Decided::Refuted(bound, _) => assert_eq!(bound, None),
        }
    }
}

#[test]
fn fixed_variables_keep_their_values() {
    let mut problem = Problem::new(Sense::Min);
    problem.add(Predicate::AtLeast(9), &literals(&[1, 2, 3, 4, 5, 6, 7, 8, 9]), Weight::Hard).unwrap();
    problem.add(Predicate::Or, &literals(&[-1, -2]), Weight::Soft(7.into())).unwrap();
    let fixed = start(&problem).apply(Step::Fix(vec![(0, 0, true), (0, 1, true)])).unwrap();
    assert!(matches!(decide(fixed, Demand::All, 1, 1).0, Decided::Refuted(Some(7), _)));
}

#[test]
fn the_proof_does_not_depend_on_the_pool() {
    let problem = Arc::new(random(3, 200, 1_000, 1));
    let proofs = [1, 4].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        match pool.install(|| decide(start(&problem), Demand::All, u64::MAX, 4).0) {
            Decided::Refuted(_, json) => json,
            Decided::Satisfied(_) => panic!("the formula is far past the threshold"),
        }
    });
    assert!(proofs[0] == proofs[1]);
}

#[test]
fn the_heuristics_keep_their_strength() {
    // In millions, about twice what each takes.
    for (arity, variables, clauses, most) in
        [(3, 200, 920, 6), (3, 1_000, 20_000, 5), (4, 200, 12_000, 25), (5, 100, 30_000, 12)]
    {
        let (decided, work) = decide(start(&random(arity, variables, clauses, 1)), Demand::All, u64::MAX, 1);
        assert!(
            matches!(decided, Decided::Refuted(Some(1), _)) && work < most * 1_000_000,
            "{clauses} clauses: {work}"
        );
    }
}

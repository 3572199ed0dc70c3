//! The search against brute force and planted solutions.

use rand::Rng;
use rand::seq::IndexedRandom;
use squarecert_linalg::Deadline;
use squarecert_model::{Literal, Predicate, Problem, Sense, Weight};
use squarecert_search::Search;
use squarecert_testkit::{awkward_problem, optimum, rng, uniform_problem};

/// The assignments that one run reports, having checked that each is feasible and an improvement.
fn reports(problem: &Problem, work: u64, start: Option<&[bool]>, floor: i128) -> Vec<Vec<bool>> {
    let mut found = vec![];
    Search::new(problem, 7).run(work, start, floor, &Deadline::never(), &mut |values| found.push(values));
    let costs: Vec<i128> = found.iter().map(|values| problem.cost(values).unwrap()).collect();
    assert!(costs.is_sorted_by(|earlier, later| earlier > later));
    found
}

fn best_cost(problem: &Problem, work: u64, start: Option<&[bool]>, floor: i128) -> Option<i128> {
    problem.cost(reports(problem, work, start, floor).last()?)
}

fn random_values(count: usize) -> Vec<bool> {
    rng(1).random_iter().take(count).collect()
}

#[test]
fn awkward_problems_reach_the_brute_force_optimum() {
    for seed in 0..1_500 {
        let problem = awkward_problem(seed, 10, [2, 3, 7][seed as usize % 3]);
        assert_eq!(best_cost(&problem, 1_000_000, None, i128::MIN), optimum(&problem), "seed {seed}");
    }
}

#[test]
fn a_problem_without_variables_has_its_empty_assignment() {
    assert_eq!(reports(&Problem::new(Sense::Max), 0, None, i128::MIN), [Vec::<bool>::new()]);
}

#[test]
fn planted_formulas_are_satisfied() {
    let planted = random_values(2_000);
    let families =
        [(Predicate::Or, 3, 8_400), (Predicate::NotAllEqual, 3, 3_800), (Predicate::AtLeast(3), 5, 6_000)];
    for (predicate, arity, count) in families {
        let problem = uniform_problem(&predicate, arity, (2_000, count), Some(&planted), &mut rng(2));
        assert_eq!(best_cost(&problem, 2_000_000_000, None, 0), Some(0), "{predicate:?}");
    }
}

#[test]
fn a_start_is_polished_and_not_forgotten() {
    // Local search cannot find a planted solution of 3-XOR, but it can repair a damaged copy.
    let mut values = random_values(1_000);
    let problem = uniform_problem(&Predicate::Xor, 3, (1_000, 5_000), Some(&values), &mut rng(3));
    values[..150].iter_mut().for_each(|value| *value ^= true);
    assert_eq!(best_cost(&problem, 20_000_000, Some(&values), 0), Some(0));
    assert!(best_cost(&problem, 20_000_000, None, 0) > Some(500));
}

#[test]
fn threads_that_race_to_the_floor_always_agree() {
    let problem = uniform_problem(&Predicate::Or, 3, (1_500, 6_000), None, &mut rng(4));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    let run = || pool.install(|| reports(&problem, 100_000_000, None, 0));
    let first = run();
    assert_eq!(problem.cost(first.last().unwrap()), Some(0));
    (0..5).for_each(|_| assert_eq!(run(), first));
}

#[test]
fn an_endless_budget_ends_at_the_deadline_with_an_assignment() {
    for (predicate, arity) in [(Predicate::Xor, 2), (Predicate::Or, 3)] {
        let problem = uniform_problem(&predicate, arity, (500, 5_000), None, &mut rng(5));
        for seconds in [0.0, 0.05] {
            let mut last = None;
            Search::new(&problem, 0)
                .run(u64::MAX, None, 0, &Deadline::after(seconds), &mut |v| last = Some(v));
            assert!(problem.cost(&last.unwrap()).is_some());
        }
    }
}

#[test]
fn a_long_budget_is_spent_as_well_as_greed_spends_it() {
    let (sets, budget, rng) = (2_000, 80, &mut rng(5));
    let mut problem = Problem::new(Sense::Min);
    let all: Vec<Literal> = (0..sets).map(|set| Literal::new(set, true)).collect();
    problem.add(Predicate::AtMost(budget), &all, Weight::Hard).unwrap();
    let mut uncovered: Vec<Vec<Literal>> =
        (0..8_000).map(|_| all.choose_multiple(rng, 9).copied().collect()).collect();
    uncovered.iter().for_each(|holders| problem.add(Predicate::Or, holders, Weight::ONE).unwrap());
    for _ in 0..budget {
        let mut gains = vec![0; all.len()];
        uncovered.iter().flatten().for_each(|set| gains[set.variable()] += 1);
        let best = all.iter().max_by_key(|set| gains[set.variable()]).unwrap();
        uncovered.retain(|holders| !holders.contains(best));
    }
    let found = best_cost(&problem, 200_000_000, None, i128::MIN).unwrap();
    assert!(found <= uncovered.len() as i128 * 101 / 100, "{found} against {}", uncovered.len());
}

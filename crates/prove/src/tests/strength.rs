//! Each engine and each pass on an input that needs it, so that one which does nothing fails.

use rand::Rng;
use rand::seq::SliceRandom;
use squarecert_model::{Predicate, Relation, Sum};
use squarecert_testkit::{literals, rng, uniform_problem};

use super::*;

/// Runs `auto`, and asserts what proved the bound.
fn assert_optimal(problem: &Problem, method: &str) -> i128 {
    let outcome = solved(problem, Options::default());
    assert_eq!((outcome.status(), &outcome.method[..]), (Status::Optimal, method));
    outcome.verified.least_cost().unwrap()
}

/// The same up to a target.
fn assert_reaches(problem: &Problem, engine: &str, target: i128, method: &str) {
    let outcome = solved(problem, Options { target: Some(target.into()), ..only(engine) });
    assert!(
        outcome.stop == Stop::Target && outcome.method.contains(method),
        "{:?} by {}",
        outcome.stop,
        outcome.method
    );
}

fn hard(problem: &mut Problem, predicate: Predicate, numbers: &[i64]) {
    problem.add(predicate, &literals(numbers), Weight::Hard).unwrap();
}

#[test]
fn propagation_proves_infeasibility_among_many_variables() {
    let mut problem = Problem::new(Sense::Min);
    let chain = (1..200).map(|v| vec![-v, v + 1]).chain([vec![1], vec![-200]]);
    chain.for_each(|clause| hard(&mut problem, Predicate::Or, &clause));
    let outcome = solved(&problem, Options::default());
    assert_eq!((outcome.status(), &outcome.method[..]), (Status::Infeasible, "unit propagation"));
}

#[test]
fn even_numbers_have_no_odd_sum() {
    let (mut problem, rng) = (Problem::new(Sense::Min), &mut rng(1));
    let sum =
        Sum::new((0..5_000).map(|_| (2 * rng.random_range(1..999), 1)).collect(), Relation::Equal, 1_000_001);
    hard(&mut problem, Predicate::Sum(Arc::new(sum.unwrap())), &Vec::from_iter(1..=5_000));
    let outcome = solved(&problem, Options::default());
    assert_eq!((outcome.status(), &outcome.method[..]), (Status::Infeasible, "divisibility"));
}

#[test]
fn presolve_solves_a_dense_chain_whose_couplings_fade() {
    let rng = &mut rng(1);
    let pairs = (0..120u32).flat_map(|a| (a.saturating_sub(12)..a).map(move |b| (a, b)));
    let problem =
        graph(pairs.map(|(a, b)| (a, b, (rng.random_range(-1e6..1e6) / f64::from(a - b).powi(4)).round())));
    assert_optimal(&problem, "variable elimination");
}

#[test]
fn elimination_solves_a_narrow_formula_of_higher_degree() {
    let (mut problem, rng) = (Problem::new(Sense::Min), &mut rng(1));
    for first in (1..400).flat_map(|first| [first; 2]) {
        let numbers = [0, rng.random_range(1..3), rng.random_range(3..6)]
            .map(|step| (first + step) * [1, -1][rng.random_range(0..2)]);
        problem
            .add(Predicate::Xor, &literals(&numbers), Weight::Soft(rng.random_range(1i128..99).into()))
            .unwrap();
    }
    assert!(assert_optimal(&problem, "variable elimination") > 0);
}

#[test]
fn enumeration_solves_a_dense_formula_of_high_degree() {
    assert_optimal(&random(Family::Xor, 7, 22, 2_000), "enumeration");
}

#[test]
fn gaussian_elimination_refutes_sparse_parities() {
    let outcome =
        solved(&random(Family::Xor, 3, 3_000, 3_100), Options { goal: Goal::Refute, ..Options::default() });
    assert_eq!((outcome.stop, &outcome.method[..]), (Stop::Solved, "Gaussian elimination"));
}

#[test]
fn the_tree_closes_a_dense_cut_and_takes_a_long_clause_in_its_stride() {
    let mut problem = random(Family::Xor, 2, 90, 3_000);
    let optimum = assert_optimal(&problem, "branch and bound");
    problem.add(Predicate::Or, &literals(&[1, 2, 3]), Weight::ONE).unwrap();
    assert_eq!(assert_optimal(&problem, "branch and bound"), optimum);
}

#[test]
fn the_program_of_odd_cycles_finishes_a_spin_glass_with_large_weights() {
    let rng = &mut rng(1);
    let torus = (0..400).flat_map(|a| [(a, a / 20 * 20 + (a + 1) % 20), (a, (a + 20) % 400)]);
    let outcome = solved(
        &graph(torus.map(|(a, b)| (a, b, rng.random_range(-9_999_999..9_999_999).into()))),
        Options::default(),
    );
    assert!(
        outcome.status() == Status::Optimal && outcome.method.starts_with("odd-cycle LP"),
        "{}",
        outcome.method
    );
}

#[test]
fn a_majorant_bounds_a_predicate_whose_expansion_is_out_of_reach() {
    assert_reaches(&random(Family::Majority, 5, 2_000, 20_000), "low-degree majorant", 1_400, "");
}

#[test]
fn spectral_certificates_prove_that_many_constraints_fail() {
    let problem = random(Family::Xor, 4, 40, 2_000);
    let lowest = relaxation(&problem, Method::Spectral { level: None }) as i128;
    assert_reaches(&problem, "spectral", lowest - 2, "spectral");
    assert_reaches(&problem, "spectral", lowest + 5, "level 3");
}

#[test]
fn sums_of_squares_prove_an_optimum_beyond_enumeration() {
    assert_optimal(&random(Family::Sat, 3, 40, 1_500), "degree-4 sum of squares");
}

#[test]
fn soft_cardinality_constraints_refute_the_pigeonhole_principle() {
    let (mut problem, holes) = (Problem::new(Sense::Min), 16);
    let sits = |pigeon: u32, hole: u32| Literal::new(pigeon * holes + hole, true);
    for pigeon in 0..=holes {
        problem
            .add(Predicate::Or, &Vec::from_iter((0..holes).map(|hole| sits(pigeon, hole))), Weight::ONE)
            .unwrap();
    }
    for hole in 0..holes {
        let pigeons = Vec::from_iter((0..=holes).map(|pigeon| sits(pigeon, hole)));
        problem.add(Predicate::AtMost(1), &pigeons, Weight::ONE).unwrap();
    }
    let outcome = solved(&problem, Options::default());
    assert_eq!((outcome.status(), outcome.verified.least_cost()), (Status::Optimal, Some(1)));
}

#[test]
fn a_knapsack_is_filled_as_well_as_dynamic_programming_fills_it() {
    let (mut problem, rng) = (Problem::new(Sense::Max), &mut rng(1));
    let items: Vec<(usize, i128)> =
        (0..200).map(|_| (rng.random_range(20..999), rng.random_range(20..999))).collect();
    let (all, capacity) = (Vec::from_iter(1..=200), 25_000);
    let mut worth = vec![0; capacity + 1];
    for (&(size, value), literal) in items.iter().zip(literals(&all)) {
        problem.add_product(value.into(), &[literal]).unwrap();
        (size..=capacity).rev().for_each(|room| worth[room] = worth[room].max(worth[room - size] + value));
    }
    let sizes = items.iter().map(|item| (-(item.0 as i128), 1)).collect();
    hard(
        &mut problem,
        Predicate::Sum(Arc::new(Sum::new(sizes, Relation::AtLeast, -(capacity as i128)).unwrap())),
        &all,
    );
    let outcome = solved(&problem, Options::default());
    assert_eq!((outcome.status(), outcome.verified.least_cost()), (Status::Optimal, Some(-worth[capacity])));
    assert_eq!(outcome.method, "LP and branching");
}

/// Runs `auto` to refute, and asserts what proved the bound.
fn assert_refuted(problem: &Problem, method: &str) {
    let outcome = solved(problem, Options { goal: Goal::Refute, ..Options::default() });
    assert_eq!((outcome.stop, &outcome.method[..]), (Stop::Solved, method));
    assert!(outcome.verified.least_cost().is_none_or(|least| least > 0));
}

#[test]
fn look_ahead_refutes_random_formulas_from_the_threshold_on() {
    for (arity, variables, clauses) in [(3, 250, 1_200), (3, 1_000, 16_000), (4, 200, 12_000), (5, 60, 3_000)]
    {
        assert_refuted(&random(Family::Sat, arity, variables, clauses), "look-ahead");
    }
}

#[test]
fn clause_learning_refutes_the_ordering_principle() {
    // No total order of 16 elements gives each a smaller one. Every tree-like refutation is exponential.
    let (mut problem, less) = (Problem::new(Sense::Min), |a: i64, b: i64| 16 * a + b + 1);
    for (a, b) in (0..16).flat_map(|a| (0..16).map(move |b| (a, b))).filter(|(a, b)| a != b) {
        hard(&mut problem, Predicate::Or, &[-less(a, b), -less(b, a)]);
        for c in (0..16).filter(|&c| c != a && c != b) {
            hard(&mut problem, Predicate::Or, &[-less(a, b), -less(b, c), less(a, c)]);
        }
    }
    for b in 0..16 {
        hard(&mut problem, Predicate::Or, &Vec::from_iter((0..16).filter(|&a| a != b).map(|a| less(a, b))));
    }
    assert_refuted(&problem, "clause learning");
}

#[test]
fn parities_are_found_among_shuffled_clauses() {
    for weight in [Weight::ONE, Weight::Hard] {
        let mut clauses = vec![];
        for xor in random(Family::Xor, 4, 300, 330).constraints() {
            for signs in (0..16u32).filter(|signs| signs.count_ones() % 2 == 0) {
                let signed =
                    (0..).zip(xor.literals).map(|(bit, &l)| if signs >> bit & 1 == 1 { !l } else { l });
                clauses.push(signed.collect::<Vec<_>>());
            }
        }
        clauses.shuffle(&mut rng(1));
        let mut problem = Problem::new(Sense::Min);
        clauses.iter().for_each(|clause| problem.add(Predicate::Or, clause, weight).unwrap());
        assert_refuted(&problem, "Gaussian elimination");
    }
}

#[test]
fn clauses_are_met_among_the_solutions_of_long_parities() {
    for (parities, clauses) in [(190, 150), (90, 200)] {
        let rng = &mut rng(1);
        let planted: Vec<bool> = (0..200).map(|_| rng.random()).collect();
        let mut problem = uniform_problem(&Predicate::Or, 3, (200, clauses), Some(&planted), rng);
        for xor in uniform_problem(&Predicate::Xor, 100, (200, parities), Some(&planted), rng).constraints() {
            problem.add(Predicate::Xor, xor.literals, Weight::ONE).unwrap();
        }
        let outcome = solved(&problem, Options { goal: Goal::Refute, ..Options::default() });
        assert_eq!(outcome.best.map(|best| best.cost), Some(0), "{parities} parities");
    }
}

//! Small problems of every kind against brute force.

use rand::Rng;
use squarecert_model::{Predicate, Problem};
use squarecert_testkit::{awkward_problem, optimum, random_predicate, rng, uniform_problem};

use super::*;
use crate::engine::Side;

/// Awkward problems, and uniform ones of which half have a planted solution.
fn small_problem(seed: u64, most: usize) -> Problem {
    let rng = &mut rng(seed);
    if !seed.is_multiple_of(3) {
        return awkward_problem(seed, most, 2 + seed as usize % 5);
    }
    let (arity, variables) = (rng.random_range(2..=6), rng.random_range(6..=most));
    let planted: Vec<bool> = (0..variables).map(|_| rng.random()).collect();
    let predicate = [Predicate::Or, Predicate::Xor, Predicate::NotAllEqual][seed as usize / 3 % 3].clone();
    let (predicate, planted) =
        if rng.random() { (predicate, Some(&planted[..])) } else { (random_predicate(arity, rng), None) };
    uniform_problem(&predicate, arity, (variables, rng.random_range(1..80)), planted, rng)
}

/// Dense enough for the odd cycles to leave a gap, and with some linear terms.
fn heavy_graph(seed: u64) -> Problem {
    let (mut problem, rng) = (Problem::new(Sense::Min), &mut rng(seed));
    for edge in 0..80 {
        let literals = squarecert_testkit::random_literals(if edge < seed % 8 { 1 } else { 2 }, 14, rng);
        problem
            .add(Predicate::Xor, &literals, Weight::Soft(rng.random_range(500_000i128..999_999).into()))
            .unwrap();
    }
    problem
}

/// Its clauses and a few other constraints, all hard, under a random linear objective.
fn with_linear_objective(source: Problem, seed: u64) -> Problem {
    let (mut problem, rng) = (Problem::new(Sense::Min), &mut rng(seed));
    for variable in 0..source.variables() as u32 {
        problem.add_product(rng.random_range(-99i128..-1).into(), &[Literal::new(variable, true)]).unwrap();
    }
    for (_, constraint) in
        source.constraints().enumerate().filter(|(at, c)| *at < 4 || *c.predicate == Predicate::Or)
    {
        problem.add(constraint.predicate.clone(), constraint.literals, Weight::Hard).unwrap();
    }
    problem
}

/// With no quadratic part at all, the semidefinite engine leaves a problem to the others.
fn with_an_edge(mut problem: Problem) -> Problem {
    let ends = [0, 1].map(|variable| Literal::new(variable, true));
    problem.add(Predicate::Xor, &ends, Weight::Soft(13i128.into())).unwrap();
    problem
}

/// Half of all pairs may not both be true.
fn conflicts(seed: u64) -> Problem {
    let (mut problem, rng) = (Problem::new(Sense::Min), &mut rng(seed));
    for pair in (0..14).flat_map(|a| (0..a).map(move |b| [a, b])).filter(|_| rng.random()) {
        problem
            .add(Predicate::Or, &pair.map(|variable| Literal::new(variable, false)), Weight::Hard)
            .unwrap();
    }
    problem
}

fn assert_sound(problem: &Problem, least: Option<i128>, context: &str) {
    assert!(optimum(problem).is_none_or(|optimum| least.is_some_and(|least| least <= optimum)), "{context}");
}

#[test]
fn each_named_method_is_sound() {
    let levels = [None, Some(2), Some(3)].map(|level| Method::Spectral { level });
    let methods = [&levels[..], &[Method::Textbook, Method::Gauss, Method::Sos { degree: Some(2) }]].concat();
    for seed in 0..600 {
        let problem = small_problem(seed, 9);
        // Kikuchi levels are the slowest by far, and take turns.
        for (turn, &method) in
            methods.iter().enumerate().filter(|&(turn, _)| turn > 2 || turn == seed as usize / 3 % 9)
        {
            let goal = if (seed as usize + turn).is_multiple_of(7) { Goal::Refute } else { Goal::Optimise };
            let options = Options { goal, seed, ..with(method) };
            let known =
                alone(&problem, &options, async |task| crate::schedule::allowed(&options)[0].run(task).await);
            assert_sound(&problem, known.least_cost(), &format!("seed {seed}, {method:?}"));
        }
    }
}

#[test]
fn gaussian_elimination_finds_contradictions_among_few_variables() {
    for variables in [4, 12, 40, 70, 130] {
        let problem = uniform_problem(&Predicate::Xor, 3, (variables, 3 * variables + 30), None, &mut rng(1));
        assert!(solved(&problem, with(Method::Gauss)).verified.least_cost() > Some(1), "{variables}");
    }
}

#[test]
fn each_engine_is_sound_and_the_complete_ones_find_the_optimum() {
    let complete = [
        "enumeration",
        "variable elimination",
        "semidefinite branch and cut",
        "odd-cycle LP",
        "linear branch and bound",
        "clique cover",
    ];
    for (turn, engine) in crate::schedule::allowed(&Options::default()).into_iter().enumerate() {
        let mut suited = 0;
        for seed in 1_000 * turn as u64..1_000 * turn as u64 + 150 {
            let most = if complete.contains(&engine.name()) { 14 } else { 7 };
            let problem = match engine.name() {
                "odd-cycle LP" => heavy_graph(seed),
                "linear branch and bound" => with_linear_objective(awkward_problem(seed, most, 8), seed),
                "clique cover" => with_linear_objective(conflicts(seed), seed),
                "semidefinite branch and cut" => with_an_edge(small_problem(seed, most)),
                _ => small_problem(seed, most),
            };
            let context = format!("{}, seed {seed}", engine.name());
            let mut ran = false;
            let known = alone(&problem, &Options { seed, ..Options::default() }, async |task| {
                ran = engine.prospect(&task.residual).is_some_and(|prospect| prospect.side == Side::Bound);
                if ran {
                    engine.run(task).await;
                }
            });
            assert_sound(&problem, known.least_cost(), &context);
            // Presolve settles constraints without literals.
            let presolved = problem.constraints().all(|constraint| !constraint.literals.is_empty());
            if ran && presolved && complete.contains(&engine.name()) {
                assert_eq!([known.least_cost(), known.best_cost()], [optimum(&problem); 2], "{context}");
            }
            suited += usize::from(ran);
        }
        assert!(suited > 10 || turn == 0, "{}", engine.name());
    }
}

#[test]
fn auto_solves_small_problems_outright() {
    for seed in 0..1_500 {
        let problem = if seed % 50 == 0 { awkward_problem(seed, 16, 20) } else { small_problem(seed, 13) };
        let outcome = solved(&problem, Options::default());
        let found = [outcome.verified.least_cost(), outcome.best.map(|best| best.cost)];
        assert_eq!((found, outcome.stop), ([optimum(&problem); 2], Stop::Solved), "seed {seed}");
    }
}

#[test]
fn the_optima_of_independent_parts_add_up() {
    for seed in 0..150 {
        let parts = [0, 1, 2].map(|part| union(&[&small_problem(3 * seed + part, 13)]));
        let expected: Option<i128> = parts.iter().map(optimum).sum();
        let outcome = solved(&union(&parts.each_ref()), Options::default());
        assert_eq!(
            [outcome.verified.least_cost(), outcome.best.map(|best| best.cost)],
            [expected; 2],
            "seed {seed}"
        );
    }
}

#[test]
fn eliminating_variables_keeps_the_optimum_of_sparse_and_lopsided_quadratics() {
    for seed in 0..300 {
        let (mut problem, rng) = (Problem::new(Sense::Min), &mut rng(seed));
        for _ in 0..rng.random_range(10..60) {
            let weight = rng.random_range(-3i128..=3) << rng.random_range(0..1 + seed % 12);
            let literals = squarecert_testkit::random_literals(rng.random_range(1..=2), 15, rng);
            problem
                .add(
                    [Predicate::Or, Predicate::Xor][seed as usize % 2].clone(),
                    &literals,
                    Weight::Soft(weight.into()),
                )
                .unwrap();
        }
        let outcome = solved(&problem, Options::default());
        assert_eq!(
            [outcome.verified.least_cost(), outcome.best.map(|best| best.cost)],
            [optimum(&problem); 2],
            "seed {seed}"
        );
    }
}

#[test]
fn refuting_decides_the_hard_constraints_alone() {
    let problems = (0..1_000).map(|seed| (seed, awkward_problem(seed, 13, 4)));
    for (seed, problem) in
        problems.filter(|(_, problem)| problem.constraints().any(|constraint| constraint.hard))
    {
        let outcome = solved(&problem, Options { goal: Goal::Refute, ..Options::default() });
        let feasible = optimum(&problem).is_some();
        assert_eq!(
            (outcome.best.is_some(), outcome.verified.bound().is_some()),
            (feasible, feasible),
            "seed {seed}"
        );
    }
}

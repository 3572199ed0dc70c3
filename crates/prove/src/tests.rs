//! Each prover by itself against brute force, and against values known in closed form.

use std::sync::Arc;
use std::sync::mpsc::channel;

use rand::Rng;
use squarecert_linalg::Deadline;
use squarecert_model::random::{Family, Recipe};
use squarecert_model::{Literal, Predicate, Problem, Relation, Sense, Sum, Weight};
use squarecert_proof::{Assurance, Limits, Proof, Replay, Verified, check};
use squarecert_testkit::{awkward_problem, literals, optimum, random_predicate, rng, uniform_problem};

use crate::session::{Event, Session};
use crate::spectral::Reach;
use crate::*;

/// Awkward problems, and uniform ones of which half have a planted solution.
fn small_problem(seed: u64) -> Problem {
    let rng = &mut rng(seed);
    if !seed.is_multiple_of(3) {
        return awkward_problem(seed, 9, 2 + seed as usize % 5);
    }
    let (arity, variables) = (rng.random_range(2..=6), rng.random_range(6..=9));
    let planted: Vec<bool> = (0..variables).map(|_| rng.random()).collect();
    let predicate = [Predicate::Or, Predicate::Xor, Predicate::NotAllEqual][seed as usize / 3 % 3].clone();
    let (predicate, planted) =
        if rng.random() { (predicate, Some(&planted[..])) } else { (random_predicate(arity, rng), None) };
    uniform_problem(&predicate, arity, (variables, rng.random_range(1..80)), planted, rng)
}

/// The bound is true, and its proof gives the same bound after a trip through JSON.
fn assert_sound(problem: &Problem, verified: &Verified, context: &str) {
    if let Some(optimum) = optimum(problem) {
        assert!(verified.least_cost().is_some_and(|least| least <= optimum), "{context}: false bound");
    }
    let mut json = vec![];
    verified.proof().write_json(&mut json).unwrap();
    let again = check(problem, &Proof::from_json(&json).unwrap(), &Limits::default()).expect(context);
    assert_eq!(again.bound(), verified.bound(), "{context}");
}

/// Every bound that a session keeps, and its best cost.
fn record(
    problem: &Problem,
    options: &Options,
    run: impl Fn(&mut Session<'_>),
) -> (Vec<Verified>, Option<i128>) {
    let (sender, events) = channel();
    let mut session = Session::new(problem, options, Deadline::after(60.0), sender);
    run(&mut session);
    let bounds = events
        .try_iter()
        .filter_map(|event| if let Event::Bound(verified, _) = event { Some(verified) } else { None });
    (bounds.collect(), session.best_cost())
}

/// The portfolio, without the cost of starting threads. A refusal leaves the trivial bound.
fn in_this_thread(problem: &Problem, options: &Options) -> (Verified, Option<i128>) {
    let (mut bounds, best) = record(problem, options, |session| drop(portfolio::run(session)));
    (bounds.pop().unwrap(), best)
}

/// Runs one prover on the expanded problem, and returns every bound that it offered.
fn run_alone(problem: &Problem, prover: impl Fn(&mut Session<'_>, &Replay)) -> Vec<Verified> {
    let run = |session: &mut Session<'_>| {
        let base = expansion::expand(session, session.start.clone());
        base.iter().for_each(|base| prover(session, base));
    };
    record(problem, &Options::default(), run).0
}

fn solved(problem: &Problem, options: Options) -> Outcome {
    solve(Arc::new(problem.clone()), &options, &Deadline::after(60.0), &mut |_| ()).unwrap()
}

fn with(method: Method) -> Options {
    Options { method, ..Options::default() }
}

fn relaxation(problem: &Problem, method: Method) -> f64 {
    solved(problem, with(method)).verified.relaxation().unwrap().to_f64()
}

fn graph(edges: impl IntoIterator<Item = (u32, u32, f64)>) -> Problem {
    let mut problem = Problem::new(Sense::Max);
    edges.into_iter().for_each(|(a, b, weight)| problem.add_edge(a, b, weight.try_into().unwrap()).unwrap());
    problem
}

fn cycle(length: u32) -> Problem {
    graph((0..length).map(|a| (a, (a + 1) % length, 1.0)))
}

fn random(family: Family, arity: usize, variables: usize, constraints: usize) -> Problem {
    Recipe::new(family, arity, variables, constraints).generate().unwrap().problem
}

fn with_cuts(session: &mut Session<'_>, base: &Replay) {
    cuts::prove(session, base, cuts::Effort::Thorough);
}

#[test]
fn each_named_method_is_sound() {
    let levels = [None, Some(2), Some(3)].map(|level| Method::Spectral { level });
    let methods = [&levels[..], &[Method::Textbook, Method::Gauss, Method::Sos { degree: Some(2) }]].concat();
    for seed in 0..1_000 {
        let problem = small_problem(seed);
        // Kikuchi levels are the slowest by far, and take turns.
        for (turn, &method) in
            methods.iter().enumerate().filter(|&(turn, _)| turn > 2 || turn == seed as usize / 3 % 9)
        {
            let goal = if (seed as usize + turn).is_multiple_of(7) { Goal::Refute } else { Goal::Optimise };
            let (verified, _) = in_this_thread(&problem, &Options { goal, seed, ..with(method) });
            assert_sound(&problem, &verified, &format!("seed {seed}, {method:?}"));
        }
    }
}

#[test]
fn each_stage_of_auto_is_sound() {
    for seed in 0..1_000 {
        let problem = small_problem(seed);
        let bounds = run_alone(&problem, |session, base| match seed % 5 {
            0 => balance::refute(session, &session.start.clone(), base),
            1 => spectral::prove(session, base, Reach::Higher),
            2 => learning::prove(session, &session.start.clone(), 1.0),
            3 => {
                let quadratic = expansion::expand_up_to(session, session.start.clone(), 2);
                quadratic.iter().for_each(|base| with_cuts(session, base));
            }
            _ => with_cuts(session, base),
        });
        bounds.iter().for_each(|verified| assert_sound(&problem, verified, &format!("seed {seed}")));
    }
}

#[test]
fn auto_solves_small_problems_outright() {
    for seed in 0..2_000 {
        let problem = if seed % 50 == 0 { awkward_problem(seed, 16, 20) } else { small_problem(seed) };
        let (verified, best) = in_this_thread(&problem, &Options::default());
        assert_sound(&problem, &verified, &format!("seed {seed}"));
        assert_eq!([verified.least_cost(), best], [optimum(&problem); 2], "seed {seed}");
    }
}

#[test]
fn degree_two_reaches_the_known_value_of_odd_cycles() {
    for length in [3, 5, 101] {
        let known = f64::from(length) * (1.0 + (std::f64::consts::PI / f64::from(length)).cos()) / 2.0;
        let proved = relaxation(&cycle(length), Method::Sos { degree: Some(2) });
        assert!(known <= proved && proved <= known * (1.0 + 1e-4), "{length}: {proved}");
    }
}

#[test]
fn degree_two_copes_with_weights_over_twelve_orders_of_magnitude() {
    // Disjoint triangles, each worth 9/4 of its weight.
    let weight = |triangle: u32| 10f64.powi(triangle as i32 % 13 - 6);
    let problem = graph((0..300).map(|a| (a, a / 3 * 3 + (a + 1) % 3, weight(a / 3))));
    let known: f64 = (0..100).map(|triangle| 2.25 * weight(triangle)).sum();
    let proved = relaxation(&problem, Method::Sos { degree: Some(2) });
    assert!(known <= proved && proved <= known * (1.0 + 1e-4), "{proved} against {known}");
}

#[test]
fn cutting_planes_close_what_the_relaxation_leaves() {
    // The light edge makes the grid of costs fine, so that rounding to it closes nothing.
    let heavy =
        |edges: Vec<(u32, u32)>| graph(edges.into_iter().map(|(a, b)| (a, b, 100.0)).chain([(0, 50, 1.0)]));
    let ring = heavy((0..41).map(|a| (a, (a + 1) % 41)).collect());
    let clique = heavy((0..9).flat_map(|a| (0..a).map(move |b| (a, b))).collect());
    for (problem, optimum) in [(ring, 4_001.0), (clique, 2_001.0)] {
        let bounds = run_alone(&problem, with_cuts);
        let proved = bounds.last().unwrap().relaxation().unwrap().to_f64();
        assert!(optimum <= proved && proved < optimum + 26.0, "{proved}");
    }
}

#[test]
fn optimised_penalties_give_the_lovasz_number_of_the_pentagon() {
    let mut problem = Problem::new(Sense::Max);
    for a in 0..5 {
        problem.add_product(1.into(), &[Literal::new(a, true)]).unwrap();
        problem
            .add(Predicate::Or, &[Literal::new(a, false), Literal::new((a + 1) % 5, false)], Weight::Hard)
            .unwrap();
    }
    let bounds =
        run_alone(&problem, |session, base| _ = cuts::prove(session, base, cuts::Effort::Constraints));
    let proved = bounds.last().unwrap().relaxation().unwrap().to_f64();
    assert!(5f64.sqrt() <= proved && proved < 5f64.sqrt() + 1e-2, "{proved}");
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
fn a_planted_cut_is_proved_optimal_although_its_value_is_beyond_the_usual_tolerance() {
    let rng = &mut rng(1);
    let edges = (0..4_000).map(|edge| {
        let (a, b) = (rng.random_range(0..100), rng.random_range(0..100));
        (2 * a, 2 * b + u32::from(edge % 20 > 0), f64::from(rng.random_range(50..100)))
    });
    assert_eq!(solved(&graph(edges), with(Method::Sos { degree: Some(2) })).status(), Status::Optimal);
}

#[test]
fn a_few_long_clauses_cost_the_spectral_bound_nothing() {
    let mut problem = random(Family::Sat, 3, 60, 3_000);
    let alone = relaxation(&problem, Method::Spectral { level: None });
    for clause in random(Family::Sat, 7, 60, 300).constraints() {
        problem.add(Predicate::Or, clause.literals, Weight::ONE).unwrap();
    }
    assert!(relaxation(&problem, Method::Spectral { level: None }) > 0.99 * alone);
}

#[test]
fn branching_alone_proves_the_optimum() {
    /// Sums the absolute values of the terms, and names the first free variable.
    fn crude(session: &mut Session<'_>) -> cuts::Relaxed {
        let fixed = propagate::fix_forced(session, session.start.clone());
        let Some(base) = fixed.and_then(|fixed| expansion::expand(session, fixed)) else {
            return Default::default();
        };
        let free = (0..session.problem.variables()).find(|&variable| base.fixed(variable).is_none());
        let leaning =
            |variable| cuts::Leaning { variable: variable as u32, lean: 0.0, pull: 0.0, influence: 1.0 };
        session.offer_assignment(vec![false; session.problem.variables()]);
        cuts::Relaxed { leanings: free.map(leaning).into_iter().collect(), seconds: 0.0 }
    }
    for seed in 0..300 {
        let mirrored = || uniform_problem(&Predicate::Xor, 2, (6, 14), None, &mut rng(seed));
        let problem = if seed % 5 == 0 { mirrored() } else { awkward_problem(seed, 6, 4) };
        let (bounds, _) = record(&problem, &Options::default(), |session| {
            let root = crude(session);
            branch::prove(session, &root, crude);
        });
        bounds.iter().for_each(|verified| assert_sound(&problem, verified, &format!("seed {seed}")));
        assert_eq!(bounds.last().unwrap().least_cost(), optimum(&problem), "seed {seed}");
    }
}

#[test]
fn a_knapsack_is_filled_as_well_as_dynamic_programming_fills_it() {
    let (mut problem, rng) = (Problem::new(Sense::Max), &mut rng(1));
    let items: Vec<(usize, i128)> =
        (0..300).map(|_| (rng.random_range(20..999), rng.random_range(20..999))).collect();
    let (all, capacity) = (literals(&Vec::from_iter(1..=300)), 40_000);
    let mut worth = vec![0; capacity + 1];
    for (&(size, value), &literal) in items.iter().zip(&all) {
        problem.add_product(value.into(), &[literal]).unwrap();
        (size..=capacity).rev().for_each(|room| worth[room] = worth[room].max(worth[room - size] + value));
    }
    let sizes = items.iter().map(|item| (-(item.0 as i128), 1)).collect();
    let limit = Sum::new(sizes, Relation::AtLeast, -(capacity as i128)).unwrap();
    problem.add(Predicate::Sum(Arc::new(limit)), &all, Weight::Hard).unwrap();
    let (bounds, best) = record(&problem, &Options::default(), |session| {
        let base = expansion::expand(session, session.start.clone()).unwrap();
        let root = cuts::prove(session, &base, cuts::Effort::Thorough);
        neighbourhood::search(session, &root.leanings);
    });
    let bound = -bounds.last().unwrap().least_cost().unwrap();
    assert_eq!(best, Some(-worth[capacity]));
    assert!((worth[capacity]..worth[capacity] * 1_002 / 1_000).contains(&bound), "{bound}");
}

#[test]
fn propagation_proves_infeasibility_among_many_variables() {
    let mut problem = Problem::new(Sense::Min);
    let chain = (1..200).map(|v| vec![-v, v + 1]).chain([vec![1], vec![-200]]);
    chain.for_each(|clause| problem.add(Predicate::Or, &literals(&clause), Weight::Hard).unwrap());
    let outcome = solved(&problem, Options::default());
    assert_eq!((outcome.status(), &outcome.method[..]), (Status::Infeasible, "unit propagation"));
}

#[test]
fn dense_random_formulas_of_every_arity_are_refuted() {
    for (arity, variables, constraints) in
        [(2, 60, 1_000), (3, 40, 1_500), (4, 24, 3_000), (5, 16, 4_000), (6, 14, 6_000)]
    {
        for (family, method) in
            [(Family::Xor, Method::Textbook), (Family::Sat, Method::Spectral { level: None })]
        {
            let problem = random(family, arity, variables, constraints);
            let outcome = solved(&problem, Options { goal: Goal::Refute, ..with(method) });
            assert!(outcome.verified.least_cost() > Some(0), "arity {arity}, {method:?}");
        }
    }
}

#[test]
fn the_joint_certificate_beats_the_textbook_and_a_higher_level_beats_both() {
    let problem = random(Family::Sat, 3, 24, 1_200);
    let methods = [Method::Textbook, Method::Spectral { level: None }, Method::Spectral { level: Some(3) }];
    let [textbook, joint, _] = methods.map(|method| relaxation(&problem, method));
    assert!(0.0 < textbook && textbook < joint, "{textbook} {joint}");
    let problem = random(Family::Xor, 4, 24, 1_200);
    let [_, second, third] = methods.map(|method| relaxation(&problem, method));
    assert!(second < third, "{second} {third}");
}

#[test]
fn exact_never_uses_the_randomized_test() {
    let torus = graph(
        (0..2_500).flat_map(|a| [(a, (a + 1) % 2_500, 1.0), (a, (a + 50) % 2_500, 1.0 - f64::from(a % 3))]),
    );
    for problem in [torus, random(Family::Xor, 3, 40, 1_500)] {
        let outcome = solved(&problem, Options { exact: true, ..with(Method::Spectral { level: None }) });
        assert_eq!(outcome.verified.assurance(), Assurance::Exact);
        assert!(outcome.method.contains("SDP") || outcome.method.contains("spectral"), "{}", outcome.method);
    }
}

#[test]
fn a_randomized_proof_passes_whatever_the_coins() {
    // Most eigenvalues of this rectangular matrix are zero, so the filtered norm swings widely from step to
    // step.
    let problem = random(Family::Xor, 5, 36, 8_000);
    let options = Options { target: Some(1_500.into()), ..with(Method::Spectral { level: None }) };
    let verified = solved(&problem, options).verified;
    assert_eq!(verified.assurance(), Assurance::Randomized);
    for _ in 0..30 {
        assert_eq!(check(&problem, verified.proof(), &Limits::default()).unwrap().bound(), verified.bound());
    }
}

#[test]
fn capping_a_few_heavy_weights_gives_a_bound_where_there_was_none() {
    let mut problem = Problem::new(Sense::Min);
    for (index, clause) in random(Family::Sat, 3, 40, 1_500).constraints().enumerate() {
        let weight = Weight::Soft(if index % 20 == 0 { 10_000.into() } else { 1.into() });
        problem.add(Predicate::Or, clause.literals, weight).unwrap();
    }
    assert_eq!(relaxation(&problem, Method::Spectral { level: None }), 0.0);
    let bounds = run_alone(&problem, |session, _| {
        let capped = capping::capped(session, &session.start.clone()).unwrap();
        let base = expansion::expand(session, capped).unwrap();
        spectral::prove(session, &base, Reach::Lowest);
    });
    assert!(bounds.last().unwrap().least_cost() >= Some(40));
}

#[test]
fn a_seed_fixes_the_result() {
    let problem = random(Family::Sat, 2, 50, 700);
    let [first, second] = [(); 2].map(|()| solved(&problem, Options { seed: 7, ..Options::default() }));
    assert_eq!(
        (first.verified.proof().steps().unwrap(), first.best),
        (second.verified.proof().steps().unwrap(), second.best)
    );
}

#[test]
fn a_small_memory_limit_leaves_a_weaker_bound() {
    let problem = random(Family::Xor, 4, 60, 20_000);
    let options = Options { memory_limit: 1 << 20, ..with(Method::Spectral { level: None }) };
    assert_eq!(solved(&problem, options).verified.assurance(), Assurance::Exact);
    let options = Options { memory_limit: 1 << 24, ..with(Method::Spectral { level: Some(4) }) };
    let refusal = solve(Arc::new(problem), &options, &Deadline::never(), &mut |_| ()).unwrap_err();
    assert!(refusal.0.contains("GiB"), "{refusal}");
}

#[test]
fn inspection_puts_the_norm_between_its_predictions() {
    let inspection =
        inspect(&random(Family::Nae, 3, 300, 9_000), &Options::default(), &Deadline::after(60.0));
    let [level] = &inspection.levels[..] else { panic!("not-all-equal has one level") };
    let norms = level.matrix.as_ref().unwrap();
    assert_eq!((level.degree, inspection.mean, norms.rows), (2, 2_250.0, 300));
    // Wigner's law: the norm is twice the root mean square of the eigenvalues.
    assert!(
        (norms.measured / norms.frobenius - 2.0).abs() < 0.15 && norms.measured < norms.bernstein,
        "{norms:?}"
    );
}

//! The relaxations against values known in closed form, and against each other.

use rand::Rng;
use squarecert_model::Predicate;
use squarecert_proof::Assurance;
use squarecert_testkit::rng;

use super::*;

fn cycle(length: u32) -> Problem {
    graph((0..length).map(|a| (a, (a + 1) % length, 1.0)))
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
    // Odd cycles are all that a planar grid needs, and a clique needs longer sums.
    let rng = &mut rng(1);
    let neighbours = (0..900)
        .flat_map(|a| [(a, a + 1), (a, a + 30)])
        .filter(|&(a, b)| b < 900 && (b - a > 1 || b % 30 > 0));
    let grid = graph(neighbours.map(|(a, b)| (a, b, if rng.random() { 1.0 } else { -1.0 })));
    let clique = graph(
        (0..40)
            .flat_map(|a| (0..a).map(move |b| (a, b)))
            .map(|(a, b)| (a, b, rng.random_range(-9..9).into())),
    );
    for problem in [grid, clique] {
        let outcome = solved(&problem, Options::default());
        let optimum = outcome.verified.bound().unwrap().to_f64();
        assert_eq!(
            (outcome.status(), &outcome.method[..]),
            (Status::Optimal, "degree-2 SDP with cutting planes")
        );
        assert!(relaxation(&problem, Method::Sos { degree: Some(2) }) > 1.02 * optimum);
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
    let proved = relaxation(&problem, Method::Sos { degree: Some(2) });
    assert!(5f64.sqrt() <= proved && proved < 5f64.sqrt() + 1e-2, "{proved}");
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
    let outcome = solved(&problem, Options { target: Some(40.into()), ..only("spectral") });
    assert_eq!(outcome.stop, Stop::Target);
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
        inspect(&random(Family::Nae, 3, 300, 9_000), &Options::default(), &Deadline::after(60.0)).unwrap();
    let [level] = &inspection.levels[..] else { panic!("not-all-equal has one level") };
    let norms = level.matrix.as_ref().unwrap();
    assert_eq!((level.degree, inspection.mean, norms.rows), (2, 2_250.0, 300));
    // Wigner's law: the norm is twice the root mean square of the eigenvalues.
    assert!(
        (norms.measured / norms.frobenius - 2.0).abs() < 0.15 && norms.measured < norms.bernstein,
        "{norms:?}"
    );
}

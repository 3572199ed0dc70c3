use squarecert_linalg::Deadline;
use squarecert_model::{Polynomial, TermSum};
use squarecert_sos::{Basis, Certificate, Maximiser, Parity};

use crate::objectives::{clique, cycle, maximum, random, rng};

/// The constant plus the ℓ1 norm of the other terms of `f + ‖Lᵀv‖²`.
fn replay(objective: &Polynomial<f64>, basis: &Basis, certificate: &Certificate) -> f64 {
    let row = |index: usize| &certificate.factor[index * (index + 1) / 2..][..=index];
    let mut sum = TermSum::default();
    sum.add_polynomial(objective);
    for (i, left) in basis.monomials().iter().enumerate() {
        for (j, right) in basis.monomials()[..=i].iter().enumerate() {
            let entry: f64 = row(i).iter().zip(row(j)).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum();
            sum.add_product(left.iter().chain(right).copied(), if i == j { entry } else { 2.0 * entry });
        }
    }
    let total = sum.finish();
    total.constant + total.terms().map(|(_, coefficient)| coefficient.abs()).sum::<f64>()
}

/// Solves for at most `steps` steps, and returns the replayed bound, which must be the one claimed.
pub fn solve(objective: &Polynomial<f64>, basis: Basis, steps: usize) -> (f64, Maximiser) {
    let never = Deadline::never();
    let mut solver = Maximiser::new(objective, basis, &never).unwrap();
    for step in 1..=steps {
        solver.iterate(&never).unwrap();
        if step % 10 == 0 && solver.progress().error < 1e-5 {
            break;
        }
    }
    let progress = solver.progress();
    let certificate = solver.certify_best(&progress, &never).unwrap();
    let bound = replay(objective, solver.basis(), &certificate);
    let range = bound - objective.constant;
    assert!(
        (bound - certificate.bound).abs() <= 3e-5 * range,
        "{bound} was claimed as {}",
        certificate.bound
    );
    (bound, solver)
}

fn least_constant(objective: &Polynomial<f64>, variables: usize, degree: usize) -> f64 {
    solve(objective, Basis::full(variables, degree, Parity::of(objective)), 3_000).0
}

#[track_caller]
fn assert_bounds_closely(bound: f64, truth: f64) {
    assert!(
        truth - 1e-9 * truth.abs() <= bound && bound <= truth + 1e-4 * truth.abs(),
        "{bound} for {truth}"
    );
}

#[test]
fn the_five_cycle_needs_degree_four() {
    assert_bounds_closely(least_constant(&cycle(5), 5, 2), (25.0 + 5.0 * 5f64.sqrt()) / 8.0);
    assert_bounds_closely(least_constant(&cycle(5), 5, 4), 4.0);
}

/// Grigoriev and Laurent: an odd clique stays at `n²/4` below degree `n + 1`.
#[test]
fn odd_cliques_need_a_degree_above_their_size() {
    for (n, degree, value) in
        [(5, 2, 6.25), (5, 4, 6.25), (5, 6, 6.0), (7, 6, 12.25), (7, 8, 12.0), (21, 4, 110.25)]
    {
        assert_bounds_closely(least_constant(&clique(n), n as usize, degree), value);
    }
}

#[test]
fn a_complete_basis_gives_the_maximum() {
    for seed in 0..24 {
        let variables = 1 + seed as usize % 6;
        let objective = random(variables as u32, 2 + seed as usize % 5, 30, seed);
        if objective.term_count() > 0 {
            let above_mean = |value: f64| value - objective.constant;
            let bound = least_constant(&objective, variables, 2 * variables + 2);
            assert_bounds_closely(above_mean(bound), above_mean(maximum(&objective, variables)));
        }
    }
}

#[test]
fn degree_twelve_runs_on_twelve_variables() {
    let objective = random(12, 6, 60, 1);
    let (bound, _) = solve(&objective, Basis::full(12, 12, Parity::Even), 100);
    let truth = maximum(&objective, 12);
    assert!(truth <= bound && bound < 1.01 * truth, "{bound} for {truth}");
}

#[test]
fn dropping_the_other_parity_loses_nothing() {
    for (variables, degree) in [(14, 2), (12, 4), (8, 6)] {
        let objective = random(variables as u32, degree.min(4), 200, 2);
        let [even, mixed] = [Parity::Even, Parity::Mixed]
            .map(|parity| solve(&objective, Basis::full(variables, degree, parity), 3_000).0);
        assert!((even - mixed).abs() < 1e-4 * even, "{even} and {mixed}");
    }
}

#[test]
fn every_iterate_gives_a_true_bound_at_any_magnitude() {
    for (steps, magnitude) in [(0, 1.0), (1, 1e-20), (2, 1e30), (7, 1.0)] {
        let objective = random(16, 3, 150, 3).map(|variable| variable, |coefficient| magnitude * coefficient);
        let (bound, _) = solve(&objective, Basis::full(16, 4, Parity::Mixed), steps);
        assert!(bound >= maximum(&objective, 16));
    }
}

#[test]
fn a_term_out_of_reach_costs_its_magnitude() {
    let mut sum = TermSum::default();
    sum.add_polynomial(&cycle(5));
    sum.add(&[0, 1, 2, 3, 4, 5], -3.0);
    assert_bounds_closely(least_constant(&sum.finish(), 6, 4), 7.0);
}

#[test]
fn a_bound_below_the_optimum_gets_no_certificate() {
    let (_, mut solver) = solve(&cycle(5), Basis::full(5, 4, Parity::Even), 500);
    assert!(solver.certify(3.999).is_none() && solver.certify(4.001).is_some());
}

#[test]
fn a_tight_relaxation_rounds_to_an_optimum() {
    for degree in [2, 3] {
        let objective = random(16, degree, 150, 4);
        let (bound, solver) = solve(&objective, Basis::full(16, 4, Parity::of(&objective)), 3_000);
        let rounded = objective.evaluate(&solver.round(16, 1, &mut rng(0))[0]);
        assert_eq!(rounded, maximum(&objective, 16));
        assert_bounds_closely(bound, rounded);
    }
}

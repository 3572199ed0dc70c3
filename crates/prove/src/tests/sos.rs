//! Sums of squares of degree 4 and above.

use squarecert_model::Predicate;
use squarecert_testkit::{awkward_problem, optimum, rng, uniform_problem};

use super::*;

fn three_sat(variables: usize, clauses: usize) -> Arc<Problem> {
    Arc::new(uniform_problem(&Predicate::Or, 3, (variables, clauses), None, &mut rng(1)))
}

fn at_degree(degree: usize) -> Options {
    Options { method: Method::Sos { degree: Some(degree) }, ..Options::default() }
}

#[test]
fn every_degree_is_sound_and_the_highest_is_tight() {
    for seed in 0..150 {
        let problem = Arc::new(awkward_problem(seed, 7, 5));
        let Some(optimum) = optimum(&problem) else { continue };
        let [low, high] =
            [4, 14].map(|degree| solved(&problem, at_degree(degree)).verified.least_cost().unwrap());
        assert!(low <= optimum && high <= optimum, "seed {seed}");
        if problem.constraints().all(|constraint| !constraint.hard) {
            let total: f64 = problem.constraints().map(|constraint| constraint.weight.abs() as f64).sum();
            assert!((optimum - high) as f64 <= 1e-3 * total, "seed {seed}: {high} for {optimum}");
        }
    }
}

#[test]
fn the_default_degree_reaches_every_term_and_refutes() {
    let options = Options { method: Method::Sos { degree: None }, goal: Goal::Refute, ..Options::default() };
    let outcome = solved(&three_sat(25, 250), options);
    assert_eq!((outcome.method.as_str(), outcome.stop), ("degree-4 sum of squares", Stop::Solved));
    assert!(outcome.verified.least_cost() >= Some(1));
}

#[test]
fn a_degree_that_cannot_fit_is_refused() {
    let refusal = solve(three_sat(100, 800), &at_degree(8), &Deadline::never(), &mut |_| {}).unwrap_err();
    assert!(refusal.0.ends_with("the highest degree that fits is 4"), "{refusal}");
}

#[test]
fn a_partial_basis_beats_the_spectral_bound_in_little_memory() {
    let problem = three_sat(55, 900);
    let options = Options { memory_limit: 36 << 20, ..Options::default() };
    let spectral = solved(&problem, Options { method: Method::Spectral { level: None }, ..options.clone() });
    let target = Some((spectral.verified.least_cost().unwrap() + 5).into());
    let partial = solved(&problem, Options { target, engine: Some("sums of squares".into()), ..options });
    assert_eq!(partial.method, "partial degree-4 sum of squares");
    assert!(partial.verified.least_cost().unwrap() >= spectral.verified.least_cost().unwrap() + 5);
}

#[test]
fn an_interrupt_keeps_the_last_checkpoint() {
    let deadline = Deadline::never();
    let outcome = solve(three_sat(60, 900), &at_degree(4), &deadline, &mut |progress| {
        if progress.bound.is_some_and(|bound| bound.to_f64() > 0.0) {
            deadline.cancel();
        }
    });
    let outcome = outcome.unwrap();
    assert_eq!((outcome.method.as_str(), outcome.stop), ("degree-4 sum of squares", Stop::Interrupted));
}

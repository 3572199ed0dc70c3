//! The sos method.

use squarecert_complete::{Deadline, Factors, Method, Options, RandomTensor, complete};

use crate::{fit, recipe, relative, sample};

fn options(method: Method, degree: Option<usize>, symmetric: bool) -> Options {
    Options { method, degree, symmetric, ..Options::default() }
}

#[test]
fn degree_four_completes_cubes_of_signs_where_flattening_fails() {
    let sample =
        sample(&RandomTensor { symmetric: true, factors: Factors::Signs, ..recipe(&[30; 3], 3) }, 250);
    let completion = fit(&sample.observed, &options(Method::Sos, Some(4), true));
    assert!(relative(&completion.model, &sample.unseen) < 0.02);
    assert!((completion.summary.scale.unwrap() - 3.0).abs() < 0.01);
    let flatten = Options { rank: Some(3), ..options(Method::Flatten, None, true) };
    assert!(relative(&fit(&sample.observed, &flatten).model, &sample.unseen) > 0.5);
}

#[test]
fn the_error_and_the_certified_complexity_fall_as_entries_are_added() {
    let recipe = RandomTensor { symmetric: true, factors: Factors::Uniform, ..recipe(&[16; 3], 2) };
    let [few, many] = [100, 450].map(|entries| {
        let sample = sample(&recipe, entries);
        let completion = fit(&sample.observed, &options(Method::Sos, None, true));
        (relative(&completion.model, &sample.unseen), completion.summary.generalisation.unwrap())
    });
    assert!(many.0 < 0.7 * few.0, "{few:?} {many:?}");
    // Some assignment of 16 signs correlates with 450 random ones by about √(2 · 16 · ln 2 / 450) = 0.22.
    assert!(
        (0.15..0.45).contains(&many.1.rademacher) && many.1.rademacher < few.1.rademacher,
        "{few:?} {many:?}"
    );
    assert!(many.1.vacuous && many.1.confidence == 0.95);
}

#[test]
fn other_degrees_orders_and_unsymmetric_tensors_are_completed() {
    for (shape, symmetric, degree, entries) in [
        (&[5, 6, 7][..], false, 4, 80),
        (&[10; 3], true, 6, 50),
        (&[8; 3], true, 12, 35),
        (&[10; 4], true, 4, 80),
        (&[8, 9], false, 4, 45),
    ] {
        let sample =
            sample(&RandomTensor { symmetric, factors: Factors::Signs, ..recipe(shape, 1) }, entries);
        let completion = fit(&sample.observed, &options(Method::Sos, Some(degree), symmetric));
        assert!(relative(&completion.model, &sample.unseen) < 0.02, "{shape:?}: {:?}", completion.summary);
    }
}

#[test]
fn noise_is_fitted_by_least_squares() {
    let sample = sample(
        &RandomTensor { symmetric: true, factors: Factors::Signs, noise: 0.4, ..recipe(&[14; 3], 1) },
        300,
    );
    assert!(relative(&fit(&sample.observed, &options(Method::Sos, None, true)).model, &sample.unseen) < 0.25);
}

#[test]
fn impossible_degrees_are_refused_at_once() {
    let observed = sample(&recipe(&[100; 3], 1), 100).observed;
    for (degree, cause) in [(2, "at least 4"), (5, "even"), (12, "of memory")] {
        let refusal = complete(
            observed.clone(),
            &options(Method::Sos, Some(degree), false),
            &Deadline::never(),
            &|_| {},
        );
        assert!(refusal.unwrap_err().to_string().contains(cause));
    }
}

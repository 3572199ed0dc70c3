//! Exactly low-rank tensors, from few entries and without being told the rank.

use squarecert_complete::{Entries, Kind, Method, Options, RandomTensor};

use crate::{auto, fit, mapped, recipe, relative, sample};

#[test]
fn rank_five_is_recovered_from_a_few_times_n_to_the_three_halves() {
    for (n, multiple, least) in [(100, 8.0, 9), (300, 6.0, 6)] {
        let recovered = (0..10).filter(|&seed| {
            let sample = sample(
                &RandomTensor { seed, ..recipe(&[n; 3], 5) },
                (multiple * (n as f64).powf(1.5)) as usize,
            );
            let completion = auto(&sample.observed);
            relative(&completion.model, &sample.unseen) < 1e-3 && completion.summary.rank == Some(5)
        });
        assert!(recovered.count() >= least, "n = {n}");
    }
}

#[test]
fn any_order_shape_and_rank_is_recovered() {
    let cases: [(&[usize], usize, usize); 6] = [
        (&[2000, 2000], 5, 60_000),
        (&[300, 40], 3, 5000),
        (&[200, 200], 20, 24_000),
        (&[400, 30, 6], 4, 15_000),
        (&[60, 60, 60], 18, 30_000),
        (&[15, 12, 10, 8, 3], 3, 5000),
    ];
    for (shape, rank, entries) in cases {
        let sample = sample(&recipe(shape, rank), entries);
        let completion = auto(&sample.observed);
        assert!(relative(&completion.model, &sample.unseen) < 1e-3, "{shape:?}: {:?}", completion.summary);
        assert_eq!((completion.summary.model, completion.summary.rank), (Kind::Cp, Some(rank)), "{shape:?}");
    }
}

#[test]
fn nearly_parallel_components_are_separated() {
    let mut sample = sample(&recipe(&[40; 3], 4), 8000);
    sample.tensor.factors.iter_mut().flatten().for_each(|element| *element = element.abs());
    let positive = |entries: &Entries| mapped(entries, |(tuple, _)| sample.tensor.at(tuple));
    assert!(relative(&auto(&positive(&sample.observed)).model, &positive(&sample.unseen)) < 1e-3);
}

#[test]
fn the_units_of_the_values_do_not_matter() {
    let sample = sample(&recipe(&[30; 3], 2), 3000);
    for (unit, offset) in [(1e-40, 0.0), (1e60, 0.0), (1.0, 1000.0)] {
        let convert = |entries: &Entries| mapped(entries, |(_, value)| unit * (value + offset));
        let error = crate::rmse(&auto(&convert(&sample.observed)).model, &convert(&sample.unseen));
        assert!(error < 1e-3 * unit, "{unit} {offset}: {error}");
    }
}

#[test]
fn flattening_needs_about_n_squared_entries() {
    let flatten = Options { method: Method::Flatten, rank: Some(2), ..Options::default() };
    let [few, many] = [2000, 25_000].map(|entries| sample(&recipe(&[40; 3], 2), entries));
    assert!(relative(&auto(&few.observed).model, &few.unseen) < 1e-3);
    assert!(relative(&fit(&few.observed, &flatten).model, &few.unseen) > 0.5);
    assert!(relative(&fit(&many.observed, &flatten).model, &many.unseen) < 1e-3);
}

#[test]
fn a_symmetric_tensor_is_predicted_alike_in_every_ordering() {
    let sample = sample(&RandomTensor { symmetric: true, ..recipe(&[50; 3], 3) }, 700);
    let model = fit(&sample.observed, &Options { symmetric: true, ..Options::default() }).model;
    assert!(relative(&model, &sample.unseen) < 1e-3);
    let orderings = model.predict(&[4, 9, 9, 9, 4, 9, 9, 9, 4]).unwrap();
    assert!(orderings.iter().all(|prediction| *prediction == orderings[0]));
    assert!((orderings[0].value - sample.tensor.at(&[4, 9, 9])).abs() < 1e-3);
}

#[test]
fn a_given_rank_is_kept_and_its_factors_reproduce_the_predictions() {
    let sample = sample(&RandomTensor { noise: 0.1, ..recipe(&[20, 25, 30], 3) }, 3000);
    for rank in [1, 3, 5] {
        let completion = fit(&sample.observed, &Options { rank: Some(rank), ..Options::default() });
        let factors = completion.model.factors().unwrap();
        assert_eq!((completion.summary.rank, factors.rank), (Some(rank), rank));
        assert!(relative(&completion.model, &mapped(&sample.unseen, |(tuple, _)| factors.at(tuple))) < 1e-12);
        assert_eq!(relative(&completion.model, &sample.unseen) < 0.05, rank >= 3);
    }
}

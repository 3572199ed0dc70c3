//! Tiny, sparse, repeated and invalid entries, and fits that are cut short.

use std::sync::atomic::{AtomicUsize, Ordering};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use squarecert_complete::{Deadline, Entries, Error, Method, Model, Options, RandomTensor, complete};

use crate::{auto, fit, recipe, relative, sample};

fn assert_sound(model: &Model, indices: &[u32]) {
    for one in model.predict(indices).unwrap() {
        assert!(
            one.lower.is_finite() && one.upper.is_finite() && (one.lower..=one.upper).contains(&one.value),
            "{one:?}"
        );
    }
    let mut file = vec![];
    model.write(&(), &mut file).unwrap();
    assert_eq!(Model::read(&file).unwrap(), (model.clone(), ()));
}

#[test]
fn a_multiplication_table_is_filled() {
    let cells = (0..3).flat_map(|row| (0..3).map(move |column| [row, column])).filter(|&cell| cell != [1, 2]);
    let values = cells.clone().map(|[row, column]| f64::from((row + 1) * (column + 1))).collect();
    let entries = Entries::new(vec![3, 3], cells.flatten().collect(), values).unwrap();
    for seed in 0..10 {
        let filled =
            fit(&entries, &Options { seed, ..Options::default() }).model.predict(&[1, 2]).unwrap()[0].value;
        assert!((filled - 6.0).abs() < 1e-3, "seed {seed}: {filled}");
    }
}

#[test]
fn any_handful_of_entries_gives_finite_predictions() {
    for seed in 0..48 {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let shape: Vec<usize> = (0..rng.random_range(2..=4)).map(|_| rng.random_range(1..=4)).collect();
        let count = rng.random_range(1..=7);
        let indices: Vec<u32> = shape
            .iter()
            .cycle()
            .take(count * shape.len())
            .map(|&size| rng.random_range(0..size as u32))
            .collect();
        let choices: &[f64] =
            [&[0.0][..], &[7.0], &[0.0, 1.0], &[-3.0, 0.5, 1e9], &[1e-200, 1e99]][seed as usize % 5];
        let values = (0..count).map(|_| choices[rng.random_range(0..choices.len())]).collect();
        let method = if rng.random() { Method::Auto } else { Method::Flatten };
        let options = Options {
            method,
            rank: rng.random_bool(0.3).then_some(3),
            symmetric: rng.random_bool(0.2),
            ..Options::default()
        };
        let model = fit(&Entries::new(shape.clone(), indices.clone(), values).unwrap(), &options).model;
        assert_sound(&model, &[indices, vec![0; shape.len()], vec![9; shape.len()]].concat());
        if let [constant] = choices {
            assert!(
                (model.predict(&vec![0; shape.len()]).unwrap()[0].value - constant).abs() < 1e-6,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn duplicates_are_averaged_and_the_order_of_entries_is_irrelevant() {
    let sample = sample(&recipe(&[20; 3], 2), 1500);
    let twice = || {
        [-1.0, 1.0]
            .into_iter()
            .flat_map(|shift| sample.observed.iter().map(move |(tuple, value)| (tuple, value + shift)))
    };
    let list = |entries: Vec<(&[u32], f64)>| {
        Entries::new(
            vec![20; 3],
            entries.iter().flat_map(|entry| entry.0).copied().collect(),
            entries.iter().map(|entry| entry.1).collect(),
        )
    };
    let forwards: Vec<_> = twice().collect();
    let [first, second] =
        [forwards.clone(), forwards.into_iter().rev().collect()].map(|entries| auto(&list(entries).unwrap()));
    assert_eq!((first.summary.entries, first.summary.duplicates), (1500, 1500));
    assert!(relative(&first.model, &sample.unseen) < 1e-3);
    assert_eq!(first.model, second.model);
}

#[test]
fn huge_indices_cost_no_memory_and_empty_slices_get_wide_intervals() {
    let sample = sample(&recipe(&[20; 3], 2), 1500);
    let spread = |entries: &Entries| {
        let indices = entries.indices().iter().map(|index| index * 200_000_000).collect();
        Entries::new(vec![4_000_000_000; 3], indices, entries.values().to_vec()).unwrap()
    };
    let completion = auto(&spread(&sample.observed));
    assert!(relative(&completion.model, &spread(&sample.unseen)) < 1e-3);
    assert_eq!(completion.summary.empty_slices, 3 * (4_000_000_000 - 20));
    let empty = completion.model.predict(&[1, 0, 0]).unwrap()[0];
    assert!(empty.upper - empty.lower > completion.summary.baseline_rmse.unwrap());
    assert!(completion.model.factors().is_err());
}

#[test]
fn a_fit_that_is_stopped_at_any_point_still_predicts() {
    let sample = sample(&RandomTensor { noise: 0.5, ..recipe(&[8, 9, 10], 2) }, 200);
    let run = |stop: usize| {
        let (deadline, reports) = (Deadline::never(), AtomicUsize::new(0));
        let report = |_| {
            if reports.fetch_add(1, Ordering::Relaxed) == stop {
                deadline.cancel();
            }
        };
        (
            complete(sample.observed.clone(), &Options::default(), &deadline, &report).unwrap(),
            reports.into_inner(),
        )
    };
    let (whole, reports) = run(usize::MAX);
    assert!(!whole.summary.stopped_early);
    for stop in [0, 3, 20].into_iter().chain((1..8).map(|eighth| eighth * reports / 8)) {
        let (cut, _) = run(stop);
        assert!(cut.summary.stopped_early);
        assert_sound(&cut.model, sample.unseen.indices());
    }
}

#[test]
fn invalid_input_is_refused() {
    assert_eq!(Entries::new(vec![3], vec![0], vec![1.0]), Err(Error::Order(1)));
    assert!(matches!(
        Entries::new(vec![3, 3], vec![0, 3], vec![1.0]),
        Err(Error::OutOfShape { mode: 1, .. })
    ));
    assert!(matches!(Entries::new(vec![3, 3], vec![0], vec![1.0]), Err(Error::IndexCount { .. })));
    assert!(matches!(Entries::new(vec![3, 3], vec![0, 0], vec![f64::NAN]), Err(Error::Value(0, _))));
    let one = Entries::new(vec![3, 3], vec![0, 0], vec![1.0]).unwrap();
    for options in
        [Options { rank: Some(0), ..Options::default() }, Options { degree: Some(4), ..Options::default() }]
    {
        assert!(matches!(
            complete(one.clone(), &options, &Deadline::never(), &|_| {}),
            Err(Error::Options(_))
        ));
    }
    assert!(recipe(&[3, 3], 1).sample(10, 0).unwrap_err().to_string().contains("only 9"));
}

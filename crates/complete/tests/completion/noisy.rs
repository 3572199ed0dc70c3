//! Data that no low rank fits exactly: the choice of model, the error estimate and the intervals.

use std::sync::{LazyLock, Mutex};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::Poisson;
use squarecert_complete::{
    Completion, Deadline, Entries, Factors, Kind, Model, Options, Progress, RandomTensor, Stage, UNSEEN,
    complete,
};

use crate::{auto, fit, mapped, recipe, rmse, sample};

fn coverage(model: &Model, truth: &Entries) -> f64 {
    let predictions = model.predict(truth.indices()).unwrap();
    let covered = predictions
        .iter()
        .zip(truth.values())
        .filter(|(ends, truth)| (ends.lower..=ends.upper).contains(truth));
    covered.count() as f64 / truth.len() as f64
}

/// Counts around a smooth travelling wave: the observed ones, fresh ones, and the fit.
static COUNTS: LazyLock<(Entries, Entries, Completion)> = LazyLock::new(|| {
    let (cells, mut rng) = (sample(&recipe(&[12, 20, 30], 1), 1400), ChaCha8Rng::seed_from_u64(0));
    let mut count = |(tuple, _): (&[u32], f64)| {
        let [site, day, hour] = [0, 1, 2].map(|mode| f64::from(tuple[mode]));
        rng.sample(Poisson::new(400.0 * (1.2 + (hour * (0.1 + day / 60.0) + site / 3.0).sin())).unwrap())
    };
    let (observed, unseen) = (mapped(&cells.observed, &mut count), mapped(&cells.unseen, &mut count));
    let completion = auto(&observed);
    (observed, unseen, completion)
});

#[test]
fn noise_is_averaged_out_and_its_size_is_reported() {
    let sample = sample(&RandomTensor { noise: 0.5, ..recipe(&[60; 3], 4) }, 20_000);
    let Completion { model, summary, .. } = auto(&sample.observed);
    // Least squares on 712 unknowns leaves 0.5 · √(712 / 20000) = 0.094.
    assert!(rmse(&model, &sample.unseen) < 0.11);
    assert_eq!((summary.model, summary.rank, summary.beats_mean), (Kind::Cp, Some(4), true));
    assert!((summary.validation_rmse.unwrap() - 0.51).abs() < 0.03);
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let fresh =
        mapped(&sample.unseen, |(_, value)| value + 0.5 * rng.sample::<f64, _>(rand_distr::StandardNormal));
    assert!((0.87..0.93).contains(&coverage(&model, &fresh)));
}

#[test]
fn smooth_counts_get_a_blend_that_beats_any_one_rank() {
    let (observed, unseen, Completion { model, summary, .. }) = &*COUNTS;
    assert_eq!(summary.model, Kind::Blend);
    let single =
        |rank| rmse(&fit(observed, &Options { rank: Some(rank), ..Options::default() }).model, unseen);
    assert!([4, 8, 12].map(single).iter().all(|single| rmse(model, unseen) < 0.95 * single));
    // Chance alone leaves √480 = 22.
    assert!(rmse(model, unseen) < 30.0);
    assert!((rmse(model, unseen) / summary.validation_rmse.unwrap() - 1.0).abs() < 0.15);
    assert!((0.85..0.95).contains(&coverage(model, unseen)));
}

#[test]
fn an_unseen_index_gets_the_average_and_a_wide_interval() {
    let (_, _, Completion { model, summary, .. }) = &*COUNTS;
    let [known, unknown, beyond] = model.predict(&[3, 4, 5, UNSEEN, UNSEEN, UNSEEN, 12, 20, 30]).unwrap()[..]
    else {
        panic!()
    };
    assert_eq!(unknown, beyond);
    assert!((unknown.value - 480.0).abs() < summary.baseline_rmse.unwrap() / 2.0);
    assert!(unknown.upper - unknown.lower > 4.0 * (known.upper - known.lower));
}

#[test]
fn a_model_file_reproduces_its_predictions_and_damage_is_refused() {
    let (_, unseen, Completion { model, .. }) = &*COUNTS;
    let mut file = vec![];
    model.write(&["labels"], &mut file).unwrap();
    let (read, labels): (Model, Vec<String>) = Model::read(&file).unwrap();
    assert_eq!((read.predict(unseen.indices()), &labels[0][..]), (model.predict(unseen.indices()), "labels"));
    let text = String::from_utf8(file).unwrap();
    for (old, new, cause) in [
        ("\"version\":2", "\"version\":3", "version 3"),
        ("squarecert-model", "squarecert-proof", "not a model file"),
        ("{\"below\":20}", "{\"below\":21}", "sizes of its parts"),
        ("\"sources\":[0", "\"sources\":[99", "sizes of its parts"),
        ("\"factors\":[\"", "\"factors\":[\"!", "damaged"),
        ("}\n", "", "cut short"),
    ] {
        let error =
            Model::read::<Vec<String>>(text.replacen(old, new, 1).as_bytes()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn missing_fibres_are_validated_as_such() {
    // Each fibre has a level of its own, which its entries reveal and nothing else does.
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let (mut seen, mut lost) = ((vec![], vec![]), (vec![], vec![]));
    for (site, day) in (0..30).flat_map(|site| (0..30).map(move |day| (site, day))) {
        let (level, part) =
            (rng.random_range(-1.0..1.0), if rng.random_bool(0.3) { &mut lost } else { &mut seen });
        for hour in 0..6 {
            part.0.extend([site, day, hour]);
            part.1.push(f64::from(site) / 5.0 + level + rng.random_range(-0.1..0.1));
        }
    }
    let [seen, lost] =
        [seen, lost].map(|(indices, values)| Entries::new(vec![30, 30, 6], indices, values).unwrap());
    let Completion { model, summary, .. } = auto(&seen);
    let ratio = rmse(&model, &lost) / summary.validation_rmse.unwrap();
    assert!(summary.held_out_in_blocks && (0.8..1.25).contains(&ratio), "{ratio} {summary:?}");
    assert!((0.85..0.95).contains(&coverage(&model, &lost)));
}

#[test]
fn pure_noise_is_said_to_be_no_better_than_the_mean() {
    let sample = sample(&RandomTensor { noise: 1000.0, ..recipe(&[30; 3], 1) }, 6000);
    let Completion { model, summary, .. } = auto(&sample.observed);
    assert!(!summary.beats_mean && summary.warnings()[0].contains("no better than predicting the mean"));
    assert!(rmse(&model, &sample.unseen) < 150.0);
}

/// The stages that a fit goes through.
fn stages(entries: &Entries) -> Vec<Stage> {
    let stages = Mutex::new(vec![]);
    let record = |progress: Progress| stages.lock().unwrap().push(progress.stage);
    complete(entries.clone(), &Options::default(), &Deadline::never(), &record).unwrap();
    let mut stages = stages.into_inner().unwrap();
    stages.dedup();
    stages
}

#[test]
fn plain_noise_ends_the_search_but_a_drift_does_not() {
    let sample = sample(&RandomTensor { noise: 0.1, ..recipe(&[12, 14, 60], 2) }, 6000);
    assert_eq!(stages(&sample.observed), [Stage::RankSearch, Stage::Refit]);

    // Each fibre has a wave of its own, which no low rank holds.
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let waves: Vec<(f64, f64)> =
        (0..12 * 14).map(|_| (rng.random_range(0.1..0.6), rng.random_range(0.0..6.3))).collect();
    let drift = |(tuple, value): (&[u32], f64)| {
        let (rate, phase) = waves[(14 * tuple[0] + tuple[1]) as usize];
        value + 0.3 * (rate * f64::from(tuple[2]) + phase).sin()
    };
    // The waves alone would leave 0.21.
    assert!(rmse(&auto(&mapped(&sample.observed, drift)).model, &mapped(&sample.unseen, drift)) < 0.1);
}

#[test]
fn a_few_wild_entries_do_not_blur_the_rest() {
    let sample = sample(&RandomTensor { noise: 0.1, ..recipe(&[40; 3], 3) }, 8000);
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let spoiled =
        mapped(&sample.observed, |(_, value)| if rng.random_bool(0.02) { value + 8.0 } else { value });
    // Least squares on 354 unknowns leaves 0.021 of the noise, and 0.24 of the wild entries.
    assert!(rmse(&auto(&spoiled).model, &sample.unseen) < 0.035);
}

#[test]
fn a_field_stays_tame_on_a_table_that_makes_its_solves_hard() {
    // Little noise, and slices of very different sizes.
    let (cells, mut rng) = (sample(&recipe(&[20, 40, 18], 1), 5200), ChaCha8Rng::seed_from_u64(0));
    let level = |(tuple, _): (&[u32], f64)| {
        let [site, day, hour] = [0, 1, 2].map(|mode| f64::from(tuple[mode]));
        (0.25 * site).exp() * (0.8 + (hour / 5.0 + (day * site).sin()).sin())
    };
    let observed = mapped(&cells.observed, |entry| level(entry) + rng.random_range(-0.01..0.01));
    let Completion { model, summary, .. } = auto(&observed);
    let baseline = summary.baseline_rmse.unwrap();
    assert!(summary.trials.iter().all(|trial| trial.rmse < 2.0 * baseline), "{summary:?}");
    assert!(rmse(&model, &mapped(&cells.unseen, level)) < 0.1 * baseline);
}

#[test]
fn columns_in_different_units_are_each_predicted_well() {
    let units = [(45.0, 12.0), (6e4, 2e4), (0.1, 0.02), (170.0, 8.0), (2015.0, 3.0), (0.0, 1.0), (7.0, 0.0)];
    let in_units =
        |(tuple, value): (&[u32], f64)| units[tuple[1] as usize].0 + units[tuple[1] as usize].1 * value;
    let recipe = RandomTensor { noise: 0.2, factors: Factors::Signs, ..recipe(&[200, 7], 1) };
    let sample = sample(&recipe, 1150);
    let Completion { model, summary, .. } = auto(&mapped(&sample.observed, in_units));
    assert_eq!(summary.standardised_mode, Some(2));
    // Only the incomes' noise of 4,000, in one column of seven, shows in the user's units.
    assert!((1200.0..2200.0).contains(&summary.validation_rmse.unwrap()), "{summary:?}");

    let mut file = vec![];
    model.write(&(), &mut file).unwrap();
    let (model, ()) = Model::read(&file).unwrap();
    let factors = model.factors().unwrap();
    for (entry, predicted) in sample.unseen.iter().zip(model.predict(sample.unseen.indices()).unwrap()) {
        let (truth, allowed) = (in_units(entry), 0.8 * units[entry.0[1] as usize].1 + 1e-9);
        assert!((predicted.value - truth).abs() < allowed && (factors.at(entry.0) - truth).abs() < allowed);
        assert!(predicted.upper - predicted.lower < 3.0 * allowed);
    }
}

#[test]
fn a_tall_noisy_matrix_sheds_its_spare_components() {
    let sample = sample(&RandomTensor { noise: 0.3, ..recipe(&[2000, 50], 4) }, 90_000);
    let summary = auto(&sample.observed).summary;
    assert_eq!((summary.model, summary.rank), (Kind::Cp, Some(4)));
}

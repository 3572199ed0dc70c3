//! Completion, measured against the tensors that the entries came from.

mod awkward;
mod moments;
mod noisy;
mod recovery;
mod shards;
mod tables;

use squarecert_complete::{Completion, Deadline, Entries, Model, Options, RandomTensor, Sample, complete};

fn recipe(shape: &[usize], rank: usize) -> RandomTensor {
    RandomTensor { shape: shape.to_vec(), rank, ..RandomTensor::default() }
}

fn sample(recipe: &RandomTensor, entries: usize) -> Sample {
    recipe.sample(entries, 2000).unwrap()
}

fn fit(entries: &Entries, options: &Options) -> Completion {
    complete(entries.clone(), options, &Deadline::never(), &|_| {}).unwrap()
}

fn auto(entries: &Entries) -> Completion {
    fit(entries, &Options::default())
}

/// The same tuples with other values.
fn mapped(entries: &Entries, value: impl FnMut((&[u32], f64)) -> f64) -> Entries {
    Entries::new(entries.shape().to_vec(), entries.indices().to_vec(), entries.iter().map(value).collect())
        .unwrap()
}

fn rmse(model: &Model, truth: &Entries) -> f64 {
    let predictions = model.predict(truth.indices()).unwrap();
    let squares =
        predictions.iter().zip(truth.values()).map(|(prediction, truth)| (prediction.value - truth).powi(2));
    (squares.sum::<f64>() / truth.len() as f64).sqrt()
}

/// `‖error‖ / ‖truth‖`.
fn relative(model: &Model, truth: &Entries) -> f64 {
    rmse(model, truth)
        / (truth.values().iter().map(|value| value * value).sum::<f64>() / truth.len() as f64).sqrt()
}

//! Small objectives, and their true maxima.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use squarecert_model::{Polynomial, TermSum};

pub fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

pub fn cut(edges: impl IntoIterator<Item = (u32, u32)>) -> Polynomial<f64> {
    let mut sum = TermSum::default();
    for (from, to) in edges {
        sum.add(&[], 0.5);
        sum.add_product([from, to], -0.5);
    }
    sum.finish()
}

pub fn cycle(vertices: u32) -> Polynomial<f64> {
    cut((0..vertices).map(|vertex| (vertex, (vertex + 1) % vertices)))
}

pub fn clique(vertices: u32) -> Polynomial<f64> {
    cut((0..vertices).flat_map(|to| (0..to).map(move |from| (from, to))))
}

/// `terms` products of up to `degree` variables, with coefficients in `(−1, 1)`.
pub fn random(variables: u32, degree: usize, terms: usize, seed: u64) -> Polynomial<f64> {
    let (mut rng, mut sum) = (rng(seed), TermSum::default());
    for _ in 0..terms {
        let product: Vec<u32> = (0..degree).map(|_| rng.random_range(0..variables)).collect();
        sum.add_product(product, rng.random_range(-1.0..1.0));
    }
    sum.finish()
}

pub fn maximum(objective: &Polynomial<f64>, variables: usize) -> f64 {
    let point = |bits: usize| (0..variables).map(|variable| bits >> variable & 1 == 1).collect::<Vec<_>>();
    (0..1 << variables).map(|bits| objective.evaluate(&point(bits))).fold(f64::NEG_INFINITY, f64::max)
}

//! Simulated annealing, with temperatures measured on the landscape itself.

use std::sync::LazyLock;

use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};

use crate::budget::Budget;
use crate::landscape::{Landscape, Record};

/// The first temperature, over the typical rise out of a local minimum. Spin glasses freeze a little below
/// this, and time spent above it is wasted.
const HOT: f64 = 0.3;
/// The first temperature when polishing: enough to move domain walls, too little to melt the domains.
const WARM: f64 = 0.17;
/// The last temperature, below which almost nothing moves.
const COLD: f64 = 0.055;
/// One cooling lasts at most this many sweeps per variable. Past that, restarts find more than patience.
const SWEEPS_PER_VARIABLE: f64 = 5.0;
/// The work of choosing a temperature.
const SWEEP_OVERHEAD: u64 = 100;
/// The logarithm of how much a hard constraint stiffens if it stays violated for a whole cooling.
const STIFFENING: f64 = 10.0;
/// Variables that share one random offset into the table of thresholds.
const BLOCK: usize = 64;

/// The quantiles of the exponential distribution, shuffled. A flip is accepted when its rise is below the
/// temperature times one of them, which is the Metropolis rule without a logarithm or a random draw.
static THRESHOLDS: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let count = 4096 + BLOCK;
    let mut table: Vec<f32> = (0..count).map(|rank| -((rank as f32 + 0.5) / count as f32).ln()).collect();
    table.shuffle(&mut SmallRng::seed_from_u64(0));
    table
});

/// How much of the starting point survives.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Heat {
    /// Its large-scale structure.
    Polish,
    /// Next to nothing.
    Melt,
}

/// Cools the landscape that `at` builds around `start` into a local minimum. If the budget is more than one
/// cooling can use, others follow from random assignments.
pub(crate) fn anneal<L: Landscape>(
    at: impl Fn(&[bool]) -> L,
    start: &[bool],
    mut heat: Heat,
    floor: i128,
    budget: &mut Budget,
    rng: &mut SmallRng,
) -> Record {
    let mut landscape = at(start);
    let mut record = Record::new(start, landscape.score(), floor);
    // Setting up took about as much work as a warm sweep.
    let longest =
        (budget.spent() + SWEEP_OVERHEAD) as f64 * (SWEEPS_PER_VARIABLE * start.len() as f64).max(1.0);
    let coolings = (budget.limit() as f64 / longest).ceil();
    loop {
        cool(&mut landscape, heat, 1.0 / coolings, &mut record, budget, rng);
        if record.at_floor() || budget.exhausted() || budget.progress() >= 1.0 {
            return record;
        }
        let values: Vec<bool> = start.iter().map(|_| rng.random()).collect();
        (landscape, heat) = (at(&values), Heat::Melt);
        record.jump(&values, landscape.score());
        budget.spend(10 * SWEEP_OVERHEAD);
    }
}

/// One cooling, which lasts for `share` of the budget or for the rest of it.
fn cool(
    landscape: &mut impl Landscape,
    heat: Heat,
    share: f64,
    record: &mut Record,
    budget: &mut Budget,
    rng: &mut SmallRng,
) {
    descend(landscape, record, budget);
    let (small, large) = typical_rises(landscape);
    let (first, last) = (large * if heat == Heat::Melt { HOT } else { WARM }, small * COLD);
    let (start, mut phase) = (budget.progress(), 0.0);
    while !record.at_floor() && !budget.interrupted() {
        let next = (budget.progress() - start) / share.min(1.0 - start);
        if start >= 1.0 || next >= 1.0 {
            break;
        }
        budget.spend(SWEEP_OVERHEAD + landscape.stiffen(STIFFENING * f64::min(next - phase, 0.1)));
        phase = next;
        sweep(landscape, (first * (last / first).powf(phase)) as f32, record, budget, rng);
    }
    descend(landscape, record, budget);
}

/// Offers every variable one flip.
fn sweep(
    landscape: &mut impl Landscape,
    temperature: f32,
    record: &mut Record,
    budget: &mut Budget,
    rng: &mut SmallRng,
) {
    let (count, table, rise_work) = (landscape.values().len(), THRESHOLDS.as_slice(), landscape.rise_work());
    for start in (0..count).step_by(BLOCK) {
        let block = start..count.min(start + BLOCK);
        let mut work = rise_work * block.len() as u64;
        for (variable, threshold) in block.zip(&table[rng.random_range(0..table.len() - BLOCK)..]) {
            // Shifted by a little, so that level moves are sometimes refused and cannot march in step.
            if (landscape.rise(variable) as f32) < temperature * (threshold - 0.02) {
                work += record.flip(landscape, variable);
            }
        }
        budget.spend(work);
        if budget.interrupted() {
            return;
        }
    }
}

/// Takes improving flips until none is left. It may overrun the budget, but not the deadline.
fn descend(landscape: &mut impl Landscape, record: &mut Record, budget: &mut Budget) {
    /// Contrived landscapes have exponentially long descents.
    const MOST_SWEEPS: usize = 100;
    for _ in 0..MOST_SWEEPS {
        let mut moved = false;
        for variable in 0..landscape.values().len() {
            if landscape.rise(variable) < 0 {
                budget.spend(record.flip(landscape, variable));
                moved = true;
                if budget.interrupted() {
                    return;
                }
            }
        }
        budget.spend(landscape.rise_work() * landscape.values().len() as u64);
        if !moved {
            return;
        }
    }
}

/// The scales of the weakly and of the strongly held variables. Both are the mean rise unless the weights
/// are spread widely.
fn typical_rises(landscape: &impl Landscape) -> (f64, f64) {
    const SAMPLE: usize = 2_000;
    let count = landscape.values().len();
    let sample = (0..count).step_by(count / SAMPLE + 1).map(|variable| landscape.rise(variable));
    let mut rises: Vec<i64> = sample.filter(|&rise| rise > 0).collect();
    if rises.is_empty() {
        return (1.0, 1.0);
    }
    rises.sort_unstable();
    let mean = rises.iter().map(|&rise| rise as f64).sum::<f64>() / rises.len() as f64;
    let percentile = |percent: usize| rises[rises.len() * percent / 100] as f64;
    (mean.min(4.0 * percentile(10)), mean.max(percentile(95) / 3.0))
}

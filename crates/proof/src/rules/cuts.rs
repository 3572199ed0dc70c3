//! Two families of facets of the cut polytope, which `square` also has but spells at length. An odd number of
//! ±1 literals has an odd sum, so `(Σ literals)² ≥ 1`. A path from a literal to its negation changes sign
//! somewhere, so `Σ (1 − step's two ends multiplied) ≥ 2`. The weight is rounded first and the rest is exact.

use crate::ledger::Ledger;
use crate::rejection::{require, required};
use crate::step::Cut;
use crate::{Fault, Replay};

pub fn odd_sums(replay: &mut Replay, cuts: &[Cut]) -> Result<(), Fault> {
    replay.reserve_terms(cuts.iter().map(|cut| 0.5 * (cut.1.len() as f64).powi(2)).sum())?;
    let mut ledger = replay.ledger();
    for cut @ Cut(_, literals) in cuts {
        require!(literals.len() % 2 == 1, "a sum has an even number of literals");
        let weight = weight_of(replay, cut)?;
        ledger.add(&[], weight.saturating_mul(literals.len() as i128 - 1));
        for (position, &a) in literals.iter().enumerate() {
            literals[..position].iter().for_each(|&b| add_pair(&mut ledger, a, b, 2 * weight));
        }
    }
    replay.polynomial = ledger.finish()?;
    Ok(())
}

pub fn odd_cycles(replay: &mut Replay, cuts: &[Cut]) -> Result<(), Fault> {
    replay.reserve_terms(cuts.iter().map(|cut| cut.1.len() as f64).sum())?;
    let mut ledger = replay.ledger();
    for cut @ Cut(_, path) in cuts {
        require!(!path.is_empty(), "a path is empty");
        let weight = weight_of(replay, cut)?;
        ledger.add(&[], weight.saturating_mul(path.len() as i128 - 2));
        path.windows(2).for_each(|step| add_pair(&mut ledger, step[0], step[1], -weight));
        add_pair(&mut ledger, path[0], path[path.len() - 1], weight);
    }
    replay.polynomial = ledger.finish()?;
    Ok(())
}

fn weight_of(replay: &Replay, Cut(weight, literals): &Cut) -> Result<i128, Fault> {
    replay.limits.deadline.check()?;
    literals.iter().filter(|&&literal| literal != 0).try_for_each(|&l| replay.literal(l).map(drop))?;
    require!(*weight >= 0.0, "a cut has the weight {weight}");
    required(replay.scale.weight_of_real(*weight), "a weight is too large")
}

#[inline]
fn add_pair(ledger: &mut Ledger, a: i32, b: i32, ticks: i128) {
    let ticks = if (a < 0) == (b < 0) { ticks } else { -ticks };
    let (a, b) = (a.unsigned_abs(), b.unsigned_abs());
    match (a.min(b), a.max(b)) {
        (low, high) if low == high => ledger.add(&[], ticks),
        (0, high) => ledger.add(&[high - 1], ticks),
        (low, high) => ledger.add(&[low - 1, high - 1], ticks),
    }
}

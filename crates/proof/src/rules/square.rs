//! `w·p² ≥ 0` for `w ≥ 0`. If the integer coefficients of `p` have an odd sum, `p` is odd at every point and
//! so `w·(p² − 1) ≥ 0`. With `p = x_a ± x_b ± x_c` that is a triangle inequality, itself half the square of
//! `1 ± x_a x_b ± x_a x_c ± x_b x_c`. The weight is rounded first and the rest is exact, so equal weights
//! cancel.

use crate::rejection::{require, required};
use crate::step::Square;
use crate::{Fault, Replay};

pub fn apply(replay: &mut Replay, squares: &[Square]) -> Result<(), Fault> {
    // Each term meets every later one, and a product is as long as its two factors.
    let words =
        |terms: &[(i16, Vec<u32>)]| terms.iter().map(|term| 1.0 + term.1.len() as f64 / 8.0).sum::<f64>();
    let products: f64 = squares.iter().map(|square| 0.5 * square.1.len() as f64 * words(&square.1)).sum();
    replay.reserve_terms(products)?;
    let mut ledger = replay.ledger();
    for Square(weight, terms) in squares {
        require!(*weight >= 0.0, "a square has the weight {weight}");
        let weight = required(replay.scale.weight_of_real(*weight), "a weight is too large")?;
        let odd = terms.iter().filter(|term| term.0 % 2 != 0).count() % 2 == 1;
        ledger.add(&[], if odd { -weight } else { 0 });
        for (position, (a, left)) in terms.iter().enumerate() {
            replay.limits.deadline.check()?;
            replay.require_variables(left)?;
            // A saturated product is past the ledger's limit, so it is never used.
            let times = |b: i16| weight.saturating_mul(i128::from(*a) * i128::from(b));
            ledger.add(&[], times(*a));
            for (b, right) in &terms[..position] {
                ledger.add_product(left.iter().chain(right).copied(), times(*b).saturating_mul(2));
            }
        }
    }
    replay.polynomial = ledger.finish()?;
    Ok(())
}

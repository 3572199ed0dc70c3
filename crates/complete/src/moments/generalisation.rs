//! How well a pseudoexpectation must do on unseen entries, from refuting random 3-XOR on the observed
//! indices.
//!
//! **Theorem.** Let `m` entries `(e, y)` be drawn independently from any distribution, and let `F_s` be the
//! tensors `f(e) = s · Ẽ x_e` over pseudoexpectations of degree `d`. Draw `k` vectors `σ` of random signs,
//! and let
//! `U` be the mean of upper bounds, valid for every such `Ẽ`, on `Ẽ Σ σ_e x_e / m`. With probability 95%, for
//! every integer `j`, with `s = 2^(j/4)`, and for every `f` in `F_s`,
//!
//! ```text
//! E min(|f(e) − y|, 2s)  ≤  mean |f(e) − y|  +  2s·(U + √(2 ln(100) / km))  +  6s·√(ln(2/δ_j) / 2m),
//! ```
//!
//! where `δ_j = 0.04 / (2.3 (1 + |j|)²)`. The cap `2s` does nothing where `|y| ≤ s`.
//!
//! **Proof.** The loss is 1-Lipschitz in `f` and lies in `[0, 2s]`. So symmetrisation, the contraction
//! inequality and McDiarmid's inequality give the claim for one `j`, except with probability `δ_j`, with the
//! empirical Rademacher complexity `E_σ sup Ẽ Σ σ_e x_e / m` in place of the bracket. The `δ_j` sum to less
//! than 0.04. One sign moves the mean of `k` suprema by at most `2 / km`, so by McDiarmid again the bracket
//! exceeds the complexity except with probability 0.01. Mixing `Ẽ` with the uniform distribution shows that
//! `F_s` grows with `s`, so a fitted scale may be rounded up to the grid.

use std::sync::Arc;

use rand::Rng;
use serde::Serialize;
use squarecert_model::{Literal, Problem, Sense};
use squarecert_proof::Step;
use squarecert_proof::step::Form;
use squarecert_prove::{Method, Options, solve};

use super::{Fitted, Variables};
use crate::{Context, Entries, Stage};

/// Random 3-XOR instances that are certified. More would shrink a term that is already the smallest.
const SIGNINGS: usize = 8;

/// The chances of failure that are allowed to the sample of entries, and to the sample of signs.
const ENTRY_RISK: f64 = 0.04;
const SIGN_RISK: f64 = 0.01;

/// Scales per doubling in the union bound.
const SCALES_PER_OCTAVE: f64 = 4.0;

/// A bound on the mean absolute error over unseen entries drawn as the observed ones were.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Generalisation {
    /// The bound.
    pub mean_absolute_error: f64,
    /// The probability with which it holds.
    pub confidence: f64,
    /// The mean certified bound on how well a pseudoexpectation correlates with random signs, from 0 to 1.
    pub rademacher: f64,
    /// The bound is no better than the error of predicting zero.
    pub vacuous: bool,
}

/// `None` unless the tensor has order 3 and every certificate was found in time.
pub(crate) fn bound(
    entries: &Entries,
    variables: &Variables,
    fitted: &Fitted,
    context: &Context,
) -> Option<Generalisation> {
    if entries.order() != 3 {
        return None;
    }
    let mut rng = context.rng(Stage::Certificate, 0);
    let signings = context.steps(Stage::Certificate, None, SIGNINGS);
    let correlations: Vec<f64> = signings
        .map(|_| certified_correlation(entries, variables, &mut rng, context))
        .collect::<Option<_>>()?;
    if correlations.len() < SIGNINGS {
        return None;
    }
    let (m, rademacher) = (entries.len() as f64, correlations.iter().sum::<f64>() / SIGNINGS as f64);
    let mean_size = |numbers: &[f64]| numbers.iter().map(|number| number.abs()).sum::<f64>() / m;
    let mean_absolute_error = mean_size(&fitted.tensor.residuals(entries)) + gap(fitted.scale, rademacher, m);
    let vacuous = mean_absolute_error >= mean_size(&entries.values);
    Some(Generalisation {
        mean_absolute_error,
        confidence: 1.0 - ENTRY_RISK - SIGN_RISK,
        rademacher,
        vacuous,
    })
}

/// The theorem's last two terms.
fn gap(scale: f64, rademacher: f64, m: f64) -> f64 {
    let step = (SCALES_PER_OCTAVE * scale.log2()).ceil();
    let (scale, risk) = ((step / SCALES_PER_OCTAVE).exp2(), ENTRY_RISK / (2.3 * (1.0 + step.abs()).powi(2)));
    let complexity = rademacher + (2.0 * SIGN_RISK.recip().ln() / (SIGNINGS as f64 * m)).sqrt();
    2.0 * scale * complexity + 6.0 * scale * ((2.0 / risk).ln() / (2.0 * m)).sqrt()
}

/// A checked bound on `Ẽ Σ σ_e x_e / m` for fresh signs, before any rounding, which would not hold for `Ẽ`.
fn certified_correlation(
    entries: &Entries,
    variables: &Variables,
    rng: &mut impl Rng,
    context: &Context,
) -> Option<f64> {
    let mut problem = Problem::new(Sense::Max);
    for (tuple, _) in entries.iter() {
        let literals: Vec<Literal> =
            variables.monomial(tuple).into_iter().map(|variable| Literal::new(variable, true)).collect();
        problem.add_spin_product(if rng.random() { 1 } else { -1 }.into(), &literals).ok()?;
    }
    let options = Options {
        method: Method::Spectral { level: None },
        seed: context.options.seed,
        ..Options::default()
    };
    let verified = solve(Arc::new(problem), &options, &context.deadline, &mut |_| {}).ok()?.verified;
    let is_sound = verified.proof().steps().ok()?.iter().all(|step| holds_at_degree(step, variables.degree));
    // No moment exceeds 1, which is a bound that needs no certificate.
    Some(if is_sound { (verified.relaxation()?.to_f64() / entries.len() as f64).min(1.0) } else { 1.0 })
}

/// Whether a step about a cubic polynomial holds for pseudoexpectations of a degree from 4, as well as for
/// signs.
fn holds_at_degree(step: &Step, degree: usize) -> bool {
    match step {
        Step::Expand(_) => true,
        Step::Spectral(spectral) => match spectral.layout.form {
            Form::Kikuchi { level, .. } => 2 * level <= degree,
            Form::Bordered | Form::Pairs { .. } => true,
        },
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_gap_has_the_constants_of_the_theorem() {
        // The scale 3 rounds up to 2^(7/4), and δ₇ = 0.04 / (2.3 · 64).
        let expected =
            2f64.powf(1.75) * (2.0 * (0.25 + (9.21034f64 / 8e4).sqrt()) + 6.0 * (8.90382f64 / 2e4).sqrt());
        assert!((super::gap(3.0, 0.25, 1e4) - expected).abs() < 1e-5);
    }
}

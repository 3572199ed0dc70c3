//! Turns an iterate into a factor that a checker can replay.
//!
//! The iterate's Gram matrix has the right polynomial but slightly negative eigenvalues. Adding `δ` to its
//! diagonal raises the bound by `δ·N`, and a Cholesky factorisation tells whether `δ` was enough.

use squarecert_linalg::{Deadline, Dense};

use crate::splitting::Splitting;

/// A lower triangular `L` for which `f + ‖Lᵀv‖²` is constant up to rounding, `v` being the basis.
#[derive(Clone, Debug, PartialEq)]
pub struct Certificate {
    /// The bound that the factor should prove; a checker will add a little for rounding.
    pub bound: f64,
    /// The rows of `L`, each up to its diagonal.
    pub factor: Vec<f32>,
}

impl Splitting {
    /// Whether the state proves that the goal is at most `bound`. If so, the work matrix holds the factor.
    pub fn proves(&mut self, bound: f64) -> bool {
        let shift = ((bound - self.load_gram()) * self.step.get() / self.work.order as f64) as f32;
        self.work.diagonal_mut().for_each(|entry| *entry += shift);
        shift.is_finite() && f32::cholesky(self.work.lower_mut())
    }

    /// The certificate for exactly `bound`, if the state proves that much.
    pub fn certify(&mut self, bound: f64) -> Option<Certificate> {
        self.proves(bound).then(|| {
            let (rows, unit) = (self.work.order, self.step.get().sqrt().recip());
            let mut factor = Vec::with_capacity(rows * (rows + 1) / 2);
            for (row, &scale) in self.classes.scales.iter().enumerate() {
                let scale = unit * f64::from(scale);
                factor.extend(self.work.row(row).iter().map(|&entry| (scale * f64::from(entry)) as f32));
            }
            Certificate { bound, factor }
        })
    }

    /// Searches upwards from `estimate`, first by `margin`, and then bisects down to about that precision.
    pub fn certify_near(&mut self, estimate: f64, margin: f64, deadline: &Deadline) -> Option<Certificate> {
        let (mut refuted, mut stride) = (estimate, margin);
        let mut best = loop {
            if let Some(certificate) = self.certify(refuted + stride) {
                break certificate;
            }
            (refuted, stride) = (refuted + stride, 3.0 * stride);
            if deadline.expired() || !refuted.is_finite() || stride <= 0.0 {
                return None;
            }
        };
        while best.bound - refuted > 2.0 * margin && !deadline.expired() {
            let middle = 0.5 * (refuted + best.bound);
            match self.certify(middle) {
                Some(certificate) => best = certificate,
                None => refuted = middle,
            }
        }
        Some(best)
    }
}

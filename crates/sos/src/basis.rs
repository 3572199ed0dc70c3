//! The monomials that index a Gram or moment matrix.

use squarecert_model::Polynomial;
use squarecert_model::subsets::for_each_subset;

/// The constant is scaled as if its degree had this many monomials. A heavier constant puts an outlier in the
/// spectrum, which slows the eigenvectors; a lighter one slows the low-degree moments.
const CONSTANT_AS_MONOMIALS: f64 = 16.0;

/// Which degrees a basis needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parity {
    /// The objective has terms of odd degree, so every degree takes part.
    Mixed,
    /// The objective is unchanged by `x ↦ −x`. The matrix then splits into an even and an odd block, and
    /// multiplying by one variable embeds the smaller block in the larger, which alone is kept.
    Even,
}

impl Parity {
    /// The symmetry of an objective.
    pub fn of(objective: &Polynomial<f64>) -> Self {
        if objective.levels().all(|level| level.degree() % 2 == 0) { Self::Even } else { Self::Mixed }
    }

    /// The degrees up to `top` that are kept and that so many variables can reach.
    pub(crate) fn degrees(self, top: usize, variables: usize) -> impl Iterator<Item = usize> {
        let kept = move |degree: &usize| self == Self::Mixed || variables == 0 || degree % 2 == top % 2;
        (0..=top.min(variables)).filter(kept)
    }
}

/// Distinct monomials, each with increasing variables, ordered by their largest variable, then the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Basis {
    monomials: Vec<Vec<u32>>,
}

impl Basis {
    /// Any monomials, each with increasing variables. Without any, the basis is the constant.
    pub fn new(mut monomials: Vec<Vec<u32>>) -> Self {
        monomials.sort_unstable_by(|left, right| left.iter().rev().cmp(right.iter().rev()));
        monomials.dedup();
        if monomials.is_empty() {
            monomials.push(vec![]);
        }
        Self { monomials }
    }

    /// All that proofs of an even `degree` need. Ask [`Size::admit`](crate::Size::admit) first.
    pub fn full(variables: usize, degree: usize, parity: Parity) -> Self {
        Self::new(parity.degrees(degree / 2, variables).flat_map(|size| subsets(variables, size)).collect())
    }

    /// The monomial of each row.
    pub fn monomials(&self) -> &[Vec<u32>] {
        &self.monomials
    }

    /// The number of monomials.
    pub fn rows(&self) -> usize {
        self.monomials.len()
    }

    /// The factor by which the solver multiplies each monomial; the squares average to 1.
    ///
    /// A degree with few monomials carries as much of a certificate as one with many, so its rows are scaled
    /// up.
    pub(crate) fn scales(&self) -> Vec<f32> {
        let top = self.monomials.iter().map(Vec::len).max().unwrap_or(0);
        let mut counts = vec![0.0f64; top + 1];
        self.monomials.iter().for_each(|monomial| counts[monomial.len()] += 1.0);
        counts[0] *= CONSTANT_AS_MONOMIALS;
        let square = |monomial: &Vec<u32>| counts[monomial.len()].powf(-0.5);
        let mean = self.monomials.iter().map(square).sum::<f64>() / self.rows() as f64;
        self.monomials.iter().map(|monomial| (square(monomial) / mean).sqrt() as f32).collect()
    }
}

/// Every subset of `0..variables` with `size` members.
pub(crate) fn subsets(variables: usize, size: usize) -> impl Iterator<Item = Vec<u32>> {
    let mut all = vec![];
    for_each_subset(variables, size, |subset| all.push(subset.to_vec()));
    all.into_iter()
}

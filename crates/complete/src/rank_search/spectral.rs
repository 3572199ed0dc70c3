//! The spectral start: leading eigenvectors of an unfolding's Gram matrix with its diagonal deleted.
//!
//! Entry `(i, i′)` of that matrix is `Σ T_ijk · T_i′jk` over the fibres `(j, k)` observed in both slices. It
//! is the Cauchy–Schwarz matrix that refutes 3-XOR. About `m²/n²` pairs of entries share a fibre, so its `n`
//! rows carry signal once `m` passes `n^1.5`. The diagonal, a sum of squares, would drown that signal.

use rand::Rng;
use squarecert_linalg::lanes::{add_scaled, scaled, vectorised};

use crate::vectors::{LANES, Lanes, Vectors, inner_products, overlaps_with, random_vectors, times};
use crate::{Context, Entries, Stage};

/// The entries that share a fibre with another, as `(row, value)`, and where each fibre ends.
struct Fibres {
    members: Vec<(u32, f32)>,
    ends: Vec<u32>,
}

impl Fibres {
    fn new(entries: &Entries, values: &[f32], mode: usize) -> Self {
        let tuple = |position: u32| entries.tuple(position as usize);
        let (mut members, mut ends) = (vec![], vec![]);
        entries.for_each_fibre(mode, |fibre| {
            if fibre.len() > 1 {
                // A fibre of large values says no more about directions than a typical one does.
                let energy = fibre.iter().map(|&position| values[position as usize].powi(2)).sum::<f32>();
                let scale = (1.0 + energy / fibre.len() as f32).sqrt().recip();
                members.extend(
                    fibre.iter().map(|&position| (tuple(position)[mode], scale * values[position as usize])),
                );
                ends.push(members.len() as u32);
            }
        });
        Self { members, ends }
    }

    /// Adds the Gram matrix times `vectors` to `products`.
    #[inline(always)]
    fn add_product(&self, vectors: &[Lanes], products: &mut [Lanes]) {
        let mut start = 0;
        for &end in &self.ends {
            let fibre = &self.members[std::mem::replace(&mut start, end as usize)..end as usize];
            let mut sum = [0.0; LANES];
            for &(row, value) in fibre {
                add_scaled(&mut sum, value, &vectors[row as usize]);
            }
            for &(row, value) in fibre {
                let mut others = sum;
                add_scaled(&mut others, -value, &vectors[row as usize]);
                add_scaled(&mut products[row as usize], value, &others);
            }
        }
    }
}

/// Approximate leading eigenvectors for one mode, in order, and their eigenvalues.
pub(crate) fn leading_vectors(
    entries: &Entries,
    values: &[f32],
    mode: usize,
    iterations: usize,
    rng: &mut impl Rng,
    context: &Context,
) -> (Vectors, Lanes) {
    let (fibres, rows) = (Fibres::new(entries, values, mode), entries.shape[mode]);
    let (mut vectors, mut eigenvalues) = (random_vectors(rows, rng), [0.0; LANES]);
    // The spectrum is nearly symmetric. A shift of half its noisy part's radius favours the positive end.
    let mut shift = 0.0;
    orthonormalise(&mut vectors);
    for _ in context.steps(Stage::RankSearch, None, iterations) {
        let mut products = Vectors::zeros(rows);
        vectorised(
            #[inline(always)]
            || {
                fibres.add_product(&vectors, &mut products);
                eigenvalues = inner_products(&vectors, &products);
                shift = 0.6 * inner_products(&products, &products)[rows.min(LANES) - 1].sqrt();
                let shift = shift.max(f32::EPSILON);
                for (product, row) in products.iter_mut().zip(vectors.iter()) {
                    add_scaled(product, shift, row);
                }
            },
        );
        vectors = products;
        orthonormalise(&mut vectors);
    }
    (vectors, eigenvalues)
}

/// Gram–Schmidt, in the order of the lanes. Vectors beyond the number of rows become zero.
fn orthonormalise(vectors: &mut [Lanes]) {
    vectorised(
        #[inline(always)]
        || {
            for lane in 0..LANES {
                let overlaps = overlaps_with(vectors, lane);
                let alive = lane < vectors.len() && overlaps[lane].is_normal();
                let mut change =
                    if alive { scaled(-overlaps[lane].recip(), &overlaps) } else { [0.0; LANES] };
                change[..=lane].fill(0.0);
                let mut keep = [1.0; LANES];
                keep[lane] = if alive { overlaps[lane].sqrt().recip() } else { 0.0 };
                for row in vectors.iter_mut() {
                    let element = row[lane];
                    *row = times(*row, &keep);
                    add_scaled(row, element, &change);
                }
            }
        },
    );
}

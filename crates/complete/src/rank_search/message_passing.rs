//! From eigenvectors of one mode to whole components, by approximate message passing.
//!
//! This is the power iteration `u_i ← Σ T_ijk v_j w_k`, run from sixteen starts at once. With few entries a
//! row mostly hears its own echo, since `v_j` and `w_k` were computed from `u_i`, and plain iteration freezes
//! on noise. Subtracting the echo (the Onsager term) lets a faint correlation with a component grow, and
//! keeps a start that has none moving, which also tells the two apart.

use rayon::prelude::*;
use squarecert_linalg::lanes::{add_scaled, vectorised};

use crate::Entries;
use crate::vectors::{LANES, Lanes, Vectors, inner_products, overlaps_with, times};

/// Rows are clipped at this multiple of their root mean square, lest a vector collapse onto one large entry.
const CLIP: f32 = 2.5;

/// Entries per parallel job: enough to pay for a private copy of the sums.
const JOB_ENTRIES: usize = 1 << 14;

/// A start has settled when each of its vectors has this cosine with its predecessor.
const SETTLED: f32 = 0.93;

/// Two starts have found one component when the product of their vectors' cosines is above this.
const SAME: f32 = 0.25;

/// One mode's vectors, of mean square 1, and what the other modes need in order to subtract their echo.
struct Side {
    vectors: Vectors,
    /// The sum of the squared values in each slice.
    energies: Vec<f32>,
    /// How much a row moved, on average, per unit of its input. Zero until the first update.
    response: Lanes,
    /// The cosine between the vectors and their predecessors.
    persistence: Lanes,
    /// The root mean square of the last input, which is largest for the strongest component.
    strength: Lanes,
}

/// Sixteen searches for a rank-one component.
pub(crate) struct Search<'a> {
    entries: &'a Entries,
    values: &'a [f32],
    sides: Vec<Side>,
}

impl<'a> Search<'a> {
    pub fn new(entries: &'a Entries, values: &'a [f32], starts: Vec<Vectors>) -> Self {
        let side = |(mode, mut vectors): (usize, Vectors)| {
            let mut energies = vec![0.0; vectors.len()];
            entries
                .iter()
                .zip(values)
                .for_each(|((tuple, _), value)| energies[tuple[mode] as usize] += value * value);
            normalise(&mut vectors);
            Side {
                vectors,
                energies,
                response: [0.0; LANES],
                persistence: [1.0; LANES],
                strength: [0.0; LANES],
            }
        };
        Self { entries, values, sides: starts.into_iter().enumerate().map(side).collect() }
    }

    /// Replaces one mode's vectors. The modes must be updated in cyclic order, though one may be left out.
    pub fn update(&mut self, mode: usize) {
        let order = self.sides.len();
        // The echo through a mode has faded as far as the modes updated since then have moved.
        let mut echo = [0.0; LANES];
        for other in (1..order).map(|step| &self.sides[(mode + step) % order]) {
            echo = times(echo, &other.persistence);
            add_scaled(&mut echo, 1.0, &other.response);
        }
        let mut next = self.contract(mode);
        let side = &mut self.sides[mode];
        for ((row, previous), energy) in next.iter_mut().zip(side.vectors.iter()).zip(&side.energies) {
            add_scaled(row, -energy, &times(echo, previous));
        }
        side.strength = normalise(&mut next);
        let mut unclipped = [0.0; LANES];
        for row in next.iter_mut() {
            add_scaled(&mut unclipped, 1.0, &row.map(|element| f32::from(element.abs() < CLIP)));
            *row = row.map(|element| element.clamp(-CLIP, CLIP));
        }
        let (rows, shrinkage) = (next.len() as f32, times(normalise(&mut next), &side.strength));
        side.response = times(unclipped, &shrinkage.map(|scale| reciprocal(scale * rows)));
        side.persistence = inner_products(&next, &side.vectors).map(|overlap| overlap / rows);
        side.vectors = next;
    }

    /// `Σ value · (product of the other modes' rows)` over each slice.
    fn contract(&self, mode: usize) -> Vectors {
        let (order, rows) = (self.sides.len(), self.sides[mode].vectors.len());
        let others: Vec<(usize, &[Lanes])> = (0..order)
            .filter(|&other| other != mode)
            .map(|other| (other, &self.sides[other].vectors[..]))
            .collect();
        let length = self.values.len().div_ceil(rayon::current_num_threads()).max(JOB_ENTRIES);
        let job = |(indices, values): (&[u32], &[f32])| {
            let mut block = Vectors::zeros(rows);
            let sums = &mut block[..];
            vectorised(
                #[inline(always)]
                || {
                    for (tuple, &value) in indices.chunks_exact(order).zip(values) {
                        let mut product = others[0].1[tuple[others[0].0] as usize];
                        for &(other, vectors) in &others[1..] {
                            product = times(product, &vectors[tuple[other] as usize]);
                        }
                        add_scaled(&mut sums[tuple[mode] as usize], value, &product);
                    }
                },
            );
            block
        };
        let jobs = self.entries.indices.par_chunks(length * order).zip(self.values.par_chunks(length));
        let add = |mut total: Vectors, part: Vectors| {
            total.iter_mut().zip(part.iter()).for_each(|(total, part)| add_scaled(total, 1.0, part));
            total
        };
        jobs.map(job).collect::<Vec<_>>().into_iter().reduce(add).unwrap_or_else(|| Vectors::zeros(rows))
    }

    /// The starts that have stopped moving.
    pub fn settled(&self) -> impl Iterator<Item = usize> {
        (0..LANES).filter(|&lane| self.sides.iter().all(|side| side.persistence[lane].abs() > SETTLED))
    }

    /// One start for each component found, strongest first; or, if none has settled, the strongest start.
    pub fn distinct(&self) -> Vec<usize> {
        let strength = |lane: usize| self.sides.iter().map(|side| side.strength[lane]).sum::<f32>();
        let mut lanes: Vec<usize> = (0..LANES).collect();
        lanes.sort_by(|&a, &b| strength(b).total_cmp(&strength(a)));
        let (mut chosen, mut taken) = (vec![], [false; LANES]);
        for &lane in lanes.iter().filter(|&&lane| self.settled().any(|settled| settled == lane)) {
            if !taken[lane] {
                chosen.push(lane);
                let cosines = |side: &Side| {
                    overlaps_with(&side.vectors, lane).map(|sum| sum / side.vectors.len() as f32)
                };
                let likeness =
                    self.sides.iter().fold([1.0; LANES], |product, side| times(product, &cosines(side)));
                taken.iter_mut().zip(likeness).for_each(|(taken, likeness)| *taken |= likeness.abs() > SAME);
            }
        }
        if chosen.is_empty() { vec![lanes[0]] } else { chosen }
    }

    pub fn vectors(&self, mode: usize) -> &[Lanes] {
        &self.sides[mode].vectors
    }
}

/// `1/x`, or zero for a vector that has died out.
fn reciprocal(x: f32) -> f32 {
    if x.is_normal() { x.recip() } else { 0.0 }
}

/// Divides each vector by its root mean square, and returns that.
fn normalise(vectors: &mut [Lanes]) -> Lanes {
    let sizes = inner_products(vectors, vectors).map(|square| (square / vectors.len() as f32).sqrt());
    let scales = sizes.map(reciprocal);
    vectors.iter_mut().for_each(|row| *row = times(*row, &scales));
    sizes
}

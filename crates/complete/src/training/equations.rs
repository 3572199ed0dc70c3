//! The normal equations of each row of a factor: the one kernel that touches every entry in every sweep.
//!
//! With the other factors fixed, an entry `(i, j, k)` of value `y` says `⟨u_i, z⟩ ≈ y`, where `z = v_j ∘
//! w_k`. Row `i` needs only `Σ (z, y)(z, y)ᵀ` over its slice. That is a sum over entries, so it can be split
//! among machines.

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};

use super::quadratic::{LINE, Line, Quadratic, lines_for};
use crate::entries::offsets;
use crate::model::warp::Warp;
use crate::{Entries, Request};

/// Entries gathered at a time: few enough to stay in the first-level cache at rank 63.
const BLOCK: usize = 48;

/// Entries grouped by their index in one mode.
#[derive(Debug)]
pub(crate) struct Slices {
    starts: Vec<usize>,
    /// For each other mode in order, the index of every entry.
    others: Vec<Vec<u32>>,
    values: Vec<f64>,
}

impl Slices {
    pub fn new(entries: &Entries, mode: usize) -> Self {
        let starts = offsets(&entries.counts(mode));
        let mut others = vec![vec![0; entries.len()]; entries.order() - 1];
        let (mut values, mut next) = (vec![0.0; entries.len()], starts.clone());
        for (tuple, value) in entries.iter() {
            let slot = &mut next[tuple[mode] as usize];
            for (other, indices) in others.iter_mut().enumerate() {
                indices[*slot] = tuple[other + usize::from(other >= mode)];
            }
            values[*slot] = value;
            *slot += 1;
        }
        Self { starts, others, values }
    }

    pub fn count(&self, row: usize) -> usize {
        self.starts[row + 1] - self.starts[row]
    }
}

/// The slices of one mode, with the other factors laid out for gathering.
pub(crate) struct Design<'a> {
    slices: &'a Slices,
    rank: usize,
    warp: Warp,
    /// The tolerance of outliers, and the mode's own factor, against which they show.
    robust: Option<(f64, Vec<Line>)>,
    /// For each other mode, the rows `√weight · (factor row, 1)`, padded to whole lines.
    others: Vec<Vec<Line>>,
}

/// One thread's working memory.
pub(crate) struct Workspace {
    /// The equations of the latest row.
    pub equations: Quadratic,
    block: Vec<Line>,
}

impl Workspace {
    pub fn new(rank: usize) -> Self {
        Self { equations: Quadratic::zero(rank), block: vec![Line::default(); BLOCK * lines_for(rank)] }
    }
}

impl<'a> Design<'a> {
    /// An entry's weight is the product of the `weights` of its slices in the other modes, if there are any.
    pub fn new(slices: &'a Slices, request: &Request) -> Self {
        let (cp, weights) = (&*request.cp, &*request.weights);
        let (rank, stride) = (cp.rank, lines_for(cp.rank));
        let pack = |mode: usize| {
            let mut lines = vec![Line::default(); cp.shape[mode] * stride];
            for (index, packed) in lines.chunks_exact_mut(stride).enumerate() {
                let (packed, root): (&mut [f64], _) =
                    (cast_slice_mut(packed), weights.get(mode).map_or(1.0, |weights| weights[index].sqrt()));
                packed
                    .iter_mut()
                    .zip(cp.row(mode, index))
                    .for_each(|(packed, element)| *packed = root * element);
                packed[rank] = root;
            }
            lines
        };
        let others = (0..cp.shape.len()).filter(|&mode| mode != request.mode).map(pack).collect();
        let robust = request.tolerance.map(|tolerance| (tolerance, pack(request.mode)));
        Self { slices, rank, warp: request.warp, robust, others }
    }

    /// Leaves the equations of `row` in the workspace.
    pub fn equations(&self, row: usize, workspace: &mut Workspace) {
        Arch::new().dispatch(RowKernel { design: self, row, workspace });
    }
}

struct RowKernel<'a> {
    design: &'a Design<'a>,
    row: usize,
    workspace: &'a mut Workspace,
}

impl WithSimd for RowKernel<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // Constant widths let the compiler unroll the loops over a row, which is all the work at low rank.
        match lines_for(self.design.rank) {
            1 => self.run(simd, 1),
            2 => self.run(simd, 2),
            lines => self.run(simd, lines),
        }
    }
}

impl RowKernel<'_> {
    #[inline(always)]
    fn run<S: Simd>(self, simd: S, lines: usize) {
        let Design { slices, rank, warp, robust, others } = self.design;
        let Workspace { equations, block } = self.workspace;
        let (width, vectors) = (lines * LINE, lines * LINE / S::F64_LANES);
        equations.lines.fill(Line::default());
        let end = slices.starts[self.row + 1];
        for start in (slices.starts[self.row]..end).step_by(BLOCK) {
            let span = start..end.min(start + BLOCK);
            let block = &mut block[..span.len() * lines];
            for (other, (factor, indices)) in others.iter().zip(&slices.others).enumerate() {
                let factor: &[S::f64s] = cast_slice(factor);
                let products = cast_slice_mut::<_, S::f64s>(block).chunks_exact_mut(vectors);
                for (product, &index) in products.zip(&indices[span.clone()]) {
                    for (product, &element) in
                        product.iter_mut().zip(&factor[index as usize * vectors..][..vectors])
                    {
                        *product = if other == 0 { element } else { simd.mul_f64s(*product, element) };
                    }
                }
            }
            let products = cast_slice_mut::<_, f64>(block).chunks_exact_mut(width);
            products
                .zip(&slices.values[span])
                .for_each(|(product, &value)| product[*rank] *= warp.apply(value));
            if let Some((tolerance, factor)) = robust {
                discount_outliers(simd, block, &factor[self.row * lines..][..lines], *rank, *tolerance);
            }
            add_outer_products(simd, block, lines, cast_slice_mut(&mut equations.lines));
        }
    }
}

/// Scales each `(z, y)` of a block by the root of its weight. `row` is `(u, 1)`.
#[inline(always)]
fn discount_outliers<S: Simd>(simd: S, block: &mut [Line], row: &[Line], rank: usize, tolerance: f64) {
    for entry in block.chunks_exact_mut(row.len()) {
        let value = cast_slice::<_, f64>(entry)[rank];
        let entry: &mut [S::f64s] = cast_slice_mut(entry);
        let mut sum = simd.splat_f64s(0.0);
        for (&z, &u) in entry.iter().zip(cast_slice(row)) {
            sum = simd.mul_add_e_f64s(z, u, sum);
        }
        let miss = simd.reduce_sum_f64s(sum) - 2.0 * value;
        let root = simd.splat_f64s((tolerance / (tolerance + miss * miss)).sqrt());
        entry.iter_mut().for_each(|z| *z = simd.mul_f64s(*z, root));
    }
}

/// Adds `Σ z zᵀ` over the rows `z` of a block to the upper triangle, eight rows at a time.
#[inline(always)]
fn add_outer_products<S: Simd>(simd: S, block: &[Line], lines: usize, sums: &mut [S::f64s]) {
    let (per_line, vectors) = (LINE / S::F64_LANES, lines * LINE / S::F64_LANES);
    for (line, sums) in sums.chunks_exact_mut(LINE * vectors).enumerate().take(lines) {
        let mut column = line * per_line;
        // Two vectors halve the loads for each multiplication, if there are registers for sixteen sums.
        while S::REGISTER_COUNT >= 32 && column + 2 <= vectors {
            add_tile::<S, 2>(simd, block, lines, (line, column), sums);
            column += 2;
        }
        for column in column..vectors {
            add_tile::<S, 1>(simd, block, lines, (line, column), sums);
        }
    }
}

/// Adds to `WIDTH` vectors, from `column` on, of the eight rows that belong to `line`.
#[inline(always)]
fn add_tile<S: Simd, const WIDTH: usize>(
    simd: S,
    block: &[Line],
    lines: usize,
    (line, column): (usize, usize),
    sums: &mut [S::f64s],
) {
    let vectors = lines * LINE / S::F64_LANES;
    let mut tile = [[simd.splat_f64s(0.0); WIDTH]; LINE];
    for (lane, row) in tile.iter_mut().enumerate() {
        row.copy_from_slice(&sums[lane * vectors + column..][..WIDTH]);
    }
    for z in block.chunks_exact(lines) {
        let right = &cast_slice::<_, S::f64s>(z)[column..][..WIDTH];
        for (row, &left) in tile.iter_mut().zip(&z[line].0) {
            for (sum, &right) in row.iter_mut().zip(right) {
                *sum = simd.mul_add_e_f64s(simd.splat_f64s(left), right, *sum);
            }
        }
    }
    for (lane, row) in tile.iter().enumerate() {
        sums[lane * vectors + column..][..WIDTH].copy_from_slice(row);
    }
}

//! Folds for a tensor, whose blocks are boxes: whole fibres or long runs along some modes, cut to the gaps.

use std::ops::Range;

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{MOST, Plan, SMALL_SHARE, shortest_block};
use crate::Entries;

/// Blocks are looked for in tensors of up to this many cells, at a byte each.
const MOST_CELLS: usize = 1 << 26;

/// In a sparser tensor nearly every cell is a gap, and nobody wants them all.
const LEAST_DENSITY: f64 = 0.05;

/// The cells on which the surroundings of gaps and of entries are compared.
const SAMPLE: usize = 4000;

/// Gaps come in runs if their neighbours are observed this much less often than an entry's.
const CLUSTERED: f64 = 0.7;

/// Runs lie side by side if the same holds across them, by this factor.
const SIDE_BY_SIDE: f64 = 0.85;

/// Folds are added, up to [`MOST_FOLDS`], until they hold this many blocks: a block's errors count as one.
const WANTED_BLOCKS: usize = 300;
const MOST_FOLDS: usize = 4;

/// A fold of this many entries stays alone, as several would share the sampler's sweeps and each get too few.
const LARGE_FOLD: usize = 10_000;

/// How far a block reaches along one mode.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Cell,
    /// A run of at least this many gaps, or a whole fibre.
    Run(usize),
}

struct Mask<'a> {
    shape: &'a [usize],
    strides: Vec<usize>,
    observed: Vec<bool>,
}

impl Mask<'_> {
    fn cell(&self, tuple: &[u32]) -> usize {
        tuple.iter().zip(&self.strides).map(|(&index, stride)| index as usize * stride).sum()
    }

    fn index(&self, cell: usize, mode: usize) -> usize {
        cell / self.strides[mode] % self.shape[mode]
    }

    /// The indices between the nearest entries on either side of a cell.
    fn run(&self, cell: usize, mode: usize) -> Range<usize> {
        let (index, stride) = (self.index(cell, mode), self.strides[mode]);
        let is_observed = |other: &usize| self.observed[cell - index * stride + other * stride];
        let start = (0..index).rfind(is_observed).map_or(0, |before| before + 1);
        start..(index + 1..self.shape[mode]).find(is_observed).unwrap_or(self.shape[mode])
    }

    /// The share of these cells' neighbours that is observed, and of their fibres that is otherwise empty.
    fn surroundings(&self, cells: &[usize], mode: usize) -> (f64, f64) {
        let (size, mut beside, mut neighbours, mut alone) = (self.shape[mode], 0, 0, 0);
        for &cell in cells {
            let (index, run) = (self.index(cell, mode), self.run(cell, mode));
            neighbours += usize::from(index > 0) + usize::from(index + 1 < size);
            beside += usize::from(index > 0 && run.start == index);
            beside += usize::from(index + 1 < size && run.end == index + 1);
            alone += usize::from(run.len() == size);
        }
        (beside as f64 / neighbours.max(1) as f64, alone as f64 / cells.len() as f64)
    }

    /// With `in_streaks`, runs were found along another mode, and may lie side by side along this one.
    fn extent(&self, gaps: &[usize], entries: &[usize], mode: usize, in_streaks: bool) -> Extent {
        let (gap_beside, gap_alone) = self.surroundings(gaps, mode);
        let (beside, alone) = self.surroundings(entries, mode);
        let chance = 2.0 / (gaps.len().min(entries.len()) as f64).sqrt();
        if beside >= 0.5 && gap_beside + chance < CLUSTERED * beside {
            Extent::Run(shortest_block(1.0 - beside).min(self.shape[mode]))
        } else if gap_alone > 2.0 * alone + 0.05 + chance {
            Extent::Run(self.shape[mode])
        } else if in_streaks && gap_beside + chance < SIDE_BY_SIDE * beside {
            Extent::Run(2)
        } else {
            Extent::Cell
        }
    }

    /// The box around a gap.
    fn spans(&self, cell: usize, extents: &[Extent]) -> Vec<Range<usize>> {
        let span = |(mode, extent): (usize, &Extent)| {
            let own = self.index(cell, mode)..self.index(cell, mode) + 1;
            match *extent {
                Extent::Run(shortest) => Some(self.run(cell, mode)).filter(|run| run.len() >= shortest),
                Extent::Cell => None,
            }
            .unwrap_or(own)
        };
        extents.iter().enumerate().map(span).collect()
    }

    /// The gaps in a box.
    fn block(&self, spans: &[Range<usize>]) -> Vec<usize> {
        let mut cells = vec![0];
        for (span, stride) in spans.iter().zip(&self.strides) {
            cells = cells.iter().flat_map(|cell| span.clone().map(move |at| cell + at * stride)).collect();
        }
        cells.retain(|&cell| !self.observed[cell]);
        cells
    }

    /// A block's cells after a shift along one mode. The other indices stay, as their slices may be unlike
    /// the rest.
    fn moved(&self, spans: &[Range<usize>], rng: &mut impl Rng) -> Vec<usize> {
        let free: Vec<usize> =
            (0..spans.len()).filter(|&mode| spans[mode].len() < self.shape[mode]).collect();
        let Some(&mode) = free.choose(rng) else { return vec![] };
        let (size, stride) = (self.shape[mode], self.strides[mode]);
        let shift = rng.random_range(1..size);
        let shifted = |cell: usize| {
            let index = self.index(cell, mode);
            cell - index * stride + (index + shift) % size * stride
        };
        self.block(spans).into_iter().map(shifted).collect()
    }
}

/// Folds like the `wanted` tuples, or like all gaps. `None` if random entries are like them already.
///
/// The entries are sorted and distinct. Wanted tuples outside their shape are left out.
pub(crate) fn like_gaps(entries: &Entries, wanted: Option<&[u32]>, seed: u64) -> Option<Plan> {
    let (shape, rng) = (entries.shape(), &mut ChaCha8Rng::seed_from_u64(seed));
    let cells = shape.iter().try_fold(1usize, |cells, &size| cells.checked_mul(size))?;
    let least_density = if wanted.is_some() { LEAST_DENSITY / 10.0 } else { LEAST_DENSITY };
    if cells > MOST_CELLS || (entries.len() as f64) < least_density * cells as f64 {
        return None;
    }
    let strides = (1..=shape.len()).map(|mode| shape[mode..].iter().product()).collect();
    let mut mask = Mask { shape, strides, observed: vec![false; cells] };
    let places: Vec<usize> = entries.iter().map(|(tuple, _)| mask.cell(tuple)).collect();
    places.iter().for_each(|&cell| mask.observed[cell] = true);
    let is_inside = |tuple: &&[u32]| tuple.iter().zip(shape).all(|(&index, &size)| (index as usize) < size);
    let mut gaps: Vec<u32> = match wanted {
        Some(tuples) => tuples.chunks(shape.len()).filter(is_inside).map(|at| mask.cell(at) as u32).collect(),
        None => (0..cells as u32).collect(),
    };
    gaps.retain(|&cell| !mask.observed[cell as usize]);
    gaps.sort_unstable();

    let some_gaps: Vec<usize> = gaps.choose_multiple(rng, SAMPLE).map(|&cell| cell as usize).collect();
    let some_entries: Vec<usize> = places.choose_multiple(rng, SAMPLE).copied().collect();
    let extents = |in_streaks| {
        Vec::from_iter((0..shape.len()).map(|mode| mask.extent(&some_gaps, &some_entries, mode, in_streaks)))
    };
    let is_streak =
        |(extent, &size): (Extent, &usize)| matches!(extent, Extent::Run(shortest) if shortest < size);
    let extents = extents(extents(false).into_iter().zip(shape).any(is_streak));
    if gaps.is_empty() || extents.iter().all(|&extent| extent == Extent::Cell) {
        return None;
    }

    // One gap stands for each block, so that large blocks are not drawn more often than small ones.
    let mut claimed = vec![false; cells];
    gaps.shuffle(rng);
    gaps.retain(|&gap| {
        let is_new = !claimed[gap as usize];
        if is_new {
            mask.block(&mask.spans(gap as usize, &extents)).into_iter().for_each(|cell| claimed[cell] = true);
        }
        is_new
    });

    let tuple = |&cell: &usize| Vec::from_iter((0..shape.len()).map(|mode| mask.index(cell, mode) as u32));
    let some_gaps = some_gaps.iter().flat_map(tuple).collect();
    let size = (entries.len() / SMALL_SHARE).clamp(1, MOST);
    let (mut plan, mut blocks) = (Plan { has_blocks: true, some_gaps, ..Plan::default() }, 0);
    while blocks < WANTED_BLOCKS && plan.folds.len() < if size < LARGE_FOLD { MOST_FOLDS } else { 1 } {
        let mut fold: Vec<u32> = vec![];
        for _ in 0..(20 * cells / entries.len()).saturating_mul(size) {
            let moved = mask.moved(&mask.spans(*gaps.choose(rng)? as usize, &extents), rng);
            let before = fold.len();
            let positions = moved.iter().filter_map(|cell| places.binary_search(cell).ok());
            // A block may be larger than all that was observed.
            fold.extend(positions.map(|position| position as u32).take(entries.len() / 3));
            blocks += usize::from(fold.len() > before);
            if fold.len() >= size {
                break;
            }
        }
        fold.sort_unstable();
        fold.dedup();
        plan.folds.push(Some(fold).filter(|fold| !fold.is_empty())?);
    }
    Some(plan)
}

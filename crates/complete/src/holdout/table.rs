//! Folds for a table with few columns, each of which is validated on blocks like its own gaps.
//!
//! A block is a run of rows in one column, together with the columns that tend to be missing with it. It
//! moves only up or down, so it stays in its columns.

use std::ops::Range;

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{SMALL_SHARE, shortest_block};

/// Folds are added until a typical column has this many held-out blocks.
const WANTED_BLOCKS: usize = 300;

/// A column's held-out cells in one fold. More would only slow the fit.
const MOST_CELLS: usize = 4000;

/// The rows from which ties between columns are told.
const TIE_ROWS: usize = 20_000;

/// The standard errors by which two columns must be missing together more often than by chance.
const TIE_SIGNIFICANCE: f64 = 4.0;

/// A tie is mutual if the other column has as many gaps, to within this factor.
const MUTUAL: f64 = 1.5;

/// Which cells of a table are gaps.
pub(crate) struct Gaps {
    pub rows: usize,
    /// For each column, whether each of its cells is a gap.
    pub columns: Vec<Vec<bool>>,
}

/// A row and a column that a fold hides, and whether that cell is like its column's own gaps, and so counts.
pub(crate) type Hidden = (u32, u32, bool);

/// Another column that tends to be missing with one.
struct Tie {
    column: usize,
    /// The share of their common gaps that chance does not explain.
    share: f64,
    /// The common gaps are about as typical of the other column, so one block validates both.
    is_mutual: bool,
}

/// What is copied from one column's gaps, and where the copies go.
struct Source {
    column: usize,
    blocks: Vec<Range<usize>>,
    ties: Vec<Tie>,
    /// The observed rows in random order. Taking them in turn holds each out once before any twice.
    destinations: Vec<u32>,
    next: usize,
    quota: usize,
}

impl Gaps {
    fn source(&self, column: usize, rng: &mut impl Rng) -> Source {
        let gaps = &self.columns[column];
        let mut destinations: Vec<u32> = (0..self.rows as u32).filter(|&row| !gaps[row as usize]).collect();
        destinations.shuffle(rng);
        let starts = gaps.windows(2).filter(|pair| !pair[0] && pair[1]).count();
        let shortest = shortest_block((starts as f64 + 0.5) / (destinations.len() + 1) as f64);
        let (mut blocks, mut row) = (vec![], 0);
        for run in gaps.chunk_by(|a, b| a == b) {
            match run {
                [true, ..] if run.len() >= shortest => blocks.push(row..row + run.len()),
                [true, ..] => blocks.extend((row..row + run.len()).map(|row| row..row + 1)),
                _ => {}
            }
            row += run.len();
        }
        let quota = destinations.len().div_ceil(SMALL_SHARE).min(MOST_CELLS);
        Source { column, blocks, ties: self.ties(column), destinations, next: 0, quota }
    }

    fn ties(&self, column: usize) -> Vec<Tie> {
        let tie = |other: usize| {
            let mut counts = [[0.0f64; 2]; 2];
            for row in (0..self.rows).step_by(self.rows.div_ceil(TIE_ROWS)) {
                counts[usize::from(self.columns[column][row])][usize::from(self.columns[other][row])] += 1.0;
            }
            let [apart, together] = counts.map(|[seen, gaps]| gaps / (seen + gaps).max(1.0));
            let [observed, missing] = counts.map(|[seen, gaps]| seen + gaps);
            let overall = (counts[0][1] + counts[1][1]) / (observed + missing);
            let deviation = (overall * (1.0 - overall) * (observed.recip() + missing.recip())).sqrt();
            let is_mutual = (MUTUAL.recip()..=MUTUAL).contains(&((counts[0][1] + counts[1][1]) / missing));
            (together - apart > TIE_SIGNIFICANCE * deviation).then(|| Tie {
                column: other,
                share: 1.0 - apart / together,
                is_mutual,
            })
        };
        (0..self.columns.len()).filter(|&other| other != column).filter_map(tie).collect()
    }

    /// For each fold the hidden cells in order, and whether any came in blocks.
    /// Each of the `targets` has two or more observed cells.
    pub fn folds(&self, targets: &[usize], most_folds: usize, seed: u64) -> (Vec<Vec<Hidden>>, bool) {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let mut sources: Vec<Source> = targets.iter().map(|&column| self.source(column, rng)).collect();
        let (mut folds, mut blocks, mut cells) = (vec![], 0, 0);
        let enough = sources.iter().map(|source| source.destinations.len()).max().unwrap_or(0);
        while folds.len() < most_folds.min(enough.max(1))
            && (folds.len() < 2 || blocks < WANTED_BLOCKS * targets.len())
        {
            let mut fold = Fold::new(self);
            // Columns take turns, since a block of one may count towards the quota of others.
            let mut turns = 0;
            while turns < 50 * MOST_CELLS && sources.iter().any(|source| fold.lacks(source)) {
                for source in &mut sources {
                    blocks += if fold.lacks(source) { fold.place(source, rng) } else { 0 };
                }
                turns += 1;
            }
            cells += fold.counts.iter().sum::<usize>();
            fold.cells.sort_unstable();
            folds.push(fold.cells);
        }
        let is_tied = sources.iter().any(|source| !source.ties.is_empty());
        (folds, is_tied || 2 * cells > 3 * blocks)
    }
}

/// One fold as it is being filled.
struct Fold<'a> {
    gaps: &'a Gaps,
    hidden: Vec<Vec<bool>>,
    counts: Vec<usize>,
    /// How many more cells each column may lose. It keeps half, however long the blocks are.
    limits: Vec<usize>,
    cells: Vec<Hidden>,
}

impl<'a> Fold<'a> {
    fn new(gaps: &'a Gaps) -> Self {
        let limits = gaps.columns.iter().map(|gaps| gaps.iter().filter(|&&gap| !gap).count() / 2).collect();
        Self {
            gaps,
            hidden: gaps.columns.clone(),
            counts: vec![0; gaps.columns.len()],
            limits,
            cells: vec![],
        }
    }

    fn lacks(&self, source: &Source) -> bool {
        self.counts[source.column] < source.quota && self.limits[source.column] > 0
    }

    /// Hides a copy of one of a column's blocks, and returns how many columns gained a block.
    fn place(&mut self, source: &mut Source, rng: &mut impl Rng) -> usize {
        let (all, mut columns) = (&self.gaps.columns, vec![(source.column, true)]);
        let block = source.blocks.choose(rng).cloned().unwrap_or(0..1);
        let anchor = rng.random_range(block.clone());
        // One draw for all the ties, as columns that fail together have one cause.
        let cause: f64 = rng.random();
        let tied = source.ties.iter().filter(|tie| all[tie.column][anchor] && cause < tie.share);
        columns.extend(tied.map(|tie| (tie.column, tie.is_mutual)));
        // Each of a block's columns would otherwise place it as often as a block of its own.
        if rng.random_range(0..columns.iter().filter(|(_, counts)| *counts).count()) > 0 {
            return 0;
        }
        let destination = source.destinations[source.next % source.destinations.len()] as usize;
        source.next += 1;
        // A run at an end has no neighbour beyond it, so now and then its copy must have none either.
        let own = &all[source.column];
        let start = match (block.len(), block.start, self.gaps.rows - block.end) {
            (2.., 0, _) if !self.hidden[source.column][block.end] => block.end as isize,
            (2.., _, 0) if !self.hidden[source.column][block.start - 1] => {
                block.start as isize - block.len().min(self.limits[source.column]) as isize
            }
            _ => destination as isize - (anchor - block.start).min(self.limits[source.column] / 2) as isize,
        };
        let mut gained = 0;
        for (column, counts) in columns {
            let before = self.counts[column];
            for from in block.clone().filter(|&row| column == source.column || (own[row] && all[column][row]))
            {
                let row = start.wrapping_add_unsigned(from - block.start) as usize;
                if self.hidden[column].get(row) == Some(&false) && self.limits[column] > 0 {
                    (self.hidden[column][row], self.limits[column]) = (true, self.limits[column] - 1);
                    self.counts[column] += usize::from(counts);
                    self.cells.push((row as u32, column as u32, counts));
                }
            }
            gained += usize::from(self.counts[column] > before);
        }
        gained
    }
}

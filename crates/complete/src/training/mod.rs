//! The entries that a fit learns from, here or on other machines, and the loop over a factor's rows.

mod equations;
pub(crate) mod quadratic;
pub(crate) mod shards;

use rayon::prelude::*;
use squarecert_linalg::lanes::vectorised;

use crate::{Entries, Error, Request, Shard, Shards};
use equations::{Design, Workspace};
use quadratic::{LINE, Quadratic, lines_for};
use shards::{add_triangle, misfit, triangle_size};

/// Multiply-adds per parallel job: enough to pay for its workspace and for waking a thread.
const JOB_WORK: usize = 1 << 18;

/// The multiply-adds that could be done while waiting for shards to answer one request.
const ROUND_TRIP_WORK: usize = 200_000_000;

/// The entries that a fit learns from.
pub(crate) struct Training<'a> {
    /// The entries on this machine, which are all of them unless there are shards.
    pub entries: Entries,
    local: Shard,
    remote: Option<&'a dyn Shards>,
    /// How many entries lie in each slice of each mode, on all machines.
    pub counts: Vec<Vec<usize>>,
    /// How many entries there are, on all machines.
    pub total: usize,
}

impl<'a> Training<'a> {
    pub fn new(entries: Entries, remote: Option<&'a dyn Shards>) -> Result<Self, Error> {
        let local = Shard::new(&entries);
        let mut counts =
            (0..entries.order()).map(|mode| local.counts(mode)).collect::<Result<Vec<_>, _>>()?;
        if let Some(remote) = remote {
            for (mode, counts) in counts.iter_mut().enumerate() {
                let elsewhere =
                    Some(remote.counts(mode)?).filter(|all| all.len() == counts.len()).ok_or_else(misfit)?;
                counts.iter_mut().zip(elsewhere).for_each(|(count, elsewhere)| *count += elsewhere);
            }
        }
        Ok(Self { total: counts[0].iter().sum(), entries, local, remote, counts })
    }

    pub fn shape(&self) -> &[usize] {
        self.entries.shape()
    }

    /// Roughly the multiply-adds of updating every factor once.
    pub fn sweep_work(&self, rank: usize) -> usize {
        let waiting = if self.remote.is_some() { ROUND_TRIP_WORK } else { 0 };
        (0..self.counts.len()).map(|mode| self.mode_work(mode, rank) + waiting).sum()
    }

    fn mode_work(&self, mode: usize, rank: usize) -> usize {
        let width = LINE * lines_for(rank);
        (self.total + self.shape()[mode] * (32 + rank)) * width * (width + 24) / 2
    }

    /// Prepares the equations of all rows of a factor.
    pub fn rows(&self, request: &Request) -> Result<Rows<'_>, Error> {
        let (rank, rows) = (request.cp.rank, self.shape()[request.mode]);
        let remote = self.remote.map(|remote| remote.normal_equations(request)).transpose()?;
        if remote.as_ref().is_some_and(|triangles| triangles.len() != rows * triangle_size(rank)) {
            return Err(misfit());
        }
        let design = Design::new(&self.local.slices[request.mode], request);
        Ok(Rows {
            design,
            remote,
            rank,
            per_job: (JOB_WORK * rows).div_ceil(self.mode_work(request.mode, rank)),
        })
    }
}

/// The normal equations of every row of one factor, computed as they are visited.
pub(crate) struct Rows<'a> {
    design: Design<'a>,
    remote: Option<Vec<f64>>,
    rank: usize,
    per_job: usize,
}

impl Rows<'_> {
    /// Calls `update(row, its equations, scratch, its elements)`, in parallel and vectorised, on the rows of
    /// `factor` that `wanted` accepts. Returns the results by row, with zero for the others.
    pub fn update(
        &self,
        factor: &mut [f64],
        wanted: impl Fn(usize) -> bool + Sync,
        update: impl Fn(usize, &Quadratic, &mut Quadratic, &mut [f64]) -> f64 + Sync,
    ) -> Vec<f64> {
        let (rank, size) = (self.rank, triangle_size(self.rank));
        let rows = factor.par_chunks_exact_mut(rank).enumerate().with_min_len(self.per_job);
        let visit = |(workspace, scratch): &mut (Workspace, Quadratic),
                     (row, elements): (usize, &mut [f64])| {
            if !wanted(row) {
                return 0.0;
            }
            self.design.equations(row, workspace);
            if let Some(triangles) = &self.remote {
                add_triangle(&mut workspace.equations, rank, &triangles[row * size..][..size]);
            }
            vectorised(
                #[inline(always)]
                || update(row, &workspace.equations, scratch, elements),
            )
        };
        rows.map_init(|| (Workspace::new(rank), Quadratic::zero(rank)), visit).collect()
    }
}

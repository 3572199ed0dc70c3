//! Entries that are spread over several machines.
//!
//! A fit consults its entries only through each row's normal equations, and these are sums over entries. So
//! each machine keeps a [`Shard`], and the driver of the fit asks for the sum of their equations.

use std::borrow::Cow;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::equations::{Design, Slices, Workspace};
use super::quadratic::Quadratic;
use crate::model::warp::Warp;
use crate::{Cp, Entries, Error};

/// What the driver asks of every shard, once for each mode in each sweep.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request<'a> {
    /// The mode whose rows are to be solved for.
    pub(crate) mode: usize,
    pub(crate) cp: Cow<'a, Cp>,
    /// The precision of the noise in each slice of each mode. Empty if all are equal.
    #[serde(with = "crate::model::file::arrays")]
    pub(crate) weights: Cow<'a, [Vec<f64>]>,
    pub(crate) warp: Warp,
    /// If set, an entry that `cp` misses by `r` has the weight `1 / (1 + r² / tolerance)`, as under Student's
    /// noise.
    pub(crate) tolerance: Option<f64>,
}

impl<'a> Request<'a> {
    /// Asks for the plain least-squares equations of one factor of `cp`, the others being fixed.
    pub fn new(mode: usize, cp: &'a Cp) -> Self {
        Self { mode, cp: Cow::Borrowed(cp), weights: Cow::Borrowed(&[]), warp: Warp::NONE, tolerance: None }
    }

    /// The request in a form that can be sent to another machine.
    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a request has no maps, and a vector takes any bytes")
    }

    /// Undoes [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        serde_json::from_slice(bytes)
            .map_err(|error| Error::Shard(format!("the request is damaged: {error}")))
    }
}

/// All the entries that the driver does not hold.
pub trait Shards: Sync {
    /// The sum of [`Shard::counts`] over all shards.
    fn counts(&self, mode: usize) -> Result<Vec<usize>, Error>;

    /// The sum of [`Shard::normal_equations`] over all shards.
    fn normal_equations(&self, request: &Request) -> Result<Vec<f64>, Error>;
}

/// One machine's part of the entries, grouped by every mode.
#[derive(Debug)]
pub struct Shard {
    shape: Vec<usize>,
    pub(crate) slices: Vec<Slices>,
}

impl Shard {
    /// The entries' shape must be that of the whole tensor.
    pub fn new(entries: &Entries) -> Self {
        let slices = (0..entries.order()).into_par_iter().map(|mode| Slices::new(entries, mode)).collect();
        Self { shape: entries.shape.clone(), slices }
    }

    /// How many entries lie in each slice of a mode.
    pub fn counts(&self, mode: usize) -> Result<Vec<usize>, Error> {
        let slices = self.slices.get(mode).ok_or_else(misfit)?;
        Ok((0..self.shape[mode]).map(|row| slices.count(row)).collect())
    }

    /// For each row of the mode in turn, the upper triangle of `Σ weight · (z, y)(z, y)ᵀ` by rows, where `y`
    /// is an entry's value and `z` the product of its rows in the other factors.
    pub fn normal_equations(&self, request: &Request) -> Result<Vec<f64>, Error> {
        let &Request { mode, ref cp, ref weights, .. } = request;
        let weights_fit = weights.is_empty() || weights.iter().map(Vec::len).eq(self.shape.iter().copied());
        if mode >= self.shape.len() || cp.shape != self.shape || !cp.is_consistent() || !weights_fit {
            return Err(misfit());
        }
        let design = Design::new(&self.slices[mode], request);
        let mut triangles = vec![0.0; self.shape[mode] * triangle_size(cp.rank)];
        let rows = triangles.par_chunks_exact_mut(triangle_size(cp.rank)).enumerate();
        rows.for_each_init(
            || Workspace::new(cp.rank),
            |workspace, (row, triangle)| {
                design.equations(row, workspace);
                let elements = (0..=cp.rank).flat_map(|a| &workspace.equations.row(a)[a..]);
                triangle.iter_mut().zip(elements).for_each(|(slot, element)| *slot = *element);
            },
        );
        Ok(triangles)
    }
}

pub(crate) fn misfit() -> Error {
    Error::Shard("its shape is not that of the tensor".into())
}

/// The numbers in one row's equations.
pub(crate) fn triangle_size(rank: usize) -> usize {
    (rank + 1) * (rank + 2) / 2
}

/// Adds one row's equations, as a shard writes them.
pub(crate) fn add_triangle(equations: &mut Quadratic, rank: usize, triangle: &[f64]) {
    let mut elements = triangle.iter();
    for a in 0..=rank {
        equations.row_mut(a)[a..].iter_mut().zip(&mut elements).for_each(|(sum, element)| *sum += element);
    }
}

//! Douglas–Rachford splitting (ADMM) between moment matrices and positive semidefinite ones.
//!
//! The state `Z` converges to `X − step·Q`, where `X` is the scaled moment matrix and `Q` the Gram matrix:
//!
//! ```text
//! X = the nearest matrix to Z with X ⪰ 0 and trace X = N
//! Y = the moment matrix nearest to 2X − Z, pulled towards the goal
//! Z ← Z + α(Y − X)
//! ```
//!
//! The trace is implied by the moments. Imposing it on `X` too sets the bound's constant exactly at every step,
//! which otherwise oscillates, and it keeps the rank of `X` low from the first step on.

use squarecert_linalg::{Deadline, Dense, Mat, Stopped};

use crate::classes::Classes;
use crate::goal::{Aim, Goal};
use crate::subspace::Subspace;
use crate::symmetric::Symmetric;

/// `α`. The splitting converges below 2, and oscillates ever more near it.
const OVER_RELAXATION: f32 = 1.7;

/// The first step, in units that give `step·goal` the norm `N` of a moment matrix of rank 1.
const FIRST_STEP: f64 = 1.2;

/// Passes that turn random vectors into eigenvectors before the first step.
const FIRST_PASSES: usize = 8;

/// The step grows while the balance is below this, as when the moments crawl towards one assignment.
const LEAST_BALANCE: f64 = 1.5;

/// The step shrinks while the balance is above this. A lower limit saves steps but raises the rank.
const MOST_BALANCE: f64 = 5.0;

/// The share, in logarithms, of an imbalance that one step corrects. More makes the step oscillate.
const ADAPTATION: f64 = 0.05;

/// The balance of these first steps says nothing about the step.
const SETTLING_STEPS: usize = 5;

/// Adaptation fades over about this many steps, so that the changes add up to a finite amount.
const ADAPTATION_STEPS: f64 = 1000.0;

/// An infeasibility below this is rounding error, to which the step must not react.
const NOISE: f64 = 3e-6;

/// The solver's state.
pub(crate) struct Splitting {
    pub classes: Classes,
    pub goal: Goal,
    /// The class means of `X`.
    pub moments: Vec<f32>,
    pub iterations: usize,
    /// The rank of `X`.
    pub rank: usize,
    /// The distance of `X` from the moment matrices, relative to its norm.
    pub infeasibility: f64,
    /// The inverse of ADMM's penalty.
    pub step: f64,
    state: Symmetric,
    state_means: Vec<f32>,
    /// The class means of `Y`.
    attracted: Vec<f32>,
    /// Holds `X` during a step, and is free in between.
    pub work: Symmetric,
    top: Subspace,
    /// The last move's length across the moment matrices, divided by its length along them.
    balance: f64,
}

impl Splitting {
    /// Starts from the uniform distribution and the Gram matrix that spreads each term evenly over its class.
    pub fn new(classes: Classes, goal: Goal) -> Self {
        let (rows, zeros) = (classes.basis.rows(), vec![0.0; classes.count()]);
        let slope = goal.slope(&classes.masses);
        let step = if slope > 0.0 { FIRST_STEP * rows as f64 / slope } else { 1.0 };
        let (mut state, mut state_means) = (Symmetric::zeros(rows), zeros.clone());
        goal.attract(&mut state_means, &classes.masses, step);
        classes.spread(&state_means, &mut state);
        Self {
            classes,
            goal,
            moments: zeros.clone(),
            iterations: 0,
            rank: rows,
            infeasibility: 0.0,
            step,
            state,
            state_means,
            attracted: zeros,
            work: Symmetric::zeros(rows),
            top: Subspace::new(rows),
            balance: 0.0,
        }
    }

    /// Starts again with another aim for the same terms.
    pub fn restart(self, aim: Aim) -> Self {
        drop((self.state, self.work, self.top));
        Self::new(self.classes, Goal { aim, ..self.goal })
    }

    /// Takes one step.
    pub fn iterate(&mut self, deadline: &Deadline) -> Result<(), Stopped> {
        for _ in 0..if self.iterations == 0 && !self.top.is_wide() { FIRST_PASSES } else { 1 } {
            deadline.check()?;
            self.top.follow(&mut self.state).ok_or(Stopped)?;
        }
        let norm = self.project_on_cone();
        self.classes.average(&self.work, &mut self.moments);
        for ((y, x), z) in self.attracted.iter_mut().zip(&self.moments).zip(&self.state_means) {
            *y = 2.0 * x - z;
        }
        self.goal.attract(&mut self.attracted, &self.classes.masses, self.step);

        self.iterations += 1;
        let growth = self.growth();
        // Changing the step scales the Gram matrix, which is the part of the state that differs from Y.
        let advance = |z: f32, x: f32, y: f32| y + growth * (z + OVER_RELAXATION * (y - x) - y);
        let cone = &self.work;
        let moved = self.classes.update_rows(&mut self.state, &self.attracted, |index, row, spread| {
            let cone = cone.row(index);
            row.iter_mut().zip(cone).zip(spread).for_each(|((z, &x), &y)| *z = advance(*z, x, y));
            2.0 * squared_distance(cone, spread) - (cone[index] - spread[index]).powi(2)
        });
        let mut along = 0.0;
        let classes = self.moments.iter().zip(&self.attracted).zip(&self.classes.masses);
        for (z, ((&x, &y), mass)) in self.state_means.iter_mut().zip(classes) {
            *z = advance(*z, x, y);
            along += f64::from(mass * (y - x) * (y - x));
        }
        let across = (moved - along).max(0.0).sqrt();
        self.infeasibility = across / norm;
        self.balance = (across / along.sqrt()).clamp(1e-3, 1e3);
        self.step *= f64::from(growth);
        Ok(())
    }

    /// The factor by which to change the step. A longer step lowers the rank and moves the moments faster; a
    /// shorter one restores their consistency faster.
    fn growth(&self) -> f32 {
        if self.iterations <= SETTLING_STEPS || self.infeasibility < NOISE || self.balance.is_nan() {
            return 1.0;
        }
        let excess = (LEAST_BALANCE / self.balance).max(1.0) * (MOST_BALANCE / self.balance).min(1.0);
        let patience = 1.0 + (self.iterations as f64 / ADAPTATION_STEPS).powi(2);
        excess.clamp(0.5, 2.0).powf(ADAPTATION / patience) as f32
    }

    /// Writes `X` to the work matrix, and returns its norm.
    fn project_on_cone(&mut self) -> f64 {
        let (values, rows) = (&self.top.values, self.state.order);
        let mut total = 0.0;
        let levels = values.iter().zip(1..).map(|(&value, count)| {
            total += f64::from(value);
            (total - rows as f64) / f64::from(count)
        });
        let level = levels.fold(f64::NEG_INFINITY, f64::max) as f32;
        let kept: Vec<f32> =
            values.iter().map(|value| value - level).take_while(|&value| value > 0.0).collect();
        self.rank = kept.len();
        let (vectors, roots) =
            (self.top.vectors(), kept.iter().map(|value| value.sqrt()).collect::<Vec<_>>());
        let factor = Mat::from_fn(rows, self.rank, |row, column| vectors[(row, column)] * roots[column]);
        f32::multiply_lower(self.work.lower_mut(), factor.as_ref(), factor.transpose());
        self.top.cover(level);
        kept.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt()
    }

    /// Writes to the work matrix a `Q`, not yet positive semidefinite, and returns the `c` for which
    /// `goal ≤ c − ⟨Q, X⟩ / step` at every moment matrix `X`.
    pub fn load_gram(&mut self) -> f64 {
        // Measuring the means afresh also removes the rounding errors that their updates have gathered.
        self.classes.average(&self.state, &mut self.state_means);
        let (masses, step) = (&self.classes.masses, self.step);
        let pull = |class: usize| {
            f64::from(masses[class] * (self.state_means[class] - self.attracted[class])) / step
        };
        let (constant, coefficients) = self.goal.tangent(pull);
        let mut means = self.state_means.clone();
        for (term, coefficient) in self.goal.terms.iter().zip(coefficients) {
            means[term.class] -= (step * coefficient / f64::from(masses[term.class])) as f32;
        }
        let (state, scales) = (&self.state, &self.classes.scales);
        let diagonal = self.classes.update_rows(&mut self.work, &means, |index, row, spread| {
            row.iter_mut().zip(spread).zip(state.row(index)).for_each(|((q, y), z)| *q = y - z);
            row[index] * scales[index].powi(2)
        });
        constant + diagonal / step
    }

    /// An estimate, from below, of the bound on the goal that the state proves.
    pub fn estimate_bound(&mut self) -> f64 {
        let constant = self.load_gram();
        self.work.entries.iter_mut().for_each(|entry| *entry = -*entry);
        let shift = self.top.largest_within(&mut self.work).map_or(f64::INFINITY, f64::from);
        constant + shift * self.work.order as f64 / self.step
    }

    /// The distance between the estimated bound and the value, relative to the bound's from the goal at `y = 0`.
    pub fn gap(&mut self) -> f64 {
        let bound = self.estimate_bound();
        ((bound - self.value()) / (bound - self.goal.at_origin())).abs()
    }

    /// The goal at the current moments, which are only nearly those of a pseudoexpectation.
    pub fn value(&self) -> f64 {
        self.goal.value(&self.moments, &self.classes.masses)
    }
}

fn squared_distance(left: &[f32], right: &[f32]) -> f32 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<16>(), right.as_chunks::<16>());
    let mut sums = [0.0f32; 16];
    for (left, right) in left.iter().zip(right) {
        (0..16).for_each(|lane| sums[lane] += (left[lane] - right[lane]).powi(2));
    }
    sums.iter().sum::<f32>() + left_rest.iter().zip(right_rest).map(|(x, y)| (x - y).powi(2)).sum::<f32>()
}

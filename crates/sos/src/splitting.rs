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
//! The trace is implied by the moments. Imposing it on `X` too sets the bound's constant exactly at every
//! step, which otherwise oscillates, and it keeps the rank of `X` low from the first step on.

use squarecert_linalg::{Deadline, Dense, Mat, Stopped};

use crate::anderson::Anderson;
use crate::classes::Classes;
use crate::goal::{Aim, Goal};
use crate::start::apply_cauchy_schwarz;
use crate::step_size::StepSize;
use crate::subspace::Subspace;
use crate::symmetric::{Symmetric, sum_over_pairs};

/// `α`. The splitting converges below 2, and oscillates ever more near it.
const OVER_RELAXATION: f32 = 1.7;

/// Passes that turn random vectors into eigenvectors before the first step.
const FIRST_PASSES: usize = 8;

/// Steps between two chances to change the step size or to accelerate.
const STRIDE: usize = 5;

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
    pub step: StepSize,
    state: Symmetric,
    state_means: Vec<f32>,
    /// The class means of `Y`.
    attracted: Vec<f32>,
    /// Holds `X` during a step, and is free in between.
    pub work: Symmetric,
    top: Subspace,
    anderson: Anderson,
}

impl Splitting {
    /// Starts from the uniform distribution and the spectral certificate.
    pub fn new(classes: Classes, goal: Goal) -> Self {
        let (rows, zeros) = (classes.basis.rows(), vec![0.0; classes.count()]);
        let step = StepSize::new(goal.slope(&classes.masses), rows, classes.count());
        let (mut state, mut state_means) = (Symmetric::zeros(rows), zeros.clone());
        goal.attract(&mut state_means, &classes.masses, step.get());
        classes.spread(&state_means, &mut state);
        let mut work = Symmetric::zeros(rows);
        apply_cauchy_schwarz(&classes, &mut state, &mut work);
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
            work,
            top: Subspace::new(rows),
            anderson: Anderson::default(),
        }
    }

    /// Starts again with another aim for the same terms.
    pub fn restart(self, aim: Aim) -> Self {
        drop((self.state, self.work, self.top, self.anderson));
        Self::new(self.classes, Goal { aim, ..self.goal })
    }

    /// Takes one step.
    pub fn iterate(&mut self, deadline: &Deadline) -> Result<(), Stopped> {
        deadline.check()?;
        if self.iterations == 0 && !self.top.is_wide() {
            for _ in 1..FIRST_PASSES {
                self.top.follow(&mut self.state).ok_or(Stopped)?;
                deadline.check()?;
            }
        }
        if self.iterations > 0 && self.iterations.is_multiple_of(STRIDE) {
            self.end_stride();
        }
        self.top.follow(&mut self.state).ok_or(Stopped)?;
        let norm = self.project_on_cone();
        self.classes.average(&self.work, &mut self.moments);
        for ((y, x), z) in self.attracted.iter_mut().zip(&self.moments).zip(&self.state_means) {
            *y = 2.0 * x - z;
        }
        self.goal.attract(&mut self.attracted, &self.classes.masses, self.step.get());

        self.iterations += 1;
        let advance = |z: f32, x: f32, y: f32| z + OVER_RELAXATION * (y - x);
        let cone = &self.work;
        let moved = self.classes.update_rows(&mut self.state, &self.attracted, |index, row, spread| {
            let cone = cone.row(index);
            row.iter_mut().zip(cone).zip(spread).for_each(|((z, &x), &y)| *z = advance(*z, x, y));
            2.0 * sum_over_pairs(cone, spread, |x, y| (x - y).powi(2)) - (cone[index] - spread[index]).powi(2)
        });
        let moments = self.moments.iter().zip(&self.attracted);
        self.state_means.iter_mut().zip(moments).for_each(|(z, (&x, &y))| *z = advance(*z, x, y));
        let along = self.classes.squared_distance(&self.moments, &self.attracted);
        let across = (moved - along).max(0.0).sqrt();
        self.infeasibility = across / norm;
        self.step.observe(across, along.sqrt(), self.infeasibility);
        Ok(())
    }

    fn end_stride(&mut self) {
        if let Some(growth) = self.step.adapt() {
            // The Gram matrix, which the step scales, is the part of the state that differs from Y.
            let rescale = |state: &mut [f32], moments: &[f32]| {
                state.iter_mut().zip(moments).for_each(|(z, y)| *z = y + growth * (*z - y));
            };
            self.classes.update_rows(&mut self.state, &self.attracted, |_, row, spread| {
                rescale(row, spread);
                0.0
            });
            rescale(&mut self.state_means, &self.attracted);
            self.anderson = Anderson::default();
        }
        if self.anderson.accelerate(&mut self.state) {
            self.classes.average(&self.state, &mut self.state_means);
        }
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
        let (masses, step) = (&self.classes.masses, self.step.get());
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
        constant + shift * self.work.order as f64 / self.step.get()
    }

    /// The distance between the estimated bound and the value, relative to the bound's from the goal at
    /// `y = 0`.
    pub fn gap(&mut self) -> f64 {
        let bound = self.estimate_bound();
        ((bound - self.value()) / (bound - self.goal.at_origin())).abs()
    }

    /// The goal at the current moments, which are only nearly those of a pseudoexpectation.
    pub fn value(&self) -> f64 {
        self.goal.value(&self.moments, &self.classes.masses)
    }
}

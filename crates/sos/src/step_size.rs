//! The splitting's step, which is the inverse of ADMM's penalty, and how it adapts.
//!
//! A longer step lowers the rank and moves the moments faster; a shorter one moves the Gram matrix faster.
//! The *balance* of a move is its length across the moment matrices, where it changes the Gram matrix,
//! divided by its length along them. The step changes when the balance stays outside a band.

/// The first step, in units that give `step·goal` the norm `N` of a moment matrix of rank 1.
const FIRST_STEP: f64 = 1.2;

/// The limits of the step in the same units. Beyond them one side of the state drowns in the other's
/// rounding.
const SHORTEST_STEP: f64 = 0.05;
const LONGEST_STEP: f64 = 1000.0;

/// The step grows while the balance is below this, as when the moments crawl towards one assignment.
const LEAST_BALANCE: f64 = 1.5;

/// The step shrinks while the balance is above this. A lower limit saves steps but raises the rank.
const MOST_BALANCE: f64 = 3.5;

/// The share, in logarithms, of an imbalance that one move corrects. More makes the step oscillate.
const ADAPTATION: f64 = 0.05;

/// The least change worth making, since each one empties the acceleration's memory.
const LEAST_CHANGE: f64 = 1.4;

/// The balance of these first moves says nothing about the step.
const SETTLING_MOVES: usize = 5;

/// Adaptation fades over about this many moves, so that the changes add up to a finite amount.
const ADAPTATION_MOVES: f64 = 1000.0;

/// An infeasibility below this is rounding error, to which the step must not react.
const NOISE: f64 = 3e-6;

/// The Gram matrix's free entries per class in a full basis of degree 4, for which the steps above are meant.
const FULL_FREEDOM: f64 = 2.0;

/// A partial basis has less freedom, so its Gram matrix must move further. The step shrinks with this power
/// of the freedom, down to a limit. A higher power suits sparse objectives, a lower one dense ones.
const FREEDOM_POWER: f64 = 0.4;
const LEAST_FREEDOM: f64 = 0.02;

pub(crate) struct StepSize {
    unit: f64,
    current: f64,
    /// Where the balance has pushed the step so far.
    wanted: f64,
    moves: usize,
}

impl StepSize {
    /// For a goal whose gradient has the norm `slope`.
    pub fn new(slope: f64, rows: usize, classes: usize) -> Self {
        let entries = (rows * (rows + 1) / 2) as f64;
        let freedom = ((entries / classes.max(1) as f64 - 1.0) / FULL_FREEDOM).clamp(LEAST_FREEDOM, 1.0);
        let unit = if slope > 0.0 { freedom.powf(FREEDOM_POWER) * rows as f64 / slope } else { 1.0 };
        Self { unit, current: FIRST_STEP, wanted: FIRST_STEP, moves: 0 }
    }

    pub fn get(&self) -> f64 {
        self.unit * self.current
    }

    /// Takes note of one move.
    pub fn observe(&mut self, across: f64, along: f64, infeasibility: f64) {
        self.moves += 1;
        if self.moves > SETTLING_MOVES && infeasibility > NOISE {
            let excess = (LEAST_BALANCE * along / across).max(1.0) * (MOST_BALANCE * along / across).min(1.0);
            let patience = 1.0 + (self.moves as f64 / ADAPTATION_MOVES).powi(2);
            self.wanted *= excess.clamp(0.5, 2.0).powf(ADAPTATION / patience);
            self.wanted = self.wanted.clamp(SHORTEST_STEP, LONGEST_STEP);
        }
    }

    /// Changes the step if that is due, and returns the factor.
    pub fn adapt(&mut self) -> Option<f32> {
        let growth = self.wanted / self.current;
        (growth.max(growth.recip()) >= LEAST_CHANGE).then(|| {
            self.current = self.wanted;
            growth as f32
        })
    }
}

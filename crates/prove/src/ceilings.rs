//! Relaxations think in *ceilings*: upper bounds on `offset − cost`, the function that the checker bounds.
//! These are the ceilings that matter to a task.

use squarecert_proof::Replay;

use crate::task::Task;

impl Task {
    /// A ceiling strictly below this, proved from `base`, settles the residual. It may be minus infinity.
    pub fn sufficient_ceiling(&self, base: &Replay) -> f64 {
        match self.goal().filter(|goal| goal.unsigned_abs() < 1 << 125) {
            _ if !base.has_objective() => 0.0,
            Some(goal) => (self.problem.offset() - base.next_cost(goal)) as f64 + self.residual.spacing(),
            None => self.infeasible_ceiling(),
        }
    }

    /// Below this, the cost would be more than all weights together.
    fn infeasible_ceiling(&self) -> f64 {
        -(self.residual.profile.positive_weight as f64)
    }

    /// A ceiling must be strictly below this to move the bound on its grid.
    pub fn useful_ceiling(&self, base: &Replay) -> f64 {
        let proved = self.known().least_cost().filter(|_| base.has_objective());
        proved.map_or(0.0, |least| (self.problem.offset() - least) as f64)
    }

    /// The best checked ceiling, before it moved to the grid.
    pub fn proved_ceiling(&self, base: &Replay) -> f64 {
        if base.has_objective() { self.flipped(self.known().bound.closed.relaxation()) } else { 0.0 }
    }

    /// A ceiling as a cost, or a cost as a ceiling.
    pub fn flipped(&self, number: f64) -> f64 {
        self.problem.offset() as f64 - number
    }

    /// Tells the scheduler what ceiling this engine's own work on `base` has reached.
    pub fn report_ceiling(&mut self, base: &Replay, ceiling: f64) {
        if base.has_objective() {
            self.report(self.flipped(ceiling));
        }
    }
}

/// The ceiling of a replay without its linear and quadratic levels.
pub fn beside_quadratic(replay: &Replay) -> f64 {
    let polynomial = replay.polynomial();
    polynomial.constant + polynomial.select_degrees(|degree| degree > 2).norm() + pending_gain(replay)
}

/// What the constraints that are not in the replay's polynomial add to its ceiling.
pub fn pending_gain(replay: &Replay) -> f64 {
    (0..replay.problem().constraint_count()).map(|index| (-replay.weight(index)).max(0.0)).sum()
}

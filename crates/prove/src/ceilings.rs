//! Provers think in *ceilings*: upper bounds on `offset − cost`, the function that the checker bounds. These
//! are the ceilings that matter to a session.

use squarecert_model::Decimal;
use squarecert_proof::Replay;

use crate::Goal;
use crate::session::Session;

impl<'a> Session<'a> {
    /// A ceiling strictly below this, proved from `base`, ends the run. It may be minus infinity.
    pub fn sufficient_ceiling(&self, base: &Replay) -> f64 {
        if drops_objective(base) {
            return 0.0;
        }
        let offset = self.problem.offset();
        let target = self.options.target.map(|target| self.cost_of(target).ceil() as i128);
        let refuted = (self.options.goal == Goal::Refute).then_some(offset + 1);
        let goal = [self.best_cost(), target, refuted].into_iter().flatten().min();
        goal.filter(|goal| goal.unsigned_abs() < 1 << 125)
            .map_or(f64::NEG_INFINITY, |goal| (offset - base.next_cost(goal)) as f64 + self.spacing())
    }

    /// A ceiling must be strictly below this to move the bound on its grid.
    pub fn useful_ceiling(&self, base: &Replay) -> f64 {
        let proved = self.least_cost().filter(|_| !drops_objective(base));
        proved.map_or(0.0, |least| (self.problem.offset() - least) as f64)
    }

    /// The best checked ceiling, before it moved to the grid.
    pub fn proved_ceiling(&self, base: &Replay) -> f64 {
        let proved = self.verified().relaxation().filter(|_| !drops_objective(base));
        proved.map_or(0.0, |relaxation| self.problem.offset() as f64 - self.cost_of(relaxation))
    }

    /// How much of the way from the trivial bound to the best assignment has been proved. Zero without an
    /// assignment.
    pub fn closed_share(&self) -> f64 {
        let floor = self.problem.least_conceivable_cost();
        let known = self.least_cost().zip(self.best_cost());
        known.map_or(0.0, |(least, best)| (least - floor) as f64 / (best - floor) as f64)
    }

    /// The distance between neighbouring costs.
    pub fn spacing(&self) -> f64 {
        let on_grid = self.start.next_cost(0);
        (self.start.next_cost(on_grid + 1) - on_grid) as f64
    }

    /// A value of the file's objective as a cost.
    pub fn cost_of(&self, value: Decimal) -> f64 {
        value.to_f64() / self.problem.value(1).to_f64()
    }
}

fn drops_objective(replay: &Replay) -> bool {
    !replay.has_objective()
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

//! Watches the estimated bound from round to round, and says when the penalty should soften or the run should
//! end.

/// The run has stalled when the last third of its rounds gained less than this share of the whole gain.
const STALL: f64 = 0.004;
/// How often a stall is answered with a softer penalty, whose multipliers are steadier, before the run ends.
const SOFTENINGS: usize = 4;
/// It also ends once a softer penalty has gained less than this share of what counts as a stall.
const FUTILE: f64 = 0.1;
/// The fewest rounds that show a trend.
const TREND_ROUNDS: usize = 9;
/// A stall ends the run at once if the ceiling is further from being of use than this many times its whole
/// gain.
const HOPELESS: f64 = 1.0;

/// How many times the gain of the last third of the rounds may still be to come. Less branches sooner.
const OPTIMISM: f64 = 3.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Trend {
    Falling,
    Stalled,
    Finished,
}

#[derive(Default)]
pub struct History {
    /// The least ceiling up to each round.
    ceilings: Vec<f64>,
    /// The least ceiling at each stall.
    stalls: Vec<f64>,
    /// The round before which a softer penalty has not had its chance.
    patience: usize,
}

impl History {
    pub fn rounds(&self) -> usize {
        self.ceilings.len()
    }

    pub fn least(&self) -> f64 {
        self.ceilings.last().copied().unwrap_or(f64::INFINITY)
    }

    /// Whether the recent rounds gained too little to bring the ceiling down to `goal` soon, and less than
    /// `rival`.
    pub fn falls_short_of(&self, goal: f64, rival: f64) -> bool {
        let gain = self.ceilings[2 * (self.rounds() - 1) / 3] - self.least();
        self.rounds() >= TREND_ROUNDS && self.least() - goal > OPTIMISM * gain && gain < rival
    }

    /// Records a round. Only a ceiling below `useful` would move the bound.
    pub fn record(&mut self, ceiling: f64, useful: f64) -> Trend {
        self.ceilings.push(ceiling.min(self.least()));
        let (first, earlier, least) = (self.ceilings[0], self.ceilings[2 * self.rounds() / 3], self.least());
        let floor = STALL * (first - least) + 1e-6 * least.abs();
        // A gain that is small in itself still counts while it may reach the next value on the grid.
        let about_to_count = least >= useful && least - useful < 1.5 * (earlier - least);
        if self.rounds() < self.patience.max(TREND_ROUNDS)
            || earlier - least > floor * if about_to_count { 0.1 } else { 1.0 }
        {
            return Trend::Falling;
        }
        let futile = self.stalls.last().is_some_and(|before| before - least < FUTILE * floor);
        let hopeless = least - useful > HOPELESS * (first - least);
        self.stalls.push(least);
        self.patience = 3 * self.rounds() / 2 + 6;
        if futile || hopeless || self.stalls.len() > SOFTENINGS { Trend::Finished } else { Trend::Stalled }
    }
}

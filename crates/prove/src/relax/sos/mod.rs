//! Sums of squares of degree 4 and above, with a dense Gram matrix.
//!
//! A named degree is solved to convergence. `auto` climbs a ladder of bases: each full degree that the time
//! and memory allow, and partial bases where the next full one is too large.

mod attempt;
mod cost;

use squarecert_model::Polynomial;
use squarecert_proof::Replay;
use squarecert_sos::{Basis, Maximiser, Parity, Size};

use self::attempt::{Ambition, Attempt};
use crate::Refusal;
use crate::ceilings::pending_gain;
use crate::engine::{Engine, Need, Prospect, Width, Work};
use crate::residual::Residual;
use crate::task::Task;

/// A basis must have this many times the rows of the last one to be worth starting afresh.
const LEAST_GROWTH: f64 = 1.3;

/// A basis that takes more than this share of the affordable rows is preceded by a scout.
const SCOUTED_SHARE: f64 = 0.7;

/// The scout's share of the affordable rows. It takes a tenth of the time, gives an early bound, and shows
/// which variables are undecided.
const SCOUT_SHARE: f64 = 0.4;

/// A partial basis needs this many rows per variable, and at most this many terms per row, to beat the
/// spectral bound.
const LEAST_ROWS_PER_VARIABLE: f64 = 6.0;
const MOST_TERMS_PER_ROW: f64 = 100.0;

/// On a quadratic objective, a smaller share of degree 4 than this proves less than triangle inequalities do.
const LEAST_QUADRATIC_SHARE: f64 = 0.5;

/// The most that a larger partial basis is expected to cut from a scout's bound, as a share of its range.
const MOST_GAIN: f64 = 0.35;

/// With fewer constraints per variable than this, clause learning usually proves more.
const LEAST_DENSITY: f64 = 8.0;

/// A replay's ceiling as a polynomial in consecutive variables.
struct Objective {
    polynomial: Polynomial<f64>,
    /// The problem's variable for each of the polynomial's.
    variables: Vec<u32>,
}

impl Objective {
    fn of(base: &Replay) -> Self {
        let mut polynomial = base.polynomial();
        polynomial.constant += pending_gain(base);
        let variables = polynomial.support();
        let place = |variable| variables.partition_point(|&other| other < variable) as u32;
        Self { polynomial: polynomial.map(place, |coefficient| coefficient), variables }
    }

    fn parity(&self) -> Parity {
        Parity::of(&self.polynomial)
    }

    fn full_rows(&self, degree: usize) -> f64 {
        Size::full(self.variables.len(), degree, self.parity()).rows
    }

    fn full_basis(&self, degree: usize) -> Basis {
        Basis::full(self.variables.len(), degree, self.parity())
    }

    fn suits_partial_basis(&self, rows: f64) -> bool {
        rows >= LEAST_ROWS_PER_VARIABLE * self.variables.len() as f64
            && rows * MOST_TERMS_PER_ROW >= self.polynomial.term_count() as f64
            && (self.polynomial.degree() > 2 || rows >= LEAST_QUADRATIC_SHARE * self.full_rows(4))
    }
}

/// The lowest degree from 4 whose squares reach every term.
fn lowest_degree<T: Copy>(polynomial: &Polynomial<T>) -> usize {
    polynomial.degree().next_multiple_of(2).max(4)
}

/// Proves the least bound of a degree, by default the lowest, or refuses if that cannot fit in memory.
pub async fn prove_at_degree(task: &mut Task, base: &Replay, degree: Option<usize>) -> Result<(), Refusal> {
    let objective = Objective::of(base);
    let degree = degree.unwrap_or(lowest_degree(&objective.polynomial));
    Size::admit(objective.variables.len(), degree, objective.parity(), task.memory())
        .map_err(|error| Refusal(error.to_string()))?;
    let name = format!("degree-{degree} sum of squares");
    if !objective.variables.is_empty() {
        let attempt = Attempt { base, objective: &objective, name, ambition: Ambition::Converge };
        attempt.run(task, objective.full_basis(degree)).await;
    }
    Ok(())
}

/// Tries ever larger bases, while they promise a better bound in the time that is left.
async fn climb(task: &mut Task, base: &Replay) {
    let objective = Objective::of(base);
    let variables = objective.variables.len();
    let mut degree = lowest_degree(&objective.polynomial);
    let (mut last, mut last_rows): (Option<Maximiser>, f64) = (None, 0.0);
    while variables > 0 && degree <= 2 * variables + 2 {
        let (affordable, full_rows) = (cost::affordable_rows(task), objective.full_rows(degree));
        let scouting = last_rows == 0.0 && full_rows > SCOUTED_SHARE * affordable;
        let rows = full_rows.min(if scouting { SCOUT_SHARE * affordable } else { affordable }).floor();
        let is_full = rows == full_rows;
        let name = format!("{}degree-{degree} sum of squares", if is_full { "" } else { "partial " });
        if (!is_full && rows < LEAST_GROWTH * last_rows) || rows < 1.0 {
            return;
        }
        last_rows = rows;
        if !is_full && !objective.suits_partial_basis(rows) {
            continue;
        }
        let planned = Size::partial(rows as usize).bytes().min(task.memory());
        // Choosing a partial basis and numbering its classes take about as long as a certificate.
        task.reserve(Need::new(cost::proof_seconds(rows as usize), planned).on(Width::All)).await;
        let lower = last.take();
        let moment = move |monomial: &[u32]| lower.as_ref().map_or(0.0, |lower| lower.moment(monomial));
        let basis = match is_full {
            true => objective.full_basis(degree),
            false => Basis::partial(&objective.polynomial, variables, rows as usize, &moment),
        };
        drop(moment);
        let attempt = Attempt { base, objective: &objective, name, ambition: Ambition::Improve };
        let Some((solver, bound)) = attempt.run(task, basis).await else { return };
        // Terms out of the basis's reach raise its floor, and a larger basis may reach them.
        let hope = objective.polynomial.constant + (1.0 - MOST_GAIN) * (bound - solver.floor());
        if !is_full && hope >= task.useful_ceiling(base) {
            return;
        }
        last = Some(solver);
        degree += if is_full { 2 } else { 0 };
    }
}

/// The ladder of bases, for objectives that degree 2 does not reach.
pub struct SumsOfSquares;

impl Engine for SumsOfSquares {
    fn name(&self) -> &'static str {
        "sums of squares"
    }

    fn prospect(&self, residual: &Residual) -> Option<Prospect> {
        let profile = residual.profile;
        let dense = (profile.soft + profile.hard) as f64 >= LEAST_DENSITY * residual.variables() as f64;
        let share = if profile.hard == 0 && dense { Prospect::LIKELY } else { Prospect::OUTSIDER };
        let rows = LEAST_ROWS_PER_VARIABLE * residual.variables() as f64;
        let need = Need::new(cost::planned_seconds(rows as usize), Size::partial(rows as usize).bytes());
        (!profile.is_quadratic() || profile.is_decision()).then_some(Prospect::of_bound(need, share))
    }

    fn run<'t>(&self, task: &'t mut Task) -> Work<'t> {
        Box::pin(async {
            if let Some(base) = super::expand_with_penalties(task).await {
                climb(task, &base).await;
            }
        })
    }
}

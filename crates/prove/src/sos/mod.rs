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
use crate::ceilings::pending_gain;
use crate::session::Session;
use crate::{PlannedMethod, Refusal};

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

/// The share of a polynomial's norm that may lie above degree 4 while that degree is still the best way to
/// bound it.
const UNREACHED_SHARE: f64 = 0.15;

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
pub fn prove_at_degree(
    session: &mut Session<'_>,
    base: &Replay,
    degree: Option<usize>,
) -> Result<(), Refusal> {
    let objective = Objective::of(base);
    let degree = degree.unwrap_or(lowest_degree(&objective.polynomial));
    Size::admit(objective.variables.len(), degree, objective.parity(), session.memory)
        .map_err(|error| Refusal(error.to_string()))?;
    let name = format!("degree-{degree} sum of squares");
    if !objective.variables.is_empty() && session.begin(&name) {
        let attempt = Attempt { base, objective: &objective, name, ambition: Ambition::Converge };
        attempt.run(session, objective.full_basis(degree));
    }
    Ok(())
}

/// Tries ever larger bases, while they promise a better bound in the time that is left.
pub fn climb(session: &mut Session<'_>, base: &Replay) {
    if session.done() {
        return;
    }
    let objective = Objective::of(base);
    let variables = objective.variables.len();
    let mut degree = lowest_degree(&objective.polynomial);
    let (mut last, mut last_rows): (Option<Maximiser>, f64) = (None, 0.0);
    while variables > 0 && degree <= 2 * variables + 2 {
        let (affordable, full_rows) = (cost::affordable_rows(session), objective.full_rows(degree));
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
        session.search_before(cost::planned_seconds(rows as usize));
        if !session.begin(&name) {
            return;
        }
        let lower = last.take();
        let moment = move |monomial: &[u32]| lower.as_ref().map_or(0.0, |lower| lower.moment(monomial));
        let basis = match is_full {
            true => objective.full_basis(degree),
            false => Basis::partial(&objective.polynomial, variables, rows as usize, &moment),
        };
        drop(moment);
        let attempt = Attempt { base, objective: &objective, name, ambition: Ambition::Improve };
        let Some((solver, bound)) = attempt.run(session, basis) else { return };
        // Terms out of the basis's reach raise its floor, and a larger basis may reach them.
        let hope = objective.polynomial.constant + (1.0 - MOST_GAIN) * (bound - solver.floor());
        if !is_full && hope >= session.useful_ceiling(base) {
            return;
        }
        last = Some(solver);
        degree += if is_full { 2 } else { 0 };
    }
}

/// About how long the first basis of [`climb`] takes. Infinite unless it is a large part of degree 4.
pub fn first_seconds(session: &Session<'_>) -> f64 {
    let rows = 0.5 * (session.problem.variables() as f64).powi(2);
    let affordable = cost::affordable_rows(session);
    if LEAST_QUADRATIC_SHARE * rows <= affordable {
        cost::planned_seconds(rows.min(affordable) as usize)
    } else {
        f64::INFINITY
    }
}

/// Whether degree 4 reaches nearly all of the replay's polynomial.
pub fn reaches(base: &Replay) -> bool {
    let polynomial = base.polynomial();
    polynomial.select_degrees(|degree| degree > 4).norm() <= UNREACHED_SHARE * polynomial.norm()
}

/// What the lowest full degree would take.
pub fn planned(session: &Session<'_>, polynomial: &Polynomial<f64>) -> Option<PlannedMethod> {
    let degree = lowest_degree(polynomial);
    let size = Size::full(polynomial.support().len(), degree, Parity::of(polynomial));
    (polynomial.degree() > 0).then(|| PlannedMethod {
        method: format!("degree-{degree} sum of squares"),
        seconds: cost::planned_seconds(size.rows as usize),
        bytes: size.bytes(),
        fits: size.rows <= cost::affordable_rows(session),
        predicted_bound: None,
    })
}

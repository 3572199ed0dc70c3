//! Linear functionals on low-degree polynomials that no square can tell from an expectation.

use std::collections::BTreeMap;

use rand::Rng;
use squarecert_linalg::{Deadline, Dense};
use squarecert_model::Polynomial;

use crate::classes::Classes;
use crate::goal::{Aim, Goal, Term};
use crate::splitting::Splitting;
use crate::{Basis, Maximiser, Parity, Size, SosError, rounding};

/// Steps between two tests for convergence, each of which costs about one step.
const STEPS_PER_TEST: usize = 10;

/// Ends a run whose tolerance is out of single precision's reach.
const MAX_ITERATIONS: usize = 20_000;

/// How a pseudoexpectation should meet the given moments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// It has them, or the answer is [`SosError::Infeasible`].
    Exact,
    /// It minimises the sum of squared differences from them.
    LeastSquares,
    /// It has them all multiplied by one factor, the largest possible: see [`Pseudoexpectation::multiple`].
    /// Tensor entries `T` thus become moments `T / r` at the least scale `r` that fits, in one solve.
    LargestMultiple,
}

/// What a solve may spend.
#[derive(Clone, Debug)]
pub struct Limits {
    /// A larger request is refused at once.
    pub memory_bytes: f64,
    /// The relative error at which to stop. Single precision reaches about 1e-5.
    pub tolerance: f64,
    /// When it expires the current moments are returned, marked as not
    /// [converged](Pseudoexpectation::converged).
    pub deadline: Deadline,
}

impl Default for Limits {
    /// 4 GiB, a tolerance of 1e-4 and no deadline.
    fn default() -> Self {
        Self { memory_bytes: 4.0 * 1024f64.powi(3), tolerance: 1e-4, deadline: Deadline::never() }
    }
}

/// A map `Ẽ` on polynomials over `{±1}ⁿ` up to some degree, with `Ẽ 1 = 1` and, to the tolerance, `Ẽ p² ≥ 0`.
///
/// A monomial is a list of variables, counted from 0, in any order; repeats cancel by `x² = 1`.
///
/// ```
/// use squarecert_sos::{Fit, Limits, Pseudoexpectation};
///
/// let given = [(vec![0, 1], 1.0), (vec![1, 2], -1.0)];
/// let pseudo = Pseudoexpectation::matching(3, 4, &given, Fit::Exact, &Limits::default())?;
/// assert!((pseudo.moment(&[0, 2])? + 1.0).abs() < 1e-3);
/// # Ok::<(), squarecert_sos::SosError>(())
/// ```
pub struct Pseudoexpectation {
    shape: Shape,
    classes: Classes,
    moments: Vec<f32>,
    multiple: f64,
    converged: bool,
}

#[derive(Clone, Copy)]
struct Shape {
    variables: usize,
    degree: usize,
}

impl Pseudoexpectation {
    /// One that meets the given moments. A monomial may be given more than once.
    pub fn matching(
        variables: usize,
        degree: usize,
        given: &[(impl AsRef<[u32]>, f64)],
        fit: Fit,
        limits: &Limits,
    ) -> Result<Self, SosError> {
        let shape = Shape { variables, degree };
        let wanted = shape.merge(given, fit, limits.tolerance)?;
        let odd = wanted.iter().any(|(monomial, (value, _))| monomial.len() % 2 == 1 && *value != 0.0);
        let parity = if odd { Parity::Mixed } else { Parity::Even };
        let classes = Classes::new(shape.basis(parity, limits)?, &limits.deadline)?;
        let found = wanted.iter().filter_map(|(monomial, &(value, count))| {
            Some(Term { class: classes.find(monomial)?, value, count })
        });
        let terms: Vec<Term> = found.collect();
        let largest = terms.iter().map(|term| term.value.abs()).fold(0.0, f64::max);
        if largest < f64::from(f32::MIN_POSITIVE) {
            let moments = vec![0.0; classes.count()];
            return Ok(Self { shape, classes, moments, multiple: 1.0, converged: true });
        }
        if fit == Fit::Exact && largest > 1.0 + limits.tolerance {
            return Err(SosError::Infeasible(degree));
        }

        // Mixing with the uniform distribution shrinks all moments alike, so the given ones are feasible
        // exactly when their largest multiple is at least 1. That problem always has a solution, and one of
        // low rank.
        let mut splitting = Splitting::new(classes, Goal { aim: Aim::Multiple, terms });
        if fit == Fit::LargestMultiple {
            let converged = run(&mut splitting, limits, |_| false);
            return Ok(Self { multiple: splitting.value(), ..Self::from_state(shape, splitting, converged) });
        }
        let mut infeasible = false;
        let settled = run(&mut splitting, limits, |splitting| {
            infeasible = splitting.proves(1.0 - limits.tolerance);
            infeasible || has_given_moments(splitting)
        });
        if !infeasible && (settled || fit == Fit::Exact) {
            splitting.moments = given_moments(&splitting);
            return Ok(Self::from_state(shape, splitting, settled));
        }
        if fit == Fit::Exact {
            return Err(SosError::Infeasible(degree));
        }
        if !settled {
            return Ok(Self::from_state(shape, splitting, false));
        }
        let mut splitting = splitting.restart(Aim::Nearest);
        let converged = run(&mut splitting, limits, |_| false);
        Ok(Self::from_state(shape, splitting, converged))
    }

    /// One that maximises `Ẽ objective`, to the least `c` for which this degree proves `objective ≤ c`.
    pub fn maximising(
        variables: usize,
        degree: usize,
        objective: &Polynomial<f64>,
        limits: &Limits,
    ) -> Result<Self, SosError> {
        let shape = Shape { variables, degree };
        for (monomial, coefficient) in objective.terms() {
            shape.reduce(monomial)?;
            finite(coefficient)?;
        }
        let basis = shape.basis(Parity::of(objective), limits)?;
        let mut splitting = Maximiser::new(objective, basis, &limits.deadline)?.splitting;
        let converged = objective.term_count() == 0 || run(&mut splitting, limits, |_| false);
        Ok(Self::from_state(shape, splitting, converged))
    }

    fn from_state(shape: Shape, splitting: Splitting, converged: bool) -> Self {
        Self { shape, classes: splitting.classes, moments: splitting.moments, multiple: 1.0, converged }
    }

    /// The number of variables.
    pub fn variables(&self) -> usize {
        self.shape.variables
    }

    /// The highest degree that has moments.
    pub fn degree(&self) -> usize {
        self.shape.degree
    }

    /// Whether the tolerance was reached. If not, `Ẽ p²` may be noticeably negative.
    pub fn converged(&self) -> bool {
        self.converged
    }

    /// The factor that [`Fit::LargestMultiple`] found. It is 1 for other fits, and if every moment given is
    /// 0.
    pub fn multiple(&self) -> f64 {
        self.multiple
    }

    /// `Ẽ` of a monomial.
    pub fn moment(&self, monomial: &[u32]) -> Result<f64, SosError> {
        Ok(self.classes.moment(&self.moments, &self.shape.reduce(monomial)?))
    }

    /// `Ẽ` of a polynomial.
    pub fn expectation(&self, polynomial: &Polynomial<f64>) -> Result<f64, SosError> {
        let mut terms = polynomial.terms();
        terms.try_fold(polynomial.constant, |sum, (monomial, c)| Ok(sum + c * self.moment(monomial)?))
    }

    /// Rounds the moments to `count` assignments, true being +1.
    pub fn round(&self, count: usize, rng: &mut impl Rng) -> Vec<Vec<bool>> {
        rounding::round(self.variables(), |monomial| self.classes.moment(&self.moments, monomial), count, rng)
    }
}

impl Shape {
    fn basis(self, parity: Parity, limits: &Limits) -> Result<Basis, SosError> {
        Size::admit(self.variables, self.degree, parity, limits.memory_bytes)?;
        Ok(Basis::full(self.variables, self.degree, parity))
    }

    /// The increasing variables that are left after `x² = 1`.
    fn reduce(self, monomial: &[u32]) -> Result<Vec<u32>, SosError> {
        let Self { variables, degree } = self;
        if let Some(&variable) = monomial.iter().find(|&&variable| variable as usize >= variables) {
            return Err(SosError::Variable { variable, variables });
        }
        let mut reduced = monomial.to_vec();
        squarecert_model::reduce(&mut reduced);
        if reduced.len() > degree {
            Err(SosError::Monomial { found: reduced.len(), degree })
        } else {
            Ok(reduced)
        }
    }

    /// The mean and the count of the values given for each monomial. Only least squares allows them to
    /// differ.
    fn merge(
        self,
        given: &[(impl AsRef<[u32]>, f64)],
        fit: Fit,
        tolerance: f64,
    ) -> Result<BTreeMap<Vec<u32>, (f64, f64)>, SosError> {
        let mut merged = BTreeMap::from([(vec![], (1.0, 1.0))]);
        for (monomial, value) in given {
            let (mean, count) =
                merged.entry(self.reduce(monomial.as_ref())?).or_insert((finite(*value)?, 0.0));
            if fit != Fit::LeastSquares && (value - *mean).abs() > tolerance * mean.abs() {
                return Err(SosError::Infeasible(self.degree));
            }
            *count += 1.0;
            *mean += (value - *mean) / *count;
        }
        merged.remove(&vec![]);
        Ok(merged)
    }
}

fn finite(value: f64) -> Result<f64, SosError> {
    if (value as f32).is_finite() { Ok(value) } else { Err(SosError::NotFinite(value)) }
}

/// Iterates until the tolerance is met or `enough` says so, and returns whether either happened.
fn run(splitting: &mut Splitting, limits: &Limits, mut enough: impl FnMut(&mut Splitting) -> bool) -> bool {
    while splitting.iterations < MAX_ITERATIONS {
        if (0..STEPS_PER_TEST).any(|_| splitting.iterate(&limits.deadline).is_err()) {
            break;
        }
        if enough(splitting)
            || splitting.infeasibility <= limits.tolerance && splitting.gap() <= limits.tolerance
        {
            return true;
        }
    }
    false
}

/// The current moments of a largest multiple, scaled back to the given ones.
fn given_moments(splitting: &Splitting) -> Vec<f32> {
    let multiple = splitting.value().max(1.0) as f32;
    let mut moments: Vec<f32> = splitting.moments.iter().map(|moment| moment / multiple).collect();
    splitting.goal.terms.iter().for_each(|term| moments[term.class] = term.value as f32);
    moments
}

/// Whether [`given_moments`] already have a positive definite matrix.
fn has_given_moments(splitting: &mut Splitting) -> bool {
    let moments = given_moments(splitting);
    splitting.classes.spread(&moments, &mut splitting.work);
    f32::cholesky(splitting.work.lower_mut())
}

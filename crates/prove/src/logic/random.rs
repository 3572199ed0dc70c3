//! Tells a uniformly random k-SAT formula from a structured one, by how often its literals occur.

use squarecert_model::{Predicate, Problem};

/// The variances below are 1 for a random formula, and may be this factor off.
const TOLERANCE: f64 = 1.7;
/// Below this share of `2^k·ln 2` clauses per variable a formula is likely satisfiable, and local search wins.
const THRESHOLD_SHARE: f64 = 0.75;
/// A look-ahead tree has about `n / density^(1/(k − 2))` levels times a constant. Past this it never ends.
const MOST_WIDTH: f64 = 400.0;

pub struct RandomFormula {
    variables: f64,
    density: f64,
    length: i32,
}

impl RandomFormula {
    /// `None` unless the constraints are clauses, nearly all of one length, with independent-looking literals.
    pub fn of(problem: &Problem) -> Option<Self> {
        let (clauses, variables) = (problem.constraint_count() as f64, problem.variables() as f64);
        let length = (problem.literal_count() as f64 / clauses).round();
        if length < 3.0 || clauses < variables {
            return None;
        }
        let (mut counts, mut others) = (vec![[0u32; 2]; problem.variables()], 0.0);
        for constraint in problem.constraints() {
            (*constraint.predicate == Predicate::Or).then_some(())?;
            others += f64::from(constraint.literals.len() != length as usize);
            constraint.literals.iter().for_each(|l| counts[l.variable()][usize::from(l.is_positive())] += 1);
        }
        // A variable's occurrences are binomial, and their signs fair coins.
        let mean = problem.literal_count() as f64 / variables;
        let variance = |deviation: &dyn Fn(f64, f64) -> f64| {
            counts.iter().map(|&[a, b]| deviation(a.into(), b.into()).powi(2)).sum::<f64>()
                / (mean * variables)
        };
        let variances = [variance(&|a, b| a + b - mean), variance(&|a, b| a - b)];
        let is_random =
            others < 0.1 * clauses && variances.iter().all(|v| (TOLERANCE.recip()..TOLERANCE).contains(v));
        is_random.then_some(Self { variables, density: clauses / variables, length: length as i32 })
    }

    /// Whether it is likely unsatisfiable, and not far too large for a complete search.
    pub fn suits_look_ahead(&self) -> bool {
        let threshold = THRESHOLD_SHARE * 2f64.powi(self.length) * std::f64::consts::LN_2;
        self.density >= threshold
            && self.variables <= MOST_WIDTH * self.density.powf(1.0 / f64::from(self.length - 2))
    }
}

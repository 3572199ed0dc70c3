//! The steps of a proof, as data. Variables and constraints are counted from 0, and real numbers are in cost
//! units.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Floats;

/// One application of a rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    /// As the first step: replaces the objective by zero, so that a negative bound means infeasibility.
    Feasibility,
    /// As the first step: a proof for each value of a variable.
    Split(Split),
    /// Each `(hard constraint, variable, value)` is forced by unit propagation, given the earlier ones.
    Fix(Vec<(usize, u32, bool)>),
    /// This hard constraint is false under the fixed variables.
    Infeasible(usize),
    /// One number per constraint: the new weight of a hard one, or a cap on the weight of a soft one.
    Penalty(Floats),
    /// Adds multiples of constraints' slacks.
    Slack(Vec<SlackMultiple>),
    /// Sets of parity constraints that cannot all hold.
    Parity(Vec<Contradiction>),
    /// Sets of constraints that resolution shows cannot all be met.
    Resolution(Vec<Core>),
    /// Replaces constraints by a polynomial of low degree.
    Majorant(Majorant),
    /// Moves into the polynomial each parity constraint, and each other one with at most this many free
    /// variables.
    Expand(usize),
    /// Adds squares of short integer polynomials.
    Square(Vec<Square>),
    /// Adds a sum of squares given by the factor of its Gram matrix.
    Gram(Gram),
    /// Replaces Fourier levels by a bound that a positive semidefinite matrix proves.
    Spectral(Spectral),
    /// Replaces whatever lies inside each of these disjoint sets of variables by its maximum.
    Enumerate(Vec<Vec<u32>>),
}

impl Step {
    /// The rule's name in JSON.
    pub fn rule(&self) -> &'static str {
        match self {
            Self::Feasibility => "feasibility",
            Self::Split(_) => "split",
            Self::Fix(_) => "fix",
            Self::Infeasible(_) => "infeasible",
            Self::Penalty(_) => "penalty",
            Self::Slack(_) => "slack",
            Self::Parity(_) => "parity",
            Self::Resolution(_) => "resolution",
            Self::Majorant(_) => "majorant",
            Self::Expand(_) => "expand",
            Self::Square(_) => "square",
            Self::Gram(_) => "gram",
            Self::Spectral(_) => "spectral",
            Self::Enumerate(_) => "enumerate",
        }
    }
}

/// Proofs for the problem [assuming](squarecert_model::Problem::assuming) that a variable is true, and that
/// it is false.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Split {
    /// The variable.
    pub variable: u32,
    /// The steps of each case. A [mirrored](squarecert_model::Problem::is_mirrored) problem needs only the
    /// first.
    pub cases: Vec<Vec<Arc<Step>>>,
}

/// `linear · σ + quadratic · σ²`, where `σ` is the [slack](crate::Slack) of a constraint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SlackMultiple {
    /// The constraint.
    pub constraint: usize,
    /// Non-negative unless the constraint is a hard equation.
    pub linear: f64,
    /// Non-negative unless the constraint is a hard equation.
    pub quadratic: f64,
}

/// Parity constraints of which every assignment violates an odd number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contradiction {
    /// The constraints. One whose current weight is negative stands for its own negation.
    pub constraints: Vec<usize>,
    /// How much of each constraint's weight is spent, and so how much the bound gains.
    pub weight: u128,
}

/// Every feasible assignment pays at least `least` of the shares. Without shares, none is feasible.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Core {
    /// Soft constraints, each with how much of its weight is spent.
    pub shares: Vec<(usize, u128)>,
    /// How much the bound gains.
    pub least: u128,
    /// The first clauses, which hold at any feasible assignment that pays less.
    pub axioms: Vec<Axiom>,
    /// The further clauses, each as the earlier ones whose resolvent it is. The last is empty.
    pub chains: Vec<Vec<u32>>,
}

/// A clause in DIMACS numbering, after the constraint that implies it, or `None` if the shares do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axiom(pub Option<usize>, pub Vec<i32>);

/// A polynomial in the literals, as ±1, that is nowhere above a predicate's violation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Majorant {
    /// Constraints with the same predicate and length, and non-negative current weights.
    pub constraints: Vec<usize>,
    /// The polynomial times `denominator`.
    pub numerators: Numerators,
    /// Positive.
    pub denominator: u64,
}

/// The integer coefficients of a [`Majorant`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Numerators {
    /// Entry `t` multiplies every product of `t` literals. For predicates that only count true literals.
    ByDegree(Vec<i64>),
    /// Entry `s` multiplies the product of the literals whose positions are the set bits of `s`.
    BySubset(Vec<i64>),
}

/// `(w, p)` for `w · (p² − 1)` if the coefficients of `p` have an odd sum, and `w · p²` if not.
/// Each term of `p` is a coefficient and its variables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Square(pub f64, pub Vec<(i16, Vec<u32>)>);

/// `‖Lᵀv‖²`, for a list of monomials `v` and a matrix `L` with zeros above its diagonal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gram {
    /// The variables of each monomial of `v`.
    pub basis: Vec<Vec<u32>>,
    /// The number of columns of `L`.
    pub columns: usize,
    /// The rows of `L`, where row `i` has `min(i + 1, columns)` numbers.
    pub factor: Floats,
}

/// The claim `lambda · diag(weights) − M ⪰ 0`, where the layout defines `M`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spectral {
    /// How the polynomial becomes a matrix.
    pub layout: Layout,
    /// One positive number per row.
    pub weights: Floats,
    /// Positive.
    pub lambda: f64,
    /// How to decide the claim.
    pub test: Test,
}

/// Which terms go into a matrix, and where.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Layout {
    /// The Fourier levels to take.
    pub degrees: Vec<usize>,
    /// Their coefficients are divided by this, so that the matrix fits single precision.
    pub unit: f64,
    /// The recipe.
    pub form: Form,
}

/// A recipe for a matrix `M` and a constant with `g(x) ≤ constant + v(x)ᵀ M v(x)`, where `v` lists monomials.
///
/// `pivots` has one `s_i > 0` for each variable that occurs, for `x_i q_i ≤ 1/(4 s_i) + s_i q_i²`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Form {
    /// Each term is spread over its splits into two halves, whatever their size.
    Bordered,
    /// Rows are the sets of `level` variables.
    Kikuchi {
        /// The size of the sets.
        level: usize,
        /// For Cauchy–Schwarz on odd degrees from 3. If empty, odd terms take the homogenising variable
        /// instead.
        pivots: Floats,
    },
    /// Rows are all pairs of variables, and the matrix is applied without being stored. Up to degree 4.
    Pairs {
        /// For Cauchy–Schwarz on the cubic terms.
        pivots: Floats,
    },
}

/// A test for positive semidefiniteness.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Test {
    /// Exact: a dense Cholesky factor, whose residual is paid for.
    DenseCholesky,
    /// Exact: the same with a sparse factor.
    SparseCholesky,
    /// Randomized: a Chebyshev filter on an interval that should hold the weighted spectrum.
    Chebyshev {
        /// The lower end.
        lo: f64,
        /// The upper end, below `lambda`.
        hi: f64,
    },
}

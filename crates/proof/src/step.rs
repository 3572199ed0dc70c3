//! The steps of a proof, as data. Variables and constraints are counted from 0, and real numbers are in cost
//! units.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::{Chains, Floats};

/// One application of a rule, or a mark between the cases of a block.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[strum(serialize_all = "snake_case")]
pub enum Step {
    /// Opens a block with a case in which the condition holds, and one in which it fails.
    Split(Condition),
    /// Opens a block with a case for each of some independent parts.
    Parts(Parts),
    /// Opens a block with one case, of which only the fixed variables are kept.
    Lemma,
    /// Ends a case, and begins the next.
    Next,
    /// Ends the last case of a block.
    End,
    /// Replaces the objective by zero, so that a negative bound means infeasibility.
    Feasibility,
    /// Sets aside the assignments whose cost, less the offset, is at least this.
    Cutoff(i128),
    /// Fixes variables whose other value would cost too much for the cutoff.
    Harden(Vec<u32>),
    /// Each `(hard constraint, variable, value)` is forced by unit propagation, given the earlier ones.
    Fix(Vec<(usize, u32, bool)>),
    /// This hard constraint is false under the fixed variables.
    Infeasible(usize),
    /// Puts the fixed values into the polynomial and the weighted constraints.
    Substitute,
    /// Maximises the polynomial over each of these variables in turn.
    Eliminate(Vec<u32>),
    /// Adds variables that stand for inequalities.
    Define(Vec<Definition>),
    /// Adds hard inequalities by Chvátal–Gomory rounding.
    Derive(Vec<Derivation>),
    /// Adds hard clauses by resolution.
    Learn(Learned),
    /// Adds parity constraints that other constraints imply.
    Xor(Vec<ImpliedXor>),
    /// One number per constraint: the new weight of a hard one, or a cap on the weight of a soft one.
    Penalty(Floats),
    /// Adds multiples of constraints' slacks.
    Slack(Vec<SlackMultiple>),
    /// Adds multiples of hard constraints' slacks times literals, exactly.
    Product(Vec<Product>),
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
    /// Adds `weight · ((Σ literals)² − 1)` for odd numbers of literals.
    OddSum(Vec<Cut>),
    /// Adds the inequalities of paths that lead from a literal to its negation.
    OddCycle(Vec<Cut>),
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
        self.into()
    }

    /// Whether cases follow, up to an [`End`](Self::End).
    pub fn opens_block(&self) -> bool {
        matches!(self, Self::Split(_) | Self::Parts(_) | Self::Lemma)
    }
}

/// What a split is on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Condition {
    /// That a free variable is true. Each case fixes it.
    Variable(u32),
    /// That an inequality holds. Each case gains a hard constraint.
    Sum(Inequality),
}

/// `Σ coefficient · Π literals ≥ least`, with true as 1 and false as 0, and literals in DIMACS numbering.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Inequality {
    /// Each coefficient with its factors.
    pub terms: Vec<(i128, Vec<i32>)>,
    /// The right-hand side.
    pub least: i128,
}

/// Disjoint sets of free variables, each of which becomes a problem of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parts {
    /// The variables of each, in increasing order.
    pub sets: Vec<Vec<u32>>,
    /// Their costs count units of `2^-bits`.
    pub bits: u32,
}

/// What a new variable stands for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Definition {
    /// That an inequality holds.
    Sum(Inequality),
    /// That this clause, count or inequality is violated. Its weight moves to the variable.
    Violation(usize),
}

/// A sum of multiples of linear inequalities, divided and rounded up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Derivation {
    /// Hard constraints with their multipliers, which are non-negative except for equations.
    pub constraints: Vec<(usize, i128)>,
    /// Literals in DIMACS numbering, with non-negative multipliers for `literal ≥ 0`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub literals: Vec<(i32, i128)>,
    /// Positive.
    pub divisor: i128,
}

/// Clauses that hold at every feasible assignment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Learned {
    /// The first clauses.
    pub axioms: Vec<Axiom>,
    /// The further clauses, each as the earlier ones whose resolvent it is.
    pub chains: Chains,
    /// The clauses that become hard constraints.
    pub keep: Vec<u32>,
}

/// An odd number of the literals is true wherever all of the constraints hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ImpliedXor {
    /// The constraints.
    pub constraints: Vec<usize>,
    /// In DIMACS numbering, on distinct variables.
    pub literals: Vec<i32>,
    /// What each soft one of the constraints gives up, and the new constraint weighs.
    pub weight: u128,
}

/// A hard constraint, a multiplier for its slack, and further factors: 0/1 literals in DIMACS numbering.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Product(pub usize, pub f64, pub Vec<i32>);

/// A non-negative weight, and ±1 literals in DIMACS numbering, among which 0 is the constant 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cut(pub f64, pub Vec<i32>);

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
    pub chains: Chains,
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

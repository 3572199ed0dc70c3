//! Inequalities that are linear in the pair products `x_a x_b`, and their proof steps.

use smallvec::SmallVec;
use squarecert_model::{Literal, Polynomial};
use squarecert_proof::step::{Cut, Product, SlackMultiple};
use squarecert_proof::{Replay, Step};

use super::graph::Graph;

/// Literals on a graph's nodes.
pub type Literals = SmallVec<[Literal; 9]>;

/// Why an inequality holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// With `d(a, b) = 1 − ab`, the distance between the ends of this path is at most the sum of its steps.
    Cycle(Literals),
    /// The square of a sum of an odd number of literals is at least 1.
    OddSum(Literals),
    /// Minus the violation of a hard constraint.
    Penalty(usize),
    /// A constraint's slack, or minus it for the other side of an equation.
    Slack(usize, bool),
    /// A hard linear constraint's slack, likewise, times a 0/1 literal.
    Product(usize, bool, Literal),
    /// Minus the square of an equation's slack.
    SquaredSlack(usize),
}

impl Source {
    /// The one spelling of a sum, so that none is added twice.
    pub fn odd_sum(mut literals: Literals) -> Self {
        literals.sort_unstable();
        if !literals[0].is_positive() {
            literals.iter_mut().for_each(|literal| *literal = !*literal);
        }
        Self::OddSum(literals)
    }

    /// The one spelling of a cycle: from its least node, positive, towards the lesser neighbour.
    pub fn cycle(mut path: Literals) -> Option<Self> {
        path.dedup();
        path.truncate(path.len() - usize::from(*path.first()? == !*path.last()?));
        let least = (0..path.len()).min_by_key(|&place| path[place].variable())?;
        path[..least].iter_mut().for_each(|literal| *literal = !*literal);
        path.rotate_left(least);
        if path.get(1)?.variable() > path[path.len() - 1].variable() {
            path[0] = !path[0];
            path[1..].reverse();
        }
        let flip = !path[0].is_positive();
        let proper =
            path.len() >= 3 && path[1..].iter().all(|literal| literal.variable() != path[0].variable());
        proper.then(|| {
            Self::Cycle(path.into_iter().map(|literal| if flip { !literal } else { literal }).collect())
        })
    }

    /// The same in a child node, given what has become of each literal. `None` if nothing is left of it.
    pub fn inherited(&self, heir: impl Fn(Literal) -> Option<Literal>) -> Option<Self> {
        let heirs =
            |literals: &Literals| literals.iter().map(|&literal| heir(literal)).collect::<Option<Literals>>();
        match self {
            Self::Cycle(path) => Self::cycle(heirs(path)?),
            Self::OddSum(literals) => {
                let mut literals = heirs(literals)?;
                let place =
                    |literals: &Literals, value| literals.iter().position(|&l| l == Literal::new(0, value));
                while let Some((a, b)) = place(&literals, true).zip(place(&literals, false)) {
                    literals.remove(a.max(b));
                    literals.remove(a.min(b));
                }
                (literals.iter().filter(|literal| literal.variable() > 0).count() >= 2)
                    .then(|| Self::odd_sum(literals))
            }
            &Self::Product(index, negated, literal) => match heir(literal)? {
                constant if constant.variable() == 0 => {
                    constant.is_positive().then_some(Self::Slack(index, negated))
                }
                literal => Some(Self::Product(index, negated, literal)),
            },
            other => Some(other.clone()),
        }
    }

    /// Whether it was found by separation, and may be dropped again.
    pub fn is_cut(&self) -> bool {
        matches!(self, Self::Cycle(_) | Self::OddSum(_) | Self::Product(..))
    }
}

/// A cycle's pairs of nodes with their signs. Their sum is at least 2 less their number.
pub fn cycle_terms(path: &[Literal]) -> impl Iterator<Item = ([u32; 2], f64)> {
    let steps = path.windows(2).map(|step| (step[0], !step[1])).chain([(path[0], path[path.len() - 1])]);
    steps.map(|(a, b)| {
        ([a, b].map(|end| end.variable() as u32), if a.is_positive() == b.is_positive() { 1.0 } else { -1.0 })
    })
}

/// A constraint's inequality `polynomial ≥ 0`.
pub struct Constrained {
    pub source: Source,
    pub polynomial: Polynomial<f64>,
    /// The greatest multiplier, in cost units.
    pub cap: f64,
}

impl Constrained {
    /// Otherwise it is a hard linear constraint, which also has products.
    pub fn is_on_edges(&self) -> bool {
        !(matches!(self.source, Source::Slack(..)) && self.cap.is_infinite() && self.polynomial.degree() == 1)
    }
}

/// The steps that add `multiplier · inequality` for each source, with multipliers in cost units.
pub fn steps(base: &Replay, graph: &Graph, multipliers: &[(Source, f64)]) -> Vec<Step> {
    let (mut sums, mut cycles, mut products, mut slacks, mut penalties) =
        (vec![], vec![], vec![], vec![], vec![]);
    for &(ref source, multiplier) in multipliers {
        let signed = |negated: bool| if negated { -multiplier } else { multiplier };
        let slack = |constraint, linear, quadratic| SlackMultiple { constraint, linear, quadratic };
        match *source {
            Source::Cycle(ref path) => cycles.push(Cut(brief(multiplier), graph.numbers(path))),
            Source::OddSum(ref literals) => sums.push(Cut(brief(0.5 * multiplier), graph.numbers(literals))),
            Source::Penalty(constraint) => penalties.push((constraint, multiplier)),
            Source::Slack(constraint, negated) => slacks.push(slack(constraint, signed(negated), 0.0)),
            Source::Product(constraint, negated, literal) => {
                products.push(Product(constraint, signed(negated), graph.numbers(&[literal])))
            }
            Source::SquaredSlack(constraint) => slacks.push(slack(constraint, 0.0, -multiplier)),
        }
    }
    let mut steps = Vec::from_iter((!slacks.is_empty()).then_some(Step::Slack(slacks)));
    if !penalties.is_empty() {
        // What the slacks have left of soft weights is given up, or it would be expanded too.
        let mut weights = vec![0.0; base.problem().constraint_count()];
        penalties.into_iter().for_each(|(constraint, multiplier)| weights[constraint] = multiplier);
        steps.extend([
            Step::Penalty(weights.into_iter().collect()),
            Step::Expand(super::constraints::MAX_ARITY),
        ]);
    }
    steps.extend((!products.is_empty()).then_some(Step::Product(products)));
    steps.extend((!cycles.is_empty()).then_some(Step::OddCycle(cycles)));
    steps.extend((!sums.is_empty()).then_some(Step::OddSum(sums)));
    steps
}

/// To five digits, which makes a shorter proof.
fn brief(number: f64) -> f64 {
    let exponent = 4 - number.log10().floor().clamp(-18.0, 26.0) as i32;
    let power = 10f64.powi(exponent.abs());
    if exponent >= 0 { (number * power).round() / power } else { (number / power).round() * power }
}
